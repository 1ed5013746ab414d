/* unpack.c: an archive's contents, decoded and checked, as chunks or as parts of pages. */
#include "unpack.h"

#include "append.h"
#include "decoder.h"
#include "files.h"
#include "progress.h"
#include "skeleton.h"

#include <stdlib.h>
#include <unistd.h>

struct unpacking {
    struct archive *archive;
    struct head next; /* read, but for its body */
    bool has_next, has_ended;
    chunk_visitor *visit;
    void *context;
    int fd; /* with a name, the file to append the bytes to */
    const char *name;
};

/* Room for a job of records like its first. One that does not fit waits for the next job. */
static int reserve_records(const struct unpacking *unpacking, struct job *job)
{
    const struct head *head = &unpacking->next;
    const uint64_t left = job->header->stream_bytes - MIN(head->offset, job->header->stream_bytes);
    const uint64_t record = HEAD_BYTES + body_bytes(head);
    const uint64_t count = MIN(left, job->full_load) / MAX(MAX(head->span, record), 1);
    return job_reserve(job, &job->records, MIN(count + 1, MOST_JOB_CHUNKS) * record + STREAM_SLACK);
}

static int read_chunks(void *context, void *worker)
{
    struct unpacking *unpacking = context;
    struct job *job = worker;
    for (job_clear(job); !unpacking->has_ended && !job_is_full(job);) {
        const int status =
            unpacking->has_next ? 1 : archive_next(unpacking->archive, &unpacking->next);
        unpacking->has_next = status > 0;
        unpacking->has_ended = status == 0;
        if (status < 0 || (status > 0 && job->count == 0 && reserve_records(unpacking, job) != 0))
            return -1;
        const size_t end = job->record_bytes + HEAD_BYTES + body_bytes(&unpacking->next);
        if (status == 0 || end + STREAM_SLACK > job->records.size)
            break;
        struct slot *slot = job_next_slot(job);
        uint8_t *body = (uint8_t *)job->records.host + job->record_bytes + HEAD_BYTES;
        if (!slot || archive_read_body(unpacking->archive, &unpacking->next, body) != 0)
            return -1;
        slot->chunk.head = unpacking->next;
        slot->record_at = job->record_bytes;
        job->record_bytes = end;
        job_add(job, 0);
        unpacking->has_next = false;
    }
    return job->count > 0;
}

static int decode_chunks(void *context, void *worker)
{
    (void)context;
    return decode_job(worker);
}

static int visit_chunks(void *context, void *worker)
{
    const struct unpacking *unpacking = context;
    const struct job *job = worker;
    for (size_t i = 0; i < job->count; i++) {
        const struct slot *slot = job->slots[i];
        const struct head *head = &slot->chunk.head;
        if (unpacking->visit && unpacking->visit(unpacking->context, &slot->chunk,
                                                 (uint8_t *)job->restored.host + slot->samples_at))
            return -1;
        if (!unpacking->archive->is_selective)
            progress_update((double)(head->offset + head->span) /
                            (double)MAX(job->header->stream_bytes, 1));
    }
    return unpacking->name ? append_in_parallel(unpacking->fd, unpacking->name, job->restored.host,
                                                job->sample_bytes, job->threads)
                           : 0;
}

static int unpack(struct task *task, struct unpacking *unpacking)
{
    static const struct crew_steps steps = { read_chunks, decode_chunks, visit_chunks };
    return run_jobs(task, &unpacking->archive->header, JOBS_DECODE, &steps, unpacking);
}

int unpack_chunks(struct task *task, struct archive *archive, chunk_visitor *visit, void *context)
{
    return unpack(task,
                  &(struct unpacking){ .archive = archive, .visit = visit, .context = context });
}

int unpack_to_file(struct task *task, struct archive *archive, int fd, const char *name)
{
    return unpack(task, &(struct unpacking){ .archive = archive, .fd = fd, .name = name });
}

static void reverse_each(uint8_t *bytes, size_t count, size_t size)
{
    for (uint8_t *end = bytes + count; bytes < end; bytes += size)
        for (size_t i = 0; i < size / 2; i++) {
            const uint8_t first = bytes[i];
            bytes[i] = bytes[size - 1 - i];
            bytes[size - 1 - i] = first;
        }
}

static int visit_patch(struct patch_walk *walk, const struct patch *patch)
{
    walk->bytes += (uint64_t)patch->region.width * patch->region.height * patch->channels *
                   sample_info[walk->header->pages[patch->page].type].bytes;
    return walk->visit(walk->context, patch);
}

