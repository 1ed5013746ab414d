/* sr_reference_motion.c: the motion of each block from a frame to one neighbour. */
#include "sr_reference_temporal.h"

#include <math.h>

enum { LEVELS = 3, PIXELS = BLOCK * BLOCK };

/* Pooling reads blocks beyond the page, and is done up to three times in a row. */
enum { BLOCK_MARGIN = 3 };

struct block_motion {
    double shift[2], offset;
    double confidence[3]; /* xx, xy, yy */
};

/* The fields of a block_motion, for all blocks. */
struct flow {
    struct sr_motion motion;
    struct sr_array confidence[3];
};

static double clamp(double value, double low, double high)
{
    return fmin(fmax(value, low), high);
}

static double b_spline(double x, bool is_slope)
{
    const double rest = fmax(1.5 - fabs(x), 0);
    if (is_slope)
        return fabs(x) < 0.5 ? -2 * x : -copysign(rest, x);
    return fabs(x) < 0.5 ? 0.75 - x * x : rest * rest / 2;
}

/* `axis` is that of the slope, or -1 for the value. */
static double evaluate(struct sr_array spline, double x, double y, int axis)
{
    double sum = 0;
    for (int j = (int)rint(y) - 1; j <= (int)rint(y) + 1; j++)
        for (int i = (int)rint(x) - 1; i <= (int)rint(x) + 1; i++)
            sum += b_spline(x - i, axis == 0) * b_spline(y - j, axis == 1) *
                   *sr_array_at(spline, i, j);
    return sum;
}

double sr_reference_spline_at(struct sr_array spline, double x, double y)
{
    return evaluate(spline, x, y, -1);
}

static double remove_mean(double values[PIXELS])
{
    double mean = 0;
    for (int i = 0; i < PIXELS; i++)
        mean += values[i] / PIXELS;
    for (int i = 0; i < PIXELS; i++)
        values[i] -= mean;
    return mean;
}

static double dot(const double a[PIXELS], const double b[PIXELS])
{
    double sum = 0;
    for (int i = 0; i < PIXELS; i++)
        sum += a[i] * b[i];
    return sum;
}

/* Solves (matrix + ridge * identity) * result = vector. */
static void solve(double result[2], const double matrix[3], double ridge, const double vector[2])
{
    const double xx = matrix[0] + ridge, yy = matrix[2] + ridge;
    const double determinant = xx * yy - matrix[1] * matrix[1];
    result[0] = (yy * vector[0] - matrix[1] * vector[1]) / determinant;
    result[1] = (xx * vector[1] - matrix[1] * vector[0]) / determinant;
}

static double quadratic(const double matrix[3], const double v[2])
{
    return matrix[0] * v[0] * v[0] + 2 * matrix[1] * v[0] * v[1] + matrix[2] * v[1] * v[1];
}

/* One damped step of Lucas and Kanade, from the place (x, y) in a spline that has `stride`
 * coefficients to a pixel. */
static struct block_motion align(const double block[PIXELS], struct sr_array spline, double x,
                                 double y, int stride)
{
    double errors[PIXELS], dx[PIXELS], dy[PIXELS];
    for (int i = 0; i < PIXELS; i++) {
        const int right = stride * (i % BLOCK), down = stride * (i / BLOCK);
        errors[i] = block[i] - evaluate(spline, x + right, y + down, -1);
        dx[i] = stride * evaluate(spline, x + right, y + down, 0);
        dy[i] = stride * evaluate(spline, x + right, y + down, 1);
    }
    const double means[] = { remove_mean(dx), remove_mean(dy), remove_mean(errors) };
    const double tensor[] = { dot(dx, dx), dot(dx, dy), dot(dy, dy) },
                 trace = tensor[0] + tensor[2];
    struct block_motion found = { 0 };
    if (trace < 1e-20)
        return found;
    solve(found.shift, tensor, 0.01 * trace + 0.1 * dot(errors, errors),
          (const double[]){ dot(errors, dx), dot(errors, dy) });
    found.offset = means[2];
    for (int i = 0; i < 2; i++) {
        found.shift[i] = clamp(found.shift[i], -1, 1);
        found.offset -= found.shift[i] * means[i];
    }
    for (int i = 0; i < PIXELS; i++)
        errors[i] -= found.shift[0] * dx[i] + found.shift[1] * dy[i];
    for (int i = 0; i < 3; i++)
        found.confidence[i] = tensor[i] / (dot(errors, errors) + 3e-5 * trace);
    return found;
}

