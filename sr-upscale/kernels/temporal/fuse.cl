/* fuse.cl: the neighbours' samples, how far each is trusted, and the estimate's fit to them.
 *
 * Each pixel of the frame gets one sample from each neighbour: the pixel that moved nearest to it.
 * A sample is a word with its place beside the pixel, its weight, and its residual: what it has
 * more than the spline there. Residuals are in units of the frame's fine detail nearby, which
 * aliasing and noise both grow with. So no threshold depends on the range of the values. */
#include "sr-upscale/kernels/interpolate.cl"
#include "stacks.cl"

/* A sample's disagreement is the mean square of the blurred residuals around it and that of the
 * plain ones, times these. At the limit its weight reaches 0. White noise gives about 0.9. */
#define BLURRED_DISAGREEMENT 18.0f
#define PLAIN_DISAGREEMENT 0.2f
#define MOST_DISAGREEMENT 4.0f

/* A sample nearer than this to the frame's own, in pixels, can hardly add detail, only whatever
 * has changed. So its weight falls. */
#define LEAST_DISTANCE 0.1f

/* How fast a sample's weight falls as it lags behind the best one of its pixel. */
#define LAG_PENALTY 1.5f

/* The plane of detail holds square roots, in whose mean a bright spot counts for less. */
INLINE floats detail_at(__global float *arena, struct plane detail, int x, int y)
{
    return LANES_AT(detail, x, y) * LANES_AT(detail, x, y);
}

INLINE floats residual_of(ints sample)
{
    return to_floats(sample >> RESIDUAL_SHIFT) * RESIDUAL_UNIT;
}

/* In half pixels from the frame's own sample. */
INLINE floats distance_of(ints place)
{
    return to_floats(place & ((1 << PLACE_BITS) - 1)) * (2.0f / PLACES) - 1;
}

/* The weights of a pixel's four coefficients along one axis, for a sample at `place`. */
INLINE void spline_weights(floats weights[4], ints place)
{
    const floats t = distance_of(place), before = lower(t, 0), after = t - before;
    weights[0] = 0.5f * before * before;
    weights[3] = 0.5f * after * after;
    weights[1] = 0.5f - t - 2 * weights[0] + weights[3];
    weights[2] = 0.5f + t - 2 * weights[3] + weights[0];
}

INLINE void load_pairs(floats pair[2], __global const float *first)
{
#if LANES == 1
    pair[0] = ((__global const float2 *)first)->x, pair[1] = ((__global const float2 *)first)->y;
#else
    const floats low = FLOATS_AT(first), high = FLOATS_AT(first + LANES);
    pair[0] = (floats)(low.even, high.even), pair[1] = (floats)(low.odd, high.odd);
#endif
}

INLINE void store_pairs(__global float *first, floats even, floats odd)
{
#if LANES == 1
    *(__global float2 *)first = (float2)(even, odd);
#elif LANES == 8
    FLOATS_AT(first) = (floats)(even.lo, odd.lo).s04152637;
    FLOATS_AT(first + LANES) = (floats)(even.hi, odd.hi).s04152637;
#else
    FLOATS_AT(first) = (floats)(even.lo, odd.lo).s08192a3b4c5d6e7f;
    FLOATS_AT(first + LANES) = (floats)(even.hi, odd.hi).s08192a3b4c5d6e7f;
#endif
}

INLINE void load_spline(floats values[4][4], __global float *arena, struct plane spline, int x,
                        int y)
{
    UNROLL
    for (int i = 0; i < 8; i++)
        load_pairs(&values[i / 2][i % 2 * 2], AT(spline, 2 * x + i % 2 * 2, 2 * y + i / 2));
}

INLINE floats spline_at(const floats values[4][4], const floats across[4], const floats down[4])
{
    floats sum = 0;
    UNROLL
    for (int y = 0; y < 4; y++)
        sum += down[y] * (across[0] * values[y][0] + across[1] * values[y][1] +
                          across[2] * values[y][2] + across[3] * values[y][3]);
    return sum;
}

INLINE floats spline_at_centre(const floats values[4][4])
{
    return 0.25f * (values[1][1] + values[1][2] + values[2][1] + values[2][2]);
}

