/* mean.cl: the mean of the dates, without those that have changed at a pixel.
 *
 * The cube root of speckle is nearly normal (Wilson and Hilferty), and a ship moves it little. A
 * date's share is its root over the mean root of all dates. The mean share in a wide square is the
 * date's gain, which is divided out. Where the share in a small square departs from that by more
 * than speckle explains, the date is left out. Work-item: along a row of `area`. */
#include "squares.cl"

/* A share is fixed point, below a count of 1, so that one exact sum gives a mean over the pixels
 * that have data. 25^2 shares below 16 fit 22 bits. */
#define SHARE_UNIT 256
#define LARGEST_SHARE 4095
#define COUNT_SHIFT 22

#define CHANGE_LIMIT 4.0f   /* standard deviations, at which a date counts half */
#define LARGEST_EXCESS 1e3f /* its eighth power leaves room in a float for an intensity */
#define DARKEST_MEAN 1e-6f

typedef uints __attribute__((aligned(4))) unaligned_shares;
#define SHARES_AT(pointer) (*(__global unaligned_shares *)(pointer))

__kernel void add_roots(__global float *work, struct planes planes, struct area area, int stack,
                        SOURCE intensities, int is_first)
{
    ALONG_ROW (x, area.width, LANES) {
        const int at = row_start(planes, area) + x;
        __global float *pixel = work + stack * MEAN_PLANES * planes.size + at;
        const floats intensity = FLOATS_AT(intensities + at);
        PLANE(pixel, ROOT_SUM) = (is_first ? (floats)0 : PLANE(pixel, ROOT_SUM)) +
                                 (intensity < 0 ? (floats)0 : cube_root(intensity));
        PLANE(pixel, DATE_COUNT) = (is_first ? (floats)0 : PLANE(pixel, DATE_COUNT)) +
                                   (intensity < 0 ? (floats)0 : (floats)1);
    }
}

__kernel void take_shares(__global float *work, struct planes planes, struct area area, int stack,
                          SOURCE intensities)
{
    ALONG_ROW (x, area.width, LANES) {
        const int at = row_start(planes, area) + x;
        __global float *pixel = work + stack * MEAN_PLANES * planes.size + at;
        const floats intensity = FLOATS_AT(intensities + at);
        const floats share = quotient(SHARE_UNIT * cube_root(intensity) * PLANE(pixel, DATE_COUNT),
                                      PLANE(pixel, ROOT_SUM));
        INTS_AT(pixel + SHARES * planes.size) =
            intensity < 0 ? (ints)0
                          : nearest_int(LESSER(share, (floats)LARGEST_SHARE)) + (1 << COUNT_SHIFT);
    }
}

INLINE int reach_of(int scale)
{
    return scale < CHANGE_SCALES ? (1 << scale) - 1 : GAIN_REACH;
}

/* Dimension 2 is the stack. */
__kernel void sum_shares(__global float *work, struct planes planes, struct area area)
{
    ALONG_ROW (x, area.width, LANES) {
        __global float *pixel = work + (get_global_id(2) * MEAN_PLANES + SHARES) * planes.size +
                                row_start(planes, area) + x;
        uints sum = SHARES_AT(pixel);
        UNROLL
        for (int scale = 1; scale <= CHANGE_SCALES; scale++) {
            UNROLL
            for (int i = reach_of(scale - 1) + 1; i <= reach_of(scale); i++)
                sum += SHARES_AT(pixel - i) + SHARES_AT(pixel + i);
            SHARES_AT(pixel + scale * planes.size) = sum;
        }
    }
}

/* Also gives the part of the square that has data. */
INLINE floats mean_share(SOURCE pixel, struct planes planes, int scale, floats *filled)
{
    const int reach = reach_of(scale), side = 2 * reach + 1;
    uints sum = 0;
    UNROLL
    for (int i = -reach; i <= reach; i++)
        sum += SHARES_AT(pixel + (SHARES + scale) * planes.size + i * planes.pitch);
    const floats count = to_floats(as_ints(sum >> COUNT_SHIFT));
    *filled = count * (1.0f / (side * side));
    return quotient(to_floats(as_ints(sum & ((1 << COUNT_SHIFT) - 1))) + 0.01f, count * SHARE_UNIT);
}

/* The square of the largest departure, in standard deviations. The date's root over the others'
 * has Paulson's normal approximation, but for a cap on the others' noise: without one, no ship
 * would be significant among three dates of one look. */
INLINE floats departure(SOURCE pixel, struct planes planes, struct change_test test, floats gain)
{
    const floats count = GREATER(PLANE(pixel, DATE_COUNT), (floats)2), least = 1.0f / SHARE_UNIT;
    const floats usual = quotient(GREATER(count - gain, least), gain),
                 others = quotient(1, count - 1);
    floats largest = 0, filled;
    UNROLL
    for (int scale = 0; scale < CHANGE_SCALES; scale++) {
        const floats share = mean_share(pixel, planes, scale, &filled);
        const floats odds = quotient(share * usual, GREATER(count - share, least));
        const floats square =
            quotient(squared(odds - 1) * filled,
                     test.variances[scale] * (1 + LESSER(odds * odds, (floats)4) * others));
        largest = GREATER(square, largest);
    }
    return largest;
}

