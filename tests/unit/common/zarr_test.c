/* zarr_test.c: Zarr's metadata and codecs, there and back, and the arrays of stores. */
#include "base/parallel.h"
#include "base/util.h"
#include "image/metadata/series.h"
#include "image/zarr/codec.h"
#include "image/zarr/contents.h"
#include "image/zarr/multiscale.h"
#include "image/zarr/planes.h"
#include "image/zarr/resample.h"
#include "tests/unit/scratch.h"
#include "tests/unit/tiff_sample.h"

#include <zstd.h>

#include <dlfcn.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { X = SERIES_X, Y = SERIES_Y, Z = SERIES_Z, T = SERIES_T, C = SERIES_C, MEMORY = 1 << 20 };

static const struct zarr_axes tczyx = { 5,
                                        { SERIES_T, SERIES_C, SERIES_Z, SERIES_Y, SERIES_X },
                                        { "t", "c", "z", "y", "x" } };
static const struct zarr_axes yx = { 2, { SERIES_Y, SERIES_X }, { "y", "x" } };

static struct file owner = { .fd = -1, .name = "store" };
static struct zarr_store store;
static atomic_int decoded;

/* Counts the calls on their way to the library. */
size_t ZSTD_decompress(void *dst, size_t dstCapacity, const void *src, size_t compressedSize)
{
    size_t (*real)(void *, size_t, const void *, size_t) = dlsym(RTLD_NEXT, "ZSTD_decompress");
    decoded++;
    return real(dst, dstCapacity, src, compressedSize);
}

static void enter_store(const char *folder)
{
    mkdir(folder, 0777);
    owner.has_failed = false;
    assert_int_equal(zarr_store_open(&store, &owner, folder), 0);
}

