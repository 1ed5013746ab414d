/* ratio.c: one date of one tile, filtered as its ratio to the reference.
 *
 * Each step is made over the core and the margin that the later steps read. */
#include "stacks.h"

#include "cl/runtime_samples.h"

#include <math.h>

/* The filtered ratio is about as noisy as the mean of a square of this side. Smoothing takes in
 * the taps that lie within so many of its standard deviations, in each round. */
enum { FILTERED_SIDE = 15 };
static const double smoothing_ranges[2] = { 8, 4.8 };
static const int tap_steps[2] = { FIRST_TAP_STEP, SECOND_TAP_STEP };

/* Variances of a square's sum. With more looks, keeping the mean costs less noise. */
#define ONE_LOOK_CHANCE 0.5

enum { FILTER_MARGIN = BALANCE_REACH + SMOOTHING_REACH * (FIRST_TAP_STEP + SECOND_TAP_STEP) };

static int ratio_margin(const struct nlsar_stacks *stacks)
{
    return FILTER_MARGIN + nlsar_method_reach(&stacks->method);
}

int nlsar_ratio_halo(const struct nlsar_stacks *stacks)
{
    return ROUND_UP(ratio_margin(stacks) + FILL_REACH + AGREEMENT_REACH + ZERO_RUN - 1, CELL);
}

static int first_shared(const struct nlsar_stacks *stacks)
{
    return stacks->count * RATIO_PLANES;
}

size_t nlsar_ratio_pixel_bytes(const struct nlsar_stacks *stacks)
{
    return nlsar_scratch_bytes_per_pixel(&stacks->method) +
           sizeof(cl_float) * (size_t)(first_shared(stacks) + SHARED_PLANES + stacks->count);
}

static int reserve(struct nlsar_job *job, const struct nlsar_stacks *stacks)
{
    struct queue *queue = &job->band->queue;
    const size_t plane = sizeof(cl_float) * job->tile.planes.size;
    for (int i = 0; i < stacks->count; i++)
        if (buffer_reserve(queue, &job->scratch->intensities[i], plane))
            return -1;
    if (nlsar_tile_reserve(queue, job->scratch, &job->tile, stacks->count))
        return -1;
    return buffer_reserve(queue, &job->scratch->work,
                          plane * (first_shared(stacks) + SHARED_PLANES));
}

/* Makes `count` terms of stack `index` with the kernel `name`, and sums them along rows, for
 * squares around the core and `margin` pixels beyond. */
static int enqueue_terms(const struct nlsar_job *job, const struct nlsar_stacks *stacks, int index,
                         const char *name, const struct buffer *intensities, int count, int margin,
                         int reach)
{
    if (LAUNCH_AROUND(job, name, margin + reach, 1, INT(first_shared(stacks)),
                      INT(index * RATIO_PLANES), ARG(intensities->memory)))
        return -1;
    return nlsar_stacks_launch(job, "sum_rows", nlsar_summed_rows(job, margin, reach), count,
                               (struct argument[]){ INT(first_shared(stacks)), INT(reach), { 0 } });
}

static int enqueue_loading(const struct nlsar_job *job, int index, int place)
{
    struct band *band = job->band;
    const struct area all = nlsar_around_core(&job->tile, job->tile.core.left);
    const cl_ulong start = sizeof(cl_float) * (place + index) * band->height * job->rows.width;
    const struct stream stream = { .stride = sizeof(cl_float),
                                   .type = FLOATING_TYPE + sizeof(cl_float),
                                   .scale = 1,
                                   .nodata = NAN,
                                   .plane = index * RATIO_PLANES + LOG_REFERENCE };
    return LAUNCH(&band->queue, nlsar_stream_program(band->queue.device), "unpack",
                  row_grid(band->queue.device, all.width, all.height, 1), ARG(band->masks.memory),
                  ARG(start), ARG(stream), ARG(job->rows), ARG(job->tile.planes), ARG(all),
                  ARG(job->scratch->work.memory));
}

static int enqueue_ratios(const struct nlsar_job *job, const struct nlsar_stacks *stacks)
{
    const struct buffer *intensities = job->scratch->intensities;
    const int margin = ratio_margin(stacks), side = 2 * AGREEMENT_REACH + 1;
    const double v = 1 / stacks->speckle.looks; /* as in take_log_mean() */
    const double log_variance =
        nlsar_square_variance(&stacks->speckle, side) * side * side * (1 + v * (0.5 + v / 6));
    for (int i = 0; i < stacks->count; i++)
        if (enqueue_terms(job, stacks, i, "take_agreement_terms", &intensities[i], 4,
                          margin + FILL_REACH, AGREEMENT_REACH) ||
            LAUNCH_AROUND(job, "test_agreement", margin + FILL_REACH, 1, INT(first_shared(stacks)),
                          FLOAT(0.5 / log_variance), INT(i == 0), INT(i == stacks->count - 1)))
            return -1;
    for (int i = 0; i < stacks->count; i++)
        if (enqueue_terms(job, stacks, i, "take_fill_terms", &intensities[i], 2, margin,
                          FILL_REACH) ||
            LAUNCH_AROUND(job, "take_reference", margin, 1, INT(first_shared(stacks)),
                          INT(i * RATIO_PLANES), ARG(intensities[i].memory)))
            return -1;
    return LAUNCH_AROUND(job, "take_ratios", margin, 1, INT(stacks->count),
                         ARG(intensities[0].memory), ARG(intensities[stacks->count - 1].memory),
                         ARG(job->scratch->samples.memory));
}

