/* launch.c: a command queue that launches kernels and times them. */
#include "launch.h"

#include "base/report.h"
#include "launch_lock.h"

#include <string.h>

static bool times_are_wanted = true;

void launch_want_times(bool are_wanted)
{
    times_are_wanted = are_wanted;
}

/* On NVIDIA's driver an event costs twice what a launch does, and a kernel's failure shows in every
 * later call without one. */
static bool needs_events(const struct device *device)
{
    return times_are_wanted || !device->nvidia_capability;
}

int queue_open(struct queue *queue, struct device *device)
{
    cl_int status;
    *queue = (struct queue){ .device = device };
    queue->commands =
        clCreateCommandQueue(device->context, device->id, CL_QUEUE_PROFILING_ENABLE, &status);
    if (queue->commands)
        launch_lock_add_queue(queue);
    return device_check(device, status, "creating a queue");
}

static void add_time(struct queue *queue, const char *name, cl_event event)
{
    cl_ulong start = 0, end = 0;
    clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL);
    clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
    /* Clocks get reset, and NVIDIA's driver now and then gives no start. */
    const double seconds = start > 0 && end > start ? 1e-9 * (double)(end - start) : 0;
    queue->kernel_seconds += seconds;
    for (int i = 0; i < QUEUE_MOST_NAMES; i++) {
        if (!queue->profile[i].name || strcmp(queue->profile[i].name, name) == 0) {
            queue->profile[i].name = name;
            queue->profile[i].seconds += seconds;
            break;
        }
    }
}

int queue_finish(struct queue *queue)
{
    int result = device_check(queue->device, clFinish(queue->commands), "running the kernels");
    for (int i = 0; i < queue->pending_count; i++) {
        cl_event event = queue->pending[i].event;
        const char *name = queue->pending[i].name;
        cl_int status = CL_COMPLETE; /* clFinish() need not report a command that failed */
        clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
        if (result == 0 && status < 0)
            result = device_check(queue->device, status, name ? name : "a transfer");
        if (name)
            add_time(queue, name, event);
        clReleaseEvent(event);
    }
    queue->pending_count = 0;
    return result;
}

/* Leaves room for the next. */
static int add_pending(struct queue *queue, cl_event event, const char *name)
{
    queue->pending[queue->pending_count].event = event;
    queue->pending[queue->pending_count++].name = name;
    return queue->pending_count == QUEUE_MOST_PENDING ? queue_finish(queue) : 0;
}

int queue_watch(struct queue *queue, cl_event transfer)
{
    return add_pending(queue, transfer, NULL);
}

void queue_close(struct queue *queue)
{
    if (!queue->commands)
        return;
    clFinish(queue->commands);
    for (int i = 0; i < queue->pending_count; i++)
        clReleaseEvent(queue->pending[i].event);
    for (int i = 0; i < QUEUE_MOST_NAMES && queue->profile[i].name; i++)
        explain(NULL, "kernel %s: %.3f ms", queue->profile[i].name,
                1e3 * queue->profile[i].seconds);
    for (int i = 0; i < QUEUE_MOST_NAMES; i++)
        if (queue->kernels[i].kernel)
            clReleaseKernel(queue->kernels[i].kernel);
    launch_lock_remove_queue(queue);
    clReleaseCommandQueue(queue->commands);
    *queue = (struct queue){ 0 };
}

void queue_begin_series(struct queue *queue)
{
    if (queue->device->kind == DEVICE_GPU)
        pthread_mutex_lock(&queue->device->series_lock);
}

void queue_end_series(struct queue *queue)
{
    if (queue->device->kind == DEVICE_GPU)
        pthread_mutex_unlock(&queue->device->series_lock);
}

/* A kernel object holds its arguments, so threads cannot share one. A queue keeps its latest,
 * since the first launch of each costs the most. */
static cl_kernel kernel_for(struct queue *queue, cl_program program, const char *name,
                            cl_int *status)
{
    *status = CL_SUCCESS;
    for (const struct kept_kernel *kept = queue->kernels; kept < queue->kernels + QUEUE_MOST_NAMES;
         kept++)
        if (kept->kernel && kept->program == program && strcmp(kept->name, name) == 0)
            return kept->kernel;
    struct kept_kernel *oldest = &queue->kernels[queue->kernels_made++ % QUEUE_MOST_NAMES];
    if (oldest->kernel)
        clReleaseKernel(oldest->kernel);
    *oldest = (struct kept_kernel){ program, name, clCreateKernel(program, name, status) };
    return oldest->kernel;
}

int launch(struct queue *queue, cl_program program, const char *name, struct grid grid,
           const struct argument *arguments)
{
    if (!program)
        return -1;
    size_t local[3], global[3];
    for (int i = 0; i < 3; i++) {
        local[i] = MAX(grid.size[i], 1);
        global[i] = MAX(grid.groups[i], 1) * local[i];
    }
    cl_int status;
    cl_kernel kernel = kernel_for(queue, program, name, &status);
    for (cl_uint i = 0; status == CL_SUCCESS && arguments[i].size; i++)
        status = clSetKernelArg(kernel, i, arguments[i].size, arguments[i].value);
    cl_event event = NULL;
    if (status == CL_SUCCESS) {
        const bool is_exclusive = launch_lock_acquire(queue, program, name, global, local);
        status = clEnqueueNDRangeKernel(queue->commands, kernel, 3, NULL, global, local,
                                        queue->start_event != NULL,
                                        queue->start_event ? &queue->start_event : NULL,
                                        needs_events(queue->device) ? &event : NULL);
        launch_lock_release(queue, is_exclusive);
    }
    if (device_check(queue->device, status, name))
        return -1;
    return event ? add_pending(queue, event, name) : 0;
}
