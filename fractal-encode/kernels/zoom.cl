/* zoom.cl: the code on a finer grid. Places are in 256ths of a sample of the coded grid.
 *
 * The maps hold at any size, so they are iterated on the new grid itself. The residual and the
 * filters hold only for whole samples of the coded grid, where they set the picture's mean over
 * each sample. They enter as the smooth correction that brings the iterate to those means. */
#include "vectors.cl"
#include "square.cl"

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

/* Sixteen times the mean of a plane over sample (x, y) of another grid on the same area. */
INLINE int area_mean(__global const uchar *picture, struct plane plane, int2 ratio, int x, int y)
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
                (iterate ? area_mean(iterate, grids.zoomed, grids.to_zoomed, x, y) : 0);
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

/* zoom_correct: to = iterate + the misses. Work-items: over the runs of the zoomed picture. A run
 * lies on up to 20 coded columns, which are filtered downwards first. */
__kernel void zoom_correct(struct shape shape, struct shape zoomed_shape,
                           __global const short *misses, __global const uchar *iterate,
                           __global uchar *to)
{
    const struct grids grids = grids_of(shape, zoomed_shape);
    const int y = get_global_id(1), v = centre_of(y, grids.to_coded.y) - 128;
    const int last = grids.coded.visible_width - 1;
    if (y >= grids.zoomed.visible_height)
        return;
    int16 down[4], across[4];
    cubic_weights(down, v & 255);
    ALONG_ROW (run, (grids.zoomed.visible_width + 15) / 16, 1) {
        const int16 u = centres_from(16 * run, CONVERT(int16, PLACES), grids.to_coded.x) - 128;
        const int first = BOUNDED((u.s0 >> 8) - 1, 0, last);
        int16 columns[2] = { 0, 0 }, sum = 1 << 19;
        UNROLL
        for (int i = 0; i < 4; i++) {
            const int row = BOUNDED((v >> 8) - 1 + i, 0, grids.coded.visible_height - 1);
            __global const short *from = misses + sample_index(grids.coded, first, row);
            columns[0] += down[i] * CONVERT(int16, vload16(0, from));
            columns[1].lo += down[i].lo * CONVERT(int8, vload8(2, from));
        }
        cubic_weights(across, u & 255);
        UNROLL
        for (int i = 0; i < 4; i++)
            sum += across[i] *
                   picked(columns, BOUNDED((u >> 8) - 1 + i, (int16)0, (int16)last) - first);
        const int at = sample_index(grids.zoomed, 16 * run, y);
        const short16 base = iterate ? widened(ALIGNED(uchar16, iterate + at)) : (short16)0;
        ALIGNED(uchar16, to + at) = narrowed(base + CONVERT(short16, sum >> 20));
    }
}
