/* kernels.c: the programs that code and decode, the streaming design that holds both, and the
 * launches in which they differ. */
#include "kernels.h"

#include "b3d-compress/encode/presets.h"
#include "opencl/design.h"
#include "opencl/pipeline.h"
#include "opencl/program.h"
#include "workers.h"

EMBED(encode_source, "b3d-compress/kernels/encode.cl");
EMBED(decode_source, "b3d-compress/kernels/decode.cl");
EMBED(fpga_source, "b3d-compress/kernels/programs/fpga.cl");

#define METHOD_OPTIONS "-DCODER=%d -DREACH=%d"

/* The work-items of a GPU that share a block's stream, and its rows. */
enum { CODER_ITEMS = 32, ROW_ITEMS = BLOCK_WIDTH / 2 };

/* Only NVIDIA's items can share a stream without a barrier, while the rest of the group waits. */
static int decoder_items(const struct b3d_worker *worker)
{
    return worker->queue.device->nvidia_capability ? ROW_ITEMS + CODER_ITEMS : CODER_ITEMS;
}

static struct b3d_worker *worker_of(struct b3d_job *job)
{
    return (struct b3d_worker *)((char *)job - offsetof(struct b3d_worker, job));
}

static struct buffer *behind(struct b3d_job *job, const struct job_buffer *buffer)
{
    return &worker_of(job)->buffers[buffer - job->buffers];
}

#define BUFFER(name) ARG(behind(job, &job->name)->memory)

static struct design design_for(struct b3d_method method)
{
    struct design design = { .source = fpga_source };
    static const char *const rans_presets[] = { "fast", "default", "best" };
    snprintf(design.name, sizeof design.name, "b3d-compress-%s",
             method.coder == CODER_PAPER ? "paper" : rans_presets[method.reach]);
    snprintf(design.options, sizeof design.options, "-DSTREAMS=1 " METHOD_OPTIONS, method.coder,
             method.reach);
    return design;
}

size_t b3d_list_designs(struct design designs[MOST_DESIGNS])
{
    size_t count = 0;
    for (enum preset preset = PRESET_FAST; preset <= PRESET_PAPER; preset++)
        designs[count++] = design_for(b3d_coding_method(preset, CODER_RANS));
    return count;
}

static cl_program program_for(const struct b3d_worker *worker, const char *source, int items)
{
    const struct b3d_job *job = &worker->job;
    const struct b3d_method method = job->method;
    if (job->streams) {
        const struct design design = design_for(method);
        return design_get(worker->queue.device, &design);
    }
    char options[64];
    snprintf(options, sizeof options, METHOD_OPTIONS " -DWORK_GROUP_SIZE=%d", method.coder,
             method.reach, items);
    return program_get(worker->queue.device, source, options);
}

/* encode_stream.cl names the copies of a stage STAGE_0, STAGE_1 and so on. */
static int run_pipelines(struct b3d_job *job, const char *const *names, size_t count)
{
    const cl_uint blocks = (cl_uint)job->block_count;
    const struct argument arguments[] = {
        BUFFER(plan),    ARG(blocks), BUFFER(samples), BUFFER(symbols), BUFFER(counts),
        BUFFER(lengths), { 0 }
    };
    struct stage stages[MOST_STAGES];
    char copies[MOST_STAGES][32];
    const size_t lines = MIN(blocks, PIPELINES);
    for (size_t i = 0; i < count * lines; i++) {
        snprintf(copies[i], sizeof copies[i], "%s_%zu", names[i / lines], i % lines);
        stages[i] = (struct stage){ copies[i], arguments };
    }
    return pipeline_run(&worker_of(job)->queue, worker_of(job)->encoder, stages, count * lines);
}

/* One work-group for each block; on the GPU schedule it has `items` work-items. */
static struct grid grid_of(const struct b3d_worker *worker, size_t items)
{
    return (struct grid){ { worker->job.block_count },
                          { worker->queue.device->schedule == SCHEDULE_GPU ? items : 1 } };
}

/* The paper's design has no rANS. For FIND_SYMBOLS it leaves runs in job->symbols, and their
 * numbers in job->lengths. */
static int launch_kernel(struct b3d_job *job, enum job_kernel kernel)
{
    static const char *const finding[] = { "load", "stabilise", "quantise", "predict", "tally" };
    static const char *const coding[] = { "fetch", "code" };
    struct b3d_worker *worker = worker_of(job);
    struct queue *queue = &worker->queue;
    const struct job_buffer *coded =
        job->method.coder == CODER_RANS ? &job->records : &job->residuals;
    switch (kernel) {
    case FIND_SYMBOLS:
        if (job->streams)
            return run_pipelines(job, finding, ARRAY_LEN(finding));
        return LAUNCH(queue, worker->encoder, "find_symbols", grid_of(worker, ROW_ITEMS),
                      BUFFER(plan), BUFFER(samples), BUFFER(symbols), BUFFER(counts));
    case ENCODE_SYMBOLS:
        if (job->streams)
            return run_pipelines(job, coding, ARRAY_LEN(coding));
        return LAUNCH(queue, worker->encoder, "encode_symbols", grid_of(worker, CODER_ITEMS),
                      BUFFER(plan), BUFFER(symbols), BUFFER(counts), BUFFER(lengths));
    case PACK_STREAMS:
        return LAUNCH(queue, worker->encoder, "pack_streams", grid_of(worker, ROW_ITEMS),
                      BUFFER(plan), BUFFER(symbols), BUFFER(records));
    case FIND_RESIDUALS:
        return LAUNCH(queue, worker->encoder, "find_residuals", grid_of(worker, ROW_ITEMS),
                      BUFFER(plan), BUFFER(samples), BUFFER(residuals));
    default:
        return LAUNCH(queue, worker->decoder, "decode_blocks",
                      grid_of(worker, decoder_items(worker)), BUFFER(plan),
                      ARG(behind(job, coded)->memory), BUFFER(restored));
    }
}

static int reserve(struct b3d_job *job, struct job_buffer *buffer, size_t size, bool is_shared)
{
    struct buffer *own = behind(job, buffer);
    const int status =
        (is_shared ? buffer_reserve_shared : buffer_reserve)(&worker_of(job)->queue, own, size);
    *buffer = (struct job_buffer){ own->host, own->size };
    return status;
}

static int upload(struct b3d_job *job, const struct job_buffer *buffer, size_t size)
{
    return buffer_upload(&worker_of(job)->queue, behind(job, buffer), size);
}

static int download(struct b3d_job *job, const struct job_buffer *buffer, size_t size)
{
    return buffer_download(&worker_of(job)->queue, behind(job, buffer), size);
}

static int finish(struct b3d_job *job)
{
    return queue_finish(&worker_of(job)->queue);
}

int b3d_worker_prepare(struct b3d_worker *worker, unsigned directions)
{
    static const struct b3d_engine engine = { reserve, upload, download, launch_kernel, finish };
    struct b3d_job *job = &worker->job;
    job->engine = &engine;
    job->streams = worker->queue.device->has_channels && job->method.coder != CODER_DEFLATE;
    if (directions & JOBS_ENCODE &&
        !(worker->encoder = program_for(worker, encode_source, ROW_ITEMS)))
        return -1;
    if (directions & JOBS_DECODE &&
        !(worker->decoder = program_for(worker, decode_source, decoder_items(worker))))
        return -1;
    return 0;
}

void b3d_worker_release(void *released)
{
    struct b3d_worker *worker = released;
    for (size_t i = 0; i < JOB_BUFFERS; i++)
        buffer_release(&worker->queue, &worker->buffers[i]);
    b3d_job_free_slots(&worker->job);
}