/* The size of the finest checkerboard and stripes. Work-item, here and in the next: along a row. */
__kernel void measure_detail(__global float *arena, struct area area, struct plane detail,
                             struct plane input, struct temporal temporal)
{
    FOR_PIXELS (area) {
        floats curvatures[3], sums[3];
        UNROLL
        for (int i = 0; i < 3; i++) {
            __global const float *middle = AT(input, x, y + i - 1);
            const floats sides = FLOATS_AT(middle - 1) + FLOATS_AT(middle + 1);
            curvatures[i] = sides - 2 * FLOATS_AT(middle);
            sums[i] = sides + 2 * FLOATS_AT(middle);
        }
        const floats outer = curvatures[0] + curvatures[2];
        const floats size = (magnitude(outer - 2 * curvatures[1]) +
                             0.5f * (magnitude(outer + 2 * curvatures[1]) +
                                     magnitude(sums[0] + sums[2] - 2 * sums[1])));
        LANES_AT(detail, x, y) = sqrt(0.2f * size);
    }
}

/* Neighbouring lanes mostly move alike, and then need no gather. */
INLINE floats gather(__global float *arena, ints places)
{
    const int first = LANE(int, places, 0);
    fetch_ahead(arena + first + AHEAD);
    if (LANES == 1 || !any_lane(places != first + LANE_NUMBERS))
        return FLOATS_AT(arena + first);
    floats values;
    UNROLL
    for (int lane = 0; lane < LANES; lane++)
        LANE(float, values, lane) = arena[LANE(int, places, lane)];
    return values;
}

INLINE ints clamped(ints value, int low, int high)
{
    value = GREATER(value, low);
    return LESSER(value, high);
}

/* The frame's own residual is taken off each, so that equal frames change nothing. A sample outside
 * its frame, or with a hole in either, is 0. */
__kernel void take_samples(__global float *arena, struct area area, struct plane samples,
                           struct plane frames, struct plane motion, struct plane spline,
                           struct plane detail, struct plane input, struct temporal temporal)
{
    FOR_PIXELS (area) {
        const struct input_point block = input_point_at(temporal.across, temporal.down, x, y);
        const floats own = LANES_AT(own_frame(frames, temporal), x, y),
                     unit = quotient(1 / RESIDUAL_UNIT, detail_at(arena, detail, x, y) + 0x1p-100f);
        floats values[4][4];
        load_spline(values, arena, spline, x, y);
        UNROLL
        for (int i = 0; i < 4; i++)
            fetch_ahead(AT(spline, 2 * (x + AHEAD) + i % 2 * LANES, 2 * y + 2 + i / 2));
        fetch_ahead(AT(own_frame(frames, temporal), x + AHEAD, y));
        fetch_ahead(AT(detail, x + AHEAD, y));
        fetch_ahead(AT(input, x + AHEAD, y));
        const floats own_residual = LANES_AT(input, x, y) - spline_at_centre(values);
        for (int i = 0; i < temporal.neighbours; i++) {
            fetch_ahead(AT(slice_of(samples, i, temporal.neighbours), x + AHEAD, y));
            floats fields[3];
            UNROLL
            for (int field = 0; field < 3; field++)
                fields[field] = interpolate(
                    arena, field_of(motion, i, field, MOTION_FIELDS, temporal), block, LINEAR);
            const ints dx = clamped(nearest_int(fields[MOTION_X]), -LONGEST_MOTION, LONGEST_MOTION),
                       dy = clamped(nearest_int(fields[MOTION_Y]), -LONGEST_MOTION, LONGEST_MOTION);
            const ints column = x + LANE_NUMBERS + dx, row = y + dy;
            const ints kept_column = clamped(column, 0, temporal.width - 1),
                       kept_row = clamped(row, 0, temporal.height - 1);
            const struct plane frame = frame_of(frames, i, temporal);
            const floats value = gather(arena, frame.offset + (kept_row - frame.top) * frame.pitch +
                                                   kept_column - frame.left);
            const ints place_x = nearest_int((to_floats(dx) - fields[MOTION_X] + 0.5f) * PLACES),
                       place_y = nearest_int((to_floats(dy) - fields[MOTION_Y] + 0.5f) * PLACES);
            floats across[4], down[4];
            spline_weights(across, place_x);
            spline_weights(down, place_y);
            const floats residual = (value - temporal.offset_share * fields[MOTION_OFFSET] -
                                     own_residual - spline_at(values, across, down)) *
                                    unit;
            const ints sample = nearest_int(between(residual, -LARGEST_RESIDUAL, LARGEST_RESIDUAL))
                                    << RESIDUAL_SHIFT |
                                FULL_WEIGHT << WEIGHT_SHIFT | place_y << PLACE_BITS | place_x;
            INTS_AT(AT(slice_of(samples, i, temporal.neighbours), x, y)) =
                (column == kept_column) & (row == kept_row) & (value == value) & (own == own)
                    ? sample
                    : 0;
        }
    }
}