static void put_file(const char *path, const void *data, size_t bytes)
{
    char whole[2 * PATH_MAX];
    snprintf(whole, sizeof whole, "%s/%s", store.root, path);
    for (char *slash = whole + strlen(store.root); (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(whole, 0777);
    }
    save_file(whole, data, bytes);
}

/* With ' for ". */
static void put_json(const char *path, const char *text)
{
    char *json = strdup(text);
    for (char *quote = json; (quote = strchr(quote, '\''));)
        *quote = '"';
    put_file(path, json, strlen(json));
    free(json);
}

static void put_group(const char *folder, const char *ome)
{
    char *path = allocate_text("%s/zarr.json", folder);
    char *text = allocate_text("{'node_type': 'group', 'attributes': {'ome': {%s}}}", ome);
    put_json(path, text);
    free(text);
    free(path);
}

#define assert_refused(call, words)                                                                \
    do {                                                                                           \
        owner.has_failed = false;                                                                  \
        start_listening();                                                                         \
        const int outcome = call;                                                                  \
        const char *heard = stop_listening();                                                      \
        if (outcome != -1 || !strstr(heard, words))                                                \
            fail_msg("wanted \"%s\", but got %d and \"%s\"", words, outcome, heard);               \
    } while (0)

static bool is_left_out(const struct zarr_array *array, const int at[SERIES_AXES])
{
    int sum = 0;
    for (int axis = 0; axis < SERIES_AXES; axis++)
        sum += at[axis] / array->chunk[axis];
    return sum % 7 == 6;
}

static void make_sample(const struct zarr_array *array, const int at[SERIES_AXES], uint8_t *to)
{
    uint64_t hash = 1;
    for (int axis = 0; axis < SERIES_AXES; axis++)
        hash = (hash + at[axis]) * 0x9e3779b97f4a7c15U;
    hash ^= hash >> 32;
    memcpy(to, is_left_out(array, at) ? array->fill : (uint8_t *)&hash, array->sample_bytes);
}

/* Counts through the places below `ends`, from zeros back to zeros. */
static bool next_place(int place[SERIES_AXES], const int ends[SERIES_AXES])
{
    for (int axis = 0; axis < SERIES_AXES; place[axis++] = 0)
        if (++place[axis] < ends[axis])
            return true;
    return false;
}

static void put_chunk(const struct zarr_array *array, const int place[SERIES_AXES], void *samples)
{
    char path[ZARR_KEY_BYTES + 2] = "0/", whole[2 * PATH_MAX];
    const size_t number = zarr_chunk_key(array, place, path + 2);
    struct bytes stored = { 0 }, shard = { 0 };
    assert_int_equal(zarr_chunk_encode(&owner, array, samples, &stored), 0);
    if (array->is_sharded) {
        const size_t index_bytes = zarr_index_bytes(array);
        snprintf(whole, sizeof whole, "%s/%s", store.root, path);
        if (access(whole, F_OK) == 0)
            shard.data = (uint8_t *)load_file(whole, &shard.size);
        else
            zarr_index_clear(array, bytes_extend(&shard, index_bytes));
        shard.capacity = shard.size;
        const size_t offset = shard.size - (array->is_index_first ? 0 : index_bytes);
        bytes_extend(&shard, stored.size);
        memmove(shard.data + offset + stored.size, shard.data + offset,
                shard.size - stored.size - offset);
        memcpy(shard.data + offset, stored.data, stored.size);
        uint8_t *index = shard.data + (array->is_index_first ? 0 : shard.size - index_bytes);
        zarr_index_set(array, index, number, offset, stored.size);
        zarr_index_seal(array, index);
    }
    put_file(path, shard.data ? shard.data : stored.data, shard.data ? shard.size : stored.size);
    bytes_free(&shard);
    bytes_free(&stored);
}

/* Writes the array "0", and returns how many chunks it stores. */
static int put_array(const struct zarr_array *array)
{
    int grid[SERIES_AXES], place[SERIES_AXES] = { 0 }, count = 0;
    for (int axis = 0; axis < SERIES_AXES; axis++)
        grid[axis] = DIV_UP(array->shape[axis], array->chunk[axis]);
    uint8_t *samples = malloc(zarr_chunk_bytes(array));
    do {
        int inner[SERIES_AXES] = { 0 }, at[SERIES_AXES];
        uint8_t *to = samples;
        do {
            for (int axis = 0; axis < SERIES_AXES; axis++)
                at[axis] = place[axis] * array->chunk[axis] + inner[axis];
            make_sample(array, at, to);
            to += array->sample_bytes;
        } while (next_place(inner, array->chunk));
        if (!zarr_chunk_is_empty(array, samples)) {
            put_chunk(array, place, samples);
            count++;
        }
    } while (next_place(place, grid));
    free(samples);
    assert_int_equal(zarr_array_save(&store, "0", array), 0);
    return count;
}

struct reading {
    const struct zarr_array *array;
    struct zarr_planes *planes;
    int bands; /* of a plane; or 0, for a region at random */
};

static int draw(unsigned short seed[3], int least, int most)
{
    return least + (int)(nrand48(seed) % (most - least + 1));
}

/* Returns 1 for a wrong sample. */
static int read_part(void *context, size_t i)
{
    const struct reading *reading = context;
    const int *shape = reading->array->shape, bands = MAX(reading->bands, 1),
              index = (int)i / bands;
    const int size = reading->array->sample_bytes, rows = shape[Y] / bands;
    const struct page page = { .z = index % shape[Z],
                               .c = index / shape[Z] % shape[C],
                               .t = index / shape[Z] / shape[C] };
    struct region region = { 0, (int)i % bands * rows, shape[X], rows };
    if (reading->bands == 0) {
        unsigned short seed[3] = { 1, (unsigned short)i, 3 };
        region.x = draw(seed, 0, shape[X] - 1);
        region.y = draw(seed, 0, shape[Y] - 1);
        region.width = draw(seed, 1, shape[X] - region.x);
        region.height = draw(seed, 1, shape[Y] - region.y);
    }
    uint8_t *samples = malloc((size_t)region.width * region.height * size), wanted[8];
    int status = zarr_planes_read(reading->planes, &page, region, samples);
    for (int k = 0; k < region.width * region.height && status == 0; k++) {
        const int at[] = { region.x + k % region.width, region.y + k / region.width, page.z, page.t,
                           page.c };
        make_sample(reading->array, at, wanted);
        status = memcmp(samples + (size_t)k * size, wanted, size) != 0;
    }
    free(samples);
    return status;
}

static int read_array(const struct zarr_array *array, size_t memory, int bands, int threads)
{
    struct zarr_array loaded;
    if (zarr_array_load(&store, "0", &array->axes, &loaded) != 0)
        return -1;
    struct reading reading = { array, zarr_planes_open(&store, "0", &loaded, memory), bands };
    const size_t count =
        (size_t)array->shape[Z] * array->shape[C] * array->shape[T] * MAX(bands, 1);
    const int status = reading.planes ? parallel_for(count, threads, read_part, &reading) : -1;
    zarr_planes_close(reading.planes);
    return status;
}

static void shuffle(unsigned short seed[3], enum series_axis *axes, int count)
{
    for (int i = 1; i < count; i++) {
        const int other = draw(seed, 0, i);
        const enum series_axis held = axes[i];
        axes[i] = axes[other];
        axes[other] = held;
    }
}

static struct zarr_array draw_array(unsigned short seed[3])
{
    static const enum sample_type types[] = { SAMPLE_U8,  SAMPLE_I16, SAMPLE_U16, SAMPLE_I32,
                                              SAMPLE_F16, SAMPLE_F32, SAMPLE_F64, SAMPLE_CF32 };
    static const char *const inner[] = { "blosclz", "lz4", "lz4hc", "zlib", "zstd" };
    struct zarr_axes axes = { draw(seed, 2, 5),
                              { SERIES_X, SERIES_Y, SERIES_Z, SERIES_T, SERIES_C },
                              { "a", "b", "c", "d", "e" } };
    shuffle(seed, axes.order + 2, 3);
    shuffle(seed, axes.order, axes.count);
    struct zarr_array array = zarr_array_new(draw(seed, 2, 3), &axes, types[draw(seed, 0, 7)]);
    const bool is_new = array.version == 3, is_reversed = draw(seed, 0, 1);
    array.is_sharded = is_new && draw(seed, 0, 1);
    for (int i = 0; i < axes.count; i++) {
        const enum series_axis axis = axes.order[i];
        array.shape[axis] = draw(seed, 1, axis <= SERIES_Y ? 20 : 4);
        array.chunk[axis] = axis <= SERIES_Y ? draw(seed, 5, 12) : draw(seed, 1, 3);
        array.shard[axis] = array.chunk[axis] * (array.is_sharded ? draw(seed, 1, 3) : 1);
        array.stored[i] = axes.order[is_reversed ? axes.count - 1 - i : i];
    }
    if (is_new)
        shuffle(seed, array.stored, axes.count);
    array.is_big_endian = draw(seed, 0, 1);
    array.is_index_first = draw(seed, 0, 1);
    array.is_index_big_endian = draw(seed, 0, 1);
    array.has_index_checksum = draw(seed, 0, 1);
    array.has_key_prefix = is_new && draw(seed, 0, 1);
    array.separator = "./"[draw(seed, 0, 1)];
    for (int i = 0; i < array.sample_bytes; i++)
        array.fill[i] = (uint8_t)(draw(seed, 0, 255) & 0xbf); /* no NaN, whose bits may change */
    array.codec_count = draw(seed, 0, is_new ? 3 : 1);
    for (int i = 0; i < array.codec_count; i++) {
        struct zarr_codec *codec = &array.codecs[i];
        *codec = (struct zarr_codec){ .kind = draw(seed, 0, is_new ? ZARR_CRC32C : ZARR_ZLIB) };
        codec->level = draw(seed, 0, 5);
        codec->has_checksum = draw(seed, 0, 1);
        codec->shuffle = draw(seed, 0, 2);
        snprintf(codec->blosc_name, sizeof codec->blosc_name, "%s", inner[draw(seed, 0, 4)]);
    }
    return array;
}

static void any_array_reads_back_in_any_memory(void **state)
{
    (void)state;
    for (unsigned short trial = 0; trial < 120; trial++) {
        unsigned short seed[3] = { 19, trial, 7 };
        char folder[8];
        snprintf(folder, sizeof folder, "%d", trial);
        enter_store(folder);
        const struct zarr_array array = draw_array(seed);
        put_array(&array);
        const size_t least = 3 * zarr_most_stored_bytes(&array) + zarr_index_bytes(&array) + 2048;
        if (read_array(&array, MEMORY, 1, 1) != 0 || read_array(&array, least, 0, 4) != 0)
            fail_msg("trial %d", trial);
        struct zarr_array loaded;
        assert_int_equal(zarr_array_load(&store, "0", &array.axes, &loaded), 0);
        json_t *first = zarr_array_print(&array), *second = zarr_array_print(&loaded);
        assert_true(json_equal(first, second));
        json_decref(first);
        json_decref(second);
    }
}

/* The copy is written by the product, from little memory and so through scratch files. */
static void any_array_is_copied_in_any_memory(void **state)
{
    (void)state;
    for (unsigned short trial = 0; trial < 60; trial++) {
        unsigned short seed[3] = { 20, trial, 7 };
        char folder[16];
        snprintf(folder, sizeof folder, "from%d", trial);
        enter_store(folder);
        const struct zarr_store source = store;
        const struct zarr_stored_array from = { &source, "0", draw_array(seed) },
                                       to = { &store, "0", from.array };
        put_array(&from.array);
        snprintf(folder, sizeof folder, "to%d", trial);
        enter_store(folder);
        const size_t memory =
            trial % 2 ? MEMORY : ZARR_SOURCE_SHARE * zarr_planes_least_memory(&from.array);
        if (zarr_resample(&from, &to, (double[]){ 1, 1, 1, 1, 1 }, true, memory) != 0 ||
            read_array(&to.array, MEMORY, 1, 1) != 0)
            fail_msg("trial %d", trial);
    }
}

static double value_at(const struct zarr_array *array, const int at[SERIES_AXES])
{
    uint64_t sample = 0;
    make_sample(array, at, (uint8_t *)&sample);
    return sample_value(&sample, zarr_array_type(array), 0);
}

/* Blocks are cut short at the far edge of each axis. */
static void a_level_holds_the_means_of_blocks(void **state)
{
    static const enum sample_type types[] = { SAMPLE_U8, SAMPLE_U16, SAMPLE_I16, SAMPLE_I32 };
    static const int block[SERIES_AXES] = { 2, 3, 2, 1, 1 }, small[SERIES_AXES] = { 6, 3, 2, 1, 2 };
    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(types); i++) {
        enter_store((char[]){ (char)('a' + i), '\0' });
        struct zarr_stored_array from = { &store, "0", zarr_array_new(2, &tczyx, types[i]) };
        memcpy(from.array.shape, (int[]){ 11, 8, 3, 1, 2 }, sizeof small);
        from.array.chunk[X] = from.array.chunk[Y] = from.array.chunk[Z] = 4;
        struct zarr_stored_array to = { &store, "1", from.array };
        memcpy(to.array.shape, small, sizeof small);
        put_array(&from.array);
        assert_int_equal(zarr_resample(&from, &to, (double[]){ 2, 3, 2, 1, 1 }, false, MEMORY), 0);
        struct zarr_planes *planes = zarr_planes_open(&store, "1", &to.array, MEMORY);
        int place[SERIES_AXES] = { 0 };
        do {
            int inner[SERIES_AXES] = { 0 }, sides[SERIES_AXES], at[SERIES_AXES], count = 0;
            double sum = 0;
            uint64_t got;
            for (int axis = 0; axis < SERIES_AXES; axis++)
                sides[axis] = MIN(block[axis], from.array.shape[axis] - place[axis] * block[axis]);
            do {
                for (int axis = 0; axis < SERIES_AXES; axis++)
                    at[axis] = place[axis] * block[axis] + inner[axis];
                sum += value_at(&from.array, at);
                count++;
            } while (next_place(inner, sides));
            assert_int_equal(zarr_planes_read(planes,
                                              &(struct page){ .z = place[Z], .c = place[C] },
                                              (struct region){ place[X], place[Y], 1, 1 }, &got),
                             0);
            assert_near(sample_value(&got, types[i], 0), rint(sum / count), 0);
        } while (next_place(place, small));
        zarr_planes_close(planes);
    }
}

