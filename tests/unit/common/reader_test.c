/* reader_test.c: any region of any layout, and files that are cut, damaged or not what they claim.
 */
#include "base/parallel.h"
#include "base/util.h"
#include "image/tiff/tiff_entries.h"
#include "tests/unit/tiff_sample.h"

#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/unit/scratch.h" /* last, since cmocka makes a macro of fail() */

enum { AMPLE = 1 << 26 };

static int read_random_region(void *reader, size_t turn)
{
    unsigned short seed[3] = { 7, turn, turn * 31 };
    const struct image_info *info = reader_info(reader);
    const size_t index = nrand48(seed) % info->page_count;
    const struct page *page = &info->pages[index];
    struct region region;
    region.x = nrand48(seed) % page->width;
    region.y = nrand48(seed) % page->height;
    region.width = 1 + nrand48(seed) % (page->width - region.x);
    region.height = 1 + nrand48(seed) % (page->height - region.y);
    return reads_sample_region(reader, index, region) ? 0 : -1;
}

static bool reads_on_threads(const char *path, size_t memory)
{
    struct reader *reader = reader_open(path, memory);
    const bool is_right =
        reader && parallel_for(16, 4, read_random_region, reader) == 0 && reads_sample(reader);
    reader_close(reader);
    return is_right;
}

static void threads_read_any_region_of_any_layout(void **state)
{
    (void)state;
    unsigned short seed[3] = { 1, 2, 3 };
    for (int turn = 0; turn < 200; turn++) {
        const struct tiff_sample sample = tiff_sample_draw(seed);
        tiff_sample_save("a.tif", sample);
        /* The small budget holds one tile, and sends most strips to temporary files. */
        const size_t small = sample.tile_side ? 2 * 32 * 32 * 32 : 2000;
        if (!reads_on_threads("a.tif", AMPLE) || !reads_on_threads("a.tif", small))
            fail_msg("turn %d", turn);
    }
}

static void wide_rows_and_large_pages_are_read(void **state)
{
    (void)state;
    struct tiff_sample sample = { 5000, 300, .type = SAMPLE_U16, .is_big_endian = true };
    tiff_sample_save("a.tif", sample);
    assert_true(reads_on_threads("a.tif", 0));
    sample.compression = COMPRESSION_ADOBE_DEFLATE;
    tiff_sample_save("a.tif", sample);
    assert_true(reads_on_threads("a.tif", 1 << 20));
}

static void save_png(const char *path, int width, int height)
{
    const struct page page = { width, height, 3, SAMPLE_U16, .is_rgb = true, .alpha = -1 };
    const struct writer_plan plan = {
        .path = path, .format = FORMAT_PNG, .pages = &page, .page_count = 1
    };
    assert_int_equal(write_sample(plan, height), 0);
}

static void a_png_past_the_budget_is_read_from_a_temporary_file(void **state)
{
    (void)state;
    save_png("a.png", 300, 400);
    assert_true(reads_on_threads("a.png", 1000));
}

enum outcome { REFUSED, RIGHT, WRONG };

/* A refusal must be one line. */
static enum outcome try_reading(const char *path, size_t pages, size_t memory, const char *cause)
{
    start_listening();
    struct reader *reader = reader_open(path, memory);
    const bool is_right =
        reader && reads_sample(reader) && reader_info(reader)->page_count == pages;
    reader_close(reader);
    const char *said = stop_listening();
    if (!*said)
        return is_right ? RIGHT : WRONG;
    if (is_right || !strstr(said, cause) || strchr(said, '\n')[1])
        fail_msg("said: %s", said);
    return REFUSED;
}

static void assert_every_cut_is_refused(const char *path, size_t pages)
{
    size_t bytes;
    char *data = load_file(path, &bytes);
    for (size_t kept = 0; kept < bytes; kept++) {
        save_file("cut", data, kept);
        if (try_reading("cut", pages, AMPLE, "; ") != REFUSED)
            fail_msg("%s cut to %zu of %zu bytes", path, kept, bytes);
    }
    free(data);
}

static void a_file_cut_anywhere_is_refused(void **state)
{
    (void)state;
    struct tiff_sample sample = { 9, 7, .pages = 3, .strip_rows = 2, .description = "some words" };
    tiff_sample_save("plain.tif", sample);
    assert_every_cut_is_refused("plain.tif", 3);
    sample.compression = COMPRESSION_LZW;
    sample.is_bigtiff = true;
    sample.tile_side = 16;
    tiff_sample_save("tiled.tif", sample);
    assert_every_cut_is_refused("tiled.tif", 3);
    save_png("a.png", 9, 7);
    assert_every_cut_is_refused("a.png", 1);
}

static void a_strip_past_the_budget_that_is_cut_after_opening_is_refused(void **state)
{
    (void)state;
    const struct tiff_sample sample = { 1000, 1000, .compression = COMPRESSION_LZW };
    tiff_sample_save("a.tif", sample);
    struct reader *reader = reader_open("a.tif", 1 << 16);
    assert_non_null(reader);
    assert_int_equal(truncate("a.tif", 1000), 0);
    start_listening();
    const bool is_read = reads_sample(reader);
    assert_non_null(strstr(stop_listening(), "truncated"));
    assert_false(is_read);
    reader_close(reader);
}

