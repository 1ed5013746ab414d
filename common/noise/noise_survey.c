/* noise_survey.c: a channel's range and median, zero borders, and colour against merged stains. */
#include "noise_channel.h"

#include "base/util.h"
#include "ceiling.h"
#include "noise_order.h"

enum {
    MEDIAN_VALUES = 2048,
    SOLID_RUN = 8, /* zeros in a row or column that count as an area */
    MARGIN = 4,    /* pixels looked at beyond the edge of such an area */
    CELL = 8,      /* side of the squares whose means stand for structure */
    CELLS = PATCH_SIDE / CELL
};

/* A border is a solid area of zeros with a sharp edge. In dark photon counts, the first pixel past
 * a run of zeros is soon followed by another zero; a shadow that is clipped to zero rises
 * gradually. */
struct zero_counts {
    size_t zeros, solid;
    size_t edges, sharp_edges; /* ends of solid zeros; those with no zero in the margin */
    double first, last;        /* summed magnitudes at either end of those margins */
};

static void measure_edge(struct zero_counts *counts, const struct patch_values *values, int x,
                         int y, int dx, int dy)
{
    const int far_x = x + MARGIN * dx, far_y = y + MARGIN * dy;
    if (far_x < 0 || far_x >= values->width || far_y < 0 || far_y >= values->height)
        return;
    int steps = 0;
    while (steps < MARGIN && fabs(values->at[y + (steps + 1) * dy][x + (steps + 1) * dx]) > 0)
        steps++;
    counts->edges += steps > 0;
    if (steps == MARGIN) {
        counts->sharp_edges++;
        counts->first += fabs(values->at[y + dy][x + dx]);
        counts->last += fabs(values->at[far_y][far_x]);
    }
}

static void count_zeros(struct zero_counts *counts, const struct patch_values *values)
{
    uint64_t zero[PATCH_SIDE + SOLID_RUN] = { 0 }, solid[PATCH_SIDE + SOLID_RUN] = { 0 };
    for (int y = 0; y < values->height; y++)
        for (int x = 0; x < values->width; x++)
            zero[y] |= (uint64_t)(values->at[y][x] == 0) << x;
    for (int y = 0; y < values->height; y++) {
        uint64_t across = zero[y], down = zero[y]; /* where a run starts */
        for (int k = 1; k < SOLID_RUN; k++) {
            across &= zero[y] >> k;
            down &= zero[y + k];
        }
        for (int k = 0; k < SOLID_RUN; k++) {
            solid[y] |= across << k;
            solid[y + k] |= down;
        }
        counts->zeros += (size_t)__builtin_popcountll(zero[y]);
        counts->solid += (size_t)__builtin_popcountll(solid[y]);
        const struct {
            int dx, dy;
            uint64_t zero_beyond;
        } sides[] = { { 1, 0, zero[y] >> 1 },
                      { -1, 0, zero[y] << 1 },
                      { 0, 1, zero[y + 1] },
                      { 0, -1, zero[MAX(y - 1, 0)] } };
        for (size_t s = 0; s < ARRAY_LEN(sides); s++)
            for (uint64_t ends = solid[y] & ~sides[s].zero_beyond; ends; ends &= ends - 1)
                measure_edge(counts, values, __builtin_ctzll(ends), y, sides[s].dx, sides[s].dy);
    }
}

static bool has_zero_border(const struct noise_sample *sample, int channel)
{
    struct zero_counts counts = { 0 };
    struct patch_values values;
    for (size_t i = 0; i < sample->count; i++) {
        noise_patch_unpack(&values, &sample->patches[i], channel, false);
        count_zeros(&counts, &values);
    }
    /* Interpolation halves a border's first pixel on average. Integers a step or two above zero
     * are the start of a gradual rise. */
    const double least_step = sample_info[sample->patches[0].page->type].is_integer ? 3 : 0;
    return counts.solid >= 4 * (size_t)SOLID_RUN && 5 * counts.solid >= 4 * counts.zeros &&
           5 * counts.sharp_edges >= 4 * counts.edges && 3 * counts.first >= counts.last &&
           counts.first >= least_step * (double)counts.sharp_edges;
}

