/* paper_search.cl: the paper's search on a CPU or a GPU, one plane at a time.
 *
 * The scaled candidates are made once, scale by scale, in chunks. Within a chunk, each eight lie as
 * their first halves and then their second halves, so that a CPU compares the eight at once. */
#include "fractal-encode/kernels/square.cl"
#include "fractal-encode/kernels/vectors.cl"
#include "paper.cl"

struct chunk {
    uchar8 halves[2 * CHUNK];
    int least_norm, most_norm; /* SADs from a flat block */
    int first_number, padding[13];
};

INLINE int half_index(int i)
{
    return i / 8 * 16 + i % 8;
}

/* scale_codebook: work-group: a chunk; dimension 1 is the scale. The last chunk is filled up with
 * copies of the last entry, which lose to it. */
__kernel void scale_codebook(struct frac_shape shape, int plane_index,
                             __global const uchar *domains, __global const short2 *entries,
                             int first, int count, __global struct chunk *chunks)
{
    SHARED int norms[2];
    const struct frac_plane plane = plane_of(shape, plane_index);
    const int scale = get_group_id(1), start = get_group_id(0) * CHUNK;
    __global struct chunk *chunk = chunks + scale * get_num_groups(0) + get_group_id(0);
    FOR_WORK_GROUP (i, 2)
        norms[i] = i ? 0 : INT_MAX;
    LOCAL_BARRIER();
    FOR_WORK_GROUP (i, CHUNK) {
        const short2 corner = entries[first + LESSER(start + i, count - 1)];
        const uchar16 candidate = paper_candidate(paper_entry(domains, plane, corner), scale);
        const int norm = paper_sad(candidate, (uchar16)128);
        chunk->halves[half_index(i)] = candidate.lo;
        chunk->halves[half_index(i) + 8] = candidate.hi;
        ATOMIC_MIN(norms[0], norm);
        ATOMIC_MAX(norms[1], norm);
    }
    LOCAL_BARRIER();
    FOR_WORK_GROUP (i, 1) {
        chunk->least_norm = norms[0];
        chunk->most_norm = norms[1];
        chunk->first_number = paper_number(start, scale);
    }
}

/* The ranges of a square. One that needs no search starts with a key of 0. */
struct ranges {
    uchar16 deviations[64];
    uint keys[64];
};

#if VECTORS_X86 && __clang_major__ >= 14
#if LANES == 16
typedef ulong8 eights;
#define sums_of_eight __builtin_ia32_psadbw512
#else
typedef ulong4 eights;
#define sums_of_eight __builtin_ia32_psadbw256
#endif
typedef char x86_lanes __attribute__((vector_size(4 * LANES)));
typedef char x86_flags __attribute__((vector_size(32)));

enum { SWEEPS = 8, CHUNK_VECTORS = 4 * CHUNK / LANES, HALF_VECTORS = 16 / LANES };

INLINE void load_chunk(x86_lanes vectors[CHUNK_VECTORS], __global const struct chunk *chunk)
{
    UNROLL
    for (int i = 0; i < CHUNK_VECTORS; i++)
        vectors[i] = ((__global const x86_lanes *)chunk->halves)[i];
}

/* The least SADs from a chunk, or their keys within it, in the even lanes. */
INLINE uints least_sads(const x86_lanes vectors[CHUNK_VECTORS], const uchar16 *range, bool as_keys)
{
    const eights first = as_ulong(range->lo), second = as_ulong(range->hi);
    const x86_lanes lo = __builtin_astype(first, x86_lanes),
                    hi = __builtin_astype(second, x86_lanes);
    uints least = UINT_MAX;
    UNROLL
    for (int i = 0; i < CHUNK_VECTORS; i++) {
        if (i & HALF_VECTORS)
            continue;
        const uints sads = as_uints(sums_of_eight(lo, vectors[i])) +
                           as_uints(sums_of_eight(hi, vectors[i + HALF_VECTORS]));
        const uints numbers = as_uints(LANE_NUMBERS) / 2 +
                              (i / (2 * HALF_VECTORS) * 8 + i % HALF_VECTORS * LANES / 2);
        const uints values = as_keys ? sads << CANDIDATE_BITS | numbers : sads;
        least = LESSER(least, values);
    }
    return least;
}

/* A bit for each range whose interval of norms meets the chunk's. */
INLINE ulong ranges_in_reach(const short16 lows[4], const short16 highs[4],
                             __global const struct chunk *chunk)
{
    char16 flags[4] __attribute__((aligned(32)));
    UNROLL
    for (int i = 0; i < 4; i++)
        flags[i] = CONVERT(char16, (lows[i] <= (short)chunk->most_norm) &
                                       (highs[i] >= (short)chunk->least_norm));
    const x86_flags *pairs = (const x86_flags *)flags;
    return (uint)__builtin_ia32_pmovmskb256(pairs[0]) |
           (ulong)(uint)__builtin_ia32_pmovmskb256(pairs[1]) << 32;
}

/* A chunk stays in registers while the ranges pass. By the triangle inequality a SAD is at least
 * the difference of two norms, so a range passes only chunks that could beat or equal what the
 * sweeps before have found. That finds the winning chunk, which is then searched once more. */
