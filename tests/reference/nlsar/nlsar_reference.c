/* nlsar_reference.c: NL-SAR in plain C. Every patch distance is summed afresh, for both of its
 * pixels, and every spectrum is a direct sum. */
#include "nlsar_reference.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define FOR_ENTRIES(i, j, channels)                                                                \
    for (int(i) = 0; (i) < (channels); (i)++)                                                      \
        for (int(j) = 0; (j) < (channels); (j)++)

enum { N = FRINGE_BLOCK };

static struct radar_pixel *pixel_at(const struct radar_image *image, int x, int y)
{
    const bool is_inside = x >= 0 && y >= 0 && x < image->width && y < image->height;
    return is_inside && image->pixels[y * image->width + x].has_data
               ? &image->pixels[y * image->width + x]
               : NULL;
}

/* The block's corner is (left, top). */
static void find_spectrum(const struct radar_image *image, int left, int top, double power[N][N])
{
    double complex rows[N][N] = { 0 }, dft_basis[N][N];
    FOR_ENTRIES (k, n, N)
        dft_basis[k][n] = pow(sin(M_PI * (n + 0.5) / N), 2) * cexp(-2 * M_PI * I * k * n / N);
    FOR_ENTRIES (y, x, N) {
        const struct radar_pixel *pixel = pixel_at(image, left + x, top + y);
        const double complex phasor =
            pixel ? pixel->at[0][1] / pow(cabs(pixel->at[0][1]) + 1e-15, 0.75) : 0;
        for (int k = 0; k < N; k++)
            rows[y][k] += phasor * dft_basis[k][x];
    }
    FOR_ENTRIES (l, k, N) {
        double complex sum = 0;
        for (int y = 0; y < N; y++)
            sum += rows[y][k] * dft_basis[l][y];
        power[l][k] = creal(sum * conj(sum));
    }
}

static double refined(int bin, double before, double peak, double after)
{
    const double shift = log(after / before) / (2 * log(peak * peak / (before * after)));
    return ((bin < N / 2 ? bin : bin - N) + (fabs(shift) <= 0.5 ? shift : 0)) / N;
}

static void add_node(const struct nlsar_trained_method *trained, const struct radar_image *image,
                     int left, int top)
{
    double power[N][N], mean = 0;
    find_spectrum(image, left, top, power);
    int x = 0, y = 0;
    FOR_ENTRIES (l, k, N) {
        mean += power[l][k] / (N * N);
        if (power[l][k] > power[y][x]) {
            x = k;
            y = l;
        }
    }
    const double peak = power[y][x], step = trained->method.fringe_step;
    const double f[2] = { refined(x, power[y][(x + N - 1) % N], peak, power[y][(x + 1) % N]),
                          refined(y, power[(y + N - 1) % N][x], peak, power[(y + 1) % N][x]) };
    if (peak <= nlsar_fringe_threshold(&trained->speckle) * mean || hypot(f[0], f[1]) <= 1.0 / 64)
        return;
    FOR_ENTRIES (v, u, N) {
        const int column = left + u, row = top + v;
        const bool is_inside =
            column >= 0 && row >= 0 && column < image->width && row < image->height;
        const double share = fmax(1 - fabs(u - (N - 1) / 2.0) / step, 0) *
                             fmax(1 - fabs(v - (N - 1) / 2.0) / step, 0);
        for (int axis = 0; is_inside && axis < 2; axis++)
            image->pixels[row * image->width + column].frequency[axis] += share * f[axis];
    }
}

/* The pixel `to` as it would be without the fringes between `from` and it, (dx, dy) further on. */
static struct radar_pixel without_fringes(const struct radar_pixel *from, struct radar_pixel to,
                                          int dx, int dy)
{
    const double turns = (dx * (from->frequency[0] + to.frequency[0]) +
                          dy * (from->frequency[1] + to.frequency[1])) /
                         2;
    if (turns != 0) {
        to.at[0][1] *= cexp(-2 * M_PI * I * turns);
        to.at[1][0] = conj(to.at[0][1]);
    }
    return to;
}

