/* jpeg_load.c: decodes a JPEG file whole, with stb_image.
 *
 * stb_image shows no metadata and may fill in what a file lacks, so the markers are walked first:
 * for the size, for the metadata, and to see that the image has an end. */
#include "base/util.h"
#include "image/decoded.h"
#include "image/metadata/exif.h"
#include "image/metadata/series.h"
#include "jpeg_tables.h"

#include <limits.h>
#include <stb_image.h>
#include <stdlib.h>
#include <string.h>

enum marker {
    BASELINE = 0xc0,
    PROGRESSIVE = 0xc2,
    HUFFMAN_TABLE = 0xc4,
    LAST_FRAME_KIND = 0xcf,
    FIRST_RESTART = 0xd0,
    END_OF_IMAGE = 0xd9,
    START_OF_SCAN = 0xda,
    QUANTISATION_TABLES = 0xdb,
    APP0 = 0xe0,
    APP1 = 0xe1,
    APP2 = 0xe2,
    COMMENT = 0xfe,
    ESCAPE = 0xff,
};

struct segment {
    const uint8_t *data;
    size_t bytes;
};

/* The frame header names its components' tables, which may come before or after it. */
struct quantisation {
    uint16_t tables[4][64];
    struct segment frame;
};

static unsigned number_at(const uint8_t *data)
{
    return data[0] << 8 | data[1];
}

/* If the segment starts with `title` and a zero, steps over them and `more` bytes. */
static bool take_title(struct segment *segment, const char *title, size_t more)
{
    const size_t bytes = strlen(title) + 1;
    if (segment->bytes < bytes + more || memcmp(segment->data, title, bytes) != 0)
        return false;
    segment->data += bytes + more;
    segment->bytes -= bytes + more;
    return true;
}

static int take_frame(struct reader *reader, int kind, struct segment frame)
{
    if (frame.bytes < 6 || reader->info.pages)
        return file_damaged(&reader->file, "bad frame header");
    if (kind > PROGRESSIVE || frame.data[0] != 8)
        return file_fail(&reader->file, "lossless, arithmetic-coded and 12-bit JPEG are not "
                                        "supported; convert the file to TIFF or PNG");
    const unsigned height = number_at(frame.data + 1), width = number_at(frame.data + 3);
    const int components = frame.data[5];
    if (decoded_set_page(reader, width, height, components == 1 ? 1 : 3, SAMPLE_U8) != 0)
        return -1;
    /* Each block of 8x8 pixels takes at least one bit. */
    const uint64_t pixels = (uint64_t)width * height;
    if (pixels / 64 / CHAR_BIT > reader->file.bytes)
        return file_truncated(&reader->file);
    if (pixels * MAX(components, reader->info.pages->channels) >=
        INT_MAX) /* stb_image counts in ints */
        return file_fail(&reader->file, "a JPEG image is limited to 2 GiB of samples; "
                                        "convert it to TIFF");
    /* The file, the component planes, a progressive file's 16-bit coefficients, and the result. */
    const uint64_t needed =
        reader->file.bytes + pixels * components * (kind == PROGRESSIVE ? 4 : 2);
    if (needed > reader->memory && !reader->is_skeleton)
        return file_too_large(&reader->file, "a JPEG image", needed);
    return 0;
}

/* Each table has a byte for its precision and number, and then 64 steps in zigzag order. */
static void take_tables(uint16_t tables[4][64], struct segment segment)
{
    while (segment.bytes > 0) {
        const size_t width = segment.data[0] >> 4 ? 2 : 1, bytes = 1 + 64 * width;
        if (segment.bytes < bytes)
            return;
        uint16_t *table = tables[segment.data[0] % 4];
        const uint8_t *step = segment.data + 1;
        for (int sum = 0; sum < 15; sum++) {
            for (int i = MAX(sum - 7, 0); i <= MIN(sum, 7); i++, step += width) {
                const int row = sum % 2 ? i : sum - i;
                table[8 * row + sum - row] =
                    (uint16_t)MAX(number_from_bytes(true, step, (int)width), 1);
            }
        }
        segment.data += bytes;
        segment.bytes -= bytes;
    }
}

void jpeg_read_tables(uint16_t tables[4][64], const uint8_t *data, size_t bytes)
{
    for (size_t at = 2; at + 4 <= bytes && data[at] == ESCAPE;) {
        const size_t length = number_at(data + at + 2);
        if (length < 2 || at + 2 + length > bytes)
            return;
        if (data[at + 1] == QUANTISATION_TABLES)
            take_tables(tables, (struct segment){ data + at + 4, length - 2 });
        at += 2 + length;
    }
}

/* After the count of components, each has a name, two sampling factors and its table's number. */
static struct jpeg_coding coding_of(const struct quantisation *quantisation)
{
    const uint8_t *first = quantisation->frame.data + 6;
    const size_t count = first[-1];
    struct jpeg_coding coding = { 0 };
    if ((count != 1 && count != 3) || quantisation->frame.bytes < 6 + 3 * count || first[0] == 'R')
        return coding;
    for (size_t i = 0; i < count; i++) {
        const uint8_t *component = first + 3 * i;
        coding.subsampling[0] = (first[1] >> 4) / MAX(component[1] >> 4, 1);
        coding.subsampling[1] = (first[1] & 15) / MAX(component[1] & 15, 1);
        if (coding.subsampling[0] == 0 || coding.subsampling[1] == 0)
            return (struct jpeg_coding){ 0 };
        memcpy(coding.steps[i], quantisation->tables[component[2] % 4], sizeof *coding.steps);
    }
    return coding;
}

