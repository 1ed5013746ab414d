/* upscaler.h: layers through the device, tile by tile, for several workers. */
#ifndef CLPIX_SR_UPSCALER_H
#define CLPIX_SR_UPSCALER_H

#include "jobs.h"
#include "kernels.h"

#include <pthread.h>

enum { MOST_BANDS = 4 };

/* Holds queues and buffers from one file to the next. Each worker has a band. They read, transfer
 * and write side by side, and take turns at the kernels, which fill the device. */
struct upscaler {
    struct device *device;
    struct method method;
    size_t memory;
    int worker_count;
    struct band bands[MOST_BANDS];
    pthread_mutex_t scratch_lock;
    struct scratch scratch;
};

struct upscaler *upscaler_open(struct device *device, const struct method *method, size_t memory);
void upscaler_close(struct upscaler *upscaler);

/* Sets the layer's tile size so that the scratch fits its share of the memory; and with `is_banded`
 * so that a band for each worker fits theirs. `name` is for messages. */
int upscaler_cut(const struct upscaler *upscaler, struct layer *layer, bool is_banded,
                 const char *name);

/* The input rows that decide the output rows from `top` to `bottom`. */
struct region upscaler_source(const struct upscaler *upscaler, const struct layer *layer, int top,
                              int bottom);

/* Makes room in a band. */
int upscaler_reserve(struct band *band, size_t sample_bytes, size_t mask_bytes,
                     size_t result_bytes);

/* From band->samples.host to band->result.host, for at most `rows` rows of each layer. */
int upscaler_enlarge(struct upscaler *upscaler, struct band *band, const struct layer *layers,
                     int count, int rows);

/* jobs_run(), which adds the kernels' time to the task's. */
int upscaler_run(struct upscaler *upscaler, const struct job_steps *steps, void *context,
                 int workers, struct task *task);

#endif
