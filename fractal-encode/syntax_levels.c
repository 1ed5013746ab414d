/* syntax_levels.c: the residual of a plane.
 *
 * A unit's levels are coded from the last nonzero one back to the first, along the antidiagonals.
 * The odds of each depend on the five beyond it, which are known by then. */
#include "syntax.h"

#include "util.h"

#include <stdlib.h>
#include <string.h>

enum { LEVELS = UNIT * UNIT, PADDED = UNIT + 2 };

/* Antidiagonal by antidiagonal, each by rising row; in octal, so row and column. */
static const uint8_t scan[LEVELS] = { 000, 001, 010, 002, 011, 020, 003, 012, 021, 030, 004,
                                      013, 022, 031, 040, 005, 014, 023, 032, 041, 050, 006,
                                      015, 024, 033, 042, 051, 060, 007, 016, 025, 034, 043,
                                      052, 061, 070, 017, 026, 035, 044, 053, 062, 071, 027,
                                      036, 045, 054, 063, 072, 037, 046, 055, 064, 073, 047,
                                      056, 065, 074, 057, 066, 075, 067, 076, 077 };

/* The size of a nonzero level. `near` is the sum of those beyond it, or -1 for the last. */
static int code_size(struct arithmetic *coder, struct level_odds *odds, int near, int size)
{
    for (int least = 1; least <= 2; least++) {
        struct odds *is_above = near < 0 ? &odds->is_last_above[least - 1]
                                         : &odds->is_above[least - 1][MIN(near / 2, 4)];
        if (!code_bit(coder, is_above, size > least))
            return least;
    }
    return 3 + code_number(coder, &odds->rest[(near >= 12) + (near >= 36)], size - 3);
}

static bool code_unit(struct arithmetic *coder, struct level_odds *odds, int16_t levels[LEVELS])
{
    int last = LEVELS - 1;
    if (!coder->out)
        memset(levels, 0, LEVELS * sizeof *levels);
    else
        while (last > 0 && !levels[scan[last]])
            last--;
    last = code_tree(coder, odds->last, 6, last);
    uint8_t sizes[PADDED * PADDED] = { 0 };
    bool is_valid = true;
    for (int i = last; i >= 0; i--) {
        const int row = scan[i] / UNIT, column = scan[i] % UNIT, level = levels[scan[i]];
        uint8_t *own = &sizes[row * PADDED + column];
        const int near = own[1] + own[2] + own[PADDED] + own[PADDED + 1] + own[2 * PADDED];
        const int band = (i > 0) + (i > 5) + (i > 20);
        if (i < last &&
            !code_bit(coder, &odds->is_nonzero[band][MIN((near + 1) / 2, 4)], level != 0))
            continue;
        const int size = code_size(coder, odds, i < last ? near : -1, abs(level));
        is_valid &= size <= MOST_LEVEL;
        *own = (uint8_t)MIN(size, 255);
        levels[scan[i]] = (int16_t)(code_even_bit(coder, level < 0) ? -size : size);
    }
    return is_valid;
}

bool code_levels(struct arithmetic *coder, struct level_odds *odds, const struct picture_code *code,
                 struct plane plane, struct shares *shares)
{
    const uint64_t first_bit = arithmetic_bits(coder);
    const int across = plane.stride / UNIT;
    if (!coder->out)
        memset(code->coded + unit_index(plane, 0, 0), 0, (size_t)across * (plane.rows / UNIT));
    bool is_valid = true;
    for (int y = 0; y < plane.height; y += UNIT) {
        for (int x = 0; x < plane.width; x += UNIT) {
            const int unit = unit_index(plane, x, y);
            uint8_t *coded = code->coded + unit;
            const struct cell cell = code->cells[cell_index(plane, x, y)];
            const int kind = size_of(cell) < 2 ? 0 : mode_of(cell) == MODE_FLAT ? 1 : 2;
            const int near = (x && coded[-1]) + (y && coded[-across]);
            if (!code_bit(coder, &odds->is_coded[kind][near], *coded))
                continue;
            *coded = true;
            is_valid &= code_unit(coder, odds, code->levels + (size_t)unit * LEVELS);
            shares->samples[SHARE_RESIDUAL] += (uint64_t)(MIN(UNIT, plane.visible_width - x) *
                                                          MIN(UNIT, plane.visible_height - y));
        }
    }
    shares->bits[SHARE_RESIDUAL] += arithmetic_bits(coder) - first_bit;
    return is_valid;
}
