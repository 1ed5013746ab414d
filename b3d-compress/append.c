/* append.c: large writes, by several threads where that is faster.
 *
 * One thread writes to tmpfs at a third of the rate at which a GPU restores. */
#include "append.h"

#include "files.h"
#include "image_file.h"
#include "parallel.h"
#include "util.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PIECE = 2 << 20, LEAST_PIECES = 6, LEAST_THREADS = 4 };

struct copy {
    struct image_file file;
    uint64_t start;
    const char *data;
    size_t size;
};

static int copy_piece(void *context, size_t i)
{
    struct copy *copy = context;
    return file_write_reserved(&copy->file, copy->data + i * PIECE,
                               MIN(PIECE, copy->size - i * PIECE), copy->start + i * PIECE);
}

int append_in_parallel(int fd, const char *name, const void *data, size_t size, int threads)
{
    struct stat file;
    if (size < LEAST_PIECES * PIECE || threads < LEAST_THREADS || fstat(fd, &file) != 0 ||
        !S_ISREG(file.st_mode) || fcntl(fd, F_GETFL) & O_APPEND ||
        lseek(fd, 0, SEEK_CUR) != file.st_size)
        return file_write(fd, name, data, size);
    struct copy copy = { { fd, name, .bytes = file.st_size + size }, file.st_size, data, size };
    if (file_reserve(&copy.file) != 0 ||
        parallel_for(DIV_UP(size, PIECE), copy.file.is_in_memory ? threads : 1, copy_piece, &copy))
        return -1;
    return lseek(fd, (off_t)size, SEEK_CUR) >= 0 ? 0 : file_fail_write(name);
}
