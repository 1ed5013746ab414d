/* restore.c: an archive back to its file, or to some of its pages. */
#include "restore.h"

#include "b3d-compress/core/history.h"
#include "loss_record.h"
#include "rebuild.h"
#include "row_sorter.h"

#include <stdlib.h>

bool b3d_restores_in_order(const struct b3d_header *header)
{
    return header->step == 0 && header->skeleton_bytes == 0;
}

int b3d_restore_file(struct context *context, struct b3d_archive *archive, struct file *output,
                     const char *path)
{
    const struct b3d_header *header = &archive->header;
    if ((header->skeleton_bytes > 0
             ? b3d_rebuild_file(context, archive, output)
             : b3d_unpack_to_file(context, archive, output->fd, output->name)) != 0)
        return -1;
    output->bytes = header->stream_bytes;
    if (header->step == 0)
        return 0;
    char *history = b3d_history_line(header);
    const int status = history ? b3d_record_loss(output, path, archive->name, history) : -1;
    free(history);
    return status;
}

int b3d_extract_pages(struct context *context, struct b3d_archive *archive, struct b3d_range pages,
                      struct writer *writer)
{
    const struct b3d_header *header = &archive->header;
    if (header->runs_hold_pages && b3d_archive_select(archive, pages) != 0)
        return -1;
    struct row_sorter row_sorter;
    b3d_row_sorter_open(&row_sorter, writer, header, pages);
    struct patch_walk walk = { header, pages, b3d_row_sorter_put, &row_sorter, 0 };
    const int status =
        -(b3d_walk_archive(context, archive, &walk) || b3d_row_sorter_finish(&row_sorter));
    b3d_row_sorter_close(&row_sorter);
    if (status == 0 && archive->is_damaged)
        warn_user(archive->name, "these pages are intact, but the archive is damaged elsewhere");
    return status;
}

int b3d_test_archive(struct context *context, struct b3d_archive *archive)
{
    if (b3d_unpack_chunks(context, archive, NULL, NULL) != 0)
        return -1;
    explain(archive->name, "intact");
    return 0;
}