static struct radar_pixel smoothed(const struct radar_image *image, int x, int y, int scale,
                                   double loading)
{
    const struct radar_pixel *own = pixel_at(image, x, y);
    struct radar_pixel sum = *own;
    memset(sum.at, 0, sizeof sum.at);
    double total = 0;
    FOR_ENTRIES (v, u, scale) {
        const int dx = u - scale / 2, dy = v - scale / 2;
        if (!pixel_at(image, x + dx, y + dy))
            continue;
        struct radar_pixel other = *pixel_at(image, x + dx, y + dy);
        memcpy(other.frequency, own->frequency, sizeof other.frequency);
        other = without_fringes(own, other, dx, dy);
        const double weight = exp(-M_PI * (dx * dx + dy * dy) / pow(scale / 2.0, 2));
        total += weight;
        FOR_ENTRIES (i, j, image->channels)
            sum.at[i][j] += weight * other.at[i][j];
    }
    FOR_ENTRIES (i, j, image->channels)
        sum.at[i][j] *= (i == j ? 1 : loading) / total;
    return sum;
}

static double determinant(struct radar_pixel m, int channels)
{
    double product = 1;
    for (int k = 0; k < channels; k++) {
        const double pivot = creal(m.at[k][k]);
        product *= pivot;
        for (int i = k + 1; i < channels; i++)
            for (int j = k + 1; j < channels; j++)
                m.at[i][j] -= m.at[i][k] * m.at[k][j] / pivot;
    }
    return product;
}

static double dissimilarity(const struct radar_image *guide, int x, int y, int dx, int dy,
                            int unknown)
{
    const struct radar_pixel *a = pixel_at(guide, x, y), *b = pixel_at(guide, x + dx, y + dy);
    if (!a || !b)
        return unknown;
    struct radar_pixel mean = without_fringes(a, *b, dx, dy);
    FOR_ENTRIES (i, j, guide->channels)
        mean.at[i][j] = (mean.at[i][j] + a->at[i][j]) / 2;
    const int n = guide->channels;
    return ldexp(log2(determinant(mean, n) / sqrt(determinant(*a, n) * determinant(*b, n))),
                 DISTANCE_BITS);
}

static double weight_of(const struct table *table, double distance)
{
    const double excess = distance - table->peak;
    const double position =
        fmin(fmax(PEAK_KNOT + excess * (excess < 0 ? table->below : table->above), 0), KNOTS - 1);
    return table->intercepts[(int)position] + table->slopes[(int)position] * position;
}

/* The images of one sweep. `pairs` holds the dissimilarities of each pixel and its neighbour at one
 * offset, with a margin of LARGEST_PATCH. */
struct sweep_images {
    const struct nlsar_method *method;
    const struct nlsar_pass *pass;
    const struct sweep *sweep;
    const struct radar_image *input, *guide;
    double *pairs;
    struct totals {
        double weights, squared_weights, squares[MOST_CHANNELS];
        double complex matrices[MOST_CHANNELS][MOST_CHANNELS];
    } (*totals)[MOST_PATCHES];
};

static void add_offset(const struct sweep_images *images, int dx, int dy)
{
    const struct radar_image *input = images->input;
    const int pitch = input->width + 2 * LARGEST_PATCH;
    for (int i = 0; i < pitch * (input->height + 2 * LARGEST_PATCH); i++)
        images->pairs[i] = dissimilarity(images->guide, i % pitch - LARGEST_PATCH,
                                         i / pitch - LARGEST_PATCH, dx, dy, images->sweep->unknown);
    for (int at = 0; at < input->width * input->height; at++) {
        const int x = at % input->width, y = at / input->width;
        if (!pixel_at(input, x, y) || !pixel_at(input, x + dx, y + dy))
            continue;
        const struct radar_pixel other =
            without_fringes(pixel_at(input, x, y), *pixel_at(input, x + dx, y + dy), dx, dy);
        for (int p = 0; p < images->pass->patches.count; p++) {
            const int side = images->pass->patches.values[p], corner = LARGEST_PATCH - side / 2;
            double distance = 0;
            FOR_ENTRIES (v, u, side)
                distance += images->pairs[(corner + y + v) * pitch + corner + x + u];
            const double weight = dx || dy ? weight_of(&images->sweep->tables[p], distance) : 1;
            struct totals *totals = &images->totals[at][p];
            totals->weights += weight;
            totals->squared_weights += weight * weight;
            FOR_ENTRIES (i, j, input->channels) {
                totals->matrices[i][j] += weight * other.at[i][j];
                totals->squares[i] += i == j ? weight * pow(creal(other.at[i][i]), 2) : 0;
            }
        }
    }
}

