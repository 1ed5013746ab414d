/* dimap_write.c: a BEAM-DIMAP product, which keeps the rest of a source that is one too. */
#include "dimap_files.h"

#include "base/parallel_write.h"
#include "base/util.h"
#include "image/backend.h"
#include "image/gdal/gdal_formats.h"

#include <endian.h>
#include <string.h>
#include <unistd.h>

enum { PIECE_BYTES = 1 << 18 }; /* of one band */

struct dimap_writer {
    struct metadata metadata;
    struct dimap_plan plan;
    struct dimap_raster tie_grids[2];
    char *wkt, *stem;
    struct file *folder;
    struct file *files; /* one for each of the plan's bands; some have no descriptor */
    size_t file_count;
    uint8_t *piece;
};

static const char *find_obstacle(const struct writer_plan *plan)
{
    if (plan->page_count > 1)
        return "more than one page";
    if (plan->pages->has_mask)
        return "a mask";
    if (plan->pages->type == SAMPLE_F16)
        return "f16 samples";
    return plan->compression > COMPRESS_NONE ? "compressed samples" : NULL;
}

/* SNAP's own WKT is taken before a change of size drops its document. */
static int read_metadata(struct writer *writer)
{
    struct dimap_writer *dimap = writer->state;
    if (writer_source_metadata(writer, 0, &dimap->metadata) != 0)
        return -1;
    const char *document = dimap->metadata.fields[FIELD_DIMAP].data;
    struct dimap old = { 0 };
    if (document && !dimap_parse(&old, document)) {
        dimap->wkt = old.wkt;
        old.wkt = NULL;
    }
    dimap_free(&old);
    return writer_revise_metadata(writer, 0, &dimap->metadata);
}

static int plan_place(struct writer *writer)
{
    struct dimap_writer *dimap = writer->state;
    struct dimap_plan *plan = &dimap->plan;
    const struct metadata *metadata = &dimap->metadata;
    if (metadata->fields[FIELD_GEO_RPC].data)
        return file_fail(&writer->file, "DIMAP cannot hold an RPC model; write a GeoTIFF");
    if (!plan->keeps_place && placement_point_count(metadata) > 0) {
        plan->tie_grids = dimap->tie_grids;
        return dimap_write_tie_points(dimap->folder, metadata, dimap->tie_grids);
    }
    if (!placement_grid(metadata, &plan->map_grid) || map_grid_is_identity(&plan->map_grid))
        return 0;
    if (!dimap->wkt && !(dimap->wkt = placement_wkt(metadata)) &&
        metadata->fields[FIELD_GEO_KEYS].data &&
        !(dimap->wkt = gdal_wkt(writer->file.name, metadata)))
        return -1;
    plan->wkt = dimap->wkt;
    return plan->wkt && *plan->wkt
               ? 0
               : file_fail(&writer->file, "DIMAP cannot hold a grid that has no coordinate system; "
                                          "give the input one, or write a GeoTIFF");
}

/* For the programs that open a single band. Only the .dim file holds a rotated grid. */
static char *header_place(const struct dimap_writer *dimap)
{
    const struct map_grid *g = &dimap->plan.map_grid;
    if (!dimap->plan.wkt || g->x.per_row != 0 || g->y.per_column != 0)
        return allocate_text("%s", "");
    const int code = placement_epsg(&dimap->metadata), zone = epsg_utm_zone(code);
    char rest[32] = "";
    if (zone)
        snprintf(rest, sizeof rest, ", %d, %s", abs(zone), zone > 0 ? "North" : "South");
    return allocate_text(
        "map info = {%s, 1, 1, %.17g, %.17g, %.17g, %.17g%s%s}\ncoordinate system string = {%s}\n",
        zone                 ? "UTM"
        : code == EPSG_WGS84 ? "Geographic Lat/Lon"
                             : "Arbitrary",
        g->x.corner, g->y.corner, g->x.per_column, -g->y.per_row, rest,
        zone || code == EPSG_WGS84 ? ", WGS-84" : "", dimap->plan.wkt);
}

static int create_bands(struct writer *writer)
{
    struct dimap_writer *dimap = writer->state;
    const struct dimap_plan *plan = &dimap->plan;
    char *place = header_place(dimap);
    dimap->files = allocate(writer->file.name, plan->band_count, sizeof *dimap->files);
    int status = place && dimap->files ? 0 : -1;
    while (status == 0 && dimap->file_count < plan->band_count) {
        const struct dimap_band *band = &plan->bands[dimap->file_count];
        const struct dimap_raster raster = { band->traits, .width = plan->width,
                                             .height = plan->height, .type = band->type };
        struct file *file = &dimap->files[dimap->file_count++];
        *file = (struct file){ .fd = -1, .name = dimap->folder->name };
        if (band->channel >= 0)
            status =
                (file->fd = dimap_raster_create(dimap->folder, "", &raster, place)) < 0 ? -1 : 0;
        else if (!band->old->is_virtual)
            status =
                dimap_raster_copy(dimap->folder, "", writer->plan.source->info.name, band->old);
    }
    free(place);
    return status;
}

