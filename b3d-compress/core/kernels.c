/* kernels.c: the programs that code and decode, the streaming design that holds both, and the
 * launches in which they differ. */
#include "kernels.h"

#include "b3d-compress/encode/encoder.h"
#include "opencl/design.h"
#include "opencl/pipeline.h"
#include "opencl/program.h"

EMBED(encode_source, "b3d-compress/kernels/encode.cl");
EMBED(decode_source, "b3d-compress/kernels/decode.cl");
EMBED(fpga_source, "b3d-compress/kernels/programs/fpga.cl");

#define METHOD_OPTIONS "-DCODER=%d -DREACH=%d"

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

static cl_program program_for(const struct b3d_job *job, const char *source)
{
    const struct b3d_method method = job->method;
    if (job->streams) {
        const struct design design = design_for(method);
        return design_get(job->queue.device, &design);
    }
    char options[64];
    snprintf(options, sizeof options, METHOD_OPTIONS, method.coder, method.reach);
    return program_get(job->queue.device, source, options);
}

int b3d_kernels_find(struct b3d_job *job, unsigned directions)
{
    job->streams = job->queue.device->has_channels && job->method.coder != CODER_DEFLATE;
    job->encoder = job->decoder = NULL;
    if (directions & JOBS_ENCODE && !(job->encoder = program_for(job, encode_source)))
        return -1;
    if (directions & JOBS_DECODE && !(job->decoder = program_for(job, decode_source)))
        return -1;
    return 0;
}

/* encode_stream.cl names the copies of a stage STAGE_0, STAGE_1 and so on. */
static int run_pipelines(struct b3d_job *job, const char *const *names, size_t count)
{
    const cl_uint blocks = (cl_uint)job->block_count;
    const struct argument arguments[] = { ARG(job->plan.memory),
                                          ARG(blocks),
                                          ARG(job->samples.memory),
                                          ARG(job->symbols.memory),
                                          ARG(job->counts.memory),
                                          ARG(job->lengths.memory),
                                          { 0 } };
    struct stage stages[MOST_STAGES];
    char copies[MOST_STAGES][32];
    const size_t lines = MIN(blocks, PIPELINES);
    for (size_t i = 0; i < count * lines; i++) {
        snprintf(copies[i], sizeof copies[i], "%s_%zu", names[i / lines], i % lines);
        stages[i] = (struct stage){ copies[i], arguments };
    }
    return pipeline_run(&job->queue, job->encoder, stages, count * lines);
}

int b3d_find_symbols(struct b3d_job *job)
{
    static const char *const stages[] = { "load", "stabilise", "quantise", "predict", "tally" };
    if (job->streams)
        return run_pipelines(job, stages, ARRAY_LEN(stages));
    return LAUNCH(&job->queue, job->encoder, "find_symbols", b3d_job_grid(job, ROW_ITEMS),
                  ARG(job->plan.memory), ARG(job->samples.memory), ARG(job->symbols.memory),
                  ARG(job->counts.memory));
}

int b3d_encode_symbols(struct b3d_job *job)
{
    static const char *const stages[] = { "fetch", "code" };
    if (job->streams)
        return run_pipelines(job, stages, ARRAY_LEN(stages));
    return LAUNCH(&job->queue, job->encoder, "encode_symbols", b3d_job_grid(job, CODER_ITEMS),
                  ARG(job->plan.memory), ARG(job->symbols.memory), ARG(job->counts.memory),
                  ARG(job->lengths.memory));
}
