/* frame_encode.c: cuts an array into chunks, and codes them on the host. */
#include "b3d-compress/core/host.h"
#include "b3d-compress/encode/encoder.h"
#include "b3d-compress/encode/lossy/quantiser.h"
#include "b3d-compress/encode/plane.h"
#include "base/parallel.h"
#include "frame.h"

#include <math.h>
#include <string.h>

enum {
    FRAME_CHUNK_BYTES = 2 << 20, /* with rows padded as the kernels pad them */
    MOST_CHANNELS = 4,           /* a last dimension up to this is a pixel's channels */
    WIDEST_ROW = 1 << 14,        /* pixels */
    LEAST_TILE_ROWS = 32,
    MOST_CHUNK_OVERHEAD = HEAD_BYTES + (1 << 13) /* of a stored chunk: a few bytes for each run */
};

static const struct b3d_effort effort = { 1, { 128, 512, 2 }, 1, 1024, 1, 1 };

/* The array as rows of pixels. */
struct layout {
    struct row_group pixel; /* with the width of the array's rows */
    size_t pixels;
    uint32_t tiles, tile_rows;
    size_t chunk_pixels;
};

static struct layout lay_out(const struct b3d_array *array, size_t sample_bytes)
{
    const struct sample_info *type = &sample_info[b3d_array_type(array)];
    uint64_t sides[B3D_MOST_DIMENSIONS + 2] = { 0 }; /* from the last, but for those of 1 */
    int count = 0;
    for (int i = array->dimensions - 1; i >= 0; i--)
        if (array->shape[i] > 1)
            sides[count++] = array->shape[i];
    const bool has_channels = count > 1 && sides[0] <= MOST_CHANNELS;
    const uint64_t width = sides[has_channels], height = MAX(sides[has_channels + 1], 1);
    struct layout layout = {
        .pixel = { .width = height > 1 && width <= WIDEST_ROW ? width : BLOCK_WIDTH,
                   .channels = has_channels ? sides[0] : 1,
                   .sample_bytes = type->bytes,
                   .is_signed = type->is_integer && type->bytes <= 2 && type->lowest < 0 }
    };
    layout.pixels = sample_bytes / group_pixel_bytes(&layout.pixel);
    layout.tiles = MAX(BLOCK_WIDTH / layout.pixel.width, 1);

    const size_t across = (size_t)layout.tiles * layout.pixel.width;
    const size_t most_rows =
        FRAME_CHUNK_BYTES / (ROUND_UP(across, ROW_UNIT) * group_pixel_bytes(&layout.pixel));
    layout.tile_rows = MIN(ROUND_UP(LEAST_TILE_ROWS, height), most_rows);
    /* Chunks of equal size, which are whole runs of tiles. */
    const size_t unit = across * (layout.tiles > 1 ? layout.tile_rows : 1);
    const size_t units = MAX(DIV_UP(layout.pixels, unit), 1);
    layout.chunk_pixels = unit * DIV_UP(units, DIV_UP(units, most_rows * across / unit));
    return layout;
}

int b3d_frame_bound(const struct b3d_array *array, size_t *sample_bytes, size_t *frame_bytes)
{
    size_t size;
    const int error = b3d_array_check(array, &size);
    if (error)
        return error;
    const struct layout layout = lay_out(array, size);
    if (sample_bytes)
        *sample_bytes = size;
    if (frame_bytes)
        *frame_bytes = MOST_FRAME_HEADER + size +
                       DIV_UP(layout.pixels, layout.chunk_pixels) * MOST_CHUNK_OVERHEAD;
    return 0;
}

/* Pixels that do not fill a last row make a row group of their own. */
static void cut_runs(struct b3d_chunk *chunk, const struct layout *layout, size_t pixels)
{
    const size_t pixel = group_pixel_bytes(&layout->pixel), planes = group_planes(&layout->pixel);
    const uint32_t across = layout->tiles * layout->pixel.width;
    chunk->group_count = chunk->run_count = 0;
    for (size_t done = 0; done < pixels;) {
        const size_t left = pixels - done, width = MIN(left, across);
        if (chunk->group_count == 0 || width < across) {
            struct row_group *group = &chunk->groups[chunk->group_count];
            *group = layout->pixel;
            group->width = width;
            group->first_plane = chunk->group_count++ * planes;
            for (size_t plane = 0; plane < planes; plane++)
                chunk->plane_models[group->first_plane + plane] = plane;
        }
        struct row_run run = { .start = done * pixel,
                               .group = chunk->group_count - 1,
                               .rows = left / width };
        if (layout->tiles > 1 && width == across) {
            run.rows = MIN(run.rows, layout->tile_rows);
            run.x = layout->tiles - 1;
            run.y = chunk->run_count % 2;
        }
        chunk->groups[run.group].rows += run.rows;
        chunk->runs[chunk->run_count++] = run;
        done += run.rows * width;
    }
}

static int add_chunk(struct b3d_job *job, const struct layout *layout, size_t first)
{
    const size_t pixel = group_pixel_bytes(&layout->pixel);
    const size_t pixels = MIN(layout->pixels - first, layout->chunk_pixels);
    struct b3d_slot *slot = b3d_job_next_slot(job);
    if (!slot)
        return -1;
    struct b3d_chunk *chunk = &slot->chunk;
    chunk->head = (struct b3d_head){ .kind = RECORD_CHUNK,
                                     .offset = first * pixel,
                                     .span = pixels * pixel,
                                     .page_count = 1,
                                     .model_count = group_planes(&layout->pixel) };
    chunk->is_stored = false;
    cut_runs(chunk, layout, pixels);
    for (uint32_t i = 0; i < chunk->group_count; i++)
        b3d_choose_block_rows(&chunk->groups[i], chunk, job->effort);
    b3d_chunk_lay_out(chunk);
    b3d_job_add(job, 0);
    return 0;
}

