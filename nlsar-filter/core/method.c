/* method.c: the parameters of the filter, from the preset, the kind of data and its speckle. */
#include "method.h"

#include "base/util.h"

#include <math.h>
#include <string.h>

/* Above this correlation, every second neighbour says nearly as much as all of them. */
#define STRONG_CORRELATION 0.5

/* Above this, patches hold too few independent pixels to keep a thin line. */
#define WEAK_CORRELATION 0.1

/* The variance of a few dozen samples often exceeds that of speckle by chance. */
#define TOLERANCE 1.2f
/* The same for white speckle, to which faint detail adds little. */
#define ONE_LOOK_TOLERANCE 1.15f
#define UNLIMITED_TOLERANCE 1e6f /* an interferogram's magnitudes are only weights */

/* Keeps a guide regular even where the channels are copies of each other. */
#define MOST_LOADING 0.995

/* Parts of an interferogram are cleaner than the speckle that trained its weights. */
static const float formed_falloffs[2] = { 0, 6 };

#define RATIO_FALLOFF 6 /* steep, or the land beside a flood would brighten its edge */

#define PHASE_SIGMA 4.0 /* pixels */
#define PHASE_GAIN 1.7  /* of each axis, since a mean of noisy unit phasors is short */
#define SURE_LOOKS 6.5  /* so many at full coherence need no help with their phase */

#define SIZES(...)                                                                                 \
    {                                                                                              \
        .count = ARRAY_LEN(((int[]){ __VA_ARGS__ })), .values = { __VA_ARGS__ }                    \
    }

enum pass_name {
    SINGLE_FAST,
    SINGLE_DEFAULT,
    SINGLE_BEST,
    SINGLE_SECOND,
    MATRIX_FAST,
    MATRIX_DEFAULT,
    MATRIX_SECOND,
    PAPER
};

static const struct nlsar_pass passes[] = {
    [SINGLE_FAST] = { .radius = 6,
                      .scales = SIZES(3),
                      .patches = SIZES(5),
                      .match_weight = 1.4f,
                      .squarings = 2,
                      .tolerance = TOLERANCE,
                      .share = 1 },
    [SINGLE_DEFAULT] = { .radius = 10,
                         .scales = SIZES(3),
                         .patches = SIZES(3, 7, 11),
                         .match_weight = 1.4f,
                         .squarings = 1,
                         .tolerance = TOLERANCE,
                         .share = 1 },
    [SINGLE_BEST] = { .radius = 10,
                      .scales = SIZES(3),
                      .patches = SIZES(3, 7, 13),
                      .match_weight = 1.5f,
                      .squarings = 0,
                      .tolerance = 1.1f,
                      .share = 1 },
    [SINGLE_SECOND] = { .radius = 15,
                        .scales = SIZES(3),
                        .patches = SIZES(3, 5),
                        .match_weight = 2,
                        .squarings = 2,
                        .tolerance = 2,
                        .pilot_share = 0.8f,
                        .distance_unit = 0.5f,
                        .share = 0.65f },
    /* Small patches of single-look matrices cannot tell phases apart, so they would accept the
     * most neighbours and win. */
    [MATRIX_FAST] = { .radius = 6,
                      .scales = SIZES(3),
                      .patches = SIZES(7),
                      .match_weight = 1,
                      .squarings = 2,
                      .tolerance = TOLERANCE,
                      .share = 1 },
    [MATRIX_DEFAULT] = { .radius = 10,
                         .scales = SIZES(3),
                         .patches = SIZES(5, 11),
                         .match_weight = 1,
                         .squarings = 1,
                         .tolerance = TOLERANCE,
                         .share = 1 },
    [MATRIX_SECOND] = { .radius = 12,
                        .scales = SIZES(3),
                        .patches = SIZES(3),
                        .match_weight = 2,
                        .squarings = 2,
                        .tolerance = TOLERANCE,
                        .pilot_share = 0.75f,
                        .distance_unit = 0.27f,
                        .share = 1 },
    [PAPER] = { .radius = 10,
                .scales = SIZES(1, 3, 5),
                .patches = SIZES(3, 5, 7, 9, 11),
                .match_weight = 1,
                .squarings = -1,
                .tolerance = 1,
                .share = 1 },
};

