/* widest.c: on a CPU, a kernel runs alone whenever its grid is its widest so far.
 *
 * pocl 3.1 loads a kernel's code anew for such a grid. The launches of that kernel that are still
 * running then release the new copy in place of their own, and the process aborts on a negative
 * count. All of pocl's devices share those copies. A kernel sets few records, so waiting is cheap.
 */
#include "widest.h"

#include <stdlib.h>
#include <string.h>

struct record {
    struct record *next;
    cl_program program;
    const char *name;
    size_t local[3], width;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, queue) queues;
static struct record *records;

static bool is_on_cpu(const struct queue *queue)
{
    return queue->device->kind == DEVICE_CPU;
}

void widest_enrol(struct queue *queue)
{
    if (!is_on_cpu(queue))
        return;
    pthread_mutex_lock(&lock);
    LIST_INSERT_HEAD(&queues, queue, link);
    pthread_mutex_unlock(&lock);
}

void widest_withdraw(struct queue *queue)
{
    if (!is_on_cpu(queue))
        return;
    pthread_mutex_lock(&lock);
    LIST_REMOVE(queue, link);
    while (LIST_EMPTY(&queues) && records) { /* their programs may now be released */
        struct record *record = records;
        records = record->next;
        free(record);
    }
    pthread_mutex_unlock(&lock);
}

static bool sets_record(cl_program program, const char *name, const size_t local[3], size_t width)
{
    struct record *record = records;
    while (record && (record->program != program || strcmp(record->name, name) != 0 ||
                      memcmp(record->local, local, sizeof record->local) != 0))
        record = record->next;
    if (record && width <= record->width)
        return false;
    if (record) {
        record->width = width;
    } else if ((record = malloc(sizeof *record))) {
        *record =
            (struct record){ records, program, name, { local[0], local[1], local[2] }, width };
        records = record;
    }
    return true;
}

bool widest_begin(const struct queue *queue, cl_program program, const char *name,
                  const size_t global[3], const size_t local[3])
{
    if (!is_on_cpu(queue))
        return false;
    pthread_mutex_lock(&lock);
    if (!sets_record(program, name, local, MAX(global[0], MAX(global[1], global[2]))))
        return false;
    for (const struct queue *other = LIST_FIRST(&queues); other; other = LIST_NEXT(other, link))
        clFinish(other->commands); /* a failure is for its queue_finish() to find */
    return true;
}

void widest_end(const struct queue *queue, bool is_alone)
{
    if (is_alone)
        clFinish(queue->commands);
    if (is_on_cpu(queue))
        pthread_mutex_unlock(&lock);
}
