/* y4m.c: YUV4MPEG2 video. A line of tags heads the stream, and a line "FRAME" each frame. */
#include "y4m.h"

#include "base/file.h"
#include "base/report.h"
#include "base/util.h"
#include "image/metadata/metadata.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SIGNATURE "YUV4MPEG2"

enum {
    LONGEST_TAGS = Y4M_LONGEST_LINE + 64, /* those read, with a longer size and aspect */
    FFMPEG_LONGEST_HEADER = 96,           /* with the signature and the newline */
    FFMPEG_LONGEST_TAGS = FFMPEG_LONGEST_HEADER - sizeof SIGNATURE
};

bool y4m_recognises(const struct magic *magic)
{
    return magic->count == MAGIC_BYTES && memcmp(magic->bytes, SIGNATURE, MAGIC_BYTES) == 0;
}

static int fail_to_read(const struct y4m_reader *reader)
{
    if (ferror(reader->stream))
        return fail(reader->name, "cannot read: %s", strerror(errno));
    return fail(reader->name,
                "the video is truncated after %" PRIu64 " whole frames; copy or decode it again",
                reader->frames);
}

/* A line that starts with `word`. Leaves the rest, with its leading space, in `tags`. */
static int read_line(struct y4m_reader *reader, const char *word, char tags[Y4M_LONGEST_LINE])
{
    const size_t skipped = strlen(word);
    for (size_t i = 0;; i++) {
        if (i == skipped + Y4M_LONGEST_LINE)
            return fail(reader->name,
                        "a header line is past the limit of %d bytes of tags; "
                        "remove some",
                        Y4M_LONGEST_LINE - 1);
        const int c = getc(reader->stream);
        if (c == EOF)
            return fail_to_read(reader);
        reader->bytes_read++;
        if (i < skipped ? c != word[i] : c == 0 || (i == skipped && c != ' ' && c != '\n'))
            break;
        if (i >= skipped)
            tags[i - skipped] = (char)(c == '\n' ? 0 : c);
        if (c == '\n')
            return 0;
    }
    return fail(reader->name,
                "the video is damaged after %" PRIu64
                " frames: a header line is not valid; decode it again",
                reader->frames);
}

/* What follows the last tag that starts with `key`, which includes the space before it. */
static const char *find_tag(const char *tags, const char *key)
{
    const char *value = NULL;
    for (const char *at = tags; (at = strstr(at, key)); at++)
        value = at + strlen(key);
    return value;
}

/* The number from 1 to `most` that `text` starts with and `ending` or the tag ends, or 0. */
static int number_at(const char *text, char ending, int most)
{
    char *end;
    const long number = text ? strtol(text, &end, 10) : 0;
    return number > 0 && number <= most && (*end == ending || *end == 0) ? (int)number : 0;
}

static int parse_layout(struct y4m_format *format, const char *file)
{
    /* Deep 4:2:0 does not say where its chroma sits. The codecs that it comes from put it left. */
    static const struct {
        const char *name;
        bool is_deep; /* the number of bits follows */
        int planes;
        bool is_halved[2], is_cosited[2];
    } layouts[] = {
        { "420jpeg", false, 3, { true, true }, { false, false } },
        { "420", false, 3, { true, true }, { false, false } },
        { "420mpeg2", false, 3, { true, true }, { true, false } },
        { "420paldv", false, 3, { true, true }, { true, true } },
        { "420p", true, 3, { true, true }, { true, false } },
        { "422", false, 3, { true, false }, { true, false } },
        { "422p", true, 3, { true, false }, { true, false } },
        { "444", false, 3, { false }, { false } },
        { "444p", true, 3, { false }, { false } },
        { "mono", false, 1, { false }, { false } },
        { "mono", true, 1, { false }, { false } },
    };
    const char *name = find_tag(format->tags, " C");
    if (!name)
        name = find_tag(format->tags, " XYSCSS=");
    if (!name)
        name = layouts->name;
    for (size_t i = 0; i < ARRAY_LEN(layouts); i++) {
        const size_t length = strlen(layouts[i].name);
        if (strncasecmp(name, layouts[i].name, length) != 0)
            continue;
        format->bits = layouts[i].is_deep          ? number_at(name + length, ' ', 16)
                       : strchr(" ", name[length]) ? 8
                                                   : 0;
        if (format->bits < 8)
            continue;
        format->planes = layouts[i].planes;
        memcpy(format->is_halved, layouts[i].is_halved, sizeof format->is_halved);
        memcpy(format->is_cosited, layouts[i].is_cosited, sizeof format->is_cosited);
        return 0;
    }
    return fail(file, "its chroma layout is not 4:2:0, 4:2:2, 4:4:4 or mono; convert it, "
                      "as with ffmpeg -pix_fmt yuv444p");
}

