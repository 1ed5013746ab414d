/* noise.c: find a file's channels, sample each, and have it surveyed and fitted. */
#include "noise.h"

#include "base/parallel.h"
#include "base/report.h"
#include "base/util.h"
#include "noise_channel.h"

#include <stdlib.h>

/* The sample, in patches. */
enum {
    SAMPLE_PATCHES = 256, /* a megapixel, shared between the channels */
    FEWEST_PATCHES = 32,  /* for each channel */
    MOST_SAMPLE_BYTES = 32 << 20
};

static int noisy_samples(const struct page *page)
{
    return page->channels - (page->alpha >= 0);
}

/* Pages that compare equal share their channels. */
static int compare_pages(const struct page *p, const struct page *q, bool by_series)
{
    const int keys[][2] = { { by_series ? p->series : 0, by_series ? q->series : 0 },
                            { (int)p->type, (int)q->type },
                            { p->channels, q->channels },
                            { p->alpha, q->alpha },
                            { p->is_rgb, q->is_rgb },
                            { p->c, q->c } };
    for (size_t i = 0; i < ARRAY_LEN(keys); i++)
        if (keys[i][0] != keys[i][1])
            return keys[i][0] < keys[i][1] ? -1 : 1;
    return 0;
}

struct page_order {
    const struct page *pages;
    bool by_series;
};

static int by_channel(const void *a, const void *b, void *context)
{
    const struct page_order *order = context;
    const size_t i = *(const size_t *)a, j = *(const size_t *)b;
    const int difference = compare_pages(&order->pages[i], &order->pages[j], order->by_series);
    return difference ? difference : (i > j) - (i < j);
}

/* Sorts the pages by channel and numbers the channels. */
static void number_channels(struct noise_model *model)
{
    const struct image_info *info = model->info;
    struct page_order order = { info->pages, true };
    for (size_t i = 0; i < info->page_count; i++) {
        model->page_order[i] = i;
        order.by_series &= info->pages[i].series < NOISE_MOST_SERIES;
    }
    qsort_r(model->page_order, info->page_count, sizeof(size_t), by_channel, &order);
    const struct page *leader = NULL;
    for (size_t i = 0; i < info->page_count; i++) {
        const struct page *page = &info->pages[model->page_order[i]];
        if (!leader || compare_pages(leader, page, order.by_series) != 0) {
            leader = page;
            model->count += (size_t)noisy_samples(page);
        }
        model->first_channel[model->page_order[i]] = model->count - (size_t)noisy_samples(page);
    }
}

struct noise_model *noise_model_new(const struct image_info *info)
{
    struct noise_model *model = allocate(info->name, 1, sizeof *model);
    if (!model)
        return NULL;
    model->info = info;
    if (!(model->first_channel = allocate(info->name, info->page_count, sizeof(size_t))) ||
        !(model->page_order = allocate(info->name, info->page_count, sizeof(size_t))))
        goto failed;
    number_channels(model);
    if (!(model->channels = allocate(info->name, MAX(model->count, 1), sizeof *model->channels)))
        goto failed;
    for (size_t i = 0, next = 0; next < model->count; i++) {
        const struct page *page = &info->pages[model->page_order[i]];
        if (model->first_channel[model->page_order[i]] != next)
            continue;
        for (int sample = 0; sample < page->channels; sample++)
            if (sample != page->alpha)
                model->channels[next++] =
                    (struct channel_noise){ .series = page->series,
                                            .c = page->c,
                                            .sample = sample,
                                            .clip_low = -INFINITY,
                                            .clip_high = INFINITY,
                                            .is_white = true,
                                            .correlation[NOISE_REACH][NOISE_REACH] = 1,
                                            .verdict = NOISE_ABSENT };
    }
    return model;
failed:
    noise_model_free(model);
    return NULL;
}

void noise_model_free(struct noise_model *model)
{
    if (!model)
        return;
    free(model->channels);
    free(model->first_channel);
    free(model->page_order);
    free(model);
}

