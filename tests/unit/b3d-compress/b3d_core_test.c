/* b3d_core_test.c: the encoder and the decoder without the command line, on every device. */
#include "b3d-compress/core/host.h"
#include "b3d-compress/decode/compare.h"
#include "b3d-compress/decode/restore.h"
#include "b3d-compress/encode/archiver.h"
#include "b3d-compress/encode/presets.h"
#include "image/memory.h"
#include "tests/unit/devices.h"
#include "tests/unit/simulation.h"
#include "tests/unit/tiff_sample.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/unit/scratch.h"

static void archive_file(struct context *context, const char *path, const char *archive)
{
    const struct b3d_options options = { .preset = PRESET_DEFAULT, .recode = true };
    struct file output = { .fd = creat(archive, 0600), .name = archive };
    struct b3d_archiver archiver;
    assert_int_equal(b3d_archiver_open(&archiver, context, &options, path, path), 0);
    archiver.output = &output;
    assert_int_equal(b3d_archivers_write(&archiver, 1), 0);
    assert_int_equal(b3d_archiver_finish(&archiver), 0);
    b3d_archiver_close(&archiver);
    close(output.fd);
}

static void assert_last_page_extracts(struct context *context, const char *path)
{
    struct b3d_archive archive;
    assert_int_equal(b3d_archive_open(&archive, path, path, false), 0);
    const size_t last = archive.header.page_count - 1;
    const struct page *page = &archive.header.pages[last];
    void *want = tiff_sample_region(page, last, (struct region){ 0, 0, page->width, page->height });
    void *got = calloc(page->height, row_bytes(page));
    struct writer *writer = memory_writer_open(page, 1, got);
    assert_int_equal(b3d_extract_pages(context, &archive, (struct b3d_range){ last, last }, writer),
                     0);
    assert_memory_equal(got, want, page->height * row_bytes(page));
    writer_close(writer);
    free(got);
    free(want);
    b3d_archive_close(&archive);
}

static void any_layout_comes_back_into_memory(void **state)
{
    (void)state;
    struct device_set devices = { { open_test_device() }, .count = 1 };
    assert_non_null(devices.devices[0]);
    struct context context = { .devices = &devices, .memory = 64 << 20 };
    unsigned short seed[3] = { 1, 2, 3 };
    for (int i = 0; i < 20; i++) {
        unlink("a.tif");
        tiff_sample_save("a.tif", tiff_sample_draw(seed));
        archive_file(&context, "a.tif", "a.b3d");
        assert_last_page_extracts(&context, "a.b3d");

        struct b3d_archive archive;
        struct b3d_pixel_errors errors;
        assert_int_equal(b3d_archive_open(&archive, "a.b3d", "a.b3d", false), 0);
        assert_int_equal(b3d_compare_archive(&context, &archive, "a.tif", &errors), 0);
        assert_true(errors.are_known && errors.largest[0] == 0);
        b3d_archive_close(&archive);
    }
    context_release(&context);
    devices_close(&devices);
}

static uint8_t noisy_byte(size_t page, int x, int y, size_t byte)
{
    unsigned short seed[3] = { x * 7919, y * 10007, x ^ y ^ page };
    erand48(seed);
    const struct simulated_camera camera = { 2, 100, 1.5 };
    return (unsigned)simulated_pixel(seed, camera, 300 * simulated_scene(x, y)) >> byte % 2 * 8;
}

static void assert_host_gives_records(struct context *context, const char *path,
                                      const char *archive)
{
    const struct b3d_options options = { .preset = PRESET_DEFAULT, .recode = true };
    struct b3d_archiver archiver;
    assert_int_equal(b3d_archiver_open(&archiver, context, &options, path, path), 0);
    struct b3d_job job;
    b3d_host_job_open(&job);
    job.method = HOST_ENCODING;
    job.effort = b3d_preset_effort(PRESET_DEFAULT);
    assert_int_equal(b3d_chunker_next(&(struct chunker){ .source = &archiver.source }, &job), 1);
    const struct b3d_slot *slot = job.slots[0];
    assert_int_equal(b3d_job_reserve(&job, &job.samples, job.sample_bytes), 0);
    assert_int_equal(b3d_source_read(&archiver.source, &slot->chunk, bytes_of(&job, slot)), 0);
    assert_int_equal(b3d_encode_job(&job, false), 0);
    assert_false(slot->chunk.is_stored);
    size_t size;
    char *records = load_file(archive, &size);
    assert_non_null(memmem(records, size, body_of(&job, slot), b3d_body_bytes(&slot->chunk.head)));
    free(records);
    b3d_host_job_close(&job);
    b3d_archiver_close(&archiver);
}

static void every_target_of_the_host_writes_the_bytes_of_the_device(void **state)
{
    (void)state;
    static const char *const targets[] = { "portable", "avx2", "avx512" };
    static const struct tiff_sample samples[] = {
        { 531, 40, 1, 2, SAMPLE_U16, .content = noisy_byte },
        { 77, 90, 3, 1, SAMPLE_I16, .is_big_endian = true, .content = noisy_byte },
        { 256, 70, 2, 1, SAMPLE_U8, .content = noisy_byte }
    };
    struct device_set devices = { { open_test_device() }, .count = 1 };
    assert_non_null(devices.devices[0]);
    struct context context = { .devices = &devices, .memory = 64 << 20 };
    for (size_t i = 0; i < ARRAY_LEN(samples); i++) {
        unlink("a.tif");
        tiff_sample_save("a.tif", samples[i]);
        archive_file(&context, "a.tif", "a.b3d");
        for (size_t target = 0; target < ARRAY_LEN(targets); target++) {
            setenv("B3D_TARGET", targets[target], 1);
            assert_host_gives_records(&context, "a.tif", "a.b3d");
        }
    }
    context_release(&context);
    devices_close(&devices);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(any_layout_comes_back_into_memory),
        scratch_test(every_target_of_the_host_writes_the_bytes_of_the_device)
    };
    return run_kernel_tests(tests, NULL, NULL);
}