/* The stacks share the weight. It never reaches 0, so where all dates differ the nearest wins. */
__kernel void add_date(__global float *work, struct planes planes, struct area area,
                       int stack_count, SOURCE first, SOURCE second, struct change_test test,
                       int is_first)
{
    ALONG_ROW (x, area.width, LANES) {
        const int at = row_start(planes, area) + x;
        floats values[MOST_JOINT_STACKS], scatters[MOST_JOINT_STACKS], largest = 0, filled;
        UNROLL
        for (int i = 0; i < MOST_JOINT_STACKS && i < stack_count; i++) {
            SOURCE pixel = work + i * MEAN_PLANES * planes.size + at;
            const floats intensity = FLOATS_AT((i ? second : first) + at);
            const floats gain = mean_share(pixel, planes, CHANGE_SCALES, &filled);
            const floats square = departure(pixel, planes, test, gain);
            largest = (intensity >= 0) & (square > largest) ? square : largest;
            values[i] = intensity < 0 ? (floats)-1 : quotient(intensity, gain * gain * gain);
            scatters[i] = squared(quotient(mean_share(pixel, planes, 0, &filled), gain) - 1);
        }
        const floats excess =
            LESSER(largest * (1 / (CHANGE_LIMIT * CHANGE_LIMIT)), (floats)LARGEST_EXCESS);
        const floats shared = quotient(1, 1 + squared(squared(squared(excess))));
        UNROLL
        for (int i = 0; i < MOST_JOINT_STACKS && i < stack_count; i++) {
            __global float *pixel = work + i * MEAN_PLANES * planes.size + at;
            const floats weight = values[i] < 0 ? (floats)0 : shared;
            PLANE(pixel, WEIGHTED_SUM) =
                (is_first ? (floats)0 : PLANE(pixel, WEIGHTED_SUM)) + weight * values[i];
            PLANE(pixel, WEIGHT_SUM) = (is_first ? (floats)0 : PLANE(pixel, WEIGHT_SUM)) + weight;
            PLANE(pixel, SCATTER_SUM) = (is_first ? (floats)0 : PLANE(pixel, SCATTER_SUM)) +
                                        (values[i] < 0 ? (floats)0 : shared * scatters[i]);
        }
    }
}

/* Dimension 2 is the stack. */
__kernel void sum_scatter(__global float *work, struct planes planes, struct area area)
{
    ALONG_ROW (x, area.width, LANES) {
        __global float *pixel =
            work + get_global_id(2) * MEAN_PLANES * planes.size + row_start(planes, area) + x;
        floats degrees = 0;
        for (int i = -COHERENCE_REACH; i <= COHERENCE_REACH; i++)
            degrees += GREATER(PLANE(pixel + i, WEIGHT_SUM), (floats)1) - 1;
        PLANE(pixel, DEGREE_ROWS) = degrees;
        PLANE(pixel, SCATTER_ROWS) =
            sum_along(pixel + SCATTER_SUM * planes.size, 1, COHERENCE_REACH);
    }
}

/* Coherent dates of one look have part of their speckle in common, which their mean keeps. They
 * scatter less than `root_variance` by that part. */
INLINE floats common_part(SOURCE pixel, struct planes planes, float root_variance)
{
    const floats scatter =
                     sum_along(pixel + SCATTER_ROWS * planes.size, planes.pitch, COHERENCE_REACH),
                 degrees =
                     sum_along(pixel + DEGREE_ROWS * planes.size, planes.pitch, COHERENCE_REACH);
    const floats part = 1 - quotient(scatter + 1, degrees * root_variance + 1);
    return GREATER(part, (floats)0);
}

INLINE floats mean_at(SOURCE pixel, struct planes planes)
{
    return quotient(PLANE(pixel, WEIGHTED_SUM), PLANE(pixel, WEIGHT_SUM));
}

/* The fades of up to three looks are so deep that they would pass for detail. A pixel is therefore
 * no darker than its darkest neighbour, a limit that falls quickly with more looks. */
INLINE floats darkest_allowed(SOURCE pixel, struct planes planes, floats variance)
{
    floats darkest = FLT_MAX;
    UNROLL
    for (int i = 0; i < 4; i++) {
        const floats mean = mean_at(pixel + (i % 2 ? 1 : -1) * (i / 2 ? planes.pitch : 1), planes);
        darkest = LESSER(mean, darkest); /* a gap is NaN */
    }
    const floats factor = LESSER(3 * variance, (floats)1);
    darkest = darkest < FLT_MAX ? darkest * factor * factor * factor : (floats)0;
    return GREATER(darkest, (floats)DARKEST_MEAN);
}

/* The logarithm of speckle of l looks has the mean digamma(l) - ln l and the variance trigamma(l),
 * which are taken from their series. `root_variance` is 0 where coherence is not looked for.
 * Dimension 2 is the stack. */
__kernel void take_log_mean(__global float *work, struct planes planes, struct area area,
                            float looks, float root_variance)
{
    ALONG_ROW (x, area.width, LANES) {
        __global float *pixel =
            work + get_global_id(2) * MEAN_PLANES * planes.size + row_start(planes, area) + x;
        const floats weight = PLANE(pixel, WEIGHT_SUM);
        const floats common =
            root_variance > 0 ? common_part(pixel, planes, root_variance) : (floats)0;
        const floats v = common + quotient(1 - common, looks * GREATER(weight, (floats)1));
        const floats mean = mean_at(pixel, planes), least = darkest_allowed(pixel, planes, v);
        PLANE(pixel, LOG_MEAN) =
            weight > 0 ? log(GREATER(mean, least)) + v * (0.5f + v * (1.0f / 12)) : (floats)0;
        PLANE(pixel, LOG_VARIANCE) = weight > 0 ? v * (1 + v * (0.5f + v * (1.0f / 6))) : (floats)0;
        PLANE(pixel, BLOCK_SUM) = 0;
        PLANE(pixel, BLOCK_WEIGHT) = 0;
    }
}
