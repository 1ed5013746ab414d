/* png_walk.c: finds the chunks of a PNG file, and keeps those that hold its metadata. */
#include "png_chunks.h"

#include "base/util.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

enum {
    SIGNATURE_BYTES = 8,
    CRC_BYTES = 4,
    LOWER_CASE = 0x20,
    MOST_OPTIONAL_CHUNKS = 10000 /* libpng's time grows with the square of the texts' number */
};

static bool is_among(const struct chunk_head *head, const char *types)
{
    for (; *types; types += sizeof head->type)
        if (memcmp(head->type, types, sizeof head->type) == 0)
            return true;
    return false;
}

/* A last letter in lower case marks a chunk as safe to copy whatever the pixels. */
static bool stays_true(const struct chunk_head *head)
{
    return (head->type[0] & head->type[3] & LOWER_CASE) ||
           is_among(head, "cICPiCCPsRGBgAMAcHRMmDCVcLLIsCALpCALsTER");
}

static bool holds_provenance(const struct chunk_head *head, const char *data)
{
    for (enum field_id id = 0; id < FIELDS && is_among(head, "tEXtzTXtiTXt"); id++)
        if (is_provenance(id) && strcmp(data, png_keywords[id]) == 0)
            return true;
    return false;
}

/* A walk starts from { .end = SIGNATURE_BYTES }. */
struct walk {
    struct chunk_head head;
    uint64_t start, end;
};

/* Returns 1 on reaching a chunk, 0 after the last, or -1. */
static int next_chunk(struct file *file, struct walk *walk)
{
    if (is_among(&walk->head, "IEND"))
        return 0;
    walk->start = walk->end;
    if (file_read_at(file, &walk->head, sizeof walk->head, walk->start) != 0)
        return -1;
    walk->end += sizeof walk->head + be32toh(walk->head.length) + CRC_BYTES;
    return walk->end <= file->bytes ? 1 : file_truncated(file);
}

int png_scan_chunks(struct file *file, bool keeps_all, struct metadata *metadata,
                    struct extent *data)
{
    int status, count = 0;
    uint64_t total = 0;
    *data = (struct extent){ 0 };
    for (struct walk walk = { .end = SIGNATURE_BYTES }; (status = next_chunk(file, &walk)) > 0;) {
        if (is_among(&walk.head, "fdAT"))
            return file_fail(file,
                             "animated PNG is not supported; save its frames as a TIFF stack");
        if (is_among(&walk.head, "IDAT")) {
            if (data->bytes == 0)
                data->offset = walk.start;
            if (data->offset + data->bytes == walk.start)
                data->bytes = walk.end - data->offset;
        }
        if (!(walk.head.type[0] & LOWER_CASE))
            continue;
        const size_t bytes = walk.end - walk.start;
        if ((total += bytes) > MOST_METADATA_BYTES)
            return metadata_fail_too_large(file);
        if (++count > MOST_OPTIONAL_CHUNKS)
            return file_fail(file, "its metadata is past the limit of %d chunks; remove some",
                             MOST_OPTIONAL_CHUNKS);
        if (!metadata || (!keeps_all && !stays_true(&walk.head)))
            continue;
        char *chunk = allocate(file->name, bytes + 1, 1);
        status = chunk ? file_read_at(file, chunk, bytes, walk.start) : -1;
        if (status == 0 && (keeps_all || !holds_provenance(&walk.head, chunk + sizeof walk.head)))
            status = metadata_append(file->name, metadata, FIELD_PNG_CHUNKS, chunk, bytes);
        free(chunk);
        if (status != 0)
            break;
    }
    return status;
}

int png_list_data(struct file *file, struct extent **extents, size_t *count)
{
    int status;
    for (struct walk walk = { .end = SIGNATURE_BYTES }; (status = next_chunk(file, &walk)) > 0;) {
        if (!is_among(&walk.head, "IDAT"))
            continue;
        struct extent *more = array_grown(*extents, *count, sizeof *more);
        if (!more)
            return file_fail(file, "out of memory");
        *extents = more;
        (*extents)[(*count)++] =
            (struct extent){ walk.start + sizeof walk.head, be32toh(walk.head.length) };
    }
    return status;
}

const char *png_recoding_obstacle(struct file *file)
{
    enum { DEPTH_OFFSET = 24, PALETTE = 3 };
    struct {
        uint8_t depth, colour_type, compression, filter, is_interlaced;
    } header;
    if (file_read_at(file, &header, sizeof header, DEPTH_OFFSET) != 0 || header.depth < 8 ||
        header.colour_type == PALETTE)
        return "its samples are packed, or indices of a palette";
    if (header.is_interlaced)
        return "it is interlaced";
    uint64_t data_end = 0;
    for (struct walk walk = { .end = SIGNATURE_BYTES }; next_chunk(file, &walk) > 0;) {
        if (is_among(&walk.head, "tRNS"))
            return "it has a transparent colour";
        if (!stays_true(&walk.head) &&
            !is_among(&walk.head, "IHDRPLTEIDATIENDbKGDhISTsBITsPLTtIMEcLLI"))
            return "it has a chunk that may depend on how the pixels are compressed";
        if (!is_among(&walk.head, "IDAT"))
            continue;
        if (data_end != 0 && walk.start != data_end)
            return "other chunks lie among its pixels";
        data_end = walk.end;
    }
    return NULL;
}
