/* zoom_in.cl: the code on a finer grid. Places are in 256ths of a sample of the coded grid.
 *
 * The maps hold at any size, so they are iterated on the new grid itself. The residual and the
 * filters hold only for whole samples of the coded grid, where they set the picture's mean over
 * each sample. They enter as the smooth correction that brings the iterate to those means.
 *
 * A map that fits its block badly would draw its domain's strokes where the residual has wiped them
 * out. So its detail is weighted by how well it fits, and no sample may leave the range of the
 * coded samples around it. */
#include "fractal-encode/kernels/reference.cl"
#include "fractal-encode/kernels/square.cl"
#include "fractal-encode/kernels/vectors.cl"

/* What is known of each coded sample, in buffers of one picture each, end to end. */
enum { CORRECTIONS, LEAST, MOST, TRUST };

struct grids {
    struct frac_plane coded, zoomed;
    int2 to_coded, to_zoomed; /* ratios of the sides, in 65536ths */
};

INLINE int ratio(int above, int below)
{
    return (((long)above << 16) + below / 2) / below;
}

INLINE struct grids grids_of(struct frac_shape shape, struct frac_shape zoomed_shape)
{
    const struct frac_plane coded = plane_of(shape, get_global_id(2));
    const struct frac_plane zoomed = plane_of(zoomed_shape, get_global_id(2));
    const struct grids grids = { coded, zoomed,
                                 (int2)(ratio(coded.visible_width, zoomed.visible_width),
                                        ratio(coded.visible_height, zoomed.visible_height)),
                                 (int2)(ratio(zoomed.visible_width, coded.visible_width),
                                        ratio(zoomed.visible_height, coded.visible_height)) };
    return grids;
}

/* Where the centre of a zoomed sample is, along one axis. */
INLINE int centre_of(int index, int to_coded)
{
    return (2L * index + 1) * to_coded >> 9;
}

/* The same for samples up to 15 further on. */
INLINE int16 centres_from(int index, int16 offsets, int to_coded)
{
    return centre_of(index, to_coded) + (offsets * to_coded >> 8);
}

/* 16 times the mean of a plane over sample (x, y) of another grid on the same area. */
INLINE int area_mean(__global const pixel *picture, struct frac_plane plane, int2 ratio, int x,
                     int y)
{
    const int left = (long)x * ratio.x >> 8, top = (long)y * ratio.y >> 8;
    const int right = LESSER((x + 1L) * ratio.x >> 8, 256L * plane.visible_width);
    const int bottom = LESSER((y + 1L) * ratio.y >> 8, 256L * plane.visible_height);
    long sum = 0;
    NO_UNROLL
    for (int v = top >> 8; 256 * v < bottom; v++) {
        int row = 0;
        NO_UNROLL
        for (int u = left >> 8; 256 * u < right; u++)
            row += (LESSER(256 * u + 256, right) - GREATER(256 * u, left)) *
                   picture[sample_index(plane, u, v)];
        sum += (long)row * (LESSER(256 * v + 256, bottom) - GREATER(256 * v, top));
    }
    const long area = GREATER((long)(right - left) * (bottom - top), 1L);
    return (16 * sum + area / 2) / area;
}

/* zoom_error: in sixteenths, how far `iterate` is below the means; a null one counts as zero.
 * Work-items: over the coded picture. */
__kernel void zoom_error(struct frac_shape shape, struct frac_shape zoomed_shape,
                         __global const pixel *picture, __global const pixel *iterate,
                         __global diff *corrections)
{
    const struct grids grids = grids_of(shape, zoomed_shape);
    const int y = get_global_id(1);
    if (y < grids.coded.visible_height)
        ALONG_ROW (x, grids.coded.visible_width, 1)
            corrections[sample_index(grids.coded, x, y)] =
                16 * picture[sample_index(grids.coded, x, y)] -
                (iterate ? area_mean(iterate, grids.zoomed, grids.to_zoomed, x, y) : 0);
}

/* A span of corrections, extended by repeating those at the edges. */
INLINE int16 corrections_at(__global const diff *corrections, struct frac_plane plane, int x, int y)
{
    corrections += sample_index(plane, 0, BOUNDED(y, 0, plane.height - 1));
    if (x >= 0 && x + 16 <= plane.width)
        return CONVERT(int16, vload16(0, corrections + x));
    int16 span;
    UNROLL
    for (int i = 0; i < 16; i++)
        LANE(int, span, i) = corrections[BOUNDED(x + i, 0, plane.width - 1)];
    return span;
}

