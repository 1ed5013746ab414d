/* series.c: the sizes, steps, range and channel names of a series. */
#include "series.h"

#include "base/util.h"
#include "imagej.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MICRO "\xc2\xb5"
#define ANGSTROM "\xc3\x85"

struct unit {
    const char *symbol; /* OME's */
    const char *imagej_names[6];
};

/* ImageJ escapes what is not ASCII; other programs write its description in UTF-8 or Latin-1. */
static const struct unit lengths[] = {
    { MICROMETRE, { "micron", "microns", "um", "\\u00B5m", "\\u03BCm", "\xb5m" } },
    { ANGSTROM, { "angstrom", "\\u00C5", "\\u212B", "\xc5" } },
    { "pm", { "picometer" } },
    { "nm", { "nanometer", "nanometers" } },
    { "mm", { "millimeter", "millimeters" } },
    { "cm", { "centimeter", "centimeters" } },
    { "m", { "meter", "meters" } },
    { "km", { "kilometer", "kilometers" } },
    { "in", { "inch", "inches" } },
    { 0 },
};

static const struct unit times[] = {
    { "ns", { "nsec" } },
    { MICRO "s", { "us", "usec", "\\u00B5s", "\\u03BCs", "\xb5s" } },
    { "ms", { "msec" } },
    { "s", { "sec", "second", "seconds" } },
    { "min", { "minute", "minutes" } },
    { "h", { "hr", "hour", "hours" } },
    { "d", { "day", "days" } },
    { 0 },
};

void series_add_page(struct series *series, const struct page *page, size_t index)
{
    if (series->page_count++ == 0)
        series->first_page = index;
    const int sizes[SERIES_AXES] = { page->width, page->height, page->z + 1, page->t + 1,
                                     page->c + 1 };
    for (enum series_axis axis = 0; axis < SERIES_AXES; axis++)
        series->size[axis] = MAX(series->size[axis], sizes[axis]);
    series->lowest = MIN(series->lowest, sample_info[page->type].lowest);
    series->highest = MAX(series->highest, sample_info[page->type].highest);
}

void series_limit_bits(struct series *series, int bits)
{
    if (series->lowest == 0 && bits > 0)
        series->highest = fmin(series->highest, ldexp(1, bits) - 1);
}

int series_name_channel(const char *name, struct series *series, size_t channel, const char *text)
{
    if (!*text)
        return 0;
    while (series->name_count <= channel) {
        char **more = array_grown(series->channel_names, series->name_count, sizeof *more);
        if (!more)
            return fail(name, "out of memory for the names of the channels");
        series->channel_names = more;
        more[series->name_count++] = NULL;
    }
    free(series->channel_names[channel]);
    return (series->channel_names[channel] = allocate_text("%s", text)) ? 0 : -1;
}

void series_free_names(struct series *series)
{
    for (size_t i = 0; i < series->name_count; i++)
        free(series->channel_names[i]);
    free(series->channel_names);
}

static bool is_line(const char *line, const char *word)
{
    return word && strcspn(line, "\r\n") == strlen(word) && !strncasecmp(line, word, strlen(word));
}

struct quantity series_step(enum series_axis axis, double value, const char *unit)
{
    if (!unit || !isfinite(value) || value <= 0)
        return (struct quantity){ 0 };
    for (const struct unit *known = axis == SERIES_T ? times : lengths; known->symbol; known++)
        for (size_t i = 0; i < ARRAY_LEN(known->imagej_names); i++)
            if (is_line(unit, known->symbol) || is_line(unit, known->imagej_names[i]))
                return (struct quantity){ value, known->symbol };
    return (struct quantity){ 0 };
}

static double imagej_real(const char *imagej, const char *key, double otherwise)
{
    const char *value = imagej_value(imagej, key);
    return value ? fabs(strtod(value, NULL)) : otherwise;
}

/* Of two descriptions, ImageJ reads the second. */
static const char *find_imagej(const struct metadata *metadata)
{
    const char *text = metadata->fields[FIELD_SECOND_DESCRIPTION].data;
    if (!text)
        text = metadata->fields[FIELD_DESCRIPTION].data;
    return imagej_recognises(text) ? text : "";
}

/* ImageJ leaves out a length of 1 unit. A resolution in inches is for printing, and is no scale. */
void series_take_calibration(struct series *series, const struct metadata *metadata)
{
    static const char *const unit_keys[] = { "unit", "yunit", "zunit", "tunit" };
    const char *imagej = find_imagej(metadata), *length_unit = imagej_value(imagej, "unit");
    const bool has_resolution = metadata_has_resolution(metadata);
    const double values[] = { has_resolution ? 1 / fraction_value(metadata->resolution[0]) : 1,
                              has_resolution ? 1 / fraction_value(metadata->resolution[1]) : 1,
                              imagej_real(imagej, "spacing", series->size[SERIES_Z] > 1),
                              imagej_real(imagej, "finterval", 0) };
    for (enum series_axis axis = 0; axis < SERIES_C; axis++) {
        const char *unit = imagej_value(imagej, unit_keys[axis]);
        if (!unit)
            unit = axis == SERIES_T ? "s" : length_unit;
        struct quantity step = { 0 };
        if (length_unit || axis > SERIES_Y)
            step = series_step(axis, values[axis], unit);
        else if (has_resolution && metadata->resolution_unit == UNIT_CENTIMETRE)
            step = series_step(axis, 1e4 * values[axis], MICROMETRE);
        if (step.unit)
            series->step[axis] = step;
    }
    series->has_spacing = imagej_real(imagej, "spacing", 0) != 0;
}

/* The units have EPSG's codes. Without one, a file names only its system, whose unit would have to
 * be looked up; but a geographic one is in degrees. */
static const char *map_unit(const struct metadata *metadata)
{
    enum { MODEL_KEY = 1024, ANGLE_KEY = 2054, LENGTH_KEY = 3076 };
    enum { GEOGRAPHIC = 2, METRE = 9001, FOOT = 9002, DEGREE = 9102 };
    const int length = metadata_geo_key(metadata, LENGTH_KEY),
              angle = metadata_geo_key(metadata, ANGLE_KEY);
    if (metadata_geo_key(metadata, MODEL_KEY) == GEOGRAPHIC)
        return angle == 0 || angle == DEGREE ? "deg" : NULL;
    return length == METRE ? "m" : length == FOOT ? "ft" : NULL;
}

static void take_map_scale(struct series *series, const struct metadata *metadata)
{
    const struct field *field = &metadata->fields[FIELD_GEO_SCALE];
    const double *scale = (const double *)field->data;
    const char *unit = map_unit(metadata);
    series->is_on_map = unit && !series->step[SERIES_X].unit && field->bytes >= 2 * sizeof *scale &&
                        isnormal(scale[SERIES_X]) && isnormal(scale[SERIES_Y]);
    for (enum series_axis axis = SERIES_X; axis <= SERIES_Y && series->is_on_map; axis++)
        series->step[axis] = (struct quantity){ fabs(scale[axis]), unit };
}

int series_take_metadata(const char *name, struct series *series, const struct metadata *metadata)
{
    series_take_calibration(series, metadata);
    take_map_scale(series, metadata);
    return gdal_name_channels(name, series, metadata->fields[FIELD_GDAL_XML].data);
}
