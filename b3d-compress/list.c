/* list.c: an archive in words, for -l, --stats and the history of a lossy output. */
#include "b3d-compress/core/history.h"
#include "b3d-compress/kernels/kernel_types.h"
#include "b3d-compress/outline/outline.h"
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

static void print_shape(const struct b3d_outline *outline, size_t first, size_t count)
{
    const struct image_info *info = reader_info(outline->reader);
    const struct page *page = &info->pages[first];
    const struct b3d_axes axes = b3d_outline_axes(outline, first, count);
    printf("  shape     ");
    for (int i = axes.count - 1; i >= 0; i--)
        printf("%zu %c %s", axes.sizes[i], axes.letters[i], i > 0 ? "x " : "");
    if (axes.count == 0)
        printf("%zu page%s ", count, count == 1 ? "" : "s");
    printf("of %dx%d, ", page->width, page->height);
    if (axes.count == 0 || page->channels > 1)
        printf("%d channel%s, ", page->channels, page->channels == 1 ? "" : "s");
    printf("%s", sample_info[page->type].name);
    if (axes.count > 0)
        printf(", in pages %zu-%zu", first, first + count - 1);
    const char *lead = "\n  pixel     ";
    for (enum series_axis axis = 0; axis < SERIES_C; axis++) {
        const struct quantity step = info->series[page->series].step[axis];
        if (step.unit) {
            printf("%s%c %.6g %s", lead, "XYZT"[axis], step.value, step.unit);
            lead = ", ";
        }
    }
    putchar('\n');
}

static int print_shapes(const struct b3d_archive *archive, const char *path)
{
    enum { MOST_SHAPES = 8 };
    const struct b3d_header *header = &archive->header;
    if (header->page_count == 0) {
        printf("  shape     not an image\n");
        return 0;
    }
    struct b3d_outline outline;
    const int status = b3d_outline_open(&outline, path, archive->name, header);
    for (size_t first = 0, end, shapes = 0; status == 0 && first < header->page_count;
         first = end) {
        const struct page *pages = reader_info(outline.reader)->pages;
        if (shapes++ == MOST_SHAPES) {
            printf("  shape     and %zu more pages\n", header->page_count - first);
            break;
        }
        const size_t last = first + b3d_header_like_pages(header, first);
        for (end = first + 1; end < last && pages[end].series == pages[first].series;)
            end++;
        print_shape(&outline, first, end - first);
    }
    if (status == 0 && !archive->is_damaged)
        b3d_outline_warn(&outline);
    b3d_outline_close(&outline);
    return status;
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

int command_list(struct task *task, struct b3d_archive *archive, const char *path)
{
    const struct b3d_header *header = &archive->header;
    struct b3d_head head;
    /* No chunk has this page, so only the index is read. */
    if (b3d_archive_select(archive, (struct b3d_range){ SIZE_MAX, SIZE_MAX }) != 0 ||
        (!archive->is_damaged && b3d_archive_next(archive, &head) < 0))
        return -1;
    printf("%s\n", task->name);
    if (print_shapes(archive, path) != 0 || print_mode(header) != 0)
        return -1;
    printf("  coder     %s\n  original  %" PRIu64 " bytes\n", coder_names[header->method.coder],
           header->file_bytes);
    if (archive->is_damaged)
        return fail(task->name, "damaged or truncated; run -t to see where");
    printf("  archive   %" PRIu64 " bytes\n  ratio     %.3f\n", archive->size,
           ratio_of(header, archive->size));
    return 0;
}
