/* stream.c: finds the chunk that holds a byte, decodes it, and keeps the last few.
 *
 * The index gives each chunk's position but not its offset, so a search reads a few heads. A read
 * that stays in a gap decodes no pixels, which is what a walk over a TIFF's directories needs. */
#include "stream.h"

#include "b3d-compress/core/host.h"
#include "b3d-compress/decode/decoder.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SPARE_CHUNKS = 4 }; /* kept besides one for each thread */

struct cached_chunk {
    /* Under the stream's lock. The head changes only while there are no users. */
    struct cached_chunk *next;
    struct b3d_head head;
    int users;
    bool is_spent; /* one read took all its pixels, so the next is unlikely to want them */

    pthread_mutex_t lock; /* for the rest */
    enum { UNREAD, PARSED, DECODED } stage;
    struct b3d_job job;
};

/* For a step of archive.c that has failed. */
static int archive_error(const struct b3d_archive *archive)
{
    if (errno == ENOMEM)
        return B3D_ERROR_MEMORY;
    if (!archive->file || ferror(archive->file))
        return B3D_ERROR_SYSTEM;
    if (archive->header.version > FORMAT_VERSION)
        return B3D_ERROR_VERSION;
    return archive->is_foreign ? B3D_ERROR_FORMAT : B3D_ERROR_DAMAGED;
}

int b3d_stream_open(struct b3d_stream *stream, const char *path, int threads)
{
    *stream = (struct b3d_stream){ .lock = PTHREAD_MUTEX_INITIALIZER,
                                   .kept_count = (size_t)threads + SPARE_CHUNKS };
    errno = 0;
    if (b3d_archive_open(&stream->archive, strcmp(path, "-") ? path : "./-", NULL, true) != 0)
        return archive_error(&stream->archive);
    errno = ESPIPE;
    return stream->archive.size > 0 ? 0 : B3D_ERROR_SYSTEM;
}

void b3d_stream_close(struct b3d_stream *stream)
{
    for (struct cached_chunk *chunk = stream->chunks, *next; chunk; chunk = next) {
        next = chunk->next;
        b3d_host_job_close(&chunk->job);
        free(chunk);
    }
    bytes_free(&stream->entries);
    b3d_archive_close(&stream->archive);
}

static int read_archive(const struct b3d_stream *stream, uint8_t *bytes, size_t size,
                        uint64_t position)
{
    for (size_t done = 0; done < size;) {
        const ssize_t got = TEMP_FAILURE_RETRY(pread(fileno(stream->archive.file), bytes + done,
                                                     size - done, (off_t)(position + done)));
        if (got <= 0)
            return got < 0 ? B3D_ERROR_SYSTEM : B3D_ERROR_DAMAGED;
        done += got;
    }
    return 0;
}

static int read_head(const struct b3d_stream *stream, size_t index, struct b3d_head *head)
{
    const struct b3d_entry *entry = (struct b3d_entry *)stream->entries.data + index;
    const uint64_t end = stream->archive.header.stream_bytes;
    uint8_t bytes[HEAD_BYTES];
    const int error = read_archive(stream, bytes, HEAD_BYTES, entry->position);
    if (error)
        return error;
    return b3d_head_read(head, bytes, entry->position) && head->kind == RECORD_CHUNK &&
                   head->restored_crc == entry->restored_crc && head->offset <= end &&
                   head->span <= end - head->offset &&
                   entry->position + HEAD_BYTES + b3d_body_bytes(head) <= stream->archive.size
               ? 0
               : B3D_ERROR_DAMAGED;
}

static bool holds(const struct b3d_head *head, uint64_t offset)
{
    return offset >= head->offset && offset - head->offset < head->span;
}

/* A binary search in which the next sound head stands in for one that is not. */
static int find_head(const struct b3d_stream *stream, uint64_t offset, struct b3d_head *head)
{
    int error = B3D_ERROR_DAMAGED;
    for (size_t low = 0, high = stream->entries.size / sizeof(struct b3d_entry); low < high;) {
        const size_t middle = (low + high) / 2;
        size_t sound = middle;
        for (int fault; sound < high && (fault = read_head(stream, sound, head)) != 0; sound++)
            error = fault;
        if (sound == high || head->offset > offset)
            high = middle;
        else if (holds(head, offset))
            return 0;
        else
            low = sound + 1;
    }
    return error;
}

/* Takes an idle chunk off the list, one that is spent or else the oldest; or makes a new one. */
static struct cached_chunk *take_spare(struct b3d_stream *stream)
{
    struct cached_chunk **oldest = NULL, *chunk;
    for (struct cached_chunk **link = &stream->chunks; *link; link = &(*link)->next)
        if ((*link)->users == 0 && !(oldest && (*oldest)->is_spent))
            oldest = link;
    if (oldest && ((*oldest)->is_spent || stream->chunk_count >= stream->kept_count)) {
        chunk = *oldest;
        *oldest = chunk->next;
        chunk->stage = UNREAD;
    } else if ((chunk = malloc(sizeof *chunk))) {
        *chunk = (struct cached_chunk){ .lock = PTHREAD_MUTEX_INITIALIZER };
        b3d_host_job_open(&chunk->job);
        stream->chunk_count++;
    }
    return chunk;
}

