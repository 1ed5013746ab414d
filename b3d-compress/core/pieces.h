/* pieces.h: where in an archive's stream the pages' rows lie. */
#ifndef B3D_PIECES_H
#define B3D_PIECES_H

#include "b3d-compress/format/header.h"
#include "image/reader.h"

/* Rows of one page that follow each other in the stream. */
struct b3d_piece {
    uint64_t offset;
    uint32_t page, x, y, channel;
    uint32_t width, rows, channels, sample_bytes;
    bool is_big_endian, is_signed;
};

uint64_t b3d_piece_bytes(const struct b3d_piece *piece);

/* Whether the coder takes this page's pixels with their channels side by side. */
bool b3d_piece_can_hold(const struct page *page);

/* These append pieces, in the stream's order. The first is for a stream that is the reader's file,
 * and sets *obstacle if the pieces are not all of its samples. The second is for pages that follow
 * each other from `offset` on, and returns where they end. */
int b3d_pieces_of_file(struct bytes *pieces, struct reader *reader, const char **obstacle);
uint64_t b3d_pieces_of_pages(struct bytes *pieces, const struct b3d_header *header,
                             uint64_t offset);

#endif
