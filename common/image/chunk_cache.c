/* chunk_cache.c: a hash table of chunks, and a queue that evicts the one longest unused. */
#include "chunk_cache.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>

enum { BUCKET_BITS = 14 };

struct chunk {
    struct raster raster; /* first, so that its address is the chunk's */
    uint64_t directory;
    uint32_t index;
    size_t cost;
    int users;
    enum { DECODING, DECODED, FAILED } state;
    LIST_ENTRY(chunk) in_bucket;
    TAILQ_ENTRY(chunk) in_unused;
};

LIST_HEAD(bucket, chunk);

struct chunk_cache {
    const char *name;
    size_t budget, spent;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    TAILQ_HEAD(, chunk) unused;
    struct bucket buckets[1 << BUCKET_BITS];
};

struct chunk_cache *chunk_cache_new(const char *name, size_t budget)
{
    struct chunk_cache *cache = allocate(name, 1, sizeof *cache);
    if (!cache)
        return NULL;
    cache->name = name;
    cache->budget = budget;
    pthread_mutex_init(&cache->lock, NULL);
    pthread_cond_init(&cache->changed, NULL);
    TAILQ_INIT(&cache->unused);
    return cache;
}

static bool evict_one(struct chunk_cache *cache)
{
    struct chunk *chunk = TAILQ_FIRST(&cache->unused);
    if (!chunk)
        return false;
    TAILQ_REMOVE(&cache->unused, chunk, in_unused);
    LIST_REMOVE(chunk, in_bucket);
    cache->spent -= chunk->cost;
    raster_free(&chunk->raster);
    free(chunk);
    return true;
}

void chunk_cache_free(struct chunk_cache *cache)
{
    if (!cache)
        return;
    while (evict_one(cache))
        continue;
    pthread_mutex_destroy(&cache->lock);
    pthread_cond_destroy(&cache->changed);
    free(cache);
}

/* Returns the chunk with one more user, or NULL once there is room for it. */
static struct chunk *find_or_make_room(struct chunk_cache *cache, struct bucket *bucket,
                                       const struct chunk_request *request)
{
    for (;;) {
        for (struct chunk *chunk = LIST_FIRST(bucket); chunk; chunk = LIST_NEXT(chunk, in_bucket))
            if (chunk->directory == request->directory && chunk->index == request->index) {
                if (chunk->users++ == 0)
                    TAILQ_REMOVE(&cache->unused, chunk, in_unused);
                return chunk;
            }
        if (cache->spent == 0 || cache->spent + request->cost <= cache->budget)
            return NULL;
        if (!evict_one(cache))
            pthread_cond_wait(&cache->changed, &cache->lock);
    }
}

const struct raster *chunk_cache_get(struct chunk_cache *cache, const struct chunk_request *request)
{
    const uint64_t golden = 0x9e3779b97f4a7c15U; /* 2^64 / phi: Fibonacci hashing */
    const uint64_t hash = (request->directory * golden + request->index) * golden;
    struct bucket *bucket = &cache->buckets[hash >> (64 - BUCKET_BITS)];

    pthread_mutex_lock(&cache->lock);
    struct chunk *chunk = find_or_make_room(cache, bucket, request);
    if (!chunk && (chunk = allocate(cache->name, 1, sizeof *chunk))) {
        *chunk = (struct chunk){ .raster.fd = -1,
                                 .directory = request->directory,
                                 .index = request->index,
                                 .cost = request->cost,
                                 .users = 1 };
        LIST_INSERT_HEAD(bucket, chunk, in_bucket);
        cache->spent += chunk->cost;
        pthread_mutex_unlock(&cache->lock);
        const int status = request->decode(request->context, &chunk->raster);
        pthread_mutex_lock(&cache->lock);
        chunk->state = status == 0 ? DECODED : FAILED;
        pthread_cond_broadcast(&cache->changed);
    }
    while (chunk && chunk->state == DECODING)
        pthread_cond_wait(&cache->changed, &cache->lock);
    pthread_mutex_unlock(&cache->lock);

    if (chunk && chunk->state == FAILED) {
        chunk_cache_release(cache, &chunk->raster);
        return NULL;
    }
    return chunk ? &chunk->raster : NULL;
}

void chunk_cache_release(struct chunk_cache *cache, const struct raster *raster)
{
    struct chunk *chunk = (struct chunk *)raster;
    pthread_mutex_lock(&cache->lock);
    if (--chunk->users == 0) {
        TAILQ_INSERT_TAIL(&cache->unused, chunk, in_unused);
        pthread_cond_broadcast(&cache->changed);
    }
    pthread_mutex_unlock(&cache->lock);
}
