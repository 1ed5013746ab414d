/* syntax_levels.c: the residual of a plane: the tree of units in each square, and their levels. */
#include "syntax.h"

#include "base/util.h"

#include <stdlib.h>
#include <string.h>

/* Sizes are expected in 64ths. The first level of a unit is expected to be FIRST_GUESS. */
enum { ONE = 64, FIRST_GUESS = 3 * ONE, LARGEST_GUESS = 255, PRIOR_WEIGHT = 8 };

struct unit_coder {
    struct frac_coder *coder;
    struct level_models *model;
    const struct frac_cell *cells;
    uint8_t *coded;
    int16_t *levels;
    struct frac_plane plane;
    int across; /* cells in a row */
    bool is_staged;
    int zeroed_square; /* where its levels start */
    int all_sizes;     /* their bitwise or */
    uint64_t samples;
};

/* Two classes to an octave. */
static int class_of(int sum)
{
    const int value = sum + 4, bits = 31 - __builtin_clz((unsigned)value);
    return MIN(2 * bits + (value >> (bits - 1)) - 6, LEVEL_CLASSES - 1);
}

/* If sizes fall off geometrically about a mean m, each is passed with the odds of m to 1. */
static void set_priors(struct level_models *model)
{
    for (int class = 0; class < LEVEL_CLASSES; class ++) {
        const int sum = (4 + 2 * (class % 2)) << class / 2;
        const struct bit_model prior = { (int16_t)(65536 * 256 / (256 + sum) - 32768),
                                         PRIOR_WEIGHT };
        for (int zone = 1; zone < LEVEL_ZONES; zone++)
            model->is_nonzero[zone][class] = prior;
        for (int i = 0; i < 4; i++)
            model->is_above[i / 2][i % 2][class] = prior;
    }
}

static int last_diagonal(const int16_t *levels, int side)
{
    int last = 0;
    for (int u = 0; u < side; u++) {
        for (int v = side - 4; v >= 0 && u + v + 3 > last; v -= 4) {
            uint64_t four;
            memcpy(&four, levels + u * SQUARE + v, sizeof four);
            if (four) {
                last = MAX(last, u + v + 3 - __builtin_clzll(four) / 16);
                break;
            }
        }
    }
    return last;
}

/* Returns the size of a level that is not 0. */
static int code_level(struct unit_coder *state, int16_t *level, bool is_first, int class)
{
    struct frac_coder *coder = state->coder;
    struct level_models *model = state->model;
    int size = abs(*level);
    if (!code_flag(coder, &model->is_above[0][is_first][class], size > 1))
        size = 1;
    else if (!code_flag(coder, &model->is_above[1][is_first][class], size > 2))
        size = 2;
    else
        state->all_sizes |= size = 3 + code_number(coder, &model->rest[class / 2], size - 3);
    const int found = code_sign(coder, size, *level);
    if (coder->decodes)
        *level = (int16_t)found;
    return size;
}

/* Levels come by antidiagonals d = u + v. Each leaves a guess at the sizes around it: half its own,
 * and a quarter of each of the two guesses before it. guesses[u + 1] is the latest in row u. */
static void code_levels(struct unit_coder *state, int16_t *levels, int size, bool knows_mean)
{
    struct frac_coder *coder = state->coder;
    const int side = CELL << size, last = coder->decodes ? 0 : last_diagonal(levels, side);
    int guesses[SQUARE + 1];
    guesses[0] = guesses[1] = FIRST_GUESS;
    for (int d = 0; d < 2 * side - 1; d++) {
        const int first = MAX(d - side + 1, 0), end = MIN(d + 1, side);
        const int zone =
            d == 0 ? !knows_mean : MIN(33 - __builtin_clz((unsigned)d), LEVEL_ZONES - 1);
        struct bit_model *is_nonzero = state->model->is_nonzero[zone];
        if (d < side)
            guesses[d + 1] = guesses[d];
        int before = guesses[MAX(first, 1)], latest = before, total = 0;
        bool has_level = false;
        int16_t *level = levels + first * SQUARE + d - first;
        for (int u = first; u < end; u++, level += SQUARE - 1) {
            const int pair = before + guesses[u + 1], class = class_of(pair + latest);
            before = guesses[u + 1];
            latest = pair >> 2;
            if (code_flag(coder, &is_nonzero[class], *level)) {
                const int found = code_level(state, level, d == 0, class);
                latest += ONE / 2 * MIN(found, LARGEST_GUESS);
                has_level = true;
            }
            total += guesses[u + 1] = latest;
        }
        if (has_level && d < 2 * side - 2 &&
            !code_flag(coder, &state->model->goes_on[size][zone][class_of(total) / 2], d < last))
            return;
    }
}

/* Of eight cells in a word, those of a node's row. */
static uint64_t row_mask(int size)
{
    return UINT64_MAX >> (64 - (8 << size));
}

