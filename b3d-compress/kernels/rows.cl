/* rows.cl: a block's rows, between the file's bytes and local memory.
 *
 * In local memory a row is an array of pairs of codes. Each code has its top bit inverted, so
 * that a signed multiplication sees them in order. */
#include "kernel_types.h"
#include "words.cl"

enum {
    ROW_PAIRS = BLOCK_WIDTH / 2,
    ROW_MARGIN = 16, /* holds the edge's copies, and keeps rows aligned */
    ROW_WORDS = ROW_PAIRS + ROW_MARGIN,
    ROWS_AHEAD = 4
};
enum { PARTS = CODER_LANES / STEP_LANES, STATE_BITS = 31, LOWEST_STATE = 1 << (STATE_BITS - 16) };
#define EACH_PART(part)                                                                            \
    UNROLL                                                                                         \
    for (int part = 0; part < PARTS; part++)
#define CENTRE 0x80008000u

/* EACH_LANE for at most a row's pairs. Where each has an item, compilers see that it is no loop. */
#define EACH_PAIR(i, count)                                                                        \
    FEW_STEPS for (place i = FIRST_LANE; i < (count);                                              \
                   i = GROUP_LANES < ROW_PAIRS ? i + GROUP_LANES : (count))

#define OWN_BLOCK(plan) ((global const struct kernel_block *)(plan))[get_group_id(0)]

INLINE uint pairs_of(const struct kernel_block *block)
{
    return (block->width + 1) / 2;
}

INLINE uints swap_bytes(const struct kernel_block *block, uints pairs)
{
    return block->is_big_endian ? (pairs & 0x00FF00FFu) << 8 | (pairs >> 8 & 0x00FF00FFu) : pairs;
}

/* How many of a row's pairs can move as whole lanes. */
INLINE uint whole_pairs(const struct kernel_block *block)
{
    return block->width / 2 / LANES * LANES;
}

/* The first of the other pairs that this item takes. On a GPU, EACH_PAIR gives it the same. */
INLINE uint first_left_pair(const struct kernel_block *block)
{
    const uint whole = whole_pairs(block);
    return whole + (FIRST_LANE + GROUP_ITEMS - whole % GROUP_ITEMS) % GROUP_ITEMS;
}

#define EACH_LEFT_PAIR(i, block)                                                                   \
    NO_UNROLL                                                                                      \
    for (uint i = first_left_pair(block); i < pairs_of(block); i += GROUP_ITEMS)

INLINE uints widen(halves bytes)
{
    const uints both = OF_LANES(convert_uint)(bytes);
    return (both | both << 8) & 0x00FF00FFu;
}

/* Whether one load or store can take a set of pairs. A GPU needs its words aligned. */
INLINE bool moves_whole(global const uchar *first, size_t stride, bool is_wide)
{
    return stride == 1 + is_wide && (!SCHEDULE_GPU || (size_t)first % 4 == 0);
}

/* These four keep the file's byte order. */
INLINE ushort read_sample(global const uchar *sample, bool is_wide)
{
    return is_wide ? *(global const packed_half *)sample : *sample;
}

INLINE void write_sample(global uchar *sample, bool is_wide, uint value)
{
    if (is_wide)
        *(global packed_half *)sample = value;
    else
        *sample = value;
}

INLINE uints read_pairs(global const uchar *first, size_t stride, bool is_wide)
{
    if (moves_whole(first, stride, is_wide))
        return is_wide ? *(global row_words *)first : widen(*(global packed_halves *)first);
    halves evens, odds;
    UNROLL
    for (int lane = 0; lane < LANES; lane++, first += 2 * stride) {
        LANE(ushort, evens, lane) = read_sample(first, is_wide);
        LANE(ushort, odds, lane) = read_sample(first + stride, is_wide);
    }
    return make_pair(OF_LANES(convert_uint)(evens), OF_LANES(convert_uint)(odds));
}

INLINE void write_pairs(global uchar *first, size_t stride, bool is_wide, uints pairs)
{
    if (!moves_whole(first, stride, is_wide)) {
        UNROLL
        for (int lane = 0; lane < LANES; lane++, first += 2 * stride) {
            write_sample(first, is_wide, LANE(uint, pairs, lane));
            write_sample(first + stride, is_wide, LANE(uint, pairs, lane) >> 16);
        }
    } else if (is_wide) {
        *(global row_words *)first = pairs;
    } else {
        pairs &= 0x00FF00FFu;
        *(global packed_halves *)first = OF_LANES(convert_ushort)(pairs | pairs >> 8);
    }
}

