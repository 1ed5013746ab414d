/* quicklook.cl: the colours of a quicklook.
 *
 * Work-item: along a row of `shown`, the part of the picture's rows that this tile covers. Its
 * first pixel is the estimate's at `first`. Gaps are black. */
#include "matrix.cl"
#include "planes.cl"

/* A sum, since Mesa's compiler crashes on a kernel's argument that is indexed by a variable. */
#define OF_COLOUR(values, step, colour)                                                            \
    ((colour == 0 ? (values)[0] : 0) + (colour == 1 ? (values)[step] : 0) +                        \
     (colour == 2 ? (values)[2 * (step)] : 0))

__kernel void draw_quicklook(SOURCE estimate, SOURCE samples, struct planes planes, int first,
                             struct palette palette, struct area shown, int picture_width,
                             __global uchar *result, ulong start)
{
    const int y = get_global_id(1);
    __global uchar *row =
        result + start + ((ulong)(shown.top + y) * picture_width + shown.left) * palette.colours;
    ALONG_ROW (x, shown.width, LANES) {
        const int count = LESSER(shown.width - x, LANES);
        struct matrix m = { 0 };
        floats has_data = 0;
        for (int lane = 0; lane < count; lane++) {
            const int at = first + (y * planes.pitch + x + lane) * palette.step;
            LANE(float, has_data, lane) = samples[at] >= 0;
            FOR_ELEMENTS (i)
                LANE(float, m.at[i], lane) = estimate[at + i * planes.size];
        }
        for (int colour = 0; colour < palette.colours; colour++) {
            floats power = 0;
            FOR_ELEMENTS (i)
                power += OF_COLOUR(palette.weights + i, MOST_ELEMENTS, colour) * m.at[i];
            floats level =
                OF_COLOUR(palette.contrasts, 1, colour) * log2(GREATER(power, (floats)1));
            level = LESSER(level, (floats)1);
#if CHANNELS == 2
            if (palette.is_pair) { /* hue is the phase, and saturation the coherence */
                const float cosine = colour ? -0.5f : 1,
                            sine = colour ? 0.866f * (3 - 2 * colour) : 0;
                const floats root = sqrt(m.at[0] * m.at[1] + FLT_MIN);
                const floats along = quotient(m.at[2] * cosine + m.at[3] * sine, root);
                const floats length = quotient(sqrt(m.at[2] * m.at[2] + m.at[3] * m.at[3]), root);
                level = (0.35f + 0.65f * level) * (1 - (length - along) / 2);
            }
#endif
            const ints byte = has_data > 0 ? nearest_int(255 * level) : (ints)0;
            for (int lane = 0; lane < count && palette.colour_bits >> colour & 1; lane++)
                row[(x + lane) * palette.colours + colour] = LANE(int, byte, lane);
        }
    }
}
