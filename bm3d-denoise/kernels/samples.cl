/* samples.cl: between a file's samples and planes of signal. */
#include "cl/samples.h"
#include "layout.h"

#define LEVEL(level) AS_REAL((level).narrow, (level).wide)

/* Further from the centre than this, a float's rounding errors would pass for noise. Such a
 * pixel is a marker, or has no noise to speak of. */
#define LARGEST_SIGNAL 0x1p20f

#define IS_NODATA(values, channel)                                                                 \
    (((values) == LEVEL((channel)->nodata[0])) | ((values) == LEVEL((channel)->nodata[1])))

/* Work-item: along a row of the planes, which cover `box`; dimension 2 is the plane. A pixel with
 * no data (not finite, nodata, masked or transparent) becomes NaN. */
__kernel void decode(__global const IN *samples, __global const uchar *masks,
                     struct band_layout band, __global const struct channel *channels,
                     int first_sample, struct box box, struct planes planes, __global float *signal)
{
    const int y = get_global_id(1), plane = get_global_id(2);
    const int sample = first_sample + plane / planes.frames, frame = plane % planes.frames;
    const size_t row =
        (size_t)(frame * band.height + mirrored(box.top + y - band.top, band.height)) * band.width;
    __global const struct channel *channel = channels + sample;
    const REAL centre = LEVEL(channel->centre), per_unit = 1 / LEVEL(channel->unit);
    samples += row * CHANNELS;
    ALONG_ROW (x, planes.width, LANES) {
        reals values = read_samples(samples + sample, box.left + x, band.width);
        values = IS_NODATA(values, channel) ? (reals)NAN : values;
        if (band.alpha >= 0)
            values = read_samples(samples + band.alpha, box.left + x, band.width) == 0 ? (reals)NAN
                                                                                       : values;
        floats u = to_floats((values - centre) * per_unit);
        if (band.has_mask) {
            READ_LANES(uchar, mask, masks + row, 1, box.left + x, band.width)
            u = to_ints(mask) == 0 ? (floats)NAN : u;
        }
        FLOATS_AT(signal + plane * planes.size + y * planes.pitch + x) =
            magnitude(u) < LARGEST_SIGNAL ? u : (floats)NAN;
    }
}

/* From -1/2 to 1/2, spread evenly over any patch of the image and any run of pages: the sequence
 * of the plastic number, in 32-bit fixed point. */
INLINE floats dither(int x, int y, int plane)
{
    const uints phase = as_uints(x + LANE_NUMBERS) * 0xc13fa9a9u + (uint)y * 0x91e10da5u +
                        (uint)plane * 0x9e3779b9u;
    return to_floats(as_ints(phase) >> 16) * 0x1p-16f * 0.999f;
}

/* Work-item: along a row of `interior`; dimension 2 is the channel. Adds the change to each sample.
 * A change of NaN keeps it, as does one that would turn it into nodata. */
__kernel void encode(__global const IN *samples, struct band_layout band,
                     __global const struct channel *channels, int first_sample, struct box box,
                     struct box interior, struct planes planes, __global const float *change,
                     __global OUT *result)
{
    const int y = interior.top + get_global_id(1), sample = first_sample + get_global_id(2);
    __global const struct channel *channel = channels + sample;
    const REAL centre = LEVEL(channel->centre), unit = LEVEL(channel->unit);
    const REAL dither_below = centre + unit * channel->dither_below;
    samples +=
        (size_t)(band.own_frame * band.height + y - band.top) * band.width * CHANNELS + sample;
    result += (size_t)(y - band.result_top) * band.width * CHANNELS + sample;
    change += (get_global_id(2) * planes.frames + planes.own_frame) * planes.size +
              (y - box.top) * planes.pitch + interior.left - box.left;
    ALONG_ROW (i, interior.right - interior.left, LANES) {
        const int x = interior.left + i;
        const reals before = read_samples(samples, x, band.width);
        const reals delta = CONVERT(REAL)(FLOATS_AT(change + i)) * unit;
        reals after = before + delta;
        if (OUT_IS_INTEGER)
            after = after < dither_below
                        ? after + CONVERT(REAL)(dither(x, y, band.page * CHANNELS + sample))
                        : after;
        after = fit_output_type(after);
        write_samples(result, x, interior.right,
                      (delta != delta) | IS_NODATA(after, channel) ? before : after);
    }
}

/* Work-item: along a row of the result. For alpha, and for a channel with no noise. */
__kernel void pass_through(__global const IN *samples, struct band_layout band, int sample,
                           __global OUT *result)
{
    const int y = band.result_top + get_global_id(1);
    samples +=
        (size_t)(band.own_frame * band.height + y - band.top) * band.width * CHANNELS + sample;
    result += get_global_id(1) * band.width * CHANNELS + sample;
    ALONG_ROW (x, band.width, LANES) {
        const reals values = read_samples(samples, x, band.width);
        write_samples(result, x, band.width, OUT_IS_INTEGER ? fit_output_type(values) : values);
    }
}
