/* png_carried.h: the PNG chunks that FIELD_PNG_CHUNKS carries, end to end. */
#ifndef CLPIX_PNG_CARRIED_H
#define CLPIX_PNG_CARRIED_H

#include "metadata.h"

/* Of the text chunk that holds each field, or NULL. */
extern const char *const png_keywords[FIELDS];

struct chunk_head {
    uint32_t length;
    char type[4];
};

/* One of the chunks in FIELD_PNG_CHUNKS. A walk through them starts from zeros. */
struct carried_chunk {
    const char *type; /* four letters, with no zero after them */
    uint8_t *data;
    size_t length, end;
};

bool png_next_carried(const struct field *chunks, struct carried_chunk *chunk);
bool png_chunk_is(const struct carried_chunk *chunk, const char *type);
bool png_chunk_has_keyword(const struct carried_chunk *chunk, const char *keyword);

/* The first of its type, or zeros. */
struct carried_chunk png_find_carried(const struct metadata *metadata, const char *type);

/* Names the chunks without which `file`, a TIFF, shows other colours than the input. */
void png_warn_of_lost_colour(struct file *file, const struct metadata *metadata);

#endif
