/* lossy.c: from the options and an input to the levels of each of its channels. */
#include "lossy.h"

#include "b3d-compress/core/history.h"
#include "base/util.h"
#include "checks.h"
#include "histogram.h"
#include "quantiser.h"

#include <stdlib.h>
#include <string.h>

/* In a pixel with more channels, those with one camera share levels, and so a chunk's models. */
enum { MOST_SEPARATE_CHANNELS = 16 };

struct channel {
    struct quantiser *quantiser;
    bool owns_quantiser;
};

struct lossy {
    struct noise_model *model;
    struct channel *channels;
    struct page_noise **pages; /* for each, its samples' */
    bool changes_values;
};

static int check_applies(const struct b3d_source *source)
{
    const struct b3d_header *header = &source->header;
    for (size_t i = 0; i < header->page_count; i++) {
        const struct sample_info *type = &sample_info[header->pages[i].type];
        if (!type->is_integer || type->is_complex || type->bytes > 2)
            return fail(source->file.name,
                        "--step needs 8- or 16-bit integer samples, but page %zu is %s; "
                        "compress it losslessly",
                        i, type->name);
    }
    return 0;
}

static double nodata_of(const struct page *page)
{
    return page->has_nodata && isfinite(page->nodata) ? page->nodata : INFINITY;
}

static bool same_camera(const struct b3d_camera *a, const struct b3d_camera *b)
{
    return a->gain == b->gain && a->offset == b->offset && a->read_variance == b->read_variance;
}

static struct channel *channel_of(const struct lossy *lossy, size_t page, int sample)
{
    const struct channel_noise *noise = noise_of(lossy->model, page, sample);
    return noise ? &lossy->channels[noise - lossy->model->channels] : NULL;
}

/* Gives each channel of a page its camera, its quantiser, and a histogram for that. */
static int start_channels(struct lossy *lossy, struct b3d_header *header, size_t index,
                          uint64_t **histograms)
{
    const char *name = lossy->model->info->name;
    const struct page *page = &header->pages[index];
    for (int sample = 0; sample < page->channels; sample++) {
        const struct channel_noise *noise = noise_of(lossy->model, index, sample);
        if (!noise)
            continue;
        struct channel *channel = channel_of(lossy, index, sample);
        const struct b3d_camera camera = { noise->gain, noise->offset, noise->read_variance };
        header->cameras[channel - lossy->channels] = camera;
        for (int i = 0;
             page->channels > MOST_SEPARATE_CHANNELS && i < sample && !channel->quantiser; i++) {
            const struct channel *other = channel_of(lossy, index, i);
            if (other && same_camera(&other->quantiser->camera, &camera)) {
                channel->quantiser = other->quantiser;
                histograms[sample] = histograms[i];
            }
        }
        if (channel->quantiser)
            continue;
        if (!(channel->quantiser = allocate(name, 1, sizeof *channel->quantiser)))
            return -1;
        channel->owns_quantiser = true;
        channel->quantiser->camera = camera;
        channel->quantiser->step = header->step;
        channel->quantiser->type = page->type;
        channel->quantiser->nodata = nodata_of(page);
        if (!(histograms[sample] = allocate(name, VALUES, sizeof **histograms)))
            return -1;
    }
    return 0;
}

/* For pages that share their channels. */
static int quantise_pages(struct lossy *lossy, struct b3d_source *source, const size_t *pages,
                          size_t count)
{
    const char *name = source->file.name;
    const int samples = source->header.pages[*pages].channels;
    uint64_t **histograms = allocate(name, samples, sizeof *histograms);
    if (!histograms)
        return -1;
    int status = -(
        start_channels(lossy, &source->header, *pages, histograms) ||
        b3d_histograms_count(histograms, lossy->pages, source->reader, lossy->model, pages, count));
    for (int sample = 0; sample < samples; sample++) {
        const struct channel *channel = channel_of(lossy, *pages, sample);
        if (!channel || !channel->owns_quantiser)
            continue;
        if (status == 0)
            status = b3d_quantiser_choose_levels(channel->quantiser, histograms[sample], name);
        lossy->changes_values |= channel->quantiser->changes_values;
        free(histograms[sample]);
    }
    free(histograms);
    return status;
}

