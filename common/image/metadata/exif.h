/* exif.h: the EXIF block of a JPEG or PNG file, which is laid out like a TIFF file. */
#ifndef CLPIX_EXIF_H
#define CLPIX_EXIF_H

#include "base/file.h"
#include "rescale.h"

/* Keeps the block as FIELD_EXIF, unless there is one already or its header is damaged. */
int exif_keep(struct file *file, struct metadata *metadata, const uint8_t *block, size_t bytes);

/* Takes the orientation from FIELD_EXIF, and the resolution if the file itself gave none. */
void exif_take_appearance(struct metadata *metadata);

/* Makes a block that holds nothing else. */
enum { EXIF_ORIENTATION_BYTES = 26 };
void exif_of_orientation(uint8_t block[EXIF_ORIENTATION_BYTES], int orientation);

/* Brings up to date what FIELD_EXIF measures in pixels. */
int exif_rescale(const char *name, struct metadata *metadata, const struct rescaling *rescaling);

#endif
