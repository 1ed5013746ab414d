/* planes.cl: what every program needs to walk over planes. */
#include "cl/lanes.h"
#include "layout.h"

#define SOURCE __global const float *

/* For a kernel whose work-item goes along a row of `area`. */
INLINE int row_start(struct planes planes, struct area area)
{
    return (area.top + get_global_id(1)) * planes.pitch + area.left;
}
