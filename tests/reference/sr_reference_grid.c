/* sr_reference_grid.c: planes of doubles, and linear filters on them. */
#include "sr_reference.h"

#include <math.h>
#include <stdlib.h>

static struct allocation {
    struct allocation *next;
    double values[];
} * allocations;

struct sheet sheet_new(int width, int height)
{
    const size_t count = (size_t)(width + 2 * SHEET_MARGIN) * (height + 2 * SHEET_MARGIN);
    struct allocation *fresh = calloc(1, sizeof *fresh + count * sizeof(double));
    if (!fresh)
        abort();
    fresh->next = allocations;
    allocations = fresh;
    return (struct sheet){ width, height, fresh->values };
}

void sheets_free(void)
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

struct sheet sheet_read(const float *samples, int width, int height, int channels)
{
    const struct sheet sheet = sheet_new(width, height);
    FOR_SHEET (sheet, SHEET_MARGIN)
        *sheet_at(sheet, x, y) = samples[(mirror(y, height) * width + mirror(x, width)) * channels];
    return sheet;
}

void sheet_write(struct sheet sheet, float *samples, int channels)
{
    FOR_SHEET (sheet, 0)
        samples[(y * sheet.width + x) * channels] = (float)*sheet_at(sheet, x, y);
}

struct sheet sheet_add(struct sheet a, double factor, struct sheet b)
{
    const struct sheet sum = sheet_new(a.width, a.height);
    FOR_SHEET (sum, SHEET_MARGIN)
        *sheet_at(sum, x, y) = *sheet_at(a, x, y) + factor * *sheet_at(b, x, y);
    return sum;
}

static double sinc(double x)
{
    return x == 0 ? 1 : sin(M_PI * x) / (M_PI * x);
}

static double weight(enum sheet_filter filter, double distance, double ratio)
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

/* Filters the rows of a sheet, and makes them its columns. */
static struct sheet filter_and_turn(struct sheet from, int size, enum sheet_filter filter,
                                    double stretch)
{
    const struct sheet to = sheet_new(from.height, size);
    const double ratio = (double)size / from.width, width = stretch * fmax(1 / ratio, 1);
    for (int i = -SHEET_MARGIN; i < size + SHEET_MARGIN; i++) {
        const double centre = (i + 0.5) / ratio - 0.5;
        double total = 0;
        for (int j = (int)floor(centre - 6 * width); j <= centre + 6 * width; j++) {
            const double share = weight(filter, (j - centre) / width, ratio);
            total += share;
            for (int y = -SHEET_MARGIN; share != 0 && y < from.height + SHEET_MARGIN; y++)
                *sheet_at(to, y, i) +=
                    share * *sheet_at(from, mirror(j, from.width), mirror(y, from.height));
        }
        for (int y = -SHEET_MARGIN; y < from.height + SHEET_MARGIN; y++)
            *sheet_at(to, y, i) /= total;
    }
    return to;
}

struct sheet sheet_filter(struct sheet from, int width, int height, enum sheet_filter filter,
                          const double stretch[2])
{
    return filter_and_turn(filter_and_turn(from, width, filter, stretch[0]), height, filter,
                           stretch[1]);
}

struct sheet sheet_resize(struct sheet from, int width, int height, enum sheet_filter filter)
{
    return sheet_filter(from, width, height, filter, (const double[]){ 1, 1 });
}