int walk_chunk(void *context, const struct chunk *chunk, uint8_t *bytes)
{
    struct patch_walk *walk = context;
    for (const struct run *run = chunk->runs; run < chunk->runs + chunk->run_count; run++) {
        const struct sheet *sheet = &chunk->sheets[run->sheet];
        const struct page *page = &walk->header->pages[run->page];
        const int x = (int)run->x, y = (int)run->y;
        if (run->page < walk->pages.first || run->page > walk->pages.last || x >= page->width ||
            y >= page->height)
            continue;
        const struct patch patch = { .page = run->page,
                                     .region = { x, y, MIN((int)sheet->width, page->width - x),
                                                 MIN((int)run->rows, page->height - y) },
                                     .channel = (int)run->channel,
                                     .channels = (int)sheet->channels,
                                     .stride = (size_t)sheet->width * sheet_pixel_bytes(sheet),
                                     .samples = bytes + run->start };
        if (sheet->is_big_endian)
            reverse_each(patch.samples, run_bytes(chunk, run),
                         sheet->sample_bytes >> sample_info[page->type].is_complex);
        if (visit_patch(walk, &patch) != 0)
            return -1;
    }
    return 0;
}

int walk_finish(const struct patch_walk *walk, const char *name)
{
    if (walk->bytes == header_sample_bytes(walk->header, walk->pages.first, walk->pages.last))
        return 0;
    return fail(name,
                "damaged: a part of pages %zu-%zu is lost; use another copy, or other --pages",
                walk->pages.first, walk->pages.last);
}

bool has_pages_of(const struct reader *reader, const struct header *header)
{
    const struct image_info *info = reader_info(reader);
    if (info->page_count != header->page_count)
        return false;
    for (size_t i = 0; i < info->page_count; i++) {
        const struct page *a = &info->pages[i], *b = &header->pages[i];
        if (a->width != b->width || a->height != b->height || a->channels != b->channels ||
            a->type != b->type)
            return false;
    }
    return true;
}

int band_rows(const struct page *page)
{
    return (int)MIN(DIV_UP(CHUNK_BYTES, row_bytes(page)), (size_t)page->height);
}

static int walk_page(struct patch_walk *walk, struct reader *reader, size_t index)
{
    const struct page *page = &walk->header->pages[index];
    struct patch patch = { .page = index,
                           .region = { .width = page->width },
                           .channels = page->channels,
                           .stride = row_bytes(page),
                           .samples = allocate(NULL, band_rows(page), row_bytes(page)) };
    struct region *band = &patch.region;
    int status = patch.samples ? 0 : -1;
    for (; status == 0 && band->y < page->height; band->y += band->height) {
        band->height = MIN(band_rows(page), page->height - band->y);
        status = reader_read(reader, index, *band, patch.samples) || visit_patch(walk, &patch);
    }
    free(patch.samples);
    return -!!status;
}

static int walk_copy(struct task *task, struct archive *archive, struct patch_walk *walk)
{
    const int fd = file_open_scratch(task->name);
    if (fd < 0)
        return -1;
    struct reader *reader = unpack_to_file(task, archive, fd, "a scratch file in TMPDIR") == 0
                                ? reader_open_fd(fd, task->name, task->memory / READER_SHARE, 0)
                                : NULL;
    int status = reader ? 0 : -1;
    if (reader && !has_pages_of(reader, walk->header))
        status =
            fail(task->name, "its file does not have the pages that it lists; restore it whole");
    for (size_t page = walk->pages.first; status == 0 && page <= walk->pages.last; page++)
        status = walk_page(walk, reader, page);
    reader_close(reader);
    close(fd);
    return status;
}

int walk_archive(struct task *task, struct archive *archive, struct patch_walk *walk)
{
    if (!archive->header.runs_hold_pages)
        return walk_copy(task, archive, walk);
    return unpack_chunks(task, archive, walk_chunk, walk) == 0 ? walk_finish(walk, task->name) : -1;
}

struct reader *open_skeleton_of(const struct header *header, struct image_file *skeleton,
                                const char *name, size_t memory)
{
    struct reader *reader = skeleton_open(skeleton, header->file_bytes, name, memory);
    if (!reader || has_pages_of(reader, header))
        return reader;
    fail(name, "its metadata do not fit its pages; extract those with -d --pages");
    reader_close(reader);
    return NULL;
}
