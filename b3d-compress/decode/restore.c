/* restore.c: an archive back to its file, or to some of its pages. */
#include "restore.h"

#include "b3d-compress/core/history.h"
#include "collator.h"
#include "loss_record.h"
#include "rebuild.h"

#include <stdlib.h>

bool restores_in_order(const struct header *header)
{
    return header->step == 0 && header->skeleton_bytes == 0;
}

int restore_file(struct context *context, struct archive *archive, struct file *output,
                 const char *path)
{
    const struct header *header = &archive->header;
    if ((header->skeleton_bytes > 0
             ? rebuild_file(context, archive, output)
             : unpack_to_file(context, archive, output->fd, output->name)) != 0)
        return -1;
    output->bytes = header->stream_bytes;
    if (header->step == 0)
        return 0;
    char *history = history_line(header);
    const int status = history ? record_loss(output, path, archive->name, history) : -1;
    free(history);
    return status;
}

int extract_pages(struct context *context, struct archive *archive, struct range pages,
                  struct writer *writer)
{
    const struct header *header = &archive->header;
    if (header->runs_hold_pages && archive_select(archive, pages) != 0)
        return -1;
    struct collator collator;
    collator_open(&collator, writer, header, pages);
    struct patch_walk walk = { header, pages, collator_put, &collator, 0 };
    const int status = -(walk_archive(context, archive, &walk) || collator_finish(&collator));
    collator_close(&collator);
    if (status == 0 && archive->is_damaged)
        warn_user(archive->name, "these pages are intact, but the archive is damaged elsewhere");
    return status;
}

int test_archive(struct context *context, struct archive *archive)
{
    if (unpack_chunks(context, archive, NULL, NULL) != 0)
        return -1;
    explain(archive->name, "intact");
    return 0;
}
