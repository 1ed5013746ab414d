/* writer_test.c: what the writer writes reads back, with the metadata of its source. */
#include "b3d-compress/core/storage.h"
#include "image/backend.h"
#include "image/tiff/tiff_reader.h"
#include "tests/unit/tiff_sample.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tests/unit/scratch.h" /* last, since cmocka makes a macro of fail() */

enum { AMPLE = 1 << 26 };

static int recode(const char *from, const char *to, enum compression compression, int step)
{
    struct reader *source = reader_open(from, AMPLE);
    assert_non_null(source);
    const struct writer_plan plan = { .path = to,
                                      .format = strstr(to, ".png") ? FORMAT_PNG : FORMAT_TIFF,
                                      .compression = compression,
                                      .source = source,
                                      .history = "tool 1.0 \xc2\xb5" };
    const int status = write_sample(plan, step);
    reader_close(source);
    return status;
}

static void assert_same_bytes(const char *one, const char *other)
{
    size_t bytes, other_bytes;
    char *data = load_file(one, &bytes), *other_data = load_file(other, &other_bytes);
    assert_int_equal(bytes, other_bytes);
    assert_int_equal(memcmp(data, other_data, bytes), 0);
    free(data);
    free(other_data);
}

static void any_layout_is_written_like_its_source(void **state)
{
    (void)state;
    unsigned short seed[3] = { 4, 5, 6 };
    for (int turn = 0; turn < 200; turn++) {
        const struct tiff_sample sample = tiff_sample_draw(seed);
        const enum compression compression = turn % 2 ? COMPRESS_LIKE_INPUT : turn / 2 % 4;
        tiff_sample_save("a.tif", sample);
        assert_int_equal(recode("a.tif", "b.tif", compression, 1 + nrand48(seed) % 40), 0);
        assert_holds_sample("b.tif", sample.pages);

        struct reader *copy = reader_open("b.tif", AMPLE);
        const struct tiff_layout *layout = tiff_reader_of(copy)->layouts;
        assert_false(tiff_reader_of(copy)->is_bigtiff);
        assert_int_equal(tiff_reader_of(copy)->is_big_endian, sample.is_big_endian);
        assert_int_equal(layout->page.type, sample.type);
        assert_int_equal(layout->page.alpha, sample.channels % 2 ? -1 : sample.channels - 1);
        assert_int_equal(layout->planes, sample.is_planar ? sample.channels : 1);
        if (compression == COMPRESS_LIKE_INPUT) {
            assert_int_equal(layout->compression, sample.compression);
            assert_int_equal(layout->predictor, MAX(PREDICTOR_NONE, sample.predictor));
        }
        reader_close(copy);
    }
}

static void bytes_do_not_depend_on_how_rows_are_appended(void **state)
{
    (void)state;
    tiff_sample_save("a.tif",
                     (struct tiff_sample){ 1001, 900, 3, .type = SAMPLE_U16, .is_planar = true });
    static const char *const names[][2] = { { "b.tif", "c.tif" }, { "b.png", "c.png" } };
    for (int i = 0; i < 3; i++) {
        const enum compression compression = i ? COMPRESS_DEFLATE : COMPRESS_NONE;
        assert_int_equal(recode("a.tif", names[i / 2][0], compression, 900), 0);
        assert_int_equal(recode("a.tif", names[i / 2][1], compression, 37), 0);
        assert_same_bytes(names[i / 2][0], names[i / 2][1]);
        assert_holds_sample(names[i / 2][0], 1);
    }
}

static void many_threads_write_to_tmpfs(void **state)
{
    (void)state;
    for (int i = 0; i < 2; i++) {
        tiff_sample_save("a.tif", (struct tiff_sample){ 2001, 2003, 1 + i, .type = SAMPLE_U16,
                                                        .is_planar = i, .is_big_endian = i });
        struct reader *source = reader_open("a.tif", 0);
        const struct page *page = reader_info(source)->pages;
        const int fd = memfd_create("output", 0);
        struct writer *writer = writer_open(
            &(struct writer_plan){ .fd = fd, .name = "output", .source = source, .pages = page });
        assert_non_null(writer);
        writer->threads = 16;
        void *samples = tiff_sample_region(page, 0, (struct region){ 0, 0, 2001, 2003 });
        assert_int_equal(writer_append(writer, samples, page->height), 0);
        assert_int_equal(writer_finish(writer), 0);
        writer_close(writer);
        reader_close(source);
        free(samples);
        struct reader *reader = reader_open_fd(fd, "output", 0, 0);
        assert_true(reader && reads_sample(reader));
        reader_close(reader);
        close(fd);
    }
}

