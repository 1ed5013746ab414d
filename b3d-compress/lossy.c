/* lossy.c: from the options and an input to the levels of each of its channels. */
#include "lossy.h"

#include "quantiser.h"
#include "reader_formats.h"
#include "trust.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

struct channel {
    const struct page *page; /* the first that has it */
    struct levels *levels;
    bool owns_levels;
};

struct lossy {
    struct noise_model *model;
    struct channel *channels;
};

static int check_applies(const struct source *source)
{
    const struct header *header = &source->header;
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

/* Channels with the same camera share their levels, and can then share models. */
static int find_levels(struct lossy *lossy, const struct header *header, size_t index,
                       const char *name)
{
    struct channel *channel = &lossy->channels[index];
    const struct camera *camera = &header->cameras[index];
    for (size_t i = 0; i < lossy->model->count; i++) {
        const struct channel *other = &lossy->channels[i];
        const struct camera *its = &header->cameras[i];
        if (other->levels && other->page->type == channel->page->type &&
            nodata_of(other->page) == nodata_of(channel->page) && its->gain == camera->gain &&
            its->offset == camera->offset && its->read_variance == camera->read_variance) {
            channel->levels = other->levels;
            return 0;
        }
    }
    channel->owns_levels = true;
    channel->levels = allocate(name, 1, sizeof *channel->levels);
    return channel->levels ? quantiser_levels(channel->levels, camera, header->step,
                                              channel->page->type, nodata_of(channel->page), name)
                           : -1;
}

static int quantise_channels(struct lossy *lossy, struct header *header, const char *name)
{
    const struct noise_model *model = lossy->model;
    header->camera_count = model->count;
    header->cameras = allocate(name, model->count + 1, sizeof *header->cameras);
    lossy->channels = allocate(name, model->count + 1, sizeof *lossy->channels);
    if (!header->cameras || !lossy->channels)
        return -1;
    for (size_t page = 0; page < header->page_count; page++)
        for (int sample = 0; sample < header->pages[page].channels; sample++) {
            const struct channel_noise *noise = noise_of(model, page, sample);
            if (!noise || lossy->channels[noise - model->channels].page)
                continue;
            const size_t i = noise - model->channels;
            lossy->channels[i].page = &header->pages[page];
            header->cameras[i] =
                (struct camera){ noise->gain, noise->offset, noise->read_variance };
            if (find_levels(lossy, header, i, name) != 0)
                return -1;
        }
    return 0;
}

/* Reads "OPTION A,B..." from a line of history. */
static bool recall_list(struct real_list *list, const char *line, const char *option, double least)
{
    char *at = strstr(line, option);
    if (!at)
        return false;
    for (at += strlen(option); list->count < MOST_REALS;) {
        const double value = list->values[list->count++] = strtod(at + 1, &at);
        if (!isfinite(value) || value < least || *at != ',')
            return isfinite(value) && value >= least && (*at == ' ' || !*at);
    }
    return false;
}

const char *lossy_history(const struct metadata *metadata)
{
    const char *history = metadata->fields[FIELD_HISTORY].data;
    const char *line = history && strchr(history, '\n') ? strrchr(history, '\n') + 1 : history;
    return line && strncmp(line, LOSSY_HISTORY, strlen(LOSSY_HISTORY)) == 0 ? line : NULL;
}

/* A new fit to a restored file would find other levels, and lose more. So a file whose last
 * change was this tool's gets the camera that it records. */
static int recall_camera(struct camera_options *options, struct reader *reader)
{
    struct metadata metadata;
    const int status = reader_metadata(reader, 0, &metadata);
    const char *line = status == 0 ? lossy_history(&metadata) : NULL;
    struct camera_options recorded = { 0 };
    if (line && recall_list(&recorded.gain, line, "--gain", DBL_MIN) &&
        recall_list(&recorded.offset, line, "--offset", -DBL_MAX) &&
        recall_list(&recorded.read_noise, line, "--read-noise", 0)) {
        explain(reader_info(reader)->name, "using the camera that the file records");
        *options = recorded;
    }
    metadata_free(&metadata);
    return status;
}

struct lossy *lossy_new(struct source *source, double step, const struct camera_options *options)
{
    const char *name = source->file.name;
    struct lossy *lossy = check_applies(source) == 0 ? allocate(name, 1, sizeof *lossy) : NULL;
    if (!lossy)
        return NULL;
    source->header.step = step;
    struct camera_options camera = *options;
    if (camera_options_given(options) || recall_camera(&camera, source->reader) == 0)
        lossy->model = camera_model(&camera, source->reader);
    if (lossy->model && camera_check_lossy(&camera, lossy->model, source->reader) == 0 &&
        quantise_channels(lossy, &source->header, name) == 0)
        return lossy;
    lossy_free(lossy);
    return NULL;
}

void lossy_free(struct lossy *lossy)
{
    if (!lossy)
        return;
    for (size_t i = 0; lossy->model && lossy->channels && i < lossy->model->count; i++)
        if (lossy->channels[i].owns_levels)
            free(lossy->channels[i].levels);
    free(lossy->channels);
    noise_model_free(lossy->model);
    free(lossy);
}

const struct noise_model *lossy_model(const struct lossy *lossy)
{
    return lossy->model;
}

const struct levels *lossy_levels(const struct lossy *lossy, size_t page, int channel)
{
    const struct channel_noise *noise = lossy ? noise_of(lossy->model, page, channel) : NULL;
    return noise ? lossy->channels[noise - lossy->model->channels].levels : NULL;
}
