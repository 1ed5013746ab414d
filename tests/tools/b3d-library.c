/* b3d-library.c: libb3d from the shell. It uses nothing but b3d.h, as a user's program would.
 *
 * b3d-library read ARCHIVE [THREADS]      the file, in seeded ranges that are read from the last to
 *                                         the first; what is damaged becomes zeros, and is counted
 * b3d-library time ARCHIVE OFFSET SIZE THREADS    milliseconds to open, read a range and close
 * b3d-library encode TYPE STEP SIDE...    samples on standard input to a frame; TYPE is a number,
 *                                         and the camera that of b3d-sample
 * b3d-library decode                      the reverse */
#include "b3d-compress/libb3d/b3d.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MOST_INPUT = 1 << 26 };

static void check(int error)
{
    if (error) {
        fprintf(stderr, "b3d-library: %s\n", b3d_strerror(error));
        exit(1);
    }
}

static uint64_t number(const char *text)
{
    return strtoull(text, NULL, 10);
}

static int put(void *bytes, size_t size)
{
    const int status = fwrite(bytes, 1, size, stdout) != size || fflush(stdout) != 0;
    free(bytes);
    return status;
}

/* The length of a damaged stretch is found by halving. */
static size_t damaged_bytes(struct b3d_file *file, size_t start, size_t end)
{
    for (size_t low = start + 1; low < end;) {
        const size_t middle = (low + end) / 2;
        if (b3d_read(file, &(char){ 0 }, 1, middle, NULL) == 0)
            end = middle;
        else
            low = middle + 1;
    }
    return end - start;
}

static int read_file(const char *path, int threads)
{
    unsigned short seed[3] = { 1, 2, 3 };
    struct b3d_file *file;
    check(b3d_open(&file, path, threads));
    const size_t size = b3d_size(file);
    char *bytes = malloc(size + 1);
    size_t lost = 0;
    for (size_t end = size, start; end > 0; end = start) {
        start = end - 1 - (size_t)nrand48(seed) % ((end >> nrand48(seed) % 12) + 1) % end;
        for (size_t at = start, count; at < end; at += count) {
            const int error = b3d_read(file, bytes + at, end - at, at, &count);
            check(error == B3D_ERROR_DAMAGED ? 0 : error);
            const size_t skipped = error ? damaged_bytes(file, at + count, end) : 0;
            memset(bytes + at + count, 0, skipped);
            count += skipped;
            lost += skipped;
        }
    }
    b3d_close(file);
    if (lost)
        fprintf(stderr, "%zu\n", lost);
    return put(bytes, size) || lost;
}

static double milliseconds(void)
{
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    return 1e3 * (double)now.tv_sec + 1e-6 * (double)now.tv_nsec;
}

static int time_range(const char *path, uint64_t offset, size_t size, int threads)
{
    const double start = milliseconds();
    void *bytes = malloc(size);
    struct b3d_file *file;
    size_t count;
    check(b3d_open(&file, path, threads));
    check(b3d_read(file, bytes, size, offset, &count));
    b3d_close(file);
    printf("%.2f\n", milliseconds() - start);
    free(bytes);
    return count != size;
}

static int code(struct b3d_array *array)
{
    char *input = malloc(MOST_INPUT);
    const size_t given = fread(input, 1, MOST_INPUT, stdin);
    const int encodes = array->dimensions > 0;
    size_t size, bound;
    check(encodes ? 0 : b3d_frame_info(input, given, array));
    check(b3d_frame_bound(array, &size, &bound));
    check(encodes && given < size ? B3D_ERROR_SPACE : 0);
    char *output = malloc(bound);
    check(encodes ? b3d_frame_encode(array, input, output, bound, &size, 1)
                  : b3d_frame_decode(input, given, output, size, 1));
    free(input);
    return put(output, size);
}

int main(int argc, char **argv)
{
    struct b3d_array array = { .camera = { 2, 100, 9 } };
    const char *command = argc > 1 ? argv[1] : "";
    if (strcmp(command, "read") == 0 && argc >= 3)
        return read_file(argv[2], argc > 3 ? (int)number(argv[3]) : 1);
    if (strcmp(command, "time") == 0 && argc == 6)
        return time_range(argv[2], number(argv[3]), number(argv[4]), (int)number(argv[5]));
    if (strcmp(command, "decode") == 0)
        return code(&array);
    if (strcmp(command, "encode") != 0 || argc < 5 || argc > 4 + B3D_MOST_DIMENSIONS) {
        fputs("usage: b3d-library read|time|encode|decode ...\n", stderr);
        return 2;
    }
    array.type = number(argv[2]);
    array.step = strtod(argv[3], NULL);
    for (int i = 4; i < argc; i++)
        array.shape[array.dimensions++] = number(argv[i]);
    return code(&array);
}
