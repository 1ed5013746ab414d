/* pool_test.c: which scratch a worker gets. */
#include "tests/unit/devices.h"
#include "tiling/pool.h"

#include "tests/unit/assertions.h"

static int scratches_released;

static void release_worker(void *worker)
{
    (void)worker;
}

static void release_scratch(struct queue *queue, void *scratch)
{
    (void)queue;
    scratches_released += *(bool *)scratch;
}

/* Returns whether two workers got the same one. */
static bool take_turns(struct worker_pool *pool, size_t page_pixels)
{
    bool *scratches[2];
    for (int i = 0; i < 2; i++) {
        scratches[i] = pool_borrow_scratch(pool, pool->workers[i], page_pixels);
        *scratches[i] = true;
        assert_int_equal(pool_return_scratch(pool, pool->workers[i]), 0);
    }
    return scratches[0] == scratches[1];
}

static void only_small_pages_on_a_gpu_get_a_scratch_each(void **state)
{
    (void)state;
    static const struct pool_spec spec = { .cpu_workers = 2,
                                           .gpu_workers = 2,
                                           .worker_size = sizeof(struct queue),
                                           .release_worker = release_worker,
                                           .scratch_size = sizeof(bool),
                                           .release_scratch = release_scratch };
    struct device *device = open_test_device();
    assert_non_null(device);
    const bool is_gpu = device->schedule == SCHEDULE_GPU;
    struct worker_pool *pool = pool_open(&spec, &device, 1, 2);
    assert_non_null(pool);
    assert_int_equal(take_turns(pool, 1000), !is_gpu);
    assert_true(take_turns(pool, 100000000));
    scratches_released = 0;
    pool_close(pool);
    assert_int_equal(scratches_released, is_gpu ? 3 : 1);
    device_close(device);
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(
        only_small_pages_on_a_gpu_get_a_scratch_each) };
    return run_kernel_tests(tests, NULL, NULL);
}
