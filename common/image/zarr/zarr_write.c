/* zarr_write.c: an OME-Zarr image with its pyramid and labels, in the empty folder plan.path.
 *
 * Several series become a collection, laid out as by bioformats2raw. */
#include "base/parallel.h"
#include "base/util.h"
#include "chunk_writer.h"
#include "contents.h"
#include "display.h"
#include "image/backend.h"

#include <string.h>

/* The least memory takes the chunks of a new image, of any type. */
enum { LEAST_MEMORY = 20 << 20, WRITER_SHARE = 8 };

struct zarr_writer {
    struct zarr_store store, source; /* the second if the source is a store too */
    struct zarr_list labels;
    double ratios[2];
    size_t memory;
    struct metadata metadata; /* the source's, with this run in its history */
    json_t *colours;
    int image_count; /* of those begun */
    /* The rest is of the image that is being written. */
    const struct page *first_page;
    char folder[16];
    struct zarr_pyramid pyramid;
    struct zarr_chunk_writer *chunks;
    struct zarr_reducer *reducers;
    int first_unstreamed; /* of the levels */
};

static int check_plan(struct writer *writer)
{
    const struct writer_plan *plan = &writer->plan;
    if (plan->compression == COMPRESS_LZW)
        return file_fail(&writer->file, "Zarr has no LZW; give --compress zstd, deflate or none");
    for (const struct page *page = plan->pages; page < plan->pages + plan->page_count; page++) {
        const struct series *series = &plan->source->info.series[page->series];
        if (sample_info[page->type].is_complex || page->has_mask || page->has_nodata)
            return file_fail(
                &writer->file,
                "OME-Zarr has no complex samples, masks or nodata values; write a TIFF");
        if (!same_shape(page, &plan->pages[series->first_page]) ||
            (size_t)(page - plan->pages) >= series->first_page + series->page_count)
            return file_fail(&writer->file, "the pages of a series differ or lie apart, which "
                                            "OME-Zarr cannot hold; write a TIFF");
    }
    return 0;
}

static void choose_codec(struct zarr_array *array, enum compression compression)
{
    if (compression == COMPRESS_LIKE_INPUT)
        return;
    array->codec_count = compression != COMPRESS_NONE;
    array->codecs[0] =
        (struct zarr_codec){ .kind = compression == COMPRESS_ZSTD ? ZARR_ZSTD : ZARR_GZIP,
                             .level = 2 };
}

static int plan_new_image(struct writer *writer, const struct page *page)
{
    struct zarr_writer *state = writer->state;
    struct series series = writer->plan.source->info.series[page->series];
    series.size[SERIES_C] *= page->channels;
    if (series.is_on_map)
        memset(series.step, 0, sizeof series.step);
    return zarr_pyramid_new(&state->pyramid, &writer->file, &series, page->type, state->ratios);
}

static struct zarr_pyramid *clear_pyramid(struct zarr_writer *state)
{
    zarr_image_free(&state->pyramid.image);
    return memset(&state->pyramid, 0, sizeof state->pyramid);
}

/* The reader and the tool may still hold their parts of the memory. */
static size_t memory_for_levels(const struct zarr_writer *state)
{
    return state->memory / 2;
}

static int plan_label(struct zarr_writer *state, const char *folder)
{
    if (zarr_pyramid_follow(clear_pyramid(state), &state->source, folder, state->ratios) != 0)
        return -1;
    return zarr_pyramid_check(&state->pyramid, state->source.owner, memory_for_levels(state));
}

static int write_label(struct zarr_writer *state, const char *folder)
{
    struct zarr_pyramid *pyramid = &state->pyramid;
    const size_t memory = memory_for_levels(state);
    if (plan_label(state, folder) != 0 || zarr_pyramid_place(pyramid, &state->store, folder) != 0)
        return -1;
    struct zarr_stored_array given = pyramid->levels[0];
    given.store = &state->source;
    given.array = pyramid->image.array;
    if (zarr_resample(&given, pyramid->levels, pyramid->steps[0], true, memory) != 0)
        return -1;
    return zarr_pyramid_build(pyramid, 1, true, memory);
}

/* Labels are planned first, so that a fault in them shows before the work is done. */
static int plan_image(struct writer *writer, const struct page *page)
{
    struct zarr_writer *state = writer->state;
    const struct page *given = &writer->plan.source->info.pages[writer->page];
    state->ratios[SERIES_X] = (double)page->width / given->width;
    state->ratios[SERIES_Y] = (double)page->height / given->height;
    for (size_t i = 0; i < state->labels.count; i++)
        if (plan_label(state, state->labels.paths[i]) != 0)
            return -1;
    struct zarr_pyramid *pyramid = clear_pyramid(state);
    if ((state->source.owner ? zarr_pyramid_follow(pyramid, &state->source, "", state->ratios)
                             : plan_new_image(writer, page)) != 0)
        return -1;
    for (int i = 0; i < pyramid->image.level_count; i++) {
        zarr_array_set_type(&pyramid->levels[i].array, page->type);
        choose_codec(&pyramid->levels[i].array, writer->plan.compression);
    }
    /* A history that is not UTF-8 is left out. */
    json_object_set_new(pyramid->image.group.attributes, ZARR_HISTORY,
                        json_string(state->metadata.fields[FIELD_HISTORY].data));
    return zarr_pyramid_check(pyramid, &writer->plan.source->file, memory_for_levels(state));
}

