/* pace_test.c: which workers take part, from made-up times. */
#include "pace.h"

#include "scratch.h"

/* A device that has done 20 jobs one after the other, from time 0. */
static struct pace steady(int workers, double seconds)
{
    struct pace pace = { .workers = workers };
    for (int i = 0; i < 20; i++) {
        pace_start_job(&pace, i * seconds);
        pace_end_job(&pace, (i + 1) * seconds, 0);
    }
    return pace;
}

static int admitted(const struct pace *pace, const struct pace *fastest, double now)
{
    int count = 0;
    for (int rank = 0; rank < pace->workers; rank++)
        count += pace_admits(pace, rank, fastest, now);
    return count;
}

static void only_the_time_spent_on_jobs_counts(void **state)
{
    (void)state;
    struct pace pace = { .workers = 2 };
    assert_true(pace_seconds_per_job(&pace) == 0);
    pace_start_job(&pace, 100);
    pace_end_job(&pace, 107, 5); /* of which 5 s built programs */
    assert_float_equal(pace_seconds_per_job(&pace), 2, 1e-6);
    pace_start_job(&pace, 200); /* after a pause, two jobs that overlap */
    pace_start_job(&pace, 201);
    pace_end_job(&pace, 202, 0);
    pace_end_job(&pace, 204, 0);
    assert_float_equal(pace_seconds_per_job(&pace), 2, 1e-6);
    pace = (struct pace){ 0 };
    pace_start_job(&pace, 0);
    pace_end_job(&pace, 1, 3); /* another device's build took longer than this job */
    assert_true(pace_seconds_per_job(&pace) > 0);
}

static void recent_jobs_weigh_most(void **state)
{
    (void)state;
    struct pace pace = steady(1, 10);
    for (int i = 0; i < 20; i++) {
        pace_start_job(&pace, 200 + i);
        pace_end_job(&pace, 201 + i, 0);
    }
    assert_true(pace_seconds_per_job(&pace) > 1 && pace_seconds_per_job(&pace) < 2);
}

static void an_untried_device_gets_one_job(void **state)
{
    (void)state;
    const struct pace untried = { .workers = 3 }, fastest = steady(3, 1);
    assert_true(pace_admits(&untried, 0, NULL, 0));
    assert_int_equal(admitted(&untried, NULL, 0), 1);
    assert_int_equal(admitted(&untried, &fastest, 20), 1);
}

/* Beside 6 workers at 1 s a job, w workers at s seconds give (6 + w) / max(6, w s) jobs a second.
 */
static void a_slower_device_gets_the_workers_that_pay(void **state)
{
    (void)state;
    static const struct {
        double seconds;
        int workers;
    } cases[] = { { 1, 6 }, { 2, 3 }, { 3, 2 }, { 6.9, 1 }, { 7.1, 0 }, { 100, 0 } };
    const struct pace fastest = steady(6, 1);
    assert_int_equal(admitted(&fastest, &fastest, 20), 6);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const struct pace other = steady(6, cases[i].seconds);
        assert_int_equal(admitted(&other, &fastest, other.since), cases[i].workers);
    }
}

static void an_idle_device_is_tried_again_after_a_long_rest(void **state)
{
    (void)state;
    const struct pace fastest = steady(6, 1), slow = steady(2, 50);
    assert_int_equal(admitted(&slow, &fastest, slow.since + 99 * 50), 0);
    assert_int_equal(admitted(&slow, &fastest, slow.since + 101 * 50), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_time_spent_on_jobs_counts),
        cmocka_unit_test(recent_jobs_weigh_most),
        cmocka_unit_test(an_untried_device_gets_one_job),
        cmocka_unit_test(a_slower_device_gets_the_workers_that_pay),
        cmocka_unit_test(an_idle_device_is_tried_again_after_a_long_rest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
