/* crews.h: a tool's crew in each schedule, on the device that tests of kernels run on. */
#ifndef CLPIX_TEST_CREWS_H
#define CLPIX_TEST_CREWS_H

#include "crew.h"

/* By enum schedule. */
extern struct crew *crews[2];

int open_crews(const struct crew_kind *kind, int most_workers);

/* A cmocka teardown. */
int close_crews(void **state);

#endif
