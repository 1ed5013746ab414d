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

static double weight(enum sr_array_filter filter, double distance, double ratio)
{
    const double x = fabs(distance);
    if (filter == TENT)
        return fmax(1 - x, 0);
    if (filter == CUBIC)
        return x < 1   ? 1.5 * x * x * x - 2.5 * x * x + 1
               : x < 2 ? -0.5 * x * x * x + 2.5 * x * x - 4 * x + 2
                       : 0;
    double sum = x < 3 ? sinc(x) * sinc(x / 3) : 0;
    static const double sixth_difference[] = { -1, 6, -15, 20, -15, 6, -1 };
    for (int i = 0; filter == SHARP_LANCZOS && i < 7; i++) {
        const double shifted = x + i - 3;
        if (fabs(shifted) < 3)
            sum += 0.85 / 64 * fmin(2.5 * (ratio - 1), 1) * sixth_difference[i] * sinc(shifted) *
                   sinc(shifted / 3);
    }
    return sum;
}

/* Filters the rows of an array, and makes them its columns. */
static struct sr_array filter_and_transpose(struct sr_array from, int size,
                                            enum sr_array_filter filter, double stretch)
{
    const struct sr_array to = sr_array_new(from.height, size);
    const double ratio = (double)size / from.width, width = stretch * fmax(1 / ratio, 1);
    for (int i = -ARRAY_MARGIN; i < size + ARRAY_MARGIN; i++) {
        const double centre = (i + 0.5) / ratio - 0.5;
        double total = 0;
        for (int j = (int)floor(centre - 6 * width); j <= centre + 6 * width; j++) {
            const double share = weight(filter, (j - centre) / width, ratio);
            total += share;
            for (int y = -ARRAY_MARGIN; share != 0 && y < from.height + ARRAY_MARGIN; y++)
                *sr_array_at(to, y, i) +=
                    share * *sr_array_at(from, mirror(j, from.width), mirror(y, from.height));
        }
        for (int y = -ARRAY_MARGIN; y < from.height + ARRAY_MARGIN; y++)
            *sr_array_at(to, y, i) /= total;
    }
    return to;
}

struct sr_array sr_array_filter(struct sr_array from, int width, int height,
                                enum sr_array_filter filter, const double stretch[2])
{
    return filter_and_transpose(filter_and_transpose(from, width, filter, stretch[0]), height,
                                filter, stretch[1]);
}

struct sr_array sr_array_resize(struct sr_array from, int width, int height,
                                enum sr_array_filter filter)
{
    return sr_array_filter(from, width, height, filter, (const double[]){ 1, 1 });
}
