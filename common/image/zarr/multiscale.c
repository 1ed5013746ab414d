/* multiscale.c: the OME metadata of one image, of OME-Zarr 0.4 or 0.5. */
#include "multiscale.h"

#include "base/util.h"
#include "image/metadata/series.h"

#include <math.h>
#include <string.h>

#define TRANSFORMS "coordinateTransformations"

static const char axis_letters[] = "xyztc";
static const char *const axis_types[SERIES_AXES] = { "space", "space", "space", "time", "channel" };

static const struct {
    const char *name, *symbol;
} units[] = {
    { "micrometer", MICROMETRE },
    { "nanometer", "nm" },
    { "millimeter", "mm" },
    { "angstrom", "\xc3\x85" },
    { "picometer", "pm" },
    { "centimeter", "cm" },
    { "meter", "m" },
    { "kilometer", "km" },
    { "inch", "in" },
    { "foot", "ft" },
    { "nanosecond", "ns" },
    { "microsecond", "\xc2\xb5s" },
    { "millisecond", "ms" },
    { "second", "s" },
    { "minute", "min" },
    { "hour", "h" },
    { "day", "d" },
};

static const char *ome_version(int zarr_version)
{
    return zarr_version == 2 ? "0.4" : "0.5";
}

/* Of several, the specification takes the first. */
static json_t *multiscale_of(const struct zarr_group *group)
{
    return json_array_get(json_object_get(group->ome, "multiscales"), 0);
}

static int fail_key(const struct zarr_store *store, const char *key)
{
    return file_fail(store->owner,
                     "the image has no valid \"%s\"; save it again as OME-Zarr 0.4 or 0.5", key);
}

static int fail_memory(struct file *owner)
{
    return file_fail(owner, "out of memory for the metadata");
}

static enum series_axis axis_named(const char *name)
{
    enum series_axis axis = 0;
    while (axis < SERIES_AXES && strcasecmp(name, (char[]){ axis_letters[axis], '\0' }) != 0)
        axis++;
    return axis;
}

/* The type of an axis is optional, and its name is free. One of a custom type is kept apart like
 * channels. Those of space go by their names if these are x, y and z, and else end in Y and X. */
static bool parse_axes(const json_t *list, struct zarr_axes *axes)
{
    if (json_array_size(list) > SERIES_AXES)
        return false;
    axes->count = (int)json_array_size(list);
    unsigned named = 0, taken = 0;
    int spatial = 0;
    for (int i = 0; i < axes->count; i++) {
        const char *name = zarr_text(json_array_get(list, i), "name");
        const char *type = zarr_text(json_array_get(list, i), "type");
        const enum series_axis by_name = axis_named(name);
        if (!*name || snprintf(axes->names[i], sizeof *axes->names, "%s", name) > ZARR_LONGEST_NAME)
            return false;
        if (!*type && by_name < SERIES_AXES)
            type = axis_types[by_name];
        axes->order[i] = !strcmp(type, "space")  ? SERIES_X
                         : !strcmp(type, "time") ? SERIES_T
                                                 : SERIES_C;
        if (axes->order[i] == SERIES_X) {
            named |= 1U << by_name;
            spatial++;
        }
    }
    if (spatial < 2 || spatial > 3)
        return false;
    for (int i = axes->count - 1, next = SERIES_X; i >= 0; i--) {
        if (axes->order[i] == SERIES_X)
            axes->order[i] =
                named + 1 == 1U << spatial ? axis_named(axes->names[i]) : (enum series_axis)next++;
        if (taken >> axes->order[i] & 1)
            return false;
        taken |= 1U << axes->order[i];
    }
    return true;
}

static struct zarr_level plain_level(const char *path)
{
    return (struct zarr_level){ .path = path, .scale = { 1, 1, 1, 1, 1 } };
}