static int take_segment(struct reader *reader, struct quantisation *quantisation, int marker,
                        struct segment segment)
{
    const char *name = reader->file.name;
    struct metadata *metadata = &((struct decoded_image *)reader->state)->metadata;
    if (marker >= BASELINE && marker <= LAST_FRAME_KIND && marker != HUFFMAN_TABLE) {
        quantisation->frame = segment;
        return take_frame(reader, marker, segment);
    }
    if (marker == QUANTISATION_TABLES)
        take_tables(quantisation->tables, segment);
    if (marker == START_OF_SCAN && quantisation->frame.data)
        metadata->jpeg = coding_of(quantisation);
    if (marker == APP0 && take_title(&segment, "JFIF", 2) && segment.bytes >= 5 &&
        segment.data[0] <= UNIT_CENTIMETRE - UNIT_NONE) {
        metadata->resolution_unit = UNIT_NONE + segment.data[0];
        metadata->resolution[0] = (struct fraction){ number_at(segment.data + 1), 1 };
        metadata->resolution[1] = (struct fraction){ number_at(segment.data + 3), 1 };
    }
    if (marker == APP1 && take_title(&segment, "Exif", 1))
        return exif_keep(&reader->file, metadata, segment.data, segment.bytes);
    if (marker == APP1 && take_title(&segment, "http://ns.adobe.com/xap/1.0/", 0))
        return metadata_append(name, metadata, FIELD_XMP, segment.data, segment.bytes);
    if (marker == APP2 && take_title(&segment, "ICC_PROFILE", 2))
        return metadata_append(name, metadata, FIELD_ICC, segment.data, segment.bytes);
    if (marker == COMMENT && !metadata->fields[FIELD_DESCRIPTION].data)
        return metadata_append(name, metadata, FIELD_DESCRIPTION, segment.data,
                               strnlen((const char *)segment.data, segment.bytes));
    return 0;
}

static int walk_markers(struct reader *reader, const uint8_t *at, const uint8_t *end)
{
    struct quantisation quantisation = { 0 };
    bool has_scan = false;
    while ((at = memchr(at, ESCAPE, end - at)) && ++at < end) {
        const int marker = *at;
        if (marker == END_OF_IMAGE)
            return has_scan ? 0 : file_damaged(&reader->file, "it holds no image");
        if (marker < BASELINE || marker == ESCAPE ||
            (marker >= FIRST_RESTART && marker < END_OF_IMAGE))
            continue; /* no segment follows */
        if (end - ++at < 2 || number_at(at) < 2 || number_at(at) > (size_t)(end - at))
            break;
        if (take_segment(reader, &quantisation, marker,
                         (struct segment){ at + 2, number_at(at) - 2 }) != 0)
            return -1;
        has_scan |= marker == START_OF_SCAN && reader->info.pages;
        at += number_at(at);
    }
    return file_truncated(&reader->file);
}

static int decode(struct reader *reader, const uint8_t *data)
{
    struct decoded_image *image = reader->state;
    int width, height, components;
    image->pixels.stride = row_bytes(image->pages);
    image->pixels.memory = stbi_load_from_memory(data, (int)reader->file.bytes, &width, &height,
                                                 &components, image->pages->channels);
    const char *cause = image->pixels.memory ? NULL : stbi_failure_reason();
    if (cause && strcmp(cause, "outofmem") == 0)
        return file_fail(&reader->file, "out of memory for the JPEG image");
    if (!image->pixels.memory || width != image->pages->width || height != image->pages->height)
        return file_damaged(&reader->file, "its JPEG data cannot be decoded");
    /* CMYK has become RGB, which its profile does not describe. */
    const struct field *icc = &image->metadata.fields[FIELD_ICC];
    if (icc->bytes >= 20 && memcmp(icc->data + 16, "CMYK", 4) == 0)
        metadata_drop(&image->metadata, FIELD_ICC);
    return 0;
}

static int open_jpeg(struct reader *reader)
{
    struct file *file = &reader->file;
    struct decoded_image *image = decoded_new(reader, 1);
    if (!image)
        return -1;
    if (file->bytes > INT_MAX)
        return file_fail(file, "a JPEG file is limited to 2 GiB; convert it to TIFF");
    if (file->bytes > reader->memory)
        return file_too_large(file, "a JPEG file", file->bytes);
    uint8_t *data = allocate(file->name, file->bytes, 1);
    const bool is_whole = data && file_read_at(file, data, file->bytes, 0) == 0 &&
                          walk_markers(reader, data, data + file->bytes) == 0;
    const int status = !is_whole ? -1 : reader->is_skeleton ? 0 : decode(reader, data);
    free(data);
    exif_take_appearance(&image->metadata);
    return status == 0 ? series_take_metadata(file->name, reader->series, &image->metadata) : -1;
}

const struct reader_backend jpeg_reader_backend = {
    .open = open_jpeg, .read = decoded_read, .metadata = decoded_metadata, .close = decoded_close
};
