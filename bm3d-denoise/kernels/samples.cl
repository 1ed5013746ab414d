/* samples.cl: between a file's samples and planes of signal. */
#include "band_input.cl"
#include "ceiling.cl"

/* Work-item: along a row of the planes, which cover `box`; dimension 2 is the plane. A pixel with
 * no data (not finite, nodata, masked or transparent) becomes NaN. */
__kernel void decode(BAND_INPUT_PARAMETERS, int first_sample, struct box box, struct planes planes,
                     __global float *signal)
{
    const struct band_input input = BAND_INPUT;
    const int y = get_global_id(1), plane = get_global_id(2);
    const struct sample_row row = { plane % planes.frames, first_sample + plane / planes.frames,
                                    mirrored(box.top + y - band.top, band.height) };
    __global const struct channel *channel = channels + row.sample;
    const float centre = channel->centre.value, per_unit = 1 / channel->unit.value;
    ALONG_ROW (x, planes.width, LANES) {
        const floats u = (read_corrected(&input, row, box.left + x) - centre) * per_unit;
        FLOATS_AT(signal + plane * planes.size + y * planes.pitch + x) =
            magnitude(u) < LARGEST_SIGNAL ? u : (floats)NAN;
    }
}

/* From -1/2 to 1/2. Each 4x4 square takes every sixteenth of that range once, so that rounding
 * keeps its sum to within one unit. The order is drawn anew for each square and plane, so the
 * spectrum has no peak. Each step of the shuffle is one-to-one on four bits. */
INLINE floats dither(int x, int y, int plane)
{
    const uints column = as_uints(x + LANE_NUMBERS);
    uints key =
        (column >> 2) * 0xc13fa9a9u + (uint)(y >> 2) * 0x91e10da5u + (uint)plane * 0x9e3779b9u;
    UNROLL
    for (int round = 0; round < 2; round++)
        key = (key ^ key >> 16) * 0x2c1b3c6du;
    key ^= key >> 16;
    uints rank = (column & 3) + 4 * (uint)(y & 3);
    UNROLL
    for (int round = 0; round < 5; round++) {
        rank = (rank * 3 + (key >> 4 * round)) & 15;
        rank ^= rank >> 2;
    }
    return (to_floats(as_ints(rank)) - 8) * 0x1p-4f +
           (to_floats(as_ints(key >> 20)) + 0.5f) * 0x1p-16f;
}

/* Work-item: along a row of `interior`; dimension 2 is the own plane. Adds the change to each
 * sample, up to its cell's bound. A change of NaN keeps it, as does one that would turn it into
 * nodata. */
__kernel void encode(BAND_INPUT_PARAMETERS, int first_sample, struct box box, struct box interior,
                     struct planes planes, __global const float *change,
                     __global const float *bounds, __global OUT *result)
{
    const struct band_input input = BAND_INPUT;
    const int y = interior.top + get_global_id(1), sample = first_sample + OWN_CHANNEL(planes);
    const int slice = OWN_FRAME(planes) - planes.own_frame;
    __global const struct channel *channel = channels + sample;
    const float centre = channel->centre.value, unit = channel->unit.value;
    const struct origin origin = channel->origin;
    const float dither_below = centre + unit * channel->dither_below;
    const struct sample_row row = { band.own_frame + slice, sample, y - band.top };
    result +=
        (size_t)(slice * band.result_height + y - band.result_top) * band.width * CHANNELS + sample;
    change +=
        OWN_PLANE(planes) * planes.size + (y - box.top) * planes.pitch + interior.left - box.left;
    bounds += (get_global_id(2) * ((interior.bottom - interior.top + CELL - 1) / CELL) +
               get_global_id(1) / CELL) *
              ((interior.right - interior.left + CELL - 1) / CELL);
    ALONG_ROW (i, interior.right - interior.left, LANES) {
        const int x = interior.left + i;
        const floats before = read_original(&input, row, x);
        const floats delta = FLOATS_AT(change + i) * unit;
        floats after = before + delta;
        if (OUT_IS_INTEGER && any_lane(after < dither_below))
            after = after < dither_below
                        ? after + dither(x, y, (band.page + slice) * CHANNELS + sample)
                        : after;
        after = fit_output_type(LESSER(after, (floats)bounds[i / CELL]), origin);
        const ints keeps = (delta != delta) | IS_NODATA(after, channel);
        write_samples(result, x, interior.right,
                      samples_or_stored(after, origin, keeps, read_band(&input, row, x)));
    }
}

/* Work-item: along a row of the result; dimension 2 is the own frame. For alpha, and for a channel
 * with no noise. */
__kernel void pass_through(BAND_INPUT_PARAMETERS, int sample, __global OUT *result)
{
    const struct band_input input = BAND_INPUT;
    const int y = band.result_top + get_global_id(1), slice = get_global_id(2);
    const struct sample_row row = { band.own_frame + slice, sample, y - band.top };
    result += (slice * band.result_height + get_global_id(1)) * band.width * CHANNELS + sample;
    const struct origin origin = channels[sample].origin;
    ALONG_ROW (x, band.width, LANES) {
        const floats values = read_original(&input, row, x);
        const ints keeps = (values == read_raw(&input, row, x)) | (values != values);
        write_samples(result, x, band.width,
                      samples_or_stored(fit_output_type(values, origin), origin, keeps,
                                        read_band(&input, row, x)));
    }
}
