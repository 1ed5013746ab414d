/* words.cl: lanes of 32-bit words. On the CPU schedule a work-group is one work-item; on the GPU
 * schedule its items are the lanes.
 *
 * A `flags` is a truth value for each lane. Its form depends on the width, so only choose(),
 * take_halves() and put_halves() may look at one. A "pair" is a word that holds two 16-bit
 * halves, the first in its low bits. */
#include "cl/work_group.h"

#if SCHEDULE_GPU
enum { STEP_LANES = 32 };
#define GROUP_LANES WORK_GROUP_SIZE
typedef uint place;
#define FEW_STEPS NO_UNROLL /* an item takes so few that unrolling only adds work */
#else
enum { STEP_LANES = LANES };
#define GROUP_LANES LANES
typedef size_t place; /* an index that needs no widening to become an address */
#define FEW_STEPS
#endif
#define GROUP_ITEMS (GROUP_LANES / LANES)
#define STREAM_LANE (FIRST_LANE % STEP_LANES)
#define FIRST_LANE ((uint)LOCAL_ID)

typedef OF_LANES(ushort) halves;
typedef ints flags;

/* The halves of each lane's pair, for arithmetic on both at once. */
typedef short both_halves __attribute__((ext_vector_type(2 * LANES)));
#define AS_HALVES(pairs) __builtin_astype(pairs, both_halves)

#if !SCHEDULE_GPU && defined __AVX512BW__
#define WORDS_AVX512 1
#elif !SCHEDULE_GPU && defined __AVX2__
#define WORDS_AVX2 1
#endif
#define WORDS_PTX (SCHEDULE_GPU && NVIDIA_PTX)

/* For a loop of scalar work that the work-group's items share. */
#define EACH_ITEM(i, count) FEW_STEPS for (uint i = FIRST_LANE; i < (count); i += GROUP_ITEMS)

/* For a loop over the first `count` lanes; `i` is the first of those that one step takes. */
#define EACH_LANE(i, count) FEW_STEPS for (place i = FIRST_LANE; i < (count); i += GROUP_LANES)

/* Lanes at any word, and at any byte; for row_words, see moves_whole(). */
typedef uints __attribute__((aligned(4), may_alias)) loose_words;
typedef uints __attribute__((aligned(SCHEDULE_GPU ? 4 : 1), may_alias)) row_words;
typedef halves __attribute__((aligned(1), may_alias)) packed_halves;
typedef ushort __attribute__((aligned(1), may_alias)) packed_half;
typedef ushort __attribute__((may_alias)) half_of_word;
typedef uint __attribute__((may_alias)) word_of_lanes;
#define AT(space, pointer) (*(space loose_words *)(pointer))

INLINE uints choose(flags condition, uints yes, uints no)
{
    return condition ? yes : no;
}

/* For values below 2^31, which AVX2 compares in one instruction. */
INLINE flags is_below(uints a, uints b)
{
    return as_ints(a) < as_ints(b);
}

/* Lane 0 of a lane-wide result, for serial loops. */
INLINE uint first_of(uints lanes)
{
    return LANE(uint, lanes, 0);
}

/* The numbers of the lanes that start at `first`. */
INLINE uints lanes_from(uint first)
{
    return as_uints(LANE_NUMBERS) + first;
}

INLINE uints at_most(uints a, uint limit)
{
    return min(a, (uints)limit); /* oclgrind misreads a scalar here */
}

INLINE uints at_least(uints a, uint limit)
{
    return max(a, (uints)limit);
}

/* All ones where the given bit is set. */
INLINE uints spread_bit(uints a, uint bit)
{
    return as_uints(as_ints(a << (31 - bit)) >> 31);
}

INLINE uints make_pair(uints first, uints second)
{
    return bitselect(second << 16, first, (uints)0xFFFFu);
}

/* For 0 < a < 2^24: floor(log2 a), followed by the `bits` bits after a's leading one. */
INLINE uints logarithm(uints a, uint bits)
{
    return (as_uints(to_floats(as_ints(a))) >> (23 - bits)) - (127u << bits);
}

/* Divides a < 2^31, where the quotient is below 2^20. A float division is then within 2^-21 of
 * the truth on any device, so a guess from a half less is right or one short, as the remainder
 * shows. */
INLINE uints divide(uints a, uints divisor, uints *remainder)
{
    const uints guess =
        as_uints(to_ints(quotient(to_floats(as_ints(a)), to_floats(as_ints(divisor))) - 0.5f));
    const uints excess = a - guess * divisor - divisor, is_right = spread_bit(excess, 31);
    *remainder = excess + (is_right & divisor);
    return guess + 1u + is_right;
}

