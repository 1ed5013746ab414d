/* devices.c: tests of kernels run on every device present. */
#include "devices.h"

#include <stdlib.h>

#include "assertions.h"

static const struct found_device *current;

/* The CPU's schedule has work-items so large that a GPU cannot launch them, or compiles for
 * minutes. */
static bool is_gpu(void)
{
    return current && current->device.schedule == SCHEDULE_GPU;
}

struct device *open_test_device(void)
{
    if (is_gpu())
        setenv("CLPIX_SCHEDULE", "gpu", 1);
    if (current)
        return device_open_id(current->device.id);
    print_error("a test that opens a device runs under run_kernel_tests() or run_device_tests()\n");
    return NULL;
}

int run_on_devices(const struct CMUnitTest *tests, size_t count, int (*set_up)(void **),
                   int (*tear_down)(void **), bool in_each_schedule)
{
    static const char *const schedules[] = { "cpu", "gpu" };
    static struct found_devices found;
    if (devices_find(&found) != 0)
        return 1;
    int failures = 0;
    for (current = found.items; current < found.items + found.count; current++) {
        for (size_t i = in_each_schedule && is_gpu();
             i < (in_each_schedule ? ARRAY_LEN(schedules) : 1); i++) {
            setenv("CLPIX_SCHEDULE", schedules[i], 1);
            print_message("On %s, %s, schedule: %s\n", current->address, current->device.name,
                          in_each_schedule ? schedules[i] : "both");
            failures += _cmocka_run_group_tests(current->address, tests, count, set_up, tear_down);
        }
    }
    current = NULL;
    return failures;
}
