/* peaks.c: the gain, where all that is bright is too small to hold a flat block.
 *
 * Beads and nuclei on a dark field have an edge in every block, but their tops are smooth. There,
 * the second and the fourth difference along both axes leave only noise, and agree on its variance.
 * If they disagree, structure is left, and the tops say nothing. */
#include "peaks.h"

#include "base/report.h"
#include "noise/noise_order.h"

#include <stdlib.h>

enum {
    RIM = 2,
    BRIGHT = 16, /* deviations of the field's noise */
    FEWEST_PIXELS = 128,
    MOST_PIXELS = 8192
};

/* Of each bright pixel. The powers are squared differences, scaled to the variance of white noise.
 */
struct bright_pixels {
    size_t count;
    double levels[MOST_PIXELS], second[MOST_PIXELS], fourth[MOST_PIXELS], work[MOST_PIXELS];
};

/* Leaves out a pixel with a dark neighbour, which may be a hot one, or a saturated or missing one.
 */
static void add_pixel(struct bright_pixels *pixels, const struct patch_values *values, int x, int y,
                      double threshold, double highest)
{
    static const double second[] = { 0, 1, -2, 1, 0 }, fourth[] = { 1, -4, 6, -4, 1 };
    double level = 0, by_second = 0, by_fourth = 0;
    for (int v = 0; v <= 2 * RIM; v++)
        for (int u = 0; u <= 2 * RIM; u++) {
            const double value = values->at[y + v - RIM][x + u - RIM];
            const double inner = second[u] * second[v], outer = fourth[u] * fourth[v];
            if (!(value < highest) || (inner != 0 && value < threshold))
                return;
            level += outer * outer * value;
            by_second += inner * value;
            by_fourth += outer * value;
        }
    pixels->levels[pixels->count] = level / (70 * 70);
    pixels->second[pixels->count] = by_second * by_second / (6 * 6);
    pixels->fourth[pixels->count++] = by_fourth * by_fourth / (70 * 70);
}

/* The median over the pixels from the level `top` up. */
static double median_of_tops(struct bright_pixels *pixels, const double *values, double top)
{
    size_t count = 0;
    for (size_t i = 0; i < pixels->count; i++)
        if (pixels->levels[i] >= top)
            pixels->work[count++] = values[i];
    return select_rank(pixels->work, count, count / 2);
}

static void fit_gain(struct noise_curve *curve, struct bright_pixels *pixels, double field)
{
    const double median_square = 0.455; /* of a standard Gaussian */
    const double top = median_of_tops(pixels, pixels->levels, -INFINITY);
    const double second = median_of_tops(pixels, pixels->second, top) / median_square;
    const double fourth = median_of_tops(pixels, pixels->fourth, top) / median_square;
    const double dark = curve_variance(curve, field);
    const double gain = (fourth - dark) / (median_of_tops(pixels, pixels->levels, top) - field);
    /* No camera's field is quieter than half an electron. */
    if (fourth < 2 * dark || second > 1.5 * fourth || gain * gain > 4 * dark)
        return;
    /* A median of n squares is uncertain by 2.3 / sqrt(n). Half of the pixels are tops, and about
     * one in three of those is independent. */
    curve->gain_error = gain * (2.3 / sqrt((double)pixels->count / 6) + fabs(log(second / fourth)));
    curve->gain = gain;
    curve->centre = field;
    curve->floor = MIN(curve->floor, dark);
    curve->base = dark - gain * (field - curve->points->level);
}

int noise_peaks_fit_gain(struct noise_curve *curve, const struct noise_sample *sample,
                         const struct channel_noise *channel, const char *name)
{
    const double field = channel->survey.median, highest = channel->survey.highest;
    const double dark = curve_variance(curve, field), threshold = field + BRIGHT * sqrt(dark);
    if (curve_has_gain(curve) || highest < threshold ||
        curve->gain_error * (highest - field) < dark)
        return 0;
    struct bright_pixels *pixels = allocate(name, 1, sizeof *pixels);
    if (!pixels)
        return -1;
    struct patch_values values;
    for (size_t i = 0; i < sample->count && pixels->count < MOST_PIXELS; i++) {
        noise_patch_unpack(&values, &sample->patches[i], channel->sample,
                           channel->survey.zero_border);
        for (int y = RIM; y < values.height - RIM; y++)
            for (int x = RIM; x < values.width - RIM; x++)
                if (values.at[y][x] >= threshold && pixels->count < MOST_PIXELS)
                    add_pixel(pixels, &values, x, y, threshold, highest);
    }
    if (pixels->count >= FEWEST_PIXELS)
        fit_gain(curve, pixels, field);
    free(pixels);
    return 0;
}