/* zoom_limits: the least and the most of each 3x3 samples, moved apart by `slack` eighths of their
 * distance. With `has_maps`, also the trust in the maps, in 256ths: 1 - (the detail that they miss
 * there / the detail that there is)^2, where detail is the size of the Laplacian. Work-items: over
 * the spans of the coded picture. */
__kernel void zoom_limits(struct frac_shape shape, struct frac_shape zoomed_shape,
                          __global const pixel *picture, int has_maps, int slack,
                          __global diff *fields)
{
    struct frac_plane plane = plane_of(shape, get_global_id(2));
    plane.width = plane.visible_width;
    plane.height = plane.visible_height;
    const int y = get_global_id(1), samples = picture_samples(shape);
    if (y >= plane.height)
        return;
    ALONG_ROW (span, (plane.width + 15) / 16, 1) {
        diff16 least = MOST_PIXEL, most = 0;
        int16 missed = 0, detail = 1;
        NO_UNROLL
        for (int i = 0; i < 9; i++) {
            const int u = 16 * span + i % 3 - 1, v = y + i / 3 - 1;
            const diff16 centre = extended_span_at(picture, plane, u, v);
            least = LESSER(least, centre);
            most = GREATER(most, centre);
            if (!has_maps)
                continue;
            int16 curve = 4 * CONVERT(int16, centre),
                  missed_curve = 4 * corrections_at(fields, plane, u, v);
            NO_UNROLL
            for (int k = 1; k < 9; k += 2) {
                const int2 at = (int2)(u + k % 3 - 1, v + k / 3 - 1);
                curve -= CONVERT(int16, extended_span_at(picture, plane, at.x, at.y));
                missed_curve -= corrections_at(fields, plane, at.x, at.y);
            }
            detail += MAGNITUDE(int16, curve);
            missed += MAGNITUDE(int16, missed_curve);
        }
        __global diff *to = fields + sample_index(plane, 16 * span, y);
        const diff16 margin = (most - least) * (diff)slack >> 3;
        ALIGNED(diff16, to + LEAST * samples) = GREATER(least - margin, (diff16)0);
        ALIGNED(diff16, to + MOST * samples) = LESSER(most + margin, (diff16)MOST_PIXEL);
        if (has_maps) {
            const int16 share = LESSER(missed / detail, (int16)16);
            ALIGNED(diff16, to + TRUST * samples) = CONVERT(diff16, 256 - share * share);
        }
    }
}

/* A field along a span that lies at `u` and `v`, from the coded column `first` on. */
INLINE int16 bilinear(__global const diff *field, struct frac_plane plane, int first, int16 u,
                      int v)
{
    const int last = plane.visible_width - 1, bottom = plane.visible_height - 1;
    int16 columns[2] = { 128, 128 };
    UNROLL
    for (int i = 0; i < 2; i++) {
        __global const diff *from =
            field + sample_index(plane, first, BOUNDED((v >> 8) + i, 0, bottom));
        const int weight = i ? v & 255 : 256 - (v & 255);
        columns[0] += weight * CONVERT(int16, vload16(0, from));
        columns[1].lo += weight * CONVERT(int8, vload8(2, from));
    }
    columns[0] >>= 8;
    columns[1] >>= 8;
    const int16 left = table_lookup(columns, BOUNDED(u >> 8, (int16)0, (int16)last) - first);
    const int16 right = table_lookup(columns, LESSER((u >> 8) + 1, (int16)last) - first);
    return left + (((right - left) * (u & 255) + 128) >> 8);
}

/* The weights, in 256ths, of a cubic with a = -3/4, whose overshoot makes up for taking means. */
INLINE void cubic_weights(int16 weights[4], int16 t)
{
    const int16 s = 256 - t;
    weights[0] = -3 * t * s * s >> 18;
    weights[1] = 256 + ((5 * t - 9 * 256) * t * t >> 18);
    weights[3] = -3 * t * t * s >> 18;
    weights[2] = 256 - weights[0] - weights[1] - weights[3];
}

/* zoom_correct: to = iterate + the corrections, within the limits. With `has_maps`, `to` goes only
 * as far towards that as they are trusted. Work-items: over the spans of the zoomed picture. A
 * span lies on up to 20 coded columns, which are filtered downwards first. */
