/* job.h: the chunks that go through the kernels together, on a device or on the host. */
#ifndef B3D_JOB_H
#define B3D_JOB_H

#include "b3d-compress/format/chunk.h"
#include "base/report.h"
#include "base/util.h"

enum {
    CHUNK_BYTES = 4 << 20, /* what the encoder aims for */
    MOST_JOB_CHUNKS = 64,
    MODEL_BYTES = 1 << 20 /* a bound on a model's memory, with its tables */
};

/* A chunk, and its places in its job's buffers. */
struct b3d_slot {
    const struct b3d_header *header;
    struct b3d_archiver *archiver;              /* encoder: of the input that the chunk is from */
    size_t samples_at, record_at, residuals_at; /* bytes */
    size_t first_block, plan_at, symbols_at, first_model; /* set by b3d_plan_send() */
    const struct b3d_levels *lossy[MOST_MODELS];          /* encoder: NULL for a lossless model */
    struct bytes plain, description, gaps, payload;
    struct b3d_chunk chunk;
};

struct job_buffer {
    void *host; /* NULL if only a device's kernels see it */
    size_t size;
};

enum { JOB_BUFFERS = 8 };

/* Each takes one block at a time. encode.cl and decode.cl say what they read and write. */
enum job_kernel { FIND_SYMBOLS, ENCODE_SYMBOLS, PACK_STREAMS, FIND_RESIDUALS, DECODE_BLOCKS };

struct b3d_job;

/* What runs the kernels. The calls follow opencl/buffer.h and opencl/launch.h. */
struct b3d_engine {
    int (*reserve)(struct b3d_job *job, struct job_buffer *buffer, size_t size, bool is_shared);
    int (*upload)(struct b3d_job *job, const struct job_buffer *buffer, size_t size);
    int (*download)(struct b3d_job *job, const struct job_buffer *buffer, size_t size);
    int (*launch)(struct b3d_job *job, enum job_kernel kernel);
    int (*finish)(struct b3d_job *job);
};

struct b3d_job {
    const struct b3d_engine *engine;
    const char *name;
    struct b3d_method method;
    bool is_lossy;
    bool verifies; /* it decodes what it has just encoded */
    bool streams;  /* the encoder is an FPGA's design */
    const struct b3d_effort *effort;
    int threads;
    atomic_bool is_damaged; /* a chunk is why decoding failed */

    size_t count;
    size_t load, full_load; /* the chunks' weights, and those at which the job is full */
    struct b3d_slot *slots[MOST_JOB_CHUNKS];
    size_t sample_bytes, record_bytes, residual_bytes, block_count, model_count, symbol_count;

    uint8_t *arena; /* the host engine's */
    size_t arena_used;

    union {
        struct {
            struct job_buffer samples, records, residuals, plan, symbols, counts, lengths, restored;
        };
        struct job_buffer buffers[JOB_BUFFERS];
    };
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

void b3d_job_clear(struct b3d_job *job);
bool b3d_job_is_full(const struct b3d_job *job);

/* The slot for the next chunk. Once its head is set, b3d_job_add() takes it in. A chunk whose rows
 * need much padding gives a `load` above its span. */
struct b3d_slot *b3d_job_next_slot(struct b3d_job *job);
void b3d_job_add(struct b3d_job *job, size_t load);

/* Adds a chunk to decode, whose record comes next in job->records. Returns its body, or NULL. */
uint8_t *b3d_job_add_record(struct b3d_job *job, const struct b3d_head *head,
                            const struct b3d_header *header);

/* Calls body(job, i) for each chunk, side by side. */
int b3d_job_for_chunks(struct b3d_job *job, int (*body)(void *job, size_t i));

/* Reserves a shared buffer, with room to spare so that the next job need not grow it. */
int b3d_job_reserve(struct b3d_job *job, struct job_buffer *buffer, size_t size);

/* The buffers are the engine's to free. */
void b3d_job_free_slots(struct b3d_job *job);

#endif
