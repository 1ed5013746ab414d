/* pieces.h: where in an archive's stream the pages' rows lie. */
#ifndef B3D_PIECES_H
#define B3D_PIECES_H

#include "b3d-compress/format/header.h"
#include "image/reader.h"

/* Rows of one page that follow each other in the stream. */
struct piece {
    uint64_t offset;
    uint32_t page, x, y, channel;
    uint32_t width, rows, channels, sample_bytes;
    bool is_big_endian, is_signed;
};

uint64_t piece_bytes(const struct piece *piece);

/* Whether the coder takes this page's pixels with their channels side by side. */
bool piece_can_hold(const struct page *page);

/* These append pieces, in the stream's order. The first is for a stream that is the reader's file,
 * and sets *obstacle if the pieces are not all of its samples. The second is for pages that follow
 * each other from `offset` on, and returns where they end. */
int pieces_of_file(struct bytes *pieces, struct reader *reader, const char **obstacle);
uint64_t pieces_of_pages(struct bytes *pieces, const struct header *header, uint64_t offset);

#endif
