/* skeleton.c: a TIFF or PNG file without its pixel data. */
#include "skeleton.h"

#include "backend.h"
#include "base/util.h"

#include <endian.h>
#include <stdlib.h>
#include <unistd.h>

static int compare_extents(const void *left, const void *right)
{
    const struct extent *a = left, *b = right;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

int skeleton_write(struct file *skeleton, struct file *file, struct extent *holes, size_t count)
{
    qsort(holes, count, sizeof *holes, compare_extents);
    size_t i = 0;
    for (uint64_t done = 0, end; done < file->bytes; done = end) {
        const uint64_t start = end = i < count ? MIN(holes[i].offset, file->bytes) : file->bytes;
        for (; i < count && holes[i].offset <= end; i++)
            end = MAX(end, holes[i].offset + MIN(holes[i].bytes, file->bytes - holes[i].offset));
        const uint64_t counts[] = { htole64(start - done), htole64(end - start) };
        if (file_write_at(skeleton, counts, sizeof counts, skeleton->bytes) != 0 ||
            file_copy_at(skeleton, skeleton->bytes + sizeof counts, file, done, start - done) != 0)
            return -1;
        skeleton->bytes += sizeof counts + start - done;
    }
    return 0;
}

/* Replaces extents with the gaps before them, and returns how many there are. */
static size_t turn_into_gaps(struct extent *extents, size_t count)
{
    qsort(extents, count, sizeof *extents, compare_extents);
    size_t gaps = 0;
    uint64_t end = 0;
    for (size_t i = 0; i < count; i++) {
        const struct extent kept = extents[i];
        if (kept.offset > end)
            extents[gaps++] = (struct extent){ end, kept.offset - end };
        end = MAX(end, kept.offset + kept.bytes);
    }
    return gaps;
}

int skeleton_write_metadata(struct file *skeleton, struct reader *reader)
{
    struct bytes list = { 0 };
    int status = reader->backend->list_metadata(reader, &list);
    put_bytes(&list, &(struct extent){ reader->file.bytes, 0 }, sizeof(struct extent));
    struct extent *extents = (struct extent *)list.data;
    status = status != 0 || list.failed
                 ? -1
                 : skeleton_write(skeleton, &reader->file, extents,
                                  turn_into_gaps(extents, list.size / sizeof *extents));
    bytes_free(&list);
    return status;
}

/* Returns 0, -1 after a report, or 1 if the skeleton does not make up the file. */
static int expand(struct file *file, struct file *skeleton)
{
    uint64_t counts[2], at = 0, done = 0;
    while (skeleton->bytes - at >= sizeof counts) {
        if (file_read_at(skeleton, counts, sizeof counts, at) != 0)
            return -1;
        const uint64_t kept = le64toh(counts[0]), hole = le64toh(counts[1]);
        at += sizeof counts;
        if (kept > MIN(skeleton->bytes - at, file->bytes - done) ||
            hole > file->bytes - done - kept)
            return 1;
        if (file_copy_at(file, done, skeleton, at, kept) != 0)
            return -1;
        at += kept;
        done += kept + hole;
    }
    if (at != skeleton->bytes || done != file->bytes)
        return 1;
    return ftruncate(file->fd, (off_t)done) == 0 ? 0 : file_fail_write(file->name);
}

int skeleton_expand(struct file *file, struct file *skeleton, const char *name)
{
    const int status = expand(file, skeleton);
    return status > 0 ? fail(name, "its metadata are damaged; copy the file again") : status;
}

struct reader *skeleton_open(struct file *skeleton, uint64_t file_bytes, const char *name,
                             size_t memory)
{
    struct file file = { .fd = file_open_scratch(name),
                         .name = skeleton->name,
                         .bytes = file_bytes };
    if (file.fd < 0)
        return NULL;
    struct reader *reader =
        skeleton_expand(&file, skeleton, name) == 0
            ? reader_open_fd(file.fd, name, memory, READER_SKELETON | READER_QUIET)
            : NULL;
    close(file.fd);
    return reader;
}