enum { MOST_SIDE = 100, MOST_CHANNELS = 3 };

static void read_plane(const struct zarr_stored_array *level, int c, uint16_t *samples)
{
    struct zarr_planes *planes = zarr_planes_open(&store, level->folder, &level->array, MEMORY);
    const struct region all = { 0, 0, level->array.shape[X], level->array.shape[Y] };
    assert_int_equal(zarr_planes_read(planes, &(struct page){ .c = c }, all, samples), 0);
    zarr_planes_close(planes);
}

/* Two levels, from channels that are interleaved and come in any number of rows at a time. */
static void streamed_levels_equal_those_made_afterwards(void **state)
{
    (void)state;
    static uint16_t pixels[MOST_SIDE * MOST_SIDE * MOST_CHANNELS];
    static uint16_t want[MOST_SIDE * MOST_SIDE], got[MOST_SIDE * MOST_SIDE];
    for (unsigned short trial = 0; trial < 40; trial++) {
        unsigned short seed[3] = { 21, trial, 7 };
        char folder[8];
        snprintf(folder, sizeof folder, "%d", trial);
        enter_store(folder);
        const struct zarr_array blank = zarr_array_new(2, &tczyx, SAMPLE_U16);
        struct zarr_stored_array later[3] = { { &store, "0", blank },
                                              { &store, "1", blank },
                                              { &store, "2", blank } };
        struct zarr_stored_array early[3] = { { &store, "0", blank },
                                              { &store, "a", blank },
                                              { &store, "b", blank } };
        const int width = draw(seed, 9, MOST_SIDE), height = draw(seed, 9, MOST_SIDE);
        const int channels = draw(seed, 1, MOST_CHANNELS), side = draw(seed, 1, 3),
                  up = draw(seed, 0, 1) * (side - 1);
        const double step[SERIES_AXES] = { side, side, 1, 1, 1 };
        for (int i = 0, w = width, h = height; i < 3;
             i++, w = (w + up) / side, h = (h + up) / side) {
            memcpy(later[i].array.shape, (int[]){ w, h, 1, 1, channels }, sizeof blank.shape);
            later[i].array.chunk[X] = later[i].array.chunk[Y] = 40;
            early[i].array = later[i].array;
        }
        put_array(&later[0].array);
        for (int c = 0; c < channels; c++) {
            read_plane(&later[0], c, want);
            copy_channel(pixels + c, channels, want, 1, SAMPLE_U16, (size_t)width * height);
        }
        struct zarr_reducer *reducer = NULL;
        for (int i = 2; i > 0; i--) {
            reducer = zarr_reducer_open(&early[i - 1].array, &early[i], step, channels,
                                        trial % 2 ? MEMORY : 4096, reducer);
            assert_non_null(reducer);
        }
        for (int top = 0, rows; top < height; top += rows) {
            rows = draw(seed, 1, trial % 4 < 2 ? MIN(4, height - top) : height - top);
            for (int c = 0; c < channels; c++)
                assert_int_equal(zarr_reducer_put(reducer, &(struct page){ .c = c }, top, rows,
                                                  pixels + (size_t)top * width * channels + c,
                                                  channels),
                                 0);
        }
        assert_int_equal(zarr_reducer_close(reducer, 0), 0);
        for (int i = 1; i < 3; i++) {
            assert_int_equal(zarr_resample(&later[i - 1], &later[i], step, false, MEMORY), 0);
            for (int c = 0; c < channels; c++) {
                read_plane(&later[i], c, want);
                read_plane(&early[i], c, got);
                assert_memory_equal(
                    want, got, sizeof *got * later[i].array.shape[X] * later[i].array.shape[Y]);
            }
        }
    }
}

