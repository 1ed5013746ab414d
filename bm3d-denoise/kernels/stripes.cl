/* stripes.cl: the step in level from each line of a page to the next; a line is a row or a column.
 *
 * A stripe moves a whole line, and the scene only parts of it. So each line is averaged in
 * segments, and the step is the value that most segments agree on. */
#include "band_input.cl"

enum { REWEIGHTINGS = 4 };

/* The signal of layout.h; NaN at a gap or a hot pixel, which so drops its whole segment. */
INLINE floats read_signal(const struct band_input *input, struct sample_row row, int x)
{
    __global const struct channel *channel = input->channels + row.sample;
    return (read_data(input, row, x) - read_offsets(input, row, x) - channel->centre.value) *
           (1 / channel->unit.value);
}

/* In each kernel dimension 2 is the frame and the sample. */
INLINE struct sample_row row_of_plane(int y)
{
    return (struct sample_row){ get_global_id(2) / CHANNELS, get_global_id(2) % CHANNELS, y };
}

INLINE size_t segment_start(struct segments layout, int segment)
{
    return (get_global_id(2) * layout.count + segment) * layout.pitch;
}

/* Work-item: along the segments of a row. The order of the sum is the same for any lanes. */
__kernel void average_rows(BAND_INPUT_PARAMETERS, struct segments layout, __global float *means)
{
    const struct band_input input = BAND_INPUT;
    const struct sample_row row = row_of_plane(get_global_id(1));
    ALONG_ROW (segment, layout.count, 1) {
        union {
            floats parts[SEGMENT / LANES];
            float16 whole;
        } values;
        UNROLL_ON_GPU
        for (int i = 0; i < SEGMENT / LANES; i++)
            values.parts[i] = read_signal(&input, row, segment * SEGMENT + i * LANES);
        const float8 eight = values.whole.lo + values.whole.hi;
        const float4 four = eight.lo + eight.hi;
        means[segment_start(layout, segment) + row.y] =
            ((four.x + four.z) + (four.y + four.w)) * (1.0f / SEGMENT);
    }
}

/* Work-item: along the columns; dimension 1 is the segment. */
__kernel void average_columns(BAND_INPUT_PARAMETERS, struct segments layout, __global float *means)
{
    const struct band_input input = BAND_INPUT;
    const int segment = get_global_id(1);
    ALONG_ROW (x, layout.lines, LANES) {
        floats sum = 0;
        UNROLL_ON_GPU
        for (int i = 0; i < SEGMENT; i++)
            sum += read_signal(&input, row_of_plane(segment * SEGMENT + i), x);
        FLOATS_AT(means + segment_start(layout, segment) + x) = sum * (1.0f / SEGMENT);
    }
}

/* Work-item: along the lines. Each plane of `steps` gets a row of steps and one of the variances
 * that noise gives them. The estimate is Cauchy's: a segment that is two deviations from the last
 * round's step has half the weight. */
__kernel void find_steps(__global const float *means, struct segments layout,
                         __global const struct channel *channels, __global float *steps)
{
    __global const struct channel *channel = channels + get_global_id(2) % CHANNELS;
    const float slope = channel->slope, knee = channel->knee;
    ALONG_ROW (line, layout.lines - 1, LANES) {
        floats step = 0, variance = 0;
        for (int round = 0; round <= REWEIGHTINGS; round++) {
            floats sum = 0, weights = 0, variances = 0;
            UNROLL_BY_4
            for (int segment = 0; segment < layout.count; segment++) {
                __global const float *at = means + segment_start(layout, segment) + line;
                const floats a = FLOATS_AT(at), b = FLOATS_AT(at + 1), miss = b - a - step;
                const floats noise =
                    (2 + slope * (GREATER(a, knee) + GREATER(b, knee))) * (1.0f / SEGMENT);
                const floats weight = quotient(1, noise + (round ? 0.25f : 0) * miss * miss);
                const ints counts = magnitude(b - a) < LARGEST_SIGNAL;
                sum += counts ? weight * (b - a) : (floats)0;
                weights += counts ? weight : (floats)0;
                variances += counts ? weight * weight * noise : (floats)0;
            }
            step = sum / weights;
            variance = variances / (weights * weights);
        }
        __global float *out = steps + get_global_id(2) * 2 * layout.pitch + line;
        FLOATS_AT(out) = step;
        FLOATS_AT(out + layout.pitch) = variance;
    }
}
