/* runtime_samples.h: between floats and samples whose type is a kernel's argument.
 *
 * One program then serves all files. samples.h loses less of the wide types, but its programs are
 * built for one kind of pixel. The host includes this file for the types' numbers. */
#ifndef CLPIX_RUNTIME_SAMPLES_H
#define CLPIX_RUNTIME_SAMPLES_H

/* A type of sample is one of these plus its size in bytes. */
enum { UNSIGNED_TYPE = 0, SIGNED_TYPE = 16, FLOATING_TYPE = 32 };

#ifdef __OPENCL_VERSION__
#include "doubles.h"

#define SAMPLE(type, pointer) (*(__global type *)(pointer))

#define READ_EACH(expression)                                                                      \
    UNROLL_ON_GPU                                                                                  \
    for (int lane = first; lane < end; lane++, at += stride)                                       \
        lanes[lane] = (expression);                                                                \
    break

/* Fills the lanes from `first` to before `end`, with samples `stride` bytes apart from `at`. */
INLINE_ON_GPU void read_lanes(float *lanes, int first, int end, __global const uchar *at,
                              int stride, int type)
{
    switch (type) {
    case UNSIGNED_TYPE + 1:
        READ_EACH(*at);
    case UNSIGNED_TYPE + 2:
        READ_EACH(SAMPLE(ushort, at));
    case UNSIGNED_TYPE + 4:
        READ_EACH(SAMPLE(uint, at));
    case SIGNED_TYPE + 1:
        READ_EACH(SAMPLE(char, at));
    case SIGNED_TYPE + 2:
        READ_EACH(SAMPLE(short, at));
    case SIGNED_TYPE + 4:
        READ_EACH(SAMPLE(int, at));
    case FLOATING_TYPE + 2:
        READ_EACH(vload_half(0, (__global const half *)at));
    case FLOATING_TYPE + 4:
        READ_EACH(SAMPLE(float, at));
    default:
        READ_EACH(narrowed(SAMPLE(ulong, at), 0));
    }
}

#define WRITE_EACH(statement)                                                                      \
    UNROLL_ON_GPU                                                                                  \
    for (int lane = 0; lane < count; lane++, at += stride)                                         \
        (statement);                                                                               \
    break

INLINE_ON_GPU void write_lanes(const float *lanes, int count, __global uchar *at, int stride,
                               int type)
{
    switch (type) {
    case UNSIGNED_TYPE + 1:
    case SIGNED_TYPE + 1:
        WRITE_EACH(*at = (int)lanes[lane]);
    case UNSIGNED_TYPE + 2:
    case SIGNED_TYPE + 2:
        WRITE_EACH(SAMPLE(ushort, at) = (int)lanes[lane]);
    case UNSIGNED_TYPE + 4:
    case SIGNED_TYPE + 4:
        WRITE_EACH(SAMPLE(uint, at) = (long)lanes[lane]);
    case FLOATING_TYPE + 2:
        WRITE_EACH(vstore_half(lanes[lane], 0, (__global half *)at));
    case FLOATING_TYPE + 4:
        WRITE_EACH(SAMPLE(float, at) = lanes[lane]);
    default:
        WRITE_EACH(SAMPLE(ulong, at) = widened(lanes[lane], 0));
    }
}

#endif
#endif
