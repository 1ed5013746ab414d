/* reader.c: opens a file or spools a pipe, and hands it to the backend of its format. */
#include "backend.h"
#include "base/util.h"
#include "extension.h"
#include "gdal/gdal_formats.h"
#include "image/metadata/series.h"
#include "product/overlay.h"
#include "product/sidecar.h"
#include "trailer.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool find_format(const uint8_t *start, size_t bytes, enum image_format *format)
{
    for (*format = 0; *format < FORMATS; ++*format) {
        const struct format_row *row = &image_formats[*format];
        for (const char *const *magic = row->magics; *magic; magic++)
            if (bytes >= row->magic_bytes && memcmp(start, *magic, row->magic_bytes) == 0)
                return true;
    }
    return false;
}

struct magic magic_peek_fd(int fd)
{
    struct magic magic = { 0 };
    const ssize_t got = pread(fd, magic.bytes, MAGIC_BYTES, 0);
    magic.count = MAX(got, 0);
    return magic;
}

struct magic magic_peek(const char *path)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return (struct magic){ 0 };
    const struct magic magic = magic_peek_fd(fd);
    close(fd);
    return magic;
}

bool magic_is_image(const struct magic *magic)
{
    enum image_format format;
    return find_format(magic->bytes, magic->count, &format);
}

bool reader_recognises(const char *path)
{
    const struct magic magic = magic_peek(path);
    return magic_is_image(&magic);
}

int magic_open(struct magic *magic, const char *path, const char *name)
{
    struct dataset_name parts;
    dataset_name_parse(&parts, path);
    const int fd = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                          : open(parts.file, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail(name, "cannot open: %s", strerror(errno));
    magic->count = 0;
    for (ssize_t got = 1; got > 0 && magic->count < MAGIC_BYTES; magic->count += got) {
        if ((got = read(fd, magic->bytes + magic->count, MAGIC_BYTES - magic->count)) < 0) {
            fail(name, "cannot read: %s", strerror(errno));
            close(fd);
            return -1;
        }
    }
    return fd;
}

/* A stream is recognised before it is spooled, so that an endless one is refused at once. */
static int recognise(struct reader *reader, const struct magic *magic, bool is_stream)
{
    struct file *file = &reader->file;
    const struct magic none = { .count = MIN(MAGIC_BYTES, file->bytes) };
    struct magic start = magic ? *magic : none;
    if (!magic && file_read_at(file, start.bytes, start.count, 0) != 0)
        return -1;
    if (start.count == 0)
        return file_fail(file, "the file is empty; give a TIFF, PNG or JPEG image");
    if (find_format(start.bytes, start.count, &reader->info.format))
        return is_stream ? file_spool(file, start.bytes, start.count) : 0;
    reader->info.format = FORMAT_DIMAP;
    if (!is_stream && extension_format(file->name) == NAMED_DIMAP)
        return 0;
    const char *driver = is_stream ? NULL : gdal_driver(file->name);
    if (!driver)
        return file_fail(
            file, "not a TIFF, PNG or JPEG image; %s",
            gdal_is_header(file->name)
                ? "it is a header, so name the file that it describes"
                : "convert it to one of those, or name a file of a format in clpix(7)");
    reader->info.format = strcmp(driver, "ENVI") == 0   ? FORMAT_ENVI
                          : strcmp(driver, "ISCE") == 0 ? FORMAT_ISCE
                                                        : FORMAT_GDAL;
    return 0;
}

static int load(struct reader *reader, int fd, const struct magic *magic)
{
    struct file *file = &reader->file;
    struct stat status;
    if ((file->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0)) < 0 || fstat(file->fd, &status) != 0)
        return file_fail(file, "cannot open: %s", strerror(errno));
    file->bytes = status.st_size;
    const bool is_stream =
        magic && (!S_ISREG(status.st_mode) || lseek(fd, 0, SEEK_CUR) != (off_t)magic->count);
    if (recognise(reader, magic, is_stream) != 0)
        return -1;
    reader->info.file_bytes = file->bytes;
    reader->backend = image_formats[reader->info.format].reader;
    return reader->backend->open(reader);
}

struct reader *reader_new(const char *name, const struct reader_backend *backend)
{
    struct reader *reader = allocate(name, 1, sizeof *reader + strlen(name) + 1);
    if (!reader)
        return NULL;
    reader->info.name = reader->file.name = memcpy(reader + 1, name, strlen(name) + 1);
    reader->file.fd = -1;
    reader->backend = backend;
    return reader;
}

static struct reader *open_reader(int fd, const struct magic *magic, const char *name,
                                  size_t memory, unsigned flags)
{
    struct reader *reader = reader_new(name, NULL);
    if (!reader)
        return NULL;
    reader->memory = memory;
    reader->is_skeleton = flags & READER_SKELETON;
    reader->may_be_partial = flags & READER_PARTIAL;
    reader->is_one_of_many = flags & READER_ONE_OF_MANY;
    reader->file.is_quiet = flags & READER_QUIET;
    if (load(reader, fd, magic) != 0) {
        reader_close(reader);
        return NULL;
    }
    reader->file.is_quiet = false;
    return reader;
}

struct reader *reader_open_fd(int fd, const char *name, size_t memory, unsigned flags)
{
    return open_reader(fd, NULL, name, memory, flags);
}

struct reader *reader_open_after(int fd, const struct magic *magic, const char *name, size_t memory)
{
    return open_reader(fd, magic, name, memory, 0);
}

