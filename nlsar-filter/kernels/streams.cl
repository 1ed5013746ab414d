/* streams.cl: a file's samples into planes, and planes into a file's samples.
 *
 * The type is an argument, so that one program serves all files. `rows` is where the file's rows
 * lie in the planes' coordinates. Work-item: along a row of `area`. */
#include "cl/runtime_samples.h"
#include "planes.cl"

INLINE long place_in(struct area rows, struct area area, int x, struct stream stream)
{
    const int y = area.top + (int)get_global_id(1) - rows.top;
    return ((long)y * rows.width + area.left + x - rows.left) * stream.stride;
}

/* What is not finite or lies outside the image becomes NaN, and declared nodata -infinity. */
__kernel void unpack(__global const uchar *file, ulong start, struct stream from, struct area rows,
                     struct planes planes, struct area area, __global float *values)
{
    const bool is_inside = (uint)(area.top + (int)get_global_id(1) - rows.top) < (uint)rows.height;
    ALONG_ROW (x, area.width, LANES) {
        const int column = area.left + x - rows.left;
        const int first = GREATER(-column, 0), end = LESSER(rows.width - column, LANES);
        floats samples = NAN;
        if (is_inside && first < end)
            read_lanes((float *)&samples, LANES > 1 ? first : 0, LANES > 1 ? end : 1,
                       file + start + place_in(rows, area, x + first, from), from.stride,
                       from.type);
        __global float *to = values + from.plane * planes.size + row_start(planes, area) + x;
        floats value = magnitude(samples) <= FLT_MAX ? samples * from.scale + from.offset : NAN;
        if (from.action != ACTION_SET)
            value = FLOATS_AT(to) + (from.action == ACTION_ADD ? value : (floats)0);
        FLOATS_AT(to) = samples == from.nodata ? (floats)-INFINITY : value;
    }
}

/* A result never takes the nodata value by chance. */
INLINE floats fitted(floats value, struct stream to)
{
    floats sample = quotient(value - to.offset, to.scale);
    sample = GREATER(LESSER(sample, (floats)to.highest), (floats)to.lowest);
    if (to.type < FLOATING_TYPE)
        sample = rint(sample);
    const float least = to.type < FLOATING_TYPE ? 1 : FLT_MIN;
    const float step = GREATER(least, GREATER(to.nodata, -to.nodata) * 0x1p-10f * (least < 1));
    return sample == to.nodata ? sample + (to.nodata < to.highest ? step : -step) : sample;
}

/* A pixel with no data keeps the sample of `from`. If that has no stride, the output has other
 * channels than the input, and the kind of gap decides. */
__kernel void pack(SOURCE values, SOURCE samples, struct planes planes, struct area area,
                   __global const uchar *file, ulong start, struct stream from, struct area rows,
                   __global uchar *result, ulong result_start, struct stream to,
                   struct area result_rows)
{
    ALONG_ROW (x, area.width, LANES) {
        const int at = row_start(planes, area) + x, count = LESSER(area.width - x, LANES);
        const floats gap =
            to.action == ACTION_COPY ? (floats)GAP_DECLARED : FLOATS_AT(samples + at);
        floats kept = gap == GAP_ZERO ? (floats)0 : gap == GAP_DECLARED ? (floats)to.nodata : NAN;
        const bool keeps_any = from.stride > 0 && any_lane(gap < 0);
        __global const uchar *old = file + start + place_in(rows, area, x, from);
        __global uchar *new = result + result_start + place_in(result_rows, area, x, to);
        if (keeps_any)
            read_lanes((float *)&kept, 0, LANES > 1 ? count : 1, old, from.stride, from.type);
        const floats lanes =
            gap < 0 ? kept : fitted(FLOATS_AT(values + to.plane * planes.size + at), to);
        write_lanes((const float *)&lanes, LANES > 1 ? count : 1, new, to.stride, to.type);
        /* A float cannot carry every sample of the wide types. */
        for (int lane = 0; keeps_any && from.type == to.type && lane < count; lane++)
            for (int i = 0; LANE(float, gap, lane) < 0 && i < to.type % SIGNED_TYPE; i++)
                new[lane * to.stride + i] = old[lane * from.stride + i];
    }
}
