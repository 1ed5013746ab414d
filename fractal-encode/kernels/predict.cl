/* predict.cl: one application of a picture's maps and motion vectors.
 *
 * A map codes a block's mean, and takes only the deviations from its domain. So each application
 * adds an octave of detail to the picture of means, whatever the scales are. */
#include "motion/overlap.cl"
#include "nodes.cl"
#include "square.cl"
#include "vectors.cl"

INLINE pixel16 mapped(pixel16 domain, int centre, struct frac_cell map)
{
    const diff16 deviations = (widened(domain) << 2) - (diff)centre;
    return narrowed(((deviations * (diff)map.scale + (diff)32) >> 6) + (diff)map.mean);
}

/* Stores a cell in `picture`, or if that is null in the half-size picture `halved`. */
INLINE void store_cell(__global pixel *picture, __global pixel *halved, struct frac_plane plane,
                       int x, int y, pixel16 cell)
{
    if (picture) {
        put_cell(picture + sample_index(plane, x, y), plane.stride, cell);
        return;
    }
    const pixel_pair8 pairs = pair_sums(cell);
    const pixel_pair4 fours = (pairs.s0145 + pairs.s2367 + (pixel_pair)2) >> 2;
    const pixel_pair2 rows = as_pixel_pair2(CONVERT(pixel4, fours));
    halved += plane.start / 4 + y / 2 * (plane.stride / 2) + x / 2;
    ALIGNED(pixel_pair, halved) = rows.x;
    ALIGNED(pixel_pair, halved + plane.stride / 2) = rows.y;
}

/* predict: the blocks in one mode, or in ALL_MODES. Domains come from the half-size picture
 * `domains`; if that is null they count as flat.
 * `centres` gets four times the mean of each cell's domain.
 * Work-group: a square, by cells. Shared memory: each cell's part of its domain, and the nodes'
 * sums. */
__kernel void predict(struct frac_shape shape, __global const struct frac_cell *cells, int mode,
                      __global const pixel *domains, __global const pixel *earlier,
                      __global const pixel *later, __global pixel *picture, __global pixel *halved,
                      __global diff *centres)
{
    SHARED pixel16 parts[64];
    SHARED wide sums[NODES];
    TAKE_SQUARE(square, shape);
    if (!has_mode(cells, square, mode))
        return;
    const struct frac_plane plane = square.plane;
    const struct references references = { earlier, later };
    if (earlier)
        prefetch_reference(earlier, square);
    if (later)
        prefetch_reference(later, square);
    if (earlier)
        move_square(parts, shape, square, references, cells);
    FOR_WORK_GROUP (i, 64) {
        const int x = square.x + i % 8 * CELL, y = square.y + i / 8 * CELL;
        const struct frac_cell cell = cells[cell_index(plane, x, y)];
        const int inside = (CELL << size_of(cell)) - 1;
        sums[i] = 0;
        if (mode_of(cell) == MODE_FRACTAL && domains) {
            parts[i] = domain_cell(domains + plane.start / 4, plane.stride / 2, cell, x & inside,
                                   y & inside);
            sums[i] = sum_of(parts[i]);
        }
    }
    sum_up_nodes(sums);
    FOR_WORK_GROUP (i, 64) {
        const int x = square.x + i % 8 * CELL, y = square.y + i / 8 * CELL;
        const struct frac_cell cell = cells[cell_index(plane, x, y)];
        const int size = size_of(cell);
        if (mode != ALL_MODES && mode_of(cell) != mode)
            continue;
        pixel16 samples = cell.mean;
        if (mode_of(cell) == MODE_MOTION) {
            samples =
                shape.version > 1 && square.plane_index == 0
                    ? overlapped(parts[i], cells + cell_index(plane, x, y), references, plane, x, y)
                    : parts[i];
        } else if (mode_of(cell) == MODE_FRACTAL && domains) {
            const int sum = sums[node_at(size, i % 8 * CELL, i / 8 * CELL)];
            const int centre = (sum + (2 << 2 * size)) >> (2 + 2 * size);
            samples = mapped(parts[i], centre, cell);
            centres[cell_index(plane, x, y)] = centre;
        }
        store_cell(picture, halved, plane, x, y, samples);
    }
    LOCAL_BARRIER();
}
