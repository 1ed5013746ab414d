/* samples.h: a file's samples, read into lanes and written from them.
 *
 * The program is built for one kind of pixel, with the options of tiling/samples.h: CHANNELS
 * samples of type IN, which become type OUT. A half is carried as a ushort, and a double as a
 * ulong. */
#include "doubles.h"
#include "origin.h"

#define JOINED(a, b) a##b
#define JOIN(a, b) JOINED(a, b)
#define LANES_OF(type) OF_LANES(type)
#define CONVERT(type) LANES_OF(JOIN(convert_, type))

typedef LANES_OF(IN) in_samples;
typedef LANES_OF(OUT) out_samples;

#define NO_ORIGIN ((struct origin){ 0 })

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

INLINE in_samples read_stored(__global const IN *row, int x, int width)
{
    READ_LANES(IN, samples, row, CHANNELS, x, width)
    return samples;
}

INLINE floats values_of(in_samples samples, struct origin origin)
{
#if IN_IS_DOUBLE
    floats values;
    for (int lane = 0; lane < LANES; lane++)
        LANE(float, values, lane) = narrowed(
            double_sum(LANE(ulong, samples, lane), origin.exact ^ 1UL << 63), -origin.exponent);
    return values;
#elif IN_IS_WIDE
    return to_floats(CONVERT(long)(samples) - (long)origin.nearest);
#elif IN_IS_HALF
    return OF_LANES(vload_half)(0, (const half *)&samples);
#else
    return to_floats(samples);
#endif
}

/* A difference of samples as one of values. */
INLINE floats in_value_units(floats difference, struct origin origin)
{
    return IN_IS_DOUBLE ? ldexp(difference, -origin.exponent) : difference;
}

/* The reverse of values_of(), as near as a float comes. */
#define WITHOUT_ORIGIN(values, origin)                                                             \
    (IN_IS_WIDE ? ldexp(values, (origin).exponent) + (origin).nearest : (values))

INLINE floats read_samples(__global const IN *row, int x, int width)
{
    return values_of(read_stored(row, x, width), NO_ORIGIN);
}

/* What lies before the first pixel mirrors what lies after it. */
INLINE int unfolded(int i)
{
    return i < 0 ? -1 - i : i;
}

/* As read_samples(), but mirrored at both ends of the row. */
INLINE floats read_mirrored(__global const IN *row, int x, int width)
{
    if (x >= 0)
        return read_samples(row, x, width);
    floats values;
    for (int lane = 0; lane < LANES; lane++) {
        floats from = read_samples(row, unfolded(x + lane), width);
        LANE(float, values, lane) = LANE(float, from, 0);
    }
    return values;
}

/* For a program whose two types are the same. */
INLINE_ON_GPU floats read_output(__global const OUT *row, int x, int width)
{
    return read_samples((__global const IN *)row, x, width);
}

/* Rounds values to what the output's type holds. A wide input stays as it is or becomes floats. */
INLINE floats fit_output_type(floats values, struct origin origin)
{
#if OUT_IS_INTEGER && IN_IS_WIDE
    const long base = (long)origin.nearest;
    return rint(clamp(values, (float)((long)OUT_LOWEST - base), (float)((long)OUT_HIGHEST - base)));
#elif IN_IS_WIDE
    return values;
#else
    values = GREATER(LESSER(values, (floats)OUT_HIGHEST), (floats)OUT_LOWEST);
    return OUT_IS_INTEGER ? values + 0x1.8p23f - 0x1.8p23f : values;
#endif
}

INLINE out_samples samples_of(floats values, struct origin origin)
{
    out_samples samples;
#if OUT_IS_DOUBLE
    for (int lane = 0; lane < LANES; lane++)
        LANE(ulong, samples, lane) =
            double_sum(widened(LANE(float, values, lane), origin.exponent), origin.exact);
#elif OUT_IS_INTEGER && IN_IS_WIDE
    samples = CONVERT(OUT)(
        clamp(CONVERT(long)(values) + (long)origin.nearest, (long)OUT_LOWEST, (long)OUT_HIGHEST));
#elif IN_IS_HALF && OUT_IS_HALF
    OF_LANES(vstore_half)(values, 0, (half *)&samples);
#else
    samples = CONVERT(OUT)(WITHOUT_ORIGIN(values, origin));
#endif
    return samples;
}

/* As samples_of(), but the lanes of `keeps` get the input's samples, unchanged if the types are
 * the same. */
INLINE out_samples samples_or_stored(floats values, struct origin origin, ints keeps,
                                     in_samples stored)
{
#if IN_IS_WIDE
    out_samples samples = samples_of(values, origin);
#if OUT_IS_DOUBLE || OUT_IS_INTEGER
    out_samples kept = stored;
#else
    out_samples kept = values_of(stored, NO_ORIGIN);
#endif
    for (int lane = 0; lane < LANES; lane++)
        if (LANE(int, keeps, lane))
            LANE(OUT, samples, lane) = LANE(OUT, kept, lane);
    return samples;
#else
    return samples_of(keeps ? values_of(stored, origin) : values, origin);
#endif
}

INLINE void write_samples(__global OUT *row, int x, int end, out_samples samples)
{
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
