/* zarr_write.c: an OME-Zarr image with its pyramid and labels, in the empty folder plan.path.
 *
 * Several series become a collection, laid out as by bioformats2raw. */
#include "base/util.h"
#include "chunk_writer.h"
#include "contents.h"
#include "image/backend.h"
#include "pyramid.h"

#include <string.h>

enum { LEAST_MEMORY = 64 << 20, WRITER_SHARE = 8 };

struct zarr_writer {
    struct zarr_store store, source; /* the second if the source is a store too */
    struct zarr_list labels;
    double ratios[2];
    size_t memory;
    int series, image_count; /* the series that is being written, and the images begun */
    struct zarr_pyramid pyramid;
    struct zarr_chunk_writer *chunks;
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
    int status =
        zarr_pyramid_new(&state->pyramid, &writer->file, &series, page->type, state->ratios);
    for (int c = 0; c < 3 && page->is_rgb && status == 0; c++) {
        struct zarr_channel channel = zarr_image_channel(&state->pyramid.image, c);
        channel.colour = 0xff0000 >> 8 * c;
        status = zarr_image_set_channel(&writer->file, &state->pyramid.image, c, &channel);
    }
    return status;
}

static int add_history(struct writer *writer, json_t *attributes)
{
    struct metadata metadata;
    int status = writer_source_metadata(writer, 0, &metadata);
    if (status == 0 && writer->plan.history)
        status = metadata_add_history(writer->plan.name, &metadata, writer->plan.history);
    json_t *history = status == 0 ? json_string(metadata.fields[FIELD_HISTORY].data) : NULL;
    if (history && json_object_set_new(attributes, ZARR_HISTORY, history) != 0)
        status = file_fail(&writer->file, "out of memory for the history");
    metadata_free(&metadata);
    return status;
}

static int start_image(struct writer *writer)
{
    struct zarr_writer *state = writer->state;
    struct zarr_pyramid *pyramid = &state->pyramid;
    const struct reader *source = writer->plan.source;
    const struct page *page = &writer->plan.pages[writer->page],
                      *given = &source->info.pages[writer->page];
    state->series = page->series;
    state->ratios[SERIES_X] = (double)page->width / given->width;
    state->ratios[SERIES_Y] = (double)page->height / given->height;
    zarr_image_free(&pyramid->image);
    memset(pyramid, 0, sizeof *pyramid);
    if ((zarr_reader_image(source) ? zarr_pyramid_follow(pyramid, &state->source, "", state->ratios)
                                   : plan_new_image(writer, page)) != 0 ||
        add_history(writer, pyramid->image.group.attributes) != 0)
        return -1;
    zarr_array_set_type(&pyramid->levels[0].array, page->type);
    for (int i = 0; i < pyramid->image.level_count; i++)
        choose_codec(&pyramid->levels[i].array, writer->plan.compression);
    char folder[16] = "";
    if (source->info.series[page->series].page_count < writer->plan.page_count)
        snprintf(folder, sizeof folder, "%d", state->image_count);
    if (*folder && state->image_count == 0) {
        const struct zarr_group group = { 2, json_pack("{si}", "bioformats2raw.layout", 3), NULL };
        const int status = zarr_group_save(&state->store, "", &group);
        json_decref(group.attributes);
        if (status != 0)
            return -1;
    }
    state->image_count++;
    if (zarr_pyramid_place(pyramid, &state->store, folder) != 0)
        return -1;
    state->chunks = zarr_chunk_writer_open(&state->store, pyramid->levels[0].folder,
                                           &pyramid->levels[0].array, state->memory / WRITER_SHARE);
    return state->chunks ? 0 : -1;
}

/* The reader and the tool may still hold their parts of the memory. */
static size_t memory_for_levels(const struct zarr_writer *state)
{
    return state->memory / 2;
}

static int finish_image(struct zarr_writer *state)
{
    const int status = zarr_chunk_writer_close(state->chunks, 0);
    state->chunks = NULL;
    return status == 0 ? zarr_pyramid_build(&state->pyramid, false, memory_for_levels(state)) : -1;
}

static int write_label(struct zarr_writer *state, const char *folder)
{
    struct zarr_pyramid *pyramid = &state->pyramid;
    zarr_image_free(&pyramid->image);
    memset(pyramid, 0, sizeof *pyramid);
    if (zarr_pyramid_follow(pyramid, &state->source, folder, state->ratios) != 0 ||
        zarr_pyramid_place(pyramid, &state->store, folder) != 0)
        return -1;
    struct zarr_stored_array given = pyramid->levels[0];
    given.store = &state->source;
    given.array = pyramid->image.array;
    if (zarr_resample(&given, pyramid->levels, pyramid->steps[0], true, memory_for_levels(state)) !=
        0)
        return -1;
    return zarr_pyramid_build(pyramid, true, memory_for_levels(state));
}

static int open_store(struct writer *writer)
{
    struct reader *source = writer->plan.source;
    struct zarr_writer *state = writer->state = allocate(writer->plan.name, 1, sizeof *state);
    if (!state || check_plan(writer) != 0 ||
        zarr_store_open(&state->store, &writer->file, writer->plan.path) != 0)
        return -1;
    state->memory = writer->plan.memory ? writer->plan.memory : LEAST_MEMORY;
    if (zarr_reader_image(source) &&
        (zarr_store_open(&state->source, &source->file, source->info.name) != 0 ||
         zarr_list_labels(&state->source, "", &state->labels) != 0))
        return -1;
    return start_image(writer);
}

static int append_rows(struct writer *writer, uint8_t *samples, size_t rows)
{
    struct zarr_writer *state = writer->state;
    const struct page *page = &writer->plan.pages[writer->page];
    if (page->series != state->series && (finish_image(state) != 0 || start_image(writer) != 0))
        return -1;
    for (int i = 0; i < page->channels; i++) {
        const struct page plane = { .c = page->c * page->channels + i, .z = page->z, .t = page->t };
        if (zarr_chunk_writer_put(state->chunks, &plane, (int)writer->row, (int)rows,
                                  samples + i * sample_info[page->type].bytes, page->channels) != 0)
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
    zarr_chunk_writer_close(state->chunks, -1);
    zarr_image_free(&state->pyramid.image);
    zarr_list_free(&state->labels);
    free(state);
}

const struct writer_backend zarr_writer_backend = { open_store, append_rows, finish_store,
                                                    close_store };
