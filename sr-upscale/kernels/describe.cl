/* describe.cl: a patch as sixteen numbers, whose distance says how alike two patches are.
 *
 * Fourteen give its shape: the lowest coefficients of a cosine basis that is orthonormal under a
 * Gaussian window, without the mean and scaled to unit length. Two give its contrast, as a point on
 * a circle that turns once in sixteen octaves. So nothing depends on the samples' unit or offset.
 */
#include "cl/lanes.h"
#include "layout.h"

#define ORDERS 5
#define SHAPE_TERMS 14
#define TERMS (4 * CODE_WORDS)
#define SHAPE_LENGTH 0.922f /* the squares of these two add up to 1 */
#define CIRCLE_RADIUS 0.387f
#define CODE_UNIT 126.0f

struct descriptor {
    floats terms[TERMS], contrast, mean;
};

/* Rows are even or odd, so half of each is given. The window has a deviation of 1.3 pixels. */
INLINE void project(const floats in[PATCH_SIDE], floats out[ORDERS])
{
    const float basis[ORDERS][CELL_SIDE] = { { 0.0879f, 0.2871f, 0.5191f },
                                             { 0.1574f, 0.3766f, 0.2488f },
                                             { 0.1953f, 0.2074f, -0.4027f },
                                             { 0.2000f, -0.1059f, -0.4563f },
                                             { 0.1812f, -0.3624f, 0.1812f } };
    UNROLL
    for (int order = 0; order < ORDERS; order++) {
        floats folded[CELL_SIDE];
        UNROLL
        for (int i = 0; i < CELL_SIDE; i++)
            folded[i] = order % 2 ? in[i] - in[PATCH_SIDE - 1 - i] : in[i] + in[PATCH_SIDE - 1 - i];
        out[order] =
            basis[order][0] * folded[0] + basis[order][1] * folded[1] + basis[order][2] * folded[2];
    }
}

#define MEAN_PER_TERM (1 / (1.7882f * 1.7882f))

/* Like sin(pi t) for t = turn / 2^31, from two parabolas. */
INLINE floats parabolic_sine(uints turn)
{
    const floats t = to_floats(as_ints(turn)) * 0x1p-31f;
    return 4 * t * (1 - magnitude(t));
}

/* As in quotient(), the native function is used only where its precision is known. */
INLINE floats square_root(floats value)
{
#if NVIDIA_PTX && LANES == 1
    return native_sqrt(value);
#else
    return sqrt(value);
#endif
}

/* `columns` holds the patch, column by column. */
INLINE void describe(struct descriptor *descriptor, const floats columns[PATCH_SIDE][PATCH_SIDE])
{
    floats halfway[ORDERS][PATCH_SIDE], *terms = descriptor->terms;
    UNROLL
    for (int x = 0; x < PATCH_SIDE; x++) {
        floats orders[ORDERS];
        project(columns[x], orders);
        UNROLL
        for (int v = 0; v < ORDERS; v++)
            halfway[v][x] = orders[v];
    }
    UNROLL
    for (int v = 0; v < ORDERS; v++) {
        floats orders[ORDERS];
        project(halfway[v], orders);
        UNROLL
        for (int u = 0; u < ORDERS; u++) {
            if (u + v == 0)
                descriptor->mean = orders[u] * MEAN_PER_TERM;
            else if (u + v < ORDERS)
                terms[v * (2 * ORDERS + 1 - v) / 2 + u - 1] = orders[u];
        }
    }
    /* Scaled before they are squared, which could overflow. What is below the rounding error of the
     * mean is no shape, and gives a short vector. */
    floats size = magnitude(descriptor->mean) * 0x1p-18f + 0x1p-120f, squares = 1e-3f;
    UNROLL
    for (int i = 0; i < SHAPE_TERMS; i++)
        size += magnitude(terms[i]);
    const floats per_size = quotient(1, size);
    UNROLL
    for (int i = 0; i < SHAPE_TERMS; i++) {
        terms[i] *= per_size;
        squares += terms[i] * terms[i];
    }
    const floats length = square_root(squares), scale = quotient(SHAPE_LENGTH, length);
    UNROLL
    for (int i = 0; i < SHAPE_TERMS; i++)
        terms[i] *= scale;
    descriptor->contrast = length * size;
    const uints turn = as_uints(descriptor->contrast) << 5; /* a float's bits are its logarithm */
    terms[SHAPE_TERMS] = CIRCLE_RADIUS * parabolic_sine(turn);
    terms[SHAPE_TERMS + 1] = CIRCLE_RADIUS * parabolic_sine(turn + (1u << 30));
}

/* The terms as bytes, round(unit * term) + offset. */
INLINE void pack_terms(ints code[CODE_WORDS], const floats terms[TERMS], float unit, int offset)
{
    UNROLL
    for (int word = 0; word < CODE_WORDS; word++) {
        uints bytes = 0;
        UNROLL
        for (int i = 0; i < 4; i++)
            bytes |= (as_uints(terms[4 * word + i] * unit + (0x1.8p23f + offset)) & 255) << 8 * i;
        code[word] = as_ints(bytes);
    }
}

INLINE ints code_byte(ints word, int i)
{
    return as_ints(as_uints(word) << (24 - 8 * i)) >> 24;
}
