/* program.c: OpenCL programs built from sources that the executable embeds. */
#include "program.h"

#include "base/report.h"
#include "base/util.h"
#include "cache.h"
#include "runtime_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { COMPILER_ROOM = 2 << 20 }; /* pocl's largest file, the preprocessed source, has 1.3M */

struct program {
    struct program *next;
    const char *source; /* NULL for the prebuilt one */
    char *options;
    cl_program built;
};

static pthread_mutex_t programs_lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic double build_seconds;

/* pocl takes a processor newer than its compiler for an older one, and would not say. */
static bool has_vnni(const struct device *device)
{
#ifdef __x86_64__
    return device->shares_host_memory && __builtin_cpu_supports("avx512vnni");
#else
    (void)device;
    return false;
#endif
}

static cl_program from_binary(const struct device *device, const unsigned char *binary, size_t size,
                              const char *options)
{
    cl_program program =
        clCreateProgramWithBinary(device->context, 1, &device->id, &size, &binary, NULL, NULL);
    if (program && clBuildProgram(program, 1, &device->id, options, NULL, NULL) != CL_SUCCESS) {
        clReleaseProgram(program);
        return NULL;
    }
    return program;
}

static cl_program from_file(struct device *device)
{
    struct stat file;
    const int fd = open(device->binary_path, O_RDONLY | O_CLOEXEC);
    void *binary = fd >= 0 && fstat(fd, &file) == 0
                       ? mmap(NULL, (size_t)file.st_size, PROT_READ, MAP_PRIVATE, fd, 0)
                       : MAP_FAILED;
    const char *cause = fd < 0 ? strerror(errno) : "it is not a binary for this device";
    cl_program program = NULL;
    if (binary != MAP_FAILED) {
        program = from_binary(device, binary, (size_t)file.st_size, "");
        munmap(binary, (size_t)file.st_size);
    }
    if (fd >= 0)
        close(fd);
    if (!program) {
        device->has_failed = true;
        fail(device->binary_path, "cannot load: %s", cause);
    }
    return program;
}

static void to_cache(cl_program program, const char *key)
{
    size_t size = 0;
    clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
    unsigned char *binary = size ? malloc(size) : NULL;
    if (binary && !clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL))
        cache_store(key, binary, size);
    free(binary);
}

static void report_build_log(const struct device *device, cl_program program)
{
    size_t size = 0;
    clGetProgramBuildInfo(program, device->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = allocate(NULL, size + 1, 1);
    if (!log)
        return;
    clGetProgramBuildInfo(program, device->id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    if (device->has_successor)
        explain(device->name, "the kernels do not compile. The compiler says:\n%s", log);
    else
        fail(device->name,
             "the kernels do not compile; try another --device. The compiler says:\n%s", log);
    free(log);
}

/* pocl aborts if it cannot write its files. */
static int check_room(struct device *device, size_t bytes)
{
    if (device->kind != DEVICE_CPU || runtime_folder_check_room(bytes) == 0)
        return 0;
    device->has_failed = true;
    return -1;
}

static cl_program compile(struct device *device, const char *source, const char *options)
{
    if (check_room(device, COMPILER_ROOM) != 0)
        return NULL;
    explain(NULL, "compiling kernels with %s", options);
    cl_int status;
    cl_program program = clCreateProgramWithSource(device->context, 1, &source, NULL, &status);
    if (device_check(device, status, "loading the kernels"))
        return NULL;
    status = clBuildProgram(program, 1, &device->id, options, NULL, NULL);
    if (status == CL_SUCCESS)
        return program;
    device->cannot_build = device->has_failed = true;
    if (status == CL_BUILD_PROGRAM_FAILURE || device->has_successor)
        report_build_log(device, program);
    else
        device_check(device, status, "compiling the kernels");
    clReleaseProgram(program);
    return NULL;
}

static cl_program build(struct device *device, const char *source, const char *own)
{
    char options[2048];
    snprintf(options, sizeof options,
             "-cl-std=CL1.2 -w -DSCHEDULE_GPU=%d -DNVIDIA_PTX=%d -DX86_VNNI=%d %s",
             device->schedule == SCHEDULE_GPU, device->nvidia_capability, has_vnni(device), own);
    /* All that decides the binary. */
    char *key = allocate_text("%s\n%s\n%s\n%s", device->name, device->driver, options, source);
    if (!key)
        return NULL;
    size_t size;
    unsigned char *binary = cache_load(key, &size);
    cl_program program = NULL;
    if (!binary || check_room(device, size) == 0) {
        program = binary ? from_binary(device, binary, size, options) : NULL;
        if (!program && (program = compile(device, source, options)))
            to_cache(program, key);
    }
    free(binary);
    free(key);
    return program;
}

static cl_program find_or_build(struct device *device, const char *source, const char *options)
{
    for (const struct program *known = device->programs; known; known = known->next)
        if (known->source == source && strcmp(known->options, options) == 0)
            return known->built;
    const size_t options_size = strlen(options) + 1;
    struct program *program = allocate(NULL, 1, sizeof *program + options_size);
    if (!program)
        return NULL;
    const double start = seconds_now();
    program->built = source ? build(device, source, options) : from_file(device);
    build_seconds = build_seconds + (seconds_now() - start);
    if (!program->built) {
        free(program);
        return NULL;
    }
    program->source = source;
    program->options = memcpy(program + 1, options, options_size);
    program->next = device->programs;
    device->programs = program;
    return program->built;
}

cl_program program_get(struct device *device, const char *source, const char *options)
{
    pthread_mutex_lock(&programs_lock);
    cl_program program = find_or_build(device, source, options);
    pthread_mutex_unlock(&programs_lock);
    return program;
}

cl_program program_get_prebuilt(struct device *device)
{
    return program_get(device, NULL, "");
}

double program_build_seconds(void)
{
    return build_seconds;
}

void program_release_all(struct device *device)
{
    while (device->programs) {
        struct program *program = device->programs;
        device->programs = program->next;
        clReleaseProgram(program->built);
        free(program);
    }
}
