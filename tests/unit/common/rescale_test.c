/* rescale_test.c: the metadata of a page that has grown from 100x50 to 200x150. */
#include "image/metadata/exif.h"

#include "base/util.h"
#include "tests/unit/scratch.h"

#include <endian.h>
#include <libdeflate.h>
#include <string.h>
#include <tiff.h>

static struct metadata metadata;
static const char *dropped;
static struct file input = { .name = "in", .is_quiet = true };

static int forget(void **state)
{
    (void)state;
    metadata_free(&metadata);
    metadata = (struct metadata){ 0 };
    dropped = NULL;
    return 0;
}

static void put(enum field_id id, const void *data, size_t bytes)
{
    metadata_drop(&metadata, id);
    assert_int_equal(metadata_append("in", &metadata, id, data, bytes), 0);
}

static void rescale(void)
{
    const struct rescaling rescaling = { { 100, 50 }, { 200, 150 }, .is_rgb = false };
    assert_int_equal(metadata_rescale("in", &metadata, &rescaling, &dropped), 0);
}

static void assert_field(enum field_id id, const void *data, size_t bytes)
{
    assert_int_equal(metadata.fields[id].bytes, bytes);
    assert_memory_equal(metadata.fields[id].data, data, bytes);
}

static void resolution_grows_and_imagej_s_is_implied(void **state)
{
    (void)state;
    const char *description = "ImageJ=1.54\nunit=micron\n";
    put(FIELD_DESCRIPTION, description, strlen(description));
    rescale();
    rescale();
    assert_true(fraction_value(metadata.resolution[0]) == 4);
    assert_true(fraction_value(metadata.resolution[1]) == 9);
}

/* With PixelIsPoint, raster coordinate 0 is the centre of the first pixel, not its corner. */
static void map_positions_stay(void **state)
{
    (void)state;
    for (int is_point = 0; is_point <= 1; is_point++) {
        const uint16_t keys[] = { 1, 1, 0, 1, 1025, 0, 1, 1 + is_point };
        const double scale[] = { 6, 6, 0 }, tie[] = { 10, 20, 0, 500, 900, 0 };
        const double matrix[16] = { 6, 3, 0, 500, 2, -6, 0, 900, [15] = 1 };
        const double rpc[92] = { [2] = 24.5, 49.5, [7] = 25, 50 };
        put(FIELD_GEO_KEYS, keys, sizeof keys);
        put(FIELD_GEO_SCALE, scale, sizeof scale);
        put(FIELD_GEO_TIE_POINTS, tie, sizeof tie);
        put(FIELD_GEO_MATRIX, matrix, sizeof matrix);
        put(FIELD_GEO_RPC, rpc, sizeof rpc);
        rescale();
        const double new_scale[] = { 3, 2, 0 },
                     new_tie[] = { 20 + 0.5 * is_point, 60 + is_point, 0, 500, 900, 0 };
        const double new_matrix[16] = {
            3, 1, 0, 500 - 2.5 * is_point, 1, -2, 0, 900 + 1.5 * is_point, [15] = 1
        };
        const double new_rpc[92] = { [2] = 74.5, 99.5, [7] = 75, 100 };
        assert_field(FIELD_GEO_SCALE, new_scale, sizeof scale);
        assert_field(FIELD_GEO_TIE_POINTS, new_tie, sizeof tie);
        assert_field(FIELD_GEO_MATRIX, new_matrix, sizeof matrix);
        assert_field(FIELD_GEO_RPC, new_rpc, sizeof rpc);
    }
}

static void numbers_in_text_follow(void **state)
{
    (void)state;
    static const struct {
        enum field_id id;
        const char *before, *after;
    } texts[] = {
        { FIELD_DESCRIPTION, "ImageJ=1\nxorigin=1.5\nyorigin=4\n",
          "ImageJ=1\nxorigin=3\nyorigin=12\n" },
        { FIELD_DESCRIPTION, "{\"shape\": [50, 100, 50, 100]}",
          "{\"shape\": [50, 100, 150, 200]}" },
        { FIELD_DESCRIPTION, "<prop id=\"spatial-calibration-y\" type=\"float\" value=\"0.75\"/>",
          "<prop id=\"spatial-calibration-y\" type=\"float\" value=\"0.25\"/>" },
        { FIELD_MICRO_MANAGER, "{\"Width\":100,\"Height\": 50,\"PixelSizeUm\":0.13}",
          "{\"Width\":200,\"Height\": 150,\"PixelSizeUm\":0.065}" },
        { FIELD_FEI_SEM, "[Scan]\r\nPixelWidth=3e-009\r\nPixelHeight=3e-009\r\n",
          "[Scan]\r\nPixelWidth=1.5e-09\r\nPixelHeight=1e-09\r\n" },
        { FIELD_XMP,
          "<r><tiff:XResolution>720/10</tiff:XResolution><a exif:PixelYDimension=\"50\"/></r>",
          "<r><tiff:XResolution>1440/10</tiff:XResolution><a exif:PixelYDimension=\"150\"/></r>" },
    };
    for (size_t i = 0; i < ARRAY_LEN(texts); i++) {
        put(texts[i].id, texts[i].before, strlen(texts[i].before));
        rescale();
        assert_string_equal(metadata.fields[texts[i].id].data, texts[i].after);
    }
    assert_null(dropped);
}

