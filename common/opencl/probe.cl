/* probe.cl: a small kernel with the intrinsics that the tools' kernels share. */
#include "cl/dot.h"

INLINE_ON_GPU ints mixed(ints a, ints b)
{
    return add_dot4(to_ints(quotient(to_floats(a), to_floats(b))), a, b);
}

__kernel void probe(__global int *values)
{
    INTS_AT(values) = mixed(INTS_AT(values), INTS_AT(values + LANES));
}