/* Applies an object's transformations, in their order, after those that the level has. */
static bool transform(const json_t *object, const struct zarr_axes *axes, struct zarr_level *level)
{
    const json_t *list = json_object_get(object, TRANSFORMS);
    for (size_t k = 0; k < json_array_size(list); k++) {
        const char *type = zarr_text(json_array_get(list, k), "type");
        const json_t *values = json_object_get(json_array_get(list, k), type);
        const bool is_scale = strcmp(type, "scale") == 0;
        if (strcmp(type, "identity") == 0)
            continue;
        if ((!is_scale && strcmp(type, "translation") != 0) ||
            json_array_size(values) != (size_t)axes->count)
            return false;
        for (int i = 0; i < axes->count; i++) {
            const double value = json_number_value(json_array_get(values, i));
            double *scale = &level->scale[axes->order[i]],
                   *shift = &level->translation[axes->order[i]];
            *scale *= is_scale ? value : 1;
            *shift = is_scale ? *shift * value : *shift + value;
            if (!json_is_number(json_array_get(values, i)) || !isfinite(*scale + *shift))
                return false;
        }
    }
    return true;
}

int zarr_image_load(const struct zarr_store *store, const char *folder, struct zarr_image *image)
{
    *image = (struct zarr_image){ 0 };
    if (zarr_group_load(store, folder, &image->group) < 0)
        return -1;
    const json_t *multiscale = multiscale_of(&image->group);
    if (!multiscale)
        return file_fail(store->owner,
                         "%s is not one OME-Zarr image; give the folder that has \"multiscales\" "
                         "in its attributes",
                         *folder ? folder : "this");
    const char *version =
        zarr_text(image->group.version == 2 ? multiscale : image->group.ome, "version");
    if (*version && strncmp(version, ome_version(image->group.version), 3) != 0)
        return file_fail(store->owner,
                         "OME-Zarr %.20s in Zarr %d is not supported; convert it to 0.4 or 0.5",
                         version, image->group.version);
    if (!parse_axes(json_object_get(multiscale, "axes"), &image->axes))
        return fail_key(store, "axes");
    const json_t *datasets = json_object_get(multiscale, "datasets");
    if (json_array_size(datasets) == 0)
        return fail_key(store, "datasets");
    image->level_count = (int)MIN(json_array_size(datasets), ZARR_MOST_LEVELS);
    char path[PATH_MAX];
    for (int i = image->level_count - 1; i >= 0; i--) {
        const json_t *dataset = json_array_get(datasets, i);
        image->levels[i] = plain_level(zarr_text(dataset, "path"));
        if (!*image->levels[i].path)
            return fail_key(store, "path");
        if (!transform(dataset, &image->axes, &image->levels[i]))
            return fail_key(store, TRANSFORMS);
        if (zarr_join(store, path, folder, image->levels[i].path) != 0)
            return -1;
    }
    return zarr_array_load(store, path, &image->axes, &image->array);
}

void zarr_image_free(struct zarr_image *image)
{
    json_decref(image->group.attributes);
    image->group.attributes = image->group.ome = NULL;
}

static const char *unit_name(const char *symbol)
{
    for (size_t i = 0; symbol && i < ARRAY_LEN(units); i++)
        if (strcmp(symbol, units[i].symbol) == 0)
            return units[i].name;
    return NULL;
}

static const char *unit_symbol(const char *name)
{
    for (size_t i = 0; i < ARRAY_LEN(units); i++)
        if (strcmp(name, units[i].name) == 0)
            return units[i].symbol;
    return name;
}

