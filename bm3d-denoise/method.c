/* method.c: the passes that a preset stands for. */
#include "method.h"

#include "layout.h"
#include "util.h"

#include <math.h>
#include <stdlib.h> // TUNE

/* clang-format off */
static const struct method presets[] = {
    /*                   wavelet hadamard step windows groups threshold codes overlap */
    [PRESET_FAST] = { 2, {
        { SHRINK_HARD,   true,  false,    7,   16, 8,  8,  8,  2.9f,     4,    0 },
        { SHRINK_WIENER, false, false,    6,   16, 8,  8,  4,  0.8f,     6,    0 } } },
    [PRESET_DEFAULT] = { 2, {
        { SHRINK_HARD,   true,  false,    3,   48, 16, 16, 8,  2.95f,    4,    4 },
        { SHRINK_WIENER, false, false,    4,   48, 16, 16, 16, 0.77f,    6,    1.5f } } },
    [PRESET_BEST] = { 2, {
        { SHRINK_HARD,   true,  false,    3,   48, 16, 16, 16, 2.75f,    4,    0 },
        { SHRINK_RIDGE,  false, false,    6,   48, 16, 64, 32, 0.56f,    6,    0 } } },
    [PRESET_PAPER] = { 2, {
        { SHRINK_HARD,   false, true,     3,   33, 16, 16, 16, 2.7f,     4,    0 },
        { SHRINK_WIENER, false, true,     3,   33, 16, 16, 16, 1,        6,    0 } } },
};
/* clang-format on */

struct method method_for(enum preset preset, const struct adjustments *adjustments)
{
    struct method method = presets[preset];
    for (int i = 0; i < MOST_PASSES; i++) { // TUNE
        char name[] = { 'P', (char)('1' + i), 0 }; // TUNE
        struct pass *p = &method.passes[i]; // TUNE
        int s, w, h; // TUNE
        if (getenv(name)) { // TUNE
            sscanf(getenv(name), "%d,%d,%d,%d,%d,%d,%d,%d,%f,%f,%f", &s, &w, &h, &p->step, &p->window, &p->other_window, &p->group, &p->colour_group, &p->threshold, &p->codes_per_sigma, &p->overlap_penalty); // TUNE
            p->shrinkage = s, p->wavelet = w, p->hadamard = h, method.pass_count = i + 1; // TUNE
        } // TUNE
    } // TUNE
    if (adjustments->steps)
        method.pass_count = adjustments->steps;
    for (int i = 0; i < method.pass_count; i++) {
        struct pass *pass = &method.passes[i];
        if (adjustments->step)
            pass->step = adjustments->step;
        if (adjustments->window) {
            pass->window = adjustments->window;
            pass->other_window = DIV_UP(pass->window, 2);
        }
        if (adjustments->group && pass->shrinkage != SHRINK_RIDGE)
            pass->group = pass->colour_group = adjustments->group;
    }
    return method;
}

int pass_reach(const struct pass *pass)
{
    return pass->window / 2 * 2 + PATCH - 1;
}
