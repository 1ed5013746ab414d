/* fixed_pattern.c: what stays the same from one dark frame to the next, without the frames' noise.
 *
 * To subtract the plain mean of a few frames would add their noise to every image. The difference
 * between the even and the odd frames, scaled, has the mean's noise and none of its pattern. Both
 * are split into rows, columns and single pixels, and each part of the mean is kept in the share
 * of its energy that the difference lacks, which is Wiener's filter. */
#include "fixed_pattern.h"

#include "base/parallel.h"
#include "base/report.h"
#include "base/util.h"
#include "bm3d-denoise/kernels/layout.h"
#include "noise/noise_order.h"

#include <math.h>
#include <stdint.h>

enum {
    BLOCK = 16,          /* side of the squares whose pixels are shrunk together */
    SAMPLES = 4096,      /* for medians */
    HOT_DEVIATIONS = 6,  /* of one frame's pixels */
    WARM_DEVIATIONS = 4, /* of the mean's noise; a pixel far beyond is kept nearly whole */
};

/* A plane, and the means that have been taken from its rows and columns. */
struct split_plane {
    float *pixels, *rows, *columns;
};

struct analysis {
    int width, height;
    struct split_plane mean, noise;
    bool is_one_frame; /* as the camera gave it, with as much noise as it shows */
    uint8_t *is_hot;
    float median, hot_limit;
};

static double median_distance(const struct analysis *analysis, const float *plane, double from,
                              bool is_signed)
{
    const size_t pixels = (size_t)analysis->width * analysis->height, count = MIN(pixels, SAMPLES);
    const size_t step = (pixels / count - 1) | 1; /* odd, so as not to stay in a few columns */
    double values[SAMPLES];
    for (size_t i = 0; i < count; i++)
        values[i] = is_signed ? plane[i * step] - from : fabs(plane[i * step] - from);
    return select_rank(values, count, count / 2);
}

static float local_median(const struct analysis *analysis, int x, int y)
{
    double values[(2 * HOT_REACH + 1) * (2 * HOT_REACH + 1)];
    size_t count = 0;
    for (int j = MAX(y - HOT_REACH, 0); j <= MIN(y + HOT_REACH, analysis->height - 1); j++)
        for (int i = MAX(x - HOT_REACH, 0); i <= MIN(x + HOT_REACH, analysis->width - 1); i++)
            values[count++] = analysis->mean.pixels[(size_t)j * analysis->width + i];
    return (float)select_rank(values, count, count / 2);
}

/* Dead pixels count too. Glow is far from the median but not from its surroundings. A pixel's
 * stand-in waits in the noise's plane, where its own noise would be of no use. */
static int find_hot_pixels(void *data, size_t y)
{
    const struct analysis *analysis = data;
    for (size_t x = 0, at = y * analysis->width; x < (size_t)analysis->width; x++, at++) {
        const float value = analysis->mean.pixels[at];
        if (fabsf(value - analysis->median) <= analysis->hot_limit)
            continue;
        const float around = local_median(analysis, (int)x, (int)y);
        if (!(fabsf(value - around) <= analysis->hot_limit)) {
            analysis->is_hot[at] = true;
            analysis->noise.pixels[at] = isfinite(around) ? around : analysis->median;
        }
    }
    return 0;
}

/* Returns the plane's mean, which is in neither the rows nor the columns. */
static double take_lines(const struct split_plane *plane, int width, int height)
{
    double level = 0;
    for (int y = 0; y < height; y++) {
        float *row = plane->pixels + (size_t)y * width;
        double sums[4] = { 0 }; /* which do not wait for each other */
        for (int x = 0; x < width; x++)
            sums[x % 4] += row[x];
        const float mean = plane->rows[y] =
            (float)((sums[0] + sums[1] + sums[2] + sums[3]) / width);
        for (int x = 0; x < width; x++)
            plane->columns[x] += (row[x] -= mean) * (1.0f / (float)height);
        level += mean / (double)height;
    }
    for (int y = 0; y < height; y++)
        plane->rows[y] -= (float)level;
    return level;
}

static float wiener_gain(double energy, double noise)
{
    return energy > noise ? (float)(1 - noise / energy) : 0;
}

static float line_gain(const float *mean, const float *noise, int count)
{
    double energies[2] = { 0 };
    for (int i = 0; i < count; i++) {
        energies[0] += mean[i] * mean[i];
        energies[1] += noise[i] * noise[i];
    }
    return wiener_gain(energies[0], energies[1]);
}

/* The analysis, with how much of the rows and of the columns is kept. */
struct shrinking {
    const struct analysis *analysis;
    float row_gain, column_gain;
};

