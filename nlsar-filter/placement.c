/* placement.c: whether two images lie alike on the map. */
#include "placement.h"

#include "base/report.h"
#include "image/metadata/placement.h"

#include <math.h>
#include <string.h>

#define LARGEST_SHIFT 0.1 /* pixels; a pair needs coregistration to about this */

/* GeoTIFF's numbers. */
enum { MODEL_KEY = 1024, RASTER_KEY = 1025, FIRST_VERTICAL_KEY = 4096 };
enum { USER_DEFINED = 32767, DOUBLES_TAG = 34736 };

struct placement {
    struct metadata metadata;
    bool has_grid;
    struct map_grid grid;
    int epsg; /* or 0 */
};

static int read_placement(struct placement *placement, struct reader *reader)
{
    const int status = reader_metadata(reader, 0, &placement->metadata);
    placement->has_grid = placement_grid(&placement->metadata, &placement->grid);
    placement->epsg = placement_epsg(&placement->metadata);
    return status;
}

/* The value of a key that holds a code or a number, or else NaN. */
static double key_value(const struct metadata *metadata, int key)
{
    const struct field *field = &metadata->fields[FIELD_GEO_KEYS],
                       *doubles = &metadata->fields[FIELD_GEO_DOUBLES];
    const uint16_t *keys = (const uint16_t *)field->data;
    for (size_t i = 4; i + 4 <= field->bytes / sizeof *keys; i += 4) {
        if (keys[i] == key && keys[i + 1] == DOUBLES_TAG &&
            keys[i + 3] < doubles->bytes / sizeof(double))
            return ((const double *)doubles->data)[keys[i + 3]];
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
static double shift_between(const struct map_grid *a, const struct map_grid *b,
                            const struct page *page)
{
    double shift = 0;
    for (int corner = 0; corner < 4; corner++) {
        const int column = corner % 2 * page->width, row = corner / 2 * page->height;
        const double dx = b->x.corner - a->x.corner + (b->x.per_column - a->x.per_column) * column +
                          (b->x.per_row - a->x.per_row) * row,
                     dy = b->y.corner - a->y.corner + (b->y.per_column - a->y.per_column) * column +
                          (b->y.per_row - a->y.per_row) * row;
        const double greater = fmax(fabs(dx * a->y.per_row - dy * a->x.per_row),
                                    fabs(dy * a->x.per_column - dx * a->y.per_column));
        if (greater > shift) /* with a second fmax(), GCC 12 for aarch64 crashes */
            shift = greater;
    }
    return shift / fabs(a->x.per_column * a->y.per_row - a->x.per_row * a->y.per_column);
}

/* A coregistered image may have kept the tie points of its own acquisition. */
static int compare(const struct placement *a, const struct image_info *first,
                   const struct placement *b, const struct image_info *other, bool is_strict)
{
    if (differ_in_crs(a, b))
        return fail(other->name, "is in another CRS than %s; warp it onto that grid", first->name);
    const double shift =
        a->has_grid && b->has_grid ? shift_between(&a->grid, &b->grid, first->pages) : 0;
    if (shift > LARGEST_SHIFT)
        return fail(
            other->name,
            "is on another grid than %s, up to %.3g pixels away; coregister and crop them alike",
            first->name, shift);
    const struct field *points = &a->metadata.fields[FIELD_GEO_TIE_POINTS],
                       *others = &b->metadata.fields[FIELD_GEO_TIE_POINTS];
    if ((a->has_grid && b->has_grid) || !points->data || !others->data ||
        (points->bytes == others->bytes && memcmp(points->data, others->data, points->bytes) == 0))
        return 0;
    if (is_strict)
        return fail(other->name,
                    "has other tie points than %s; coregister them, and give them the same ones",
                    first->name);
    warn_user(other->name,
              "has other tie points than %s; the result is right only if the two are coregistered",
              first->name);
    return 0;
}

bool nlsar_is_placed(struct reader *reader)
{
    struct placement placement = { 0 };
    const bool is_placed =
        read_placement(&placement, reader) == 0 &&
        (placement.has_grid || placement.metadata.fields[FIELD_GEO_TIE_POINTS].data);
    metadata_free(&placement.metadata);
    return is_placed;
}

int nlsar_placement_compare(struct reader *first, struct reader *other, bool is_strict)
{
    struct placement a = { 0 }, b = { 0 };
    const bool failed = read_placement(&a, first) || read_placement(&b, other) ||
                        compare(&a, reader_info(first), &b, reader_info(other), is_strict);
    metadata_free(&a.metadata);
    metadata_free(&b.metadata);
    return failed ? -1 : 0;
}
