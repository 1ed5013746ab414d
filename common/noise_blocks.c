/* noise_blocks.c: cut a sampled channel into 8x8 blocks and take their DCT.
 *
 * Variance is linear in the signal, so a block's noise power follows from its mean whatever
 * structure the block holds. The DCT gathers that structure into few coefficients. */
#include "noise_blocks.h"

#include "report.h"
#include "util.h"

#include <stdlib.h>

enum {
    HALF = BLOCK_SIDE / 2,
    SMALL_SAMPLE = 1024 /* up to this many blocks, more are taken at half steps */
};

/* High frequencies, where noise is measured, take less from a block's rim than from its middle.
 * Its level must do the same: this is the mean square of the basis functions with u + v >= 8. */
static const double window[BLOCK_SIDE] = { 0.084, 0.136, 0.140, 0.140, 0.140, 0.140, 0.136, 0.084 };

struct cutter {
    const struct channel_survey *survey;
    float basis[BLOCK_SIDE][HALF];
    float coarse[BLOCK_AREA]; /* 1 for the lowest frequencies */
    double *flat_levels;      /* of the constant blocks that lie between the extremes */
    size_t flat_count;
    size_t outlined; /* blocks of flat areas with edges between them */
};

double dct_basis(int u, int x)
{
    return sqrt((u ? 2.0 : 1.0) / BLOCK_SIDE) * cos(M_PI * (x + 0.5) * u / BLOCK_SIDE);
}

double block_power(const struct noise_block *block, const float weights[BLOCK_AREA])
{
    float sums[HALF] = { 0 };
    for (int k = 0; k < BLOCK_AREA; k += HALF)
        for (int lane = 0; lane < HALF; lane++)
            sums[lane] += weights[k + lane] * block->share[k + lane];
    return block->energy * ((sums[0] + sums[1]) + (sums[2] + sums[3]));
}

/* Transforms the columns and transposes. Even basis functions are symmetric and odd ones
 * antisymmetric, which halves the products. */
static void transform_columns(float block[BLOCK_SIDE][BLOCK_SIDE], const struct cutter *cutter)
{
    float folded[2][HALF][BLOCK_SIDE], out[BLOCK_SIDE][BLOCK_SIDE];
    for (int y = 0; y < HALF; y++)
        for (int x = 0; x < BLOCK_SIDE; x++) {
            folded[0][y][x] = block[y][x] + block[BLOCK_SIDE - 1 - y][x];
            folded[1][y][x] = block[y][x] - block[BLOCK_SIDE - 1 - y][x];
        }
    for (int v = 0; v < BLOCK_SIDE; v++) {
        const float *b = cutter->basis[v];
        for (int x = 0; x < BLOCK_SIDE; x++)
            out[v][x] = (b[0] * folded[v % 2][0][x] + b[1] * folded[v % 2][1][x]) +
                        (b[2] * folded[v % 2][2][x] + b[3] * folded[v % 2][3][x]);
    }
    for (int x = 0; x < BLOCK_SIDE; x++)
        for (int v = 0; v < BLOCK_SIDE; v++)
            block[x][v] = out[v][x];
}

static double sum_of(const double columns[BLOCK_SIDE])
{
    return ((columns[0] + columns[1]) + (columns[2] + columns[3])) +
           ((columns[4] + columns[5]) + (columns[6] + columns[7]));
}

