/* history.h: the line in which a lossy restore records its step and its cameras. */
#ifndef B3D_HISTORY_H
#define B3D_HISTORY_H

#include "b3d-compress/format/header.h"
#include "noise/camera.h"

/* In electrons. */
double b3d_camera_read_noise(const struct b3d_camera *camera);

/* The options that a lossy archive was written with, and the whole line; each to be freed. */
char *b3d_lossy_options(const struct b3d_header *header);
char *b3d_history_line(const struct b3d_header *header);

/* Finds whether that line is the last of a file's history, and if so sets the camera from it. */
int b3d_history_read(struct reader *reader, bool *is_lossy, struct camera_options *camera);

#endif
