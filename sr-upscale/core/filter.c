/* filter.c: linear filters along one axis, as the tables that resample.cl takes.
 *
 * The source is mirrored at its ends, which the tables fold in. A pixel's weights add up to 1. */
#include "filter.h"

#include "base/report.h"
#include "base/util.h"

#include <math.h>

enum { LOBES = 3, SHARP_LOBES = 4, CORRECTED_RADIUS = 4, POWER_LAW_RADIUS = 24, MOST_TAPS = 96 };

struct sr_axis sr_axis_between(int from, int to)
{
    const double step = (double)from / to;
    return (struct sr_axis){ from, to, step, (step - 1) / 2 };
}

struct mapping sr_axis_mapping(struct sr_axis axis)
{
    return (struct mapping){ lround(axis.offset * 0x1p32), lround(axis.step * 0x1p32), axis.from };
}

struct sr_runs sr_runs_covering(int length, int begin, int end)
{
    const int first = floor_div(begin, length);
    return (struct sr_runs){ length, first, floor_div(end - 1, length) + 1 - first };
}

static double radius_of(const struct sr_filter *filter)
{
    static const int radii[] = { [SHAPE_LANCZOS] = LOBES,
                                 [SHAPE_SHARP_LANCZOS] = SHARP_LOBES,
                                 [SHAPE_CUBIC] = 2,
                                 [SHAPE_TENT] = 1,
                                 [SHAPE_SPLINE] = 3,
                                 [SHAPE_SPLINE_OF_CORRECTION] = CORRECTED_RADIUS,
                                 [SHAPE_CUBIC_OF_CORRECTION] = CORRECTED_RADIUS,
                                 [SHAPE_POWER_LAW] = POWER_LAW_RADIUS };
    return radii[filter->shape] * filter->width;
}

static float cubic(float x)
{
    x = fabsf(x);
    return x < 1 ? (1.5F * x - 2.5F) * x * x + 1 : x < 2 ? ((2.5F - 0.5F * x) * x - 4) * x + 2 : 0;
}

static float lanczos(float x)
{
    const float pi = (float)M_PI;
    if (x == truncf(x))
        return x == 0 ? 1 : 0;
    return fabsf(x) < LOBES ? LOBES * sinf(pi * x) * sinf(pi * x / LOBES) / (pi * pi * x * x) : 0;
}

/* The cubic, sharpened by as much as a quadratic B-spline with knots 1/2 apart blurs it. */
static float spline(float x)
{
    return 1.432F * cubic(x) - 0.248F * (cubic(x - 0.5F) + cubic(x + 0.5F)) +
           0.032F * (cubic(x - 1) + cubic(x + 1));
}

static float after_correction(float (*shape)(float), float width, float x)
{
    float sum = 0;
    for (int i = -4 * LOBES; i <= 4 * LOBES && x < CORRECTED_RADIUS; i++)
        sum += lanczos(0.5F * i / width) * shape(x - 0.5F * i);
    return sum;
}

static float shape_value(const struct sr_filter *filter, float x)
{
    const float fall = 1 / ((1 + x) * (1 + x));
    switch (filter->shape) {
    case SHAPE_CUBIC:
        return cubic(x);
    case SHAPE_SPLINE:
        return spline(x);
    case SHAPE_SPLINE_OF_CORRECTION:
        return after_correction(spline, filter->correction_width, x);
    case SHAPE_CUBIC_OF_CORRECTION:
        return after_correction(cubic, filter->correction_width, x);
    case SHAPE_TENT:
        return x < 1 ? 1 - x : 0;
    case SHAPE_POWER_LAW:
        return x < POWER_LAW_RADIUS ? fall * fall * fall : 0;
    default:
        return lanczos(x);
    }
}

static int first_tap(const struct sr_filter *filter, int pixel)
{
    return (int)floor(pixel * filter->axis.step + filter->axis.offset - radius_of(filter)) + 1;
}

static int tap_count(const struct sr_filter *filter)
{
    return (int)ceil(2 * radius_of(filter));
}

/* Lanczos and then a cubic reduction have a response of about 1 / (1 + 0.85 sin^6(pi f)), unless
 * the ratio is near 1, where they change little. The binomial below is that sixth power. What it
 * would add beyond SHARP_LOBES is under half a percent, and would only widen the tiles' halos. */
