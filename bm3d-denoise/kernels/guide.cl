/* guide.cl: the image that patches are matched on, at seven bits a pixel.
 *
 * A code is the signal in steps of a fraction of the noise, folded back and forth over 0..127.
 * Folding keeps the small differences that matching is about at any brightness, where scaling to
 * the image's range would lose them beside one hot pixel. Patches that fold onto each other differ
 * by whole folds, which the filter keeps as it keeps any large coefficient. */
#include "cl/lanes.h"
#include "layout.h"

INLINE ints guide_code(floats value)
{
    const ints phase = (nearest_int(value * (float)CODES_PER_SIGMA) + 64) & 255;
    return LESSER(phase, 255 - phase);
}

#define GUIDE_PITCH(guide) (SCHEDULE_GPU ? GUIDE_STRIP : (guide).pitch)

INLINE int guide_index(struct guide guide, int x, int y)
{
    const uint column = x + GUIDE_MARGIN, word = column / STEP;
    const uint strip = SCHEDULE_GPU ? word / GUIDE_STRIP : 0;
    return (strip * STEP + column % STEP) * guide.phase_pitch +
           (y + GUIDE_MARGIN) * GUIDE_PITCH(guide) + word - strip * GUIDE_STRIP;
}

/* Work-item: along a row of the first channel; dimension 2 is the frame. */
__kernel void make_guide(__global const float *image, struct planes planes, __global int *words,
                         struct guide guide)
{
    const int y = get_global_id(1), frame = get_global_id(2);
    image += frame * planes.size + y * planes.pitch;
    words += frame * guide.size;
    ALONG_ROW (x, planes.width, LANES) {
        ints word = 0;
        UNROLL
        for (int i = 0; i < 4; i++)
            word |= guide_code(FLOATS_AT(image + x + i)) << 8 * i;
        UNROLL
        for (int lane = 0; lane < LANES; lane++)
            words[guide_index(guide, x + lane, y)] = LANE(int, word, lane);
    }
}