static const struct preset_values {
    int pass_count;
    enum pass_name single[MOST_PASSES], matrix[MOST_PASSES]; /* for one channel, and for several */
    int ratio_radius; /* for a date over the reference of its time series */
    float falloffs[2];
    int fringe_step; /* of a pair */
    bool keeps_targets, adapts_to_correlation;
} presets[] = {
    [PRESET_FAST] = { .pass_count = 1,
                      .single = { SINGLE_FAST },
                      .matrix = { MATRIX_FAST },
                      .ratio_radius = 5,
                      .falloffs = { 1.5f, 4 },
                      .fringe_step = 16,
                      .keeps_targets = true,
                      .adapts_to_correlation = true },
    [PRESET_DEFAULT] = { .pass_count = 1,
                         .single = { SINGLE_DEFAULT },
                         .matrix = { MATRIX_DEFAULT },
                         .ratio_radius = 7,
                         .falloffs = { 1.5f, 4 },
                         .fringe_step = 8,
                         .keeps_targets = true,
                         .adapts_to_correlation = true },
    [PRESET_BEST] = { .pass_count = 2,
                      .single = { SINGLE_BEST, SINGLE_SECOND },
                      .matrix = { MATRIX_DEFAULT, MATRIX_SECOND },
                      .ratio_radius = 10,
                      .falloffs = { 1.5f, 4 },
                      .fringe_step = 8,
                      .keeps_targets = true,
                      .adapts_to_correlation = true },
    [PRESET_PAPER] = { .pass_count = 1,
                       .single = { PAPER },
                       .matrix = { PAPER },
                       .ratio_radius = 10,
                       .falloffs = { 3, 3 } },
};

/* Grains of speckle that span several pixels need wider patches to be told from the scene. The
 * window is thinned, and would otherwise reach more than twice as far. */
static void widen(struct nlsar_pass *pass, int channels)
{
    pass->radius = pass->radius * 4 / 5;
    if (pass->pilot_share > 0 && channels == 1) {
        pass->distance_unit *= 1.4f; /* the pilot has kept more of its noise */
        return;
    }
    for (int i = 0; i < pass->patches.count; i++)
        pass->patches.values[i] = pass->patches.values[i] * 4 / 3 | 1;
    if (pass->pilot_share > 0)
        pass->scales.values[0] += 2;
}

/* A guide of one look needs help to have full rank. Without that help, its smaller eigenvalue is
 * the scatter of the phases, so that distances are alike at any coherence and number of looks. */
static float choose_loading(const struct nlsar_contents *contents,
                            const struct nlsar_speckle *speckle)
{
    const double looks = contents->forms[0] == FORM_COMPLEX ? 1 : speckle->looks;
    return (float)fmin(contents->is_formed ? 1 : cbrt(looks / contents->channels), MOST_LOADING);
}

/* Fits a pass to the speckle and to --search. */
static void fit_pass(struct nlsar_pass *pass, const struct nlsar_method *method,
                     const struct nlsar_parameters *parameters, bool is_coarse)
{
    if (is_coarse)
        widen(pass, method->channels);
    if (parameters->search)
        pass->radius = parameters->search / 2;
    while (nlsar_window_reach(method, pass) > LARGEST_REACH)
        pass->radius--;
    if (pass == method->passes && parameters->patches.count)
        pass->patches = parameters->patches;
    if (pass == method->passes && parameters->scales.count)
        pass->scales = parameters->scales;
}

static bool is_coarse_along(const struct nlsar_parameters *parameters,
                            const struct nlsar_speckle *speckle, int axis)
{
    return presets[parameters->preset].adapts_to_correlation &&
           speckle->correlation[axis] > STRONG_CORRELATION;
}

/* All that does not depend on what the matrices hold. */
static struct nlsar_method plain_method(const struct nlsar_parameters *parameters,
                                        const struct nlsar_speckle *speckle, int channels)
{
    const struct preset_values *preset = &presets[parameters->preset];
    struct nlsar_method method = { .channels = channels,
                                   .pass_count = 1,
                                   .falloffs = { preset->falloffs[0], preset->falloffs[1] },
                                   .keeps_targets = preset->keeps_targets };
    for (int axis = 0; axis < 2; axis++)
        method.spacing[axis] =
            is_coarse_along(parameters, speckle, axis) && !parameters->search ? 2 : 1;
    return method;
}

/* A ratio is smoothed further afterwards, so a small window is enough, and one small patch keeps
 * the edges of a change sharpest. With no loading, the guide of two channels is diagonal. */
struct nlsar_method nlsar_method_for_ratios(const struct nlsar_parameters *parameters,
                                            const struct nlsar_speckle *speckle, int channels)
{
    struct nlsar_method method = plain_method(parameters, speckle, channels);
    method.passes[0] = passes[parameters->preset == PRESET_PAPER ? PAPER : SINGLE_FAST];
    method.passes->radius = presets[parameters->preset].ratio_radius;
    method.falloffs[1] = parameters->preset == PRESET_PAPER ? method.falloffs[1] : RATIO_FALLOFF;
    fit_pass(method.passes, &method, parameters,
             is_coarse_along(parameters, speckle, 0) && is_coarse_along(parameters, speckle, 1));
    return method;
}

