/* tiff_write.c: lays out a TIFF file as a header, all pixels, and then all directories.
 *
 * That order puts uncompressed planes end to end, as ImageJ takes for granted, and leaves the
 * choice of BigTIFF until the size is known. ImageJ cannot read BigTIFF: past 4 GiB it wants one
 * directory in front of the planes, and their number in the description. */
#include "base/parallel_write.h"
#include "image/metadata/imagej.h"
#include "ome.h"
#include "tiff_reader.h"
#include "tiff_writer.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

enum {
    HEADER_BYTES = 16,        /* BigTIFF's; the other is shorter */
    LARGEST_STRIP = 1 << 24,  /* uncompressed, unless ImageJ needs a page in one */
    DIRECTORY_BYTES = 512,    /* generous, for the plain tags of a page */
    METADATA_BYTES = 1 << 24, /* and for ImageJ's labels and overlays */
    TILE_MULTIPLE = 16,
};

uint16_t tiff_choose_compression(const struct writer_plan *plan, const struct tiff_layout *like)
{
    static const uint16_t named[] = { [COMPRESS_NONE] = COMPRESSION_NONE,
                                      [COMPRESS_DEFLATE] = COMPRESSION_ADOBE_DEFLATE,
                                      [COMPRESS_ZSTD] = COMPRESSION_ZSTD,
                                      [COMPRESS_LZW] = COMPRESSION_LZW };
    if (plan->compression != COMPRESS_LIKE_INPUT)
        return named[plan->compression];
    return tiff_keeps_compression(like->compression) ? like->compression
                                                     : COMPRESSION_ADOBE_DEFLATE;
}

/* ImageJ undoes few predictors, so one is used only where the input had it with the same codec and
 * type, or where ImageJ cannot read the codec anyway. */
static uint16_t choose_predictor(const struct tiff_layout *layout, const struct tiff_layout *like)
{
    const struct sample_info *info = &sample_info[layout->page.type];
    if (info->is_complex || layout->bits == 1 || layout->compression == COMPRESSION_NONE ||
        layout->compression == COMPRESSION_PACKBITS)
        return PREDICTOR_NONE;
    const bool same_codec = layout->compression == like->compression ||
                            (layout->compression == COMPRESSION_ADOBE_DEFLATE &&
                             like->compression == COMPRESSION_DEFLATE);
    if (same_codec && layout->page.type == like->page.type)
        return like->predictor == PREDICTOR_HORIZONTAL ||
                       (like->predictor == PREDICTOR_FLOATINGPOINT && !info->is_integer)
                   ? like->predictor
                   : PREDICTOR_NONE;
    if (layout->compression != COMPRESSION_ZSTD)
        return PREDICTOR_NONE;
    return info->is_integer ? PREDICTOR_HORIZONTAL : PREDICTOR_FLOATINGPOINT;
}

/* Completes a layout that has its page, bits and compression, after the input's. */
static int plan_chunks(struct writer *writer, struct tiff_image *image,
                       const struct tiff_layout *like, uint64_t largest_strip)
{
    struct tiff_layout *layout = &image->layout;
    const struct page *page = &layout->page;
    const bool is_plain = layout->compression == COMPRESSION_NONE;
    layout->predictor = choose_predictor(layout, like);
    layout->planes = like->planes > 1 ? page->channels : 1;
    layout->samples = page->channels / layout->planes;
    layout->is_tiled = !is_plain && like->is_tiled && like->chunk_width % TILE_MULTIPLE == 0 &&
                       like->chunk_height % TILE_MULTIPLE == 0 &&
                       like->chunk_height * row_bytes(page) <= 4 * (size_t)LARGEST_STRIP;
    layout->chunk_width = layout->is_tiled ? like->chunk_width : page->width;
    if (layout->is_tiled)
        layout->chunk_height = like->chunk_height;
    else if (is_plain && (uint64_t)chunk_stride(layout) * page->height <= largest_strip)
        layout->chunk_height = page->height;
    else
        layout->chunk_height = (int)MIN(DIV_UP(STRIP_BYTES, row_bytes(page)), (size_t)page->height);
    image->chunks = allocate(writer->file.name, chunks_in_plane(layout) * layout->planes,
                             sizeof *image->chunks);
    return image->chunks ? 0 : -1;
}

