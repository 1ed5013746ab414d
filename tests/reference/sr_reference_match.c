/* sr_reference_match.c: describe patches, search for similar ones, weigh those and blend them. */
#include "sr_reference_match.h"
#include "base/util.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

enum { ORDERS = 5, SHAPE_TERMS = 14 };

static double basis(int order, int i)
{
    static const double halves[ORDERS][CELL] = { { 0.0879, 0.2871, 0.5191 },
                                                 { 0.1574, 0.3766, 0.2488 },
                                                 { 0.1953, 0.2074, -0.4027 },
                                                 { 0.2000, -0.1059, -0.4563 },
                                                 { 0.1812, -0.3624, 0.1812 } };
    return i < CELL ? halves[order][i] : halves[order][PATCH - 1 - i] * (order % 2 ? -1 : 1);
}

static double coefficient(struct sr_array array, int left, int top, int u, int v)
{
    double sum = 0;
    for (int y = 0; y < PATCH; y++)
        for (int x = 0; x < PATCH; x++)
            sum += basis(u, x) * basis(v, y) * *sr_array_at(array, left + x, top + y);
    return sum;
}

/* Two parabolas that have a period of 1, like a sine. */
static double parabolic_sine(double turns)
{
    const double t = 2 * (turns - round(turns));
    return 4 * t * (1 - fabs(t));
}

/* The code starts with the contrast, and goes on with these orders along x and y. */
static struct patch describe(struct sr_array array, int x, int y)
{
    static const int orders[SHAPE_TERMS][2] = { { 1, 0 }, { 0, 1 }, { 2, 0 }, { 1, 1 }, { 0, 2 },
                                                { 2, 2 }, { 2, 1 }, { 1, 2 }, { 3, 0 }, { 0, 3 },
                                                { 3, 1 }, { 1, 3 }, { 4, 0 }, { 0, 4 } };
    struct patch patch = { x, y, .mean = coefficient(array, x, y, 0, 0) / (1.7882 * 1.7882) };
    double terms[SHAPE_TERMS], squares = pow(fabs(patch.mean) * 0x1p-23 + 0x1p-120, 2);
    for (int i = 0; i < SHAPE_TERMS; i++) {
        terms[i] = coefficient(array, x, y, orders[i][0], orders[i][1]) * (i < 2 ? 0.68 : 1);
        squares += terms[i] * terms[i];
    }
    patch.contrast = sqrt(squares);
    int exponent; /* the logarithm is linear within each octave */
    const double fraction = frexp(patch.contrast, &exponent);
    const double turns = (exponent + 2 * fraction - 3) / 16;
    for (int i = 0; i < TERMS; i++)
        patch.code[i] = (int)lrint(126 * (i < 2 ? 0.557 * parabolic_sine(turns + 0.25 * i)
                                                : 0.83 * terms[i - 2] / patch.contrast));
    return patch;
}

/* The candidates along one axis, for the block of `cells` cells that holds `cell`. */
static void find_window(int window[2], int cell, int cells, int query_size, int guide_size,
                        int radius)
{
    const int places = MAX(guide_size - PATCH + 1, 1),
              first = (int)floor((double)cell / cells) * cells;
    const int spread = CELL * (cells - 1) * guide_size / query_size;
    const int length = ROUND_UP(MIN(spread + 2 * radius + 1, places), 4);
    const int centre = CELL * (2 * first + cells - 1) * guide_size / (2 * query_size);
    window[0] = MAX(MIN(centre - length / 2 - CELL + 1, places - length), 0);
    window[1] = length;
}

/* Higher is nearer. The query's code is halved. Ties go to the later place. */
static long rank(const struct patch *query, const struct patch *candidate, int terms)
{
    long score = 0;
    for (int i = 0; i < terms; i++) {
        const long c = candidate->code[i];
        score += 2 * c * ((query->code[i] + 128) / 2) - c * (c + 255) / 2;
    }
    return score * 65536 + candidate->y % 256 * 256 + candidate->x % 256;
}

static int class_of(int match_count, int x, int y)
{
    const int side = (int)sqrt(match_count);
    return x % side + y % side * side;
}

