/* gdal_load.c: the reader for what GDAL opens. A dataset is one page, and its bands are channels.
 */
#include "gdal_formats.h"
#include "host.h"
#include "image/backend.h"
#include "image/metadata/series.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct gdal_reader {
    const char *driver;
    int label;
    struct gdal_dataset *dataset;
    struct gdal_contents contents;
    struct page page;
    struct metadata metadata;
    atomic_bool has_warned;
};

static int open_job(const struct gdal_module *module, void *context)
{
    const struct reader *reader = context;
    struct gdal_reader *gdal = reader->state;
    gdal->dataset =
        module->open(reader->info.name, gdal->driver, reader->memory, gdal->label, &gdal->contents);
    return gdal->dataset ? 0 : -1;
}

static int read_label(struct reader *reader)
{
    struct gdal_reader *gdal = reader->state;
    struct reader *label =
        reader_open_fd(gdal->label, reader->info.name, 0, READER_SKELETON | READER_QUIET);
    const int status = label ? label->backend->metadata(label, 0, &gdal->metadata) : -1;
    if (label)
        gdal->page = *label->info.pages;
    reader_close(label);
    gdal->page.width = gdal->contents.width;
    gdal->page.height = gdal->contents.height;
    gdal->page.has_mask = gdal->contents.has_mask;
    return status;
}

static int open_dataset(struct reader *reader)
{
    const char *name = reader->info.name;
    struct gdal_reader *gdal = reader->state = allocate(name, 1, sizeof *gdal);
    if (!gdal)
        return -1;
    gdal->driver = gdal_driver(name);
    if ((gdal->label = memfd_create("label", MFD_CLOEXEC)) < 0)
        return fail(name, "cannot open: %s", strerror(errno));
    const bool is_open = gdal_run(name, open_job, reader) == 0 && read_label(reader) == 0;
    close(gdal->label);
    const struct page *page = &gdal->page;
    if (!is_open || reader_check_size(reader, page->width, page->height, pixel_bytes(page)) != 0 ||
        reader_set_pages(reader, page, 1) != 0)
        return -1;
    reader->file.bytes = reader->info.file_bytes = 0; /* it is no file with a trailer */
    struct stat file;
    for (char **path = gdal->contents.files; *path; path++)
        reader->info.file_bytes += stat(*path, &file) == 0 ? file.st_size : 0;
    return series_take_metadata(name, reader->series, &gdal->metadata);
}

struct reading {
    const struct gdal_reader *gdal;
    struct region region;
    bool is_mask;
    void *to;
};

static int read_job(const struct gdal_module *module, void *context)
{
    const struct reading *reading = context;
    return module->read(reading->gdal->dataset, reading->region, reading->is_mask, reading->to);
}

static int read_samples(struct reader *reader, size_t page, struct region region, void *samples)
{
    (void)page;
    return gdal_run(reader->info.name, read_job,
                    &(struct reading){ reader->state, region, false, samples });
}

static int read_mask(struct reader *reader, size_t page, struct region region, uint8_t *mask)
{
    (void)page;
    return gdal_run(reader->info.name, read_job,
                    &(struct reading){ reader->state, region, true, mask });
}

static int copy_metadata(struct reader *reader, size_t page, struct metadata *metadata)
{
    (void)page;
    struct gdal_reader *gdal = reader->state;
    if (gdal->contents.loss && !atomic_exchange(&gdal->has_warned, true))
        file_warn(&reader->file, "%s", gdal->contents.loss);
    return metadata_copy(reader->info.name, metadata, &gdal->metadata);
}

static int list_files(struct reader *reader, file_visitor *visit, void *context)
{
    const struct gdal_reader *gdal = reader->state;
    for (char **path = gdal->contents.files; *path; path++)
        if (strcmp(*path, reader->info.name) != 0 && visit(context, *path) != 0)
            return -1;
    return 0;
}

static int close_job(const struct gdal_module *module, void *dataset)
{
    module->close(dataset);
    return 0;
}

static void close_dataset(void *state)
{
    struct gdal_reader *gdal = state;
    if (gdal->dataset)
        gdal_run(NULL, close_job, gdal->dataset);
    metadata_free(&gdal->metadata);
    free(gdal);
}

const struct reader_backend gdal_reader_backend = { .open = open_dataset,
                                                    .read = read_samples,
                                                    .read_mask = read_mask,
                                                    .metadata = copy_metadata,
                                                    .list_files = list_files,
                                                    .close = close_dataset };