#define BYTES(text) text, sizeof(text) - 1

static void imagej_loses_its_outlines_and_keeps_its_labels(void **state)
{
    (void)state;
    put(FIELD_IMAGEJ_SIZES, (const uint32_t[]){ 20, 3, 2 }, 3 * sizeof(uint32_t));
    put(FIELD_IMAGEJ_BLOCKS, BYTES("IJIJroi \0\0\0\1labl\0\0\0\1rrrLL"));
    rescale();
    assert_field(FIELD_IMAGEJ_SIZES, (const uint32_t[]){ 12, 2 }, 2 * sizeof(uint32_t));
    assert_field(FIELD_IMAGEJ_BLOCKS, BYTES("IJIJlabl\0\0\0\1LL"));
    assert_non_null(dropped);
}

enum { EXIF_BYTES = 108, EXIF_HEIGHT = 84, EXIF_SUBJECT = 96 };

/* Orientation 6, one fraction of 600/2 for both resolutions, and a directory with PixelYDimension
 * and SubjectLocation. */
static void make_exif(uint8_t exif[EXIF_BYTES], bool is_big, int unit)
{
    const uint32_t entries[][4] = {
        { TIFFTAG_ORIENTATION, TIFF_SHORT, 1, 6 },
        { TIFFTAG_XRESOLUTION, TIFF_RATIONAL, 1, 100 },
        { TIFFTAG_YRESOLUTION, TIFF_RATIONAL, 1, 100 },
        { TIFFTAG_RESOLUTIONUNIT, TIFF_SHORT, 1, unit },
        { TIFFTAG_EXIFIFD, TIFF_LONG, 1, 74 },
        { EXIFTAG_PIXELYDIMENSION, TIFF_SHORT, 1, 50 },
        { EXIFTAG_SUBJECTLOCATION, TIFF_SHORT, 2, 7 },
    };
    memset(exif, 0, EXIF_BYTES);
    uint8_t *at = mempcpy(exif, is_big ? "MM\0*" : "II*\0", 4);
    at = number_to_bytes(is_big, number_to_bytes(is_big, at, 4, 8), 2, 5);
    for (size_t i = 0; i < ARRAY_LEN(entries); i++, at += 4) {
        if (i == 5)
            at = number_to_bytes(is_big, at + 4, 2, 2);
        for (int part = 0; part < 3; part++)
            at = number_to_bytes(is_big, at, part < 2 ? 2 : 4, entries[i][part]);
        number_to_bytes(is_big, at, entries[i][1] == TIFF_SHORT ? 2 : 4, entries[i][3]);
    }
    number_to_bytes(is_big, exif + EXIF_SUBJECT + 2, 2, 9);
    number_to_bytes(is_big, number_to_bytes(is_big, at, 4, 600), 4, 2);
}

static void assert_resolution(double x, double y, int unit)
{
    assert_true(fraction_value(metadata.resolution[0]) == x);
    assert_true(fraction_value(metadata.resolution[1]) == y);
    assert_int_equal(metadata.resolution_unit, unit);
}

static void exif_gives_a_resolution_and_follows(void **state)
{
    for (int is_big = 0; is_big <= 1; is_big++)
        for (int unit = UNIT_INCH; unit <= UNIT_CENTIMETRE; unit++, forget(state)) {
            uint8_t exif[EXIF_BYTES];
            make_exif(exif, is_big, unit);
            assert_int_equal(exif_keep(&input, &metadata, exif, sizeof exif), 0);
            exif_take_appearance(&metadata);
            assert_resolution(300, 300, unit);
            assert_int_equal(metadata.orientation, 6);
            rescale();
            assert_resolution(600, 900, unit);
            metadata.resolution[0] = (struct fraction){ 0 };
            exif_take_appearance(&metadata);
            assert_resolution(600, 900, unit);
            const uint8_t *after = (const uint8_t *)metadata.fields[FIELD_EXIF].data;
            assert_int_equal(number_from_bytes(is_big, after + EXIF_HEIGHT, 4), 150);
            assert_int_equal(number_from_bytes(is_big, after + EXIF_SUBJECT, 2), 14);
            assert_int_equal(number_from_bytes(is_big, after + EXIF_SUBJECT + 2, 2), 27);
        }
}

