/* launch_lock.c: on a CPU, a kernel runs alone whenever its grid is wider than those before it.
 *
 * pocl 3.1 loads a kernel's code anew for such a grid. The launches of that kernel that are still
 * running then release the new copy in place of their own, and the process aborts on a negative
 * count. All of pocl's devices share those copies. Grids seldom widen, so waiting is cheap.
 *
 * While all of a kernel's grids are equally wide it has one copy, so devices start their first jobs
 * side by side. The first narrower grid runs alone too, or it could overtake them and load its own.
 */
#include "launch_lock.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { OPTIONS_SIZE = 2048, KEY_SIZE = OPTIONS_SIZE + 512 };

struct kernel_width {
    struct kernel_width *next;
    size_t width;
    bool is_loaded; /* at that width, for certain */
    char key[];
};

/* Ordinary launches share it, since pocl's single-core devices run a kernel as it is enqueued. */
static pthread_rwlock_t lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static LIST_HEAD(, queue) queues;
static pthread_mutex_t widths_lock = PTHREAD_MUTEX_INITIALIZER; /* among those that share `lock` */
static struct kernel_width *widths;

static bool is_on_cpu(const struct queue *queue)
{
    return queue->device->kind == DEVICE_CPU;
}

void launch_lock_add_queue(struct queue *queue)
{
    if (!is_on_cpu(queue))
        return;
    pthread_rwlock_wrlock(&lock);
    LIST_INSERT_HEAD(&queues, queue, link);
    pthread_rwlock_unlock(&lock);
}

void launch_lock_remove_queue(struct queue *queue)
{
    if (!is_on_cpu(queue))
        return;
    pthread_rwlock_wrlock(&lock);
    LIST_REMOVE(queue, link);
    while (LIST_EMPTY(&queues) && widths) {
        struct kernel_width *known = widths;
        widths = known->next;
        free(known);
    }
    pthread_rwlock_unlock(&lock);
}

/* Identical devices have a program each for the same code, so a kernel is known by its name and its
 * options. NULL without memory. */
static struct kernel_width *find_width(const struct device *device, cl_program program,
                                       const char *name, const size_t local[3], size_t width)
{
    char options[OPTIONS_SIZE] = "", key[KEY_SIZE];
    clGetProgramBuildInfo(program, device->id, CL_PROGRAM_BUILD_OPTIONS, sizeof options, options,
                          NULL);
    snprintf(key, sizeof key, "%s %zu %zu %zu %s %s", name, local[0], local[1], local[2], options,
             device->name);
    const size_t key_size = strlen(key) + 1;
    pthread_mutex_lock(&widths_lock);
    struct kernel_width *known = widths;
    while (known && strcmp(known->key, key) != 0)
        known = known->next;
    if (!known && (known = malloc(sizeof *known + key_size))) {
        *known = (struct kernel_width){ .next = widths, .width = width };
        memcpy(known->key, key, key_size);
        widths = known;
    }
    pthread_mutex_unlock(&widths_lock);
    return known;
}

bool launch_lock_acquire(const struct queue *queue, cl_program program, const char *name,
                         const size_t global[3], const size_t local[3])
{
    if (!is_on_cpu(queue))
        return false;
    const size_t width = MAX(global[0], global[1]); /* pocl does not count the third */
    pthread_rwlock_rdlock(&lock);
    struct kernel_width *known = find_width(queue->device, program, name, local, width);
    if (known && (width == known->width || (width < known->width && known->is_loaded)))
        return false;
    pthread_rwlock_unlock(&lock);

    pthread_rwlock_wrlock(&lock);
    if (known) {
        known->width = MAX(known->width, width);
        known->is_loaded = true;
    }
    for (const struct queue *other = LIST_FIRST(&queues); other; other = LIST_NEXT(other, link))
        clFinish(other->commands); /* a failure is for its queue_finish() to find */
    return true;
}

void launch_lock_release(const struct queue *queue, bool is_exclusive)
{
    if (is_exclusive)
        clFinish(queue->commands);
    if (is_on_cpu(queue))
        pthread_rwlock_unlock(&lock);
}