static struct channel_survey survey_values(const struct noise_sample *sample, int channel,
                                           bool zero_border)
{
    size_t pixels = 0, count = 0;
    for (size_t i = 0; i < sample->count; i++)
        pixels += (size_t)sample->patches[i].width * (size_t)sample->patches[i].height;
    const size_t stride = DIV_UP(pixels, MEDIAN_VALUES) | 1; /* odd, to visit every column */
    double kept[MEDIAN_VALUES], lows[PATCH_SIDE];            /* of each column */
    for (int x = 0; x < PATCH_SIDE; x++)
        lows[x] = INFINITY;
    struct top_values top = NO_TOP_VALUES;
    struct patch_values values;
    size_t skip = 0;
    for (size_t i = 0; i < sample->count; i++) {
        noise_patch_unpack(&values, &sample->patches[i], channel, zero_border);
        for (int y = 0; y < values.height; y++) {
            const double *row = values.at[y];
            double highs[2] = { -INFINITY, -INFINITY };
            for (int x = 0; x < PATCH_SIDE; x += 2)
                for (int k = 0; k < 2; k++) { /* in this order, NaN loses */
                    lows[x + k] = MIN(row[x + k], lows[x + k]);
                    highs[k] = MAX(row[x + k], highs[k]);
                }
            for (int x = 0; x < values.width && MAX(highs[0], highs[1]) >= top.value[1]; x++)
                top_values_add(&top, row[x], 1);
            for (; skip < (size_t)values.width; skip += stride)
                if (!isnan(row[skip]))
                    kept[count++] = row[skip];
            skip -= (size_t)values.width;
        }
    }
    double lowest = INFINITY;
    for (int x = 0; x < PATCH_SIDE; x++)
        lowest = MIN(lows[x], lowest);
    if (top.count[0] == 0)
        return (struct channel_survey){ 0 };
    return (struct channel_survey){ .lowest = lowest,
                                    .median = count ? select_rank(kept, count, count / 2) : lowest,
                                    .highest = top.value[0],
                                    .is_clipped = top_values_are_clipped(&top),
                                    .zero_border = zero_border };
}

struct channel_survey noise_survey_channel(const struct noise_sample *sample, int channel)
{
    const struct channel_survey all = survey_values(sample, channel, false);
    if (all.lowest > 0 || all.highest < 0 || all.lowest == all.highest ||
        !has_zero_border(sample, channel))
        return all;
    return survey_values(sample, channel, true);
}

/* Sums of each cell's upper and lower half, which share structure but not noise. */
struct cell_sums {
    double half[3][CELLS][CELLS][2];
};

static void sum_cells(struct cell_sums *sums, const struct sampled_patch *patch)
{
    struct patch_values values;
    *sums = (struct cell_sums){ 0 };
    for (int c = 0; c < 3; c++) {
        noise_patch_unpack(&values, patch, c, false);
        for (int y = 0; y < values.height; y++)
            for (int x = 0; x + CELL <= values.width; x += CELL) {
                double sum = 0;
                for (int k = 0; k < CELL; k++)
                    sum += values.at[y][x + k];
                sums->half[c][y / CELL][x / CELL][y % CELL / (CELL / 2)] += sum;
            }
    }
}

/* Adds the step from cell (x, y) to its neighbour to the products of channels. Multiplying one
 * half by the other leaves the noise out, even of a channel's product with itself. */
static void add_step(double products[3][3], const struct cell_sums *sums, int x, int y, int dx,
                     int dy)
{
    double step[3][2], any = 0;
    for (int c = 0; c < 3; c++)
        for (int h = 0; h < 2; h++) {
            step[c][h] = sums->half[c][y + dy][x + dx][h] - sums->half[c][y][x][h];
            any += step[c][h];
        }
    for (int a = 0; a < 3 && !isnan(any); a++)
        for (int b = 0; b < 3; b++)
            products[a][b] += step[a][0] * step[b][1] + step[a][1] * step[b][0];
}

bool noise_survey_is_colour(const struct noise_sample *sample)
{
    double products[3][3] = { { 0 } };
    size_t cells = 0;
    for (size_t i = 0; i < sample->count; i++) {
        const int columns = sample->patches[i].width / CELL;
        const int rows = sample->patches[i].height / CELL;
        struct cell_sums sums;
        sum_cells(&sums, &sample->patches[i]);
        for (int y = 0; y + 1 < rows; y++)
            for (int x = 0; x + 1 < columns; x++, cells++) {
                add_step(products, &sums, x, y, 1, 0);
                add_step(products, &sums, x, y, 0, 1);
            }
    }
    if (cells < 4)
        return true; /* too small to tell, and most RGB files are photographs */
    if (products[0][0] == products[1][1] && products[1][1] == products[2][2])
        return false; /* grey saved as RGB: one noise three times, which a joint filter misjudges */
    double sum = 0, least = 1;
    for (int a = 0; a < 3; a++) {
        const int b = (a + 1) % 3;
        if (!(products[a][a] > 0 && products[b][b] > 0))
            return false;
        const double correlation = products[a][b] / sqrt(products[a][a]) / sqrt(products[b][b]);
        sum += correlation;
        least = MIN(least, correlation);
    }
    /* The mean is 0.56 to 1 in the photographs tried, and about 0 in merged stains. */
    return sum / 3 > 0.45 && least > 0.2;
}
