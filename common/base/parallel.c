/* parallel.c: a loop spread over the processors that this process may use. */
#include "parallel.h"

#include "cpu_quota.h"
#include "report.h"
#include "util.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

enum { MOST_THREADS = 64 };

struct loop {
    size_t count;
    int (*body)(void *data, size_t i);
    void *data;
    struct report_scope *scope;
    atomic_size_t next;
    atomic_bool failed;
};

static atomic_int sharers = 1;

int processor_count(void)
{
    static atomic_int count; /* asked for at every write, so it is kept */
    if (count == 0)
        count = processors_allowed();
    return DIV_UP(count, sharers);
}

void processors_share_among(int inputs)
{
    sharers = inputs;
}

static void *run_iterations(void *argument)
{
    struct loop *loop = argument;
    report_scope = loop->scope;
    for (size_t i = loop->next++; i < loop->count && !loop->failed; i = loop->next++)
        if (loop->body(loop->data, i) != 0)
            loop->failed = true;
    return NULL;
}

int parallel_for(size_t count, int threads, int (*body)(void *data, size_t i), void *data)
{
    struct loop loop = { .count = count, .body = body, .data = data, .scope = report_scope };
    pthread_t others[MOST_THREADS - 1];
    int started = 0;
    /* The calling thread works too, so the loop completes even if no thread can be started. */
    while (started + 1 < threads && started + 1 < MOST_THREADS && (size_t)started + 1 < count &&
           pthread_create(&others[started], NULL, run_iterations, &loop) == 0)
        started++;
    run_iterations(&loop);
    while (started > 0)
        pthread_join(others[--started], NULL);
    return loop.failed ? -1 : 0;
}
