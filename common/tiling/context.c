/* context.c: a core's workers, opened when it first needs them. */
#include "context.h"

#include <string.h>

struct worker_pool *context_pool(struct context *context, const struct pool_spec *spec)
{
    struct device_set *set = context->devices;
    if (context->pool && memcmp(&context->pool->spec, spec, sizeof *spec) != 0)
        context_release(context); /* they are another core's */
    if (context->pool)
        return context->pool;
    if (context->only_device)
        context->pool = pool_open(spec, &context->only_device, 1, 1);
    else if (set->count > 0 || (!set->has_failed && set->open(set) == 0))
        context->pool = pool_open(spec, set->devices, set->count, JOBS_MOST_WORKERS);
    return context->pool;
}

void context_progress(const struct context *context, double fraction)
{
    if (context->progress)
        context->progress(fraction);
}

void context_release(struct context *context)
{
    pool_close(context->pool);
    context->pool = NULL;
}
