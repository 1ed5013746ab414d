/* sr_reference_jpeg.c: taking JPEG's blocks and ringing out of an input. */
#include "sr_reference.h"

#include <math.h>

static double cosine(int frequency, int place)
{
    return sqrt(frequency ? 0.25 : 0.125) * cos((place + 0.5) * frequency * M_PI / 8);
}

/* Pixel i of basis function k, both counted row by row. */
static double basis(int k, int i)
{
    static double table[64][64];
    if (table[k][i] == 0)
        table[k][i] = cosine(k % 8, i % 8) * cosine(k / 8, i / 8);
    return table[k][i];
}

static double coefficient(struct sr_array array, int left, int top, int k)
{
    double sum = 0;
    for (int i = 0; i < 64; i++)
        sum += basis(k, i) * *sr_array_at(array, left + i % 8, top + i / 8);
    return sum;
}

static void add_shrunk_block(struct sr_array sums, struct sr_array weights, struct sr_array input,
                             int left, int top, const double steps[64], double strength)
{
    const double coarseness = (steps[1] + steps[2] + steps[8] + steps[9] + steps[16]) / 5;
    double pixels[64] = { 0 }, kept = 0;
    for (int k = 0; k < 64; k++) {
        const double value = coefficient(input, left, top, k);
        const double threshold = strength * pow(coarseness, 0.15) * pow(steps[k], 0.7);
        const double gain = k ? pow(value, 4) / (pow(value, 4) + pow(threshold, 4)) : 1;
        kept += gain * gain;
        for (int i = 0; i < 64; i++)
            pixels[i] += gain * value * basis(k, i);
    }
    for (int i = 0; i < 64; i++) {
        *sr_array_at(sums, left + i % 8, top + i / 8) += pixels[i] / (kept * kept);
        *sr_array_at(weights, left + i % 8, top + i / 8) += 1 / (kept * kept);
    }
}

/* What is to be added to the input. Its steps are `unit` times the table's. */
static struct sr_array find_change(struct sr_array input, const uint16_t table[64], double unit)
{
    const int width = input.width, height = input.height;
    const struct sr_array sums = sr_array_new(width, height), weights = sr_array_new(width, height),
                          change = sr_array_new(width, height);
    double steps[64];
    for (int k = 0; k < 64; k++)
        steps[k] = table[k];
    input = sr_array_add(sr_array_new(width, height), 1 / unit, input);
    for (int grid = 0; grid < 8; grid++)
        for (int top = -8; top < height + 10; top += 8)
            for (int left = -8; left < width + 10; left += 8)
                add_shrunk_block(sums, weights, input, left - (3 * grid + 1) % 8, top - grid, steps,
                                 unit == 1 ? 0.85 : 0.45);
    FOR_ARRAY(sums, ARRAY_MARGIN)
    if (*sr_array_at(weights, x, y) > 0)
        *sr_array_at(sums, x, y) =
            *sr_array_at(sums, x, y) / *sr_array_at(weights, x, y) - *sr_array_at(input, x, y);
    for (int top = -8; top < height + 2; top += 8) {
        for (int left = -8; left < width + 2; left += 8) {
            for (int k = 0; k < 64; k++) {
                const double limit = 0.3 * steps[k];
                const double value = fmin(fmax(coefficient(sums, left, top, k), -limit), limit);
                for (int i = 0; i < 64; i++)
                    *sr_array_at(change, left + i % 8, top + i / 8) += unit * value * basis(k, i);
            }
        }
    }
    return change;
}

struct sr_array sr_reference_deblock(struct sr_array input, const struct jpeg_coding *coding,
                                     int component)
{
    static const double units[] = { 1, 1.772, 1.402 };
    if (component == 0)
        return sr_array_add(input, 1, find_change(input, coding->steps[0], 1));
    const struct sr_array small = sr_array_resize(input, input.width / coding->subsampling[0],
                                                  input.height / coding->subsampling[1], CUBIC);
    const struct sr_array change = find_change(small, coding->steps[component], units[component]);
    return sr_array_add(input, 1, sr_array_resize(change, input.width, input.height, LANCZOS));
}
