/* dimap_tie_points.c: SNAP's grids of latitude and longitude, to and from GeoTIFF's tie points.
 *
 * A grid has even steps. Sentinel-1's tie points lie in rows and columns, but at uneven steps. */
#include "dimap_files.h"

#include "base/bytes.h"
#include "base/util.h"

#include <endian.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_POINTS_A_SIDE = 100, /* GDAL writes no more than 10922 in all */
    REFINEMENT = 8            /* steps of a grid in each of the uneven ones */
};

static const char *const grid_names[] = { "latitude", "longitude" };

/* Keeps the first and the last. */
static int thinned(int i, int count)
{
    return count <= MOST_POINTS_A_SIDE ? i
                                       : (int)((long)i * (count - 1) / (MOST_POINTS_A_SIDE - 1));
}

static int read_points(struct reader *const readers[2], const struct dimap_raster *grid,
                       struct bytes *points)
{
    for (int j = 0; j < MIN(grid->height, MOST_POINTS_A_SIDE); j++)
        for (int i = 0; i < MIN(grid->width, MOST_POINTS_A_SIDE); i++) {
            const struct region at = { thinned(i, grid->width), thinned(j, grid->height), 1, 1 };
            float place[2];
            if (reader_read(readers[0], 0, at, &place[0]) ||
                reader_read(readers[1], 0, at, &place[1]))
                return -1;
            const struct tie_point point = { grid->offset[0] + at.x * grid->step[0],
                                             grid->offset[1] + at.y * grid->step[1], .x = place[1],
                                             .y = place[0] };
            if (isfinite(point.x + point.y))
                put_bytes(points, &point, sizeof point);
        }
    return points->failed ? -1 : 0;
}

int dimap_read_tie_points(const char *dim, const struct dimap *product, struct metadata *metadata)
{
    const struct dimap_raster *grids[2] = { 0 };
    for (size_t i = 0; i < 2 * product->grid_count; i++)
        if (strcasecmp(product->grids[i / 2].traits.text[GDAL_NAME], grid_names[i % 2]) == 0)
            grids[i % 2] = &product->grids[i / 2];
    if (!grids[0] || !grids[1])
        return 0;
    if (grids[0]->width != grids[1]->width || grids[0]->height != grids[1]->height ||
        grids[0]->type != SAMPLE_F32 || grids[1]->type != SAMPLE_F32)
        return fail(dim, "its latitudes and longitudes are not float32 grids of one size; write "
                         "the product again");
    struct reader *readers[2] = { 0 };
    struct bytes points = { 0 };
    const bool failed = !(readers[0] = dimap_raster_open(dim, grids[0])) ||
                        !(readers[1] = dimap_raster_open(dim, grids[1])) ||
                        read_points(readers, grids[0], &points) ||
                        placement_set_crs(dim, metadata, "EPSG:4326") ||
                        placement_set_points(dim, metadata, (void *)points.data,
                                             points.size / sizeof(struct tie_point));
    reader_close(readers[0]);
    reader_close(readers[1]);
    bytes_free(&points);
    return failed ? -1 : 0;
}

/* Tie points in rows, each of which runs from left to right. */
struct lattice {
    const struct metadata *metadata;
    size_t size[2];
};

static double line_at(const struct lattice *lattice, int axis, size_t i)
{
    const struct tie_point point =
        placement_point(lattice->metadata, axis ? i * lattice->size[0] : i);
    return axis ? point.row : point.column;
}

static bool find_lattice(struct lattice *lattice, const struct metadata *metadata)
{
    const size_t count = placement_point_count(metadata);
    size_t columns = 1;
    while (columns < count &&
           placement_point(metadata, columns).row == placement_point(metadata, 0).row)
        columns++;
    *lattice = (struct lattice){ metadata, { columns, count / columns } };
    bool is_one = columns >= 2 && count >= 2 * columns && count % columns == 0;
    for (size_t i = 0; i < count && is_one; i++) {
        const struct tie_point point = placement_point(metadata, i);
        const size_t column = i % columns, row = i / columns;
        is_one = point.column == line_at(lattice, 0, column) &&
                 point.row == line_at(lattice, 1, row) &&
                 (column == 0 || point.column > line_at(lattice, 0, column - 1)) &&
                 (row == 0 || point.row > line_at(lattice, 1, row - 1));
    }
    return is_one;
}

