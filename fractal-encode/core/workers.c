/* workers.c: how many workers a file may use, and how many frames each has in flight. */
#include "workers.h"

#include "base/parallel.h"
#include "base/report.h"

enum { SMALL_NEED = 256 << 20 }; /* enough for any tile, and granted whatever the budget */

int frac_slot_count(const struct context *context, struct frac_shape frame, int most)
{
    const bool fits = (size_t)picture_samples(frame) * ENCODER_SAMPLE_BYTES <= context->memory / 4;
    return fits ? MIN(processor_count(), most) : 1;
}

int frac_worker_count(const struct context *context, struct frac_worker_needs needs,
                      size_t memory_limit, const char *name)
{
    const struct worker_pool *pool = context->pool;
    const struct device *device = pool->devices[0];
    const size_t need =
        needs.host_bytes + needs.device_bytes / (device->shares_host_memory ? 1 : 4);
    if (need > MAX(memory_limit, SMALL_NEED)) {
        fail(name, "its pictures do not fit the budget; give --memory %zuM", DIV_UP(need, 1 << 20));
        return 0;
    }
    const int processors = processor_count();
    const size_t useful =
        (size_t)MAX(DIV_UP(processors, needs.slots) + (processors > 1), pool->device_count);
    const size_t on_device = device->memory / 2 / MAX(needs.device_bytes, 1);
    return (int)MAX(MIN(MIN(context->memory / need, on_device), MIN(useful, (size_t)pool->count)),
                    1);
}
