/* cache.h: compiled programs kept on disk, shared safely between concurrent processes. */
#ifndef CLPIX_CACHE_H
#define CLPIX_CACHE_H

#include <stddef.h>

/* $XDG_CACHE_HOME/clpix or ~/.cache/clpix; where that cannot be written, as in many cluster jobs,
 * a private folder under TMPDIR. NULL if there is neither. */
const char *cache_folder(void);

/* What was stored under `key`, for the caller to free; NULL if it is absent or damaged. */
unsigned char *cache_load(const char *key, size_t *size);

/* A failure only costs time on the next run, so it is not reported. */
void cache_store(const char *key, const unsigned char *data, size_t size);

#endif
