/* placement.c: where an image lies on the map, and whether two images lie alike.
 *
 * As in GDAL, a .aux.xml file overrides GeoTIFF's tags, and those override a world file. */
#include "placement.h"

#include "base/report.h"
#include "image/metadata/metadata.h"
#include "sidecars.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define LARGEST_SHIFT 0.1 /* pixels; a pair needs coregistration to about this */

/* GeoTIFF's numbers. */
enum {
    MODEL_KEY = 1024,
    RASTER_KEY = 1025,
    GEOGRAPHIC_KEY = 2048,
    PROJECTED_KEY = 3072,
    FIRST_VERTICAL_KEY = 4096,
    PIXEL_IS_POINT = 2,
    USER_DEFINED = 32767,
    DOUBLES_TAG = 34736,
    TIE_POINT = 6,
    MATRIX = 16
};

struct placement {
    struct metadata metadata;
    bool has_grid;
    double grid[2][3]; /* x and y: at the image's corner, for a column, and for a row */
    long epsg;         /* or 0 */
};

static const double *doubles_of(const struct metadata *metadata, enum field_id id, size_t count)
{
    const struct field *field = &metadata->fields[id];
    return field->bytes >= count * sizeof(double) ? (const double *)field->data : NULL;
}

/* `t` is in the order of `grid`, but starts `centre` pixels in from the corner. */
static void set_grid(struct placement *placement, const double t[6], double centre)
{
    placement->has_grid = true;
    memcpy(placement->grid, t, sizeof placement->grid);
    for (int axis = 0; axis < 2; axis++)
        placement->grid[axis][0] -= centre * (t[3 * axis + 1] + t[3 * axis + 2]);
}

static bool parse_six(const char *text, double numbers[6])
{
    for (int i = 0; i < 6 && text; i++) {
        char *end;
        numbers[i] = strtod(text, &end);
        text = end > text ? end + strspn(end, " ,") : NULL;
    }
    return text;
}

static void read_tags(struct placement *placement)
{
    const struct metadata *metadata = &placement->metadata;
    const double *scale = doubles_of(metadata, FIELD_GEO_SCALE, 2),
                 *tie = doubles_of(metadata, FIELD_GEO_TIE_POINTS, TIE_POINT),
                 *m = doubles_of(metadata, FIELD_GEO_MATRIX, MATRIX);
    const double centre = metadata_geo_key(metadata, RASTER_KEY) == PIXEL_IS_POINT ? 0.5 : 0;
    if (scale && tie)
        set_grid(placement,
                 (double[]){ tie[3] - tie[0] * scale[0], scale[0], 0, tie[4] + tie[1] * scale[1], 0,
                             -scale[1] },
                 centre);
    else if (m)
        set_grid(placement, (double[]){ m[3], m[0], m[1], m[7], m[4], m[5] }, centre);
    const int projected = metadata_geo_key(metadata, PROJECTED_KEY);
    placement->epsg = projected ? projected : metadata_geo_key(metadata, GEOGRAPHIC_KEY);
    if (placement->epsg == USER_DEFINED)
        placement->epsg = 0;
}

/* A CRS with a code ends as in AUTHORITY["EPSG","32633"]] or ID["EPSG",32633]]. */
static void read_xml(struct placement *placement, const char *xml)
{
    double t[6];
    const char *transform = strstr(xml, "<GeoTransform>"), *end = strstr(xml, "]]</SRS>");
    if (transform && parse_six(strchr(transform, '>') + 1, t))
        set_grid(placement, t, 0);
    const char *last =
        end && end > xml && end[-1] != ']' ? memrchr(xml, '[', (size_t)(end - xml)) : NULL;
    if (last && strncmp(last, "[\"EPSG\",", strlen("[\"EPSG\",")) == 0)
        placement->epsg = strtol(last + strcspn(last, "123456789"), NULL, 10);
}

