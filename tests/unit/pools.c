/* pools.c: a tool's pool in each schedule, on the device under test. */
#include "pools.h"

#include <stdlib.h>

struct worker_pool *pools[2];
static struct device *devices[2];

int open_pools(const struct pool_spec *kind, int most_workers)
{
    for (int i = SCHEDULE_CPU; i <= SCHEDULE_GPU; i++) {
        setenv("CLPIX_SCHEDULE", i == SCHEDULE_GPU ? "gpu" : "cpu", 1);
        devices[i] = open_test_device();
        pools[i] = devices[i] ? pool_open(kind, &devices[i], 1, most_workers) : NULL;
        if (!pools[i])
            return -1;
    }
    return 0;
}

int close_pools(void **state)
{
    (void)state;
    for (int i = SCHEDULE_CPU; i <= SCHEDULE_GPU; i++) {
        pool_close(pools[i]);
        device_close(devices[i]);
        pools[i] = NULL;
        devices[i] = NULL;
    }
    return 0;
}
