/* judge.cl: what kind of difference a neighbour shows, judged over 3x3 blocks.
 *
 * A few pixels cannot tell aliasing from a change of focus, nor noise from a change of the scene,
 * but some hundreds can. The residuals are those of fuse.cl's samples or, before there are any, the
 * neighbour less the frame. Work-item: as in motion.cl. */
#include "stacks.cl"

typedef int8 __attribute__((aligned(4))) unaligned_words;

/* Each pair is where a verdict is 1, and where it has fallen to 0. */
#define TRUSTED_SHARPENING 0.25f, 0.5f
#define TRUSTED_BREADTH 0.15f, 0.3f
#define TRUSTED_SPREAD 1.5f, 3.0f    /* in pixels */
#define NOISE_BREADTH 0.25f, 0.33f   /* white noise alone has 0.17 */
#define NOISE_EVENNESS 0.5f, 0.35f   /* Gaussian noise has 2 / pi */
#define NOISE_STRUCTURE 0.16f, 0.26f /* chance gives about 0.1 */

/* At a half, the motion explains the neighbour no better than standing still would. Near that, it
 * is a compromise between a moving scene and something fixed, such as a caption or a sensor's
 * pattern. */
#define TRUSTED_UNEXPLAINED 0.2f, 0.4f

/* Where slopes outweigh the fine detail by more than this, the picture is clean edges. One frame
 * enlarges those well, and what others add is mostly the error of their compression. */
#define TRUSTED_SLOPE 3.7f

/* Three pixels of a row, each for all of a block's columns. The mean of the two frames is
 * independent of their difference if that is noise, which neither frame is. */
struct row {
    float8 residuals[3], means[3];
};

INLINE float square(float value)
{
    return value * value;
}

/* A block with a hole, or too flat for its residuals to have a unit, gets no weight. */
__kernel void measure_blocks(__global float *arena, struct area area, struct plane measures,
                             struct plane frames, struct plane detail, struct plane samples,
                             struct temporal temporal)
{
    const struct plane own = own_frame(frames, temporal), other = neighbour_frame(frames, temporal),
                       taken = own_samples(samples, temporal);
    FOR_BLOCKS(area)
    {
        const int2 corner = convert_int2(block_corner(x, y, temporal)),
                   centre = corner + MOTION_BLOCK / 2;
        const float size = square(*AT(detail, centre.x, centre.y)) + 0x1p-100f, unit = 1 / size,
                    level = *AT(own, corner.x, corner.y);
        struct row above, middle = { 0 }, below = { 0 };
        float8 squares = 0, sizes = 0, broad_sizes = 0, changes = 0, products[3] = { 0 },
               norms[3] = { 0 }, lags[4] = { 0 };
        UNROLL
        for (int row = -1; row <= MOTION_BLOCK; row++) {
            above = middle, middle = below;
            fetch_ahead(AT(own, corner.x + AHEAD, corner.y + row));
            fetch_ahead(AT(other, corner.x + AHEAD, corner.y + row));
            if (samples.pitch)
                fetch_ahead(AT(taken, corner.x + AHEAD, corner.y + row));
            UNROLL
            for (int i = 0; i < 3; i++) {
                const int2 at = corner + (int2)(i - 1, row);
                const float8 values = ROW_AT(AT(own, at.x, at.y)),
                             change = (ROW_AT(AT(other, at.x, at.y)) - values) * unit;
                if (i == 1 && row >= 0 && row < MOTION_BLOCK)
                    changes += change * change;
                below.residuals[i] =
                    samples.pitch
                        ? convert_float8(*(__global unaligned_words *)AT(taken, at.x, at.y) >>
                                         RESIDUAL_SHIFT) *
                              RESIDUAL_UNIT
                        : change;
                below.means[i] = (values - level) * unit + 0.5f * below.residuals[i];
            }
            if (row < 1)
                continue;
            const float8 residual = middle.residuals[1],
                         broad = BLURRED(above.residuals, middle.residuals, below.residuals);
            squares += residual * residual;
            sizes += GREATER(residual, -residual);
            broad_sizes += GREATER(broad, -broad);
            /* What a change of focus or contrast would add, and a slight motion along each axis. */
            const float8 causes[] = { middle.means[1] -
                                          BLURRED(above.means, middle.means, below.means),
                                      middle.means[2] - middle.means[0],
                                      below.means[1] - above.means[1] };
            UNROLL
            for (int i = 0; i < 3; i++) {
                products[i] += residual * causes[i];
                norms[i] += causes[i] * causes[i];
            }
            /* Noise is correlated alike in all directions, and hardly at two pixels' distance. */
            lags[0] += residual * (middle.residuals[2] - below.residuals[1]);
            lags[1] += residual * (below.residuals[2] - below.residuals[0]);
            lags[2] += middle.residuals[0] * middle.residuals[2];
            lags[3] += above.residuals[1] * below.residuals[1];
        }
        const float count = MOTION_BLOCK * MOTION_BLOCK, energy = sum_of(squares) + 1e-6f;
        float correlations[3], structure = 0;
        UNROLL
        for (int i = 0; i < 3; i++) {
            correlations[i] = sum_of(products[i]) / sqrt(energy * (sum_of(norms[i]) + 1e-6f));
            structure += square(correlations[i]);
        }
        UNROLL
        for (int i = 0; i < 4; i++)
            structure += square(sum_of(lags[i]) / energy) * (i < 2 ? 0.25f : 1);
        const float fields[] = { [MEASURE_WEIGHT] = 1,
                                 [MEASURE_SHARPENING] = correlations[0],
                                 [MEASURE_BREADTH] = sum_of(broad_sizes) / count,
                                 [MEASURE_EVENNESS] = square(sum_of(sizes)) / (count * energy),
                                 [MEASURE_STRUCTURE] = structure,
                                 [MEASURE_UNEXPLAINED] = energy / (energy + sum_of(changes)),
                                 [MEASURE_SLOPE] = sqrt(sum_of(norms[1] + norms[2]) / count) };
        UNROLL
        for (int i = 0; i < MEASURES; i++)
            *AT(own_field(measures, i, MEASURES, temporal), x, y) =
                energy + structure + fields[MEASURE_UNEXPLAINED] + fields[MEASURE_SLOPE] < 1e12f
                    ? size * fields[i]
                    : 0;
    }
}

