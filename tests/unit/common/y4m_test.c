/* y4m_test.c: headers, frames and damage in Y4M streams. */
#include "base/util.h"
#include "cli/output.h"
#include "image/y4m/y4m.h"
#include "tests/unit/scratch.h"
#include "tests/unit/tiff_sample.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct y4m_reader *open_text(const char *text)
{
    scratch_write("in.y4m", text);
    const int fd = open("in.y4m", O_RDONLY);
    assert_int_equal(lseek(fd, MAGIC_BYTES, SEEK_SET), MAGIC_BYTES);
    struct y4m_reader *reader = y4m_open(fd, "in.y4m");
    close(fd);
    return reader;
}

/* Copies a stream to out.y4m, with its header resized if `width` is not 0. */
static int copy(const char *text, int width, int height)
{
    struct y4m_reader *reader = open_text(text);
    if (!reader)
        return -1;
    struct output *output = output_open("out.y4m", OUTPUT_REPLACE | OUTPUT_SEQUENTIAL, NULL);
    struct y4m_format format = reader->format;
    if (width)
        y4m_resize(&format, width, height);
    int status = y4m_write_header(&output->file, &format);
    struct y4m_frame frame;
    char samples[64];
    while (status == 0 && (status = y4m_next_frame(reader, &frame)) == 1)
        status = y4m_read_samples(reader, samples)
                     ? -1
                     : y4m_write_frame(&output->file, &format, &frame, samples);
    if (status == 0)
        status = output_commit(&output, 1);
    output_close(output);
    y4m_close(reader);
    return status;
}

static void layouts_give_sizes_and_siting(void **state)
{
    (void)state;
    static const struct {
        const char *tag;
        size_t bytes;
        int bits;
        bool is_cosited[2];
    } layouts[] = {
        { "", 27, 8, { false, false } },
        { "C420jpeg", 27, 8, { false, false } },
        { "C420mpeg2", 27, 8, { true, false } },
        { "C420paldv", 27, 8, { true, true } },
        { "C420p10", 54, 10, { true, false } },
        { "C422 Ip", 33, 8, { true, false } },
        { "C422p12", 66, 12, { true, false } },
        { "C444", 45, 8, { false, false } },
        { "XYSCSS=444P10", 90, 10, { false, false } },
        { "Cmono", 15, 8, { false, false } },
        { "Cmono16", 30, 16, { false, false } },
    };
    for (size_t i = 0; i < ARRAY_LEN(layouts); i++) {
        char header[64];
        snprintf(header, sizeof header, "YUV4MPEG2 W5 H3 %s\n", layouts[i].tag);
        struct y4m_reader *reader = open_text(header);
        assert_non_null(reader);
        assert_int_equal(y4m_frame_bytes(&reader->format), layouts[i].bytes);
        assert_int_equal(reader->format.bits, layouts[i].bits);
        assert_memory_equal(reader->format.is_cosited, layouts[i].is_cosited, 2 * sizeof(bool));
        y4m_close(reader);
    }
}

static void a_copy_keeps_every_tag(void **state)
{
    (void)state;
    const char *text = "YUV4MPEG2 W2 H2 F30000:1001 Ip A4:3 C420jpeg XCOLORRANGE=FULL\n"
                       "FRAME\nabcdefFRAME Xnote=1\nFRAME\n";
    assert_int_equal(copy(text, 0, 0), 0);
    assert_file_holds("out.y4m", text);
}

static void resizing_keeps_the_picture_s_shape(void **state)
{
    (void)state;
    assert_int_equal(copy("YUV4MPEG2 A16:15 H576 W720\n", 1440, 1152), 0);
    assert_file_holds("out.y4m", "YUV4MPEG2 W1440 H1152 A16:15\n");
    assert_int_equal(copy("YUV4MPEG2 W720 H576 A16:15\n", 1440, 1080), 0);
    assert_file_holds("out.y4m", "YUV4MPEG2 W1440 H1080 A1:1\n");
    assert_int_equal(copy("YUV4MPEG2 W720 H576 A0:0\n", 1440, 1080), 0);
    assert_file_holds("out.y4m", "YUV4MPEG2 W1440 H1080 A0:0\n");
}