static int plan_axis(const struct lattice *lattice, int axis, struct dimap_raster *grid)
{
    const size_t last = lattice->size[axis] - 1;
    const double start = line_at(lattice, axis, 0), span = line_at(lattice, axis, last) - start;
    size_t steps = last;
    for (size_t i = 0; i < last && last < MOST_POINTS_A_SIDE; i++)
        if (fabs(line_at(lattice, axis, i) - start - span * (double)i / (double)last) > 1e-3)
            steps = REFINEMENT * last;
    grid->offset[axis] = start;
    grid->step[axis] = span / (double)steps;
    return (int)steps + 1;
}

/* Moves *cell on to the one that holds `place`, and returns how far across it that lies. */
static double locate(const struct lattice *lattice, int axis, double place, size_t *cell)
{
    while (*cell + 2 < lattice->size[axis] && line_at(lattice, axis, *cell + 1) <= place)
        ++*cell;
    const double start = line_at(lattice, axis, *cell);
    return (place - start) / (line_at(lattice, axis, *cell + 1) - start);
}

/* Bilinear, and the short way round across 180 degrees. */
static float interpolate(const struct lattice *lattice, const size_t cell[2], const double part[2],
                         bool is_longitude)
{
    double first = 0, sum = 0;
    for (int corner = 0; corner < 4; corner++) {
        const struct tie_point point = placement_point(
            lattice->metadata, (cell[1] + corner / 2) * lattice->size[0] + cell[0] + corner % 2);
        const double degrees = is_longitude ? point.x : point.y;
        first = corner == 0 ? degrees : first;
        sum += remainder(degrees - first, 360) * (corner % 2 ? part[0] : 1 - part[0]) *
               (corner / 2 ? part[1] : 1 - part[1]);
    }
    return (float)remainder(first + sum, 360);
}

static int write_grid(const struct file *folder, const struct lattice *lattice,
                      const struct dimap_raster *grid)
{
    const size_t count = (size_t)grid->width * grid->height;
    float *values = allocate(folder->name, count, sizeof *values);
    if (!values)
        return -1;
    size_t cell[2] = { 0 };
    for (size_t i = 0; i < count; i++) {
        const size_t at[] = { i % grid->width, i / grid->width };
        double part[2];
        cell[0] = at[0] == 0 ? 0 : cell[0];
        for (int axis = 0; axis < 2; axis++)
            part[axis] =
                locate(lattice, axis, grid->offset[axis] + (double)at[axis] * grid->step[axis],
                       &cell[axis]);
        values[i] = interpolate(lattice, cell, part, grid->index == 1);
    }
    if (BYTE_ORDER != BIG_ENDIAN)
        swap_byte_order(values, SAMPLE_F32, count * sizeof *values);
    const int fd = dimap_raster_create(folder, DIMAP_GRID_FOLDER, grid, "");
    int status = fd >= 0 ? file_write(fd, folder->name, values, count * sizeof *values) : -1;
    if (fd >= 0 && close(fd) != 0 && status == 0)
        status = file_fail_write(folder->name);
    free(values);
    return status;
}

int dimap_write_tie_points(const struct file *folder, const struct metadata *metadata,
                           struct dimap_raster grids[2])
{
    struct lattice lattice;
    if (placement_epsg(metadata) != EPSG_WGS84 || !find_lattice(&lattice, metadata))
        return fail(folder->name, "DIMAP holds only tie points in WGS 84 that lie in rows and "
                                  "columns; write a GeoTIFF");
    for (int i = 0; i < 2; i++) {
        grids[i] = (struct dimap_raster){ .index = i, .type = SAMPLE_F32 };
        snprintf(grids[i].traits.text[GDAL_NAME], GDAL_LONGEST_TEXT, "%s", grid_names[i]);
        grids[i].width = plan_axis(&lattice, 0, &grids[i]);
        grids[i].height = plan_axis(&lattice, 1, &grids[i]);
        if (write_grid(folder, &lattice, &grids[i]) != 0)
            return -1;
    }
    return 0;
}
