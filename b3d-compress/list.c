/* list.c: an archive in words, for -l, --stats and the history of a lossy output. */
#include "b3d-compress/core/history.h"
#include "b3d-compress/kernels/kernel_types.h"
#include "base/util.h"
#include "commands.h"

#include <inttypes.h>
#include <stdlib.h>

static const char *const coder_names[] = {
    [CODER_RANS] = "rans", [CODER_DEFLATE] = "deflate", [CODER_PAPER] = "paper"
};

/* Of the pixels' raw bytes, or of the file's where it is no image. */
static double ratio_of(const struct b3d_header *header, uint64_t archive_bytes)
{
    const uint64_t raw = header->page_count
                             ? b3d_header_sample_bytes(header, 0, header->page_count - 1)
                             : header->file_bytes;
    return (double)raw / (double)MAX(archive_bytes, 1);
}

void note_archive(struct task *task, const struct b3d_header *header, uint64_t archive_bytes)
{
    task->pixels = b3d_header_pixels(header, 0, SIZE_MAX);
    json_object_update_new(
        task->stats,
        json_pack("{s:s, s:f, s:s, s:I, s:f}", "mode", header->step > 0 ? "lossy" : "lossless",
                  "step", header->step, "coder", coder_names[header->method.coder], "pages",
                  (json_int_t)header->page_count, "ratio", ratio_of(header, archive_bytes)));
}

static void print_shapes(const struct b3d_header *header)
{
    enum { MOST_LINES = 8 };
    size_t lines = 0;
    for (size_t first = 0, count; first < header->page_count; first += count) {
        const struct page *page = &header->pages[first];
        count = b3d_header_like_pages(header, first);
        if (lines++ == MOST_LINES) {
            printf("  shape     and %zu more pages\n", header->page_count - first);
            return;
        }
        printf("  shape     %zu page%s of %dx%d, %d channel%s, %s\n", count, count == 1 ? "" : "s",
               page->width, page->height, page->channels, page->channels == 1 ? "" : "s",
               sample_info[page->type].name);
    }
    if (lines == 0)
        printf("  shape     not an image\n");
}

static int print_mode(const struct b3d_header *header)
{
    if (header->step == 0) {
        printf("  mode      lossless, %s\n",
               header->skeleton_bytes ? "same pixels and metadata" : "byte for byte");
        return 0;
    }
    printf("  mode      lossy, step %g\n", header->step);
    for (size_t i = 0; i < header->camera_count; i++) {
        const struct b3d_camera *camera = &header->cameras[i];
        printf("  camera    channel %zu: gain %.4g DN per electron, offset %.6g DN, "
               "read noise %.4g electrons\n",
               i, camera->gain, camera->offset, b3d_camera_read_noise(camera));
    }
    char *options = b3d_lossy_options(header);
    if (options)
        printf("  options   %s\n", options);
    free(options);
    return options ? 0 : -1;
}

int command_list(struct task *task, struct b3d_archive *archive)
{
    const struct b3d_header *header = &archive->header;
    struct b3d_head head;
    /* No chunk has this page, so only the index is read, or the heads of a pipe. */
    if (b3d_archive_select(archive, (struct b3d_range){ SIZE_MAX, SIZE_MAX }) != 0 ||
        (!archive->is_damaged && b3d_archive_next(archive, &head) < 0))
        return -1;
    printf("%s\n", task->name);
    print_shapes(header);
    if (print_mode(header) != 0)
        return -1;
    printf("  coder     %s\n  original  %" PRIu64 " bytes\n", coder_names[header->method.coder],
           header->file_bytes);
    if (archive->is_damaged)
        return fail(task->name, "damaged or truncated; run -t to see where");
    printf("  archive   %" PRIu64 " bytes\n  ratio     %.3f\n", archive->size,
           ratio_of(header, archive->size));
    return 0;
}
