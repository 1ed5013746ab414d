/* rescale_test.c: the metadata of a page that has grown from 100x50 to 200x150. */
#include "rescale.h"
#include "scratch.h"
#include "util.h"

#include <endian.h>
#include <libdeflate.h>
#include <string.h>

static struct metadata metadata;
static const char *dropped;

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
    const struct rescaling rescaling = { { 100, 50 }, { 200, 150 } };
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
        { FIELD_XMP, "<tiff:XResolution>720/10</tiff:XResolution><a exif:PixelYDimension=\"50\"/>",
          "<tiff:XResolution>1440/10</tiff:XResolution><a exif:PixelYDimension=\"150\"/>" },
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

/* A directory with XResolution, which points to one with PixelYDimension. */
#define EXIF(resolution, height)                                                                   \
    "MM\0*\0\0\0\10\0\2\x01\x1a\0\5\0\0\0\1\0\0\0\x22\x87\x69\0\4\0\0\0\1\0\0\0\x2a"               \
    "\0\0\0" resolution "\0\0\0\1\0\1\xa0\x03" height

static void exif_follows_and_may_be_cut_short(void **state)
{
    (void)state;
    static const char before[] = EXIF("\x48", "\0\3\0\0\0\1\0\x32\0\0");
    for (size_t bytes = 1; bytes < sizeof before; bytes++) {
        put(FIELD_EXIF, before, bytes);
        rescale();
    }
    assert_field(FIELD_EXIF, BYTES(EXIF("\x90", "\0\4\0\0\0\1\0\0\0\x96")));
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
        cmocka_unit_test_teardown(exif_follows_and_may_be_cut_short, forget),
        cmocka_unit_test_teardown(png_chunks_follow_with_new_checksums, forget),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