/* The block's own mean has little noise, and is kept whole. */
static void shrink_block(const struct shrinking *shrinking, int left, int top)
{
    const struct analysis *analysis = shrinking->analysis;
    const struct split_plane *mean = &analysis->mean, *noise = &analysis->noise;
    const int right = MIN(left + BLOCK, analysis->width);
    const int bottom = MIN(top + BLOCK, analysis->height);
    float sum = 0, energy = 0, variance = 0;
    for (int y = top; y < bottom; y++) {
        for (size_t x = left, at = (size_t)y * analysis->width + x; x < (size_t)right; x++, at++) {
            const float value = mean->pixels[at] -= mean->columns[x];
            const float error = noise->pixels[at] - noise->columns[x];
            sum += value;
            energy += value * value;
            variance += error * error;
        }
    }
    const float count = (float)((right - left) * (bottom - top)), level = sum / count;
    energy -= sum * level;
    variance = analysis->is_one_frame ? energy : variance;
    const float gain = wiener_gain(energy, variance);
    const float warm = WARM_DEVIATIONS * WARM_DEVIATIONS * variance / count;
    for (int y = top; y < bottom; y++) {
        for (size_t x = left, at = (size_t)y * analysis->width + x; x < (size_t)right; x++, at++) {
            const float value = mean->pixels[at] - level;
            const float kept =
                value * value * (1 - gain) > warm ? value - warm / value : gain * value;
            mean->pixels[at] = analysis->is_hot[at]
                                   ? NAN
                                   : level + kept + shrinking->row_gain * mean->rows[y] +
                                         shrinking->column_gain * mean->columns[x];
        }
    }
}

static int shrink_blocks(void *data, size_t row)
{
    const struct shrinking *shrinking = data;
    for (int left = 0; left < shrinking->analysis->width; left += BLOCK)
        shrink_block(shrinking, left, (int)row * BLOCK);
    return 0;
}

/* Turns the sums into the mean and its noise. */
static void average(const struct bm3d_dark_sums *sums)
{
    const int evens = DIV_UP(sums->frames, 2), odds = sums->frames / 2;
    const float per_frame = 1 / (float)sums->frames;
    const float ratio = sqrtf((float)odds / (float)evens);
    const float of_even = per_frame * ratio, of_odd = odds ? per_frame / ratio : 0;
    for (size_t i = 0; i < (size_t)sums->width * sums->height; i++) {
        const float even = sums->even[i], odd = sums->odd[i];
        sums->even[i] = (even + odd) * per_frame;
        sums->odd[i] = even * of_even - odd * of_odd;
    }
}

static void analyse(struct analysis *analysis, const struct bm3d_dark_sums *sums, double *level,
                    size_t *hot_count)
{
    const int width = sums->width, height = sums->height, threads = processor_count();
    average(sums);
    analysis->median = (float)median_distance(analysis, sums->even, 0, true);
    const double spread = 1.4826 * median_distance(analysis, sums->even, analysis->median, false);
    const double noise = 1.4826 * median_distance(analysis, sums->odd, 0, false);
    /* Whole numbers can hide a deviation of half a step. */
    const double variance = spread * spread + (sums->frames - 1) * noise * noise;
    analysis->hot_limit = (float)(HOT_DEVIATIONS * fmax(sqrt(variance), sums->is_integer / 2.0));
    parallel_for(height, threads, find_hot_pixels, analysis);
    for (size_t at = 0; at < (size_t)width * height; at++) {
        if (analysis->is_hot[at]) {
            sums->even[at] = sums->odd[at];
            sums->odd[at] = 0;
            ++*hot_count;
        }
    }
    *level = take_lines(&analysis->mean, width, height);
    take_lines(&analysis->noise, width, height);
    struct shrinking shrinking = {
        analysis, line_gain(analysis->mean.rows, analysis->noise.rows, height),
        line_gain(analysis->mean.columns, analysis->noise.columns, width)
    };
    parallel_for(DIV_UP(height, BLOCK), threads, shrink_blocks, &shrinking);
}

int bm3d_fixed_pattern(const struct bm3d_dark_sums *sums, double *level, size_t *hot_count,
                       const char *name)
{
    const size_t lines = (size_t)sums->width + sums->height;
    float *means = allocate(name, 2 * lines, sizeof *means);
    uint8_t *is_hot = means ? allocate(name, sums->width, sums->height) : NULL;
    if (is_hot) {
        struct analysis analysis = { .width = sums->width,
                                     .height = sums->height,
                                     .mean = { sums->even, means, means + sums->height },
                                     .noise = { sums->odd, means + lines,
                                                means + lines + sums->height },
                                     .is_one_frame = sums->frames == 1 && sums->is_integer,
                                     .is_hot = is_hot };
        analyse(&analysis, sums, level, hot_count);
    }
    const int status = is_hot ? 0 : -1;
    free(is_hot);
    free(means);
    return status;
}