static int plan_page(struct writer *writer, size_t index, uint64_t largest_strip)
{
    const struct reader *source = writer->plan.source;
    const struct page *page = &writer->plan.pages[index];
    const bool is_raw = !source || source->info.format == FORMAT_ENVI ||
                        source->info.format == FORMAT_ISCE || source->info.format == FORMAT_DIMAP;
    const struct tiff_layout other = { .compression =
                                           is_raw ? COMPRESSION_NONE : COMPRESSION_ADOBE_DEFLATE };
    const struct tiff_reader *tiff = tiff_reader_of(source);
    const struct tiff_layout *like = tiff ? &tiff->layouts[index] : &other;
    struct tiff_image *image = &((struct tiff_writer *)writer->state)->pages[index];
    image->layout =
        (struct tiff_layout){ .page = *page,
                              .bits = 8 * (int)sample_info[page->type].bytes,
                              .compression = tiff_choose_compression(&writer->plan, like) };
    if (plan_chunks(writer, image, like, largest_strip) != 0)
        return -1;
    if (!source || !source->info.pages[index].has_mask || writer->has_mask_beside ||
        !(source->backend->read_mask || source->overlay))
        return 0;
    const struct tiff_layout plain_mask = { .page = { .channels = 1, .alpha = -1 }, .bits = 1 };
    const struct tiff_layout *like_mask = like->mask ? like->mask : &plain_mask;
    if (!(image->mask = allocate(writer->file.name, 1, sizeof *image->mask)))
        return -1;
    image->mask->layout = (struct tiff_layout){ .page = like_mask->page,
                                                .bits = like_mask->bits == 1 ? 1 : 8,
                                                .compression = COMPRESSION_ADOBE_DEFLATE };
    image->mask->layout.page.width = page->width;
    image->mask->layout.page.height = page->height;
    return plan_chunks(writer, image->mask, like_mask, 0);
}

/* Gives the uncompressed pages their places, end to end from `start`. */
static void place_plain_pages(struct writer *writer, uint64_t start)
{
    const struct tiff_writer *tiff = writer->state;
    writer->file.bytes = start;
    for (const struct tiff_image *image = tiff->pages; image < tiff->pages + tiff->count; image++) {
        const struct tiff_layout *layout = &image->layout;
        if (layout->compression != COMPRESSION_NONE)
            continue;
        for (size_t i = 0; i < chunks_in_plane(layout) * layout->planes; i++) {
            const uint64_t bytes = (uint64_t)chunk_rows(layout, i) * chunk_stride(layout);
            image->chunks[i] = (struct extent){ writer->file.bytes, bytes };
            writer->file.bytes += bytes;
        }
    }
}

int tiff_writer_metadata(struct writer *writer, size_t page, struct metadata *metadata)
{
    const struct writer_plan *plan = &writer->plan;
    const struct tiff_reader *source = tiff_reader_of(plan->source);
    const bool rewrites_ome =
        page == 0 && plan->history && source && source->ome && source->ome->has_planes;
    if (writer_source_metadata(writer, page, metadata) != 0 ||
        (rewrites_ome && ome_rewrite(plan, metadata) != 0) ||
        writer_revise_metadata(writer, page, metadata) != 0)
        return -1;
    const bool is_from_store = plan->source && plan->source->info.format == FORMAT_ZARR;
    const bool lacks_ome = page == 0 &&
                           (is_from_store || (plan->path && ome_is_named(plan->path))) &&
                           !description_is_ome(metadata->fields[FIELD_DESCRIPTION].data);
    return lacks_ome ? ome_create(writer, metadata) : 0;
}

