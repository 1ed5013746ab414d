/* histogram.c: how often each value occurs in the planes that have noise.
 *
 * Every sample is counted, since one saturated pixel matters. Threads take pages in turn and keep
 * their own counts, whose sums do not depend on who took what. */
#include "histogram.h"

#include "b3d-compress/format/model.h"
#include "base/parallel.h"
#include "base/report.h"
#include "base/util.h"
#include "drawing.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
    READ_BYTES = 1 << 17, /* stays in the cache */
    MOST_THREADS = 16,
    MOST_THREADED_CHANNELS = 4 /* each takes 512 KiB in each thread */
};

struct counting {
    uint64_t *const *histograms;
    struct page_noise *const *noise;
    struct reader *reader;
    const struct noise_model *model;
    const size_t *pages;
    size_t page_count;
    atomic_size_t next;
    pthread_mutex_t adding;
};

static void count_samples(uint64_t *restrict counts, const uint8_t *restrict rows,
                          enum sample_type type, size_t first, size_t end, size_t step, int weight)
{
    const unsigned sign = (unsigned)-sample_info[type].lowest;
    if (sample_info[type].bytes == 1) {
#pragma GCC unroll 8
        for (size_t i = first; i < end; i += step)
            counts[rows[i] ^ sign] += weight;
    } else {
#pragma GCC unroll 8
        for (size_t i = first; i < end; i += step)
            counts[((const uint16_t *)rows)[i] ^ sign] += weight;
    }
}

/* Adds the noisy planes and fills in their `signs`; or, with none, takes back those that proved to
 * be drawn. */
static int count_planes(const struct counting *counting, size_t index, uint64_t *const *histograms,
                        struct drawing_signs *signs, struct bytes *scratch)
{
    const struct page *page = &counting->model->info->pages[index];
    const int height = B3D_FLAT_SIDE * (int)DIV_UP(READ_BYTES / B3D_FLAT_SIDE, row_bytes(page));
    bytes_clear(scratch);
    uint8_t *rows = bytes_extend(scratch, height * row_bytes(page));
    for (int y = 0; y < page->height; y += height) {
        const struct region region = { 0, y, page->width, MIN(height, page->height - y) };
        if (!rows || reader_read(counting->reader, index, region, rows) != 0)
            return -1;
        const size_t end = (size_t)region.width * region.height * page->channels;
        for (int sample = 0; sample < page->channels; sample++) {
            const enum plane_kind kind = counting->noise[index][sample].kind;
            if (kind == PLANE_NOISELESS || (kind == PLANE_NOISY && !signs))
                continue;
            count_samples(histograms[sample], rows, page->type, sample, end, page->channels,
                          signs ? 1 : -1);
            if (signs)
                b3d_drawing_add_rows(&signs[sample], rows, region.height, page, sample);
        }
    }
    return 0;
}

/* Few planes look noisy and prove to be drawn, so only those are read once more. */
static int count_page(const struct counting *counting, size_t index, uint64_t *const *histograms,
                      struct bytes *scratch)
{
    const struct image_info *info = counting->model->info;
    const int channels = info->pages[index].channels;
    struct page_noise *noise = counting->noise[index];
    struct drawing_signs *signs = allocate(info->name, channels, sizeof *signs);
    const int status =
        -(!signs ||
          b3d_page_noise_measure(noise, counting->reader, counting->model, index, scratch) ||
          count_planes(counting, index, histograms, signs, scratch));
    bool has_drawing = false;
    for (int sample = 0; status == 0 && sample < channels; sample++)
        if (noise[sample].kind == PLANE_NOISY) {
            noise[sample].kind = b3d_drawing_kind(&signs[sample]);
            has_drawing |= noise[sample].kind != PLANE_NOISY;
        }
    free(signs);
    return has_drawing ? count_planes(counting, index, histograms, NULL, scratch) : status;
}

static int count_pages(struct counting *counting, uint64_t *const *histograms)
{
    struct bytes scratch = { 0 };
    int status = 0;
    for (size_t i; status == 0 && (i = counting->next++) < counting->page_count;)
        status = count_page(counting, counting->pages[i], histograms, &scratch);
    if (status != 0)
        counting->next = counting->page_count;
    bytes_free(&scratch);
    return status;
}

static int count_in_thread(void *context, size_t thread)
{
    (void)thread;
    struct counting *counting = context;
    const struct image_info *info = counting->model->info;
    const int channels = info->pages[*counting->pages].channels;
    uint64_t *own[MOST_THREADED_CHANNELS] = { 0 };
    uint64_t *counts = allocate(info->name, channels, VALUES * sizeof *counts);
    if (!counts)
        return -1;
    for (int sample = 0; sample < channels; sample++)
        own[sample] = counts + (size_t)sample * VALUES;
    const int status = count_pages(counting, own);
    pthread_mutex_lock(&counting->adding);
    for (int sample = 0; sample < channels; sample++)
        for (size_t value = 0; counting->histograms[sample] && value < VALUES; value++)
            counting->histograms[sample][value] += own[sample][value];
    pthread_mutex_unlock(&counting->adding);
    free(counts);
    return status;
}

int b3d_histograms_count(uint64_t *const *histograms, struct page_noise *const *noise,
                         struct reader *reader, const struct noise_model *model,
                         const size_t *pages, size_t page_count)
{
    struct counting counting = {
        histograms, noise, reader, model, pages, page_count, .adding = PTHREAD_MUTEX_INITIALIZER
    };
    const size_t threads = MIN(page_count, (size_t)MIN(processor_count(), MOST_THREADS));
    if (threads == 1 || model->info->pages[*pages].channels > MOST_THREADED_CHANNELS)
        return count_pages(&counting, histograms);
    return parallel_for(threads, (int)threads, count_in_thread, &counting);
}
