/* planes.c: regions of an array's planes, from decoded chunks that are kept in slots.
 *
 * A new chunk takes the slot that has been unused longest. Slots are in memory as far as the budget
 * goes, and then in a scratch file. There are enough for a layer of chunks, if these hold several
 * planes. Callers may need more at once, so a chunk that has twice lost its slot before it was read
 * through gets a further slot. Thus the file grows only to what the order of reading needs. */
#include "planes.h"

#include "base/parallel.h"
#include "base/util.h"
#include "codec.h"
#include "image/chunk_cache.h"

#include <pthread.h>
#include <string.h>
#include <sys/queue.h>
#include <unistd.h>

enum { BUCKETS = 1 << 14, MOST_LOSSES = 2, SLOT_OVERHEAD = 128, ALWAYS_KEPT_BYTES = 32 << 20 };

struct slot {
    size_t chunk, unread_bytes;
    int users;
    enum { DECODING, DECODED, ABSENT, FAILED } state;
    struct raster raster; /* its descriptor is the scratch file's */
    LIST_ENTRY(slot) in_bucket;
    TAILQ_ENTRY(slot) in_unused;
};

struct zarr_planes {
    struct zarr_store store;
    struct zarr_array array;
    char folder[PATH_MAX];
    size_t grid[SERIES_AXES], chunk_count, chunk_bytes;
    struct chunk_cache *indexes;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    int decoding, most_decoding;
    size_t slot_count, in_memory, wanted_slots, most_slots;
    int scratch;
    TAILQ_HEAD(, slot) unused;
    struct {
        LIST_HEAD(, slot) slots;
        size_t lost_chunk; /* the last that lost its slot */
        int losses;        /* in a row, before it was read through */
    } buckets[BUCKETS];
};

static size_t bytes_to_decode(const struct zarr_array *array)
{
    return zarr_chunk_bytes(array) +
           (array->codec_count > 1 ? 2 : 1) * zarr_most_stored_bytes(array);
}

size_t zarr_planes_least_memory(const struct zarr_array *array)
{
    return bytes_to_decode(array) + (array->is_sharded ? zarr_index_bytes(array) : 0);
}

/* The budget goes to the indexes of shards, to the threads that decode, and to the slots. */
static int share_memory(struct zarr_planes *planes, size_t memory)
{
    const struct zarr_array *array = &planes->array;
    const size_t least = zarr_planes_least_memory(array), to_decode = bytes_to_decode(array);
    if (least > memory)
        return file_too_large(planes->store.owner, "a chunk", least);
    const size_t for_indexes = array->is_sharded ? least - to_decode + (memory - least) / 16 : 0;
    if (array->is_sharded &&
        !(planes->indexes = chunk_cache_new(planes->store.owner->name, for_indexes)))
        return -1;
    memory -= for_indexes;
    planes->most_decoding = (int)MAX(MIN(memory / 3 / to_decode, (size_t)processor_count()), 1);
    memory -= planes->most_decoding * to_decode;
    const size_t on_file = MAX(memory / 16 / SLOT_OVERHEAD, BUCKETS);
    planes->in_memory = (memory - memory / 16) / (planes->chunk_bytes + SLOT_OVERHEAD);
    planes->most_slots = planes->in_memory + on_file;
    const bool is_deep = MIN(array->chunk[SERIES_Z], array->shape[SERIES_Z]) > 1;
    const size_t layer = is_deep ? planes->grid[SERIES_X] * planes->grid[SERIES_Y] : 1;
    planes->wanted_slots = MAX(planes->in_memory, MIN(layer, planes->most_slots));
    return 0;
}

struct zarr_planes *zarr_planes_open(const struct zarr_store *store, const char *folder,
                                     const struct zarr_array *array, size_t memory)
{
    struct zarr_planes *planes = allocate(store->owner->name, 1, sizeof *planes);
    if (!planes)
        return NULL;
    planes->store = *store;
    planes->array = *array;
    planes->scratch = -1;
    planes->chunk_bytes = zarr_chunk_bytes(array);
    planes->chunk_count = 1;
    for (enum series_axis axis = 0; axis < SERIES_AXES; axis++)
        planes->chunk_count *= planes->grid[axis] = zarr_chunks_along(array, axis);
    pthread_mutex_init(&planes->lock, NULL);
    pthread_cond_init(&planes->changed, NULL);
    TAILQ_INIT(&planes->unused);
    if (zarr_join(store, planes->folder, "", folder) == 0 && share_memory(planes, memory) == 0)
        return planes;
    zarr_planes_close(planes);
    return NULL;
}

