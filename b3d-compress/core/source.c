/* source.c: an input as the stream that an archive holds, and where in it the pixels lie.
 *
 * The stream is the file itself, unless it is recoded. So whatever the reader makes of a file only
 * decides how well it compresses. */
#include "source.h"

#include "base/file.h"
#include "image/backend.h"
#include "image/skeleton.h"
#include "job.h"
#include "storage.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A JPEG is loaded to find its shape. A fixed limit keeps --memory out of the archive. */
enum { LARGEST_LISTED_JPEG = 32 << 20 };

int b3d_source_open(struct b3d_source *source, const char *path, const char *name, size_t memory)
{
    const bool is_standard = strcmp(path, "-") == 0;
    *source = (struct b3d_source){ .file = { .name = name },
                                   .skeleton = { .fd = -1, .name = SCRATCH_NAME },
                                   .path = is_standard ? NULL : path,
                                   .memory = memory };
    struct file *file = &source->file;
    struct stat *status = &source->when_opened;
    file->fd = is_standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                           : open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC);
    if (file->fd < 0 || fstat(file->fd, status) != 0)
        return fail(name, "cannot open: %s", strerror(errno));
    /* The files of /proc claim to be empty. */
    char byte;
    if (!S_ISREG(status->st_mode) || lseek(file->fd, 0, SEEK_CUR) != 0 ||
        (status->st_size == 0 && pread(file->fd, &byte, 1, 0) != 0)) {
        source->path = NULL;
        if (file_spool(file, NULL, 0) != 0)
            return -1;
        fstat(file->fd, status);
    }
    source->header.file_bytes = source->header.stream_bytes = file->bytes = status->st_size;
    return 0;
}

static void forget_pages(struct b3d_source *source)
{
    reader_close(source->reader);
    source->reader = NULL;
    if (source->skeleton.fd >= 0)
        close(source->skeleton.fd);
    source->skeleton = (struct file){ .fd = -1, .name = SCRATCH_NAME };
    b3d_header_free(&source->header);
    source->header.file_bytes = source->header.stream_bytes = source->file.bytes;
    bytes_free(&source->pieces);
    source->obstacle = NULL;
}

void b3d_source_close(struct b3d_source *source)
{
    forget_pages(source);
    if (source->file.fd >= 0)
        close(source->file.fd);
}

static void open_reader(struct b3d_source *source)
{
    const struct magic magic = magic_peek_fd(source->file.fd);
    const bool is_jpeg = magic.bytes[0] == 0xFF;
    source->is_like_image =
        magic_is_image(&magic) && !(is_jpeg && source->file.bytes > LARGEST_LISTED_JPEG);
    struct report_hold hold;
    report_hold(&hold);
    source->reader = reader_open_fd(source->file.fd, source->file.name,
                                    is_jpeg ? LARGEST_LISTED_JPEG : source->memory,
                                    READER_QUIET | READER_SKELETON | READER_PARTIAL);
    report_release(&hold);
    snprintf(source->fault, sizeof source->fault, "%s",
             source->is_like_image ? hold.cause : "it is not a TIFF or PNG image");
}

int b3d_source_find_pages(struct b3d_source *source)
{
    forget_pages(source);
    open_reader(source);
    source->is_compressed = source->reader && b3d_reader_is_compressed(source->reader);
    if (!source->reader)
        return 0;
    const struct image_info *info = reader_info(source->reader);
    struct b3d_header *header = &source->header;
    header->page_count = info->page_count;
    header->pages = allocate(info->name, info->page_count, sizeof *header->pages);
    if (!header->pages ||
        b3d_pieces_of_file(&source->pieces, source->reader, &source->obstacle) != 0)
        return -1;
    memcpy(header->pages, info->pages, info->page_count * sizeof *header->pages);
    header->runs_hold_pages = !source->obstacle;
    return 0;
}

static int refuse(const struct b3d_source *source, bool is_lossless, const char *obstacle)
{
    if (is_lossless)
        return fail(source->file.name, "%s", obstacle);
    return fail(source->file.name, "--step cannot apply, since %.*s; compress it losslessly",
                (int)strcspn(obstacle, ";"), obstacle);
}

int b3d_source_check_recoding(struct b3d_source *source, bool is_lossless)
{
    const struct b3d_header *header = &source->header;
    const char *obstacle =
        *source->fault ? source->fault : b3d_reader_recoding_obstacle(source->reader);
    for (size_t page = 0; page < header->page_count && !obstacle; page++)
        if (!b3d_piece_can_hold(&header->pages[page]))
            obstacle = "it has too many channels";
    return obstacle ? refuse(source, is_lossless, obstacle) : 0;
}

