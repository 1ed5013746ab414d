/* fifo.h: Intel's channels, which join the single-work-item kernels of a streaming design. Include
 * it after every other file, since it makes `channel` a keyword again. */
#include "lanes.h"

#pragma OPENCL EXTENSION cl_intel_channels : enable
#undef channel

/* Enough for a board. The emulator's threads spin on a full or empty FIFO, so it is given more. */
#ifndef FIFO_BYTES
#define FIFO_BYTES 4096
#endif
#define FIFO(type, declarator)                                                                     \
    channel type declarator __attribute__((depth(FIFO_BYTES / sizeof(type))))

#define SEND write_channel_intel
#define RECEIVE read_channel_intel

#define STAGE_KERNEL __attribute__((max_global_work_dim(0))) __kernel void
