/* video.h: a Y4M stream, in frames that are read, enlarged and written side by side. */
#ifndef CLPIX_SR_VIDEO_H
#define CLPIX_SR_VIDEO_H

#include "cli/tool.h"
#include "image/y4m/y4m.h"
#include "tiling.h"

/* Writes the whole output, with frames of the given size. */
int video_enlarge(struct upscaler *upscaler, struct y4m_reader *reader, int width, int height,
                  struct output *output, struct task *task);

#endif