/* The checksum is the check value of CRC-32C, over "123456789". */
static void stored_bytes_follow_the_specification(void **state)
{
    (void)state;
    struct zarr_array array = zarr_array_new(3, &yx, SAMPLE_U8);
    array.chunk[X] = array.chunk[Y] = 3;
    array.stored[0] = SERIES_X;
    array.stored[1] = SERIES_Y;
    array.codecs[0].kind = ZARR_CRC32C;
    struct bytes stored = { 0 };
    assert_int_equal(zarr_chunk_encode(&owner, &array, (char[]){ "147258369" }, &stored), 0);
    assert_int_equal(stored.size, 13);
    assert_memory_equal(stored.data, "123456789\x83\x92\x06\xe3", 13);
    bytes_free(&stored);
}

static struct zarr_array zstd_array(const int shape[SERIES_AXES], const int chunk[SERIES_AXES])
{
    struct zarr_array array = zarr_array_new(3, &tczyx, SAMPLE_U16);
    array.codecs[0] = (struct zarr_codec){ .kind = ZARR_ZSTD, .level = 1, .has_checksum = true };
    memcpy(array.shape, shape, sizeof array.shape);
    memcpy(array.chunk, chunk, sizeof array.chunk);
    memcpy(array.shard, chunk, sizeof array.shard);
    return array;
}

