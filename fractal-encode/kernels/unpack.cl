/* unpack.cl: a file's samples to planes, and how far a picture is from them. */
#include "nodes.cl"
#include "packing.cl"
#include "pyramid.cl"
#include "square.cl"
#include "vectors.cl"

/* A work-group's square, by nodes. `sums` and `squares` get those of the nodes' samples. */
INLINE void measure_square(SHARED wide *sums, SHARED wide *squares, struct square square,
                           __global const pixel *source, __global struct tree_node *nodes)
{
    FOR_WORK_GROUP (i, 64) {
        const int at = sample_index(square.plane, square.x + i % 8 * CELL, square.y + i / 8 * CELL);
        const pixel16 cell = aligned_cell_at(source + at, square.plane.stride);
        sums[i] = sum_of(cell);
        squares[i] = total8(pair_products(widened(cell), widened(cell)));
    }
    sum_up_nodes(sums);
    sum_up_nodes(squares);
    FOR_WORK_GROUP (node, NODES) {
        const int shift = 4 + 2 * node_place(node).size;
        const wide energy = squares[node] - ((long)sums[node] * sums[node] >> shift);
        const struct tree_node measured = { sums[node], energy, NO_CHOICE, NO_CHOICE, { 0 } };
        nodes[square.index * NODES + node] = measured;
    }
    LOCAL_BARRIER();
}

/* unpack: fills whole squares, repeating the edges; then the pyramid, and the nodes unless those
 * are null. Work-group: a square, by spans. */
__kernel void unpack(struct frac_shape shape, struct frac_packing packing,
                     __global const pixel *packed, __global pixel *picture, __global pixel *pyramid,
                     __global struct tree_node *nodes)
{
    SHARED pixel16 rows[PYRAMID_ROWS];
    SHARED wide sums[NODES], squares[NODES];
    TAKE_SQUARE(square, shape);
    const struct frac_plane plane = square.plane;
    prefetch_square(picture, square);
    if (packing.channels <= 1)
        prefetch_rows(packed + packed_index(shape, packing, square, square.x, square.y),
                      plane.visible_width, square);
    FOR_WORK_GROUP (i, 64) {
        const int x = square.x + i % 2 * 16, y = square.y + i / 2;
        const int left = LESSER(x, plane.visible_width - 1), count = plane.visible_width - left;
        __global const pixel *from = packed + packed_index(shape, packing, square, left,
                                                           LESSER(y, plane.visible_height - 1));
        const bool converts = is_colour(packing, square);
        pixel16 spans[3];
        UNROLL_ON_GPU
        for (int k = 0; k < 3; k++)
            if (k == 0 || converts)
                spans[k] =
                    from_file(shape, strided_span(from + (converts ? k - square.plane_index : 0),
                                                  packing.channels, count));
        ALIGNED(pixel16, picture + sample_index(plane, x, y)) =
            converts ? convert_colour(to_planes[square.plane_index], spans[0], spans[1], spans[2])
                     : spans[0];
    }
    shrink_square(rows, shape, square, picture + sample_index(plane, square.x, square.y),
                  plane.stride, pyramid);
    if (nodes)
        measure_square(sums, squares, square, picture, nodes);
    LOCAL_BARRIER();
}

/* compare: the squared error of each square, in the file's own channels.
 * Work-group: a square, by spans. */
__kernel void compare(struct frac_shape shape, struct frac_packing packing,
                      __global const pixel *packed, __global const pixel *picture,
                      __global long *errors)
{
    SHARED int low, high; /* a work-group has no atomic sums of 64 bits */
    TAKE_SQUARE(square, shape);
    FOR_WORK_GROUP (i, 1)
        low = high = 0;
    LOCAL_BARRIER();
    wide8 squares = 0;
    FOR_WORK_GROUP (i, 64) {
        const int x = square.x + i % 2 * 16, y = square.y + i / 2;
        const int count = LESSER(square.plane.visible_width - x, 16);
        if (count <= 0 || y >= square.plane.visible_height)
            continue;
        __global const pixel *from = packed + packed_index(shape, packing, square, x, y);
        const pixel16 wanted = strided_span(from, packing.channels, count);
        diff16 counts = PLACES < (diff)count;
        if (packing.has_matte)
            counts &= widened(strided_span(from + packing.channels - 1 - square.plane_index,
                                           packing.channels, count)) != (diff)0;
        const pixel16 got = to_file(shape, channel_span(shape, picture, packing, square, x, y));
        const pixel least = DEEP ? shape.least : 0;
        const diff16 differences = (widened(got - least) - widened(wanted - least)) & counts;
        squares += pair_products(differences, differences);
    }
    const wide error = total8(squares);
    ATOMIC_ADD(low, DEEP ? (int)error & 0xffffff : (int)error);
    if (DEEP)
        ATOMIC_ADD(high, (int)(error >> 24));
    LOCAL_BARRIER();
    FOR_WORK_GROUP (i, 1)
        errors[square.index] = ((long)high << 24) + low;
    LOCAL_BARRIER();
}
