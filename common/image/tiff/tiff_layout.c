/* tiff_layout.c: reads and checks the tags that say how a directory's pixels are stored. */
#include "tiff_layout.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int tiff_sample_format(enum sample_type type)
{
    const struct sample_info *info = &sample_info[type];
    if (info->is_complex)
        return info->is_integer ? SAMPLEFORMAT_COMPLEXINT : SAMPLEFORMAT_COMPLEXIEEEFP;
    if (!info->is_integer)
        return SAMPLEFORMAT_IEEEFP;
    return info->lowest < 0 ? SAMPLEFORMAT_INT : SAMPLEFORMAT_UINT;
}

bool tiff_keeps_compression(int compression)
{
    return compression == COMPRESSION_NONE || compression == COMPRESSION_ADOBE_DEFLATE ||
           compression == COMPRESSION_LZW || compression == COMPRESSION_PACKBITS ||
           compression == COMPRESSION_ZSTD || compression == COMPRESSION_LZMA;
}

static uint16_t short_tag(TIFF *tiff, uint32_t tag, uint16_t otherwise)
{
    TIFFGetField(tiff, tag, &otherwise);
    return otherwise;
}

static int find_type(struct tiff_stream *stream, struct tiff_layout *layout)
{
    int format = short_tag(stream->tiff, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT);
    if (format == SAMPLEFORMAT_VOID)
        format = SAMPLEFORMAT_UINT;
    const int bits = layout->bits = short_tag(stream->tiff, TIFFTAG_BITSPERSAMPLE, 1);
    const size_t held = format == SAMPLEFORMAT_UINT && bits < 16 ? ROUND_UP(bits, 8) : bits;
    for (enum sample_type type = 0; type < SAMPLE_TYPES; type++)
        if (tiff_sample_format(type) == format && sample_info[type].bytes * 8 == held) {
            layout->page.type = type;
            return 0;
        }
    return file_fail(stream->file,
                     "%d-bit samples of TIFF sample format %d are not supported; "
                     "convert them to 32-bit float",
                     bits, format);
}

static int load_palette(struct tiff_stream *stream, struct tiff_layout *layout)
{
    const uint16_t *map[3];
    if (layout->page.channels != 1 || layout->bits > 16 ||
        !TIFFGetField(stream->tiff, TIFFTAG_COLORMAP, &map[0], &map[1], &map[2]))
        return file_fail(stream->file, "this kind of palette is not supported; convert it to RGB");
    const size_t count = (size_t)1 << layout->bits;
    if (!(layout->palette = allocate(stream->file->name, count, sizeof *layout->palette)))
        return -1;
    int shift = 0; /* some programs store 8-bit entries */
    for (size_t i = 0; i < count; i++)
        if ((map[0][i] | map[1][i] | map[2][i]) > UINT8_MAX)
            shift = 8;
    for (size_t i = 0; i < count; i++)
        for (int c = 0; c < 3; c++)
            layout->palette[i][c] = map[c][i] >> shift;
    layout->page.channels = 3;
    layout->page.type = SAMPLE_U8;
    return 0;
}

