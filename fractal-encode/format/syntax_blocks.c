/* syntax_blocks.c: the quadtrees of a plane, and their blocks. */
#include "syntax.h"

#include "base/util.h"

#include <stdlib.h>

/* What depends only on the size of a block. */
struct size_constants {
    int mean_step, top_mean; /* the second is an index */
    int grid_columns, grid_places;
};

struct plane_coder {
    struct frac_coder *coder;
    struct block_models *model;
    struct bit_model *grid;
    const struct frac_code *code;
    struct frac_plane plane;
    int across; /* cells in a row */
    bool derives_vectors, is_valid;
    const struct size_constants *by_size;
    int scale_bits;
    int last_mean;
    struct frac_cell recent[RECENT_MOTIONS]; /* distinct motions, the latest first */
    int recent_count;
    struct frac_mode_stats *modes;
    int64_t counted_bits;
};

/* A block, and the cells beside its first. Those outside the plane are NULL. */
struct block {
    int x, y, size;
    struct frac_cell *first;
    const struct frac_cell *left, *above, *corner;
};

static int neighbours_in_mode(const struct block *block, int mode)
{
    return (block->left && mode_of(*block->left) == mode) +
           (block->above && mode_of(*block->above) == mode);
}

static struct frac_vector code_change(struct plane_coder *state, struct number_model models[3],
                                      struct frac_vector base, struct frac_vector vector, int most)
{
    const int change = code_signed(state->coder, &models[0], vector.x - base.x);
    vector.x = base.x + change;
    vector.y = base.y + code_signed(state->coder, &models[1 + !change], vector.y - base.y);
    state->is_valid &= abs(vector.x) <= most && abs(vector.y) <= most;
    return vector;
}

static struct frac_cell code_changed_motion(struct plane_coder *state, struct frac_cell base,
                                            struct frac_cell cell)
{
    struct frac_coder *coder = state->coder;
    struct block_models *model = state->model;
    int sides = EARLIER;
    if (state->code->header.flags & PICTURE_IS_BETWEEN)
        sides = code_flag(coder, &model->has_both[sides_of(base)], sides_of(cell) == BOTH_SIDES)
                    ? BOTH_SIDES
                    : code_flag(coder, &model->is_later[sides_of(base)], sides_of(cell));
    struct frac_vector vectors[2] = { base_vector(base, EARLIER), base_vector(base, LATER) };
    const struct frac_vector before = vectors[EARLIER];
    if (sides != LATER)
        vectors[EARLIER] =
            code_change(state, model->vector, before, vector_to(cell, EARLIER), LONGEST_VECTOR);
    const bool has_changed = vectors[EARLIER].x != before.x || vectors[EARLIER].y != before.y;
    if (sides != EARLIER)
        vectors[LATER] = code_change(state, model->vector + 3 * has_changed, vectors[LATER],
                                     vector_to(cell, LATER), LONGEST_LATER_VECTOR);
    return moving_cell(sides, vectors[EARLIER], vectors[LATER]);
}

/* Returns `count` if it is not in the list. */
static int find_motion(const struct frac_cell *list, int count, struct frac_cell motion)
{
    int i = 0;
    while (i < count && !is_same_motion(list[i], motion))
        i++;
    return i;
}

static void remember_motion(struct plane_coder *state, struct frac_cell motion)
{
    int i = MIN(find_motion(state->recent, state->recent_count, motion), RECENT_MOTIONS - 1);
    state->recent_count = MAX(state->recent_count, i + 1);
    for (; i > 0; i--)
        state->recent[i] = state->recent[i - 1];
    state->recent[0] = motion;
}

/* Whether the motion is a recent one besides the two offers, and then which. That of the block
 * above and to the right counts as the latest, where that block is sure to have been coded. */
static bool code_recalled_motion(struct plane_coder *state, const struct block *block,
                                 const struct frac_cell offers[2], struct frac_cell *cell)
{
    const int side = CELL << block->size;
    if (block->above && block->x + side < state->plane.width &&
        (block->y % SQUARE == 0 || !(block->x & side)) &&
        mode_of(block->above[side / CELL]) == MODE_MOTION)
        remember_motion(state, block->above[side / CELL]);
    struct frac_cell others[RECENT_MOTIONS];
    int count = 0;
    for (int i = 0; i < state->recent_count; i++)
        if (find_motion(offers, 2, state->recent[i]) == 2)
            others[count++] = state->recent[i];
    const int place = find_motion(others, count, *cell);
    if (!count || !code_flag(state->coder, &state->model->is_recalled[block->size], place < count))
        return false;
    int i = 0;
    while (i < count - 1 && !code_flag(state->coder, &state->model->is_that[i], i == place))
        i++;
    *cell = others[i];
    return true;
}

