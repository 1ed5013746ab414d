/* coding.cl: from the values in a file to covariance matrices, and back.
 *
 * Work-item: along a row of `area`. */
#include "interferogram.cl"
#include "matrix.cl"
#include "planes.cl"

#define LARGEST_VALUE 1e15f /* times the typical intensity; its square fits a float */
#define LARGEST_DB 150
#define MOST_NEGATIVE -1e2f    /* that subtracting thermal noise can leave */
#define LEAST_OVER_FLOOR 1e-3f /* of an intensity that needs a root or a logarithm */
#define DB_PER_DOUBLING 3.0103f

/* Scales the entries off the diagonal by more than rounding does. */
#define DEFINITE (1 - 0x1p-17f)

enum { HAS_DATA, IS_ZERO, IS_GAP };

INLINE floats intensity_of(floats value, int form)
{
    if (form == FORM_DB)
        return value < -LARGEST_DB ? (floats)NAN : exp2(value * (1 / DB_PER_DOUBLING));
    if (form == FORM_AMPLITUDE)
        return value < 0 ? (floats)NAN : value * value;
    return value < MOST_NEGATIVE ? (floats)NAN : value < 0 ? (floats)FLT_MIN : value;
}

/* k k^H, for a vector k with its real and imaginary parts in turn. */
INLINE struct matrix outer_product(const floats *k)
{
    struct matrix m;
    int next = CHANNELS;
    FOR_CHANNELS (i) {
        m.at[i] = k[2 * i] * k[2 * i] + k[2 * i + 1] * k[2 * i + 1];
        UNROLL
        for (int j = i + 1; j < CHANNELS; j++) {
            m.at[next++] = k[2 * i] * k[2 * j] + k[2 * i + 1] * k[2 * j + 1];
            m.at[next++] = k[2 * i + 1] * k[2 * j] - k[2 * i] * k[2 * j + 1];
        }
    }
    return m;
}

__kernel void form_matrices(SOURCE values, struct planes planes, struct area area,
                            struct coding coding, __global float *samples, __global int *states)
{
    const int count = coding.form == FORM_COMPLEX         ? 2 * CHANNELS
                      : coding.form == FORM_COVARIANCE    ? ELEMENTS
                      : coding.form == FORM_INTERFEROGRAM ? 2
                                                          : 2 * CHANNELS - 1;
    const int first = coding.form == FORM_PHASE ? PHASE_PLANE : 0;
    ALONG_ROW (x, area.width, LANES) {
        const int at = row_start(planes, area) + x;
        floats v[ELEMENTS + 1], gap = 0;
        UNROLL
        for (int i = 0; i <= ELEMENTS; i++) {
            v[i] = i >= first && i < count ? FLOATS_AT(values + at + i * planes.size) : (floats)0;
            gap = v[i] == -INFINITY ? (floats)GAP_DECLARED : gap;
        }
        struct matrix m = outer_product(v);
        if (coding.form != FORM_COMPLEX)
            FOR_ELEMENTS (i)
                m.at[i] = i < CHANNELS ? intensity_of(v[i], coding.form) : v[i];
#if CHANNELS == 1
        if (coding.noise_floor > 0)
            m.at[0] =
                intensity_of((coding.form == FORM_INTENSITY ? v[0] : m.at[0]) + coding.noise_floor,
                             FORM_INTENSITY);
#elif CHANNELS == 2
        if (coding.is_pair && coding.form != FORM_COMPLEX) {
            if (coding.given_coherence)
                v[COHERENCE_PLANE] = FLOATS_AT(values + at + COHERENCE_PLANE * planes.size);
            m = matrix_of_phase(v, m.at, coding);
        }
#endif
        floats size = 0;
        FOR_ELEMENTS (i)
            size += magnitude(m.at[i]);
        gap = (gap < 0) | (size < LARGEST_VALUE) ? gap : (floats)GAP_NOT_FINITE;
        FOR_ELEMENTS (i)
            FLOATS_AT(samples + at + i * planes.size) = gap < 0 ? (i ? (floats)0 : gap) : m.at[i];
        floats probe = coding.form == FORM_PHASE ? v[first]
                       : coding.is_pair          ? LESSER(m.at[0], m.at[CHANNELS - 1])
                                                 : size;
        if (coding.form < FORM_COVARIANCE)
            probe = (v[0] == coding.zeros[0]) | (v[CHANNELS > 1] == coding.zeros[CHANNELS > 1])
                        ? (floats)0
                        : probe;
        INTS_AT(states + at) = gap < 0 ? (ints)IS_GAP : probe == 0 ? (ints)IS_ZERO : (ints)HAS_DATA;
    }
}

/* Two zeros are enough where they touch another gap or the image's edge. */
INLINE bool is_in_run(__global const int *state, int step, int shortest)
{
    int zeros = 1;
    for (int sign = -1; sign <= 1; sign += 2) {
        int i = 1;
        for (; i < ZERO_RUN && state[sign * i * step] == IS_ZERO; i++)
            zeros++;
        if (i < ZERO_RUN && state[sign * i * step] == IS_GAP)
            shortest = LESSER(shortest, 2);
    }
    return zeros >= shortest;
}

