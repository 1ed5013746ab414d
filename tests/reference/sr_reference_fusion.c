/* sr_reference_fusion.c: the averaging of noise, and the fit to the neighbours' samples. */
#include "sr_reference_temporal.h"

#include <math.h>

/* The fit reads one pixel beyond the page, and its weights three more. */
enum { SAMPLE_MARGIN = 4 };

/* Of one neighbour, for each pixel: where the sample lies from it, what it has more than the
 * estimate in units of the detail, and the root of its weight. All are rounded as the tool's are.
 */
struct samples {
    struct sr_array x, y, residual, root;
};

struct verdicts {
    struct sr_array trust, stillness, noise;
};

#define AT(array) (*sr_array_at(array, x, y))

static double clamp(double value, double low, double high)
{
    return fmin(fmax(value, low), high);
}

static struct sr_array like(struct sr_array array)
{
    return sr_array_new(array.width, array.height);
}

static double filtered(struct sr_array array, int x, int y, const double across[3],
                       const double down[3])
{
    double sum = 0;
    for (int i = 0; i < 9; i++)
        sum += across[i % 3] * down[i / 3] * *sr_array_at(array, x + i % 3 - 1, y + i / 3 - 1);
    return sum;
}

static const double binomial[] = { 0.25, 0.5, 0.25 };

static double blurred(struct sr_array array, int x, int y)
{
    return filtered(array, x, y, binomial, binomial);
}

/* Interpolates the blocks' values at a pixel. */
static double among_blocks(struct sr_array blocks, int x, int y)
{
    const double u = clamp((x + 0.5) / BLOCK - 0.5, 0, blocks.width - 1),
                 v = clamp((y + 0.5) / BLOCK - 0.5, 0, blocks.height - 1);
    double sum = 0;
    for (int j = (int)v; j <= (int)v + 1; j++)
        for (int i = (int)u; i <= (int)u + 1; i++)
            sum += (1 - fabs(u - i)) * (1 - fabs(v - j)) * *sr_array_at(blocks, i, j);
    return sum;
}

static struct sr_array measure_detail(struct sr_array input)
{
    static const double curvature[] = { 1, -2, 1 };
    const struct sr_array roots = like(input);
    FOR_ARRAY(roots, 0)
    AT(roots) = sqrt(0.2 * (fabs(filtered(input, x, y, curvature, curvature)) +
                            2 * fabs(filtered(input, x, y, curvature, binomial)) +
                            2 * fabs(filtered(input, x, y, binomial, curvature))));
    const struct sr_array detail =
        sr_array_filter(roots, input.width, input.height, TENT, (const double[]){ 9, 9 });
    FOR_ARRAY(detail, ARRAY_MARGIN)
    AT(detail) = AT(detail) * AT(detail) + 0x1p-100;
    return detail;
}

struct measures {
    double weight, sharpening, breadth, evenness, structure, unexplained, slope;
};

/* `residuals` are in units of the detail, or if `is_raw` in those of the frame, as `change` is. */
static struct measures measure_block(struct sr_array frame, struct sr_array detail,
                                     struct sr_array change, struct sr_array residuals, bool is_raw,
                                     int left, int top)
{
    const double size = *sr_array_at(detail, left + BLOCK / 2, top + BLOCK / 2),
                 unit = is_raw ? 1 / size : 1;
    double energy = 1e-6, sizes = 0, breadth = 0, changes = 0, products[3] = { 0 },
           norms[3] = { 0 }, lags[4] = { 0 };
    for (int i = 0; i < BLOCK * BLOCK; i++) {
        double r[3][3], mean[3][3], broad = 0, broad_mean = 0;
        for (int v = 0; v < 3; v++) {
            for (int u = 0; u < 3; u++) {
                const int x = left + i % BLOCK + u - 1, y = top + i / BLOCK + v - 1;
                r[v][u] = AT(residuals) * unit;
                mean[v][u] = AT(frame) / size + r[v][u] / 2;
                broad += binomial[u] * binomial[v] * r[v][u];
                broad_mean += binomial[u] * binomial[v] * mean[v][u];
            }
        }
        const double causes[] = { mean[1][1] - broad_mean, mean[1][2] - mean[1][0],
                                  mean[2][1] - mean[0][1] };
        for (int j = 0; j < 3; j++) {
            products[j] += r[1][1] * causes[j];
            norms[j] += causes[j] * causes[j];
        }
        energy += r[1][1] * r[1][1], sizes += fabs(r[1][1]), breadth += fabs(broad);
        changes += pow(*sr_array_at(change, left + i % BLOCK, top + i / BLOCK) / size, 2);
        lags[0] += r[1][1] * (r[1][2] - r[2][1]) / 2, lags[1] += r[1][1] * (r[2][2] - r[2][0]) / 2;
        lags[2] += r[1][0] * r[1][2], lags[3] += r[0][1] * r[2][1];
    }
    struct measures found = { size,
                              products[0] / sqrt(energy * (norms[0] + 1e-6)),
                              breadth / (BLOCK * BLOCK),
                              sizes * sizes / (BLOCK * BLOCK * energy),
                              .unexplained = energy / (energy + changes),
                              .slope = sqrt(norms[1] + norms[2]) / BLOCK };
    for (int j = 0; j < 3; j++)
        found.structure += products[j] * products[j] / (energy * (norms[j] + 1e-6));
    for (int j = 0; j < 4; j++)
        found.structure += pow(lags[j] / energy, 2);
    return found;
}

