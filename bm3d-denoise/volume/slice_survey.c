/* slice_survey.c: how much the neighbouring slices of a volume have in common.
 *
 * Each block is averaged twice, over the black and over the white squares of a chessboard. The
 * product of the two differences between a pair of blocks has the signal's square as its mean, and
 * no part of the noise's. The voxels' size in the metadata would say less: what counts is how far
 * the optics and the specimen let the image change from one slice to the next. */
#include "slice_survey.h"

#include "base/report.h"
#include "base/util.h"
#include "noise/noise_sample.h"

enum {
    PATCHES = 48,
    DISTANT_PAIRS = 4,
    BLOCK = 4,
    BLOCKS = PATCH_SIDE / BLOCK,
    FAR = 4 /* blocks */
};

struct block {
    double halves[2]; /* NaN if a pixel has no data */
};

struct pair {
    struct patch_values values[2];
    struct block blocks[2][BLOCKS][BLOCKS];
};

static void average_blocks(struct block blocks[BLOCKS][BLOCKS], const struct patch_values *values)
{
    for (int y = 0; y < BLOCKS; y++) {
        const bool is_inside = (y + 1) * BLOCK <= values->height;
        for (int x = 0; x < BLOCKS; x++) {
            double sums[2] = { 0 };
            for (int i = 0; i < BLOCK * BLOCK; i++)
                sums[(i + i / BLOCK) % 2] +=
                    is_inside ? values->at[y * BLOCK + i / BLOCK][x * BLOCK + i % BLOCK] : NAN;
            blocks[y][x] = (struct block){ { sums[0] * (2.0 / BLOCK / BLOCK),
                                             sums[1] * (2.0 / BLOCK / BLOCK) } };
        }
    }
}

/* Not 0 in the dark, even without read noise. */
static double variance_at(const struct channel_noise *noise, double level)
{
    return noise_variance(noise, level) + noise->gain * noise->gain / 4;
}

static void add_difference(struct bm3d_energy *energy, const struct channel_noise *noise,
                           struct block a, struct block b)
{
    const double level = (a.halves[0] + a.halves[1] + b.halves[0] + b.halves[1]) / 4;
    const double variance = variance_at(noise, level);
    const double product = (a.halves[0] - b.halves[0]) * (a.halves[1] - b.halves[1]) / variance;
    if (isfinite(product)) {
        energy->sum += product;
        energy->count++;
    }
}

static double diagonal_detail(const struct patch_values *values, int x, int y)
{
    return values->at[y][x] - values->at[y][x + 1] - values->at[y + 1][x] +
           values->at[y + 1][x + 1];
}

/* Signs give a dim background as much say as a bright, detailed specimen. */
static void add_neighbours(struct bm3d_slice_survey *survey, struct pair *pair,
                           const struct channel_noise *noise)
{
    for (int i = 0; i < 2; i++)
        average_blocks(pair->blocks[i], &pair->values[i]);
    for (int y = 0; y < BLOCKS; y++) {
        for (int x = 0; x < BLOCKS; x++) {
            add_difference(&survey->through, noise, pair->blocks[0][y][x], pair->blocks[1][y][x]);
            for (int lag = 1; lag <= FAR; lag *= FAR) {
                struct bm3d_energy *energy = lag == 1 ? &survey->near : &survey->far;
                if (x + lag < BLOCKS)
                    add_difference(energy, noise, pair->blocks[0][y][x],
                                   pair->blocks[0][y][x + lag]);
                if (y + lag < BLOCKS)
                    add_difference(energy, noise, pair->blocks[1][y][x],
                                   pair->blocks[1][y + lag][x]);
            }
        }
    }
    for (int y = 0; y + 1 < pair->values->height; y += 2) {
        for (int x = 0; x + 1 < pair->values->width; x += 2) {
            const double product =
                diagonal_detail(&pair->values[0], x, y) * diagonal_detail(&pair->values[1], x, y);
            survey->agreements += (product > 0) - (product < 0);
            survey->comparisons += product > 0 || product < 0;
        }
    }
}

/* A pixel that is 12 deviations too bright gives 36. Larger products would swamp the mean, and
 * are only counted. */
static void add_distant(struct bm3d_slice_survey *survey, struct pair *pair,
                        const struct channel_noise *noise)
{
    for (int y = 0; y + 1 < pair->values->height; y += 2) {
        for (int x = 0; x + 1 < pair->values->width; x += 2) {
            double level = 0;
            for (int i = 0; i < 8; i++)
                level += pair->values[i / 4].at[y + i / 2 % 2][x + i % 2] / 8;
            const double product = diagonal_detail(&pair->values[0], x, y) *
                                   diagonal_detail(&pair->values[1], x, y) /
                                   (4 * variance_at(noise, level));
            if (fabs(product) < 36) {
                survey->fixed.sum += product;
                survey->fixed.count++;
                survey->fixed_squares += product * product;
            }
            survey->large[product > 0] += fabs(product) > 7;
        }
    }
}