int zarr_image_new(struct file *owner, int version, const struct series *series,
                   enum sample_type type, struct zarr_image *image)
{
    static const enum series_axis order[] = { SERIES_T, SERIES_C, SERIES_Z, SERIES_Y, SERIES_X };
    *image = (struct zarr_image){ .group.version = version,
                                  .level_count = 1,
                                  .levels = { plain_level("0") } };
    json_t *list = json_array();
    int status = 0;
    for (size_t i = 0; i < ARRAY_LEN(order); i++) {
        const enum series_axis axis = order[i];
        if (axis > SERIES_Y && series->size[axis] <= 1)
            continue;
        const char *unit = axis < SERIES_C ? unit_name(series->step[axis].unit) : NULL;
        char *name = image->axes.names[image->axes.count];
        *name = axis_letters[axis];
        image->axes.order[image->axes.count++] = axis;
        if (unit)
            image->levels[0].scale[axis] = series->step[axis].value;
        status |= json_array_append_new(
            list, json_pack("{ss ss ss*}", "name", name, "type", axis_types[axis], "unit", unit));
    }
    image->array = zarr_array_new(version, &image->axes, type);
    for (enum series_axis axis = 0; axis < SERIES_AXES; axis++)
        image->array.shape[axis] = MAX(series->size[axis], 1);
    struct zarr_group *group = &image->group;
    group->attributes = version == 2 ? json_pack("{s[{ss so}]}", "multiscales", "version",
                                                 ome_version(2), "axes", list)
                                     : json_pack("{s{ss s[{so}]}}", "ome", "version",
                                                 ome_version(3), "multiscales", "axes", list);
    group->ome = version == 2 ? group->attributes : json_object_get(group->attributes, "ome");
    if (status != 0 || !group->ome)
        return fail_memory(owner);
    for (int c = 0; c < series->size[SERIES_C] && (size_t)c < series->name_count && !status; c++) {
        const struct zarr_channel channel = { series->channel_names[c], -1, NAN, NAN, NAN, NAN };
        status = zarr_image_set_channel(owner, image, c, &channel);
    }
    return status;
}

static int add_transform(json_t *list, const char *type, const struct zarr_axes *axes,
                         const double values[SERIES_AXES])
{
    json_t *numbers = json_array();
    int status = 0;
    for (int i = 0; i < axes->count; i++)
        status |= json_array_append_new(numbers, json_real(values[axes->order[i]]));
    return status | json_array_append_new(list, json_pack("{ss so}", "type", type, type, numbers));
}

int zarr_image_save(const struct zarr_store *store, const char *folder,
                    const struct zarr_image *image)
{
    struct zarr_group group = { image->group.version, json_deep_copy(image->group.attributes),
                                NULL };
    group.ome = group.version == 2 ? group.attributes : json_object_get(group.attributes, "ome");
    json_t *multiscale = multiscale_of(&group), *datasets = json_array();
    bool is_shifted = false;
    for (int i = 0; i < image->level_count; i++)
        for (enum series_axis axis = 0; axis < SERIES_AXES; axis++)
            is_shifted |= image->levels[i].translation[axis] != 0;
    int status = 0;
    for (int i = 0; i < image->level_count; i++) {
        const struct zarr_level *level = &image->levels[i];
        json_t *list = json_array();
        status |= add_transform(list, "scale", &image->axes, level->scale);
        if (is_shifted)
            status |= add_transform(list, "translation", &image->axes, level->translation);
        status |= json_array_append_new(
            datasets, json_pack("{ss so}", "path", level->path, TRANSFORMS, list));
    }
    /* These two say how the source's levels were made. */
    json_object_del(multiscale, "type");
    json_object_del(multiscale, "metadata");
    status |= json_object_set_new(multiscale, "datasets", datasets);
    status |= json_object_set_new(group.ome, "multiscales", json_pack("[O]", multiscale));
    status = status ? fail_memory(store->owner) : zarr_group_save(store, folder, &group);
    json_decref(group.attributes);
    return status;
}

static json_t *channels_of(const struct zarr_image *image)
{
    return json_object_get(json_object_get(image->group.ome, "omero"), "channels");
}

