/* libb3d_frame_test.c: frames of every type and shape, lossy frames, and frames that lie. */
#include "b3d-compress/encode/lossy/quantiser.h"
#include "b3d-compress/libb3d/b3d.h"
#include "b3d_forge.h"
#include "base/util.h"
#include "tests/reference/b3d_decode.h"
#include "tests/unit/simulation.h"

#include <stdlib.h>
#include <string.h>

#include "tests/unit/assertions.h"

struct frame {
    uint8_t *bytes;
    size_t size, sample_bytes;
};

static struct frame encode(const struct b3d_array *array, const void *samples, int threads)
{
    struct frame frame;
    size_t bound;
    assert_int_equal(b3d_frame_bound(array, &frame.sample_bytes, &bound), 0);
    frame.bytes = malloc(bound);
    assert_int_equal(b3d_frame_encode(array, samples, frame.bytes, bound, &frame.size, threads), 0);
    return frame;
}

/* Frees the frame. */
static void decode(struct frame frame, void *samples, int threads)
{
    assert_int_equal(
        b3d_frame_decode(frame.bytes, frame.size, samples, frame.sample_bytes, threads), 0);
    free(frame.bytes);
}

static size_t draw_array(struct b3d_array *array, unsigned short seed[3], size_t most_bytes)
{
    static const uint64_t sides[] = { 1, 2, 3, 4, 5, 17, 64, 100, 129, 256, 301, 17000 };
    size_t size;
    do {
        *array = (struct b3d_array){ .type = nrand48(seed) % (B3D_F64 + 1),
                                     .dimensions = 1 + (int)(nrand48(seed) % 5) };
        for (int i = 0; i < array->dimensions; i++)
            array->shape[i] = sides[nrand48(seed) % ARRAY_LEN(sides)];
    } while (b3d_frame_bound(array, &size, NULL) != 0 || size > most_bytes);
    return size;
}

static void any_array_gives_one_frame_and_comes_back(void **state)
{
    (void)state;
    static const char *const targets[] = { "portable", "avx2", "avx512" };
    unsigned short seed[3] = { 1, 2, 3 };
    for (int trial = 0; trial < 100; trial++) {
        struct b3d_array array, told;
        const bool is_large = trial % 20 == 0;
        size_t size;
        do
            size = draw_array(&array, seed, is_large ? 5 << 20 : 1 << 16);
        while (is_large && size < 2 << 20);
        uint8_t *memory = malloc(2 * size + 1), *samples = memory + 1, *got = samples + size;
        const int spread = trial % 7 ? 1 << trial % 5 : 256; /* from constant to stored */
        for (size_t i = 0; i < size; i++)
            samples[i] = i % 2 && spread < 256 ? 3 : nrand48(seed) % spread;
        const struct frame first = encode(&array, samples, 1);
        for (int i = 0; i < 3; i++) {
            setenv("B3D_TARGET", targets[i], 1);
            const struct frame frame = encode(&array, samples, 1 + i);
            assert_true(frame.size == first.size && !memcmp(frame.bytes, first.bytes, first.size));
            memset(got, 0xAA, size);
            decode(frame, got, 3 - i);
            assert_true(memcmp(got, samples, size) == 0);
        }
        assert_int_equal(b3d_frame_info(first.bytes, first.size, &told), 0);
        assert_true(told.type == array.type && told.dimensions == array.dimensions);
        assert_memory_equal(told.shape, array.shape, sizeof array.shape);
        if (!is_large) {
            uint8_t *plain = b3d_decode_frame(first.bytes, first.size, &size);
            assert_true(size == first.sample_bytes && memcmp(plain, samples, size) == 0);
            free(plain);
        }
        free(first.bytes);
        free(memory);
    }
}

static void an_empty_array_is_a_header(void **state)
{
    (void)state;
    const struct frame frame =
        encode(&(struct b3d_array){ B3D_U16, 2, .shape = { 0, 9 } }, NULL, 1);
    assert_true(frame.size < 20 && frame.sample_bytes == 0);
    decode(frame, NULL, 1);
}

