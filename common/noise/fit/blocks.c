/* blocks.c: cut a sampled channel into 8x8 blocks and take their DCT.
 *
 * Variance is linear in the signal, so a block's noise power follows from its mean whatever
 * structure the block holds. The DCT gathers that structure into few coefficients. */
#include "blocks.h"

#include "base/report.h"
#include "base/util.h"
#include "noise/noise_order.h"

#include <stdlib.h>

enum {
    HALF = BLOCK_SIDE / 2,
    SMALL_SAMPLE = 1024 /* up to this many blocks, more are taken at half steps */
};

struct cutter {
    const struct channel_survey *survey;
    bool is_integer;
    int step;
    float window[BLOCK_AREA];
    float coarse[BLOCK_AREA]; /* 1 for the lowest frequencies */
    double *flat_levels;      /* of the constant blocks that lie between the extremes */
    size_t flat_count;
    size_t outlined; /* blocks of flat areas with edges between them */
};

static void make_weights(struct cutter *cutter)
{
    /* High frequencies, where noise is measured, take less from a block's rim than from its middle.
     * Its level must do the same: this is the mean square of the basis functions with u + v >= 8.
     */
    static const float window[] = { 0.084F, 0.136F, 0.14F, 0.14F, 0.14F, 0.14F, 0.136F, 0.084F };
    for (int k = 0; k < BLOCK_AREA; k++) {
        cutter->window[k] = window[k / BLOCK_SIDE] * window[k % BLOCK_SIDE];
        cutter->coarse[k] = squared_frequency(k) <= 10 ? 1 : 0; /* 12 of the 63 */
    }
}

/* A block as corner + size * shape, where the shape's squares add up to 1. That fits floats
 * whatever the scale of the data. The size is NaN if a pixel is. */
struct scaled_block {
    double corner, size, per_size;
    float shape[BLOCK_AREA];
};

static void scale_block(struct scaled_block *block, const struct patch_values *values, int left,
                        int top)
{
    const double corner = values->at[top][left];
    double rises[BLOCK_AREA], squares[2] = { 0 };
    for (int y = 0; y < BLOCK_SIDE; y++) {
        double *row = &rises[y * BLOCK_SIDE];
#pragma GCC unroll 4
        for (int x = 0; x < BLOCK_SIDE; x++)
            row[x] = values->at[top + y][left + x] - corner;
        for (int x = 0; x < 2; x++)
            squares[x] += (row[x] * row[x] + row[x + 2] * row[x + 2]) +
                          (row[x + 4] * row[x + 4] + row[x + 6] * row[x + 6]);
    }
    block->corner = corner;
    block->size = sqrt(squares[0] + squares[1]);
    const double scale = block->per_size = block->size > 0 ? 1 / block->size : 0;
    for (int k = 0; k < BLOCK_AREA; k++)
        block->shape[k] = (float)(rises[k] * scale);
}

static double level_of(const struct scaled_block *block, const struct cutter *cutter)
{
    return block->corner + block->size * block_dot(block->shape, cutter->window);
}

static uint8_t count_equal(const struct scaled_block *block, double value)
{
    if (!(fabs(value - block->corner) <= block->size))
        return 0;
    const float wanted = (float)((value - block->corner) * block->per_size);
    int count = 0;
    for (int k = 0; k < BLOCK_AREA; k++)
        count += block->shape[k] == wanted;
    return (uint8_t)count;
}

/* The share of the pixels that equal their neighbour in a pair of rows. */
static double tied_share(const struct scaled_block *block)
{
    int ties = 0;
    for (int k = 0; k < BLOCK_AREA; k += 2 * BLOCK_SIDE)
        for (int x = 0; x < BLOCK_SIDE; x++)
            ties += block->shape[k + x] == block->shape[k + BLOCK_SIDE + x];
    return ties * (2.0 / BLOCK_AREA);
}

/* Whether a block is flat areas with edges between them. Sparse photons have many ties too, but a
 * level spectrum; and counts that waver by a unit or so have fewer than labels that are as close.
 */
static bool is_outlined(const struct noise_block *block, const struct scaled_block *detail,
                        const struct cutter *cutter)
{
    const double ties = tied_share(detail);
    if (cutter->is_integer && block->energy < 1.5 * BLOCK_AREA && ties < 0.72)
        return false;
    return 2 * block->at_highest >= BLOCK_AREA ||
           (ties >= 0.5 && block_dot(block->share, cutter->coarse) > 0.45F);
}

/* Fills in a block's energy, shares and spikiness. */
static void analyse(struct noise_block *block, float share[BLOCK_AREA],
                    const struct scaled_block *scaled)
{
    const quad *shape = (const quad *)scaled->shape;
    quad sum = { 0 }, centred[BLOCK_QUADS], squares = { 0 }, fourths = { 0 };
    for (int i = 0; i < BLOCK_QUADS; i += 2)
        sum += shape[i] + shape[i + 1];
    const float mean = quad_sum(sum) / BLOCK_AREA;
    for (int i = 0; i < BLOCK_QUADS; i++) {
        centred[i] = shape[i] - mean;
        const quad square = centred[i] * centred[i];
        squares += square;
        fourths += square * square;
    }
    const float energy = quad_sum(squares); /* at least 1 / 64, since the corner is 0 */
    block->energy = scaled->size * scaled->size * energy;
    block->is_spiky = quad_sum(fourths) > 0.18F * energy * energy; /* 1/n for n equal spikes */
    noise_dct_powers(share, (const float *)centred);
    for (int i = 0; i < BLOCK_QUADS; i++)
        ((quad *)share)[i] *= 1 / energy;
    share[0] = 0;
    block->share = share;
}

