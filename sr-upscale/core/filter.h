/* filter.h: linear filters along one axis, as the tables that resample.cl takes. */
#ifndef CLPIX_SR_FILTER_H
#define CLPIX_SR_FILTER_H

#include "sr-upscale/kernels/layout.h"

#include <stdbool.h>
#include <stddef.h>

/* Of `to` pixels, pixel i has its centre at i * step + offset among `from` pixels. */
struct sr_axis {
    int from, to;
    double step, offset;
};

/* With the outer edges of both rows of pixels aligned. */
struct sr_axis sr_axis_between(int from, int to);
struct mapping sr_axis_mapping(struct sr_axis axis);

enum sr_shape {
    SHAPE_LANCZOS,
    SHAPE_SHARP_LANCZOS, /* Lanczos, sharpened until SHAPE_CUBIC reduces its result to its source */
    SHAPE_CUBIC,         /* Catmull-Rom */
    SHAPE_TENT,
    /* For fusion.c: the cubic as the coefficients of a spline, and either after the interpolation
     * of a correction. */
    SHAPE_SPLINE,
    SHAPE_SPLINE_OF_CORRECTION,
    SHAPE_CUBIC_OF_CORRECTION,
    SHAPE_POWER_LAW /* (1 + x)^-6, which falls steeply but reaches far */
};

struct sr_filter {
    struct sr_axis axis;
    enum sr_shape shape;
    double width;           /* by which the shape is stretched */
    float correction_width; /* of the Lanczos filter within the shapes of a correction */
};

/* The runs of `length` consecutive pixels that cover those from `begin` to `end`. */
struct sr_runs {
    int length, first, count;
};

struct sr_runs sr_runs_covering(int length, int begin, int end);

/* The part of the source that `area` of the result depends on. */
struct area sr_filter_source(const struct sr_filter filters[2], struct area area);

/* The table, for the caller to free, and its size in bytes. */
void *sr_filter_tabulate(const struct sr_filter *filter, struct sr_runs runs, struct taps *taps,
                         size_t *bytes);

#endif