static double ramp(double value, double at_one, double at_zero)
{
    return clamp((value - at_zero) / (at_one - at_zero), 0, 1);
}

/* Without `motion`, the residuals are the raw differences of the frames. */
static struct verdicts judge(struct sr_array frame, struct sr_array detail, struct sr_array change,
                             struct sr_array residuals, const struct sr_motion *motion)
{
    const struct verdicts verdicts = { sr_blocks_new(frame), sr_blocks_new(frame),
                                       sr_blocks_new(frame) };
    FOR_ARRAY(verdicts.trust, 0)
    {
        struct measures sum = { 0 };
        double spread = 0;
        for (int i = 0; i < 9; i++) {
            const struct measures block =
                measure_block(frame, detail, change, residuals, !motion,
                              sr_block_start(x + i % 3 - 1, frame.width),
                              sr_block_start(y + i / 3 - 1, frame.height));
            for (int axis = 0; motion && axis < 2; axis++) {
                const struct sr_array shifts = axis ? motion->y : motion->x;
                spread += block.weight *
                          fabs(*sr_array_at(shifts, x + i % 3 - 1, y + i / 3 - 1) - AT(shifts));
            }
            sum.weight += block.weight;
            sum.unexplained += block.weight * block.unexplained;
            sum.slope += block.weight * block.slope;
            sum.sharpening += block.weight * block.sharpening;
            sum.breadth += block.weight * block.breadth;
            sum.evenness += block.weight * block.evenness;
            sum.structure += block.weight * block.structure;
        }
        AT(verdicts.trust) = ramp(fabs(sum.sharpening) / sum.weight, 0.25, 0.5) *
                             ramp(sum.breadth / sum.weight, 0.15, 0.3) *
                             ramp(sum.unexplained / sum.weight, 0.2, 0.4) *
                             ramp(spread / sum.weight, 1.5, 3) *
                             fmin(3.7 * sum.weight / sum.slope, 1);
        AT(verdicts.stillness) = ramp(sum.breadth / sum.weight, 0.25, 0.33) *
                                 ramp(sum.evenness / sum.weight, 0.5, 0.35) *
                                 ramp(sum.structure / sum.weight, 0.16, 0.26);
        AT(verdicts.noise) = AT(verdicts.stillness) * sum.breadth / 9;
    }
    return verdicts;
}

struct sr_array sr_reference_average(struct sr_array input, const struct sr_frames *frames,
                                     double scale)
{
    if (frames->count == 0)
        return input;
    const struct sr_array detail = measure_detail(input), sums = like(input), weights = like(input);
    for (int i = 0; i < frames->count; i++) {
        const struct sr_array change = sr_array_add(frames->neighbours[i], -1, frames->own);
        const struct verdicts verdicts = judge(frames->own, detail, change, change, NULL);
        FOR_ARRAY(input, ARRAY_MARGIN - 1)
        {
            const double stillness = among_blocks(verdicts.stillness, x, y),
                         broad = blurred(change, x, y);
            if (stillness == 0)
                continue;
            const double usual = among_blocks(verdicts.noise, x, y) / stillness,
                         weight = 0.6 * fmin(scale / frames->count, 1) * stillness *
                                  ramp(fabs(broad) / usual, 3, 4);
            AT(sums) += weight * (AT(change) - broad / 2);
            AT(weights) += weight;
        }
    }
    FOR_ARRAY(sums, ARRAY_MARGIN)
    AT(sums) /= 1 + AT(weights);
    return sr_array_add(input, 1, sums);
}

void sr_reference_start_fusion(struct sr_fusion_state *fusion, struct sr_array input,
                               const struct sr_frames *frames)
{
    *fusion = (struct sr_fusion_state){ *frames, input, .detail = measure_detail(input) };
    for (int i = 0; i < frames->count; i++)
        fusion->motion[i] = sr_reference_track(frames->own, frames->neighbours[i]);
}

/* A spline has two coefficients to an input pixel, and starts one before the page. */
static double seen_at(struct sr_array spline, double x, double y)
{
    return sr_reference_spline_at(spline, 2 * x + 1.5, 2 * y + 1.5);
}