/* 0 for NaN too. */
INLINE float ramp(float value, float at_one, float at_zero)
{
    const float share = (value - at_zero) / (at_one - at_zero);
    return share > 0 ? LESSER(share, 1.0f) : 0;
}

/* Real motion is much the same from block to block. Matches by chance, as in stripes that have
 * moved too far, are not. */
INLINE float spread_of_motion(__global float *arena, struct plane motion, struct plane weights,
                              int x, int y, struct temporal temporal)
{
    float sum = 0;
    UNROLL
    for (int i = 0; i < 18; i++) {
        const struct plane shifts =
            own_field(motion, i < 9 ? MOTION_X : MOTION_Y, MOTION_FIELDS, temporal);
        const int u = x + i % 3 - 1, v = y + i / 3 % 3 - 1;
        sum += *AT(weights, u, v) * fabs(*AT(shifts, u, v) - *AT(shifts, x, y));
    }
    return sum;
}

__kernel void judge_blocks(__global float *arena, struct area area, struct plane verdicts,
                           struct plane measures, struct plane motion, struct temporal temporal)
{
    FOR_BLOCKS(area)
    {
        float sums[MEASURES] = { 0 }, means[MEASURES];
        UNROLL
        for (int i = 0; i < MEASURES; i++) {
            UNROLL
            for (int j = 0; j < 9; j++)
                sums[i] +=
                    *AT(own_field(measures, i, MEASURES, temporal), x + j % 3 - 1, y + j / 3 - 1);
            means[i] = sums[i] / sums[MEASURE_WEIGHT];
        }
        const struct plane weights = own_field(measures, MEASURE_WEIGHT, MEASURES, temporal);
        const float spread =
            motion.pitch
                ? spread_of_motion(arena, motion, weights, x, y, temporal) / sums[MEASURE_WEIGHT]
                : 0;
        const float stillness = ramp(means[MEASURE_BREADTH], NOISE_BREADTH) *
                                ramp(means[MEASURE_EVENNESS], NOISE_EVENNESS) *
                                ramp(means[MEASURE_STRUCTURE], NOISE_STRUCTURE);
        const float fields[] = { [VERDICT_TRUST] =
                                     ramp(fabs(means[MEASURE_SHARPENING]), TRUSTED_SHARPENING) *
                                     ramp(means[MEASURE_BREADTH], TRUSTED_BREADTH) *
                                     ramp(means[MEASURE_UNEXPLAINED], TRUSTED_UNEXPLAINED) *
                                     ramp(spread, TRUSTED_SPREAD) *
                                     ramp(TRUSTED_SLOPE / means[MEASURE_SLOPE], 1, 0),
                                 [VERDICT_STILLNESS] = stillness,
                                 [VERDICT_NOISE] = stillness * sums[MEASURE_BREADTH] / 9 };
        UNROLL
        for (int i = 0; i < VERDICTS; i++)
            *AT(own_field(verdicts, i, VERDICTS, temporal), x, y) = fields[i];
    }
}
