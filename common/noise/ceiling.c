/* ceiling.c: the value at which a camera saturates, as the top of the histogram shows it. */
#include "ceiling.h"

#include "base/parallel.h"
#include "base/report.h"
#include "base/util.h"
#include "noise_sample.h"

#include <pthread.h>
#include <stdlib.h>

enum { BAND_BYTES = 1 << 18 };

/* The tail of a histogram thins out, so its last value is no commoner than the one before. Where
 * values lie far apart, even two alike are no accident, and neither is one with all its bits set.
 */
bool top_values_are_clipped(const struct top_values *top)
{
    const double highest = top->value[0];
    int exponent;
    if (highest >= UINT8_MAX && highest <= UINT16_MAX && frexp(highest + 1, &exponent) == 0.5)
        return true;
    if (top->count[1] == 1 && highest - top->value[1] > 16)
        return top->count[0] >= 2;
    return top->count[1] > 0 && top->count[0] > 3 * top->count[1];
}

struct scan {
    const struct noise_model *model;
    struct reader *reader;
    size_t most_bands;       /* of a page */
    struct top_values *tops; /* one a channel */
    pthread_mutex_t lock;
};

static int band_rows(const struct page *page)
{
    return (int)DIV_UP(BAND_BYTES, row_bytes(page));
}

/* The band is unpacked as a run of patches that are one row high. */
static struct top_values top_of(const struct page *page, uint8_t *samples, uint8_t *mask,
                                size_t pixels, int sample)
{
    struct top_values top = NO_TOP_VALUES;
    struct patch_values values;
    for (size_t first = 0; first < pixels; first += PATCH_SIDE) {
        const struct sampled_patch run = { .page = page,
                                           .width = (int)MIN(PATCH_SIDE, pixels - first),
                                           .height = 1,
                                           .samples = samples + first * pixel_bytes(page),
                                           .mask = mask ? mask + first : NULL };
        noise_patch_unpack(&values, &run, sample, false);
        for (int x = 0; x < run.width; x++)
            top_values_add(&top, values.at[0][x], 1);
    }
    return top;
}

static int scan_band(void *state, size_t job)
{
    struct scan *scan = state;
    const struct noise_model *model = scan->model;
    const size_t index = job / scan->most_bands;
    const struct page *page = &model->info->pages[index];
    const size_t y = job % scan->most_bands * band_rows(page);
    if (y >= (size_t)page->height)
        return 0;
    const struct region band = { 0, (int)y, page->width,
                                 MIN(band_rows(page), page->height - (int)y) };
    const size_t pixels = (size_t)band.width * band.height;
    uint8_t *samples = allocate(model->info->name, pixels, pixel_bytes(page) + page->has_mask);
    if (!samples)
        return -1;
    uint8_t *mask = page->has_mask ? samples + pixels * pixel_bytes(page) : NULL;
    int status = reader_read(scan->reader, index, band, samples);
    if (status == 0 && mask)
        status = reader_read_mask(scan->reader, index, band, mask);
    for (int sample = 0; status == 0 && sample < page->channels; sample++) {
        const struct channel_noise *noise = noise_of(model, index, sample);
        if (!noise)
            continue;
        const struct top_values top = top_of(page, samples, mask, pixels, sample);
        pthread_mutex_lock(&scan->lock);
        for (int i = 0; i < 2; i++)
            top_values_add(&scan->tops[noise - model->channels], top.value[i], top.count[i]);
        pthread_mutex_unlock(&scan->lock);
    }
    free(samples);
    return status;
}

static void judge_channels(struct noise_model *model, const struct top_values *tops)
{
    double shown = -INFINITY; /* the highest ceiling that any channel shows */
    for (size_t i = 0; i < model->count; i++)
        if (top_values_are_clipped(&tops[i]))
            shown = fmax(shown, tops[i].value[0]);
    for (size_t i = 0; i < model->count; i++) {
        const double highest = tops[i].value[0];
        const double stated = model->info->series[model->channels[i].series].highest;
        model->channels[i].clip_high =
            top_values_are_clipped(&tops[i])
                ? highest
                : fmin(shown > highest ? shown : INFINITY, stated >= highest ? stated : INFINITY);
    }
}

int ceiling_find(struct noise_model *model, struct reader *reader)
{
    const struct image_info *info = model->info;
    struct scan scan = { .model = model, .reader = reader, .lock = PTHREAD_MUTEX_INITIALIZER };
    scan.tops = allocate(info->name, MAX(model->count, 1), sizeof *scan.tops);
    if (!scan.tops)
        return -1;
    for (size_t i = 0; i < model->count; i++)
        scan.tops[i] = NO_TOP_VALUES;
    for (const struct page *page = info->pages; page < info->pages + info->page_count; page++)
        scan.most_bands = MAX(scan.most_bands, (size_t)DIV_UP(page->height, band_rows(page)));
    const int status =
        parallel_for(info->page_count * scan.most_bands, processor_count(), scan_band, &scan);
    judge_channels(model, scan.tops);
    free(scan.tops);
    return status;
}
