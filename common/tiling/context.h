/* context.h: what a core may use: devices, memory, and a place to report its progress.
 *
 * Its messages go to the report_scope of the thread that calls it; see base/report.h. */
#ifndef CLPIX_CONTEXT_H
#define CLPIX_CONTEXT_H

#include "pool.h"

/* Of a context's memory, this fraction is for the readers that a core is given. */
enum { READER_SHARE = 4 };

enum preset { PRESET_FAST, PRESET_DEFAULT, PRESET_BEST, PRESET_PAPER };

/* One core at a time uses a context. Its workers and their buffers last from one call to the next,
 * until context_release(). */
struct context {
    struct device_set *devices;
    /* For one of several contexts that work side by side, each with a single worker. Else NULL. */
    struct device *only_device;
    size_t memory;                     /* the budget for buffers on the host */
    void (*progress)(double fraction); /* optional; any thread may call it */
    struct worker_pool *pool;          /* NULL until it is needed */
};

/* The workers for a core. This opens the devices, if they are not open yet. */
struct worker_pool *context_pool(struct context *context, const struct pool_spec *spec);

/* Says that `fraction`, from 0 to 1, of the input is done. */
void context_progress(const struct context *context, double fraction);

/* Frees the workers. The context may be used again. */
void context_release(struct context *context);

#endif