/* The mean with its bias reduced; it has no looks if the pixel is a target among its matches. */
static struct radar_pixel candidate(const struct sweep_images *images, const struct totals *totals,
                                    struct radar_pixel own)
{
    const double sum = totals->weights;
    double alpha = 0;
    bool is_outlier = false;
    for (int i = 0; i < images->input->channels; i++) {
        const double mean = creal(totals->matrices[i][i]) / sum, intensity = creal(own.at[i][i]);
        const double variance = totals->squares[i] / sum - mean * mean;
        alpha = fmax(
            alpha, variance > 0 ? 1 - mean * mean * images->sweep->speckle_variance / variance : 0);
        is_outlier |=
            sum > 1 && intensity > images->sweep->outlier * (mean * sum - intensity) / (sum - 1);
    }
    FOR_ENTRIES (i, j, images->input->channels)
        own.at[i][j] = (1 - alpha) * totals->matrices[i][j] / sum + alpha * own.at[i][j];
    const double plain_looks = sum * sum / totals->squared_weights;
    own.looks =
        is_outlier
            ? 0
            : 1 / (pow(1 - alpha, 2) / plain_looks + alpha * alpha + 2 * alpha * (1 - alpha) / sum);
    return own;
}

/* `blend` is the mean of the candidates so far, and `total` their weight. */
static void add_candidate(struct radar_pixel *blend, double *total, struct radar_pixel candidate,
                          int squarings)
{
    const double weight = pow(candidate.looks, exp2(squarings));
    *total += weight;
    const double share = squarings < 0 ? candidate.looks > blend->looks : weight / *total;
    FOR_ENTRIES (i, j, MOST_CHANNELS)
        blend->at[i][j] += share * (candidate.at[i][j] - blend->at[i][j]);
    blend->looks += share * (candidate.looks - blend->looks);
}

static void sweep_window(const struct sweep_images *images, struct radar_pixel *blend,
                         double *weights)
{
    const struct radar_image *input = images->input;
    const int count = input->width * input->height;
    memset(images->totals, 0, count * sizeof *images->totals);
    add_offset(images, 0, 0);
    for (int ring = 0, next = 0; ring < images->pass->radius; ring++) {
        for (; next < images->sweep->ring_ends[ring]; next++) {
            const int *offset = images->sweep->offsets + 2 * next;
            add_offset(images, offset[0], offset[1]);
            add_offset(images, -offset[0], -offset[1]);
        }
        for (int at = 0; at < count; at++)
            for (int p = 0; p < images->pass->patches.count && input->pixels[at].has_data; p++)
                add_candidate(&blend[at], &weights[at],
                              candidate(images, &images->totals[at][p], input->pixels[at]),
                              images->pass->squarings);
    }
}

static void make_guide(const struct nlsar_trained_method *trained,
                       const struct sweep_images *images, int scale,
                       const struct radar_pixel *pilot)
{
    const struct radar_image *input = images->input;
    const double looks = trained->method.has_rank_one ? 1 : trained->speckle.looks;
    const double loading = fmin(cbrt(looks / input->channels), 0.995);
    for (int at = 0; at < input->width * input->height; at++) {
        struct radar_pixel *guide = &images->guide->pixels[at];
        if (input->pixels[at].has_data)
            *guide = smoothed(input, at % input->width, at / input->width, scale, loading);
        FOR_ENTRIES (i, j, input->channels)
            guide->at[i][j] += images->pass->pilot_share * (pilot[at].at[i][j] - guide->at[i][j]);
    }
}

