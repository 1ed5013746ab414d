/* png_load.c: decodes a PNG file once, to memory or past the budget to a temporary file.
 *
 * libpng reads the metadata. The pixels go to png_inflate(), and libpng is shown an empty stream in
 * their place. */
#include "base/util.h"
#include "image/metadata/exif.h"
#include "image/metadata/series.h"
#include "png_chunks.h"
#include "png_inflate.h"

#include <fnmatch.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>

enum {
    BUFFER_BYTES = 1 << 18,
    DEFLATE_BEST_RATIO = 1032, /* a match of 258 bytes takes at least two bits */
};

struct decoder {
    struct reader *reader;
    struct decoded_image *image;
    png_structp png;
    png_infop info;
    struct png_coding coding;
    int texts_seen;
    size_t text_bytes; /* in those, inflated */
    uint64_t offset;   /* in the file, of the byte after the buffer */
    size_t used, filled;
    uint8_t buffer[BUFFER_BYTES];
};

static void on_error(png_structp png, const char *message)
{
    struct decoder *decoder = png_get_error_ptr(png);
    file_damaged(&decoder->reader->file, message);
    png_longjmp(png, 1);
}

static void on_warning(png_structp png, const char *message)
{
    /* libpng only warns of metadata that it leaves out, as "TYPE: cause". */
    struct decoder *decoder = png_get_error_ptr(png);
    struct file *file = &decoder->reader->file;
    if (fnmatch("[iz]TXt: truncated", message, 0) == 0 ||
        strstr(message, "exceeds application limits"))
        metadata_fail_too_large(file);
    else if (strstr(message, "memory"))
        file_fail(file, "out of memory for the metadata");
    else if (fnmatch("@(tEXt|[iz]TXt|iCCP): *", message, FNM_EXTMATCH) == 0)
        file_warn(file, "its metadata has a flaw (%s), so a TIFF may get less of it", message);
    if (file->has_failed)
        png_longjmp(png, 1);
}

/* libpng's limit is for each chunk, so it is lowered by the texts that have been read. */
static void limit_next_chunk(struct decoder *decoder)
{
    png_textp texts;
    const int count = png_get_text(decoder->png, decoder->info, &texts, NULL);
    for (; decoder->texts_seen < count; decoder->texts_seen++)
        decoder->text_bytes += strlen(texts[decoder->texts_seen].text);
    png_set_chunk_malloc_max(decoder->png, /* 0 would lift the limit */
                             MOST_METADATA_BYTES -
                                 MIN(decoder->text_bytes, MOST_METADATA_BYTES - 1));
}

static int refill(struct decoder *decoder)
{
    static const char empty_data[] = "\0\0\0\x08IDAT\x78\x9c\x03\0\0\0\0\x01\x48\x06\x89\xd2";
    struct file *file = &decoder->reader->file;
    const uint64_t start = decoder->offset, data = decoder->coding.data.offset;
    decoder->used = 0;
    if (start == data && decoder->coding.data.bytes > 0) {
        decoder->filled = sizeof empty_data - 1;
        decoder->offset += decoder->coding.data.bytes;
        memcpy(decoder->buffer, empty_data, decoder->filled);
        return 0;
    }
    decoder->filled = MAX(1, MIN(BUFFER_BYTES, (start < data ? data : file->bytes) - start));
    decoder->offset += decoder->filled;
    return file_read_at(file, decoder->buffer, decoder->filled, start);
}

static void supply(png_structp png, uint8_t *to, size_t bytes)
{
    struct decoder *decoder = png_get_io_ptr(png);
    limit_next_chunk(decoder);
    while (bytes > 0) {
        if (decoder->used == decoder->filled && refill(decoder) != 0)
            png_longjmp(png, 1);
        const size_t part = MIN(bytes, decoder->filled - decoder->used);
        to = mempcpy(to, decoder->buffer + decoder->used, part);
        decoder->used += part;
        bytes -= part;
    }
}

/* Colours that a palette lacks are black. */
static void take_palette(struct decoder *decoder, const uint8_t *alphas, int alpha_count)
{
    png_colorp palette = NULL;
    int count = 0;
    png_get_PLTE(decoder->png, decoder->info, &palette, &count);
    for (int i = 0; i < count; i++)
        memcpy(decoder->coding.table[i], &palette[i], sizeof *palette);
    for (int i = 0; i <= UINT8_MAX; i++)
        decoder->coding.table[i][3] = i < alpha_count ? alphas[i] : UINT8_MAX;
}

/* Returns the page's channels. */
static int take_coding(struct decoder *decoder)
{
    struct png_coding *coding = &decoder->coding;
    png_const_structp png = decoder->png;
    const int bits = png_get_bit_depth(png, decoder->info),
              samples = png_get_channels(png, decoder->info);
    const bool is_palette = png_get_color_type(png, decoder->info) == PNG_COLOR_TYPE_PALETTE;
    coding->pixel_bits = bits * samples;
    coding->is_interlaced = png_get_interlace_type(png, decoder->info) != PNG_INTERLACE_NONE;
    coding->has_table = is_palette || bits < 8;

    uint8_t *alphas = NULL;
    int alpha_count = 0;
    png_color_16p key = &(png_color_16){ 0 };
    png_get_tRNS(png, decoder->info, &alphas, &alpha_count, &key);
    const unsigned highest = (1U << bits) - 1,
                   keys[] = { samples == 1 ? key->gray : key->red, key->green, key->blue };
    if (is_palette) {
        take_palette(decoder, alphas, alpha_count);
    } else if (bits < 8) {
        for (unsigned i = 0; i <= highest; i++) {
            coding->table[i][0] = i * UINT8_MAX / highest;
            coding->table[i][1] = i == (keys[0] & highest) ? 0 : UINT8_MAX;
        }
    }
    for (size_t i = 0; i < ARRAY_LEN(keys); i++)
        if (bits == 16)
            coding->key.u16[i] = keys[i];
        else
            coding->key.u8[i] = keys[i];
    return (is_palette ? 3 : samples) + (alpha_count > 0);
}