__kernel void zoom_correct(struct frac_shape shape, struct frac_shape zoomed_shape,
                           __global const diff *fields, __global const pixel *iterate, int has_maps,
                           __global pixel *to)
{
    const struct grids grids = grids_of(shape, zoomed_shape);
    const int y = get_global_id(1), v = centre_of(y, grids.to_coded.y) - 128;
    const int last = grids.coded.visible_width - 1;
    if (y >= grids.zoomed.visible_height)
        return;
    int16 down[4], across[4];
    cubic_weights(down, v & 255);
    ALONG_ROW (span, (grids.zoomed.visible_width + 15) / 16, 1) {
        const int16 u = centres_from(16 * span, CONVERT(int16, PLACES), grids.to_coded.x) - 128;
        const int first = BOUNDED((u.s0 >> 8) - 1, 0, last);
        int16 columns[2] = { 0, 0 };
        wide16 sum = 1 << 19;
        UNROLL
        for (int i = 0; i < 4; i++) {
            const int row = BOUNDED((v >> 8) - 1 + i, 0, grids.coded.visible_height - 1);
            __global const diff *from = fields + sample_index(grids.coded, first, row);
            columns[0] += down[i] * CONVERT(int16, vload16(0, from));
            columns[1].lo += down[i].lo * CONVERT(int8, vload8(2, from));
        }
        cubic_weights(across, u & 255);
        UNROLL
        for (int i = 0; i < 4; i++)
            sum += CONVERT(wide16, across[i]) *
                   CONVERT(wide16,
                           table_lookup(columns,
                                        BOUNDED((u >> 8) - 1 + i, (int16)0, (int16)last) - first));
        const int at = sample_index(grids.zoomed, 16 * span, y);
        const diff16 base = iterate ? widened(ALIGNED(pixel16, iterate + at)) : (diff16)0;
        const int samples = picture_samples(shape);
        int16 value = CONVERT(int16, base) + CONVERT(int16, sum >> 20);
        if (has_maps) {
            const int16 before = CONVERT(int16, ALIGNED(pixel16, to + at));
            const int16 trust = bilinear(fields + TRUST * samples, grids.coded, first, u, v);
            value = before + (((value - before) * trust + 128) >> 8);
        }
        const int16 least = bilinear(fields + LEAST * samples, grids.coded, first, u, v);
        const int16 most = bilinear(fields + MOST * samples, grids.coded, first, u, v);
        ALIGNED(pixel16, to + at) = CONVERT(pixel16, BOUNDED(value, least, most));
    }
}

/* Four times a zoomed picture's values at places that are (u, v) from `origin`. */
INLINE int16 values_at(__global const pixel *picture, struct grids grids, int2 origin, int16 u,
                       int16 v)
{
    const struct frac_plane plane = grids.zoomed;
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
    const int16 upper =
        (above & MOST_PIXEL) * (256 - across) + (above >> DEPTH & MOST_PIXEL) * across;
    const int16 lower =
        (below & MOST_PIXEL) * (256 - across) + (below >> DEPTH & MOST_PIXEL) * across;
    return CONVERT(int16, (as_uint16(upper) * as_uint16(256 - down) +
                           as_uint16(lower) * as_uint16(down) + 8192) >>
                              14);
}

/* What blocks are made from, on the zoomed grid. A key picture has only `earlier`: itself. */
struct block_sources {
    struct frac_shape shape;
    __global const struct frac_cell *cells;
    __global const diff *centres;
    __global const pixel *earlier, *later;
    int2 contrasts, offsets; /* of their fades in this plane */
};

INLINE int16 faded_values(const struct block_sources *from, struct grids grids, int side,
                          int2 origin, int16 u, int16 v)
{
    const int middle = 2 << DEPTH;
    const int16 values = values_at(side ? from->later : from->earlier, grids, origin, u, v);
    return ((values - middle) * (side ? from->contrasts.y : from->contrasts.x) >> 6) + middle +
           4 * (side ? from->offsets.y : from->offsets.x);
}

