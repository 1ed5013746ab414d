/* phases.c: what a scene's phases and coherence show, before it is filtered. */
#include "phases.h"

#include "base/parallel.h"
#include "base/report.h"
#include "base/util.h"
#include "phase_looks.h"

#include <math.h>
#include <stdlib.h>

#define FULL_TURN (2 * M_PI + 0.01) /* with room for rounding */
#define LARGEST_COHERENCE 1.05
#define SINGLE_LOOK_COHERENCE 0.999 /* it is 1 whatever the truth, and so says nothing */
#define WHITE_SHARE 0.65            /* roughness at lag 1 over lag 2; a window's is 0.5 or less */
#define COHERENT_SHARE 0.1          /* of the blocks, that makes a complex image an interferogram */
#define BEYOND_CHANCE 5.5           /* times the power of noise; under 1 block in 200 has that */
#define SUSPECT_POWER 2.4           /* the same, as a mean over the blocks; SLCs have 1.3 to 2.1 */
#define SIGNAL_GROWTH 2.0 /* of its loss with each doubling of the lag; it is seldom less */
#define LEAST_NOISE 0.1   /* below it, the correlation is taken to be less than it seems */
#define PHASOR_LOSS 1.3   /* the speckle's correlation over that of the phasors */

enum { WINDOW_BLOCKS = WINDOW_WIDTH / BLOCK_SIDE, FEWEST_WINDOWS = 4 };

struct phase_survey {
    struct nlsar_windows windows;
    int layer;
    struct nlsar_phase_block *blocks;
    int count;                       /* of those with data */
    struct nlsar_phase_blocks whole; /* they come first */
};

static int measure_window(void *context, size_t index)
{
    const struct phase_survey *survey = context;
    struct nlsar_window *window = nlsar_window_read(&survey->windows, (int)index, false);
    if (!window)
        return -1;
    nlsar_window_decode(window, survey->layer);
    for (int i = 0; i * BLOCK_SIDE < survey->windows.width; i++)
        survey->blocks[index * WINDOW_BLOCKS + i] =
            nlsar_phase_block_measure(window, i * BLOCK_SIDE);
    nlsar_window_free(window);
    return 0;
}

static int compare_areas(const void *left, const void *right)
{
    return ((const struct nlsar_phase_block *)right)->area -
           ((const struct nlsar_phase_block *)left)->area;
}

static int measure_blocks(struct phase_survey *survey, const struct nlsar_analysis *analysis,
                          int most)
{
    const struct nlsar_scene *scene = analysis->scene;
    survey->windows = nlsar_windows_plan(
        scene, &analysis->contents, (struct region){ 0, 0, scene->width, scene->height }, most);
    const int all = survey->windows.count * WINDOW_BLOCKS;
    free(survey->blocks);
    if (!(survey->blocks = allocate(scene->name, (size_t)all, sizeof *survey->blocks)) ||
        parallel_for((size_t)survey->windows.count, survey->windows.threads, measure_window,
                     survey))
        return -1;
    qsort(survey->blocks, (size_t)all, sizeof *survey->blocks, compare_areas);
    survey->count = 0;
    survey->whole = (struct nlsar_phase_blocks){ survey->blocks, 0, analysis->contents.forms[0] };
    for (int i = 0; i < all; i++) {
        survey->count += survey->blocks[i].area > 0;
        survey->whole.count += survey->blocks[i].area >= LEAST_PHASE_AREA;
    }
    return 0;
}

/* Of an SLC, which is nearly always what it seems, it reads less. */
static int survey_layer(struct phase_survey *survey, const struct nlsar_analysis *analysis)
{
    const struct nlsar_scene *scene = analysis->scene;
    const double fitting = (double)scene->width * scene->height / WINDOW_SIZE;
    const bool is_slc = analysis->contents.forms[0] == FORM_COMPLEX;
    const int most = (int)fmin(fmax(fitting / 8, FEWEST_WINDOWS * (is_slc ? 1 : 4)), FEW_WINDOWS);
    if (measure_blocks(survey, analysis, most))
        return -1;
    return survey->whole.count < FEWEST_PHASE_BLOCKS && fitting > most
               ? measure_blocks(survey, analysis, MANY_WINDOWS)
               : 0;
}

