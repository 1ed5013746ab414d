/* devices.h: tests of kernels run on every device present. */
#ifndef CLPIX_TEST_DEVICES_H
#define CLPIX_TEST_DEVICES_H

#include "base/util.h"
#include "opencl/device_choice.h"

struct CMUnitTest;

/* Runs a cmocka group once for each device and schedule; returns the number of failures. */
#define run_kernel_tests(tests, set_up, tear_down)                                                 \
    run_on_devices(tests, ARRAY_LEN(tests), set_up, tear_down, true)

/* The same once for each device, for tests that open both schedules, as open_pools() does. */
#define run_device_tests(tests, set_up, tear_down)                                                 \
    run_on_devices(tests, ARRAY_LEN(tests), set_up, tear_down, false)

int run_on_devices(const struct CMUnitTest *tests, size_t count, int (*set_up)(void **),
                   int (*tear_down)(void **), bool in_each_schedule);

/* The device whose turn it is, or NULL. A GPU has its own schedule, and any other device that of
 * CLPIX_SCHEDULE. */
struct device *open_test_device(void);

#endif
