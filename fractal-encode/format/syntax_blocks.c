/* syntax_blocks.c: the quadtrees of a plane, and their blocks. */
#include "syntax.h"

#include "base/util.h"

#include <stdlib.h>

/* What depends only on the size of a block. */
struct scheme {
    int mean_step, top_mean; /* the second is an index */
    int grid_columns, grid_places;
};

struct walk {
    struct coder *coder;
    struct block_odds *odds;
    struct odds *grid;
    const struct picture_code *code;
    struct plane plane;
    int across; /* cells in a row */
    bool follows, is_valid;
    const struct scheme *schemes;
    int scale_bits;
    int last_mean;
    struct cell last_moved;
    struct shares *shares;
    int64_t counted_bits;
};

/* A block, and the cells beside its first. Those outside the plane are NULL. */
struct block {
    int x, y, size;
    struct cell *first;
    const struct cell *left, *above, *corner;
};

static int neighbours_in_mode(const struct block *block, int mode)
{
    return (block->left && mode_of(*block->left) == mode) +
           (block->above && mode_of(*block->above) == mode);
}

/* Returns whether the vector is the predicted one. */
static bool code_vector(struct walk *walk, const struct block *block, struct cell *cell)
{
    const struct cell *near[] = { block->left, block->above, block->corner };
    for (size_t i = 0; i < ARRAY_LEN(near); i++)
        if (!near[i] || mode_of(*near[i]) != MODE_MOTION)
            near[i] = &walk->last_moved;
    int x = median_of(near[0]->x, near[1]->x, near[2]->x);
    int y = median_of(near[0]->y, near[1]->y, near[2]->y);
    const bool is_skipped =
        code_flag(walk->coder, &walk->odds->is_skipped[block->size], cell->x == x && cell->y == y);
    if (!is_skipped) {
        const int change = code_signed(walk->coder, &walk->odds->vector[0], cell->x - x);
        x += change;
        y += code_signed(walk->coder, &walk->odds->vector[change ? 0 : 1], cell->y - y);
    }
    walk->is_valid &= abs(x) <= LONGEST_VECTOR && abs(y) <= LONGEST_VECTOR;
    cell->x = (short)x;
    cell->y = (short)y;
    walk->last_moved = *cell;
    return is_skipped;
}

/* Sixteen times the mean along one side of a block, or -1 if all of that side moves. */
static int side_mean(const struct cell *cells, int step, int size)
{
    if (cells && size == 0)
        return mode_of(*cells) != MODE_MOTION ? 16 * cells->mean : -1;
    int sum = 0, count = 0;
    for (int i = 0; cells && i < 1 << size; i++) {
        const struct cell cell = cells[i * step];
        sum += mode_of(cell) != MODE_MOTION ? cell.mean : 0;
        count += mode_of(cell) != MODE_MOTION;
    }
    return count == 1 << size ? 16 * sum >> size : count ? 16 * sum / count : -1;
}

/* A cell that lies wholly outside the plane says nothing. */
static int inside_size(int at, int size, int length)
{
    while (size > 0 && at + (CELL << size) > length)
        size--;
    return size;
}

static void code_mean(struct walk *walk, const struct block *block, struct cell *cell)
{
    const int step = walk->schemes[block->size].mean_step,
              top = walk->schemes[block->size].top_mean;
    const int left = side_mean(block->left, walk->across,
                               inside_size(block->y, block->size, walk->plane.height));
    const int above =
        side_mean(block->above, 1, inside_size(block->x, block->size, walk->plane.width));
    int predicted = left >= 0 ? left : above >= 0 ? above : 16 * walk->last_mean, context = 3;
    if (left >= 0 && above >= 0 && block->corner) {
        const int corner =
            mode_of(*block->corner) == MODE_MOTION ? (left + above) / 2 : 16 * block->corner->mean;
        const int spread = abs(left - corner) + abs(above - corner);
        predicted = bounded((3 * (left + above) - 2 * corner) / 4, 0, 255 * 16);
        context = (spread >= 2 * step) + (spread >= 5 * step) + (spread >= 12 * step);
    }
    predicted = (predicted + step / 2) / step;
    int index = cell->mean == 255 ? top : (16 * cell->mean + step / 2) / step;
    index = predicted +
            code_signed(walk->coder, &walk->odds->mean[mode_of(*cell)][context], index - predicted);
    walk->is_valid &= index >= 0 && index <= top;
    walk->last_mean = cell->mean = (uint8_t)mean_at(bounded(index, 0, top), step);
}

