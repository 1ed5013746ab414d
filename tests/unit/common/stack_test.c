/* stack_test.c: the axes that OME and ImageJ give to pages, and their metadata in an output. */
#include "b3d-compress/decode/loss_record.h"
#include "base/util.h"
#include "image/backend.h"
#include "image/tiff/ome.h"
#include "image/tiff/tiff_reader.h"
#include "tests/unit/tiff_sample.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/unit/scratch.h" /* last, since cmocka makes a macro of fail() */

#define OME(images) "<?xml version='1.0'?><!-- note --><OME UUID='urn:uuid:old'>" images "</OME>"
#define IMAGE(id, order, c, z, t, inside)                                                          \
    "<Image ID='" id "'><Pixels DimensionOrder='" order "' Type='uint8' SignificantBits='7' "      \
    "SizeC='" #c "' SizeZ='" #z "' SizeT='" #t "'>" inside "</Pixels></Image>"
#define RUN(attributes, file)                                                                      \
    "<TiffData " attributes "><UUID FileName='" file ".tif'>urn:uuid:" file "</UUID></TiffData>"

static void save_stack(const char *description, int pages)
{
    tiff_sample_save("old.tif",
                     (struct tiff_sample){ 3, 2, .pages = pages, .description = description });
}

/* `places` has four digits for each page: series, c, z and t. */
static void assert_places(const char *path, const char *places)
{
    struct reader *reader = reader_open(path, 0);
    assert_non_null(reader);
    const struct image_info *info = reader_info(reader);
    char found[256] = "";
    for (const struct page *page = info->pages; page < info->pages + info->page_count; page++)
        sprintf(strchr(found, 0), "%s%d%d%d%d", *found ? " " : "", page->series, page->c, page->z,
                page->t);
    assert_string_equal(found, places);
    assert_true(info->from_microscope);
    reader_close(reader);
}

static const char *description_of(const char *path)
{
    static char text[4096];
    const char *description = "";
    TIFFSetWarningHandler(NULL);
    TIFF *tiff = TIFFOpen(path, "r");
    TIFFGetField(tiff, TIFFTAG_IMAGEDESCRIPTION, &description);
    snprintf(text, sizeof text, "%s", description);
    TIFFClose(tiff);
    return text;
}

/* Copies old.tif with another sample type, and returns the copy's description. */
static const char *rewritten(const char *path)
{
    struct reader *source = reader_open("old.tif", 0);
    assert_non_null(source);
    struct page pages[16];
    for (size_t i = 0; i < reader_info(source)->page_count; i++) {
        pages[i] = reader_info(source)->pages[i];
        pages[i].type = SAMPLE_F32;
    }
    assert_int_equal(
        write_sample(
            (struct writer_plan){ .path = path, .source = source, .pages = pages, .history = "h" },
            2),
        0);
    reader_close(source);
    return description_of(path);
}

static void axes_are_read_and_survive(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        { "ImageJ=1.53t\nimages=4\nchannels=2\nframes=2\n", "0000 0100 0001 0101" },
        { "ImageJ=\nimages=4\nslices=4", "0000 0010 0020 0030" },
        { OME(IMAGE("a", "XYZCT", 2, 2, 1, "<TiffData/>")), "0000 0010 0100 0110" },
        { OME(IMAGE("a", "XYTZC", 1, 2, 2, "")), "0000 0001 0010 0011" },
        { OME(IMAGE("\xb5m", "XYCZT", 2, 2, 1, "<TiffData/>")), "0000 0100 0010 0110" },
        { OME(IMAGE("a", "XYZCT", 2, 2, 1,
                    "<TiffData IFD='3'/><TiffData IFD='0' FirstZ='1' PlaneCount='3'/>")),
          "0010 0100 0110 0000" },
        { OME(IMAGE("a", "XYZCT", 1, 2, 1, "<TiffData PlaneCount='2'/>")
                  IMAGE("b", "XYZCT", 2, 1, 1, RUN("IFD='2' PlaneCount='2'", "renamed"))),
          "0000 0010 1000 1100" },
        { "<o:OME xmlns:o='x'><o:Image><o:Pixels "
          "SizeC='4'><o:TiffData/></o:Pixels></o:Image></o:OME>",
          "0000 0100 0200 0300" },
    };
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        save_stack(cases[i][0], 4);
        assert_places("old.tif", cases[i][1]);
        rewritten("new.tif");
        assert_places("new.tif", cases[i][1]);
        assert_true(description_is_ome(rewritten("new.ome.tif")));
        assert_places("new.ome.tif", cases[i][1]);
    }
}

