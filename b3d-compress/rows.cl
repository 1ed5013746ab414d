/* rows.cl: a block's rows, between the file's bytes and local memory.
 *
 * In local memory a row is an array of pairs of codes. Each code has its top bit inverted, so
 * that a signed multiplication sees them in order. */

enum {
    ROW_PAIRS = BLOCK_WIDTH / 2,
    ROW_MARGIN = 16, /* holds the edge's copies, and keeps rows aligned */
    ROW_WORDS = ROW_PAIRS + ROW_MARGIN,
    ROWS_AHEAD = 4
};
enum { PARTS = CODER_LANES / TEAM_LANES, STATE_BITS = 31, LOWEST_STATE = 1 << (STATE_BITS - 16) };
#define CENTRE 0x80008000u

INLINE uint pairs_of(const struct kernel_block *block)
{
    return (block->width + 1) / 2;
}

INLINE uints swap_bytes(const struct kernel_block *block, uints pairs)
{
    return block->is_big_endian ? (pairs & 0x00FF00FFu) << 8 | (pairs >> 8 & 0x00FF00FFu) : pairs;
}

/* How many of a row's pairs can move as whole lanes. */
INLINE uint adjacent_pairs(const struct kernel_block *block)
{
    return block->stride == 1 + block->is_wide ? block->width / 2 / LANES * LANES : 0;
}

INLINE uints widen(halves bytes)
{
    const uints both = OF_LANES(convert_uint)(bytes);
    return (both | both << 8) & 0x00FF00FFu;
}

INLINE uint read_sample(const struct kernel_block *block, global const uchar *row, uint x)
{
    global const uchar *sample = row + x * block->stride;
    const uint high = block->is_wide && !block->is_big_endian;
    return block->is_wide ? sample[high] << 8 | sample[1 - high] : sample[0];
}

INLINE void write_sample(const struct kernel_block *block, global uchar *row, uint x, uint value)
{
    global uchar *sample = row + x * block->stride;
    sample[block->is_big_endian] = value;
    if (block->is_wide)
        sample[1 - block->is_big_endian] = value >> 8;
}

/* Reads a row as unsigned values, exclusive-ored with `flip`. A row of odd width repeats its last
 * sample. */
INLINE void read_row(const struct kernel_block *block, global const uchar *row, uint flip,
                     local uint *pairs)
{
    const uint adjacent = adjacent_pairs(block);
    flip ^= block->sign * 0x10001u;
    if (block->is_wide)
        EACH_LANE (i, adjacent)
            AT(local, pairs + i) = swap_bytes(block, *(global packed_words *)(row + 4 * i)) ^ flip;
    else
        EACH_LANE (i, adjacent)
            AT(local, pairs + i) = widen(*(global packed_halves *)(row + 2 * i)) ^ flip;
    EACH_ITEM (rest, pairs_of(block) - adjacent) {
        const uint i = adjacent + rest, second = min(2 * i + 1, block->width - 1);
        pairs[i] = (read_sample(block, row, 2 * i) | read_sample(block, row, second) << 16) ^ flip;
    }
}

INLINE void write_row(const struct kernel_block *block, global uchar *row, uint flip,
                      local const uint *pairs)
{
    const uint adjacent = adjacent_pairs(block);
    flip ^= block->sign * 0x10001u;
    if (block->is_wide)
        EACH_LANE (i, adjacent)
            *(global packed_words *)(row + 4 * i) = swap_bytes(block, AT(local, pairs + i) ^ flip);
    else
        EACH_LANE (i, adjacent) {
            const uints both = (AT(local, pairs + i) ^ flip) & 0x00FF00FFu;
            *(global packed_halves *)(row + 2 * i) = OF_LANES(convert_ushort)(both | both >> 8);
        }
    EACH_ITEM (rest, pairs_of(block) - adjacent) {
        const uint i = adjacent + rest, pair = pairs[i] ^ flip;
        write_sample(block, row, 2 * i, pair);
        if (2 * i + 1 < block->width)
            write_sample(block, row, 2 * i + 1, pair >> 16);
    }
}

/* Row y of the block; also starts a later row on its way from memory. */
INLINE global uchar *find_row(const struct kernel_block *block, global const uint *plan,
                              global uchar *samples, uint y)
{
    global const uint *starts = plan + block->row_starts;
    warm_up(samples + starts[min(y + ROWS_AHEAD, block->rows - 1)] + block->offset,
            BLOCK_WIDTH << block->is_wide);
    return samples + starts[y] + block->offset;
}

/* Copies the first and the last pair twice outwards, and shows the row to every lane. */
INLINE void extend_row(local uint *pairs, uint count)
{
    SYNC_LANES();
    EACH_ITEM (i, 2) {
        pairs[-1 - (int)i] = pairs[0];
        pairs[count + i] = pairs[count - 1];
    }
    SYNC_LANES();
}
