/* dot.h: dot products of bytes.
 *
 * Call these from an INLINE_ON_GPU function: pocl 5 crashes on inline assembly in a kernel's body.
 */
#include "lanes.h"

#if LANES > 1 && defined(__AVX2__)
typedef char lane_bytes __attribute__((vector_size(4 * LANES)));
typedef short lane_shorts __attribute__((vector_size(4 * LANES)));
#if LANES == 16
#define multiply_add_bytes __builtin_ia32_pmaddubsw512
#define multiply_add_shorts __builtin_ia32_pmaddwd512
#else
#define multiply_add_bytes __builtin_ia32_pmaddubsw256
#define multiply_add_shorts __builtin_ia32_pmaddwd256
#endif
#endif

/* sum + the products of the four bytes of `a`, each 0..127, and those of `b`, which are signed. */
INLINE ints add_dot4(ints sum, ints a, ints b)
{
#if NVIDIA_PTX >= 61 && LANES == 1
    asm("dp4a.u32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
#elif X86_VNNI && LANES == 16
    __asm__("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
#else
    UNROLL
    for (int shift = 0; shift < 32; shift += 8)
        sum += (a >> shift & 127) * (as_ints(as_uints(b) << (24 - shift)) >> 24);
#endif
    return sum;
}

#if defined(multiply_add_bytes) && !(X86_VNNI && LANES == 16)
#define DOT8_ADDS_SHORTS 1
#else
#define DOT8_ADDS_SHORTS 0
#endif

/* The same for eight bytes, in two words each. With DOT8_ADDS_SHORTS, any four of the products must
 * add up to a short. */
INLINE ints add_dot8(ints sum, const ints a[2], const ints b[2])
{
#if DOT8_ADDS_SHORTS
    const lane_shorts fours =
        multiply_add_bytes(__builtin_astype(a[0], lane_bytes), __builtin_astype(b[0], lane_bytes)) +
        multiply_add_bytes(__builtin_astype(a[1], lane_bytes), __builtin_astype(b[1], lane_bytes));
    const lane_shorts ones = __builtin_astype((ints)0x00010001, lane_shorts);
    return sum + as_ints(multiply_add_shorts(fours, ones));
#else
    return add_dot4(add_dot4(sum, a[0], b[0]), a[1], b[1]);
#endif
}