static void reverse_bits(TIFF *tiff, int page)
{
    (void)page;
    TIFFSetField(tiff, TIFFTAG_FILLORDER, FILLORDER_LSB2MSB);
}

static void reversed_bits_and_predicted_complex_samples_are_read(void **state)
{
    (void)state;
    for (int turn = 0; turn < 16; turn++) {
        tiff_sample_save("a.tif",
                         (struct tiff_sample){
                             90, 70, .type = turn & 1 ? SAMPLE_CI16 : SAMPLE_CF32,
                             .compression = turn & 2 ? COMPRESSION_LZW : COMPRESSION_ADOBE_DEFLATE,
                             .predictor = PREDICTOR_HORIZONTAL, .is_big_endian = turn & 4,
                             .add_tags = turn & 8 ? reverse_bits : NULL });
        if (!reads_on_threads("a.tif", AMPLE) || !reads_on_threads("a.tif", 1000))
            fail_msg("turn %d", turn);
    }
}

static void assert_no_flip_gives_wrong_pixels(const char *path, size_t first, size_t count)
{
    size_t bytes;
    char *data = load_file(path, &bytes);
    for (size_t i = first; i < MIN(first + count, bytes); i++) {
        data[i] ^= 1 << i % 7;
        save_file("flipped", data, bytes);
        data[i] ^= 1 << i % 7;
        if (try_reading("flipped", 1, i % 2 ? AMPLE : 100, "; ") == WRONG)
            fail_msg("%s with byte %zu flipped", path, i);
    }
    free(data);
}

static void damage_under_a_checksum_is_found(void **state)
{
    (void)state;
    save_png("a.png", 9, 7);
    assert_no_flip_gives_wrong_pixels("a.png", 0, 1000);
    tiff_sample_save("a.tif",
                     (struct tiff_sample){ 40, 30, .compression = COMPRESSION_ADOBE_DEFLATE });
    assert_no_flip_gives_wrong_pixels("a.tif", 8, 400);
}

/* Makes a tag of a little-endian file's first directory one LONG. With tag 0, sets the link. */
static void overwrite(const char *path, uint16_t tag, uint32_t value)
{
    struct file file = { .fd = open(path, O_RDWR), .name = path };
    struct tiff_entries entries = { 0 };
    uint8_t header[8];
    assert_int_equal(file_read_at(&file, header, sizeof header, 0), 0);
    const uint64_t directory = number_from_bytes(false, header + 4, 4);
    assert_int_equal(tiff_entries_load(&file, directory, &entries), 0);
    struct tiff_entry *entry = tiff_entry_find(&entries, tag);
    if (entry) {
        *entry = (struct tiff_entry){ tag, TIFF_LONG, .count = 1 };
        number_to_bytes(false, entry->value, 4, value);
    } else {
        entries.next = value ? value : directory;
    }
    assert_int_equal(tiff_entries_store(&file, directory, &entries), 0);
    free(entries.items);
    close(file.fd);
}

static void false_claims_are_refused(void **state)
{
    (void)state;
    static const struct {
        uint16_t tag;
        uint32_t value;
        const char *cause;
    } claims[] = {
        { TIFFTAG_IMAGEWIDTH, 2000000000, "past the limit" },
        { TIFFTAG_IMAGEWIDTH, 16000000, "damaged" },
        { TIFFTAG_IMAGELENGTH, 16000000, "damaged" },
        { TIFFTAG_IMAGELENGTH, 40, "missing" },
        { TIFFTAG_BITSPERSAMPLE, 64, "not supported" },
        { TIFFTAG_COMPRESSION, 33005, "cannot decode" },
        { 0, 0, "damaged" }, /* a directory that is its own next */
        { 0, 1 << 30, "truncated" },
    };
    for (size_t i = 0; i < 2 * ARRAY_LEN(claims); i++) {
        tiff_sample_save("a.tif", (struct tiff_sample){ 20, 20, .strip_rows = 5,
                                                        .compression = i % 2 * COMPRESSION_LZW });
        overwrite("a.tif", claims[i / 2].tag, claims[i / 2].value);
        if (try_reading("a.tif", 1, AMPLE, claims[i / 2].cause) != REFUSED)
            fail_msg("turn %zu", i);
    }
}

static void a_tile_past_the_budget_is_refused(void **state)
{
    (void)state;
    tiff_sample_save(
        "a.tif", (struct tiff_sample){ 20, 20, .tile_side = 64, .compression = COMPRESSION_LZW });
    assert_int_equal(try_reading("a.tif", 1, 1000, "raise --memory"), REFUSED);
}

