/* bands_test.c: the band driver, with a filter that copies its rows, on random pages and budgets.
 */
#include "base/report.h"
#include "image/memory.h"
#include "tests/unit/devices.h"
#include "tiling/bands.h"

#include "tests/unit/assertions.h" /* last, since cmocka has a macro fail() */

#include <string.h>

enum { MOST_PAGES = 3, LARGEST_SIDE = 200, MOST_PIXELS = MOST_PAGES * LARGEST_SIDE * LARGEST_SIDE };
enum { DEVICES = 2, WORKERS_EACH = 3, CASES = 400 };

/* The filter's state. Its steps run on the workers' threads, where cmocka's assertions cannot be
 * used, so a step that finds a fault fails the run. */
struct copy {
    struct page pages[MOST_PAGES];
    size_t page_count;
    int halo, cell, slack, tile_pixel_bytes, workers;
    int failing_band; /* its reading fails; or -1 */
    struct reader *reader;
    struct writer *writer;
    int bands_cut, bands_written;
    size_t next_page;
    int next_row;
};

struct copy_worker {
    struct band band;
    struct band_budget budget;
    int number;
};

#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        if (!(condition))                                                                          \
            return (fail)(NULL, "%s is false at row %d of page %zu", #condition, band->result_top, \
                          band->page);                                                             \
    } while (0)

static uint32_t input[MOST_PIXELS], output[MOST_PIXELS];
static uint8_t masks[MOST_PIXELS];
static unsigned short seed[3];
static struct device_set devices;
static double progress;
static bool has_progress_fallen;

static int random_between(int low, int high)
{
    return low + (int)(nrand48(seed) % (high - low + 1));
}

static size_t pixels_before(const struct copy *copy, size_t page)
{
    size_t pixels = 0;
    for (size_t i = 0; i < page; i++)
        pixels += (size_t)copy->pages[i].width * copy->pages[i].height;
    return pixels;
}

static int cut_band(void *state, struct band *band, const struct band_budget *budget)
{
    struct copy *copy = state;
    struct copy_worker *worker = (struct copy_worker *)band;
    const struct page *page = &copy->pages[band->page];
    worker->budget = *budget;
    worker->number = copy->bands_cut++;
    const struct tiling_spec tiling = { .width = page->width,
                                        .height = page->height,
                                        .halo = copy->halo,
                                        .cell = copy->cell,
                                        .slack = copy->slack,
                                        .band_pixel_bytes = 2 * pixel_bytes(page) + page->has_mask,
                                        .tile_pixel_bytes = copy->tile_pixel_bytes };
    return band_cut(band, budget, tiling, "pages");
}

static int check_cut(const struct copy *copy, const struct band *band)
{
    const struct band_budget *budget = &((const struct copy_worker *)band)->budget;
    const struct page *page = &copy->pages[band->page];
    const int result_bottom = band->result_top + band->result_height;
    const size_t columns = MIN(band->tile_width + 2 * copy->halo, page->width) + copy->slack;
    REQUIRE(band->result_height > 0 && result_bottom <= page->height);
    REQUIRE(band->top == MAX(band->result_top - copy->halo, 0));
    REQUIRE(band->top + band->height == MIN(result_bottom + copy->halo, page->height));
    REQUIRE(band->result_top % copy->cell == 0);
    REQUIRE(band->tile_width > 0 && band->tile_width % copy->cell == 0);
    REQUIRE(band->sample_bytes + band->mask_bytes + band->result_bytes <= budget->band);
    REQUIRE(columns * (band->height + copy->slack) * copy->tile_pixel_bytes <= budget->scratch);
    return 0;
}

static int read_band(void *state, struct band *band)
{
    const struct copy *copy = state;
    const struct page *page = &copy->pages[band->page];
    if (((struct copy_worker *)band)->number == copy->failing_band)
        return (fail)(NULL, "a planned failure");
    if (band_read(band, copy->reader, &band->page, 1, page, 1) != 0 || check_cut(copy, band) != 0)
        return -1;
    const size_t first = pixels_before(copy, band->page) + (size_t)band->top * page->width;
    const size_t pixels = (size_t)band->height * page->width;
    REQUIRE(memcmp(band->samples.host, input + first, pixels * sizeof *input) == 0);
    REQUIRE(!page->has_mask || memcmp(band->masks.host, masks + first, pixels) == 0);
    return 0;
}

static int copy_band(void *state, struct band *band, void *scratch)
{
    (void)scratch;
    const struct copy *copy = state;
    const size_t halo_bytes = (band->result_top - band->top) * row_bytes(&copy->pages[band->page]);
    return device_check(band->queue.device,
                        clEnqueueCopyBuffer(band->queue.commands, band->samples.memory,
                                            band->result.memory, halo_bytes, 0, band->result_bytes,
                                            0, NULL, NULL),
                        "copying");
}

static int write_band(void *state, struct band *band)
{
    struct copy *copy = state;
    REQUIRE(band->page == copy->next_page && band->result_top == copy->next_row);
    copy->bands_written++;
    copy->next_row += band->result_height;
    if (copy->next_row == copy->pages[band->page].height) {
        copy->next_page++;
        copy->next_row = 0;
    }
    return writer_append(copy->writer, band->result.host, band->result_height);
}

static const struct band_filter copy_filter = {
    .spec = { .cpu_workers = WORKERS_EACH,
              .gpu_workers = WORKERS_EACH,
              .worker_size = sizeof(struct copy_worker),
              .release_worker = band_release },
    .cut = cut_band,
    .read = read_band,
    .enqueue = copy_band,
    .write = write_band,
};

static void note_progress(double fraction)
{
    has_progress_fallen |= fraction <= progress;
    progress = fraction;
}

