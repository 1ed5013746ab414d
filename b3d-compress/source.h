/* source.h: an input as the stream that an archive holds, and where in it the pixels lie. */
#ifndef B3D_SOURCE_H
#define B3D_SOURCE_H

#include "chunk.h"
#include "image_file.h"
#include "reader.h"
#include "tool.h"

/* Rows of one page that follow each other in the stream. */
struct piece {
    uint64_t offset;
    uint32_t page, x, y, channel;
    uint32_t width, rows, channels, sample_bytes;
    bool is_big_endian, is_signed;
};

struct source {
    struct image_file file, skeleton;
    struct stat when_opened;
    struct reader *reader; /* NULL for a file that is kept as plain bytes */
    struct header header;
    const char *obstacle; /* why the runs do not hold the pages */
    char loss[128];
    struct bytes pieces; /* in the stream's order */
};

/* Under -O, a file that is no readable image is taken as plain bytes. Call
 * source_close() whether or not this succeeds. */
int source_open(struct source *source, const struct task *task, bool is_lossless);
void source_close(struct source *source);

/* Threads may call this at once. */
int source_read(struct source *source, const struct chunk *chunk, uint8_t *bytes);

/* Fails if the file has been written to since it was opened. */
int source_check_unchanged(const struct source *source);

#endif