struct nlsar_method nlsar_method_choose(const struct nlsar_parameters *parameters,
                                        const struct nlsar_contents *contents,
                                        const struct nlsar_speckle *speckle)
{
    const int channels = contents->channels;
    const struct preset_values *preset = &presets[parameters->preset];
    struct nlsar_method method = plain_method(parameters, speckle, channels);
    method.pass_count = preset->pass_count;
    method.fringe_step = contents->is_pair ? preset->fringe_step : 0;
    method.keeps_targets &= !contents->is_formed;
    method.has_rank_one = channels > 1 && contents->forms[0] != FORM_COVARIANCE &&
                          (contents->is_formed || !contents->given_coherence);
    method.formed_as = contents->is_formed ? contents->forms[0] : 0;
    method.loading = choose_loading(contents, speckle);
    method.restores_lines =
        preset->adapts_to_correlation && !contents->is_formed &&
        MAX(speckle->correlation[0], speckle->correlation[1]) > WEAK_CORRELATION;
    const bool is_white_look = channels == 1 && speckle->looks == 1 && !method.restores_lines;
    const bool takes_more_neighbours = contents->is_formed && parameters->preset != PRESET_PAPER;
    if (takes_more_neighbours)
        memcpy(method.falloffs, formed_falloffs, sizeof method.falloffs);
    for (int i = 0; i < method.pass_count; i++) {
        struct nlsar_pass *pass = &method.passes[i];
        *pass = passes[channels == 1 ? preset->single[i] : preset->matrix[i]];
        if (parameters->preset == PRESET_DEFAULT && is_white_look)
            pass->tolerance = ONE_LOOK_TOLERANCE;
        if (contents->is_formed)
            pass->tolerance = UNLIMITED_TOLERANCE;
        pass->radius -= takes_more_neighbours;
        fit_pass(pass, &method, parameters,
                 is_coarse_along(parameters, speckle, 0) &&
                     is_coarse_along(parameters, speckle, 1));
    }
    return method;
}

/* The highest of some 450 independent bins of white noise is about 7 times their mean. Correlation
 * raises the low frequencies of the noise. */
float nlsar_fringe_threshold(const struct nlsar_speckle *speckle)
{
    return 10 + 13 * (float)(MIN(nlsar_speckle_area(speckle, (int[]){ 1, 1 }), 3) - 1);
}

struct phase_smoothing nlsar_phase_smoothing(const struct nlsar_method *method,
                                             const struct nlsar_speckle *speckle)
{
    const double neighbour_looks = speckle->looks / nlsar_speckle_area(speckle, method->spacing);
    /* Two detected images and their phase seem fully coherent too, whatever their looks. */
    const double own_looks = method->has_rank_one && !method->formed_as ? 0 : speckle->looks - 1;
    struct phase_smoothing smoothing = { .own_trust = (float)(own_looks / SURE_LOOKS),
                                         .neighbour_trust = (float)(neighbour_looks / SURE_LOOKS) };
    for (int i = 0; i <= PHASE_REACH; i++)
        smoothing.taps[i] = (float)(PHASE_GAIN * exp(-pow(i / PHASE_SIGMA, 2) / 2) /
                                    (PHASE_SIGMA * sqrt(2 * M_PI)));
    return smoothing;
}

int nlsar_window_reach(const struct nlsar_method *method, const struct nlsar_pass *pass)
{
    const bool is_thinned = method->spacing[0] > 1 || method->spacing[1] > 1;
    return is_thinned ? pass->radius * 5 / 2 : pass->radius;
}

int nlsar_method_margin(const struct nlsar_method *method, int index)
{
    int margin = method->restores_lines ? LINE_REACH : 0;
    for (int i = method->pass_count - 1; i > index; i--) {
        const struct nlsar_pass *pass = &method->passes[i];
        const int patch = pass->patches.values[pass->patches.count - 1];
        margin = ROUND_UP(margin + nlsar_window_reach(method, pass) + patch / 2 + 1, CELL / 2);
    }
    return margin;
}

int nlsar_method_reach(const struct nlsar_method *method)
{
    const int beyond_guide =
        method->fringe_step ? FRINGE_BLOCK / 2 + method->fringe_step : LARGEST_SCALE / 2;
    return MAX(nlsar_method_margin(method, -1) + beyond_guide,
               nlsar_method_margin(method, 0) + TARGET_REACH);
}

int nlsar_method_halo(const struct nlsar_method *method)
{
    return ROUND_UP(nlsar_method_reach(method) + ZERO_RUN - 1, CELL);
}
