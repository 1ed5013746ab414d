/* motion.cl: where each block of a frame lies in each neighbour, to a fraction of a pixel.
 *
 * Lucas and Kanade's least squares, from coarse to fine, and blind to a change of brightness.
 * Work-item: one block and one neighbour on a GPU, a row of blocks on a CPU. A float8 is a row of a
 * block. Holes are NaN, and a block that has
 * one keeps its first guess, with no confidence. */
#include "stacks.cl"

enum { SEARCH_STEP = 2, TRACKING_STEPS = 2 };

/* A step is damped by these parts of the block's squared slopes and squared errors. The error that
 * is left counts as no less than a part of the slopes, which limits the confidence. */
#define DAMPING_BY_SLOPE 0.01f
#define DAMPING_BY_ERROR 0.1f
#define LEAST_ERROR 3e-5f
#define COST_OF_LENGTH 0.01f /* of a shift, for each pixel */

/* Pooling: the confidence with which a block keeps its own motion, the weight of a block one place
 * along an axis, and how fast that falls as the block contradicts it. */
#define OWN_CONFIDENCE 0.5f
#define NEIGHBOUR_SHARE 0.8f
#define OBJECTION 0.5f

struct motion {
    float2 shift;
    float offset;
    float3 confidence; /* xx, xy, yy */
};

/* A block's pixels times `unit`, which brings its contrast near 1 so that squares stay in range. */
struct block {
    float8 rows[MOTION_BLOCK];
    float unit;
};

INLINE float2 within(float2 value, float2 low, float2 high)
{
    value = GREATER(value, low);
    return LESSER(value, high);
}

INLINE int2 nearest(float2 value)
{
    return as_int2(value + 0x1.8p23f) - as_int(0x1.8p23f);
}

/* No longer than the limit, and with half of the block inside the page. */
INLINE float2 allowed(float2 shift, float2 corner, struct temporal temporal)
{
    const float longest = LONGEST_MOTION >> temporal.level;
    return within(within(shift, -longest, longest), -MOTION_BLOCK / 2 - corner,
                  (float2)(temporal.width, temporal.height) - MOTION_BLOCK / 2 - corner);
}

INLINE struct motion load_motion(__global float *arena, struct plane motion, int x, int y,
                                 struct temporal temporal)
{
    __global const float *first = AT(own_field(motion, 0, MOTION_FIELDS, temporal), x, y);
    const int pitch = motion.pitch;
    return (struct motion){
        (float2)(first[MOTION_X * pitch], first[MOTION_Y * pitch]), first[MOTION_OFFSET * pitch],
        (float3)(first[MOTION_XX * pitch], first[MOTION_XY * pitch], first[MOTION_YY * pitch])
    };
}

INLINE void store_motion(__global float *arena, struct plane motion, int x, int y,
                         struct motion found, struct temporal temporal)
{
    const float fields[] = { found.shift.x,      found.shift.y,      found.offset,
                             found.confidence.x, found.confidence.y, found.confidence.z };
    UNROLL
    for (int i = 0; i < MOTION_FIELDS; i++)
        *AT(own_field(motion, i, MOTION_FIELDS, temporal), x, y) = fields[i];
}

/* The 2x2 matrix (xx, xy, yy) times a vector, and its inverse times one. */
INLINE float2 product(float3 matrix, float2 vector)
{
    return matrix.xy * vector.x + matrix.yz * vector.y;
}

INLINE float2 solution(float3 matrix, float2 vector)
{
    return product((float3)(matrix.z, -matrix.y, matrix.x), vector) /
           (matrix.x * matrix.z - matrix.y * matrix.y);
}

INLINE void normalise(struct block *block)
{
    float8 contrast = 0x1p-100f;
    UNROLL
    for (int y = 0; y < MOTION_BLOCK; y++)
        contrast += as_float8(as_int8(block->rows[y] - block->rows[0].s0) & 0x7fffffff);
    block->unit = 1 / sum_of(contrast);
    UNROLL
    for (int y = 0; y < MOTION_BLOCK; y++)
        block->rows[y] *= block->unit;
}

/* The quadratic B-spline's weights for three coefficients, at `fraction` from the middle one. */
INLINE float3 spline_values(float fraction)
{
    const float before = 0.5f - fraction, after = 0.5f + fraction;
    return (float3)(0.5f * before * before, 0.5f + before * after, 0.5f * after * after);
}

INLINE float3 spline_slopes(float fraction)
{
    return (float3)(fraction - 0.5f, -2 * fraction, fraction + 0.5f);
}

#define WEIGHED(weights, three)                                                                    \
    ((weights).x * (three)[0] + (weights).y * (three)[1] + (weights).z * (three)[2])

