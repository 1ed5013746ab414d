/* device.c: an open OpenCL device. */
#include "device.h"

#include "base/report.h"
#include "program.h"

#include <CL/cl_ext.h>

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

enum { AMD_VENDOR_ID = 0x1002, NVIDIA_VENDOR_ID = 0x10de, INTEL_FPGA_VENDOR_ID = 0x1172 };

#define QUERY(id, what, into) clGetDeviceInfo(id, what, sizeof(__typeof__(into)), &(into), NULL)

static bool is_on_platform(const struct device *device, const char *name)
{
    char platform[64] = "";
    clGetPlatformInfo(device->platform, CL_PLATFORM_NAME, sizeof platform, platform, NULL);
    return strcmp(platform, name) == 0;
}

/* Other compilers serve NVIDIA's cards too, and take neither its assembly nor its options. */
static int nvidia_capability(const struct device *device)
{
    cl_uint major = 0, minor = 0;
    if (is_on_platform(device, "NVIDIA CUDA")) {
        QUERY(device->id, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, major);
        QUERY(device->id, CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV, minor);
    }
    return (int)(10 * major + minor);
}

void device_describe(struct device *device, cl_device_id id)
{
    cl_uint units = 1, vendor = 0;
    cl_ulong memory = 0, largest = 0;
    cl_device_type type = 0;
    cl_bool is_unified = CL_FALSE;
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
    QUERY(id, CL_DEVICE_HOST_UNIFIED_MEMORY, is_unified);
    QUERY(id, CL_DEVICE_PLATFORM, device->platform);
    device->vendor = vendor;
    device->kind = type & CL_DEVICE_TYPE_GPU   ? DEVICE_GPU
                   : type & CL_DEVICE_TYPE_CPU ? DEVICE_CPU
                                               : DEVICE_FPGA;
    /* Mesa runs a CPU as it would a GPU, and takes minutes to compile the CPU's schedule. */
    device->schedule = device->kind == DEVICE_GPU || is_on_platform(device, "rusticl")
                           ? SCHEDULE_GPU
                           : SCHEDULE_CPU;
    device->shares_host_memory = device->kind == DEVICE_CPU;
    device->is_integrated = device->kind == DEVICE_GPU && is_unified;
    device->nvidia_capability = nvidia_capability(device);
    device->has_channels = vendor == INTEL_FPGA_VENDOR_ID;
    device->is_outdated = fnmatch("OpenCL C 1.[01]*", language, 0) == 0;
    device->compute_units = (int)units;
    /* Intel's unit is the narrowest, so it stands for those that are not known. */
    device->arithmetic_lanes = (int)units * (vendor == NVIDIA_VENDOR_ID ? 128
                                             : vendor == AMD_VENDOR_ID  ? 64
                                                                        : 8);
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
    const cl_context_properties properties[] = { CL_CONTEXT_PLATFORM,
                                                 (cl_context_properties)device->platform, 0 };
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
