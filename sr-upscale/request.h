/* request.h: the size that the user asked for. */
#ifndef CLPIX_SR_REQUEST_H
#define CLPIX_SR_REQUEST_H

#include "image/image.h"

struct request {
    double scale;
    int size[2]; /* zeros unless it was given */
};

/* Reads WxH into an int[2]. */
bool request_parse_size(const char *text, void *size);

/* Changes a page's size to that of its enlargement. `name` is for messages. */
int request_resize(const struct request *request, struct page *page, const char *name);

#endif