static struct copy random_copy(void)
{
    struct copy copy = { .page_count = random_between(1, MOST_PAGES), .failing_band = -1 };
    for (size_t i = 0; i < copy.page_count; i++) {
        copy.pages[i] = (struct page){ .channels = 1, .type = SAMPLE_U32, .alpha = -1 };
        copy.pages[i].width = random_between(1, random_between(1, LARGEST_SIDE));
        copy.pages[i].height = random_between(1, LARGEST_SIDE);
        copy.pages[i].has_mask = random_between(0, 1);
    }
    copy.halo = random_between(0, random_between(0, 40));
    copy.cell = random_between(1, 8);
    copy.slack = random_between(0, 16);
    copy.tile_pixel_bytes = random_between(1, 200);
    copy.workers = random_between(1, DEVICES * WORKERS_EACH + 1);
    return copy;
}

/* Runs a copy of `copy` into `after`. The cause of a failure is kept in `hold`. */
static int run_copy(struct context *context, struct copy copy, struct copy *after,
                    struct report_hold *hold)
{
    copy.reader = memory_reader_open("pages", copy.pages, copy.page_count, input, masks);
    copy.writer = memory_writer_open(copy.pages, copy.page_count, output);
    assert_true(copy.reader && copy.writer && context_pool(context, &copy_filter.spec));
    memset(output, 0, sizeof output);
    progress = 0;
    has_progress_fallen = false;
    report_hold(hold);
    const int status =
        bands_run(context, &copy_filter, &copy, copy.pages, copy.page_count, copy.workers);
    report_release(hold);
    writer_close(copy.writer);
    reader_close(copy.reader);
    *after = copy;
    return status;
}

/* A page that does not fit names a budget in which it does, so there is a try for each page. */
static void copy_in_any_budget(struct context *context, struct copy copy, struct copy *after)
{
    struct report_hold hold;
    for (size_t tries = 0; run_copy(context, copy, after, &hold) != 0; tries++) {
        const char *advice = strstr(hold.cause, "give --memory ");
        if (!advice || tries == copy.page_count)
            fail_msg("%s, with halo %d, cell %d, %d workers and %zu bytes", hold.cause, copy.halo,
                     copy.cell, copy.workers, context->memory);
        else
            context->memory = strtoul(advice + strlen("give --memory "), NULL, 10) << 20;
    }
}

static void every_row_is_written_once_and_in_order(void **state)
{
    (void)state;
    int cut_cases = 0;
    for (devices.count = 1; devices.count <= DEVICES; devices.count++) {
        struct context context = { .devices = &devices, .progress = note_progress };
        for (int i = 0; i < CASES / DEVICES; i++) {
            const struct copy copy = random_copy();
            struct copy after;
            context.memory = (size_t)random_between(1024, 2047) << random_between(3, 11);
            copy_in_any_budget(&context, copy, &after);
            assert_int_equal(after.next_page, copy.page_count);
            assert_memory_equal(output, input,
                                pixels_before(&copy, copy.page_count) * sizeof *input);
            assert_true(progress == 1 && !has_progress_fallen);
            cut_cases += after.bands_written > 2 * (int)copy.page_count;
        }
        context_release(&context);
    }
    assert_true(cut_cases > CASES / 10);
}

static void nothing_is_written_after_a_band_that_fails(void **state)
{
    (void)state;
    devices.count = DEVICES;
    struct context context = { .devices = &devices };
    for (int i = 0; i < CASES / 10; i++) {
        struct copy copy = random_copy(), after;
        struct report_hold hold;
        context.memory = 1 << 18;
        copy_in_any_budget(&context, copy, &after);
        copy.failing_band = random_between(0, after.bands_written - 1);
        assert_int_equal(run_copy(&context, copy, &after, &hold), -1);
        assert_non_null(strstr(hold.cause, "a planned failure"));
        assert_in_range(after.bands_written, 0, copy.failing_band);
    }
    context_release(&context);
}

static void the_shares_add_up_to_at_most_the_memory(void **state)
{
    (void)state;
    for (devices.count = 1; devices.count <= DEVICES; devices.count++) {
        struct context context = { .devices = &devices };
        const struct worker_pool *pool = context_pool(&context, &copy_filter.spec);
        assert_non_null(pool);
        for (int i = 0; i < CASES; i++) {
            struct band_filter filter = copy_filter;
            filter.scratch_share = random_between(0, 7) / 10.0;
            filter.ample_scratch = (size_t)random_between(0, 3) << 24;
            context.memory = (size_t)random_between(1024, 2047) << random_between(10, 26);
            const int workers = random_between(1, pool->count);
            const struct band_budget budget =
                band_budget(&context, &filter, pool->devices[0], workers);
            assert_in_range(workers * budget.band + pool->host_sharers * budget.scratch, 1,
                            context.memory - context.memory / READER_SHARE);
            assert_in_range(MAX(budget.band, budget.scratch), 1, pool->devices[0]->largest_buffer);
        }
        context_release(&context);
    }
}

/* The device under test is opened twice, to stand for several. */
static int set_up(void **state)
{
    (void)state;
    for (uint32_t i = 0; i < MOST_PIXELS; i++) {
        input[i] = i + 1;
        masks[i] = (uint8_t)nrand48(seed);
    }
    for (int i = 0; i < DEVICES; i++)
        if (!(devices.devices[i] = open_test_device()))
            return -1;
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    for (int i = 0; i < DEVICES; i++)
        device_close(devices.devices[i]);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_row_is_written_once_and_in_order),
        cmocka_unit_test(nothing_is_written_after_a_band_that_fails),
        cmocka_unit_test(the_shares_add_up_to_at_most_the_memory),
    };
    return run_kernel_tests(tests, set_up, tear_down);
}