/* Chunks have 8 KiB, and the memory holds about four. */
static void chunks_are_decoded_few_times_in_little_memory(void **state)
{
    static const struct {
        int shape[SERIES_AXES], chunk[SERIES_AXES], bands, most_times;
    } cases[] = {
        { { 64, 64, 48, 1, 1 }, { 16, 16, 16, 1, 1 }, 2, 1 },  /* a layer does not fit */
        { { 32, 32, 12, 16, 1 }, { 16, 16, 1, 16, 1 }, 1, 4 }, /* chunks run across the pages */
        { { 1024, 64, 2, 1, 1 }, { 64, 64, 1, 1, 1 }, 16, 4 }, /* a row does not fit */
    };
    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        enter_store((char[]){ (char)('a' + i), '\0' });
        const struct zarr_array array = zstd_array(cases[i].shape, cases[i].chunk);
        const int count = put_array(&array);
        decoded = 0;
        assert_int_equal(read_array(&array, 56 << 10, cases[i].bands, 1), 0);
        assert_in_range(decoded, count, cases[i].most_times * count);
        decoded = 0;
        assert_int_equal(read_array(&array, 16 * MEMORY, cases[i].bands, 3), 0);
        assert_int_equal(decoded, count);
        assert_refused(read_array(&array, 16 << 10, 1, 1), "raise --memory");
    }
}

/* As a filter does that looks at neighbouring planes, and so needs two layers at times. */
static void a_sliding_window_decodes_few_times(void **state)
{
    enum { DEPTH = 64, REACH = 5 };
    (void)state;
    enter_store("s");
    const struct zarr_array array =
        zstd_array((int[]){ 48, 48, DEPTH, 1, 1 }, (int[]){ 16, 16, 16, 1, 1 });
    const int count = put_array(&array);
    struct reading reading = { &array, zarr_planes_open(&store, "0", &array, 56 << 10), 1 };
    decoded = 0;
    for (int z = 0; z < DEPTH; z++)
        for (int other = MAX(z - REACH, 0); other <= MIN(z + REACH, DEPTH - 1); other++)
            assert_int_equal(read_part(&reading, other), 0);
    assert_in_range(decoded, count, 3 * count);
    zarr_planes_close(reading.planes);
}