/* The values as the filter will see them, but for hot pixels, which are left without data. */
static void unpack(struct patch_values *values, const struct sampled_patch *patch, int sample,
                   bool zero_is_nodata, const struct bm3d_dark *dark)
{
    noise_patch_unpack(values, patch, sample, zero_is_nodata);
    if (!dark)
        return;
    const size_t plane = (size_t)bm3d_dark_plane(dark, patch->page->c) + (size_t)sample;
    const float *row = dark->patterns + (plane * dark->height + patch->y) * dark->width + patch->x;
    for (int y = 0; y < patch->height; y++, row += dark->width)
        for (int x = 0; x < patch->width; x++)
            values->at[y][x] -= row[x];
}

/* Has `add` take patches from pairs of pages that follow each other in the list. */
static int
add_pairs(struct bm3d_slice_survey *survey, struct reader *reader, const struct noise_model *noise,
          const struct bm3d_dark *dark, const size_t *pages, size_t count,
          void (*add)(struct bm3d_slice_survey *, struct pair *, const struct channel_noise *))
{
    struct noise_sample sample = { 0 };
    struct pair *pair = allocate(noise->info->name, 1, sizeof *pair);
    const int status = pair ? noise_sample_read(&sample, reader, pages, count, PATCHES) : -1;
    for (size_t i = 0; i < sample.count && status == 0; i++) {
        const struct sampled_patch *patch = &sample.patches[i];
        for (int c = 0; patch->previous && c < patch->page->channels; c++) {
            const struct channel_noise *channel = noise_of(noise, pages[0], c);
            if (!channel || noise_variance(channel, channel->survey.highest) == 0)
                continue;
            unpack(&pair->values[0], patch->previous, c, channel->survey.zero_border, dark);
            unpack(&pair->values[1], patch, c, channel->survey.zero_border, dark);
            add(survey, pair, channel);
        }
    }
    noise_sample_free(&sample);
    free(pair);
    return status;
}

int bm3d_survey_slices(struct bm3d_slice_survey *survey, struct reader *reader,
                       const struct noise_model *noise, const struct bm3d_dark *dark,
                       const struct sequence *sequence)
{
    if (add_pairs(survey, reader, noise, dark, sequence->pages, sequence->length, add_neighbours))
        return -1;
    const size_t half = sequence->length / 2, pairs = MIN(half, DISTANT_PAIRS);
    size_t distant[2 * DISTANT_PAIRS];
    for (size_t i = 0; i < 2 * pairs; i++)
        distant[i] = sequence->pages[i / 2 * half / pairs + i % 2 * half];
    return half < 3 ? 0 : add_pairs(survey, reader, noise, dark, distant, 2 * pairs, add_distant);
}

static double mean_of(struct bm3d_energy energy)
{
    return energy.sum / energy.count;
}

/* Three standard errors of `through`. Noise gives each half's difference a variance of 1/4. */
static double uncertainty(const struct bm3d_slice_survey *survey)
{
    return 3 * 0.25 / sqrt(survey->through.count);
}

/* Offsets of all pixels cost more than a volume gains from about 0.15 of the noise's variance. Warm
 * pixels do so much sooner, and show as large products, which noise gives with either sign. */
bool bm3d_slices_share_pattern(const struct bm3d_slice_survey *survey)
{
    const double *large = survey->large, count = survey->fixed.count;
    return survey->fixed.sum - 2 * sqrt(survey->fixed_squares) > 0.12 * count ||
           large[1] - large[0] - 2 * sqrt(large[1] + large[0]) > 0.001 * count;
}

/* Gaussian values of correlation r agree in sign by (2 / pi) asin(r) on average. Cubes still gain
 * at 0.26, and lose at 0.58. */
bool bm3d_slices_share_noise(const struct bm3d_slice_survey *survey)
{
    const double least = survey->agreements - 3 * sqrt(survey->comparisons);
    return least > survey->comparisons * M_2_PI * asin(0.3);
}

/* Unrelated slices differ as much as distant parts of one do. On a brain, cells and spots, with
 * more and more slices left out, neighbours stopped helping at about this share of that. */
static const double most_of_far = 0.3;

bool bm3d_slices_share_structure(const struct bm3d_slice_survey *survey)
{
    return mean_of(survey->through) + uncertainty(survey) < most_of_far * mean_of(survey->far);
}

bool bm3d_slices_are_unrelated(const struct bm3d_slice_survey *survey)
{
    return mean_of(survey->through) - uncertainty(survey) > most_of_far * mean_of(survey->far);
}

/* On the same volumes, cubes and patches were level at 0.8. */
bool bm3d_slices_suit_cubes(const struct bm3d_slice_survey *survey)
{
    return mean_of(survey->through) + uncertainty(survey) < 0.8 * mean_of(survey->near);
}
