/* cpu_quota.c: the processor time that a container or a batch system allows this process.
 *
 * A cgroup may use `quota` microseconds in every `period`. Version 2 has both in cpu.max, and
 * version 1 has a file for each. No limit reads "max" or -1. The limits of its parents hold too. */
#include "cpu_quota.h"

#include "util.h"

#include <limits.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The file's first or second number, or 0. */
static long number_in(const char *folder, const char *name, bool is_second)
{
    char path[PATH_MAX + 32], text[64] = "", *rest;
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    const long first = strtol(fgets(text, sizeof text, file) ? text : "", &rest, 10);
    fclose(file);
    return is_second ? strtol(rest, NULL, 10) : first;
}

/* A container sees its own group at the root, so the folders below that may be missing. */
static int least_quota(const char *root, const char *group, bool is_version_1)
{
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s%s%s/", root, is_version_1 ? "/cpu" : "", group);
    long least = INT_MAX;
    for (char *slash; (slash = strrchr(folder + strlen(root), '/'));) {
        *slash = '\0';
        const long quota = number_in(folder, is_version_1 ? "cpu.cfs_quota_us" : "cpu.max", false);
        const long period =
            quota > 0
                ? number_in(folder, is_version_1 ? "cpu.cfs_period_us" : "cpu.max", !is_version_1)
                : 0;
        if (period > 0)
            least = MIN(least, DIV_UP(quota, period));
    }
    return (int)least;
}

/* Each line is NUMBER:CONTROLLERS:GROUP, and version 2 names no controllers. */
int cpu_quota(const char *membership, const char *root)
{
    FILE *file = fopen(membership, "re");
    if (!file)
        return INT_MAX;
    int least = INT_MAX;
    for (char line[PATH_MAX]; fgets(line, sizeof line, file);) {
        char *rest = line;
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":");
        const char *group = strsep(&rest, "\n");
        const bool is_version_1 = group && *controllers;
        for (const char *name; group && (name = strsep(&controllers, ","));) {
            const int quota = strcmp(name, is_version_1 ? "cpu" : "") == 0
                                  ? least_quota(root, group, is_version_1)
                                  : INT_MAX;
            least = MIN(least, quota);
        }
    }
    fclose(file);
    return least;
}

int processors_allowed(void)
{
    cpu_set_t allowed;
    const bool fits = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
    const int count = fits ? CPU_COUNT(&allowed) : (int)sysconf(_SC_NPROCESSORS_ONLN);
    const int quota = cpu_quota("/proc/self/cgroup", "/sys/fs/cgroup");
    return MIN(count, quota);
}