static double span_at(const struct radar_image *image, int x, int y)
{
    const struct radar_pixel *pixel = pixel_at(image, x, y);
    return pixel ? creal(pixel->at[0][0] + pixel->at[1][1] + pixel->at[2][2]) : 0;
}

static bool is_surrounded(const struct radar_image *image, int x, int y, int reach, double contrast,
                          int least, int cost)
{
    int darker = 0, others = 0;
    FOR_ENTRIES (v, u, 9) {
        const double span = span_at(image, x + (u - 4) * reach / 4, y + (v - 4) * reach / 4);
        if (span > 0 && (u % 8 == 0 || v % 8 == 0))
            ++*(span * contrast < span_at(image, x, y) ? &darker : &others);
    }
    return darker >= least + cost * others;
}

static bool is_target(const struct radar_image *image, int x, int y)
{
    return is_surrounded(image, x, y, POINT_REACH, POINT_CONTRAST, 1, 32) ||
           is_surrounded(image, x, y, TARGET_REACH * 2 / 3, TARGET_CONTRAST, 12, 9) ||
           is_surrounded(image, x, y, TARGET_REACH, TARGET_CONTRAST, 12, 9);
}

/* The Gaussian mean along a row of the unit phasors, without the fringes at its middle. */
static double complex row_phasor(const struct radar_image *image, const float *taps, int x, int y)
{
    double complex sum = 0;
    for (int dx = -PHASE_REACH; dx <= PHASE_REACH; dx++) {
        const struct radar_pixel *pixel = pixel_at(image, x + dx, y);
        if (pixel)
            sum += taps[abs(dx)] * pixel->at[0][1] / (cabs(pixel->at[0][1]) + 1e-15) *
                   cexp(-2 * M_PI * I * dx * image->pixels[y * image->width + x].frequency[0]);
    }
    return sum;
}

static void fill_phase(const struct radar_image *image, struct phase_smoothing smoothing, int at,
                       struct radar_pixel *pixel)
{
    const double complex own = pixel->at[0][1];
    const double trust = (smoothing.own_trust + smoothing.neighbour_trust * (pixel->looks - 1)) *
                         pow(cabs(own), 2) / creal(pixel->at[0][0] * pixel->at[1][1]);
    if (!pixel->has_data || trust >= 1)
        return;
    double complex mean = 0;
    for (int dy = -PHASE_REACH; dy <= PHASE_REACH; dy++)
        mean += smoothing.taps[abs(dy)] * cexp(-2 * M_PI * I * dy * pixel->frequency[1]) *
                row_phasor(image, smoothing.taps, at % image->width, at / image->width + dy);
    pixel->at[0][1] =
        cabs(own) * cexp(I * carg(trust * own / cabs(own) + pow(1 - trust, 2) * mean));
    pixel->at[1][0] = conj(pixel->at[0][1]);
}

static void run_passes(const struct nlsar_trained_method *trained, struct sweep_images images,
                       struct radar_pixel *blend, double *weights, struct radar_pixel *result)
{
    const int count = images.input->width * images.input->height;
    for (images.pass = images.method->passes;
         images.pass < images.method->passes + images.method->pass_count; images.pass++) {
        for (int at = 0; at < count; at++) {
            blend[at] = images.input->pixels[at];
            blend[at].looks = weights[at] = 1;
        }
        for (int i = 0; i < images.pass->scales.count; i++, images.sweep++) {
            make_guide(trained, &images, images.pass->scales.values[i], result);
            sweep_window(&images, blend, weights);
        }
        for (int at = 0; at < count; at++) {
            FOR_ENTRIES (i, j, MOST_CHANNELS)
                result[at].at[i][j] +=
                    images.pass->share * (blend[at].at[i][j] - result[at].at[i][j]);
            result[at].looks += images.pass->share * (blend[at].looks - result[at].looks);
            if (images.method->keeps_targets &&
                is_target(images.input, at % images.input->width, at / images.input->width)) {
                result[at] = images.input->pixels[at];
                result[at].looks = 1;
            }
            if (images.method->fringe_step)
                fill_phase(images.input, nlsar_phase_smoothing(images.method, &trained->speckle),
                           at, &result[at]);
        }
    }
}

