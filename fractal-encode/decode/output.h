/* output.h: decoded tiles and frames into the rows of an image or the frames of a Y4M file. */
#ifndef FRACTAL_OUTPUT_H
#define FRACTAL_OUTPUT_H

#include "decode.h"

struct frac_output {
    double scale;
    struct writer *writer; /* at most one of these two is set */
    struct file *video;
    struct y4m_format format;         /* of the frames that are decoded or written */
    struct bytes tile_row, converted; /* start zeroed; for the owner to free */
};

/* Writes what comes before the first picture. */
int frac_output_start(struct frac_output *output);

/* These may change the samples. */
int frac_output_tile(struct frac_output *output, const struct frac_tile *tile, uint8_t *samples);
int frac_output_frame(struct frac_output *output, const struct y4m_frame *frame, uint8_t *samples);

/* Rows of grey or RGB, from row `top` on, into a frame of full-range mono or 4:4:4. */
void frac_rows_to_frame(uint8_t *frame, const struct y4m_format *format, const uint8_t *pixels,
                        int top, int rows);

/* Colour has the limited range unless the tags say otherwise. Deep colour is stretched to 16
 * bits, so that a viewer shows it. Mono stays as it is. */
void frac_frame_to_pixels(uint8_t *pixels, const struct y4m_format *format, const uint8_t *frame);

/* A tile may shrink to nothing, but a page or a frame does not. */
struct region frac_scaled_region(const struct frac_tile *tile, double scale);
struct frac_shape frac_scaled_shape(struct frac_shape shape, double scale);

/* Returns whether the bytes can be the tags of a line of Y4M. */
bool frac_copy_tags(char tags[Y4M_LONGEST_LINE], struct cursor bytes);

#endif
