/* pipeline.c: kernels that are joined by channels, and so must all run at once. */
#include "pipeline.h"

#include <assert.h>

/* Each stage has a queue of its own. None starts before all are enqueued, since it would wait for
 * ever on one that is missing. */
static int run_stages(struct queue *owner, struct queue *queues, cl_program program,
                      const struct stage *stages, size_t count)
{
    cl_int made;
    cl_event start_event = clCreateUserEvent(owner->device->context, &made);
    int status = device_check(owner->device, made, "starting a pipeline");
    for (size_t i = 0; i < count && status == 0; i++) {
        status = queue_open(&queues[i], owner->device);
        queues[i].start_event = start_event;
        if (status == 0)
            status = launch(&queues[i], program, stages[i].name, (struct grid){ 0 },
                            stages[i].arguments);
        if (status == 0)
            status = device_check(owner->device, clFlush(queues[i].commands), stages[i].name);
    }
    if (!start_event)
        return -1;
    clSetUserEventStatus(start_event, status == 0 ? CL_COMPLETE : CL_INVALID_OPERATION);
    double longest = 0;
    for (size_t i = 0; i < count && status == 0; i++) {
        status = queue_finish(&queues[i]);
        longest = MAX(longest, queues[i].kernel_seconds);
    }
    owner->kernel_seconds += longest;
    owner->has_streamed = true;
    clReleaseEvent(start_event);
    return status;
}

int pipeline_run(struct queue *queue, cl_program program, const struct stage *stages, size_t count)
{
    assert(count <= MOST_STAGES);
    if (!program || queue_finish(queue) != 0)
        return -1;
    struct queue queues[MOST_STAGES] = { 0 };
    pthread_mutex_lock(&queue->device->channel_lock);
    const int status = run_stages(queue, queues, program, stages, count);
    for (size_t i = 0; i < count; i++)
        queue_close(&queues[i]);
    pthread_mutex_unlock(&queue->device->channel_lock);
    return status;
}
