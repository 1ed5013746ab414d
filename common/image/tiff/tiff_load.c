/* tiff_load.c: walks the directories of a TIFF file once, and lists its pages. */
#include "image/metadata/imagej.h"
#include "image/metadata/series.h"
#include "ome.h"
#include "tiff_reader.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

enum { TAG_METAMORPH = 33628, TAG_STK_PLANES = 33629, TAG_LSM = 34412, MOST_PAGES = 1 << 24 };

static int make_room(struct tiff_reader *tiff, size_t count)
{
    if (count <= tiff->room)
        return 0;
    tiff->room = MAX(count, 2 * tiff->room);
    struct tiff_layout *more = reallocarray(tiff->layouts, tiff->room, sizeof *more);
    if (!more)
        return file_fail(&tiff->reader->file, "out of memory for the list of pages");
    tiff->layouts = more;
    return 0;
}

static int add_page(struct tiff_reader *tiff, struct tiff_stream *stream, size_t number)
{
    if (make_room(tiff, tiff->count + 1) != 0)
        return -1;
    struct tiff_layout *layout = &tiff->layouts[tiff->count];
    *layout = (struct tiff_layout){ .directory_number = number };
    if (tiff_layout_load(tiff->reader, stream, layout) != 0 || stream->file->has_failed) {
        tiff_layout_free(layout);
        return -1;
    }
    tiff->count++;
    return 0;
}

/* GDAL puts a mask of the same size after its page. */
static int add_mask(struct tiff_reader *tiff, struct tiff_stream *stream)
{
    struct tiff_layout *owner = &tiff->layouts[tiff->count - 1];
    struct tiff_layout *mask = allocate(stream->file->name, 1, sizeof *mask);
    if (!mask)
        return -1;
    int status = tiff_layout_load(tiff->reader, stream, mask);
    const struct page expected = { owner->page.width, owner->page.height, 1, .type = SAMPLE_U8 };
    if (status == 0 && !owner->mask && same_shape(&mask->page, &expected)) {
        owner->mask = mask;
        owner->page.has_mask = true;
        return 0;
    }
    if (status == 0)
        status = file_fail(stream->file, "only one mask of the image's size, for all bands, is "
                                         "supported; use a nodata value");
    tiff_layout_free(mask);
    free(mask);
    return status;
}

/* libtiff loads every tag of a directory, and leaves out in silence one that is too large. */
static int check_tags(struct file *file, const struct tiff_entries *entries)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < entries->count; i++) {
        if (entries->items[i].bytes > file->bytes)
            return file_truncated(file);
        bytes += entries->items[i].bytes;
    }
    return bytes > MOST_METADATA_BYTES ? metadata_fail_too_large(file) : 0;
}

/* Makes libtiff read its next directory, which is at *offset, and sets that to the one after. */
static int read_directory(struct tiff_reader *tiff, struct tiff_stream *stream, uint64_t *offset)
{
    struct file *file = stream->file;
    if (tiff->directory_count++ == MOST_DIRECTORIES)
        return file_fail(file, "a file is limited to %d directories; split it", MOST_DIRECTORIES);
    struct tiff_entries entries;
    const bool is_sound =
        tiff_get_entries(stream, *offset, &entries) == 0 && check_tags(file, &entries) == 0;
    *offset = entries.next;
    free(entries.items);
    *stream->problem = 0;
    return is_sound && TIFFReadDirectory(stream->tiff) ? 0 : tiff_stream_fail(stream);
}

/* OME-XML is in the first directory, even if that is a thumbnail, so `first` gets its metadata. */
static int walk_directories(struct tiff_reader *tiff, struct tiff_stream *stream,
                            struct metadata *first)
{
    uint8_t pointer[8]; /* the header's second word */
    const int word = tiff->is_bigtiff ? 8 : 4;
    if (file_read_at(stream->file, pointer, word, word) != 0)
        return -1;
    tiff->first_directory = number_from_bytes(tiff->is_big_endian, pointer, word);
    for (uint64_t next = tiff->first_directory; next != 0;) {
        const size_t number = tiff->directory_count;
        if (read_directory(tiff, stream, &next) != 0 ||
            (number == 0 && tiff_get_metadata(stream, first) != 0))
            return -1;
        uint32_t kind = 0;
        TIFFGetField(stream->tiff, TIFFTAG_SUBFILETYPE, &kind);
        kind &= FILETYPE_REDUCEDIMAGE | FILETYPE_MASK;
        if ((kind == 0 && add_page(tiff, stream, number) != 0) ||
            (kind == FILETYPE_MASK && tiff->count > 0 && add_mask(tiff, stream) != 0) ||
            stream->file->has_failed)
            return -1;
    }
    if (tiff->directory_count == 0)
        return file_damaged(stream->file, "it has no directory");
    if (tiff->count == 0)
        return file_fail(stream->file, "the file holds only thumbnails; give the full image");
    return 0;
}

