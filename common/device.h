/* device.h: choosing and opening an OpenCL device. */
#ifndef CLPIX_DEVICE_H
#define CLPIX_DEVICE_H

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <stdbool.h>

/* How kernels lay out their work. It follows the kind of device, unless the environment variable
 * CLPIX_SCHEDULE is "cpu" or "gpu". */
enum schedule { SCHEDULE_CPU, SCHEDULE_GPU };

struct device {
    cl_device_id id;
    cl_context context;
    char name[256], driver[256];
    enum schedule schedule;
    bool shares_host_memory, is_nvidia;
    int compute_units;
    size_t memory, largest_buffer; /* bytes */
    struct program *programs;      /* those built so far */
};

/* Whether `choice` is "auto", "cpu", "gpu" or PLATFORM:DEVICE. Reports nothing. */
bool device_choice_is_valid(const char *choice);

/* Sets environment variables for the runtime, so call it before starting threads. */
struct device *device_open(const char *choice);
void device_close(struct device *device);

/* Prints one line for each device on standard output. */
int device_list(void);

/* Returns 0 for CL_SUCCESS; otherwise reports that `action` failed and returns -1. */
int device_check(const struct device *device, cl_int status, const char *action);

#endif