static int find_colours(struct tiff_stream *stream, struct tiff_layout *layout)
{
    struct page *page = &layout->page;
    const int stored = short_tag(stream->tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    layout->colours = tiff_colour_model(stored);
    switch (stored) {
    case PHOTOMETRIC_PALETTE:
        layout->colours = COLOURS_PLAIN;
        page->is_rgb = true;
        return load_palette(stream, layout);
    case PHOTOMETRIC_YCBCR:
        layout->is_ycbcr =
            page->channels >= 3 && (layout->compression != COMPRESSION_JPEG || layout->planes > 1);
        if (layout->is_ycbcr && (page->channels != 3 || layout->bits != 8))
            break;
        if (layout->is_ycbcr) {
            layout->planes = 1;
            layout->samples = 3;
        }
        /* fall through */
    case PHOTOMETRIC_RGB:
        page->is_rgb = page->channels >= 3;
        return 0;
    case PHOTOMETRIC_MINISWHITE:
    case PHOTOMETRIC_MINISBLACK:
    case PHOTOMETRIC_MASK:
    case PHOTOMETRIC_SEPARATED:
        return 0;
    default:
        break;
    }
    return file_fail(stream->file,
                     "this colour space (TIFF photometric interpretation %d) is not supported; "
                     "convert the image to RGB or grey",
                     stored);
}

static int find_meanings(struct tiff_stream *stream, struct page *page)
{
    uint16_t extra_count = 0;
    const uint16_t *extras;
    TIFFGetField(stream->tiff, TIFFTAG_EXTRASAMPLES, &extra_count, &extras);
    page->alpha = -1;
    for (int i = extra_count - 1; i >= 0 && extra_count < page->channels; i--)
        if (extras[i] != EXTRASAMPLE_UNSPECIFIED)
            page->alpha = page->channels - extra_count + i;
    page->is_premultiplied =
        page->alpha >= 0 &&
        extras[page->alpha - page->channels + extra_count] == EXTRASAMPLE_ASSOCALPHA;

    struct metadata metadata = { 0 };
    const int status = tiff_get_field(stream, &metadata, FIELD_GDAL_XML) == 0
                           ? tiff_get_field(stream, &metadata, FIELD_GDAL_NODATA)
                           : -1;
    page->is_iq = !sample_info[page->type].is_complex &&
                  gdal_names_iq_bands(metadata.fields[FIELD_GDAL_XML].data, page->channels);
    const char *nodata = metadata.fields[FIELD_GDAL_NODATA].data;
    if (nodata)
        gdal_take_nodata(page, nodata);
    metadata_free(&metadata);
    return status;
}

static int find_sizes(struct reader *reader, TIFF *tiff, struct tiff_layout *layout)
{
    uint32_t width = 0, height = 0, depth = 1;
    TIFFGetField(tiff, TIFFTAG_IMAGEWIDTH, &width);
    TIFFGetField(tiff, TIFFTAG_IMAGELENGTH, &height);
    TIFFGetField(tiff, TIFFTAG_IMAGEDEPTH, &depth);
    if (depth > 1)
        return file_fail(&reader->file, "volumes in one TIFF directory are not supported; "
                                        "save the image with one page for each slice");
    uint32_t chunk_width = width, chunk_height = height;
    layout->is_tiled = TIFFIsTiled(tiff);
    if (layout->is_tiled) {
        TIFFGetField(tiff, TIFFTAG_TILEWIDTH, &chunk_width);
        TIFFGetField(tiff, TIFFTAG_TILELENGTH, &chunk_height);
    } else {
        TIFFGetField(tiff, TIFFTAG_ROWSPERSTRIP, &chunk_height);
        chunk_height = MIN(chunk_height, height);
    }
    if (reader_check_size(reader, width, height, pixel_bytes(&layout->page)) != 0 ||
        reader_check_size(reader, chunk_width, chunk_height, pixel_bytes(&layout->page)) != 0)
        return -1;
    layout->page.width = (int)width;
    layout->page.height = (int)height;
    layout->chunk_width = (int)chunk_width;
    layout->chunk_height = (int)chunk_height;
    return 0;
}

/* The fewest bytes that could hold a chunk, so that a false size is refused before any work. */
static uint64_t fewest_bytes(const struct tiff_layout *layout, size_t index)
{
    const uint64_t bytes = (uint64_t)chunk_rows(layout, index) * chunk_stride(layout);
    switch (layout->is_ycbcr ? 0 : layout->compression) {
    case COMPRESSION_NONE:
        return bytes;
    case COMPRESSION_PACKBITS:      /* at best 128 bytes from 2 */
    case COMPRESSION_ADOBE_DEFLATE: /* 258 bytes from 2 bits */
    case COMPRESSION_DEFLATE:
    case COMPRESSION_LZW: /* under 4096 bytes from 12 bits */
        return DIV_UP(bytes, 4096);
    case COMPRESSION_ZSTD: /* 128 KiB from 4 bytes */
    case COMPRESSION_LZMA:
        return DIV_UP(bytes, 32768);
    default:
        return 1;
    }
}

/* libtiff pads a short list of offsets with zeros, which look like the gaps of a sparse file. */
static int check_gaps(struct tiff_stream *stream, const struct tiff_layout *layout, size_t count)
{
    struct tiff_entries entries;
    const int status = tiff_get_entries(stream, layout->directory, &entries);
    const struct tiff_entry *list =
        tiff_entry_find(&entries, layout->is_tiled ? TIFFTAG_TILEOFFSETS : TIFFTAG_STRIPOFFSETS);
    const bool is_complete = list && list->count >= count;
    free(entries.items);
    return status == 0 && !is_complete ? file_damaged(stream->file, "strips or tiles are missing")
                                       : status;
}

static int find_chunks(struct tiff_stream *stream, struct tiff_layout *layout)
{
    struct file *file = stream->file;
    TIFF *tiff = stream->tiff;
    const size_t count = chunks_in_plane(layout) * layout->planes;
    if (count > file->bytes / 2) /* each has an offset in the file */
        return file_truncated(file);
    if (!(layout->offsets = allocate(file->name, count, sizeof *layout->offsets)))
        return -1;
    bool is_sparse = false, is_one_piece = layout->is_direct && !layout->is_tiled;
    for (size_t i = 0; i < count; i++) {
        int no_offset, no_size;
        const uint64_t offset = layout->offsets[i] =
            TIFFGetStrileOffsetWithErr(tiff, i, &no_offset);
        const uint64_t bytes = TIFFGetStrileByteCountWithErr(tiff, i, &no_size);
        if (no_offset || no_size || (offset == 0 && bytes != 0))
            return file_damaged(file, "strips or tiles are missing");
        is_sparse |= offset == 0;
        if (offset == 0)
            continue;
        const uint64_t fewest = fewest_bytes(layout, i);
        const uint64_t needed = layout->is_direct ? fewest : bytes;
        if (offset > file->bytes || needed > file->bytes - offset)
            return file_truncated(file);
        if (bytes < fewest)
            return file_damaged(file, "a strip or tile is too short for its pixels");
        if (is_one_piece && i > 0)
            is_one_piece = offset == layout->offsets[i - 1] + fewest_bytes(layout, i - 1);
    }
    if (is_sparse)
        return check_gaps(stream, layout, count);
    if (layout->is_direct && !is_one_piece)
        return 0;
    if (is_one_piece) {
        layout->start = layout->offsets[0];
        layout->chunk_height = layout->page.height;
    }
    free(layout->offsets);
    layout->offsets = NULL;
    return 0;
}

int tiff_layout_load(struct reader *reader, struct tiff_stream *stream, struct tiff_layout *layout)
{
    TIFF *tiff = stream->tiff;
    layout->directory = TIFFCurrentDirOffset(tiff);
    layout->compression = short_tag(tiff, TIFFTAG_COMPRESSION, COMPRESSION_NONE);
    if (!TIFFIsCODECConfigured(layout->compression))
        return file_fail(stream->file,
                         "libtiff cannot decode TIFF compression %d; save the file with deflate",
                         layout->compression);
    /* Under a codec that has no predictor, libtiff holds the tag in another form. */
    const TIFFField *predictor = TIFFFindField(tiff, TIFFTAG_PREDICTOR, TIFF_ANY);
    layout->predictor = predictor && !TIFFFieldPassCount(predictor)
                            ? short_tag(tiff, TIFFTAG_PREDICTOR, PREDICTOR_NONE)
                            : PREDICTOR_NONE;
    const int channels = layout->page.channels = short_tag(tiff, TIFFTAG_SAMPLESPERPIXEL, 1);
    const bool is_planar = short_tag(tiff, TIFFTAG_PLANARCONFIG, 0) == PLANARCONFIG_SEPARATE;
    layout->planes = is_planar ? channels : 1;
    layout->samples = is_planar ? 1 : channels;
    if (find_type(stream, layout) != 0 || find_colours(stream, layout) != 0 ||
        find_sizes(reader, tiff, layout) != 0 || find_meanings(stream, &layout->page) != 0)
        return -1;
    layout->is_reversed = short_tag(tiff, TIFFTAG_FILLORDER, 0) == FILLORDER_LSB2MSB;
    layout->is_direct =
        layout->compression == COMPRESSION_NONE && !layout->is_ycbcr && !layout->is_reversed;
    return find_chunks(stream, layout);
}

void tiff_layout_keep_indices(struct tiff_layout *layout)
{
    /* The mean step between neighbours is 1 at most in a ramp and 85 among random colours. */
    enum { COLOURS = 256, STEEPEST = 16 };
    if (!layout->palette || layout->bits != 8)
        return;
    int steps = 0;
    for (int i = 1; i < COLOURS; i++)
        for (int c = 0; c < 3; c++)
            steps += abs(layout->palette[i][c] - layout->palette[i - 1][c]);
    if (steps > STEEPEST * 3 * COLOURS)
        return;
    free(layout->palette);
    layout->palette = NULL;
    layout->colours = COLOURS_LOOKUP;
    layout->page.channels = 1;
    layout->page.is_rgb = false;
}

int tiff_layout_expand_nodata(struct tiff_layout *layout, const char *name)
{
    struct page *page = &layout->page;
    if (!page->has_nodata || !tiff_layout_is_expanded(layout))
        return 0;
    const double stored = page->nodata;
    const bool can_occur = stored >= 0 && stored < 1 << layout->bits && stored == floor(stored);
    page->has_nodata = can_occur && !layout->palette;
    page->nodata = page->has_nodata ? stored * sample_scale(layout) : 0;
    if (!can_occur || !layout->palette)
        return 0;
    struct tiff_layout *mask = allocate(name, 1, sizeof *mask);
    if (!mask)
        return -1;
    layout->gap_index = (unsigned)stored;
    *mask = *layout;
    mask->page = (struct page){ page->width, page->height, 1, SAMPLE_U8, .alpha = -1 };
    mask->is_index_mask = true;
    layout->mask = mask;
    page->has_mask = true;
    return 0;
}

/* tifffile reshapes the samples to the JSON in the description. */
static void revise_tifffile(const struct tiff_layout *layout, struct metadata *metadata)
{
    static const char old[] = "\"truncated\": true", new[] = "\"truncated\":false";
    char *description = metadata->fields[FIELD_DESCRIPTION].data;
    if (!description || *description != '{' || !strstr(description, "\"shape\":"))
        return;
    char *flag = strstr(description, old);
    if (flag)
        memcpy(flag, new, sizeof new - 1);
    if (layout->palette || layout->is_ycbcr)
        metadata_drop(metadata, FIELD_DESCRIPTION);
}

int tiff_layout_revise(const struct tiff_layout *layout, const char *name,
                       struct metadata *metadata)
{
    revise_tifffile(layout, metadata);
    if (layout->palette)
        metadata_drop(metadata, FIELD_LOOKUP_TABLE);
    if (!tiff_layout_is_expanded(layout))
        return 0;
    metadata_drop(metadata, FIELD_GDAL_NODATA);
    if (!layout->page.has_nodata)
        return 0;
    char text[16];
    const int length = snprintf(text, sizeof text, "%g", layout->page.nodata);
    return metadata_append(name, metadata, FIELD_GDAL_NODATA, text, length);
}

static void free_tables(struct tiff_layout *layout)
{
    if (layout->is_implied || layout->is_index_mask) /* these borrow them */
        return;
    free(layout->offsets);
    free(layout->palette);
}

void tiff_layout_free(struct tiff_layout *layout)
{
    free_tables(layout);
    for (struct tiff_layout *mask = layout->mask, *next; mask; mask = next) {
        next = mask->mask;
        free_tables(mask);
        free(mask);
    }
}
