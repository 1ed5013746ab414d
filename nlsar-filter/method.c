/* method.c: the parameters of the filter, from the preset, the kind of data and its speckle. */
#include "method.h"

#include "util.h"

/* Above this correlation, every second neighbour says nearly as much as all of them. */
#define STRONG_CORRELATION 0.5

static const struct pass single_passes[] = {
    [PRESET_FAST] = { 6, { 1, { 3 } }, { 1, { 5 } }, 2, 1, .share = 1 },
    [PRESET_DEFAULT] = { 10, { 1, { 3 } }, { 3, { 3, 7, 11 } }, 1, 1, .share = 1 },
    [PRESET_BEST] = { 12, { 2, { 1, 3 } }, { 3, { 3, 7, 11 } }, 1, 1, .share = 1 },
    [PRESET_PAPER] = { 10, { 3, { 1, 3, 5 } }, { 5, { 3, 5, 7, 9, 11 } }, -1, 1, .share = 1 },
};

/* Small patches of single-look matrices cannot tell phases apart, so they would accept the most
 * neighbours and win. */
static const struct pass matrix_passes[] = {
    [PRESET_FAST] = { 6, { 1, { 3 } }, { 1, { 7 } }, 2, 1, .share = 1 },
    [PRESET_DEFAULT] = { 10, { 1, { 3 } }, { 3, { 5, 7, 11 } }, 1, 1, .share = 1 },
    [PRESET_BEST] = { 10, { 1, { 3 } }, { 3, { 5, 7, 11 } }, 1, 1, .share = 1 },
};

static const struct pass single_second_pass = { 15, { 1, { 3 } }, { 1, { 3 } }, 1,
                                                2,  0.8f,         0.4f,         0.6f };
static const struct pass matrix_second_pass = {
    12, { 1, { 3 } }, { 1, { 3 } }, 2, 1, 0.95f, 0.3f, 1
};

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
        .keeps_targets = !is_paper,
        .has_rank_one = channels > 1 && contents->forms[0] != FORM_COVARIANCE,
    };
    if (contents->is_pair && !is_paper)
        method.fringe_step = preset == PRESET_FAST ? 16 : 8;
    struct pass *first = method.passes;
    if (request->search)
        first->radius = method.passes[1].radius = request->search / 2;
    if (request->patches.count)
        first->patches = request->patches;
    if (request->scales.count)
        first->scales = request->scales;
    for (int axis = 0; axis < 2; axis++) {
        const bool is_thinned =
            !is_paper && !request->search && speckle->correlation[axis] > STRONG_CORRELATION;
        method.spacing[axis] = is_thinned ? 2 : 1;
        for (int i = 0; i < method.pass_count; i++)
            method.passes[i].radius =
                MIN(method.passes[i].radius, LARGEST_REACH / method.spacing[axis]);
    }
    return method;
}

int pass_reach(const struct method *method, const struct pass *pass)
{
    return pass->radius * MAX(method->spacing[0], method->spacing[1]);
}

int method_margin(const struct method *method, int index)
{
    int margin = 0;
    for (int i = method->pass_count - 1; i > index; i--) {
        const struct pass *pass = &method->passes[i];
        const int patch = pass->patches.values[pass->patches.count - 1];
        margin = ROUND_UP(margin + pass_reach(method, pass) + patch / 2 + 1, CELL / 2);
    }
    return margin;
}

int method_halo(const struct method *method)
{
    const int beyond_guide =
        method->fringe_step ? FRINGE_BLOCK / 2 + method->fringe_step : LARGEST_SCALE / 2;
    return ROUND_UP(method_margin(method, -1) + beyond_guide + ZERO_RUN - 1, CELL);
}
