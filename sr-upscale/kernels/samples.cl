/* samples.cl: between one channel of a file's samples and a plane. Work-item: along a row. */
#include "cl/samples.h"
#include "interpolate.cl"
#include "planes.cl"

/* Beyond this a value is a sentinel, as the largest float often is, and sums of it would overflow.
 */
#define LARGEST_VALUE 0x1p100f

#define IS_SENTINEL(values, view)                                                                  \
    (((values) == (view).nodata) | ((values) != (values)) | ((values) > LARGEST_VALUE) |           \
     ((values) < -LARGEST_VALUE))

INLINE_ON_GPU floats find_validity(floats *values, __global const IN *row,
                                   __global const uchar *mask, const struct channel_view *view,
                                   int x)
{
    floats validity = IS_SENTINEL(*values, *view) ? (floats)0 : (floats)1;
    if (view->alpha >= 0) {
        const floats opacity = read_mirrored(row + view->alpha, x, view->width);
        validity = opacity > 0 ? validity : 0;
        if (view->is_premultiplied)
            *values /= opacity;
    }
    for (int lane = 0; view->has_mask && lane < LANES; lane++) {
        if (!mask[mirrored(unfolded(x + lane), view->width)])
            LANE(float, validity, lane) = 0;
    }
    *values = validity > 0 ? *values : 0;
    return validity;
}

/* With view.has_holes, `validity` is 1 where there is data, and elsewhere both planes are 0.
 * If there is no such plane, holes become NaN. */
__kernel void decode(__global float *arena, struct area area, struct plane plane,
                     struct plane validity, __global const IN *samples, __global const uchar *masks,
                     struct channel_view view)
{
    FOR_PIXELS (area) {
        const size_t before = (size_t)(mirrored(unfolded(y), view.height) - view.top) * view.width;
        __global const IN *row = samples + view.start + before * CHANNELS;
        floats values = read_mirrored(row + view.channel, x, view.width);
        if (view.has_holes) {
            const floats valid =
                find_validity(&values, row, masks + view.start / CHANNELS + before, &view, x);
            if (validity.pitch)
                LANES_AT(validity, x, y) = valid;
            else
                values = valid > 0 ? values : NAN;
        }
        LANES_AT(plane, x, y) = values;
    }
}

/* Where the nearest input sample is a sentinel it is copied, and so it is where a result would pass
 * for nodata. A copy takes them all, since a float would not hold the widest types. */
INLINE_ON_GPU out_samples keep_sentinels(floats values, __global const IN *samples,
                                         const struct channel_view *view, int x, int y)
{
    const int row = (2L * y + 1) * view->height / (2L * view->result_height);
    const long place = (2L * x + 1) * view->width, unit = 2L * view->result_width;
    const int column = place / unit;
    in_samples near = read_stored(
        samples + view->start + (size_t)(row - view->top) * view->width * CHANNELS + view->channel,
        column, view->width);
    in_samples nearest;
    for (int lane = 0, pick = 0, rest = place - column * unit; lane < LANES; lane++) {
        LANE(IN, nearest, lane) = LANE(IN, near, pick);
        rest += 2 * view->width;
        pick += rest >= unit;
        rest -= rest >= unit ? unit : 0;
    }
    const floats source = values_of(nearest, NO_ORIGIN);
    const ints keeps = IS_SENTINEL(source, *view) | (values == view->nodata);
    return samples_or_stored(values, NO_ORIGIN, view->is_copy ? (ints)-1 : keeps, nearest);
}

/* Applies the limits of limit.cl. Premultiplied colour needs the alpha to be encoded first. */
__kernel void encode(__global float *arena, struct area area, struct plane image, struct plane low,
                     struct plane high, struct plane shares, struct mapping across,
                     struct mapping down, __global const IN *samples, __global OUT *result,
                     struct channel_view view, int has_bounds, int has_shares)
{
    FOR_PIXELS (area) {
        __global OUT *row = result + view.result_start +
                            (size_t)(y - view.result_top) * view.result_width * CHANNELS;
        fetch_ahead(AT(image, x + 96, y));
        floats value = LANES_AT(image, x, y);
        if (has_bounds) {
            const struct input_point point = input_point_at(across, down, x, y);
            const floats floor = interpolate(arena, low, point, TO_GREATER),
                         ceiling = interpolate(arena, high, point, TO_LESSER);
            const floats share = has_shares ? interpolate(arena, shares, point, LINEAR) : 0;
            value = between(value, floor, ceiling);
            value += share * (share < 0 ? value - floor : ceiling - value);
        }
        value = LESSER(value, view.ceiling);
        if (view.is_premultiplied)
            value *= read_output(row + view.alpha, x, view.result_width);
        value = fit_output_type(value, NO_ORIGIN);
        write_samples(row + view.channel, x, area.right,
                      view.has_sentinels || view.is_copy
                          ? keep_sentinels(value, samples, &view, x, y)
                          : samples_of(value, NO_ORIGIN));
    }
}
