/* placement.c: grids, tie points and coordinate systems as GeoTIFF holds them. */
#include "placement.h"

#include "base/util.h"

#include <math.h>
#include <string.h>

/* GeoTIFF's numbers. */
enum { MODEL_KEY = 1024, RASTER_KEY = 1025, GEOGRAPHIC_KEY = 2048, PROJECTED_KEY = 3072 };
enum { CITATION_KEY = 3073, TEXT_TAG = 34737, MATRIX = 16 };
enum { PROJECTED = 1, GEOGRAPHIC = 2, PIXEL_IS_AREA = 1, PIXEL_IS_POINT = 2, USER_DEFINED = 32767 };

/* GDAL and ArcGIS read WKT from a citation that starts so. */
#define WKT_CITATION "ESRI PE String = "

#define WGS84_WKT                                                                                  \
    "GEOGCS[\"WGS 84\",DATUM[\"WGS_1984\",SPHEROID[\"WGS 84\",6378137,298.257223563]],"            \
    "PRIMEM[\"Greenwich\",0],UNIT[\"degree\",0.0174532925199433]"

bool parse_numbers(const char *text, double *numbers, int count)
{
    for (int i = 0; i < count && text; i++) {
        char *end;
        numbers[i] = strtod(text, &end);
        text = end > text && isfinite(numbers[i]) ? end + strspn(end, " ,") : NULL;
    }
    return text;
}

static const double *doubles_of(const struct metadata *metadata, enum field_id id, size_t count)
{
    const struct field *field = &metadata->fields[id];
    return field->bytes >= count * sizeof(double) ? (const double *)field->data : NULL;
}

/* How far in from the corner the fields start to count. */
static double origin_of(const struct metadata *metadata)
{
    return metadata_geo_key(metadata, RASTER_KEY) == PIXEL_IS_POINT ? 0.5 : 0;
}

static struct map_grid moved(struct map_grid grid, double pixels)
{
    grid.x.corner += pixels * (grid.x.per_column + grid.x.per_row);
    grid.y.corner += pixels * (grid.y.per_column + grid.y.per_row);
    return grid;
}

bool placement_grid(const struct metadata *metadata, struct map_grid *grid)
{
    const double *scale = doubles_of(metadata, FIELD_GEO_SCALE, 2),
                 *tie = doubles_of(metadata, FIELD_GEO_TIE_POINTS, 6),
                 *m = doubles_of(metadata, FIELD_GEO_MATRIX, MATRIX);
    if (scale && tie)
        *grid = (struct map_grid){ { tie[3] - tie[0] * scale[0], scale[0], 0 },
                                   { tie[4] + tie[1] * scale[1], 0, -scale[1] } };
    else if (m)
        *grid = (struct map_grid){ { m[3], m[0], m[1] }, { m[7], m[4], m[5] } };
    else
        return false;
    *grid = moved(*grid, -origin_of(metadata));
    return true;
}

bool map_grid_is_identity(const struct map_grid *grid)
{
    return grid->x.corner == 0 && grid->x.per_column == 1 && grid->x.per_row == 0 &&
           grid->y.corner == 0 && grid->y.per_column == 0 && fabs(grid->y.per_row) == 1;
}

size_t placement_point_count(const struct metadata *metadata)
{
    struct map_grid grid;
    return placement_grid(metadata, &grid)
               ? 0
               : metadata->fields[FIELD_GEO_TIE_POINTS].bytes / sizeof(struct tie_point);
}

struct tie_point placement_point(const struct metadata *metadata, size_t index)
{
    struct tie_point point =
        ((const struct tie_point *)metadata->fields[FIELD_GEO_TIE_POINTS].data)[index];
    point.column += origin_of(metadata);
    point.row += origin_of(metadata);
    return point;
}

int placement_set_points(const char *name, struct metadata *metadata,
                         const struct tie_point *points, size_t count)
{
    for (enum field_id id = FIELD_GEO_SCALE; id <= FIELD_GEO_MATRIX; id++)
        metadata_drop(metadata, id);
    if (count > 0 &&
        metadata_append(name, metadata, FIELD_GEO_TIE_POINTS, points, count * sizeof *points) != 0)
        return -1;
    struct tie_point *stored = (struct tie_point *)metadata->fields[FIELD_GEO_TIE_POINTS].data;
    for (size_t i = 0; i < count; i++) {
        stored[i].column -= origin_of(metadata);
        stored[i].row -= origin_of(metadata);
    }
    return 0;
}

