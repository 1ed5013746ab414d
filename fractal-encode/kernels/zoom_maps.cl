/* zoom_maps.cl: one application of the maps on the zoomed grid.
 *
 * In place of deblocking, the blocks of the four nearest cells are blended. A patch is the area
 * between the centres of four cells, and is taken 4x4 zoomed samples at a time. */
#include "follow.cl"
#include "vectors.cl"
#include "square.cl"
#include "zoom.cl"

/* Four times a zoomed picture's values at places that are (u, v) from `origin`. */
INLINE int16 values_at(__global const uchar *picture, struct grids grids, int2 origin, int16 u,
                       int16 v)
{
    const struct plane plane = grids.zoomed;
    const int2 start =
        (int2)((long)origin.x * grids.to_zoomed.x >> 16, (long)origin.y * grids.to_zoomed.y >> 16) -
        128;
    u = BOUNDED(start.x + (u * (grids.to_zoomed.x >> 4) >> 12), (int16)0,
                (int16)(256 * (plane.visible_width - 1)));
    v = BOUNDED(start.y + (v * (grids.to_zoomed.y >> 4) >> 12), (int16)0,
                (int16)(256 * (plane.visible_height - 1)));
    const int16 across = u & 255, down = v & 255, at = (v >> 8) * plane.stride + (u >> 8);
    const int16 above = pairs_at(picture + plane.start, at);
    const int16 below = pairs_at(picture + plane.start, down > 0 ? at + plane.stride : at);
    const int16 upper = (above & 255) * (256 - across) + (above >> 8 & 255) * across;
    const int16 lower = (below & 255) * (256 - across) + (below >> 8 & 255) * across;
    return (upper * (256 - down) + lower * down + 8192) >> 14;
}

/* Four times what the block of the cell at `corner` gives at places (u, v) from that corner. */
INLINE int16 block_values(struct shape shape, struct grids grids, __global const struct cell *cells,
                          __global const short *centres, __global const uchar *from, int2 corner,
                          int16 u, int16 v)
{
    const int index = cell_index(grids.coded, corner.x, corner.y);
    const struct cell cell = cells[index];
    const int side = CELL << size_of(cell);
    if (mode_of(cell) == MODE_FLAT)
        return 4 * cell.mean;
    int2 origin =
        256 * corner + 64 * vector_of(cells, shape, get_global_id(2), cell, corner.x, corner.y);
    if (mode_of(cell) == MODE_FRACTAL) {
        const int16 x = cell.turn & TRANSPOSE ? v : u, y = cell.turn & TRANSPOSE ? u : v;
        origin =
            512 * ((int2)(cell.x, cell.y) +
                   turned_place(corner.x & (side - 1), corner.y & (side - 1), side, cell.turn));
        u = x * (cell.turn & MIRROR_X ? -2 : 2);
        v = y * (cell.turn & MIRROR_Y ? -2 : 2);
    }
    const int16 values = values_at(from, grids, origin, u, v);
    /* Nothing has checked a domain's detail against the scene. At three quarters of the scale it
     * adds to the PSNR; at all of it, it takes away. */
    return mode_of(cell) == MODE_MOTION
               ? values
               : 4 * cell.mean + (3 * cell.scale * (values - centres[index]) >> 6);
}

INLINE int first_sample_of(int patch, int to_zoomed, int length)
{
    return BOUNDED(((long)(CELL * patch - CELL / 2) * to_zoomed + 32768) >> 16, 0L, (long)length);
}

/* A patch along one axis: its first zoomed sample, the one after its last, and the corners of its
 * two cells, which are the same one at the plane's edges. */
INLINE int4 patch_side(int patch, int coded_length, int to_zoomed, int length)
{
    return (int4)(first_sample_of(patch, to_zoomed, length),
                  CELL * patch == coded_length ? length
                                               : first_sample_of(patch + 1, to_zoomed, length),
                  GREATER(CELL * (patch - 1), 0), LESSER(CELL * patch, coded_length - CELL));
}

/* Whether the second cell of a side is in the block of the first. A moving
 * block of a later plane has a vector for each cell. */
INLINE bool is_one_block(struct cell cell, int4 side)
{
    return side.z == side.w || ((side.w & ((CELL << size_of(cell)) - 1)) &&
                                (mode_of(cell) != MODE_MOTION || get_global_id(2) == 0));
}

/* zoom_maps: applies the maps to `from`. Work-items: see ALONG_ROW, over the patches. */
__kernel void zoom_maps(struct shape shape, struct shape zoomed_shape,
                        __global const struct cell *cells, __global const short *centres,
                        __global const uchar *from, __global uchar *to)
{
    const struct grids grids = grids_of(shape, zoomed_shape);
    const struct plane coded = grids.coded, zoomed = grids.zoomed;
    const int16 places = CONVERT(int16, PLACES);
    if (get_global_id(1) > coded.height / CELL)
        return;
    const int4 rows =
        patch_side(get_global_id(1), coded.height, grids.to_zoomed.y, zoomed.visible_height);
    ALONG_ROW (patch, coded.width / CELL + 1, 1) {
        const int4 columns =
            patch_side(patch, coded.width, grids.to_zoomed.x, zoomed.visible_width);
        const struct cell first = cells[cell_index(coded, columns.z, rows.z)];
        const bool is_whole = is_one_block(first, columns) && is_one_block(first, rows);
        for (int y = rows.x; y < rows.y; y += 4) {
            for (int x = columns.x; x < columns.y; x += 4) {
                const int16 u = centres_from(x, places & 3, grids.to_coded.x) - 256 * columns.z;
                const int16 v = centres_from(y, places >> 2, grids.to_coded.y) - 256 * rows.z;
                const int16 right = is_whole ? (int16)0 : BOUNDED(u - 512, (int16)0, (int16)1024);
                const int16 down = is_whole ? (int16)0 : BOUNDED(v - 512, (int16)0, (int16)1024);
                int16 sum = 8192;
                NO_UNROLL
                for (int i = 0; i < (is_whole ? 1 : 4); i++) {
                    const int2 corner =
                        (int2)(i & 1 ? columns.w : columns.z, i & 2 ? rows.w : rows.z);
                    const int16 weight =
                        (i & 1 ? right : 1024 - right) * (i & 2 ? down : 1024 - down) >> 8;
                    sum += weight * block_values(shape, grids, cells, centres, from, corner,
                                                 u - 256 * (corner.x - columns.z),
                                                 v - 256 * (corner.y - rows.z));
                }
                const uchar16 samples = narrowed(CONVERT(short16, sum >> 14));
                UNROLL
                for (int i = 0; i < 16; i++)
                    if (x + i % 4 < columns.y && y + i / 4 < rows.y)
                        to[sample_index(zoomed, x + i % 4, y + i / 4)] =
                            LANE(const uchar, samples, i);
            }
        }
    }
}