static int quantise_channels(struct lossy *lossy, struct b3d_source *source)
{
    const char *name = source->file.name;
    const struct noise_model *model = lossy->model;
    struct b3d_header *header = &source->header;
    header->camera_count = model->count;
    if (!(header->cameras = allocate(name, model->count + 1, sizeof *header->cameras)) ||
        !(lossy->channels = allocate(name, model->count + 1, sizeof *lossy->channels)) ||
        !(lossy->pages = allocate(name, header->page_count, sizeof(struct page_noise *))))
        return -1;
    for (size_t page = 0; page < header->page_count; page++)
        if (!(lossy->pages[page] =
                  allocate(name, header->pages[page].channels, sizeof **lossy->pages)))
            return -1;
    const size_t *order = model->page_order;
    for (size_t first = 0, end = 0; first < header->page_count; first = end) {
        while (end < header->page_count &&
               model->first_channel[order[end]] == model->first_channel[order[first]])
            end++;
        if (quantise_pages(lossy, source, order + first, end - first) != 0)
            return -1;
    }
    return 0;
}

/* A new fit to a restored file would find other levels, and lose more. So a file whose last
 * change was this tool's gets the camera that it records. */
static int recall_camera(struct camera_options *options, struct reader *reader)
{
    bool is_lossy;
    const int status = b3d_history_read(reader, &is_lossy, options);
    if (camera_options_given(options))
        explain(reader_info(reader)->name, "using the camera that the file records");
    return status;
}

/* Quantising has taken some or all of a restored file's noise, but it has nothing more to lose. */
static int check_safe(const struct lossy *lossy, const struct camera_options *camera,
                      struct reader *reader)
{
    struct camera_options recorded = { 0 };
    if (!lossy->changes_values && recall_camera(&recorded, reader) != 0)
        return -1;
    if (camera_options_given(&recorded))
        return 0;
    return -(b3d_check_has_noise(lossy->model, lossy->pages) ||
             b3d_camera_check_lossy(camera, lossy->model, reader) ||
             b3d_check_enough_noise(lossy->model, lossy->pages));
}

struct lossy *b3d_lossy_new(struct b3d_source *source, double step,
                            const struct camera_options *options)
{
    const char *name = source->file.name;
    struct lossy *lossy = check_applies(source) == 0 ? allocate(name, 1, sizeof *lossy) : NULL;
    if (!lossy)
        return NULL;
    source->header.step = step;
    struct camera_options camera = *options;
    if (camera_options_given(options) || recall_camera(&camera, source->reader) == 0)
        lossy->model = camera_bound(&camera, source->reader);
    if (lossy->model && quantise_channels(lossy, source) == 0 &&
        check_safe(lossy, &camera, source->reader) == 0)
        return lossy;
    b3d_lossy_free(lossy);
    return NULL;
}

void b3d_lossy_free(struct lossy *lossy)
{
    if (!lossy)
        return;
    for (size_t i = 0; lossy->model && lossy->channels && i < lossy->model->count; i++)
        if (lossy->channels[i].owns_quantiser)
            free(lossy->channels[i].quantiser);
    for (size_t page = 0; lossy->model && lossy->pages && page < lossy->model->info->page_count;
         page++)
        free(lossy->pages[page]);
    free(lossy->pages);
    free(lossy->channels);
    noise_model_free(lossy->model);
    free(lossy);
}

const struct noise_model *b3d_lossy_model(const struct lossy *lossy)
{
    return lossy->model;
}

const struct b3d_levels *b3d_lossy_levels(const struct lossy *lossy, size_t page, int channel)
{
    return lossy && lossy->pages[page][channel].kind == PLANE_NOISY
               ? &channel_of(lossy, page, channel)->quantiser->levels
               : NULL;
}