int placement_set_grid(const char *name, struct metadata *metadata, const struct map_grid *grid)
{
    const bool is_upright = grid->x.per_row == 0 && grid->y.per_column == 0 &&
                            grid->x.per_column > 0 && grid->y.per_row < 0;
    const struct map_grid g = moved(*grid, origin_of(metadata));
    const struct tie_point first = { origin_of(metadata), origin_of(metadata), .x = g.x.corner,
                                     .y = g.y.corner };
    const double scale[] = { g.x.per_column, -g.y.per_row, 0 };
    const double matrix[MATRIX] = {
        g.x.per_column, g.x.per_row, 0,          g.x.corner, g.y.per_column,
        g.y.per_row,    0,           g.y.corner, [15] = 1
    };
    if (placement_set_points(name, metadata, &first, is_upright) != 0)
        return -1;
    return is_upright ? metadata_append(name, metadata, FIELD_GEO_SCALE, scale, sizeof scale)
                      : metadata_append(name, metadata, FIELD_GEO_MATRIX, matrix, sizeof matrix);
}

int placement_epsg(const struct metadata *metadata)
{
    const int projected = metadata_geo_key(metadata, PROJECTED_KEY);
    const int code = projected || metadata_geo_key(metadata, MODEL_KEY) == PROJECTED
                         ? projected
                         : metadata_geo_key(metadata, GEOGRAPHIC_KEY);
    return code == USER_DEFINED ? 0 : code;
}

int epsg_utm_zone(int code)
{
    if (code > EPSG_UTM_NORTH && code <= EPSG_UTM_NORTH + UTM_ZONES)
        return code - EPSG_UTM_NORTH;
    return code > EPSG_UTM_SOUTH && code <= EPSG_UTM_SOUTH + UTM_ZONES ? EPSG_UTM_SOUTH - code : 0;
}

static bool starts_with(const char *text, const char *start)
{
    return text && strncasecmp(text, start, strlen(start)) == 0;
}

/* The number after the last `key` and the next comma, or NaN. */
static double wkt_number(const char *wkt, const char *key)
{
    const char *comma = NULL;
    for (const char *at = wkt; (at = strcasestr(at, key)); at++)
        comma = strchr(at, ',');
    return comma ? strtod(comma + 1, NULL) : NAN;
}

/* A CRS with a code ends as in AUTHORITY["EPSG","32633"]] or ID["EPSG",32633]]. */
static long stated_code(const char *wkt)
{
    const char *last = strrchr(wkt, '['), *end = last ? strchr(last, ']') : NULL;
    end = end ? strchr(end + 1, ']') : NULL;
    return end && !strchr(end + 1, ']') && starts_with(last, "[\"EPSG\"")
               ? strtol(last + strcspn(last, "123456789"), NULL, 10)
               : 0;
}

/* SNAP and ArcGIS write WGS 84 and its UTM zones without their codes. */
static long recognised_code(const char *wkt)
{
    static const char *const datums[] = { "DATUM[\"WGS84\"", "DATUM[\"WGS_1984\"",
                                          "DATUM[\"D_WGS_1984\"",
                                          "DATUM[\"World Geodetic System 1984\"" };
    bool is_wgs84 = false;
    for (size_t i = 0; i < ARRAY_LEN(datums); i++)
        is_wgs84 |= strcasestr(wkt, datums[i]) != NULL;
    const double unit = wkt_number(wkt, "UNIT[");
    if (!is_wgs84 || wkt_number(wkt, "PRIMEM[") != 0)
        return 0;
    if (starts_with(wkt, "GEOGCS["))
        return fabs(unit - M_PI / 180) < 1e-12 ? EPSG_WGS84 : 0;
    const double zone = (wkt_number(wkt, "\"central_meridian\"") + 183) / 6,
                 northing = wkt_number(wkt, "\"false_northing\"");
    const bool is_utm = starts_with(wkt, "PROJCS[") && strcasestr(wkt, "\"Transverse_Mercator\"") &&
                        unit == 1 && zone >= 1 && zone <= UTM_ZONES && zone == floor(zone) &&
                        (northing == 0 || northing == 1e7) &&
                        wkt_number(wkt, "\"false_easting\"") == 5e5 &&
                        wkt_number(wkt, "\"scale_factor\"") == 0.9996 &&
                        wkt_number(wkt, "\"latitude_of_origin\"") == 0;
    return is_utm ? (northing ? EPSG_UTM_SOUTH : EPSG_UTM_NORTH) + (long)zone : 0;
}

