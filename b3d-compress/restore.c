/* restore.c: an archive back to its file, or to a TIFF of some of its pages. */
#include "collator.h"
#include "commands.h"
#include "files.h"
#include "job.h"
#include "lossy.h"
#include "tiff_amend.h"
#include "util.h"
#include "version.h"

#include <stdlib.h>
#include <unistd.h>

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

/* The stream's skeleton is collected first. It gives the writer its metadata. */
struct recoding {
    struct task *task;
    struct writer_plan plan;
    struct image_file skeleton;
    struct collator collator;
    struct patch_walk walk;
};

static int start_writer(struct recoding *recoding)
{
    const struct header *header = recoding->walk.header;
    struct writer_plan *plan = &recoding->plan;
    plan->source = open_skeleton_of(header, &recoding->skeleton, recoding->task->name,
                                    recoding->task->memory / READER_SHARE);
    if (!plan->source)
        return -1;
    plan->format = reader_info(plan->source)->format;
    plan->pages = reader_info(plan->source)->pages;
    plan->memory = recoding->task->memory;
    return collator_open(&recoding->collator, writer_open(plan), header, recoding->walk.pages);
}

static int recode_chunk(void *context, const struct chunk *chunk, uint8_t *bytes)
{
    struct recoding *recoding = context;
    struct image_file *skeleton = &recoding->skeleton;
    const uint64_t missing = recoding->walk.header->skeleton_bytes - skeleton->bytes;
    const size_t size = MIN(missing, chunk->head.span);
    if (file_write(skeleton->fd, skeleton->name, bytes, size) != 0)
        return -1;
    skeleton->bytes += size;
    if (size < missing)
        return 0;
    if (missing > 0 && start_writer(recoding) != 0)
        return -1;
    return walk_chunk(&recoding->walk, chunk, bytes);
}

static int recode(struct task *task, struct archive *archive, const struct output *output,
                  const char *history)
{
    struct recoding recoding = { .task = task,
                                 .plan = { .fd = output->fd,
                                           .name = output->name,
                                           .path = output->path,
                                           .compression = COMPRESS_LIKE_INPUT,
                                           .history = history },
                                 .skeleton = { .fd = file_open_scratch(task->name),
                                               .name = SCRATCH_NAME },
                                 .walk = { &archive->header,
                                           { 0, archive->header.page_count - 1 },
                                           collator_put,
                                           &recoding.collator,
                                           0 } };
    if (recoding.skeleton.fd < 0)
        return -1;
    const int status = unpack_chunks(task, archive, recode_chunk, &recoding) ||
                       walk_finish(&recoding.walk, task->name) ||
                       collator_finish(&recoding.collator);
    collator_close(&recoding.collator);
    reader_close(recoding.plan.source);
    close(recoding.skeleton.fd);
    return -status;
}

int restore_file(struct task *task, struct archive *archive)
{
    const struct header *header = &archive->header;
    char *history;
    if (make_history(header, &history) != 0)
        return -1;
    struct output *output = open_output(task, !history && header->skeleton_bytes == 0);
    int status = output ? 0 : -1;
    if (output && header->skeleton_bytes > 0) {
        status = recode(task, archive, output, history);
    } else if (output) {
        status = unpack_to_file(task, archive, output->fd, output->name);
        output->bytes = header->stream_bytes;
        if (status == 0 && history)
            status = tiff_amend(output->fd, output->name, output->path, history);
    }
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
        (header->runs_hold_pages && archive_select(archive, pages) != 0) ||
        make_history(header, &history) != 0)
        return -1;
    const struct output *output = open_output(task, false);
    struct collator collator = { 0 };
    int status = -1;
    if (output) {
        const struct writer_plan plan = { .fd = output->fd,
                                          .name = output->name,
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
