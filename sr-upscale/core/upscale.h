/* upscale.h: a file's pages, in bands that are read, enlarged and written side by side. */
#ifndef CLPIX_SR_UPSCALE_H
#define CLPIX_SR_UPSCALE_H

#include "image/writer.h"
#include "tiling.h"

/* Writes the whole output, whose pages have the enlarged sizes. */
int stills_enlarge(struct upscaler *upscaler, const struct writer_plan *output);

#endif
