/* device.c: an open OpenCL device. */
#include "device.h"

#include "base/report.h"
#include "program.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

enum { NVIDIA_VENDOR_ID = 0x10de, INTEL_FPGA_VENDOR_ID = 0x1172 };

#define QUERY(id, what, into) clGetDeviceInfo(id, what, sizeof(into), &(into), NULL)

void device_describe(struct device *device, cl_device_id id)
{
    cl_uint units = 1, vendor = 0;
    cl_ulong memory = 0, largest = 0;
    cl_device_type type = 0;
    char language[256] = "";
    *device = (struct device){ .id = id,
                               .channel_lock = PTHREAD_MUTEX_INITIALIZER,
                               .series_lock = PTHREAD_MUTEX_INITIALIZER };
    QUERY(id, CL_DEVICE_NAME, device->name);
    QUERY(id, CL_DRIVER_VERSION, device->driver);
    QUERY(id, CL_DEVICE_OPENCL_C_VERSION, language);
    QUERY(id, CL_DEVICE_TYPE, type);
    QUERY(id, CL_DEVICE_MAX_COMPUTE_UNITS, units);
    QUERY(id, CL_DEVICE_VENDOR_ID, vendor);
    QUERY(id, CL_DEVICE_GLOBAL_MEM_SIZE, memory);
    QUERY(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE, largest);
    device->kind = type & CL_DEVICE_TYPE_GPU   ? DEVICE_GPU
                   : type & CL_DEVICE_TYPE_CPU ? DEVICE_CPU
                                               : DEVICE_FPGA;
    device->schedule = device->kind == DEVICE_GPU ? SCHEDULE_GPU : SCHEDULE_CPU;
    device->shares_host_memory = device->kind == DEVICE_CPU;
    device->is_nvidia = vendor == NVIDIA_VENDOR_ID;
    device->has_channels = vendor == INTEL_FPGA_VENDOR_ID;
    device->is_outdated = fnmatch("OpenCL C 1.[01]*", language, 0) == 0;
    device->compute_units = (int)units;
    device->memory = memory;
    device->largest_buffer = largest;
}

static int apply_forced_schedule(struct device *device)
{
    const char *forced = getenv("CLPIX_SCHEDULE");
    if (!forced || !*forced)
        return 0;
    if (strcmp(forced, "cpu") != 0 && strcmp(forced, "gpu") != 0)
        return fail(NULL, "CLPIX_SCHEDULE is '%s'; use cpu or gpu", forced);
    device->schedule = strcmp(forced, "gpu") == 0 ? SCHEDULE_GPU : SCHEDULE_CPU;
    device->has_channels = false;
    return 0;
}

struct device *device_open_id(cl_device_id id)
{
    struct device *device = allocate(NULL, 1, sizeof *device);
    if (!device)
        return NULL;
    device_describe(device, id);
    cl_platform_id platform = NULL;
    QUERY(id, CL_DEVICE_PLATFORM, platform);
    const cl_context_properties properties[] = { CL_CONTEXT_PLATFORM,
                                                 (cl_context_properties)platform, 0 };
    cl_int status;
    device->context = clCreateContext(properties, 1, &id, NULL, NULL, &status);
    if (device_check(device, status, "opening the device") || apply_forced_schedule(device)) {
        device_close(device);
        return NULL;
    }
    return device;
}

void device_close(struct device *device)
{
    if (!device)
        return;
    program_release_all(device);
    if (device->context)
        clReleaseContext(device->context);
    free(device);
}

int device_check(struct device *device, cl_int status, const char *action)
{
    const char *cause = "this is a fault in clpix or the driver; try another --device";
    switch (status) {
    case CL_SUCCESS:
        return 0;
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
    case CL_OUT_OF_HOST_MEMORY:
    case CL_INVALID_BUFFER_SIZE:
        return fail(device->name, "%s failed: out of memory; try a smaller --memory", action);
    case CL_OUT_OF_RESOURCES:
    case CL_INVALID_WORK_GROUP_SIZE:
    case CL_INVALID_WORK_ITEM_SIZE:
        cause = "the device lacks the resources; try a smaller --memory or another --device";
        break;
    case CL_DEVICE_NOT_AVAILABLE:
    case CL_INVALID_DEVICE:
        cause = "the device is busy or gone; try another --device";
        break;
    case CL_COMPILER_NOT_AVAILABLE:
        cause = "the driver has no compiler; try another --device";
        break;
    default:
        break;
    }
    device->has_failed = true;
    return fail(device->name, "%s failed with OpenCL error %d: %s", action, status, cause);
}
