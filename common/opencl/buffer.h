/* buffer.h: device memory that grows on demand, and transfers to and from it. */
#ifndef CLPIX_BUFFER_H
#define CLPIX_BUFFER_H

#include "launch.h"

/* Starts zeroed. Growing a buffer loses its contents, and waits for the queue first. */
struct buffer {
    cl_mem memory;
    size_t size;
    void *host;    /* on a CPU the device's memory itself; on a GPU a pinned copy, or NULL */
    cl_mem pinned; /* what `host` maps, on a GPU */
    bool is_cut;   /* `host` is a part of a stock */
};

/* Makes room for `size` bytes that only kernels use. */
int buffer_reserve(struct queue *queue, struct buffer *buffer, size_t size);

/* The same, for bytes that the host fills or reads at buffer->host. */
int buffer_reserve_shared(struct queue *queue, struct buffer *buffer, size_t size);

/* A GPU's driver pins one large piece of memory much faster than several. So the queue's next
 * shared buffers are cut from `stock`, each rounded up to STOCK_UNIT, while it lasts. It is made
 * once, and released after them. */
enum { STOCK_UNIT = 4096 };
int buffer_make_stock(struct queue *queue, struct buffer *stock, size_t size);

/* These enqueue a transfer of the first `size` bytes of a shared buffer, which on a CPU copies
 * nothing. Leave buffer->host alone until queue_finish(). */
int buffer_upload(struct queue *queue, const struct buffer *buffer, size_t size);
int buffer_download(struct queue *queue, const struct buffer *buffer, size_t size);

/* Enqueues the zeroing of the first `size` bytes, a multiple of 4. */
int buffer_clear(struct queue *queue, const struct buffer *buffer, size_t size);

void buffer_release(struct queue *queue, struct buffer *buffer);

#endif