int b3d_source_check_editing(struct b3d_source *source)
{
    if (*source->fault || source->obstacle)
        return refuse(source, false, *source->fault ? source->fault : source->obstacle);
    const struct b3d_piece *pieces = (const struct b3d_piece *)source->pieces.data;
    const size_t count = source->header.skeleton_bytes ? 0 : source->pieces.size / sizeof *pieces;
    struct extent *pixels = allocate(source->file.name, count, sizeof *pixels);
    if (!pixels)
        return -1;
    for (size_t i = 0; i < count; i++)
        pixels[i] = (struct extent){ pieces[i].offset, b3d_piece_bytes(&pieces[i]) };
    const char *obstacle = b3d_reader_editing_obstacle(source->reader, pixels, count);
    free(pixels);
    return obstacle ? refuse(source, false, obstacle) : 0;
}

static int write_skeleton(struct b3d_source *source)
{
    struct bytes holes = { 0 };
    int status = (source->skeleton.fd = file_open_scratch(source->file.name)) < 0;
    for (size_t page = 0; page < source->header.page_count && status == 0; page++) {
        struct b3d_storage storage;
        status = b3d_reader_storage(source->reader, page, &storage);
        if (status == 0)
            put_bytes(&holes, storage.extents, storage.count * sizeof *storage.extents);
        free(storage.extents);
    }
    status = status || holes.failed ||
             skeleton_write(&source->skeleton, &source->file, (struct extent *)holes.data,
                            holes.size / sizeof(struct extent));
    bytes_free(&holes);
    return -status;
}

int b3d_source_recode(struct b3d_source *source)
{
    struct b3d_header *header = &source->header;
    if (reader_info(source->reader)->format != FORMAT_TIFF) { /* it is decoded on opening */
        reader_close(source->reader);
        source->reader =
            reader_open_fd(source->file.fd, source->file.name, source->memory, READER_QUIET);
    }
    if (!source->reader || write_skeleton(source) != 0)
        return -1;
    /* Restoring will need this, so it must work before the original is given up. */
    struct reader *trial =
        b3d_open_skeleton_of(header, &source->skeleton, source->file.name, CHUNK_BYTES);
    if (!trial)
        return -1;
    reader_close(trial);
    bytes_clear(&source->pieces);
    header->skeleton_bytes = source->skeleton.bytes;
    header->stream_bytes = b3d_pieces_of_pages(&source->pieces, header, header->skeleton_bytes);
    header->runs_hold_pages = true;
    source->obstacle = NULL;
    return source->pieces.failed ? -1 : 0;
}

static int decode_runs(struct b3d_source *source, const struct b3d_chunk *chunk, uint8_t *bytes)
{
    for (const struct row_run *run = chunk->runs; run < chunk->runs + chunk->run_count; run++) {
        const struct region region = { (int)run->x, (int)run->y,
                                       (int)chunk->groups[run->group].width, (int)run->rows };
        if (reader_read(source->reader, run->page, region, bytes + run->start) != 0)
            return -1;
    }
    return 0;
}

int b3d_source_read(struct b3d_source *source, const struct b3d_chunk *chunk, uint8_t *bytes)
{
    const struct b3d_head *head = &chunk->head;
    if (source->header.skeleton_bytes == 0)
        return file_read_at(&source->file, bytes, head->span, head->offset);
    const size_t gap = head->span - chunk->run_bytes; /* the skeleton comes before every run */
    if (gap > 0 && file_read_at(&source->skeleton, bytes, gap, head->offset) != 0)
        return -1;
    struct report_hold hold;
    report_hold(&hold);
    const int status = decode_runs(source, chunk, bytes);
    report_release(&hold);
    if (*hold.cause && !atomic_exchange(&source->has_read_fault, true))
        memcpy(source->read_fault, hold.cause, sizeof hold.cause);
    return status;
}

bool b3d_source_read_failed(const struct b3d_source *source)
{
    return source->reader && source->reader->file.has_failed;
}

static bool is_same_time(struct timespec a, struct timespec b)
{
    return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

/* The time of the last change of status also shows a write whose writer put the old time back. */
static bool is_as_opened(const struct b3d_source *source, const struct stat *now)
{
    const struct stat *then = &source->when_opened;
    return now->st_dev == then->st_dev && now->st_ino == then->st_ino &&
           now->st_size == then->st_size && is_same_time(now->st_mtim, then->st_mtim) &&
           is_same_time(now->st_ctim, then->st_ctim);
}

int b3d_source_check_unchanged(const struct b3d_source *source)
{
    struct stat now;
    if ((source->path ? stat(source->path, &now) : fstat(source->file.fd, &now)) == 0 &&
        is_as_opened(source, &now))
        return 0;
    return fail(source->file.name, "changed or was replaced while it was being read; "
                                   "try again once it is complete");
}