/* tifffile may store one directory and the description {"shape": [...], "truncated": true}. */
static size_t tifffile_plane_count(const char *description, const struct page *page)
{
    if (!strstr(description, "\"truncated\""))
        return 0;
    json_t *root = json_loads(description, 0, NULL);
    const json_t *shape = json_object_get(root, "shape");
    double planes = json_is_true(json_object_get(root, "truncated"));
    for (size_t i = 0; i < json_array_size(shape); i++)
        planes *= json_number_value(json_array_get(shape, i));
    json_decref(root);
    planes /= (double)page->width * page->height * page->channels;
    return planes >= 1 ? (size_t)MIN(planes, MOST_PAGES + 1) : 0;
}

/* ImageJ, MetaMorph and tifffile can store planes end to end with no directories of their own. */
static int add_implied_pages(struct tiff_reader *tiff, size_t count)
{
    struct file *file = &tiff->reader->file;
    const struct tiff_layout first = tiff->layouts[0];
    const uint64_t plane = (uint64_t)chunk_stride(&first) * first.page.height * first.planes;
    bool is_end_to_end = first.start != 0 && !first.mask;
    for (size_t i = 1; i < tiff->count && is_end_to_end; i++)
        is_end_to_end = tiff->layouts[i].start == first.start + i * plane;
    const size_t held = is_end_to_end ? MIN(count, (file->bytes - first.start) / plane) : 0;
    if (held > MOST_PAGES)
        return file_fail(file, "a stack is limited to %d planes; split it", MOST_PAGES);
    if (make_room(tiff, held) != 0)
        return -1;
    for (; tiff->count < held; tiff->count++) {
        tiff->layouts[tiff->count] = first;
        tiff->layouts[tiff->count].is_implied = true;
        tiff->layouts[tiff->count].start += tiff->count * plane;
    }
    if (held < count)
        return file_fail(file,
                         "the metadata promises %zu planes, but the file is truncated or was cut "
                         "from a larger stack; copy or save it again",
                         count);
    return 0;
}

/* Lists the pages as a plain stack. */
static int list_pages(struct tiff_reader *tiff)
{
    struct reader *reader = tiff->reader;
    if (!(tiff->pages = allocate(reader->file.name, tiff->count, sizeof *tiff->pages)))
        return -1;
    bool needs_cache = false;
    for (size_t i = 0; i < tiff->count; i++) {
        struct tiff_layout *layout = &tiff->layouts[i];
        if (tiff_layout_expand_nodata(layout, reader->file.name) != 0)
            return -1;
        needs_cache |= !layout->is_direct || layout->mask;
        struct page *page = &tiff->pages[i];
        *page = layout->page;
        if (i > 0) {
            const bool continues = same_shape(page, page - 1);
            page->series = page[-1].series + !continues;
            page->t = continues ? page[-1].t + 1 : 0;
        }
    }
    /* The other half of the budget is for the same chunks before libtiff has decoded them. */
    if (needs_cache && !(tiff->cache = chunk_cache_new(reader->file.name, reader->memory / 2)))
        return -1;
    return 0;
}

static bool is_from_microscope(TIFF *tiff, const char *description)
{
    const uint32_t tags[] = { TAG_METAMORPH, TAG_STK_PLANES, TAG_LSM, TAG_MICRO_MANAGER };
    const void *unused;
    for (size_t i = 0; i < ARRAY_LEN(tags); i++)
        if (tiff_get_values(tiff, tags[i], &unused))
            return true;
    return imagej_recognises(description) ||
           strncmp(description, "<MetaData>", strlen("<MetaData>")) == 0;
}

