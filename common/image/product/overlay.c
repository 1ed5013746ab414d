/* overlay.c: gathers what SNAP's tag, a SAFE folder and the sidecars say of an image.
 *
 * As in GDAL, a .aux.xml file overrides the image's own tags, and those override a world file. */
#include "overlay.h"

#include "base/util.h"
#include "image/dimap/dimap.h"
#include "image/metadata/xml.h"
#include "safe.h"
#include "sidecar.h"

#include <string.h>

enum { MASK_MEMORY = 1 << 24 };

/* What a .aux.xml file says of the place. */
struct auxiliary {
    const char *name;
    struct metadata *metadata;
    struct bytes points;
    bool has_grid, failed;
};

static double number_of(const struct xml_element *element, const char *attribute)
{
    return strtod(xml_attribute(element, attribute, "0"), NULL);
}

static void start_auxiliary(void *context, struct xml *xml, const struct xml_element *element)
{
    (void)xml;
    struct auxiliary *aux = context;
    if (element->depth == 2 && xml_is(element, "GCPList") && !aux->has_grid)
        aux->failed |= placement_set_crs(aux->name, aux->metadata,
                                         xml_attribute(element, "Projection", "")) != 0;
    if (element->depth == 3 && xml_is(element, "GCP"))
        put_bytes(&aux->points,
                  &(struct tie_point){ number_of(element, "Pixel"), number_of(element, "Line"), 0,
                                       number_of(element, "X"), number_of(element, "Y"),
                                       number_of(element, "Z") },
                  sizeof(struct tie_point));
}

static void end_auxiliary(void *context, struct xml *xml, const struct xml_element *element)
{
    (void)xml;
    struct auxiliary *aux = context;
    double t[6];
    if ((element->depth == 2 && xml_is(element, "SRS")) || xml_is(element, "WKT")) /* ArcGIS's */
        aux->failed |= placement_set_crs(aux->name, aux->metadata, element->text) != 0;
    if (element->depth == 2 && xml_is(element, "GeoTransform") &&
        parse_numbers(element->text, t, 6)) {
        const struct map_grid grid = { { t[0], t[1], t[2] }, { t[3], t[4], t[5] } };
        aux->has_grid = true;
        aux->failed |= placement_set_grid(aux->name, aux->metadata, &grid) != 0;
    }
}

static int take_auxiliary(const char *name, struct metadata *metadata, const char *xml)
{
    struct auxiliary aux = { .name = name, .metadata = metadata };
    const char *fault =
        xml_read(xml, (struct xml_handlers){ start_auxiliary, end_auxiliary, &aux });
    const size_t count = aux.points.size / sizeof(struct tie_point);
    aux.failed |= aux.points.failed ||
                  (count > 0 && !aux.has_grid &&
                   placement_set_points(name, metadata, (void *)aux.points.data, count) != 0);
    bytes_free(&aux.points);
    if (fault && xml[strspn(xml, " \t\r\n")])
        return fail(name, "its .aux.xml file is damaged (%s); restore or remove that", fault);
    return aux.failed ? -1 : 0;
}

static int take_world_file(const char *name, struct metadata *metadata, char *text)
{
    struct map_grid grid;
    if (!world_file_parse(text, &grid))
        return fail(name, "its world file does not hold the six numbers of a grid; correct or "
                          "remove that");
    if (metadata->fields[FIELD_GEO_TIE_POINTS].data || metadata->fields[FIELD_GEO_MATRIX].data)
        return 0;
    return placement_set_grid(name, metadata, &grid);
}

struct sidecar_texts {
    char *xml, *world, *crs;
};

static int read_sidecars(const char *path, struct sidecar_texts *texts)
{
    for (enum sidecar kind = SIDECAR_SHORT_WORLD; sidecar_is_world(kind) && !texts->world; kind++)
        if (sidecar_read(path, kind, &texts->world) != 0)
            return -1;
    return sidecar_read(path, SIDECAR_XML, &texts->xml) == 0
               ? sidecar_read(path, SIDECAR_CRS, &texts->crs)
               : -1;
}

static int take_place(const char *name, struct metadata *metadata,
                      const struct sidecar_texts *texts)
{
    if (texts->world && take_world_file(name, metadata, texts->world) != 0)
        return -1;
    if (texts->crs && !metadata->fields[FIELD_GEO_KEYS].data &&
        placement_set_crs(name, metadata, texts->crs) != 0)
        return -1;
    return texts->xml ? take_auxiliary(name, metadata, texts->xml) : 0;
}

static int take_mask(struct reader *reader, const char *path)
{
    struct overlay *overlay = reader->overlay;
    const struct image_info *image = &reader->info;
    if (!(overlay->mask = reader_open_alone(path, MIN(reader->memory / 4, MASK_MEMORY))))
        return -1;
    const struct image_info *mask = &overlay->mask->info;
    for (size_t i = 0; i < image->page_count; i++) {
        struct page *page = &overlay->pages[i];
        const struct page expected = { page->width, page->height, 1, .type = SAMPLE_U8 };
        if (mask->page_count != image->page_count || !same_shape(&mask->pages[i], &expected))
            return fail(path, "only one mask of the image's size, for all bands, is supported; "
                              "use a nodata value");
        page->has_mask = true;
    }
    return 0;
}

