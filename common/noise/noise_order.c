/* noise_order.c: ranks and sorting with no branch on the data. Noise is the worst case for such
 * branches, and qsort() would be the slowest part of the fit. */
#include "noise_order.h"

#include "base/report.h"
#include "fit/blocks.h"

#include <stdlib.h>
#include <string.h>

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS, INDEX_BITS = 64 - 3 * DIGIT_BITS };

/* Moves the values under `limit` to the front, and counts them. */
static size_t partition(double *values, size_t count, double limit)
{
    size_t under = 0;
    for (size_t i = 0; i < count; i++) {
        const double value = values[i];
        values[i] = values[under];
        values[under] = value;
        under += value < limit;
    }
    return under;
}

double select_rank(double *values, size_t count, size_t rank)
{
    for (uint32_t draw = 1;; draw++) {
        const uint64_t fraction = (uint32_t)(draw * 0x9e3779b9U); /* by the golden ratio */
        const double pivot = fmin(values[fraction * count >> 32], INFINITY);
        size_t under = partition(values, count, pivot);
        if (rank < under) {
            count = under;
            continue;
        }
        if (under == 0) { /* the pivot is the least, and may be there many times */
            under = partition(values, count, nextafter(pivot, INFINITY));
            if (rank < under || pivot == INFINITY)
                return pivot;
        }
        values += under;
        count -= under;
        rank -= under;
    }
}

/* Cuts a level to 21 bits of its distance from `centre`, and returns a key that rises with it. */
static uint64_t key_of(double *level, double centre)
{
    double distance = *level - centre;
    uint64_t bits;
    memcpy(&bits, &distance, sizeof bits);
    bits = bits >> INDEX_BITS << INDEX_BITS;
    memcpy(&distance, &bits, sizeof bits);
    *level = centre + distance;
    return (bits >> 63 ? ~bits : bits | UINT64_C(1) << 63) >> INDEX_BITS << INDEX_BITS;
}

/* A radix sort of keys above indices. */
int noise_blocks_sort(struct noise_blocks *blocks, double centre, const char *name)
{
    struct noise_block *sorted = allocate(name, blocks->count + 1, sizeof *sorted);
    if (!sorted)
        return -1;
    uint64_t *from = (void *)blocks->scratch, *to = from + blocks->count;
    for (size_t i = 0; i < blocks->count; i++)
        from[i] = key_of(&blocks->blocks[i].level, centre) | i;
    for (int shift = INDEX_BITS; shift < 64; shift += DIGIT_BITS) {
        uint32_t starts[DIGITS + 1] = { 0 };
        for (size_t i = 0; i < blocks->count; i++)
            starts[(from[i] >> shift) % DIGITS + 1]++;
        for (int digit = 1; digit < DIGITS; digit++)
            starts[digit] += starts[digit - 1];
        for (size_t i = 0; i < blocks->count; i++)
            to[starts[(from[i] >> shift) % DIGITS]++] = from[i];
        uint64_t *const done = to;
        to = from;
        from = done;
    }
    for (size_t i = 0; i < blocks->count; i++)
        sorted[i] = blocks->blocks[from[i] % (1U << INDEX_BITS)];
    free(blocks->blocks);
    blocks->blocks = sorted;
    return 0;
}
