/* device.c: choosing and opening an OpenCL device. */
#include "device.h"

#include "cache.h"
#include "parallel.h"
#include "program.h"
#include "report.h"
#include "util.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PLATFORMS = 16, MOST_DEVICES = 64, NVIDIA_VENDOR_ID = 0x10de };

#define QUERY(id, what, into) clGetDeviceInfo(id, what, sizeof(into), &(into), NULL)

struct candidate {
    cl_device_id id;
    cl_device_type type;
    char address[24]; /* PLATFORM:DEVICE */
};

/* The user's own settings win. */
static void configure_pocl(void)
{
    char threads[16];
    snprintf(threads, sizeof threads, "%d", processor_count());
    setenv("POCL_MAX_PTHREAD_COUNT", threads, 0); /* it would count the machine's, not the job's */
    setenv("POCL_SIGFPE_HANDLER", "0", 0);
    /* One compilation then serves every launch, and is the one that program.c caches. */
    setenv("POCL_WORK_GROUP_SPECIALIZATION", "0", 0);
    /* Without a writable cache it finds no device, and does not say why. */
    if (cache_folder())
        setenv("POCL_CACHE_DIR", cache_folder(), 0);
}

/* Returns how many devices there are. Having none is reported. */
static int find_devices(struct candidate found[MOST_DEVICES])
{
    configure_pocl();
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint platform_count = 0;
    if (clGetPlatformIDs(MOST_PLATFORMS, platforms, &platform_count) != CL_SUCCESS)
        platform_count = 0;
    int count = 0;
    for (cl_uint p = 0; p < MIN(platform_count, MOST_PLATFORMS); p++) {
        cl_device_id ids[MOST_DEVICES];
        cl_uint id_count;
        if (clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MOST_DEVICES, ids, &id_count))
            continue;
        for (cl_uint d = 0; d < id_count && count < MOST_DEVICES; d++, count++) {
            found[count].id = ids[d];
            QUERY(ids[d], CL_DEVICE_TYPE, found[count].type);
            snprintf(found[count].address, sizeof found[count].address, "%u:%u", p, d);
        }
    }
    if (count == 0)
        fail(NULL, "no OpenCL device; install pocl-opencl-icd to run on the CPU, or the OpenCL "
                   "driver of your GPU");
    return count;
}

static const char *kind_of(const struct candidate *candidate)
{
    if (candidate->type & CL_DEVICE_TYPE_GPU)
        return "gpu";
    return candidate->type & CL_DEVICE_TYPE_CPU ? "cpu" : "accelerator";
}

static const struct candidate *choose(const struct candidate *found, int count, const char *choice)
{
    if (strcmp(choice, "auto") == 0) {
        const struct candidate *gpu = choose(found, count, "gpu");
        return gpu ? gpu : choose(found, count, "cpu");
    }
    for (int i = 0; i < count; i++)
        if (strcmp(choice, kind_of(&found[i])) == 0 || strcmp(choice, found[i].address) == 0)
            return &found[i];
    return NULL;
}

bool device_choice_is_valid(const char *choice)
{
    int end = 0;
    sscanf(choice, "%*[0-9]:%*[0-9]%n", &end);
    return (end > 0 && choice[end] == '\0') || strcmp(choice, "auto") == 0 ||
           strcmp(choice, "cpu") == 0 || strcmp(choice, "gpu") == 0;
}

static void describe(struct device *device, const struct candidate *candidate)
{
    cl_uint units = 1, vendor = 0;
    cl_ulong memory = 0, largest = 0;
    device->id = candidate->id;
    QUERY(device->id, CL_DEVICE_NAME, device->name);
    QUERY(device->id, CL_DRIVER_VERSION, device->driver);
    QUERY(device->id, CL_DEVICE_MAX_COMPUTE_UNITS, units);
    QUERY(device->id, CL_DEVICE_VENDOR_ID, vendor);
    QUERY(device->id, CL_DEVICE_GLOBAL_MEM_SIZE, memory);
    QUERY(device->id, CL_DEVICE_MAX_MEM_ALLOC_SIZE, largest);
    device->schedule = candidate->type & CL_DEVICE_TYPE_GPU ? SCHEDULE_GPU : SCHEDULE_CPU;
    device->shares_host_memory = candidate->type & CL_DEVICE_TYPE_CPU;
    device->is_nvidia = vendor == NVIDIA_VENDOR_ID;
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
    return 0;
}

struct device *device_open(const char *choice)
{
    struct candidate found[MOST_DEVICES];
    const int count = find_devices(found);
    if (count == 0)
        return NULL;
    const struct candidate *chosen = choose(found, count, choice);
    if (!chosen) {
        fail(NULL, "no device matches '%s'; --list-devices shows those present", choice);
        return NULL;
    }
    struct device *device = allocate(NULL, 1, sizeof *device);
    if (!device)
        return NULL;
    describe(device, chosen);
    cl_int status;
    device->context = clCreateContext(NULL, 1, &device->id, NULL, NULL, &status);
    if (device_check(device, status, "opening the device") || apply_forced_schedule(device)) {
        device_close(device);
        return NULL;
    }
    explain(NULL, "running on %s, %s", chosen->address, device->name);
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

int device_list(void)
{
    struct candidate found[MOST_DEVICES];
    const int count = find_devices(found);
    for (int i = 0; i < count; i++) {
        struct device device = { 0 };
        describe(&device, &found[i]);
        printf("%s\t%s\t%s\t%zu MiB\n", found[i].address, kind_of(&found[i]), device.name,
               device.memory >> 20);
    }
    return count > 0 ? 0 : -1;
}

int device_check(const struct device *device, cl_int status, const char *action)
{
    const char *cause = "this is a fault in clpix or the driver; try another --device";
    switch (status) {
    case CL_SUCCESS:
        return 0;
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
    case CL_OUT_OF_HOST_MEMORY:
    case CL_INVALID_BUFFER_SIZE:
        cause = "out of memory; try a smaller --memory";
        break;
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
    return fail(device->name, "%s failed with OpenCL error %d: %s", action, status, cause);
}
