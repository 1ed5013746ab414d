/* buffer.c: device memory that grows on demand, and transfers to and from it. */
#include "buffer.h"

#include <sys/mman.h>

/* Page-aligned, as a runtime needs to use it in place; huge pages spare most of the faults. A GPU's
 * driver would take those faults while other threads wait for it, so they are taken here. */
static cl_mem wrap_host_memory(const struct device *device, struct buffer *buffer, cl_int *status)
{
    void *host =
        mmap(NULL, buffer->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *status = CL_OUT_OF_HOST_MEMORY;
    if (host == MAP_FAILED)
        return NULL;
    buffer->host = host;
    madvise(host, buffer->size, MADV_HUGEPAGE);
    if (!device->shares_host_memory)
        madvise(host, buffer->size, MADV_POPULATE_WRITE);
    return clCreateBuffer(device->context, CL_MEM_USE_HOST_PTR, buffer->size, host, status);
}

/* The driver pins memory that it is given twice as fast as memory of its own. While the copy is
 * mapped, the host may use it. */
static cl_int add_pinned_twin(struct queue *queue, struct buffer *buffer)
{
    const size_t cut = ROUND_UP(buffer->size, (size_t)STOCK_UNIT);
    if (cut <= queue->stock_left) {
        queue->stock_left -= cut;
        buffer->host = queue->stock + queue->stock_left;
        buffer->is_cut = true;
        return CL_SUCCESS;
    }
    cl_int status;
    buffer->pinned = wrap_host_memory(queue->device, buffer, &status);
    if (status == CL_SUCCESS)
        clEnqueueMapBuffer(queue->commands, buffer->pinned, CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION,
                           0, buffer->size, 0, NULL, NULL, &status);
    return status;
}

static int reserve(struct queue *queue, struct buffer *buffer, size_t size, bool is_shared)
{
    if (buffer->memory && size <= buffer->size && (buffer->host || !is_shared))
        return 0;
    buffer_release(queue, buffer);
    struct device *device = queue->device;
    buffer->size = MAX(size, 1);
    cl_int status;
    if (device->shares_host_memory) {
        buffer->memory = wrap_host_memory(device, buffer, &status);
    } else {
        buffer->memory =
            clCreateBuffer(device->context, CL_MEM_READ_WRITE, buffer->size, NULL, &status);
        if (status == CL_SUCCESS && is_shared)
            status = add_pinned_twin(queue, buffer);
    }
    if (status != CL_SUCCESS)
        buffer_release(queue, buffer);
    return device_check(device, status, "allocating a buffer");
}

int buffer_reserve(struct queue *queue, struct buffer *buffer, size_t size)
{
    return reserve(queue, buffer, size, false);
}

int buffer_reserve_shared(struct queue *queue, struct buffer *buffer, size_t size)
{
    return reserve(queue, buffer, size, true);
}

int buffer_make_stock(struct queue *queue, struct buffer *stock, size_t size)
{
    if (stock->memory || queue->device->shares_host_memory)
        return 0;
    if (buffer_reserve_shared(queue, stock, ROUND_UP(size, (size_t)STOCK_UNIT)) != 0)
        return -1;
    queue->stock = stock->host;
    queue->stock_left = stock->size;
    return 0;
}

int buffer_upload(struct queue *queue, const struct buffer *buffer, size_t size)
{
    const cl_int status = size ? clEnqueueWriteBuffer(queue->commands, buffer->memory, CL_FALSE, 0,
                                                      size, buffer->host, 0, NULL, NULL)
                               : CL_SUCCESS;
    return device_check(queue->device, status, "sending data to the device");
}

int buffer_download(struct queue *queue, const struct buffer *buffer, size_t size)
{
    if (size == 0)
        return 0;
    cl_event event;
    const cl_int status = clEnqueueReadBuffer(queue->commands, buffer->memory, CL_FALSE, 0, size,
                                              buffer->host, 0, NULL, &event);
    if (device_check(queue->device, status, "fetching data from the device") != 0)
        return -1;
    return queue_watch(queue, event);
}

int buffer_clear(struct queue *queue, const struct buffer *buffer, size_t size)
{
    const cl_uint zero = 0;
    const cl_int status = clEnqueueFillBuffer(queue->commands, buffer->memory, &zero, sizeof zero,
                                              0, size, 0, NULL, NULL);
    return device_check(queue->device, status, "clearing a buffer");
}

void buffer_release(struct queue *queue, struct buffer *buffer)
{
    if (buffer->pinned)
        clEnqueueUnmapMemObject(queue->commands, buffer->pinned, buffer->host, 0, NULL, NULL);
    if (buffer->memory)
        clFinish(queue->commands); /* a kernel may still be using the host's memory */
    if (buffer->memory)
        clReleaseMemObject(buffer->memory);
    if (buffer->pinned)
        clReleaseMemObject(buffer->pinned);
    if (buffer->host && !buffer->is_cut)
        munmap(buffer->host, buffer->size);
    *buffer = (struct buffer){ 0 };
}