/* Writes four pages with no source. `places` is as for assert_places(). */
static void assert_created(const char *places, const char *expected)
{
    struct page pages[4];
    for (size_t i = 0; i < ARRAY_LEN(pages); i++, places += strlen("0000 "))
        pages[i] = (struct page){ 3,
                                  2,
                                  1,
                                  SAMPLE_U8,
                                  .alpha = -1,
                                  .series = places[0] - '0',
                                  .c = places[1] - '0',
                                  .z = places[2] - '0',
                                  .t = places[3] - '0' };
    const struct writer_plan plan = { .path = "new.OME.tf8",
                                      .pages = pages,
                                      .page_count = ARRAY_LEN(pages) };
    assert_int_equal(write_sample(plan, 2), 0);
    assert_places(plan.path, expected);
}

static void new_ome_has_the_order_of_the_pages(void **state)
{
    (void)state;
    static const char *const whole[] = { "0000 0010 0100 0110", "0000 0001 0010 0011",
                                         "0000 0001 0100 0101", "0000 0100 1000 1010" };
    for (size_t i = 0; i < ARRAY_LEN(whole); i++)
        assert_created(whole[i], whole[i]);
    assert_created("0100 0001 0101 0002", "0000 0001 0002 0003");
    assert_created("0000 0000 0000 0000", "0000 0001 0002 0003");
}

static void ome_describes_the_new_file(void **state)
{
    (void)state;
    save_stack(
        OME(IMAGE("a", "XYZCT", 1, 2, 1,
                  RUN("IFD='0'", "old") RUN("IFD='1' FirstZ='1'", "old")) "<Note>1 &lt; 2</Note>"),
        2);
    char *xml = strdup(rewritten("new.tif"));
    assert_non_null(strstr(xml, "Type=\"float\""));
    assert_non_null(strstr(xml, "FileName=\"new.tif\""));
    assert_non_null(strstr(xml, "<Note>1 &lt; 2</Note></OME>"));
    assert_null(strstr(xml, "SignificantBits"));
    assert_null(strstr(xml, "old"));
    char *uuid = strndup(strstr(xml, "urn:uuid:"), 45);
    assert_non_null(strstr(strstr(xml, "FileName"), uuid));
    assert_string_equal(rewritten("new.tif"), xml);
    assert_null(strstr(rewritten("other.tif"), uuid));
    assert_null(strstr(rewritten("<a&\xff>.tif"), "FileName"));
    assert_places("<a&\xff>.tif", "0000 0010");
    free(uuid);
    free(xml);
}

static void one_file_of_a_set_comes_to_stand_alone(void **state)
{
    (void)state;
    save_stack(OME("<Plate><ImageRef ID='sibling'/><ImageRef ID='b'/></Plate>" IMAGE(
                   "sibling", "XYZCT", 1, 1, 1, RUN("", "sibling1"))
                       IMAGE("b", "XYZCT", 2, 2, 1,
                             "<Channel Name='sibling'/><Channel Name='own'/>" RUN("PlaneCount='2'",
                                                                                  "sibling2")
                                 RUN("FirstC='1' PlaneCount='2'",
                                     "old") "<Plane TheC='0' Of='sibling'></Plane><Plane TheC='1' "
                                            "TheZ='1'/>")),
               2);
    assert_places("old.tif", "1100 1110");
    const char *xml = rewritten("new.tif");
    assert_null(strstr(xml, "sibling"));
    assert_non_null(strstr(xml, "<Plate><ImageRef ID='b'/></Plate>"));
    assert_non_null(strstr(xml, "SizeC=\"1\" SizeZ=\"2\" SizeT=\"1\"><Channel Name='own'/>"));
    assert_non_null(strstr(xml, "<Plane TheC=\"0\" TheZ=\"1\"/>"));
    assert_places("new.tif", "0000 0010");
}

