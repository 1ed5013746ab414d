/* average.cl: where frames differ only by noise, they are averaged before they are enlarged.
 *
 * The search for similar patches turns any noise into detail that changes from frame to frame,
 * which no later stage could take back. */
#include "sr-upscale/kernels/interpolate.cl"
#include "stacks.cl"

/* A pixel whose blurred difference is this many times the usual one has really changed. */
#define REAL_CHANGE 4.0f

/* Only half of the blurred difference is taken, so a spot too faint to be noticed keeps most of its
 * light. Work-item: along a row. */
__kernel void average_noise(__global float *arena, struct area area, struct plane averaged,
                            struct plane input, struct plane frames, struct plane verdicts,
                            struct temporal temporal)
{
    const struct plane own = own_frame(frames, temporal);
    FOR_PIXELS (area) {
        const struct input_point block = input_point_at(temporal.across, temporal.down, x, y);
        floats sum = 0, total = 1;
        for (int i = 0; i < temporal.neighbours; i++) {
            const floats stillness = interpolate(
                arena, field_of(verdicts, i, VERDICT_STILLNESS, VERDICTS, temporal), block, LINEAR);
            if (!any_lane(stillness > 0))
                continue;
            const floats noise = interpolate(
                arena, field_of(verdicts, i, VERDICT_NOISE, VERDICTS, temporal), block, LINEAR);
            floats changes[3][3];
            UNROLL
            for (int j = 0; j < 9; j++)
                changes[j / 3][j % 3] =
                    LANES_AT(frame_of(frames, i, temporal), x + j % 3 - 1, y + j / 3 - 1) -
                    LANES_AT(own, x + j % 3 - 1, y + j / 3 - 1);
            const floats broad = BLURRED(changes[0], changes[1], changes[2]),
                         room = REAL_CHANGE - quotient(magnitude(broad) * stillness, noise),
                         weight = temporal.weight * stillness * lower(room, 1);
            /* Beside a hole the room is NaN. */
            sum += room > 0 ? weight * (changes[1][1] - 0.5f * broad) : 0;
            total += room > 0 ? weight : 0;
        }
        LANES_AT(averaged, x, y) = LANES_AT(input, x, y) + quotient(sum, total);
    }
}