/* Each source overrides the one before. */
static int take_bands(struct reader *reader, const struct safe_measurement *measurement,
                      const char *xml)
{
    struct overlay *overlay = reader->overlay;
    struct metadata *metadata = &overlay->metadata;
    struct page *first = overlay->pages;
    struct gdal_band *bands = allocate(reader->info.name, first->channels, sizeof *bands);
    int status = bands ? dimap_describe_channels(reader->info.name, metadata, first, bands) : -1;
    if (status == 0) {
        if (measurement)
            *bands = measurement->band;
        for (int i = 0; i < first->channels && first->has_nodata; i++)
            snprintf(bands[i].text[GDAL_NODATA], GDAL_LONGEST_TEXT, "%.17g", first->nodata);
        gdal_get_bands(metadata->fields[FIELD_GDAL_XML].data, bands, first->channels);
        gdal_get_bands(xml, bands, first->channels);
        status = gdal_put_bands(reader->info.name, bands, first, &reader->series[first->series],
                                metadata);
    }
    for (struct page *page = first; page < first + reader->info.page_count; page++)
        if (same_shape(page, first) && (first->has_nodata || first->has_nodata_by_band)) {
            page->has_nodata = first->has_nodata;
            page->has_nodata_by_band = first->has_nodata_by_band;
            page->nodata = first->nodata;
        }
    free(bands);
    return status;
}

static bool is_overlaid(enum field_id id)
{
    return (id >= FIELD_GEO_SCALE && id <= FIELD_GEO_RPC) || id == FIELD_GDAL_XML ||
           id == FIELD_GDAL_NODATA;
}

static int build(struct reader *reader, const struct sidecar_texts *texts, const char *mask,
                 const struct safe_measurement *measurement)
{
    const char *name = reader->info.name;
    const struct page *own = reader->info.pages;
    struct overlay *overlay = reader->overlay = allocate(name, 1, sizeof *overlay);
    if (!overlay || !(overlay->pages = allocate(name, reader->info.page_count, sizeof *own)) ||
        reader->backend->metadata(reader, 0, &overlay->metadata) != 0)
        return -1;
    memcpy(overlay->pages, own, reader->info.page_count * sizeof *own);
    overlay->has_nodata_beside = !own->has_nodata && texts->xml;
    overlay->is_placed_by_sidecars = !measurement;
    if ((measurement && safe_place(name, own, &overlay->metadata) != 0) ||
        take_place(name, &overlay->metadata, texts) != 0 ||
        take_bands(reader, measurement, texts->xml) != 0 || (mask && take_mask(reader, mask) != 0))
        return -1;
    for (enum field_id id = 0; id < FIELDS; id++)
        if (!is_overlaid(id))
            metadata_drop(&overlay->metadata, id);
    reader->info.pages = overlay->pages;
    return 0;
}

int overlay_load(struct reader *reader)
{
    const bool has_path = reader->has_sidecars;
    const char *name = reader->info.name;
    struct sidecar_texts texts = { 0 };
    struct safe_measurement measurement;
    char mask[PATH_MAX];
    const bool has_mask =
        has_path && !reader->info.pages->has_mask && sidecar_find(mask, name, SIDECAR_MASK);
    const bool is_measurement = has_path && safe_recognises(name, reader->info.pages, &measurement);
    int status = has_path ? read_sidecars(name, &texts) : 0;
    if (status == 0 &&
        (texts.xml || texts.world || texts.crs || has_mask || is_measurement || reader->has_dimap))
        status =
            build(reader, &texts, has_mask ? mask : NULL, is_measurement ? &measurement : NULL);
    free(texts.xml);
    free(texts.world);
    free(texts.crs);
    return status;
}

int overlay_apply(const struct reader *reader, size_t page, struct metadata *metadata,
                  bool takes_sidecars_place)
{
    const struct overlay *overlay = reader->overlay;
    const bool takes_place = takes_sidecars_place || !overlay->is_placed_by_sidecars;
    for (enum field_id id = 0; id < FIELDS; id++) {
        const struct field *field = &overlay->metadata.fields[id];
        const bool is_taken = id == FIELD_GDAL_NODATA
                                  ? field->data && same_shape(&overlay->pages[page], overlay->pages)
                                  : page == 0 && (id == FIELD_GDAL_XML || takes_place);
        if (is_overlaid(id) && is_taken &&
            metadata_set(reader->info.name, metadata, id, field->data, field->bytes) != 0)
            return -1;
    }
    return 0;
}

void overlay_free(struct overlay *overlay)
{
    if (!overlay)
        return;
    reader_close(overlay->mask);
    metadata_free(&overlay->metadata);
    free(overlay->pages);
    free(overlay);
}
