/* files.h: whole writes, copies, extensions and scratch files. `name` is for messages. */
#ifndef CLPIX_FILES_H
#define CLPIX_FILES_H

#include <stddef.h>

/* Reports errno as the reason why `name` cannot be written, with a remedy. Returns -1. */
int file_fail_write(const char *name);

int file_write(int fd, const char *name, const void *data, size_t bytes);

/* A pipe of the usual 64 KiB wakes its two ends hundreds of times an image. Other files are left as
 * they are. */
void file_widen_pipe(int fd);

/* Appends what is left of `from` to `to`. */
int file_copy(int from, const char *from_name, int to, const char *to_name);

/* The last dot of the file's name and what follows it, or the empty end of `path`. */
const char *file_extension(const char *path);

/* TMPDIR, or its default. */
const char *file_scratch_folder(void);

#define SCRATCH_NAME "a scratch file in TMPDIR" /* for messages */

/* The descriptor of an empty, nameless file in TMPDIR, or -1. */
int file_open_scratch(const char *name);

#endif