/* Four times what the block of the cell at `corner` gives at places (u, v) from that corner. */
INLINE int16 block_values(const struct block_sources *from, struct grids grids, int2 corner,
                          int16 u, int16 v)
{
    const int index = cell_index(grids.coded, corner.x, corner.y);
    struct frac_cell cell = from->cells[index];
    if (mode_of(cell) == MODE_MOTION) {
        int2 shift = 0;
        if (get_global_id(2) > 0) {
            follow_first_plane(&cell, from->cells, from->shape, from->later != 0, corner.x,
                               corner.y);
            shift = (int2)(from->shape.shift_x, from->shape.shift_y);
        }
        int16 sum = 0;
        NO_UNROLL
        for (int side = EARLIER; side <= LATER; side++)
            if (uses_side(cell, side))
                sum += faded_values(from, grids, side,
                                    256 * corner + 64 * plane_vector(cell, side, shift), u, v);
        return sides_of(cell) == BOTH_SIDES ? sum >> 1 : sum;
    }
    if (mode_of(cell) == MODE_FLAT)
        return 4 * cell.mean;
    const int side = CELL << size_of(cell), isometry = isometry_of(cell);
    const int2 inside =
        isometry_place(corner.x & (side - 1), corner.y & (side - 1), side, isometry);
    const int16 values =
        faded_values(from, grids, EARLIER, 512 * ((int2)(cell.x, cell.y) + inside),
                     (isometry & TRANSPOSE ? v : u) * (isometry & MIRROR_X ? -2 : 2),
                     (isometry & TRANSPOSE ? u : v) * (isometry & MIRROR_Y ? -2 : 2));
    /* Nothing has checked a domain's detail against the scene. At three quarters of the scale it
     * adds to the PSNR; at all of it, it takes away. */
    return 4 * cell.mean + (3 * cell.scale * (values - from->centres[index]) >> 6);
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
INLINE bool is_one_block(struct frac_cell cell, int4 side)
{
    return side.z == side.w || ((side.w & ((CELL << size_of(cell)) - 1)) &&
                                (mode_of(cell) != MODE_MOTION || get_global_id(2) == 0));
}

/* zoom_maps: applies the maps and the motion once. In place of deblocking, the blocks of the four
 * nearest cells are blended. A patch is the area between the centres of four cells, and is taken
 * 4x4 zoomed samples at a time. Work-items: see ALONG_ROW, over the patches. */
__kernel void zoom_maps(struct frac_shape shape, struct frac_shape zoomed_shape,
                        __global const struct frac_cell *cells, __global const diff *centres,
                        __global const pixel *earlier, __global const pixel *later,
                        struct frac_fade earlier_fade, struct frac_fade later_fade,
                        __global pixel *to)
{
    struct block_sources from = { shape, cells, centres, earlier, later, (int2)64, (int2)0 };
    UNROLL /* Mesa's compiler crashes on an argument that is indexed by a variable */
    for (int i = 0; i < MOST_PLANES; i++) {
        const int is_own = i == get_global_id(2);
        from.contrasts +=
            is_own * (int2)(earlier_fade.contrast_change[i], later_fade.contrast_change[i]);
        from.offsets += is_own * (int2)(earlier_fade.offset[i], later_fade.offset[i]);
    }
    const struct grids grids = grids_of(shape, zoomed_shape);
    const struct frac_plane coded = grids.coded, zoomed = grids.zoomed;
    const int16 places = CONVERT(int16, PLACES);
    if (get_global_id(1) > coded.height / CELL)
        return;
    const int4 rows =
        patch_side(get_global_id(1), coded.height, grids.to_zoomed.y, zoomed.visible_height);
    ALONG_ROW (patch, coded.width / CELL + 1, 1) {
        const int4 columns =
            patch_side(patch, coded.width, grids.to_zoomed.x, zoomed.visible_width);
        const struct frac_cell first = cells[cell_index(coded, columns.z, rows.z)];
        const bool is_whole = is_one_block(first, columns) && is_one_block(first, rows);
        for (int y = rows.x; y < rows.y; y += 4) {
            for (int x = columns.x; x < columns.y; x += 4) {
                const int16 u = centres_from(x, places & 3, grids.to_coded.x) - 256 * columns.z;
                const int16 v = centres_from(y, places >> 2, grids.to_coded.y) - 256 * rows.z;
                const int16 right = is_whole ? (int16)0 : BOUNDED(u - 512, (int16)0, (int16)1024);
                const int16 down = is_whole ? (int16)0 : BOUNDED(v - 512, (int16)0, (int16)1024);
                wide16 sum = 8192;
                NO_UNROLL
                for (int i = 0; i < (is_whole ? 1 : 4); i++) {
                    const int2 corner =
                        (int2)(i & 1 ? columns.w : columns.z, i & 2 ? rows.w : rows.z);
                    const int16 weight =
                        (i & 1 ? right : 1024 - right) * (i & 2 ? down : 1024 - down) >> 8;
                    sum += CONVERT(wide16, weight) *
                           CONVERT(wide16, block_values(&from, grids, corner,
                                                        u - 256 * (corner.x - columns.z),
                                                        v - 256 * (corner.y - rows.z)));
                }
                const pixel16 samples = narrowed(CONVERT(diff16, sum >> 14));
                UNROLL
                for (int i = 0; i < 16; i++)
                    if (x + i % 4 < columns.y && y + i / 4 < rows.y)
                        to[sample_index(zoomed, x + i % 4, y + i / 4)] =
                            LANE(const pixel, samples, i);
            }
        }
    }
}
