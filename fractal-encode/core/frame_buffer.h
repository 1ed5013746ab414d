/* frame_buffer.h: a run of video frames in the host's memory. */
#ifndef FRACTAL_FRAME_BUFFER_H
#define FRACTAL_FRAME_BUFFER_H

#include "image/y4m/y4m.h"

struct stored_frame {
    struct y4m_frame line;
    bool is_key;
    _Alignas(64) uint8_t samples[];
};

/* Starts zeroed. */
struct frame_store {
    uint8_t *memory;
    size_t size, pitch;
    int count;
    uint64_t first; /* frames of the video that come before these */
};

/* Empties the store and makes room for `count` frames. Memory is taken only as they are filled. */
int frame_store_reserve(struct frame_store *store, const char *name, size_t frame_bytes, int count);
void frame_store_free(struct frame_store *store);

/* Appends the frames of `from` from index `first` on, and takes them out of it. */
void frame_store_move(struct frame_store *to, struct frame_store *from, int first);

static inline struct stored_frame *stored_frame(const struct frame_store *store, int index)
{
    return (struct stored_frame *)(store->memory + (size_t)index * store->pitch);
}

#endif
