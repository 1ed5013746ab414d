/* faults.c: a library for LD_PRELOAD that makes things go wrong at a chosen moment.
 *
 * FAULT is a word and a number. Writes are those to files under a folder named out.
 *
 *   signal N      send signal N after the first write
 *   full N        fail writes once N have been made, as on a full disk
 *   unsynced N    fail to sync the files under out, or with N = 1 that folder
 *   shrink N      before the first write, cut the file FAULT_FILE to N bytes
 *   rival N       after the first write, run the shell command FAULT_COMMAND
 *   stall N       in a Slurm task, at write N create FAULT_FILE.TASK and await FAULT_FILE.TASK.go
 *   threads N     fail to start the tool's own threads once N have been started
 *   memory N      fail the creation of OpenCL buffers once N have been made
 *   device N      lose the second device to be given a kernel, or with N = 1 the first
 *   transfer N    let transfers from the device be enqueued, and then fail with error -N
 *   outdated N    have the first device be a GPU with OpenCL C 1.N
 *   build N       have the first device be a GPU that builds only N programs
 *   cards N       have each device be a small GPU, of which with N = 1 the first is integrated,
 *                 and with N = 2 the others are on another platform
 *   small N       allow buffers of N MiB, work-groups of 256 and 32 KiB of local memory */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define REAL(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))

/* The number after `word`, or -1 if FAULT is another. */
static long fault(const char *word)
{
    const char *text = getenv("FAULT");
    return text && strncmp(text, word, strlen(word)) == 0 ? strtol(text + strlen(word), NULL, 10)
                                                          : -1;
}

static bool path_holds(int fd, const char *part)
{
    char link[32], path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    return part && readlink(link, path, sizeof path - 1) > 0 && strstr(path, part);
}

static void cut_file(long size)
{
    const char *path = getenv("FAULT_FILE");
    if (size >= 0 && (!path || truncate(path, size) != 0))
        abort();
}

static void run_rival(void)
{
    unsetenv("FAULT");
    if (system(getenv("FAULT_COMMAND")) < 0) /* NOLINT(cert-env33-c) */
        abort();
}

static void stall(void)
{
    char path[PATH_MAX];
    const int length = snprintf(path, sizeof path - 4, "%s.%s", getenv("FAULT_FILE"),
                                getenv("SLURM_ARRAY_TASK_ID"));
    close(creat(path, 0600));
    memcpy(path + length, ".go", 4);
    while (access(path, F_OK) != 0)
        usleep(10000);
}

static bool may_write(int fd)
{
    static atomic_long writes;
    if (!path_holds(fd, "/out/"))
        return true;
    const long before = writes++;
    if (before == 1 && fault("signal") > 0) {
        kill(getpid(), (int)fault("signal"));
        sleep(30); /* another thread takes it */
    }
    if (before == 1 && fault("rival") >= 0)
        run_rival();
    if (fault("stall") >= 0 && before >= fault("stall"))
        stall();
    if (before == 0)
        cut_file(fault("shrink"));
    if (fault("full") < 0 || before < fault("full"))
        return true;
    errno = ENOSPC;
    return false;
}

int pthread_create(pthread_t *newthread, const pthread_attr_t *attr, void *(*start_routine)(void *),
                   void *arg)
{
    static atomic_long started;
    Dl_info caller;
    const bool is_own =
        dladdr(__builtin_return_address(0), &caller) && !strstr(basename(caller.dli_fname), ".so");
    if (is_own && fault("threads") >= 0 && started++ >= fault("threads"))
        return EAGAIN;
    return REAL(pthread_create)(newthread, attr, start_routine, arg);
}

ssize_t write(int fd, const void *buf, size_t n)
{
    return may_write(fd) ? REAL(write)(fd, buf, n) : -1;
}

ssize_t pwrite(int fd, const void *buf, size_t n, off_t offset)
{
    return may_write(fd) ? REAL(pwrite)(fd, buf, n, offset) : -1;
}

int fsync(int fd)
{
    const bool is_file = path_holds(fd, "/out/");
    if (!path_holds(fd, "/out") || fault("unsynced") != !is_file)
        return REAL(fsync)(fd);
    errno = EIO;
    return -1;
}

void *mmap(void *addr, size_t len, int prot, int flags, int fd, off_t offset)
{
    if (fd >= 0 && prot & PROT_WRITE && !may_write(fd))
        return MAP_FAILED;
    /* ASan calls this before dlsym() works. NOLINTNEXTLINE(performance-no-int-to-ptr) */
    return (void *)syscall(SYS_mmap, addr, len, prot, flags, fd, offset);
}

