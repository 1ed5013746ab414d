/* likeness.c: whether the dates of a series are images of one kind.
 *
 * The surveys pool a few dates, and so miss one that was exported in another unit, or smoothed.
 * Here the same few blocks are measured on every date. Their logarithms are compared, which a
 * date's calibration does not change. */
#include "likeness.h"

#include "base/parallel.h"
#include "base/report.h"
#include "base/util.h"
#include "nlsar-filter/survey/ratios.h"
#include "nlsar-filter/survey/units.h"
#include "nlsar-filter/survey/windows.h"

#include <math.h>

#define MOST_UNLIKE 3 /* in variance; an amplitude has a quarter of its intensity's */

enum { WINDOWS = 6, BLOCKS = WINDOWS * WINDOW_WIDTH / BLOCK_SIDE, FEWEST_BLOCKS = 4 };

/* Of one layer on one page. */
struct findings {
    float variances[BLOCKS]; /* of the logarithm, from pixel to pixel; 0 in a gap */
    double signature;        /* two dates have the same only if they have the same samples */
    enum nlsar_verdict verdict;
};

struct comparison {
    struct nlsar_windows windows;
    const struct nlsar_statistics *statistics;
    const struct nlsar_dates *dates;
    struct findings *findings; /* page by page */
    float *scratch;            /* a number for each date or block */
};

static void measure_layer(struct findings *found, struct nlsar_patch *patches,
                          struct nlsar_window *window, int layer, double noise_floor, int turn)
{
    const struct nlsar_windows *windows = window->windows;
    const int pitch = windows->width, width = MIN(pitch, BLOCK_SIDE), height = windows->height;
    const int count = DIV_UP(pitch, BLOCK_SIDE), first = turn * count;
    const float *plane = window->planes[0];
    nlsar_window_decode(window, layer);
    for (int i = 0; i < count && windows->contents->forms[layer] != FORM_COMPLEX; i++)
        patches[first + i] = nlsar_patch_measure(plane + nlsar_spread(i, count, pitch - width),
                                                 pitch, width, height);
    nlsar_window_to_intensities(window, layer, noise_floor);
    for (int i = 0; i < count; i++) {
        const struct nlsar_moments logs = nlsar_log_measure(
            plane + nlsar_spread(i, count, pitch - width), NULL, pitch, width, height);
        if (logs.deviation > 0) {
            found->variances[first + i] = (float)nlsar_moments_roughness(&logs);
            found->signature += logs.mean + M_PI * logs.deviation + M_E * logs.skewness;
        }
    }
}

static int measure_page(void *context, size_t page)
{
    const struct comparison *comparison = context;
    const struct nlsar_windows *windows = &comparison->windows;
    const int layers = windows->contents->layer_count, all = windows->across * windows->down,
              turns = MIN(all, WINDOWS);
    struct findings *found = comparison->findings + page * layers;
    struct nlsar_patch(*patches)[BLOCKS] = allocate(windows->scene->name, layers, sizeof *patches);
    int status = patches ? 0 : -1;
    for (int turn = 0; turn < turns && status == 0; turn++) {
        struct nlsar_window *window =
            nlsar_window_read_page(windows, (2 * turn + 1) * all / (2 * turns), page);
        status = window ? 0 : -1;
        for (int layer = 0; layer < layers && window; layer++)
            measure_layer(found + layer, patches[layer], window, layer,
                          comparison->statistics[layer].noise_floor, turn);
        nlsar_window_free(window);
    }
    float scratch[BLOCKS];
    for (int layer = 0; layer < layers && status == 0; layer++)
        found[layer].verdict =
            nlsar_units_judge(patches[layer], BLOCKS, windows->contents->forms[layer], scratch);
    free(patches);
    return status;
}

static const struct findings *findings_of(const struct comparison *comparison, int date, int stack)
{
    return comparison->findings +
           nlsar_date_page(comparison->dates, date) * comparison->windows.contents->layer_count +
           nlsar_date_layer(comparison->dates, date, stack);
}

/* A date's file, and its band or page. */
struct place {
    const char *file;
    char part[48];
};