static void damaged_chunks_are_named(void **state)
{
    (void)state;
    for (int trial = 0; trial < 2 * (ZARR_CODEC_KINDS + 1); trial++) {
        enter_store((char[]){ (char)('a' + trial), '\0' });
        struct zarr_array array = zstd_array((int[]){ 9, 9, 1, 1, 1 }, (int[]){ 9, 9, 1, 1, 1 });
        array.is_sharded = trial % 2;
        array.separator = '.';
        array.codec_count = trial / 2 < ZARR_CODEC_KINDS;
        array.codecs[0].kind = trial / 2 % ZARR_CODEC_KINDS;
        strcpy(array.codecs[0].blosc_name, "lz4");
        put_array(&array);
        char *path = allocate_text("%s/0/c.0.0.0.0.0", store.root);
        size_t size;
        char *sound = load_file(path, &size);
        for (size_t kept = 0; kept < size; kept += 23) {
            save_file(path, sound, kept);
            assert_refused(read_array(&array, MEMORY, 1, 1), "0/c.0.0.0.0.0 is damaged");
        }
        sound[array.is_sharded ? size - 9 : size / 2] ^= 1;
        save_file(path, sound, size);
        if (array.is_sharded || (array.codec_count && array.codecs[0].kind != ZARR_BLOSC))
            assert_refused(read_array(&array, MEMORY, 1, 1), "is damaged");
        free(sound);
        free(path);
    }
}

static void links_stay_in_the_store(void **state)
{
    (void)state;
    enter_store("s");
    const struct zarr_array array = zstd_array((int[]){ 9, 9, 1, 1, 1 }, (int[]){ 9, 9, 1, 1, 1 });
    put_array(&array);
    assert_int_equal(rename("s/0/c", "s/kept") | symlink("../kept", "s/0/c"), 0);
    assert_int_equal(read_array(&array, MEMORY, 1, 1), 0);
    assert_int_equal(rename("s/kept", "s-other"), 0);
    assert_refused(read_array(&array, MEMORY, 1, 1), "broken link");
    assert_int_equal(symlink("../s-other", "s/kept"), 0);
    assert_refused(read_array(&array, MEMORY, 1, 1), "leads out of the store");
    assert_int_equal(unlink("s/0/zarr.json") | mkfifo("s/0/zarr.json", 0666), 0);
    assert_refused(read_array(&array, MEMORY, 1, 1), "not a regular file");
}

/* The later of two equal keys counts. */
static int load_changed(int version, const char *change, struct zarr_array *array)
{
    char *text = allocate_text(
        "{'zarr_format': %d, 'shape': [8, 8], 'chunks': [4, 4], 'dtype': '<u2', 'order': 'C', "
        "'data_type': 'uint16', 'chunk_key_encoding': 'default', 'codecs': ['bytes'], "
        "'chunk_grid': {'name': 'regular', 'configuration': {'chunk_shape': [4, 4]}}, %s}",
        version, change);
    put_json("0/zarr.json", text);
    free(text);
    return zarr_array_load(&store, "0", &yx, array);
}

static void bad_arrays_are_refused(void **state)
{
    static const struct {
        int version;
        const char *change, *words;
    } cases[] = {
        { 2, "'compressor': {'id': 'lzma'}", "codec \"lzma\"" },
        { 2, "'compressor': {'id': 'blosc', 'cname': 'new'}", "codec \"new\"" },
        { 2, "'filters': [{'id': 'delta'}]", "filter \"delta\"" },
        { 2, "'dtype': '<U2'", "type \"<U2\"" },
        { 2, "'chunks': [0, 4]", "\"chunks\"" },
        { 2, "'chunks': [1000000, 1000000]", "2 GiB a chunk" },
        { 2, "'shape': [1000000000, 1000000000]", "64 TiB" },
        { 2, "'shape': [1000000, 1000000]", "2^31 chunks" },
        { 2, "'shape': [8, 8, 8]", "2 axes" },
        { 2, "'fill_value': 65536", "fill_value" },
        { 2, "'dimension_separator': '..'", "dimension_separator" },
        { 3, "'codecs': ['bytes', {'name': 'jpegxl'}]", "codec \"jpegxl\"" },
        { 3, "'codecs': [{'name': 'transpose', 'configuration': {'order': [1, 1]}}]", "\"order\"" },
        { 3, "'codecs': []", "\"codecs\"" },
        { 3,
          "'codecs': [{'name': 'sharding_indexed', 'configuration': {'chunk_shape': [3, 4], "
          "'codecs': ['bytes'], 'index_codecs': ['bytes']}}]",
          "\"chunk_shape\"" },
        { 3, "'chunk_grid': {'name': 'rectilinear'}", "grid \"rectilinear\"" },
        { 3, "'storage_transformers': [{'name': 'other'}]", "transformer \"other\"" },
        { 3, "'shape': [8", "0/zarr.json is damaged" },
        { 4, "'more': 0", "zarr_format" },
    };
    (void)state;
    enter_store("s");
    struct zarr_array array;
    for (size_t i = 0; i < ARRAY_LEN(cases); i++)
        assert_refused(load_changed(cases[i].version, cases[i].change, &array), cases[i].words);
}

