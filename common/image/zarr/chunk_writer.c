/* chunk_writer.c: gathers rows into chunks, and those into files and shards.
 *
 * To the strip queue, the array is an image of bytes with one chunk in each row. */
#include "chunk_writer.h"

#include "base/parallel.h"
#include "base/util.h"
#include "codec.h"
#include "image/raster.h"
#include "image/strip_queue.h"

#include <search.h>
#include <string.h>
#include <unistd.h>

/* A chunk that lacks rows, or a shard that lacks chunks. */
struct unfinished {
    size_t number, missing;
    uint64_t offset; /* of a chunk in the scratch file, or of a shard's end */
    uint8_t *memory; /* the chunk, unless it is in that file; or the shard's index */
    struct unfinished *next_spare;
};

struct zarr_chunk_writer {
    const struct zarr_store *store;
    struct zarr_array array;
    char folder[PATH_MAX];
    size_t chunk_bytes, memory;
    void *chunks, *shards; /* tsearch() trees */
    struct unfinished *spare_chunks;
    struct raster scratch;
    uint64_t scratch_bytes;
    uint8_t *passage; /* a chunk on its way to or from the scratch file */
    struct page as_image;
    struct strip_queue *queue;
};

static int compare_numbers(const void *left, const void *right)
{
    const size_t a = *(const size_t *)left, b = *(const size_t *)right;
    return (a > b) - (a < b);
}

static struct unfinished *find(void *const *tree, size_t number)
{
    struct unfinished **node = tfind(&number, tree, compare_numbers);
    return node ? *node : NULL;
}

static void discard(void *item)
{
    if (item)
        free(((struct unfinished *)item)->memory);
    free(item);
}

/* Takes over the item, which may be NULL. */
static struct unfinished *enter(const struct zarr_chunk_writer *writer, void **tree,
                                struct unfinished *item)
{
    if (item && tsearch(item, tree, compare_numbers))
        return item;
    discard(item);
    file_fail(writer->store->owner, "out of memory for a chunk; try a smaller --memory");
    return NULL;
}

static struct unfinished *new_item(size_t bytes)
{
    struct unfinished *item = calloc(1, sizeof *item);
    if (item && bytes > 0 && !(item->memory = malloc(bytes))) {
        free(item);
        return NULL;
    }
    return item;
}

static int write_part(const struct zarr_chunk_writer *writer, const char *key, bool is_new,
                      const void *data, size_t bytes, uint64_t offset)
{
    char path[PATH_MAX];
    return zarr_join(writer->store, path, writer->folder, key)
               ? -1
               : zarr_write_file(writer->store, path, is_new, data, bytes, offset);
}

static int code_chunk(void *context, struct strip_piece *piece)
{
    const struct zarr_chunk_writer *writer = context;
    const struct zarr_array *array = &writer->array;
    if (zarr_chunk_is_empty(array, piece->strip->samples))
        return 0;
    struct bytes stored = { 0 };
    const int status =
        zarr_chunk_encode(writer->store->owner, array, piece->strip->samples, &stored);
    piece->memory = stored.data;
    piece->coded.bytes = stored.size;
    if (status != 0 || array->is_sharded)
        return status;
    int place[SERIES_AXES];
    char key[ZARR_KEY_BYTES];
    zarr_chunk_place(array, piece->strip->top, place);
    zarr_chunk_key(array, place, key);
    return write_part(writer, key, true, stored.data, stored.size, 0);
}

static struct unfinished *find_shard(struct zarr_chunk_writer *writer, const int place[SERIES_AXES])
{
    const struct zarr_array *array = &writer->array;
    int corner[SERIES_AXES];
    size_t count = 1;
    for (enum series_axis axis = 0; axis < SERIES_AXES; axis++) {
        const int across = array->shard[axis] / array->chunk[axis];
        corner[axis] = place[axis] - place[axis] % across;
        count *= MIN(across, zarr_chunks_along(array, axis) - corner[axis]);
    }
    struct unfinished *shard = find(&writer->shards, zarr_chunk_number(array, corner));
    if (shard)
        return shard;
    if ((shard = new_item(zarr_index_bytes(array)))) {
        shard->number = zarr_chunk_number(array, corner);
        shard->missing = count;
        zarr_index_clear(array, shard->memory);
    }
    return enter(writer, &writer->shards, shard);
}

