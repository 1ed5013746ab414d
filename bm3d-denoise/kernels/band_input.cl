/* band_input.cl: a band's samples, with gaps marked and the camera's patterns taken off. */
#include "cl/samples.h"
#include "layout.h"

#ifndef CORRECTS /* for --dark and --stripes; other runs need not compile that */
#define CORRECTS 0
#endif

/* Further from the centre than this, a float's rounding errors would pass for noise. Such a
 * pixel is a marker, or has no noise to speak of. */
#define LARGEST_SIGNAL 0x1p20f

#define IS_NODATA(values, channel)                                                                 \
    (((values) == (channel)->nodata[0].value) | ((values) == (channel)->nodata[1].value))

struct band_input {
    __global const IN *samples;
    __global const uchar *masks;
    __global const float *pattern; /* the band's rows for each sample; NaN at a hot pixel */
    __global const float *stripes; /* for each frame and sample, the rows' and then the columns' */
    __global const struct channel *channels;
    struct band_layout band;
};

/* The first parameters of a kernel that reads a band, and those as a struct band_input. */
#define BAND_INPUT_PARAMETERS                                                                      \
    __global const IN *samples, __global const uchar *masks, __global const float *pattern,        \
        __global const float *stripes, __global const struct channel *channels,                    \
        struct band_layout band
#define BAND_INPUT                                                                                 \
    (struct band_input)                                                                            \
    {                                                                                              \
        samples, masks, pattern, stripes, channels, band                                           \
    }

/* One sample of a pixel in one frame, along a row of the band. */
struct sample_row {
    int frame, sample, y;
};

INLINE size_t first_pixel(const struct band_input *input, struct sample_row row)
{
    return (size_t)(row.frame * input->band.height + row.y) * input->band.width;
}

INLINE in_samples read_band(const struct band_input *input, struct sample_row row, int x)
{
    return read_stored(input->samples + first_pixel(input, row) * CHANNELS + row.sample, x,
                       input->band.width);
}

INLINE floats read_raw(const struct band_input *input, struct sample_row row, int x)
{
    return values_of(read_band(input, row, x), input->channels[row.sample].origin);
}

/* NaN where a pixel is nodata, masked or transparent. */
INLINE floats read_data(const struct band_input *input, struct sample_row row, int x)
{
    floats values = read_raw(input, row, x);
    values = IS_NODATA(values, input->channels + row.sample) ? (floats)NAN : values;
    if (input->band.alpha >= 0) {
        const struct sample_row alpha = { row.frame, input->band.alpha, row.y };
        values = read_raw(input, alpha, x) == 0 ? (floats)NAN : values;
    }
    if (input->band.has_mask) {
        READ_LANES(uchar, mask, input->masks + first_pixel(input, row), 1, x, input->band.width)
        values = to_floats(mask) == 0 ? (floats)NAN : values;
    }
    return values;
}

/* What the camera adds to each pixel. */
INLINE floats read_offsets(const struct band_input *input, struct sample_row row, int x)
{
    const int width = input->band.width, height = input->band.height;
    floats offsets = 0;
    if (input->band.has_pattern) {
        READ_LANES(float, fixed, input->pattern + (size_t)(row.sample * height + row.y) * width, 1,
                   x, width)
        offsets = fixed;
    }
    if (input->band.has_stripes) {
        __global const float *lines =
            input->stripes + (row.frame * CHANNELS + row.sample) * (height + width);
        READ_LANES(float, columns, lines + height, 1, x, width)
        offsets += lines[row.y] + columns;
    }
    return in_value_units(offsets, input->channels[row.sample].origin);
}

/* The mean of the nearest ring of pixels that has a sound one, corrected and weighted by nearness.
 */
static __attribute__((noinline)) float interpolated(const struct band_input *input,
                                                    struct sample_row row, int x)
{
    float sum = 0, weights = 0;
    for (int reach = 1; reach <= HOT_REACH && weights == 0; reach++) {
        const int side = 2 * reach + 1;
        NO_UNROLL
        for (int i = 0; i < side * side; i++) {
            const int dx = i % side - reach, dy = i / side - reach;
            const struct sample_row near = { row.frame, row.sample, row.y + dy };
            if (near.y < 0 || near.y >= input->band.height || x + dx < 0 ||
                x + dx >= input->band.width)
                continue;
            floats values = read_data(input, near, x + dx) - read_offsets(input, near, x + dx);
            const float value = LANE(float, values, 0), weight = dx && dy ? 1 : 2;
            sum += value == value ? weight * value : 0;
            weights += value == value ? weight : 0;
        }
    }
    return sum / weights;
}

/* As read_data(), less the offsets and with hot pixels repaired. */
INLINE floats read_corrected(const struct band_input *input, struct sample_row row, int x)
{
    floats data = read_data(input, row, x);
#if CORRECTS
    if (input->channels[row.sample].unit.value > 0) {
        floats offsets = read_offsets(input, row, x);
        const ints is_hot = (offsets != offsets) & (data == data);
        data -= offsets;
        if (any_lane(is_hot)) {
            NO_UNROLL
            for (int lane = 0; lane < LANES; lane++)
                if (LANE(const int, is_hot, lane))
                    LANE(float, data, lane) =
                        interpolated(input, row, mirrored(x + lane, input->band.width));
        }
    }
#endif
    return data;
}

/* The same for the output, which keeps the samples of gaps. */
INLINE floats read_original(const struct band_input *input, struct sample_row row, int x)
{
    const floats raw = read_raw(input, row, x);
#if CORRECTS
    const floats values = read_corrected(input, row, x);
    return values == values ? values : raw;
#else
    return raw;
#endif
}
