/* compress.c: each input to its archive. The chunks of several inputs may share a job. */
#include "base/file.h"
#include "cli/camera_options.h"
#include "cli/progress.h"
#include "commands.h"
#include "cutter.h"
#include "decoder.h"
#include "encoder.h"

#include <string.h>
#include <unistd.h>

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
        head->position = output->file.bytes + slot->record_at - start;
        head_write(records + slot->record_at, head);
        index_put(&slot->archiving->index, head);
        progress_update((double)(head->offset + head->span) / (double)slot->header->stream_bytes);
        if (i + 1 < job->count && job->slots[i + 1]->archiving == slot->archiving)
            continue;
        const size_t size = slot->record_at + HEAD_BYTES + body_bytes(head) - start;
        if (file_append(&output->file, records + start, size) != 0)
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
        return fail(output->file.name, "the archive's index is too large; split the input");
    if (!plain->failed &&
        bytes_deflate(&description, plain->data, plain->size, HEADER_LEVEL) == 0) {
        head.position = output->file.bytes;
        head.plain_description_bytes = plain->size;
        head.description_bytes = description.size;
        if (bytes_extend(&record, HEAD_BYTES + body_bytes(&head))) {
            body_write(&head, record.data + HEAD_BYTES, &description, &(struct bytes){ 0 });
            head_write(record.data, &head);
            status = file_append(&output->file, record.data, record.size);
        }
    }
    bytes_free(&description);
    bytes_free(&record);
    return status;
}

/* Fails, with the reason, unless the file can be coded as the options ask. */
static int apply_options(struct archiving *archiving, const struct compress_options *options)
{
    struct source *source = &archiving->source;
    if (source->is_compressed &&
        (source_check_recoding(source, options->step == 0) != 0 || source_recode(source) != 0))
        return -1;
    if (options->step == 0)
        return 0;
    if (source_check_editing(source) != 0)
        return -1;
    archiving->lossy = lossy_new(source, options->step, &options->camera);
    return archiving->lossy ? 0 : -1;
}

/* Falls back on the file's own bytes, since `cause` stands against the options. */
static int keep_bytes(struct archiving *archiving, const struct compress_options *options,
                      const char *cause)
{
    struct task *task = archiving->task;
    struct source *source = &archiving->source;
    const int reason = (int)strcspn(cause, ";"); /* without the remedy */
    /* A read may have failed for want of memory. The batch then tries the file again, alone. */
    if ((options->step > 0 && !task->batch->output_folder) ||
        (source_read_failed(source) && task->context->memory < task->batch->total_memory))
        return fail(task->name, "%s", cause);
    if (options->step > 0) {
        task->tallies |= 1U << TALLY_STEP_REFUSED;
        explain(task->name, "archived byte for byte: %.*s", reason, cause);
    } else {
        warn_user(task->name, "stored as it is: %.*s", reason, cause);
    }
    lossy_free(archiving->lossy);
    archiving->lossy = NULL;
    return source_find_pages(source);
}

static int choose_stream(struct archiving *archiving, const struct compress_options *options)
{
    struct source *source = &archiving->source;
    if (source_find_pages(source) != 0)
        return -1;
    const bool is_jpeg = source->reader && reader_info(source->reader)->format == FORMAT_JPEG;
    if (options->step == 0) {
        if (*source->fault && source->is_like_image)
            warn_user(source->file.name,
                      "archived byte for byte, but not all of it as pixels: %.*s",
                      (int)strcspn(source->fault, ";"), source->fault);
        if (*source->fault || !source->is_compressed || is_jpeg)
            return 0;
        if (!options->recode) {
            archiving->task->tallies |= 1U << TALLY_STORED_COMPRESSED;
            return 0;
        }
    }
    struct report_hold hold;
    report_hold(&hold);
    const int status = apply_options(archiving, options);
    report_release(&hold);
    return status == 0 ? 0 : keep_bytes(archiving, options, hold.cause);
}

static int write_header(struct archiving *archiving, const struct compress_options *options)
{
    struct source *source = &archiving->source;
    const enum preset preset = archiving->task->batch->preset;
    source->header.method = coding_method(preset, options->coder);
    archiving->cutter =
        (struct cutter){ .source = source, .lossy = archiving->lossy, .preset = preset };
    bytes_clear(&archiving->index);
    header_put(&archiving->index, &source->header);
    return write_record(archiving->output, (struct head){ .kind = RECORD_HEADER },
                        &archiving->index);
}

static int start_archive(struct archiving *archiving, struct task *task,
                         const struct compress_options *options)
{
    struct source *source = &archiving->source;
    *archiving = (struct archiving){ .task = task };
    task_turn_to(task);
    if (source_open(source, task->input, task->name, task->context->memory / READER_SHARE) != 0 ||
        choose_stream(archiving, options) != 0)
        return -1;
    task->bytes_in = source->header.file_bytes;
    if (source->header.skeleton_bytes == 0) /* or else it may have to start again */
        task->output_flags |= OUTPUT_SEQUENTIAL;
    archiving->output = task_open_output(task, task->output);
    return archiving->output ? write_header(archiving, options) : -1;
}

static int write_all_chunks(struct archiving *first, struct archiving *end,
                            const struct compress_options *options)
{
    static const struct pool_steps steps = { take_chunks, code_chunks, write_chunks };
    struct workload workload = { .duties = JOBS_ENCODE | (options->no_verify ? 0 : JOBS_DECODE) };
    for (const struct archiving *archiving = first; archiving < end; archiving++)
        workload_add(&workload, &archiving->source.header);
    return run_jobs(end[-1].task, &workload, &steps, &(struct uncut){ first, end });
}

/* Damage in compressed pixels shows only when they are decoded. */
static int start_again(struct archiving *archiving, const struct compress_options *options)
{
    struct output *output = archiving->output;
    output->file.bytes = 0;
    if (ftruncate(output->file.fd, 0) != 0 || lseek(output->file.fd, 0, SEEK_SET) != 0)
        return file_fail_write(output->file.name);
    return -(keep_bytes(archiving, options, archiving->source.read_fault) ||
             write_header(archiving, options) ||
             write_all_chunks(archiving, archiving + 1, options));
}

static int finish_archive(struct archiving *archiving)
{
    struct task *task = archiving->task;
    struct output *output = archiving->output;
    const struct head end = { .kind = RECORD_END, .offset = output->file.bytes };
    task_turn_to(task);
    if (source_check_unchanged(&archiving->source) ||
        write_record(output, (struct head){ .kind = RECORD_INDEX }, &archiving->index) ||
        write_record(output, end, &(struct bytes){ 0 }))
        return -1;
    note_archive(task, &archiving->source.header, output->file.bytes);
    if (archiving->lossy)
        json_object_set_new(task->stats, "camera", camera_json(lossy_model(archiving->lossy)));
    return 0;
}

/* Takes the first task, and more while their readers hold little. Returns how many, or -1. */
static ssize_t compress_some(struct task *const *tasks, size_t count,
                             const struct compress_options *options)
{
    struct archiving all[MOST_TASKS_TOGETHER], *end = all;
    uint64_t held = 0;
    int status;
    do {
        status = start_archive(end, tasks[end - all], options);
        held += header_sample_bytes(&end->source.header, 0, SIZE_MAX);
    } while (++end < all + count && status == 0 &&
             held < tasks[0]->context->memory / READER_SHARE / 2);
    if (status == 0)
        status = write_all_chunks(all, end, options);
    if (status != 0 && count == 1 && *all->source.read_fault)
        status = start_again(all, options);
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