/* Aliasing, which is the detail that is sought, makes residuals that change sign from pixel to
 * pixel. Wrong motion and a changed scene make broader ones too. So a sample's weight falls with
 * the energy of the blurred residuals around it, and more slowly with that of the plain ones.
 * It also loses half of its blurred residual, since the frame knows its broad shapes best.
 * Work-item: a strip of rows of one neighbour, downwards. */
__kernel void weigh_samples(__global float *arena, struct area area, struct plane weighed,
                            struct plane samples, struct plane verdicts, struct temporal temporal)
{
    enum { SIDE = 2 * AGREEMENT_RADIUS - 1 };
    const struct plane from = own_samples(samples, temporal);
    const int top = area.top + get_global_id(1) * STRIP_ROWS;
    const float window[SIDE] = { 0.15f, 0.22f, 0.26f, 0.22f, 0.15f };
    ALONG_ROW (column, area.right - area.left, LANES) {
        const int x = area.left + column;
        floats above[SIDE] = { 0 }, pairs[SIDE] = { 0 }, energies[SIDE] = { 0 }, plain_above = 0,
               middles[3] = { 0 };
        for (int y = top - AGREEMENT_RADIUS;
             y < min(top + STRIP_ROWS, area.bottom) + AGREEMENT_RADIUS; y++) {
            fetch_ahead(AT(from, x + AHEAD, y));
            fetch_ahead(AT(own_samples(weighed, temporal), x + AHEAD, y - AGREEMENT_RADIUS));
            floats row[SIDE + 2], broad_energy = 0, plain_energy = 0;
            UNROLL
            for (int i = 0; i < SIDE + 2; i++)
                row[i] = residual_of(INTS_AT(AT(from, x - AGREEMENT_RADIUS, y) + i));
            UNROLL
            for (int i = 0; i < SIDE; i++) {
                const floats across = row[i] + row[i + 2] + 2 * row[i + 1],
                             pair = above[i] + across, blurred = (pairs[i] + pair) * (1.0f / 16);
                above[i] = across;
                pairs[i] = pair;
                broad_energy += window[i] * blurred * blurred;
                plain_energy += window[i] * row[i + 1] * row[i + 1];
                if (i == SIDE / 2)
                    middles[0] = middles[1], middles[1] = middles[2], middles[2] = blurred;
            }
            floats energy = 0;
            UNROLL
            for (int i = 0; i < SIDE; i++) {
                energies[i] = i + 1 < SIDE ? energies[i + 1]
                                           : BLURRED_DISAGREEMENT * broad_energy +
                                                 PLAIN_DISAGREEMENT * plain_above;
                energy += window[i] * energies[i];
            }
            plain_above = plain_energy;
            if (y < top + AGREEMENT_RADIUS)
                continue;
            const ints sample = INTS_AT(AT(from, x, y - AGREEMENT_RADIUS)),
                       mask = FULL_WEIGHT << WEIGHT_SHIFT;
            const floats trust = interpolate(
                arena, own_field(verdicts, VERDICT_TRUST, VERDICTS, temporal),
                input_point_at(temporal.across, temporal.down, x, y - AGREEMENT_RADIUS), LINEAR);
            const floats dx = distance_of(sample), dy = distance_of(sample >> PLACE_BITS),
                         novelty = lower(
                             (dx * dx + dy * dy) * (0.25f / (LEAST_DISTANCE * LEAST_DISTANCE)), 1);
            const ints root =
                nearest_int(FULL_WEIGHT * trust * novelty *
                            higher(quotient(1 - energy * (1 / MOST_DISAGREEMENT), 1 + energy), 0));
            const ints residual =
                nearest_int(between((residual_of(sample) - 0.5f * middles[0]) * (1 / RESIDUAL_UNIT),
                                    -LARGEST_RESIDUAL, LARGEST_RESIDUAL));
            INTS_AT(AT(own_samples(weighed, temporal), x, y - AGREEMENT_RADIUS)) =
                sample & (root << WEIGHT_SHIFT | (1 << WEIGHT_SHIFT) - 1) | residual
                                                                                << RESIDUAL_SHIFT;
        }
    }
}

