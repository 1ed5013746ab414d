/* compress.c: one input to one archive. */
#include "append.h"
#include "commands.h"
#include "cutter.h"
#include "decoder.h"
#include "encoder.h"
#include "progress.h"

#include <string.h>

enum { HEADER_LEVEL = 6 };

struct compression {
    struct source source;
    struct cutter cutter;
    struct output *output;
    struct bytes index; /* the header's description, then an entry for each chunk */
};

static int take_chunks(void *context, void *worker)
{
    struct compression *compression = context;
    struct job *job = worker;
    int status;
    job_clear(job);
    do
        status = cut_chunk(&compression->cutter, job);
    while (status > 0 && !job_is_full(job));
    return status < 0 ? -1 : job->count > 0;
}

static bool audits(const struct job *job)
{
    return job->decoder && job->header->step > 0;
}

static int read_chunk(void *context, size_t i)
{
    const struct job *job = context;
    const struct slot *slot = job->slots[i];
    uint8_t *bytes = bytes_of(job, slot);
    if (source_read(job->source, &slot->chunk, bytes) != 0)
        return -1;
    if (audits(job))
        memcpy(restored_of(job, slot), bytes, slot->chunk.head.span);
    return 0;
}

/* Verifying starts from the bytes that will be written, as -t does. */
static int code_chunks(void *context, void *worker)
{
    struct compression *compression = context;
    struct job *job = worker;
    job->source = &compression->source;
    if (job_reserve(job, &job->samples, job->sample_bytes) != 0 ||
        (audits(job) && job_reserve(job, &job->restored, job->sample_bytes) != 0) ||
        job_for_chunks(job, read_chunk) != 0 || encode_job(job, audits(job)) != 0)
        return -1;
    return job->decoder ? decode_job(job) : 0;
}

static int write_chunks(void *context, void *worker)
{
    struct compression *compression = context;
    const struct job *job = worker;
    for (size_t i = 0; i < job->count; i++) {
        struct head *head = &job->slots[i]->chunk.head;
        head->position = compression->output->bytes + job->slots[i]->record_at;
        head_write((uint8_t *)job->records.host + job->slots[i]->record_at, head);
        index_put(&compression->index, head);
        progress_update((double)(head->offset + head->span) / (double)job->header->stream_bytes);
    }
    compression->output->bytes += job->record_bytes;
    return append_in_parallel(compression->output->fd, compression->output->name, job->records.host,
                              job->record_bytes, job->threads);
}

/* Writes a record that has nothing but a description. */
static int write_record(struct output *output, struct head head, const struct bytes *plain)
{
    struct bytes description = { 0 }, record = { 0 };
    int status = -1;
    if (plain->size > MOST_DESCRIPTION / 2)
        return fail(output->name, "the archive's index is too large; split the input");
    if (!plain->failed &&
        bytes_deflate(&description, plain->data, plain->size, HEADER_LEVEL) == 0) {
        head.position = output->bytes;
        head.plain_description_bytes = plain->size;
        head.description_bytes = description.size;
        if (bytes_extend(&record, HEAD_BYTES + body_bytes(&head))) {
            body_write(&head, record.data + HEAD_BYTES, &description, &(struct bytes){ 0 });
            head_write(record.data, &head);
            status = output_write(output, record.data, record.size);
        }
    }
    bytes_free(&description);
    bytes_free(&record);
    return status;
}

static int write_archive(struct compression *compression, struct task *task, bool verifies)
{
    static const struct crew_steps steps = { take_chunks, code_chunks, write_chunks };
    const struct header *header = &compression->source.header;
    task->output_flags = OUTPUT_SEQUENTIAL | OUTPUT_DURABLE;
    struct output *output = compression->output = task_open_output(task, task->output);
    header_put(&compression->index, header);
    if (!output ||
        write_record(output, (struct head){ .kind = RECORD_HEADER }, &compression->index) ||
        run_jobs(task, header, JOBS_ENCODE | (verifies ? JOBS_DECODE : 0), &steps, compression) ||
        source_check_unchanged(&compression->source))
        return -1;
    const struct head end = { .kind = RECORD_END, .offset = output->bytes };
    if (write_record(output, (struct head){ .kind = RECORD_INDEX }, &compression->index) ||
        write_record(output, end, &(struct bytes){ 0 }))
        return -1;
    note_archive(task, header, output->bytes);
    return 0;
}

int compress_file(struct task *task, const struct compress_options *options)
{
    struct compression compression = { 0 };
    struct source *source = &compression.source;
    struct lossy *lossy = NULL;
    int status = source_open(source, task, options->step == 0);
    if (status == 0 && options->step > 0 && source->reader &&
        !(lossy = lossy_new(source, options->step, &options->camera)))
        status = -1;
    if (status == 0) {
        task->bytes_in = source->header.file_bytes;
        source->header.method = coding_method(task->batch->preset, options->coder);
        compression.cutter =
            (struct cutter){ .source = source, .lossy = lossy, .preset = task->batch->preset };
        status = write_archive(&compression, task, !options->no_verify);
    }
    if (status == 0 && lossy)
        json_object_set_new(task->stats, "camera", camera_json(lossy_model(lossy)));
    lossy_free(lossy);
    source_close(source);
    bytes_free(&compression.index);
    return status;
}
