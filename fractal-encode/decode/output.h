/* output.h: where decoded tiles and frames go: a TIFF, a PNG or a Y4M file, or nowhere. */
#ifndef FRACTAL_OUTPUT_H
#define FRACTAL_OUTPUT_H

#include "cli/image_task.h"
#include "fractal-encode/format/header.h"

/* Starts zeroed. */
struct sink {
    double scale;
    struct reader *source; /* of the metadata */
    struct image_plan plan;
    char history[96];
    struct writer *writer;
    struct output *video;
    struct y4m_format format; /* of the frames that are put or written */
    struct bytes band, converted;
};

/* The reader has read the contents, and is left there. */
int sink_open(struct sink *sink, struct task *task, struct frac_reader *reader,
              const struct contents *contents, double scale);

/* These may change the samples. */
int sink_put_tile(struct sink *sink, const struct image_tile *tile, uint8_t *samples);
int sink_put_frame(struct sink *sink, const struct y4m_frame *frame, uint8_t *samples);

int sink_finish(struct sink *sink);
void sink_close(struct sink *sink);

/* A tile may shrink to nothing, but a page or a frame does not. */
struct region scaled_region(const struct image_tile *tile, double scale);
struct shape scaled_shape(struct shape shape, double scale);

/* Returns whether the bytes can be the tags of a line of Y4M. */
bool copy_tags(char tags[Y4M_LONGEST_LINE], struct cursor bytes);

#endif
