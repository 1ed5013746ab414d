/* contrast.c: fits the quantiser's steps to deep samples; see contrast.h. */
#include "contrast.h"

#include "base/report.h"
#include "base/util.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LEVELS = 1 << 16, COUNTED_EVERY = 7, OUTLIER_SHARE = 1000 };

/* Of one channel. Signed samples are raised by half their range. */
struct histogram {
    int least, most; /* of all samples; only some are counted */
    uint64_t total, counts[LEVELS];
};

static void count_samples(struct histogram *histogram, const uint16_t *samples, size_t count,
                          size_t step, uint16_t bias)
{
    uint16_t least = UINT16_MAX, most = 0;
    for (size_t i = 0; i < count * step; i += step) {
        least = MIN(least, (uint16_t)(samples[i] + bias));
        most = MAX(most, (uint16_t)(samples[i] + bias));
    }
    histogram->least = histogram->total ? MIN(histogram->least, least) : least;
    histogram->most = histogram->total ? MAX(histogram->most, most) : most;
    for (size_t i = 0; i < count; i += COUNTED_EVERY, histogram->total++)
        histogram->counts[(uint16_t)(samples[i * step] + bias)]++;
}

/* The range without the darkest and the brightest thousandth, as a viewer would show it. Empties
 * the histogram. */
static int take_contrast(struct histogram *histogram)
{
    const uint64_t outliers = histogram->total / OUTLIER_SHARE;
    int low = histogram->least, high = histogram->most;
    for (uint64_t seen = 0; (seen += histogram->counts[low]) <= outliers;)
        low++;
    for (uint64_t seen = 0; (seen += histogram->counts[high]) <= outliers;)
        high--;
    memset(histogram->counts + histogram->least, 0,
           (size_t)(histogram->most - histogram->least + 1) * sizeof *histogram->counts);
    histogram->total = 0;
    return high - low;
}

double frac_bounded_unit(double unit)
{
    return fmin(fmax(unit, 0.25), 256);
}

/* With a target PSNR, the unit is the one at which quality 50 comes near it. Otherwise the contrast
 * counts as 256 levels. Below 64, the finer qualities would all be lossless. */
static double unit_for(const struct frac_encode_params *params, double contrast, int span)
{
    const double level = 1 << span_shift(span);
    return frac_bounded_unit(params->psnr > 0
                                 ? level * params->peak / 255 * exp10((35 - params->psnr) / 20)
                                 : level * fmax(contrast, 64) / 256);
}

/* Colour video is made to be seen as it is, so it fills its range, unless 16 bits hold fewer. */
double frac_frame_unit(struct frac_shape shape, const struct frac_encode_params *params,
                       const uint16_t *samples)
{
    if (shape.planes > 1 && shape.span < UINT16_MAX)
        return unit_for(params, shape.span + 1, shape.span);
    struct histogram *histogram = allocate(NULL, 1, sizeof *histogram);
    if (!histogram)
        return -1;
    count_samples(histogram, samples, (size_t)shape.width * shape.height, 1, 0);
    const int contrast = take_contrast(histogram);
    free(histogram);
    return unit_for(params, contrast, shape.span);
}

/* Leaves each page's contrast: that of its faintest channel that has any. */
static int measure_pages(double *contrasts, struct frac_header *header, struct reader *image)
{
    const char *name = reader_info(image)->name;
    const int bias = -(int)sample_info[header->samples.type].lowest;
    struct histogram *histograms = allocate(name, MOST_PLANES, sizeof *histograms);
    uint16_t *samples = allocate(name, (size_t)header->tile_width * header->tile_height,
                                 (MOST_PLANES + 1) * sizeof *samples);
    int status = histograms && samples ? 0 : -1, least = UINT16_MAX, most = 0;
    for (struct frac_tile tile = { 0 }; status == 0 && frac_tile_next(&tile, header);) {
        const struct region region = tile.region;
        const bool ends_page = region.x + region.width == tile.layout.width &&
                               region.y + region.height == tile.layout.height;
        status = reader_read(image, tile.page, region, samples);
        for (int i = 0; status == 0 && i < frac_tile_shape(&tile, header).planes; i++) {
            count_samples(&histograms[i], samples + i, (size_t)region.width * region.height,
                          (size_t)tile.layout.channels, (uint16_t)bias);
            least = MIN(least, histograms[i].least);
            most = MAX(most, histograms[i].most);
            const int contrast = ends_page ? take_contrast(&histograms[i]) : 0;
            if (contrast && (contrasts[tile.page] == 0 || contrast < contrasts[tile.page]))
                contrasts[tile.page] = contrast;
        }
    }
    header->samples.least = least - bias;
    header->samples.span = most - least;
    free(histograms);
    free(samples);
    return status;
}

/* Gives each page the mean over the pages of its channel in its series, so that a stack has one
 * step throughout, and yet a bright channel does not wipe out a faint one. With a target there is
 * one mean for all, since equal steps give the least error for the bytes. */
static int average_by_channel(double *contrasts, const struct image_info *info, bool has_target)
{
    size_t *first = allocate(info->name, info->series_count + 1, sizeof *first);
    if (!first)
        return -1;
    for (size_t i = 0; i < info->series_count; i++)
        first[i + 1] = first[i] + (size_t)info->series[i].size[SERIES_C];
    struct mean {
        double sum, count;
    } *means = allocate(info->name, first[info->series_count] + 1, sizeof *means);
    for (size_t i = 0; means && i < 2 * info->page_count; i++) {
        const size_t page = i % info->page_count;
        struct mean *mean =
            means + (has_target ? 0 : first[info->pages[page].series] + info->pages[page].c);
        if (i == page)
            *mean = (struct mean){ mean->sum + contrasts[page], mean->count + 1 };
        else
            contrasts[page] = mean->sum / mean->count;
    }
    const int status = means ? 0 : -1;
    free(first);
    free(means);
    return status;
}

/* The depth that the file states, if that is below 16 and true; else the least that holds them. */
static int peak_of(const struct image_info *info, struct frac_samples samples)
{
    const int most = samples.least + samples.span;
    const int needed = samples.type == SAMPLE_I16 ? 2 * MAX(most, -samples.least - 1) : most;
    double stated = 0;
    for (size_t i = 0; i < info->series_count; i++)
        stated = fmax(stated, info->series[i].highest - info->series[i].lowest);
    return UINT16_MAX >> span_shift(stated < UINT16_MAX ? MAX((int)stated, needed) : needed);
}

double *frac_survey_image(struct frac_header *header, struct frac_encode_params *params,
                          struct reader *image)
{
    const struct image_info *info = reader_info(image);
    double *units = allocate(info->name, info->page_count, sizeof *units);
    if (!units || measure_pages(units, header, image) ||
        average_by_channel(units, info, params->bpp > 0 || params->psnr > 0)) {
        free(units);
        return NULL;
    }
    params->peak = peak_of(info, header->samples);
    for (size_t i = 0; i < info->page_count; i++)
        units[i] = unit_for(params, units[i], header->samples.span);
    return units;
}
