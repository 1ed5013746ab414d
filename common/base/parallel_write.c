/* parallel_write.c: large writes, by several threads where that is faster.
 *
 * Writes to one file take turns at its lock, which holds tmpfs to a third of what a GPU delivers.
 * Page faults do not, so there the threads copy into a mapping. That costs each of them twice as
 * much as a write. On a disk, mapped writes are the slower kind. */
#include "parallel_write.h"

#include "file.h"
#include "parallel.h"
#include "util.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { LEAST_BYTES = 3 << 20, LEAST_THREADS = 4, MOST_THREADS = 8, PIECES = 2 * MOST_THREADS };

struct copy {
    char *to;
    const char *from;
    size_t bytes;
};

static bool mapping_pays(int fd, size_t bytes, int threads)
{
    struct statfs system;
    return bytes >= LEAST_BYTES && threads >= LEAST_THREADS && fstatfs(fd, &system) == 0 &&
           system.f_type == TMPFS_MAGIC;
}

static int copy_piece(void *context, size_t i)
{
    const struct copy *copy = context;
    const size_t start = copy->bytes * i / PIECES, end = copy->bytes * (i + 1) / PIECES;
    memcpy(copy->to + start, copy->from + start, end - start);
    return 0;
}

/* Taking the room first turns a lack of it into a failure here, and not a signal later. It also
 * fails for all but a regular file. A plain write then does the job, or names the cause. */
static bool write_mapped(int fd, const void *data, size_t bytes, off_t offset, int threads)
{
    const off_t lead = offset % sysconf(_SC_PAGESIZE);
    char *map = mmap(NULL, lead + bytes, PROT_WRITE, MAP_SHARED, fd, offset - lead);
    if (map == MAP_FAILED)
        return false;
    const bool has_room = fallocate(fd, 0, offset, (off_t)bytes) == 0;
    if (has_room)
        parallel_for(PIECES, MIN(threads, MOST_THREADS), copy_piece,
                     &(struct copy){ map + lead, data, bytes });
    munmap(map, lead + bytes);
    return has_room;
}

int write_at_in_parallel(struct file *file, const void *data, size_t bytes, uint64_t offset,
                         int threads)
{
    if (mapping_pays(file->fd, bytes, threads) &&
        write_mapped(file->fd, data, bytes, (off_t)offset, threads))
        return 0;
    return file_write_at(file, data, bytes, offset);
}

int write_in_parallel(int fd, const char *name, const void *data, size_t bytes, int threads)
{
    if (!mapping_pays(fd, bytes, threads) || fcntl(fd, F_GETFL) & O_APPEND ||
        !write_mapped(fd, data, bytes, lseek(fd, 0, SEEK_CUR), threads))
        return file_write(fd, name, data, bytes);
    return lseek(fd, (off_t)bytes, SEEK_CUR) >= 0 ? 0 : file_fail_write(name);
}

int file_append(struct file *file, const void *data, size_t bytes)
{
    file->bytes += bytes;
    return write_in_parallel(file->fd, file->name, data, bytes, processor_count() / 2);
}
