/* chunk_cache.h: decoded chunks, such as strips and tiles, within a budget, shared by threads. */
#ifndef CLPIX_CHUNK_CACHE_H
#define CLPIX_CHUNK_CACHE_H

#include "raster.h"

struct chunk_cache;

struct chunk_request {
    uint64_t directory; /* these two identify the chunk */
    uint32_t index;
    size_t cost;
    int (*decode)(void *context, struct raster *raster);
    void *context;
};

/* `name` is for messages. */
struct chunk_cache *chunk_cache_new(const char *name, size_t budget);
void chunk_cache_free(struct chunk_cache *cache);

/* Finds a chunk or decodes it, outside the lock; waits while chunks in use fill the budget. A
 * thread releases one chunk before it asks for another. */
const struct raster *chunk_cache_get(struct chunk_cache *cache,
                                     const struct chunk_request *request);
void chunk_cache_release(struct chunk_cache *cache, const struct raster *raster);

#endif
