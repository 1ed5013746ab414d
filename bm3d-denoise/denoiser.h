/* denoiser.h: a file's pages through the device, in bands that are read and written meanwhile. */
#ifndef CLPIX_BM3D_DENOISER_H
#define CLPIX_BM3D_DENOISER_H

#include "device.h"
#include "method.h"
#include "noise.h"
#include "sequence.h"
#include "writer.h"

enum channel_mode { CHANNELS_JOINT, CHANNELS_SEPARATE, CHANNELS_BY_CONTENT };

struct denoise_plan {
    struct reader *reader;
    struct writer *writer;
    const struct page *result_pages;
    const struct noise_model *noise;
    bool is_measurement; /* keep local means, and dither small integers */
    struct method method;
    double strength;
    int radius; /* frames each way */
    enum axis axis;
    enum channel_mode channel_mode;
    size_t memory;
};

/* Holds queues and buffers from one file to the next. */
struct denoiser *denoiser_open(struct device *device);
void denoiser_close(struct denoiser *denoiser);

/* Appends every row to the writer, and adds the kernels' time to `kernel_seconds`. */
int denoiser_run(struct denoiser *denoiser, const struct denoise_plan *plan,
                 double *kernel_seconds);

/* Whether the page's first three samples are filtered together. */
bool denoiser_is_joint(const struct denoise_plan *plan, size_t page);

#endif
