/* colours.h: between the pixels of an image and the planes of a video frame, by BT.601. */
#ifndef FRACTAL_COLOURS_H
#define FRACTAL_COLOURS_H

#include "image/y4m/y4m.h"

/* Rows of grey or RGB, from row `top` on, into a frame of full-range mono or 4:4:4. */
void frac_rows_to_frame(uint8_t *frame, const struct y4m_format *format, const uint8_t *pixels,
                        int top, int rows);

/* Colour has the limited range unless the tags say otherwise. Mono stays as it is. */
void frac_frame_to_pixels(uint8_t *pixels, const struct y4m_format *format, const uint8_t *frame);

#endif