static double line_change(const struct line *lines, const struct radar_image *input,
                          const struct radar_image *estimate, int x, int y)
{
    double darkest = 0;
    for (const struct line *line = lines; line < lines + LINE_DIRECTIONS; line++) {
        double mean = 0;
        for (int i = 0; i < LINE_TAPS; i++) {
            const int u = x + line->taps[i][0], v = y + line->taps[i][1];
            const struct radar_pixel *a = pixel_at(input, u, v), *b = pixel_at(estimate, u, v);
            for (int k = 0; a && k < input->channels; k++)
                mean +=
                    (creal(a->at[k][k]) / creal(b->at[k][k]) - 1) / (input->channels * LINE_TAPS);
        }
        darkest = fmin(darkest, mean * fmin(fmax((line->doubtful - mean) * line->steepness, 0), 1));
    }
    return darkest;
}

/* `changes` has room for the image and one pixel around it. */
static void restore_lines(const struct line *lines, const struct radar_image *input,
                          double *changes, struct radar_pixel *result)
{
    const struct radar_image estimate = { input->width, input->height, input->channels, result };
    const int pitch = input->width + 2;
    for (int i = 0; i < pitch * (input->height + 2); i++)
        changes[i] = line_change(lines, input, &estimate, i % pitch - 1, i / pitch - 1);
    for (int at = 0; at < input->width * input->height; at++) {
        const double *corner = changes + at / input->width * pitch + at % input->width;
        double shared = 0; /* by the darkest two neighbours */
        FOR_ENTRIES (a, b, 9)
            if (a != b && a != 4 && b != 4)
                shared = fmin(shared,
                              fmax(corner[a / 3 * pitch + a % 3], corner[b / 3 * pitch + b % 3]));
        FOR_ENTRIES (i, j, input->channels)
            result[at].at[i][j] *= 1 + fmax(corner[pitch + 1], shared) * (1 - 1 / result[at].looks);
    }
}

int nlsar_reference(const struct nlsar_trained_method *trained, const struct radar_image *input,
                    struct radar_pixel *result)
{
    const int step = trained->method.fringe_step, width = input->width, height = input->height;
    for (int top = -N; step && top < height; top += step)
        for (int left = -N; left < width; left += step)
            add_node(trained, input, left, top);
    const size_t count = (size_t)width * height;
    memcpy(result, input->pixels, count * sizeof *result);
    const struct radar_image guide = { width, height, input->channels,
                                       calloc(count, sizeof *result) };
    const struct sweep_images images = { .method = &trained->method,
                                         .sweep = trained->sweeps.host,
                                         .input = input,
                                         .guide = &guide,
                                         .pairs = calloc((size_t)(width + 2 * LARGEST_PATCH) *
                                                             (height + 2 * LARGEST_PATCH),
                                                         sizeof(double)),
                                         .totals = calloc(count, sizeof *images.totals) };
    struct radar_pixel *blend = calloc(count, sizeof *blend);
    double *weights = calloc(count, sizeof *weights);
    const bool has_memory = guide.pixels && images.pairs && images.totals && blend && weights;
    if (has_memory)
        run_passes(trained, images, blend, weights, result);
    if (has_memory && trained->method.restores_lines)
        restore_lines(trained->lines.host, input, images.pairs, result);
    free(guide.pixels);
    free(images.pairs);
    free(images.totals);
    free(blend);
    free(weights);
    return has_memory ? 0 : -1;
}
