/* quantiser.c: the levels that lossy compression keeps.
 *
 * The paper's transform T = 2 sqrt((I - offset) / gain + r^2) gives the noise a deviation of 1.
 * Levels `step` apart in T are step * sd apart in I, where sd is the deviation midway between
 * them; below the offset T goes on as a line. We walk out from the offset with those gaps, each
 * rounded to the nearest odd integer. The values nearest to a point of that grid make a cell, and
 * none lies further from it than step * sd / 2.
 *
 * The cells depend on the camera alone, but each one's level is placed among the values that the
 * image has in it (see cells.c). So a cell with one value is exact, a restored image loses nothing
 * more, and no value passes the image's greatest. That one has a cell of its own, since a camera
 * that saturates gives nothing greater. */
#include "quantiser.h"

#include "base/report.h"
#include "base/util.h"
#include "cells.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#ifdef __clang__
#pragma STDC FP_CONTRACT OFF /* as GCC has it in ISO C; all hosts must find the same levels */
#endif

/* Below this read noise, in electrons, values cluster at whole numbers of electrons. */
static const double RESOLVING_READ_NOISE = 0.5;
/* Levels that ignore the clusters can move a mean by half an electron, which is within a tenth of
 * the deviation only from 25 electrons on. */
static const double RESOLVED_ELECTRONS = 32;

double b3d_camera_deviation(const struct b3d_camera *camera, double value)
{
    return sqrt(camera->gain * fmax(value - camera->offset, 0) + camera->read_variance);
}

double b3d_quantiser_bound(const struct b3d_camera *camera, double step, double value)
{
    return step / 2 * b3d_camera_deviation(camera, value) + camera->gain * step * step / 16 + 0.5;
}

static double nearest_odd(double gap)
{
    return 2 * floor(gap / 2) + 1;
}

static bool has_clusters(const struct b3d_camera *camera)
{
    return camera->gain > 1 && sqrt(camera->read_variance) < RESOLVING_READ_NOISE * camera->gain;
}

/* Pulls `next` back so that levels fall on the clusters, an odd number of electrons apart. */
static double keep_to_clusters(const struct b3d_camera *camera, double level, double next)
{
    const double first = floor((level + 0.5 - camera->offset) / camera->gain) + 1;
    const double last = floor((next + 0.5 - camera->offset) / camera->gain);
    if (last < first || first > RESOLVED_ELECTRONS)
        return next;
    const bool is_on_cluster = camera->offset + (first - 1) * camera->gain > level - 0.5;
    const double electrons = is_on_cluster ? first + 2 * floor((last - first) / 2) : first;
    return fmin(fmax(round(camera->offset + electrons * camera->gain), level + 1), next);
}

static double next_level(const struct b3d_camera *camera, double step, double level)
{
    /* Solves gap = step * sd(level + gap / 2). Below the offset that would overstate the gap. */
    const double deviation = step * b3d_camera_deviation(camera, level);
    const double lean = level + 0.5 >= camera->offset ? camera->gain * step * step / 4 : 0;
    const double gap = lean + sqrt(lean * lean + deviation * deviation);
    if (step > 1 || lean == 0 || !has_clusters(camera))
        return level + nearest_odd(gap);
    /* With so little read noise, gaps that leapt just above the offset would darken the dark. */
    const double gentle = sqrt(camera->read_variance) + fmax(level - camera->offset, 0);
    return keep_to_clusters(camera, level, level + nearest_odd(fmin(gap, gentle)));
}

static bool is_near(double value, double exact)
{
    return fabs(value - exact) <= 1;
}

/* An exact value is a point of the grid, and so are both its neighbours. */
static void lay_grid(struct b3d_levels *grid, const struct quantiser *quantiser)
{
    const struct b3d_camera *camera = &quantiser->camera;
    const double step = quantiser->step;
    const double lowest = sample_info[quantiser->type].lowest;
    const double highest = sample_info[quantiser->type].highest;
    const int start = (int)(fmin(fmax(round(camera->offset), lowest), highest) - lowest);
    const int last = (int)(highest - lowest);
    bool is_point[VALUES] = { 0 };
    for (int value = start; value <= last;) {
        is_point[value] = true;
        value = (int)fmin(next_level(camera, step, value + lowest) - lowest, VALUES);
    }
    const int dark_gap = (int)fmin(nearest_odd(step * sqrt(camera->read_variance)), VALUES);
    for (int value = start; value >= 0; value -= dark_gap)
        is_point[value] = true;

    grid->count = 0;
    grid->limits = NULL;
    for (int value = 0; value <= last; value++)
        if (is_point[value] || value <= 1 || value >= last - 1 || is_near(value + lowest, 0) ||
            is_near(value + lowest, quantiser->nodata))
            grid->values[grid->count++] = value;
}

/* The greatest value in use but for the type's greatest and nodata, which may be mere marks.
 * Where the values run on into the type's greatest, they are none. */
static int find_ceiling(const struct quantiser *quantiser, const uint64_t *counts)
{
    const struct sample_info *type = &sample_info[quantiser->type];
    int value = (int)(type->highest - type->lowest) - 1;
    if (counts[value] && counts[value + 1] && type->highest != quantiser->nodata)
        return value + 1;
    while (value > 0 && (!counts[value] || value + type->lowest == quantiser->nodata))
        value--;
    return value;
}

