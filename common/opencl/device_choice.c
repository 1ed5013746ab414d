/* device_choice.c: the devices of this machine, and those that --device names. */
#include "device_choice.h"

#include "base/parallel.h"
#include "base/report.h"
#include "base/util.h"
#include "runtime_folder.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PLATFORMS = 16 };

static const char *const kind_names[] = { "gpu", "cpu", "fpga" };

/* The user's own settings win, except for pocl's folder. */
static void configure_runtimes(void)
{
    char threads[16];
    snprintf(threads, sizeof threads, "%d", processor_count());
    setenv("POCL_MAX_PTHREAD_COUNT", threads, 0); /* it would count the machine's, not the job's */
    setenv("PATH", "/usr/bin:/bin", 0);           /* it aborts if it finds no linker */
    setenv("POCL_SIGFPE_HANDLER", "0", 0);
    /* One compilation then serves every launch, and is the one that program.c caches. */
    setenv("POCL_WORK_GROUP_SPECIALIZATION", "0", 0);
    /* Given a folder that cannot be made, it offers no device. */
    setenv("POCL_CACHE_DIR", runtime_folder() ? runtime_folder() : "/dev/null/none", 1);
#ifdef __x86_64__
    /* The FPGA emulator's compiler crashes on a processor that it does not know. */
    setenv("CL_CONFIG_CPU_TARGET_ARCH", __builtin_cpu_supports("avx2") ? "core-avx2" : "corei7", 0);
#endif
}

int devices_find(struct found_devices *found)
{
    found->count = 0;
    configure_runtimes();
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint platform_count = 0;
    if (clGetPlatformIDs(MOST_PLATFORMS, platforms, &platform_count) != CL_SUCCESS)
        platform_count = 0;
    for (cl_uint p = 0; p < MIN(platform_count, MOST_PLATFORMS); p++) {
        cl_device_id ids[MOST_FOUND];
        cl_uint id_count;
        if (clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MOST_FOUND, ids, &id_count))
            continue;
        for (cl_uint d = 0; d < id_count && found->count < MOST_FOUND; d++) {
            struct found_device *candidate = &found->items[found->count];
            candidate->is_chosen = false;
            device_describe(&candidate->device, ids[d]);
            snprintf(candidate->address, sizeof candidate->address, "%u:%u", p, d);
            if (candidate->device.is_outdated)
                explain(candidate->device.name, "left out: it lacks OpenCL C 1.2");
            else
                found->count++;
        }
    }
    if (found->count > 0)
        return 0;
    if (platform_count > 0 && !runtime_folder())
        return fail(NULL, "no place for the kernels' files; set TMPDIR to a folder that has 32 MiB "
                          "free and is not mounted noexec");
    return fail(NULL, "no OpenCL device of version 1.2 or later; install pocl-opencl-icd to run on "
                      "the CPU, or the OpenCL "
                      "driver of your GPU");
}

static bool is_word(const char *text, size_t length, const char *word)
{
    return strlen(word) == length && strncmp(text, word, length) == 0;
}

/* Marks up to `most` devices of the kind or address that starts `name`; returns how many. */
static int mark(struct found_devices *found, const char *name, int most)
{
    const size_t length = strcspn(name, ",");
    int count = 0;
    for (struct found_device *c = found->items; c < found->items + found->count && count < most;
         c++) {
        if (is_word(name, length, kind_names[c->device.kind]) ||
            is_word(name, length, c->address)) {
            c->is_chosen = true;
            count++;
        }
    }
    return count;
}

static int choose(struct found_devices *found, const char *choice)
{
    const bool wants_all = strcmp(choice, "all") == 0;
    if (wants_all || strcmp(choice, "auto") == 0) {
        const int most = wants_all ? MOST_DEVICES : 1;
        if (mark(found, "gpu", most) || mark(found, "cpu", 1))
            return 0;
    }
    for (const char *name = choice;; name++) {
        if (!mark(found, name, 1))
            return fail(NULL, "no device matches '%.*s'; --list-devices shows those present",
                        (int)strcspn(name, ","), name);
        if (!(name = strchr(name, ',')))
            return 0;
    }
}

bool device_choice_is_valid(const char *choice)
{
    static const char *const words[] = { "auto", "all", "cpu", "gpu", "fpga" };
    for (size_t i = 0; i < ARRAY_LEN(words); i++)
        if (strcmp(choice, words[i]) == 0)
            return true;
    for (int count = 0; count < MOST_DEVICES; count++) {
        int end = 0;
        sscanf(choice, "%*[0-9]:%*[0-9]%n", &end);
        if (end == 0 || choice[end] != ',')
            return end > 0 && choice[end] == '\0';
        choice += end + 1;
    }
    return false;
}

/* A slower kind of device adds next to nothing, and every later result would wait for its jobs. */
static int open_fastest(struct device_set *set, const struct found_devices *found)
{
    const struct found_device *end = found->items + found->count;
    enum device_kind fastest = DEVICE_FPGA;
    for (const struct found_device *c = found->items; c < end; c++)
        fastest = c->is_chosen ? MIN(fastest, c->device.kind) : fastest;
    for (const struct found_device *c = found->items; c < end; c++) {
        if (c->is_chosen && c->device.kind != fastest)
            warn_user(NULL, "leaving out %s, %s: only the fastest kind of device, %s, is used",
                      c->address, c->device.name, kind_names[fastest]);
        if (!c->is_chosen || c->device.kind != fastest)
            continue;
        struct device *device = device_open_id(c->device.id);
        if (!device)
            return -1;
        set->devices[set->count++] = device;
        if (set->fpga_binary && !device->has_channels)
            return fail(device->name,
                        "is not an Intel FPGA; give --device fpga with --fpga-binary");
        device->binary_path = set->fpga_binary;
        explain(NULL, "running on %s, %s", c->address, device->name);
    }
    return 0;
}

int devices_open(struct device_set *set)
{
    const double start = seconds_now();
    struct found_devices found;
    set->has_failed = devices_find(&found) != 0 || choose(&found, set->choice) != 0 ||
                      open_fastest(set, &found) != 0;
    set->open_seconds = seconds_now() - start;
    if (set->has_failed)
        devices_close(set);
    return set->has_failed ? -1 : 0;
}

bool devices_have_failed(const struct device_set *set)
{
    for (int i = 0; i < set->count; i++)
        if (set->devices[i]->has_failed)
            return true;
    return set->has_failed;
}

void devices_close(struct device_set *set)
{
    while (set->count > 0)
        device_close(set->devices[--set->count]);
}

int device_list(void)
{
    struct found_devices found;
    if (devices_find(&found) != 0)
        return -1;
    for (const struct found_device *c = found.items; c < found.items + found.count; c++)
        printf("%s\t%s\t%s\t%zu MiB\n", c->address, kind_names[c->device.kind], c->device.name,
               c->device.memory >> 20);
    return 0;
}
