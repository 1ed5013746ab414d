/* upscale.h: the core of sr-upscale. The output's sizes must have passed sr_resize_page(). */
#ifndef CLPIX_SR_UPSCALE_H
#define CLPIX_SR_UPSCALE_H

#include "image/writer.h"
#include "image/y4m/y4m.h"
#include "params.h"

/* Enlarges each page of the reader to the size of the writer's, and finishes the writer. */
int sr_upscale_image(struct context *context, const struct sr_params *params, struct reader *reader,
                     struct writer *writer);

/* Writes a whole Y4M stream, with frames of the given size. */
int sr_upscale_video(struct context *context, const struct sr_params *params,
                     struct y4m_reader *reader, int width, int height, struct file *output);

#endif
