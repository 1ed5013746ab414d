/* syntax_levels_v1.c: reads the residual of a plane in version 1, where all units are 8x8.
 *
 * A unit's levels come from the last nonzero one back to the first, along the antidiagonals.
 * The context of each depends on the five beyond it, which are known by then. */
#include "syntax.h"

#include "base/util.h"

#include <string.h>

enum { LEVELS = UNIT * UNIT, LARGE_SUM = 12, MOST_SUM = 36, LAST_CONTEXT = 5, LARGEST = 4095 };

/* Antidiagonal by antidiagonal, each by rising row; in octal, so row and column. */
static const uint8_t scan[LEVELS] = { 000, 001, 010, 002, 011, 020, 003, 012, 021, 030, 004,
                                      013, 022, 031, 040, 005, 014, 023, 032, 041, 050, 006,
                                      015, 024, 033, 042, 051, 060, 007, 016, 025, 034, 043,
                                      052, 061, 070, 017, 026, 035, 044, 053, 062, 071, 027,
                                      036, 045, 054, 063, 072, 037, 046, 055, 064, 073, 047,
                                      056, 065, 074, 057, 066, 075, 067, 076, 077 };

/* min(sum / 2, 4), which a compiler would turn into a branch. */
static const uint8_t halves[5 * MOST_SUM + 2] = { 0, 0, 1,
                                                  1, 2, 2,
                                                  3, 3, [8 ... 5 * MOST_SUM + 1] = 4 };
static const uint8_t zones[LEVELS] = { 0, [1 ... 5] = 1, [6 ... 20] = 2, [21 ... 63] = 3 };

/* Adds a size to the sums of the five levels that it lies beyond. No context tells a size above
 * MOST_SUM from that, so a byte holds a sum. A step past the left edge lands on a level that is
 * done. */
static void add_to_sums(uint8_t *own, int size)
{
    const uint8_t part = (uint8_t)MIN(size, MOST_SUM);
    own[-1] += part;
    own[-2] += part;
    own[-UNIT] += part;
    own[-UNIT - 1] += part;
    own[-2 * UNIT] += part;
}

/* The size of a nonzero level. */
static int code_size(struct frac_coder *coder, struct level_models_v1 *model, int context, int near)
{
    if (!code_flag(coder, &model->is_above[0][context], false))
        return 1;
    if (!code_flag(coder, &model->is_above[1][context], false))
        return 2;
    return 3 + code_number(coder, &model->rest[(near >= LARGE_SUM) + (near >= MOST_SUM)], 0);
}

/* Returns the bitwise or of the sizes. */
static int read_unit(struct frac_coder *coder, struct level_models_v1 *model, int16_t *levels)
{
    for (int u = 0; u < UNIT; u++)
        memset(levels + u * SQUARE, 0, UNIT * sizeof *levels);
    uint8_t padded_sums[2 * UNIT + LEVELS] = { 0 }, *sums = padded_sums + 2 * UNIT;
    int i = code_tree(coder, model->last, 6, 0);
    for (int context = LAST_CONTEXT, near = 0, all = 0;; context = halves[near]) {
        const int size = code_size(coder, model, context, near);
        add_to_sums(&sums[scan[i]], size);
        levels[scan[i] / UNIT * SQUARE + scan[i] % UNIT] = (int16_t)code_sign(coder, size, 0);
        all |= size;
        do {
            if (--i < 0)
                return all;
            near = sums[scan[i]];
        } while (!code_flag(coder, &model->is_nonzero[zones[i]][halves[near + 1]], false));
    }
}

FLATTENED bool frac_read_levels_v1(struct range_decoder *decoder, struct level_models_v1 *model,
                                   const struct frac_code *code, struct frac_plane plane,
                                   struct frac_mode_stats *modes)
{
    struct frac_coder coder = { .decodes = true, .decoder = *decoder };
    const int across = plane.stride / CELL;
    bool is_valid = true;
    for (int y = 0; y < plane.height; y += UNIT) {
        const struct frac_cell *cell = code->cells + cell_index(plane, 0, y);
        uint8_t *coded = code->coded + cell_index(plane, 0, y);
        for (int x = 0; x < plane.width; x += UNIT, cell += 2, coded += 2) {
            const int kind = (size_of(*cell) >= 2) << (mode_of(*cell) != MODE_FLAT);
            const int near = (x && coded[-1]) + (y && coded[-across]);
            if (!code_flag(&coder, &model->is_coded[kind][near], false))
                continue;
            coded[0] = coded[1] = coded[across] = coded[across + 1] = (uint8_t)unit_of(1);
            is_valid &=
                read_unit(&coder, model, code->levels + level_index(plane, x, y)) <= LARGEST;
            modes->samples[CLASS_RESIDUAL] += (uint64_t)(MIN(UNIT, plane.visible_width - x) *
                                                         MIN(UNIT, plane.visible_height - y));
        }
    }
    *decoder = coder.decoder;
    return is_valid;
}