const struct channel_noise *noise_of(const struct noise_model *model, size_t page, int sample)
{
    const int alpha = model->info->pages[page].alpha;
    if (sample == alpha)
        return NULL;
    const int skipped = alpha >= 0 && sample > alpha;
    return &model->channels[model->first_channel[page] + (size_t)(sample - skipped)];
}

const char *noise_verdict_text(enum noise_verdict verdict)
{
    static const char *const texts[NOISE_VERDICTS] = {
        [NOISE_TRUSTED] = "the noise follows the camera model",
        [NOISE_GIVEN] = "its parameters were given",
        [NOISE_ABSENT] = "it shows no noise, like a constant, binary or label image",
        [NOISE_FEW_PIXELS] = "it has too few usable pixels to measure the noise",
        [NOISE_NARROW] = "it is too flat, or its noise does not grow with the signal",
        [NOISE_CORRELATED] =
            "its noise is correlated, as after filtering, resampling or demosaicing",
        [NOISE_IRREGULAR] = "its noise is not a camera's: it is processed, or has few flat parts",
        [NOISE_TEXTURED] = "fine detail hides its noise, even in the flattest parts",
    };
    return texts[verdict];
}

/* The channels of one set of pages. */
struct channel_set {
    const char *name;
    struct noise_sample sample;
    struct channel_noise *channels;
    enum noise_goal goal;
    const struct noise_given *given;
};

static int analyse_channel(void *context, size_t i)
{
    const struct channel_set *set = context;
    struct channel_noise *noise = &set->channels[i];
    noise->survey = noise_survey_channel(&set->sample, noise->sample);
    if (set->goal == SURVEY_ONLY)
        return 0;
    const struct noise_given none = { NAN, NAN, NAN };
    return noise_fit_channel(noise, &set->sample, set->given ? set->given[i] : none, set->goal,
                             set->name);
}

static size_t patches_wanted(const struct page *page, size_t channel_count)
{
    const size_t share = MAX(SAMPLE_PATCHES / channel_count, FEWEST_PATCHES);
    const size_t affordable = MOST_SAMPLE_BYTES / (pixel_bytes(page) * PATCH_SIDE * PATCH_SIDE);
    return MAX(MIN(share, affordable), 1);
}

static int analyse_pages(struct noise_model *model, struct reader *reader, const size_t *pages,
                         size_t page_count, enum noise_goal goal, const struct noise_given *given)
{
    const struct image_info *info = model->info;
    const struct page *page = &info->pages[pages[0]];
    if (sample_info[page->type].is_complex)
        return fail(info->name, "complex samples have no camera noise; use nlsar-filter for radar");
    const size_t first = model->first_channel[pages[0]];
    struct channel_set set = { .name = info->name,
                               .channels = &model->channels[first],
                               .goal = goal,
                               .given = given ? &given[first] : NULL };
    int status = noise_sample_read(&set.sample, reader, pages, page_count,
                                   patches_wanted(page, MAX(model->count, 1)));
    if (status == 0)
        status =
            parallel_for((size_t)noisy_samples(page), processor_count(), analyse_channel, &set);
    if (status == 0 && page->is_rgb && !info->from_microscope &&
        noise_survey_is_colour(&set.sample))
        for (int c = 0; c < 3; c++)
            set.channels[c].survey.is_colour = true;
    noise_sample_free(&set.sample);
    return status;
}

static int analyse(struct noise_model *model, struct reader *reader, enum noise_goal goal,
                   const struct noise_given *given)
{
    const size_t *order = model->page_order, count = model->info->page_count;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count &&
               model->first_channel[order[end]] == model->first_channel[order[first]])
            end++;
        if (analyse_pages(model, reader, order + first, end - first, goal, given) != 0)
            return -1;
    }
    return 0;
}

int noise_survey(struct noise_model *model, struct reader *reader)
{
    return analyse(model, reader, SURVEY_ONLY, NULL);
}

int noise_fit(struct noise_model *model, struct reader *reader, const struct noise_given *given)
{
    return analyse(model, reader, BEST_FIT, given);
}

int noise_fit_bound(struct noise_model *model, struct reader *reader,
                    const struct noise_given *given)
{
    return analyse(model, reader, LOWER_BOUND, given);
}
