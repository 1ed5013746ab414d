/* pace.c: how many workers each of several devices should keep busy.
 *
 * Results are committed in order, so in one round each worker does one job, and a round lasts as
 * long as the slowest device needs for all its workers' jobs. Beside the fastest device, with W
 * workers and f seconds a job, a device with w workers and s seconds a job thus gives
 *
 *     (W + w) / max(W f, w s)
 *
 * jobs a second. A worker takes part if that figure rises with it. */
#include "pace.h"

#include <math.h>

/* A device that was left out gets another job after resting this many times as long as one takes,
 * which costs the others 1% at most. It may have been judged by an unusually large job. */
enum { REST = 100 };

static const double forgetting = 0.875;

static void account(struct pace *pace, double now, int change)
{
    if (pace->running > 0)
        pace->unaccounted += now - pace->since;
    pace->since = now;
    pace->running += change;
}

void pace_start_job(struct pace *pace, double now)
{
    account(pace, now, 1);
}

void pace_end_job(struct pace *pace, double now, double start_up)
{
    account(pace, now, -1);
    pace->busy = forgetting * pace->busy + fmax(pace->unaccounted - start_up, 1e-9);
    pace->jobs = forgetting * pace->jobs + 1;
    pace->unaccounted = 0;
}

double pace_seconds_per_job(const struct pace *pace)
{
    return pace->jobs > 0 ? pace->busy / pace->jobs : 0;
}

static double jobs_per_second(const struct pace *pace, int workers, const struct pace *fastest)
{
    return (fastest->workers + workers) / fmax(fastest->workers * pace_seconds_per_job(fastest),
                                               workers * pace_seconds_per_job(pace));
}

bool pace_admits(const struct pace *pace, int rank, const struct pace *fastest, double now)
{
    if (pace->jobs == 0)
        return rank == 0;
    if (pace == fastest || (rank == 0 && now - pace->since > REST * pace_seconds_per_job(pace)))
        return true;
    return jobs_per_second(pace, rank + 1, fastest) > jobs_per_second(pace, rank, fastest);
}