static void fill_values_have_their_bits(void **state)
{
    static const struct {
        const char *change;
        uint64_t bits;
    } cases[] = {
        { "'fill_value': null", 0 },
        { "'fill_value': 7.0", 7 },
        { "'data_type': 'int16', 'fill_value': -2", 0xfffe },
        { "'data_type': 'int64', 'fill_value': 9223372036854775807", INT64_MAX },
        { "'data_type': 'float16', 'fill_value': -0.1", 0xae66 },
        { "'data_type': 'float16', 'fill_value': 'Infinity'", 0x7c00 },
        { "'data_type': 'float32', 'fill_value': 'NaN'", 0x7fc00000 },
        { "'data_type': 'float32', 'fill_value': '-Infinity'", 0xff800000 },
        { "'data_type': 'float32', 'fill_value': '0x7fc00001'", 0x7fc00001 },
    };
    (void)state;
    enter_store("s");
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        struct zarr_array array;
        assert_int_equal(load_changed(3, cases[i].change, &array), 0);
        assert_int_equal(number_from_bytes(__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__, array.fill,
                                           array.sample_bytes),
                         cases[i].bits);
    }
}

static void an_image_keeps_its_steps_and_channels(void **state)
{
    (void)state;
    for (int version = 2; version <= 3; version++) {
        enter_store(version == 2 ? "old" : "new");
        const struct series series = {
            .size = { 5, 4, 3, 1, 2 },
            .step = { { 0.1, MICROMETRE }, { 0.2, MICROMETRE }, { 300, "nm" } },
            .channel_names = (char *[]){ NULL, "a \"b\"" },
            .name_count = 2
        };
        struct zarr_image image;
        assert_int_equal(zarr_image_new(&owner, version, &series, SAMPLE_U16, &image), 0);
        assert_int_equal(
            zarr_image_set_channel(&owner, &image, 1,
                                   &(struct zarr_channel){ NULL, 0xff80, 9, 99, NAN, NAN }),
            0);
        image.levels[0].translation[Y] = -4;
        assert_int_equal(zarr_image_save(&store, "", &image), 0);
        put_array(&image.array);
        zarr_image_free(&image);

        struct series back = { .size = { 5, 4, 3, 1, 2 } };
        assert_int_equal(zarr_image_load(&store, "", &image), 0);
        assert_int_equal(zarr_image_describe("store", &image, &back), 0);
        assert_int_equal(image.axes.count, 4);
        assert_memory_equal(image.array.shape, series.size, sizeof series.size);
        assert_near(image.levels[0].translation[Y], -4, 0);
        for (int axis = X; axis <= Z; axis++) {
            assert_near(back.step[axis].value, series.step[axis].value, 0);
            assert_string_equal(back.step[axis].unit, series.step[axis].unit);
        }
        assert_null(back.channel_names[0]);
        assert_string_equal(back.channel_names[1], "a \"b\"");
        const struct zarr_channel channel = zarr_image_channel(&image, 1);
        assert_true(channel.colour == 0xff80 && channel.start == 9 && channel.end == 99 &&
                    channel.highest == 65535);
        series_free_names(&back);
        zarr_image_free(&image);
    }
}

/* Of an array of 2 by 3 by 4. */
static int describe(const char *axes, const char *more, struct series *series)
{
    char *ome =
        allocate_text("'multiscales': [{'axes': [%s], 'datasets': [{'path': '0'}]%s}]", axes, more);
    put_group(".", ome);
    free(ome);
    put_json("0/.zarray", "{'zarr_format': 2, 'shape': [2, 3, 4], 'chunks': [1, 1, 1], 'dtype': "
                          "'|u1', 'order': 'C'}");
    struct zarr_image image;
    *series = (struct series){ 0 };
    const int status =
        zarr_image_load(&store, "", &image) ? -1 : zarr_image_describe("store", &image, series);
    memcpy(series->size, image.array.shape, sizeof series->size);
    zarr_image_free(&image);
    return status;
}

#define SPACE(name) "{'name': '" name "', 'type': 'space'}"
#define ZYX SPACE("z") "," SPACE("y") "," SPACE("x")
#define SCALE(z) "'coordinateTransformations': [{'type': 'scale', 'scale': [" z ", 2, 2]}]"