static struct place place_of(const struct comparison *comparison, int date, int stack)
{
    const struct nlsar_channel *band = nlsar_layer_band(
        comparison->windows.contents, nlsar_date_layer(comparison->dates, date, stack), 0);
    size_t page = nlsar_date_page(comparison->dates, date);
    struct place place = { .file = nlsar_page_file(comparison->windows.scene, band, &page) };
    snprintf(place.part, sizeof place.part, page ? "band %d of page %zu" : "band %d",
             band->index + 1, page + 1);
    return place;
}

/* Where the dates are bands, each has had a survey of its own. */
static int check_units(const struct comparison *comparison, int stack)
{
    for (int date = 0; date < comparison->dates->count && !comparison->dates->are_bands; date++) {
        const enum nlsar_verdict verdict = findings_of(comparison, date, stack)->verdict;
        if (verdict == SAMPLES_FIT)
            continue;
        const struct place place = place_of(comparison, date, stack);
        return fail(place.file, "%s %s, unlike the other dates; convert it to their unit%s",
                    place.part,
                    verdict == NOT_DECIBELS    ? "cannot be in decibels"
                    : verdict == LIKE_DECIBELS ? "seems to be in decibels"
                                               : "has negative samples",
                    verdict == NEGATIVE_SAMPLES ? ", or give --nodata V if they mark gaps" : "");
    }
    return 0;
}

static void report_repeat(const struct comparison *comparison, int stack)
{
    for (int date = 1; date < comparison->dates->count; date++) {
        const double signature = findings_of(comparison, date, stack)->signature;
        for (int other = 0; other < date && signature != 0; other++)
            if (findings_of(comparison, other, stack)->signature == signature) {
                const struct place a = place_of(comparison, date, stack),
                                   b = place_of(comparison, other, stack);
                warn_user(a.file,
                          "%s repeats %s of %s, so their speckle passes for detail; leave one out",
                          a.part, b.part, b.file);
                return;
            }
    }
}

static void compare_speckle(float *strengths, const struct comparison *comparison, int stack)
{
    const int count = comparison->dates->count;
    float usual[BLOCKS], *values = comparison->scratch;
    for (int block = 0; block < BLOCKS; block++) {
        size_t used = 0;
        for (int date = 0; date < count; date++)
            used += (values[used] = findings_of(comparison, date, stack)->variances[block]) > 0;
        usual[block] = used > 1 ? nlsar_quantile(values, used, 0.5) : 0;
    }
    for (int date = 0; date < count; date++) {
        const float *own = findings_of(comparison, date, stack)->variances;
        size_t used = 0;
        for (int block = 0; block < BLOCKS; block++)
            if (own[block] > 0 && usual[block] > 0)
                values[used++] = own[block] / usual[block];
        const float ratio = used < FEWEST_BLOCKS ? 1 : nlsar_quantile(values, used, 0.5);
        strengths[date] = ratio;
        if (fmaxf(ratio, 1 / ratio) > MOST_UNLIKE) {
            const struct place place = place_of(comparison, date, stack);
            warn_user(place.file,
                      "%s has %.2g times the other dates' speckle, so it is filtered too %s; "
                      "convert it to their unit if that differs, or else filter it alone",
                      place.part, ratio, ratio < 1 ? "much" : "little");
        }
    }
}

int nlsar_dates_compare(float *strengths, const struct nlsar_statistics *statistics,
                        const struct nlsar_scene *scene, const struct nlsar_contents *contents,
                        const struct nlsar_dates *dates)
{
    const struct region all = { 0, 0, scene->width, scene->height };
    struct comparison comparison = { .windows =
                                         nlsar_windows_plan(scene, contents, all, FEW_WINDOWS),
                                     .statistics = statistics,
                                     .dates = dates };
    const size_t count = scene->page_count * contents->layer_count;
    const bool is_measured =
        (comparison.findings = allocate(scene->name, count, sizeof *comparison.findings)) &&
        (comparison.scratch = allocate(scene->name, count + BLOCKS, sizeof(float))) &&
        parallel_for(scene->page_count, comparison.windows.threads, measure_page, &comparison) == 0;
    int status = is_measured ? 0 : -1;
    for (int stack = 0; stack < dates->stack_count && status == 0; stack++)
        if ((status = check_units(&comparison, stack)) == 0) {
            report_repeat(&comparison, stack);
            compare_speckle(strengths + (size_t)stack * dates->count, &comparison, stack);
        }
    free(comparison.findings);
    free(comparison.scratch);
    return status;
}
