/* ceiling.cl: saturated pixels stay saturated, and no result passes the camera's ceiling.
 *
 * The host has seen only a sample of the file, so each cell is judged by its own highest value too.
 * The higher of the two cannot lie above the ceiling, whatever that is, and so bounds the result.
 * Only values that reach the bound can be saturated, so a mistake leaves few pixels unfiltered. */
#include "band_input.cl"

/* Noise of deviation s units ties n pixels at a cell's top with a chance of about (2 / s)^(n - 1).
 */
INLINE bool is_ceiling(float top, int ties, __global const struct channel *channel)
{
    const float unit = channel->unit.value;
    const float signal = (top - channel->centre.value) / unit;
    const float deviation = ldexp(unit, channel->origin.exponent) *
                            sqrt(1 + channel->slope * GREATER(signal, channel->knee));
    const float sample = WITHOUT_ORIGIN(top, channel->origin);
    const int whole = sample >= 255 && sample <= 65535 ? (int)sample : 1;
    const bool fills_its_bits = whole > 1 && whole == sample && (whole & (whole + 1)) == 0;
    return top == channel->ceiling.value || fills_its_bits || (ties >= 3 && ties * deviation >= 64);
}

/* A sample saturates as it is stored, whatever its offset. A hot one is repaired instead. */
INLINE floats read_unless_hot(const struct band_input *input, struct sample_row row, int x)
{
    return CORRECTS ? read_raw(input, row, x) + 0 * read_offsets(input, row, x)
                    : read_raw(input, row, x);
}

/* Work-group: one cell of `interior`, with an item for each column on a GPU; dimension 2 is the
 * own plane. Notes the cell's bound, and sets the change to saturated pixels to NaN. */
__kernel void keep_saturated(BAND_INPUT_PARAMETERS, int first_sample, struct box box,
                             struct box interior, struct planes planes,
                             __global const float *signal, __global float *change,
                             __global float *bounds)
{
    __local floats tops[CELL / LANES], counts[CELL / LANES];
    const int left = interior.left + get_group_id(0) * CELL;
    const int top = interior.top + get_group_id(1) * CELL;
    const int width = LESSER(interior.right - left, CELL);
    const int height = LESSER(interior.bottom - top, CELL);
    const int corner =
        OWN_PLANE(planes) * planes.size + (top - box.top) * planes.pitch + left - box.left;
    const int sample = first_sample + OWN_CHANNEL(planes), frame = OWN_FRAME(planes);
    const struct band_input input = BAND_INPUT;
    __global const struct channel *channel = channels + sample;
    const int first = get_local_id(0) * LANES, step = get_local_size(0) * LANES;
    for (int x = first; x < CELL; x += step) {
        floats highest = channel->highest.value, count = 0;
        for (int y = 0; y < height && x < width; y++) {
            const floats u = FLOATS_AT(signal + corner + y * planes.pitch + x);
            const floats zero = x + LANE_NUMBERS < width ? u - u : (floats)NAN; /* if it has data */
            const struct sample_row row = { frame, sample, top + y - band.top };
            const floats value = read_unless_hot(&input, row, left + x) + zero;
            count = value > highest ? (floats)1 : value == highest ? count + 1 : count;
            highest = GREATER(value, highest);
        }
        tops[x / LANES] = highest;
        counts[x / LANES] = count;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    float bound = -INFINITY, ties = 0;
    for (int x = 0; x < CELL; x++)
        bound = GREATER(((__local float *)tops)[x], bound);
    for (int x = 0; x < CELL; x++)
        ties += ((__local float *)tops)[x] == bound ? ((__local float *)counts)[x] : 0;
    if (first == 0)
        bounds[(get_group_id(2) * get_num_groups(1) + get_group_id(1)) * get_num_groups(0) +
               get_group_id(0)] = bound;
    const int rows = ties > 0 && is_ceiling(bound, (int)ties, channel) ? height : 0;
    for (int x = first; x < width; x += step) {
        for (int y = 0; y < rows; y++) {
            const int at = corner + y * planes.pitch + x;
            const struct sample_row row = { frame, sample, top + y - band.top };
            const floats value = read_unless_hot(&input, row, left + x);
            const floats delta = FLOATS_AT(change + at);
            const ints stays = (value == bound) & (delta >= -channel->clip_tolerance);
            FLOATS_AT(change + at) = stays ? (floats)NAN : delta;
        }
    }
}