/* The larger ones have several strips, whose deflate streams end on all sorts of bits. */
static void png_of_any_shape_reads_back(void **state)
{
    (void)state;
    unsigned short seed[3] = { 7, 8, 9 };
    for (int turn = 0; turn < 48; turn++) {
        const int channels = 1 + turn % 4, longest = turn < 32 ? 20 : 900;
        struct page page = { .channels = channels,
                             .type = turn / 4 % 2 ? SAMPLE_U16 : SAMPLE_U8,
                             .alpha = channels % 2 ? -1 : channels - 1 };
        page.width = 1 + nrand48(seed) % longest;
        page.height = 1 + nrand48(seed) % longest;
        const struct writer_plan plan = {
            .path = "a.png", .format = FORMAT_PNG, .pages = &page, .page_count = 1
        };
        assert_int_equal(write_sample(plan, 50), 0);
        assert_holds_sample("a.png", 1);
    }
}

static void more_pages_than_16_bits_count_read_back(void **state)
{
    (void)state;
    enum { PAGES = 66000 };
    struct page *pages = calloc(PAGES, sizeof *pages);
    for (size_t i = 0; i < PAGES; i++)
        pages[i] = (struct page){ 2, 2, 1, SAMPLE_U8, .alpha = -1 };
    assert_int_equal(
        write_sample((struct writer_plan){ .path = "a.tif", .pages = pages, .page_count = PAGES },
                     2),
        0);
    free(pages);
    assert_holds_sample("a.tif", PAGES);
}

static void add_general_tags(TIFF *tiff, int page)
{
    (void)page;
    TIFFSetField(tiff, TIFFTAG_XRESOLUTION, 300.0);
    TIFFSetField(tiff, TIFFTAG_YRESOLUTION, 127.0);
    TIFFSetField(tiff, TIFFTAG_ORIENTATION, ORIENTATION_RIGHTTOP);
    TIFFSetField(tiff, TIFFTAG_SOFTWARE, "camera");
    TIFFSetField(tiff, TIFFTAG_ARTIST, "Latin-1 \xe9");
    TIFFSetField(tiff, TIFFTAG_COPYRIGHT, "UTF-8 \xc3\xa9");
    TIFFSetField(tiff, TIFFTAG_XMLPACKET, 4, "<x/>");
}

static void metadata_passes_from_tiff_to_png_and_back(void **state)
{
    (void)state;
    tiff_sample_save("a.tif", (struct tiff_sample){ 4, 4, .description = "two\nlines",
                                                    .add_tags = add_general_tags });
    assert_int_equal(recode("a.tif", "b.png", COMPRESS_LIKE_INPUT, 4), 0);
    assert_int_equal(recode("b.png", "c.png", COMPRESS_LIKE_INPUT, 4), 0);
    assert_int_equal(recode("c.png", "d.tif", COMPRESS_LIKE_INPUT, 4), 0);
    struct reader *reader = reader_open("d.tif", AMPLE);
    struct metadata metadata;
    assert_int_equal(reader_metadata(reader, 0, &metadata), 0);
    assert_int_equal(metadata.orientation, ORIENTATION_RIGHTTOP);
    assert_int_equal(metadata.resolution_unit, UNIT_CENTIMETRE);
    assert_true(fraction_value(metadata.resolution[0]) == 118.11); /* which no float holds */
    assert_true(fraction_value(metadata.resolution[1]) == 50);
    assert_string_equal(metadata.fields[FIELD_DESCRIPTION].data, "two\nlines");
    assert_string_equal(metadata.fields[FIELD_SOFTWARE].data, "camera");
    assert_string_equal(metadata.fields[FIELD_ARTIST].data, "Latin-1 \xe9");
    assert_string_equal(metadata.fields[FIELD_COPYRIGHT].data, "UTF-8 \xc3\xa9");
    assert_string_equal(metadata.fields[FIELD_XMP].data, "<x/>");
    assert_string_equal(metadata.fields[FIELD_HISTORY].data,
                        "tool 1.0 \xc2\xb5\ntool 1.0 \xc2\xb5\ntool 1.0 \xc2\xb5");
    metadata_free(&metadata);
    reader_close(reader);
}