static int add_to_shard(void *context, const struct strip_piece *piece)
{
    struct zarr_chunk_writer *writer = context;
    const struct zarr_array *array = &writer->array;
    if (!array->is_sharded)
        return 0;
    int place[SERIES_AXES];
    char key[ZARR_KEY_BYTES];
    zarr_chunk_place(array, piece->strip->top, place);
    const size_t number = zarr_chunk_key(array, place, key), index_bytes = zarr_index_bytes(array);
    struct unfinished *shard = find_shard(writer, place);
    if (!shard)
        return -1;
    int status = 0;
    if (piece->coded.bytes > 0) {
        const uint64_t offset = shard->offset + (array->is_index_first ? index_bytes : 0);
        status =
            write_part(writer, key, shard->offset == 0, piece->memory, piece->coded.bytes, offset);
        zarr_index_set(array, shard->memory, number, offset, piece->coded.bytes);
        shard->offset += piece->coded.bytes;
    }
    if (status != 0 || --shard->missing > 0)
        return status;
    zarr_index_seal(array, shard->memory);
    if (shard->offset > 0)
        status = write_part(writer, key, false, shard->memory, index_bytes,
                            array->is_index_first ? 0 : shard->offset);
    tdelete(shard, &writer->shards, compare_numbers);
    discard(shard);
    return status;
}

struct zarr_chunk_writer *zarr_chunk_writer_open(const struct zarr_store *store, const char *folder,
                                                 const struct zarr_array *array, size_t memory)
{
    static const struct strip_coder coder = { code_chunk, add_to_shard };
    struct zarr_chunk_writer *writer = allocate(store->owner->name, 1, sizeof *writer);
    if (!writer)
        return NULL;
    const size_t bytes = zarr_chunk_bytes(array);
    *writer = (struct zarr_chunk_writer){
        .store = store,
        .array = *array,
        .chunk_bytes = bytes,
        .memory = memory / 2,
        .scratch = { .fd = -1, .stride = 1 },
        .as_image = { .width = (int)bytes, .height = INT_MAX, .channels = 1, .type = SAMPLE_U8 },
    };
    /* Each thread holds a coded chunk. The queue takes a 32nd of what it is told. */
    const int threads = (int)MAX(MIN(memory / 4 / bytes, (size_t)processor_count()), 1);
    if (zarr_join(store, writer->folder, "", folder) == 0 &&
        zarr_array_save(store, folder, array) == 0 &&
        (writer->queue = strip_queue_open(store->owner->name, &coder, writer, threads, 8 * memory)))
        return writer;
    free(writer);
    return NULL;
}

static struct unfinished *new_chunk(struct zarr_chunk_writer *writer)
{
    struct unfinished *chunk = writer->spare_chunks;
    if (chunk) {
        writer->spare_chunks = chunk->next_spare;
    } else if (writer->memory >= writer->chunk_bytes) {
        writer->memory -= writer->chunk_bytes;
        chunk = new_item(writer->chunk_bytes);
    } else if ((chunk = new_item(0))) {
        chunk->offset = writer->scratch_bytes;
        writer->scratch_bytes += writer->chunk_bytes;
    }
    return chunk;
}

/* What lies past the array's edge is given the fill value. */
static struct unfinished *find_chunk(struct zarr_chunk_writer *writer, const int place[SERIES_AXES])
{
    const struct zarr_array *array = &writer->array;
    struct file *owner = writer->store->owner;
    struct unfinished *chunk = find(&writer->chunks, zarr_chunk_number(array, place));
    if (chunk)
        return chunk;
    if ((chunk = new_chunk(writer)))
        chunk->number = zarr_chunk_number(array, place);
    if (!(chunk = enter(writer, &writer->chunks, chunk)))
        return NULL;
    if (!chunk->memory && !writer->passage &&
        (raster_create(owner, &writer->scratch, 1, 0, false) != 0 ||
         !(writer->passage = allocate(owner->name, 1, writer->chunk_bytes))))
        return NULL;
    chunk->missing = zarr_bytes_inside(array, place);
    if (chunk->missing == writer->chunk_bytes)
        return chunk;
    zarr_fill(array, chunk->memory ? chunk->memory : writer->passage,
              writer->chunk_bytes / array->sample_bytes);
    return chunk->memory || raster_put(owner, &writer->scratch, chunk->offset, writer->chunk_bytes,
                                       writer->passage) == 0
               ? chunk
               : NULL;
}