/* An SLC's phase is unrelated to that at a long lag, however finely it is sampled, and has no mean.
 * The first test finds fringes; the second, a flat phase at a low coherence. The noise of either
 * mean grows with the area over which the phases are correlated. Returns the greater power, over
 * that of its noise. */
static double coherent_power(const struct nlsar_phase_block *block)
{
    double areas[2] = { 1, 1 }, power = 0;
    for (int axis = 0; axis < 2; axis++) {
        const float *l = block->lengths[axis];
        areas[0] *= 1 + 2 * (l[0] * l[0] + l[1] * l[1]) + 4 * l[2] * l[2];
        areas[1] *= 1 + 2 * (l[0] + l[1]) + 4 * l[2] + 4 * l[3];
        power += l[LONG_LAG] * l[LONG_LAG] / 2;
    }
    const double pairs = block->area * (1 - (double)(1 << LONG_LAG) / BLOCK_SIDE);
    return fmax(power * pairs / areas[0], pow(block->mean_length, 2) * block->area / areas[1]);
}

/* Some pairs are handed out with their whole phase in one image, which has an SLC's magnitudes.
 * Those of one look tell an interferogram at any coherence; more looks make them like an SLC's. */
static int recognise_interferogram(struct nlsar_analysis *analysis,
                                   const struct phase_survey *survey)
{
    const struct nlsar_phase_blocks blocks = survey->whole;
    int coherent = 0;
    double power = 0;
    for (int i = 0; i < blocks.count; i++) {
        const double own = coherent_power(&blocks.first[i]);
        coherent += own > BEYOND_CHANCE;
        power += fmin(own, 2 * BEYOND_CHANCE);
    }
    const char *name = analysis->scene->name;
    const bool has_phase = coherent > fmin(1 + COHERENT_SHARE * blocks.count, blocks.count / 2.0);
    const enum nlsar_magnitudes magnitudes = nlsar_magnitudes_judge(blocks);
    if (magnitudes != MAGNITUDES_OF_PRODUCT && (!has_phase || magnitudes == MAGNITUDES_OF_SLC)) {
        if (has_phase || magnitudes == MAGNITUDES_TOO_VARIED ||
            power > SUSPECT_POWER * blocks.count + BEYOND_CHANCE / 2)
            warn_user(name, "is filtered as an SLC, which drops its phase, but may be an "
                            "interferogram; give --input slc or --input interferogram");
        return 0;
    }
    warn_user(name, "its samples are an interferogram's, so its phase is filtered; give --input "
                    "interferogram to say so, or --input slc for the intensity");
    struct nlsar_parameters parameters = *analysis->parameters;
    parameters.form = FORM_INTERFEROGRAM;
    return nlsar_contents_find(&analysis->contents, analysis->scene, &parameters);
}

static int fail_band(const struct nlsar_analysis *analysis, int layer, int plane,
                     struct nlsar_range range, const char *remedy)
{
    const struct nlsar_part *part = analysis->contents.parts;
    while (part->layer != layer || part->plane != plane)
        part++;
    return fail(nlsar_channel_file(analysis->scene, part->channel),
                "band %d runs from %.4g to %.4g, so it is not %s", part->channel->index + 1,
                range.low / part->weight, range.high / part->weight, remedy);
}

/* A pair's phase may be unwrapped, and then takes small steps. */
static int check_values(struct nlsar_analysis *analysis, const struct phase_survey *survey)
{
    struct nlsar_contents *contents = &analysis->contents;
    struct nlsar_range phases = { INFINITY, -INFINITY }, coherences = phases;
    double step = 0, roughness[2] = { 0 };
    for (const struct nlsar_phase_block *block = survey->blocks;
         block < survey->blocks + survey->count; block++) {
        nlsar_range_widen(&phases, block->phases.low, block->phases.high);
        nlsar_range_widen(&coherences, block->coherences.low, block->coherences.high);
        step += (double)block->phase_step / survey->count;
        for (int i = 0; i < 2; i++)
            roughness[i] += block->coherence_roughness[i];
    }
    if (contents->forms[0] == FORM_PHASE ? fmaxf(phases.high, -phases.low) > FULL_TURN
                                         : step > FULL_TURN)
        return fail_band(analysis, survey->layer, PHASE_PLANE, phases,
                         "a wrapped phase in radians; wrap it, mark degrees with gdal_edit -units "
                         "degrees, or give --nodata V");
    if (coherences.low < 1 - LARGEST_COHERENCE || coherences.high > LARGEST_COHERENCE)
        return fail_band(analysis, survey->layer, COHERENCE_PLANE, coherences,
                         "a coherence; scale it to run from 0 to 1, as gdal_edit -scale does");
    contents->has_positive_phase |=
        contents->is_formed && phases.low >= 0 && phases.high > FULL_TURN - M_PI;
    if (contents->given_coherence && survey->layer == 0)
        contents->given_coherence = coherences.low > SINGLE_LOOK_COHERENCE ? COHERENCE_NONE
                                    : roughness[0] > WHITE_SHARE * roughness[1]
                                        ? COHERENCE_OF_LOOKS
                                        : COHERENCE_OF_WINDOW;
    return 0;
}

