/* packing.cl: between a file's samples and planes. RGB is coded as its mean, red minus blue, and
 * green minus both. These axes are at right angles, so an error on one costs nothing on the others.
 */
#include "square.cl"
#include "vectors.cl"

/* Where a plane's sample is in the file's arrangement. */
INLINE int packed_index(struct frac_shape shape, struct frac_packing packing, struct square square,
                        int x, int y)
{
    const struct frac_plane plane = square.plane;
    const int index = square.plane_index, place = y * plane.visible_width + x;
    if (packing.channels)
        return place * packing.channels + index;
    return place + (index ? shape.width * shape.height +
                                (index - 1) * plane.visible_width * plane.visible_height
                          : 0);
}

/* `count` samples that are `step` apart, and then the last one again. */
INLINE pixel16 strided_span(__global const pixel *samples, int step, int count)
{
    if (step <= 1 && count >= 16)
        return span_at(samples);
    pixel16 span;
    UNROLL
    for (int i = 0; i < 16; i++)
        LANE(pixel, span, i) = samples[LESSER(i, count - 1) * GREATER(step, 1)];
    return span;
}

/* Signed samples need nothing more, since these wrap around. */
INLINE pixel16 from_file(struct frac_shape shape, pixel16 samples)
{
    return DEEP ? min(samples - (pixel)shape.least, (pixel16)shape.span)
                      << (pixel)span_shift(shape.span)
                : samples;
}

INLINE pixel16 to_file(struct frac_shape shape, pixel16 samples)
{
    const pixel shift = span_shift(shape.span);
    return DEEP ? min(add_sat(samples, (pixel16)(1 << shift >> 1)) >> shift, (pixel16)shape.span) +
                      (pixel)shape.least
                : samples;
}

/* In 65536ths, each row followed by its offset at a depth of 8. */
__constant int4 to_planes[3] = { (int4)(21845, 21846, 21845, 0),
                                 (int4)(32768, 0, -32768, 128 * 65536),
                                 (int4)(-16384, 32768, -16384, 128 * 65536) };
/* For version 1, which has YCbCr, and for later ones. */
__constant int4 to_rgb[2][3] = {
    { (int4)(65536, 0, 91881, -128 * 91881), (int4)(65536, -22554, -46802, 128 * (22554 + 46802)),
      (int4)(65536, 116130, 0, -128 * 116130) },
    { (int4)(65536, 65536, -43691, -128 * (65536 - 43691)), (int4)(65536, 0, 87381, -128 * 87381),
      (int4)(65536, -65536, -43691, 128 * (65536 + 43691)) }
};

INLINE pixel16 convert_colour(int4 weights, pixel16 a, pixel16 b, pixel16 c)
{
    const wide16 sum = weights.s0 * CONVERT(wide16, a) + weights.s1 * CONVERT(wide16, b) +
                       weights.s2 * CONVERT(wide16, c) + (wide)weights.s3 * (1 << EXTRA_BITS);
    return narrowed(CONVERT(diff16, (sum + 32768) >> 16));
}

INLINE bool is_colour(struct frac_packing packing, struct square square)
{
    return packing.is_rgb && square.plane_index < 3;
}

/* A span of the channel that has the square's plane's number. */
INLINE pixel16 channel_span(struct frac_shape shape, __global const pixel *picture,
                            struct frac_packing packing, struct square square, int x, int y)
{
    const struct frac_plane plane = square.plane;
    if (!is_colour(packing, square))
        return ALIGNED(pixel16, picture + sample_index(plane, x, y));
    const int samples = plane.stride * plane.rows;
    picture += y * plane.stride + x;
    return convert_colour(to_rgb[shape.version > 1][square.plane_index], ALIGNED(pixel16, picture),
                          ALIGNED(pixel16, picture + samples),
                          ALIGNED(pixel16, picture + 2 * samples));
}