static struct sr_array find_spline(struct sr_array estimate, struct sr_array input)
{
    struct sr_array_axis axes[2];
    for (int i = 0; i < 2; i++) {
        const int size = i ? input.height : input.width;
        const double scale = (double)(i ? estimate.height : estimate.width) / size;
        axes[i] = (struct sr_array_axis){ 2 * size + 2, scale / 2, -scale / 4 - 0.5, SPLINE,
                                          .width = scale };
    }
    return sr_array_sample(estimate, axes);
}

/* A correction, from its coefficients, at the size of `target`. It is interpolated by Lanczos, and
 * then blurred by `filter` unless that is Lanczos too. SPLINE gives its spline. */
static struct sr_array spread(const struct sr_fusion_state *fusion, struct sr_array correction,
                              struct sr_array target, enum sr_array_filter filter)
{
    struct sr_array_axis axes[2];
    for (int i = 0; i < 2; i++) {
        const int size = i ? target.height : target.width;
        const double step =
            filter == SPLINE ? 1 : 2.0 * (i ? fusion->input.height : fusion->input.width) / size;
        axes[i] = (struct sr_array_axis){ size,
                                          step,
                                          filter == SPLINE ? 0 : (step + 1) / 2,
                                          filter,
                                          filter == LANCZOS ? 2 * fusion->widths[i] : 2,
                                          filter == LANCZOS ? 0 : fusion->widths[i] };
    }
    return sr_array_sample(correction, axes);
}

static double rounded_residual(double residual)
{
    return rint(clamp(256 * residual, -2047, 2047)) / 256;
}

static struct samples take_samples(const struct sr_fusion_state *fusion, int neighbour,
                                   struct sr_array spline, double offset_share)
{
    const struct sr_array input = fusion->input;
    const struct sr_motion motion = fusion->motion[neighbour];
    const struct samples samples = { like(input), like(input), like(input), like(input) };
    FOR_ARRAY(input, BLOCK)
    {
        const double dx = among_blocks(motion.x, x, y), dy = among_blocks(motion.y, x, y);
        const int u = x + (int)rint(dx), v = y + (int)rint(dy);
        if (u < 0 || v < 0 || u >= input.width || v >= input.height)
            continue;
        AT(samples.x) = rint(126 * (rint(dx) - dx)) / 126;
        AT(samples.y) = rint(126 * (rint(dy) - dy)) / 126;
        const double change = *sr_array_at(fusion->frames.neighbours[neighbour], u, v) - AT(input) -
                              offset_share * among_blocks(motion.offset, x, y),
                     expected = seen_at(spline, x + AT(samples.x), y + AT(samples.y)) -
                                seen_at(spline, x, y);
        AT(samples.residual) = rounded_residual((change - expected) / AT(fusion->detail));
        AT(samples.root) = 1;
    }
    return samples;
}

static struct samples weigh(struct samples samples, struct sr_array trust)
{
    static const double window[] = { 0.15, 0.22, 0.26, 0.22, 0.15 };
    const struct sr_array residuals = samples.residual, energies = like(residuals);
    FOR_ARRAY(energies, SAMPLE_MARGIN)
    AT(energies) = 18 * pow(blurred(residuals, x, y), 2) + 0.2 * pow(AT(residuals), 2);
    samples.residual = like(residuals);
    FOR_ARRAY(residuals, 1)
    {
        double energy = 0;
        for (int i = 0; i < 25; i++)
            energy += window[i % 5] * window[i / 5] *
                      *sr_array_at(energies, x + i % 5 - 2, y + i / 5 - 2);
        const double novelty = fmin(pow(hypot(AT(samples.x), AT(samples.y)) / 0.1, 2), 1);
        AT(samples.root) *= rint(63 * among_blocks(trust, x, y) * novelty *
                                 fmax(1 - energy / 4, 0) / (1 + energy)) /
                            63;
        AT(samples.residual) = rounded_residual(AT(residuals) - blurred(residuals, x, y) / 2);
    }
    return samples;
}

/* The transpose of seen_at(). */
static void scatter(struct sr_array coefficients, double x, double y, double amount)
{
    double weights[2][3];
    const double at[] = { 2 * x + 1.5, 2 * y + 1.5 };
    for (int i = 0; i < 2; i++) {
        const double t = at[i] - rint(at[i]);
        weights[i][0] = pow(0.5 - t, 2) / 2, weights[i][1] = 0.75 - t * t,
        weights[i][2] = pow(0.5 + t, 2) / 2;
    }
    for (int i = 0; i < 9; i++)
        *sr_array_at(coefficients, (int)rint(at[0]) + i % 3 - 1, (int)rint(at[1]) + i / 3 - 1) +=
            amount * weights[0][i % 3] * weights[1][i / 3];
}