static void define_tag(TIFF *tiff, uint32_t tag, TIFFDataType type)
{
    static char name[] = "private";
    const TIFFFieldInfo field = { tag, TIFF_VARIABLE2, TIFF_VARIABLE2, type, FIELD_CUSTOM, 1, 1,
                                  name };
    assert_int_equal(TIFFMergeFieldInfo(tiff, &field, 1), 0);
}

static void add_stk_planes(TIFF *tiff, int page)
{
    (void)page;
    define_tag(tiff, 33629, TIFF_LONG);
    TIFFSetField(tiff, 33629, 3, (uint32_t[3]){ 0 });
}

/* One directory, whose strip is moved to the end of the file and followed by further planes. */
static void save_with_one_directory(struct tiff_sample sample, size_t planes)
{
    tiff_sample_save("a.tif", sample);
    const struct page shape = { sample.width, sample.height, .channels = 1 };
    const size_t bytes = (size_t)shape.width * shape.height;
    const int fd = open("a.tif", O_WRONLY);
    overwrite("a.tif", TIFFTAG_STRIPOFFSETS, lseek(fd, 0, SEEK_END));
    for (size_t i = 0; i < planes; i++) {
        void *plane =
            tiff_sample_region(&shape, i, (struct region){ 0, 0, shape.width, shape.height });
        assert_int_equal(write(fd, plane, bytes), bytes);
        free(plane);
    }
    close(fd);
}

static void planes_without_directories_are_pages(void **state)
{
    (void)state;
    const struct tiff_sample samples[] = {
        { 6, 5, .description = "ImageJ=1.53t\nimages=3\nslices=3\n" },
        { 6, 5, .description = "{\"shape\": [3, 5, 6], \"truncated\": true}" },
        { 6, 5, .add_tags = add_stk_planes },
    };
    for (size_t i = 0; i < ARRAY_LEN(samples); i++) {
        save_with_one_directory(samples[i], 3);
        assert_holds_sample("a.tif", 3);
        save_with_one_directory(samples[i], 2);
        assert_int_equal(try_reading("a.tif", 3, AMPLE, "promises 3 planes"), REFUSED);
    }
}

static void add_nodata(TIFF *tiff, int page)
{
    (void)page;
    if (!TIFFFindField(tiff, 42113, TIFF_ANY))
        define_tag(tiff, 42113, TIFF_ASCII);
    if (TIFFFieldPassCount(TIFFFieldWithTag(tiff, 42113)))
        TIFFSetField(tiff, 42113, 4, "-99");
    else
        TIFFSetField(tiff, 42113, "-99");
}

static void an_absent_tile_holds_nodata(void **state)
{
    (void)state;
    static const enum sample_type types[] = { SAMPLE_I8,  SAMPLE_I16, SAMPLE_I32,
                                              SAMPLE_F16, SAMPLE_F32, SAMPLE_F64 };
    for (size_t i = 0; i < ARRAY_LEN(types); i++) {
        tiff_sample_save("a.tif", (struct tiff_sample){ 3, 2, .type = types[i], .tile_side = 16,
                                                        .compression = i % 2 * COMPRESSION_LZW,
                                                        .add_tags = add_nodata });
        overwrite("a.tif", TIFFTAG_TILEOFFSETS, 0);
        overwrite("a.tif", TIFFTAG_TILEBYTECOUNTS, 0);
        struct reader *reader = reader_open("a.tif", AMPLE);
        assert_non_null(reader);
        double samples[6];
        assert_int_equal(reader_read(reader, 0, (struct region){ 0, 0, 3, 2 }, samples), 0);
        for (size_t at = 0; at < ARRAY_LEN(samples); at++)
            assert_true(sample_value(samples, types[i], at) == -99);
        reader_close(reader);
    }
}

static void half_floats_have_their_values(void **state)
{
    (void)state;
    static const uint16_t bits[] = { 0x3c00, 0xc100, 0x7bff, 0x0001, 0x0400, 0xfc00, 0x7e00 };
    const double values[] = { 1, -2.5, 65504, 0x1p-24, 0x1p-14, -INFINITY };
    for (size_t i = 0; i < ARRAY_LEN(values); i++)
        assert_true(sample_value(bits, SAMPLE_F16, i) == values[i]);
    assert_true(isnan(sample_value(bits, SAMPLE_F16, ARRAY_LEN(values))));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(threads_read_any_region_of_any_layout),
        scratch_test(wide_rows_and_large_pages_are_read),
        scratch_test(a_png_past_the_budget_is_read_from_a_temporary_file),
        scratch_test(a_file_cut_anywhere_is_refused),
        scratch_test(a_strip_past_the_budget_that_is_cut_after_opening_is_refused),
        scratch_test(reversed_bits_and_predicted_complex_samples_are_read),
        scratch_test(damage_under_a_checksum_is_found),
        scratch_test(false_claims_are_refused),
        scratch_test(a_tile_past_the_budget_is_refused),
        scratch_test(planes_without_directories_are_pages),
        scratch_test(an_absent_tile_holds_nodata),
        cmocka_unit_test(half_floats_have_their_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
