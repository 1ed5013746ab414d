/* files.c: whole writes, copies, extensions and scratch files. */
#include "files.h"

#include "report.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { COPY_BYTES = 1 << 18 };

int file_fail_write(const char *name)
{
    const bool is_full = errno == ENOSPC || errno == EDQUOT || errno == EFBIG;
    return fail(name, "cannot write: %s%s", strerror(errno),
                is_full ? "; make room, or write elsewhere" : "");
}

int file_write(int fd, const char *name, const void *data, size_t bytes)
{
    for (size_t done = 0; done < bytes;) {
        const ssize_t written =
            TEMP_FAILURE_RETRY(write(fd, (const char *)data + done, bytes - done));
        if (written < 0)
            return file_fail_write(name);
        done += (size_t)written;
    }
    return 0;
}

void file_widen_pipe(int fd)
{
    fcntl(fd, F_SETPIPE_SZ, 1 << 20); /* the most that Linux allows by default */
}

int file_copy(int from, const char *from_name, int to, const char *to_name)
{
    file_widen_pipe(from);
    file_widen_pipe(to);
    void *buffer = allocate(to_name, COPY_BYTES, 1);
    int status = buffer ? 0 : -1;
    for (ssize_t got; status == 0 && (got = TEMP_FAILURE_RETRY(read(from, buffer, COPY_BYTES)));)
        status = got < 0 ? fail(from_name, "cannot read: %s", strerror(errno))
                         : file_write(to, to_name, buffer, (size_t)got);
    free(buffer);
    return status;
}

const char *file_scratch_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : P_tmpdir;
}

int file_open_scratch(const char *name)
{
    const char *folder = file_scratch_folder();
    char *path = allocate_text("%s/clpix-XXXXXX", folder);
    if (!path)
        return -1;
    const int fd = mkostemp(path, O_CLOEXEC);
    if (fd < 0)
        fail(name, "cannot create a temporary file in %s: %s; set TMPDIR to a folder with room",
             folder, strerror(errno));
    else
        unlink(path);
    free(path);
    return fd;
}

const char *file_extension(const char *path)
{
    const char *dot = strrchr(basename(path), '.');
    return dot ? dot : strchr(path, '\0');
}
