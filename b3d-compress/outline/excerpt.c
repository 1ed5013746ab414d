/* excerpt.c: copies an archive's records to their places in a scratch file, but for the bodies of
 * the chunks that are not needed. Damage is copied too, for the archive's reader to report. */
#include "excerpt.h"

#include "base/file.h"
#include "base/util.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct copying {
    FILE *from;
    struct file to;    /* its size is the position in `from` */
    struct bytes last; /* what was read last */
};

static int take(struct copying *copying, size_t bytes)
{
    bytes_clear(&copying->last);
    if (bytes > 0 && !bytes_extend(&copying->last, bytes))
        return -1;
    copying->last.size = bytes > 0 ? fread(copying->last.data, 1, bytes, copying->from) : 0;
    copying->to.bytes += copying->last.size;
    return ferror(copying->from) ? -1 : 0;
}

static int keep(struct copying *copying, uint64_t end)
{
    return file_write_at(&copying->to, copying->last.data, copying->last.size,
                         end - copying->last.size);
}

static bool holds_image(const char *path, const char *name)
{
    struct b3d_archive archive;
    struct report_hold hold;
    report_hold(&hold);
    const bool is_image =
        !b3d_archive_open(&archive, path, name, false) && archive.header.page_count;
    report_release(&hold);
    b3d_archive_close(&archive);
    return is_image;
}

/* A first directory lies at the start of its file or after the first page, and its description may
 * have been appended. So a body is kept once it proves to be the last with pixels. */
static int copy_records(struct copying *copying, const char *path, struct b3d_range pages)
{
    bool is_image = false, is_kept = true;
    for (;;) {
        const uint64_t position = copying->to.bytes;
        uint8_t bytes[HEAD_BYTES];
        struct b3d_head head;
        const size_t count = fread(bytes, 1, HEAD_BYTES, copying->from);
        const bool is_sound = count == HEAD_BYTES && b3d_head_read(&head, bytes, position);
        const bool has_pixels = is_sound && head.page_count > 0;
        copying->to.bytes += count;
        if (file_write_at(&copying->to, bytes, count, position) != 0 ||
            (is_image && !is_kept && !has_pixels && keep(copying, position) != 0))
            return -1;
        if (!is_sound)
            break;
        is_kept = has_pixels ? head.first_page <= 1 ||
                                   (head.first_page <= pages.last &&
                                    (uint64_t)head.first_page + head.page_count > pages.first)
                             : is_image || head.kind != RECORD_CHUNK;
        if (take(copying, b3d_body_bytes(&head)) != 0 ||
            (is_kept && keep(copying, copying->to.bytes) != 0))
            return -1;
        if (position == 0)
            is_image = holds_image(path, copying->to.name);
    }
    /* What does not start as an archive may be endless. */
    while (copying->to.bytes > HEAD_BYTES && !feof(copying->from))
        if (take(copying, MOST_SPAN) != 0 || keep(copying, copying->to.bytes) != 0)
            return -1;
    return -ferror(copying->from);
}

const char *b3d_excerpt_open(struct b3d_excerpt *excerpt, const char *input, const char *name,
                             struct b3d_range pages)
{
    const bool is_stdin = strcmp(input, "-") == 0;
    const char *path = is_stdin ? "/proc/self/fd/0" : input;
    struct stat status;
    excerpt->fd = -1;
    if (stat(path, &status) != 0 ||
        (S_ISREG(status.st_mode) && (!is_stdin || lseek(STDIN_FILENO, 0, SEEK_CUR) == 0)))
        return path;
    if ((excerpt->fd = file_open_scratch(name)) < 0)
        return NULL;
    snprintf(excerpt->path, sizeof excerpt->path, "/proc/self/fd/%d", excerpt->fd);
    struct copying copying = { .from = is_stdin ? stdin : fopen(input, "rbe"),
                               .to = { .fd = excerpt->fd, .name = SCRATCH_NAME } };
    const bool is_copied = copying.from && copy_records(&copying, excerpt->path, pages) == 0;
    if (!copying.from || ferror(copying.from))
        fail(name, "cannot read: %s", strerror(errno));
    if (copying.from && !is_stdin)
        fclose(copying.from);
    bytes_free(&copying.last);
    return is_copied ? excerpt->path : NULL;
}

void b3d_excerpt_close(struct b3d_excerpt *excerpt)
{
    if (excerpt->fd >= 0)
        close(excerpt->fd);
}
