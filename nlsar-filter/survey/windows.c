/* windows.c: small windows, spread evenly over a scene and its pages, as planes of values. */
#include "windows.h"

#include "base/parallel.h"
#include "base/report.h"
#include "base/util.h"

#include <float.h>
#include <math.h>
#include <string.h>

#define MOST_NEGATIVE (-100) /* times the mean intensity; less marks a gap, as in coding.cl */

enum {
    WINDOWS_PER_THREAD = 8,
    RUN = 64 /* of samples; a fixed length lets the compiler use vectors */
};

int nlsar_spread(int index, int count, int last)
{
    return count > 1 ? (int)((int64_t)index * last / (count - 1)) : last / 2;
}

struct nlsar_windows nlsar_windows_plan(const struct nlsar_scene *scene,
                                        const struct nlsar_contents *contents, struct region region,
                                        int most)
{
    struct nlsar_windows windows = { .scene = scene,
                                     .contents = contents,
                                     .region = region,
                                     .width = MIN(region.width, WINDOW_WIDTH),
                                     .height = MIN(region.height, BLOCK_SIDE) };
    windows.across = MIN(DIV_UP(region.width, WINDOW_WIDTH), (int)sqrt(most) / 2);
    windows.down = MIN(DIV_UP(region.height, BLOCK_SIDE), most / windows.across);
    windows.pages = (int)MIN(scene->page_count, (size_t)(most / windows.across / windows.down));
    windows.count = windows.across * windows.down * windows.pages;
    windows.threads = MIN(DIV_UP(windows.count, WINDOWS_PER_THREAD), processor_count());
    return windows;
}

struct nlsar_window *nlsar_window_read(const struct nlsar_windows *windows, int index,
                                       bool of_adjacent_page)
{
    const int count = (int)windows->scene->page_count;
    int page = nlsar_spread(index / windows->across / windows->down, windows->pages, count - 1);
    if (of_adjacent_page)
        page += page + 1 < count ? 1 : -1;
    return nlsar_window_read_page(windows, index, (size_t)page);
}

struct nlsar_window *nlsar_window_read_page(const struct nlsar_windows *windows, int index,
                                            size_t page)
{
    const struct nlsar_scene *scene = windows->scene;
    const struct region all = windows->region;
    const int row = index / windows->across, width = windows->width, height = windows->height;
    const struct region region = {
        all.x + nlsar_spread(index % windows->across, windows->across, all.width - width),
        all.y + nlsar_spread(row % windows->down, windows->down, all.height - height), width, height
    };
    struct nlsar_window *window = allocate(scene->name, 1, sizeof *window);
    if (!window)
        return NULL;
    window->windows = windows;
    for (int i = 0; i < scene->source_count; i++) {
        const struct nlsar_source *source = &scene->sources[i];
        window->samples[i] =
            allocate(scene->name, (size_t)width * (size_t)height, pixel_bytes(&source->page));
        if (!window->samples[i] || nlsar_source_read(source, page, region, window->samples[i])) {
            nlsar_window_free(window);
            return NULL;
        }
    }
    return window;
}

void nlsar_window_free(struct nlsar_window *window)
{
    for (int i = 0; window && i < MOST_SOURCES; i++)
        free(window->samples[i]);
    free(window);
}

static void add_part(struct nlsar_window *window, const struct nlsar_part *part)
{
    const struct nlsar_windows *windows = window->windows;
    const struct nlsar_channel *channel = part->channel;
    const struct page *page = &windows->scene->sources[channel->source].page;
    const void *samples = window->samples[channel->source];
    const size_t stride = (size_t)page->channels << sample_info[page->type].is_complex;
    const float nodata = (float)nlsar_part_nodata(windows->contents, part);
    const double weight = part->action == ACTION_MASK ? 0 : part->weight;
    const float scale = (float)(weight * channel->scale),
                offset = (float)(weight * channel->offset);
    const bool is_first = part->action == ACTION_SET,
               is_float = page->type == SAMPLE_F32 || page->type == SAMPLE_CF32;
    float *values = window->planes[part->plane];
    const int size = windows->width * windows->height;
    for (int start = 0; start < size; start += RUN) {
        float run[RUN] = { 0 };
        const int count = MIN(RUN, size - start);
        const size_t first = start * stride + part->number;
        for (int i = 0; i < count && is_float; i++)
            run[i] = ((const float *)samples)[first + i * stride];
        for (int i = 0; i < count && !is_float; i++)
            run[i] = (float)sample_value(samples, page->type, first + i * stride);
        for (int i = 0; i < RUN; i++) /* infinity less itself is NaN */
            run[i] = scale * run[i] + offset + (run[i] - run[i]) + (run[i] == nodata ? NAN : 0);
        for (int i = 0; i < RUN && !is_first; i++)
            run[i] += values[start + i];
        memcpy(values + start, run, sizeof run);
    }
}

void nlsar_window_decode(struct nlsar_window *window, int layer)
{
    const struct nlsar_contents *contents = window->windows->contents;
    for (const struct nlsar_part *part = contents->parts;
         part < contents->parts + contents->part_count; part++)
        if ((part->layer == layer || part->layer == EVERY_LAYER) && part->action != ACTION_COPY)
            add_part(window, part);
}

void nlsar_window_to_intensities(struct nlsar_window *window, int layer, double noise_floor)
{
    const struct nlsar_windows *windows = window->windows;
    const enum form form = windows->contents->forms[layer];
    const int size = windows->width * windows->height;
    const float floor = (float)noise_floor;
    for (int channel = 0; channel < windows->contents->channels; channel++) {
        float *v = window->planes[channel];
        if (form == FORM_COMPLEX)
            for (int i = 0; i < size; i++) {
                const float re = window->planes[2 * channel][i],
                            im = window->planes[2 * channel + 1][i];
                v[i] = re * re + im * im;
            }
        for (int i = 0; i < size && form == FORM_AMPLITUDE; i++)
            v[i] = v[i] < 0 ? NAN : v[i] * v[i];
        for (int i = 0; i < size && form == FORM_DB; i++) /* 0 dB is a common fill */
            v[i] = v[i] == 0 ? NAN : expf(v[i] * (float)(M_LN10 / 10));
        double sum = 0;
        int positives = 0;
        for (int i = 0; i < size; i += 7)
            if (v[i] > 0 && v[i] <= FLT_MAX) {
                sum += v[i];
                positives++;
            }
        const float least = (float)(MOST_NEGATIVE * sum / MAX(positives, 1));
        for (int i = 0; i < size; i++)
            v[i] = !(v[i] >= least && v[i] <= FLT_MAX) ? NAN : v[i] + floor;
    }
}
