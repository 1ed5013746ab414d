/* cache.h: compiled programs kept on disk, shared safely between concurrent processes.
 *
 * They are in the user's cache, $XDG_CACHE_HOME/clpix or ~/.cache/clpix. Those that it cannot take,
 * being full or, as in many cluster jobs, read-only, go to a private folder under TMPDIR. */
#ifndef CLPIX_CACHE_H
#define CLPIX_CACHE_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

/* Gives the path of the user's cache; false if there can be none. */
bool cache_make_folder(char path[PATH_MAX]);

/* What was stored under `key`, for the caller to free; NULL if it is absent or damaged. */
unsigned char *cache_load(const char *key, size_t *size);

/* A failure only costs time on the next run, so it is not reported. */
void cache_store(const char *key, const unsigned char *data, size_t size);

#endif
