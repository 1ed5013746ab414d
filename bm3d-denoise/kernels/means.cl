/* means.cl: give each cell of the image its mean back.
 *
 * The unbiased inverse is only as exact as the noise model, and matching favours patches without
 * outliers, which lowers skewed noise; at one photon a pixel each costs several percent. So what
 * the changes in a cell add up to is returned to its pixels, in proportion to their variance. */
#include "cl/lanes.h"
#include "layout.h"

/* A sliver of a cell, at the image's edge, has more noise in its mean than bias. */
#define FEWEST_PIXELS (CELL * CELL / 4)

#define FOR_EACH_ROW(at, corner, planes, depth, height)                                            \
    for (int slice = 0; slice < (depth); slice++)                                                  \
        for (int y = 0, at = (corner) + slice * (planes).size; y < (height);                       \
             y++, at += (planes).pitch)

/* Work-group: one cell of `interior`, with an item for each column on a GPU; dimension 2 is the
 * channel, and within that a layer of cells. Columns are summed from the top and then from the
 * left, whatever the schedule. */
__kernel void keep_means(__global const float *signal, __global const struct channel *channels,
                         int first_sample, struct box box, struct box interior,
                         struct planes planes, __global float *change)
{
    __local floats changes[CELL / LANES], variances[CELL / LANES];
    const int left = interior.left + get_group_id(0) * CELL;
    const int top = interior.top + get_group_id(1) * CELL;
    const int width = LESSER(interior.right - left, CELL);
    const int height = LESSER(interior.bottom - top, CELL);
    const int layers = (planes.own_count + CELL_DEPTH - 1) / CELL_DEPTH;
    const int c = get_group_id(2) / layers, z = get_group_id(2) % layers * CELL_DEPTH;
    const int depth = LESSER(planes.own_count - z, CELL_DEPTH);
    const int corner = (c * planes.frames + planes.own_frame + z) * planes.size +
                       (top - box.top) * planes.pitch + left - box.left;
    __global const struct channel *channel = channels + first_sample + c;
    const float slope = channel->slope, knee = channel->knee;
    const int first = get_local_id(0) * LANES, step = get_local_size(0) * LANES;
    for (int x = first; x < CELL; x += step) {
        floats change_sum = 0, variance_sum = 0;
        FOR_EACH_ROW (at, corner + x, planes, x < width ? depth : 0, height) {
            const floats delta = FLOATS_AT(change + at), u = FLOATS_AT(signal + at) + delta;
            const ints counts = (delta == delta) & (x + LANE_NUMBERS < width);
            change_sum += counts ? delta : (floats)0;
            variance_sum += counts ? 1 + slope * GREATER(u, knee) : (floats)0;
        }
        changes[x / LANES] = change_sum;
        variances[x / LANES] = variance_sum;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    float excess = 0, variance = 0;
    for (int x = 0; x < CELL; x++) {
        excess += ((__local float *)changes)[x];
        variance += ((__local float *)variances)[x];
    }
    const float share = LESSER(1.0f, (float)(width * height * depth) / FEWEST_PIXELS);
    const float correction = variance > 0 ? share * excess / variance : 0;
    for (int x = first; x < width; x += step) {
        FOR_EACH_ROW (at, corner + x, planes, depth, height) {
            const floats delta = FLOATS_AT(change + at), u = FLOATS_AT(signal + at) + delta;
            FLOATS_AT(change + at) = delta - correction * (1 + slope * GREATER(u, knee));
        }
    }
}
