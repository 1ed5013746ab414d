/* nlsar_series_reference.c: the filter of a time series in plain C and double precision.
 *
 * A plane has a number for each pixel, and NaN for a gap. */
#include "nlsar_series_reference.h"

#include "base/report.h"
#include "nlsar_reference.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_PLANES = 512, SIDE = DCT_SIDE };

struct work {
    const struct nlsar_stacks *stacks;
    const struct radar_series *series;
    int width, height, pixels, count;
    double *memory, *next;
};

#define EACH_PIXEL(at) for (int(at) = 0; (at) < work->pixels; (at)++)
#define EACH_STACK(s) for (int(s) = 0; (s) < stack_count; (s)++)

static double *new_plane(struct work *work)
{
    if (work->next == work->memory + (size_t)MOST_PLANES * work->pixels)
        abort();
    return (work->next += work->pixels) - work->pixels;
}

static double *date_plane(struct work *work, int date, int stack)
{
    double *plane = new_plane(work);
    EACH_PIXEL (at)
        plane[at] = work->series->intensities[(date * work->pixels + at) * work->count + stack];
    return plane;
}

static double value_at(const struct work *work, const double *plane, int x, int y)
{
    return x >= 0 && x < work->width && y >= 0 && y < work->height ? plane[y * work->width + x]
                                                                   : NAN;
}

/* Of the pixels of a square that have data. */
struct square {
    double sum, count, mean;
};

static struct square square_at(const struct work *work, const double *plane, int at, int reach)
{
    struct square square = { 0 };
    for (int dy = -reach; dy <= reach; dy++)
        for (int dx = -reach; dx <= reach; dx++) {
            const double value =
                value_at(work, plane, at % work->width + dx, at / work->width + dy);
            square.sum += isnan(value) ? 0 : value;
            square.count += !isnan(value);
        }
    square.mean = square.sum / square.count;
    return square;
}

static double trigamma(double looks)
{
    return 1 / looks + 1 / (2 * pow(looks, 2)) + 1 / (6 * pow(looks, 3));
}

static double odds_of(double share, double count)
{
    return share / fmax(count - share, 1.0 / 256);
}

/* The square of the most standard deviations by which the date departs from its own gain. */
static double departure(const struct work *work, const double *shares, int at, double count)
{
    const struct nlsar_speckle *speckle = &work->stacks->speckle;
    const double gain = square_at(work, shares, at, GAIN_REACH).mean;
    double largest = 0;
    for (int side = 1; side <= 7; side = 2 * side + 1) {
        const struct square square = square_at(work, shares, at, side / 2);
        const double odds = odds_of(square.mean, count) / odds_of(gain, count);
        const double variance =
            nlsar_square_variance(speckle, side) / (9 - 1.4 / speckle->looks) + 0.03 * 0.03;
        largest = fmax(largest, pow(odds - 1, 2) * square.count / (side * side) / variance /
                                    (1 + fmin(odds * odds, 4) / (count - 1)));
    }
    return largest;
}

static void average(struct work *work, struct nlsar_span window, double *means[], double *weights[],
                    double *scatters[])
{
    const int stack_count = work->count;
    double *roots[MOST_JOINT_STACKS], *counts[MOST_JOINT_STACKS], *shares[MOST_JOINT_STACKS];
    EACH_STACK (s) {
        roots[s] = new_plane(work);
        counts[s] = new_plane(work);
        shares[s] = new_plane(work);
        for (int date = window.first; date < window.end; date++) {
            const double *own = date_plane(work, date, s);
            EACH_PIXEL (at) {
                roots[s][at] += isnan(own[at]) ? 0 : cbrt(own[at]);
                counts[s][at] += !isnan(own[at]);
            }
        }
    }
    for (int date = window.first; date < window.end; date++) {
        const double *own[MOST_JOINT_STACKS];
        EACH_STACK (s) {
            own[s] = date_plane(work, date, s);
            EACH_PIXEL (at)
                shares[s][at] = rint(256 * cbrt(own[s][at]) * counts[s][at] / roots[s][at]) / 256;
        }
        EACH_PIXEL (at) {
            double largest = 0;
            EACH_STACK (s)
                if (!isnan(own[s][at]))
                    largest = fmax(largest, departure(work, shares[s], at, fmax(counts[s][at], 2)));
            const double weight = 1 / (1 + pow(fmin(largest / 16, 1000), 8));
            EACH_STACK (s)
                if (!isnan(own[s][at])) {
                    const double gain = square_at(work, shares[s], at, GAIN_REACH).mean;
                    means[s][at] += weight * own[s][at] / pow(gain, 3);
                    weights[s][at] += weight;
                    scatters[s][at] += weight * pow(shares[s][at] / gain - 1, 2);
                }
        }
    }
    EACH_STACK (s)
        EACH_PIXEL (at)
            means[s][at] /= weights[s][at];
}