/* Multiplies halves as signed numbers, and adds the two products modulo 2^32. */
INLINE uints dot_pairs(uints pairs, uint weights)
{
#if WORDS_AVX512
    typedef short short32 __attribute__((vector_size(64)));
    return as_uints(__builtin_ia32_pmaddwd512((short32)pairs, (short32)(uints)weights));
#elif WORDS_AVX2
    return as_uints(__builtin_ia32_pmaddwd256(as_short16(pairs), as_short16((uints)weights)));
#else
    return as_uints(as_ints(pairs << 16) >> 16) * (uint)(short)weights +
           as_uints(as_ints(pairs) >> 16) * (uint)((int)weights >> 16);
#endif
}

#if WORDS_AVX512 || WORDS_AVX2
/* `volatile` keeps compilers from joining the loads into a gather. Assembly will not do: pocl 5
 * crashes on it in a kernel's own body. */
#define LOAD_FOUR(table, indices, stride, first)                                                   \
    ({                                                                                             \
        volatile __typeof__(*(indices)) *const indices_ = (indices);                               \
        uint4 four_;                                                                               \
        UNROLL                                                                                     \
        for (int i_ = 0; i_ < 4; i_++)                                                             \
            four_[i_] = (table)[indices_[((first) + i_) * (stride)]];                              \
        four_;                                                                                     \
    })
#define LOAD_EIGHT(table, indices, stride, first)                                                  \
    (uint8)(LOAD_FOUR(table, indices, stride, first), LOAD_FOUR(table, indices, stride, first + 4))
#endif

/* Lane i gets table[indices[i * stride]]. Plain loads are as fast as a CPU's gathers, which are
 * several times slower on Zen 2, and under some of Intel's microcode. */
#if WORDS_AVX512
#define ENTRIES(table, indices, stride)                                                            \
    (uint16)(LOAD_EIGHT(table, indices, stride, 0), LOAD_EIGHT(table, indices, stride, 8))
#elif WORDS_AVX2
#define ENTRIES(table, indices, stride) LOAD_EIGHT(table, indices, stride, 0)
#elif LANES == 1
#define ENTRIES(table, indices, stride) (table)[*(indices)]
#else
#define ENTRIES(table, indices, stride)                                                            \
    ({                                                                                             \
        uints entries_;                                                                            \
        UNROLL                                                                                     \
        for (int i_ = 0; i_ < LANES; i_++)                                                         \
            entries_[i_] = (table)[(indices)[i_ * (stride)]];                                      \
        entries_;                                                                                  \
    })
#endif

/* Looks up both halves of each pair at `pairs`. */
INLINE void look_up_pairs(global const uint *table, local const uint *pairs, uints entries[2])
{
    entries[0] = ENTRIES(table, (local const half_of_word *)pairs, 2);
    entries[1] = ENTRIES(table, (local const half_of_word *)pairs + 1, 2);
}

/* Hints that these bytes, 1024 at most, will soon be used. They need not exist. */
INLINE void warm_up(global const uchar *bytes, uint count)
{
#if WORDS_PTX
    if (FIRST_LANE < count / 32)
        asm volatile("prefetch.global.L1 [%0];" ::"l"(bytes + 32 * FIRST_LANE));
#elif WORDS_AVX512 || WORDS_AVX2
    for (uint i = 0; i < count; i += 64)
        __builtin_prefetch((const void *)(size_t)(bytes + i));
#endif
}

/* A stream of 16-bit halves that STEP_LANES lanes share. On the GPU schedule they are the
 * work-group, or with PTX any one warp of it, and all of them must make each call. */
struct half_stream {
    global ushort *halves;
    uint at;
    local uint *votes; /* STEP_LANES / 4 words */
};

#if SCHEDULE_GPU
/* A bit for each of the STEP_LANES lanes. */
INLINE uint vote(const struct half_stream *stream, flags wanted)
{
    uint mask = 0;
#if WORDS_PTX
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, -1; }"
                 : "=r"(mask)
                 : "r"(wanted));
#else
    LOCAL_BARRIER();
    ((local uchar *)stream->votes)[FIRST_LANE] = wanted;
    LOCAL_BARRIER();
    UNROLL
    for (int i = 0; i < STEP_LANES / 4; i++)
        mask |= (stream->votes[i] * 0x01020408u) >> 24 << 4 * i; /* four bytes to four bits */
#endif
    return mask;
}

INLINE uint rank_in(uint mask)
{
    return popcount(mask & ((1u << STREAM_LANE) - 1));
}
#endif

#if WORDS_AVX2
/* For each mask of eight lanes, a shuffle of a stream's bytes. SPREAD hands halves out to the lanes
 * of the mask, and zeros to the others. PACKED moves those lanes' halves to the end. */
#define GIVE_0(rank) 0x80808080u,
#define GIVE_1(rank) 0x80800100u + 0x202u * (rank),
#define SPREAD(a, b, c, d, e, f, g, h)                                                             \
    GIVE_##a(0) GIVE_##b(a) GIVE_##c(a + b) GIVE_##d(a + b + c) GIVE_##e(a + b + c + d)            \
        GIVE_##f(a + b + c + d + e) GIVE_##g(a + b + c + d + e + f)                                \
            GIVE_##h(a + b + c + d + e + f + g)
