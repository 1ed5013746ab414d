/* request.h: what the user asked for. */
#ifndef CLPIX_NLSAR_REQUEST_H
#define CLPIX_NLSAR_REQUEST_H

#include "cli/tool.h"
#include "image/image.h"
#include "nlsar-filter/kernels/layout.h"

enum { SMALLEST_TRAINING_SIDE = 16 };

/* Odd and rising. */
struct sizes {
    int count, values[MOST_PATCHES];
};

/* A number that was not given is 0, and a text NULL. */
struct request {
    enum form form;
    const char *pair, *phase, *bands;
    bool has_nodata;
    double nodata;

    double looks;
    struct region train;
    const char *model;
    bool estimate;

    enum preset preset;
    int search;
    struct sizes patches, scales;

    const char *enl, *quicklook;
};

/* Each reads an option's text into its field of the request. */
bool request_parse_patches(const char *text, void *field);
bool request_parse_scales(const char *text, void *field);
bool request_parse_search(const char *text, void *field);
bool request_parse_rectangle(const char *text, void *field);
bool request_parse_nodata(const char *text, void *field);

#endif
