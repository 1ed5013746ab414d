/* decoder.h: what decoding tiles and decoding frames have in common. */
#ifndef FRACTAL_DECODER_H
#define FRACTAL_DECODER_H

#include "fractal-encode/core/workers.h"
#include "output.h"

struct playback {
    struct task *task;
    double scale;
    struct frac_reader reader;
    struct contents contents;
    struct sink sink;
    struct worker_pool *pool;
    uint64_t bytes_done;
    struct shares shares;
};

/* These open the sink, and run the jobs. */
int play_tiles(struct playback *playback);
int play_frames(struct playback *playback);

/* The bytes that a picture of this shape has at the scale; 0, after a report, if too many. */
size_t playback_zoomed_bytes(const struct playback *playback, struct shape shape);

/* What a worker needs on its device for such pictures. */
size_t playback_device_bytes(struct shape shape, size_t zoomed_bytes, int lanes);

void playback_start_job(struct decoding_worker *worker);
void playback_count_job(struct playback *playback, const struct decoding_worker *worker);

/* Makes a worker ready for pictures of this shape. */
int playback_prepare(const struct playback *playback, struct decoding_worker *worker,
                     struct shape shape, int lanes);

/* The host's part: leaves the code in the sheet, and the picture's extra bytes in `extra`. */
int playback_parse(const struct playback *playback, struct decoding_worker *worker,
                   struct sheet *sheet, struct cursor body, struct cursor *extra);

/* The device's part: leaves the samples in the canvas's packed.host. */
int playback_render(const struct playback *playback, struct decoding_worker *worker,
                    const struct sheet *sheet, struct shape zoomed, struct packing packing);

#endif