static void sharpen(float *weights, int count, double step)
{
    static const float binomial[] = { -1, 6, -15, 20, -15, 6, -1 };
    const float amount = 0.85F / 64 * (float)fmin(2.5 * (1 / step - 1), 1);
    float added[MOST_TAPS] = { 0 };
    for (int i = 0; i < count; i++)
        for (int j = MAX(i - 3, 0); j < MIN(i + 4, count); j++)
            added[j] += amount * binomial[j - i + 3] * weights[i];
    for (int i = 0; i < count; i++)
        weights[i] += added[i];
}

static int mirrored(int i, int size)
{
    if (i >= 0 && i < size)
        return i;
    i = (i < 0 ? -1 - i : i) % (2 * size);
    return i < size ? i : 2 * size - 1 - i;
}

/* How many source pixels each run reads. */
static int filter_span(const struct sr_filter *filter, int length)
{
    return MIN((int)ceil((length - 1) * filter->axis.step + 1e-6) + tap_count(filter),
               filter->axis.from);
}

static int run_start(const struct sr_filter *filter, int length, int run)
{
    const int first = first_tap(filter, run * length), size = filter->axis.from;
    const int last = first_tap(filter, run * length + length - 1) + tap_count(filter) - 1;
    int start = MIN(first < 0 ? size : first, size - filter_span(filter, length));
    for (int i = first; i <= last && (first < 0 || last >= size); i++)
        start = MIN(start, mirrored(i, size));
    return start;
}

/* Mirrored taps turn back at the source's ends, and repeat after twice its size. */
static void find_reach(const struct sr_filter *filter, int *begin, int *end)
{
    const int first = first_tap(filter, *begin), size = filter->axis.from;
    const int last = first_tap(filter, *end - 1) + tap_count(filter) - 1;
    const int a = mirrored(first, size), b = mirrored(last, size);
    *begin = floor_div(first, 2 * size) == floor_div(last, 2 * size) ? MIN(a, b) : 0;
    *end = floor_div(first - size, 2 * size) == floor_div(last - size, 2 * size) ? MAX(a, b) + 1
                                                                                 : size;
}

struct area sr_filter_source(const struct sr_filter filters[2], struct area area)
{
    find_reach(&filters[0], &area.left, &area.right);
    find_reach(&filters[1], &area.top, &area.bottom);
    return area;
}

/* Adds the weight of source pixel i to column[(i - start) * stride]. */
static void put_weights(const struct sr_filter *filter, int pixel, int start, float *column,
                        size_t stride)
{
    const int first = first_tap(filter, pixel), count = tap_count(filter);
    const double centre = pixel * filter->axis.step + filter->axis.offset;
    float weights[MOST_TAPS] = { 0 };
    for (int i = 0; i < count; i++)
        weights[i] = shape_value(filter, (float)(fabs(first + i - centre) / filter->width));
    if (filter->shape == SHAPE_SHARP_LANCZOS)
        sharpen(weights, count, filter->axis.step);
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += weights[i];
    const double scale = 1 / sum;
    for (int i = 0; i < count; i++)
        column[(mirrored(first + i, filter->axis.from) - start) * stride] +=
            (float)(weights[i] * scale);
}

/* How many of the `span` vectors come before the first weight of half a run that is not zero. */
static int leading_zeros(const float *weights, int length, int span)
{
    for (int i = 0; i < span * (length / 2); i++)
        if (weights[i / (length / 2) * length + i % (length / 2)] != 0)
            return i / (length / 2);
    return 0;
}

void *sr_filter_tabulate(const struct sr_filter *filter, struct sr_runs runs, struct taps *taps,
                         size_t *bytes)
{
    *taps = (struct taps){ runs.first, filter_span(filter, runs.length),
                           ROUND_UP(3 * runs.count, RUN_COLUMNS),
                           filter_span(filter, runs.length / 2), runs.count };
    const size_t run_words = (size_t)taps->span * runs.length;
    *bytes = (taps->weights + runs.count * run_words) * sizeof(float);
    void *table = allocate(NULL, 1, *bytes);
    for (int i = 0; table && i < runs.count; i++) {
        const int start = ((int *)table)[i] = run_start(filter, runs.length, runs.first + i);
        float *weights = (float *)table + taps->weights + i * run_words;
        for (int j = 0; j < runs.length; j++)
            put_weights(filter, (runs.first + i) * runs.length + j, start, weights + j,
                        runs.length);
        for (int half = 0; half < 2; half++)
            ((int *)table)[taps->skips + 2 * i + half] =
                MIN(leading_zeros(weights + half * runs.length / 2, runs.length, taps->span),
                    taps->span - taps->half_span);
    }
    return table;
}