/* Zarr and HDF5 decode a chunk, change a part, and encode it again. */
static void levels_keep_the_bound_and_stay_among_other_samples(void **state)
{
    (void)state;
    static const struct b3d_camera cameras[] = {
        { 2, 100, 9 }, { 0.3, 0, 0.5 }, { 40, 500, 1 }, { 8, -20.5, 400 }, { 0, 0, 25 }
    };
    static uint16_t values[VALUES], once[VALUES], twice[VALUES];
    for (size_t i = 0; i < VALUES; i++)
        values[i] = i;
    for (size_t trial = 0; trial < 8 * ARRAY_LEN(cameras); trial++) {
        struct b3d_array array = {
            B3D_U16 + trial % 2, 2, { 512, 128 }, 0.5 * (1 << trial / 2 % 4), cameras[trial / 8]
        };
        const enum sample_type type = trial % 2 ? SAMPLE_I16 : SAMPLE_U16;
        decode(encode(&array, values, 1), once, 1);
        size_t changed = 0;
        for (size_t i = 0; i < VALUES; i++) {
            const double value = sample_value(values, type, i);
            assert_near(sample_value(once, type, i), value,
                        b3d_quantiser_bound(&array.camera, array.step, value));
            changed += once[i] != values[i];
        }
        assert_true(changed > VALUES / 4);
        assert_true(once[0] == 0 && once[trial % 2 ? INT16_MAX : UINT16_MAX] ==
                                        values[trial % 2 ? INT16_MAX : UINT16_MAX]);
        array.shape[0] = 5;
        decode(encode(&array, once + 400, 1), twice, 1);
        assert_memory_equal(twice, once + 400, (size_t)5 * 128 * sizeof *once);
    }
}

static void unusable_arrays_are_refused(void **state)
{
    (void)state;
    static const struct b3d_array arrays[] = {
        { B3D_U16, .dimensions = 0 },
        { B3D_U16, .dimensions = B3D_MOST_DIMENSIONS + 1 },
        { B3D_F64 + 1, 1, .shape = { 1 } },
        { B3D_F32, 1, { 1 }, 1, { 1, 0, 1 } },
        { B3D_U16, 1, { 1 }, 1, { 0, 0, 0 } },
        { B3D_U16, 1, { 1 }, NAN, { 1, 0, 1 } },
        { B3D_U16, 1, { 1 }, 1, { 1, INFINITY, 1 } },
    };
    for (size_t i = 0; i < ARRAY_LEN(arrays); i++)
        assert_int_equal(b3d_frame_bound(&arrays[i], NULL, NULL), B3D_ERROR_ARGUMENT);
    const struct b3d_array huge = { B3D_U16, 3, .shape = { 1ULL << 32, 1ULL << 32, 2 } };
    assert_int_equal(b3d_frame_bound(&huge, NULL, NULL), B3D_ERROR_LIMIT);
}

static void damage_and_false_sizes_are_refused(void **state)
{
    (void)state;
    unsigned short seed[3] = { 7, 8, 9 };
    uint16_t samples[2 * 20 * 30], got[ARRAY_LEN(samples)];
    for (size_t i = 0; i < ARRAY_LEN(samples); i++)
        samples[i] = (uint16_t)random_poisson(seed, 20);
    struct b3d_array array = { B3D_U16, 3, .shape = { 2, 20, 30 } };
    const struct frame frame = encode(&array, samples, 1);
    uint8_t *bytes = frame.bytes;
    for (size_t i = 0; i < frame.size; i++) {
        assert_int_not_equal(b3d_frame_decode(bytes, i, got, sizeof got, 1), 0);
        bytes[i] ^= 1 << i % 8;
        assert_int_not_equal(b3d_frame_decode(bytes, frame.size, got, sizeof got, 1), 0);
        bytes[i] ^= 1 << i % 8;
    }
    size_t size;
    assert_int_equal(b3d_frame_decode(bytes, frame.size, got, sizeof got - 1, 1), B3D_ERROR_SPACE);
    assert_int_equal(b3d_frame_encode(&array, samples, got, frame.size - 1, &size, 1),
                     B3D_ERROR_SPACE);

    enum { VERSION = 4, FIRST_SIDE = 8 };
    bytes[FIRST_SIDE] = 127;
    mend_frame_header(bytes, frame.size);
    assert_int_equal(b3d_frame_info(bytes, frame.size, &array), B3D_ERROR_DAMAGED);
    bytes[VERSION]++;
    assert_int_equal(b3d_frame_info(bytes, frame.size, &array), B3D_ERROR_VERSION);
    assert_int_equal(b3d_frame_info(samples, sizeof samples, &array), B3D_ERROR_FORMAT);
    free(bytes);

    /* One side of 2^42. */
    uint8_t claim[] = { 0x89, 'B', '3', 'F', 1, 1, 0, 1, 128, 128,
                        128,  128, 128, 128, 1, 0, 0, 0, 0,   0 };
    mend_frame_header(claim, sizeof claim);
    assert_int_equal(b3d_frame_info(claim, sizeof claim, &array), B3D_ERROR_LIMIT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_array_gives_one_frame_and_comes_back),
        cmocka_unit_test(an_empty_array_is_a_header),
        cmocka_unit_test(levels_keep_the_bound_and_stay_among_other_samples),
        cmocka_unit_test(unusable_arrays_are_refused),
        cmocka_unit_test(damage_and_false_sizes_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