static float sum_fourth_powers(float pixels[BLOCK_SIDE][BLOCK_SIDE])
{
    float sums[HALF] = { 0 };
    for (int y = 0; y < BLOCK_SIDE; y++)
        for (int x = 0; x < HALF; x++) {
            const float left = pixels[y][x], right = pixels[y][HALF + x];
            sums[x] += (left * left) * (left * left) + (right * right) * (right * right);
        }
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

static void add_block(struct noise_blocks *blocks, struct cutter *cutter,
                      const struct patch_values *values, int left, int top)
{
    const double corner = values->at[top][left];
    const double lowest = cutter->survey->lowest, highest = cutter->survey->highest;
    double sums[BLOCK_SIDE] = { 0 }, squares[BLOCK_SIDE] = { 0 }, ties[BLOCK_SIDE] = { 0 };
    double windowed[BLOCK_SIDE] = { 0 }, lows[BLOCK_SIDE] = { 0 }, highs[BLOCK_SIDE] = { 0 };
    for (int y = 0; y < BLOCK_SIDE; y++) {
        const double *row = &values->at[top + y][left], *pair = &values->at[top + (y ^ 1)][left];
        for (int x = 0; x < BLOCK_SIDE; x++) {
            sums[x] += row[x] - corner;
            windowed[x] += window[y] * (row[x] - corner);
            squares[x] += (row[x] - corner) * (row[x] - corner);
            ties[x] += row[x] == pair[x] ? 1.0 : 0.0;
            lows[x] += row[x] == lowest ? 1.0 : 0.0;
            highs[x] += row[x] == highest ? 1.0 : 0.0;
        }
    }
    for (int x = 0; x < BLOCK_SIDE; x++)
        windowed[x] *= window[x];
    const double rise = sum_of(sums) / BLOCK_AREA;
    float *share = blocks->shares + blocks->count * BLOCK_AREA;
    struct noise_block block = { .level = corner + sum_of(windowed),
                                 .energy = sum_of(squares) - BLOCK_AREA * rise * rise,
                                 .share = share,
                                 .at_lowest = (uint8_t)sum_of(lows),
                                 .at_highest = (uint8_t)sum_of(highs) };
    if (block.energy == 0 && corner != lowest && corner != highest)
        cutter->flat_levels[cutter->flat_count++] = corner;
    if (!(block.energy > 1e-120 && block.energy < 1e120)) /* the fit squares energies */
        return;

    const double scale = 1 / sqrt(block.energy);
    float pixels[BLOCK_SIDE][BLOCK_SIDE];
    for (int y = 0; y < BLOCK_SIDE; y++)
        for (int x = 0; x < BLOCK_SIDE; x++)
            pixels[y][x] = (float)((values->at[top + y][left + x] - corner - rise) * scale);
    block.is_spiky = sum_fourth_powers(pixels) > 0.18F; /* 1/n for n equal spikes, 3/64 for noise */
    transform_columns(pixels, cutter);
    transform_columns(pixels, cutter);
    for (int v = 0; v < BLOCK_SIDE; v++)
        for (int u = 0; u < BLOCK_SIDE; u++)
            share[v * BLOCK_SIDE + u] = pixels[v][u] * pixels[v][u];
    share[0] = 0;
    /* Sparse photon counts have many ties too, but a flat spectrum. */
    cutter->outlined += 2 * block.at_highest >= BLOCK_AREA ||
                        (2 * sum_of(ties) >= BLOCK_AREA &&
                         block_power(&block, cutter->coarse) > 0.45 * block.energy);
    blocks->blocks[blocks->count++] = block;
}

static int by_level(const void *a, const void *b)
{
    const struct noise_block *p = a, *q = b;
    if (p->level != q->level)
        return p->level < q->level ? -1 : 1;
    return (p->share > q->share) - (p->share < q->share);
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

static size_t count_blocks(const struct noise_sample *sample, int step)
{
    size_t count = 0;
    for (size_t i = 0; i < sample->count; i++) {
        const struct sampled_patch *patch = &sample->patches[i];
        if (patch->width >= BLOCK_SIDE && patch->height >= BLOCK_SIDE)
            count += (size_t)((patch->width - BLOCK_SIDE) / step + 1) *
                     (size_t)((patch->height - BLOCK_SIDE) / step + 1);
    }
    return count;
}

int noise_blocks_make(struct noise_blocks *blocks, const struct noise_sample *sample, int channel,
                      const struct channel_survey *survey, const char *name)
{
    const int step = count_blocks(sample, BLOCK_SIDE) <= SMALL_SAMPLE ? HALF : BLOCK_SIDE;
    const size_t room = count_blocks(sample, step) + 1;
    *blocks = (struct noise_blocks){ .overlap = step == HALF ? 3 : 1 };
    if (!(blocks->blocks = allocate(name, room, sizeof *blocks->blocks)) ||
        !(blocks->shares = allocate(name, room, BLOCK_AREA * sizeof *blocks->shares)) ||
        !(blocks->scratch = allocate(name, room, 4 * sizeof *blocks->scratch)))
        return -1;

    struct cutter cutter = { .survey = survey, .flat_levels = blocks->scratch };
    for (int u = 0; u < BLOCK_SIDE; u++)
        for (int x = 0; x < HALF; x++)
            cutter.basis[u][x] = (float)dct_basis(u, x);
    for (int k = 0; k < BLOCK_AREA; k++)
        cutter.coarse[k] = squared_frequency(k) <= 10 ? 1 : 0; /* 12 of the 63 */
    struct patch_values values;
    for (size_t i = 0; i < sample->count; i++) {
        patch_unpack(&values, &sample->patches[i], channel, survey->zero_border);
        for (int y = 0; y + BLOCK_SIDE <= values.height; y += step)
            for (int x = 0; x + BLOCK_SIDE <= values.width; x += step)
                add_block(blocks, &cutter, &values, x, y);
    }
    judge_values(blocks, &cutter);
    qsort(blocks->blocks, blocks->count, sizeof *blocks->blocks, by_level);
    return 0;
}

void noise_blocks_free(struct noise_blocks *blocks)
{
    free(blocks->blocks);
    free(blocks->shares);
    free(blocks->scratch);
}