struct encoding {
    const struct b3d_array *array;
    const uint8_t *samples;
    struct layout layout;
    struct b3d_job job;
    bool copies; /* the job's samples are not the caller's own */
    struct quantiser *quantisers[MOST_JOB_CHUNKS];
    atomic_bool breaks_bound;
};

/* A chunk lists only the levels between its least and its greatest sample. */
static int choose_levels(struct encoding *encoding, size_t i)
{
    struct b3d_slot *slot = encoding->job.slots[i];
    if (!encoding->quantisers[i] && !(encoding->quantisers[i] = malloc(sizeof(struct quantiser))))
        return -1;
    struct quantiser *quantiser = encoding->quantisers[i];
    quantiser->camera = encoding->array->camera;
    quantiser->step = encoding->array->step;
    quantiser->type = b3d_array_type(encoding->array);
    quantiser->nodata = INFINITY;
    int least = VALUES, most = 0;
    for (uint32_t model = 0; model < slot->chunk.head.model_count; model++) {
        b3d_planes_widen_range((struct b3d_plane){ .chunk = &slot->chunk, .model = model },
                               bytes_of(&encoding->job, slot), &least, &most);
        slot->lossy[model] = &quantiser->levels;
    }
    if (b3d_quantiser_fix_levels(quantiser, least, most))
        return 0;
    encoding->breaks_bound = true;
    return -1;
}

static int copy_chunk(void *context, size_t i)
{
    struct encoding *encoding = context;
    const struct b3d_slot *slot = encoding->job.slots[i];
    const struct b3d_chunk *chunk = &slot->chunk;
    for (const struct row_run *run = chunk->runs; run < chunk->runs + chunk->run_count; run++)
        b3d_run_tile(chunk, run, INTO_TILES, bytes_of(&encoding->job, slot) + run->start,
                     encoding->samples + chunk->head.offset + run->start);
    return encoding->job.is_lossy ? choose_levels(encoding, i) : 0;
}

/* Codes a chunk for each thread, from pixel *first on. */
static int encode_some(struct encoding *encoding, size_t *first)
{
    struct b3d_job *job = &encoding->job;
    const struct layout *layout = &encoding->layout;
    b3d_job_clear(job);
    for (; *first < layout->pixels && job->count < (size_t)job->threads;
         *first += layout->chunk_pixels)
        if (add_chunk(job, layout, *first) != 0)
            return -1;
    if (!encoding->copies)
        job->samples.host = (uint8_t *)encoding->samples + job->slots[0]->chunk.head.offset;
    else if (b3d_job_reserve(job, &job->samples, job->sample_bytes) != 0 ||
             parallel_for(job->count, job->threads, copy_chunk, encoding) != 0)
        return -1;
    return b3d_encode_job(job, false);
}

static int append(uint8_t *frame, size_t capacity, size_t *size, const void *bytes, size_t count)
{
    if (count > capacity - *size)
        return B3D_ERROR_SPACE;
    memcpy(frame + *size, bytes, count);
    *size += count;
    return 0;
}

static int encode(struct encoding *encoding, uint8_t *frame, size_t capacity, size_t *size)
{
    struct b3d_job *job = &encoding->job;
    struct bytes header = { 0 };
    b3d_frame_header_put(&header, encoding->array, job->method);
    int error =
        header.failed ? B3D_ERROR_MEMORY : append(frame, capacity, size, header.data, header.size);
    bytes_free(&header);
    for (size_t first = 0; first < encoding->layout.pixels && !error;) {
        if (encode_some(encoding, &first) != 0)
            return encoding->breaks_bound ? B3D_ERROR_ARGUMENT : B3D_ERROR_MEMORY;
        for (size_t i = 0; i < job->count; i++) {
            struct b3d_slot *slot = job->slots[i];
            slot->chunk.head.position = *size + slot->record_at;
            b3d_head_write(body_of(job, slot) - HEAD_BYTES, &slot->chunk.head);
        }
        error = append(frame, capacity, size, job->records.host, job->record_bytes);
    }
    return error;
}

int b3d_frame_encode(const struct b3d_array *array, const void *samples, void *frame,
                     size_t capacity, size_t *size, int threads)
{
    size_t sample_bytes;
    *size = 0;
    int error = b3d_array_check(array, &sample_bytes);
    if (error)
        return error;
    struct encoding encoding = { array, samples, .layout = lay_out(array, sample_bytes) };
    struct b3d_job *job = &encoding.job;
    b3d_host_job_open(job);
    job->method = HOST_ENCODING;
    job->effort = &effort;
    job->is_lossy = array->step > 0;
    job->threads = MIN(MAX(threads, 1), MOST_JOB_CHUNKS);
    encoding.copies = job->is_lossy || encoding.layout.tiles > 1;
    error = encode(&encoding, frame, capacity, size);
    if (!encoding.copies)
        job->samples.host = NULL;
    b3d_host_job_close(job);
    for (int i = 0; i < job->threads; i++)
        free(encoding.quantisers[i]);
    return error;
}