void zarr_planes_close(struct zarr_planes *planes)
{
    if (!planes)
        return;
    for (struct slot *slot = TAILQ_FIRST(&planes->unused), *next; slot; slot = next) {
        next = TAILQ_NEXT(slot, in_unused);
        free(slot->raster.memory);
        free(slot);
    }
    if (planes->scratch >= 0)
        close(planes->scratch);
    chunk_cache_free(planes->indexes);
    pthread_mutex_destroy(&planes->lock);
    pthread_cond_destroy(&planes->changed);
    free(planes);
}

struct chunk_file {
    const struct zarr_planes *planes;
    char path[PATH_MAX];
    int fd;
    uint64_t bytes;
};

static int fail_damaged(const struct chunk_file *file)
{
    return file_fail(file->planes->store.owner,
                     "the %s %s is damaged; copy or save the store again",
                     file->planes->array.is_sharded ? "shard" : "chunk", file->path);
}

static int read_part(const struct chunk_file *file, void *to, size_t bytes, uint64_t offset)
{
    return file_read_parts(file->planes->store.owner, file->fd, &(struct iovec){ to, bytes }, 1,
                           offset);
}

static int load_index(void *context, struct raster *index)
{
    const struct chunk_file *file = context;
    const struct zarr_array *array = &file->planes->array;
    const size_t bytes = zarr_index_bytes(array);
    if (file->bytes < bytes)
        return fail_damaged(file);
    if (raster_create(file->planes->store.owner, index, bytes, 1, true) != 0 ||
        read_part(file, index->memory, bytes, array->is_index_first ? 0 : file->bytes - bytes) != 0)
        return -1;
    return zarr_index_is_sound(array, index->memory) ? 0 : fail_damaged(file);
}

/* Reads a chunk as it is stored. Returns 1, 0 if it is absent, or -1. */
static int read_stored(struct chunk_file *file, const int place[SERIES_AXES], size_t number,
                       struct bytes *stored)
{
    const struct zarr_array *array = &file->planes->array;
    uint64_t offset = 0, bytes = file->bytes;
    if (array->is_sharded) {
        int corner[SERIES_AXES];
        for (enum series_axis axis = 0; axis < SERIES_AXES; axis++)
            corner[axis] = place[axis] - place[axis] % (array->shard[axis] / array->chunk[axis]);
        const struct chunk_request request = { .directory = zarr_chunk_number(array, corner),
                                               .cost = zarr_index_bytes(array) + SLOT_OVERHEAD,
                                               .decode = load_index,
                                               .context = file };
        const struct raster *index = chunk_cache_get(file->planes->indexes, &request);
        if (!index)
            return -1;
        zarr_index_get(array, index->memory, number, &offset, &bytes);
        chunk_cache_release(file->planes->indexes, index);
        if (offset == ZARR_ABSENT && bytes == ZARR_ABSENT)
            return 0;
    }
    if (offset > file->bytes || bytes > file->bytes - offset ||
        bytes > zarr_most_stored_bytes(array))
        return fail_damaged(file);
    if (!bytes_extend(stored, zarr_most_stored_bytes(array))) /* so that decoding never moves it */
        return -1;
    stored->size = bytes;
    return read_part(file, stored->data, bytes, offset) == 0 ? 1 : -1;
}

static int decode(const struct chunk_file *file, struct bytes *stored, struct raster *raster)
{
    const struct zarr_planes *planes = file->planes;
    struct file *owner = planes->store.owner;
    struct bytes samples = { .data = raster->memory };
    if (!samples.data && !bytes_extend(&samples, planes->chunk_bytes))
        return -1;
    int status = zarr_chunk_decode(owner, file->path, &planes->array, stored, samples.data);
    if (raster->fd < 0) {
        raster->memory = samples.data;
        return status;
    }
    if (status == 0)
        status = raster_put(owner, raster, raster->offset / raster->stride,
                            planes->chunk_bytes / raster->stride, samples.data);
    bytes_free(&samples);
    return status;
}

