/* devices.h: the device that tests of kernels run on. */
#ifndef CLPIX_TEST_DEVICES_H
#define CLPIX_TEST_DEVICES_H

#include "opencl/device_choice.h"

/* What --device auto takes, or NULL. */
static inline struct device *open_test_device(void)
{
    struct device_set set = { .choice = "auto" };
    return devices_open(&set) == 0 ? set.devices[0] : NULL;
}

#endif
