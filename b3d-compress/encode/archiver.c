/* archiver.c: a file to its archive. The chunks of several files may share a job. */
#include "archiver.h"

#include "b3d-compress/core/workers.h"
#include "b3d-compress/decode/decoder.h"
#include "b3d-compress/format/archive.h"
#include "base/parallel_write.h"
#include "base/util.h"
#include "presets.h"

#include <string.h>
#include <unistd.h>

enum {
    HEADER_LEVEL = 6,
    /* A file that is compressed this well holds masks or drawings, and is not worth decoding. */
    NOISELESS_RATIO = 100,
    RECORD_OVERHEAD = 1024 /* generous, for what any archive adds to a small file */
};

/* The inputs that are not yet cut into chunks. */
struct pending {
    struct b3d_archiver *next, *end;
};

static int take_chunks(void *context, void *worker)
{
    struct pending *pending = context;
    struct b3d_job *job = worker;
    for (b3d_job_clear(job); pending->next < pending->end && !b3d_job_is_full(job);) {
        const int status = b3d_chunker_next(&pending->next->chunker, job);
        if (status < 0)
            return -1;
        if (status > 0)
            job->slots[job->count - 1]->archiver = pending->next;
        else
            pending->next++;
    }
    return job->count > 0;
}

static bool checks_levels(const struct b3d_job *job)
{
    return job->verifies && job->is_lossy;
}

static int read_chunk(void *context, size_t i)
{
    const struct b3d_job *job = context;
    const struct b3d_slot *slot = job->slots[i];
    uint8_t *bytes = bytes_of(job, slot);
    if (b3d_source_read(&slot->archiver->source, &slot->chunk, bytes) != 0)
        return -1;
    if (checks_levels(job))
        memcpy(restored_of(job, slot), bytes, slot->chunk.head.span);
    return 0;
}

/* Verifying starts from the bytes that will be written, as -t does. */
static int code_chunks(void *context, void *worker)
{
    (void)context;
    struct b3d_job *job = worker;
    if (b3d_job_reserve(job, &job->samples, job->sample_bytes) != 0 ||
        (checks_levels(job) && b3d_job_reserve(job, &job->restored, job->sample_bytes) != 0) ||
        b3d_job_for_chunks(job, read_chunk) != 0 || b3d_encode_job(job, checks_levels(job)) != 0)
        return -1;
    return job->verifies ? b3d_decode_job(job) : 0;
}

/* An archive's records lie side by side, and are written at once. */
static int write_chunks(void *context, void *worker)
{
    (void)context;
    const struct b3d_job *job = worker;
    uint8_t *records = job->records.host;
    for (size_t i = 0, start = 0; i < job->count; i++) {
        struct b3d_slot *slot = job->slots[i];
        struct file *output = slot->archiver->output;
        struct b3d_head *head = &slot->chunk.head;
        head->position = output->bytes + slot->record_at - start;
        b3d_head_write(records + slot->record_at, head);
        b3d_index_put(&slot->archiver->index, head);
        context_progress(slot->archiver->context,
                         (double)(head->offset + head->span) / (double)slot->header->stream_bytes);
        if (i + 1 < job->count && job->slots[i + 1]->archiver == slot->archiver)
            continue;
        const size_t size = slot->record_at + HEAD_BYTES + b3d_body_bytes(head) - start;
        if (file_append(output, records + start, size) != 0)
            return -1;
        start += size;
    }
    return 0;
}

/* Writes a record that has nothing but a description. */
static int write_record(struct file *output, struct b3d_head head, const struct bytes *plain)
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
        if (bytes_extend(&record, HEAD_BYTES + b3d_body_bytes(&head))) {
            b3d_body_write(&head, record.data + HEAD_BYTES, &description, &(struct bytes){ 0 });
            b3d_head_write(record.data, &head);
            status = file_append(output, record.data, record.size);
        }
    }
    bytes_free(&description);
    bytes_free(&record);
    return status;
}

/* Fails, with the reason, unless the file can be coded as the options ask. */
static int apply_options(struct b3d_archiver *archiver)
{
    const struct b3d_options *options = archiver->options;
    struct b3d_source *source = &archiver->source;
    if (source->is_compressed && (b3d_source_check_recoding(source, options->step == 0) != 0 ||
                                  b3d_source_recode(source) != 0))
        return -1;
    if (options->step == 0)
        return 0;
    if (b3d_source_check_editing(source) != 0)
        return -1;
    archiver->lossy = b3d_lossy_new(source, options->step, &options->camera);
    return archiver->lossy ? 0 : -1;
}