static bool exceeds_small_device(cl_kernel kernel, cl_uint dimensions, const size_t *group)
{
    cl_ulong local_memory = 0;
    clGetKernelWorkGroupInfo(kernel, NULL, CL_KERNEL_LOCAL_MEM_SIZE, sizeof local_memory,
                             &local_memory, NULL);
    size_t items = 1;
    for (cl_uint i = 0; i < dimensions; i++)
        items *= group[i];
    return items > 256 || local_memory > 32 << 10;
}

static _Atomic cl_device_id first_device;

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info param_name, size_t param_value_size,
                       void *param_value, size_t *param_value_size_ret)
{
    const cl_int status = REAL(clGetDeviceInfo)(device, param_name, param_value_size, param_value,
                                                param_value_size_ret);
    if (fault("small") > 0 && param_name == CL_DEVICE_MAX_MEM_ALLOC_SIZE && param_value)
        *(cl_ulong *)param_value = (cl_ulong)fault("small") << 20;
    cl_device_id none = NULL;
    atomic_compare_exchange_strong(&first_device, &none, device);
    const bool is_first = device == first_device;
    const bool is_gpu =
        fault("cards") >= 0 || (is_first && (fault("outdated") >= 0 || fault("build") >= 0));
    if (!is_gpu || !param_value)
        return status;
    if (param_name == CL_DEVICE_TYPE)
        *(cl_device_type *)param_value = CL_DEVICE_TYPE_GPU;
    if (param_name == CL_DEVICE_HOST_UNIFIED_MEMORY)
        *(cl_bool *)param_value = is_first && fault("cards") == 1;
    if (param_name == CL_DEVICE_PLATFORM && !is_first && fault("cards") == 2)
        *(cl_platform_id *)param_value = NULL;
    if (param_name == CL_DEVICE_OPENCL_C_VERSION && fault("outdated") >= 0)
        snprintf(param_value, param_value_size, "OpenCL C 1.%ld ", fault("outdated"));
    return status;
}

cl_int clBuildProgram(cl_program program, cl_uint num_devices, const cl_device_id *device_list,
                      const char *options, void(CL_CALLBACK *pfn_notify)(cl_program, void *),
                      void *user_data)
{
    static atomic_long built;
    if (fault("build") >= 0 && device_list[0] == first_device && built++ >= fault("build"))
        return CL_BUILD_PROGRAM_FAILURE;
    return REAL(clBuildProgram)(program, num_devices, device_list, options, pfn_notify, user_data);
}

cl_int clGetEventInfo(cl_event event, cl_event_info param_name, size_t param_value_size,
                      void *param_value, size_t *param_value_size_ret)
{
    cl_command_type type = 0;
    REAL(clGetEventInfo)(event, CL_EVENT_COMMAND_TYPE, sizeof type, &type, NULL);
    const cl_int status = REAL(clGetEventInfo)(event, param_name, param_value_size, param_value,
                                               param_value_size_ret);
    if (fault("transfer") > 0 && type == CL_COMMAND_READ_BUFFER &&
        param_name == CL_EVENT_COMMAND_EXECUTION_STATUS)
        *(cl_int *)param_value = (cl_int)-fault("transfer");
    return status;
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host_ptr,
                      cl_int *errcode_ret)
{
    static atomic_long buffers;
    const bool fits = fault("small") < 0 || size <= (size_t)fault("small") << 20;
    if (fits && (fault("memory") < 0 || buffers++ < fault("memory")))
        return REAL(clCreateBuffer)(context, flags, size, host_ptr, errcode_ret);
    *errcode_ret = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    return NULL;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue command_queue, cl_kernel kernel, cl_uint work_dim,
                              const size_t *global_work_offset, const size_t *global_work_size,
                              const size_t *local_work_size, cl_uint num_events_in_wait_list,
                              const cl_event *event_wait_list, cl_event *event)
{
    static _Atomic cl_context first;
    cl_context context = NULL, none = NULL;
    clGetCommandQueueInfo(command_queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, NULL);
    atomic_compare_exchange_strong(&first, &none, context);
    if (fault("device") == 1 + (context != first))
        return CL_DEVICE_NOT_AVAILABLE;
    if (fault("small") > 0 && exceeds_small_device(kernel, work_dim, local_work_size))
        return CL_OUT_OF_RESOURCES;
    return REAL(clEnqueueNDRangeKernel)(command_queue, kernel, work_dim, global_work_offset,
                                        global_work_size, local_work_size, num_events_in_wait_list,
                                        event_wait_list, event);
}