static void fill_slot(struct zarr_planes *planes, struct slot *slot)
{
    const struct zarr_array *array = &planes->array;
    struct chunk_file file = { .planes = planes };
    struct bytes stored = { 0 };
    int place[SERIES_AXES];
    char key[ZARR_KEY_BYTES];
    zarr_chunk_place(array, slot->chunk, place);
    const size_t number = zarr_chunk_key(array, place, key);
    int found = zarr_join(&planes->store, file.path, planes->folder, key)
                    ? -1
                    : zarr_open_file(&planes->store, file.path, &file.fd, &file.bytes);
    if (found > 0) {
        found = read_stored(&file, place, number, &stored);
        close(file.fd);
    }
    if (found > 0 && decode(&file, &stored, &slot->raster) != 0)
        found = -1;
    bytes_free(&stored);

    pthread_mutex_lock(&planes->lock);
    slot->state = found < 0 ? FAILED : found ? DECODED : ABSENT;
    slot->unread_bytes = found > 0 ? zarr_bytes_inside(array, place) : 0;
    planes->decoding--;
    pthread_cond_broadcast(&planes->changed);
    pthread_mutex_unlock(&planes->lock);
}

static size_t bucket_of(size_t chunk)
{
    return chunk % BUCKETS;
}

/* This and the next three need the lock. */
static struct slot *find_slot(const struct zarr_planes *planes, size_t chunk)
{
    struct slot *slot = LIST_FIRST(&planes->buckets[bucket_of(chunk)].slots);
    while (slot && slot->chunk != chunk)
        slot = LIST_NEXT(slot, in_bucket);
    return slot;
}

static bool needs_new_slot(const struct zarr_planes *planes, size_t chunk)
{
    const size_t at = bucket_of(chunk);
    const bool was_lost = planes->buckets[at].lost_chunk == chunk;
    if (was_lost && planes->buckets[at].losses >= MOST_LOSSES)
        return planes->slot_count < planes->most_slots;
    /* Fresh memory costs more than decoding LZ4, so chunks that are read once do not fill it. */
    const struct slot *oldest = TAILQ_FIRST(&planes->unused);
    const bool has_spent_slot = oldest && oldest->unread_bytes == 0 &&
                                planes->slot_count * planes->chunk_bytes >= ALWAYS_KEPT_BYTES;
    return planes->slot_count < planes->wanted_slots && (was_lost || !has_spent_slot);
}

static struct slot *add_slot(struct zarr_planes *planes)
{
    const char *name = planes->store.owner->name;
    const bool is_on_file = planes->slot_count >= planes->in_memory;
    if (is_on_file && planes->scratch < 0 && (planes->scratch = file_open_scratch(name)) < 0)
        return NULL;
    struct slot *slot = allocate(name, 1, sizeof *slot);
    if (!slot)
        return NULL;
    slot->raster = (struct raster){
        .fd = is_on_file ? planes->scratch : -1,
        .offset = is_on_file ? (planes->slot_count - planes->in_memory) * planes->chunk_bytes : 0,
        .stride = (size_t)planes->array.chunk[SERIES_X] * planes->array.sample_bytes,
    };
    planes->slot_count++;
    return slot;
}

static struct slot *reuse_slot(struct zarr_planes *planes)
{
    struct slot *slot = TAILQ_FIRST(&planes->unused);
    TAILQ_REMOVE(&planes->unused, slot, in_unused);
    LIST_REMOVE(slot, in_bucket);
    const size_t at = bucket_of(slot->chunk);
    const int before =
        planes->buckets[at].lost_chunk == slot->chunk ? planes->buckets[at].losses : 0;
    planes->buckets[at].lost_chunk = slot->chunk;
    planes->buckets[at].losses = slot->unread_bytes > 0 ? before + 1 : 0;
    return slot;
}

/* The chunk's slot with one more user, once it is decoded. NULL if there is no slot to be had. */
static struct slot *take_slot(struct zarr_planes *planes, size_t chunk)
{
    const size_t at = bucket_of(chunk);
    struct slot *slot;
    bool adds = false;
    pthread_mutex_lock(&planes->lock);
    while (!(slot = find_slot(planes, chunk))) {
        adds = needs_new_slot(planes, chunk);
        if (planes->decoding < planes->most_decoding && (adds || !TAILQ_EMPTY(&planes->unused)))
            break;
        pthread_cond_wait(&planes->changed, &planes->lock);
    }
    if (slot) {
        if (slot->users++ == 0)
            TAILQ_REMOVE(&planes->unused, slot, in_unused);
        while (slot->state == DECODING)
            pthread_cond_wait(&planes->changed, &planes->lock);
        pthread_mutex_unlock(&planes->lock);
        return slot;
    }
    if ((slot = adds ? add_slot(planes) : reuse_slot(planes))) {
        *slot = (struct slot){ .chunk = chunk, .users = 1, .raster = slot->raster };
        LIST_INSERT_HEAD(&planes->buckets[at].slots, slot, in_bucket);
        planes->decoding++;
    }
    pthread_mutex_unlock(&planes->lock);
    if (slot)
        fill_slot(planes, slot);
    return slot;
}