static int complete_stack(struct tiff_reader *tiff, struct tiff_stream *stream,
                          const char *description)
{
    const void *unused;
    const size_t stk_planes = tiff_get_values(stream->tiff, TAG_STK_PLANES, &unused);
    if (stk_planes > tiff->count && !tiff->layouts[0].is_direct)
        return file_fail(stream->file, "compressed MetaMorph stacks are not supported; "
                                       "save the stack without compression");
    size_t promised = MAX(stk_planes, tifffile_plane_count(description, &tiff->layouts[0].page));
    if (imagej_recognises(description) && tiff->layouts[0].compression == COMPRESSION_NONE)
        promised = imagej_number(description, "images");
    if (promised > tiff->count)
        return add_implied_pages(tiff, promised);
    /* LSM and NDPI let their 32-bit offsets wrap around. */
    if (!tiff->is_bigtiff && stream->file->bytes > UINT32_MAX)
        return file_fail(stream->file, "a TIFF file past 4 GiB must be BigTIFF or an ImageJ "
                                       "stack; convert it with Bio-Formats");
    return 0;
}

/* For pages that no OME-XML describes. */
static int place_otherwise(struct tiff_reader *tiff, struct tiff_stream *stream, const char *imagej)
{
    const struct file *file = &tiff->reader->file;
    const void *unused;
    const bool fits = imagej_describes(imagej, tiff->pages, tiff->count);
    const bool is_placed = fits && imagej_place_pages(imagej, tiff->pages, tiff->count);
    const bool has_json = tiff_get_values(stream->tiff, TAG_MICRO_MANAGER, &unused) > 0;
    const char *taken = is_placed  ? "placed by its ImageJ description"
                        : has_json ? "placed by Micro-Manager's tags"
                                   : "taken as a plain stack";
    if (tiff->ome && tiff->ome->is_binary_only && tiff->ome->document == tiff->ome->own)
        file_warn(
            file,
            "its OME-XML is in another file, which cannot be read beside it (-v says why), so "
            "its pages are %s; keep the files of a set together",
            taken);
    else if (tiff->ome)
        file_warn(file,
                  "its OME-XML does not describe this file's pages, which are %s; outputs will not "
                  "carry it",
                  taken);
    else if (!fits && imagej_recognises(imagej))
        file_warn(file, "its ImageJ description does not fit its pages, which are %s", taken);
    return has_json && !is_placed ? micro_manager_place_pages(tiff, stream) : 0;
}

/* Applies what the first page, which is the stream's current directory, says of the stack. */
static int find_stack(struct tiff_reader *tiff, struct tiff_stream *stream,
                      const struct metadata *first)
{
    struct reader *reader = tiff->reader;
    const char *second = first->fields[FIELD_SECOND_DESCRIPTION].data;
    const char *ome_xml = first->fields[FIELD_DESCRIPTION].data;
    ome_xml = description_is_ome(ome_xml) ? ome_xml : NULL;
    const char *description = "";
    TIFFGetField(stream->tiff, TIFFTAG_IMAGEDESCRIPTION, &description);
    const char *imagej = imagej_recognises(second) ? second : description;
    reader->info.from_microscope = ome_xml || is_from_microscope(stream->tiff, imagej);
    for (size_t i = 0; i < tiff->count && reader->info.from_microscope; i++)
        tiff_layout_keep_indices(&tiff->layouts[i]);
    if (complete_stack(tiff, stream, description) != 0 || list_pages(tiff) != 0)
        return -1;
    if (ome_xml && !(tiff->ome = ome_place_pages(tiff, ome_xml)))
        return -1;
    return ome_xml && tiff->ome->has_planes ? 0 : place_otherwise(tiff, stream, imagej);
}

/* An acquisition that was aborted may also have its planes end to end behind one directory. */
static int keep_whole_pages(struct tiff_reader *tiff, const char *description)
{
    struct reader *reader = tiff->reader;
    if (imagej_recognises(description) && !tiff->pages)
        add_implied_pages(tiff, imagej_number(description, "images")); /* as many as there are */
    reader->file.has_failed = false;
    tiff_stream_close(tiff->idle); /* libtiff may have stopped in mid-directory */
    tiff->idle = NULL;
    return tiff->pages ? 0 : list_pages(tiff);
}