/* What the samples of one pixel still lack, spread back over its 4x4 coefficients. The frame's own
 * sample has a weight of 1, and asks for no change. Returns the part of the correction so far that
 * is kept: the less the samples agree, the more it decays, or their noise would become detail. */
INLINE floats spread_errors(floats sums[4][4], __global float *arena, struct plane samples,
                            struct plane detail, struct plane change, int x, int y,
                            struct temporal temporal)
{
    floats values[4][4] = { 0 }, total = 1, doubt = 0;
    if (change.pitch)
        load_spline(values, arena, change, x, y);
    const floats unit = detail_at(arena, detail, x, y), own = -0.25f * spline_at_centre(values);
    UNROLL
    for (int i = 0; i < 16; i++)
        sums[i / 4][i % 4] = i == 5 || i == 6 || i == 9 || i == 10 ? own : 0;
    floats best = 1;
    for (int i = 0; i < temporal.neighbours; i++)
        best =
            higher(best, to_floats(INTS_AT(AT(slice_of(samples, i, temporal.neighbours), x, y)) >>
                                       WEIGHT_SHIFT &
                                   FULL_WEIGHT));
    const floats per_best = quotient(1, best);
    for (int i = 0; i < temporal.neighbours; i++) {
        const ints sample = INTS_AT(AT(slice_of(samples, i, temporal.neighbours), x, y));
        fetch_ahead(AT(slice_of(samples, i, temporal.neighbours), x, y + 1));
        const floats root = to_floats(sample >> WEIGHT_SHIFT & FULL_WEIGHT),
                     ratio = higher(1 - (1 - root * per_best) * LAG_PENALTY, 0),
                     weight = ratio * ratio * root * root *
                              (temporal.weight / (FULL_WEIGHT * FULL_WEIGHT));
        floats across[4], down[4];
        spline_weights(across, sample);
        spline_weights(down, sample >> PLACE_BITS);
        floats error = residual_of(sample) * unit;
        if (change.pitch)
            error -= spline_at(values, across, down);
        error *= weight;
        total += weight;
        doubt += weight * (1 - root * (1.0f / FULL_WEIGHT));
        UNROLL
        for (int j = 0; j < 16; j++)
            sums[j / 4][j % 4] += error * down[j / 4] * across[j % 4];
    }
    const floats decay = quotient(temporal.decay * doubt, (total - 0.999f) * total),
                 step = quotient(temporal.step, 1 + decay);
    const floats scale = quotient(4 * step, total);
    UNROLL
    for (int i = 0; i < 16; i++)
        sums[i / 4][i % 4] *= scale;
    return 1 - step * decay;
}

/* Each lane's values become those of the pixel to its left. `passed` is what the vector or the item
 * before has left there. */