static void release_slot(struct zarr_planes *planes, struct slot *slot, size_t bytes_read)
{
    pthread_mutex_lock(&planes->lock);
    slot->unread_bytes -= MIN(slot->unread_bytes, bytes_read);
    if (--slot->users == 0) {
        TAILQ_INSERT_TAIL(&planes->unused, slot, in_unused);
        pthread_cond_broadcast(&planes->changed);
    }
    pthread_mutex_unlock(&planes->lock);
}

struct reading {
    struct zarr_planes *planes;
    struct region region;
    uint8_t *samples;
    size_t first_row;                  /* of the plane, in a chunk */
    size_t first_chunk, across, count; /* of the chunks that the region meets */
};

/* Past the count, these are the chunks that follow a region as wide as the plane. */
static size_t nth_chunk(const struct reading *reading, size_t i)
{
    return reading->first_chunk + i / reading->across * reading->planes->grid[SERIES_X] +
           i % reading->across;
}

static int copy_part(const struct reading *reading, const struct slot *slot, size_t *bytes)
{
    const struct zarr_array *array = &reading->planes->array;
    const struct region region = reading->region;
    int place[SERIES_AXES];
    zarr_chunk_place(array, slot->chunk, place);
    const int left = place[SERIES_X] * array->chunk[SERIES_X],
              top = place[SERIES_Y] * array->chunk[SERIES_Y];
    const int x = MAX(left, region.x), y = MAX(top, region.y);
    const size_t width = MIN(left + array->chunk[SERIES_X], region.x + region.width) - x;
    const size_t rows = MIN(top + array->chunk[SERIES_Y], region.y + region.height) - y;
    const size_t size = array->sample_bytes, stride = region.width * size;
    uint8_t *to = reading->samples + (y - region.y) * stride + (x - region.x) * size;
    const struct byte_window window = { (x - left) * size, reading->first_row + y - top,
                                        width * size, rows };
    *bytes = window.bytes * rows;
    if (slot->state == DECODED)
        return raster_get(reading->planes->store.owner, &slot->raster, window, to, stride);
    for (size_t row = 0; row < rows; row++)
        zarr_fill(array, to + row * stride, width);
    return 0;
}

static int read_chunk(void *context, size_t i)
{
    const struct reading *reading = context;
    struct slot *slot = take_slot(reading->planes, nth_chunk(reading, i));
    if (!slot)
        return -1;
    size_t bytes = 0;
    int status = slot->state == FAILED ? -1 : 0;
    if (status == 0 && i < reading->count)
        status = copy_part(reading, slot, &bytes);
    release_slot(reading->planes, slot, bytes);
    return status;
}

int zarr_planes_read(struct zarr_planes *planes, const struct page *page, struct region region,
                     void *samples)
{
    const int *chunk = planes->array.chunk;
    if (region.width <= 0 || region.height <= 0)
        return 0;
    int place[SERIES_AXES];
    const size_t first_row = zarr_locate_plane(&planes->array, page, place);
    place[SERIES_X] = region.x / chunk[SERIES_X];
    place[SERIES_Y] = region.y / chunk[SERIES_Y];
    const size_t across = (region.x + region.width - 1) / chunk[SERIES_X] - place[SERIES_X] + 1;
    const size_t down = (region.y + region.height - 1) / chunk[SERIES_Y] - place[SERIES_Y] + 1;
    struct reading reading = {
        planes, region,       samples, first_row, zarr_chunk_number(&planes->array, place),
        across, across * down
    };

    size_t missing = 0;
    pthread_mutex_lock(&planes->lock);
    for (size_t i = 0; i < reading.count; i++)
        missing += !find_slot(planes, nth_chunk(&reading, i));
    pthread_mutex_unlock(&planes->lock);
    /* Threads that whole rows leave idle decode ahead, if that pushes nothing out that is needed.
     */
    const size_t threads = planes->most_decoding;
    size_t ahead = 0;
    if (missing > 0 && missing < threads && region.width == planes->array.shape[SERIES_X] &&
        planes->in_memory >= 4 * (threads + planes->grid[SERIES_X] * planes->grid[SERIES_Y]))
        ahead = MIN(threads - missing,
                    planes->chunk_count - 1 - nth_chunk(&reading, reading.count - 1));
    return parallel_for(reading.count + ahead, (int)MIN(MAX(missing + ahead, 1), threads),
                        read_chunk, &reading);
}
