/* device_choice.h: the devices of this machine, and those that --device names. Finding them sets
 * environment variables for the runtime, so do it before starting threads. */
#ifndef CLPIX_DEVICE_CHOICE_H
#define CLPIX_DEVICE_CHOICE_H

#include "device.h"

#define DEVICE_CHOICES "auto, cpu, gpu, fpga, all or PLATFORM:DEVICE[,...] from --list-devices"

enum { MOST_FOUND = 64 };

struct found_device {
    struct device device; /* described, not open */
    char address[24];     /* PLATFORM:DEVICE */
    bool is_chosen;
};

struct found_devices {
    struct found_device items[MOST_FOUND];
    int count;
};

/* Every usable device. Having none is a failure. */
int devices_find(struct found_devices *found);

/* Whether `choice` has one of the forms of DEVICE_CHOICES. Reports nothing. */
bool device_choice_is_valid(const char *choice);

/* A device_set's `open`. Of the devices that its choice names, it takes those of the fastest kind.
 */
int devices_open(struct device_set *set);

/* Whether `auto` chose a GPU that could not build a kernel, and there is a device to try next. The
 * work that met this has failed without a report. */
bool devices_are_replaceable(const struct device_set *set);

/* If so, warns and closes it, so that `open` takes the next. Nothing may still use the device. */
bool devices_pass_over(struct device_set *set);

/* Whether opening failed, or one of the devices has since. */
bool devices_have_failed(const struct device_set *set);

void devices_close(struct device_set *set);

/* Prints one line for each device on standard output. */
int device_list(void);

#endif