/* Takes the values `first` to `last`, and finds the levels that keep the bound for all in use.
 * Without counts, all are. */
static struct cell make_cell(const struct quantiser *quantiser, const uint64_t *counts, int first,
                             int last, double unbiased)
{
    const double lowest = sample_info[quantiser->type].lowest;
    const struct b3d_camera *camera = &quantiser->camera;
    struct cell cell = { .first = first, .last = last };
    int low = last, high = first;
    double least = first, most = last;
    for (int value = first; value <= last; value++) {
        const int64_t count = counts ? (int64_t)counts[value] : 1;
        if (!count)
            continue;
        const double bound = floor(b3d_quantiser_bound(camera, quantiser->step, value + lowest));
        least = fmax(least, value - bound);
        most = fmin(most, value + bound);
        low = MIN(low, value);
        high = value;
        cell.count += count;
        cell.sum += count * value;
    }
    cell.least = cell.count ? MAX((int)least, low) : first;
    cell.most = cell.count ? MIN((int)most, high) : last;
    cell.unbiased = fmin(fmax(unbiased, cell.least), cell.most);
    cell.deviation = b3d_camera_deviation(camera, cell.unbiased + lowest);
    cell.width = last - first + 1 + (has_clusters(camera) ? camera->gain : 0);
    return cell;
}

/* Where gaps grow, rounding to the nearest point lowers the mean of any smooth distribution, by
 * the slope of gap^2 / 24, which is gain * step^2 / 24. A level a twelfth of the growth above its
 * point makes up for that. The cell's middle is a quarter of the growth above the point. */
static double unbiased_level(const struct b3d_levels *grid, uint32_t code, int first, int last)
{
    const uint16_t *point = &grid->values[code];
    if (code == 0 || code + 1 == grid->count)
        return *point;
    return (first + last) / 2.0 - (point[1] - 2 * point[0] + point[-1]) / 6.0;
}

/* Cells above the last value in use are left out. Returns their number. */
static size_t make_cells(struct cell *cells, const struct b3d_levels *grid,
                         const struct quantiser *quantiser, const uint64_t *counts)
{
    const int ceiling = find_ceiling(quantiser, counts), top = grid->values[grid->count - 1];
    size_t count = 0;
    for (int code = 0, first = 0; code < (int)grid->count; code++) {
        const int last = MIN((int)b3d_levels_limit(grid, code), top);
        const double unbiased = unbiased_level(grid, code, first, last);
        if (first < ceiling && ceiling <= last) {
            cells[count++] = make_cell(quantiser, counts, first, ceiling - 1, unbiased);
            first = ceiling;
        }
        cells[count++] = make_cell(quantiser, counts, first, last, unbiased);
        first = last + 1;
    }
    while (count > 1 && cells[count - 1].count == 0)
        count--;
    return count;
}

static int take_levels(struct quantiser *quantiser, struct cell *cells, size_t count,
                       const char *name)
{
    quantiser->changes_values = false;
    for (size_t i = 0; i < count; i++)
        if (cells[i].least > cells[i].most)
            return fail(name,
                        "this camera's levels would break the error bound at %.0f; "
                        "check its parameters, or compress losslessly",
                        cells[i].first + sample_info[quantiser->type].lowest);
    b3d_cells_place_levels(cells, count, quantiser->step);
    for (size_t i = 0; i < count; i++) {
        quantiser->levels.values[i] = cells[i].level;
        quantiser->limits[i] = cells[i].last;
    }
    quantiser->levels.count = count;
    quantiser->levels.limits = quantiser->limits;
    return 0;
}

int b3d_quantiser_choose_levels(struct quantiser *quantiser, const uint64_t counts[VALUES],
                                const char *name)
{
    struct b3d_levels *levels = &quantiser->levels;
    lay_grid(levels, quantiser);
    struct cell *cells = allocate(name, levels->count + 1, sizeof *cells);
    if (!cells)
        return -1;
    const size_t count = make_cells(cells, levels, quantiser, counts);
    const int status = take_levels(quantiser, cells, count, name);
    for (size_t i = 0; status == 0 && i < count; i++)
        quantiser->changes_values |= cells[i].count != (int64_t)counts[cells[i].level];
    free(cells);
    return status;
}

bool b3d_quantiser_fix_levels(struct quantiser *quantiser, int least, int most)
{
    struct b3d_levels *grid = &quantiser->levels;
    uint16_t *limits = quantiser->limits, levels[VALUES];
    uint32_t count = 0;
    lay_grid(grid, quantiser);
    for (int code = 0, first = 0, last; first <= most; code++, first = last + 1) {
        last = code + 1 < (int)grid->count ? (int)b3d_levels_limit(grid, code) : first;
        if (last < least)
            continue;
        const struct cell cell =
            make_cell(quantiser, NULL, first, last, unbiased_level(grid, code, first, last));
        if (cell.least > cell.most)
            return false;
        levels[count] = (uint16_t)lround(cell.unbiased);
        limits[count++] = last;
    }
    memcpy(grid->values, levels, count * sizeof *levels);
    grid->count = count;
    grid->limits = limits;
    return true;
}