#define PAD_0 0,
#define PAD_1
#define KEEP_0(lane)
#define KEEP_1(lane) 0x100 + 0x202 * lane,
#define PACKED(a, b, c, d, e, f, g, h)                                                             \
    PAD_##a PAD_##b PAD_##c PAD_##d PAD_##e PAD_##f PAD_##g PAD_##h KEEP_##a(0) KEEP_##b(1)        \
        KEEP_##c(2) KEEP_##d(3) KEEP_##e(4) KEEP_##f(5) KEEP_##g(6) KEEP_##h(7)
/* The masks in rising order, as their bits from the lowest up. */
#define LIST4(F, c, d, e, f, g, h)                                                                 \
    F(0, 0, c, d, e, f, g, h)                                                                      \
    F(1, 0, c, d, e, f, g, h) F(0, 1, c, d, e, f, g, h) F(1, 1, c, d, e, f, g, h)
#define LIST16(F, e, f, g, h)                                                                      \
    LIST4(F, 0, 0, e, f, g, h)                                                                     \
    LIST4(F, 1, 0, e, f, g, h) LIST4(F, 0, 1, e, f, g, h) LIST4(F, 1, 1, e, f, g, h)
#define LIST64(F, g, h)                                                                            \
    LIST16(F, 0, 0, g, h) LIST16(F, 1, 0, g, h) LIST16(F, 0, 1, g, h) LIST16(F, 1, 1, g, h)
#define LIST256(F) LIST64(F, 0, 0) LIST64(F, 1, 0) LIST64(F, 0, 1) LIST64(F, 1, 1)
static constant uint spread[256 * 8] __attribute__((aligned(32))) = { LIST256(SPREAD) };
static constant ushort packed[256 * 8] __attribute__((aligned(16))) = { LIST256(PACKED) };
typedef char char32 __attribute__((vector_size(32)));
#endif

/* Shifts the stream's next halves into the wanted lanes, in order. May read STEP_LANES halves,
 * however few are wanted. */
INLINE void take_halves(struct half_stream *stream, flags wanted, uints *values)
{
#if SCHEDULE_GPU
    const uint mask = vote(stream, wanted);
    const uints result = stream->halves[stream->at + rank_in(mask)];
    stream->at += popcount(mask);
    *values = choose(wanted, *values << 16 | result, *values);
#elif WORDS_AVX512
    const ushort mask = __builtin_ia32_cvtd2mask512(wanted);
    const halves next = *(global packed_halves *)(stream->halves + stream->at);
    stream->at += __builtin_popcount(mask);
    const int16 result =
        __builtin_ia32_expandsi512_mask(__builtin_convertvector(next, int16), (int16)0, mask);
    *values = choose(wanted, *values << 16 | as_uints(result), *values);
#elif WORDS_AVX2
    const uint mask = __builtin_ia32_movmskps256(as_floats(wanted));
    const halves next = *(global packed_halves *)(stream->halves + stream->at);
    stream->at += __builtin_popcount(mask);
    const char32 result =
        __builtin_ia32_pshufb256((char32)(ushort16)(next, next), ((constant char32 *)spread)[mask]);
    *values = *values << as_uints(wanted & 16) | as_uints(result);
#else
    uints result;
    UNROLL
    for (int i = 0; i < LANES; i++) {
        result[i] = stream->halves[stream->at];
        stream->at -= wanted[i];
    }
    *values = choose(wanted, *values << 16 | result, *values);
#endif
}

/* The inverse: puts the low halves of the wanted lanes before the stream's position, and moves it
 * back. May spoil STEP_LANES halves before the old position, however few are wanted. */
INLINE void put_halves(struct half_stream *stream, flags wanted, uints values)
{
#if SCHEDULE_GPU
    const uint mask = vote(stream, wanted);
    stream->at -= popcount(mask);
    if (wanted)
        stream->halves[stream->at + rank_in(mask)] = values;
#elif WORDS_AVX512
    const ushort mask = __builtin_ia32_cvtd2mask512(wanted);
    const uint count = __builtin_popcount(mask);
    const int16 first = __builtin_ia32_compresssi512_mask(as_ints(values), (int16)0, mask);
    const int16 last = __builtin_ia32_permvarsi512(first, LANE_NUMBERS + (int)count);
    *(global packed_halves *)(stream->halves + stream->at - LANES) =
        __builtin_convertvector(last, halves);
    stream->at -= count;
#elif WORDS_AVX2
    const uint mask = __builtin_ia32_movmskps256(as_floats(wanted));
    *(global packed_halves *)(stream->halves + stream->at - LANES) =
        as_ushort8(__builtin_ia32_pshufb128(as_char16(__builtin_convertvector(values, halves)),
                                            ((constant char16 *)packed)[mask]));
    stream->at -= __builtin_popcount(mask);
#else
    UNROLL
    for (int i = LANES - 1; i >= 0; i--) {
        stream->halves[stream->at - 1] = values[i];
        stream->at += wanted[i];
    }
#endif
}