/* The motion of the block to the left or above, a recent one, or a change of one of the first two.
 * Returns whether it needed no vector. */
static bool code_motion(struct plane_coder *state, const struct block *block,
                        struct frac_cell *cell)
{
    struct frac_coder *coder = state->coder;
    struct block_models *model = state->model;
    const bool has_left = block->left && mode_of(*block->left) == MODE_MOTION;
    const bool has_above = block->above && mode_of(*block->above) == MODE_MOTION;
    const struct frac_cell first = has_left    ? *block->left
                                   : has_above ? *block->above
                                               : *state->recent;
    const struct frac_cell offers[2] = { first, has_above ? *block->above : first };
    const bool has_choice = !is_same_motion(offers[0], offers[1]);
    int offer = find_motion(offers, 2, *cell);
    const bool is_merged = code_flag(coder, &model->is_merged[block->size][has_choice], offer < 2);
    const bool is_recalled = !is_merged && code_recalled_motion(state, block, offers, cell);
    if (!is_recalled) {
        if (!is_merged && has_choice && !coder->decodes)
            offer = change_bits(*cell, offers[1]) < change_bits(*cell, offers[0]);
        offer = has_choice && code_flag(coder, &model->is_above[is_merged], offer == 1);
        *cell = is_merged ? offers[offer] : code_changed_motion(state, offers[offer], *cell);
    }
    cell->kind = (uint8_t)((cell->kind & ~3) | block->size);
    remember_motion(state, *cell);
    return is_merged || is_recalled;
}

/* As version 1 has it. Returns whether the vector is the predicted one. */
static bool code_vector(struct plane_coder *state, const struct block *block,
                        struct frac_cell *cell)
{
    const struct frac_cell *near[] = { block->left, block->above, block->corner };
    for (size_t i = 0; i < ARRAY_LEN(near); i++)
        if (!near[i] || mode_of(*near[i]) != MODE_MOTION)
            near[i] = state->recent;
    int x = median_of(near[0]->x, near[1]->x, near[2]->x);
    int y = median_of(near[0]->y, near[1]->y, near[2]->y);
    const bool is_skipped = code_flag(state->coder, &state->model->is_skipped[block->size],
                                      cell->x == x && cell->y == y);
    if (!is_skipped) {
        const int change = code_signed(state->coder, &state->model->vector[0], cell->x - x);
        x += change;
        y += code_signed(state->coder, &state->model->vector[change ? 0 : 1], cell->y - y);
    }
    state->is_valid &= abs(x) <= LONGEST_VECTOR && abs(y) <= LONGEST_VECTOR;
    cell->x = (short)x;
    cell->y = (short)y;
    *state->recent = *cell;
    return is_skipped;
}

/* 16 times the mean along one side of a block, or -1 if all of that side moves. */
static int side_mean(const struct frac_cell *cells, int step, int size)
{
    if (cells && size == 0)
        return mode_of(*cells) != MODE_MOTION ? 16 * cells->mean : -1;
    int sum = 0, count = 0;
    for (int i = 0; cells && i < 1 << size; i++) {
        const struct frac_cell cell = cells[i * step];
        sum += mode_of(cell) != MODE_MOTION ? cell.mean : 0;
        count += mode_of(cell) != MODE_MOTION;
    }
    return count == 1 << size ? 16 * sum >> size : count ? 16 * sum / count : -1;
}

/* A cell that lies wholly outside the plane is not used. */
static int inside_size(int at, int size, int length)
{
    while (size > 0 && at + (CELL << size) > length)
        size--;
    return size;
}

static void code_mean(struct plane_coder *state, const struct block *block, struct frac_cell *cell)
{
    const int step = state->by_size[block->size].mean_step,
              top = state->by_size[block->size].top_mean;
    const int depth = state->code->shape.depth;
    const int left = side_mean(block->left, state->across,
                               inside_size(block->y, block->size, state->plane.height));
    const int above =
        side_mean(block->above, 1, inside_size(block->x, block->size, state->plane.width));
    int predicted = left >= 0 ? left : above >= 0 ? above : 16 * state->last_mean, context = 3;
    if (left >= 0 && above >= 0 && block->corner) {
        const int corner =
            mode_of(*block->corner) == MODE_MOTION ? (left + above) / 2 : 16 * block->corner->mean;
        const int spread = abs(left - corner) + abs(above - corner);
        predicted = bounded((3 * (left + above) - 2 * corner) / 4, 0, 16 * most_pixel(depth));
        context = (spread >= 2 * step) + (spread >= 5 * step) + (spread >= 12 * step);
    }
    predicted = (predicted + step / 2) / step;
    int index = cell->mean == most_pixel(depth) ? top : (16 * cell->mean + step / 2) / step;
    index = predicted + code_signed(state->coder, &state->model->mean[mode_of(*cell)][context],
                                    index - predicted);
    state->is_valid &= index >= 0 && index <= top;
    state->last_mean = cell->mean = (uint16_t)mean_at(bounded(index, 0, top), step, depth);
}

