/* camera.c: the camera options, and the model that they and an input give. */
#include "camera.h"

#include "base/report.h"
#include "base/util.h"

#include <stdlib.h>

#define FIELD(name) offsetof(struct camera_options, name)

const struct option_spec camera_option_table[] = {
    { "gain", 0, OPTION_REALS, FIELD(gain), "G[,G...]", .min = 1e-30, .max = 1e30,
      .help = "DN per electron; one value or one per channel (default: fitted)" },
    { "electrons-per-dn", 0, OPTION_REALS, FIELD(electrons_per_dn), "E[,E...]", .min = 1e-30,
      .max = 1e30, .help = "the reciprocal of --gain, as datasheets give it" },
    { "offset", 0, OPTION_REALS, FIELD(offset), "DN[,DN...]", .min = -1e30, .max = 1e30,
      .help = "what the camera reads in the dark (default: fitted)" },
    { "read-noise", 0, OPTION_REALS, FIELD(read_noise), "E[,E...]", .min = 0, .max = 1e30,
      .help = "standard deviation in the dark, in electrons (default: fitted)" },
    { "estimate", 0, OPTION_FLAG, FIELD(estimate),
      .help = "print the noise model as a line of JSON and stop" },
    { "model", 0, OPTION_TEXT, FIELD(model), "FILE",
      .help = "use the noise model that --estimate printed" },
    { 0 }
};

static bool has_parameters(const struct camera_options *options)
{
    return options->gain.count || options->electrons_per_dn.count || options->offset.count ||
           options->read_noise.count;
}

bool camera_options_given(const struct camera_options *options)
{
    return has_parameters(options) || options->model;
}

int camera_options_check(struct camera_options *options)
{
    if (options->gain.count && options->electrons_per_dn.count)
        return fail(NULL, "--gain and --electrons-per-dn state the same thing; give one of them");
    if (!options->model)
        return 0;
    if (has_parameters(options))
        return fail(NULL, "--model holds the gain, offset and read noise; give it or them");
    options->saved = camera_load(options->model, &options->saved_count);
    return options->saved ? 0 : -1;
}

void camera_options_free(struct camera_options *options)
{
    free(options->saved);
    options->saved = NULL;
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
