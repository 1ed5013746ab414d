/* bm3d_reference_filter.c: the filters, with every transform as a matrix from its definition. */
#include "bm3d_reference.h"

#include <math.h>
#include <string.h>

enum { MOST = PATCH_AREA };

/* Gauss-Jordan without pivoting, for a positive definite `a`, which it leaves as its pivots. */
static void invert(matrix inverse, matrix a)
{
    for (int i = 0; i < MOST * MOST; i++)
        inverse[i / MOST][i % MOST] = i / MOST == i % MOST;
    for (int column = 0; column < MOST; column++) {
        for (int row = 0; row < MOST; row++) {
            const double factor = row == column ? 0 : a[row][column] / a[column][column];
            for (int j = 0; j < MOST; j++) {
                a[row][j] -= factor * a[column][j];
                inverse[row][j] -= factor * inverse[column][j];
            }
        }
    }
    for (int i = 0; i < MOST * MOST; i++)
        inverse[i / MOST][i % MOST] /= a[i / MOST][i / MOST];
}

/* product = a b, for `a` of n x n and `b` of n x 64. */
static void multiply(patch *product, matrix a, patch *b, int n)
{
    matrix result = { 0 };
    for (int i = 0; i < n; i++)
        for (int k = 0; k < n; k++)
            for (int j = 0; j < MOST; j++)
                result[i][j] += a[i][k] * b[k][j];
    memcpy(product, result, n * sizeof *product);
}

static void transpose(matrix to, matrix from)
{
    for (int i = 0; i < MOST * MOST; i++)
        to[i / MOST][i % MOST] = from[i % MOST][i / MOST];
}

static void normalise_rows(matrix a, int n)
{
    for (int i = 0; i < n; i++) {
        double energy = 0;
        for (int j = 0; j < n; j++)
            energy += a[i][j] * a[i][j];
        for (int j = 0; j < n; j++)
            a[i][j] /= sqrt(energy);
    }
}

/* Three levels of bior1.5's analysis filters, on a periodic signal. */
static void make_wavelet(matrix a)
{
    static const double low[] = { 3, -3, -22, 22, 128, 128, 22, -22, -3, 3 };
    for (int i = 0; i < PATCH_AREA; i++)
        a[i / PATCH][i % PATCH] = i / PATCH == i % PATCH;
    for (int n = PATCH; n > 1; n /= 2) {
        matrix level = { 0 };
        for (int i = 0; i < n / 2; i++) {
            for (int tap = 0; tap < 10; tap++)
                level[i][(2 * i + tap - 4 + PATCH) % n] += low[tap];
            level[n / 2 + i][2 * i] = 1;
            level[n / 2 + i][2 * i + 1] = -1;
        }
        multiply(a, level, a, n);
    }
}

void bm3d_reference_basis(struct bm3d_basis *basis, const struct bm3d_pass *pass,
                          const float *correlation)
{
    matrix line = { 0 }, turned, gram;
    const int side = bm3d_patch_side(pass);
    for (int frequency = 0; frequency < side; frequency++)
        for (int x = 0; x < side; x++)
            line[frequency][x] = cos(M_PI * frequency * (x + 0.5) / side);
    if (pass->wavelet)
        make_wavelet(line);
    normalise_rows(line, side);
    for (int c = 0; c < PATCH_AREA; c++) {
        const struct bm3d_index f = bm3d_reference_index(pass, c);
        double *row = basis->forward[c];
        for (int p = 0; p < PATCH_AREA; p++) {
            const struct bm3d_index at = bm3d_reference_index(pass, p);
            row[p] = line[f.y][at.y] * line[f.x][at.x] * (pass->window_depth ? line[f.z][at.z] : 1);
        }
        basis->variance[c] = 0;
        for (int p = 0; p < PATCH_AREA; p++) {
            for (int q = 0; q < PATCH_AREA; q++) {
                const struct bm3d_index a = bm3d_reference_index(pass, p),
                                        b = bm3d_reference_index(pass, q);
                const int lag = (a.y - b.y + PATCH - 1) * CORRELATION_LAGS + a.x - b.x + PATCH - 1;
                basis->variance[c] += a.z == b.z ? row[p] * row[q] * correlation[lag] : 0;
            }
        }
    }
    /* The wavelet is not orthogonal: F^-1 = (F' F)^-1 F'. */
    transpose(turned, basis->forward);
    multiply(gram, turned, basis->forward, MOST);
    invert(basis->inverse, gram);
    multiply(basis->inverse, basis->inverse, turned, MOST);
}