/* Renames a file with this description, and reads the result as old.tif. NULL is for no change. */
static void assert_renamed(const char *xml, const char *old_name, const char *new_name,
                           const char *expected, const char *places)
{
    char *renamed;
    assert_int_equal(ome_rename(&(struct ome){ .xml = (char *)xml }, old_name, new_name, &renamed),
                     0);
    assert_string_equal(renamed ? renamed : "no change", expected ? expected : "no change");
    save_stack(renamed ? renamed : xml, 1);
    assert_places("old.tif", places);
    free(renamed);
}

static void renaming_changes_only_the_references_to_this_file(void **state)
{
    (void)state;
#define SET(root, inside)                                                                          \
    root IMAGE("a", "XYZCT", 2, 1, 1,                                                              \
               RUN("", "b") "<TiffData FirstC='1'>" inside "</TiffData>") "</OME>"
#define NAMED(name) "<UUID FileName=\"" name "\">urn:uuid:a</UUID>"
#define KNOWN "<OME UUID='urn:uuid:a'>"
#define LATIN1 "<!--\xb5-->" KNOWN
    const char *set = SET(KNOWN, NAMED("a.tif"));
    assert_renamed(set, "b.tif", "<\"\xc3\xa9&\n",
                   SET(KNOWN, NAMED("&lt;&quot;\xc3\xa9&amp;&#10;")), "0100");
    assert_renamed(set, NULL, "a.tif", NULL, "0100");
    assert_renamed(set, NULL, NULL, SET(KNOWN, ""), "0100");
    assert_renamed(set, NULL, "\xff.tif", SET(KNOWN, ""), "0100");
    assert_renamed(set, NULL, "\1.tif", SET(KNOWN, ""), "0100");
    assert_renamed(SET(LATIN1, NAMED("a.tif")), NULL, "\xe2\x82\xac", SET(LATIN1, NAMED("&#8364;")),
                   "0100");
    assert_renamed(SET("<OME>", NAMED("a.tif")), "a.tif", "old.tif", SET("<OME>", NAMED("old.tif")),
                   "0100");
    assert_renamed(SET("<OME>", NAMED("old.tif")), NULL, "new.tif", NULL, "0100");
    assert_renamed(
        "<OME>" IMAGE("a", "XYZCT", 1, 1, 1, "<TiffData>" NAMED("a.tif") "</TiffData>") "</OME>",
        NULL, "c.tif",
        "<OME>" IMAGE("a", "XYZCT", 1, 1, 1, "<TiffData>" NAMED("c.tif") "</TiffData>") "</OME>",
        "0000");
}

static void mark_first_as_thumbnail(TIFF *tiff, int page)
{
    TIFFSetField(tiff, TIFFTAG_SUBFILETYPE, page == 0 ? FILETYPE_REDUCEDIMAGE : 0);
}

static void directory_numbers_stay_true_around_a_thumbnail(void **state)
{
    (void)state;
    for (int i = 0; i < 2; i++) {
        tiff_sample_save("old.tif",
                         (struct tiff_sample){
                             3, 2, .pages = 3, .is_bigtiff = i, .is_big_endian = i,
                             .add_tags = mark_first_as_thumbnail,
                             .description = OME(IMAGE("a", "XYZCT", 2, 1, 1,
                                                      RUN("IFD='1' PlaneCount='2'", "old"))) });
        assert_non_null(strstr(rewritten("new.tif"), "IFD=\"0\""));
        assert_places("new.tif", "0000 0100");

        size_t before_bytes, after_bytes;
        char *before = load_file("old.tif", &before_bytes);
        const int fd = open("old.tif", O_RDWR);
        struct file file = { .fd = fd, .name = "old.tif" };
        assert_int_equal(b3d_record_loss(&file, "folder/lossy.tif", "old.tif.b3d", "the history"),
                         0);
        close(fd);
        char *after = load_file("old.tif", &after_bytes);
        size_t changed = 0; /* only in the description's count and offset */
        for (size_t at = 0; at < before_bytes; at++)
            changed += before[at] != after[at];
        assert_in_range(changed, 1, 4);
        assert_memory_equal(before, after, 16);
        assert_non_null(memmem(after, after_bytes, "the history", strlen("the history")));
        assert_non_null(strstr(description_of("old.tif"), "IFD='1'"));
        assert_non_null(strstr(description_of("old.tif"), "FileName=\"lossy.tif\""));
        assert_places("old.tif", "0000 0100");
        free(before);
        free(after);
    }
}

