/* ratio.cl: a date's ratio to the reference, and the date again from the filtered ratio.
 *
 * The ratio holds speckle and change, but not the detail that the dates share, so it can be
 * smoothed far more than the date itself. `shared` is the first of the shared planes, and `own`
 * that of a stack. Work-item: along a row of `area`. */
#include "squares.cl"

/* Logarithms of the likelihood ratio, between which the reference's detail fades out. Speckle
 * alone passes x with a probability below exp(-x). */
#define DOUBTED 5.0f
#define REFUTED 9.0f

#define LEAST_RATIO 1e-3f     /* keeps the logarithm of a zero finite */
#define LEAST_AGREEMENT 1e-3f /* lets a wide disagreement be filled from itself */
#define DOMINANT 8.0f         /* times the mean square of the pixels around */
#define DRIFT_LIMIT 7.0f      /* standard deviations; more is that date's own change */
#define MOST_GAIN 8.0f        /* that keeps a mean; a bright point of one look may need that */
#define LEAST_GAIN 0.25f

#define FOR_PIXELS(at, area)                                                                       \
    ALONG_ROW (x, (area).width, LANES)                                                             \
        for (int at = row_start(planes, area) + x, once = 1; once; once = 0)

#define OWN(index) PLANE(work + at, own + (index))
#define COMMON(index) PLANE(work + at, shared + (index))
#define SQUARE_SUM(term, reach) square_sum(work + at + shared * planes.size, planes, term, reach)

/* With s and i the logarithms of the reference and the date, n var(i - s) - n var(i) is the sum of
 * s (s - 2 i), less the product of the two factors' sums over n. */
__kernel void take_agreement_terms(__global float *work, struct planes planes, struct area area,
                                   int shared, int own, SOURCE intensities)
{
    FOR_PIXELS (at, area) {
        const floats intensity = FLOATS_AT(intensities + at);
        const floats s = intensity < 0 ? (floats)0 : OWN(LOG_REFERENCE);
        const floats rest =
            intensity < 0 ? (floats)0 : s - 2 * log(intensity + LEAST_RATIO * exp(s));
        COMMON(TERMS) = intensity < 0 ? (floats)0 : (floats)1;
        COMMON(TERMS + 1) = s;
        COMMON(TERMS + 2) = rest;
        COMMON(TERMS + 3) = s * rest;
    }
}

/* How much likelier it is that the date is plain here than that it has the reference's detail, as
 * under a flood or where a ship has left. The stacks add theirs up. */
__kernel void test_agreement(__global float *work, struct planes planes, struct area area,
                             int shared, float precision, int is_first, int is_last)
{
    FOR_PIXELS (at, area) {
        const floats excess =
            SQUARE_SUM(3, AGREEMENT_REACH) -
            quotient(SQUARE_SUM(1, AGREEMENT_REACH) * SQUARE_SUM(2, AGREEMENT_REACH),
                     SQUARE_SUM(0, AGREEMENT_REACH) + 1e-6f);
        const floats sum = precision * excess + (is_first ? (floats)0 : COMMON(AGREEMENT));
        const floats agreement = (REFUTED - sum) * (1 / (REFUTED - DOUBTED));
        COMMON(AGREEMENT) = is_last ? GREATER(LESSER(agreement, (floats)1), (floats)0) : sum;
    }
}

__kernel void take_fill_terms(__global float *work, struct planes planes, struct area area,
                              int shared, int own, SOURCE intensities)
{
    FOR_PIXELS (at, area) {
        const ints is_gap = FLOATS_AT(intensities + at) < 0;
        const floats weight = COMMON(AGREEMENT) + LEAST_AGREEMENT;
        COMMON(TERMS) = is_gap ? (floats)0 : weight;
        COMMON(TERMS + 1) = is_gap ? (floats)0 : weight * OWN(LOG_REFERENCE);
    }
}

/* Where the date disagrees, the reference is filled in from around, so that the ratio shows the
 * date as it is. A gap is negative. */
__kernel void take_reference(__global float *work, struct planes planes, struct area area,
                             int shared, int own, SOURCE intensities)
{
    FOR_PIXELS (at, area) {
        floats s = OWN(LOG_REFERENCE);
        if (any_lane(COMMON(AGREEMENT) < 1))
            s += (1 - COMMON(AGREEMENT)) *
                 (quotient(SQUARE_SUM(1, FILL_REACH), SQUARE_SUM(0, FILL_REACH)) - s);
        OWN(REFERENCE) = FLOATS_AT(intensities + at) < 0 ? (floats)-1 : exp(s);
    }
}

/* Two stacks make a diagonal matrix. One that has a gap borrows the other's ratio. */
__kernel void take_ratios(SOURCE work, struct planes planes, struct area area, int stack_count,
                          SOURCE first, SOURCE second, __global float *ratios)
{
    const int other = (stack_count - 1) * RATIO_PLANES;
    FOR_PIXELS (at, area) {
        const floats a = FLOATS_AT(first + at), b = FLOATS_AT(second + at);
        const floats of_a = quotient(a, PLANE(work + at, REFERENCE)),
                     of_b = quotient(b, PLANE(work + at, other + REFERENCE));
        PLANE(ratios + at, 0) = a >= 0 ? of_a : b >= 0 ? of_b : (floats)GAP_DECLARED;
        if (stack_count > 1) {
            PLANE(ratios + at, 1) = b >= 0 ? of_b : a >= 0 ? of_a : (floats)0;
            PLANE(ratios + at, 2) = 0;
            PLANE(ratios + at, 3) = 0;
        }
    }
}

