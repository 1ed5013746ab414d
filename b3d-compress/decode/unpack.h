/* unpack.h: an archive's contents, decoded and checked, chunk by chunk. */
#ifndef B3D_UNPACK_H
#define B3D_UNPACK_H

#include "b3d-compress/format/archive.h"
#include "b3d-compress/format/chunk.h"
#include "tiling/context.h"

/* Called in the archive's order, one at a time. It may change the bytes. */
typedef int chunk_visitor(void *state, const struct b3d_chunk *chunk, uint8_t *bytes);

/* `visit` may be NULL. */
int b3d_unpack_chunks(struct context *context, struct b3d_archive *archive, chunk_visitor *visit,
                      void *state);

/* The same, but chunks are visited side by side and in any order. `scratch` has a chunk's size. */
typedef int chunk_inspector(void *state, const struct b3d_chunk *chunk, uint8_t *bytes,
                            uint8_t *scratch);
int b3d_inspect_chunks(struct context *context, struct b3d_archive *archive,
                       chunk_inspector *inspect, void *state);

/* Appends the whole stream to a file. */
int b3d_unpack_to_file(struct context *context, struct b3d_archive *archive, int fd,
                       const char *name);

#endif
