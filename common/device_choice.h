/* device_choice.h: the devices of this machine, and those that --device names. Finding them sets
 * environment variables for the runtime, so do it before starting threads. */
#ifndef CLPIX_DEVICE_CHOICE_H
#define CLPIX_DEVICE_CHOICE_H

#include "device.h"

#define DEVICE_CHOICES "auto, cpu, gpu, fpga, all or PLATFORM:DEVICE[,...] from --list-devices"

/* Whether `choice` has one of the forms of DEVICE_CHOICES. Reports nothing. */
bool device_choice_is_valid(const char *choice);

/* Opens the chosen devices, the fastest kind first. Returns their number, or -1. */
int devices_open(struct device *devices[MOST_DEVICES], const char *choice);

/* Prints one line for each device on standard output. */
int device_list(void);

#endif
