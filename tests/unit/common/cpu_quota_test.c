/* cpu_quota_test.c: the quotas of cgroups, as Docker, Kubernetes and Slurm lay them out. */
#include "base/cpu_quota.h"

#include "tests/unit/scratch.h"

#include <limits.h>
#include <sys/stat.h>

static int quota_of(const char *membership)
{
    scratch_write("membership", membership);
    return cpu_quota("membership", ".");
}

static void version_2_takes_the_least_quota_of_a_group_and_its_parents(void **state)
{
    (void)state;
    assert_int_equal(mkdir("pods", 0700) | mkdir("pods/one", 0700), 0);
    scratch_write("pods/one/cpu.max", "max 100000\n");
    assert_int_equal(quota_of("0::/pods/one\n"), INT_MAX);
    scratch_write("pods/cpu.max", "250000 100000\n");
    assert_int_equal(quota_of("0::/pods/one\n"), 3);
    scratch_write("pods/one/cpu.max", "5000 50000\n");
    assert_int_equal(quota_of("0::/pods/one\n"), 1);
    assert_int_equal(quota_of("0::/\n"), INT_MAX);
}

static void version_1_is_found_where_a_container_sees_it(void **state)
{
    (void)state;
    static const char membership[] = "5:cpuset:/other\n4:cpuacct,cpu:/docker/a:b\n0::/\n";
    assert_int_equal(mkdir("cpu", 0700), 0);
    scratch_write("cpu/cpu.cfs_period_us", "100000\n");
    scratch_write("cpu/cpu.cfs_quota_us", "-1\n");
    assert_int_equal(quota_of(membership), INT_MAX);
    scratch_write("cpu/cpu.cfs_quota_us", "400000\n");
    assert_int_equal(quota_of(membership), 4);
    assert_int_equal(quota_of("5:cpuset:/\nnonsense\n"), INT_MAX);
    assert_int_equal(cpu_quota("absent", "."), INT_MAX);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(version_2_takes_the_least_quota_of_a_group_and_its_parents),
        scratch_test(version_1_is_found_where_a_container_sees_it)
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
