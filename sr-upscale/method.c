/* method.c: the presets. */
#include "method.h"

#include <math.h>

#define PAPER_STEP 1.25

struct method method_of(enum preset preset)
{
    static const struct method methods[] = {
        [PRESET_FAST] = { .blur_power = 1.36, .transfer = { 8, 2, 0.05F, 3 } },
        [PRESET_DEFAULT] = { .blur_power = 1.36,
                             .transfer = { 16, 4, 0.05F, 3 },
                             .refinement = { 10, 8, 0.1F, 0.5F },
                             .refinements = 1 },
        [PRESET_BEST] = { .blur_power = 1.36,
                          .transfer = { 48, 8, 0.05F, 3 },
                          .refinement = { 32, 8, 0.1F, 0.5F },
                          .refinements = 2 },
        [PRESET_PAPER] = { .is_paper = true, .blur_power = 1.2, .transfer = { 4, 1 } },
    };
    return methods[preset];
}

int method_step_count(const struct method *method, double scale)
{
    /* The allowance keeps a size that was rounded up from costing one more step. */
    const double steps = log(scale) / log(method->is_paper ? PAPER_STEP : M_SQRT2);
    return scale > 1 ? (int)fmax(ceil(steps - 0.05), 1) : 0;
}

double method_step_scale(const struct method *method, double scale, int step, int count)
{
    return method->is_paper && step < count ? fmin(pow(PAPER_STEP, step), scale)
                                            : pow(scale, (double)step / count);
}