/* OME-XML has the last word. */
static int describe_series(struct tiff_reader *tiff)
{
    struct reader *reader = tiff->reader;
    int status = reader_set_pages(reader, tiff->pages, tiff->count);
    for (size_t i = 0; i < reader->info.series_count && status == 0; i++) {
        struct series *series = &reader->series[i];
        if (series->page_count == 0)
            continue;
        const struct tiff_layout *layout = &tiff->layouts[series->first_page];
        if (!tiff_layout_is_expanded(layout))
            series_limit_bits(series, layout->bits);
        struct metadata metadata = { 0 };
        if ((status = tiff_page_metadata(reader, series->first_page, &metadata)) == 0)
            status = series_take_metadata(reader->info.name, series, &metadata);
        reader->has_dimap |= metadata.fields[FIELD_DIMAP].data != NULL;
        metadata_free(&metadata);
    }
    return status == 0 && tiff->ome ? ome_describe_series(tiff) : status;
}

static int open_tiff(struct reader *reader)
{
    struct tiff_reader *tiff = reader->state = allocate(reader->file.name, 1, sizeof *tiff);
    if (!tiff)
        return -1;
    tiff->reader = reader;
    pthread_mutex_init(&tiff->lock, NULL);
    struct tiff_stream *stream = tiff->idle =
        tiff_stream_open(&reader->file, TIFF_READ_MODE, false);
    if (!stream)
        return -1;
    tiff->is_big_endian = TIFFIsBigEndian(stream->tiff);
    tiff->is_swapped = TIFFIsByteSwapped(stream->tiff);
    tiff->is_bigtiff = TIFFIsBigTIFF(stream->tiff);

    struct metadata first = { 0 };
    int status = -1;
    if (walk_directories(tiff, stream, &first) == 0 &&
        tiff_stream_select(stream, tiff->layouts[0].directory) == 0)
        status = find_stack(tiff, stream, &first);
    if (status != 0 && reader->may_be_partial && tiff->count > 0)
        status = keep_whole_pages(tiff, first.fields[FIELD_DESCRIPTION].data);
    metadata_free(&first);
    return status == 0 ? describe_series(tiff) : -1;
}

/* The header, the directories and their values. */
static int list_metadata(struct reader *reader, struct bytes *extents)
{
    const struct tiff_reader *tiff = reader->state;
    struct file *file = &reader->file;
    put_bytes(extents, &(struct extent){ 0, tiff->is_bigtiff ? 16 : 8 }, sizeof(struct extent));
    uint64_t directory = tiff->first_directory;
    int status = micro_manager_list_header(extents, tiff);
    for (size_t i = 0; i < tiff->directory_count && status == 0; i++) {
        struct tiff_entries entries = { .is_big_endian = tiff->is_big_endian,
                                        .is_bigtiff = tiff->is_bigtiff };
        status = tiff_entries_load(file, directory, &entries);
        put_bytes(extents, &(struct extent){ directory, tiff_entries_bytes(&entries) },
                  sizeof(struct extent));
        for (size_t k = 0; k < entries.count; k++) {
            const struct tiff_entry *entry = &entries.items[k];
            if (!entry->is_inline && entry->place < file->bytes &&
                entry->bytes <= file->bytes - entry->place)
                put_bytes(extents, &(struct extent){ entry->place, entry->bytes },
                          sizeof(struct extent));
        }
        free(entries.items);
        directory = entries.next;
    }
    return status;
}

static void close_tiff(void *state)
{
    struct tiff_reader *tiff = state;
    while (tiff->idle) {
        struct tiff_stream *stream = tiff->idle;
        tiff->idle = stream->next_idle;
        tiff_stream_close(stream);
    }
    for (size_t i = 0; i < tiff->count; i++)
        tiff_layout_free(&tiff->layouts[i]);
    ome_free(tiff->ome);
    chunk_cache_free(tiff->cache);
    pthread_mutex_destroy(&tiff->lock);
    free(tiff->layouts);
    free(tiff->pages);
    free(tiff);
}

const struct reader_backend tiff_reader_backend = { .open = open_tiff,
                                                    .read = tiff_read_samples,
                                                    .read_mask = tiff_read_mask,
                                                    .metadata = tiff_page_metadata,
                                                    .list_metadata = list_metadata,
                                                    .close = close_tiff };

struct tiff_reader *tiff_reader_of(const struct reader *reader)
{
    return reader && reader->backend == &tiff_reader_backend ? reader->state : NULL;
}
