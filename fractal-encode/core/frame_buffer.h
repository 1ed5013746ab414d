/* frame_buffer.h: consecutive video frames in the host's memory. */
#ifndef FRACTAL_FRAME_BUFFER_H
#define FRACTAL_FRAME_BUFFER_H

#include "image/y4m/y4m.h"

/* Of each plane's samples, as parts of their range. */
struct frac_tones {
    double mean[3], deviation[3];
};

struct frac_frame {
    struct y4m_frame line;
    bool is_key, is_fading;          /* the second is about the step from the frame before */
    struct frac_tones tones, before; /* its own, and those of that frame */
    _Alignas(64) uint8_t samples[];
};

/* Starts zeroed. */
struct frac_frame_buffer {
    uint8_t *memory;
    size_t size, pitch;
    int count;
    uint64_t first; /* frames of the video that come before these */
};

/* Empties the buffer and makes room for `count` frames. Memory is taken only as they are filled. */
int frac_frames_reserve(struct frac_frame_buffer *frames, const char *name, size_t frame_bytes,
                        int count);
void frac_frames_free(struct frac_frame_buffer *frames);

static inline struct frac_frame *frame_at(const struct frac_frame_buffer *frames, int index)
{
    return (struct frac_frame *)(frames->memory + (size_t)index * frames->pitch);
}

#endif
