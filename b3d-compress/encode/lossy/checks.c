/* checks.c: whether a noise model is sound enough for lossy compression. */
#include "checks.h"

#include "base/report.h"
#include "base/util.h"

#include <stdlib.h>

static const double MOST_EXCESS = 1.5;  /* of the given noise over the measured, as sd */
static const double MOST_SPREAD = 1.75; /* between the pages of one camera, as sd */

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

int b3d_camera_check_lossy(const struct camera_options *options, const struct noise_model *model,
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

int b3d_check_has_noise(const struct noise_model *model, struct page_noise *const *pages)
{
    const struct image_info *info = model->info;
    size_t planes = 0, noisy = 0;
    for (size_t page = 0; page < info->page_count; page++)
        for (int sample = 0; sample < info->pages[page].channels; sample++) {
            planes += sample != info->pages[page].alpha;
            noisy += pages[page][sample].is_present;
        }
    if (noisy == 0)
        return fail(info->name, "it shows no noise, like labels, a mask or a drawing, or is too "
                                "small to tell; compress it losslessly");
    if (noisy < planes)
        explain(info->name, "%zu of its %zu planes show no noise, and are kept exactly",
                planes - noisy, planes);
    return 0;
}

/* The pages of a channel with the least and the most noise for their brightness. */
struct extremes {
    size_t quiet_page, loud_page;
    double quiet, loud; /* 0 until one is measured */
};

static void add_page(struct extremes *extremes, size_t page, double measured)
{
    if (measured > 0 && (extremes->quiet == 0 || measured < extremes->quiet)) {
        extremes->quiet = measured;
        extremes->quiet_page = page;
    }
    if (measured > extremes->loud) {
        extremes->loud = measured;
        extremes->loud_page = page;
    }
}

int b3d_check_one_camera(const struct noise_model *model, struct page_noise *const *pages)
{
    const struct image_info *info = model->info;
    struct extremes *channels = allocate(info->name, model->count + 1, sizeof *channels);
    if (!channels)
        return -1;
    for (size_t page = 0; page < info->page_count; page++)
        for (int sample = 0; sample < info->pages[page].channels; sample++)
            if (pages[page][sample].is_present)
                add_page(&channels[noise_of(model, page, sample) - model->channels], page,
                         pages[page][sample].relative);
    int status = 0;
    for (const struct extremes *its = channels; status == 0 && its < channels + model->count; its++)
        if (MOST_EXCESS * its->quiet < 1 && MOST_SPREAD * its->quiet < its->loud)
            status = fail(info->name,
                          "page %zu has %.1f times the noise of page %zu for its brightness, so "
                          "one camera cannot serve both; give the quieter camera's parameters, "
                          "or compress losslessly",
                          its->loud_page, its->loud / its->quiet, its->quiet_page);
    free(channels);
    return status;
}
