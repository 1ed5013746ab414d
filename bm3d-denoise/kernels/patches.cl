/* patches.cl: reading patches and adding to them, a part at a time.
 *
 * A part is LANES pixels of a patch from pixel number `first`: one pixel on a GPU, and one or two
 * runs of eight on a CPU. In a square, a run is a row. In a cube it is two rows of a slice, first
 * the outer pair and then the inner, since that is how the DCT starts by pairing them. */
#include "cl/lanes.h"
#include "layout.h"

/* How much each row, column and slice of a patch counts. A square's is Kaiser's with beta 2. */
__constant float patch_window[PATCH] = {
#if CUBES
    0.368f, 1, 1, 0.368f, 0.368f, 1, 1, 0.368f
#else
    0.43867f, 0.68132f, 0.87684f, 0.98582f, 0.98582f, 0.87684f, 0.68132f, 0.43867f
#endif
};

typedef float8 __attribute__((aligned(4))) row_of_floats;
typedef int8 __attribute__((aligned(4))) row_of_ints;
typedef float4 __attribute__((aligned(4))) cube_row_of_floats;
typedef int4 __attribute__((aligned(4))) cube_row_of_ints;

/* The elements from one row to the next, and from one slice to the next. */
#define PITCHES(planes) ((int2)((planes).pitch, (planes).size))

/* From a patch's corner. */
INLINE int pixel_offset(uint pixel, int2 pitches)
{
#if CUBES
    const int pair = pixel / 8 % 2, y = pixel & 4 ? 3 - pair : pair;
    return pixel / 16 * pitches.y + y * pitches.x + pixel % 4;
#else
    return pixel / PATCH * pitches.x + pixel % PATCH;
#endif
}

/* Where a patch's weight is added: at the last pixel of its first slice. */
INLINE int last_pixel(int corner, int pitch)
{
    return corner + (PATCH_SIDE - 1) * (pitch + 1);
}

INLINE float8 load_run(__global const float *corner, uint first, int2 pitches)
{
#if CUBES
    return (float8)(*(__global cube_row_of_floats *)(corner + pixel_offset(first, pitches)),
                    *(__global cube_row_of_floats *)(corner + pixel_offset(first + 4, pitches)));
#else
    return *(__global row_of_floats *)(corner + pixel_offset(first, pitches));
#endif
}

INLINE floats load_part(__global const float *corner, uint first, int2 pitches)
{
#if LANES == 1
    return corner[pixel_offset(first, pitches)];
#elif LANES == 8
    return load_run(corner, first, pitches);
#else
    return (floats)(load_run(corner, first, pitches), load_run(corner, first + 8, pitches));
#endif
}

INLINE float window_of_run(uint run)
{
    return CUBES ? patch_window[run % 2] * patch_window[run / 2] : patch_window[run];
}

INLINE floats window_of_part(uint first)
{
#if LANES == 1
    return patch_window[first % 8] * window_of_run(first / 8);
#elif LANES == 8
    return vload8(0, patch_window) * window_of_run(first / 8);
#else
    return (floats)(vload8(0, patch_window) * window_of_run(first / 8),
                    vload8(0, patch_window) * window_of_run(first / 8 + 1));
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

INLINE void add_to_run(__global int *corner, uint first, int2 pitches, int8 values)
{
#if CUBES
    *(__global cube_row_of_ints *)(corner + pixel_offset(first, pitches)) += values.lo;
    *(__global cube_row_of_ints *)(corner + pixel_offset(first + 4, pitches)) += values.hi;
#else
    *(__global row_of_ints *)(corner + pixel_offset(first, pitches)) += values;
#endif
}

INLINE void add_to_part(__global int *corner, uint first, int2 pitches, floats values)
{
    const ints whole = nearest_int(values);
#if LANES == 1
    add_to_pixel(corner + pixel_offset(first, pitches), whole);
#elif LANES == 8
    add_to_run(corner, first, pitches, whole);
#else
    add_to_run(corner, first, pitches, whole.lo);
    add_to_run(corner, first + 8, pitches, whole.hi);
#endif
}
