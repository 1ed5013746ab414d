/* outline.c: copies an archive's first TIFF directory to a sparse file, and reads it there. */
#include "outline.h"

#include "b3d-compress/libb3d/b3d.h"
#include "image/metadata/imagej.h"
#include "image/metadata/series.h"
#include "image/tiff/ome.h"
#include "image/tiff/tiff_reader.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct sparse_copy {
    struct b3d_file *from;
    struct file to;
    uint64_t copied;
};

static int copy_range(struct sparse_copy *copy, uint64_t offset, uint64_t bytes)
{
    if ((copy->copied += bytes) > MOST_METADATA_BYTES)
        return metadata_fail_too_large(&copy->to);
    uint8_t part[1 << 16];
    for (size_t count = 1; bytes > 0 && count > 0; offset += count, bytes -= count) {
        const int error = b3d_read(copy->from, part, MIN(bytes, sizeof part), offset, &count);
        if (error)
            return file_fail(&copy->to, "%s", b3d_strerror(error));
        if (file_write_at(&copy->to, part, count, offset) != 0)
            return -1;
    }
    return 0;
}

/* Sets *directory to its offset, or leaves it if the file is no TIFF. */
static int copy_first_directory(struct sparse_copy *copy, uint64_t *directory)
{
    uint8_t start[16];
    if (copy_range(copy, 0, sizeof start) != 0 ||
        file_read_at(&copy->to, start, sizeof start, 0) != 0)
        return -1;
    if (start[0] != 'I' && start[0] != 'M')
        return 0;
    const bool is_big = start[0] == 'M';
    struct tiff_entries entries = { .is_big_endian = is_big,
                                    .is_bigtiff = number_from_bytes(is_big, start + 2, 2) ==
                                                  TIFF_VERSION_BIG };
    const int word = tiff_word_bytes(&entries);
    *directory = number_from_bytes(is_big, start + word, word);
    /* The first reading gives the count of the entries, and the second their contents. */
    int status = 0;
    for (int reading = 0; reading < 2 && status == 0; reading++) {
        free(entries.items);
        entries.items = NULL;
        status = -(copy_range(copy, *directory, tiff_entries_bytes(&entries)) ||
                   tiff_entries_load(&copy->to, *directory, &entries));
    }
    for (size_t i = 0; i < entries.count && status == 0; i++)
        if (!entries.items[i].is_inline)
            status = copy_range(copy, entries.items[i].place, entries.items[i].bytes);
    free(entries.items);
    return status;
}

static int read_directory(struct file *file, uint64_t directory, struct metadata *metadata)
{
    struct tiff_stream *stream = tiff_stream_open(file, TIFF_READ_MODE, false);
    const int status =
        -(!stream || tiff_stream_select(stream, directory) || tiff_get_metadata(stream, metadata));
    tiff_stream_close(stream);
    return status;
}

static int read_first_metadata(const char *path, const char *name, struct metadata *metadata)
{
    struct sparse_copy copy = { .to = { .name = name } };
    const int error = b3d_open(&copy.from, path, 1);
    if (error)
        return fail(name, "%s", b3d_strerror(error));
    copy.to.fd = memfd_create("directory", MFD_CLOEXEC);
    copy.to.bytes = b3d_size(copy.from);
    uint64_t directory = 0;
    int status = ftruncate(copy.to.fd, (off_t)copy.to.bytes) == 0
                     ? copy_first_directory(&copy, &directory)
                     : file_fail_write(name);
    if (status == 0 && directory != 0)
        status = read_directory(&copy.to, directory, metadata);
    close(copy.to.fd);
    b3d_close(copy.from);
    return status;
}

/* Lets the TIFF reader's own steps place the pages, with a directory taken for each. */
static int place_by_ome(struct b3d_outline *outline, struct tiff_reader *tiff)
{
    if (!(tiff->layouts = allocate(NULL, tiff->count, sizeof *tiff->layouts)))
        return -1;
    for (size_t i = 0; i < tiff->count; i++)
        tiff->layouts[i] =
            (struct tiff_layout){ .page = tiff->pages[i], .bits = 8, .directory_number = i };
    if (!(tiff->ome = ome_place_pages(tiff, outline->first.fields[FIELD_DESCRIPTION].data)))
        return -1;
    outline->is_ome = tiff->ome->has_planes;
    outline->hyperstack_count = outline->is_ome ? (int)tiff->ome->document->image_count : 0;
    return 0;
}

