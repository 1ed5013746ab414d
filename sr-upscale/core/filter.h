/* filter.h: linear filters along one axis, as the tables that resample.cl takes. */
#ifndef CLPIX_SR_FILTER_H
#define CLPIX_SR_FILTER_H

#include "sr-upscale/kernels/layout.h"

#include <stdbool.h>
#include <stddef.h>

/* Of `to` pixels, pixel i has its centre at i * step + offset among `from` pixels. */
struct axis {
    int from, to;
    double step, offset;
};

/* With the outer edges of both rows of pixels aligned. */
struct axis axis_between(int from, int to);
struct mapping axis_mapping(struct axis axis);

enum shape {
    SHAPE_LANCZOS,
    SHAPE_INVERSE, /* Lanczos, sharpened until SHAPE_CUBIC reduces its result to its source */
    SHAPE_CUBIC,   /* Catmull-Rom */
    SHAPE_TENT,
    SHAPE_SPIKE /* falls steeply but reaches far */
};

struct filter {
    struct axis axis;
    enum shape shape;
    double width; /* by which the shape is stretched */
};

/* The runs of `length` pixels that cover those from `begin` to `end`. */
struct runs {
    int length, first, count;
};

struct runs runs_covering(int length, int begin, int end);

/* How many source pixels each run reads. */
int filter_span(const struct filter *filter, int length);

/* Sets `begin` and `end` around all that the runs read. */
void filter_reach(const struct filter *filter, struct runs runs, int *begin, int *end);

/* The table, for the caller to free, and its size in bytes. */
void *filter_tabulate(const struct filter *filter, struct runs runs, struct taps *taps,
                      size_t *bytes);

#endif
