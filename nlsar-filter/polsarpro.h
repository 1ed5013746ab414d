/* polsarpro.h: a PolSARpro folder, with a file of bare floats for each element of C2, C3 or T3. */
#ifndef CLPIX_NLSAR_POLSARPRO_H
#define CLPIX_NLSAR_POLSARPRO_H

#include "nlsar-filter/core/scene.h"

/* The elements' names after the letter of the basis, in the order of their planes. */
const char *element_name(int channels, int plane);

/* The name of the first element's file, or NULL if `folder` has none. */
const char *polsarpro_key_file(const char *folder);

/* The elements become the first sources. */
int polsarpro_open(struct scene *scene, const char *folder, const struct request *request);

/* Copies the headers and the mask, and opens an output for each of `count` elements. */
int polsarpro_open_outputs(struct task *task, const struct scene *scene, int count,
                           struct output **outputs);

#endif
