/* libb3d_threads_test.c: many threads in the library at once. `make test-threads` runs it under
 * ThreadSanitizer, from the project's root. */
#include "b3d-compress/libb3d/b3d.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "tests/unit/assertions.h"

enum { THREADS = 4, READS = 12 };

struct shared {
    struct b3d_file *file;
    uint8_t *bytes;
    size_t size;
    _Atomic unsigned short turn;
};

static void run_threads(void *(*body)(void *), struct shared *shared)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, body, shared), 0);
    for (int i = 0; i < THREADS; i++) {
        void *succeeded;
        assert_int_equal(pthread_join(threads[i], &succeeded), 0);
        assert_non_null(succeeded);
    }
}

static void *read_ranges(void *argument)
{
    struct shared *shared = argument;
    unsigned short seed[3] = { 1, shared->turn++, 3 };
    uint8_t *got = malloc(shared->size);
    bool is_right = true;
    for (int i = 0; i < READS; i++) {
        const size_t offset = i ? nrand48(seed) % shared->size : 0;
        const size_t size = (shared->size - offset) >> 2 * i;
        is_right &= b3d_read(shared->file, got, size, offset, NULL) == 0 &&
                    memcmp(got, shared->bytes + offset, size) == 0;
    }
    free(got);
    return is_right ? shared : NULL;
}

static void threads_share_an_archive(void **state)
{
    (void)state;
    static const char *const paths[] = { "tests/golden/b3d/v1/chunks.b3d",
                                         "tests/golden/b3d/v1/deflate.b3d",
                                         "tests/golden/b3d/v2/recoded-tiles.b3d" };
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++) {
        struct shared shared = { 0 };
        assert_int_equal(b3d_open(&shared.file, paths[i], 1), 0);
        shared.bytes = malloc(shared.size = b3d_size(shared.file));
        assert_int_equal(b3d_read(shared.file, shared.bytes, shared.size, 0, NULL), 0);
        b3d_close(shared.file);
        assert_int_equal(b3d_open(&shared.file, paths[i], 3), 0);
        run_threads(read_ranges, &shared);
        b3d_close(shared.file);
        free(shared.bytes);
    }
}

/* The arrays differ in width and step. The widest has several chunks, and each has several blocks.
 */
static void *code_frame(void *argument)
{
    struct shared *shared = argument;
    const int turn = shared->turn++;
    const struct b3d_array array = {
        B3D_U16, 3, { 18, 64, turn ? 60 + 200 * (turn - 1) : 1000 }, turn % 2, { 0.01, 0, 0.01 }
    };
    size_t size, bound, coded;
    b3d_frame_bound(&array, &size, &bound);
    uint8_t *frame = malloc(bound), *got = malloc(size);
    const bool is_right = b3d_frame_encode(&array, shared->bytes, frame, bound, &coded, 3) == 0 &&
                          b3d_frame_decode(frame, coded, got, size, 3) == 0 &&
                          memcmp(got, shared->bytes, size) == 0;
    free(got);
    free(frame);
    return is_right ? shared : NULL;
}

static void threads_code_frames_side_by_side(void **state)
{
    (void)state;
    enum { COUNT = 18 * 64 * 1000 };
    unsigned short seed[3] = { 4, 5, 6 };
    uint16_t *samples = malloc(COUNT * sizeof *samples);
    for (size_t i = 0; i < COUNT; i++)
        samples[i] = nrand48(seed) % 50; /* each is a level of that camera */
    run_threads(code_frame, &(struct shared){ .bytes = (uint8_t *)samples });
    free(samples);
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(threads_share_an_archive),
                                        cmocka_unit_test(threads_code_frames_side_by_side) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