/* The callers give the usual stride as a constant, so that its loop has no branch. */
INLINE void read_lanes(const struct kernel_block *block, global const uchar *row, uint flip,
                       local uint *pairs, size_t stride, bool is_wide)
{
    EACH_PAIR (i, whole_pairs(block))
        AT(local, pairs + i) =
            swap_bytes(block, read_pairs(row + 2 * i * stride, stride, is_wide)) ^ flip;
}

INLINE void write_lanes(const struct kernel_block *block, global uchar *row, uint flip,
                        local const uint *pairs, size_t stride, bool is_wide)
{
    EACH_PAIR (i, whole_pairs(block))
        write_pairs(row + 2 * i * stride, stride, is_wide,
                    swap_bytes(block, AT(local, pairs + i) ^ flip));
}

/* Reads a row as unsigned values, exclusive-ored with `flip`. A row of odd width repeats its last
 * sample. */
INLINE void read_row(const struct kernel_block *block, global const uchar *row, uint flip,
                     local uint *pairs)
{
    const uint stride = block->stride;
    flip ^= block->sign * 0x10001u;
    if (block->is_wide && stride == 2)
        read_lanes(block, row, flip, pairs, 2, true);
    else if (block->is_wide)
        read_lanes(block, row, flip, pairs, stride, true);
    else
        read_lanes(block, row, flip, pairs, stride, false);
    EACH_LEFT_PAIR (i, block) {
        const uint second = min(2 * i + 1, block->width - 1);
        const uint pair = read_sample(row + 2 * i * stride, block->is_wide) |
                          (uint)read_sample(row + second * stride, block->is_wide) << 16;
        pairs[i] = first_of(swap_bytes(block, pair)) ^ flip;
    }
}

INLINE void write_row(const struct kernel_block *block, global uchar *row, uint flip,
                      local const uint *pairs)
{
    const uint stride = block->stride;
    flip ^= block->sign * 0x10001u;
    if (block->is_wide && stride == 2)
        write_lanes(block, row, flip, pairs, 2, true);
    else if (block->is_wide)
        write_lanes(block, row, flip, pairs, stride, true);
    else
        write_lanes(block, row, flip, pairs, stride, false);
    EACH_LEFT_PAIR (i, block) {
        const uint pair = first_of(swap_bytes(block, pairs[i] ^ flip));
        write_sample(row + 2 * i * stride, block->is_wide, pair);
        if (2 * i + 1 < block->width)
            write_sample(row + (2 * i + 1) * stride, block->is_wide, pair >> 16);
    }
}

INLINE global uchar *find_row(const struct kernel_block *block, global const uint *plan,
                              global uchar *samples, uint y)
{
    return samples + plan[block->row_starts + y] + block->offset;
}

/* Starts a row after y on its way from memory. */
INLINE void warm_later_row(const struct kernel_block *block, global const uint *plan,
                           global uchar *samples, uint y)
{
    warm_up(find_row(block, plan, samples, min(y + ROWS_AHEAD, block->rows - 1)),
            BLOCK_WIDTH << block->is_wide);
}

/* Makes a row ready for BESIDE(), which reads the lanes up to two pairs from i. The first and the
 * last pair stand in for those outside; a CPU finds copies of them in the margins. */
INLINE void extend_row(local uint *pairs, uint count)
{
#if !SCHEDULE_GPU
    pairs[-1] = pairs[-2] = pairs[0];
    pairs[count] = pairs[count + 1] = pairs[count - 1];
#endif
}

/* Also shows it to every item. */
INLINE void share_row(local uint *pairs, uint count)
{
    extend_row(pairs, count);
    LOCAL_BARRIER();
}

#if SCHEDULE_GPU
#define BESIDE(window, row, i, by) (row)[clamp((int)(i) + (by), 0, (int)(window)->pairs - 1)]
#else
#define BESIDE(window, row, i, by) AT(local, (row) + (i) + (by))
#endif