struct reader *reader_open_alone(const char *path, size_t memory)
{
    const char *name = strcmp(path, "-") == 0 ? "standard input" : path;
    struct magic magic = { 0 };
    const int fd = magic_open(&magic, path, name);
    if (fd < 0)
        return NULL;
    struct reader *reader = reader_open_after(fd, &magic, name, memory);
    close(fd);
    return reader;
}

/* GDAL reads the sidecars of its own formats. */
static bool may_have_sidecars(enum image_format format)
{
    return format == FORMAT_TIFF || format == FORMAT_PNG || format == FORMAT_JPEG;
}

struct reader *reader_take_sidecars(struct reader *reader, const char *path)
{
    if (!reader || !may_have_sidecars(reader->info.format))
        return reader;
    reader->has_sidecars = strcmp(path, "-") != 0;
    if (overlay_load(reader) == 0)
        return reader;
    reader_close(reader);
    return NULL;
}

struct reader *reader_open(const char *path, size_t memory)
{
    return reader_take_sidecars(reader_open_alone(path, memory), path);
}

struct reader *reader_open_store(const char *folder, size_t memory)
{
    struct reader *reader = reader_new(folder, image_formats[FORMAT_ZARR].reader);
    if (!reader)
        return NULL;
    reader->memory = memory;
    reader->info.format = FORMAT_ZARR;
    if (reader->backend->open(reader) == 0)
        return reader;
    reader_close(reader);
    return NULL;
}

static int list_sidecars(const char *image, file_visitor *visit, void *context)
{
    char path[PATH_MAX];
    for (enum sidecar kind = 0; kind < SIDECAR_OVERVIEWS; kind++)
        if (sidecar_find(path, image, kind) && visit(context, path) != 0)
            return -1;
    return 0;
}

/* A pipe is not opened, since that would take from it. */
int reader_list_files(const char *path, file_visitor *visit, void *context)
{
    enum { LISTING_MEMORY = 1 << 24 };
    struct stat file;
    if (strcmp(path, "-") == 0 || (stat(path, &file) == 0 && !S_ISREG(file.st_mode)))
        return 0;
    const struct magic magic = magic_peek(path);
    enum image_format format;
    if (find_format(magic.bytes, magic.count, &format) && may_have_sidecars(format))
        return list_sidecars(path, visit, context);
    struct report_hold hold;
    report_hold(&hold);
    struct reader *reader = reader_open(path, LISTING_MEMORY);
    report_release(&hold);
    const int status = reader && reader->backend->list_files
                           ? reader->backend->list_files(reader, visit, context)
                           : 0;
    reader_close(reader);
    return status;
}

void reader_close(struct reader *reader)
{
    if (!reader)
        return;
    if (reader->state)
        reader->backend->close(reader->state);
    for (size_t i = 0; i < reader->info.series_count; i++)
        series_free_names(&reader->series[i]);
    free(reader->series);
    overlay_free(reader->overlay);
    if (reader->file.fd >= 0)
        close(reader->file.fd);
    free(reader);
}

const struct image_info *reader_info(const struct reader *reader)
{
    return &reader->info;
}

int reader_check_size(struct reader *reader, uint64_t width, uint64_t height, size_t pixel_bytes)
{
    if (width == 0 || height == 0 || pixel_bytes == 0)
        return file_damaged(&reader->file, "a page has no pixels");
    if (width > LONGEST_SIDE || height > LONGEST_SIDE || width * pixel_bytes > LONGEST_ROW_BYTES)
        return file_fail(&reader->file,
                         "a page of %" PRIu64 "x%" PRIu64 " pixels is past the limit of %d a side "
                         "and 1 GiB a row; split it, or check the file for damage",
                         width, height, LONGEST_SIDE);
    return 0;
}

int reader_set_pages(struct reader *reader, const struct page *pages, size_t count)
{
    size_t series_count = 1;
    for (size_t i = 0; i < count; i++)
        series_count = MAX(series_count, (size_t)pages[i].series + 1);
    if (!(reader->series = allocate(reader->info.name, series_count, sizeof *reader->series)))
        return -1;
    reader->info.pages = pages;
    reader->info.page_count = count;
    reader->info.series = reader->series;
    reader->info.series_count = series_count;
    for (size_t i = 0; i < count; i++)
        series_add_page(&reader->series[pages[i].series], &pages[i], i);
    return 0;
}

static int get_metadata(struct reader *reader, size_t page, struct metadata *metadata,
                        bool takes_sidecars_place)
{
    *metadata = (struct metadata){ 0 };
    if (!reader->backend->metadata)
        return 0;
    if (reader->backend->metadata(reader, page, metadata) != 0 ||
        (reader->overlay && overlay_apply(reader, page, metadata, takes_sidecars_place) != 0))
        return -1;
    return page == 0 ? trailer_read(&reader->file, metadata) : 0;
}

int reader_metadata(struct reader *reader, size_t page, struct metadata *metadata)
{
    return get_metadata(reader, page, metadata, true);
}

int reader_metadata_in_file(struct reader *reader, size_t page, struct metadata *metadata)
{
    return get_metadata(reader, page, metadata, false);
}

int reader_read(struct reader *reader, size_t page, struct region region, void *samples)
{
    return reader->backend->read(reader, page, region, samples);
}

int reader_read_mask(struct reader *reader, size_t page, struct region region, uint8_t *mask)
{
    if (reader->overlay && reader->overlay->mask)
        return reader_read(reader->overlay->mask, page, region, mask);
    return reader->backend->read_mask(reader, page, region, mask);
}
