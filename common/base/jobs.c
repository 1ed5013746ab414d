/* jobs.c: an ordered queue of jobs that overlaps reading, computing and writing. */
#include "jobs.h"

#include "parallel.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

struct jobs {
    const struct job_steps *steps;
    void *data;
    pthread_mutex_t intake, order;
    pthread_cond_t worker_started, turn_passed;
    int started;        /* under intake */
    size_t taken;       /* under intake */
    size_t retired;     /* under order */
    atomic_bool closed; /* take no more jobs */
    bool failed;        /* touched only by the worker whose turn it is */
};

static void retire(struct jobs *jobs, size_t ticket, bool has_run, int worker)
{
    pthread_mutex_lock(&jobs->order);
    while (jobs->retired != ticket)
        pthread_cond_wait(&jobs->turn_passed, &jobs->order);
    pthread_mutex_unlock(&jobs->order);
    if (jobs->failed || !has_run || jobs->steps->commit(jobs->data, worker) != 0)
        jobs->failed = true;
    if (jobs->failed)
        jobs->closed = true;
    pthread_mutex_lock(&jobs->order);
    jobs->retired++;
    pthread_cond_broadcast(&jobs->turn_passed);
    pthread_mutex_unlock(&jobs->order);
}

static int work(void *data, size_t index)
{
    struct jobs *jobs = data;
    const int worker = (int)index;
    for (;;) {
        pthread_mutex_lock(&jobs->intake);
        /* First jobs go out in the workers' order, so that a few jobs reach different devices. */
        while (jobs->started < worker)
            pthread_cond_wait(&jobs->worker_started, &jobs->intake);
        if (jobs->started == worker) {
            jobs->started++;
            pthread_cond_broadcast(&jobs->worker_started);
        }
        const int next = atomic_load(&jobs->closed) ? 0 : jobs->steps->next(jobs->data, worker);
        const size_t ticket = next ? jobs->taken++ : 0;
        if (next <= 0)
            jobs->closed = true;
        pthread_mutex_unlock(&jobs->intake);
        if (next == 0)
            return 0;
        const bool has_run =
            next > 0 && (!jobs->steps->run || jobs->steps->run(jobs->data, worker) == 0);
        if (!has_run)
            jobs->closed = true;
        retire(jobs, ticket, has_run, worker);
    }
}

int jobs_run(const struct job_steps *steps, void *data, int workers)
{
    struct jobs jobs = { .steps = steps,
                         .data = data,
                         .intake = PTHREAD_MUTEX_INITIALIZER,
                         .order = PTHREAD_MUTEX_INITIALIZER,
                         .worker_started = PTHREAD_COND_INITIALIZER,
                         .turn_passed = PTHREAD_COND_INITIALIZER };
    parallel_for((size_t)workers, workers, work, &jobs);
    return jobs.failed ? -1 : 0;
}