static void metadata_that_does_not_fit_is_not_passed_on(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        { "ImageJ=1.53t\nimages=2\nchannels=2\nunit=micron\n", "ImageJ=1.53t\nunit=micron\n" },
        { OME("<BinaryOnly MetadataFile='set.companion.ome'/>"), "" },
    };
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        save_stack(cases[i][0], 3);
        start_listening();
        const char *description = rewritten("new.tif");
        assert_non_null(strstr(stop_listening(), "plain stack"));
        assert_string_equal(description, cases[i][1]);
    }
    save_stack("<OME><Image>", 1);
    start_listening();
    const struct reader *reader = reader_open("old.tif", 0);
    assert_non_null(strstr(stop_listening(), "OME-XML is damaged"));
    assert_null(reader);
}

static const char *const *page_json;

static void add_json(TIFF *tiff, int page)
{
    static char name[] = "JSON";
    const TIFFFieldInfo field = { TAG_MICRO_MANAGER, TIFF_VARIABLE, TIFF_VARIABLE, TIFF_ASCII,
                                  FIELD_CUSTOM,      true,          false,         name };
    TIFFMergeFieldInfo(tiff, &field, 1);
    TIFFSetField(tiff, TAG_MICRO_MANAGER, page_json[page]);
}

#define AXES(members) "{\"ChannelIndex\":0,\"Axes\": {" members "}}"
#define INDICES(c, z, t, p)                                                                        \
    "{\"CameraChannelIndex\":7,\"ChannelIndex\":" #c ",\"SliceIndex\":" #z ",\"FrameIndex\":" #t   \
    ",\"PositionIndex\":" #p "}"

static void micro_managers_tags_place_what_nothing_else_does(void **state)
{
    (void)state;
    static const char *const cases[][4] = {
        { AXES("\"channel\":\"DAPI\",\"time\":2"), AXES("\"channel\":\"FITC\",\"time\":2"),
          AXES("\"channel\":\"DAPI\",\"time\":3"), "0002 0102 0003" },
        { AXES("\"z\":-1,\"row\":4"), AXES("\"row\":4,\"z\":1"), AXES("\"z\":0,\"row\":-5"),
          "0000 0020 1010" },
        { INDICES(1, 0, 0, 3), INDICES(0, 2, 1, 3), INDICES(1, 0, 0, 4), "0100 0021 1100" },
        { INDICES(0, 0, 0, 0), INDICES(0, 0, 0, 0), INDICES(0, 0, 0, 0), "0000 0001 0002" },
        { "{\"Axes\":{\"channel", "\"SliceIndex\"", "{}", "0000 0001 0002" },
    };
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        page_json = cases[i];
        tiff_sample_save("old.tif", (struct tiff_sample){ 3, 2, .pages = 3, .add_tags = add_json });
        assert_places("old.tif", cases[i][3]);
    }
}

static void add_green(TIFF *tiff, int page)
{
    (void)page;
    uint16_t dark[256] = { 0 }, ramp[256];
    for (int i = 0; i < 256; i++)
        ramp[i] = i * 257;
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_PALETTE);
    TIFFSetField(tiff, TIFFTAG_COLORMAP, dark, ramp, dark);
}

static void a_microscopes_lookup_table_leaves_the_intensities(void **state)
{
    (void)state;
    struct tiff_sample sample = { 3, 2, .pages = 2, .is_big_endian = true, .add_tags = add_green };
    tiff_sample_save("old.tif", sample);
    struct reader *source = reader_open("old.tif", 0);
    assert_int_equal(reader_info(source)->pages->channels, 3);
    reader_close(source);

    sample.description = "ImageJ=1.53t\nimages=2\n";
    tiff_sample_save("old.tif", sample);
    assert_holds_sample("old.tif", 2);
    source = reader_open("old.tif", 0);
    assert_int_equal(write_sample((struct writer_plan){ .path = "new.tif", .source = source }, 2),
                     0);
    reader_close(source);
    assert_holds_sample("new.tif", 2);
    TIFF *tiff = TIFFOpen("new.tif", "r");
    const uint16_t *red, *green, *blue;
    assert_true(TIFFReadDirectory(tiff));
    assert_true(TIFFGetField(tiff, TIFFTAG_COLORMAP, &red, &green, &blue));
    assert_true(red[200] == 0 && green[200] == 200 * 257);
    TIFFClose(tiff);
    rewritten("float.tif");
    assert_holds_sample("float.tif", 2);
}

