/* pieces.c: where in an archive's stream the pages' rows lie. */
#include "pieces.h"

#include "job.h"
#include "storage.h"

#include <stdlib.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "samples in memory are little-endian");

enum { LARGEST_PIXEL = CHUNK_BYTES / ROW_UNIT }; /* bytes; a padded row must fit a chunk */

uint64_t b3d_piece_bytes(const struct b3d_piece *piece)
{
    return (uint64_t)piece->width * piece->rows * piece->channels * piece->sample_bytes;
}

bool b3d_piece_can_hold(const struct page *page)
{
    return pixel_bytes(page) <= LARGEST_PIXEL;
}

static struct b3d_piece whole_page(const struct page *page, size_t index)
{
    const struct sample_info *type = &sample_info[page->type];
    return (struct b3d_piece){ .page = index,
                               .width = page->width,
                               .rows = page->height,
                               .channels = page->channels,
                               .sample_bytes = type->bytes,
                               .is_signed =
                                   type->is_integer && type->bytes <= 2 && type->lowest < 0 };
}

static void add_plain_pieces(struct bytes *pieces, const struct page *page, size_t index,
                             const struct b3d_storage *storage, const char **obstacle)
{
    const size_t across = DIV_UP(page->width, storage->piece_width);
    const size_t down = DIV_UP(page->height, storage->piece_height);
    struct b3d_piece piece = whole_page(page, index);
    piece.width = storage->piece_width;
    piece.channels = storage->is_planar || storage->is_palette ? 1 : page->channels;
    piece.sample_bytes = storage->bits / 8;
    piece.is_big_endian = storage->is_big_endian && piece.sample_bytes > 1;
    if (storage->is_palette || piece.sample_bytes != sample_info[page->type].bytes)
        *obstacle = "its samples are indices of a palette";
    for (size_t i = 0; i < storage->count; i++) {
        piece.offset = storage->extents[i].offset;
        piece.x = i % across * storage->piece_width;
        piece.y = i / across % down * storage->piece_height;
        piece.channel = i / across / down;
        piece.rows = storage->is_tiled ? storage->piece_height
                                       : MIN(storage->piece_height, page->height - (int)piece.y);
        if (storage->extents[i].bytes == b3d_piece_bytes(&piece))
            put_bytes(pieces, &piece, sizeof piece);
        else
            *obstacle = "it is a sparse file";
    }
}

static int compare_pieces(const void *left, const void *right)
{
    const struct b3d_piece *a = left, *b = right;
    if (a->offset != b->offset)
        return a->offset < b->offset ? -1 : 1;
    const uint32_t first[] = { a->page, a->channel, a->y, a->x };
    const uint32_t second[] = { b->page, b->channel, b->y, b->x };
    return memcmp(first, second, sizeof first);
}

/* Sorts the pieces, and leaves to the gaps any that cannot be coded. */
static void sort_pieces(struct bytes *list, uint64_t file_bytes, const char **obstacle)
{
    struct b3d_piece *pieces = (struct b3d_piece *)list->data;
    const size_t count = list->size / sizeof *pieces;
    if (count == 0)
        return;
    qsort(pieces, count, sizeof *pieces, compare_pieces);
    size_t kept = 0;
    uint64_t end = 0;
    for (const struct b3d_piece *piece = pieces; piece < pieces + count; piece++) {
        if (piece->offset < end || piece->offset > file_bytes ||
            b3d_piece_bytes(piece) > file_bytes - piece->offset) {
            *obstacle = "its strips overlap";
        } else if (piece->channels * piece->sample_bytes > LARGEST_PIXEL) {
            *obstacle = "it has too many channels";
        } else {
            end = piece->offset + b3d_piece_bytes(piece);
            pieces[kept++] = *piece;
        }
    }
    list->size = kept * sizeof *pieces;
}

int b3d_pieces_of_file(struct bytes *pieces, struct reader *reader, const char **obstacle)
{
    const struct image_info *info = reader_info(reader);
    for (size_t page = 0; page < info->page_count; page++) {
        struct b3d_storage storage;
        if (!b3d_reader_is_plain(reader, page)) {
            *obstacle = "its samples are packed";
            continue;
        }
        const int status = b3d_reader_storage(reader, page, &storage);
        if (status == 0)
            add_plain_pieces(pieces, &info->pages[page], page, &storage, obstacle);
        free(storage.extents);
        if (status != 0 || pieces->failed)
            return -1;
    }
    sort_pieces(pieces, info->file_bytes, obstacle);
    return 0;
}

uint64_t b3d_pieces_of_pages(struct bytes *pieces, const struct b3d_header *header, uint64_t offset)
{
    for (size_t page = 0; page < header->page_count; page++) {
        struct b3d_piece piece = whole_page(&header->pages[page], page);
        piece.offset = offset;
        offset += b3d_piece_bytes(&piece);
        put_bytes(pieces, &piece, sizeof piece);
    }
    return offset;
}