static double basis(int frequency, int place)
{
    return sqrt((frequency ? 2.0 : 1.0) / SIDE) * cos(M_PI * frequency * (place + 0.5) / SIDE);
}

static void transform(double block[SIDE][SIDE], bool is_inverse)
{
    for (int round = 0; round < 2; round++) {
        double turned[SIDE][SIDE] = { 0 };
        for (int i = 0; i < SIDE * SIDE; i++)
            for (int k = 0; k < SIDE; k++)
                turned[i % SIDE][i / SIDE] +=
                    block[i / SIDE][k] * (is_inverse ? basis(k, i % SIDE) : basis(i % SIDE, k));
        for (int i = 0; i < SIDE * SIDE; i++)
            block[i / SIDE][i % SIDE] = turned[i / SIDE][i % SIDE];
    }
}

/* Gaps take the mean of the rest, which is returned. */
static double take_block(const struct work *work, const double *plane, int left, int top,
                         double block[SIDE][SIDE])
{
    double sum = 0, count = 0;
    for (int i = 0; i < SIDE * SIDE; i++) {
        const double value = value_at(work, plane, left + i % SIDE, top + i / SIDE);
        block[i / SIDE][i % SIDE] = value;
        sum += isnan(value) ? 0 : value;
        count += !isnan(value);
    }
    for (int i = 0; i < SIDE * SIDE; i++)
        if (isnan(block[i / SIDE][i % SIDE]))
            block[i / SIDE][i % SIDE] = sum / count;
    transform(block, false);
    return sum / count;
}

static double noise_at(double correlation, int frequency)
{
    double variance = 0;
    for (int i = 0; i < SIDE * SIDE; i++)
        variance += basis(frequency, i / SIDE) * basis(frequency, i % SIDE) *
                    pow(correlation, pow(i % SIDE - (int)(i / SIDE), 2));
    return fmax(variance, 0.1);
}

/* Returns the block's weight, or 0 if it has no data. */
static double shrink_block(const struct work *work, const double *logs, const double *variances,
                           const double *pilot, int left, int top, double block[SIDE][SIDE])
{
    const double *correlation = work->stacks->speckle.correlation;
    double guide[SIDE][SIDE], energy = 0, noise[2][SIDE];
    const double variance = take_block(work, variances, left, top, guide);
    if (isnan(variance))
        return 0;
    take_block(work, logs, left, top, block);
    take_block(work, pilot ? pilot : logs, left, top, guide);
    for (int i = 0; i < 2 * SIDE; i++)
        noise[i / SIDE][i % SIDE] = noise_at(correlation[i / SIDE], i % SIDE);
    for (int i = 0; i < SIDE * SIDE; i++) {
        const double power = pow(guide[i / SIDE][i % SIDE], 2) /
                             (variance * noise[0][i % SIDE] * noise[1][i / SIDE]);
        const double gain = i == 0 ? 1 : pilot ? power / (power + 1) : power > 2.7 * 2.7;
        block[i / SIDE][i % SIDE] *= gain;
        energy += gain * gain;
    }
    transform(block, true);
    return 1 / energy;
}

static double *denoise(struct work *work, const double *logs, const double *variances,
                       const double *pilot)
{
    static const int shifts[] = { 0, 4, 2, 6 };
    double *sums = new_plane(work), *weights = new_plane(work), block[SIDE][SIDE] = { 0 };
    for (int k = 0; k < work->stacks->block_count; k++)
        for (int top = 3 * k % SIDE - SIDE; top < work->height; top += SIDE)
            for (int left = (k + shifts[k / SIDE] + !!pilot) % SIDE - SIDE; left < work->width;
                 left += SIDE) {
                const double weight = shrink_block(work, logs, variances, pilot, left, top, block);
                for (int i = 0; i < SIDE * SIDE; i++) {
                    const int x = left + i % SIDE, y = top + i / SIDE;
                    if (!isnan(value_at(work, logs, x, y))) {
                        sums[y * work->width + x] += weight * block[i / SIDE][i % SIDE];
                        weights[y * work->width + x] += weight;
                    }
                }
            }
    EACH_PIXEL (at)
        sums[at] /= weights[at];
    return sums;
}