/* Falls back on the file's own bytes, since `cause` stands against the options. */
static int keep_bytes(struct b3d_archiver *archiver, const char *cause)
{
    const struct b3d_options *options = archiver->options;
    struct b3d_source *source = &archiver->source;
    const int reason = (int)strcspn(cause, ";"); /* without the remedy */
    /* A read may have failed for want of the memory that other contexts have. The caller then tries
     * the file again, alone. */
    if ((options->step > 0 && !options->keeps_refused) ||
        (b3d_source_read_failed(source) && archiver->context->only_device))
        return fail(source->file.name, "%s", cause);
    if (options->step > 0) {
        archiver->was_step_refused = true;
        explain(source->file.name, "archived byte for byte: %.*s", reason, cause);
    } else {
        warn_user(source->file.name, "stored as it is: %.*s", reason, cause);
    }
    b3d_lossy_free(archiver->lossy);
    archiver->lossy = NULL;
    return b3d_source_find_pages(source);
}

static void note_no_gain(struct b3d_archiver *archiver)
{
    archiver->recoding_gains_nothing = true;
    explain(archiver->source.file.name, "stored as it is: its own compression suits it better");
}

static int choose_stream(struct b3d_archiver *archiver)
{
    const struct b3d_options *options = archiver->options;
    struct b3d_source *source = &archiver->source;
    if (b3d_source_find_pages(source) != 0)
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
            archiver->could_recode = true;
            return 0;
        }
        if (b3d_header_sample_bytes(&source->header, 0, SIZE_MAX) / NOISELESS_RATIO >
            source->file.bytes) {
            note_no_gain(archiver);
            return 0;
        }
    }
    struct report_hold hold;
    report_hold(&hold);
    const int status = apply_options(archiver);
    report_release(&hold);
    return status == 0 ? 0 : keep_bytes(archiver, hold.cause);
}

static int write_header(struct b3d_archiver *archiver)
{
    struct b3d_source *source = &archiver->source;
    const enum preset preset = archiver->options->preset;
    source->header.method = b3d_coding_method(preset, archiver->options->coder);
    archiver->chunker = (struct chunker){ .source = source, .lossy = archiver->lossy };
    bytes_clear(&archiver->index);
    b3d_header_put(&archiver->index, &source->header);
    return write_record(archiver->output, (struct b3d_head){ .kind = RECORD_HEADER },
                        &archiver->index);
}

int b3d_archiver_open(struct b3d_archiver *archiver, struct context *context,
                      const struct b3d_options *options, const char *path, const char *name)
{
    *archiver = (struct b3d_archiver){ .context = context, .options = options };
    if (b3d_source_open(&archiver->source, path, name, context->memory / READER_SHARE) != 0)
        return -1;
    return choose_stream(archiver);
}

bool b3d_archiver_writes_in_order(const struct b3d_archiver *archiver)
{
    return archiver->source.header.skeleton_bytes == 0; /* or else it may have to start again */
}

static int write_all_chunks(struct b3d_archiver *first, struct b3d_archiver *end)
{
    static const struct pool_steps steps = { take_chunks, code_chunks, write_chunks };
    struct workload workload = { .name = end[-1].source.file.name,
                                 .effort = b3d_preset_effort(first->options->preset),
                                 .directions =
                                     JOBS_ENCODE | (first->options->no_verify ? 0 : JOBS_DECODE) };
    for (const struct b3d_archiver *archiver = first; archiver < end; archiver++)
        b3d_workload_add(&workload, &archiver->source.header);
    return b3d_run_jobs(first->context, &workload, &steps, &(struct pending){ first, end });
}

/* Writes the archive anew, from a source that has been changed. */
static int start_again(struct b3d_archiver *archiver)
{
    struct file *output = archiver->output;
    output->bytes = 0;
    if (ftruncate(output->fd, 0) != 0 || lseek(output->fd, 0, SEEK_SET) != 0)
        return file_fail_write(output->name);
    return -(write_header(archiver) || write_all_chunks(archiver, archiver + 1));
}

int b3d_archivers_write(struct b3d_archiver *all, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (write_header(&all[i]) != 0)
            return -1;
    if (write_all_chunks(all, all + count) == 0)
        return 0;
    /* Damage in compressed pixels shows only when they are decoded. */
    if (count > 1 || !all->source.has_read_fault || keep_bytes(all, all->source.read_fault) != 0)
        return -1;
    return start_again(all);
}

int b3d_archiver_finish(struct b3d_archiver *archiver)
{
    struct file *output = archiver->output;
    struct b3d_source *source = &archiver->source;
    if (!archiver->lossy && source->header.skeleton_bytes > 0 &&
        output->bytes > source->file.bytes + RECORD_OVERHEAD) {
        note_no_gain(archiver);
        if (b3d_source_find_pages(source) != 0 || start_again(archiver) != 0)
            return -1;
    }
    const struct b3d_head end = { .kind = RECORD_END, .offset = output->bytes };
    return -(b3d_source_check_unchanged(source) ||
             write_record(output, (struct b3d_head){ .kind = RECORD_INDEX }, &archiver->index) ||
             write_record(output, end, &(struct bytes){ 0 }));
}

void b3d_archiver_close(struct b3d_archiver *archiver)
{
    b3d_lossy_free(archiver->lossy);
    b3d_source_close(&archiver->source);
    bytes_free(&archiver->index);
}