/* The weighted mean of the taps that differ from the pixel by less than the noise that filtering
 * has left. `sharpness` is 1 over the square of the relative difference that ends the weights. */
INLINE void smooth(SOURCE from, SOURCE ratios, struct planes planes, int stack_count, int step,
                   float sharpness, __global float *to)
{
    floats own[MOST_JOINT_STACKS], sums[MOST_JOINT_STACKS] = { 0 }, total = 0;
    UNROLL
    for (int i = 0; i < stack_count; i++)
        own[i] = PLANE(from, i) + 1e-20f;
    for (int dy = -SMOOTHING_REACH; dy <= SMOOTHING_REACH; dy++) {
        UNROLL
        for (int dx = -SMOOTHING_REACH; dx <= SMOOTHING_REACH; dx++) {
            const int offset = (dy * planes.pitch + dx) * step;
            const ints is_gap = FLOATS_AT(ratios + offset) < 0;
            floats taps[MOST_JOINT_STACKS], distance = 0;
            UNROLL
            for (int i = 0; i < stack_count; i++) {
                taps[i] = is_gap ? (floats)0 : PLANE(from + offset, i) + 1e-20f;
                distance += squared(quotient(taps[i] - own[i], taps[i] + own[i]));
            }
            const floats closeness = 1 - distance * (4 * sharpness / stack_count);
            const floats weight = is_gap | (closeness < 0) ? (floats)0 : squared(closeness);
            total += weight;
            UNROLL
            for (int i = 0; i < stack_count; i++)
                sums[i] += weight * taps[i];
        }
    }
    UNROLL
    for (int i = 0; i < stack_count; i++)
        PLANE(to, i) = quotient(sums[i], total);
}

__kernel void smooth_ratios(SOURCE from, struct planes planes, struct area area, int stack_count,
                            SOURCE ratios, int step, float sharpness, __global float *to)
{
    FOR_PIXELS (at, area)
        if (stack_count == 1)
            smooth(from + at, ratios + at, planes, 1, step, sharpness, to + at);
        else
            smooth(from + at, ratios + at, planes, 2, step, sharpness, to + at);
}

/* Ground that drifts has detail that the reference lacks, and the date itself gives `share` of it.
 */
__kernel void apply_ratio(__global float *work, struct planes planes, struct area area, int stack,
                          SOURCE intensities, SOURCE ratios, float share)
{
    const int own = stack * RATIO_PLANES;
    FOR_PIXELS (at, area) {
        const floats filtered = OWN(REFERENCE) * PLANE(ratios + at, stack);
        OWN(FILTERED) = filtered + share * (FLOATS_AT(intensities + at) - filtered);
    }
}

/* `intensities` are those of a neighbouring date. */
__kernel void take_drift_terms(__global float *work, struct planes planes, struct area area,
                               int shared, int own, SOURCE intensities)
{
    FOR_PIXELS (at, area) {
        const floats intensity = FLOATS_AT(intensities + at), reference = OWN(REFERENCE);
        const ints is_gap = (intensity < 0) | (reference < 0);
        COMMON(TERMS) = is_gap ? (floats)0 : (floats)1;
        COMMON(TERMS + 1) = is_gap ? (floats)0 : cube_root(quotient(intensity, reference));
    }
}

/* A neighbouring date gives the same share of its fine detail, where that is weak. */
__kernel void add_drift(__global float *work, struct planes planes, struct area area, int shared,
                        int own, float share, float looks)
{
    FOR_PIXELS (at, area) {
        const floats detail = 3 * (quotient(COMMON(TERMS + 1) * SQUARE_SUM(0, DRIFT_REACH),
                                            SQUARE_SUM(1, DRIFT_REACH)) -
                                   1);
        const floats trust = 1 - squared(detail) * (looks / (DRIFT_LIMIT * DRIFT_LIMIT));
        OWN(FILTERED) *=
            (COMMON(TERMS) > 0) & (trust > 0) ? 1 + share * COMMON(AGREEMENT) * trust * detail : 1;
    }
}

__kernel void take_balance_terms(__global float *work, struct planes planes, struct area area,
                                 int shared, int own, SOURCE intensities)
{
    FOR_PIXELS (at, area) {
        const floats intensity = FLOATS_AT(intensities + at);
        COMMON(TERMS) = intensity < 0 ? (floats)0 : intensity - OWN(FILTERED);
        COMMON(TERMS + 1) = intensity < 0 ? (floats)0 : squared(OWN(FILTERED));
    }
}

/* What the result lacks of the date's sum over a square is dealt out by the pixels' variances. So
 * the flicker of a bright point goes back to it, and not to the ground around it. Making good a
 * lack that is only speckle brings that speckle back, so half is left where its square is `chance`
 * times the sum of the pixels' squares; but not by pixels that dominate the sum. */
__kernel void restore_mean(SOURCE work, struct planes planes, struct area area, int shared, int own,
                           float chance, __global float *result)
{
    const int side = 2 * BALANCE_REACH + 1;
    FOR_PIXELS (at, area) {
        const floats filtered = OWN(FILTERED), lack = SQUARE_SUM(0, BALANCE_REACH);
        const floats inverse = quotient(1, SQUARE_SUM(1, BALANCE_REACH) + 1e-30f);
        const floats dominance = squared(filtered) * inverse * (side * side / DOMINANT);
        const floats evidence = lack * inverse * lack * (1 + squared(dominance));
        const floats factor = 1 + filtered * inverse * lack * quotient(evidence, evidence + chance);
        FLOATS_AT(result + at) =
            filtered * GREATER(LESSER(factor, (floats)MOST_GAIN), (floats)LEAST_GAIN);
    }
}