static bool put_directory(struct tiff_stream *stream, const struct tiff_image *image,
                          const struct metadata *metadata)
{
    TIFF *tiff = stream->tiff;
    const struct tiff_layout *layout = &image->layout;
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, layout->page.width);
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, layout->page.height);
    TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, layout->page.channels);
    TIFFSetField(tiff, TIFFTAG_PLANARCONFIG,
                 layout->planes > 1 ? PLANARCONFIG_SEPARATE : PLANARCONFIG_CONTIG);
    if (layout->is_tiled)
        TIFFSetField(tiff, TIFFTAG_TILEWIDTH, layout->chunk_width);
    TIFFSetField(tiff, layout->is_tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP,
                 layout->chunk_height);

    /* The chunks are in the file already, so their places go straight into libtiff's tables. */
    uint64_t *offsets, *sizes;
    if (!tiff_set_coding(tiff, layout) || !tiff_set_metadata(stream, &layout->page, metadata) ||
        !TIFFWriteCheck(tiff, layout->is_tiled, "TIFF") ||
        !TIFFGetField(tiff, TIFFTAG_STRIPOFFSETS, &offsets) ||
        !TIFFGetField(tiff, TIFFTAG_STRIPBYTECOUNTS, &sizes))
        return false;
    for (size_t i = 0; i < chunks_in_plane(layout) * layout->planes; i++) {
        offsets[i] = image->chunks[i].offset;
        sizes[i] = image->chunks[i].bytes;
    }
    return tiff_write_directory(stream, metadata);
}

/* Makes the description one from which ImageJ learns the number of planes. */
static int count_planes_for_imagej(struct writer *writer, struct metadata *metadata)
{
    const char *old = metadata->fields[FIELD_DESCRIPTION].data;
    if (imagej_recognises(old) && imagej_number(old, "images") > 0)
        return 0;
    /* JSON would make tifffile take the file for one of its own, and stop at the first page. */
    const size_t count = writer->plan.page_count;
    char *text = allocate_text("ImageJ=1.53t\nimages=%zu\nframes=%zu\n%s", count, count,
                               old && *old != '{' ? old : "");
    metadata_drop(metadata, FIELD_DESCRIPTION);
    const int status =
        text ? metadata_append(writer->file.name, metadata, FIELD_DESCRIPTION, text, strlen(text))
             : -1;
    free(text);
    return status;
}

enum { TOO_LARGE = 1 };

static int put_page_directories(struct writer *writer, struct tiff_stream *stream, size_t page)
{
    const struct tiff_writer *tiff = writer->state;
    const struct tiff_image *image = &tiff->pages[page];
    const struct metadata of_mask = { .colours = COLOURS_MASK };
    struct metadata metadata;
    int status = tiff_writer_metadata(writer, page, &metadata);
    if (status == 0 && tiff->is_one_directory)
        status = count_planes_for_imagej(writer, &metadata);
    if (status == 0 &&
        (!put_directory(stream, image, &metadata) ||
         (image->mask && !(TIFFSetField(stream->tiff, TIFFTAG_SUBFILETYPE, FILETYPE_MASK) &&
                           put_directory(stream, image->mask, &of_mask))) ||
         (!TIFFIsBigTIFF(stream->tiff) && stream->end > UINT32_MAX)))
        status = TOO_LARGE;
    metadata_free(&metadata);
    return status;
}

/* Writes the header, and the directories from *end on. Classic TIFF may prove TOO_LARGE. */
static int put_directories(struct writer *writer, bool is_bigtiff, uint64_t *end)
{
    const struct tiff_writer *tiff = writer->state;
    const char mode[] = { 'w', tiff->is_big_endian ? 'b' : 'l', is_bigtiff ? '8' : '4', 0 };
    struct tiff_stream *stream = tiff_stream_open(&writer->file, mode, false);
    if (!stream)
        return -1;
    stream->end = *end;
    int status = 0;
    for (size_t page = 0; page < (tiff->is_one_directory ? 1 : tiff->count) && status == 0; page++)
        status = put_page_directories(writer, stream, page);
    if (status == TOO_LARGE && (is_bigtiff || tiff->is_one_directory || writer->file.has_failed))
        status = file_fail(&writer->file, "cannot write a TIFF directory: %s", stream->problem);
    *end = stream->end;
    tiff_stream_close(stream);
    return status;
}