/* Ridge regression of the query on its matches, by Gauss-Jordan elimination. */
static void find_gains(double gains[], const struct sr_pass *pass, const struct patch *query,
                       const struct patch matches[])
{
    const int count = pass->match_count;
    double system[MOST_MATCHES][MOST_MATCHES + 1] = { { 0 } };
    for (int k = 0; k < count; k++) {
        double distance = 0;
        for (int i = 0; i < TERMS; i++) {
            const double term = matches[k].code[i] / 126.0;
            for (int j = 0; j < count; j++)
                system[k][j] += term * matches[j].code[i] / 126.0;
            system[k][count] += term * query->code[i] / 126.0;
            distance += pow(term - query->code[i] / 126.0, 2);
        }
        gains[k] = fmin(query->contrast / matches[k].contrast, 1000);
        system[k][k] +=
            (pass->ridge + pass->mismatch_ridge * distance / 2) * (1 + gains[k] * gains[k] / 4);
    }
    for (int k = 0; k < count; k++) {
        for (int j = 0; j < count; j++) {
            const double factor = j == k ? 0 : system[j][k] / system[k][k];
            for (int i = 0; i <= count; i++)
                system[j][i] -= factor * system[k][i];
        }
    }
    for (int k = 0; k < count; k++)
        gains[k] = count == 1 ? 1 : pass->gain * gains[k] * system[k][count] / system[k][k];
}

/* `dictionary` has a patch for each pixel of the guide, with rows of `pitch`. */
static void search(struct patch matches[], const struct sr_pass *pass, const struct patch *query,
                   const struct patch *dictionary, int pitch, const int across[2],
                   const int down[2])
{
    long best[MOST_MATCHES];
    for (int k = 0; k < MOST_MATCHES; k++)
        best[k] = LONG_MIN;
    for (int y = 0; y < down[1]; y++) {
        for (int x = 0; x < across[1]; x++) {
            const struct patch *candidate = &dictionary[(down[0] + y) * pitch + across[0] + x];
            const long score = rank(query, candidate, 4 * pass->search_words);
            const int k = class_of(pass->match_count, x, y);
            if (score > best[k]) {
                best[k] = score;
                matches[k] = *candidate;
            }
        }
    }
}

struct blend {
    const struct sr_pass *pass;
    struct sr_array result, values;
    bool replaces;
};

static void add_patch(void *context, const struct patch *query, const struct patch matches[])
{
    const struct blend *blend = context;
    const struct sr_pass *pass = blend->pass;
    static const double taper[PATCH] = { 0.22, 0.5, 0.78, 0.78, 0.5, 0.22 };
    double gains[MOST_MATCHES];
    find_gains(gains, pass, query, matches);
    for (int y = 0; y < PATCH; y++) {
        for (int x = 0; x < PATCH; x++) {
            double value = blend->replaces ? query->mean : 0;
            for (int k = 0; k < pass->match_count; k++)
                value +=
                    gains[k] * (*sr_array_at(blend->values, matches[k].x + x, matches[k].y + y) -
                                (blend->replaces ? matches[k].mean : 0));
            *sr_array_at(blend->result, query->x + x, query->y + y) +=
                value * (pass->match_count == 1 ? 0.25 : taper[x] * taper[y]);
        }
    }
}

void sr_reference_search(const struct sr_pass *pass, struct sr_array queries, struct sr_array guide,
                         int first, const int end[2], sr_match_visitor *visit, void *context)
{
    const int pitch = guide.width + CELL, rows = guide.height + CELL;
    struct patch *dictionary = calloc((size_t)pitch * rows, sizeof *dictionary);
    if (!dictionary)
        abort();
    for (int i = 0; i < pitch * rows; i++)
        dictionary[i] = describe(guide, i % pitch, i / pitch);
    for (int row = first; row < end[1]; row++) {
        for (int column = first; column < end[0]; column++) {
            const struct patch query = describe(queries, CELL * (column - 1), CELL * (row - 1));
            struct patch matches[MOST_MATCHES] = { { 0 } };
            int across[2], down[2];
            find_window(across, column, 8, queries.width, guide.width, pass->radius);
            find_window(down, row, 4, queries.height, guide.height, pass->radius);
            search(matches, pass, &query, dictionary, pitch, across, down);
            visit(context, &query, matches);
        }
    }
    free(dictionary);
}

struct sr_array sr_reference_match(const struct sr_pass *pass, struct sr_array queries,
                                   struct sr_array guide, struct sr_array values)
{
    struct blend blend = { pass, sr_array_new(queries.width, queries.height), values,
                           values.values == guide.values };
    /* A later search takes whole blocks of queries, which reach past the page. */
    const int end[] = { DIV_UP(queries.width, 8 * CELL) * 8 + CELL + 2,
                        DIV_UP(queries.height, 4 * CELL) * 4 + CELL + 2 };
    sr_reference_search(pass, queries, guide, -CELL, end, add_patch, &blend);
    return blend.replaces ? blend.result : sr_array_add(queries, 1, blend.result);
}
