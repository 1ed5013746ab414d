/* parallel_write_test.c: writes that go through a mapping or a relay end up as plain ones would. */
#include "base/parallel_write.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/unit/scratch.h"

enum { SIZE = (13 << 20) + 5, THREADS = 8 };

static void appends_at_any_offset(void **state)
{
    (void)state;
    uint32_t *data = malloc(SIZE + 3), *copy = malloc(SIZE);
    assert_true(data && copy);
    for (uint32_t i = 0; i <= SIZE / 4; i++)
        data[i] = i;
    const int fd = memfd_create("test", 0); /* a file on tmpfs */
    assert_int_equal(write_in_parallel(fd, "test", data, 3, THREADS), 0);
    assert_int_equal(write_in_parallel(fd, "test", data, SIZE, THREADS), 0);
    assert_int_equal(write_in_parallel(fd, "test", data, SIZE, THREADS), 0);

    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    const int write_only = open(path, O_WRONLY);
    assert_int_equal(lseek(write_only, 0, SEEK_END), lseek(fd, 0, SEEK_CUR));
    assert_int_equal(write_in_parallel(write_only, "test", data, SIZE, THREADS), 0);

    const int appending = open(path, O_RDWR | O_APPEND);
    assert_int_equal(write_in_parallel(appending, "test", data, SIZE, THREADS), 0);
    close(appending);

    assert_int_equal(lseek(fd, 0, SEEK_END), 3 + 4 * SIZE);
    for (int i = 0; i < 4; i++) {
        assert_int_equal(pread(fd, copy, SIZE, 3 + i * SIZE), SIZE);
        assert_memory_equal(copy, data, SIZE);
    }
    close(write_only);
    close(fd);
    free(data);
    free(copy);
}

static void no_room_is_an_error(void **state)
{
    (void)state;
    void *data = calloc(SIZE, 1);
    const int fd = memfd_create("test", MFD_ALLOW_SEALING);
    assert_int_equal(fcntl(fd, F_ADD_SEALS, F_SEAL_GROW), 0);
    assert_int_equal(write_in_parallel(fd, "a file that may not grow", data, SIZE, THREADS), -1);
    close(fd);
    free(data);
}

static int ends[2];

static void *send_all(void *data)
{
    const int status = write_in_parallel(ends[1], "pipe", data, SIZE, THREADS);
    close(ends[1]);
    return status == 0 ? data : NULL;
}

/* Linux moves no pages to a file that is open for appending, so the relay must give them back. */
static void a_pipe_carries_every_byte(void **state)
{
    (void)state;
    uint32_t *data = malloc(SIZE + 3), *copy = malloc(SIZE + 1);
    assert_true(data && copy);
    for (uint32_t i = 0; i <= SIZE / 4; i++)
        data[i] = i;
    for (int appends = 0; appends < 2; appends++) {
        const int fd = memfd_create("test", 0);
        pthread_t sender;
        void *sent;
        assert_int_equal(fcntl(fd, F_SETFL, appends ? O_APPEND : 0) | pipe(ends), 0);
        assert_int_equal(pthread_create(&sender, NULL, send_all, data), 0);
        assert_int_equal(file_copy(ends[0], "pipe", fd, "test"), 0);
        pthread_join(sender, &sent);
        assert_non_null(sent);
        assert_int_equal(pread(fd, copy, SIZE + 1, 0), SIZE);
        assert_memory_equal(copy, data, SIZE);
        close(ends[0]);
        close(fd);
    }
    free(data);
    free(copy);
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(appends_at_any_offset),
                                        cmocka_unit_test(no_room_is_an_error),
                                        cmocka_unit_test(a_pipe_carries_every_byte) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
