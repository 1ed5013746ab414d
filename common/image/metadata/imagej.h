/* imagej.h: ImageJ's description of a stack, which is lines of key=value. */
#ifndef CLPIX_IMAGEJ_H
#define CLPIX_IMAGEJ_H

#include "image/image.h"

/* `description` may be NULL. */
bool imagej_recognises(const char *description);

/* What follows `key=`, up to the end of the description, or NULL. */
const char *imagej_value(const char *description, const char *key);

/* The positive value of a key, or 0. */
size_t imagej_number(const char *description, const char *key);

/* Whether this is an ImageJ description that is true of these pages. Programs that cut or join
 * stacks often leave one that is not. */
bool imagej_describes(const char *description, const struct page *pages, size_t count);

/* Sets c, z and t, and returns true, if the description gives axes for that many pages. */
bool imagej_place_pages(const char *description, struct page *pages, size_t count);

/* Removes the lines that count planes, and keeps the calibration. Returns the new length. */
size_t imagej_drop_counts(char *description);

#endif
