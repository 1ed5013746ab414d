/* camera.c: the noise model of an input, given what the user knows of the camera. */
#include "camera.h"

#include "base/report.h"
#include "base/util.h"

#include <stdlib.h>

bool camera_has_parameters(const struct camera_options *options)
{
    return options->gain.count || options->electrons_per_dn.count || options->offset.count ||
           options->read_noise.count;
}

bool camera_options_given(const struct camera_options *options)
{
    return camera_has_parameters(options) || options->model;
}

/* Whether a list of this length covers the channels: all of them, or each series in turn. */
static bool covers_channels(const struct noise_model *model, size_t length)
{
    for (size_t i = 1; i < model->count && length != model->count; i++)
        if ((model->channels[i].series != model->channels[i - 1].series) != (i % length == 0))
            return false;
    return model->count % length == 0;
}

static int check_length(const struct noise_model *model, const struct real_list *list,
                        const char *name)
{
    if (list->count <= 1 || covers_channels(model, (size_t)list->count))
        return 0;
    return fail(
        model->info->name,
        "--%s has %d values but the file has %zu channel%s; give one value or one per channel",
        name, list->count, model->count, model->count == 1 ? "" : "s");
}

static double value_for(const struct real_list *list, size_t channel)
{
    return list->count ? list->values[channel % (size_t)list->count] : NAN;
}

static int fit_around_options(struct noise_model *model, const struct camera_options *options,
                              struct reader *reader)
{
    if (check_length(model, &options->gain, "gain") != 0 ||
        check_length(model, &options->electrons_per_dn, "electrons-per-dn") != 0 ||
        check_length(model, &options->offset, "offset") != 0 ||
        check_length(model, &options->read_noise, "read-noise") != 0)
        return -1;
    struct noise_given *given = allocate(model->info->name, MAX(model->count, 1), sizeof *given);
    if (!given)
        return -1;
    for (size_t i = 0; i < model->count; i++)
        given[i] = (struct noise_given){ .gain = options->gain.count
                                                     ? value_for(&options->gain, i)
                                                     : 1 / value_for(&options->electrons_per_dn, i),
                                         .offset = value_for(&options->offset, i),
                                         .read_noise = value_for(&options->read_noise, i) };
    const int status = noise_fit(model, reader, given);
    free(given);
    return status;
}

static int adopt_saved(struct noise_model *model, const struct camera_options *options,
                       struct reader *reader)
{
    if (!covers_channels(model, options->saved_count))
        return fail(model->info->name,
                    "the model %s has %zu channel%s but this file has %zu; "
                    "run --estimate on a file with the same channels",
                    options->model, options->saved_count, options->saved_count == 1 ? "" : "s",
                    model->count);
    for (size_t i = 0; i < model->count; i++) {
        struct channel_noise noise = options->saved[i % options->saved_count];
        noise.series = model->channels[i].series;
        noise.c = model->channels[i].c;
        noise.sample = model->channels[i].sample;
        model->channels[i] = noise;
    }
    return noise_survey(model, reader);
}

struct noise_model *camera_model(const struct camera_options *options, struct reader *reader)
{
    struct noise_model *model = noise_model_new(reader_info(reader));
    if (model && (options->saved ? adopt_saved : fit_around_options)(model, options, reader) != 0) {
        noise_model_free(model);
        return NULL;
    }
    return model;
}