#define NTSC "F30000:1001 Ip "
#define TAGS " C420mpeg2 XYSCSS=420MPEG2 XCOLORRANGE=LIMITED"
#define TEN "0123456789"

static void a_header_stays_within_96_bytes(void **state)
{
    (void)state;
    static const struct {
        const char *before;
        int width, height;
        const char *after, *dropped;
    } cases[] = {
        { "W1366 H768 " NTSC "A1:1" TAGS, 1912, 1075, "W1912 H1075 " NTSC "A1:1" TAGS, NULL },
        { "W1366 H768 F25:1 Ip A1:1" TAGS, 1912, 1075, "W1912 H1075 F25:1 Ip A734225:734208" TAGS,
          NULL },
        { "W999 H999 " NTSC "A128:117" TAGS " X1234", 0, 0,
          "W999 H999 " NTSC "A128:117" TAGS " X1234", NULL },
        { "W999 H999 " NTSC "A128:117" TAGS " X1234", 1998, 1998,
          "W1998 H1998 " NTSC "A128:117 C420mpeg2 XCOLORRANGE=LIMITED X1234",
          "out XYSCSS=420MPEG2\n" },
        { "W9 H9 X" TEN TEN TEN TEN "1234567 Xb XYSCSS=444 XCOLORRANGE=FULL", 18, 18,
          "W18 H18 X" TEN TEN TEN TEN "1234567 XYSCSS=444 XCOLORRANGE=FULL", "out Xb\n" },
    };
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        char line[128];
        assert_in_range(snprintf(line, sizeof line, "YUV4MPEG2 %s\n", cases[i].before), 0, 96);
        start_listening();
        const int status = copy(line, cases[i].width, cases[i].height);
        const char *said = stop_listening();
        assert_int_equal(status, 0);
        assert_true(cases[i].dropped ? strstr(said, cases[i].dropped) != NULL : !*said);
        assert_in_range(snprintf(line, sizeof line, "YUV4MPEG2 %s\n", cases[i].after), 0, 96);
        assert_file_holds("out.y4m", line);
    }
}

static void damage_is_named(void **state)
{
    (void)state;
    char endless[2 * Y4M_LONGEST_LINE] = "YUV4MPEG2 W2 H2 ";
    memset(endless + strlen(endless), 'X', Y4M_LONGEST_LINE + 9);
    const char *const cases[][2] = {
        { "YUV4MPEG2 W2", "truncated" },
        { "YUV4MPEG3 W2 H2\n", "damaged" },
        { endless, "past the limit" },
        { "YUV4MPEG2 W2 H2 F" TEN TEN TEN TEN TEN TEN TEN TEN ":1\n", "ffmpeg's limit" },
        { "YUV4MPEG2 W2\n", "width and height" },
        { "YUV4MPEG2 W-2 H2\n", "width and height" },
        { "YUV4MPEG2 W2 H99999999999\n", "width and height" },
        { "YUV4MPEG2 W2 H2 C411\n", "chroma layout" },
        { "YUV4MPEG2 W2 H2 C444alpha\n", "chroma layout" },
        { "YUV4MPEG2 W2 H2 C420p32\n", "chroma layout" },
        { "YUV4MPEG2 W2 H2\nFRAME\nabcdefFRAME\nabc", "truncated after 1 whole frames" },
        { "YUV4MPEG2 W2 H2\nFRAME\nabcdefFRA", "truncated after 1 whole frames" },
        { "YUV4MPEG2 W2 H2\nFRAME\nabcdefgFRAME\nabcdef", "damaged after 1 frames" },
    };
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        start_listening();
        const int status = copy(cases[i][0], 0, 0);
        assert_non_null(strstr(stop_listening(), cases[i][1]));
        assert_int_equal(status, -1);
    }
    assert_folder_holds(".", "in.y4m ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(layouts_give_sizes_and_siting),
        scratch_test(a_copy_keeps_every_tag),
        scratch_test(resizing_keeps_the_picture_s_shape),
        scratch_test(a_header_stays_within_96_bytes),
        scratch_test(damage_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
