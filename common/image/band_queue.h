/* band_queue.h: bands of rows that are compressed on several threads, behind their writer's back,
 * and stored in order. */
#ifndef CLPIX_BAND_QUEUE_H
#define CLPIX_BAND_QUEUE_H

#include "reader.h"

#include <sys/queue.h>

struct row_band {
    void *image; /* the format's note of where the rows belong */
    size_t top, rows;
    size_t piece_count; /* the parts that are compressed on their own */

    /* These belong to band_queue.c. */
    size_t bytes, pieces_taken;
    STAILQ_ENTRY(row_band) link;

    _Alignas(16) uint8_t samples[];
};

/* A piece of a band, and what it is compressed to. */
struct band_piece {
    struct row_band *band;
    size_t index;
    uint8_t *memory;     /* the queue frees it */
    struct extent coded; /* in the memory */
    uint32_t checksum;
};

struct band_coder {
    /* Side by side with others. May change the piece's samples. */
    int (*compress)(void *context, struct band_piece *piece);
    /* One at a time, in order. */
    int (*store)(void *context, const struct band_piece *piece);
};

struct band_queue;

/* `room` is for the samples of the bands that are not stored yet. */
struct band_queue *band_queue_open(const char *name, const struct band_coder *coder, void *context,
                                   int threads, size_t room);

/* With zeroed samples, for band_queue_add() or free(). */
struct row_band *row_band_new(const char *name, size_t top, size_t rows, size_t stride);

/* Takes the band over, and waits while the room is overfull. Fails once an earlier band has failed.
 */
int band_queue_add(struct band_queue *queue, struct row_band *band);

/* Waits until every band is stored. The queue may be used again. */
int band_queue_drain(struct band_queue *queue);

/* Drops the bands that are waiting. */
void band_queue_close(struct band_queue *queue);

#endif
