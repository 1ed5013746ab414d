/* tiff_map.c: which bytes of a TIFF file belong to what.
 *
 * Replacing pixels changes the pages' chunks and the lists of their offsets and sizes, and moves
 * nothing else. So no other tag need be understood: it is enough that the bytes that change serve
 * no second purpose. */
#include "tiff_map.h"

#include "base/bytes.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* If every new chunk of a classic file had to be appended, it would still end below 4 GiB. */
    LARGEST_CLASSIC = 1900 << 20,
    /* Restoring holds a row of chunks, and three copies of the one that it is compressing. */
    MOST_BAND_BYTES = 512 << 20,
    CHUNK_COPIES = 3
};

static const char UNREADABLE[] = "its directories cannot be read";
static const char DISPUTED[] = "readers disagree on its predictor";

static struct tiff_entry *only_entry(const struct tiff_entries *entries, uint16_t strip_tag,
                                     uint16_t tile_tag)
{
    struct tiff_entry *found = NULL;
    for (struct tiff_entry *entry = entries->items; entry < entries->items + entries->count;
         entry++) {
        if (entry->tag != strip_tag && entry->tag != tile_tag)
            continue;
        if (found ||
            (entry->type != TIFF_SHORT && entry->type != TIFF_LONG && entry->type != TIFF_LONG8))
            return NULL;
        found = entry;
    }
    return found;
}

int b3d_chunk_tags_load(struct tiff_reader *tiff, uint64_t directory, struct chunk_tags *tags)
{
    *tags = (struct chunk_tags){ .entries = { .is_big_endian = tiff->is_big_endian,
                                              .is_bigtiff = tiff->is_bigtiff } };
    if (tiff_entries_load(&tiff->reader->file, directory, &tags->entries) != 0)
        return -1;
    tags->offsets = only_entry(&tags->entries, TIFFTAG_STRIPOFFSETS, TIFFTAG_TILEOFFSETS);
    tags->counts = only_entry(&tags->entries, TIFFTAG_STRIPBYTECOUNTS, TIFFTAG_TILEBYTECOUNTS);
    if (!tags->offsets || !tags->counts || tags->offsets->count != tags->counts->count)
        tags->offsets = tags->counts = NULL;
    return 0;
}

struct extent *b3d_chunk_tags_extents(struct tiff_reader *tiff, const struct chunk_tags *tags)
{
    struct file *file = &tiff->reader->file;
    const struct tiff_entry *offsets = tags->offsets, *counts = tags->counts;
    uint8_t *values = allocate(file->name, offsets->bytes + counts->bytes, 1);
    struct extent *extents = NULL;
    if (values && file_read_at(file, values, offsets->bytes, offsets->place) == 0 &&
        file_read_at(file, values + offsets->bytes, counts->bytes, counts->place) == 0)
        extents = allocate(file->name, offsets->count, sizeof *extents);
    const int offset_width = TIFFDataWidth(offsets->type), width = TIFFDataWidth(counts->type);
    for (size_t i = 0; extents && i < offsets->count; i++)
        extents[i] = (struct extent){
            number_from_bytes(tiff->is_big_endian, values + i * offset_width, offset_width),
            number_from_bytes(tiff->is_big_endian, values + offsets->bytes + i * width, width)
        };
    free(values);
    return extents;
}

struct tiff_layout b3d_listed_layout(const struct tiff_layout *layout,
                                     const struct chunk_tags *tags)
{
    struct tiff_layout listed = *layout;
    const struct tiff_entry *rows = tiff_entry_find(&tags->entries, TIFFTAG_ROWSPERSTRIP);
    if (layout->start != 0 && rows)
        listed.chunk_height = (int)MIN(MAX(tiff_entry_number(&tags->entries, rows), 1),
                                       (uint64_t)layout->page.height);
    return listed;
}

struct claim {
    uint64_t start, end;
    bool changes;
};

struct map {
    struct tiff_reader *tiff;
    bool recodes;
    struct bytes claims;
    uint64_t end;
};

static void claim(struct map *map, struct extent extent, bool changes)
{
    const uint64_t size = map->tiff->reader->file.bytes;
    if (extent.offset >= size || extent.bytes == 0)
        return;
    const struct claim claim = { extent.offset,
                                 extent.offset + MIN(extent.bytes, size - extent.offset), changes };
    put_bytes(&map->claims, &claim, sizeof claim);
    map->end = MAX(map->end, claim.end);
}

/* Some readers undo a predictor under a codec that has none, and libtiff does not. The codec's own
 * bytes suit both, but other values in them would be within the bound for only one. */
static bool has_disputed_predictor(const struct tiff_layout *layout, const struct chunk_tags *tags)
{
    const struct tiff_entry *entry = tiff_entry_find(&tags->entries, TIFFTAG_PREDICTOR);
    return entry && tiff_entry_number(&tags->entries, entry) != layout->predictor;
}

