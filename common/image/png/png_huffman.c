/* png_huffman.c: deflate blocks of literals alone, each with its own code (RFC 1951, 3.2.7). */
#include "png_huffman.h"

#include "base/util.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

enum {
    END_OF_BLOCK = 256,
    SYMBOLS = 257,
    LONGEST_CODE = 14,     /* four codes and seven waiting bits fit a word */
    BLOCK_BYTES = 3 << 17, /* a whole strip, unless its rows are very long */
    STRETCH = 64,
    LEAST_SAMPLED = 1 << 16,
    HEADER_BYTES = 160 /* of a block, rounded up with room for a word and the empty block */
};

struct bit_writer {
    uint8_t *at;
    uint64_t word;
    unsigned count;
};

static inline void add_bits(struct bit_writer *writer, uint64_t bits, unsigned count)
{
    writer->word |= bits << writer->count;
    writer->count += count;
}

static inline void flush_bytes(struct bit_writer *writer)
{
    const uint64_t stored = htole64(writer->word);
    memcpy(writer->at, &stored, sizeof stored);
    writer->at += writer->count / 8;
    writer->word >>= writer->count & ~7U;
    writer->count %= 8;
}

static inline void put_bits(struct bit_writer *writer, uint64_t bits, unsigned count)
{
    add_bits(writer, bits, count);
    flush_bytes(writer);
}

static int by_rising_value(const void *a, const void *b)
{
    return (*(const uint32_t *)a > *(const uint32_t *)b) -
           (*(const uint32_t *)a < *(const uint32_t *)b);
}

/* Huffman's lengths for leaves of count << 9 | symbol in rising order, with no count taken as less
 * than `least`. Inner nodes are made in rising order too. Returns the longest. */
static int find_lengths(uint8_t lengths[SYMBOLS], const uint32_t *leaves, int count, uint32_t least)
{
    uint32_t weights[2 * SYMBOLS] = { 0 };
    int parents[2 * SYMBOLS] = { 0 }, depths[2 * SYMBOLS] = { 0 }, longest = 0;
    for (int i = 0; i < count; i++)
        weights[i] = MAX(leaves[i] >> 9, least);
    for (int made = count, leaf = 0, inner = count; made < 2 * count - 1; made++) {
        for (int side = 0; side < 2; side++) {
            const bool is_leaf = leaf < count && (inner == made || weights[leaf] <= weights[inner]);
            const int child = is_leaf ? leaf++ : inner++;
            weights[made] += weights[child];
            parents[child] = made;
        }
    }
    for (int i = 2 * count - 3; i >= 0; i--) {
        depths[i] = depths[parents[i]] + 1;
        longest = MAX(longest, depths[i]);
        if (i < count)
            lengths[leaves[i] & 511] = (uint8_t)depths[i];
    }
    return longest;
}

/* A long block is counted in one stretch of every eight, so every symbol needs a code. Four tables
 * keep equal neighbours from waiting for each other. */
static void choose_lengths(uint8_t lengths[SYMBOLS], const uint8_t *from, size_t bytes)
{
    const bool is_sampled = bytes >= LEAST_SAMPLED;
    uint32_t counts[4][SYMBOLS] = { [0][END_OF_BLOCK] = 1 }, leaves[SYMBOLS];
    size_t i = 0;
    for (; i + STRETCH <= bytes; i += is_sampled ? 8 * STRETCH : STRETCH)
        for (const uint8_t *at = from + i; at < from + i + STRETCH; at += 4) {
            counts[0][at[0]]++;
            counts[1][at[1]]++;
            counts[2][at[2]]++;
            counts[3][at[3]]++;
        }
    for (; i < bytes; i++)
        counts[0][from[i]]++;
    int count = 0;
    for (uint32_t s = 0; s < SYMBOLS; s++) {
        const uint32_t sum = counts[0][s] + counts[1][s] + counts[2][s] + counts[3][s];
        if (sum || is_sampled)
            leaves[count++] = sum << 9 | s;
    }
    qsort(leaves, (size_t)count, sizeof *leaves, by_rising_value);
    for (uint32_t least = 1; find_lengths(lengths, leaves, count, least) > LONGEST_CODE;)
        least *= 2;
}

/* Codes are sent from their highest bit on. */
static uint16_t reversed(unsigned code, int length)
{
    unsigned result = 0;
    for (int i = 0; i < length; i++)
        result = result << 1 | (code >> i & 1);
    return (uint16_t)result;
}

/* The lengths are sent in four bits each, with no runs. Some decoders want two distance codes. */
static void put_header(struct bit_writer *writer, const uint8_t lengths[SYMBOLS], bool is_last)
{
    enum { DYNAMIC = 2, DISTANCES = 2, LENGTH_CODES = 19, RUN_CODES = 3 };
    put_bits(writer, is_last | DYNAMIC << 1 | (DISTANCES - 1) << 8 | (LENGTH_CODES - 4) << 13, 17);
    for (int i = 0; i < LENGTH_CODES; i++)
        put_bits(writer, i < RUN_CODES ? 0 : 4, 3);
    for (int i = 0; i < SYMBOLS + DISTANCES; i++)
        put_bits(writer, reversed(i < SYMBOLS ? lengths[i] : 1, 4), 4);
}

static struct bit_writer put_block(struct bit_writer start, const uint8_t *from, size_t bytes,
                                   bool is_last)
{
    uint8_t lengths[SYMBOLS] = { 0 };
    uint16_t codes[SYMBOLS] = { 0 };
    choose_lengths(lengths, from, bytes);
    for (unsigned length = 1, next = 0; length <= LONGEST_CODE; length++, next *= 2)
        for (int s = 0; s < SYMBOLS; s++)
            if (lengths[s] == length)
                codes[s] = reversed(next++, (int)length);
    put_header(&start, lengths, is_last);
    struct bit_writer writer = start; /* its address is never taken, so it stays in registers */
    size_t i = 0;
    for (; i + 4 <= bytes; i += 4) {
        add_bits(&writer, codes[from[i]], lengths[from[i]]);
        add_bits(&writer, codes[from[i + 1]], lengths[from[i + 1]]);
        add_bits(&writer, codes[from[i + 2]], lengths[from[i + 2]]);
        put_bits(&writer, codes[from[i + 3]], lengths[from[i + 3]]);
    }
    for (; i < bytes; i++)
        add_bits(&writer, codes[from[i]], lengths[from[i]]);
    put_bits(&writer, codes[END_OF_BLOCK], lengths[END_OF_BLOCK]);
    return writer;
}

size_t png_huffman_bound(size_t bytes)
{
    return DIV_UP(bytes * LONGEST_CODE, 8) + DIV_UP(bytes, BLOCK_BYTES) * HEADER_BYTES;
}

size_t png_huffman(uint8_t *to, const uint8_t *from, size_t bytes, bool is_last)
{
    struct bit_writer writer = { .at = to };
    for (size_t left = DIV_UP(bytes, BLOCK_BYTES), size; left > 0; left--, from += size) {
        bytes -= size = bytes / left;
        writer = put_block(writer, from, size, is_last && left == 1);
    }
    put_bits(&writer, 0, is_last ? 0 : 3); /* an empty stored block reaches the next byte */
    put_bits(&writer, 0, -writer.count % 8);
    put_bits(&writer, is_last ? 0 : 0xffff0000, is_last ? 0 : 32);
    return (size_t)(writer.at - to);
}
