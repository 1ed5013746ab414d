/* stacks.c: what the two steps of a time series share. */
#include "stacks.h"

#include <math.h>

/* Of the detail that drifts, a date and its two neighbours each tell a part. With one look,
 * what drifts is speckle that coherent dates share, and none is wanted. */
#define DRIFT_SHARE 0.45
#define NEAR_DATES 3.0

#define MOST_JOINT_EXCESS 2 /* of the looks of one stack over those of its partner */

enum { MOST_ARGUMENTS = 12, LONG_WINDOW = 10 };

/* Beside the mean of a long window, more blocks cost little. */
static int count_blocks(enum preset preset, int window)
{
    return DCT_SIDE * (preset == PRESET_BEST                           ? 4
                       : preset == PRESET_FAST || window < LONG_WINDOW ? 1
                                                                       : 2);
}

/* Stacks that share their weights share one number of looks, which must suit both. */
static int count_joint(const struct nlsar_analysis *analysis, int first)
{
    const struct nlsar_dates *dates = &analysis->dates;
    if (first + 1 == dates->stack_count)
        return 1;
    const double a = analysis->model.layers[nlsar_date_layer(dates, 0, first)].looks,
                 b = analysis->model.layers[nlsar_date_layer(dates, 0, first + 1)].looks;
    return fmax(a, b) > MOST_JOINT_EXCESS * fmin(a, b) ? 1 : MOST_JOINT_STACKS;
}

struct nlsar_stacks nlsar_stacks_plan(const struct nlsar_analysis *analysis, int first, int window)
{
    const struct nlsar_dates *dates = &analysis->dates;
    struct nlsar_stacks stacks = { .dates = dates,
                                   .first = first,
                                   .count = count_joint(analysis, first),
                                   .block_count =
                                       count_blocks(analysis->parameters->preset, window) };
    double drift = 0;
    for (int i = 0; i < stacks.count; i++) {
        const int layer = nlsar_date_layer(dates, 0, first + i);
        const struct nlsar_speckle *own = &analysis->model.layers[layer];
        stacks.speckle.looks += own->looks / stacks.count;
        for (int axis = 0; axis < 2; axis++)
            stacks.speckle.correlation[axis] += own->correlation[axis] / stacks.count;
        drift += analysis->model.drifts[layer] / stacks.count;
    }
    stacks.may_cohere = stacks.speckle.looks == 1;
    /* The reference of a short window has followed the drift already. */
    drift *= fmax(1 - NEAR_DATES / window, 0);
    stacks.speckle.looks = fmax(stacks.speckle.looks * (1 - drift), 1);
    stacks.drift_share = (float)(DRIFT_SHARE * drift * (1 - 1 / stacks.speckle.looks));
    stacks.method = nlsar_method_for_ratios(analysis->parameters, &stacks.speckle, stacks.count);
    return stacks;
}

int nlsar_stacks_unpack(struct nlsar_job *job, const struct nlsar_stacks *stacks, int index,
                        int date, size_t first_page)
{
    job->layer = &job->plan->layers[nlsar_date_layer(stacks->dates, date, stacks->first + index)];
    job->slot = (int)(nlsar_date_page(stacks->dates, date) - first_page);
    return nlsar_job_unpack(job);
}

double nlsar_square_variance(const struct nlsar_speckle *speckle, int side)
{
    double variance = 1 / speckle->looks;
    for (int axis = 0; axis < 2; axis++) {
        double sum = side;
        for (int lag = 1; lag < side; lag++)
            sum += 2 * (side - lag) * pow(speckle->correlation[axis], lag * lag);
        variance *= sum / (side * side);
    }
    return variance;
}

struct area nlsar_summed_rows(const struct nlsar_job *job, int margin, int reach)
{
    const struct area area = nlsar_around_core(&job->tile, margin);
    return (struct area){ area.left, area.top - reach, area.width, area.height + 2 * reach };
}

int nlsar_stacks_launch(const struct nlsar_job *job, const char *name, struct area area, int depth,
                        const struct argument *arguments)
{
    struct queue *queue = &job->band->queue;
    struct argument all[MOST_ARGUMENTS] = { ARG(job->scratch->work.memory), ARG(job->tile.planes),
                                            ARG(area) };
    for (int i = 0; arguments[i].value; i++)
        all[3 + i] = arguments[i];
    return launch(queue, nlsar_temporal_program(queue->device), name,
                  row_grid(queue->device, area.width, area.height, depth), all);
}
