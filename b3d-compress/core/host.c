/* host.c: calls the kernels that clang has compiled from kernels/programs/host.cl. */
#include "host.h"

#include "base/parallel.h"

#include <stdlib.h>
#include <string.h>

typedef void decoding(unsigned block, const uint32_t *plan, uint8_t *coded, uint8_t *samples);
typedef void finding(unsigned block, const uint32_t *plan, uint8_t *samples, uint32_t *symbols,
                     uint32_t *counts);
typedef void coding(unsigned block, const uint32_t *plan, uint32_t *symbols,
                    const uint32_t *entries, uint32_t *lengths);
typedef void packing(unsigned block, const uint32_t *plan, const uint32_t *symbols,
                     uint16_t *coded);

/* A kernel's name ends in its target, its coder and its reach. */
struct target {
    decoding *decode_blocks[MOST_REACH + 1];
    finding *find_symbols;
    coding *encode_symbols;
    packing *pack_streams;
};

#define TARGET(name)                                                                               \
    decoding b3d_decode_blocks_##name##_0_0, b3d_decode_blocks_##name##_0_1,                       \
        b3d_decode_blocks_##name##_0_2;                                                            \
    finding b3d_find_symbols_##name##_0_1;                                                         \
    coding b3d_encode_symbols_##name##_0_1;                                                        \
    packing b3d_pack_streams_##name##_0_1;                                                         \
    static const struct target name = { { b3d_decode_blocks_##name##_0_0,                          \
                                          b3d_decode_blocks_##name##_0_1,                          \
                                          b3d_decode_blocks_##name##_0_2 },                        \
                                        b3d_find_symbols_##name##_0_1,                             \
                                        b3d_encode_symbols_##name##_0_1,                           \
                                        b3d_pack_streams_##name##_0_1 }

TARGET(portable);
#ifdef __x86_64__
TARGET(avx2);
TARGET(avx512);
#endif

/* The other two coders spend most of their time inflating. */
decoding b3d_decode_blocks_portable_1_0, b3d_decode_blocks_portable_1_1,
    b3d_decode_blocks_portable_1_2, b3d_decode_blocks_portable_2_0;

/* B3D_TARGET may ask for less than the processor has. */
static const struct target *choose_target(void)
{
#ifdef __x86_64__
    const char *limit = getenv("B3D_TARGET");
    if ((limit && strcmp(limit, "portable") == 0) || !__builtin_cpu_supports("avx2") ||
        !__builtin_cpu_supports("bmi2"))
        return &portable;
    return (limit && strcmp(limit, "avx2") == 0) || !__builtin_cpu_supports("avx512bw") ||
                   !__builtin_cpu_supports("avx512dq") || !__builtin_cpu_supports("avx512vl")
               ? &avx2
               : &avx512;
#else
    return &portable;
#endif
}

struct launch {
    const struct b3d_job *job;
    enum job_kernel kernel;
    const struct target *target;
};

static int run_block(void *context, size_t block)
{
    static decoding *const inflated[] = { b3d_decode_blocks_portable_1_0,
                                          b3d_decode_blocks_portable_1_1,
                                          b3d_decode_blocks_portable_1_2 };
    const struct launch *launch = context;
    const struct b3d_job *job = launch->job;
    const struct target *target = launch->target;
    const uint32_t *plan = job->plan.host;
    if (launch->kernel == FIND_SYMBOLS)
        target->find_symbols(block, plan, job->samples.host, job->symbols.host, job->counts.host);
    else if (launch->kernel == ENCODE_SYMBOLS)
        target->encode_symbols(block, plan, job->symbols.host, job->counts.host, job->lengths.host);
    else if (launch->kernel == PACK_STREAMS)
        target->pack_streams(block, plan, job->symbols.host, job->records.host);
    else if (job->method.coder == CODER_RANS)
        target->decode_blocks[job->method.reach](block, plan, job->records.host,
                                                 job->restored.host);
    else if (job->method.coder == CODER_DEFLATE)
        inflated[job->method.reach](block, plan, job->residuals.host, job->restored.host);
    else
        b3d_decode_blocks_portable_2_0(block, plan, job->residuals.host, job->restored.host);
    return 0;
}

static int launch_kernel(struct b3d_job *job, enum job_kernel kernel)
{
    return parallel_for(job->block_count, job->threads, run_block,
                        &(struct launch){ job, kernel, choose_target() });
}

static int reserve(struct b3d_job *job, struct job_buffer *buffer, size_t size, bool is_shared)
{
    enum { CACHE_LINE = 64 };
    (void)is_shared;
    if (buffer->host && size <= buffer->size)
        return 0;
    free(buffer->host);
    buffer->host = aligned_alloc(CACHE_LINE, ROUND_UP(size + 1, CACHE_LINE));
    buffer->size = buffer->host ? size : 0;
    return buffer->host ? 0 : fail(job->name, "out of memory; try a smaller --memory");
}

static int leave_in_place(struct b3d_job *job, const struct job_buffer *buffer, size_t size)
{
    (void)job, (void)buffer, (void)size;
    return 0;
}

static int finish(struct b3d_job *job)
{
    (void)job;
    return 0;
}

void b3d_host_job_open(struct b3d_job *job)
{
    static const struct b3d_engine engine = { reserve, leave_in_place, leave_in_place,
                                              launch_kernel, finish };
    *job = (struct b3d_job){ .engine = &engine };
}

void b3d_host_job_close(struct b3d_job *job)
{
    for (size_t i = 0; i < JOB_BUFFERS; i++)
        free(job->buffers[i].host);
    b3d_job_free_slots(job);
}
