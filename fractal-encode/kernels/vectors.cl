/* vectors.cl: 16 samples in a vector: a span along a row, or a 4x4 cell row by row. */
#include "square.cl"

#define PLACES (diff16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)
#define BOUNDED(value, least, most) LESSER(GREATER(value, least), most)

#if defined(__AVX2__) && !SCHEDULE_GPU
#define VECTORS_X86 1
#define BYTES_X86 !DEEP
typedef char x86_bytes __attribute__((vector_size(16)));
typedef short x86_shorts __attribute__((vector_size(32)));
typedef pixel16 __attribute__((aligned(1), may_alias)) unaligned_span;
typedef pixel8 __attribute__((aligned(1), may_alias)) unaligned_half_span;
typedef pixel_row __attribute__((aligned(1), may_alias)) unaligned_word;
#define CONVERT(type, value) __builtin_convertvector(value, type)
#define MAGNITUDE(type, value) GREATER(value, -(value))
#define span_at(samples) (*(__global const unaligned_span *)(samples))
#define half_span_at(samples) (*(__global const unaligned_half_span *)(samples))
#define word_at(samples) (*(__global const unaligned_word *)(samples))
#else
#define CONVERT(type, value) convert_##type(value)
#define MAGNITUDE(type, value) as_##type(abs(value))
#endif

/* A GPU would read unaligned samples one by one. On NVIDIA's they are cut from whole words, whose
 * bytes it can also compare four at a time. */
#if NVIDIA_PTX >= 61 && !DEEP
#define BYTES_PTX 1
INLINE uint word_of(__global const uchar *samples, int i, int count)
{
    const uint skipped = (uint)(ulong)samples & 3;
    __global const uint *words = (__global const uint *)(samples - skipped);
    uint word;
    asm("shf.r.wrap.b32 %0, %1, %2, %3;"
        : "=r"(word)
        : "r"(words[i]), "r"(words[i + (i + 1 < count || skipped)]), "r"(8 * skipped));
    return word;
}
#define span_at(samples)                                                                           \
    as_uchar16((uint4)(word_of(samples, 0, 4), word_of(samples, 1, 4), word_of(samples, 2, 4),     \
                       word_of(samples, 3, 4)))
#define half_span_at(samples) as_uchar8((uint2)(word_of(samples, 0, 2), word_of(samples, 1, 2)))
#define word_at(samples) word_of(samples, 0, 1)
#elif !VECTORS_X86
#define span_at(samples) vload16(0, samples)
#define half_span_at(samples) vload8(0, samples)
#define word_at(samples) as_pixel_row(vload4(0, samples))
#endif

/* At an address that is a multiple of the size; to read or to assign. */
#define ALIGNED(type, samples) (*(__global type *)(samples))

#define widened(bytes) CONVERT(diff16, bytes)

INLINE pixel16 narrowed(diff16 values)
{
    return CONVERT(pixel16, BOUNDED(values, (diff16)0, (diff16)MOST_PIXEL));
}

INLINE pixel16 cell_at(__global const pixel *samples, int stride)
{
    return as_pixel16((pixel_row4)(word_at(samples), word_at(samples + stride),
                                   word_at(samples + 2 * stride), word_at(samples + 3 * stride)));
}

INLINE pixel16 aligned_cell_at(__global const pixel *samples, int stride)
{
    return as_pixel16((pixel_row4)(ALIGNED(pixel_row, samples),
                                   ALIGNED(pixel_row, samples + stride),
                                   ALIGNED(pixel_row, samples + 2 * stride),
                                   ALIGNED(pixel_row, samples + 3 * stride)));
}

INLINE void put_cell(__global pixel *samples, int stride, pixel16 cell)
{
    const pixel_row4 rows = as_pixel_row4(cell);
    ALIGNED(pixel_row, samples) = rows.s0;
    ALIGNED(pixel_row, samples + stride) = rows.s1;
    ALIGNED(pixel_row, samples + 2 * stride) = rows.s2;
    ALIGNED(pixel_row, samples + 3 * stride) = rows.s3;
}

/* A span of a plane that is extended by repeating the samples at its edges. */
INLINE diff16 extended_span_at(__global const pixel *picture, struct frac_plane plane, int x, int y)
{
    __global const pixel *row = picture + sample_index(plane, 0, BOUNDED(y, 0, plane.height - 1));
    if (x >= 0 && x + 16 <= plane.width)
        return widened(span_at(row + x));
    const int from = BOUNDED(x, 0, plane.width - 1);
    const diff16 last = (diff16)(LESSER(plane.width - 1 - from, 15));
    const diff16 wanted = BOUNDED(PLACES + (diff)LESSER(x, 0), (diff16)0, last);
#if BYTES_X86
    return widened(as_pixel16(
        __builtin_ia32_pshufb128(__builtin_astype(span_at(row + from), x86_bytes),
                                 __builtin_astype(CONVERT(pixel16, wanted), x86_bytes))));
#else
    diff16 span;
    UNROLL
    for (int i = 0; i < 16; i++)
        LANE(diff, span, i) = row[from + LANE(const diff, wanted, i)];
    return span;
#endif
}

