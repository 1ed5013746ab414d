/* pools.h: a tool's pool in each schedule, on the device under test. */
#ifndef CLPIX_TEST_POOLS_H
#define CLPIX_TEST_POOLS_H

#include "devices.h"
#include "tiling/pool.h"

/* By enum schedule. */
extern struct worker_pool *pools[2];

int open_pools(const struct pool_spec *kind, int most_workers);

/* A cmocka teardown. */
int close_pools(void **state);

#endif