INLINE float8 spline_row(__global const float *first, int stride, float3 weights)
{
    float8 three[3];
    UNROLL
    for (int i = 0; i < 3; i++)
        three[i] = stride == 1 ? ROW_AT(first + i)
                               : (float8)(ROW_AT(first + i).even, ROW_AT(first + i + 8).even);
    return WEIGHED(weights, three);
}

/* One step towards the place where the spline of `plane` is most like the block. Its corner is at
 * `whole` + `part`, and it has `stride` coefficients to a pixel. The shift is in pixels. */
INLINE struct motion align(const struct block *block, __global float *arena, struct plane plane,
                           float2 whole, float2 part, int stride)
{
    const int2 middle = convert_int2(whole) + nearest(part);
    const float2 fraction = part - convert_float2(nearest(part));
    const float3 across = spline_values(fraction.x) * block->unit,
                 across_slopes = spline_slopes(fraction.x) * (block->unit * stride),
                 down = spline_values(fraction.y), down_slopes = spline_slopes(fraction.y) * stride;
    __global const float *first = AT(plane, middle.x - 1, middle.y - 1);
    float8 values[3], slopes[3], e = 0, x = 0, y = 0, ee = 0, ex = 0, ey = 0, xx = 0, xy = 0,
                                 yy = 0;
    UNROLL
    for (int row = 0; row < (MOTION_BLOCK - 1) * stride + 3; row++) {
        fetch_ahead(first + row * plane.pitch + AHEAD);
        values[0] = values[1], values[1] = values[2], slopes[0] = slopes[1], slopes[1] = slopes[2];
        values[2] = spline_row(first + row * plane.pitch, stride, across);
        slopes[2] = spline_row(first + row * plane.pitch, stride, across_slopes);
        if (row < 2 || row % stride)
            continue;
        const float8 error = block->rows[(row - 2) / stride] - WEIGHED(down, values),
                     dx = WEIGHED(down, slopes), dy = WEIGHED(down_slopes, values);
        e += error, x += dx, y += dy;
        ee += error * error, ex += error * dx, ey += error * dy;
        xx += dx * dx, xy += dx * dy, yy += dy * dy;
    }
    /* Sums over the block, less their means. */
    const float count = MOTION_BLOCK * MOTION_BLOCK, error = sum_of(e) / count;
    const float2 slope = (float2)(sum_of(x), sum_of(y)) / count;
    const float3 tensor =
        (float3)(sum_of(xx), sum_of(xy), sum_of(yy)) - count * slope.xxy * slope.xyy;
    const float2 pull = (float2)(sum_of(ex), sum_of(ey)) - count * error * slope;
    const float before = GREATER(sum_of(ee) - count * error * error, 0.0f),
                trace = tensor.x + tensor.z;
    const float damping = DAMPING_BY_SLOPE * trace + DAMPING_BY_ERROR * before;
    const float2 shift = within(solution(tensor + (float3)(damping, 0, damping), pull), -1, 1);
    const float gained =
        2 * (shift.x * pull.x + shift.y * pull.y) - dot(shift, product(tensor, shift));
    const float after = GREATER(before - gained, 0.0f) + LEAST_ERROR * trace;
    if (!(trace > 1e-9f && trace + before < 1e9f))
        return (struct motion){ 0 };
    return (struct motion){ shift, (error - shift.x * slope.x - shift.y * slope.y) / block->unit,
                            tensor / after };
}

/* Takes `candidate` if the block differs less from the pixels there, their mean aside. Among blocks
 * that fit about as well, the nearer one wins. */
INLINE void try_shift(float2 *best, float *least, float2 candidate, const struct block *block,
                      __global float *arena, struct plane frame, float2 corner,
                      struct temporal temporal)
{
    candidate = allowed(candidate, corner, temporal);
    const int2 at = convert_int2(corner) + nearest(candidate);
    float8 sum = 0, squares = 0;
    UNROLL
    for (int y = 0; y < MOTION_BLOCK; y++) {
        const float8 error = ROW_AT(AT(frame, at.x, at.y + y)) * block->unit - block->rows[y];
        sum += error;
        squares += error * error;
    }
    const float total = sum_of(sum),
                cost = (sum_of(squares) - total * total / (MOTION_BLOCK * MOTION_BLOCK)) *
                       (1 + COST_OF_LENGTH * (fabs(candidate.x) + fabs(candidate.y)));
    if (cost < *least) {
        *least = cost;
        *best = candidate;
    }
}

/* Starts from the best of no motion and that of the four nearest blocks of the `coarser` level. The
 * coarsest level tries all shifts instead. */