struct fit {
    int steps;
    double weight, decay;
};

static struct sr_array descend(const struct sr_fusion_state *fusion, const struct samples samples[],
                               struct sr_array correction, struct fit fit, double length)
{
    const struct sr_array seen = spread(fusion, correction, correction, SPLINE),
                          next = like(correction);
    FOR_ARRAY(fusion->input, 1)
    {
        double best = 1.0 / 63, weights[MOST_NEIGHBOURS], total = 1, doubt = 0;
        for (int i = 0; i < fusion->frames.count; i++)
            best = fmax(best, AT(samples[i].root));
        for (int i = 0; i < fusion->frames.count; i++) {
            const double root = AT(samples[i].root);
            weights[i] =
                fit.weight * fusion->share * pow(root * fmax(1 - 1.5 * (1 - root / best), 0), 2);
            total += weights[i];
            doubt += weights[i] * (1 - root);
        }
        const double decay = fit.decay * doubt / ((total - 0.999) * total),
                     step = length / (1 + decay);
        scatter(next, x, y, -4 * step / total * seen_at(seen, x, y));
        for (int i = 0; i < fusion->frames.count; i++) {
            const double u = x + AT(samples[i].x), v = y + AT(samples[i].y),
                         error = AT(samples[i].residual) * AT(fusion->detail) - seen_at(seen, u, v);
            scatter(next, u, v, 4 * step / total * weights[i] * error);
        }
        for (int i = 0; i < 4; i++)
            *sr_array_at(next, 2 * x + i % 2, 2 * y + i / 2) +=
                (1 - step * decay) * *sr_array_at(correction, 2 * x + i % 2, 2 * y + i / 2);
    }
    return next;
}

static struct sr_array find_correction(struct sr_fusion_state *fusion, struct sr_array spline,
                                       double offset_share, struct fit fit)
{
    struct samples samples[MOST_NEIGHBOURS];
    for (int i = 0; i < fusion->frames.count; i++) {
        samples[i] = take_samples(fusion, i, spline, offset_share);
        if (fusion->count == 0)
            fusion->trust[i] =
                judge(fusion->frames.own, fusion->detail,
                      sr_array_add(fusion->frames.neighbours[i], -1, fusion->frames.own),
                      samples[i].residual, &fusion->motion[i])
                    .trust;
        samples[i] = weigh(samples[i], fusion->trust[i]);
    }
    struct sr_array correction = like(spline);
    for (int step = 1; step <= fit.steps; step++)
        correction = descend(fusion, samples, correction, fit,
                             pow(sin(M_PI * step / (2 * fit.steps + 1)), -2));
    return correction;
}

struct sr_array sr_reference_fuse(struct sr_fusion_state *fusion, struct sr_array estimate,
                                  bool is_last)
{
    const double scales[] = { (double)estimate.width / fusion->input.width,
                              (double)estimate.height / fusion->input.height },
                 scale = fmin(scales[0], scales[1]);
    if (fusion->frames.count == 0 || (!is_last && scale < 1.3))
        return estimate;
    fusion->share = is_last ? clamp(pow(scale / 1.5, 16), 0.08, 1) : 1;
    for (int i = 0; i < 2; i++)
        fusion->widths[i] = fmax(0.67, (is_last ? 1.4 : 1.1) / scales[i]);
    const struct sr_array spline = find_spline(estimate, fusion->input);
    for (int i = 0; i < fusion->frames.count && fusion->count > 0; i++)
        fusion->motion[i] =
            sr_reference_retrack(fusion->motion[i], spline, fusion->frames.neighbours[i]);
    const struct sr_array correction =
        find_correction(fusion, spline, 1,
                        fusion->count ? (struct fit){ 4, 0.25, 0.5 } : (struct fit){ 3, 0.5, 1.4 });
    fusion->corrections[fusion->count++] = correction;
    if (!is_last)
        fusion->input =
            sr_array_add(fusion->input, 1, spread(fusion, correction, fusion->input, CUBIC));
    return sr_array_add(estimate, 1, spread(fusion, correction, estimate, LANCZOS));
}

struct sr_array sr_reference_fuse_difference(const struct sr_fusion_state *luma,
                                             struct sr_array large, struct sr_array difference,
                                             const struct sr_frames *frames)
{
    large = sr_array_resize(difference, large.width, large.height, SHARP_LANCZOS);
    if (frames->count == 0)
        return large;
    struct sr_fusion_state fusion = *luma;
    fusion.frames = *frames;
    fusion.input = difference;
    fusion.detail = measure_detail(difference);
    const struct sr_array correction =
        find_correction(&fusion, find_spline(large, difference), 0, (struct fit){ 2, 0.5, 1.4 });
    return sr_array_add(large, 1, spread(&fusion, correction, large, LANCZOS));
}
