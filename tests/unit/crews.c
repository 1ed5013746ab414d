/* crews.c: a tool's crew in each schedule, on the device that tests of kernels run on. */
#include "crews.h"

#include "devices.h"

struct crew *crews[2];
static struct device *devices[2];

int open_crews(const struct crew_kind *kind, int most_workers)
{
    for (int i = SCHEDULE_CPU; i <= SCHEDULE_GPU; i++) {
        setenv("CLPIX_SCHEDULE", i == SCHEDULE_GPU ? "gpu" : "cpu", 1);
        devices[i] = open_test_device();
        crews[i] = devices[i] ? crew_open(kind, &devices[i], 1, most_workers) : NULL;
        if (!crews[i])
            return -1;
    }
    return 0;
}

int close_crews(void **state)
{
    (void)state;
    for (int i = SCHEDULE_CPU; i <= SCHEDULE_GPU; i++) {
        crew_close(crews[i]);
        device_close(devices[i]);
    }
    return 0;
}
