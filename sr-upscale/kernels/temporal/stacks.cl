/* stacks.cl: the slices of the neighbour that a work-item is for, which is its third dimension. */
#include "layout.h"
#include "sr-upscale/kernels/planes.cl"

INLINE struct plane own_frame(struct plane frames, struct temporal temporal)
{
    return slice_of(frames, temporal.centre, temporal.neighbours + 1);
}

INLINE struct plane neighbour_frame(struct plane frames, struct temporal temporal)
{
    const int neighbour = get_global_id(2);
    return slice_of(frames, neighbour + (neighbour >= temporal.centre), temporal.neighbours + 1);
}

INLINE struct plane motion_field(struct plane motion, int field, struct temporal temporal)
{
    return slice_of(motion, get_global_id(2) * MOTION_FIELDS + field,
                    temporal.neighbours * MOTION_FIELDS);
}