static const char *coding_obstacle(const struct tiff_layout *layout, const struct chunk_tags *tags)
{
    const struct sample_info *type = &sample_info[layout->page.type];
    if (!tiff_keeps_compression(layout->compression) && layout->compression != COMPRESSION_DEFLATE)
        return "its kind of compression is lossy, or cannot be written";
    if (layout->palette || layout->is_ycbcr || layout->bits != 8 * (int)type->bytes)
        return "its samples are packed, YCbCr, or indices of a palette";
    if (layout->predictor != PREDICTOR_NONE &&
        (type->is_complex || (layout->predictor != PREDICTOR_HORIZONTAL &&
                              (layout->predictor != PREDICTOR_FLOATINGPOINT || type->is_integer))))
        return "its predictor is unknown, or does not suit its samples";
    if (layout->is_tiled &&
        has_disputed_predictor(layout, tags)) /* it may mix padding into pixels */
        return DISPUTED;
    if (!tags->offsets || tags->offsets->count != chunks_in_plane(layout) * layout->planes)
        return "its list of strips or tiles is irregular";
    if ((row_bytes(&layout->page) + CHUNK_COPIES * chunk_stride(layout)) * layout->chunk_height >
        MOST_BAND_BYTES)
        return "its strips or tiles are too large";
    return NULL;
}

static const char *claim_chunks(struct map *map, const struct chunk_tags *tags, bool change)
{
    struct extent *chunks = b3d_chunk_tags_extents(map->tiff, tags);
    const char *obstacle = chunks ? NULL : UNREADABLE;
    for (size_t i = 0; chunks && i < tags->offsets->count; i++) {
        if (change && (chunks[i].offset == 0) != (chunks[i].bytes == 0))
            obstacle = "its list of strips or tiles is irregular";
        claim(map, chunks[i], change);
    }
    free(chunks);
    return obstacle;
}

/* `page` is NULL for a mask, an overview or a thumbnail, which stay as they are. */
static const char *claim_directory(struct map *map, uint64_t directory,
                                   const struct chunk_tags *tags, const struct tiff_layout *page)
{
    const struct tiff_entries *entries = &tags->entries;
    const bool moves_chunks = page && map->recodes;
    claim(map, (struct extent){ directory, tiff_entries_bytes(entries) }, false);
    for (const struct tiff_entry *entry = entries->items; entry < entries->items + entries->count;
         entry++)
        if (!entry->is_inline)
            claim(map, (struct extent){ entry->place, entry->bytes },
                  moves_chunks && (entry == tags->offsets || entry == tags->counts));
    if (!page)
        return tags->offsets ? claim_chunks(map, tags, false) : NULL;
    if (!map->recodes)
        return has_disputed_predictor(page, tags) ? DISPUTED : NULL;
    const struct tiff_layout listed = b3d_listed_layout(page, tags);
    const char *obstacle = coding_obstacle(&listed, tags);
    return obstacle ? obstacle : claim_chunks(map, tags, true);
}

static int compare_claims(const void *left, const void *right)
{
    const struct claim *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

static bool change_touches_another(const struct map *map)
{
    struct claim *claims = (struct claim *)map->claims.data;
    const size_t count = map->claims.size / sizeof *claims;
    qsort(claims, count, sizeof *claims, compare_claims);
    uint64_t end = 0, changed_end = 0;
    for (const struct claim *claim = claims; claim < claims + count; claim++) {
        if (claim->start < (claim->changes ? end : changed_end))
            return true;
        end = MAX(end, claim->end);
        changed_end = claim->changes ? claim->end : changed_end;
    }
    return false;
}

static const char *find_obstacle(struct map *map)
{
    struct tiff_reader *tiff = map->tiff;
    const char *obstacle = NULL;
    claim(map, (struct extent){ 0, tiff->is_bigtiff ? 16 : 8 }, false);
    uint64_t directory = tiff->first_directory;
    for (size_t number = 0, page = 0; number < tiff->directory_count && !obstacle; number++) {
        const bool is_page = page < tiff->count && tiff->layouts[page].directory_number == number;
        struct chunk_tags tags;
        obstacle =
            b3d_chunk_tags_load(tiff, directory, &tags) != 0
                ? UNREADABLE
                : claim_directory(map, directory, &tags, is_page ? tiff->layouts + page : NULL);
        page += is_page;
        directory = tags.entries.next;
        free(tags.entries.items);
    }
    if (!obstacle && (map->claims.failed || !map->claims.data))
        obstacle = UNREADABLE;
    if (!obstacle && change_touches_another(map))
        obstacle = "its strips or tiles overlap each other, or other data";
    bytes_free(&map->claims);
    return obstacle;
}

/* GDAL notes after the header that each tile has its size in front of it. */
static bool is_cloud_optimised(struct tiff_reader *tiff)
{
    static const char mark[] = "GDAL_STRUCTURAL_METADATA";
    char start[16 + sizeof mark];
    struct file *file = &tiff->reader->file;
    return file->bytes >= sizeof start && file_read_at(file, start, sizeof start, 0) == 0 &&
           memmem(start, sizeof start, mark, strlen(mark));
}

const char *b3d_tiff_recoding_obstacle(struct tiff_reader *tiff, uint64_t *claimed_end)
{
    if (tiff->layouts[tiff->count - 1].is_implied)
        return "its planes share a directory";
    if (!tiff->is_bigtiff && tiff->reader->file.bytes > LARGEST_CLASSIC)
        return "it is a classic TIFF that might grow past 4 GiB";
    if (is_cloud_optimised(tiff))
        return "it is a cloud-optimised GeoTIFF, whose tiles must not move";
    struct map map = { .tiff = tiff, .recodes = true };
    const char *obstacle = find_obstacle(&map);
    if (claimed_end)
        *claimed_end = map.end;
    return obstacle;
}

const char *b3d_tiff_editing_obstacle(struct tiff_reader *tiff, const struct extent *pixels,
                                      size_t count)
{
    struct map map = { .tiff = tiff };
    for (size_t i = 0; i < count; i++)
        claim(&map, pixels[i], true);
    return find_obstacle(&map);
}
