/* page_sorter_test.c: rows that come in any order of pages reach the writer in order. */
#include "image/memory.h"
#include "tiling/page_sorter.h"

#include <stdlib.h>
#include <string.h>

#include "tests/unit/assertions.h"

enum { PAGES = 12, MOST_SIDE = 9, MOST_BYTES = PAGES * MOST_SIDE * MOST_SIDE };

static void sort_at_random(unsigned short seed[3], size_t memory)
{
    struct page pages[PAGES];
    size_t starts[PAGES + 1] = { 0 };
    int done[PAGES] = { 0 }, rows_left = 0;
    for (int i = 0; i < PAGES; i++) {
        pages[i] = (struct page){ 1 + (int)(nrand48(seed) % MOST_SIDE),
                                  1 + (int)(nrand48(seed) % MOST_SIDE), 1, SAMPLE_U8, .alpha = -1 };
        starts[i + 1] = starts[i] + (size_t)pages[i].width * pages[i].height;
        rows_left += pages[i].height;
    }
    uint8_t want[MOST_BYTES], got[MOST_BYTES] = { 0 };
    for (int i = 0; i < MOST_BYTES; i++)
        want[i] = (uint8_t)nrand48(seed);
    struct writer *writer = memory_writer_open(pages, PAGES, got);
    struct page_sorter *sorter = page_sorter_open(writer, PAGES, memory);
    assert_non_null(sorter);
    while (rows_left > 0) {
        const int i = (int)(nrand48(seed) % PAGES), left = pages[i].height - done[i];
        if (left == 0)
            continue;
        const int rows = 1 + (int)(nrand48(seed) % left);
        uint8_t *samples = want + starts[i] + (size_t)done[i] * pages[i].width;
        assert_int_equal(page_sorter_append(sorter, i, samples, rows), 0);
        done[i] += rows;
        rows_left -= rows;
    }
    assert_int_equal(writer_finish(writer), 0);
    assert_memory_equal(got, want, starts[PAGES]);
    page_sorter_close(sorter);
    writer_close(writer);
}

static void pages_wait_in_memory_or_in_a_file(void **state)
{
    (void)state;
    unsigned short seed[3] = { 2, 7, 1 };
    for (int round = 0; round < 60; round++)
        sort_at_random(seed, round % 3 == 0 ? 0 : round % 3 == 1 ? 100 : MOST_BYTES);
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(pages_wait_in_memory_or_in_a_file) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
