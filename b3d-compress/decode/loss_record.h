/* loss_record.h: what marks a restored file as lossy, and tells it from its original. */
#ifndef B3D_LOSS_RECORD_H
#define B3D_LOSS_RECORD_H

#include "base/file.h"

/* Appends `history` to a finished file that will be at `path`, or NULL for a stream. If it is an
 * OME-TIFF whose name is not that of the `archive` less its suffix, this also appends XML that has
 * the name, and points the description to it. No other byte changes. */
int b3d_record_loss(struct file *file, const char *path, const char *archive, const char *history);

/* Reports nothing. */
bool b3d_is_lossy_restore(const char *path);

#endif