static double *log_reference(struct work *work, const double *mean, const double *weights,
                             const double *scatters)
{
    double *logs = new_plane(work), *variances = new_plane(work), *degrees = new_plane(work);
    EACH_PIXEL (at)
        degrees[at] = fmax(weights[at] - 1, 0);
    EACH_PIXEL (at) {
        const int x = at % work->width, y = at / work->width;
        const double own_part = (square_at(work, scatters, at, COHERENCE_REACH).sum + 1) /
                                (square_at(work, degrees, at, COHERENCE_REACH).sum / 7.6 + 1);
        const double common = work->stacks->may_cohere ? fmax(1 - own_part, 0) : 0;
        const double looks =
            1 / (common + (1 - common) / (work->stacks->speckle.looks * fmax(weights[at], 1)));
        const double darkest =
            fmin(fmin(value_at(work, mean, x - 1, y), value_at(work, mean, x + 1, y)),
                 fmin(value_at(work, mean, x, y - 1), value_at(work, mean, x, y + 1)));
        const double value = fmax(mean[at], darkest * pow(fmin(3 / looks, 1), 3));
        logs[at] = isnan(mean[at]) ? NAN : log(value) + 1 / (2 * looks) + 1 / (12 * looks * looks);
        variances[at] = isnan(mean[at]) ? NAN : trigamma(looks);
    }
    return denoise(work, logs, variances, denoise(work, logs, variances, NULL));
}

/* Adds to the log-likelihood ratio of a plain date over one that has the reference's detail. */
static void add_doubts(struct work *work, const double *own, const double *logs, double *doubts)
{
    const struct nlsar_speckle *speckle = &work->stacks->speckle;
    const int side = 2 * AGREEMENT_REACH + 1;
    const double variance = trigamma(speckle->looks) * speckle->looks * side * side *
                            nlsar_square_variance(speckle, side);
    for (int is_ratio = 0; is_ratio < 2; is_ratio++) {
        double *values = new_plane(work), *squares = new_plane(work);
        EACH_PIXEL (at) {
            values[at] = log(own[at] + 1e-3 * exp(logs[at])) - is_ratio * logs[at];
            squares[at] = values[at] * values[at];
        }
        EACH_PIXEL (at) {
            const struct square square = square_at(work, values, at, AGREEMENT_REACH);
            const double spread = square_at(work, squares, at, AGREEMENT_REACH).sum -
                                  (square.count ? square.sum * square.mean : 0);
            doubts[at] += (is_ratio ? spread : -spread) / (2 * variance);
        }
    }
}

static double *filled_reference(struct work *work, const double *own, const double *logs,
                                const double *agreement)
{
    double *weights = new_plane(work), *weighted = new_plane(work), *result = new_plane(work);
    EACH_PIXEL (at) {
        weights[at] = isnan(own[at]) ? NAN : agreement[at] + 1e-3;
        weighted[at] = weights[at] * logs[at];
    }
    EACH_PIXEL (at) {
        const double around = square_at(work, weighted, at, FILL_REACH).sum /
                              square_at(work, weights, at, FILL_REACH).sum;
        result[at] =
            isnan(own[at]) ? NAN : exp(agreement[at] * logs[at] + (1 - agreement[at]) * around);
    }
    return result;
}

static int filter_ratios(struct work *work, const struct nlsar_trained_method *trained,
                         double *ratios[], int stack_count)
{
    struct radar_pixel *pixels = allocate(NULL, 2 * (size_t)work->pixels, sizeof *pixels);
    if (!pixels)
        return -1;
    EACH_PIXEL (at)
        EACH_STACK (s) {
            const double ratio = ratios[isnan(ratios[s][at]) ? stack_count - 1 - s : s][at];
            pixels[at].has_data = !isnan(ratio);
            pixels[at].at[s][s] = isnan(ratio) ? 0 : ratio;
        }
    const struct radar_image image = { work->width, work->height, work->count, pixels };
    const int status = nlsar_reference(trained, &image, pixels + work->pixels);
    EACH_PIXEL (at)
        EACH_STACK (s)
            ratios[s][at] = pixels[at].has_data ? creal(pixels[work->pixels + at].at[s][s]) : NAN;
    free(pixels);
    return status;
}

static void smooth(struct work *work, double *ratios[], int step, double deviations)
{
    const int stack_count = work->count;
    const double range = deviations * sqrt(nlsar_square_variance(&work->stacks->speckle, 15));
    double *sums[MOST_JOINT_STACKS];
    EACH_STACK (s)
        sums[s] = new_plane(work);
    EACH_PIXEL (at) {
        double total = 0;
        for (int i = 0; i < 25; i++) {
            double taps[MOST_JOINT_STACKS], closeness = 1;
            EACH_STACK (s) {
                taps[s] = value_at(work, ratios[s], at % work->width + (i % 5 - 2) * step,
                                   at / work->width + (i / 5 - 2) * step);
                closeness -=
                    pow(2 * (taps[s] - ratios[s][at]) / (taps[s] + ratios[s][at]) / range, 2) /
                    work->count;
            }
            if (!(closeness > 0))
                continue;
            total += closeness * closeness;
            EACH_STACK (s)
                sums[s][at] += closeness * closeness * taps[s];
        }
        EACH_STACK (s)
            sums[s][at] /= total;
    }
    EACH_STACK (s)
        ratios[s] = sums[s];
}