static void exif_replaces_no_resolution_that_says_something(void **state)
{
    (void)state;
    static const struct {
        uint32_t x, y;
        int unit, exif_unit;
        bool is_replaced;
    } cases[] = { { 1, 1, UNIT_NONE, UNIT_INCH, true },
                  { 0, 0, UNIT_INCH, UNIT_INCH, true },
                  { 2, 1, UNIT_NONE, UNIT_INCH, false },
                  { 96, 96, UNIT_INCH, UNIT_INCH, false },
                  { 1, 1, UNIT_NONE, 5, false } };
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        uint8_t exif[EXIF_BYTES];
        make_exif(exif, true, cases[i].exif_unit);
        put(FIELD_EXIF, exif, sizeof exif);
        metadata.resolution[0] = (struct fraction){ cases[i].x, 1 };
        metadata.resolution[1] = (struct fraction){ cases[i].y, 1 };
        metadata.resolution_unit = cases[i].unit;
        exif_take_appearance(&metadata);
        if (cases[i].is_replaced)
            assert_resolution(300, 300, UNIT_INCH);
        else
            assert_resolution(cases[i].x, cases[i].y, cases[i].unit);
    }
}

static void exif_may_be_cut_short_or_damaged(void **state)
{
    uint8_t exif[EXIF_BYTES];
    make_exif(exif, false, UNIT_INCH);
    for (size_t bytes = 0; bytes < sizeof exif; bytes++, forget(state)) {
        assert_int_equal(exif_keep(&input, &metadata, exif, bytes), 0);
        exif_take_appearance(&metadata);
        rescale();
        assert_false(metadata_has_resolution(&metadata));
    }
    for (size_t at = 0; at < sizeof exif; at++)
        for (int value = 0; value <= UINT8_MAX; value++, forget(state)) {
            make_exif(exif, value % 2, UNIT_INCH);
            exif[at] = (uint8_t)value;
            put(FIELD_EXIF, exif, sizeof exif);
            exif_take_appearance(&metadata);
            rescale();
            assert_in_range(metadata.orientation, 0, LAST_ORIENTATION);
            assert_in_range(metadata.resolution_unit, 0, UNIT_CENTIMETRE);
            assert_memory_equal(metadata.fields[FIELD_EXIF].data, exif, 8);
        }
}

static void png_chunks_follow_with_new_checksums(void **state)
{
    (void)state;
    put(FIELD_PNG_CHUNKS,
        BYTES("\0\0\0\x09pHYs\0\0\0\x10\0\0\0\x10\1crc!\0\0\0\4sCAL\0013\0003crc!"));
    rescale();
    const uint8_t *chunks = (const uint8_t *)metadata.fields[FIELD_PNG_CHUNKS].data;
    assert_int_equal(metadata.fields[FIELD_PNG_CHUNKS].bytes, 21 + 18);
    assert_memory_equal(chunks, "\0\0\0\x09pHYs\0\0\0\x20\0\0\0\x30\1", 17);
    assert_memory_equal(chunks + 21, "\0\0\0\6sCAL\0011.5\0001", 14);
    uint32_t crc;
    memcpy(&crc, chunks + 35, sizeof crc);
    assert_int_equal(be32toh(crc), libdeflate_crc32(0, chunks + 25, 10));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(resolution_grows_and_imagej_s_is_implied, forget),
        cmocka_unit_test_teardown(map_positions_stay, forget),
        cmocka_unit_test_teardown(numbers_in_text_follow, forget),
        cmocka_unit_test_teardown(imagej_loses_its_outlines_and_keeps_its_labels, forget),
        cmocka_unit_test_teardown(exif_gives_a_resolution_and_follows, forget),
        cmocka_unit_test_teardown(exif_replaces_no_resolution_that_says_something, forget),
        cmocka_unit_test_teardown(exif_may_be_cut_short_or_damaged, forget),
        cmocka_unit_test_teardown(png_chunks_follow_with_new_checksums, forget),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