/* Whether ImageJ could open the source, and one directory can stand for all pages. */
static bool suits_imagej(const struct writer *writer, const struct metadata *first)
{
    const struct tiff_writer *tiff = writer->state;
    const struct tiff_reader *source = tiff_reader_of(writer->plan.source);
    const struct page *page = writer->plan.pages;
    if (!source || source->is_bigtiff || source->ome ||
        description_is_ome(first->fields[FIELD_DESCRIPTION].data) ||
        metadata_is_georeferenced(first) || source->layouts->is_tiled ||
        sample_info[page->type].is_complex || page->type == SAMPLE_F16 ||
        (page->channels > 1 && !page->is_rgb) ||
        (uint64_t)row_bytes(page) * page->height > INT32_MAX)
        return false;
    for (size_t i = 0; i < tiff->count; i++) {
        const struct tiff_image *image = &tiff->pages[i];
        if (!same_shape(&image->layout.page, page) || image->mask ||
            image->layout.planes != tiff->pages->layout.planes ||
            image->layout.compression != COMPRESSION_NONE)
            return false;
    }
    return true;
}

static int plan_file(struct writer *writer, const struct metadata *first)
{
    struct tiff_writer *tiff = writer->state;
    /* In a stack that it takes to be contiguous, ImageJ reads further strips from the first page.
     */
    const bool is_imagej = imagej_recognises(first->fields[FIELD_DESCRIPTION].data);
    const uint64_t largest_strip = is_imagej || tiff->count > 1 ? INT32_MAX : LARGEST_STRIP;
    for (size_t i = 0; i < tiff->count; i++)
        if (plan_page(writer, i, largest_strip) != 0)
            return -1;
    place_plain_pages(writer, tiff->header_bytes);
    const bool is_long = tiff->count > MOST_DIRECTORIES;
    const bool is_large =
        writer->file.bytes + (uint64_t)tiff->count * DIRECTORY_BYTES + METADATA_BYTES > UINT32_MAX;
    tiff->is_one_directory = (is_long || is_large) && suits_imagej(writer, first);
    if (is_long && !tiff->is_one_directory)
        return file_fail(&writer->file,
                         "only a plain, uncompressed stack can have over %d pages; split it",
                         MOST_DIRECTORIES);
    if (!tiff->is_one_directory)
        return 0;
    if (!is_imagej)
        warn_user(writer->file.name,
                  "this long stack takes ImageJ's form, of which GDAL and libtiff see only the "
                  "first page%s",
                  is_long ? "" : "; --compress avoids that");
    uint64_t end = tiff->header_bytes; /* a first writing shows the directory's size */
    if (put_directories(writer, false, &end) != 0)
        return -1;
    place_plain_pages(writer, ROUND_UP(end, HEADER_BYTES));
    return 0;
}

struct tiff_writer *tiff_writer_new(struct writer *writer, const struct strip_coder *coder)
{
    const struct writer_plan *plan = &writer->plan;
    struct tiff_writer *tiff = writer->state =
        allocate(plan->name, 1, sizeof *tiff + plan->page_count * sizeof *tiff->pages);
    if (!tiff)
        return NULL;
    tiff->count = plan->page_count;
    tiff->strips = strip_queue_open(plan->name, coder, writer, writer->threads, plan->memory);
    return tiff->strips ? tiff : NULL;
}

static int put_all_directories(struct writer *writer)
{
    const struct tiff_writer *tiff = writer->state;
    uint64_t end = tiff->is_one_directory ? tiff->header_bytes : writer->file.bytes;
    const int status = end < UINT32_MAX ? put_directories(writer, false, &end) : TOO_LARGE;
    if (status != TOO_LARGE)
        return status;
    explain(writer->file.name, "past 4 GiB, so written as BigTIFF");
    end = writer->file.bytes;
    return put_directories(writer, true, &end);
}

/* Whether the file holds the rows end to end in the order of their arrival, so that the directories
 * are known before the pixels. They must come last, or a failed run would send a valid file. */
static bool can_stream(const struct tiff_writer *tiff)
{
    for (const struct tiff_image *image = tiff->pages; image < tiff->pages + tiff->count; image++)
        if (image->layout.compression != COMPRESSION_NONE || image->layout.planes > 1 ||
            image->mask)
            return false;
    return !tiff->is_one_directory;
}

static int start_stream(struct writer *writer)
{
    const size_t bytes = ((const struct tiff_writer *)writer->state)->header_bytes;
    void *header = allocate(writer->file.name, bytes, 1);
    const bool has_failed = !header || put_all_directories(writer) ||
                            file_read_at(&writer->file, header, bytes, 0) ||
                            file_append(writer->plan.stream, header, bytes);
    free(header);
    return has_failed ? -1 : 0;
}

