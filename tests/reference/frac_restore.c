/* frac_restore.c: Restoration of frac(5), one sample at a time. */
#include "frac_picture.h"

#include <stdlib.h>
#include <sys/param.h>

static const int taps[6][2] = { { 1, 0 }, { 0, 1 }, { 1, 1 }, { 1, -1 }, { 2, 0 }, { 0, 2 } };

static const int narrow[12][6] = { { -12, -15, 6, 6, 13, 13 }, { -3, -6, 4, 6, 9, 8 },
                                   { -7, -6, 6, 8, 12, 17 },   { -3, -4, 4, 9, 10, 14 },
                                   { 1, 0, 6, 6, 9, 8 },       { 3, 2, 2, 7, 9, 6 },
                                   { 0, -9, 7, 5, 8, 14 },     { 3, -1, 8, 8, 7, 9 },
                                   { 7, 9, 7, 9, 9, 10 },      { 4, 3, 9, 8, 8, 10 },
                                   { 4, 4, 5, 6, 7, 15 },      { 9, 2, 9, 6, 6, 9 } };

static const int wide[12][6] = { { 13, 18, -2, 3, -6, -6 }, { 3, 10, -4, 11, -5, -2 },
                                 { 9, 8, -3, 0, -6, -6 },   { 4, 5, -4, 7, -7, -5 },
                                 { 8, 10, -4, 1, -5, -4 },  { 2, 7, -1, 9, -5, -5 },
                                 { 4, 18, -6, 1, -3, -4 },  { -5, 10, -4, 8, -3, -3 },
                                 { 1, 2, -3, -1, -3, -4 },  { 0, 5, -3, 6, -3, -5 },
                                 { 0, 8, -4, 0, -2, -5 },   { -7, 7, -4, 7, -2, -4 } };

static int pair(const struct reference_plane *plane, const uint16_t *p, int x, int y, int t,
                int limit)
{
    int sum = 0;
    for (int sign = -1; sign <= 1; sign += 2)
        sum += frac_clamp(frac_at(plane, p, x + sign * taps[t][0], y + sign * taps[t][1]) -
                              frac_at(plane, p, x, y),
                          -limit, limit);
    return sum;
}

static bool is_uneven(int a, int b)
{
    return MAX(a, b) > 2 * MIN(a, b);
}

uint16_t frac_reference_restored(const struct reference_plane *plane, const uint16_t *p, int smooth,
                                 int x, int y)
{
    int bend[4] = { 0 }, sum = 2;
    for (int t = 0; t < 4; t++)
        for (int i = 0; i < 16; i++)
            bend[t] += abs(pair(plane, p, x / 4 * 4 + i % 4, y / 4 * 4 + i / 4, t, plane->top));
    const int busy = (bend[0] + bend[1] >= 4 * smooth) + (bend[0] + bend[1] >= 16 * smooth);
    const int k = 4 * busy + 2 * is_uneven(bend[0], bend[1]) + is_uneven(bend[2], bend[3]);
    for (int t = 0; t < 6; t++) {
        const int column = t ^ (t / 2 == 1 ? bend[3] > bend[2] : bend[1] > bend[0]);
        sum += narrow[k][column] * pair(plane, p, x, y, t, (smooth + 2) >> 2) +
               wide[k][column] * pair(plane, p, x, y, t, smooth);
    }
    return frac_sample(plane, frac_at(plane, p, x, y) +
                                  (((sum >> 2) * *frac_strength_at(plane, x, y) + 16) >> 5));
}
