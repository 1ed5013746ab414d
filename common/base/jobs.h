/* jobs.h: an ordered queue of jobs that overlaps reading, computing and writing.
 *
 * Each worker takes a job through three steps, then takes the next. pool_run() does the same
 * with workers that have a device. */
#ifndef CLPIX_JOBS_H
#define CLPIX_JOBS_H

#include <stdbool.h>

enum { JOBS_MOST_WORKERS = 32 };

struct job_steps {
    /* One at a time; sets the order. Returns 1 for a job, 0 when none is left, -1 on failure. */
    int (*next)(void *data, int worker);
    /* Optional. Side by side with the other workers. */
    int (*run)(void *data, int worker);
    /* One at a time, in order. No job is committed after an earlier one has failed. */
    int (*commit)(void *data, int worker);
};

int jobs_run(const struct job_steps *steps, void *data, int workers);

#endif
