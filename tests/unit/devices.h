/* devices.h: the device that tests of kernels run on. */
#ifndef CLPIX_TEST_DEVICES_H
#define CLPIX_TEST_DEVICES_H

#include "device_choice.h"

/* What --device auto takes, or NULL. */
static inline struct device *open_test_device(void)
{
    struct device *devices[MOST_DEVICES];
    return devices_open(devices, "auto") > 0 ? devices[0] : NULL;
}

#endif
