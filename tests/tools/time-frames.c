/* time-frames.c: the ratio and speed of libb3d's frames beside Blosc2's, on one thread.
 *
 * The input is chunks of 16-bit samples, end to end. Blosc2 has zstd 1 and shuffle. The two take
 * turns, and each time is the best of several rounds, in the thread's own processor time. */
#include "b3d-compress/libb3d/b3d.h"
#include "base/util.h"
#include "tests/unit/tiff_sample.h"

#include <dlfcn.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { ROUNDS = 7, BLOSC_LEVEL = 1, BLOSC_SHUFFLE = 1, OURS = 0, BLOSC = 1 };

static int (*blosc_compress)(int, int, int32_t, const void *, int32_t, void *, int32_t);
static int (*blosc_decompress)(const void *, int32_t, void *, int32_t);

static void *find(void *library, const char *name)
{
    void *function = library ? dlsym(library, name) : NULL;
    if (!function) {
        fprintf(stderr, "time-frames: %s\n", dlerror());
        exit(1);
    }
    return function;
}

static void load_blosc(const char *path)
{
    void *library = dlopen(path, RTLD_NOW);
    ((void (*)(void))find(library, "blosc2_init"))();
    ((int (*)(const char *))find(library, "blosc1_set_compressor"))("zstd");
    blosc_compress = find(library, "blosc2_compress");
    blosc_decompress = find(library, "blosc2_decompress");
}

static double thread_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

struct trial {
    struct b3d_array array;
    size_t size, bound;
    char *frame, *restored;
};

/* Lowers the best times to encode and to decode a chunk, and returns its coded size. */
static size_t code_chunk(const struct trial *trial, int coder, const char *chunk, double best[2])
{
    const int32_t size = (int32_t)trial->size;
    size_t coded = 0;
    const double start = thread_seconds();
    if (coder == OURS)
        b3d_frame_encode(&trial->array, chunk, trial->frame, trial->bound, &coded, 1);
    else
        coded = blosc_compress(BLOSC_LEVEL, BLOSC_SHUFFLE, 2, chunk, size, trial->frame,
                               (int32_t)trial->bound);
    const double middle = thread_seconds();
    const int failed =
        coder == OURS ? b3d_frame_decode(trial->frame, coded, trial->restored, size, 1)
                      : blosc_decompress(trial->frame, (int32_t)coded, trial->restored, size) < 0;
    best[0] = fmin(best[0], middle - start);
    best[1] = fmin(best[1], thread_seconds() - middle);
    if (failed || memcmp(trial->restored, chunk, size) != 0) {
        fputs("time-frames: a chunk does not come back\n", stderr);
        exit(1);
    }
    return coded;
}

int main(int argc, char **argv)
{
    if (argc < 4 || argc > 3 + B3D_MOST_DIMENSIONS) {
        fputs("usage: time-frames LIBBLOSC2 CHUNKS SIDE...\n", stderr);
        return 2;
    }
    load_blosc(argv[1]);
    struct trial trial = { .array = { B3D_U16, .dimensions = argc - 3 } };
    for (int i = 3; i < argc; i++)
        trial.array.shape[i - 3] = strtoull(argv[i], NULL, 10);
    if (b3d_frame_bound(&trial.array, &trial.size, &trial.bound) != 0 || trial.size == 0)
        return 2;
    size_t bytes;
    char *chunks = load_file(argv[2], &bytes);
    const size_t count = bytes / trial.size;
    double(*best)[2] = malloc(count * sizeof *best * 2), coded[2] = { 0 };
    trial.frame = malloc(trial.bound);
    trial.restored = malloc(trial.size);
    for (size_t i = 0; i < 2 * count; i++)
        best[i][0] = best[i][1] = INFINITY;
    for (int round = 0; round < ROUNDS; round++)
        for (size_t i = 0; i < 2 * count; i++)
            coded[i / count] += (double)code_chunk(&trial, (int)(i / count),
                                                   chunks + i % count * trial.size, best[i]);
    const double total = (double)(count * trial.size);
    for (int coder = OURS; coder <= BLOSC; coder++) {
        double seconds[2] = { 0 };
        for (size_t i = 0; i < 2 * count; i++)
            seconds[i % 2] += best[coder * count + i / 2][i % 2];
        printf("%s ratio %.3f encode %.3f decode %.3f GB/s\n", coder == OURS ? "libb3d" : "Blosc2",
               total * ROUNDS / coded[coder], total / seconds[0] / 1e9, total / seconds[1] / 1e9);
    }
    free(trial.restored);
    free(trial.frame);
    free(best);
    free(chunks);
    return 0;
}