static int read_placement(struct placement *placement, struct reader *reader, const char *path)
{
    char *world = NULL, *xml = NULL;
    const bool failed = reader_metadata(reader, 0, &placement->metadata) ||
                        nlsar_sidecar_read_world(path, &world) ||
                        nlsar_sidecar_read_xml(path, &xml);
    double w[6];
    if (parse_six(world, w))
        set_grid(placement, (double[]){ w[4], w[0], w[2], w[5], w[1], w[3] }, 0.5);
    read_tags(placement);
    if (xml)
        read_xml(placement, xml);
    free(world);
    free(xml);
    return failed ? -1 : 0;
}

/* The value of a key that holds a code or a number, or else NaN. */
static double key_value(const struct metadata *metadata, int key)
{
    const struct field *field = &metadata->fields[FIELD_GEO_KEYS];
    const uint16_t *keys = (const uint16_t *)field->data;
    for (size_t i = 4; i + 4 <= field->bytes / sizeof *keys; i += 4) {
        const double *doubles = doubles_of(metadata, FIELD_GEO_DOUBLES, keys[i + 3] + 1U);
        if (keys[i] == key && keys[i + 1] == DOUBLES_TAG && doubles)
            return doubles[keys[i + 3]];
        if (keys[i] == key && keys[i + 1] == 0 && keys[i + 3] != USER_DEFINED)
            return keys[i + 3];
    }
    return NAN;
}

/* Without two codes, only the parameters that both state can tell. */
static bool differ_in_crs(const struct placement *a, const struct placement *b)
{
    if (a->epsg && b->epsg)
        return a->epsg != b->epsg;
    for (int key = MODEL_KEY; key < FIRST_VERTICAL_KEY; key++) {
        const double value = key_value(&a->metadata, key);
        if (key != RASTER_KEY &&
            fabs(value - key_value(&b->metadata, key)) > 1e-8 * (1 + fabs(value)))
            return true;
    }
    return false;
}

/* The greatest at any corner, in the first one's pixels along either axis. */
static double shift_between(const struct placement *a, const struct placement *b,
                            const struct page *page)
{
    const double *x = a->grid[0], *y = a->grid[1];
    double shift = 0;
    for (int corner = 0; corner < 4; corner++) {
        const int place[3] = { 1, corner % 2 * page->width, corner / 2 * page->height };
        double dx = 0, dy = 0;
        for (int i = 0; i < 3; i++) {
            dx += (b->grid[0][i] - x[i]) * place[i];
            dy += (b->grid[1][i] - y[i]) * place[i];
        }
        shift = fmax(shift, fmax(fabs(dx * y[2] - dy * x[2]), fabs(dy * x[1] - dx * y[1])));
    }
    return shift / fabs(x[1] * y[2] - x[2] * y[1]);
}

/* A coregistered image may have kept the tie points of its own acquisition. */
static int compare(const struct placement *a, const struct image_info *first,
                   const struct placement *b, const struct image_info *other)
{
    if (differ_in_crs(a, b))
        return fail(other->name, "is in another CRS than %s; warp it onto that grid", first->name);
    const double shift = a->has_grid && b->has_grid ? shift_between(a, b, first->pages) : 0;
    if (shift > LARGEST_SHIFT)
        return fail(
            other->name,
            "is on another grid than %s, up to %.3g pixels away; coregister and crop them alike",
            first->name, shift);
    const struct field *points = &a->metadata.fields[FIELD_GEO_TIE_POINTS],
                       *others = &b->metadata.fields[FIELD_GEO_TIE_POINTS];
    if (!(a->has_grid && b->has_grid) && points->data && others->data &&
        (points->bytes != others->bytes || memcmp(points->data, others->data, points->bytes) != 0))
        warn_user(
            other->name,
            "has other tie points than %s; the result is right only if the two are coregistered",
            first->name);
    return 0;
}

int nlsar_placement_compare(struct reader *first, const char *first_path, struct reader *other,
                            const char *other_path)
{
    struct placement a = { 0 }, b = { 0 };
    const bool failed = read_placement(&a, first, first_path) ||
                        read_placement(&b, other, other_path) ||
                        compare(&a, reader_info(first), &b, reader_info(other));
    metadata_free(&a.metadata);
    metadata_free(&b.metadata);
    return failed ? -1 : 0;
}
