/* host.c: calls the kernels that clang has compiled from kernels/programs/host.cl. */
#include "host.h"

#include "base/parallel.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20, ARENA_BYTES = 16 << 20 };

/* AddressSanitizer sees the ends only of buffers that are blocks of their own. */
#if defined __SANITIZE_ADDRESS__ || defined FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
#define WATCHES_BOUNDS true
#else
#define WATCHES_BOUNDS false
#endif

typedef void host_kernel(unsigned block, const uint32_t *plan, void *a, void *b, void *c);

/* A kernel's name ends in its target, its coder and its reach. */
struct target {
    host_kernel *decode_blocks[MOST_REACH + 1];
    host_kernel *find_symbols;
    host_kernel *encode_symbols;
    host_kernel *pack_streams;
};

#define TARGET(name)                                                                               \
    host_kernel b3d_decode_blocks_##name##_0_0, b3d_decode_blocks_##name##_0_1,                    \
        b3d_decode_blocks_##name##_0_2;                                                            \
    host_kernel b3d_find_symbols_##name##_0_1;                                                     \
    host_kernel b3d_encode_symbols_##name##_0_1;                                                   \
    host_kernel b3d_pack_streams_##name##_0_1;                                                     \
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
host_kernel b3d_decode_blocks_portable_1_0, b3d_decode_blocks_portable_1_1,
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
    static host_kernel *const inflated[] = { b3d_decode_blocks_portable_1_0,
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
        target->pack_streams(block, plan, job->symbols.host, job->records.host, NULL);
    else if (job->method.coder == CODER_RANS)
        target->decode_blocks[job->method.reach](block, plan, job->records.host, job->restored.host,
                                                 NULL);
    else if (job->method.coder == CODER_DEFLATE)
        inflated[job->method.reach](block, plan, job->residuals.host, job->restored.host, NULL);
    else
        b3d_decode_blocks_portable_2_0(block, plan, job->residuals.host, job->restored.host, NULL);
    return 0;
}

static int launch_kernel(struct b3d_job *job, enum job_kernel kernel)
{
    return parallel_for(job->block_count, job->threads, run_block,
                        &(struct launch){ job, kernel, choose_target() });
}

static bool is_in_arena(const struct b3d_job *job, const void *memory)
{
    return job->arena && (uintptr_t)memory - (uintptr_t)job->arena < ARENA_BYTES;
}

static void release(const struct b3d_job *job, struct job_buffer *buffer)
{
    if (!is_in_arena(job, buffer->host))
        free(buffer->host);
}

/* A page's first use costs more than coding its bytes does. So the buffers come from one block
 * while they fit. It takes huge pages, and malloc keeps it for the next job, where it would return
 * several smaller blocks to the system. */
static int reserve(struct b3d_job *job, struct job_buffer *buffer, size_t size, bool is_shared)
{
    (void)is_shared;
    if (buffer->host && size <= buffer->size)
        return 0;
    release(job, buffer);
    if (!job->arena && (job->arena = malloc(ARENA_BYTES))) {
        job->arena_used = -(uintptr_t)job->arena % HUGE_PAGE;
        madvise(job->arena + job->arena_used, ARENA_BYTES - HUGE_PAGE, MADV_HUGEPAGE);
    }
    const size_t room = ROUND_UP(size + 1, CACHE_LINE);
    const bool fits = !WATCHES_BOUNDS && job->arena && room <= ARENA_BYTES - job->arena_used;
    buffer->host = fits ? job->arena + job->arena_used : aligned_alloc(CACHE_LINE, room);
    buffer->size = buffer->host ? size : 0;
    job->arena_used += fits ? room : 0;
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
        release(job, &job->buffers[i]);
    free(job->arena);
    b3d_job_free_slots(job);
}
