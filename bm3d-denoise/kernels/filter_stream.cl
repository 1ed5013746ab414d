/* filter_stream.cl: the schedule of collaborative filtering on an FPGA.
 *
 *     (match_stream.cl) -> transform -> shrink -> invert -> aggregate
 *
 * The same kernels serve both steps. A group's coefficients travel a column of LANES slices at a
 * time, and its pixels a row of each patch at a time. The opponent colours follow the luminance
 * with the same corners, which bypass the middle stages. */
#include "patches.cl"
#include "shrink.cl"
#include "slices.cl"
#include "transforms.cl"

#include "match_stream.cl" /* last, since it includes cl/fifo.h */

enum { SLICE_SETS = GROUP / LANES };

struct coefficients {
    floats noisy[PATCH], pilot[PATCH];
};

struct noise_column {
    floats noise[PATCH];
};

struct group_row {
    floats of[GROUP];
};

FIFO(struct coefficients, to_shrink);
FIFO(struct noise_column, to_invert);
FIFO(struct group_row, to_aggregate);
FIFO(int16, corners_to_aggregate);
FIFO(float, variance_to_aggregate);

INLINE int group_count(struct references references)
{
    return references.columns * references.rows;
}

INLINE void send_columns(floats (*noisy)[PATCH_AREA], floats (*pilot)[PATCH_AREA])
{
    for (int i = 0; i < SLICE_SETS * PATCH; i++) {
        struct coefficients column;
        transform_column(column.noisy, noisy[i / PATCH], i % PATCH);
        transform_column(column.pilot, pilot[i / PATCH], i % PATCH);
        SEND(to_shrink, column);
    }
}

/* In the first step the pilot is the noisy image. */
STAGE_KERNEL transform_groups(__global const float *noisy, __global const float *pilot,
                              struct planes planes, struct references references)
{
    for (int group = 0; group < group_count(references); group++) {
        int16 corners = RECEIVE(to_transform);
        for (int plane = 0; plane < planes.channels; plane++, corners += planes.size) {
            floats slices[SLICE_SETS][PATCH_AREA], pilots[SLICE_SETS][PATCH_AREA];
            SEND(corners_to_aggregate, corners);
            gather(slices, noisy, PITCHES(planes), (const int *)&corners);
            gather(pilots, pilot, PITCHES(planes), (const int *)&corners);
            send_columns(slices, pilots);
        }
    }
}

STAGE_KERNEL shrink_groups(__global const struct spectrum *restrict spectrum, struct planes planes,
                           struct filtering filtering, int is_wiener)
{
    for (int group = 0; group < group_count(filtering.references) * planes.channels; group++) {
        floats residual[SLICE_SETS] = { 0 };
        for (int i = 0; i < SLICE_SETS * PATCH; i++) {
            struct coefficients column = RECEIVE(to_shrink);
            residual[i / PATCH] = shrink_column(column.noisy, column.pilot, i % PATCH,
                                                i / PATCH * LANES + LANE_NUMBERS, filtering,
                                                spectrum, is_wiener, residual[i / PATCH]);
            struct noise_column result;
            UNROLL
            for (int v = 0; v < PATCH; v++)
                result.noise[v] = column.noisy[v];
            SEND(to_invert, result);
        }
        SEND(variance_to_aggregate, sum_of_group(&LANE(float, residual, 0)));
    }
}

STAGE_KERNEL invert_groups(struct planes planes, struct references references)
{
    for (int group = 0; group < group_count(references) * planes.channels; group++) {
        floats slices[SLICE_SETS][PATCH_AREA];
        for (int i = 0; i < SLICE_SETS * PATCH; i++) {
            struct noise_column column = RECEIVE(to_invert);
            invert_column(slices[i / PATCH], column.noise, i % PATCH);
        }
        for (int first = 0; first < PATCH_AREA; first += LANES) {
            struct group_row row;
            invert_rows(row.of, slices, first);
            inverse_group(row.of);
            SEND(to_aggregate, row);
        }
    }
}

STAGE_KERNEL aggregate_groups(__global const struct spectrum *restrict spectrum,
                              struct planes planes, struct filtering filtering,
                              __global int *restrict sums, __global int *restrict weights)
{
    for (int group = 0; group < group_count(filtering.references) * planes.channels; group++) {
        const int16 corners = RECEIVE(corners_to_aggregate);
        const int weight = group_weight(RECEIVE(variance_to_aggregate), spectrum, filtering);
        for (int first = 0; first < PATCH_AREA; first += LANES) {
            const struct group_row row = RECEIVE(to_aggregate);
            const floats window = window_of_part(first) * (float)weight;
            for (int k = 0; k < GROUP; k++)
                add_to_part(sums + LANE(int, corners, k), first, PITCHES(planes),
                            row.of[k] * window);
        }
        for (int k = 0; k < GROUP; k++)
            add_to_pixel(weights + last_pixel(LANE(int, corners, k), planes.pitch), weight);
    }
}
