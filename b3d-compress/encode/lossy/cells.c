/* cells.c: where in its cell each level of a quantiser lies, so that an image keeps its mean.
 *
 * The unbiased levels would do for a smooth distribution. But levels are integers, and a dim
 * image's distribution is not smooth: it has an edge at the offset, and peaks at whole photons.
 * So levels move until the image's own errors add up to nothing. Each cell's centroid would do
 * that too, but would pull every region towards the commonest brightness. Instead the moves are
 * spread, in rounds that each allow the mean of any flat region to drift a little further. */
#include "cells.h"

#include "base/util.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

#ifdef __clang__
#pragma STDC FP_CONTRACT OFF /* as GCC has it in ISO C; all hosts must find the same levels */
#endif

enum { ROUNDS = 24 }; /* the last allows 0.005 * 1.5^23 = 56 deviations, beyond any bound */
static const double FIRST_DRIFT = 0.005, DRIFT_GROWTH = 1.5; /* in deviations */

/* Up to step 1, the manual promises that a flat region drifts by less than 0.1 deviations or
 * 0.5 DN. The margins are for distributions that are not bell-shaped. */
static const double FINE_STEP = 1, FINE_DRIFT = 0.06, FINE_DRIFT_DN = 0.42;

static const double CLOSE_ENOUGH_DN = 1e-4; /* for the image's mean */
static const double REACH = 3;              /* deviations; the triweight kernel's, for variance 1 */

/* The share of a flat region as bright as `region` that falls into `cell`. A polynomial stands for
 * the Gaussian, since exp() differs between hosts. */
static double share(const struct cell *region, const struct cell *cell)
{
    const double reach = REACH * fmax(region->deviation, 0.3);
    const double distance = (cell->unbiased - region->unbiased) / reach;
    const double bell = fmax(1 - distance * distance, 0);
    return fmin(1.2 * bell * bell * bell * cell->width / reach, 1);
}

struct span {
    struct cell *begin, *end;
};

/* The regions that have a share in a cell. */
static struct span regions_near(struct cell *cell, struct span all)
{
    struct span near = { cell, cell + 1 };
    while (near.begin > all.begin && share(near.begin - 1, cell) > 0)
        near.begin--;
    while (near.end < all.end && share(near.end, cell) > 0)
        near.end++;
    return near;
}

static void add_drift(const struct cell *cell, struct span near, double change)
{
    for (struct cell *region = near.begin; region < near.end; region++)
        region->drift += change * share(region, cell);
}

/* How far a level can go in a direction, 1 or -1, before some region drifts too far. */
static double room(const struct cell *cell, struct span near, int direction, double allowed,
                   double step)
{
    double most = INFINITY;
    for (const struct cell *region = near.begin; region < near.end; region++) {
        double limit = allowed * region->deviation;
        if (step <= FINE_STEP)
            limit = fmin(limit, fmax(FINE_DRIFT * region->deviation, FINE_DRIFT_DN));
        most = fmin(most, (limit - direction * region->drift) / share(region, cell));
    }
    return most;
}

/* Moves a level so as to lessen `error`, the sum of all samples' errors. Returns the new sum. */
static int64_t move_level(struct cell *cell, struct span all, int64_t error, double allowed,
                          double step, bool may_overshoot)
{
    const int direction = error < 0 ? 1 : -1;
    const int64_t excess = may_overshoot ? (cell->count - 1) / 2 : 0;
    const int64_t wanted = cell->count ? (llabs(error) + excess) / cell->count : 0;
    const int64_t useful =
        MIN(wanted, direction > 0 ? cell->most - cell->level : cell->level - cell->least);
    if (useful == 0)
        return error;
    const struct span near = regions_near(cell, all);
    const int move =
        direction * (int)fmax(fmin((double)useful, room(cell, near, direction, allowed, step)), 0);
    cell->level += move;
    add_drift(cell, near, move);
    return error + move * cell->count;
}

/* Returns the size of the mean error that is left. */
static double place_levels(struct span all, double step, bool may_overshoot)
{
    for (struct cell *cell = all.begin; cell < all.end; cell++)
        cell->drift = 0;
    int64_t error = 0, samples = 0;
    for (struct cell *cell = all.begin; cell < all.end; cell++) {
        cell->level = (int)lround(cell->unbiased);
        if (cell->count && cell->level != cell->unbiased)
            add_drift(cell, regions_near(cell, all), cell->level - cell->unbiased);
        error += cell->level * cell->count - cell->sum;
        samples += cell->count;
    }
    const int64_t tolerance = (int64_t)(CLOSE_ENOUGH_DN * (double)samples);
    double allowed = FIRST_DRIFT;
    for (int round = 0; round < ROUNDS; round++) {
        for (struct cell *cell = all.end; cell > all.begin && llabs(error) > tolerance;)
            error = move_level(--cell, all, error, allowed, step, may_overshoot);
        allowed *= DRIFT_GROWTH;
    }
    return (double)llabs(error) / (double)MAX(samples, 1);
}

/* A full cell, such as the background's, may move too far and leave the others to make up for it.
 * Whether they can is found by trying. */
void b3d_cells_place_levels(struct cell *cells, size_t count, double step)
{
    const struct span all = { cells, cells + count };
    const double left = place_levels(all, step, false);
    if (left > CLOSE_ENOUGH_DN && place_levels(all, step, true) >= left)
        place_levels(all, step, false);
}