static bool is_collection(const struct writer_plan *plan)
{
    return plan->source->info.series[plan->pages->series].page_count < plan->page_count;
}

static int start_image(struct writer *writer)
{
    struct zarr_writer *state = writer->state;
    const struct zarr_stored_array *level = state->pyramid.levels;
    state->first_page = &writer->plan.pages[writer->page];
    if (is_collection(&writer->plan))
        snprintf(state->folder, sizeof state->folder, "%d", state->image_count++);
    if (plan_image(writer, state->first_page) != 0 ||
        zarr_pyramid_place(&state->pyramid, &state->store, state->folder) != 0)
        return -1;
    state->chunks = zarr_chunk_writer_open(&state->store, level->folder, &level->array,
                                           state->memory / WRITER_SHARE);
    if (!state->chunks)
        return -1;
    state->first_unstreamed =
        zarr_pyramid_stream(&state->pyramid, state->first_page->channels,
                            state->memory / WRITER_SHARE / 2, &state->reducers);
    return MIN(state->first_unstreamed, 0);
}

static int finish_image(struct zarr_writer *state)
{
    struct zarr_pyramid *pyramid = &state->pyramid;
    const size_t memory = memory_for_levels(state);
    const int status =
        zarr_reducer_close(state->reducers, zarr_chunk_writer_close(state->chunks, 0));
    state->chunks = NULL;
    state->reducers = NULL;
    if (status != 0 || zarr_pyramid_build(pyramid, state->first_unstreamed, false, memory) != 0)
        return -1;
    if (pyramid->source)
        return 0;
    const json_t *colours = json_array_get(state->colours, state->first_page->series);
    if (zarr_display_set(pyramid, state->first_page, &state->metadata, colours, memory) != 0)
        return -1;
    return zarr_image_save(&state->store, state->folder, &pyramid->image);
}

static int start_collection(const struct zarr_store *store)
{
    const struct zarr_group group = { 2, json_pack("{si}", "bioformats2raw.layout", 3), NULL };
    const int status = zarr_group_save(store, "", &group);
    json_decref(group.attributes);
    return status;
}

static int open_store(struct writer *writer)
{
    struct reader *source = writer->plan.source;
    struct zarr_writer *state = writer->state = allocate(writer->plan.name, 1, sizeof *state);
    if (!state || check_plan(writer) != 0 ||
        zarr_store_open(&state->store, &writer->file, writer->plan.path) != 0)
        return -1;
    state->memory = MAX(writer->plan.memory, LEAST_MEMORY);
    const char *history = writer->plan.history;
    if (reader_metadata(source, 0, &state->metadata) != 0 ||
        (history && metadata_add_history(writer->plan.name, &state->metadata, history) != 0) ||
        (is_collection(&writer->plan) && start_collection(&state->store) != 0))
        return -1;
    state->colours = zarr_display_list_colours(&state->metadata);
    if (zarr_reader_image(source) &&
        (zarr_store_open(&state->source, &source->file, source->info.name) != 0 ||
         zarr_list_labels(&state->source, "", &state->labels) != 0))
        return -1;
    return start_image(writer);
}

/* Rows of one plane, on their way to the first level and to those that are streamed. */
struct plane_rows {
    const struct zarr_writer *state;
    struct page plane;
    int top, rows;
    const uint8_t *samples;
    size_t step;
};

static int put_rows(void *data, size_t is_reduced)
{
    const struct plane_rows *part = data;
    if (is_reduced)
        return zarr_reducer_put(part->state->reducers, &part->plane, part->top, part->rows,
                                part->samples, part->step);
    return zarr_chunk_writer_put(part->state->chunks, &part->plane, part->top, part->rows,
                                 part->samples, part->step);
}

static int append_rows(struct writer *writer, uint8_t *samples, size_t rows)
{
    struct zarr_writer *state = writer->state;
    const struct page *page = &writer->plan.pages[writer->page];
    if (page->series != state->first_page->series &&
        (finish_image(state) != 0 || start_image(writer) != 0))
        return -1;
    for (int i = 0; i < page->channels; i++) {
        struct plane_rows part = {
            state,
            { .c = page->c * page->channels + i, .z = page->z, .t = page->t },
            (int)writer->row,
            (int)rows,
            samples + i * sample_info[page->type].bytes,
            page->channels
        };
        if (parallel_for(state->reducers ? 2 : 1, processor_count(), put_rows, &part) != 0)
            return -1;
    }
    return 0;
}

static int finish_store(struct writer *writer)
{
    struct zarr_writer *state = writer->state;
    int status = finish_image(state);
    for (size_t i = 0; i < state->labels.count && status == 0; i++)
        status = write_label(state, state->labels.paths[i]);
    return status;
}

static void close_store(void *opened)
{
    struct zarr_writer *state = opened;
    zarr_reducer_close(state->reducers, zarr_chunk_writer_close(state->chunks, -1));
    zarr_image_free(&state->pyramid.image);
    zarr_list_free(&state->labels);
    metadata_free(&state->metadata);
    json_decref(state->colours);
    free(state);
}

const struct writer_backend zarr_writer_backend = { open_store, append_rows, finish_store,
                                                    close_store };
