/* compress.c: each input to its archive. The chunks of several inputs may share a job. */
#include "commands.h"
#include "cutter.h"
#include "decoder.h"
#include "encoder.h"
#include "progress.h"

#include <string.h>

enum { HEADER_LEVEL = 6 };

struct archiving {
    struct task *task;
    struct source source;
    struct lossy *lossy; /* or NULL */
    struct cutter cutter;
    struct output *output;
    struct bytes index; /* the header's description, then an entry for each chunk */
};

/* The inputs that are not yet cut into chunks. */
struct uncut {
    struct archiving *next, *end;
};

static int take_chunks(void *context, void *worker)
{
    struct uncut *uncut = context;
    struct job *job = worker;
    for (job_clear(job); uncut->next < uncut->end && !job_is_full(job);) {
        const int status = cut_chunk(&uncut->next->cutter, job);
        if (status < 0)
            return -1;
        if (status > 0)
            job->slots[job->count - 1]->archiving = uncut->next;
        else
            uncut->next++;
    }
    return job->count > 0;
}

static bool audits(const struct job *job)
{
    return job->decoder && job->is_lossy;
}

static int read_chunk(void *context, size_t i)
{
    const struct job *job = context;
    const struct slot *slot = job->slots[i];
    uint8_t *bytes = bytes_of(job, slot);
    if (source_read(&slot->archiving->source, &slot->chunk, bytes) != 0)
        return -1;
    if (audits(job))
        memcpy(restored_of(job, slot), bytes, slot->chunk.head.span);
    return 0;
}

/* Verifying starts from the bytes that will be written, as -t does. */
static int code_chunks(void *context, void *worker)
{
    (void)context;
    struct job *job = worker;
    if (job_reserve(job, &job->samples, job->sample_bytes) != 0 ||
        (audits(job) && job_reserve(job, &job->restored, job->sample_bytes) != 0) ||
        job_for_chunks(job, read_chunk) != 0 || encode_job(job, audits(job)) != 0)
        return -1;
    return job->decoder ? decode_job(job) : 0;
}

/* An archive's records lie side by side, and are written at once. */
static int write_chunks(void *context, void *worker)
{
    (void)context;
    const struct job *job = worker;
    uint8_t *records = job->records.host;
    for (size_t i = 0, start = 0; i < job->count; i++) {
        struct slot *slot = job->slots[i];
        struct output *output = slot->archiving->output;
        struct head *head = &slot->chunk.head;
        head->position = output->bytes + slot->record_at - start;
        head_write(records + slot->record_at, head);
        index_put(&slot->archiving->index, head);
        progress_update((double)(head->offset + head->span) / (double)slot->header->stream_bytes);
        if (i + 1 < job->count && job->slots[i + 1]->archiving == slot->archiving)
            continue;
        const size_t size = slot->record_at + HEAD_BYTES + body_bytes(head) - start;
        if (output_write(output, records + start, size) != 0)
            return -1;
        start += size;
    }
    return 0;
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

static int start_archive(struct archiving *archiving, struct task *task,
                         const struct compress_options *options)
{
    struct source *source = &archiving->source;
    *archiving = (struct archiving){ .task = task };
    task_turn_to(task);
    if (source_open(source, task, options->step == 0) != 0 ||
        (options->step > 0 && source->reader &&
         !(archiving->lossy = lossy_new(source, options->step, &options->camera))))
        return -1;
    task->bytes_in = source->header.file_bytes;
    source->header.method = coding_method(task->batch->preset, options->coder);
    archiving->cutter = (struct cutter){ .source = source,
                                         .lossy = archiving->lossy,
                                         .preset = task->batch->preset };
    task->output_flags = OUTPUT_SEQUENTIAL | OUTPUT_DURABLE;
    if (!(archiving->output = task_open_output(task, task->output)))
        return -1;
    header_put(&archiving->index, &source->header);
    return write_record(archiving->output, (struct head){ .kind = RECORD_HEADER },
                        &archiving->index);
}

static int finish_archive(struct archiving *archiving)
{
    struct task *task = archiving->task;
    struct output *output = archiving->output;
    const struct head end = { .kind = RECORD_END, .offset = output->bytes };
    task_turn_to(task);
    if (source_check_unchanged(&archiving->source) ||
        write_record(output, (struct head){ .kind = RECORD_INDEX }, &archiving->index) ||
        write_record(output, end, &(struct bytes){ 0 }))
        return -1;
    note_archive(task, &archiving->source.header, output->bytes);
    if (archiving->lossy)
        json_object_set_new(task->stats, "camera", camera_json(lossy_model(archiving->lossy)));
    return 0;
}

/* Takes the first task, and more while their readers hold little. Returns how many, or -1. */
static ssize_t compress_some(struct task *const *tasks, size_t count,
                             const struct compress_options *options)
{
    static const struct crew_steps steps = { take_chunks, code_chunks, write_chunks };
    struct archiving all[MOST_TASKS_TOGETHER], *end = all;
    struct workload workload = { .duties = JOBS_ENCODE | (options->no_verify ? 0 : JOBS_DECODE) };
    uint64_t held = 0;
    int status;
    do {
        status = start_archive(end, tasks[end - all], options);
        workload_add(&workload, &end->source.header);
        held += header_sample_bytes(&end->source.header, 0, SIZE_MAX);
    } while (++end < all + count && status == 0 && held < tasks[0]->memory / READER_SHARE / 2);
    if (status == 0)
        status = run_jobs(end[-1].task, &workload, &steps, &(struct uncut){ all, end });
    for (struct archiving *archiving = all; archiving < end; archiving++) {
        if (status == 0)
            status = finish_archive(archiving);
        lossy_free(archiving->lossy);
        source_close(&archiving->source);
        bytes_free(&archiving->index);
    }
    return status == 0 ? end - all : -1;
}

int compress_files(struct task *const *tasks, size_t count, const struct compress_options *options)
{
    ssize_t taken = 0;
    for (size_t done = 0; done < count && taken >= 0; done += taken)
        taken = compress_some(tasks + done, count - done, options);
    return taken < 0 ? -1 : 0;
}