static int bits_for(int count)
{
    return count > 1 ? 32 - __builtin_clz((unsigned)count - 1) : 0;
}

/* Domains that lie side by side, as the paper's codebook does. The odds learn which are in use. */
static void code_grid_place(struct walk *walk, struct cell *cell)
{
    const int size = size_of(*cell), side = CELL << size;
    const int columns = walk->schemes[size].grid_columns, count = walk->schemes[size].grid_places;
    const int rest = MAX(bits_for(count) - GRID_TREE_BITS, 0);
    const int wanted = cell->y / side * columns + cell->x / side;
    int index = code_tree(walk->coder, walk->grid, bits_for(count) - rest, wanted >> rest) << rest;
    if (rest)
        index += code_uniform(walk->coder, 1 << rest, wanted & ((1 << rest) - 1));
    walk->is_valid &= index < count;
    cell->x = (short)(index % columns * side);
    cell->y = (short)(index / columns * side);
}

static int place_in(struct window window, int at)
{
    const int index = (at >> __builtin_ctz((unsigned)window.step)) - window.first;
    return (at & (window.step - 1)) == 0 && index >= 0 && index < window.count ? index : -1;
}

/* Returns the pool, which is the first that has the domain. */
static enum pool code_pool_place(struct walk *walk, const struct block *block, struct cell *cell)
{
    struct coder *coder = walk->coder;
    for (enum pool pool = 0;; pool++) {
        const struct window across = pool_window(pool, block->size, block->x, walk->plane.width);
        const struct window down = pool_window(pool, block->size, block->y, walk->plane.height);
        int column = place_in(across, cell->x), row = place_in(down, cell->y);
        const bool has_it = column >= 0 && row >= 0 && (pool != POOL_OWN || cell->turn == 0);
        if (pool < POOLS - 1 && !code_flag(coder, &walk->odds->pool[block->size][pool], has_it))
            continue;
        if (pool == POOL_OWN) {
            const int index = code_tree(coder, walk->odds->own, 5, 5 * row + column);
            column = index % 5;
            row = index / 5;
        } else if (pool == POOL_NEAR) {
            column = code_tree(coder, walk->odds->near[0], 4, column);
            row = code_tree(coder, walk->odds->near[1], 4, row);
        } else {
            column = code_uniform(coder, across.count, column);
            row = code_uniform(coder, down.count, row);
        }
        walk->is_valid &= column < across.count && row < down.count;
        cell->x = (short)((across.first + column) * across.step);
        cell->y = (short)((down.first + row) * down.step);
        return pool;
    }
}

static void code_map(struct walk *walk, const struct block *block, struct cell *cell)
{
    struct block_odds *odds = walk->odds;
    enum pool pool = POOL_FAR;
    if (walk->code->head.flags & PICTURE_USES_GRID) {
        code_grid_place(walk, cell);
    } else {
        pool = code_pool_place(walk, block, cell);
        if (pool != POOL_OWN)
            cell->turn =
                (uint8_t)code_tree(walk->coder, odds->turn[pool != POOL_NEAR], 3, cell->turn);
    }
    const int step = walk->code->head.steps.scale, is_own = pool == POOL_OWN;
    const int size = step * (1 + code_tree(walk->coder, odds->scale[is_own][block->size],
                                           walk->scale_bits, abs(cell->scale) / step - 1));
    walk->is_valid &= size <= MOST_SCALE;
    const int is_negative = code_digit(walk->coder, &odds->is_negative[is_own], cell->scale < 0);
    cell->scale = (int8_t)(size * (1 - 2 * is_negative));
}

static enum share code_leaf(struct walk *walk, const struct block *block, struct cell *cell)
{
    struct block_odds *odds = walk->odds;
    const int size = block->size;
    if (!(walk->code->head.flags & PICTURE_IS_KEY) &&
        code_flag(walk->coder, &odds->moves[size][neighbours_in_mode(block, MODE_MOTION)],
                  mode_of(*cell) == MODE_MOTION)) {
        cell->kind = (uint8_t)(4 * MODE_MOTION + size);
        return walk->follows || code_vector(walk, block, cell) ? SHARE_SKIP : SHARE_MOTION;
    }
    const bool is_mapped =
        MIN(walk->plane.width, walk->plane.height) >= 2 * CELL << size &&
        code_flag(walk->coder, &odds->is_mapped[size][neighbours_in_mode(block, MODE_FRACTAL)],
                  mode_of(*cell) == MODE_FRACTAL);
    cell->kind = (uint8_t)(4 * (is_mapped ? MODE_FRACTAL : MODE_FLAT) + size);
    code_mean(walk, block, cell);
    if (is_mapped)
        code_map(walk, block, cell);
    return is_mapped ? SHARE_FRACTAL : SHARE_FLAT;
}

