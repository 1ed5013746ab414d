/* params.c: the presets. */
#include "params.h"

#include <math.h>

struct method method_of(enum preset preset)
{
    static const struct method methods[] = {
        [PRESET_FAST] = { .step = M_SQRT2, .blur_power = 1.33, .transfer = { 6, 4, 0.05F, 2 } },
        [PRESET_DEFAULT] = { .step = M_SQRT2,
                             .blur_power = 1.55,
                             .transfer = { 16, 4, 0.03F, 1 },
                             .refinement = { 10, 8, 0.1F, 0.3F } },
        [PRESET_BEST] = { .step = 1.26,
                          .blur_power = 1.6,
                          .transfer = { 48, 8, 0.05F, 1 },
                          .refinement = { 32, 8, 0.03F, 0.3F } },
        [PRESET_PAPER] = { .is_paper = true,
                           .step = 1.25,
                           .blur_power = 1.2,
                           .transfer = { 4, 1 } },
    };
    return methods[preset];
}

int method_step_count(const struct method *method, double scale)
{
    /* The allowance keeps a size that was rounded up from costing one more step. */
    const double steps = log(scale) / log(method->step);
    return scale > 1 ? (int)fmax(ceil(steps - 0.05), 1) : 0;
}

double method_step_scale(const struct method *method, double scale, int step, int count)
{
    return method->is_paper && step < count ? fmin(pow(method->step, step), scale)
                                            : pow(scale, (double)step / count);
}
