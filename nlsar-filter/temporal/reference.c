/* reference.c: the denoised mean of a window of dates, for one tile. */
#include "stacks.h"

#include <math.h>

/* Of a mean cube root. Real ground always changes a little, and 0.4 dB leaves no ghost. */
#define LEAST_DEVIATION 0.03
#define LEAST_NOISE 0.1 /* at high frequencies, where the model of correlation is least sure */

enum { PILOT_MARGIN = DCT_SIDE, MEAN_MARGIN = 2 * DCT_SIDE };

/* Over which the dates are added up. */
static int sum_margin(const struct nlsar_stacks *stacks)
{
    return MEAN_MARGIN + (stacks->may_cohere ? COHERENCE_REACH : 0);
}

int nlsar_reference_halo(const struct nlsar_stacks *stacks)
{
    return ROUND_UP(sum_margin(stacks) + GAIN_REACH + ZERO_RUN - 1, CELL);
}

/* Unpacking takes two planes for a complex sample, and one for the states. */
size_t nlsar_reference_pixel_bytes(const struct nlsar_stacks *stacks)
{
    return sizeof(cl_float) * (size_t)(stacks->count * (MEAN_PLANES + 1) + 3);
}

int nlsar_reference_reserve(struct nlsar_job *job, const struct nlsar_stacks *stacks)
{
    struct queue *queue = &job->band->queue;
    struct nlsar_scratch *scratch = job->scratch;
    const size_t plane = sizeof(cl_float) * job->tile.planes.size;
    for (int i = 0; i < stacks->count; i++)
        if (buffer_reserve(queue, &scratch->intensities[i], plane))
            return -1;
    if (buffer_reserve(queue, &scratch->blend, 2 * plane) ||
        buffer_reserve(queue, &scratch->guide, plane))
        return -1;
    return buffer_reserve(queue, &scratch->work, plane * MEAN_PLANES * stacks->count);
}

/* The relative variance of the cube root of speckle, to 1%. */
static double root_variance(double looks)
{
    return 1 / (9 * looks - 1.4);
}

static struct change_test change_test_for(const struct nlsar_speckle *speckle)
{
    struct change_test test;
    const double to_roots = speckle->looks * root_variance(speckle->looks);
    for (int i = 0; i < CHANGE_SCALES; i++)
        test.variances[i] = (float)(to_roots * nlsar_square_variance(speckle, (2 << i) - 1) +
                                    LEAST_DEVIATION * LEAST_DEVIATION);
    return test;
}

int nlsar_reference_add(struct nlsar_job *job, const struct nlsar_stacks *stacks, int pass,
                        int date, size_t first_page, bool is_first)
{
    struct buffer *intensities = job->scratch->intensities;
    const int margin = sum_margin(stacks), wide = margin + GAIN_REACH;
    for (int i = 0; i < stacks->count; i++) {
        job->tile.samples = &intensities[i];
        if (nlsar_stacks_unpack(job, stacks, i, date, first_page) ||
            (pass == 0
                 ? LAUNCH_AROUND(job, "add_roots", wide, 1, INT(i), ARG(intensities[i].memory),
                                 INT(is_first))
                 : LAUNCH_AROUND(job, "take_shares", wide, 1, INT(i), ARG(intensities[i].memory))))
            return -1;
    }
    if (pass == 0)
        return 0;
    const struct change_test test = change_test_for(&stacks->speckle);
    if (nlsar_stacks_launch(job, "sum_shares", nlsar_summed_rows(job, margin, GAIN_REACH),
                            stacks->count, &(struct argument){ 0 }))
        return -1;
    return LAUNCH_AROUND(job, "add_date", margin, 1, INT(stacks->count), ARG(intensities[0].memory),
                         ARG(intensities[stacks->count - 1].memory), ARG(test), INT(is_first));
}

/* Over that of white noise: the variance of each frequency of a block, along x and y. */
struct dct_noise {
    float along[2][DCT_SIDE];
};

static struct dct_noise dct_noise_of(const struct nlsar_speckle *speckle)
{
    struct dct_noise noise;
    for (int axis = 0; axis < 2; axis++)
        for (int k = 0; k < DCT_SIDE; k++) {
            double variance = 0;
            for (int i = 0; i < DCT_SIDE; i++)
                for (int j = 0; j < DCT_SIDE; j++)
                    variance += cos(M_PI * k * (i + 0.5) / DCT_SIDE) *
                                cos(M_PI * k * (j + 0.5) / DCT_SIDE) *
                                pow(speckle->correlation[axis], (i - j) * (i - j));
            noise.along[axis][k] = (float)fmax(variance * (k ? 2 : 1) / DCT_SIDE, LEAST_NOISE);
        }
    return noise;
}

/* All blocks that cover the core and `margin` pixels around it. A pixel takes its blocks in an
 * order that depends only on its place in the image. */
static int enqueue_blocks(const struct nlsar_job *job, const struct nlsar_stacks *stacks,
                          int margin, bool has_pilot)
{
    const struct dct_noise noise = dct_noise_of(&stacks->speckle);
    const struct area area = nlsar_around_core(&job->tile, margin);
    const int first = area.left - DCT_SIDE, step = 2 * DCT_SIDE;
    for (int turn = 0; turn < 4; turn++) {
        struct area cells = { .left = first + (first + turn % 2 * DCT_SIDE) % step,
                              .top = first + (first + turn / 2 * DCT_SIDE) % step };
        cells.width = DIV_UP(area.left + area.width - cells.left, step);
        cells.height = DIV_UP(area.top + area.height - cells.top, step);
        const struct argument arguments[] = { ARG(noise.along[0]),
                                              ARG(noise.along[1]),
                                              INT(stacks->block_count),
                                              INT(has_pilot),
                                              { 0 } };
        if (nlsar_stacks_launch(job, "add_blocks", cells, stacks->count, arguments))
            return -1;
    }
    return 0;
}

int nlsar_reference_finish(const struct nlsar_job *job, const struct nlsar_stacks *stacks,
                           int place)
{
    const int width = job->plan->scene->width;
    const cl_ulong start = (cl_ulong)place * job->tile.core.height * width + job->left;
    if (stacks->may_cohere &&
        nlsar_stacks_launch(job, "sum_scatter",
                            nlsar_summed_rows(job, MEAN_MARGIN, COHERENCE_REACH), stacks->count,
                            &(struct argument){ 0 }))
        return -1;
    if (LAUNCH_AROUND(job, "take_log_mean", MEAN_MARGIN, stacks->count,
                      FLOAT(stacks->speckle.looks),
                      FLOAT(stacks->may_cohere ? root_variance(1) : 0)) ||
        enqueue_blocks(job, stacks, PILOT_MARGIN, false) ||
        nlsar_stacks_launch(job, "take_pilot", nlsar_around_core(&job->tile, PILOT_MARGIN),
                            stacks->count, &(struct argument){ 0 }) ||
        enqueue_blocks(job, stacks, 0, true))
        return -1;
    return LAUNCH_AROUND(job, "store_reference", 0, stacks->count, ARG(job->band->result.memory),
                         ARG(start), ARG(width));
}
