/* fringes.cl: the local frequency of an interferogram's fringes.
 *
 * At each node of a grid it is the peak of the spectrum of the phase, in a block under a Hann
 * window. A peak that noise could have made, or one too near zero to tell from a step in the phase,
 * counts as no fringes. `dft_basis` holds window(n) cos(2 pi k n / N) at [n][k], then the sines. */
#include "cl/lanes.h"
#include "layout.h"

#define N FRINGE_BLOCK
#define SLOWEST (1.0f / 64) /* turns a pixel */

/* Work-item: along a row of the planes. The entry 12 at unit length, or at the fourth root of its
 * own, which shows fringes at a lower coherence. */
__kernel void take_phase(__global const float *samples, struct planes planes, int width,
                         int is_weighted, __global float *phasors)
{
    ALONG_ROW (x, width, LANES) {
        const int at = get_global_id(1) * planes.pitch + x;
        const floats re = FLOATS_AT(samples + at + 2 * planes.size);
        const floats im = FLOATS_AT(samples + at + 3 * planes.size);
        const floats length = sqrt(re * re + im * im + 1e-30f);
        const floats factor = quotient(is_weighted ? sqrt(sqrt(length)) : 1, length);
        FLOATS_AT(phasors + at) = re * factor;
        FLOATS_AT(phasors + at + planes.size) = im * factor;
    }
}

/* Work-item: along a row of spectra, N bins for each node. Blocks above each other share these. */
__kernel void transform_rows(__global const float *phasors, struct planes planes,
                             struct nodes nodes, __global const float *dft_basis,
                             __global float *spectra)
{
    const int y = get_global_id(1);
    ALONG_ROW (i, nodes.columns * N, LANES) {
        const int node = i / N, k = i % N;
        __global const float *re = phasors + y * planes.pitch + node * nodes.step;
        __global const float *im = re + planes.size;
        floats sums[4] = { 0, 0, 0, 0 };
        UNROLL_BY_4
        for (int n = 0; n < N; n++) {
            const floats c = FLOATS_AT(dft_basis + n * N + k),
                         s = FLOATS_AT(dft_basis + (N + n) * N + k);
            sums[0] += re[n] * c;
            sums[1] += im[n] * s;
            sums[2] += im[n] * c;
            sums[3] += re[n] * s;
        }
        __global float *bins = spectra + (y * nodes.columns + node) * 2 * N + k;
        FLOATS_AT(bins) = sums[0] + sums[1];
        FLOATS_AT(bins + N) = sums[2] - sums[3];
    }
}

/* In turns a pixel, by a parabola through the logarithms of three powers. */
INLINE float refined(int bin, float before, float peak, float after)
{
    const float fall = native_log2(peak / (before + FLT_MIN) + 1e-6f);
    const float drop = native_log2(peak / (after + FLT_MIN) + 1e-6f);
    const float shift = (fall - drop) / (2 * (fall + drop));
    return ((bin + N / 2) % N - N / 2 + (shift >= -0.5f && shift <= 0.5f ? shift : 0)) / N;
}

/* Work-group: one node. Its items share out the columns of the spectrum, and the first one then
 * picks the peak, with ties going to the lowest bin. Rows k and -k come from the same products. */
__kernel void find_peaks(__global const float *spectra, struct nodes nodes,
                         __global const float *dft_basis, __global float2 *frequencies)
{
    __local floats powers[N * N / LANES], tops[N / LANES], totals[N / LANES];
    const int stride = nodes.columns * 2 * N;
    spectra += get_group_id(1) * nodes.step * stride + get_group_id(0) * 2 * N;
    for (int column = get_local_id(0); column < N / LANES; column += get_local_size(0)) {
        floats re[N], im[N], top = 0, total = 0;
        UNROLL_ON_GPU
        for (int n = 0; n < N; n++) {
            re[n] = FLOATS_AT(spectra + n * stride + column * LANES);
            im[n] = FLOATS_AT(spectra + n * stride + column * LANES + N);
        }
        for (int k = 0; k <= N / 2; k++) {
            floats sums[4] = { 0, 0, 0, 0 };
            UNROLL
            for (int n = 0; n < N; n++) {
                const float c = dft_basis[n * N + k], s = dft_basis[(N + n) * N + k];
                sums[0] += re[n] * c;
                sums[1] += im[n] * s;
                sums[2] += im[n] * c;
                sums[3] += re[n] * s;
            }
            const floats a = sums[0] + sums[1], b = sums[2] - sums[3];
            const floats c = sums[0] - sums[1], d = sums[2] + sums[3];
            powers[(N - k) % N * N / LANES + column] = c * c + d * d;
            powers[k * N / LANES + column] = a * a + b * b;
        }
        for (int k = 0; k < N; k++) {
            top = GREATER(powers[k * N / LANES + column], top);
            total += powers[k * N / LANES + column];
        }
        tops[column] = top;
        totals[column] = total;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) {
        __local const float *power = (__local const float *)powers;
        float peak = 0, total = 0;
        int x = 0, y = 0;
        for (int k = 0; k < N; k++) {
            const float top = ((__local const float *)tops)[k];
            x = top > peak ? k : x;
            peak = GREATER(top, peak);
            total += ((__local const float *)totals)[k];
        }
        while (y < N - 1 && power[y * N + x] < peak)
            y++;
        const float2 f = {
            refined(x, power[y * N + (x + N - 1) % N], peak, power[y * N + (x + 1) % N]),
            refined(y, power[(y + N - 1) % N * N + x], peak, power[(y + 1) % N * N + x])
        };
        const bool is_real =
            peak * (N * N) > nodes.threshold * total && f.x * f.x + f.y * f.y > SLOWEST * SLOWEST;
        frequencies[get_group_id(1) * nodes.columns + get_group_id(0)] = is_real ? f : (float2)0;
    }
}

/* Work-item: along a row of `area`. Leaves half the frequency along x and along y, interpolated
 * between the nodes: in two planes on a CPU, and side by side on a GPU. */
__kernel void spread_fringes(__global const float2 *frequencies, struct nodes nodes,
                             struct planes planes, struct area area, __global float *fringes)
{
    const int y = area.top + get_global_id(1), row = (y - N / 2) / nodes.step;
    const float per_step = 1.0f / nodes.step, down = ((y - N / 2) % nodes.step + 0.5f) * per_step;
    ALONG_ROW (i, area.width, 1) {
        const int x = area.left + i, column = (int)((x - N / 2) * per_step);
        const float across = (x - N / 2 + 0.5f) * per_step - column;
        __global const float2 *f = frequencies + row * nodes.columns + column;
        const float2 upper = f[0] + across * (f[1] - f[0]);
        const float2 lower = f[nodes.columns] + across * (f[nodes.columns + 1] - f[nodes.columns]);
        const float2 result = 0.5f * (upper + down * (lower - upper));
        const int at = y * planes.pitch + x;
        fringes[LANES == 1 ? 2 * at : at] = result.x;
        fringes[LANES == 1 ? 2 * at + 1 : at + planes.size] = result.y;
    }
}
