/* file.h: an open file: its bytes at given offsets, for any number of threads, and its faults. */
#ifndef CLPIX_FILE_H
#define CLPIX_FILE_H

#include "report.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/uio.h>

struct file {
    int fd;
    const char *name;
    uint64_t bytes;
    bool is_quiet; /* file_warn() says nothing */
    atomic_bool has_failed;
};

/* Like fail(), but only a file's first failure is shown, however many threads meet it. */
int file_fail(struct file *file, const char *format, ...) PRINTF_LIKE(2, 3);
void file_warn(const struct file *file, const char *format, ...) PRINTF_LIKE(2, 3);
int file_truncated(struct file *file);
int file_damaged(struct file *file, const char *how);
int file_too_large(struct file *file, const char *what, uint64_t bytes);

int file_read_at(struct file *file, void *data, size_t bytes, uint64_t offset);
int file_write_at(struct file *file, const void *data, size_t bytes, uint64_t offset);

/* Copies `count` bytes from `offset` in one file to `place` in another, or elsewhere in the same.
 */
int file_copy_at(struct file *to, uint64_t place, struct file *from, uint64_t offset,
                 uint64_t count);

/* Replaces a stream, of which `start` has been read, with a temporary copy. */
int file_spool(struct file *file, const uint8_t *start, size_t bytes);

/* Fills `parts`, which it uses up, from another descriptor. Failures are `owner`'s. */
int file_read_parts(struct file *owner, int fd, struct iovec *parts, int count, uint64_t offset);

/* The rest work on bare descriptors. `name` is for messages. */

/* Reports errno as the reason why `name` cannot be written, with a remedy. Returns -1. */
int file_fail_write(const char *name);

/* Reports nothing; errno has the cause of a failure. */
bool file_try_write_at(int fd, const void *data, size_t bytes, uint64_t offset);

int file_write(int fd, const char *name, const void *data, size_t bytes);

/* A pipe of the usual 64 KiB wakes its two ends hundreds of times an image. Other files are left as
 * they are. */
void file_widen_pipe(int fd);

/* Appends what is left of `from` to `to`. */
int file_copy(int from, const char *from_name, int to, const char *to_name);

/* Whether an errno says that there is no such file. */
bool file_is_absent(int error);

/* Sets *text to the whole of a file of metadata, to be freed; or to NULL if it is absent. */
int file_read_text(const char *path, char **text);

/* The last dot of the file's name and what follows it, or the empty end of `path`. */
const char *file_extension(const char *path);

/* TMPDIR, or its default. */
const char *file_scratch_folder(void);

#define SCRATCH_NAME "a scratch file in TMPDIR" /* for messages */

/* The descriptor of an empty, nameless file in TMPDIR, or -1. */
int file_open_scratch(const char *name);

#endif
