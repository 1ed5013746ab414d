/* placement.h: where a page lies on the map, to and from the GeoTIFF fields of its metadata.
 *
 * Pixel coordinates count from the outer corner of the first pixel, whatever the fields do. `name`
 * is for messages. */
#ifndef CLPIX_PLACEMENT_H
#define CLPIX_PLACEMENT_H

#include "metadata.h"

enum { EPSG_WGS84 = 4326, EPSG_UTM_NORTH = 32600, EPSG_UTM_SOUTH = 32700, UTM_ZONES = 60 };

/* In the order of GDAL's geotransform. */
struct map_grid {
    struct {
        double corner, per_column, per_row;
    } x, y;
};

/* As GeoTIFF stores it. */
struct tie_point {
    double column, row, layer, x, y, z;
};

/* Reads `count` finite numbers, between which are spaces or commas. `text` may be NULL. */
bool parse_numbers(const char *text, double *numbers, int count);

bool placement_grid(const struct metadata *metadata, struct map_grid *grid);

/* Whether it maps each pixel to itself, which is how programs write that they have no grid. */
bool map_grid_is_identity(const struct map_grid *grid);

/* Of a page that has no grid. */
size_t placement_point_count(const struct metadata *metadata);
struct tie_point placement_point(const struct metadata *metadata, size_t index);

/* Each takes the place of the other. */
int placement_set_grid(const char *name, struct metadata *metadata, const struct map_grid *grid);
int placement_set_points(const char *name, struct metadata *metadata,
                         const struct tie_point *points, size_t count);

/* The code of the CRS, or 0. */
int placement_epsg(const struct metadata *metadata);

/* The zone, which is negative in the south; or 0 for a code that is not UTM on WGS 84. */
int epsg_utm_zone(int code);

/* `crs` is WKT, or reads EPSG:4326. Other text changes nothing. */
int placement_set_crs(const char *name, struct metadata *metadata, const char *crs);

/* WKT 1, to be freed, of WGS 84, its UTM zones, and a CRS that the fields hold as WKT. Otherwise
 * NULL, with no report. */
char *placement_wkt(const struct metadata *metadata);

/* Replaces all the fields of georeferencing. */
int placement_copy(const char *name, struct metadata *to, const struct metadata *from);

#endif