int y4m_parse_tags(struct y4m_format *format, const char *name)
{
    format->width = number_at(find_tag(format->tags, " W"), ' ', LONGEST_SIDE);
    format->height = number_at(find_tag(format->tags, " H"), ' ', LONGEST_SIDE);
    if (format->width == 0 || format->height == 0)
        return fail(name,
                    "the header gives no width and height from 1 to %d; decode the video again",
                    LONGEST_SIDE);
    const char *fields = find_tag(format->tags, " I"), *aspect = find_tag(format->tags, " A");
    format->is_interlaced = fields && *fields && strchr("tbm", *fields);
    format->aspect[0] = number_at(aspect, ':', INT32_MAX);
    if (format->aspect[0] && strchr(aspect, ':'))
        format->aspect[1] = number_at(strchr(aspect, ':') + 1, ' ', INT32_MAX);
    return parse_layout(format, name);
}

static int read_header(struct y4m_reader *reader)
{
    if (read_line(reader, &SIGNATURE[MAGIC_BYTES], reader->format.tags))
        return -1;
    return y4m_parse_tags(&reader->format, reader->name);
}

struct y4m_reader *y4m_open(int fd, const char *name)
{
    struct y4m_reader *reader = allocate(name, 1, sizeof *reader);
    if (!reader)
        return NULL;
    struct stat file;
    const int own = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    reader->name = name;
    reader->bytes_read = MAGIC_BYTES;
    reader->file_bytes = fstat(fd, &file) == 0 && S_ISREG(file.st_mode) ? file.st_size : 0;
    reader->stream = own < 0 ? NULL : fdopen(own, "rb");
    file_widen_pipe(fd);
    if (reader->stream ? read_header(reader) : fail(name, "cannot open: %s", strerror(errno))) {
        y4m_close(reader);
        return NULL;
    }
    return reader;
}

void y4m_close(struct y4m_reader *reader)
{
    if (reader && reader->stream)
        fclose(reader->stream);
    free(reader);
}

int y4m_next_frame(struct y4m_reader *reader, struct y4m_frame *frame)
{
    if (ungetc(getc(reader->stream), reader->stream) == EOF)
        return ferror(reader->stream) ? fail_to_read(reader) : 0;
    return read_line(reader, "FRAME", frame->tags) == 0 ? 1 : -1;
}

static void swap_little_endian(const struct y4m_format *format, void *samples)
{
    if (BYTE_ORDER == BIG_ENDIAN)
        swap_byte_order(samples, y4m_plane(format, 0).type, y4m_frame_bytes(format));
}

int y4m_read_samples(struct y4m_reader *reader, void *samples)
{
    const size_t bytes = y4m_frame_bytes(&reader->format);
    if (fread(samples, 1, bytes, reader->stream) != bytes)
        return fail_to_read(reader);
    swap_little_endian(&reader->format, samples);
    reader->bytes_read += bytes;
    reader->frames++;
    return 0;
}

struct page y4m_plane(const struct y4m_format *format, int plane)
{
    return (struct page){
        .width = plane > 0 && format->is_halved[0] ? DIV_UP(format->width, 2) : format->width,
        .height = plane > 0 && format->is_halved[1] ? DIV_UP(format->height, 2) : format->height,
        .channels = 1,
        .type = format->bits > 8 ? SAMPLE_U16 : SAMPLE_U8,
        .alpha = -1
    };
}

size_t y4m_frame_bytes(const struct y4m_format *format)
{
    size_t bytes = 0;
    for (int i = 0; i < format->planes; i++) {
        const struct page plane = y4m_plane(format, i);
        bytes += row_bytes(&plane) * plane.height;
    }
    return bytes;
}

void y4m_resize(struct y4m_format *format, int width, int height)
{
    const uint64_t wider = (uint64_t)format->width * height,
                   taller = (uint64_t)width * format->height;
    if (format->aspect[1] && wider != taller) {
        const struct fraction aspect = fraction_times(
            (struct fraction){ format->aspect[0], format->aspect[1] }, wider, taller);
        format->aspect[0] = (int)aspect.numerator;
        format->aspect[1] = (int)aspect.denominator;
    }
    format->width = width;
    format->height = height;
}

/* The first convergent of the aspect's continued fraction that moves no edge of the picture by more
 * than 1/16 of a pixel. The last is the aspect itself. */
