/* quantiser.c: the levels that lossy compression keeps.
 *
 * The paper's transform T = 2 sqrt((I - offset) / gain + r^2) gives the noise a deviation of 1.
 * Levels `step` apart in T are step * sd apart in I, where sd is the deviation midway between
 * them; below the offset T goes on as a line. We walk out from the offset with those gaps, each
 * rounded to the nearest odd integer, and a value takes the nearest level. With an odd gap no
 * value lies midway, so as many round up as down, and none moves by more than step * sd / 2. */
#include "quantiser.h"

#include "report.h"
#include "util.h"

#include <math.h>
#include <stdlib.h>

#ifdef __clang__
#pragma STDC FP_CONTRACT OFF /* as GCC has it in ISO C; all hosts must find the same levels */
#endif

/* Below this read noise, in electrons, values cluster at whole numbers of electrons. */
static const double RESOLVING_READ_NOISE = 0.5;
/* Levels that ignore the clusters can move a mean by half an electron, which is within a tenth of
 * the deviation only from 25 electrons on. */
static const double RESOLVED_ELECTRONS = 32;

double camera_deviation(const struct camera *camera, double value)
{
    return sqrt(camera->gain * fmax(value - camera->offset, 0) + camera->read_variance);
}

double quantiser_bound(const struct camera *camera, double step, double value)
{
    return step / 2 * camera_deviation(camera, value) + camera->gain * step * step / 16 + 0.5;
}

static double nearest_odd(double gap)
{
    return 2 * floor(gap / 2) + 1;
}

/* Pulls `next` back so that levels fall on the clusters, an odd number of electrons apart. */
static double keep_to_clusters(const struct camera *camera, double level, double next)
{
    const double first = floor((level + 0.5 - camera->offset) / camera->gain) + 1;
    const double last = floor((next + 0.5 - camera->offset) / camera->gain);
    if (last < first || first > RESOLVED_ELECTRONS)
        return next;
    const bool is_on_cluster = camera->offset + (first - 1) * camera->gain > level - 0.5;
    const double electrons = is_on_cluster ? first + 2 * floor((last - first) / 2) : first;
    return fmin(fmax(round(camera->offset + electrons * camera->gain), level + 1), next);
}

static double next_level(const struct camera *camera, double step, double level)
{
    /* Solves gap = step * sd(level + gap / 2). Below the offset that would overstate the gap. */
    const double deviation = step * camera_deviation(camera, level);
    const double lean = level + 0.5 >= camera->offset ? camera->gain * step * step / 4 : 0;
    const double gap = lean + sqrt(lean * lean + deviation * deviation);
    const double read_noise = sqrt(camera->read_variance);
    if (step > 1 || camera->gain <= 1 || lean == 0 ||
        read_noise >= RESOLVING_READ_NOISE * camera->gain)
        return level + nearest_odd(gap);
    /* With so little read noise, gaps that leapt just above the offset would darken the dark. */
    const double gentle = read_noise + fmax(level - camera->offset, 0);
    return keep_to_clusters(camera, level, level + nearest_odd(fmin(gap, gentle)));
}

static int check_levels(const struct levels *levels, const struct camera *camera, double step,
                        const struct sample_info *type, const char *name)
{
    uint32_t *map = allocate(name, VALUES, sizeof *map);
    if (!map)
        return -1;
    levels_fill_map(levels, map);
    int status = 0;
    for (int value = 0; status == 0 && value <= type->highest - type->lowest; value++)
        if (!(abs((int)(map[value] >> 16) - value) <=
              quantiser_bound(camera, step, value + type->lowest)))
            status = fail(name,
                          "this camera's levels would break the error bound at %.0f; "
                          "check its parameters, or compress losslessly",
                          value + type->lowest);
    free(map);
    return status;
}

int quantiser_levels(struct levels *levels, const struct camera *camera, double step,
                     enum sample_type type, double nodata, const char *name)
{
    const double lowest = sample_info[type].lowest, highest = sample_info[type].highest;
    const int start = (int)(fmin(fmax(round(camera->offset), lowest), highest) - lowest);
    const int last = (int)(highest - lowest);
    bool is_level[VALUES] = { 0 };
    for (int value = start; value <= last;) {
        is_level[value] = true;
        value = (int)fmin(next_level(camera, step, value + lowest) - lowest, VALUES);
    }
    const int dark_gap = (int)fmin(nearest_odd(step * sqrt(camera->read_variance)), VALUES);
    for (int value = start; value >= 0; value -= dark_gap)
        is_level[value] = true;

    const double exact[] = { 0, lowest, highest, nodata };
    levels->count = 0;
    for (int value = 0; value <= last; value++) {
        for (size_t i = 0; i < ARRAY_LEN(exact); i++)
            is_level[value] |= fabs(value + lowest - exact[i]) <= 1;
        if (is_level[value])
            levels->values[levels->count++] = value;
    }
    return check_levels(levels, camera, step, &sample_info[type], name);
}