/* Noise that is clipped at zero has runs of zeros, but seldom a square of them. */
INLINE bool is_in_square(__global const int *state, int pitch)
{
    for (int corner = 0; corner < ZERO_RUN * ZERO_RUN; corner++) {
        __global const int *first = state - corner / ZERO_RUN * pitch - corner % ZERO_RUN;
        int i = 0;
        while (i < ZERO_RUN * ZERO_RUN && first[i / ZERO_RUN * pitch + i % ZERO_RUN] != HAS_DATA)
            i++;
        if (i == ZERO_RUN * ZERO_RUN)
            return true;
    }
    return false;
}

INLINE bool is_border(__global const int *state, int pitch, struct coding coding)
{
    if (coding.noise_floor > 0)
        return is_in_square(state, pitch);
    return is_in_run(state, 1, coding.zero_run) || is_in_run(state, pitch, coding.zero_run);
}

/* The states must be known for ZERO_RUN - 1 pixels around the area. */
__kernel void find_borders(__global const int *states, struct planes planes, struct area area,
                           struct coding coding, __global float *samples)
{
    ALONG_ROW (x, area.width, LANES) {
        const int start = row_start(planes, area) + x;
        if (any_lane(INTS_AT(states + start) == IS_ZERO))
            for (int at = start; at < start + LESSER(LANES, area.width - x); at++)
                if (states[at] == IS_ZERO && is_border(states + at, planes.pitch, coding))
                    FOR_ELEMENTS (i)
                        samples[at + i * planes.size] = i ? 0 : GAP_ZERO;
    }
}

#if CHANNELS > 1
/* Of a matrix with 1 on its diagonal and t times the entries of r elsewhere. Schur's complement
 * resolves eigenvalues that the determinant would lose in rounding. */
INLINE ints is_indefinite(struct matrix r, floats t)
{
    FOR_ELEMENTS (i)
        r.at[i] *= t;
    const floats *c = r.at + CHANNELS, a = 1 - c[0] * c[0] - c[1] * c[1];
#if CHANNELS == 2
    return a < 0;
#else
    const floats b = 1 - c[2] * c[2] - c[3] * c[3];
    const floats re = c[4] - c[0] * c[2] - c[1] * c[3], im = c[5] - c[0] * c[3] + c[1] * c[2];
    return (a < 0) | (b < 0) | (a * b < re * re + im * im);
#endif
}

/* A mean of semi-definite matrices is semi-definite, but a file's own matrices need not be. */
INLINE struct matrix made_definite(struct matrix m)
{
    struct matrix r = m;
    int next = CHANNELS;
    FOR_CHANNELS (i) {
        UNROLL
        for (int j = i + 1; j < CHANNELS; j++, next += 2) {
            const floats root = sqrt(m.at[i]) * sqrt(m.at[j]) + 1e-30f;
            r.at[next] = quotient(m.at[next], root);
            r.at[next + 1] = quotient(m.at[next + 1], root);
        }
    }
    floats t = DEFINITE;
    for (int round = 0; round < 32 && any_lane(is_indefinite(r, t)); round++)
        t = is_indefinite(r, t) ? t * t : t;
    FOR_ELEMENTS (i)
        m.at[i] *= i < CHANNELS ? (floats)1 : t * DEFINITE;
    return m;
}
#endif

/* In place. The last plane becomes looks. */
__kernel void convert_matrices(__global float *estimate, SOURCE samples, struct planes planes,
                               struct area area, struct coding coding)
{
    ALONG_ROW (x, area.width, LANES) {
        const int at = row_start(planes, area) + x;
        __global float *pixel = estimate + at;
        struct matrix m;
        FOR_ELEMENTS (i)
            m.at[i] = FLOATS_AT(pixel + i * planes.size);
#if CHANNELS == 1
        m.at[0] -= coding.noise_floor;
        if (coding.form != FORM_INTENSITY)
            m.at[0] = GREATER(m.at[0], (floats)(LEAST_OVER_FLOOR * coding.noise_floor));
        if (coding.form == FORM_AMPLITUDE)
            m.at[0] = sqrt(m.at[0]);
        if (coding.form == FORM_DB)
            m.at[0] = DB_PER_DOUBLING * log2(m.at[0]);
#elif CHANNELS == 2
        m = coding.is_pair ? values_of_pair(m, matrix_at(samples + at, planes.size), coding)
                           : made_definite(m);
#else
        m = made_definite(m);
#endif
        FOR_ELEMENTS (i)
            FLOATS_AT(pixel + i * planes.size) = m.at[i];
        pixel += ELEMENTS * planes.size;
        FLOATS_AT(pixel) = coding.looks + coding.neighbour_looks * (FLOATS_AT(pixel) - 1);
    }
}
