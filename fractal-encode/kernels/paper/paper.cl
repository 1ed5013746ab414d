/* paper.cl: the arithmetic of the paper's search, stage by stage, for any schedule.
 *
 * Every 4x4 range is compared with every entry of the codebook at seven scales. Each candidate gets
 * a key of its SAD, scale and entry, and the least key wins, whatever the order of the comparisons.
 * Deviations from a mean are held as bytes around 128. */
#include "fractal-encode/kernels/analysis.h"
#include "fractal-encode/kernels/reference.cl"
#include "fractal-encode/kernels/vectors.cl"

/* In quarters: 1, 3/4, 1/2, 1/4, -1/4, -1/2, -3/4. */
INLINE int paper_scale(int index)
{
    return index < 4 ? 4 - index : 3 - index;
}

INLINE short16 paper_deviations(uchar16 block)
{
    return widened(block) - (short)((sum_of(block) + 8) >> 4);
}

INLINE uchar16 paper_range(uchar16 block)
{
    return narrowed(paper_deviations(block) + (short)128);
}

INLINE uchar16 paper_candidate(uchar16 entry, int scale_index)
{
    const short16 quarters = paper_deviations(entry) * (short)paper_scale(scale_index);
    return narrowed(((quarters + (short)2) >> 2) + (short)128);
}

INLINE uint paper_sad(uchar16 range, uchar16 candidate)
{
#if NVIDIA_PTX
    const uint4 a = as_uint4(range), b = as_uint4(candidate);
    uint sum = 0;
    UNROLL
    for (int i = 0; i < 4; i++)
        asm("vabsdiff4.u32.u32.u32.add %0, %1, %2, %0;"
            : "+r"(sum)
            : "r"(LANE(const uint, a, i)), "r"(LANE(const uint, b, i)));
    return sum;
#else
    return total4(distances(range, candidate));
#endif
}

INLINE uint paper_number(int entry, int scale_index)
{
    return scale_index << ENTRY_BITS | entry;
}

INLINE uint paper_key(uint sad, uint number)
{
    return sad << CANDIDATE_BITS | number;
}

/* The code of a range, from the winning key; or flat, from an empty codebook. */
INLINE struct frac_cell paper_cell(uchar16 block, uint key, __global const short2 *entries,
                                   int count, struct frac_steps steps)
{
    const int step = mean_step(steps, 0), entry = key & ((1 << ENTRY_BITS) - 1);
    struct frac_cell cell = { 0, 0, mean_at((sum_of(block) + step / 2) / step, step, DEPTH), 0,
                              4 * MODE_FLAT };
    if (count > 0) {
        cell.x = entries[entry].x;
        cell.y = entries[entry].y;
        cell.scale = 4 * paper_scale(key >> ENTRY_BITS & 7);
        cell.kind = 4 * MODE_FRACTAL;
    }
    return cell;
}

/* A range counts as unchanged if the key frame's block is nearer than its best map plus
 * `tolerance`. Then one within `tolerance` needs no search at all. */
INLINE bool paper_is_unchanged(uint key_frame_sad, uint key, int tolerance)
{
    return key_frame_sad <= (key >> CANDIDATE_BITS) + tolerance;
}

/* The SAD from the key frame's block. `reference` is null while the key frame is coded. */
INLINE uint paper_change(uchar16 block, __global const uchar *reference, struct frac_plane plane,
                         int x, int y)
{
    if (!reference)
        return UINT_MAX;
    return paper_sad(block, aligned_cell_at(reference + reference_index(plane, 0, x, y),
                                            reference_stride(plane)));
}

INLINE bool paper_needs_search(struct frac_plane plane, int x, int y, uint change, int tolerance)
{
    return x < plane.width && y < plane.height && !paper_is_unchanged(change, 0, tolerance);
}

/* The code of a range that is unchanged, or outside the plane. */
INLINE struct frac_cell paper_skipped_cell(bool has_reference)
{
    const struct frac_cell cell = { 0, 0, 0, 0, has_reference ? 4 * MODE_MOTION : 4 * MODE_FLAT };
    return cell;
}

INLINE uchar16 paper_entry(__global const uchar *domains, struct frac_plane plane, short2 at)
{
    return aligned_cell_at(domains + plane.start / 4 + at.y * (plane.stride / 2) + at.x,
                           plane.stride / 2);
}

/* What a range's key starts as: that of a flat block if there is nothing to search. */
INLINE uint paper_first_key(uchar16 block, int count)
{
    return count ? UINT_MAX : paper_key(paper_sad(paper_range(block), (uchar16)128), 0);
}