static void axes_go_by_type_then_name_then_place(void **state)
{
    static const struct {
        const char *axes;
        int size[SERIES_AXES];
    } cases[] = {
        { ZYX, { 4, 3, 2, 1, 1 } },
        { SPACE("x") "," SPACE("Z") "," SPACE("y"), { 2, 4, 3, 1, 1 } },
        { SPACE("up") "," SPACE("x") "," SPACE("along"), { 4, 3, 2, 1, 1 } },
        { "{'name': 't'}, {'name': 'x'}, {'name': 'y'}", { 3, 4, 1, 2, 1 } },
        { "{'name': 'z', 'type': 'angle'}," SPACE("y") "," SPACE("x"), { 4, 3, 1, 1, 2 } },
    };
    (void)state;
    enter_store("s");
    struct series series;
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        assert_int_equal(describe(cases[i].axes, "", &series), 0);
        assert_memory_equal(series.size, cases[i].size, sizeof series.size);
    }
    assert_int_equal(describe("{'name': 'z', 'unit': 'micrometer'}," SPACE("y") "," SPACE("x"),
                              ", 'datasets': [{'path': '0', " SCALE("3") "}], " SCALE("0.5"),
                              &series),
                     0);
    assert_near(series.step[Z].value, 1.5, 0);
    assert_true(series.has_spacing);
    assert_true(describe(ZYX, ", " SCALE("0.5"), &series) == 0 && series.has_spacing);
    assert_true(describe(ZYX, ", " SCALE("1"), &series) == 0 && !series.has_spacing);
    assert_refused(describe("'z', 'y', 'x'", "", &series), "\"axes\"");
    assert_refused(describe("{'name': 't'}, {'name': 'c'}, {'name': 'x'}", "", &series),
                   "\"axes\"");
    assert_refused(describe(ZYX, ", 'datasets': [{'path': '0', " SCALE("1, 1") "}]", &series),
                   "coordinateTransformations");
    assert_refused(describe(ZYX, ", 'datasets': [{'path': '../s/0'}]", &series), "leads out");
    assert_refused(describe(ZYX, ", 'datasets': [{'path': '1'}]", &series), "1 is missing");
}

/* Of images, or else of the labels of `image`. */
static int list(const char *image, const char *wanted)
{
    struct zarr_list found;
    char text[256] = "";
    const int status =
        image ? zarr_list_labels(&store, image, &found) : zarr_list_images(&store, &found);
    for (size_t i = 0; i < found.count; i++)
        snprintf(text + strlen(text), sizeof text - strlen(text), "%s;", found.paths[i]);
    zarr_list_free(&found);
    return status == 0 ? strcmp(text, wanted) != 0 : -1;
}

static void images_and_labels_are_listed(void **state)
{
    static const char *const images[] = {
        "0", "1", "3", "A/1/0", "A/1/1", "B/2/f", "1/labels/a/b"
    };
    (void)state;
    enter_store("s");
    for (size_t i = 0; i < ARRAY_LEN(images); i++)
        put_group(images[i], "'multiscales': []");
    put_group("A/1", "'well': {'images': [{'path': '0'}, {'path': '1'}, {'path': './0/'}]}");
    put_group("B/2", "'well': {'images': [{'path': 'f'}]}");
    put_group("1/labels", "'labels': ['a/b']");
    put_group(".", "'bioformats2raw.layout': 3");
    assert_int_equal(list(NULL, "0;1;"), 0);
    put_group("OME", "'series': ['3', '0']");
    assert_int_equal(list(NULL, "3;0;"), 0);
    put_group(".",
              "'bioformats2raw.layout': 3, 'plate': {'wells': [{'path': 'A/1'}, {'path': 'B/2'}]}");
    assert_int_equal(list(NULL, "A/1/0;A/1/1;B/2/f;"), 0);
    assert_int_equal(list("1", "1/labels/a/b;") | list("0", ""), 0);
    put_group("B/2", "'well': {'images': [{'path': 'g'}]}");
    assert_refused(list(NULL, ""), "B/2/g is missing");
    put_group(".", "'plate': {'wells': [{'path': 'A/../..'}]}");
    assert_refused(list(NULL, ""), "leads out");
    put_group("1/labels", "'labels': ['.']");
    assert_refused(list("1", ""), "1/labels is damaged");
    put_group(".", "");
    assert_refused(list(NULL, ""), "no OME image");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(any_array_reads_back_in_any_memory),
        scratch_test(any_array_is_copied_in_any_memory),
        scratch_test(a_level_holds_the_means_of_blocks),
        scratch_test(streamed_levels_equal_those_made_afterwards),
        scratch_test(stored_bytes_follow_the_specification),
        scratch_test(chunks_are_decoded_few_times_in_little_memory),
        scratch_test(a_sliding_window_decodes_few_times),
        scratch_test(damaged_chunks_are_named),
        scratch_test(links_stay_in_the_store),
        scratch_test(bad_arrays_are_refused),
        scratch_test(fill_values_have_their_bits),
        scratch_test(an_image_keeps_its_steps_and_channels),
        scratch_test(axes_go_by_type_then_name_then_place),
        scratch_test(images_and_labels_are_listed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