static bool measures_looks(const struct nlsar_parameters *parameters)
{
    return parameters->looks == 0 && !parameters->model;
}

static int compare_magnitudes(const void *left, const void *right)
{
    const float a = ((const struct nlsar_phase_block *)left)->magnitude,
                b = ((const struct nlsar_phase_block *)right)->magnitude;
    return (a > b) - (a < b);
}

/* Noise takes the same from the lengths at all lags that it does not span, and the signal ever
 * more. */
static void describe_noise(struct nlsar_analysis *analysis, const struct phase_survey *survey)
{
    struct nlsar_statistics *statistics = &analysis->statistics[survey->layer];
    *statistics = (struct nlsar_statistics){ .has_data = survey->count > 0, .speckle.looks = 1 };
    for (int axis = 0; axis < 2; axis++) {
        double losses[LAGS] = { 0 };
        for (const struct nlsar_phase_block *block = survey->whole.first;
             block < survey->whole.first + survey->whole.count; block++)
            for (int i = 0; i < LAGS; i++)
                losses[i] += (1.0 - block->lengths[axis][i]) / survey->whole.count;
        const double signal =
            fmax(losses[SIGNAL_LAG] - losses[NOISE_LAG], 0) / (SIGNAL_GROWTH * (SIGNAL_GROWTH - 1));
        const double noise = losses[NOISE_LAG] - SIGNAL_GROWTH * signal;
        statistics->speckle.correlation[axis] =
            PHASOR_LOSS * (noise - (losses[0] - signal)) / fmax(noise, LEAST_NOISE);
    }
    if (measures_looks(analysis->parameters))
        statistics->speckle.looks =
            nlsar_interferogram_looks(survey->whole, &analysis->has_unsure_looks);
    analysis->has_unsure_looks &= !analysis->contents.given_coherence;
    const int count = survey->count;
    const struct nlsar_phase_block *blocks = survey->blocks;
    for (int i = 0; i < count; i++)
        statistics->area += blocks[i].area;
    qsort(survey->blocks, (size_t)count, sizeof *blocks, compare_magnitudes);
    statistics->channels[0] = statistics->channels[1] =
        count
            ? (struct nlsar_brightness){ blocks[count / 50].magnitude, blocks[count / 2].magnitude,
                                         blocks[count - 1 - count / 50].magnitude }
            : (struct nlsar_brightness){ 1, 1, 1 };
}

int nlsar_survey_phases(struct nlsar_analysis *analysis)
{
    const struct nlsar_contents *contents = &analysis->contents;
    const struct nlsar_parameters *parameters = analysis->parameters;
    struct phase_survey survey = { 0 };
    int status = 0;
    analysis->has_unsure_looks = false;
    analysis->phase_looks = 0;
    if (contents->forms[0] == FORM_COMPLEX && contents->channels == 1 &&
        parameters->form == FORM_UNKNOWN)
        status = survey_layer(&survey, analysis) ? -1 : recognise_interferogram(analysis, &survey);
    if (status == 0 && contents->is_formed && parameters->train.width)
        status = fail(analysis->scene->name, "--train is not for an interferogram; give --looks L");
    const bool has_phase = contents->is_pair && contents->forms[0] != FORM_COMPLEX;
    for (; status == 0 && has_phase && survey.layer < contents->layer_count; survey.layer++) {
        status = survey_layer(&survey, analysis) ? -1 : check_values(analysis, &survey);
        if (status == 0 && contents->is_formed)
            describe_noise(analysis, &survey);
        else if (status == 0 && measures_looks(parameters))
            analysis->phase_looks = nlsar_detected_pair_looks(survey.whole);
    }
    free(survey.blocks);
    return status;
}
