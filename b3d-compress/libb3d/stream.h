/* stream.h: any bytes of an archive's stream, for any number of threads. */
#ifndef B3D_STREAM_H
#define B3D_STREAM_H

#include "b3d-compress/format/archive.h"

#include <pthread.h>

struct b3d_stream {
    struct b3d_archive archive;

    /* The rest belongs to stream.c. */
    pthread_mutex_t lock;
    bool is_listed;
    int list_error;
    struct bytes entries;
    struct cached_chunk *chunks; /* the last used comes first */
    size_t chunk_count, kept_count;
};

/* These return an enum b3d_error. Call b3d_stream_close() whether or not opening succeeds. */
int b3d_stream_open(struct b3d_stream *stream, const char *path, int threads);
void b3d_stream_close(struct b3d_stream *stream);

/* Reads some of the `*size` bytes at `offset`, at least one, and sets *size to their number. */
int b3d_stream_read_some(struct b3d_stream *stream, uint8_t *bytes, size_t *size, uint64_t offset,
                         int threads);

int b3d_stream_read(struct b3d_stream *stream, void *bytes, size_t size, uint64_t offset,
                    int threads);

#endif