static int copy_rest(struct writer *writer)
{
    const struct dimap_writer *dimap = writer->state;
    const struct dimap *old = &dimap->plan.old;
    const char *dim = writer->plan.source->info.name;
    for (size_t i = 0; i < old->grid_count; i++)
        if (dimap_raster_copy(dimap->folder, DIMAP_GRID_FOLDER, dim, &old->grids[i]) != 0)
            return -1;
    const struct dimap_raster *band = old->bands;
    while (band->is_virtual)
        band++;
    return dimap_copy_rest(dimap->folder, dim, band);
}

static int open_folder(struct writer *writer)
{
    struct dimap_writer *dimap = writer->state;
    const char *path = writer->plan.name, *name = basename(path), *extension = file_extension(path);
    if (writer->plan.path && strcasecmp(extension, DIMAP_EXTENSION) != 0)
        return file_fail(&writer->file, "SNAP knows DIMAP by its extension; end the name in .dim");
    char *folder = allocate_text("%.*s" DIMAP_FOLDER_EXTENSION, (int)(extension - path), path);
    dimap->stem = allocate_text("%.*s", (int)(extension - name), name);
    dimap->folder = folder && dimap->stem ? writer_open_folder_beside(writer, folder) : NULL;
    free(folder);
    return dimap->folder ? 0 : -1;
}

static int open_product(struct writer *writer)
{
    const struct reader *source = writer->plan.source;
    const char *obstacle = find_obstacle(&writer->plan), *name = writer->file.name;
    if (obstacle)
        return file_fail(&writer->file, "DIMAP cannot hold %s; write a TIFF", obstacle);
    struct dimap_writer *dimap = writer->state = allocate(name, 1, sizeof *dimap);
    if (!dimap || open_folder(writer) != 0 || read_metadata(writer) != 0)
        return -1;
    struct dimap_plan *plan = &dimap->plan;
    const bool has_files = source && source->info.format == FORMAT_DIMAP;
    if (dimap_plan_bands(name, plan, &dimap->metadata,
                         source ? source->info.pages : writer->plan.pages, writer->plan.pages,
                         has_files) != 0)
        return -1;
    plan->file_name = basename(writer->plan.name);
    plan->stem = dimap->stem;
    plan->history = dimap->metadata.fields[FIELD_HISTORY].data;
    plan->keeps_place = has_files && plan->old.band_count > 0;
    if (plan_place(writer) || create_bands(writer) || (plan->keeps_place && copy_rest(writer)) ||
        !(dimap->piece = allocate(name, PIECE_BYTES, 1)))
        return -1;
    char *document = dimap_edit(name, plan);
    const int status = document ? file_append(&writer->file, document, strlen(document)) : -1;
    free(document);
    return status;
}

static int append(struct writer *writer, uint8_t *samples, size_t rows)
{
    struct dimap_writer *dimap = writer->state;
    const struct page *page = writer->plan.pages;
    const size_t pixel = pixel_bytes(page), count = rows * page->width,
                 step = PIECE_BYTES / sample_info[page->type].bytes;
    for (size_t done = 0; done < count; done += step)
        for (size_t i = 0; i < dimap->file_count; i++) {
            const struct dimap_band *band = &dimap->plan.bands[i];
            if (band->channel < 0)
                continue;
            const size_t size = sample_info[band->type].bytes, taken = MIN(step, count - done);
            copy_channel(dimap->piece, 1, samples + done * pixel + band->channel * size,
                         pixel / size, band->type, taken);
            if (BYTE_ORDER != BIG_ENDIAN)
                swap_byte_order(dimap->piece, band->type, taken * size);
            if (file_append(&dimap->files[i], dimap->piece, taken * size) != 0)
                return -1;
        }
    return 0;
}

/* NFS reports a failed write only here. */
static int close_files(struct dimap_writer *dimap)
{
    int status = 0;
    while (dimap->file_count > 0) {
        const int fd = dimap->files[--dimap->file_count].fd;
        status |= fd >= 0 ? close(fd) : 0;
    }
    return status;
}

static int finish(struct writer *writer)
{
    struct dimap_writer *dimap = writer->state;
    return close_files(dimap) == 0 ? 0 : file_fail_write(dimap->folder->name);
}

static void close_product(void *state)
{
    struct dimap_writer *dimap = state;
    close_files(dimap);
    dimap_plan_free(&dimap->plan);
    metadata_free(&dimap->metadata);
    free(dimap->files);
    free(dimap->piece);
    free(dimap->stem);
    free(dimap->wkt);
    free(dimap);
}

const struct writer_backend dimap_writer_backend = { open_product, append, finish, close_product };