/* The spectrum is that of `detail`: either `scene` or its difference from another frame. */
static void add_block(struct noise_blocks *blocks, struct cutter *cutter,
                      const struct scaled_block *scene, const struct scaled_block *detail)
{
    const double lowest = cutter->survey->lowest, highest = cutter->survey->highest;
    if (detail->size == 0 && scene->corner != lowest && scene->corner != highest)
        cutter->flat_levels[cutter->flat_count++] = scene->corner;
    if (!(detail->size > 1e-59 && detail->size < 1e60 && scene->size < 1e60))
        return; /* the fit squares energies */
    struct noise_block *block = &blocks->blocks[blocks->count];
    block->level = level_of(scene, cutter);
    if (detail != scene)
        block->level -= level_of(detail, cutter) * M_SQRT1_2; /* the mean of both frames */
    block->at_lowest = count_equal(scene, lowest);
    block->at_highest = count_equal(scene, highest);
    analyse(block, blocks->shares + blocks->count++ * BLOCK_AREA, detail);
    cutter->outlined += is_outlined(block, detail, cutter);
}

static void cut_patch(struct noise_blocks *blocks, struct cutter *cutter,
                      const struct sampled_patch *patch, int channel, enum block_source source)
{
    struct patch_values values, changes;
    noise_patch_unpack(&values, patch, channel, cutter->survey->zero_border);
    if (source == FROM_DIFFERENCES) {
        noise_patch_unpack(&changes, patch->previous, channel, cutter->survey->zero_border);
        for (int y = 0; y < values.height; y++)
            for (int x = 0; x < values.width; x++)
                changes.at[y][x] = (values.at[y][x] - changes.at[y][x]) * M_SQRT1_2;
    }
    for (int y = 0; y + BLOCK_SIDE <= values.height; y += cutter->step)
        for (int x = 0; x + BLOCK_SIDE <= values.width; x += cutter->step) {
            struct scaled_block scene, change;
            scale_block(&scene, &values, x, y);
            if (source == FROM_DIFFERENCES)
                scale_block(&change, &changes, x, y);
            add_block(blocks, cutter, &scene, source == FROM_DIFFERENCES ? &change : &scene);
        }
}

/* Constant blocks at one level are padding. At many levels they show that there is no noise. */
static bool has_flat_areas(struct cutter *cutter, size_t other_blocks)
{
    if (cutter->flat_count == 0)
        return false;
    const double padding =
        select_rank(cutter->flat_levels, cutter->flat_count, cutter->flat_count / 2);
    size_t elsewhere = 0;
    for (size_t i = 0; i < cutter->flat_count; i++)
        elsewhere += cutter->flat_levels[i] != padding;
    return 8 * elsewhere > other_blocks;
}

static void judge_values(struct noise_blocks *blocks, struct cutter *cutter)
{
    size_t lows = 0, highs = 0;
    for (size_t i = 0; i < blocks->count; i++) {
        lows += (size_t)blocks->blocks[i].at_lowest;
        highs += (size_t)blocks->blocks[i].at_highest;
    }
    const size_t pixels = blocks->count * BLOCK_AREA;
    const size_t pile = MAX(pixels / 4096, 8 * (size_t)blocks->overlap);
    blocks->piles_low = lows > pile;
    blocks->piles_high = highs > pile;
    blocks->is_drawn = (pixels > 0 && lows + highs == pixels) ||
                       3 * cutter->outlined > 2 * blocks->count ||
                       has_flat_areas(cutter, blocks->count);
}

static bool serves(const struct sampled_patch *patch, enum block_source source)
{
    return source == FROM_PATCHES || patch->previous;
}

static size_t count_blocks(const struct noise_sample *sample, enum block_source source, int step)
{
    size_t count = 0;
    for (size_t i = 0; i < sample->count; i++) {
        const struct sampled_patch *patch = &sample->patches[i];
        if (serves(patch, source) && patch->width >= BLOCK_SIDE && patch->height >= BLOCK_SIDE)
            count += (size_t)((patch->width - BLOCK_SIDE) / step + 1) *
                     (size_t)((patch->height - BLOCK_SIDE) / step + 1);
    }
    return count;
}

int noise_blocks_make(struct noise_blocks *blocks, const struct noise_sample *sample,
                      enum block_source source, const struct channel_noise *channel,
                      const char *name)
{
    const int step = count_blocks(sample, source, BLOCK_SIDE) <= SMALL_SAMPLE ? HALF : BLOCK_SIDE;
    const size_t room = count_blocks(sample, source, step) + 1;
    *blocks = (struct noise_blocks){ .overlap = step == HALF ? 3 : 1 };
    if (!(blocks->blocks = allocate(name, room, sizeof *blocks->blocks)) ||
        !(blocks->shares = allocate(name, room, BLOCK_AREA * sizeof *blocks->shares)) ||
        !(blocks->scratch = allocate(name, room, 4 * sizeof *blocks->scratch)))
        return -1;

    struct cutter cutter = { .survey = &channel->survey,
                             .is_integer = sample_info[sample->patches->page->type].is_integer,
                             .step = step,
                             .flat_levels = blocks->scratch };
    make_weights(&cutter);
    for (size_t i = 0; i < sample->count; i++)
        if (serves(&sample->patches[i], source))
            cut_patch(blocks, &cutter, &sample->patches[i], channel->sample, source);
    judge_values(blocks, &cutter);
    return noise_blocks_sort(blocks, channel->survey.median, name);
}

void noise_blocks_free(struct noise_blocks *blocks)
{
    free(blocks->blocks);
    free(blocks->shares);
    free(blocks->scratch);
}
