/* syntax_levels.c: the residual of a plane.
 *
 * A unit's levels are coded from the last nonzero one back to the first, along the antidiagonals.
 * The context of each depends on the five beyond it, which are known by then. */
#include "syntax.h"

#include "base/util.h"

#include <stdlib.h>
#include <string.h>

enum { LEVELS = UNIT * UNIT, LARGE_SUM = 12, MOST_SUM = 36, LAST_CONTEXT = 5 };

/* Antidiagonal by antidiagonal, each by rising row; in octal, so row and column. */
static const uint8_t scan[LEVELS] = { 000, 001, 010, 002, 011, 020, 003, 012, 021, 030, 004,
                                      013, 022, 031, 040, 005, 014, 023, 032, 041, 050, 006,
                                      015, 024, 033, 042, 051, 060, 007, 016, 025, 034, 043,
                                      052, 061, 070, 017, 026, 035, 044, 053, 062, 071, 027,
                                      036, 045, 054, 063, 072, 037, 046, 055, 064, 073, 047,
                                      056, 065, 074, 057, 066, 075, 067, 076, 077 };

/* The inverse of that. */
static const int16_t ranks[LEVELS] = { 0,  1,  3,  6,  10, 15, 21, 28, 2,  4,  7,  11, 16,
                                       22, 29, 36, 5,  8,  12, 17, 23, 30, 37, 43, 9,  13,
                                       18, 24, 31, 38, 44, 49, 14, 19, 25, 32, 39, 45, 50,
                                       54, 20, 26, 33, 40, 46, 51, 55, 58, 27, 34, 41, 47,
                                       52, 56, 59, 61, 35, 42, 48, 53, 57, 60, 62, 63 };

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
static int code_size(struct frac_coder *coder, struct level_models *model, int context, int near,
                     int size)
{
    if (!code_flag(coder, &model->is_above[0][context], size > 1))
        return 1;
    if (!code_flag(coder, &model->is_above[1][context], size > 2))
        return 2;
    return 3 + code_number(coder, &model->rest[(near >= LARGE_SUM) + (near >= MOST_SUM)], size - 3);
}

static int last_nonzero(const int16_t levels[LEVELS])
{
    int16_t last = 0;
    for (int i = 0; i < LEVELS; i++) {
        const int16_t rank = (int16_t)(ranks[i] & -(levels[i] != 0));
        last = MAX(last, rank);
    }
    return last;
}

/* Returns the bitwise or of the sizes. */
static int code_unit(struct frac_coder *coder, struct level_models *model, int16_t levels[LEVELS])
{
    if (coder->decodes)
        memset(levels, 0, LEVELS * sizeof *levels);
    uint8_t padded_sums[2 * UNIT + LEVELS] = { 0 }, *sums = padded_sums + 2 * UNIT;
    int i = code_tree(coder, model->last, 6, coder->decodes ? 0 : last_nonzero(levels));
    for (int context = LAST_CONTEXT, near = 0, all = 0;; context = halves[near]) {
        int16_t *level = &levels[scan[i]];
        const int size = code_size(coder, model, context, near, abs(*level));
        add_to_sums(&sums[scan[i]], size);
        const int found = code_sign(coder, size, *level);
        if (coder->decodes)
            *level = (int16_t)found;
        all |= size;
        do {
            if (--i < 0)
                return all;
            near = sums[scan[i]];
        } while (
            !code_flag(coder, &model->is_nonzero[zones[i]][halves[near + 1]], levels[scan[i]]));
    }
}

static bool code_units(struct frac_coder *coder, struct level_models *model,
                       const struct frac_code *code, struct frac_plane plane,
                       struct frac_mode_stats *modes)
{
    const int64_t first_bit = coder_bits(coder);
    const int across = plane.stride / UNIT;
    if (coder->decodes)
        memset(code->coded + unit_index(plane, 0, 0), 0, (size_t)across * (plane.rows / UNIT));
    bool is_valid = true;
    for (int y = 0; y < plane.height; y += UNIT) {
        const struct frac_cell *cell = code->cells + cell_index(plane, 0, y);
        uint8_t *coded = code->coded + unit_index(plane, 0, y);
        int16_t *levels = code->levels + (size_t)unit_index(plane, 0, y) * LEVELS;
        for (int x = 0; x < plane.width; x += UNIT, cell += 2, coded++, levels += LEVELS) {
            const int kind = (size_of(*cell) >= 2) << (mode_of(*cell) != MODE_FLAT);
            const int near = (x ? coded[-1] : 0) + (y ? coded[-across] : 0);
            if (!code_flag(coder, &model->is_coded[kind][near], *coded))
                continue;
            if (coder->decodes)
                *coded = true;
            is_valid &= code_unit(coder, model, levels) <= most_level(code->shape.depth);
            modes->samples[CLASS_RESIDUAL] += (uint64_t)(MIN(UNIT, plane.visible_width - x) *
                                                         MIN(UNIT, plane.visible_height - y));
        }
    }
    modes->bits[CLASS_RESIDUAL] += (uint64_t)(coder_bits(coder) - first_bit);
    return is_valid;
}

FLATTENED bool frac_code_levels(struct frac_coder *coder, struct frac_models *models,
                                const struct frac_code *code, int plane,
                                struct frac_mode_stats *modes)
{
    bool is_valid;
    BOTH_WAYS(is_valid, code_units, coder, &models->levels[plane > 0], code,
              plane_of(code->shape, plane), modes);
    return is_valid;
}