int zarr_image_describe(const char *name, const struct zarr_image *image, struct series *series)
{
    const json_t *multiscale = multiscale_of(&image->group);
    struct zarr_level level = image->levels[0];
    const bool is_placed = transform(multiscale, &image->axes, &level);
    for (int i = 0; i < image->axes.count && is_placed; i++) {
        const enum series_axis axis = image->axes.order[i];
        const char *unit =
            zarr_text(json_array_get(json_object_get(multiscale, "axes"), i), "unit");
        const double scale = fabs(level.scale[axis]);
        if (axis < SERIES_C)
            series->step[axis] = series_step(axis, scale, unit_symbol(unit));
        /* A scale is compulsory, and is a bare 1 where it is unknown. */
        if (axis == SERIES_Z)
            series->has_spacing = scale > 0 && (*unit || scale != 1);
    }
    const size_t count = MIN(json_array_size(channels_of(image)), SERIES_MOST_NAMES);
    for (size_t c = 0; c < count && c < (size_t)series->size[SERIES_C]; c++)
        if (series_name_channel(name, series, c,
                                zarr_text(json_array_get(channels_of(image), c), "label")))
            return -1;
    return 0;
}

static double number_of(const json_t *object, const char *key)
{
    const json_t *json = json_object_get(object, key);
    return json_is_number(json) ? json_number_value(json) : NAN;
}

struct zarr_channel zarr_image_channel(const struct zarr_image *image, int c)
{
    const json_t *json = json_array_get(channels_of(image), c);
    const json_t *window = json_object_get(json, "window");
    const char *colour = zarr_text(json, "color");
    colour += *colour == '#';
    return (struct zarr_channel){
        .name = json_string_value(json_object_get(json, "label")),
        .colour =
            strspn(colour, "0123456789abcdefABCDEF") == 6 ? (int32_t)strtol(colour, NULL, 16) : -1,
        .start = number_of(window, "start"),
        .end = number_of(window, "end"),
        .lowest = number_of(window, "min"),
        .highest = number_of(window, "max"),
    };
}

/* The member, which is replaced unless it is of the type. */
static json_t *member(json_t *object, const char *key, json_type type)
{
    const json_t *json = json_object_get(object, key);
    if (!json || json_typeof(json) != type)
        json_object_set_new(object, key, type == JSON_ARRAY ? json_array() : json_object());
    return json_object_get(object, key);
}

/* Viewers want a colour and a whole window for every channel. */
static json_t *plain_channel(const struct zarr_image *image, int c)
{
    static const char *const colours[] = { "FF0000", "00FF00", "0000FF",
                                           "FF00FF", "00FFFF", "FFFF00" };
    const enum sample_type type = zarr_array_type(&image->array);
    const bool has_range = type < SAMPLE_TYPES && sample_info[type].is_integer;
    const double lowest = has_range ? sample_info[type].lowest : 0;
    const double highest = has_range ? sample_info[type].highest : 1;
    return json_pack("{sb ss s{sf sf sf sf}}", "active", true, "color",
                     image->array.shape[SERIES_C] == 1 ? "FFFFFF" : colours[c % ARRAY_LEN(colours)],
                     "window", "min", lowest, "max", highest, "start", lowest, "end", highest);
}

int zarr_image_set_channel(struct file *owner, struct zarr_image *image, int c,
                           const struct zarr_channel *channel)
{
    json_t *list = member(member(image->group.ome, "omero", JSON_OBJECT), "channels", JSON_ARRAY);
    int status = 0;
    for (int i = (int)json_array_size(list); i < image->array.shape[SERIES_C] && !status; i++)
        status = json_array_append_new(list, plain_channel(image, i));
    if (!json_is_object(json_array_get(list, c)))
        status |= json_array_set_new(list, c, plain_channel(image, c));
    json_t *json = json_array_get(list, c), *window = member(json, "window", JSON_OBJECT);
    /* A name that is not UTF-8 cannot be JSON, and is left out. */
    json_t *name = channel->name ? json_string(channel->name) : NULL;
    if (name)
        status |= json_object_set_new(json, "label", name);
    if (channel->colour >= 0)
        status |= json_object_set_new(json, "color", json_sprintf("%06X", channel->colour));
    static const char *const keys[] = { "start", "end", "min", "max" };
    const double values[] = { channel->start, channel->end, channel->lowest, channel->highest };
    for (size_t i = 0; i < ARRAY_LEN(keys); i++)
        if (isfinite(values[i]))
            status |= json_object_set_new(window, keys[i], json_real(values[i]));
    return status ? fail_memory(owner) : 0;
}
