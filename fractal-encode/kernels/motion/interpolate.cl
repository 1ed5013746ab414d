/* interpolate.cl: makes the reference picture from a reconstructed one. */
#include "fractal-encode/kernels/pyramid.cl"
#include "fractal-encode/kernels/reference.cl"
#include "fractal-encode/kernels/square.cl"
#include "fractal-encode/kernels/vectors.cl"

/* Quarter samples, two references and overlaps all take means, which blur. So from version 2 on
 * the filter lifts the middle frequencies. */
INLINE diff16 half_sample(const diff16 taps[6], int version)
{
    const diff outer = version > 1 ? 3 : 2, middle = version > 1 ? -14 : -10,
               inner = 32 - outer - middle;
    const diff16 sum =
        outer * (taps[0] + taps[5]) + middle * (taps[1] + taps[4]) + inner * (taps[2] + taps[3]);
    return BOUNDED((sum + (diff)32) >> 6, (diff16)0, (diff16)MOST_PIXEL);
}

#if SCHEDULE_GPU
enum { STRIP_ROWS = 1 };
#else
enum { STRIP_ROWS = SQUARE };
#endif

/* interpolate: fills the four phases and the pyramid. The grid has a ring of squares more, for the
 * margins.
 * Work-group: a square, by strips of 16 columns, down which two windows of six rows slide. */
__kernel void interpolate(struct frac_shape shape, __global const pixel *picture,
                          __global pixel *reference, __global pixel *pyramid)
{
    SHARED pixel16 rows[PYRAMID_ROWS];
    const struct square square =
        square_at(shape, get_group_id(2), (int)get_group_id(0) - 1, (int)get_group_id(1) - 1);
    const struct frac_plane plane = square.plane;
    if (square.x > plane.stride || square.y > plane.rows)
        return;
    prefetch_square(picture, square);
    FOR_WORK_GROUP (strip, 2 * SQUARE / STRIP_ROWS) {
        const int x = square.x + strip % 2 * 16, top = square.y + strip / 2 * STRIP_ROWS;
        diff16 whole[6] = { 0 }, between[6] = { 0 };
        UNROLL_ON_GPU
        for (int row = -5; row < STRIP_ROWS; row++) {
            diff16 taps[6];
            UNROLL
            for (int i = 0; i < 6; i++)
                taps[i] = extended_span_at(picture, plane, x + i - 2, top + row + 3);
            UNROLL
            for (int i = 0; i < 6; i++) {
                whole[i] = i < 5 ? whole[i + 1] : taps[2];
                between[i] = i < 5 ? between[i + 1] : half_sample(taps, shape.version);
            }
            if (row < 0)
                continue;
            const diff16 phases[4] = { whole[2], between[2], half_sample(whole, shape.version),
                                       half_sample(between, shape.version) };
            UNROLL
            for (int phase = 0; phase < 4; phase++)
                ALIGNED(pixel16, reference + reference_index(plane, phase, x, top + row)) =
                    CONVERT(pixel16, phases[phase]);
        }
    }
    if (square.x >= 0 && square.y >= 0 && square_exists(square))
        shrink_square(rows, shape, square,
                      reference + reference_index(plane, 0, square.x, square.y),
                      reference_stride(plane), pyramid);
    LOCAL_BARRIER();
}

/* fade: a reference's own samples with another contrast and mean, as a picture.
 * Work-group: a square, by spans. */
__kernel void fade(struct frac_shape shape, struct frac_fade change,
                   __global const pixel *reference, __global pixel *picture)
{
    TAKE_SQUARE(square, shape);
    const int contrast = 64 + change.contrast_change[square.plane_index];
    const int middle = 1 << (DEPTH - 1), mean = middle + change.offset[square.plane_index];
    FOR_WORK_GROUP (i, 64) {
        const int x = square.x + i % 2 * 16, y = square.y + i / 2;
        const int16 samples =
            CONVERT(int16, ALIGNED(pixel16, reference + reference_index(square.plane, 0, x, y)));
        ALIGNED(pixel16, picture + sample_index(square.plane, x, y)) =
            narrowed(CONVERT(diff16, (((samples - middle) * contrast + 32) >> 6) + mean));
    }
}
