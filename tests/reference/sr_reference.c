/* sr_reference.c: the steps from an image to its enlargement. */
#include "sr_reference.h"

#include <math.h>

static struct sheet back_project(const struct method *method, struct sheet estimate,
                                 struct sheet input)
{
    const struct sheet error =
        sheet_add(input, -1, sheet_resize(estimate, input.width, input.height, CUBIC));
    return sheet_add(estimate, 1,
                     sheet_resize(error, estimate.width, estimate.height,
                                  method->is_paper ? LANCZOS : SHARP_LANCZOS));
}

static struct sheet settle(const struct method *method, struct sheet estimate, struct sheet input)
{
    return back_project(method, method->is_paper ? estimate : sr_reference_bound(estimate, input),
                        input);
}

static struct sheet take_step(const struct method *method, struct sheet before, int width,
                              int height, struct sheet input)
{
    const double blur[] = { pow((double)width / before.width, method->blur_power),
                            pow((double)height / before.height, method->blur_power) };
    const struct sheet low = sheet_filter(before, before.width, before.height, CUBIC, blur);
    struct sheet estimate = sheet_resize(before, width, height, LANCZOS);
    estimate = sr_reference_borrow(&method->transfer, estimate, low, sheet_add(before, -1, low));
    estimate = settle(method, estimate, input);
    if (method->refinement.kept == 0)
        return estimate;
    return settle(method, sr_reference_borrow(&method->refinement, estimate, estimate, estimate),
                  input);
}

static struct sheet enlarge(const struct method *method, struct sheet input, const int to[2])
{
    const double across = (double)to[0] / input.width, down = (double)to[1] / input.height;
    const int steps = method_step_count(method, fmax(across, down));
    struct sheet estimate = input;
    for (int step = 1; step <= steps; step++)
        estimate = take_step(
            method, estimate,
            (int)lround(input.width * method_step_scale(method, across, step, steps)),
            (int)lround(input.height * method_step_scale(method, down, step, steps)), input);
    if (fmax(across, down) < 1.4)
        estimate = back_project(method, back_project(method, estimate, input), input);
    return method->is_paper ? estimate : sr_reference_spare_grain(estimate, input);
}

void sr_reference(float *result, const int to[2], const float *samples, const int from[2],
                  int channels, const struct method *method)
{
    static const double shares[] = { 0.299, 0.587, 0.114 };
    struct sheet luma = sheet_new(from[0], from[1]);
    for (int c = 0; c < channels; c++)
        luma = sheet_add(luma, channels == 3 ? shares[c] : 1,
                         sheet_read(samples + c, from[0], from[1], channels));
    const struct sheet sharp = enlarge(method, luma, to);
    for (int c = 0; c < channels; c++) {
        const struct sheet input = sheet_read(samples + c, from[0], from[1], channels);
        const struct sheet tint =
            sheet_resize(sheet_add(input, -1, luma), to[0], to[1], SHARP_LANCZOS);
        const struct sheet large = sheet_add(sharp, 1, tint);
        sheet_write(method->is_paper ? large : sr_reference_bound_keeping_light(large, input),
                    result + c, channels);
    }
    sheets_free();
}
