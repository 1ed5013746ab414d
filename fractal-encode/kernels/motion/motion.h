/* motion.h: the motion of a block, for the host and the kernels alike.
 *
 * A block is moved from the earlier reference, from the later one, or is the mean of both. Its cell
 * has those sides in place of an isometry, and the later vector in place of a mean and a scale. A
 * vector that is not used is zero, so equal motions have equal cells. */
#ifndef FRACTAL_MOTION_H
#define FRACTAL_MOTION_H

#include "fractal-encode/kernels/code.h"

enum { EARLIER, LATER, BOTH_SIDES };
enum { LONGEST_LATER_VECTOR = 2047 };

struct frac_vector {
    int x, y; /* in quarter samples */
};

/* A reference's samples are multiplied by contrast / 64 about the middle of their range, and then
 * the offset is added. Zeros leave them as they are. */
struct frac_fade {
    int contrast_change[MOST_PLANES], offset[MOST_PLANES];
};

static inline int sides_of(struct frac_cell cell)
{
    return cell.kind >> 4;
}

static inline bool uses_side(struct frac_cell cell, int side)
{
    return sides_of(cell) != (side ^ 1);
}

/* For a call, LLVM would rebuild the cell from an integer of seven bytes, which oclgrind lacks. */
__attribute__((always_inline)) static inline struct frac_vector vector_to(struct frac_cell cell,
                                                                          int side)
{
    const struct frac_vector vector = { side ? ((cell.mean & 4095) ^ 2048) - 2048 : cell.x,
                                        side ? 16 * cell.scale + (cell.mean >> 12) : cell.y };
    return vector;
}

/* Of size 0. */
static inline struct frac_cell moving_cell(int sides, struct frac_vector earlier,
                                           struct frac_vector later)
{
    const int first = -(sides != LATER), second = -(sides != EARLIER);
    const struct frac_cell cell = {
        (short)(earlier.x & first), (short)(earlier.y & first),
        (unsigned short)(((later.x & 4095) | (later.y & 15) << 12) & second),
        (signed char)(later.y >> 4 & second), (unsigned char)(16 * sides + 4 * MODE_MOTION)
    };
    return cell;
}

/* Whatever their sizes. */
static inline bool is_same_motion(struct frac_cell a, struct frac_cell b)
{
    return ((a.x ^ b.x) | (a.y ^ b.y) | (a.mean ^ b.mean) | (a.scale ^ b.scale) |
            (a.kind ^ b.kind) >> 2) == 0;
}

/* What a vector is coded against. A side that the base lacks mirrors the one that it has. */
static inline struct frac_vector base_vector(struct frac_cell base, int side)
{
    const int sign = uses_side(base, side) ? 1 : -1;
    const struct frac_vector own = vector_to(base, sign > 0 ? side : side ^ 1);
    const struct frac_vector vector = { sign * own.x, sign * own.y };
    return vector;
}

/* In an exponential Golomb code. No magnitude is taken: oclgrind cannot run LLVM's. */
static inline int difference_bits(int difference)
{
    const int code = (2 * difference ^ difference >> 31) + 1;
#ifdef __OPENCL_C_VERSION__
    return 63 - 2 * clz(code);
#else
    return 63 - 2 * __builtin_clz((unsigned)code);
#endif
}

/* About what it takes to code a motion as a change of another. */
static inline int change_bits(struct frac_cell motion, struct frac_cell base)
{
    int bits = 2 * (sides_of(motion) != sides_of(base));
    for (int side = EARLIER; side <= LATER; side++) {
        const struct frac_vector own = vector_to(motion, side), from = base_vector(base, side);
        if (uses_side(motion, side))
            bits += difference_bits(own.x - from.x) + difference_bits(own.y - from.y);
    }
    return bits;
}

#endif
