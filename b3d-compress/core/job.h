/* job.h: the chunks that go through the device together, and the workers that take them. */
#ifndef B3D_JOB_H
#define B3D_JOB_H

#include "b3d-compress/format/chunk.h"
#include "base/report.h"
#include "opencl/buffer.h"
#include "tiling/context.h"

enum {
    CHUNK_BYTES = 4 << 20, /* what the encoder aims for */
    MOST_JOB_CHUNKS = 64,
    CODER_ITEMS = 32,            /* the work-items that code one block on a GPU */
    ROW_ITEMS = BLOCK_WIDTH / 2, /* those that predict its rows */
    MODEL_BYTES = 1 << 20        /* a bound on a model's memory, with its tables */
};

/* A chunk, and its places in its job's buffers. */
struct b3d_slot {
    struct b3d_chunk chunk;
    const struct b3d_header *header;
    struct b3d_archiver *archiver;              /* encoder: of the input that the chunk is from */
    size_t samples_at, record_at, residuals_at; /* bytes */
    size_t first_block, plan_at, symbols_at, first_model; /* set by b3d_plan_send() */
    const struct b3d_levels *lossy[MOST_MODELS];          /* encoder: NULL for a lossless model */
    struct bytes plain, description, gaps, payload;
};

struct b3d_job {
    struct queue queue;
    const char *name;
    struct b3d_method method;
    bool is_lossy;
    cl_program encoder, decoder;
    bool streams; /* the encoder is an FPGA's design */
    enum preset preset;
    int threads;

    size_t count;
    size_t load, full_load; /* the chunks' weights, and those at which the job is full */
    struct b3d_slot *slots[MOST_JOB_CHUNKS];
    size_t sample_bytes, record_bytes, residual_bytes, block_count, model_count, symbol_count;

    struct buffer samples, records, residuals, plan, symbols, counts, lengths, restored;
};

/* A chunk's bytes as they are read and as they are restored, and the body of its record. */
static inline uint8_t *bytes_of(const struct b3d_job *job, const struct b3d_slot *slot)
{
    return (uint8_t *)job->samples.host + slot->samples_at;
}

static inline uint8_t *restored_of(const struct b3d_job *job, const struct b3d_slot *slot)
{
    return (uint8_t *)job->restored.host + slot->samples_at;
}

static inline uint8_t *body_of(const struct b3d_job *job, const struct b3d_slot *slot)
{
    return (uint8_t *)job->records.host + slot->record_at + HEAD_BYTES;
}

enum job_direction { JOBS_ENCODE = 1, JOBS_DECODE = 2 };

/* The archives whose chunks share jobs. They have one method. */
struct workload {
    const char *name; /* for messages */
    unsigned directions;
    enum preset preset;
    struct b3d_method method;
    bool is_lossy;   /* any of them */
    bool is_recoded; /* any; a reader then takes its share of the memory */
    uint64_t stream_bytes;
};

void b3d_workload_add(struct workload *workload, const struct b3d_header *header);

/* Runs the steps on the context's pool, each of whose workers is a struct b3d_job. */
int b3d_run_jobs(struct context *context, const struct workload *workload,
                 const struct pool_steps *steps, void *state);

void b3d_job_clear(struct b3d_job *job);
bool b3d_job_is_full(const struct b3d_job *job);

/* The slot for the next chunk. Once its head is set, b3d_job_add() takes it in. A chunk whose rows
 * need much padding gives a `load` above its span. */
struct b3d_slot *b3d_job_next_slot(struct b3d_job *job);
void b3d_job_add(struct b3d_job *job, size_t load);

/* Calls body(job, i) for each chunk, side by side. */
int b3d_job_for_chunks(struct b3d_job *job, int (*body)(void *job, size_t i));

/* Reserves a shared buffer, with room to spare so that the next job need not grow it. */
int b3d_job_reserve(struct b3d_job *job, struct buffer *buffer, size_t size);

/* One work-group for each block; on the GPU schedule it has `items` work-items. */
struct grid b3d_job_grid(const struct b3d_job *job, size_t items);

#endif
