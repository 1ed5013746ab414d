/* samples.h: a file's samples, read into lanes and written from them.
 *
 * The program is built for one kind of pixel, with the options of common/samples.h: CHANNELS
 * samples of type IN, which become type OUT. A half is carried as a ushort. */
#include "lanes.h"

#define JOINED(a, b) a##b
#define JOIN(a, b) JOINED(a, b)
#define LANES_OF(type) OF_LANES(type)
#define CONVERT(type) LANES_OF(JOIN(convert_, type))

/* The host gives a value both as a float and as the bits of a double; AS_REAL picks one. */
#if IS_WIDE
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define REAL double
#define AS_REAL(narrow, wide) as_double(wide)
#else
#define REAL float
#define AS_REAL(narrow, wide) (narrow)
#endif
typedef LANES_OF(REAL) reals;

INLINE int mirrored(int i, int size)
{
    if (i < size)
        return i;
    i %= 2 * size;
    return i < size ? i : 2 * size - 1 - i;
}

/* Declares `name` and fills it from columns x onward of a row, mirrored past its end. */
#define READ_LANES(type, name, row, stride, x, width)                                              \
    LANES_OF(type) name;                                                                           \
    if ((x) + LANES <= (width)) {                                                                  \
        UNROLL                                                                                     \
        for (int lane = 0; lane < LANES; lane++)                                                   \
            LANE(type, name, lane) = ((row) + (size_t)(x) * (stride))[lane * (stride)];            \
    } else {                                                                                       \
        for (int lane = 0; lane < LANES; lane++)                                                   \
            LANE(type, name, lane) = (row)[(size_t)mirrored((x) + lane, width) * (stride)];        \
    }

INLINE reals read_samples(__global const IN *row, int x, int width)
{
    READ_LANES(IN, samples, row, CHANNELS, x, width)
#if IN_IS_HALF
    return OF_LANES(vload_half)(0, (const half *)&samples);
#else
    return CONVERT(REAL)(samples);
#endif
}

/* What lies before the first pixel mirrors what lies after it. */
INLINE int unfolded(int i)
{
    return i < 0 ? -1 - i : i;
}

/* As read_samples(), but mirrored at both ends of the row. */
INLINE reals read_mirrored(__global const IN *row, int x, int width)
{
    if (x >= 0)
        return read_samples(row, x, width);
    reals values;
    for (int lane = 0; lane < LANES; lane++) {
        reals from = read_samples(row, unfolded(x + lane), width);
        LANE(REAL, values, lane) = LANE(REAL, from, 0);
    }
    return values;
}

INLINE_ON_GPU floats read_output(__global const OUT *row, int x, int width)
{
    READ_LANES(OUT, samples, row, CHANNELS, x, width)
#if OUT_IS_HALF
    return OF_LANES(vload_half)(0, (const half *)&samples);
#else
    return to_floats(samples);
#endif
}

INLINE void write_samples(__global OUT *row, int x, int end, reals values)
{
    LANES_OF(OUT) samples;
#if IN_IS_HALF && OUT_IS_HALF
    OF_LANES(vstore_half)(values, 0, (half *)&samples);
#else
    samples = CONVERT(OUT)(values);
#endif
    row += (size_t)x * CHANNELS;
    if (x + LANES <= end) {
        UNROLL
        for (int lane = 0; lane < LANES; lane++)
            row[lane * CHANNELS] = LANE(OUT, samples, lane);
    } else {
        for (int lane = 0; lane < end - x; lane++)
            row[lane * CHANNELS] = LANE(OUT, samples, lane);
    }
}

INLINE reals fit_output_type(reals values)
{
    values = GREATER(LESSER(values, (reals)OUT_HIGHEST), (reals)OUT_LOWEST);
#if OUT_IS_INTEGER
    const REAL rounder = IS_WIDE ? (REAL)0x1.8p52f : 0x1.8p23f;
    values = values + rounder - rounder;
#endif
    return values;
}