static int take_texts(struct decoder *decoder)
{
    struct metadata *metadata = &decoder->image->metadata;
    png_textp texts;
    const int count = png_get_text(decoder->png, decoder->info, &texts, NULL);
    for (int i = 0; i < count; i++)
        for (enum field_id id = 0; id < FIELDS; id++) {
            const char *keyword = png_keywords[id];
            if (keyword && strcmp(keyword, texts[i].key) == 0 && !metadata->fields[id].data &&
                metadata_append(decoder->reader->file.name, metadata, id, texts[i].text,
                                strlen(texts[i].text)) != 0)
                return -1;
        }
    return 0;
}

/* Takes what a TIFF file can hold too. */
static int take_fields(struct decoder *decoder)
{
    const char *name = decoder->reader->file.name;
    struct metadata *metadata = &decoder->image->metadata;
    png_uint_32 x, y, bytes;
    int unit, method;
    if (png_get_pHYs(decoder->png, decoder->info, &x, &y, &unit)) {
        const bool is_metric = unit == PNG_RESOLUTION_METER;
        metadata->resolution[0] = (struct fraction){ x, is_metric ? 100 : 1 };
        metadata->resolution[1] = (struct fraction){ y, is_metric ? 100 : 1 };
        metadata->resolution_unit = is_metric ? UNIT_CENTIMETRE : UNIT_NONE;
    }
    char *title;
    uint8_t *data;
    if (png_get_iCCP(decoder->png, decoder->info, &title, &method, &data, &bytes) &&
        metadata_append(name, metadata, FIELD_ICC, data, bytes) != 0)
        return -1;
    const struct carried_chunk exif = png_find_carried(metadata, "eXIf");
    if (exif.data && exif_keep(&decoder->reader->file, metadata, exif.data, exif.length) != 0)
        return -1;
    exif_take_appearance(metadata);
    return take_texts(decoder) == 0 ? series_take_metadata(name, decoder->reader->series, metadata)
                                    : -1;
}

static int decode(struct decoder *decoder)
{
    struct reader *reader = decoder->reader;
    png_structp png = decoder->png;
    png_infop info = decoder->info;
    if (setjmp(png_jmpbuf(png)))
        return -1;
    png_set_read_fn(png, decoder, supply);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_chunk_cache_max(png, 0); /* png_scan_chunks() has counted them */
    png_set_crc_action(png, PNG_CRC_ERROR_QUIT, PNG_CRC_ERROR_QUIT);
    png_set_option(png, PNG_SKIP_sRGB_CHECK_PROFILE, PNG_OPTION_ON);
    /* libpng would discard the profile if sRGB came with it, or gAMA or cHRM disagreed with sRGB.
     */
    static const uint8_t unread[][5] = { "sRGB", "gAMA", "cHRM", "eXIf" };
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, *unread, ARRAY_LEN(unread));
    png_read_info(png, info);

    const uint32_t width = png_get_image_width(png, info), height = png_get_image_height(png, info);
    if (reader_check_size(reader, width, height, 1) != 0)
        return -1;
    if ((uint64_t)png_get_rowbytes(png, info) * height / DEFLATE_BEST_RATIO > reader->file.bytes)
        return file_truncated(&reader->file);
    const enum sample_type type = png_get_bit_depth(png, info) == 16 ? SAMPLE_U16 : SAMPLE_U8;
    if (decoded_set_page(reader, width, height, take_coding(decoder), type) != 0)
        return -1;
    if (reader->is_skeleton)
        return 0;
    if (png_inflate(reader, &decoder->coding) != 0)
        return -1;
    png_start_read_image(png);
    png_read_end(png, info);
    return take_fields(decoder);
}

static int open_png(struct reader *reader)
{
    struct decoded_image *image = decoded_new(reader, 1);
    uint8_t signature[8];
    if (!image || file_read_at(&reader->file, signature, sizeof signature, 0) != 0)
        return -1;
    if (png_sig_cmp(signature, 0, sizeof signature) != 0)
        return file_damaged(&reader->file, "its signature has changed, as in a transfer as text");
    struct extent data;
    if (png_scan_chunks(&reader->file, reader->is_skeleton, &image->metadata, &data) != 0)
        return -1;
    struct decoder *decoder = allocate(reader->file.name, 1, sizeof *decoder);
    if (!decoder)
        return -1;
    decoder->reader = reader;
    decoder->image = image;
    decoder->coding.data = data;
    decoder->png = png_create_read_struct(PNG_LIBPNG_VER_STRING, decoder, on_error, on_warning);
    decoder->info = png_create_info_struct(decoder->png);
    const int status = decoder->info ? decode(decoder) : file_fail(&reader->file, "out of memory");
    png_destroy_read_struct(&decoder->png, &decoder->info, NULL);
    free(decoder);
    return status;
}

const struct reader_backend png_reader_backend = {
    .open = open_png, .read = decoded_read, .metadata = decoded_metadata, .close = decoded_close
};
