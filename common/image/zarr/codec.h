/* codec.h: a chunk's samples to stored bytes and back, and the index of a shard.
 *
 * A decoded chunk is whole, also at the array's edge, and in the host's byte order. X runs fastest,
 * then Y, Z, T and C. Threads may call these at once. */
#ifndef CLPIX_ZARR_CODEC_H
#define CLPIX_ZARR_CODEC_H

#include "array.h"
#include "base/bytes.h"

void zarr_fill(const struct zarr_array *array, void *samples, size_t count);

/* Whether a chunk holds only the fill value, and so need not be stored. */
bool zarr_chunk_is_empty(const struct zarr_array *array, const void *samples);

/* Replaces `stored`. May change `samples`. */
int zarr_chunk_encode(struct file *owner, const struct zarr_array *array, void *samples,
                      struct bytes *stored);

/* No sound chunk is stored in more bytes. */
size_t zarr_most_stored_bytes(const struct zarr_array *array);

/* `path` is for messages. May change `stored`. */
int zarr_chunk_decode(struct file *owner, const char *path, const struct zarr_array *array,
                      struct bytes *stored, void *samples);

/* A shard is its stored chunks in any order, with an index before or after them. An index starts
 * with every chunk absent. Offsets count from the start of the file. */
#define ZARR_ABSENT UINT64_MAX

size_t zarr_index_bytes(const struct zarr_array *array);
void zarr_index_clear(const struct zarr_array *array, uint8_t *index);
void zarr_index_set(const struct zarr_array *array, uint8_t *index, size_t number, uint64_t offset,
                    uint64_t bytes);
void zarr_index_get(const struct zarr_array *array, const uint8_t *index, size_t number,
                    uint64_t *offset, uint64_t *bytes);

/* Sets the checksum, if the index has one, and checks it. */
void zarr_index_seal(const struct zarr_array *array, uint8_t *index);
bool zarr_index_is_sound(const struct zarr_array *array, const uint8_t *index);

#endif