INLINE_ON_GPU void search_chunks(struct ranges *ranges, __global const struct chunk *chunks,
                                 int count)
{
    uints least[64];
    short16 lows[4], highs[4];
    for (int i = 0; i < 64; i++)
        least[i] = ranges->keys[i];
    for (int sweep = 0; sweep <= SWEEPS; sweep++) {
        for (int i = 0; i < 64; i++) {
            ranges->keys[i] = __builtin_reduce_min(least[i].even);
            const int norm = paper_sad(ranges->deviations[i], (uchar16)128);
            const int reach = ranges->keys[i] ? ranges->keys[i] >> CANDIDATE_BITS : -4096;
            LANE(short, lows, i) = norm - reach;
            LANE(short, highs, i) = norm + reach;
        }
        for (int c = sweep; sweep < SWEEPS && c < count; c += SWEEPS) {
            x86_lanes vectors[CHUNK_VECTORS];
            load_chunk(vectors, chunks + c);
            for (ulong left = ranges_in_reach(lows, highs, chunks + c); left; left &= left - 1) {
                const int i = __builtin_ctzl(left);
                const uints keys =
                    least_sads(vectors, ranges->deviations + i, false) << CANDIDATE_BITS | (c + 1);
                least[i] = LESSER(least[i], keys);
            }
        }
    }
    for (int i = 0; i < 64 && count > 0; i++) {
        if (!ranges->keys[i])
            continue;
        __global const struct chunk *chunk =
            chunks + (ranges->keys[i] & ((1 << CANDIDATE_BITS) - 1)) - 1;
        x86_lanes vectors[CHUNK_VECTORS];
        load_chunk(vectors, chunk);
        ranges->keys[i] =
            __builtin_reduce_min(least_sads(vectors, ranges->deviations + i, true).even) +
            chunk->first_number;
    }
}
#else
INLINE_ON_GPU uint least_key_of(__global const struct chunk *chunk, uchar16 range)
{
    uint least = UINT_MAX;
    UNROLL_ON_GPU
    for (int i = 0; i < CHUNK; i += 2) {
        const uint4 lo = ALIGNED(const uint4, chunk->halves + half_index(i));
        const uint4 hi = ALIGNED(const uint4, chunk->halves + half_index(i) + 8);
        const uint even = paper_key(paper_sad(range, as_uchar16((uint4)(lo.lo, hi.lo))), i);
        const uint odd = paper_key(paper_sad(range, as_uchar16((uint4)(lo.hi, hi.hi))), i + 1);
        least = LESSER(least, LESSER(even, odd));
    }
    return least + chunk->first_number;
}

/* On a GPU all items that have a chunk within reach read the same candidate at the same time. */
INLINE_ON_GPU void search_chunks(SHARED struct ranges *ranges, __global const struct chunk *chunks,
                                 int count)
{
    FOR_WORK_GROUP (i, 64) {
        const uchar16 range = ranges->deviations[i];
        uint least = ranges->keys[i];
        const int norm = paper_sad(range, (uchar16)128);
        for (int c = 0; c < count && least; c++) {
            const int gap = GREATER(chunks[c].least_norm - norm, norm - chunks[c].most_norm);
            if (gap <= (int)(least >> CANDIDATE_BITS))
                least = min(least, least_key_of(chunks + c, range));
        }
        ranges->keys[i] = least;
    }
}
#endif

/* match_codebook: `reference` is the key frame, or null while that is coded.
 * Work-group: a square, by cells. */
__kernel void match_codebook(struct frac_shape shape, int plane_index, __global const uchar *source,
                             __global const uchar *reference, __global const short2 *entries,
                             int first, int count, __global const struct chunk *chunks,
                             struct frac_steps steps, int tolerance,
                             __global struct frac_cell *cells)
{
    SHARED struct ranges ranges;
    SHARED uint changes[64];
    const struct square square = square_at(shape, plane_index, get_group_id(0), get_group_id(1));
    const struct frac_plane plane = square.plane;
    FOR_WORK_GROUP (i, 64) {
        const int x = square.x + i % 8 * CELL, y = square.y + i / 8 * CELL;
        const uchar16 block = aligned_cell_at(source + sample_index(plane, x, y), plane.stride);
        changes[i] = paper_change(block, reference, plane, x, y);
        ranges.deviations[i] = paper_range(block);
        ranges.keys[i] = paper_needs_search(plane, x, y, changes[i], tolerance)
                             ? paper_first_key(block, count)
                             : 0;
    }
    search_chunks(&ranges, chunks, (count + CHUNK - 1) / CHUNK * PAPER_SCALES);
    FOR_WORK_GROUP (i, 64) {
        const int x = square.x + i % 8 * CELL, y = square.y + i / 8 * CELL;
        const uchar16 block = aligned_cell_at(source + sample_index(plane, x, y), plane.stride);
        cells[cell_index(plane, x, y)] =
            paper_needs_search(plane, x, y, changes[i], tolerance) &&
                    !paper_is_unchanged(changes[i], ranges.keys[i], tolerance)
                ? paper_cell(block, ranges.keys[i], entries + first, count, steps)
                : paper_skipped_cell(reference != 0);
    }
}
