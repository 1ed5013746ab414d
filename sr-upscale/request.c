/* request.c: the size that the user asked for. */
#include "request.h"

#include "sr-upscale/core/params.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

bool request_parse_size(const char *text, void *size)
{
    for (int i = 0; i < 2; i++) {
        char *end;
        const long side = strtol(text, &end, 10);
        if (!isdigit((unsigned char)*text) || side < 1 || side > LONGEST_SIDE ||
            tolower((unsigned char)*end) != (i ? 0 : 'x'))
            return false;
        ((int *)size)[i] = (int)side;
        text = end + 1;
    }
    return true;
}

int request_resize(const struct request *request, struct page *page, const char *name)
{
    const int width =
        request->size[0] ? request->size[0] : (int)lround(page->width * request->scale);
    const int height =
        request->size[1] ? request->size[1] : (int)lround(page->height * request->scale);
    if (width < page->width || height < page->height || width > LARGEST_SCALE * page->width ||
        height > LARGEST_SCALE * page->height)
        return fail(
            name,
            "%dx%d cannot become %dx%d; give a --size with each side 1 to %d times the input's",
            page->width, page->height, width, height, LARGEST_SCALE);
    if (width > LONGEST_SIDE || height > LONGEST_SIDE ||
        width * pixel_bytes(page) > LONGEST_ROW_BYTES)
        return fail(name,
                    "%dx%d is past the limit of %d a side and 1 GiB a row; give a smaller --scale",
                    width, height, LONGEST_SIDE);
    page->width = width;
    page->height = height;
    return 0;
}
