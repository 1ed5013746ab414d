/* loss_record.h: what marks a restored file as lossy, and tells it from its original. */
#ifndef B3D_LOSS_RECORD_H
#define B3D_LOSS_RECORD_H

#include "cli/output.h"

/* Appends `history` to a finished file. If that is an OME-TIFF whose name is not that of the
 * `archive` less its suffix, it also appends
 * XML that has the name, and points the description to it. No other byte changes. */
int record_loss(const struct output *output, const char *archive, const char *history);

/* Fails if there is a file at `path` that is not itself a lossy restore. */
int check_replaceable(const char *path);

#endif
