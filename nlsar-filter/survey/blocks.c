/* blocks.c: the statistics of small blocks of intensities, and which of them are pure speckle.
 *
 * Taking the blocks of least contrast would pick the lucky draws and overstate the looks. So blocks
 * are first judged by their correlation at long lags, which says little of their contrast, and the
 * contrast then only rules out those that lie well above the rest. */
#include "blocks.h"

#include "base/util.h"

#include <math.h>
#include <stdlib.h>

#define LEAST_TEXTURE 0.012   /* that counts against a block, beyond what chance gives */
#define MOST_TEXTURE 0.25     /* of a block that is taken for want of a better one */
#define MOST_CONTRAST 1.4f    /* one look has 1 */
#define CONTRAST_SPREAD 1.35f /* over the lower quartile */
#define SKEW_SPREAD 0.1       /* about twice the root of the contrast */
#define LEAST_FILLED 0.8      /* the share of a block that has data */

enum {
    BORDER_RUN = 24, /* zeros in a line; clipping noise at zero leaves shorter runs */
    LUCKY_SHARE = 50 /* one textured block in so many passes by chance */
};

/* Returns the mean of the positive intensities, or 0. */
static double find_brightness_and_border(const float *intensities, int pitch, int width, int height,
                                         bool *has_border)
{
    double sum = 0;
    int count = 0, columns[BLOCK_SIDE] = { 0 }, longest = 0;
    for (int y = 0; y < height; y++)
        for (int x = 0, row = 0; x < width; x++) {
            const float value = intensities[y * pitch + x];
            if (value > 0) {
                sum += value;
                count++;
            }
            if (value == 0) {
                row++;
                columns[x]++;
                longest = MAX(longest, MAX(row, columns[x]));
            } else {
                row = columns[x] = 0;
            }
        }
    *has_border = longest >= MIN(BORDER_RUN, MIN(width, height));
    return sum / MAX(count, 1);
}

static double count_samples(const struct nlsar_block *block)
{
    const struct nlsar_speckle own = { 1,
                                       { fmin(fmax(block->correlation[0], 0), MOST_CORRELATION),
                                         fmin(fmax(block->correlation[1], 0), MOST_CORRELATION) } };
    return block->area / nlsar_speckle_area(&own, (int[]){ 1, 1 });
}

struct nlsar_block nlsar_block_measure(const float *intensities, size_t plane_size, int pitch,
                                       int width, int height, int channels)
{
    struct nlsar_block block = { 0 };
    bool is_usable = MIN(width, height) >= SMALLEST_TRAINING_SIDE, has_border;
    const float share = 1 / (float)channels;
    for (int i = 0; i < channels; i++, intensities += plane_size) {
        block.means[i] = find_brightness_and_border(intensities, pitch, width, height, &has_border);
        if (!(is_usable &= !has_border && block.means[i] > 0))
            continue;
        const struct nlsar_moments own = nlsar_moments_measure(intensities, pitch, width, height);
        is_usable = own.deviation > 0 && own.count >= LEAST_FILLED * width * height;
        const float variation = own.mean > 0 ? own.deviation / own.mean : INFINITY;
        block.area = own.count;
        block.mean = own.mean;
        block.deviation = own.deviation;
        block.skewness = own.skewness;
        block.contrast += share * variation * variation;
        block.texture += share * own.texture;
        for (int axis = 0; axis < 2; axis++)
            block.correlation[axis] += share * own.correlation[axis];
    }
    block.area *= is_usable;
    block.samples = (float)count_samples(&block);
    /* A measured correlation scatters more, the fewer independent samples a block holds. */
    block.is_homogeneous = is_usable && block.texture < LEAST_TEXTURE + 0.75 / sqrtf(block.samples);
    return block;
}

static int compare_means(const void *left, const void *right, void *channel)
{
    const double a = ((const struct nlsar_block *)left)->means[*(int *)channel];
    const double b = ((const struct nlsar_block *)right)->means[*(int *)channel];
    return (a > b) - (a < b);
}

static int compare_contrasts(const void *left, const void *right)
{
    const float a = ((const struct nlsar_block *)left)->contrast,
                b = ((const struct nlsar_block *)right)->contrast;
    return (a > b) - (a < b);
}

static void find_brightness(struct nlsar_statistics *statistics, struct nlsar_block *blocks,
                            size_t count, int channel)
{
    qsort_r(blocks, count, sizeof *blocks, compare_means, &channel);
    for (; count > 0 && blocks->means[channel] == 0; count--)
        blocks++;
    statistics->has_data |= count > 0;
    statistics->channels[channel] =
        count == 0 ? (struct nlsar_brightness){ 1, 1, 1 }
                   : (struct nlsar_brightness){ blocks[count / 50].means[channel],
                                                blocks[count / 2].means[channel],
                                                blocks[count - 1 - count / 50].means[channel] };
}

void nlsar_blocks_brightness(struct nlsar_statistics *statistics, struct nlsar_block *blocks,
                             size_t count, int channels)
{
    for (int channel = 0; channel < channels; channel++)
        find_brightness(statistics, blocks, count, channel);
}

static bool is_whole(const struct nlsar_block *block)
{
    return block->area > 0;
}

static bool is_plausible(const struct nlsar_block *block)
{
    return block->contrast < MOST_CONTRAST && block->texture < MOST_TEXTURE;
}

static bool is_homogeneous(const struct nlsar_block *block)
{
    return block->is_homogeneous;
}

/* Moves those that pass to the front, and returns how many they are. */
static size_t choose(struct nlsar_block *blocks, size_t count,
                     bool (*passes)(const struct nlsar_block *))
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (passes(&blocks[i])) {
            const struct nlsar_block other = blocks[kept];
            blocks[kept++] = blocks[i];
            blocks[i] = other;
        }
    return kept;
}

void nlsar_blocks_speckle(struct nlsar_statistics *statistics, struct nlsar_block *blocks,
                          size_t count, bool is_training_area)
{
    statistics->area = 0;
    statistics->has_plain_blocks = statistics->has_gamma_skew = false;
    const size_t whole = choose(blocks, count, is_whole);
    const size_t plausible = is_training_area ? whole : choose(blocks, whole, is_plausible);
    if (plausible == 0)
        return;
    const size_t pure = is_training_area ? whole : choose(blocks, plausible, is_homogeneous);
    const bool has_pure = pure * LUCKY_SHARE > whole;
    const size_t kept = has_pure ? pure : plausible;
    qsort(blocks, kept, sizeof *blocks, compare_contrasts);
    const float most =
        is_training_area
            ? INFINITY
            : CONTRAST_SPREAD * blocks[has_pure ? kept / 4 : kept / LUCKY_SHARE].contrast;
    double contrast = 0, skewness = 0, correlation[2] = { 0 };
    for (const struct nlsar_block *block = blocks; block < blocks + kept && block->contrast <= most;
         block++) {
        statistics->area += block->area;
        skewness += (double)block->skewness * block->area;
        contrast += (double)block->contrast * block->area;
        for (int axis = 0; axis < 2; axis++)
            correlation[axis] += (double)block->correlation[axis] * block->area;
    }
    statistics->has_plain_blocks = has_pure;
    statistics->has_gamma_skew =
        has_pure && fabs(skewness / (2 * sqrt(contrast * statistics->area)) - 1) < SKEW_SPREAD;
    statistics->speckle = (struct nlsar_speckle){ statistics->area / contrast,
                                                  { correlation[0] / statistics->area,
                                                    correlation[1] / statistics->area } };
}
