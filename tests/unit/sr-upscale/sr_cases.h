/* sr_cases.h: how the tests of sr-upscale's core run a case. A test program includes it once. */
#ifndef CLPIX_SR_CASES_H
#define CLPIX_SR_CASES_H

#include "base/report.h"
#include "image/memory.h"
#include "sr-upscale/core/kernels.h"
#include "sr-upscale/core/upscale.h"
#include "tests/reference/sr_reference.h"
#include "tests/unit/devices.h"
#include "tests/unit/simulation.h"

#include "tests/unit/assertions.h" /* last, since cmocka has a macro fail() */

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_SAMPLES = 1 << 19, MOST_FRAMES = 8, AMPLE_MEMORY = 1 << 30 };

#define assert_at_most(value, most)                                                                \
    do {                                                                                           \
        const double found = (value);                                                              \
        if (!(found <= (most)))                                                                    \
            fail_msg("%s is %g, above %g, for %dx%d to %dx%d", #value, found, (double)(most),      \
                     from.width, from.height, to.width, to.height);                                \
    } while (0)

/* The case at hand. Its samples are floats. */
static struct page from, to;
static float input[MOST_SAMPLES], result[MOST_SAMPLES], other[MOST_SAMPLES];
static int frame_count = 1, temporal; /* the pages of `input` and `result`, and --temporal */
static uint8_t mask[MOST_SAMPLES];
static unsigned short seed[3];

/* By enum schedule. Each has one worker, and so one scratch. */
static struct context contexts[2];

static inline int open_contexts(void **state)
{
    (void)state;
    for (int i = SCHEDULE_CPU; i <= SCHEDULE_GPU; i++) {
        setenv("CLPIX_SCHEDULE", i == SCHEDULE_GPU ? "gpu" : "cpu", 1);
        if (!(contexts[i].only_device = open_test_device()))
            return -1;
    }
    return 0;
}

static inline int close_contexts(void **state)
{
    (void)state;
    for (int i = SCHEDULE_CPU; i <= SCHEDULE_GPU; i++) {
        context_release(&contexts[i]);
        device_close(contexts[i].only_device);
    }
    return 0;
}

static inline int samples_of(const struct page *page)
{
    return page->width * page->height * page->channels;
}

static inline int try_enlarging(enum schedule schedule, enum preset preset, size_t memory)
{
    struct page pages[2][MOST_FRAMES];
    for (int t = 0; t < frame_count; t++) {
        pages[0][t] = from, pages[1][t] = to;
        pages[0][t].t = pages[1][t].t = t;
    }
    struct sr_params params = sr_presets[preset];
    params.temporal = temporal;
    struct reader *reader = memory_reader_open("scene", pages[0], frame_count, input, mask);
    struct writer *writer = memory_writer_open(pages[1], frame_count, result);
    assert_true(reader && writer);
    contexts[schedule].memory = memory;
    const int status = sr_upscale_image(&contexts[schedule], &params, reader, writer);
    writer_close(writer);
    reader_close(reader);
    return status;
}

static inline void enlarge_in(enum schedule schedule, enum preset preset)
{
    assert_int_equal(try_enlarging(schedule, preset, AMPLE_MEMORY), 0);
}

static inline void keep_result(void)
{
    memcpy(other, result, sizeof *result * frame_count * samples_of(&to));
}

/* Fills the scratch with NaN, so that a value that is read and was never made shows. Returns the
 * area of the output that its last tile made. */
static inline struct area poison(enum schedule schedule)
{
    struct worker_pool *pool = contexts[schedule].pool;
    struct queue *queue = pool->workers[0];
    const struct sr_scratch *scratch =
        pool_borrow_scratch(pool, queue, (size_t)to.width * to.height);
    const cl_float nan = NAN;
    assert_int_equal(clEnqueueFillBuffer(queue->commands, scratch->arena.memory, &nan, sizeof nan,
                                         0, scratch->arena.size / 4 * 4, 0, NULL, NULL),
                     CL_SUCCESS);
    const struct area last = scratch->tile.areas[scratch->graph.operation_count - 1];
    assert_int_equal(pool_return_scratch(pool, queue), 0);
    return last;
}

/* In the least memory that will do, counting up from too little. A GPU's scratch is in its own
 * memory, so that is made to look as small. */
static inline void enlarge_in_tiles(enum schedule schedule, enum preset preset)
{
    struct device *device = contexts[schedule].only_device;
    const size_t device_memory = device->memory;
    int status = -1;
    for (size_t memory = 1 << 19; status != 0 && memory < AMPLE_MEMORY; memory += memory / 16) {
        struct report_hold hold;
        device->memory = memory / 2 * 5; /* a quarter of it is then what a CPU gets */
        report_hold(&hold);
        status = try_enlarging(schedule, preset, memory);
        report_release(&hold);
        assert_true(status == 0 || strstr(hold.cause, "give --memory"));
    }
    device->memory = device_memory;
    assert_int_equal(status, 0);
}

/* Between `result` and factor * other + offset. */
static inline double rms_difference(double factor, double offset)
{
    double squares = 0;
    for (int i = 0; i < samples_of(&to); i++)
        squares += pow((result[i] - offset) / factor - other[i], 2);
    return sqrt(squares / samples_of(&to));
}

static inline int random_between(int low, int high)
{
    return low + (int)(nrand48(seed) % (high - low + 1));
}

#endif
