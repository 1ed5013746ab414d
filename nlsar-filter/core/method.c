/* method.c: the parameters of the filter, from the preset, the kind of data and its speckle. */
#include "method.h"

#include "base/util.h"

/* Above this correlation, every second neighbour says nearly as much as all of them. */
#define STRONG_CORRELATION 0.5

/* The variance of a few dozen samples often exceeds that of speckle by chance. */
#define TOLERANCE 1.2f

static const struct pass single_passes[] = {
    [PRESET_FAST] = { 6, { 1, { 3 } }, { 1, { 5 } }, 2, TOLERANCE, .share = 1 },
    [PRESET_DEFAULT] = { 10, { 1, { 3 } }, { 3, { 3, 7, 11 } }, 1, TOLERANCE, .share = 1 },
    [PRESET_BEST] = { 12, { 1, { 3 } }, { 3, { 3, 7, 11 } }, 0, TOLERANCE, .share = 1 },
    [PRESET_PAPER] = { 10, { 3, { 1, 3, 5 } }, { 5, { 3, 5, 7, 9, 11 } }, -1, 1, .share = 1 },
};

/* Small patches of single-look matrices cannot tell phases apart, so they would accept the most
 * neighbours and win. */
static const struct pass matrix_passes[] = {
    [PRESET_FAST] = { 6, { 1, { 3 } }, { 1, { 7 } }, 2, TOLERANCE, .share = 1 },
    [PRESET_DEFAULT] = { 10, { 1, { 3 } }, { 2, { 5, 11 } }, 1, TOLERANCE, .share = 1 },
    [PRESET_BEST] = { 10, { 1, { 3 } }, { 2, { 5, 11 } }, 1, TOLERANCE, .share = 1 },
};

static const struct pass single_second_pass = {
    .radius = 15,
    .scales = { 1, { 3 } },
    .patches = { 1, { 3 } },
    .squarings = 1,
    .tolerance = 2,
    .pilot_share = 0.8f,
    .leniency = 0.5f,
    .share = 0.55f,
};

static const struct pass matrix_second_pass = {
    .radius = 12,
    .scales = { 1, { 3 } },
    .patches = { 1, { 3 } },
    .squarings = 2,
    .tolerance = TOLERANCE,
    .pilot_share = 0.95f,
    .leniency = 0.35f,
    .share = 1,
};

/* Grains of speckle that span several pixels need wider patches to be told from the scene. The
 * window has every second pixel, and would otherwise reach twice as far. */
static void widen(struct pass *pass)
{
    pass->radius = pass->radius * 4 / 5;
    pass->scales.values[0] += 2;
    for (int i = 0; i < pass->patches.count; i++)
        pass->patches.values[i] = MIN(2 * pass->patches.values[i] + 1, LARGEST_PATCH);
}

struct method method_choose(const struct request *request, const struct contents *contents,
                            const struct speckle *speckle)
{
    const int channels = contents->channels;
    const enum preset preset = request->preset;
    const bool is_paper = preset == PRESET_PAPER;
    struct method method = {
        .channels = channels,
        .pass_count = preset == PRESET_BEST ? 2 : 1,
        .passes = { channels == 1 || is_paper ? single_passes[preset] : matrix_passes[preset],
                    channels == 1 ? single_second_pass : matrix_second_pass },
        .falloffs = { is_paper ? 3 : 1.5f, is_paper ? 3 : 4 },
        .keeps_targets = !is_paper,
        .has_rank_one = channels > 1 && contents->forms[0] != FORM_COVARIANCE,
    };
    if (contents->is_pair && !is_paper)
        method.fringe_step = preset == PRESET_FAST ? 16 : 8;
    for (int axis = 0; axis < 2; axis++) {
        const bool is_strong = speckle->correlation[axis] > STRONG_CORRELATION;
        method.spacing[axis] = is_strong && !is_paper && !request->search ? 2 : 1;
    }
    for (int i = 0; i < method.pass_count; i++) {
        struct pass *pass = &method.passes[i];
        if (!is_paper && MIN(speckle->correlation[0], speckle->correlation[1]) > STRONG_CORRELATION)
            widen(pass);
        if (request->search)
            pass->radius = request->search / 2;
        pass->radius = MIN(pass->radius, LARGEST_REACH / MAX(method.spacing[0], method.spacing[1]));
    }
    if (request->patches.count)
        method.passes->patches = request->patches;
    if (request->scales.count)
        method.passes->scales = request->scales;
    return method;
}

/* The highest of some 450 independent bins of white noise is about 7 times their mean. Correlation
 * raises the low frequencies of the noise. */
float fringe_threshold(const struct speckle *speckle)
{
    return 12 * (float)MIN(speckle_area(speckle, (int[]){ 1, 1 }), 3);
}

int window_reach(const struct method *method, const struct pass *pass)
{
    return pass->radius * MAX(method->spacing[0], method->spacing[1]);
}

int method_margin(const struct method *method, int index)
{
    int margin = 0;
    for (int i = method->pass_count - 1; i > index; i--) {
        const struct pass *pass = &method->passes[i];
        const int patch = pass->patches.values[pass->patches.count - 1];
        margin = ROUND_UP(margin + window_reach(method, pass) + patch / 2 + 1, CELL / 2);
    }
    return margin;
}

int method_halo(const struct method *method)
{
    const int beyond_guide =
        method->fringe_step ? FRINGE_BLOCK / 2 + method->fringe_step : LARGEST_SCALE / 2;
    return ROUND_UP(method_margin(method, -1) + beyond_guide + ZERO_RUN - 1, CELL);
}
