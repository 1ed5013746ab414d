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
#define LEAST_CONTRAST 1e-8

enum {
    LONG_LAG = 6,
    PADDED = BLOCK_SIDE + 8, /* so that a lag runs into zeros */
    LUCKY_SHARE = 50         /* one textured block in so many passes by chance */
};

static float lagged_sum(const float *deviations, int height, int lag)
{
    float sums[BLOCK_SIDE] = { 0 }, total = 0;
    for (const float *row = deviations; row < deviations + height * PADDED; row += PADDED)
        for (int x = 0; x < BLOCK_SIDE; x++)
            sums[x] += row[x] * row[x + lag];
    for (int x = 0; x < BLOCK_SIDE; x++)
        total += sums[x];
    return total;
}

/* Returns whether the block is whole: no gap, and no piece of a zero border. */
static bool find_mean(const float *intensities, int pitch, int width, int height, double *mean)
{
    double sum = 0;
    int count = 0, zero_corners = 0;
    for (int y = 0; y < height; y++)
        for (const float *at = intensities + y * pitch; at < intensities + y * pitch + width;
             at++) {
            if (*at > 0) {
                sum += *at;
                count++;
            } else if (*at == 0) {
                const bool is_corner =
                    y > 0 && at > intensities + y * pitch && at[-1] == 0 && at[-pitch] == 0;
                zero_corners += is_corner;
                count += !is_corner;
            }
        }
    *mean = sum / MAX(count, 1);
    return count + zero_corners == width * height && zero_corners < 2 * ZERO_RUN && sum > 0;
}

/* Returns whether the channel varies. */
static bool add_channel(struct nlsar_block *block, const float *intensities, int pitch, int width,
                        int height, double mean, float share)
{
    float deviations[PADDED * PADDED] = { 0 };
    const float per_mean = (float)(1 / mean);
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            deviations[y * PADDED + x] = intensities[y * pitch + x] * per_mean - 1;
    const float variance = lagged_sum(deviations, height, 0) / (float)(width * height);
    if (!(variance > LEAST_CONTRAST))
        return false;
    block->contrast += share * variance;
    for (int axis = 0; axis < 2; axis++) {
        const int step = axis ? PADDED : 1, along = axis ? height : width,
                  across = axis ? width : height;
        block->correlation[axis] += share * lagged_sum(deviations, height, step) /
                                    ((float)((along - 1) * across) * variance);
        for (int lag = LONG_LAG - 1; lag <= LONG_LAG; lag++)
            block->texture += share / 4 * fabsf(lagged_sum(deviations, height, lag * step)) /
                              ((float)((along - lag) * across) * variance);
    }
    return true;
}

struct nlsar_block nlsar_block_measure(const float *intensities, int pitch, int width, int height,
                                       int channels)
{
    struct nlsar_block block = { 0 };
    bool is_usable = MIN(width, height) >= SMALLEST_TRAINING_SIDE;
    for (int i = 0; i < channels; i++, intensities += height * pitch) {
        is_usable &= find_mean(intensities, pitch, width, height, &block.means[i]);
        is_usable = is_usable && add_channel(&block, intensities, pitch, width, height,
                                             block.means[i], 1 / (float)channels);
    }
    block.area = is_usable ? width * height : 0;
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

static bool is_whole(const struct nlsar_block *block)
{
    return block->area > 0;
}

static bool is_plausible(const struct nlsar_block *block)
{
    return block->contrast < MOST_CONTRAST && block->texture < MOST_TEXTURE;
}

/* A measured correlation scatters more, the fewer independent samples a block holds. */
static bool is_homogeneous(const struct nlsar_block *block)
{
    const struct nlsar_speckle own = { 1,
                                       { fmin(fmax(block->correlation[0], 0), MOST_CORRELATION),
                                         fmin(fmax(block->correlation[1], 0), MOST_CORRELATION) } };
    const double scatter = sqrt(nlsar_speckle_area(&own, (int[]){ 1, 1 }) / block->area);
    return block->texture < LEAST_TEXTURE + 0.75 * scatter;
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

void nlsar_blocks_summarise(struct nlsar_statistics *statistics, struct nlsar_block *blocks,
                            size_t count, int channels, bool is_training_area)
{
    *statistics = (struct nlsar_statistics){ 0 };
    for (int channel = 0; channel < channels; channel++)
        find_brightness(statistics, blocks, count, channel);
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
    double contrast = 0, correlation[2] = { 0 };
    for (const struct nlsar_block *block = blocks; block < blocks + kept && block->contrast <= most;
         block++) {
        statistics->area += block->area;
        contrast += (double)block->contrast * block->area;
        for (int axis = 0; axis < 2; axis++)
            correlation[axis] += (double)block->correlation[axis] * block->area;
    }
    statistics->speckle = (struct nlsar_speckle){ statistics->area / contrast,
                                                  { correlation[0] / statistics->area,
                                                    correlation[1] / statistics->area } };
}