static int bits_for(int count)
{
    return count > 1 ? 32 - __builtin_clz((unsigned)count - 1) : 0;
}

/* Domains that lie side by side, as the paper's codebook does. The models adapt to which are in
 * use. */
static void code_grid_place(struct plane_coder *state, struct frac_cell *cell)
{
    const int size = size_of(*cell), side = CELL << size;
    const int columns = state->by_size[size].grid_columns, count = state->by_size[size].grid_places;
    const int rest = MAX(bits_for(count) - GRID_TREE_BITS, 0);
    const int wanted = cell->y / side * columns + cell->x / side;
    int index = code_tree(state->coder, state->grid, bits_for(count) - rest, wanted >> rest)
                << rest;
    if (rest)
        index += code_uniform(state->coder, 1 << rest, wanted & ((1 << rest) - 1));
    state->is_valid &= index < count;
    cell->x = (short)(index % columns * side);
    cell->y = (short)(index / columns * side);
}

static int place_in(struct pool_axis window, int at)
{
    const int index = (at >> __builtin_ctz((unsigned)window.step)) - window.first;
    return (at & (window.step - 1)) == 0 && index >= 0 && index < window.count ? index : -1;
}

/* Returns the pool, which is the first that has the domain. */
static enum pool code_pool_place(struct plane_coder *state, const struct block *block,
                                 struct frac_cell *cell)
{
    struct frac_coder *coder = state->coder;
    for (enum pool pool = 0;; pool++) {
        const struct pool_axis across =
            pool_window(pool, block->size, block->x, state->plane.width);
        const struct pool_axis down = pool_window(pool, block->size, block->y, state->plane.height);
        int column = place_in(across, cell->x), row = place_in(down, cell->y);
        const bool has_it =
            column >= 0 && row >= 0 && (pool != POOL_OWN || isometry_of(*cell) == 0);
        if (pool < POOLS - 1 && !code_flag(coder, &state->model->pool[block->size][pool], has_it))
            continue;
        if (pool == POOL_OWN) {
            const int index = code_tree(coder, state->model->own, 5, 5 * row + column);
            column = index % 5;
            row = index / 5;
        } else if (pool == POOL_NEAR) {
            column = code_tree(coder, state->model->near[0], 4, column);
            row = code_tree(coder, state->model->near[1], 4, row);
        } else {
            column = code_uniform(coder, across.count, column);
            row = code_uniform(coder, down.count, row);
        }
        state->is_valid &= column < across.count && row < down.count;
        cell->x = (short)((across.first + column) * across.step);
        cell->y = (short)((down.first + row) * down.step);
        return pool;
    }
}

static void code_map(struct plane_coder *state, const struct block *block, struct frac_cell *cell)
{
    struct block_models *model = state->model;
    enum pool pool = POOL_FAR;
    if (state->code->header.flags & PICTURE_USES_GRID) {
        code_grid_place(state, cell);
    } else {
        pool = code_pool_place(state, block, cell);
        if (pool != POOL_OWN)
            cell->kind |= (uint8_t)(16 * code_tree(state->coder, model->isometry[pool != POOL_NEAR],
                                                   3, isometry_of(*cell)));
    }
    const int step = state->code->header.steps.scale, is_own = pool == POOL_OWN;
    const int size = step * (1 + code_tree(state->coder, model->scale[is_own][block->size],
                                           state->scale_bits, abs(cell->scale) / step - 1));
    state->is_valid &= size <= MOST_SCALE;
    const int is_negative = code_bit(state->coder, &model->is_negative[is_own], cell->scale < 0);
    cell->scale = (int8_t)(size * (1 - 2 * is_negative));
}

static enum frac_stats_class code_leaf(struct plane_coder *state, const struct block *block,
                                       struct frac_cell *cell)
{
    struct block_models *model = state->model;
    const int size = block->size;
    if (!(state->code->header.flags & PICTURE_IS_KEY) &&
        code_flag(state->coder, &model->moves[size][neighbours_in_mode(block, MODE_MOTION)],
                  mode_of(*cell) == MODE_MOTION)) {
        cell->kind = (uint8_t)(16 * sides_of(*cell) + 4 * MODE_MOTION + size);
        const bool is_skipped = state->derives_vectors ||
                                (state->code->shape.version > 1 ? code_motion(state, block, cell)
                                                                : code_vector(state, block, cell));
        return is_skipped ? CLASS_SKIP : CLASS_MOTION;
    }
    const bool is_mapped =
        MIN(state->plane.width, state->plane.height) >= 2 * CELL << size &&
        code_flag(state->coder, &model->is_mapped[size][neighbours_in_mode(block, MODE_FRACTAL)],
                  mode_of(*cell) == MODE_FRACTAL);
    cell->kind =
        (uint8_t)(16 * isometry_of(*cell) + 4 * (is_mapped ? MODE_FRACTAL : MODE_FLAT) + size);
    code_mean(state, block, cell);
    if (is_mapped)
        code_map(state, block, cell);
    return is_mapped ? CLASS_FRACTAL : CLASS_FLAT;
}