static int place_pages(struct b3d_outline *outline, struct tiff_reader *tiff)
{
    const char *description = outline->first.fields[FIELD_DESCRIPTION].data;
    const char *second = outline->first.fields[FIELD_SECOND_DESCRIPTION].data;
    const char *imagej = imagej_recognises(second) ? second : description;
    if (description_is_ome(description) && place_by_ome(outline, tiff) != 0)
        return -1;
    if (outline->is_ome || !imagej_recognises(imagej))
        return 0;
    outline->imagej = imagej;
    outline->hyperstack_count = imagej_describes(imagej, tiff->pages, tiff->count) &&
                                imagej_place_pages(imagej, tiff->pages, tiff->count);
    return 0;
}

int b3d_outline_open(struct b3d_outline *outline, const char *path, const char *name,
                     const struct b3d_header *header)
{
    static const struct reader_backend backend = { .close = free };
    struct reader *reader = reader_new(name, &backend);
    *outline = (struct b3d_outline){ .reader = reader };
    struct tiff_reader tiff = { .reader = reader, .count = header->page_count };
    if (!reader || !(reader->state = tiff.pages = allocate(name, tiff.count, sizeof *tiff.pages)))
        return -1;
    for (size_t i = 0; i < tiff.count; i++) {
        struct page *page = memcpy(&tiff.pages[i], &header->pages[i], sizeof *page);
        const bool continues = i > 0 && same_shape(page, page - 1);
        page->series = i > 0 ? page[-1].series + !continues : 0;
        page->t = continues ? page[-1].t + 1 : 0;
    }
    reader->file.is_quiet = true;
    struct report_hold hold;
    report_hold(&hold);
    const bool is_read =
        read_first_metadata(path, name, &outline->first) == 0 && place_pages(outline, &tiff) == 0;
    report_release(&hold);
    if (!is_read) {
        memcpy(outline->fault, hold.cause, CAUSE_BYTES);
        metadata_free(&outline->first);
        outline->first = (struct metadata){ 0 };
    }
    const int status =
        -(reader_set_pages(reader, tiff.pages, tiff.count) ||
          series_take_metadata(name, &reader->series[tiff.pages->series], &outline->first) ||
          (tiff.ome && ome_describe_series(&tiff)));
    ome_free(tiff.ome);
    free(tiff.layouts);
    return status;
}

void b3d_outline_close(struct b3d_outline *outline)
{
    reader_close(outline->reader);
    metadata_free(&outline->first);
}

void b3d_outline_warn(const struct b3d_outline *outline)
{
    if (*outline->fault)
        warn_user(outline->reader->info.name, "its axes and pixel size cannot be read: %s",
                  outline->fault);
}

/* How far page i lies from the first along an axis. */
static size_t distance(const struct page *pages, size_t i, enum ome_axis axis)
{
    return (size_t)ome_place(&pages[i], axis) - ome_place(pages, axis);
}

struct b3d_axes b3d_outline_axes(const struct b3d_outline *outline, size_t first, size_t count)
{
    const struct page *pages = outline->reader->info.pages + first;
    const struct b3d_axes none = { 0 };
    struct b3d_axes axes = none;
    size_t strides[OME_AXES] = { 1, 1, 1 }, sizes[OME_AXES] = { 1, 1, 1 }, stride = 1;
    for (int turn = 0; turn < OME_AXES; turn++)
        for (enum ome_axis axis = 0; axis < OME_AXES; axis++) {
            if (stride >= count || sizes[axis] > 1 || distance(pages, stride, axis) != 1)
                continue;
            while (sizes[axis] * stride < count &&
                   distance(pages, sizes[axis] * stride, axis) == sizes[axis])
                sizes[axis]++;
            axes.letters[axes.count] = OME_LETTERS[axis];
            axes.sizes[axes.count++] = sizes[axis];
            strides[axis] = stride;
            stride *= sizes[axis];
        }
    for (size_t i = 0; i < count; i++)
        for (enum ome_axis axis = 0; axis < OME_AXES; axis++)
            if (pages[i].series != pages->series ||
                distance(pages, i, axis) != i / strides[axis] % sizes[axis])
                return none;
    return stride == count && pages->series < outline->hyperstack_count ? axes : none;
}
