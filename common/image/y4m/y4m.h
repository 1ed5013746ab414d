/* y4m.h: YUV4MPEG2 video, read and written in order, so that it streams through pipes. */
#ifndef CLPIX_Y4M_H
#define CLPIX_Y4M_H

#include "base/parallel_write.h"
#include "image/image.h"

#include <stdio.h>

enum { Y4M_MOST_PLANES = 3, Y4M_LONGEST_LINE = 1024 };

struct y4m_format {
    int width, height, planes, bits;
    bool is_halved[2];  /* chroma has half as many samples along x, y */
    bool is_cosited[2]; /* and they sit on the first of two luma pixels, not between them */
    bool is_interlaced;
    int aspect[2];               /* a pixel's width to its height, or zeros */
    char tags[Y4M_LONGEST_LINE]; /* as read; written back with the size and aspect above */
};

struct y4m_frame {
    char tags[Y4M_LONGEST_LINE];
};

struct y4m_reader {
    const char *name; /* for messages */
    FILE *stream;
    struct y4m_format format;
    uint64_t frames, bytes_read;
    uint64_t file_bytes; /* 0 for a pipe */
};

/* Whether a stream whose first bytes are these is Y4M. */
bool y4m_recognises(const struct magic *magic);

/* Reads the rest of the header, after the magic. `fd` and `name` stay the caller's. */
struct y4m_reader *y4m_open(int fd, const char *name);
void y4m_close(struct y4m_reader *reader);

/* Fills in a format from its tags, as y4m_open() does. `name` is for messages. */
int y4m_parse_tags(struct y4m_format *format, const char *name);

/* Returns 1 if a frame's samples follow, 0 at the end, or -1. */
int y4m_next_frame(struct y4m_reader *reader, struct y4m_frame *frame);

/* Planes lie end to end, in the host's byte order. */
int y4m_read_samples(struct y4m_reader *reader, void *samples);

struct page y4m_plane(const struct y4m_format *format, int plane);
size_t y4m_frame_bytes(const struct y4m_format *format);

/* Changes the pixels' aspect too, so that the picture keeps its shape. */
void y4m_resize(struct y4m_format *format, int width, int height);

/* Stays within the 96 bytes that ffmpeg reads: if need be with a shorter fraction for the aspect,
 * and then without some tags, which it names. */
int y4m_write_header(struct file *output, const struct y4m_format *format);

/* May change `samples`. */
int y4m_write_frame(struct file *output, const struct y4m_format *format,
                    const struct y4m_frame *frame, void *samples);

#endif
