/* zoom.cl: the code on another grid. Places are in 256ths of a sample of the coded grid.
 *
 * The maps hold at any size, so they are iterated on the new grid itself. The residual and the
 * filters hold only for whole samples of the coded grid, where they set the picture's mean over
 * each sample. They enter as the smooth correction that brings the iterate to those means. */
struct grids {
    struct plane coded, zoomed;
    int2 to_coded, to_zoomed; /* ratios of the sides, in 65536ths */
};

INLINE int ratio(int above, int below)
{
    return (((long)above << 16) + below / 2) / below;
}

INLINE struct grids grids_of(struct shape shape, struct shape zoomed_shape)
{
    const struct plane coded = plane_of(shape, get_global_id(2));
    const struct plane zoomed = plane_of(zoomed_shape, get_global_id(2));
    const struct grids grids = { coded, zoomed,
                                 (int2)(ratio(coded.visible_width, zoomed.visible_width),
                                        ratio(coded.visible_height, zoomed.visible_height)),
                                 (int2)(ratio(zoomed.visible_width, coded.visible_width),
                                        ratio(zoomed.visible_height, coded.visible_height)) };
    return grids;
}

INLINE int2 centre_of(struct grids grids, int x, int y)
{
    return (int2)((2L * x + 1) * grids.to_coded.x >> 9, (2L * y + 1) * grids.to_coded.y >> 9);
}

/* Four times a zoomed picture's value at a place. */
INLINE int value_at(__global const uchar *picture, struct grids grids, int2 place)
{
    const struct plane plane = grids.zoomed;
    const int u = BOUNDED(((long)place.x * grids.to_zoomed.x >> 16) - 128, 0L,
                          256L * (plane.visible_width - 1));
    const int v = BOUNDED(((long)place.y * grids.to_zoomed.y >> 16) - 128, 0L,
                          256L * (plane.visible_height - 1));
    const int across = u & 255, down = v & 255, right = across > 0;
    __global const uchar *above = picture + sample_index(plane, u >> 8, v >> 8);
    __global const uchar *below = above + (down > 0 ? plane.stride : 0);
    return ((above[0] * (256 - across) + above[right] * across) * (256 - down) +
            (below[0] * (256 - across) + below[right] * across) * down + 8192) >>
           14;
}

/* Four times what the block of the cell at `corner` gives at a place in or beside it. */
INLINE int block_value(struct shape shape, struct grids grids, __global const struct cell *cells,
                       __global const short *centres, __global const uchar *from, int2 corner,
                       int2 place)
{
    const int index = cell_index(grids.coded, corner.x, corner.y);
    const struct cell cell = cells[index];
    if (mode_of(cell) == MODE_FLAT)
        return 4 * cell.mean;
    if (mode_of(cell) == MODE_MOTION)
        return value_at(
            from, grids,
            place + 64 * vector_of(cells, shape, get_global_id(2), cell, corner.x, corner.y));
    const int side = CELL << size_of(cell);
    const int2 inside = place - 256 * (corner & -side);
    const int2 source =
        256 * (int2)(cell.x, cell.y) + turned_place(inside.x, inside.y, 256 * side, cell.turn);
    /* Nothing has checked the domain's detail against the scene. At three quarters of the scale, it
     * adds to the PSNR; at all of it, it takes away. */
    const int deviation = value_at(from, grids, 2 * source) - centres[index];
    return 4 * cell.mean + (3 * cell.scale * deviation >> 6);
}

/* zoom_maps: applies the maps to `from`. In place of deblocking, the blocks of the four nearest
 * cells are blended. Work-items: see ALONG_ROW, over the zoomed picture. */
__kernel void zoom_maps(struct shape shape, struct shape zoomed_shape,
                        __global const struct cell *cells, __global const short *centres,
                        __global const uchar *from, __global uchar *to)
{
    const struct grids grids = grids_of(shape, zoomed_shape);
    const int y = get_global_id(1);
    if (y >= grids.zoomed.visible_height)
        return;
    const int2 last = (int2)(grids.coded.width, grids.coded.height) - CELL;
    ALONG_ROW (x, grids.zoomed.visible_width, 1) {
        const int2 place = centre_of(grids, x, y), between = BOUNDED(place - 512, 0, 256 * last);
        const int2 corner = (between >> 10) * CELL, part = between & 1023;
        int sum = 0;
        UNROLL_ON_GPU
        for (int i = 0; i < 4; i++) {
            const int weight =
                (i % 2 ? part.x : 1024 - part.x) * (i / 2 ? part.y : 1024 - part.y) >> 8;
            if (weight > 0)
                sum += weight * block_value(shape, grids, cells, centres, from,
                                            corner + CELL * (int2)(i % 2, i / 2), place);
        }
        to[sample_index(grids.zoomed, x, y)] = BOUNDED((sum + 8192) >> 14, 0, 255);
    }
}

