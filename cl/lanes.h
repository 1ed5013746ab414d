/* lanes.h: the lane types that a stage is written over, a vector on a CPU and a scalar on a GPU.
 *
 * A comparison gives -1 in a vector and 1 in a scalar, so its result is used only in `?:`, `&` and
 * `|` with other comparisons, and any_lane(). Built-in functions are avoided where a runtime's
 * version is slower than the operator. */
#if SCHEDULE_GPU
#define LANES 1
#define OF_LANES(type) type
#define LANE_NUMBERS 0
#elif defined(__AVX512BW__)
#define LANES 16
#define OF_LANES(type) type##16
#define LANE_NUMBERS (int16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)
#else
#define LANES 8
#define OF_LANES(type) type##8
#define LANE_NUMBERS (int8)(0, 1, 2, 3, 4, 5, 6, 7)
#endif

typedef OF_LANES(float) floats;
typedef OF_LANES(int) ints;
typedef OF_LANES(uint) uints;
#define as_floats OF_LANES(as_float)
#define as_ints OF_LANES(as_int)
#define as_uints OF_LANES(as_uint)
#define to_floats OF_LANES(convert_float)
#define to_ints OF_LANES(convert_int)

/* Intel's FPGA compiler reserves this word; fifo.h hands it back. */
#define channel image_channel

#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("unroll")
#define NO_UNROLL _Pragma("unroll 1")
#define UNROLL_BY_4 _Pragma("unroll 4")

/* A GPU keeps an array in registers only if every index is a constant. On a CPU the array is in
 * memory anyway, and loops and calls keep the code small: pocl compiles a kernel's body thrice. */
#if SCHEDULE_GPU
#define UNROLL_ON_GPU UNROLL
#define INLINE_ON_GPU INLINE
#else
#define UNROLL_ON_GPU NO_UNROLL
#define INLINE_ON_GPU static __attribute__((noinline))
#endif

/* LANES consecutive elements at any address in global memory, to read or to assign. */
typedef floats __attribute__((aligned(4))) unaligned_floats;
typedef ints __attribute__((aligned(4))) unaligned_ints;
#define FLOATS_AT(pointer) (*(__global unaligned_floats *)(pointer))
#define INTS_AT(pointer) (*(__global unaligned_ints *)(pointer))

/* Lane `index` of a variable. */
#define LANE(type, variable, index) (((type *)&(variable))[index])

/* A kernel over the pixels of planes: dimension 1 is the row, and a work-item takes one pixel on
 * a GPU and the whole row, `step` pixels at a time, on a CPU. See row_grid() on the host. */
#if SCHEDULE_GPU
#define ALONG_ROW(x, width, step) for (int x = get_global_id(0); x < (width); x = (width))
#else
#define ALONG_ROW(x, width, step) for (int x = 0; x < (width); x += (step))
#endif

#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))

INLINE bool any_lane(ints comparison)
{
#if LANES == 1
    return comparison;
#elif defined(__SSE2__) && __clang_major__ >= 14 /* one instruction, which any() is not */
    return __builtin_reduce_or(comparison) != 0;
#else
    return any(comparison);
#endif
}

INLINE floats magnitude(floats value)
{
    return as_floats(as_ints(value) & 0x7fffffff);
}

/* The integer nearest to a value below 2^22: adding 1.5 * 2^23 leaves it in the low bits. */
INLINE ints nearest_int(floats value)
{
    return as_ints(value + 0x1.8p23f) - as_int(0x1.8p23f);
}

/* Good to 2.5 units in the last place. OpenCL leaves the precision of native_divide() to the
 * runtime: NVIDIA's is that good, but Intel's FPGA emulator gives only 11 bits. */
INLINE floats quotient(floats dividend, floats divisor)
{
#if NVIDIA_PTX && LANES == 1
    return native_divide(dividend, divisor);
#else
    return dividend / divisor;
#endif
}

/* values[picks % LANES], for picks that are not negative. */
INLINE floats pick_lanes(floats values, ints picks)
{
#if LANES == 16
    return __builtin_ia32_permvarsf512(values, picks);
#elif LANES == 8 && defined(__AVX2__)
    return __builtin_ia32_permvarsf256(values, picks);
#else
    floats picked;
    UNROLL
    for (int lane = 0; lane < LANES; lane++)
        LANE(float, picked, lane) = LANE(float, values, LANE(int, picks, lane) & (LANES - 1));
    return picked;
#endif
}

/* Turns LANES vectors about their diagonal. Each round moves the top bit of the vector's number
 * into the lane's number, and a bit of the lane's number out. */
INLINE void transpose(floats rows[LANES])
{
#if LANES > 1
    UNROLL
    for (int round = 1; round < LANES; round *= 2) {
        floats turned[LANES];
        UNROLL
        for (int i = 0; i < LANES / 2; i++) {
            const floats a = rows[2 * i], b = rows[2 * i + 1];
#if LANES == 8 /* AVX crosses the middle of a vector cheaply only in whole halves */
            turned[i] = round < 4 ? (floats)(a.s02, b.s02, a.s46, b.s46) : (floats)(a.lo, b.lo);
            turned[i + 4] = round < 4 ? (floats)(a.s13, b.s13, a.s57, b.s57) : (floats)(a.hi, b.hi);
#else
            turned[i] = (floats)(a.even, b.even);
            turned[i + LANES / 2] = (floats)(a.odd, b.odd);
#endif
        }
        UNROLL
        for (int i = 0; i < LANES; i++)
            rows[i] = turned[i];
    }
#endif
}
