/* png_filter.c: PNG's row filters, in loops of FILTER_LANES bytes that compile to vector code.
 *
 * Restoring a byte needs its neighbour to the left, so a row cannot be spread over lanes. Each lane
 * takes a row instead, and lags one vector's length behind the lane of the row above. Lane 0 has
 * the last row that was restored. */
#include "png_filter.h"

#include "base/util.h"

#include <png.h>
#include <string.h>

enum {
    LANES = FILTER_LANES,
    BLOCK = LANES * LANES,
    ABOVE = BLOCK + 1,  /* how far back a byte's neighbour above lies, among transposed blocks */
    MARGIN = 2 * BLOCK, /* the blocks before a window, which hold its first block's neighbours */
    WINDOW = 64         /* blocks, which stay in the nearest cache */
};

/* Up to UNFILTER_ROWS coded rows, and the restored one above them. */
struct row_group {
    uint8_t *lanes[LANES];
    size_t count, stride;
};

static inline uint8_t distance(uint8_t a, uint8_t b)
{
    const uint8_t high = MAX(a, b), low = MIN(a, b);
    return high - low;
}

/* The neighbour that is nearest to left + above - corner. That sum is as far from `left` as `above`
 * is from `corner`, and likewise for `above`. If the two lie on one side of `corner`, it is the
 * farthest of the three. */
static inline uint8_t paeth(uint8_t left, uint8_t above, uint8_t corner)
{
    const uint8_t to_left = distance(above, corner), to_above = distance(left, corner);
    const uint8_t one_side = (above >= corner ? UINT8_MAX : 0) ^ (left >= corner ? 0 : UINT8_MAX);
    const uint8_t to_corner = distance(to_left, to_above) | one_side;
    const uint8_t nearer = to_left <= to_above ? left : above, gap = MIN(to_left, to_above);
    return gap <= to_corner ? nearer : corner;
}

void png_filter_paeth(uint8_t *restrict to, const uint8_t *restrict row,
                      const uint8_t *restrict above, size_t stride, size_t pixel)
{
    for (size_t x = 0; x < stride; x += LANES, to += LANES, row += LANES, above += LANES)
        for (size_t i = 0; i < LANES; i++)
            to[i] = row[i] - paeth((row - pixel)[i], above[i], (above - pixel)[i]);
}

static inline void interleave_halves(uint8_t *restrict to, const uint8_t *restrict from)
{
    for (size_t i = 0; i < BLOCK / 2; i++) {
        to[2 * i] = from[i];
        to[2 * i + 1] = from[BLOCK / 2 + i];
    }
}

/* Each interleaving rotates the eight bits of a byte's index by one. */
static void transpose(uint8_t *block)
{
    _Alignas(LANES) uint8_t other[BLOCK];
    for (int round = 0; round < 2; round++) {
        interleave_halves(other, block);
        interleave_halves(block, other);
    }
}

static inline void copy_piece(uint8_t *to, const uint8_t *from, size_t available)
{
    if (available >= LANES)
        memcpy(to, from, LANES);
    else
        memcpy(to, from, available);
}

/* Before a lane's row starts, x wraps round to a large number. The zeros there stay zeros. */
static void load_block(const struct row_group *group, size_t index, uint8_t *block)
{
    for (size_t lane = 0, x = index * LANES; lane <= group->count; lane++, x -= LANES)
        if (x < group->stride)
            copy_piece(block + lane * LANES, group->lanes[lane] + x, group->stride - x);
        else
            memset(block + lane * LANES, 0, LANES);
    transpose(block);
}

static void store_block(const struct row_group *group, size_t index, uint8_t *block)
{
    transpose(block);
    for (size_t lane = 1, x = (index - 1) * LANES; lane <= group->count; lane++, x -= LANES)
        if (x < group->stride)
            copy_piece(group->lanes[lane] + x, block + lane * LANES, group->stride - x);
}

/* For each filter, all ones in the lanes that have it. */
struct choices {
    uint8_t of[PNG_FILTER_VALUE_LAST][LANES];
};

static inline void restore_column(uint8_t *restrict column, const uint8_t *restrict left,
                                  const uint8_t *restrict above, const uint8_t *restrict corner,
                                  const struct choices *restrict choices)
{
    for (size_t i = 0; i < LANES; i++) {
        const uint8_t mean = (left[i] + above[i]) / 2;
        column[i] += (choices->of[PNG_FILTER_VALUE_SUB][i] & left[i]) |
                     (choices->of[PNG_FILTER_VALUE_UP][i] & above[i]) |
                     (choices->of[PNG_FILTER_VALUE_AVG][i] & mean) |
                     (choices->of[PNG_FILTER_VALUE_PAETH][i] & paeth(left[i], above[i], corner[i]));
    }
}

static void restore_group(const struct row_group *group, const struct choices *choices,
                          size_t pixel)
{
    const size_t blocks = DIV_UP(group->stride, LANES) + group->count, back = pixel * LANES;
    _Alignas(LANES) uint8_t columns[MARGIN + WINDOW * BLOCK] = { 0 };
    uint8_t *const start = columns + MARGIN;
    for (size_t first = 0; first < blocks; first += WINDOW) {
        const size_t count = MIN(WINDOW, blocks - first);
        for (size_t i = 0; i < count; i++)
            load_block(group, first + i, start + i * BLOCK);
        for (uint8_t *column = start; column < start + count * BLOCK; column += LANES)
            restore_column(column, column - back, column - ABOVE, column - ABOVE - back, choices);
        memmove(columns, columns + count * BLOCK, MARGIN);
        for (size_t i = 0; i < count; i++)
            store_block(group, first + i, start + i * BLOCK);
    }
}

bool png_unfilter(uint8_t *coded, size_t count, size_t stride, size_t pixel, uint8_t *last_row)
{
    for (size_t first = 0; first < count; first += UNFILTER_ROWS) {
        struct row_group group = { { last_row }, MIN(count - first, UNFILTER_ROWS), stride };
        struct choices choices = { 0 };
        for (size_t lane = 1; lane <= group.count; lane++, coded += 1 + stride) {
            if (*coded >= PNG_FILTER_VALUE_LAST)
                return false;
            choices.of[*coded][lane] = UINT8_MAX;
            group.lanes[lane] = coded + 1;
        }
        restore_group(&group, &choices, pixel);
        memcpy(last_row, group.lanes[group.count], stride);
    }
    return true;
}