/* Sixteen times the mean of `from` over sample (x, y) of a grid that covers the same area. */
INLINE int area_mean(__global const uchar *picture, struct plane from, struct plane to, int x,
                     int y)
{
    const int left = 256L * x * from.visible_width / to.visible_width;
    const int right = 256L * (x + 1) * from.visible_width / to.visible_width;
    const int top = 256L * y * from.visible_height / to.visible_height;
    const int bottom = 256L * (y + 1) * from.visible_height / to.visible_height;
    long sum = 0;
    for (int v = top >> 8; 256 * v < bottom; v++) {
        int row = 0;
        for (int u = left >> 8; 256 * u < right; u++)
            row += (LESSER(256 * u + 256, right) - GREATER(256 * u, left)) *
                   picture[sample_index(from, u, v)];
        sum += (long)row * (LESSER(256 * v + 256, bottom) - GREATER(256 * v, top));
    }
    const long area = (long)(right - left) * (bottom - top);
    return (16 * sum + area / 2) / area;
}

/* zoom_out: a coarser grid needs nothing but those means. Work-items: over the zoomed picture. */
__kernel void zoom_out(struct shape shape, struct shape zoomed_shape, __global const uchar *picture,
                       __global uchar *to)
{
    const struct grids grids = grids_of(shape, zoomed_shape);
    const int y = get_global_id(1);
    if (y < grids.zoomed.visible_height)
        ALONG_ROW (x, grids.zoomed.visible_width, 1)
            to[sample_index(grids.zoomed, x, y)] =
                (area_mean(picture, grids.coded, grids.zoomed, x, y) + 8) >> 4;
}

/* zoom_miss: in sixteenths, how far `iterate` is below the means; a null one counts as zero.
 * Work-items: over the coded picture. */
__kernel void zoom_miss(struct shape shape, struct shape zoomed_shape,
                        __global const uchar *picture, __global const uchar *iterate,
                        __global short *misses)
{
    const struct grids grids = grids_of(shape, zoomed_shape);
    const int y = get_global_id(1);
    if (y < grids.coded.visible_height)
        ALONG_ROW (x, grids.coded.visible_width, 1)
            misses[sample_index(grids.coded, x, y)] =
                16 * picture[sample_index(grids.coded, x, y)] -
                (iterate ? area_mean(iterate, grids.zoomed, grids.coded, x, y) : 0);
}

/* The weights, in 256ths, of a cubic with a = -3/4, whose overshoot makes up for taking means. */
INLINE int4 cubic_weights(int t)
{
    const int s = 256 - t, outer_left = -3 * t * s * s >> 18, outer_right = -3 * t * t * s >> 18;
    const int left = 256 + ((5 * t - 9 * 256) * t * t >> 18);
    return (int4)(outer_left, left, 256 - outer_left - left - outer_right, outer_right);
}

/* zoom_correct: to = iterate + the misses. Work-items: over the zoomed picture. */
__kernel void zoom_correct(struct shape shape, struct shape zoomed_shape,
                           __global const short *misses, __global const uchar *iterate,
                           __global uchar *to)
{
    const struct grids grids = grids_of(shape, zoomed_shape);
    const int y = get_global_id(1);
    if (y >= grids.zoomed.visible_height)
        return;
    ALONG_ROW (x, grids.zoomed.visible_width, 1) {
        const int2 place = centre_of(grids, x, y) - 128;
        const int4 taps = (int4)(-1, 0, 1, 2);
        const int4 columns = BOUNDED((place.x >> 8) + taps, 0, grids.coded.visible_width - 1);
        const int4 rows = BOUNDED((place.y >> 8) + taps, 0, grids.coded.visible_height - 1);
        const int4 down = cubic_weights(place.y & 255);
        int4 sums = 0;
        UNROLL
        for (int i = 0; i < 4; i++) {
            __global const short *row =
                misses + sample_index(grids.coded, 0, LANE(const int, rows, i));
            sums += LANE(const int, down, i) *
                    (int4)(row[columns.s0], row[columns.s1], row[columns.s2], row[columns.s3]);
        }
        const int at = sample_index(grids.zoomed, x, y);
        const int miss = (total4(sums * cubic_weights(place.x & 255)) + (1 << 19)) >> 20;
        to[at] = BOUNDED((iterate ? iterate[at] : 0) + miss, 0, 255);
    }
}
