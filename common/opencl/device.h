/* device.h: an open OpenCL device. */
#ifndef CLPIX_DEVICE_H
#define CLPIX_DEVICE_H

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

enum { MOST_DEVICES = 16 }; /* in one run */

/* The fastest first. OpenCL calls an FPGA, or its emulator, an accelerator. */
enum device_kind { DEVICE_GPU, DEVICE_CPU, DEVICE_FPGA };

/* How kernels lay out their work. It follows the kind of device, unless the environment variable
 * CLPIX_SCHEDULE is "cpu" or "gpu". */
enum schedule { SCHEDULE_CPU, SCHEDULE_GPU };

struct device {
    cl_device_id id;
    cl_context context;
    char name[256], driver[256];
    enum device_kind kind;
    enum schedule schedule;
    cl_platform_id platform;
    cl_uint vendor;
    bool shares_host_memory, has_channels;
    bool is_integrated;    /* a GPU in the host's processor, with no memory of its own */
    int nvidia_capability; /* 61 for 6.1; 0 unless NVIDIA's own driver runs it */
    bool is_outdated;      /* it lacks OpenCL C 1.2, as the GPUs of Mesa's Clover do */
    int compute_units;
    int arithmetic_lanes;          /* of a GPU, about */
    size_t memory, largest_buffer; /* bytes */
    struct program *programs;      /* those built so far */
    const char *binary_path;       /* of a prebuilt design, or NULL */
    pthread_mutex_t channel_lock;  /* channels belong to the program, so pipelines take turns */
    pthread_mutex_t series_lock;   /* see launch.h */
    atomic_bool has_failed;        /* in a way that a smaller job would not mend */
    atomic_bool cannot_build;      /* the failure was its compiler's */
    bool has_successor;            /* then another takes over, so compiling reports no failure */
};

/* Fills in what the runtime says of a device, without opening it. */
void device_describe(struct device *device, cl_device_id id);

/* Each device gets a context of its own, so that no buffer or lock is shared with another. */
struct device *device_open_id(cl_device_id id);
void device_close(struct device *device);

/* Returns 0 for CL_SUCCESS; otherwise reports that `action` failed and returns -1. */
int device_check(struct device *device, cl_int status, const char *action);

/* The devices of a run, which are of one kind. Opening a GPU takes a second, so it is left until
 * something needs one. */
struct device_set {
    struct device *devices[MOST_DEVICES];
    int count; /* 0 until they are open */
    int (*open)(struct device_set *set);
    const char *choice, *fpga_binary; /* for `open` */
    int passed_over; /* of the devices that `auto` ranks, those that could not build the kernels */
    double open_seconds;
    bool has_failed; /* to open */
};

#endif
