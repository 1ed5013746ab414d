/* history.h: the line in which a lossy restore records its step and its cameras. */
#ifndef B3D_HISTORY_H
#define B3D_HISTORY_H

#include "b3d-compress/format/header.h"
#include "noise/camera.h"

/* In electrons. */
double camera_read_noise(const struct camera *camera);

/* The options that a lossy archive was written with, and the whole line; each to be freed. */
char *lossy_options(const struct header *header);
char *history_line(const struct header *header);

/* Finds whether that line is the last of a file's history, and if so sets the camera from it. */
int history_read(struct reader *reader, bool *is_lossy, struct camera_options *camera);

#endif
