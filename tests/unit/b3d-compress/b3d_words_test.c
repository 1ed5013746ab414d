/* b3d_words_test.c: the helpers of b3d-compress's words.cl agree with plain C, at both widths. */
#include "opencl/buffer.h"
#include "opencl/program.h"
#include "tests/unit/devices.h"

#include <stdio.h>
#include <stdlib.h>

#include "tests/unit/scratch.h"

EMBED(test_source, "tests/unit/b3d-compress/b3d_words_test.cl");

enum { COUNT = 1 << 16, RESULTS = 5, WORK_GROUP_SIZE = 32 };

/* Large quotients, with the remainders at which a float's guess goes wrong. */
static void draw_divisions(uint32_t *a, uint32_t *b)
{
    unsigned short seed[3] = { 1, 2, 3 };
    for (int i = 0; i < COUNT; i++) {
        b[i] = 1 + nrand48(seed) % 2048;
        a[i] = ((1 << 20) - 1 - nrand48(seed) % (1 << (i % 21))) * b[i] + (i % 2 ? b[i] - 1 : 0);
    }
}

static void check_results(const uint32_t *a, const uint32_t *b, const uint32_t *out)
{
    for (int i = 0; i < COUNT; i++) {
        const uint32_t pair = a[i] * 77777;
        const int64_t dot =
            (int64_t)(int16_t)pair * 0x7FF3 - (int64_t)(int16_t)(pair >> 16) * 32768;
        const int top = 31 - __builtin_clz(b[i] + 3);
        assert_int_equal(out[i], a[i] / b[i]);
        assert_int_equal(out[COUNT + i], a[i] % b[i]);
        assert_int_equal(out[2 * COUNT + i], (uint32_t)dot);
        assert_int_equal(out[3 * COUNT + i], 4 * top + ((b[i] + 3) >> (top - 2)) % 4);
        assert_int_equal(out[4 * COUNT + i], b[i] % 8 < 3 ? a[i] & 0xFFFF : 0);
    }
}

static void helpers_agree_with_c(void **state)
{
    (void)state;
    struct device *device = open_test_device();
    assert_non_null(device);
    char options[64];
    snprintf(options, sizeof options, "-DCOUNT=%d -DWORK_GROUP_SIZE=%d", COUNT, WORK_GROUP_SIZE);
    cl_program program = program_get(device, test_source, options);
    assert_non_null(program);

    struct queue queue;
    struct buffer in = { 0 }, out = { 0 }, halves = { 0 };
    if (queue_open(&queue, device) ||
        buffer_reserve_shared(&queue, &in, sizeof(uint32_t) * 2 * COUNT) ||
        buffer_reserve_shared(&queue, &out, sizeof(uint32_t) * RESULTS * COUNT) ||
        buffer_reserve(&queue, &halves, sizeof(uint16_t) * (COUNT + 2 * WORK_GROUP_SIZE)))
        abort();
    uint32_t *a = in.host, *b = a + COUNT;
    draw_divisions(a, b);
    const struct grid grid = { { 1 }, { device->schedule == SCHEDULE_GPU ? WORK_GROUP_SIZE : 1 } };
    assert_false(buffer_upload(&queue, &in, in.size) ||
                 LAUNCH(&queue, program, "apply", grid, ARG(in.memory), ARG(out.memory),
                        ARG(halves.memory)) ||
                 buffer_download(&queue, &out, out.size) || queue_finish(&queue));
    check_results(a, b, out.host);

    buffer_release(&queue, &in);
    buffer_release(&queue, &out);
    buffer_release(&queue, &halves);
    queue_close(&queue);
    device_close(device);
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(helpers_agree_with_c) };
    return run_kernel_tests(tests, NULL, NULL);
}
