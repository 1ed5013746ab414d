/* input.c: the files of one input, and what they and the options say of each band. */
#include "nlsar-filter/core/scene.h"

#include "base/util.h"
#include "cli/image_task.h"
#include "image/backend.h"
#include "polsarpro.h"
#include "sidecars.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { OUTER_MASK_MEMORY = 1 << 24 };

static void add_mask(struct scene *scene, struct source source)
{
    scene->bands[scene->band_count++] =
        (struct band){ .source = scene->source_count, .is_mask = true };
    scene->sources[scene->source_count++] = source;
}

static int check_size(const struct scene *scene, const struct image_info *info)
{
    const struct page *page = info->pages;
    for (size_t i = 1; i < info->page_count; i++)
        if (!same_shape(page, page + i) || page->has_mask != page[i].has_mask)
            return fail(info->name,
                        "its pages differ in size, type or mask; save them as separate files");
    if (page->width != scene->width || page->height != scene->height ||
        info->page_count != scene->page_count)
        return fail(info->name,
                    "is %dx%dx%zu pixels, but %s is %dx%dx%zu; coregister and crop them alike",
                    page->width, page->height, info->page_count, scene->name, scene->width,
                    scene->height, scene->page_count);
    return 0;
}

/* Takes over the reader, which is NULL after a failure. */
static int add_outer_mask(struct scene *scene, struct reader *reader)
{
    if (!reader)
        return -1;
    const struct image_info *info = reader_info(reader);
    add_mask(scene, (struct source){ .page = info->pages[0], .reader = reader });
    if (info->pages->channels > 1)
        return fail(info->name, "only one mask for all bands is supported; use a nodata value");
    return check_size(scene, info);
}

/* As in GDAL, the file beside the image overrides the image. */
static int read_traits(struct reader *reader, const char *path, struct gdal_bands *traits)
{
    struct metadata metadata;
    char *beside = NULL;
    const bool failed = reader_metadata(reader, 0, &metadata) || sidecar_read_xml(path, &beside);
    gdal_read_bands(metadata.fields[FIELD_GDAL_XML].data, traits);
    gdal_read_bands(beside, traits);
    metadata_free(&metadata);
    free(beside);
    return failed ? -1 : 0;
}

static double number_or(const char *text, double otherwise)
{
    char *end;
    const double value = strtod(text, &end);
    return end > text ? value : otherwise;
}

static struct band describe_band(const struct page *page, int index,
                                 const struct gdal_bands *traits)
{
    const char(*text)[GDAL_LONGEST_TEXT + 1] = traits->text[index];
    struct band band = { .index = index,
                         .label = label_parse(text[GDAL_NAME], strlen(text[GDAL_NAME])),
                         .scale = number_or(text[GDAL_SCALE], 1),
                         .offset = number_or(text[GDAL_OFFSET], 0),
                         .has_nodata = page->has_nodata || *text[GDAL_NODATA],
                         .nodata = number_or(text[GDAL_NODATA], page->nodata),
                         .is_mask = index == page->alpha };
    const enum form unit = label_parse(text[GDAL_UNIT], strlen(text[GDAL_UNIT])).form;
    if (unit != FORM_UNKNOWN)
        band.label.form = unit;
    return band;
}

static int rename_bands(struct band *bands, int count, const char *names, const char *file)
{
    int given = 0;
    for (const char *name = names; name; given++) {
        const char *end = strchrnul(name, ',');
        if (given < count) {
            const enum form known = bands[given].label.form;
            bands[given].label = label_parse(name, (size_t)(end - name));
            if (bands[given].label.form == FORM_UNKNOWN)
                bands[given].label.form = known;
        }
        name = *end ? end + 1 : NULL;
    }
    return given == count
               ? 0
               : fail(file, "has %d bands, but --bands names %d; name each of them", count, given);
}

