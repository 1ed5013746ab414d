/* cpu_quota.h: the processor time that a container or a batch system allows this process. */
#ifndef CLPIX_CPU_QUOTA_H
#define CLPIX_CPU_QUOTA_H

/* The processors that the process may run on, or fewer if its cgroups' quotas fill fewer. */
int processors_allowed(void);

/* The least quota in processors, rounded up, or INT_MAX. `membership` is a file like
 * /proc/self/cgroup, and `root` a folder like /sys/fs/cgroup. */
int cpu_quota(const char *membership, const char *root);

#endif
