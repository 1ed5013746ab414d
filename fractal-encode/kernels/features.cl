/* features.cl: domains in the form that the search compares.
 *
 * At level size + 1 of a pyramid, the domains for blocks of that size are the 4x4 windows. Each is
 * oriented so that it brightens most to the right, and less downwards. That sorts it into one of
 * eight classes: a block is then tried in the isometries that suit the class, not in all.
 *
 * Four words hold it folded about its centre: without its mean, the eight differences and then the
 * eight sums of samples that lie opposite each other; stretched to +-63 and raised by 64. The fifth
 * is norm << 21 | isometry << 18 | 2^23 / the norm of what was stretched. */
#include "analysis.h"
#include "vectors.cl"

enum { NORM_SHIFT = 21, ISOMETRY_SHIFT = 18 };

/* Floats give these to within 1 on any device; integers then make them exact. */
INLINE ints exact_root(ints square)
{
    ints root = to_ints(sqrt(to_floats(square)));
    root = root * root > square ? root - 1 : root;
    return (root + 1) * (root + 1) <= square ? root + 1 : root;
}

INLINE ints exact_quotient(int dividend, ints divisor)
{
    ints result = to_ints((float)dividend / to_floats(divisor));
    result = result * divisor > dividend ? result - 1 : result;
    return (result + 1) * divisor <= dividend ? result + 1 : result;
}

INLINE ints lanes_at(__global const pixel *samples)
{
#if LANES == 16
    return CONVERT(int16, span_at(samples));
#elif LANES == 8
    return CONVERT(int8, half_span_at(samples));
#else
    return *samples;
#endif
}

INLINE void swap_where(ints condition, ints *a, ints *b)
{
    const ints first = *a;
    *a = condition ? *b : first;
    *b = condition ? first : *b;
}

/* Features have room for samples of 8 bits. A deeper window gives up its least sample, and then as
 * few low bits as it must. Returns their number. */
INLINE ints reduce_to_bytes(ints values[16])
{
    if (!DEEP)
        return 0;
    ints least = values[0], most = values[0];
    UNROLL
    for (int i = 1; i < 16; i++) {
        least = LESSER(least, values[i]);
        most = GREATER(most, values[i]);
    }
    const ints shift = (as_ints(to_floats((most - least) | 128)) >> 23) - (127 + 7);
    UNROLL
    for (int i = 0; i < 16; i++)
        values[i] = (values[i] - least) >> shift;
    return shift;
}

/* Ten bits that rise with a norm: for a deep one, the exponent and five bits of a float. */
INLINE ints norm_code(ints norm)
{
    return DEEP ? (as_ints(to_floats(norm + 1)) >> 18) - (127 << 5) : norm;
}

/* Orients the windows into their class, and returns the isometry. */
INLINE ints orient(ints values[16])
{
    ints right = 0, down = 0;
    UNROLL
    for (int i = 0; i < 16; i++) {
        right += (i % 4 * 2 - 3) * values[i];
        down += (i / 4 * 2 - 3) * values[i];
    }
    const ints mirrors_x = right < 0, mirrors_y = down < 0;
    const ints transposes = MAGNITUDE(ints, down) > MAGNITUDE(ints, right);
    UNROLL
    for (int i = 0; i < 16; i++)
        if (i % 4 < 2)
            swap_where(mirrors_x, values + i, values + (i ^ 3));
    UNROLL
    for (int i = 0; i < 8; i++)
        swap_where(mirrors_y, values + i, values + (i ^ 12));
    UNROLL
    for (int i = 0; i < 16; i++)
        if (i % 4 > i / 4)
            swap_where(transposes, values + i, values + i % 4 * 4 + i / 4);
    return (mirrors_x & MIRROR_X) | (mirrors_y & 1) * MIRROR_Y | (transposes & 1) * TRANSPOSE;
}

INLINE void window_features(ints words[FEATURE_WORDS], __global const pixel *samples, int stride)
{
    ints values[16], folded[16], sum = 0, peak = 1, energy = 0, stretched_energy = 0;
    UNROLL
    for (int i = 0; i < 16; i++)
        values[i] = lanes_at(samples + i / 4 * stride + i % 4);
    const ints shift = reduce_to_bytes(values);
    UNROLL
    for (int i = 0; i < 16; i++)
        sum += values[i];
    const ints isometry = orient(values);
    UNROLL
    for (int i = 0; i < 16; i++) {
        const ints first = values[i % 8], opposite = values[15 - i % 8];
        folded[i] = i < 8 ? 16 * (first - opposite) : 16 * (first + opposite) - 2 * sum;
        peak = GREATER(peak, MAGNITUDE(ints, folded[i]));
        energy += folded[i] * folded[i];
    }
    const ints stretch = exact_quotient(63 << 14, peak);
    UNROLL
    for (int i = 0; i < 16; i++) {
        const ints value = (folded[i] * stretch + (1 << 13)) >> 14;
        stretched_energy += value * value;
        words[i / 4] = (i % 4 ? words[i / 4] : 0) | (value + 64) << i % 4 * 8;
    }
    const ints weight = exact_quotient(1 << 27, GREATER(exact_root(stretched_energy << 8), 1000));
    words[4] = norm_code(exact_root(energy >> 9) << shift) << NORM_SHIFT |
               isometry << ISOMETRY_SHIFT | weight;
}

/* find_features: the domains of one size, laid out as their level is. Work-items: see ALONG_ROW. */
__kernel void find_features(struct frac_shape shape, __global const pixel *pyramid, int size,
                            __global int *features)
{
    const struct frac_plane plane = plane_of(shape, get_global_id(2));
    const int y = get_global_id(1), stride = plane.stride >> (size + 1);
    if (y >= domain_count(plane.height, size, size))
        return;
    const int count = domain_count(plane.width, size, size), samples = picture_samples(shape);
    const int row = level_start(samples, plane.start, size + 1) + y * stride;
    ALONG_ROW (x, count, LANES) {
        ints words[FEATURE_WORDS];
        window_features(words, pyramid + row + x, stride);
        UNROLL
        for (int i = 0; i < FEATURE_WORDS; i++) {
            __global int *to = features + i * feature_pitch(samples) + row + x;
            if (x + LANES <= stride)
                INTS_AT(to) = words[i];
            else
                for (int lane = 0; lane < count - x; lane++)
                    to[lane] = LANE(int, words[i], lane);
        }
    }
}
