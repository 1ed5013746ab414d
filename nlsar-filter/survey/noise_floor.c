/* noise_floor.c: the thermal noise whose mean was subtracted from a scene's intensities.
 *
 * Less a floor N, speckle of L looks has the deviation (mean + N) / sqrt(L), and still the skewness
 * 2 / sqrt(L). So dark blocks have more contrast than their skewness explains. Texture does the
 * opposite, and clipping the negatives only weakens the sign. */
#include "noise_floor.h"

#include "spectrum.h"

#include <math.h>

#define MOST_SKEW_SHARE 0.9   /* of the skewness of speckle with the same contrast */
#define LEAST_FLOOR 0.15      /* over the dark blocks' mean; less changes little */
#define LEAST_CELL_FLOOR 0.4f /* the same, beyond what chance gives in a cell */
#define FEWEST_CELL_LOOKS 1.5 /* with fewer, zeros are ordinary dark samples */
#define MOST_CELL_SPREAD 2
#define LOOKS_LEEWAY 1.4 /* for chance in a deviation, and error in the root of the looks */
#define NEAR_ZERO 1.5    /* deviations, from the mean of blocks that reach zero */
#define BRIGHT 1.5       /* times the dark blocks' deviation */

enum { FEWEST_DIPS = 4, FEWEST_DARK_CELLS = 3 };

/* Means over the darkest homogeneous blocks. */
struct level {
    double mean, deviation, skewness;
    double samples; /* independent ones, in all */
};

static struct level darkest_level(const struct nlsar_block *blocks, size_t count)
{
    const struct nlsar_block *darkest = NULL;
    for (const struct nlsar_block *block = blocks; block < blocks + count; block++)
        if ((!darkest || block->mean < darkest->mean) && block->is_homogeneous)
            darkest = block;
    struct level level = { 0 };
    int members = 0;
    for (const struct nlsar_block *block = blocks; darkest && block < blocks + count; block++)
        if (block->mean <= darkest->mean + darkest->deviation / 2 &&
            block->deviation < BRIGHT * darkest->deviation && block->is_homogeneous) {
            members++;
            level.mean += (block->mean - level.mean) / members;
            level.deviation += (block->deviation - level.deviation) / members;
            level.skewness += (block->skewness - level.skewness) / members;
            level.samples += block->samples;
        }
    return level;
}

/* Fine texture can pass for the dark level. But speckle on a floor would also reach any darker
 * block, and make it vary in proportion. */
static bool darker_blocks_allow_floor(const struct nlsar_block *blocks, size_t count,
                                      struct level dark, double floor)
{
    const double looks = pow((dark.mean + floor) / dark.deviation, 2);
    for (const struct nlsar_block *block = blocks; block < blocks + count; block++)
        if (block->mean < dark.mean && !nlsar_blocks_allow_floor(block, 1, looks, floor))
            return false;
    return true;
}

double nlsar_noise_floor(const struct nlsar_block *blocks, size_t count, float *scratch)
{
    const struct level dark = darkest_level(blocks, count);
    if (dark.samples == 0)
        return 0;
    /* The standard error of the skewness of a gamma law, roughly. */
    const double error = sqrt(6 * (1 + dark.skewness * dark.skewness) / dark.samples);
    const double most_skewness = dark.skewness + 2.5 * error;
    if (dark.skewness < error || most_skewness * dark.mean > MOST_SKEW_SHARE * 2 * dark.deviation)
        return 0;
    /* The line through the dark level and each brighter block gives a floor, which is too low if
     * that block has texture. */
    size_t bright = 0;
    for (const struct nlsar_block *block = blocks; block < blocks + count; block++)
        if (block->deviation > BRIGHT * dark.deviation && block->is_homogeneous)
            scratch[bright++] =
                (float)((dark.deviation * block->mean - block->deviation * dark.mean) /
                        (block->deviation - dark.deviation));
    const double of_line = bright ? nlsar_quantile(scratch, bright, 0.6) : 0;
    /* The skewness alone gives one too, but saturation lowers it as well. */
    const double of_skewness =
        dark.mean < NEAR_ZERO * dark.deviation
            ? 2 * dark.deviation / (bright ? most_skewness : dark.skewness) - dark.mean
            : 0;
    const double floor = fmax(of_line, of_skewness);
    return floor > LEAST_FLOOR * dark.mean && darker_blocks_allow_floor(blocks, count, dark, floor)
               ? floor
               : 0;
}

struct nlsar_moments nlsar_dark_cell_measure(const float *intensities, int pitch)
{
    int dips = 0, crossings = 0; /* a border of zeros has fewer crossings than pixels */
    for (int y = 0; y < CELL_SIDE; y++)
        for (int x = 0; x < CELL_SIDE; x++)
            dips += intensities[y * pitch + x] <= 0;
    for (int y = 0; y < CELL_SIDE && dips >= FEWEST_DIPS; y++)
        for (int x = 0; x < CELL_SIDE; x++) {
            const float *at = intensities + y * pitch + x;
            crossings +=
                (x > 0 && (*at <= 0) != (at[-1] <= 0)) + (y > 0 && (*at <= 0) != (at[-pitch] <= 0));
        }
    return crossings > dips && crossings > CELL_SIDE + 2
               ? nlsar_moments_measure(intensities, pitch, CELL_SIDE, CELL_SIDE)
               : (struct nlsar_moments){ 0 };
}

double nlsar_noise_floor_of_cells(const struct nlsar_moments *cells, size_t count, double looks,
                                  float *scratch)
{
    size_t dark = 0, excessive = 0;
    for (const struct nlsar_moments *cell = cells; cell < cells + count; cell++)
        if (cell->count > 0) {
            scratch[dark] = cell->deviation * (float)sqrt(looks) - cell->mean;
            excessive += scratch[dark++] > LEAST_CELL_FLOOR * cell->mean;
        }
    if (dark < FEWEST_DARK_CELLS || excessive * 4 <= dark * 3 || looks < FEWEST_CELL_LOOKS)
        return 0;
    /* Cells that reach the shore give too much, but within a small factor. Black specks among
     * edges give any value. */
    const float floor = nlsar_quantile(scratch, dark, 0.15);
    return floor > 0 && nlsar_quantile(scratch, dark, 0.5) < MOST_CELL_SPREAD * floor ? floor : 0;
}

bool nlsar_blocks_allow_floor(const struct nlsar_block *blocks, size_t count, double looks,
                              double floor)
{
    for (const struct nlsar_block *block = blocks; block < blocks + count; block++)
        if (block->area > 0 && block->mean + floor > LOOKS_LEEWAY * sqrt(looks) * block->deviation)
            return false;
    return true;
}
