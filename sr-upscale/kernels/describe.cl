/* describe.cl: a patch as a code of sixteen bytes, whose distance says how alike two patches are.
 *
 * Fourteen give its shape: the lowest coefficients of a cosine basis that is orthonormal under a
 * Gaussian window, without the mean and scaled to a fixed length. Two give its contrast, as a point
 * on a circle that turns once in sixteen octaves. So nothing depends on the samples' unit or
 * offset. The bytes that tell most come first, so that a search may compare only those. */
#include "cl/dot.h"
#include "layout.h"

#define ORDERS 5
#define SHAPE_TERMS 14
#define CODE_UNIT 126.0f
#define SHAPE_LENGTH 0.83f /* the squares of these two add up to 1 */
#define CIRCLE_RADIUS 0.557f
#define SLOPE_WEIGHT 0.68f /* or the two slopes would outweigh all the rest */

struct descriptor {
    ints code[CODE_WORDS];
    floats contrast, mean;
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

/* A patch's coefficients, in the order of their bytes, and their scale: a power of two. */
struct shape {
    floats terms[SHAPE_TERMS], squares, scale, mean;
};

/* `rows` has the projection of each row of the patch. */
INLINE void find_shape(struct shape *shape, const floats rows[PATCH_SIDE][ORDERS])
{
    const int places[ORDERS][ORDERS] = {
        { 0, 0, 2, 8, 12 }, { 1, 3, 6, 10 }, { 4, 7, 5 }, { 9, 11 }, { 13 }
    };
    floats terms[SHAPE_TERMS];
    UNROLL
    for (int u = 0; u < ORDERS; u++) {
        floats column[PATCH_SIDE], orders[ORDERS];
        UNROLL
        for (int y = 0; y < PATCH_SIDE; y++)
            column[y] = rows[y][u];
        project(column, orders);
        UNROLL
        for (int v = 0; v < ORDERS; v++) {
            if (u + v == 0)
                shape->mean = orders[v] * MEAN_PER_TERM;
            else if (u + v < ORDERS)
                terms[places[v][u]] = orders[v] * (u + v == 1 ? SLOPE_WEIGHT : 1);
        }
    }
    /* Scaled before they are squared, which could overflow. What is below the rounding error of the
     * mean is no shape, and gives a short vector. Each sum is in two halves, to wait less. */
    const floats least = magnitude(shape->mean) * 0x1p-23f + 0x1p-120f;
    floats sizes[2] = { least, least };
    UNROLL
    for (int i = 0; i < SHAPE_TERMS; i++)
        sizes[i % 2] += magnitude(terms[i]);
    const ints exponent = as_ints(sizes[0] + sizes[1]) & 0x7f800000;
    const floats per_scale = as_floats(0x7f000000 - exponent), floor = least * per_scale;
    floats squares[2] = { floor * floor, 0 };
    UNROLL
    for (int i = 0; i < SHAPE_TERMS; i++) {
        shape->terms[i] = terms[i] * per_scale;
        squares[i % 2] += shape->terms[i] * shape->terms[i];
    }
    shape->squares = squares[0] + squares[1];
    shape->scale = as_floats(exponent);
}

INLINE void describe(struct descriptor *descriptor, const struct shape *shape)
{
    const floats length = square_root(shape->squares),
                 unit = quotient(CODE_UNIT * SHAPE_LENGTH, length);
    descriptor->contrast = length * shape->scale;
    descriptor->mean = shape->mean;
    const uints turn = as_uints(descriptor->contrast) << 5; /* a float's bits are its logarithm */
    /* Adding this rounds a term, and leaves 128 more than it in the lowest byte. */
    const float rounder = 0x1.8p23f + 128;
    UNROLL
    for (int word = 0; word < CODE_WORDS; word++) {
        uints bytes = 0;
        UNROLL
        for (int i = 4 * word + 3; i >= 4 * word; i--) {
            const floats rounded =
                i < 2 ? parabolic_sine(turn + (i << 30)) * (CODE_UNIT * CIRCLE_RADIUS) + rounder
                      : shape->terms[i - 2] * unit + rounder;
            bytes = (bytes << 8) + as_uints(rounded);
        }
        descriptor->code[word] = as_ints((bytes - as_uint(0x1.8p23f) * 0x01010101u) ^ 0x80808080u);
    }
}

/* sum + the products of the four bytes of `a` and those of `b`, all signed. */
INLINE ints add_signed_dot(ints sum, ints a, ints b)
{
#if NVIDIA_PTX && LANES == 1
    asm("dp4a.s32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
#elif defined(multiply_add_shorts)
    const lane_shorts x = __builtin_astype(a, lane_shorts), y = __builtin_astype(b, lane_shorts);
    sum += as_ints(multiply_add_shorts(x >> 8, y >> 8)) +
           as_ints(multiply_add_shorts(x << 8 >> 8, y << 8 >> 8));
#else
    UNROLL
    for (int shift = 0; shift < 32; shift += 8)
        sum += (as_ints(as_uints(a) << shift) >> 24) * (as_ints(as_uints(b) << shift) >> 24);
#endif
    return sum;
}

/* Of the first `words` of two codes. */
INLINE ints code_product(const ints a[CODE_WORDS], const ints b[CODE_WORDS], int words)
{
    ints sum = 0;
    UNROLL
    for (int i = 0; i < words; i++)
        sum = add_signed_dot(sum, a[i], b[i]);
    return sum;
}
