/* launch_test.c: several queues that launch one kernel at once. */
#include "opencl/buffer.h"
#include "opencl/program.h"
#include "tests/unit/devices.h"

#include <stdlib.h>
#include <unistd.h>

#include "tests/unit/scratch.h"

enum { QUEUES = 4, LONG_COUNT = 30000000 };

static const char source[] = "kernel void count(global volatile uint *sums, uint times)"
                             "{ for (uint i = 0; i < times; i++) sums[get_global_id(0)] += 1; }";

static void start_counting(struct queue *queue, struct buffer *sums, size_t width, cl_uint times)
{
    const size_t bytes = width * sizeof times;
    const struct grid grid = { .groups = { width } };
    assert_false(buffer_reserve_shared(queue, sums, bytes) || buffer_clear(queue, sums, bytes) ||
                 LAUNCH(queue, program_get(queue->device, source, ""), "count", grid,
                        ARG(sums->memory), ARG(times)) ||
                 buffer_download(queue, sums, bytes));
}

static void assert_counted(struct queue *queue, const struct buffer *sums, size_t width,
                           cl_uint times)
{
    assert_int_equal(queue_finish(queue), 0);
    for (size_t i = 0; i < width; i++)
        assert_int_equal(((const cl_uint *)sums->host)[i], times);
}

/* See launch_lock.c. */
static void a_wider_grid_may_come_while_narrow_ones_run(void **state)
{
    (void)state;
    struct device *device = open_test_device();
    assert_non_null(device);
    const cl_uint long_count = device->kind == DEVICE_CPU ? LONG_COUNT : 1;
    struct queue queues[QUEUES];
    struct buffer sums[QUEUES] = { 0 };
    for (int i = 0; i < QUEUES; i++)
        assert_int_equal(queue_open(&queues[i], device), 0);
    start_counting(queues, sums, 1, 1);
    assert_counted(queues, sums, 1, 1);
    for (int i = 1; i < QUEUES; i++)
        start_counting(&queues[i], &sums[i], 1, long_count);
    usleep(20000);
    start_counting(queues, sums, 2, 1);
    for (int i = 0; i < QUEUES; i++) {
        assert_counted(&queues[i], &sums[i], i ? 1 : 2, i ? long_count : 1);
        buffer_release(&queues[i], &sums[i]);
        queue_close(&queues[i]);
    }
    device_close(device);
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(
        a_wider_grid_may_come_while_narrow_ones_run) };
    setenv("POCL_MAX_PTHREAD_COUNT", "8", 1);
    return run_kernel_tests(tests, NULL, NULL);
}
