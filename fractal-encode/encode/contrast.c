/* contrast.c: fits the quantiser's steps to deep samples; see contrast.h. */
#include "contrast.h"

#include "base/report.h"
#include "base/util.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { VALUES = 1 << 16, COUNTED_EVERY = 7, PARTS = 1000, WIDEST_PART = 8 };

/* A picture may share a step that is up to this many times the one that suits it. */
enum { MOST_COARSENING = 4 };

/* Of one channel. Signed samples are raised by half their range. */
struct histogram {
    int least, most; /* of all samples; only some are counted */
    uint64_t total, counts[VALUES];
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

/* The largest c = sum of min(width, c / WIDEST_PART). The sum only falls on the way there. */
static int sum_without_gaps(const int *widths, int count)
{
    for (int sum = VALUES * WIDEST_PART;;) {
        int next = 0;
        for (int i = 0; i < count; i++)
            next += MIN(widths[i], DIV_UP(sum, WIDEST_PART));
        if (next == sum)
            return sum;
        sum = next;
    }
}

/* The range without the darkest and the brightest thousandth, as a viewer would show it. A time
 * stamp or a border lies far from the scene's values, so no other thousandth may count for much
 * either. Empties the histogram. */
static int take_contrast(struct histogram *histogram)
{
    int widths[PARTS], level = histogram->least;
    uint64_t seen = histogram->counts[level];
    for (int part = 1; part < PARTS; part++) {
        const int start = level;
        while (seen * PARTS < histogram->total * (uint64_t)part)
            seen += histogram->counts[++level];
        widths[part] = level - start;
    }
    memset(histogram->counts + histogram->least, 0,
           (size_t)(histogram->most - histogram->least + 1) * sizeof *histogram->counts);
    histogram->total = 0;
    return sum_without_gaps(widths + 2, PARTS - 2);
}

/* The nearest unit that the format has steps for. */
static double bounded_unit(double unit)
{
    return fmin(fmax(unit, 0.25), 256);
}

bool frac_shift_unit(double *unit, int *direction, struct frac_quality_search *search)
{
    const int lack = frac_search_lack(search);
    const double next = bounded_unit(ldexp(*unit, 4 * lack));
    if (next == *unit || lack == -*direction)
        return false;
    search->quality = (lack < 0 ? 100 : 0) + QUALITY_OCTAVE * log2(next / *unit);
    *unit = next;
    *direction = lack;
    return true;
}

/* With a target PSNR, the unit is the one at which quality 50 comes near it. Otherwise the contrast
 * counts as 256 levels. At 4, the default step already keeps single photons. */
static double unit_for(const struct frac_encode_params *params, double contrast, int span)
{
    const double level = 1 << span_shift(span);
    return bounded_unit(params->psnr > 0
                            ? level * params->peak / 255 * exp10((35 - params->psnr) / 20)
                            : level * fmax(contrast, 4) / 256);
}

/* Colour video is made to be seen as it is, so it fills its range, unless 16 bits hold fewer. */
double frac_frame_unit(struct frac_shape shape, const struct frac_encode_params *params,
                       const uint16_t *samples)
{
    if (params->psnr > 0 || (shape.planes > 1 && shape.span < UINT16_MAX))
        return unit_for(params, shape.span + 1, shape.span);
    struct histogram *histogram = allocate(NULL, 1, sizeof *histogram);
    if (!histogram)
        return -1;
    count_samples(histogram, samples, (size_t)shape.width * shape.height, 1, 0);
    const int contrast = take_contrast(histogram);
    free(histogram);
    return unit_for(params, contrast, shape.span);
}

double frac_steady_unit(double held, double own)
{
    return held >= own / 2 && held <= own * MOST_COARSENING ? held : own;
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
 * step throughout, and yet a bright channel does not wipe out a faint one. Not every file names
 * its channels, so a far fainter page gets a finer step. With a target there is one mean for all,
 * since equal steps give the least error for the bytes. */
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
            contrasts[page] = fmin(mean->sum / mean->count,
                                   has_target ? INFINITY : MOST_COARSENING * contrasts[page]);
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
