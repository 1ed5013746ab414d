/* patches.cl: reading patches and adding to them, a part at a time.
 *
 * A part is LANES pixels of a patch from pixel number `first`: one pixel on a GPU, one or two rows
 * on a CPU. `at` is the address of that pixel. */
#include "cl/lanes.h"
#include "layout.h"

/* Kaiser's window with beta 2: how much each row and column of a patch counts. */
__constant float kaiser[PATCH] = { 0.43867f, 0.68132f, 0.87684f, 0.98582f,
                                   0.98582f, 0.87684f, 0.68132f, 0.43867f };

typedef float8 __attribute__((aligned(4))) row_of_floats;
typedef int8 __attribute__((aligned(4))) row_of_ints;

INLINE int part_offset(uint first, int pitch)
{
    return first / PATCH * pitch + first % PATCH;
}

/* Where a patch's weight is added. */
INLINE int last_pixel(int corner, int pitch)
{
    return corner + part_offset(PATCH_AREA - 1, pitch);
}

INLINE floats load_part(__global const float *at, int pitch)
{
#if LANES == 16
    return (floats)(*(__global row_of_floats *)at, *(__global row_of_floats *)(at + pitch));
#else
    return FLOATS_AT(at);
#endif
}

INLINE floats window_of_part(uint first)
{
#if LANES == 1
    return kaiser[first % PATCH] * kaiser[first / PATCH];
#elif LANES == 8
    return vload8(0, kaiser) * kaiser[first / PATCH];
#else
    return (floats)(vload8(0, kaiser) * kaiser[first / PATCH],
                    vload8(0, kaiser) * kaiser[first / PATCH + 1]);
#endif
}

/* A CPU needs no atomics: see FOR_EACH_REFERENCE. */
INLINE void add_to_pixel(__global int *at, int value)
{
#if LANES == 1
    atomic_add(at, value);
#else
    *at += value;
#endif
}

INLINE void add_to_part(__global int *at, int pitch, floats values)
{
    const ints whole = nearest_int(values);
#if LANES == 1
    add_to_pixel(at, whole);
#elif LANES == 8
    INTS_AT(at) += whole;
#else
    *(__global row_of_ints *)at += whole.lo;
    *(__global row_of_ints *)(at + pitch) += whole.hi;
#endif
}
