/* png_filter.c: PNG's row filters, in loops of FILTER_LANES bytes that compile to vector code.
 *
 * Restoring a byte needs its neighbour to the left, so a row cannot be spread over lanes. Each lane
 * takes a row instead, and lags one vector's length behind the lane of the row above. Lane 0 has
 * the last row that was restored. */
#include "png_filter.h"

#include "base/report.h"
#include "base/util.h"

#include <png.h>
#include <string.h>

enum {
    LANES = FILTER_LANES,
    BLOCK = LANES * LANES,
    ABOVE = BLOCK + 1, /* how far back a byte's neighbour above lies, among transposed blocks */
    MARGIN = 2 * BLOCK /* zeros, for the neighbours of the first block */
};

struct png_unfilter {
    size_t stride, pixel, blocks;
    uint8_t *last_row;
    _Alignas(LANES) uint8_t columns[]; /* the margin, then the blocks */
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

struct png_unfilter *png_unfilter_new(const char *name, size_t stride, size_t pixel)
{
    const size_t blocks = DIV_UP(stride, LANES) + UNFILTER_ROWS, bytes = MARGIN + blocks * BLOCK;
    struct png_unfilter *unfilter = allocate(name, 1, sizeof *unfilter + bytes + stride);
    if (unfilter)
        *unfilter = (struct png_unfilter){ stride, pixel, blocks, unfilter->columns + bytes };
    return unfilter;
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
static void load_blocks(struct png_unfilter *unfilter, const uint8_t *coded, size_t count)
{
    const size_t stride = unfilter->stride;
    uint8_t *block = unfilter->columns + MARGIN;
    for (size_t i = 0; i < unfilter->blocks; i++, block += BLOCK) {
        for (size_t lane = 0, x = i * LANES; lane <= count; lane++, x -= LANES) {
            const uint8_t *row = lane ? coded + (lane - 1) * (stride + 1) + 1 : unfilter->last_row;
            if (x < stride)
                copy_piece(block + lane * LANES, row + x, stride - x);
            else
                memset(block + lane * LANES, 0, LANES);
        }
        transpose(block);
    }
}

static void store_blocks(struct png_unfilter *unfilter, uint8_t *rows, size_t count)
{
    const size_t stride = unfilter->stride;
    uint8_t *block = unfilter->columns + MARGIN;
    for (size_t i = 0; i < unfilter->blocks; i++, block += BLOCK) {
        transpose(block);
        for (size_t lane = 1, x = (i - 1) * LANES; lane <= count; lane++, x -= LANES)
            if (x < stride)
                copy_piece(rows + (lane - 1) * stride + x, block + lane * LANES, stride - x);
    }
    memcpy(unfilter->last_row, rows + (count - 1) * stride, stride);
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

bool png_unfilter(struct png_unfilter *unfilter, uint8_t *rows, size_t count)
{
    const size_t stride = unfilter->stride, back = unfilter->pixel * LANES;
    uint8_t *const start = unfilter->columns + MARGIN;
    const uint8_t *const end = start + unfilter->blocks * BLOCK;
    for (size_t first = 0; first < count; first += UNFILTER_ROWS) {
        const size_t taken = MIN(count - first, UNFILTER_ROWS);
        const uint8_t *coded = rows + first * (stride + 1);
        struct choices choices = { 0 };
        for (size_t y = 0; y < taken; y++) {
            const uint8_t filter = coded[y * (stride + 1)];
            if (filter >= PNG_FILTER_VALUE_LAST)
                return false;
            choices.of[filter][y + 1] = UINT8_MAX;
        }
        load_blocks(unfilter, coded, taken);
        for (uint8_t *column = start; column < end; column += LANES)
            restore_column(column, column - back, column - ABOVE, column - ABOVE - back, &choices);
        store_blocks(unfilter, rows + first * stride, taken);
    }
    return true;
}
