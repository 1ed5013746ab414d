/* trust.c: whether a noise model is sound enough for lossy compression. */
#include "trust.h"

#include "report.h"
#include "util.h"

static const double MOST_EXCESS = 1.5; /* of the given noise over the measured, as sd */

/* The largest ratio of standard deviations over the levels that the fit saw. Within reach of a
 * floor at zero the file rightly holds less noise than its camera made. */
static double excess_noise(const struct channel_noise *given, const struct channel_noise *fitted)
{
    double low = fitted->fit_low, excess = 0;
    if (fitted->survey.lowest == 0 || isfinite(fitted->clip_low))
        low = fmax(low, fitted->survey.lowest + 2 * sqrt(noise_variance(given, low)));
    const double levels[] = { fmin(low, fitted->fit_high), fitted->fit_high };
    for (size_t i = 0; i < ARRAY_LEN(levels); i++) /* a ratio of lines is largest at an end */
        excess = fmax(excess, noise_variance(given, levels[i]) / noise_variance(fitted, levels[i]));
    return sqrt(excess);
}

static int check_excess(const struct camera_options *options, const struct noise_model *model,
                        const struct noise_model *found)
{
    for (size_t i = 0; i < model->count; i++) {
        const struct channel_noise *fitted = &found->channels[i];
        const double excess = excess_noise(&model->channels[i], fitted);
        if (excess <= MOST_EXCESS)
            continue;
        if (fitted->verdict == NOISE_TRUSTED)
            return fail(model->info->name,
                        "channel %zu: the given camera predicts %.1f times the noise in the file, "
                        "whose gain is about %.3g DN per electron; %s",
                        i, excess, fitted->gain,
                        options->model ? "use a --model from the same camera and settings"
                                       : "check --gain (datasheets give --electrons-per-dn), "
                                         "--offset and --read-noise");
        if (fitted->verdict == NOISE_NARROW)
            warn_user(model->info->name,
                      "channel %zu: the given camera predicts %.1f times the noise that the file "
                      "seems to hold; check its parameters",
                      i, excess);
    }
    return 0;
}

int camera_check_lossy(const struct camera_options *options, const struct noise_model *model,
                       struct reader *reader)
{
    for (size_t i = 0; i < model->count; i++) {
        const struct channel_noise *noise = &model->channels[i];
        if (!noise_is_trusted(noise))
            return fail(options->model ? options->model : model->info->name,
                        "channel %zu: the noise fit cannot be trusted: %s; "
                        "give --gain, --offset and --read-noise, or compress losslessly",
                        i, noise_verdict_text(noise->verdict));
    }
    if (!camera_options_given(options))
        return 0;
    struct noise_model *found = noise_model_new(model->info);
    const int status =
        found && noise_fit(found, reader, NULL) == 0 ? check_excess(options, model, found) : -1;
    noise_model_free(found);
    return status;
}