static void shorten_aspect(struct y4m_format *format)
{
    const double exact = (double)format->aspect[0] / format->aspect[1],
                 tolerance = 1.0 / 16 / MAX(format->width, format->height);
    int terms[2] = { 1, 0 }, earlier[2] = { 0, 1 };
    for (int above = format->aspect[0], below = format->aspect[1], rest; below > 0;
         above = below, below = rest) {
        rest = above % below;
        for (int i = 0; i < 2; i++) {
            const int next = above / below * terms[i] + earlier[i];
            earlier[i] = terms[i];
            terms[i] = next;
        }
        if (fabs(terms[0] / exact / terms[1] - 1) <= tolerance)
            break;
    }
    memcpy(format->aspect, terms, sizeof terms);
}

/* The tags with the present size and aspect, each after a space. Returns their length. */
static int list_tags(char tags[LONGEST_TAGS], const struct y4m_format *format)
{
    int length = snprintf(tags, LONGEST_TAGS, " W%d H%d", format->width, format->height);
    bool owes_aspect = format->aspect[1] != 0;
    for (const char *tag = format->tags; *(tag += strspn(tag, " ")); tag += strcspn(tag, " ")) {
        if (*tag == 'A' && owes_aspect)
            length += snprintf(tags + length, LONGEST_TAGS - length, " A%d:%d", format->aspect[0],
                               format->aspect[1]);
        else if (!strchr(format->aspect[1] ? "WHA" : "WH", *tag))
            length += snprintf(tags + length, LONGEST_TAGS - length, " %.*s",
                               (int)strcspn(tag, " "), tag);
        owes_aspect &= *tag != 'A';
    }
    return length;
}

enum worth { WORTH_REDUNDANT, WORTH_REMARK, WORTH_RANGE, WORTH_ESSENTIAL };

/* `tag` points to the space before one of `tags`. */
static enum worth worth_of(const char *tags, const char *tag)
{
    if (strstr(tag, " XYSCSS=") == tag)
        return find_tag(tags, " C") ? WORTH_REDUNDANT : WORTH_ESSENTIAL;
    if (strstr(tag, " XCOLORRANGE=") == tag)
        return WORTH_RANGE;
    return strchr("WHFIAC", tag[1]) ? WORTH_ESSENTIAL : WORTH_REMARK;
}

/* Keeps the tags that fit, those of most worth first, and names the others. */
static int drop_tags(char tags[LONGEST_TAGS], const char *name)
{
    bool is_kept[LONGEST_TAGS] = { false };
    size_t room = FFMPEG_LONGEST_TAGS;
    for (int worth = WORTH_ESSENTIAL; worth >= WORTH_REDUNDANT; worth--)
        for (size_t at = 0, length; tags[at]; at += length) {
            length = 1 + strcspn(tags + at + 1, " ");
            if ((int)worth_of(tags, tags + at) != worth)
                continue;
            if (length > room && worth == WORTH_ESSENTIAL)
                return fail(name,
                            "the header would pass ffmpeg's limit of %d bytes; shorten the "
                            "input's F, I, A and C tags",
                            FFMPEG_LONGEST_HEADER);
            if (length <= room) {
                memset(is_kept + at, true, length);
                room -= length;
            }
        }
    char dropped[LONGEST_TAGS], *dropped_end = dropped, *kept_end = tags;
    for (size_t at = 0; tags[at]; at++)
        *(is_kept[at] ? kept_end++ : dropped_end++) = tags[at];
    *kept_end = *dropped_end = 0;
    warn_user(name, "ffmpeg reads a header of up to %d bytes, so this one leaves out%s",
              FFMPEG_LONGEST_HEADER, dropped);
    return 0;
}

int y4m_write_header(struct file *output, const struct y4m_format *format)
{
    struct y4m_format shorter = *format;
    char tags[LONGEST_TAGS], line[sizeof SIGNATURE "\n" + LONGEST_TAGS];
    if (list_tags(tags, format) > FFMPEG_LONGEST_TAGS && format->aspect[1])
        shorten_aspect(&shorter);
    if (list_tags(tags, &shorter) > FFMPEG_LONGEST_TAGS && drop_tags(tags, output->name) != 0)
        return -1;
    file_widen_pipe(output->fd);
    return file_append(output, line, snprintf(line, sizeof line, SIGNATURE "%s\n", tags));
}

int y4m_write_frame(struct file *output, const struct y4m_format *format,
                    const struct y4m_frame *frame, void *samples)
{
    char line[Y4M_LONGEST_LINE + sizeof "FRAME\n"];
    const int length = snprintf(line, sizeof line, "FRAME%s\n", frame->tags);
    swap_little_endian(format, samples);
    return file_append(output, line, length)
               ? -1
               : file_append(output, samples, y4m_frame_bytes(format));
}