__kernel void track(__global float *arena, struct area area, struct plane motion,
                    struct plane frames, struct plane coarser, struct temporal temporal)
{
    const struct plane own = own_frame(frames, temporal), other = neighbour_frame(frames, temporal);
    const bool is_coarsest = temporal.level == MOTION_LEVELS - 1;
    const int longest = LONGEST_MOTION >> temporal.level;
    const int side = is_coarsest ? 2 * longest / SEARCH_STEP + 1 : 2;
    FOR_BLOCKS(area)
    {
        const float2 corner = block_corner(x, y, temporal);
        struct block block;
        UNROLL
        for (int row = 0; row < MOTION_BLOCK; row++) {
            float8 three[3];
            UNROLL
            for (int i = 0; i < 3; i++)
                three[i] = spline_row(AT(own, (int)corner.x - 1, (int)corner.y + row + i - 1), 1,
                                      spline_values(0));
            block.rows[row] = WEIGHED(spline_values(0), three);
        }
        normalise(&block);

        float2 shift = 0;
        float least = INFINITY;
        try_shift(&shift, &least, 0, &block, arena, other, corner, temporal);
        for (int j = 0; j < side; j++)
            for (int i = 0; i < side; i++)
                try_shift(&shift, &least,
                          is_coarsest
                              ? (float2)(i * SEARCH_STEP - longest, j * SEARCH_STEP - longest)
                              : 2 * load_motion(arena, coarser, (x - 1 >> 1) + i, (y - 1 >> 1) + j,
                                                temporal)
                                        .shift,
                          &block, arena, other, corner, temporal);
        struct motion found;
        NO_UNROLL
        for (int i = 0; i < TRACKING_STEPS; i++) {
            found = align(&block, arena, other, corner, shift, 1);
            shift = allowed(shift + found.shift, corner, temporal);
        }
        found.shift = shift;
        found.offset = -found.offset;
        store_motion(arena, motion, x, y, found, temporal);
    }
}

/* Frames mislead each other, since each has its own aliasing. So once there is a fused estimate,
 * the neighbour's pixels are aligned with its spline instead. */
__kernel void retrack(__global float *arena, struct area area, struct plane motion,
                      struct plane frames, struct plane before, struct plane spline,
                      struct temporal temporal)
{
    const struct plane other = neighbour_frame(frames, temporal);
    FOR_BLOCKS(area)
    {
        const float2 corner = block_corner(x, y, temporal);
        const float2 shift =
            allowed(load_motion(arena, before, x, y, temporal).shift, corner, temporal);
        const int2 at = convert_int2(corner) + nearest(shift);
        struct block block;
        UNROLL
        for (int row = 0; row < MOTION_BLOCK; row++)
            block.rows[row] = ROW_AT(AT(other, at.x, at.y + row));
        normalise(&block);
        struct motion found = align(&block, arena, spline, 2 * corner,
                                    2 * (convert_float2(nearest(shift)) - shift) + 1.5f, 2);
        found.shift = allowed(shift - found.shift, corner, temporal);
        store_motion(arena, motion, x, y, found, temporal);
    }
}

/* The mean motion of 3x3 blocks, each weighed by its confidence. So an edge, which cannot tell how
 * far it slid, learns that from its neighbours. One that the block itself contradicts belongs to
 * another object, and counts little. */
__kernel void pool_motion(__global float *arena, struct area area, struct plane pooled,
                          struct plane motion, struct temporal temporal)
{
    FOR_BLOCKS(area)
    {
        struct motion own = load_motion(arena, motion, x, y, temporal);
        float3 confidence = (float3)(OWN_CONFIDENCE, 0, OWN_CONFIDENCE);
        float2 pull = 0;
        float offsets = 0, weights = 1e-6f;
        UNROLL
        for (int i = 0; i < 9; i++) {
            const struct motion other =
                load_motion(arena, motion, x + i % 3 - 1, y + i / 3 - 1, temporal);
            const float2 gap = other.shift - own.shift,
                         objection = gap * product(own.confidence, gap);
            const float weight = (i == 4  ? 1
                                  : i % 2 ? NEIGHBOUR_SHARE
                                          : NEIGHBOUR_SHARE * NEIGHBOUR_SHARE) /
                                 (1 + OBJECTION * fabs(objection.x + objection.y));
            const float size = weight * (other.confidence.x + other.confidence.z);
            confidence += weight * other.confidence;
            pull += weight * product(other.confidence, gap);
            offsets += size * other.offset;
            weights += size;
        }
        own.shift = within(own.shift + solution(confidence, pull), -LONGEST_MOTION, LONGEST_MOTION);
        own.offset = offsets / weights;
        store_motion(arena, pooled, x, y, own, temporal);
    }
}