static int send_chunk(struct zarr_chunk_writer *writer, struct unfinished *chunk)
{
    tdelete(chunk, &writer->chunks, compare_numbers);
    chunk->next_spare = writer->spare_chunks;
    writer->spare_chunks = chunk;
    struct iovec whole = { writer->passage, writer->chunk_bytes };
    if (!chunk->memory &&
        file_read_parts(writer->store->owner, writer->scratch.fd, &whole, 1, chunk->offset) != 0)
        return -1;
    const struct strip_layout layout = { .page = &writer->as_image, .rows = 1, .piece_count = 1 };
    return strip_queue_append(writer->queue, &layout,
                              chunk->memory ? chunk->memory : writer->passage, chunk->number, 1);
}

/* `from` is where the rows enter the chunk, and `first_row` counts the chunk's rows. */
static int put_in_chunk(struct zarr_chunk_writer *writer, const int place[SERIES_AXES],
                        size_t first_row, size_t rows, const uint8_t *from, size_t step)
{
    const struct zarr_array *array = &writer->array;
    struct unfinished *chunk = find_chunk(writer, place);
    if (!chunk)
        return -1;
    const size_t size = array->sample_bytes, side = array->chunk[SERIES_X], stride = side * size;
    const size_t width = MIN(side, array->shape[SERIES_X] - place[SERIES_X] * side);
    uint8_t *start = chunk->memory ? chunk->memory + first_row * stride : writer->passage;
    for (size_t y = 0; y < rows; y++, from += array->shape[SERIES_X] * size * step) {
        if (step == 1)
            memcpy(start + y * stride, from, width * size);
        else
            copy_channel(start + y * stride, 1, from, step, zarr_array_type(array), width);
        zarr_fill(array, start + y * stride + width * size, side - width);
    }
    if (!chunk->memory && raster_put(writer->store->owner, &writer->scratch,
                                     chunk->offset + first_row * stride, rows * stride, start) != 0)
        return -1;
    chunk->missing -= rows * width * size;
    return chunk->missing == 0 ? send_chunk(writer, chunk) : 0;
}

int zarr_chunk_writer_put(struct zarr_chunk_writer *writer, const struct page *page, int top,
                          int rows, const void *samples, size_t step)
{
    const struct zarr_array *array = &writer->array;
    const int *chunk = array->chunk;
    int place[SERIES_AXES];
    const size_t plane_row = zarr_locate_plane(array, page, place),
                 size = array->sample_bytes * step;
    for (int y = top, count; y < top + rows; y += count) {
        place[SERIES_Y] = y / chunk[SERIES_Y];
        count = MIN(top + rows - y, chunk[SERIES_Y] - y % chunk[SERIES_Y]);
        const uint8_t *row = (const uint8_t *)samples + size * (y - top) * array->shape[SERIES_X];
        for (place[SERIES_X] = 0; place[SERIES_X] < zarr_chunks_along(array, SERIES_X);
             place[SERIES_X]++)
            if (put_in_chunk(writer, place, plane_row + y % chunk[SERIES_Y], count,
                             row + size * place[SERIES_X] * chunk[SERIES_X], step) != 0)
                return -1;
    }
    return 0;
}

int zarr_chunk_writer_close(struct zarr_chunk_writer *writer, int status)
{
    if (!writer)
        return -1;
    if (status == 0)
        status = strip_queue_drain(writer->queue);
    if (status == 0 && (writer->chunks || writer->shards))
        status = file_fail(writer->store->owner, "internal error: a chunk lacks rows");
    strip_queue_close(writer->queue);
    tdestroy(writer->chunks, discard);
    tdestroy(writer->shards, discard);
    for (struct unfinished *chunk = writer->spare_chunks, *next; chunk; chunk = next) {
        next = chunk->next_spare;
        discard(chunk);
    }
    raster_free(&writer->scratch);
    free(writer->passage);
    free(writer);
    return status;
}