static int add_bands(struct scene *scene, const char *path, const struct request *request,
                     const char *names)
{
    const struct source *source = &scene->sources[scene->source_count - 1];
    const char *name = reader_info(source->reader)->name;
    const int count = source->page.channels;
    if (scene->band_count + count > GDAL_MOST_BANDS)
        return fail(name, "an input is limited to %d bands; split it", GDAL_MOST_BANDS);
    struct gdal_bands traits = { 0 };
    if (read_traits(source->reader, path, &traits))
        return -1;
    struct band *bands = scene->bands + scene->band_count;
    scene->band_count += count;
    for (int i = 0; i < count; i++) {
        bands[i] = describe_band(&source->page, i, &traits);
        bands[i].source = scene->source_count - 1;
        if (request->has_nodata) {
            bands[i].has_nodata = true;
            bands[i].nodata = request->nodata;
        }
        if (!isnormal(bands[i].scale) || !isfinite(bands[i].offset))
            return fail(name,
                        "band %d has the scale %g and the offset %g; correct them with gdal_edit",
                        i + 1, bands[i].scale, bands[i].offset);
    }
    return names ? rename_bands(bands, count, names, name) : 0;
}

/* Takes over the reader, which is NULL after a failure. */
static int add_image(struct scene *scene, struct reader *reader, const char *path,
                     const struct request *request, const char *names)
{
    if (!reader)
        return -1;
    const struct image_info *info = reader_info(reader);
    if (scene->source_count == 0) {
        scene->width = info->pages->width;
        scene->height = info->pages->height;
        scene->page_count = info->page_count;
    }
    scene->sources[scene->source_count++] =
        (struct source){ .page = info->pages[0], .reader = reader };
    if (check_size(scene, info) || add_bands(scene, path, request, names))
        return -1;
    const struct page mask = { scene->width, scene->height, 1, .type = SAMPLE_U8 };
    if (info->pages->has_mask)
        add_mask(scene, (struct source){ .page = mask, .reader = reader, .is_inner_mask = true });
    char *beside = allocate_text("%s.msk", path);
    int status = beside ? 0 : -1;
    if (beside && access(beside, F_OK) == 0)
        status = add_outer_mask(scene, reader_open(beside, OUTER_MASK_MEMORY));
    free(beside);
    return status;
}

static int add_further_image(struct scene *scene, struct task *task, const char *path,
                             const struct request *request, size_t memory, const char *names)
{
    struct reader *reader = reader_open(path, memory);
    task->bytes_in += reader ? reader_info(reader)->file_bytes : 0;
    return add_image(scene, reader, path, request, names);
}

int scene_open(struct scene *scene, struct task *task, const struct request *request)
{
    const char *second = task->partner ? task->partner : request->pair;
    *scene = (struct scene){ .name = task->name, .has_two_files = second != NULL };
    if (task->partner && request->pair)
        return fail(task->name, "its line in the list names a second image; leave out --pair");
    if (polsarpro_key_file(task->input)) {
        if (second || request->bands)
            return fail(task->name,
                        "a PolSARpro folder takes neither --pair nor --bands; leave them out");
        const int status = polsarpro_open(scene, task->input, request);
        task->pixels = (uint64_t)scene->width * (uint64_t)scene->height;
        return status;
    }
    const size_t memory = task->context->memory / 4 / (1 + !!second + !!request->phase);
    if (add_image(scene, image_task_read(task, memory), task->input, request, request->bands))
        return -1;
    if (!second)
        return 0;
    const int first_count = scene->band_count;
    if (add_further_image(scene, task, second, request, memory, request->bands))
        return -1;
    for (int i = 0; i < scene->band_count; i++)
        scene->bands[i].label.antenna = i < first_count ? FIRST_PASS : SECOND_PASS;
    return request->phase ? add_further_image(scene, task, request->phase, request, memory, "phase")
                          : 0;
}

void scene_close(struct scene *scene)
{
    for (struct source *source = scene->sources; source < scene->sources + scene->source_count;
         source++) {
        if (!source->reader)
            close(source->bare.fd);
        else if (!source->is_inner_mask)
            reader_close(source->reader);
        free(source->path);
    }
}

int source_read(struct source *source, size_t page, struct region region, void *samples)
{
    if (source->is_inner_mask)
        return reader_read_mask(source->reader, page, region, samples);
    if (source->reader)
        return reader_read(source->reader, page, region, samples);
    const size_t pixel = pixel_bytes(&source->page);
    const struct raster raster = { .fd = source->bare.fd, .stride = row_bytes(&source->page) };
    const struct byte_window window = { region.x * pixel, region.y, region.width * pixel,
                                        region.height };
    if (raster_get(&source->bare, &raster, window, samples, window.bytes))
        return -1;
    if (source->is_swapped)
        swap_byte_order(samples, source->page.type, window.bytes * window.rows);
    return 0;
}