#if SCHEDULE_GPU
INLINE void pass_right(float values[8], __local float passed[8][GPU_GROUP + 1])
{
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL
    for (int i = 0; i < 8; i++)
        passed[i][get_local_id(0) + 1] = values[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL
    for (int i = 0; i < 8; i++)
        values[i] = passed[i][get_local_id(0)];
}
#else
INLINE void pass_right(floats values[8], floats passed[8])
{
    UNROLL
    for (int i = 0; i < 8; i++) {
        const floats turned = pick_lanes(values[i], LANE_NUMBERS + (LANES - 1));
        values[i] = LANE_NUMBERS == 0 ? passed[i] : turned;
        passed[i] = turned;
    }
}
#endif

/* One step of the least-squares fit: adds the spread errors to the correction `before`, of which
 * `change` is the spline. The first step has neither.
 *
 * Pixel p makes the coefficients 2p and 2p + 1, from its own errors and those of the pixels before.
 * Work-group: a strip of rows, downwards, that starts one row and one vector early. */
__kernel void project(__global float *arena, struct area area, struct plane correction,
                      struct plane samples, struct plane detail, struct plane before,
                      struct plane change, struct temporal temporal)
{
    enum {
        COLUMNS = SCHEDULE_GPU ? GPU_STRIP_COLUMNS : CPU_STRIP_COLUMNS,
        ROWS = SCHEDULE_GPU ? GPU_STRIP_ROWS : STRIP_ROWS,
        VECTORS = SCHEDULE_GPU ? 1 : COLUMNS / LANES + 1
    };
    const int left = area.left / 2 + get_group_id(0) * COLUMNS - LANES,
              right = (area.right + 1) / 2;
    const int top = area.top / 2 + get_group_id(1) * ROWS,
              bottom = min(top + ROWS, (area.bottom + 1) / 2);
#if SCHEDULE_GPU
    __local float passed[8][GPU_GROUP + 1];
#else
    floats passed[8] = { 0 };
#endif
    floats below[VECTORS][4] = { 0 };
    for (int y = top - 1; y < bottom; y++) {
        for (int vector = 0; vector < VECTORS && (SCHEDULE_GPU || left + vector * LANES < right);
             vector++) {
            const int column = vector * LANES + get_local_id(0), x = min(left + column, right);
            floats sums[4][4], from_left[8];
            const floats kept = spread_errors(sums, arena, samples, detail, change, x, y, temporal);
            UNROLL
            for (int i = 0; i < 8; i++)
                from_left[i] = sums[i / 2][i % 2 + 2];
            pass_right(from_left, passed);
            UNROLL
            for (int row = 0; row < 2; row++) {
                UNROLL
                for (int i = 0; i < 2; i++) {
                    fetch_ahead(AT(change, 2 * x + i * LANES, 2 * y + 4 + row));
                    fetch_ahead(AT(before, 2 * x + i * LANES, 2 * y + 2 + row));
                    fetch_ahead(AT(correction, 2 * x + i * LANES, 2 * y + 2 + row));
                }
                floats pair[2] = { 0 };
                if (before.pitch && y >= top)
                    load_pairs(pair, AT(before, 2 * x, 2 * y + row));
                UNROLL
                for (int i = 0; i < 2; i++) {
                    pair[i] = kept * pair[i] + below[vector][2 * row + i] +
                              (sums[row][i] + from_left[2 * row + i]);
                    below[vector][2 * row + i] = sums[row + 2][i] + from_left[2 * row + 4 + i];
                }
                if (y >= top && column > 0 && x < right)
                    store_pairs(AT(correction, 2 * x, 2 * y + row), pair[0], pair[1]);
            }
        }
    }
}

/* The bounds of limit.cl know one frame only. They give way by half as much as the other frames
 * have corrected nearby, but not past zero. Work-item: along a row. */
__kernel void widen_bounds(__global float *arena, struct area area, struct plane wide_low,
                           struct plane wide_high, struct plane low, struct plane high,
                           struct plane correction, struct temporal temporal)
{
    FOR_PIXELS (area) {
        floats values[4][4], rise = 0, fall = 0;
        load_spline(values, arena, correction, x, y);
        UNROLL
        for (int i = 0; i < 16; i++) {
            rise = higher(rise, values[i / 4][i % 4]);
            fall = lower(fall, values[i / 4][i % 4]);
        }
        rise *= 0.5f, fall *= 0.5f;
        const floats floor = LANES_AT(low, x, y), ceiling = LANES_AT(high, x, y);
        LANES_AT(wide_low, x, y) = floor < 0 ? floor + fall : higher(floor + fall, 0);
        LANES_AT(wide_high, x, y) = ceiling > 0 ? ceiling + rise : lower(ceiling + rise, 0);
    }
}
