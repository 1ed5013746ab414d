/* device_choice.c: the devices of this machine, and those that --device names. */
#include "device_choice.h"

#include "base/parallel.h"
#include "base/report.h"
#include "base/util.h"
#include "program.h"
#include "runtime_folder.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

EMBED(probe_source, "common/opencl/probe.cl");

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
                      "the CPU, or the OpenCL driver of your GPU");
}

static bool is_word(const char *text, size_t length, const char *word)
{
    return strlen(word) == length && strncmp(text, word, length) == 0;
}

/* Marks the device of the address that starts `name`, or the fastest of that kind. */
static bool mark(struct found_devices *found, const char *name)
{
    const size_t length = strcspn(name, ",");
    for (struct found_device *c = found->items; c < found->items + found->count; c++) {
        if (is_word(name, length, kind_names[c->device.kind]) ||
            is_word(name, length, c->address)) {
            c->is_chosen = true;
            return true;
        }
    }
    return false;
}

/* Lower is faster. */
static int rank_of(const struct device *device)
{
    const bool is_emulated = device->kind == DEVICE_CPU && device->schedule == SCHEDULE_GPU;
    return 2 * (int)device->kind + (device->is_integrated || is_emulated);
}

/* Those of one rank stay in the runtimes' order. */
static void sort_by_rank(struct found_devices *found)
{
    for (int i = 1; i < found->count; i++) {
        for (struct found_device *c = found->items + i;
             c > found->items && rank_of(&c->device) < rank_of(&c[-1].device); c--) {
            const struct found_device faster = *c;
            *c = c[-1];
            c[-1] = faster;
        }
    }
}

/* Two platforms may offer the same card, and not all say which card it is. So each vendor's cards
 * are taken from the first platform that has any. */
static void mark_every_gpu(struct found_devices *found)
{
    struct found_device *const items = found->items;
    for (int i = 0, marked = 0; i < found->count && marked < MOST_DEVICES; i++) {
        const struct found_device *first = items;
        while (first->device.vendor != items[i].device.vendor)
            first++;
        items[i].is_chosen = rank_of(&items[i].device) == rank_of(&items->device) &&
                             first->device.platform == items[i].device.platform;
        marked += items[i].is_chosen;
    }
}

static bool is_automatic(const struct found_devices *found, int index)
{
    return index < found->count && found->items[index].device.kind != DEVICE_FPGA;
}

static int choose(struct found_devices *found, const struct device_set *set)
{
    sort_by_rank(found);
    const bool wants_all = strcmp(set->choice, "all") == 0;
    if ((wants_all || strcmp(set->choice, "auto") == 0) && is_automatic(found, set->passed_over)) {
        found->items[set->passed_over].is_chosen = true;
        if (wants_all && found->items->device.kind == DEVICE_GPU)
            mark_every_gpu(found);
        return 0;
    }
    for (const char *name = set->choice;; name++) {
        if (!mark(found, name))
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
        device->has_successor = strcmp(set->choice, "auto") == 0 && device->kind == DEVICE_GPU &&
                                is_automatic(found, set->passed_over + 1);
        explain(NULL, "running on %s, %s", c->address, device->name);
    }
    return 0;
}

/* A pipe cannot be read again on another device. So a GPU that may be replaced first builds a small
 * kernel, which shows up a compiler that does not work at all. */
int devices_open(struct device_set *set)
{
    const double start = seconds_now(), built_before = program_build_seconds();
    struct found_devices found;
    do {
        set->has_failed =
            devices_find(&found) != 0 || choose(&found, set) != 0 || open_fastest(set, &found) != 0;
    } while (!set->has_failed && set->devices[0]->has_successor &&
             !program_get(set->devices[0], probe_source, "") && devices_pass_over(set));
    set->open_seconds += seconds_now() - start - (program_build_seconds() - built_before);
    if (set->has_failed)
        devices_close(set);
    return set->has_failed ? -1 : 0;
}

bool devices_are_replaceable(const struct device_set *set)
{
    return set->count > 0 && set->devices[0]->cannot_build && set->devices[0]->has_successor;
}

bool devices_pass_over(struct device_set *set)
{
    if (!devices_are_replaceable(set))
        return false;
    warn_user(set->devices[0]->name,
              "cannot build the kernels, so the next device is used; -v shows the reason");
    devices_close(set);
    set->passed_over++;
    return true;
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