static void fill_block(const struct walk *walk, const struct block *block, struct cell cell)
{
    struct cell *row = block->first;
    *row = cell;
    for (int y = 0; block->size > 0 && y < 1 << block->size; y++, row += walk->across)
        for (int x = 0; x < 1 << block->size; x += 2)
            row[x] = row[x + 1] = cell;
}

static bool code_split(struct walk *walk, const struct block *block, struct cell cell)
{
    const int finer = (block->left && size_of(*block->left) < block->size) +
                      (block->above && size_of(*block->above) < block->size);
    return code_flag(walk->coder, &walk->odds->split[block->size][finer],
                     size_of(cell) < block->size);
}

/* Codes the node's first block, and returns its size. Its share of the bits includes the splits
 * that led to it. */
static int code_first_block(struct walk *walk, int x, int y, int size)
{
    struct cell *first = walk->code->cells + cell_index(walk->plane, x, y);
    struct block block = { x,
                           y,
                           size,
                           first,
                           x ? first - 1 : NULL,
                           y ? first - walk->across : NULL,
                           x && y ? first - walk->across - 1 : NULL };
    struct cell cell = walk->coder->decodes ? (struct cell){ .kind = (uint8_t)size } : *first;
    if (x < walk->plane.width && y < walk->plane.height) {
        while (block.size > 0 && code_split(walk, &block, cell))
            block.size--;
        const enum share share = code_leaf(walk, &block, &cell);
        const int side = CELL << block.size;
        const int64_t bits = coder_bits(walk->coder);
        walk->shares->bits[share] += (uint64_t)(bits - walk->counted_bits);
        walk->counted_bits = bits;
        walk->shares->samples[share] += (uint64_t)(MIN(side, walk->plane.visible_width - x) *
                                                   MIN(side, walk->plane.visible_height - y));
    }
    if (walk->coder->decodes)
        fill_block(walk, &block, cell);
    return block.size;
}

static int even_bits_of(int value)
{
    return (value & 1) | (value >> 1 & 2) | (value >> 2 & 4);
}

/* The quadtree visits the cells in the order of their interleaved coordinates. After a block comes
 * the largest node that starts at the next cell. */
static void code_square(struct walk *walk, int x, int y)
{
    enum { CELLS = SQUARE * SQUARE / (CELL * CELL) };
    for (int i = 0; i < CELLS;)
        i += 1 << 2 * code_first_block(walk, x + CELL * even_bits_of(i),
                                       y + CELL * even_bits_of(i >> 1),
                                       __builtin_ctz((unsigned)i | CELLS) / 2);
}

static bool walk_plane(struct coder *coder, struct syntax *syntax, const struct picture_code *code,
                       int plane, struct shares *shares)
{
    const struct picture_code own = *code; /* which no store can alias */
    struct scheme schemes[SIZES];
    struct walk walk = { .coder = coder,
                         .schemes = schemes,
                         .odds = &syntax->blocks[plane > 0],
                         .grid = syntax->grid[plane > 0],
                         .code = &own,
                         .plane = plane_of(code->shape, plane),
                         .follows = plane > 0,
                         .is_valid = true,
                         .last_mean = 128,
                         .shares = shares,
                         .counted_bits = coder_bits(coder) };
    walk.across = walk.plane.stride / CELL;
    walk.scale_bits = bits_for(MOST_SCALE / own.head.steps.scale);
    for (int size = 0; size < SIZES; size++) {
        const int step = mean_step(own.head.steps, size),
                  columns = domain_count(walk.plane.width, size, 2 + size);
        schemes[size] =
            (struct scheme){ step, DIV_UP(255 * 16, step), columns,
                             columns * domain_count(walk.plane.height, size, 2 + size) };
    }
    for (int y = 0; y < walk.plane.rows && walk.is_valid; y += SQUARE)
        for (int x = 0; x < walk.plane.stride; x += SQUARE)
            code_square(&walk, x, y);
    return walk.is_valid;
}

FLATTENED bool code_blocks(struct coder *coder, struct syntax *syntax,
                           const struct picture_code *code, int plane, struct shares *shares)
{
    bool is_valid;
    BOTH_WAYS(is_valid, walk_plane, coder, syntax, code, plane, shares);
    return is_valid;
}
