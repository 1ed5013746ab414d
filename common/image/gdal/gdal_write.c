/* gdal_write.c: the writer of ENVI and ISCE files. It stores the samples, and GDAL the headers. */
#include "gdal_formats.h"
#include "host.h"
#include "image/backend.h"

#include "base/parallel_write.h"
#include "base/util.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum interleave { BY_BAND, BY_LINE, BY_PIXEL };

/* ISCE's programs take the order for granted from the extension. */
static enum interleave choose_interleave(const struct writer_plan *plan)
{
    static const char *const by_line[] = { ".bil", ".unw", ".cor" };
    const char *extension = file_extension(plan->path);
    for (size_t i = 0; i < ARRAY_LEN(by_line); i++)
        if (strcasecmp(extension, by_line[i]) == 0)
            return BY_LINE;
    return plan->format == FORMAT_ISCE || strcasecmp(extension, ".bip") == 0 ? BY_PIXEL : BY_BAND;
}

/* Returns the descriptor of a label, as module.h has it. */
static int make_label(const char *name, struct page page, const struct metadata *metadata)
{
    page.width = page.height = 1;
    page.has_mask = page.is_skipped = false;
    struct writer_plan plan = { .fd = memfd_create("label", MFD_CLOEXEC),
                                .name = name,
                                .format = FORMAT_TIFF,
                                .compression = COMPRESS_NONE,
                                .pages = &page };
    if (plan.fd < 0)
        return fail(name, "cannot create: %s", strerror(errno));
    void *pixel = allocate(name, 1, pixel_bytes(&page));
    plan.source = pixel ? reader_without_pixels(name, FORMAT_TIFF, &page, 1, metadata) : NULL;
    struct writer *writer = plan.source ? writer_open(&plan) : NULL;
    const bool is_made = writer && !writer_append(writer, pixel, 1) && !writer_finish(writer);
    writer_close(writer);
    reader_close(plan.source);
    free(pixel);
    if (!is_made)
        close(plan.fd);
    return is_made ? plan.fd : -1;
}

/* GDAL looks for scene.img.hdr before scene.hdr, so an old one of that name must be replaced. */
static int keep_header(void *context, const char *name, int fd)
{
    struct writer *writer = context;
    const char *image = writer->plan.path;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s.hdr", image);
    if (strcmp(file_extension(name), ".hdr") != 0 || access(path, F_OK) != 0)
        snprintf(path, sizeof path, "%.*s%s", (int)(basename(image) - image), image, name);
    const struct file *file = writer_open_beside(writer, path);
    return file ? file_copy(fd, SCRATCH_NAME, file->fd, file->name) : -1;
}

static int headers_job(const struct gdal_module *module, void *headers)
{
    return module->write_headers(headers);
}

static int check_plan(struct writer *writer)
{
    const struct writer_plan *plan = &writer->plan;
    const enum sample_type type = plan->pages->type;
    const bool is_envi = plan->format == FORMAT_ENVI;
    const char *format = is_envi ? "ENVI" : "ISCE";
    if (!plan->path)
        return fail(plan->name, "%s needs a header beside it; name a file with -o", format);
    if (plan->page_count > 1 || plan->pages->has_mask)
        return fail(plan->name, "%s cannot hold %s; write a TIFF", format,
                    plan->page_count > 1 ? "several pages" : "the input's mask");
    if (type == SAMPLE_I8 || type == SAMPLE_F16 ||
        (is_envi ? type == SAMPLE_CI16 : type == SAMPLE_U16 || type == SAMPLE_U32))
        return fail(plan->name, "%s has no %s samples; give --type f32, or write a TIFF", format,
                    sample_info[type].name);
    if (plan->compression > COMPRESS_NONE)
        return fail(plan->name, "%s is not compressed; leave out --compress", format);
    char other[PATH_MAX];
    snprintf(other, sizeof other, "%.*s.hdr", (int)(file_extension(plan->path) - plan->path),
             plan->path);
    if (!is_envi && gdal_is_header(other))
        return fail(plan->name, "GDAL would read it by the ENVI header %s; choose another name",
                    other);
    if (plan->pages->alpha >= 0)
        warn_user(plan->name, "%s has no opacity, which becomes a plain band", format);
    return 0;
}

static int open_raw(struct writer *writer)
{
    static const char *const interleaves[] = { "BSQ", "BIL", "BIP" };
    const struct writer_plan *plan = &writer->plan;
    if (check_plan(writer) != 0)
        return -1;
    struct gdal_headers headers = { .driver = plan->format == FORMAT_ENVI ? "ENVI" : "ISCE",
                                    .file_name = basename(plan->path),
                                    .interleave = interleaves[choose_interleave(plan)],
                                    .width = plan->pages->width,
                                    .height = plan->pages->height,
                                    .label = -1,
                                    .keep = keep_header,
                                    .context = writer };
    struct metadata metadata;
    if (writer_source_metadata(writer, 0, &metadata) == 0 &&
        writer_revise_metadata(writer, 0, &metadata) == 0)
        headers.label = make_label(plan->name, *plan->pages, &metadata);
    headers.history = metadata.fields[FIELD_HISTORY].data;
    const int status = headers.label < 0 ? -1 : gdal_run(plan->name, headers_job, &headers);
    if (headers.label >= 0)
        close(headers.label);
    metadata_free(&metadata);
    return status == 0 && (writer->state = allocate(plan->name, 1, row_bytes(plan->pages))) ? 0
                                                                                            : -1;
}

/* The state is room for one row. */
static int append(struct writer *writer, uint8_t *samples, size_t rows)
{
    const struct page *page = writer->plan.pages;
    const enum interleave interleave = choose_interleave(&writer->plan);
    if (page->channels == 1 || interleave == BY_PIXEL)
        return file_append(&writer->file, samples, rows * row_bytes(page));
    const size_t sample = sample_info[page->type].bytes, line = page->width * sample;
    for (uint64_t y = writer->row; y < writer->row + rows; y++, samples += row_bytes(page))
        for (uint64_t c = 0; c < (uint64_t)page->channels; c++) {
            const uint64_t place =
                interleave == BY_BAND ? c * page->height + y : y * page->channels + c;
            copy_channel(writer->state, 1, samples + c * sample, page->channels, page->type,
                         page->width);
            if (file_write_at(&writer->file, writer->state, line, place * line) != 0)
                return -1;
        }
    return 0;
}

const struct writer_backend gdal_writer_backend = { open_raw, append, NULL, free };

struct translation {
    int label;
    char *wkt;
};

static int wkt_job(const struct gdal_module *module, void *context)
{
    struct translation *translation = context;
    return (translation->wkt = module->wkt(translation->label)) ? 0 : -1;
}

char *gdal_wkt(const char *name, const struct metadata *metadata)
{
    struct metadata keys = { 0 };
    for (enum field_id id = FIELD_GEO_SCALE; id <= FIELD_GEO_TEXT; id++)
        keys.fields[id] = metadata->fields[id];
    const struct page page = { .channels = 1, .alpha = -1 };
    struct translation translation = { make_label(name, page, &keys), NULL };
    if (translation.label >= 0) {
        gdal_run(name, wkt_job, &translation);
        close(translation.label);
    }
    return translation.wkt;
}