#if BYTES_X86
#define ISOMETRY_ORDER(ROW, MIRRORED) (pixel16)(ROW(0), ROW(1), ROW(2), ROW(3)) ^ (pixel)(MIRRORED)
#define ALONG(y) 4 * y, 4 * y + 1, 4 * y + 2, 4 * y + 3
#define ACROSS(y) y, y + 4, y + 8, y + 12
__constant pixel16 isometry_orders[ISOMETRIES] = {
    ISOMETRY_ORDER(ALONG, 0),   ISOMETRY_ORDER(ALONG, 3),  ISOMETRY_ORDER(ALONG, 12),
    ISOMETRY_ORDER(ALONG, 15),  ISOMETRY_ORDER(ACROSS, 0), ISOMETRY_ORDER(ACROSS, 3),
    ISOMETRY_ORDER(ACROSS, 12), ISOMETRY_ORDER(ACROSS, 15)
};
#endif

INLINE pixel16 apply_isometry(pixel16 cell, int isometry)
{
#if BYTES_X86
    return as_pixel16(__builtin_ia32_pshufb128(
        __builtin_astype(cell, x86_bytes), __builtin_astype(isometry_orders[isometry], x86_bytes)));
#else
    if (isometry & MIRROR_X)
        cell = cell.s32107654ba98fedc;
    if (isometry & MIRROR_Y)
        cell = cell.scdef89ab45670123;
    return isometry & TRANSPOSE ? cell.s048c159d26ae37bf : cell;
#endif
}

/* Where `isometry` takes (x, y), for coordinates that run from 0 to `last`. */
INLINE int2 isometry_place(int x, int y, int last, int isometry)
{
    const int u = isometry & TRANSPOSE ? y : x, v = isometry & TRANSPOSE ? x : y;
    return (int2)(isometry & MIRROR_X ? last - u : u, isometry & MIRROR_Y ? last - v : v);
}

/* What a map puts in the cell at (x, y) of its block, before scaling. */
INLINE pixel16 domain_cell(__global const pixel *half_plane, int stride, struct frac_cell map,
                           int x, int y)
{
    const int2 from = isometry_place(x, y, (CELL << size_of(map)) - CELL, isometry_of(map));
    return apply_isometry(cell_at(half_plane + (map.y + from.y) * stride + map.x + from.x, stride),
                          isometry_of(map));
}

/* The sums of the products of neighbouring pairs. */
INLINE wide8 pair_products(diff16 a, diff16 b)
{
#if BYTES_X86
    return as_int8(__builtin_ia32_pmaddwd256(__builtin_astype(a, x86_shorts),
                                             __builtin_astype(b, x86_shorts)));
#else
    return CONVERT(wide8, a.even) * CONVERT(wide8, b.even) +
           CONVERT(wide8, a.odd) * CONVERT(wide8, b.odd);
#endif
}

INLINE wide total4(wide4 values)
{
    const wide2 pairs = values.lo + values.hi;
    return pairs.x + pairs.y;
}

INLINE wide total8(wide8 values)
{
    return total4(values.lo + values.hi);
}

/* The sum of absolute differences, spread over the elements. */
INLINE wide4 distances(pixel16 a, pixel16 b)
{
#if BYTES_X86
    return as_int4(
        __builtin_ia32_psadbw128(__builtin_astype(a, x86_bytes), __builtin_astype(b, x86_bytes)));
#elif BYTES_PTX
    const uint4 first = as_uint4(a), second = as_uint4(b);
    int4 sums;
    UNROLL
    for (int i = 0; i < 4; i++)
        asm("vabsdiff4.u32.u32.u32.add %0, %1, %2, %3;"
            : "=r"(LANE(int, sums, i))
            : "r"(LANE(const uint, first, i)), "r"(LANE(const uint, second, i)), "r"(0));
    return sums;
#else
    const wide16 each = CONVERT(wide16, abs_diff(a, b));
    return each.s0123 + each.s4567 + each.s89ab + each.scdef;
#endif
}

INLINE int sum_of(pixel16 samples)
{
    return total4(distances(samples, (pixel16)0));
}

/* The sums of neighbouring pairs. */
INLINE pixel_pair8 pair_sums(pixel16 samples)
{
    return (as_pixel_pair8(samples) & (pixel_pair)MOST_PIXEL) + (as_pixel_pair8(samples) >> DEPTH);
}

/* Rounded up. */
INLINE pixel16 averaged(pixel16 a, pixel16 b)
{
#if BYTES_PTX
    return as_uchar16((as_uint4(a) | as_uint4(b)) -
                      ((as_uint4(a) ^ as_uint4(b)) >> 1 & 0x7f7f7f7f));
#else
    return CONVERT(pixel16,
                   (CONVERT(pixel_pair16, a) + CONVERT(pixel_pair16, b) + (pixel_pair)1) >> 1);
#endif
}

INLINE pixel16 inverted(pixel16 samples)
{
    return as_pixel16(~as_pixel_row4(samples));
}

/* The sample at each index, and above it the next; higher bits are not defined. */
INLINE int16 pairs_at(__global const pixel *samples, int16 indices)
{
    int16 pairs;
    UNROLL
    for (int i = 0; i < 16; i++) {
        __global const pixel *pair = samples + LANE(int, indices, i);
#if BYTES_X86
        LANE(int, pairs, i) = word_at(pair);
#else
        LANE(int, pairs, i) = pair[0] | (uint)pair[1] << DEPTH;
#endif
    }
    return pairs;
}

/* The elements of two vectors at indices below 32. */
INLINE int16 table_lookup(const int16 table[2], int16 indices)
{
#if VECTORS_X86 && LANES == 16
    return __builtin_ia32_vpermi2vard512(table[0], indices, table[1]);
#else
    int16 elements;
    UNROLL
    for (int i = 0; i < 16; i++)
        LANE(int, elements, i) = ((const int *)table)[LANE(int, indices, i)];
    return elements;
#endif
}
