/* restore.c: an archive back to its file, or to a TIFF of some of its pages. */
#include "base/util.h"
#include "base/version.h"
#include "collator.h"
#include "commands.h"
#include "loss_record.h"
#include "lossy.h"
#include "rebuild.h"

#include <stdlib.h>

/* Sets `history` to what a lossy output records, to be freed, or to NULL for a lossless one. */
static int make_history(const struct header *header, char **history)
{
    *history = NULL;
    if (header->step == 0)
        return 0;
    char *options = lossy_options(header);
    *history = options ? allocate_text(LOSSY_HISTORY CLPIX_VERSION " %s", options) : NULL;
    free(options);
    return *history ? 0 : -1;
}

static struct output *open_output(struct task *task, bool is_sequential)
{
    task->output_flags = is_sequential ? OUTPUT_SEQUENTIAL : 0;
    return task_open_output(task, task->output);
}

int restore_file(struct task *task, struct archive *archive)
{
    const struct header *header = &archive->header;
    char *history;
    if (make_history(header, &history) != 0)
        return -1;
    struct output *output = !history || check_replaceable(task->output) == 0
                                ? open_output(task, !history && header->skeleton_bytes == 0)
                                : NULL;
    int status = output ? 0 : -1;
    if (output && header->skeleton_bytes > 0) {
        status = rebuild_file(task, archive, output);
    } else if (output) {
        status = unpack_to_file(task, archive, output->file.fd, output->file.name);
        output->file.bytes = header->stream_bytes;
    }
    if (status == 0 && history)
        status = record_loss(output, task->input, history);
    free(history);
    return status;
}

static int check_pages(const struct archive *archive, struct range pages)
{
    const size_t count = archive->header.page_count;
    if (count == 0)
        return fail(archive->name, "holds no image, and so no pages; leave out --pages");
    if (pages.last >= count)
        return fail(archive->name, "has no page %zu; give --pages within 0-%zu", pages.last,
                    count - 1);
    return 0;
}

int extract_pages(struct task *task, struct archive *archive, struct range pages)
{
    const struct header *header = &archive->header;
    char *history;
    if (check_pages(archive, pages) != 0 ||
        (header->step > 0 && check_replaceable(task->output) != 0) ||
        (header->runs_hold_pages && archive_select(archive, pages) != 0) ||
        make_history(header, &history) != 0)
        return -1;
    const struct output *output = open_output(task, false);
    struct collator collator = { 0 };
    int status = -1;
    if (output) {
        const struct writer_plan plan = { .fd = output->file.fd,
                                          .name = output->file.name,
                                          .path = output->path,
                                          .format = FORMAT_TIFF,
                                          .compression = COMPRESS_NONE,
                                          .pages = header->pages + pages.first,
                                          .page_count = pages.last - pages.first + 1,
                                          .history = history };
        struct patch_walk walk = { header, pages, collator_put, &collator, 0 };
        status = -(collator_open(&collator, writer_open(&plan), header, pages) ||
                   walk_archive(task, archive, &walk) || collator_finish(&collator));
    }
    if (status == 0 && archive->is_damaged)
        warn_user(task->name, "these pages are intact, but the archive is damaged elsewhere");
    collator_close(&collator);
    free(history);
    return status;
}

int test_archive(struct task *task, struct archive *archive)
{
    if (unpack_chunks(task, archive, NULL, NULL) != 0)
        return -1;
    explain(task->name, "intact");
    return 0;
}
