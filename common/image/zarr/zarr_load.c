/* zarr_load.c: the first level of one OME-Zarr image, as pages: Z runs fastest, then C, then T. */
#include "base/util.h"
#include "image/backend.h"
#include "multiscale.h"
#include "planes.h"

#include <string.h>

struct zarr_reader {
    struct zarr_image image;
    struct zarr_planes *planes;
    struct page *pages;
};

static int open_image(struct reader *reader)
{
    struct zarr_reader *state = reader->state = allocate(reader->info.name, 1, sizeof *state);
    struct zarr_store store;
    if (!state || zarr_store_open(&store, &reader->file, reader->info.name) != 0 ||
        zarr_image_load(&store, "", &state->image) != 0)
        return -1;
    const struct zarr_array *array = &state->image.array;
    const int *shape = array->shape;
    const enum sample_type type = zarr_array_type(array);
    if (type == SAMPLE_TYPES) {
        char name[ZARR_TYPE_BYTES];
        zarr_type_name(array, name);
        return file_fail(&reader->file,
                         "samples of type %s are not supported; save them as floats, or as "
                         "integers of 8 to 32 bits",
                         name);
    }
    const size_t count = (size_t)shape[SERIES_Z] * shape[SERIES_C] * shape[SERIES_T],
                 bytes = count * sizeof *state->pages;
    if (reader_check_size(reader, shape[SERIES_X], shape[SERIES_Y], array->sample_bytes) != 0)
        return -1;
    if (bytes > reader->memory / 2)
        return file_too_large(&reader->file, "the list of planes", 2 * bytes);
    if (!(state->planes = zarr_planes_open(&store, state->image.levels[0].path, array,
                                           reader->memory - bytes)) ||
        !(state->pages = allocate(reader->info.name, count, sizeof *state->pages)))
        return -1;
    for (size_t i = 0; i < count; i++) {
        struct page *page = &state->pages[i];
        *page = zarr_plane_at(array, i);
        page->width = shape[SERIES_X];
        page->height = shape[SERIES_Y];
        page->channels = 1;
        page->type = type;
        page->alpha = -1;
    }
    reader->info.from_microscope = true;
    if (reader_set_pages(reader, state->pages, count) != 0)
        return -1;
    return zarr_image_describe(reader->info.name, &state->image, reader->series);
}

static int read_region(struct reader *reader, size_t page, struct region region, void *samples)
{
    const struct zarr_reader *state = reader->state;
    return zarr_planes_read(state->planes, &state->pages[page], region, samples);
}

static int load_metadata(struct reader *reader, size_t page, struct metadata *metadata)
{
    const char *history = zarr_text(zarr_reader_image(reader)->group.attributes, ZARR_HISTORY);
    return page == 0 && *history ? metadata_append(reader->info.name, metadata, FIELD_HISTORY,
                                                   history, strlen(history))
                                 : 0;
}

static void close_image(void *opened)
{
    struct zarr_reader *state = opened;
    zarr_planes_close(state->planes);
    zarr_image_free(&state->image);
    free(state->pages);
    free(state);
}

const struct reader_backend zarr_reader_backend = {
    .open = open_image, .read = read_region, .metadata = load_metadata, .close = close_image
};

const struct zarr_image *zarr_reader_image(const struct reader *reader)
{
    const struct zarr_reader *state = reader->state;
    return reader->backend == &zarr_reader_backend ? &state->image : NULL;
}