/* From the scratch's samples to its estimate, by way of the blend. */
static int enqueue_filtering(const struct nlsar_job *job, const struct nlsar_stacks *stacks,
                             const struct nlsar_trained_method *trained)
{
    struct queue *queue = &job->band->queue;
    struct nlsar_scratch *scratch = job->scratch;
    const struct nlsar_tile wider = { job->tile.planes,
                                      nlsar_around_core(&job->tile, FILTER_MARGIN),
                                      &scratch->samples, &scratch->estimate };
    if (nlsar_tile_enqueue(queue, scratch, trained, &wider))
        return -1;
    const struct buffer *const ends[2] = { &scratch->estimate, &scratch->blend };
    const double variance = nlsar_square_variance(&stacks->speckle, FILTERED_SIDE);
    for (int round = 0, margin = FILTER_MARGIN; round < 2; round++) {
        margin -= SMOOTHING_REACH * tap_steps[round];
        const struct area area = nlsar_around_core(&job->tile, margin);
        if (LAUNCH(queue, nlsar_temporal_program(queue->device), "smooth_ratios",
                   row_grid(queue->device, area.width, area.height, 1), ARG(ends[round]->memory),
                   ARG(wider.planes), ARG(area), ARG(stacks->count), ARG(scratch->samples.memory),
                   ARG(tap_steps[round]), FLOAT(1 / (pow(smoothing_ranges[round], 2) * variance)),
                   ARG(ends[!round]->memory)))
            return -1;
    }
    return 0;
}

/* The scratch's samples are free once the ratios are filtered. */
static int enqueue_drift(struct nlsar_job job, const struct nlsar_stacks *stacks, int index,
                         int neighbour, size_t first_page)
{
    if (stacks->drift_share == 0 || neighbour < 0 || neighbour == stacks->dates->count)
        return 0;
    job.tile.samples = &job.scratch->samples;
    if (nlsar_stacks_unpack(&job, stacks, index, neighbour, first_page) ||
        enqueue_terms(&job, stacks, index, "take_drift_terms", job.tile.samples, 2, BALANCE_REACH,
                      DRIFT_REACH))
        return -1;
    return LAUNCH_AROUND(&job, "add_drift", BALANCE_REACH, 1, INT(first_shared(stacks)),
                         INT(index * RATIO_PLANES), ARG(stacks->drift_share),
                         FLOAT(stacks->speckle.looks));
}

int nlsar_ratio_enqueue(struct nlsar_job *job, const struct nlsar_stacks *stacks, int date,
                        size_t first_page, int place)
{
    struct nlsar_scratch *scratch = job->scratch;
    const int side = 2 * BALANCE_REACH + 1;
    const double chance = ONE_LOOK_CHANCE / stacks->speckle.looks * side * side *
                          nlsar_square_variance(&stacks->speckle, side);
    struct nlsar_job own[MOST_JOINT_STACKS];
    const struct nlsar_trained_method *trained =
        nlsar_train(&job->band->queue, scratch, &stacks->method, &stacks->speckle);
    if (!trained || reserve(job, stacks))
        return -1;
    for (int i = 0; i < stacks->count; i++) {
        own[i] = *job;
        own[i].tile.samples = &scratch->intensities[i];
        if (nlsar_stacks_unpack(&own[i], stacks, i, date, first_page) ||
            enqueue_loading(job, i, place))
            return -1;
    }
    if (enqueue_ratios(job, stacks) || enqueue_filtering(job, stacks, trained))
        return -1;
    for (int i = 0; i < stacks->count; i++)
        if (LAUNCH_AROUND(job, "apply_ratio", BALANCE_REACH, 1, INT(i),
                          ARG(scratch->intensities[i].memory), ARG(scratch->estimate.memory),
                          ARG(stacks->drift_share)))
            return -1;
    for (int i = 0; i < stacks->count; i++)
        if (enqueue_drift(*job, stacks, i, date - 1, first_page) ||
            enqueue_drift(*job, stacks, i, date + 1, first_page) ||
            enqueue_terms(job, stacks, i, "take_balance_terms", &scratch->intensities[i], 2, 0,
                          BALANCE_REACH) ||
            LAUNCH_AROUND(job, "restore_mean", 0, 1, INT(first_shared(stacks)),
                          INT(i * RATIO_PLANES), FLOAT(chance), ARG(scratch->estimate.memory)) ||
            nlsar_job_pack(&own[i]))
            return -1;
    return 0;
}
