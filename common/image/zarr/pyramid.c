/* pyramid.c: the sizes, places and chunks of an output's levels. */
#include "pyramid.h"

#include "base/util.h"
#include "planes.h"

#include <math.h>
#include <string.h>

/* Of a new image. Version 0.4 is the one that every viewer opens. */
enum { NEW_VERSION = 2, CHUNK_SIDE = 512, SMALLEST_SIDE = 256 };

/* The corner of the first sample stays where it is. */
static void rescale(struct zarr_level *level, const struct zarr_level *before,
                    const double step[SERIES_AXES])
{
    for (enum series_axis axis = 0; axis < SERIES_AXES; axis++) {
        const double scale = before->scale[axis];
        level->translation[axis] = before->translation[axis] + scale * (step[axis] - 1) / 2;
        level->scale[axis] = scale * step[axis];
    }
}

static void set_first_level(struct zarr_pyramid *pyramid, const double ratios[2])
{
    struct zarr_array *array = &pyramid->levels[0].array;
    *array = pyramid->image.array;
    for (enum series_axis axis = 0; axis < SERIES_AXES; axis++) {
        if (axis <= SERIES_Y)
            array->shape[axis] =
                (int)fmin(fmax(round(array->shape[axis] * ratios[axis]), 1), 1 << 30);
        pyramid->steps[0][axis] = (double)pyramid->image.array.shape[axis] / array->shape[axis];
    }
    rescale(pyramid->image.levels, pyramid->image.levels, pyramid->steps[0]);
}

/* Level i is smaller than the one before as `size` is smaller than `larger`. */
static void set_level(struct zarr_pyramid *pyramid, int i, const int larger[SERIES_AXES],
                      const int size[SERIES_AXES])
{
    for (enum series_axis axis = 0; axis < SERIES_AXES; axis++) {
        const int from = larger[axis], to = size[axis],
                  before = pyramid->levels[i - 1].array.shape[axis];
        const bool is_halved = to < from && abs(from - 2 * to) <= 1;
        const int step = is_halved ? 2 : MAX((from + to / 2) / to, 1);
        const bool rounds_down = to * step < from && before >= step;
        pyramid->steps[i][axis] = step;
        pyramid->levels[i].array.shape[axis] = rounds_down ? before / step : DIV_UP(before, step);
    }
    rescale(&pyramid->image.levels[i], &pyramid->image.levels[i - 1], pyramid->steps[i]);
}

static void copy_type(struct zarr_array *to, const struct zarr_array *from)
{
    to->kind = from->kind;
    to->sample_bytes = from->sample_bytes;
    memcpy(to->fill, from->fill, sizeof to->fill);
}

int zarr_pyramid_follow(struct zarr_pyramid *pyramid, const struct zarr_store *source,
                        const char *folder, const double ratios[2])
{
    struct zarr_image *image = &pyramid->image;
    pyramid->source = source;
    if (zarr_image_load(source, folder, image) != 0)
        return -1;
    set_first_level(pyramid, ratios);
    struct zarr_array larger = image->array, array;
    for (int i = 1; i < image->level_count; i++) {
        char path[PATH_MAX];
        if (zarr_join(source, path, folder, image->levels[i].path) != 0 ||
            zarr_array_load(source, path, &image->axes, &array) != 0)
            return -1;
        pyramid->levels[i].array = array;
        copy_type(&pyramid->levels[i].array, &image->array);
        set_level(pyramid, i, larger.shape, array.shape);
        larger = array;
    }
    return 0;
}

int zarr_pyramid_new(struct zarr_pyramid *pyramid, struct file *owner, const struct series *series,
                     enum sample_type type, const double ratios[2])
{
    struct zarr_image *image = &pyramid->image;
    if (zarr_image_new(owner, NEW_VERSION, series, type, image) != 0)
        return -1;
    set_first_level(pyramid, ratios);
    for (int i = 0;; i++) {
        struct zarr_array *array = &pyramid->levels[i].array;
        for (enum series_axis axis = SERIES_X; axis <= SERIES_Y; axis++)
            array->chunk[axis] = array->shard[axis] = MIN(array->shape[axis], CHUNK_SIDE);
        if (MAX(array->shape[SERIES_X], array->shape[SERIES_Y]) <= SMALLEST_SIDE)
            return 0;
        pyramid->levels[i + 1].array = *array;
        set_level(pyramid, i + 1, (int[]){ 2, 2, 1, 1, 1 }, (int[]){ 1, 1, 1, 1, 1 });
        snprintf(pyramid->paths[i + 1], sizeof *pyramid->paths, "%d", (uint8_t)(i + 1));
        image->levels[image->level_count++].path = pyramid->paths[i + 1];
    }
}

int zarr_pyramid_check(const struct zarr_pyramid *pyramid, struct file *owner, size_t memory)
{
    for (int i = 0; i < pyramid->image.level_count; i++) {
        const struct zarr_array *array = &pyramid->levels[i].array;
        const size_t least = zarr_planes_least_memory(array);
        if (least > memory / ZARR_SOURCE_SHARE)
            return file_too_large(owner, "a chunk", least);
    }
    return 0;
}

int zarr_pyramid_place(struct zarr_pyramid *pyramid, const struct zarr_store *store,
                       const char *folder)
{
    if (pyramid->source && zarr_image_save(store, folder, &pyramid->image) != 0)
        return -1;
    for (int i = 0; i < pyramid->image.level_count; i++) {
        struct zarr_stored_array *level = &pyramid->levels[i];
        level->store = store;
        if (zarr_join(store, level->folder, folder, pyramid->image.levels[i].path) != 0 ||
            (pyramid->source && zarr_add_groups_above(pyramid->source, store, level->folder) != 0))
            return -1;
    }
    return 0;
}

int zarr_pyramid_stream(const struct zarr_pyramid *pyramid, int channels, size_t memory,
                        struct zarr_reducer **reducers)
{
    int end = 1;
    for (; end < pyramid->image.level_count; end++) {
        const double *step = pyramid->steps[end];
        if (step[SERIES_Z] * step[SERIES_T] * step[SERIES_C] > 1 ||
            8 * zarr_chunk_bytes(&pyramid->levels[end].array) > memory >> end)
            break;
    }
    *reducers = NULL;
    for (int i = end - 1; i > 0; i--) {
        *reducers = zarr_reducer_open(&pyramid->levels[i - 1].array, &pyramid->levels[i],
                                      pyramid->steps[i], channels, memory >> i, *reducers);
        if (!*reducers)
            return -1;
    }
    return end;
}

int zarr_pyramid_build(const struct zarr_pyramid *pyramid, int first, bool picks, size_t memory)
{
    for (int i = first; i < pyramid->image.level_count; i++)
        if (zarr_resample(&pyramid->levels[i - 1], &pyramid->levels[i], pyramid->steps[i], picks,
                          memory) != 0)
            return -1;
    return 0;
}
