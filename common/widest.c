/* widest.c: on a CPU, a kernel runs alone whenever its grid is wider than those before it.
 *
 * pocl 3.1 loads a kernel's code anew for such a grid. The launches of that kernel that are still
 * running then release the new copy in place of their own, and the process aborts on a negative
 * count. All of pocl's devices share those copies. A kernel sets few records, so waiting is cheap.
 *
 * While all of a kernel's grids are equally wide it has one copy, so devices start their first jobs
 * side by side. The first narrower grid runs alone too, lest it overtake them and load its own. */
#include "widest.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { OPTIONS_SIZE = 2048, KEY_SIZE = OPTIONS_SIZE + 512 };

struct record {
    struct record *next;
    size_t width;
    bool is_loaded; /* at that width, for certain */
    char key[];
};

/* Ordinary launches share it, since pocl's single-core devices run a kernel as it is enqueued. */
static pthread_rwlock_t lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static LIST_HEAD(, queue) queues;
static pthread_mutex_t records_lock = PTHREAD_MUTEX_INITIALIZER; /* among those that share `lock` */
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
    while (LIST_EMPTY(&queues) && records) {
        struct record *record = records;
        records = record->next;
        free(record);
    }
    pthread_rwlock_unlock(&lock);
}

/* Like devices have a program each for the same code, so a kernel is known by its name and its
 * options. NULL without memory. */
static struct record *record_of(const struct device *device, cl_program program, const char *name,
                                const size_t local[3], size_t width)
{
    char options[OPTIONS_SIZE] = "", key[KEY_SIZE];
    clGetProgramBuildInfo(program, device->id, CL_PROGRAM_BUILD_OPTIONS, sizeof options, options,
                          NULL);
    snprintf(key, sizeof key, "%s %zu %zu %zu %s %s", name, local[0], local[1], local[2], options,
             device->name);
    const size_t key_size = strlen(key) + 1;
    pthread_mutex_lock(&records_lock);
    struct record *record = records;
    while (record && strcmp(record->key, key) != 0)
        record = record->next;
    if (!record && (record = malloc(sizeof *record + key_size))) {
        *record = (struct record){ .next = records, .width = width };
        memcpy(record->key, key, key_size);
        records = record;
    }
    pthread_mutex_unlock(&records_lock);
    return record;
}

bool widest_begin(const struct queue *queue, cl_program program, const char *name,
                  const size_t global[3], const size_t local[3])
{
    if (!is_on_cpu(queue))
        return false;
    const size_t width = MAX(global[0], global[1]); /* pocl does not count the third */
    pthread_rwlock_rdlock(&lock);
    struct record *record = record_of(queue->device, program, name, local, width);
    if (record && (width == record->width || (width < record->width && record->is_loaded)))
        return false;
    pthread_rwlock_unlock(&lock);

    pthread_rwlock_wrlock(&lock);
    if (record) {
        record->width = MAX(record->width, width);
        record->is_loaded = true;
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
