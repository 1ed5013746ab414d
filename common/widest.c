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

/* Ordinary launches share it, since pocl's single-core devices run a kernel as it is enqueued. */
static pthread_rwlock_t lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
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
    pthread_rwlock_wrlock(&lock);
    LIST_INSERT_HEAD(&queues, queue, link);
    pthread_rwlock_unlock(&lock);
}

void widest_withdraw(struct queue *queue)
{
    if (!is_on_cpu(queue))
        return;
    pthread_rwlock_wrlock(&lock);
    LIST_REMOVE(queue, link);
    while (LIST_EMPTY(&queues) && records) { /* their programs may now be released */
        struct record *record = records;
        records = record->next;
        free(record);
    }
    pthread_rwlock_unlock(&lock);
}

static struct record *find_record(cl_program program, const char *name, const size_t local[3])
{
    struct record *record = records;
    while (record && (record->program != program || strcmp(record->name, name) != 0 ||
                      memcmp(record->local, local, sizeof record->local) != 0))
        record = record->next;
    return record;
}

bool widest_begin(const struct queue *queue, cl_program program, const char *name,
                  const size_t global[3], const size_t local[3])
{
    if (!is_on_cpu(queue))
        return false;
    const size_t width = MAX(global[0], MAX(global[1], global[2]));
    pthread_rwlock_rdlock(&lock);
    struct record *record = find_record(program, name, local);
    if (record && width <= record->width)
        return false;
    pthread_rwlock_unlock(&lock);

    pthread_rwlock_wrlock(&lock);
    if ((record = find_record(program, name, local))) {
        record->width = MAX(record->width, width);
    } else if ((record = malloc(sizeof *record))) {
        *record =
            (struct record){ records, program, name, { local[0], local[1], local[2] }, width };
        records = record;
    }
    for (const struct queue *other = LIST_FIRST(&queues); other; other = LIST_NEXT(other, link))
        clFinish(other->commands); /* a failure is for its queue_finish() to find */
    return true;
}

void widest_end(const struct queue *queue, bool is_alone)
{
    if (is_alone)
        clFinish(queue->commands);
    if (is_on_cpu(queue))
        pthread_rwlock_unlock(&lock);
}