static void band_names_tell_complex_pairs(void **state)
{
    (void)state;
    static const struct {
        const char *first, *second;
        bool is_pair;
    } cases[] = { { "i_VV", "q_VV", true },
                  { "I", "Q", true },
                  { "HH_real", "HH_imag", true },
                  { "i_VV", "q_VH", false },
                  { "Intensity", "Qntensity", false },
                  { "VV", "VH", false } };
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        char xml[256];
        snprintf(xml, sizeof xml,
                 "<GDALMetadata><Item sample='0' role='description'>%s</Item>"
                 "<Item sample='1' role='description'>%s</Item></GDALMetadata>",
                 cases[i].first, cases[i].second);
        assert_int_equal(gdal_names_iq_bands(xml, 2), cases[i].is_pair);
    }
}

static void name_band(const void *context, int band, char name[GDAL_LONGEST_TEXT + 1])
{
    snprintf(name, GDAL_LONGEST_TEXT + 1, "%s%d", (const char *)context, band);
}

static void gdal_loses_only_what_is_stale(void **state)
{
    (void)state;
    static const struct {
        const char *before, *after;
        bool keeps_bands, is_damaged;
    } cases[] = {
        { "<G><Item\nname='STATISTICS_A'>1</Item><Item name='a>'>\xb5</Item></G>",
          "<G><Item name='a>'>\xb5</Item></G>", .keeps_bands = true },
        { "<G><!--<Item sample='0'>--><Item sample='0'/><Item name=' sample='/></G>",
          "<G><!--<Item sample='0'>--><Item name=' sample='/></G>", .keeps_bands = false },
        { "<P><M><?xml version='1.0'?><a/></M><Histograms><b/></Histograms><MDI "
          "key='STATISTICS_A'/></P>",
          "<P><M><?xml version='1.0'?><a/></M></P>", .keeps_bands = true },
        { "<P><PAMRasterBand/><a>&</a></P>", "<P><a>&</a></P>", .is_damaged = true },
        { "<!DOCTYPE P [<!ENTITY a 'b'>]><P>&a;</P>", "<!DOCTYPE P [<!ENTITY a 'b'>]><P>&a;</P>",
          .is_damaged = true },
    };
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        struct field xml = { strdup(cases[i].before), strlen(cases[i].before) };
        start_listening();
        const int status = gdal_drop_stale("a", &xml, cases[i].keeps_bands, &(bool){ false });
        assert_int_equal(strstr(stop_listening(), "not well-formed") != NULL, cases[i].is_damaged);
        assert_int_equal(status, 0);
        assert_string_equal(xml.data, cases[i].after);
        assert_int_equal(xml.bytes, strlen(xml.data));
        free(xml.data);
    }
    struct metadata metadata = { .fields[FIELD_GDAL_XML] = { strdup("<G/>"), strlen("<G/>") } };
    assert_int_equal(gdal_name_bands("a", &metadata, 1, name_band, "<"), 0);
    assert_string_equal(
        metadata.fields[FIELD_GDAL_XML].data,
        "<G>  <Item name=\"DESCRIPTION\" sample=\"0\" role=\"description\">&lt;0</Item>\n</G>");
    metadata_free(&metadata);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(axes_are_read_and_survive),
        scratch_test(new_ome_has_the_order_of_the_pages),
        scratch_test(ome_describes_the_new_file),
        scratch_test(one_file_of_a_set_comes_to_stand_alone),
        scratch_test(renaming_changes_only_the_references_to_this_file),
        scratch_test(directory_numbers_stay_true_around_a_thumbnail),
        scratch_test(metadata_that_does_not_fit_is_not_passed_on),
        scratch_test(micro_managers_tags_place_what_nothing_else_does),
        scratch_test(a_microscopes_lookup_table_leaves_the_intensities),
        scratch_test(gdal_loses_only_what_is_stale),
        cmocka_unit_test(band_names_tell_complex_pairs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
