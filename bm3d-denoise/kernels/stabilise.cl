/* stabilise.cl: between a signal and planes whose noise has variance 1 everywhere.
 *
 * With variance 1 + a u, the generalised Anscombe transform is z = 2 u / (1 + sqrt(1 + a u)), in a
 * form that holds as a goes to 0, and its algebraic inverse is u = z + a z^2 / 4. Below the knee,
 * the camera's offset, both continue as straight lines. The three channels of a photograph are
 * then turned into luminance and two opponent colours by an orthonormal matrix. */
#include "cl/lanes.h"
#include "layout.h"

struct curve {
    float slope, knee, knee_noise, knee_z;
};

INLINE struct curve curve_of(__global const struct channel *channel)
{
    const float noise = sqrt(1 + channel->slope * channel->knee);
    return (struct curve){ channel->slope, channel->knee, noise, 2 * channel->knee / (1 + noise) };
}

INLINE floats stabilised(floats u, struct curve curve)
{
    const floats above = GREATER(u, curve.knee);
    return quotient(2 * above, 1 + sqrt(1 + curve.slope * above)) +
           (u - above) * quotient(1, curve.knee_noise);
}

/* The signal whose noisy values have the mean z once stabilised. */
INLINE floats unbiased_inverse(floats z, struct curve curve, __global const float *bias)
{
    const floats above = GREATER(z, curve.knee_z);
    const floats place =
        LESSER((above - curve.knee_z) * (float)BIAS_PER_SIGMA, BIAS_ENTRIES - 1.5f);
    const ints entry = to_ints(place);
    floats low, high;
    UNROLL
    for (int lane = 0; lane < LANES; lane++) {
        LANE(float, low, lane) = bias[LANE(int, entry, lane)];
        LANE(float, high, lane) = bias[LANE(int, entry, lane) + 1];
    }
    return above + 0.25f * curve.slope * above * above + (z - above) * curve.knee_noise + low +
           (high - low) * (place - to_floats(entry));
}

INLINE void to_opponent(floats v[3])
{
    const floats r = v[0], g = v[1], b = v[2];
    v[0] = (r + g + b) * 0.577350269f;
    v[1] = (r - b) * M_SQRT1_2_F;
    v[2] = (r - 2 * g + b) * 0.408248290f;
}

INLINE void from_opponent(floats v[3])
{
    const floats grey = v[0] * 0.577350269f, a = v[1] * M_SQRT1_2_F, b = v[2] * 0.408248290f;
    v[0] = grey + a + b;
    v[1] = grey - 2 * b;
    v[2] = grey - a + b;
}

INLINE float signal_at(__global const float *frames, struct planes planes, int3 at)
{
    return all(at >= 0) && at.x < planes.width && at.y < planes.height && at.z < planes.frames
               ? frames[at.z * planes.size + at.y * planes.pitch + at.x]
               : NAN;
}

/* A value for a pixel without data: its mirror image about the nearest data, so that patches that
 * reach over the edge see neither a step nor a lack of noise. Only pixels that can share a patch
 * with data matter. */
static float mirrored_fill(__global const float *frames, struct planes planes, int3 at)
{
    const int dx[] = { 1, -1, 0, 0, 1, -1, 1, -1, 0, 0 },
              dy[] = { 0, 0, 1, -1, 1, -1, -1, 1, 0, 0 };
    for (int distance = 1; distance < PATCH; distance++) {
        for (int i = 0; i < (planes.is_volume && distance < CUBE ? 10 : 8); i++) {
            const int3 way = (int3)(dx[i], dy[i], (i == 8) - (i == 9));
            const float near = signal_at(frames, planes, at + way * distance);
            if (near == near) {
                const float image = signal_at(frames, planes, at + way * (2 * distance - 1));
                return image == image ? image : near;
            }
        }
    }
    return 0;
}

/* Work-item: along a row; dimension 2 is the frame. */
__kernel void stabilise(__global const float *signal, __global const struct channel *channels,
                        int first_sample, struct planes planes, __global float *noisy)
{
    const int y = get_global_id(1), stride = planes.frames * planes.size;
    const int frame = get_global_id(2), row = frame * planes.size + y * planes.pitch;
    ALONG_ROW (x, planes.width, LANES) {
        floats v[3];
        UNROLL
        for (int c = 0; c < 3; c++) {
            if (c >= planes.channels)
                continue;
            floats u = FLOATS_AT(signal + c * stride + row + x);
            if (any_lane(u != u)) {
                floats filled = u;
                for (int lane = 0; lane < LANES; lane++)
                    if (LANE(float, filled, lane) != LANE(float, filled, lane))
                        LANE(float, filled, lane) =
                            mirrored_fill(signal + c * stride, planes, (int3)(x + lane, y, frame));
                u = filled;
            }
            __global const struct channel *channel = channels + first_sample + c;
            v[c] = channel->slope > 0 ? stabilised(u, curve_of(channel)) : u;
        }
        if (planes.channels == 3)
            to_opponent(v);
        UNROLL
        for (int c = 0; c < 3; c++) {
            if (c < planes.channels)
                FLOATS_AT(noisy + c * stride + row + x) = v[c];
        }
    }
}

/* Work-item: along a row of an own frame. Replaces the estimate by the change to the signal: NaN
 * where there is no data, or where no noise was found, as in a saturated area. */
__kernel void destabilise(__global const float *signal, __global const float *noisy,
                          __global const struct channel *channels, int first_sample,
                          struct planes planes, __global float *estimate)
{
    const int stride = planes.frames * planes.size;
    const int row = OWN_FRAME(planes) * planes.size + get_global_id(1) * planes.pitch;
    ALONG_ROW (x, planes.width, LANES) {
        floats v[3];
        ints is_changed = 0;
        UNROLL
        for (int c = 0; c < 3; c++) {
            if (c < planes.channels) {
                v[c] = FLOATS_AT(estimate + c * stride + row + x);
                is_changed |= v[c] != FLOATS_AT(noisy + c * stride + row + x);
            }
        }
        if (planes.channels == 3)
            from_opponent(v);
        UNROLL
        for (int c = 0; c < 3; c++) {
            if (c >= planes.channels)
                continue;
            __global const struct channel *channel = channels + first_sample + c;
            const floats u = channel->slope > 0
                                 ? unbiased_inverse(v[c], curve_of(channel), channel->bias)
                                 : v[c];
            FLOATS_AT(estimate + c * stride + row + x) =
                is_changed ? u - FLOATS_AT(signal + c * stride + row + x) : (floats)NAN;
        }
    }
}
