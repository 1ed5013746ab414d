/* display.c: the colours and windows of the channels of an image that was no store before. */
#include "display.h"

#include "base/util.h"
#include "image/metadata/imagej.h"
#include "image/metadata/xml.h"
#include "planes.h"

#include <math.h>
#include <string.h>

/* OME's colour is RGBA as a signed number. */
static void note_colour(void *lists, struct xml *xml, const struct xml_element *element)
{
    enum { IMAGE_DEPTH = 2, CHANNEL_DEPTH = 4 };
    (void)xml;
    const char *colour = xml_attribute(element, "Color", NULL);
    if (element->depth == IMAGE_DEPTH && xml_is(element, "Image"))
        json_array_append_new(lists, json_array());
    if (element->depth == CHANNEL_DEPTH && xml_is(element, "Channel"))
        json_array_append_new(
            json_array_get(lists, json_array_size(lists) - 1),
            json_integer(colour ? strtoll(colour, NULL, 10) >> 8 & 0xffffff : -1));
}

json_t *zarr_display_list_colours(const struct metadata *metadata)
{
    const char *description = metadata->fields[FIELD_DESCRIPTION].data;
    json_t *lists = description_is_ome(description) ? json_array() : NULL;
    if (lists)
        xml_read(description, (struct xml_handlers){ note_colour, NULL, lists });
    return lists;
}

/* ImageJ's first block lists a type and a count for each run of the others. Returns block `index`
 * of a type if it has at least `bytes`, or NULL. */
static const uint8_t *imagej_block(const struct metadata *metadata, uint32_t type, size_t index,
                                   size_t bytes, bool is_big_endian)
{
    const struct field *blocks = &metadata->fields[FIELD_IMAGEJ_BLOCKS];
    const uint8_t *data = (const uint8_t *)blocks->data;
    const uint32_t *sizes = (const uint32_t *)metadata->fields[FIELD_IMAGEJ_SIZES].data;
    const size_t count = metadata->fields[FIELD_IMAGEJ_SIZES].bytes / sizeof *sizes;
    size_t first = 1;
    for (size_t entry = 4; count > 0 && entry + 8 <= MIN(sizes[0], blocks->bytes); entry += 8) {
        const size_t run = number_from_bytes(is_big_endian, data + entry + 4, 4);
        if (number_from_bytes(is_big_endian, data + entry, 4) == type && index < run &&
            first + index < count) {
            size_t at = 0;
            for (size_t i = 0; i < first + index; i++)
                at += sizes[i];
            return sizes[first + index] >= bytes && at + bytes <= blocks->bytes ? data + at : NULL;
        }
        first += run;
    }
    return NULL;
}

static double imagej_real(const struct metadata *metadata, const char *key)
{
    const char *description = metadata->fields[FIELD_DESCRIPTION].data;
    const char *value = imagej_recognises(description) ? imagej_value(description, key) : NULL;
    return value ? strtod(value, NULL) : NAN;
}

/* A lookup table has 256 reds, greens and blues, and the ranges are pairs of doubles. */
static void take_imagej(const struct metadata *metadata, size_t c, bool is_only,
                        struct zarr_channel *channel)
{
    enum { LUTS = 0x6c757473, RANGES = 0x72616e67 };
    const char *blocks = metadata->fields[FIELD_IMAGEJ_BLOCKS].data;
    const bool is_big_endian = blocks && *blocks == 'I';
    const uint8_t *table = imagej_block(metadata, LUTS, c, 768, is_big_endian);
    const uint8_t *ranges = imagej_block(metadata, RANGES, 0, 16 * (c + 1), is_big_endian);
    if (table)
        channel->colour = table[255] << 16 | table[511] << 8 | table[767];
    if (ranges) {
        const uint64_t bits[] = { number_from_bytes(is_big_endian, ranges + 16 * c, 8),
                                  number_from_bytes(is_big_endian, ranges + 16 * c + 8, 8) };
        memcpy(&channel->start, &bits[0], sizeof *bits);
        memcpy(&channel->end, &bits[1], sizeof *bits);
    } else if (is_only) {
        channel->start = imagej_real(metadata, "min");
        channel->end = imagej_real(metadata, "max");
    }
}

/* From the middle slice of the first frame. */
static int measure_window(struct zarr_planes *planes, const struct zarr_array *array, int c,
                          void *samples, struct zarr_channel *channel)
{
    const struct region whole = { 0, 0, array->shape[SERIES_X], array->shape[SERIES_Y] };
    const enum sample_type type = zarr_array_type(array);
    if (zarr_planes_read(planes, &(struct page){ .c = c, .z = array->shape[SERIES_Z] / 2 }, whole,
                         samples) != 0)
        return -1;
    double lowest = INFINITY, highest = -INFINITY;
    for (int i = 0; i < whole.width * whole.height; i++) {
        lowest = fmin(lowest, sample_value(samples, type, i));
        highest = fmax(highest, sample_value(samples, type, i));
    }
    channel->start = lowest < highest ? lowest : NAN;
    channel->end = lowest < highest ? highest : NAN;
    return 0;
}

int zarr_display_set(struct zarr_pyramid *pyramid, const struct page *page,
                     const struct metadata *metadata, const json_t *colours, size_t memory)
{
    const struct zarr_stored_array *level = &pyramid->levels[pyramid->image.level_count - 1];
    const int *shape = level->array.shape, count = shape[SERIES_C];
    struct file *owner = level->store->owner;
    struct zarr_planes *planes =
        zarr_planes_open(level->store, level->folder, &level->array, memory);
    void *samples =
        allocate(owner->name, (size_t)shape[SERIES_X] * shape[SERIES_Y], level->array.sample_bytes);
    int status = planes && samples ? 0 : -1;
    for (int c = 0; c < count && status == 0; c++) {
        struct zarr_channel channel = { NULL, -1, NAN, NAN, NAN, NAN };
        if (page->channels == 1 && json_array_get(colours, c))
            channel.colour = (int32_t)json_integer_value(json_array_get(colours, c));
        else if (page->channels == 1)
            take_imagej(metadata, c, count == 1, &channel);
        else if (page->is_rgb && c % page->channels < 3)
            channel.colour = 0xff0000 >> 8 * (c % page->channels);
        /* ImageJ shifts signed samples, and their ranges with them. */
        const bool has_window = channel.start < channel.end && page->type != SAMPLE_I16;
        if (channel.colour < 0 && !has_window &&
            !json_object_get(pyramid->image.group.ome, "omero"))
            continue;
        if (!has_window && !(page->is_rgb && page->type == SAMPLE_U8))
            status = measure_window(planes, &level->array, c, samples, &channel);
        if (!sample_info[page->type].is_integer) {
            channel.lowest = channel.start;
            channel.highest = channel.end;
        }
        if (status == 0)
            status = zarr_image_set_channel(owner, &pyramid->image, c, &channel);
    }
    free(samples);
    zarr_planes_close(planes);
    return status;
}
