/* sidecars.h: the small files beside an image that GDAL reads with it. */
#ifndef CLPIX_NLSAR_SIDECARS_H
#define CLPIX_NLSAR_SIDECARS_H

#include "cli/tool.h"

/* Whether the name is that of a sidecar, and not of an input. */
bool nlsar_sidecar_has_name(const char *path);

/* Sets *text to the file's contents, for the caller to free, or to NULL if it is absent. */
int nlsar_sidecar_read(const char *path, char **text);

/* The same for an image's .aux.xml. */
int nlsar_sidecar_read_xml(const char *image, char **text);

/* The same for its world file. */
int nlsar_sidecar_read_world(const char *image, char **text);

/* Makes a copy of `from`, if it exists, one of the task's outputs. */
int nlsar_sidecar_copy(struct task *task, const char *from, const char *to);

/* Gives `output` the sidecars of the task's input. What they say of channels goes only if it stays
 * true. */
int nlsar_sidecars_carry(struct task *task, const char *output, bool keeps_channels);

#endif