static int open_tiff(struct writer *writer)
{
    static const struct strip_coder coder = { tiff_compress_chunk, tiff_store_chunk };
    const struct tiff_reader *source = tiff_reader_of(writer->plan.source);
    struct tiff_writer *tiff = tiff_writer_new(writer, &coder);
    if (!tiff)
        return -1;
    tiff->is_big_endian = source && source->is_big_endian;
    uint64_t end = HEADER_BYTES;
    if (source && writer->plan.history &&
        micro_manager_copy_header(&writer->file, source, &end) != 0)
        return -1;
    tiff->header_bytes = ROUND_UP(end, HEADER_BYTES);
    struct metadata first;
    const int status =
        tiff_writer_metadata(writer, 0, &first) == 0 ? plan_file(writer, &first) : -1;
    metadata_free(&first);
    tiff->is_streamed = status == 0 && writer->plan.stream && can_stream(tiff);
    return status;
}

static int append(struct writer *writer, uint8_t *samples, size_t rows)
{
    struct tiff_writer *tiff = writer->state;
    struct tiff_image *image = &tiff->pages[writer->page];
    if (tiff->is_streamed && writer->page == 0 && writer->row == 0 && start_stream(writer) != 0)
        return -1;
    return image->layout.compression == COMPRESSION_NONE
               ? tiff_put_plain(writer, image, samples, writer->row, rows)
               : tiff_queue_rows(writer, image, samples, writer->row, rows);
}

static int nearest_source(int i, int from, int to)
{
    return (int)((2L * i + 1) * from / (2L * to));
}

/* Fills `region` of a mask that is at least as large as its source, from the nearest pixels. */
static int read_enlarged_mask(struct reader *source, size_t page, const struct page *to,
                              struct region region, uint8_t *rows)
{
    const struct page *from = &source->info.pages[page];
    const int top = nearest_source(region.y, from->height, to->height);
    const int bottom = nearest_source(region.y + region.height - 1, from->height, to->height) + 1;
    if (reader_read_mask(source, page, (struct region){ 0, top, from->width, bottom - top },
                         rows) != 0)
        return -1;
    if (from->width == to->width && from->height == to->height)
        return 0;
    for (int y = region.height - 1; y >= 0; y--) { /* backwards, so that it can be done in place */
        const uint8_t *row =
            rows +
            (size_t)(nearest_source(region.y + y, from->height, to->height) - top) * from->width;
        for (int x = to->width - 1; x >= 0; x--)
            rows[(size_t)y * to->width + x] = row[nearest_source(x, from->width, to->width)];
    }
    return 0;
}

static int copy_mask(struct writer *writer, size_t page, struct tiff_image *mask)
{
    const struct page *shape = &mask->layout.page;
    const int step = mask->layout.chunk_height;
    uint8_t *rows = allocate(writer->file.name, step, shape->width);
    int status = rows ? 0 : -1;
    for (int y = 0; y < shape->height && status == 0; y += step) {
        const struct region region = { 0, y, shape->width, MIN(step, shape->height - y) };
        if ((status = read_enlarged_mask(writer->plan.source, page, shape, region, rows)) == 0)
            status = tiff_queue_rows(writer, mask, rows, y, region.height);
    }
    free(rows);
    return status;
}

static int finish(struct writer *writer)
{
    const struct tiff_writer *tiff = writer->state;
    for (size_t i = 0; i < tiff->count; i++)
        if (tiff->pages[i].mask && copy_mask(writer, i, tiff->pages[i].mask) != 0)
            return -1;
    if (strip_queue_drain(tiff->strips) != 0)
        return -1;
    return tiff->is_streamed ? 0 : put_all_directories(writer);
}

static void close_tiff(void *state)
{
    struct tiff_writer *tiff = state;
    strip_queue_close(tiff->strips);
    for (struct tiff_image *image = tiff->pages; image < tiff->pages + tiff->count; image++) {
        if (image->mask)
            free(image->mask->chunks);
        free(image->mask);
        free(image->chunks);
    }
    free(tiff);
}

const struct writer_backend tiff_writer_backend = { open_tiff, append, finish, close_tiff };