static void restrict_shift(double shift[2], const int corner[2], struct sr_array frame, int longest)
{
    for (int i = 0; i < 2; i++)
        shift[i] = clamp(clamp(shift[i], -longest, longest), -BLOCK / 2.0 - corner[i],
                         (i ? frame.height : frame.width) - BLOCK / 2.0 - corner[i]);
}

static void read_block(double block[PIXELS], struct sr_array frame, const int corner[2],
                       const double shift[2])
{
    for (int i = 0; i < PIXELS; i++)
        block[i] = *sr_array_at(frame, corner[0] + (int)rint(shift[0]) + i % BLOCK,
                                corner[1] + (int)rint(shift[1]) + i / BLOCK);
}

static struct flow flow_new(struct sr_array frame)
{
    return (struct flow){ { sr_blocks_new(frame), sr_blocks_new(frame), sr_blocks_new(frame) },
                          { sr_blocks_new(frame), sr_blocks_new(frame), sr_blocks_new(frame) } };
}

static void put(const struct flow *flow, int x, int y, struct block_motion block)
{
    *sr_array_at(flow->motion.x, x, y) = block.shift[0];
    *sr_array_at(flow->motion.y, x, y) = block.shift[1];
    *sr_array_at(flow->motion.offset, x, y) = block.offset;
    for (int i = 0; i < 3; i++)
        *sr_array_at(flow->confidence[i], x, y) = block.confidence[i];
}

static struct block_motion get(const struct flow *flow, int x, int y)
{
    struct block_motion block = { { *sr_array_at(flow->motion.x, x, y),
                                    *sr_array_at(flow->motion.y, x, y) },
                                  .offset = *sr_array_at(flow->motion.offset, x, y) };
    for (int i = 0; i < 3; i++)
        block.confidence[i] = *sr_array_at(flow->confidence[i], x, y);
    return block;
}

static struct sr_motion pool(const struct flow *flow, struct sr_array frame)
{
    const struct flow pooled = flow_new(frame);
    FOR_ARRAY(pooled.motion.x, BLOCK_MARGIN)
    {
        struct block_motion own = get(flow, x, y);
        double confidence[3] = { 0 }, pull[2] = { 0 }, offsets = 0, sizes = 1e-6, change[2];
        for (int i = 0; i < 9; i++) {
            const struct block_motion other = get(flow, x + i % 3 - 1, y + i / 3 - 1);
            const double *c = other.confidence,
                         gap[] = { other.shift[0] - own.shift[0], other.shift[1] - own.shift[1] };
            const double weight =
                pow(0.8, (i % 3 != 1) + (i / 3 != 1)) / (1 + 0.5 * quadratic(own.confidence, gap));
            for (int j = 0; j < 3; j++)
                confidence[j] += weight * c[j];
            for (int j = 0; j < 2; j++)
                pull[j] += weight * (c[j] * gap[0] + c[j + 1] * gap[1]);
            offsets += weight * (c[0] + c[2]) * other.offset;
            sizes += weight * (c[0] + c[2]);
        }
        solve(change, confidence, 0.5, pull);
        for (int j = 0; j < 2; j++)
            own.shift[j] = clamp(own.shift[j] + change[j], -LONGEST_SHIFT, LONGEST_SHIFT);
        own.offset = offsets / sizes;
        put(&pooled, x, y, own);
    }
    return pooled.motion;
}

/* The best of no motion and, at the coarsest level, every second shift, or else that of the four
 * nearest blocks of the level above. */
