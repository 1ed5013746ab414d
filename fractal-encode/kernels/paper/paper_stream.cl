/* paper_stream.cl: the paper's search on an FPGA, one plane at a time.
 *
 *     feed_ranges -> search_ranges -> write_cells
 *
 * The codebook lies on the chip. Each cycle, search_ranges compares one range with UNROLLED entries
 * at all seven scales. A codebook larger than the chip's takes several passes, between which the
 * ranges' keys wait in global memory.
 *
 * An FPGA holds one design at a time, so this one includes the encoder's other kernels. */
#include "fractal-encode/kernels/motion/interpolate.cl"
#include "fractal-encode/kernels/predict.cl"
#include "fractal-encode/kernels/square.cl"
#include "fractal-encode/kernels/unpack.cl"
#include "fractal-encode/kernels/vectors.cl"
#include "paper.cl"

/* Last, since it makes `channel` a keyword. */
#include "cl/fifo.h"

struct range {
    uchar16 block;
    uint change, key;
};

FIFO(struct range, to_search);
FIFO(struct range, to_write);

/* All three kernels take these. A pass covers the entries from `done` on. */
#define PASS_PARAMETERS                                                                            \
    struct frac_shape shape, int plane_index, __global const uchar *restrict source,               \
        __global const uchar *restrict reference, __global const uchar *restrict domains,          \
        __global const short2 *restrict entries, int first, int count, int done,                   \
        struct frac_steps steps, int tolerance, __global uint *keys,                               \
        __global struct frac_cell *restrict cells

#define FOR_PLANE_CELLS(x, y, plane)                                                               \
    for (int y = 0; y < (plane).rows; y += CELL)                                                   \
        for (int x = 0; x < (plane).stride; x += CELL)

STAGE_KERNEL feed_ranges(PASS_PARAMETERS)
{
    const struct frac_plane plane = plane_of(shape, plane_index);
    FOR_PLANE_CELLS (x, y, plane) {
        struct range range;
        range.block = aligned_cell_at(source + sample_index(plane, x, y), plane.stride);
        range.change = paper_change(range.block, reference, plane, x, y);
        range.key = done ? keys[cell_index(plane, x, y)] : paper_first_key(range.block, count);
        SEND(to_search, range);
    }
}

STAGE_KERNEL search_ranges(PASS_PARAMETERS)
{
    __local uchar16 codebook[BANK_ENTRIES][UNROLLED];
    const struct frac_plane plane = plane_of(shape, plane_index);
    const int held = LESSER(count - done, CHIP_ENTRIES), rows = (held + UNROLLED - 1) / UNROLLED;
    /* The last row is filled up with copies of the first entry, which lose to it. */
    for (int i = 0; i < rows * UNROLLED; i++)
        codebook[i / UNROLLED][i % UNROLLED] =
            paper_entry(domains, plane, entries[first + (i < held ? done + i : 0)]);
    FOR_PLANE_CELLS (x, y, plane) {
        struct range range = RECEIVE(to_search);
        const uchar16 deviations = paper_range(range.block);
        const int wanted_rows = paper_needs_search(plane, x, y, range.change, tolerance) ? rows : 0;
        for (int row = 0; row < wanted_rows; row++) {
            UNROLL
            for (int i = 0; i < UNROLLED * PAPER_SCALES; i++) {
                const uchar16 candidate =
                    paper_candidate(codebook[row][i / PAPER_SCALES], i % PAPER_SCALES);
                range.key =
                    min(range.key, paper_key(paper_sad(deviations, candidate),
                                             paper_number(done + row * UNROLLED + i / PAPER_SCALES,
                                                          i % PAPER_SCALES)));
            }
        }
        SEND(to_write, range);
    }
}

STAGE_KERNEL write_cells(PASS_PARAMETERS)
{
    const struct frac_plane plane = plane_of(shape, plane_index);
    FOR_PLANE_CELLS (x, y, plane) {
        const struct range range = RECEIVE(to_write);
        const bool was_searched = paper_needs_search(plane, x, y, range.change, tolerance);
        keys[cell_index(plane, x, y)] = range.key;
        cells[cell_index(plane, x, y)] =
            was_searched && !paper_is_unchanged(range.change, range.key, tolerance)
                ? paper_cell(range.block, range.key, entries + first, count, steps)
                : paper_skipped_cell(reference != 0);
    }
}
