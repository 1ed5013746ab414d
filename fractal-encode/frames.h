/* frames.h: a run of video frames in the host's memory. */
#ifndef FRACTAL_FRAMES_H
#define FRACTAL_FRAMES_H

#include "y4m.h"

/* Starts zeroed. */
struct frame_store {
    uint8_t *memory;
    size_t size, pitch;
    int count;
};

/* Empties the store and makes room for `count` frames. Memory is taken only as they are filled. */
int frame_store_reserve(struct frame_store *store, const char *name, size_t frame_bytes, int count);
void frame_store_free(struct frame_store *store);

/* Appends the frames of `from` from index `first` on, and takes them out of it. */
void frame_store_move(struct frame_store *to, struct frame_store *from, int first);

static inline struct y4m_frame *stored_tags(const struct frame_store *store, int index)
{
    return (struct y4m_frame *)(store->memory + (size_t)index * store->pitch);
}

static inline uint8_t *stored_samples(const struct frame_store *store, int index)
{
    return (uint8_t *)(stored_tags(store, index) + 1);
}

#endif
