/* polsarpro.h: a PolSARpro folder, with a file of bare floats for each element of C2, C3 or T3. */
#ifndef CLPIX_NLSAR_POLSARPRO_H
#define CLPIX_NLSAR_POLSARPRO_H

#include "cli/tool.h"
#include "image/writer.h"
#include "nlsar-filter/core/scene.h"

/* The elements' names after the letter of the basis, in the order of their planes. */
const char *nlsar_element_name(int channels, int plane);

/* The name of the first element's file, or NULL if `folder` has none. */
const char *nlsar_polsarpro_key_file(const char *folder);

/* The elements become the first sources. */
int nlsar_polsarpro_open(struct nlsar_scene *scene, const char *folder);

/* Copies the headers and the mask, and opens a writer for each of `count` elements. */
int nlsar_polsarpro_create(struct task *task, const struct nlsar_scene *scene, int count,
                           struct writer **writers);

#endif
