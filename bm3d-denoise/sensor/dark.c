/* dark.c: dark frames, averaged channel by channel and checked against an image. */
#include "dark.h"

#include "base/parallel.h"
#include "base/report.h"
#include "base/util.h"
#include "fixed_pattern.h"

#include <libdeflate.h>

/* One frame on its way into the sums of the even or of the odd frames. */
struct addition {
    const struct page *page;
    const void *samples;
    float *sums; /* a plane for each sample */
};

static int add_row(void *data, size_t y)
{
    const struct addition *addition = data;
    const struct page *page = addition->page;
    const size_t width = page->width, channels = page->channels, first = y * width * channels;
    for (size_t sample = 0; sample < channels; sample++) {
        float *sums = addition->sums + (sample * page->height + y) * width;
        const size_t at = first + sample;
        if (page->type == SAMPLE_U16) /* what cameras give is spared a call a sample */
            for (size_t x = 0; x < width; x++)
                sums[x] += (float)((const uint16_t *)addition->samples)[at + x * channels];
        else
            for (size_t x = 0; x < width; x++)
                sums[x] += (float)sample_value(addition->samples, page->type, at + x * channels);
    }
    return 0;
}

/* `odd` and `samples` are room for the sums of a page's planes and for its pixels. */
static int load_channel(struct bm3d_dark *dark, struct reader *reader, int channel, float *odd,
                        void *samples)
{
    const struct image_info *info = reader_info(reader);
    const size_t pixels = (size_t)dark->width * dark->height;
    const int plane = bm3d_dark_plane(dark, channel);
    float *even = dark->patterns + plane * pixels;
    int frames = 0;
    for (size_t i = 0; i < info->page_count; i++) {
        if (info->pages[i].c != channel)
            continue;
        struct addition addition = { &info->pages[i], samples, frames++ % 2 ? odd : even };
        if (reader_read(reader, i, (struct region){ 0, 0, dark->width, dark->height }, samples) ||
            parallel_for(dark->height, processor_count(), add_row, &addition))
            return -1;
    }
    if (frames == 0)
        return fail(dark->name, "channel %d has no dark frame", channel);
    for (int i = 0; i < dark->samples; i++) {
        struct bm3d_dark_sums sums = { .width = dark->width,
                                       .height = dark->height,
                                       .frames = frames,
                                       .is_integer = sample_info[info->pages->type].is_integer,
                                       .even = even + i * pixels,
                                       .odd = odd + i * pixels };
        if (bm3d_fixed_pattern(&sums, &dark->levels[plane + i], &dark->hot_count, dark->name))
            return -1;
    }
    return 0;
}

int bm3d_dark_load(struct bm3d_dark *dark, const char *name, struct reader *reader, size_t memory)
{
    const struct image_info *info = reader_info(reader);
    const struct page *first = info->pages;
    *dark = (struct bm3d_dark){ name, first->width, first->height, first->channels, .channels = 1 };
    for (size_t i = 0; i < info->page_count; i++) {
        if (!same_shape(first, &info->pages[i]) || sample_info[first->type].is_complex)
            return fail(name, "dark frames must have one size and one type of real samples");
        dark->channels = MAX(dark->channels, info->pages[i].c + 1);
    }
    const size_t count = (size_t)dark->width * dark->height * dark->samples;
    const double needed =
        (double)count * (8.0 * dark->channels + (double)sample_info[first->type].bytes);
    if (needed > (double)memory)
        return fail(name,
                    "frames of this size do not fit the budget; give --memory %.0f times "
                    "what it is",
                    ceil(needed / (double)memory));
    dark->bytes = count * dark->channels * sizeof(float);
    dark->patterns = allocate(name, dark->bytes, 1);
    dark->levels = allocate(name, (size_t)dark->channels * dark->samples, sizeof(double));
    void *samples = allocate(name, first->height, row_bytes(first));
    int status = dark->patterns && dark->levels && samples ? 0 : -1;
    for (int channel = 0; channel < dark->channels && status == 0; channel++) {
        float *odd = allocate(name, count, sizeof *odd);
        status = odd ? load_channel(dark, reader, channel, odd, samples) : -1;
        free(odd);
    }
    free(samples);
    if (status == 0)
        dark->checksum = libdeflate_crc32(0, dark->patterns, dark->bytes);
    return status;
}

void bm3d_dark_free(struct bm3d_dark *dark)
{
    free(dark->patterns);
    free(dark->levels);
}

int bm3d_dark_check_shape(const struct bm3d_dark *dark, const struct image_info *info)
{
    for (size_t i = 0; i < info->page_count; i++) {
        const struct page *page = &info->pages[i];
        const int channels = info->series[page->series].size[SERIES_C];
        if (page->width != dark->width || page->height != dark->height ||
            page->channels != dark->samples)
            return fail(info->name,
                        "its pages have %dx%dx%d samples and the dark frames in %s have %dx%dx%d; "
                        "take them with the same region and binning",
                        page->width, page->height, page->channels, dark->name, dark->width,
                        dark->height, dark->samples);
        if (dark->channels > 1 && (dark->channels != channels || page->c >= channels))
            return fail(info->name,
                        "the dark frames in %s have %d channels and this file has %d; give frames "
                        "of one channel, or of each",
                        dark->name, dark->channels, channels);
    }
    return 0;
}

int bm3d_dark_check_level(const struct bm3d_dark *dark, const struct noise_model *image)
{
    const struct image_info *info = image->info;
    for (const struct channel_noise *noise = image->channels;
         noise < image->channels + image->count; noise++) {
        const double level = dark->levels[bm3d_dark_plane(dark, noise->c) + noise->sample];
        const double median = noise->survey.median, variance = noise_variance(noise, median);
        if (variance > 0 && level > median + 3 * sqrt(variance) + 0.1 * fabs(median))
            return fail(info->name,
                        "its median is %.6g, but the dark frames in %s have a mean of %.6g; give "
                        "frames that were taken with no light and the same settings",
                        median, dark->name, level);
    }
    return 0;
}