static void transform_patches(patch *patches, matrix a, int count)
{
    for (int k = 0; k < count; k++) {
        patch result = { 0 };
        for (int i = 0; i < PATCH_AREA; i++)
            for (int j = 0; j < PATCH_AREA; j++)
                result[i] += a[i][j] * patches[k][j];
        memcpy(patches[k], result, sizeof result);
    }
}

/* Haar's row k > 0 sets the `width` patches before k against those from k on. */
static void make_group_transform(matrix a, bool hadamard, int count)
{
    for (int k = 0; k < count; k++) {
        const int width = k & -k;
        for (int j = 0; j < count; j++) {
            if (hadamard || k == 0)
                a[k][j] = __builtin_parity(k & j) ? -1 : 1;
            else
                a[k][j] = j < k - width || j >= k + width ? 0 : j < k ? 1 : -1;
        }
    }
    normalise_rows(a, count);
}

/* The middle of the frequencies that a coefficient stands for. The wavelet's levels are octaves. */
static double frequency(const struct bm3d_pass *pass, int coefficient)
{
    static const double octaves[PATCH] = { 0, 1, 2.5, 2.5, 5.5, 5.5, 5.5, 5.5 };
    const struct bm3d_index f = bm3d_reference_index(pass, coefficient);
    return pass->wavelet ? hypot(octaves[f.y], octaves[f.x])
                         : hypot(hypot(f.y, f.x), f.z) * PATCH / bm3d_patch_side(pass);
}

double bm3d_reference_shrink(const struct bm3d_pass *pass, struct bm3d_basis *basis,
                             double threshold, int count, patch *noisy, patch *pilot)
{
    matrix along = { 0 }, back;
    make_group_transform(along, pass->hadamard, count);
    transpose(back, along);
    multiply(noisy, along, noisy, count);
    multiply(pilot, along, pilot, count);
    transform_patches(noisy, basis->forward, count);
    transform_patches(pilot, basis->forward, count);
    double left_in = 0;
    for (int k = 0; k < count; k++) {
        const double scale = k == 0 ? pass->sum_scale : k % 2 ? pass->pair_scale : 1;
        for (int i = 0; i < PATCH_AREA; i++) {
            const double level = threshold * (1 + pass->tilt * frequency(pass, i));
            const double limit = level * level * scale * basis->variance[i];
            const double power = pilot[k][i] * pilot[k][i];
            double gain = pass->shrinkage == BM3D_HARD ? power > limit : power / (power + limit);
            if (k == 0 && i == 0)
                gain = 1;
            left_in += gain * gain * basis->variance[i];
            noisy[k][i] *= 1 - gain;
        }
    }
    transform_patches(noisy, basis->inverse, count);
    multiply(noisy, back, noisy, count);
    return pow(basis->variance[0] / left_in, pass->weighs_variance ? 1 : 0.5);
}

static void subtract_mean(patch *patches)
{
    double sum = 0;
    for (int i = 0; i < MOST * MOST; i++)
        sum += patches[i / MOST][i % MOST];
    for (int i = 0; i < MOST * MOST; i++)
        patches[i / MOST][i % MOST] -= sum / (MOST * MOST);
}

/* mix = I - ridge (X X' + ridge I)^-1. Returns the sum of (1 - ridge / pivot)^2. */
static double make_mix(matrix mix, matrix x, double ridge)
{
    matrix gram, turned;
    transpose(turned, x);
    multiply(gram, x, turned, MOST);
    for (int i = 0; i < MOST; i++)
        gram[i][i] = gram[i][i] * (1 + 0x1p-15) + ridge;
    invert(mix, gram);
    for (int i = 0; i < MOST * MOST; i++)
        mix[i / MOST][i % MOST] = (i / MOST == i % MOST) - ridge * mix[i / MOST][i % MOST];
    double kept = 0;
    for (int i = 0; i < MOST; i++)
        kept += pow(1 - ridge / gram[i][i], 2);
    return kept;
}

double bm3d_reference_ridge(double threshold, patch *noisy, patch *pilot)
{
    const double ridge = MOST * threshold * threshold, pixel_share = 0.11;
    matrix left, right, estimate;
    subtract_mean(noisy);
    subtract_mean(pilot);
    transpose(estimate, pilot);
    make_mix(right, estimate, pixel_share * ridge);
    const double kept = make_mix(left, pilot, ridge);
    multiply(estimate, noisy, right, MOST);
    multiply(estimate, left, estimate, MOST);
    for (int i = 0; i < MOST * MOST; i++)
        noisy[i / MOST][i % MOST] -= estimate[i / MOST][i % MOST];
    return 1 / (1 + kept);
}
