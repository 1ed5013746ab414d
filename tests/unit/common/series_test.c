/* series_test.c: sizes, steps, range and channel names, whatever the format calls them. */
#include "base/util.h"
#include "image/memory.h"
#include "image/metadata/metadata.h"
#include "tests/unit/tiff_sample.h"

#include <stdlib.h>
#include <string.h>

#include "tests/unit/scratch.h" /* last, since cmocka makes a macro of fail() */

#define MICRO "\xc2\xb5"

/* Closes the reader. Each series is its sizes, known steps, range and names. */
static void assert_series(struct reader *reader, const char *expected)
{
    assert_non_null(reader);
    const struct image_info *info = reader_info(reader);
    char *text;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    for (const struct series *series = info->series; series < info->series + info->series_count;
         series++) {
        for (int axis = 0; axis < SERIES_AXES; axis++)
            fprintf(out, "%c%d ", "xyztc"[axis], series -> size[axis]);
        for (int axis = 0; axis < SERIES_C; axis++)
            if (series->step[axis].unit)
                fprintf(out, "d%c=%g%s ", "xyzt"[axis], series -> step[axis].value,
                        series->step[axis].unit);
        fprintf(out, "%s%g..%g", series->is_on_map ? "map " : "", series->lowest, series->highest);
        for (size_t i = 0; i < series->name_count; i++)
            fprintf(out, " %s", series->channel_names[i] ? series->channel_names[i] : "-");
        fputs(";", out);
    }
    fclose(out);
    assert_string_equal(text, expected);
    free(text);
    reader_close(reader);
}

static void descriptions_fill_the_fields(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        { "some words", "x3 y2 z1 t4 c1 0..65535;" },
        { "ImageJ=1\nimages=4\nslices=2\nframes=2\nunit=micron\nyunit=nm\nspacing=-0.5\nfinterval="
          "3\ntunit=msec\n",
          "x3 y2 z2 t2 c1 dx=1" MICRO "m dy=1nm dz=0.5" MICRO "m dt=3ms 0..65535;" },
        { "ImageJ=1\nimages=4\nslices=4\nunit=pixel\n", "x3 y2 z4 t1 c1 0..65535;" },
        { "<OME><Image><Pixels SizeC='3' SignificantBits='12' PhysicalSizeX='0.1' "
          "PhysicalSizeY='90' "
          "PhysicalSizeYUnit='nm' TimeIncrement='2'><Channel Name='DAPI'/><Channel/><Channel "
          "Name='a&amp;b'/>"
          "<TiffData PlaneCount='3'/></Pixels></Image>"
          "<Image><Pixels PhysicalSizeZ='4'><TiffData IFD='3'/></Pixels></Image></OME>",
          "x3 y2 z1 t1 c3 dx=0.1" MICRO "m dy=90nm dt=2s 0..4095 DAPI - a&b;"
          "x3 y2 z1 t1 c1 dz=4" MICRO "m 0..65535;" },
    };
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        tiff_sample_save("a.tif", (struct tiff_sample){ 3, 2, .pages = 4, .type = SAMPLE_U16,
                                                        .description = cases[i][0] });
        assert_series(reader_open("a.tif", 0), cases[i][1]);
    }
}

static const struct page plain_page = { 3, 2, 2, SAMPLE_U8, .alpha = 1 };

static struct reader *written_with(const struct metadata *metadata, const char *path,
                                   enum image_format format)
{
    struct reader *source = reader_without_pixels("source", FORMAT_TIFF, &plain_page, 1, metadata);
    assert_int_equal(
        write_sample((struct writer_plan){ .path = path, .format = format, .source = source }, 2),
        0);
    reader_close(source);
    return reader_open(path, 1 << 20);
}

static void a_resolution_is_a_scale_unless_it_is_in_inches(void **state)
{
    (void)state;
    struct metadata metadata = { .resolution = { { 5000, 1 }, { 2500, 1 } },
                                 .resolution_unit = UNIT_CENTIMETRE };
    const char *scaled = "x3 y2 z1 t1 c1 dx=2" MICRO "m dy=4" MICRO "m 0..255;";
    assert_series(written_with(&metadata, "a.tif", FORMAT_TIFF), scaled);
    assert_series(written_with(&metadata, "a.png", FORMAT_PNG), scaled);
    metadata.resolution_unit = UNIT_INCH;
    assert_series(written_with(&metadata, "a.tif", FORMAT_TIFF), "x3 y2 z1 t1 c1 0..255;");
}

static void geotiff_gives_a_scale_on_the_map_and_band_names(void **state)
{
    (void)state;
    double scale[] = { 10, 20, 0 };
    uint16_t keys[] = { 1, 1, 0, 2, 1024, 0, 1, 1, 3076, 0, 1, 9001 };
    char xml[] =
        "<GDALMetadata><Item sample='1' role='description'>Sigma0_VH</Item></GDALMetadata>";
    const struct metadata metadata = { .fields = {
                                           [FIELD_GEO_SCALE] = { (char *)scale, sizeof scale },
                                           [FIELD_GEO_KEYS] = { (char *)keys, sizeof keys },
                                           [FIELD_GDAL_XML] = { xml, strlen(xml) } } };
    assert_series(written_with(&metadata, "a.tif", FORMAT_TIFF),
                  "x3 y2 z1 t1 c1 dx=10m dy=20m map 0..255 - Sigma0_VH;");
    keys[7] = 2; /* a geographic system */
    assert_series(written_with(&metadata, "a.tif", FORMAT_TIFF),
                  "x3 y2 z1 t1 c1 dx=10deg dy=20deg map 0..255 - Sigma0_VH;");
}

static void arrays_pass_through_memory_with_their_series(void **state)
{
    (void)state;
    const struct page pages[] = { { 2, 1, 1, SAMPLE_I8, .alpha = -1 },
                                  { 2, 2, 1, SAMPLE_U8, .alpha = -1, .has_mask = true, .series = 1,
                                    .z = 2 } };
    uint8_t samples[] = { 1, 2, 3, 4, 5, 6 }, written[sizeof samples], column[2];
    const uint8_t masks[] = { 9, 9, 9, 0, 9, 7 };
    struct writer *writer = memory_writer_open(pages, 2, written);
    assert_int_equal(writer_append(writer, samples, 1), 0);
    assert_int_equal(writer_append(writer, samples + 2, 2), 0);
    assert_int_equal(writer_finish(writer), 0);
    writer_close(writer);
    struct reader *reader = memory_reader_open("a", pages, 2, written, masks);
    assert_int_equal(reader_read(reader, 1, (struct region){ 1, 0, 1, 2 }, column), 0);
    assert_memory_equal(column, "\4\6", 2);
    assert_int_equal(reader_read_mask(reader, 1, (struct region){ 1, 0, 1, 2 }, column), 0);
    assert_memory_equal(column, "\0\7", 2);
    assert_series(reader, "x2 y1 z1 t1 c1 -128..127;x2 y2 z3 t1 c1 0..255;");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(descriptions_fill_the_fields),
        scratch_test(a_resolution_is_a_scale_unless_it_is_in_inches),
        scratch_test(geotiff_gives_a_scale_on_the_map_and_band_names),
        cmocka_unit_test(arrays_pass_through_memory_with_their_series),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
