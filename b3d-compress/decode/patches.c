/* patches.c: an archive's contents as parts of pages. */
#include "patches.h"

#include "b3d-compress/core/job.h"
#include "b3d-compress/core/storage.h"
#include "base/file.h"

#include <stdlib.h>
#include <unistd.h>

static int visit_patch(struct patch_walk *walk, const struct b3d_patch *patch)
{
    walk->bytes += (uint64_t)patch->region.width * patch->region.height * patch->channels *
                   sample_info[walk->header->pages[patch->page].type].bytes;
    return walk->visit(walk->state, patch);
}

int b3d_walk_chunk(void *state, const struct b3d_chunk *chunk, uint8_t *bytes)
{
    struct patch_walk *walk = state;
    for (const struct row_run *run = chunk->runs; run < chunk->runs + chunk->run_count; run++) {
        const struct row_group *group = &chunk->groups[run->group];
        const struct page *page = &walk->header->pages[run->page];
        const int x = (int)run->x, y = (int)run->y;
        if (run->page < walk->pages.first || run->page > walk->pages.last || x >= page->width ||
            y >= page->height)
            continue;
        const struct b3d_patch patch = { .page = run->page,
                                         .region = { x, y, MIN((int)group->width, page->width - x),
                                                     MIN((int)run->rows, page->height - y) },
                                         .channel = (int)run->channel,
                                         .channels = (int)group->channels,
                                         .stride = (size_t)group->width * group_pixel_bytes(group),
                                         .samples = bytes + run->start };
        if (group->is_big_endian)
            swap_byte_order(patch.samples, page->type, b3d_run_bytes(chunk, run));
        if (visit_patch(walk, &patch) != 0)
            return -1;
    }
    return 0;
}

int b3d_walk_finish(const struct patch_walk *walk, const char *name)
{
    if (walk->bytes == b3d_header_sample_bytes(walk->header, walk->pages.first, walk->pages.last))
        return 0;
    return fail(name,
                "damaged: a part of pages %zu-%zu is lost; use another copy, or other --pages",
                walk->pages.first, walk->pages.last);
}

int b3d_rows_per_chunk(const struct page *page)
{
    return (int)MIN(DIV_UP(CHUNK_BYTES, row_bytes(page)), (size_t)page->height);
}

static int walk_page(struct patch_walk *walk, struct reader *reader, size_t index)
{
    const struct page *page = &walk->header->pages[index];
    struct b3d_patch patch = { .page = index,
                               .region = { .width = page->width },
                               .channels = page->channels,
                               .stride = row_bytes(page),
                               .samples =
                                   allocate(NULL, b3d_rows_per_chunk(page), row_bytes(page)) };
    struct region *rows = &patch.region;
    int status = patch.samples ? 0 : -1;
    for (; status == 0 && rows->y < page->height; rows->y += rows->height) {
        rows->height = MIN(b3d_rows_per_chunk(page), page->height - rows->y);
        status = reader_read(reader, index, *rows, patch.samples) || visit_patch(walk, &patch);
    }
    free(patch.samples);
    return -!!status;
}

static int walk_copy(struct context *context, struct b3d_archive *archive, struct patch_walk *walk)
{
    const int fd = file_open_scratch(archive->name);
    if (fd < 0)
        return -1;
    struct reader *reader = NULL;
    if (b3d_unpack_to_file(context, archive, fd, SCRATCH_NAME) == 0) {
        struct report_hold hold; /* the pages that the header lists come before any fault */
        report_hold(&hold);
        reader = reader_open_fd(fd, archive->name, context->memory / READER_SHARE,
                                READER_PARTIAL | READER_QUIET);
        report_release(&hold);
        if (!reader)
            fail(archive->name, "%s", hold.cause);
    }
    int status = reader ? 0 : -1;
    if (reader && !b3d_has_pages_of(reader, walk->header))
        status =
            fail(archive->name, "its file does not have the pages that it lists; restore it whole");
    for (size_t page = walk->pages.first; status == 0 && page <= walk->pages.last; page++)
        status = walk_page(walk, reader, page);
    reader_close(reader);
    close(fd);
    return status;
}

int b3d_walk_archive(struct context *context, struct b3d_archive *archive, struct patch_walk *walk)
{
    if (!archive->header.runs_hold_pages)
        return walk_copy(context, archive, walk);
    return b3d_unpack_chunks(context, archive, b3d_walk_chunk, walk) == 0
               ? b3d_walk_finish(walk, archive->name)
               : -1;
}