int placement_set_crs(const char *name, struct metadata *metadata, const char *crs)
{
    crs += strspn(crs, " \t\r\n");
    const bool is_code = starts_with(crs, "EPSG:");
    const size_t keyword = strspn(crs, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_");
    if (!is_code && (keyword == 0 || crs[keyword] != '[' || strlen(crs) > UINT16_MAX / 2))
        return 0;
    long code = is_code ? strtol(crs + strlen("EPSG:"), NULL, 10) : stated_code(crs);
    code = code ? code : recognised_code(crs);
    const bool is_geographic = is_code ? code / 1000 == 4 : starts_with(crs, "GEOG");
    const bool has_code =
        code > 0 && code < USER_DEFINED && (is_code || is_geographic || starts_with(crs, "PROJ"));
    char *citation = allocate_text(WKT_CITATION "%s|", crs);
    if (!citation)
        return -1;
    uint16_t keys[][4] = { { 1, 1, 0, 3 },
                           { MODEL_KEY, 0, 1, USER_DEFINED },
                           { RASTER_KEY, 0, 1,
                             origin_of(metadata) ? PIXEL_IS_POINT : PIXEL_IS_AREA },
                           { CITATION_KEY, TEXT_TAG, (uint16_t)strlen(citation), 0 } };
    if (has_code) {
        keys[1][3] = is_geographic ? GEOGRAPHIC : PROJECTED;
        memcpy(keys[3],
               (uint16_t[]){ is_geographic ? GEOGRAPHIC_KEY : PROJECTED_KEY, 0, 1, (uint16_t)code },
               sizeof keys[3]);
    }
    for (enum field_id id = FIELD_GEO_KEYS; id <= FIELD_GEO_TEXT; id++)
        metadata_drop(metadata, id);
    const bool failed =
        metadata_append(name, metadata, FIELD_GEO_KEYS, keys, sizeof keys) ||
        (!has_code && metadata_append(name, metadata, FIELD_GEO_TEXT, citation, strlen(citation)));
    free(citation);
    return failed ? -1 : 0;
}

char *placement_wkt(const struct metadata *metadata)
{
    const int code = placement_epsg(metadata), zone = epsg_utm_zone(code);
    if (code == EPSG_WGS84)
        return allocate_text(WGS84_WKT ",AUTHORITY[\"EPSG\",\"%d\"]]", code);
    if (zone)
        return allocate_text(
            "PROJCS[\"WGS 84 / UTM zone %d%c\"," WGS84_WKT "],PROJECTION[\"Transverse_Mercator\"],"
            "PARAMETER[\"latitude_of_origin\",0],PARAMETER[\"central_meridian\",%d],"
            "PARAMETER[\"scale_factor\",0.9996],PARAMETER[\"false_easting\",500000],"
            "PARAMETER[\"false_northing\",%d],UNIT[\"metre\",1],AUTHORITY[\"EPSG\",\"%d\"]]",
            abs(zone), zone > 0 ? 'N' : 'S', 6 * abs(zone) - 183, zone > 0 ? 0 : 10000000, code);
    const char *text = metadata->fields[FIELD_GEO_TEXT].data;
    const char *wkt = text ? strstr(text, WKT_CITATION) : NULL;
    wkt = wkt ? wkt + strlen(WKT_CITATION) : NULL;
    return starts_with(wkt, "PROJCS[") || starts_with(wkt, "GEOGCS[")
               ? allocate_text("%.*s", (int)strcspn(wkt, "|"), wkt)
               : NULL;
}

int placement_copy(const char *name, struct metadata *to, const struct metadata *from)
{
    for (enum field_id id = FIELD_GEO_SCALE; id <= FIELD_GEO_RPC; id++)
        if (metadata_set(name, to, id, from->fields[id].data, from->fields[id].bytes) != 0)
            return -1;
    return 0;
}
