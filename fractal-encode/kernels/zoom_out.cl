/* zoom_out.cl: from the grid of a level to any that is no finer, by means over areas.
 *
 * One kernel shortens the columns and writes them as rows, so running it twice does both axes. */
#include "vectors.cl"
#include "square.cl"

struct columns {
    __global const uchar *from;
    int stride, length; /* in samples */
};

INLINE int16 row_at(struct columns columns, int y)
{
    return CONVERT(int16,
                   run_at(columns.from + BOUNDED(y, 0, columns.length - 1) * columns.stride));
}

/* A sample of a coarse grid stands for several that are not alike. Its neighbours give their slope,
 * by which the part before a place, in 256ths, has this much less than its share of the sum. */
INLINE int16 shortfall(struct columns columns, int place, int width)
{
    const int part = place & 255, y = place >> 8;
    return (row_at(columns, y + 1) - row_at(columns, y - 1)) * (64 * part * (256 - part) / width);
}

/* 65536 times the means between two places. The weights add up to just that. */
INLINE int16 means_between(struct columns columns, int top, int bottom, bool has_slopes)
{
    const int width = bottom - top;
    int16 sum = 0;
    NO_UNROLL
    for (int y = top >> 8, given = 0; 256 * y < bottom; y++) {
        const int due = 65536L * (LESSER(256 * y + 256, bottom) - top) / width;
        sum += (due - given) * row_at(columns, y);
        given = due;
    }
    if (has_slopes && (top | bottom) & 255)
        sum += shortfall(columns, top, width) - shortfall(columns, bottom, width);
    return sum;
}

/* zoom_out: the first pass rounds halves up and the second down, which leaves no bias.
 * Work-items: see ALONG_ROW, over the new samples of a strip of 16 columns. */
__kernel void zoom_out(struct shape shape, struct shape zoomed_shape, int level, int is_second,
                       __global const uchar *from, __global uchar *to)
{
    const int index = get_global_id(2), x = 16 * get_global_id(1);
    const struct plane coded = plane_of(shape, index), zoomed = plane_of(zoomed_shape, index);
    const struct plane coarse = plane_at_level(coded, level);
    const struct plane between = { .visible_width = zoomed.visible_height,
                                   .visible_height = coarse.visible_width,
                                   .stride = zoomed.rows,
                                   .start =
                                       index * turned_plane_samples(shape, zoomed_shape, level) };
    const struct plane source = is_second ? between : coarse, target = is_second ? zoomed : between;
    const struct columns columns = { from + source.start + x, source.stride,
                                     source.visible_height };
    const long length = (is_second ? coded.visible_width : coded.visible_height) << (8 - level);
    const int count = target.visible_width, rows = LESSER(source.visible_width - x, 16);
    if (rows <= 0)
        return;
    ALONG_ROW (y, count, 1) {
        const int16 sum =
            means_between(columns, y * length / count, (y + 1) * length / count, level > 0);
        const uchar16 means = narrowed(CONVERT(short16, (sum + 32768 - is_second) >> 16));
        UNROLL_BY_4
        for (int i = 0; i < rows; i++)
            to[sample_index(target, y, x + i)] = LANE(const uchar, means, i);
    }
}
