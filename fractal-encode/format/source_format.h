/* source_format.h: what the source file held besides its pixels, into a .frac file's header and out
 * again.
 *
 * A TIFF leaves its skeleton, so that the writer can carry all that it would from the file itself.
 * PNG and JPEG leave their metadata fields, which for a plain file is nothing. */
#ifndef FRACTAL_SOURCE_FORMAT_H
#define FRACTAL_SOURCE_FORMAT_H

#include "header.h"
#include "image/reader.h"

/* These refuse what the format cannot hold. Free the header even then. Pages that come from no
 * file leave no metadata: frac_decode() takes them, but frac_image_metadata() does not. */
int frac_describe_image(struct frac_header *header, struct reader *image);
int frac_describe_video(struct frac_header *header, const struct y4m_reader *video, int keyint);

struct frac_samples frac_video_samples(const struct y4m_format *format);

/* A reader without pixels that has the pages and the metadata, to be a writer's source. */
struct reader *frac_image_metadata(const struct frac_header *header, const char *name,
                                   size_t memory);

#endif
