/* sr_reference_array.c: arrays of doubles, and linear filters on them. */
#include "sr_reference.h"

#include <math.h>
#include <stdlib.h>

static struct allocation {
    struct allocation *next;
    double values[];
} * allocations;

struct sr_array sr_array_new(int width, int height)
{
    const size_t count = (size_t)(width + 2 * ARRAY_MARGIN) * (height + 2 * ARRAY_MARGIN);
    struct allocation *fresh = calloc(1, sizeof *fresh + count * sizeof(double));
    if (!fresh)
        abort();
    fresh->next = allocations;
    allocations = fresh;
    return (struct sr_array){ width, height, fresh->values };
}

void sr_arrays_free(void)
{
    while (allocations) {
        struct allocation *next = allocations->next;
        free(allocations);
        allocations = next;
    }
}

static int mirror(int i, int size)
{
    while (i < 0 || i >= size)
        i = i < 0 ? -1 - i : 2 * size - 1 - i;
    return i;
}

struct sr_array sr_array_read(const float *samples, int width, int height, int channels)
{
    const struct sr_array array = sr_array_new(width, height);
    FOR_ARRAY(array, ARRAY_MARGIN)
    *sr_array_at(array, x, y) = samples[(mirror(y, height) * width + mirror(x, width)) * channels];
    return array;
}

void sr_array_write(struct sr_array array, float *samples, int channels)
{
    FOR_ARRAY(array, 0)
    samples[(y * array.width + x) * channels] = (float)*sr_array_at(array, x, y);
}

struct sr_array sr_array_add(struct sr_array a, double factor, struct sr_array b)
{
    const struct sr_array sum = sr_array_new(a.width, a.height);
    FOR_ARRAY(sum, ARRAY_MARGIN)
    *sr_array_at(sum, x, y) = *sr_array_at(a, x, y) + factor * *sr_array_at(b, x, y);
    return sum;
}

static double sinc(double x)
{
    return x == 0 ? 1 : sin(M_PI * x) / (M_PI * x);
}

static double cubic(double x)
{
    return x < 1   ? 1.5 * x * x * x - 2.5 * x * x + 1
           : x < 2 ? -0.5 * x * x * x + 2.5 * x * x - 4 * x + 2
                   : 0;
}

static double weight(enum sr_array_filter filter, double distance, double ratio)
{
    const double x = fabs(distance);
    if (filter == TENT)
        return fmax(1 - x, 0);
    if (filter == CUBIC)
        return cubic(x);
    if (filter == SPLINE)
        return 1.432 * cubic(x) - 0.248 * (cubic(fabs(x - 0.5)) + cubic(x + 0.5)) +
               0.032 * (cubic(fabs(x - 1)) + cubic(x + 1));
    double sum = x < 3 ? sinc(x) * sinc(x / 3) : 0;
    static const double sixth_difference[] = { -1, 6, -15, 20, -15, 6, -1 };
    for (int i = 0; filter == SHARP_LANCZOS && x < 4 && i < 7; i++) {
        const double shifted = x + i - 3;
        if (fabs(shifted) < 3)
            sum += 0.85 / 64 * fmin(2.5 * (ratio - 1), 1) * sixth_difference[i] * sinc(shifted) *
                   sinc(shifted / 3);
    }
    return sum;
}

static double weight_along(struct sr_array_axis axis, double distance)
{
    if (axis.lanczos_width == 0)
        return weight(axis.filter, distance, 1 / axis.step);
    double sum = 0;
    for (int i = -12; i <= 12 && fabs(distance) < 4; i++)
        sum += weight(LANCZOS, i / 2.0 / axis.lanczos_width, 1) *
               weight(axis.filter, distance - i / 2.0, 1);
    return sum;
}

/* Filters the rows of an array, and makes them its columns. */
static struct sr_array filter_and_transpose(struct sr_array from, struct sr_array_axis axis)
{
    const struct sr_array to = sr_array_new(from.height, axis.size);
    for (int i = -ARRAY_MARGIN; i < axis.size + ARRAY_MARGIN; i++) {
        const double centre = i * axis.step + axis.offset;
        double total = 0;
        for (int j = (int)floor(centre - 6 * axis.width); j <= centre + 6 * axis.width; j++) {
            const double share = weight_along(axis, (j - centre) / axis.width);
            total += share;
            for (int y = -ARRAY_MARGIN; share != 0 && y < from.height + ARRAY_MARGIN; y++)
                *sr_array_at(to, y, i) += share * *sr_array_at(from, mirror(j, from.width), y);
        }
        for (int y = -ARRAY_MARGIN; y < from.height + ARRAY_MARGIN; y++)
            *sr_array_at(to, y, i) /= total;
    }
    return to;
}

struct sr_array sr_array_sample(struct sr_array from, const struct sr_array_axis axes[2])
{
    return filter_and_transpose(filter_and_transpose(from, axes[0]), axes[1]);
}

struct sr_array sr_array_filter(struct sr_array from, int width, int height,
                                enum sr_array_filter filter, const double stretch[2])
{
    struct sr_array_axis axes[2];
    for (int i = 0; i < 2; i++) {
        const int size = i ? height : width;
        const double step = (double)(i ? from.height : from.width) / size;
        axes[i] = (struct sr_array_axis){ size, step, (step - 1) / 2, filter,
                                          .width = stretch[i] * fmax(step, 1) };
    }
    return sr_array_sample(from, axes);
}

struct sr_array sr_array_resize(struct sr_array from, int width, int height,
                                enum sr_array_filter filter)
{
    return sr_array_filter(from, width, height, filter, (const double[]){ 1, 1 });
}
