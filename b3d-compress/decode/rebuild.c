/* rebuild.c: a recoded file, from its skeleton and its pixels.
 *
 * The file gets every byte of the skeleton, and only its pixels are compressed anew. Version 1 of
 * the format also recoded some files whose pixels cannot be put back like that, provided that the
 * writer carried all their metadata. Those are written from scratch. */
#include "rebuild.h"

#include "b3d-compress/core/job.h"
#include "b3d-compress/core/storage.h"
#include "base/file.h"
#include "image/backend.h"
#include "image/png/png_chunks.h"
#include "image/skeleton.h"
#include "row_sorter.h"
#include "tiff_refill.h"

#include <unistd.h>

struct rebuilding {
    struct context *context;
    const char *name;
    struct file file, skeleton;
    struct reader *metadata; /* of the expanded skeleton */
    struct file bare_png;    /* has the pixels and no metadata, if it is open */
    struct writer *writer;
    struct row_sorter row_sorter;
    struct patch_walk walk;
};

static struct writer *open_writer(struct rebuilding *rebuilding)
{
    const struct image_info *info = reader_info(rebuilding->metadata);
    struct writer_plan plan = { .fd = rebuilding->file.fd,
                                .name = rebuilding->file.name,
                                .format = info->format,
                                .compression = COMPRESS_LIKE_INPUT,
                                .source = rebuilding->metadata,
                                .pages = info->pages,
                                .page_count = info->page_count,
                                .memory = rebuilding->context->memory };
    const char *obstacle = b3d_reader_recoding_obstacle(rebuilding->metadata);
    if (obstacle) {
        explain(info->name, "written with a new layout, since %s", obstacle);
        return writer_open(&plan);
    }
    if (info->format == FORMAT_TIFF)
        return skeleton_expand(&rebuilding->file, &rebuilding->skeleton, info->name) == 0
                   ? b3d_tiff_refill_open(&plan)
                   : NULL;
    plan.fd = rebuilding->bare_png.fd = file_open_scratch(info->name);
    plan.name = SCRATCH_NAME;
    plan.source = NULL;
    return plan.fd < 0 ? NULL : writer_open(&plan);
}

/* The skeleton comes first in the stream. */
static int take_chunk(void *state, const struct b3d_chunk *chunk, uint8_t *bytes)
{
    struct rebuilding *rebuilding = state;
    const struct b3d_header *header = rebuilding->walk.header;
    struct file *skeleton = &rebuilding->skeleton;
    const uint64_t missing = header->skeleton_bytes - skeleton->bytes;
    const size_t size = MIN(missing, chunk->head.span);
    if (file_write(skeleton->fd, skeleton->name, bytes, size) != 0)
        return -1;
    skeleton->bytes += size;
    if (size < missing)
        return 0;
    if (missing > 0) {
        rebuilding->metadata = b3d_open_skeleton_of(header, skeleton, rebuilding->name,
                                                    rebuilding->context->memory / READER_SHARE);
        if (!rebuilding->metadata || !(rebuilding->writer = open_writer(rebuilding)))
            return -1;
        b3d_row_sorter_open(&rebuilding->row_sorter, rebuilding->writer, header,
                            rebuilding->walk.pages);
    }
    return b3d_walk_chunk(&rebuilding->walk, chunk, bytes);
}

/* A PNG holds no offsets, so the new IDAT chunks simply stand where the old ones did. */
static int splice_png(struct rebuilding *rebuilding)
{
    struct file *file = &rebuilding->file, *bare = &rebuilding->bare_png;
    struct file *metadata = &rebuilding->metadata->file;
    struct extent old, new;
    bare->bytes = lseek(bare->fd, 0, SEEK_END);
    if (png_scan_chunks(metadata, false, NULL, &old) != 0 ||
        png_scan_chunks(bare, false, NULL, &new) != 0)
        return -1;
    const uint64_t rest = old.offset + old.bytes;
    return -(file_copy_at(file, 0, metadata, 0, old.offset) ||
             file_copy_at(file, old.offset, bare, new.offset, new.bytes) ||
             file_copy_at(file, old.offset + new.bytes, metadata, rest, metadata->bytes - rest));
}

int b3d_rebuild_file(struct context *context, struct b3d_archive *archive,
                     const struct file *output)
{
    const struct b3d_header *header = &archive->header;
    struct rebuilding rebuilding = {
        .context = context,
        .name = archive->name,
        .file = { .fd = output->fd, .name = output->name, .bytes = header->file_bytes },
        .skeleton = { .fd = file_open_scratch(archive->name), .name = SCRATCH_NAME },
        .bare_png = { .fd = -1, .name = SCRATCH_NAME },
        .walk = { header,
                  { 0, header->page_count - 1 },
                  b3d_row_sorter_put,
                  &rebuilding.row_sorter,
                  0 }
    };
    if (rebuilding.skeleton.fd < 0)
        return -1;
    const int status = b3d_unpack_chunks(context, archive, take_chunk, &rebuilding) ||
                       b3d_walk_finish(&rebuilding.walk, archive->name) ||
                       b3d_row_sorter_finish(&rebuilding.row_sorter) ||
                       (rebuilding.bare_png.fd >= 0 && splice_png(&rebuilding));
    b3d_row_sorter_close(&rebuilding.row_sorter);
    writer_close(rebuilding.writer);
    reader_close(rebuilding.metadata);
    close(rebuilding.skeleton.fd);
    if (rebuilding.bare_png.fd >= 0)
        close(rebuilding.bare_png.fd);
    return -status;
}