/* A decoder's levels and units start as zeros. */
static void place_unit(struct unit_coder *state, int x, int y, int size)
{
    const int square = level_index(state->plane, x & -SQUARE, y & -SQUARE);
    if (square != state->zeroed_square)
        memset(state->levels + square, 0, sizeof(int16_t[SQUARE][SQUARE]));
    state->zeroed_square = square;
    uint8_t *coded = state->coded + cell_index(state->plane, x, y);
    for (int j = 0; j < 1 << size; j++, coded += state->across) {
        uint64_t row;
        memcpy(&row, coded, sizeof row);
        row |= row_mask(size) / 255 * (unsigned)unit_of(size);
        memcpy(coded, &row, sizeof row);
    }
}

static bool has_units(const struct unit_coder *state, const uint8_t *coded, int size)
{
    uint64_t any = 0, row;
    for (int j = 0; j < 1 << size; j++) {
        memcpy(&row, coded + j * state->across, sizeof row);
        any |= row;
    }
    return any & row_mask(size);
}

/* Codes a node down to its first part that is not split, and returns the size of that. */
static int code_first_node(struct unit_coder *state, int x, int y, int size)
{
    struct frac_coder *coder = state->coder;
    if (x >= state->plane.width || y >= state->plane.height)
        return size;
    const struct frac_cell block = state->cells[cell_index(state->plane, x, y)];
    const uint8_t *coded = state->coded + cell_index(state->plane, x, y);
    const int left = x ? coded[-1] : 0, above = y ? coded[-state->across] : 0;
    for (size = state->is_staged ? size_of(block) : size;; size--) {
        const int kind = 2 * mode_of(block) + (size_of(block) >= size);
        const int finer = (left && left < unit_of(size)) + (above && above < unit_of(size));
        if (!code_flag(coder, &state->model->is_coded[size][kind][!!left + !!above],
                       !coder->decodes && has_units(state, coded, size)))
            return size;
        if (size == 0 || state->is_staged ||
            !code_flag(coder, &state->model->is_split[size][kind][finer], *coded != unit_of(size)))
            break;
    }
    if (coder->decodes)
        place_unit(state, x, y, size);
    state->samples += (uint64_t)(MIN(CELL << size, state->plane.visible_width - x) *
                                 MIN(CELL << size, state->plane.visible_height - y));
    code_levels(state, state->levels + level_index(state->plane, x, y), size,
                mode_of(block) != MODE_MOTION && size_of(block) <= size);
    return size;
}

static bool code_units(struct frac_coder *coder, struct level_models *model,
                       const struct frac_code *code, struct frac_plane plane,
                       struct frac_mode_stats *modes)
{
    struct unit_coder state = { coder,
                                model,
                                code->cells,
                                code->coded,
                                code->levels,
                                plane,
                                plane.stride / CELL,
                                is_staged(code),
                                -1,
                                0,
                                0 };
    if (!model->is_nonzero[1][0].seen)
        set_priors(model);
    uint8_t *strength = code->coded + strength_index(code->shape, plane.start / (SQUARE * SQUARE));
    for (int y = 0, latest = 0; y < plane.rows; y += SQUARE) {
        for (int x = 0; x < plane.stride; x += SQUARE, strength++) {
            const uint64_t before = state.samples;
            for (int i = 0; i < SQUARE_CELLS;)
                i += 1 << 2 * code_first_node(&state, x + CELL * even_bits_of(i),
                                              y + CELL * even_bits_of(i >> 1),
                                              __builtin_ctz((unsigned)i | SQUARE_CELLS) / 2);
            if (!code->header.steps.smooth || (!state.is_staged && state.samples == before))
                continue;
            latest = code_tree(coder, model->strength[latest], 2, *strength);
            if (coder->decodes)
                *strength = (uint8_t)latest;
        }
    }
    modes->samples[CLASS_RESIDUAL] += state.samples;
    return state.all_sizes <= MOST_LEVEL;
}

FLATTENED bool frac_code_levels(struct frac_coder *coder, struct frac_models *models,
                                const struct frac_code *code, int index,
                                struct frac_mode_stats *modes)
{
    const struct frac_plane plane = plane_of(code->shape, index);
    const int64_t first_bit = coder_bits(coder);
    if (coder->decodes)
        memset(code->coded + cell_index(plane, 0, 0), 0,
               (size_t)plane.stride * plane.rows / (CELL * CELL));
    bool is_valid;
    if (code->shape.version == 1)
        is_valid =
            frac_read_levels_v1(&coder->decoder, &models->levels_v1[index > 0], code, plane, modes);
    else
        BOTH_WAYS(is_valid, code_units, coder, &models->levels[index > 0], code, plane, modes);
    modes->bits[CLASS_RESIDUAL] += (uint64_t)(coder_bits(coder) - first_bit);
    return is_valid;
}