static void a_full_disk_gives_one_line(void **state)
{
    (void)state;
    tiff_sample_save("a.tif", (struct tiff_sample){ 40, 40, .channels = 1 });
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    for (int i = 0; i < 3; i++) {
        const char *name = i < 2 ? "b.tif" : "b.png";
        const enum compression compression = i ? COMPRESS_DEFLATE : COMPRESS_NONE;
        size_t bytes;
        assert_int_equal(recode("a.tif", name, compression, 40), 0);
        free(load_file(name, &bytes));
        for (size_t room = bytes - 1; room < bytes; room -= 41) {
            start_listening();
            setrlimit(RLIMIT_FSIZE, &(struct rlimit){ room, usual.rlim_max });
            const int status = recode("a.tif", name, compression, 40);
            setrlimit(RLIMIT_FSIZE, &usual);
            const char *said = stop_listening();
            assert_int_equal(status, -1);
            assert_non_null(strstr(said, "make room"));
            assert_string_equal(strchr(said, '\n'), "\n");
        }
    }
}

static void plain_extents_hold_the_samples(void **state)
{
    (void)state;
    tiff_sample_save("a.tif", (struct tiff_sample){ 7, 5, 3, .pages = 2, .strip_rows = 2 });
    size_t bytes;
    char *file = load_file("a.tif", &bytes);
    struct reader *reader = reader_open("a.tif", AMPLE);
    struct b3d_storage storage;
    assert_int_equal(b3d_reader_storage(reader, 1, &storage), 0);
    assert_true(b3d_reader_is_plain(reader, 1) && storage.count == 1 && storage.piece_height == 5);
    void *want = tiff_sample_region(reader_info(reader)->pages, 1, (struct region){ 0, 0, 7, 5 });
    assert_int_equal(storage.extents->bytes, 7 * 5 * 3);
    assert_memory_equal(file + storage.extents->offset, want, storage.extents->bytes);
    free(want);
    free(storage.extents);
    free(file);
    reader_close(reader);
}

/* Rebuilds a file that we wrote from its skeleton. */
static void assert_skeleton_restores(const char *path)
{
    size_t bytes;
    char *file = load_file(path, &bytes);
    struct reader *reader = reader_open(path, AMPLE);
    struct b3d_storage storage;
    assert_null(b3d_reader_recoding_obstacle(reader));
    assert_int_equal(b3d_reader_storage(reader, 0, &storage), 0);
    assert_true(storage.count > 0 && !b3d_reader_is_plain(reader, 0));
    for (size_t i = 0; i < storage.count; i++)
        memset(file + storage.extents[i].offset, 0, storage.extents[i].bytes);
    save_file("skeleton", file, bytes);
    free(storage.extents);
    free(file);
    reader_close(reader);

    const int fd = open("skeleton", O_RDONLY);
    reader = reader_open_fd(fd, "skeleton", 0, READER_SKELETON);
    close(fd);
    assert_non_null(reader);
    const struct writer_plan plan = { .path = "restored",
                                      .format = reader_info(reader)->format,
                                      .compression = COMPRESS_LIKE_INPUT,
                                      .source = reader };
    assert_int_equal(write_sample(plan, 9), 0);
    reader_close(reader);
    assert_same_bytes(path, "restored");
}

static void a_skeleton_and_the_pixels_give_the_file_back(void **state)
{
    (void)state;
    tiff_sample_save("a.tif", (struct tiff_sample){ 30, 20, .add_tags = add_general_tags });
    assert_int_equal(recode("a.tif", "b.png", COMPRESS_DEFLATE, 9), 0);
    assert_int_equal(recode("b.png", "b.tif", COMPRESS_DEFLATE, 9), 0);
    assert_skeleton_restores("b.png");
    assert_skeleton_restores("b.tif");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(any_layout_is_written_like_its_source),
        scratch_test(bytes_do_not_depend_on_how_rows_are_appended),
        scratch_test(many_threads_write_to_tmpfs),
        scratch_test(png_of_any_shape_reads_back),
        scratch_test(more_pages_than_16_bits_count_read_back),
        scratch_test(metadata_passes_from_tiff_to_png_and_back),
        scratch_test(a_full_disk_gives_one_line),
        scratch_test(plain_extents_hold_the_samples),
        scratch_test(a_skeleton_and_the_pixels_give_the_file_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