static void add_drift(struct work *work, double *neighbour, const double *reference,
                      const double *agreement, double *filtered)
{
    EACH_PIXEL (at)
        neighbour[at] = cbrt(neighbour[at] / reference[at]);
    EACH_PIXEL (at) {
        const double detail =
            3 * (neighbour[at] / square_at(work, neighbour, at, DRIFT_REACH).mean - 1);
        const double trust = 1 - detail * detail * work->stacks->speckle.looks / 49;
        if (trust > 0)
            filtered[at] *= 1 + work->stacks->drift_share * agreement[at] * trust * detail;
    }
}

static void restore_mean(struct work *work, const double *own, const double *filtered,
                         double *result)
{
    const struct nlsar_speckle *speckle = &work->stacks->speckle;
    const int side = 2 * BALANCE_REACH + 1;
    const double chance = 0.5 * side * side / speckle->looks * nlsar_square_variance(speckle, side);
    double *lacks = new_plane(work), *squares = new_plane(work);
    EACH_PIXEL (at) {
        lacks[at] = own[at] - filtered[at];
        squares[at] = filtered[at] * filtered[at];
    }
    EACH_PIXEL (at) {
        const double lack = square_at(work, lacks, at, BALANCE_REACH).sum,
                     total = square_at(work, squares, at, BALANCE_REACH).sum;
        const double evidence =
            lack * lack / total * (1 + pow(squares[at] / total * side * side / 8, 2));
        const double factor = 1 + filtered[at] * lack / total * evidence / (evidence + chance);
        result[at * work->count] = filtered[at] * fmin(fmax(factor, 0.25), 8);
    }
}

static int filter_date(struct work *work, const struct nlsar_trained_method *trained,
                       struct nlsar_span window, int date, double *result)
{
    const int stack_count = work->count;
    double *means[MOST_JOINT_STACKS], *weights[MOST_JOINT_STACKS], *own[MOST_JOINT_STACKS],
        *references[MOST_JOINT_STACKS], *ratios[MOST_JOINT_STACKS], *scatters[MOST_JOINT_STACKS],
        *agreement = new_plane(work);
    EACH_STACK (s) {
        means[s] = new_plane(work);
        weights[s] = new_plane(work);
        scatters[s] = new_plane(work);
    }
    average(work, window, means, weights, scatters);
    EACH_STACK (s) {
        own[s] = date_plane(work, date, s);
        references[s] = log_reference(work, means[s], weights[s], scatters[s]);
        add_doubts(work, own[s], references[s], agreement);
    }
    EACH_PIXEL (at)
        agreement[at] = fmin(fmax((9 - agreement[at]) / 4, 0), 1);
    EACH_STACK (s) {
        references[s] = filled_reference(work, own[s], references[s], agreement);
        ratios[s] = new_plane(work);
        EACH_PIXEL (at)
            ratios[s][at] = own[s][at] / references[s][at];
    }
    if (filter_ratios(work, trained, ratios, stack_count))
        return -1;
    smooth(work, ratios, FIRST_TAP_STEP, 8);
    smooth(work, ratios, SECOND_TAP_STEP, 4.8);
    EACH_STACK (s) {
        const double share = work->stacks->drift_share;
        double *filtered = ratios[s];
        EACH_PIXEL (at)
            filtered[at] = (1 - share) * references[s][at] * ratios[s][at] + share * own[s][at];
        for (int other = date - 1; other <= date + 1; other += 2)
            if (other >= 0 && other < work->series->date_count)
                add_drift(work, date_plane(work, other, s), references[s], agreement, filtered);
        restore_mean(work, own[s], filtered, result + s);
    }
    return 0;
}

int nlsar_series_reference(const struct nlsar_stacks *stacks,
                           const struct nlsar_trained_method *trained,
                           const struct radar_series *series, struct nlsar_span window, int date,
                           double *result)
{
    struct work work = { stacks,
                         series,
                         series->width,
                         series->height,
                         series->width * series->height,
                         .count = series->stack_count };
    work.next = work.memory = allocate(NULL, (size_t)MOST_PLANES * work.pixels, sizeof(double));
    const int status = work.memory ? filter_date(&work, trained, window, date, result) : -1;
    free(work.memory);
    return status;
}
