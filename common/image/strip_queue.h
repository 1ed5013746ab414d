/* strip_queue.h: gathers a writer's rows into strips, which are compressed on other threads and
 * stored in order. In a tiled image, a strip is a row of tiles. */
#ifndef CLPIX_STRIP_QUEUE_H
#define CLPIX_STRIP_QUEUE_H

#include "reader.h"

#include <sys/queue.h>

/* A strip's size is fixed, so that the file does not depend on the number of threads or on how the
 * rows were appended. */
enum { STRIP_BYTES = 1 << 18 };

enum { DEFLATE_LEVEL = 2 }; /* 1 saves a quarter of the time, and makes files up to 5% larger */

/* How an image is cut. */
struct strip_layout {
    void *image; /* the format's note of where the rows belong */
    const struct page *page;
    size_t rows;        /* of each strip but the last */
    size_t piece_count; /* the parts of a strip that are compressed on their own */
};

struct strip {
    struct strip_layout layout;
    size_t top, rows;

    /* These belong to strip_queue.c. */
    size_t bytes, pieces_taken;
    STAILQ_ENTRY(strip) link;

    _Alignas(16) uint8_t samples[];
};

/* A piece of a strip, and what it is compressed to. */
struct strip_piece {
    struct strip *strip;
    size_t index;
    uint8_t *memory;     /* the queue frees it */
    struct extent coded; /* in the memory */
    uint32_t checksum;
};

struct strip_coder {
    /* Side by side with others. May change the piece's samples. */
    int (*compress)(void *context, struct strip_piece *piece);
    /* One at a time, in order. */
    int (*store)(void *context, const struct strip_piece *piece);
};

struct strip_queue;

/* A small part of `memory`, which may be 0, holds the strips that are not stored yet. */
struct strip_queue *strip_queue_open(const char *name, const struct strip_coder *coder,
                                     void *context, int threads, size_t memory);

/* Copies an image's next rows, from `top` on, and waits while too many are held. Fails once an
 * earlier strip has failed. */
int strip_queue_append(struct strip_queue *queue, const struct strip_layout *layout,
                       const uint8_t *samples, size_t top, size_t rows);

/* Waits until every strip is stored. The queue may be used again. */
int strip_queue_drain(struct strip_queue *queue);

/* Drops the strips that are waiting. */
void strip_queue_close(struct strip_queue *queue);

#endif