static void guess(double best[2], const double block[PIXELS], struct sr_array neighbour, int x,
                  int y, int longest, const struct sr_motion *coarser)
{
    const int corner[] = { sr_block_start(x, neighbour.width),
                           sr_block_start(y, neighbour.height) };
    const int side = coarser ? 2 : longest + 1;
    double least = INFINITY;
    for (int k = -1; k < side * side; k++) {
        const int i = k % side, j = k / side;
        double shift[2] = { 0 }, errors[PIXELS];
        if (k >= 0) {
            const int u = (int)floor((x - 1) / 2.0) + i, v = (int)floor((y - 1) / 2.0) + j;
            shift[0] = coarser ? 2 * *sr_array_at(coarser->x, u, v) : 2 * i - longest;
            shift[1] = coarser ? 2 * *sr_array_at(coarser->y, u, v) : 2 * j - longest;
        }
        restrict_shift(shift, corner, neighbour, longest);
        read_block(errors, neighbour, corner, shift);
        for (int p = 0; p < PIXELS; p++)
            errors[p] -= block[p];
        remove_mean(errors);
        const double cost = dot(errors, errors) * (1 + 0.01 * (fabs(shift[0]) + fabs(shift[1])));
        if (cost < least)
            least = cost, best[0] = shift[0], best[1] = shift[1];
    }
}

static struct sr_motion track_level(struct sr_array frame, struct sr_array neighbour, int longest,
                                    const struct sr_motion *coarser)
{
    const struct flow flow = flow_new(frame);
    FOR_ARRAY(flow.motion.x, BLOCK_MARGIN)
    {
        const int corner[] = { sr_block_start(x, frame.width), sr_block_start(y, frame.height) };
        double block[PIXELS], shift[2] = { 0 };
        for (int i = 0; i < PIXELS; i++) {
            const int u = corner[0] + i % BLOCK, v = corner[1] + i / BLOCK;
            block[i] = evaluate(frame, u, v, -1);
        }
        guess(shift, block, neighbour, x, y, longest, coarser);
        struct block_motion found;
        for (int step = 0; step < 2; step++) {
            found = align(block, neighbour, corner[0] + shift[0], corner[1] + shift[1], 1);
            shift[0] += found.shift[0], shift[1] += found.shift[1];
            restrict_shift(shift, corner, frame, longest);
        }
        found.shift[0] = shift[0], found.shift[1] = shift[1];
        found.offset = -found.offset;
        put(&flow, x, y, found);
    }
    return pool(&flow, frame);
}

static struct sr_array pyramid_level(struct sr_array frame, int level)
{
    const int step = level ? 2 : 1;
    struct sr_array_axis axes[2];
    for (int i = 0; i < 2; i++)
        axes[i] = (struct sr_array_axis){ ((i ? frame.height : frame.width) + step - 1) / step,
                                          step, (step - 1) / 2.0, TENT, .width = level ? 3 : 2 };
    return sr_array_sample(frame, axes);
}

struct sr_motion sr_reference_track(struct sr_array frame, struct sr_array neighbour)
{
    struct sr_array frames[LEVELS], neighbours[LEVELS];
    for (int level = 0; level < LEVELS; level++) {
        frames[level] = frame = pyramid_level(frame, level);
        neighbours[level] = neighbour = pyramid_level(neighbour, level);
    }
    struct sr_motion motion;
    for (int level = LEVELS - 1; level >= 0; level--)
        motion = track_level(frames[level], neighbours[level], LONGEST_SHIFT >> level,
                             level < LEVELS - 1 ? &motion : NULL);
    return motion;
}

struct sr_motion sr_reference_retrack(struct sr_motion motion, struct sr_array spline,
                                      struct sr_array neighbour)
{
    const struct flow flow = flow_new(neighbour);
    FOR_ARRAY(motion.x, BLOCK_MARGIN)
    {
        const int corner[] = { sr_block_start(x, neighbour.width),
                               sr_block_start(y, neighbour.height) };
        double block[PIXELS],
            shift[] = { *sr_array_at(motion.x, x, y), *sr_array_at(motion.y, x, y) };
        restrict_shift(shift, corner, neighbour, LONGEST_SHIFT);
        read_block(block, neighbour, corner, shift);
        struct block_motion found =
            align(block, spline, 2 * (corner[0] + rint(shift[0]) - shift[0]) + 1.5,
                  2 * (corner[1] + rint(shift[1]) - shift[1]) + 1.5, 2);
        for (int i = 0; i < 2; i++)
            found.shift[i] = shift[i] - found.shift[i];
        restrict_shift(found.shift, corner, neighbour, LONGEST_SHIFT);
        put(&flow, x, y, found);
    }
    return pool(&flow, neighbour);
}