static void fill_block(const struct plane_coder *state, const struct block *block,
                       struct frac_cell cell)
{
    struct frac_cell *row = block->first;
    *row = cell;
    for (int y = 0; block->size > 0 && y < 1 << block->size; y++, row += state->across)
        for (int x = 0; x < 1 << block->size; x += 2)
            row[x] = row[x + 1] = cell;
}

static bool code_split(struct plane_coder *state, const struct block *block, struct frac_cell cell)
{
    const int finer = (block->left && size_of(*block->left) < block->size) +
                      (block->above && size_of(*block->above) < block->size);
    return code_flag(state->coder, &state->model->split[block->size][finer],
                     size_of(cell) < block->size);
}

/* Codes the node's first block, and returns its size. Its bits include the splits
 * that led to it. */
static int code_first_block(struct plane_coder *state, int x, int y, int size)
{
    struct frac_cell *first = state->code->cells + cell_index(state->plane, x, y);
    struct block block = { x,
                           y,
                           size,
                           first,
                           x ? first - 1 : NULL,
                           y ? first - state->across : NULL,
                           x && y ? first - state->across - 1 : NULL };
    struct frac_cell cell =
        state->coder->decodes ? (struct frac_cell){ .kind = (uint8_t)size } : *first;
    if (x < state->plane.width && y < state->plane.height) {
        while (block.size > 0 && code_split(state, &block, cell))
            block.size--;
        const enum frac_stats_class class = code_leaf(state, &block, &cell);
        const int side = CELL << block.size;
        const int64_t bits = coder_bits(state->coder);
        state->modes->bits[class] += (uint64_t)(bits - state->counted_bits);
        state->counted_bits = bits;
        state->modes->samples[class] += (uint64_t)(MIN(side, state->plane.visible_width - x) *
                                                   MIN(side, state->plane.visible_height - y));
    }
    if (state->coder->decodes)
        fill_block(state, &block, cell);
    return block.size;
}

/* After a block comes the largest node that starts at the next cell. */
static void code_square(struct plane_coder *state, int x, int y)
{
    for (int i = 0; i < SQUARE_CELLS;)
        i += 1 << 2 * code_first_block(state, x + CELL * even_bits_of(i),
                                       y + CELL * even_bits_of(i >> 1),
                                       __builtin_ctz((unsigned)i | SQUARE_CELLS) / 2);
}

static bool code_plane(struct frac_coder *coder, struct frac_models *models,
                       const struct frac_code *code, int plane, struct frac_mode_stats *modes)
{
    const struct frac_code own = *code; /* which no store can alias */
    struct size_constants by_size[SIZES];
    struct plane_coder state = { .coder = coder,
                                 .by_size = by_size,
                                 .model = &models->blocks[plane > 0],
                                 .grid = models->grid[plane > 0],
                                 .code = &own,
                                 .plane = plane_of(code->shape, plane),
                                 .derives_vectors = plane > 0,
                                 .is_valid = true,
                                 .last_mean = 1 << (code->shape.depth - 1),
                                 .recent_count = 1,
                                 .modes = modes,
                                 .counted_bits = coder_bits(coder) };
    state.recent->kind =
        4 * MODE_MOTION + 16 * (own.header.flags & PICTURE_IS_BETWEEN ? BOTH_SIDES : EARLIER);
    state.across = state.plane.stride / CELL;
    state.scale_bits = bits_for(MOST_SCALE / own.header.steps.scale);
    for (int size = 0; size < SIZES; size++) {
        const int step = mean_step(own.header.steps, size),
                  columns = domain_count(state.plane.width, size, 2 + size);
        by_size[size] =
            (struct size_constants){ step, DIV_UP(16 * most_pixel(own.shape.depth), step), columns,
                                     columns * domain_count(state.plane.height, size, 2 + size) };
    }
    for (int y = 0; y < state.plane.rows && state.is_valid; y += SQUARE)
        for (int x = 0; x < state.plane.stride; x += SQUARE)
            code_square(&state, x, y);
    return state.is_valid;
}

FLATTENED bool frac_code_blocks(struct frac_coder *coder, struct frac_models *models,
                                const struct frac_code *code, int plane,
                                struct frac_mode_stats *modes)
{
    bool is_valid;
    BOTH_WAYS(is_valid, code_plane, coder, models, code, plane, modes);
    return is_valid;
}
