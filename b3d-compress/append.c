/* append.c: large writes, by several threads where that is faster.
 *
 * Writes to one file take turns at its lock, which holds tmpfs to a third of what a GPU restores.
 * Page faults do not, so there the threads copy into a mapping. On a disk, mapped writes are the
 * slower kind. */
#include "append.h"

#include "files.h"
#include "parallel.h"
#include "util.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { PIECE = 2 << 20, LEAST_PIECES = 6, LEAST_THREADS = 4 };

struct copy {
    char *to;
    const char *from;
    size_t size;
};

static int copy_piece(void *context, size_t i)
{
    const struct copy *copy = context;
    memcpy(copy->to + i * PIECE, copy->from + i * PIECE, MIN(PIECE, copy->size - i * PIECE));
    return 0;
}

int append_in_parallel(int fd, const char *name, const void *data, size_t size, int threads)
{
    struct statfs system;
    struct stat file;
    if (size < LEAST_PIECES * PIECE || threads < LEAST_THREADS || fstatfs(fd, &system) != 0 ||
        system.f_type != TMPFS_MAGIC || fstat(fd, &file) != 0 || !S_ISREG(file.st_mode) ||
        lseek(fd, 0, SEEK_CUR) != file.st_size)
        return file_write(fd, name, data, size);
    const off_t lead = file.st_size % sysconf(_SC_PAGESIZE);
    char *map = mmap(NULL, lead + size, PROT_WRITE, MAP_SHARED, fd, file.st_size - lead);
    if (map == MAP_FAILED) /* as for a descriptor that is only for writing */
        return file_write(fd, name, data, size);
    /* Taking the room first turns a full disk into an error, and not a signal. */
    const int status =
        fallocate(fd, 0, file.st_size, (off_t)size) == 0 && lseek(fd, 0, SEEK_END) >= 0
            ? parallel_for(DIV_UP(size, PIECE), threads, copy_piece,
                           &(struct copy){ map + lead, data, size })
            : file_fail_write(name);
    munmap(map, lead + size);
    return status;
}