static int use_chunk(struct b3d_stream *stream, uint64_t offset, struct cached_chunk **found)
{
    if (!stream->is_listed) {
        errno = 0;
        if (b3d_archive_list(&stream->archive, &stream->entries) != 0)
            stream->list_error = archive_error(&stream->archive);
        stream->is_listed = true;
    }
    struct cached_chunk **link = &stream->chunks;
    while (*link && !holds(&(*link)->head, offset))
        link = &(*link)->next;
    struct cached_chunk *chunk = *link;
    if (chunk) {
        *link = chunk->next;
    } else {
        struct b3d_head head = { 0 };
        const int error = find_head(stream, offset, &head);
        if (error)
            return stream->list_error ? stream->list_error : error;
        if (!(chunk = take_spare(stream)))
            return B3D_ERROR_MEMORY;
        chunk->head = head;
    }
    chunk->users++;
    chunk->next = stream->chunks;
    *found = stream->chunks = chunk;
    return 0;
}

static int parse(const struct b3d_stream *stream, struct cached_chunk *chunk)
{
    struct b3d_job *job = &chunk->job;
    job->method = stream->archive.header.method;
    b3d_job_clear(job);
    const size_t size = b3d_body_bytes(&chunk->head);
    uint8_t *body = b3d_job_reserve(job, &job->records, HEAD_BYTES + size + STREAM_SLACK) == 0
                        ? b3d_job_add_record(job, &chunk->head, &stream->archive.header)
                        : NULL;
    const int error = body ? read_archive(stream, body, size, chunk->head.position + HEAD_BYTES)
                           : B3D_ERROR_MEMORY;
    return error ? error : b3d_job_error(job, b3d_parse_job(job));
}

/* Copies what it can from the gap that holds byte `at` of the chunk. Returns whether one does. */
static bool read_gap(const struct b3d_slot *slot, uint8_t *bytes, size_t *size, uint32_t at)
{
    uint32_t start = 0, passed = 0;
    for (uint32_t i = 0; i <= slot->chunk.run_count; i++) {
        const uint32_t length = b3d_chunk_find_part(&slot->chunk, GAPS, i, &start);
        if (at < start)
            break;
        if (at - start < length) {
            *size = MIN(*size, length - (at - start));
            memcpy(bytes, slot->gaps.data + passed + (at - start), *size);
            return true;
        }
        passed += length;
    }
    return false;
}

static int read_chunk(const struct b3d_stream *stream, struct cached_chunk *chunk, uint8_t *bytes,
                      size_t *size, uint32_t at)
{
    struct b3d_job *job = &chunk->job;
    int error;
    if (chunk->stage == UNREAD) {
        if ((error = parse(stream, chunk)))
            return error;
        chunk->stage = PARSED;
    }
    if (chunk->stage == PARSED) {
        if (read_gap(job->slots[0], bytes, size, at))
            return 0;
        if ((error = b3d_job_error(job, b3d_decode_parsed_job(job))))
            return error;
        chunk->stage = DECODED;
    }
    *size = MIN(*size, chunk->head.span - at);
    memcpy(bytes, restored_of(job, job->slots[0]) + at, *size);
    return 0;
}

int b3d_stream_read_some(struct b3d_stream *stream, uint8_t *bytes, size_t *size, uint64_t offset,
                         int threads)
{
    struct cached_chunk *chunk = NULL;
    pthread_mutex_lock(&stream->lock);
    int error = use_chunk(stream, offset, &chunk);
    pthread_mutex_unlock(&stream->lock);
    if (error)
        return error;
    pthread_mutex_lock(&chunk->lock);
    chunk->job.threads = threads;
    error = read_chunk(stream, chunk, bytes, size, offset - chunk->head.offset);
    const bool is_spent = !error && chunk->stage == DECODED &&
                          *size >= chunk->job.slots[0]->chunk.run_bytes &&
                          *size > chunk->head.span / 2;
    pthread_mutex_unlock(&chunk->lock);
    pthread_mutex_lock(&stream->lock);
    chunk->users--;
    chunk->is_spent = is_spent;
    pthread_mutex_unlock(&stream->lock);
    return error;
}

int b3d_stream_read(struct b3d_stream *stream, void *bytes, size_t size, uint64_t offset,
                    int threads)
{
    int error = 0;
    for (size_t done = 0, part; done < size && !error; done += part) {
        part = size - done;
        error =
            b3d_stream_read_some(stream, (uint8_t *)bytes + done, &part, offset + done, threads);
    }
    return error;
}
