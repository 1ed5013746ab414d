/* dimap_edit.c: copies a DIMAP document, and changes what a plan makes untrue. */
#include "dimap.h"

#include "image/metadata/xml.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct editing {
    const struct dimap_plan *plan;
    size_t old_count, new_count;   /* of the bands that have been met, and written */
    const struct dimap_band *band; /* whose old element is being copied, or NULL */
    int systems, positions;        /* that have been met */
    bool has_put_new_bands, is_in_position;
};

static void put_text(struct xml *xml, const char *tag, const char *text)
{
    xml_put_markup(xml, "  <%s>", tag);
    xml_put_text(xml, text);
    xml_put_markup(xml, "</%s>\n", tag);
}

/* As Java reads it. */
static void put_bare_number(struct xml *xml, double number)
{
    if (isfinite(number))
        xml_put_markup(xml, "%.17g", number);
    else
        xml_put_text(xml, isnan(number) ? "NaN" : number > 0 ? "Infinity" : "-Infinity");
}

static void put_number(struct xml *xml, const char *tag, double number)
{
    xml_put_markup(xml, "  <%s>", tag);
    put_bare_number(xml, number);
    xml_put_markup(xml, "</%s>\n", tag);
}

static double trait_or(const struct dimap_band *band, enum gdal_trait trait, double otherwise)
{
    return *band->traits.text[trait] ? strtod(band->traits.text[trait], NULL) : otherwise;
}

static bool has_new_nodata(const struct dimap_band *band)
{
    return strcmp(band->traits.text[GDAL_NODATA], band->old->traits.text[GDAL_NODATA]) != 0;
}

static void put_nodata(struct xml *xml, const struct dimap_band *band)
{
    put_text(xml, "NO_DATA_VALUE_USED", *band->traits.text[GDAL_NODATA] ? "true" : "false");
    put_number(xml, "NO_DATA_VALUE", trait_or(band, GDAL_NODATA, 0));
}

static void put_new_bands(struct editing *editing, struct xml *xml)
{
    const struct dimap_plan *plan = editing->plan;
    for (const struct dimap_band *band = plan->bands;
         !editing->has_put_new_bands && band < plan->bands + plan->band_count && !band->old;
         band++) {
        xml_put_markup(xml, "<Spectral_Band_Info>\n");
        put_number(xml, "BAND_INDEX", (double)editing->new_count++);
        put_text(xml, "BAND_NAME", band->traits.text[GDAL_NAME]);
        put_number(xml, "BAND_RASTER_WIDTH", plan->width);
        put_number(xml, "BAND_RASTER_HEIGHT", plan->height);
        put_text(xml, "DATA_TYPE", dimap_type_name(band->type));
        put_text(xml, "PHYSICAL_UNIT", band->traits.text[GDAL_UNIT]);
        put_number(xml, "SCALING_FACTOR", trait_or(band, GDAL_SCALE, 1));
        put_number(xml, "SCALING_OFFSET", trait_or(band, GDAL_OFFSET, 0));
        put_nodata(xml, band);
        xml_put_markup(xml, "</Spectral_Band_Info>\n");
    }
    editing->has_put_new_bands = true;
}

/* In a GeoTIFF, SNAP too leaves the folder out. */
static void put_path(struct xml *xml, const char *tag, const char *stem, const char *folder,
                     const char *name)
{
    char *path = allocate_text("%s%s/%s%s.hdr", stem ? stem : "",
                               stem ? DIMAP_FOLDER_EXTENSION : "", folder, name);
    if (!path)
        xml_abort(xml);
    xml_put_markup(xml, "  <%s", tag);
    xml_put_attribute(xml, "href", path ? path : "");
    xml_put_markup(xml, " />\n");
    free(path);
}

static void put_files(const struct dimap_plan *plan, struct xml *xml)
{
    for (size_t i = 0; i < plan->band_count; i++) {
        if (plan->bands[i].old && plan->bands[i].old->is_virtual)
            continue;
        xml_put_markup(xml, "<Data_File>\n");
        put_path(xml, "DATA_FILE_PATH", plan->stem, "", plan->bands[i].traits.text[GDAL_NAME]);
        put_number(xml, "BAND_INDEX", (double)i);
        xml_put_markup(xml, "</Data_File>\n");
    }
    const struct dimap_raster *grids = plan->keeps_place ? plan->old.grids : plan->tie_grids;
    for (size_t i = 0; grids && i < (plan->keeps_place ? plan->old.grid_count : 2); i++) {
        xml_put_markup(xml, "<Tie_Point_Grid_File>\n");
        put_path(xml, "TIE_POINT_GRID_FILE_PATH", plan->stem, DIMAP_GRID_FOLDER,
                 grids[i].traits.text[GDAL_NAME]);
        put_number(xml, "TIE_POINT_GRID_INDEX", (double)grids[i].index);
        xml_put_markup(xml, "</Tie_Point_Grid_File>\n");
    }
}

/* With no other place, SNAP takes that of the grids named latitude and longitude. */
static void put_place(const struct dimap_plan *plan, struct xml *xml)
{
    const struct map_grid *g = &plan->map_grid;
    if (plan->wkt) {
        xml_put_markup(xml, "<Coordinate_Reference_System>\n");
        put_text(xml, "WKT", plan->wkt);
        xml_put_markup(xml,
                       "</Coordinate_Reference_System>\n<Geoposition>\n  <IMAGE_TO_MODEL_TRANSFORM>"
                       "%.17g,%.17g,%.17g,%.17g,%.17g,%.17g"
                       "</IMAGE_TO_MODEL_TRANSFORM>\n</Geoposition>\n",
                       g->x.per_column, g->y.per_column, g->x.per_row, g->y.per_row, g->x.corner,
                       g->y.corner);
    }
    if (!plan->tie_grids)
        return;
    xml_put_markup(xml, "<Tie_Point_Grids>\n");
    put_number(xml, "NUM_TIE_POINT_GRIDS", 2);
    for (const struct dimap_raster *grid = plan->tie_grids; grid < plan->tie_grids + 2; grid++) {
        xml_put_markup(xml, "<Tie_Point_Grid_Info>\n");
        put_number(xml, "TIE_POINT_GRID_INDEX", (double)grid->index);
        put_text(xml, "TIE_POINT_GRID_NAME", grid->traits.text[GDAL_NAME]);
        put_text(xml, "PHYSICAL_UNIT", "deg");
        put_text(xml, "DATA_TYPE", dimap_type_name(grid->type));
        put_number(xml, "NCOLS", grid->width);
        put_number(xml, "NROWS", grid->height);
        for (int axis = 0; axis < 2; axis++) {
            put_number(xml, axis ? "OFFSET_Y" : "OFFSET_X", grid->offset[axis]);
            put_number(xml, axis ? "STEP_Y" : "STEP_X", grid->step[axis]);
        }
        put_text(xml, "CYCLIC", grid == plan->tie_grids ? "false" : "true");
        xml_put_markup(xml, "</Tie_Point_Grid_Info>\n");
    }
    xml_put_markup(xml, "</Tie_Point_Grids>\n");
}

/* Bands may each have a place, of which new bands take the first. Masks and display settings refer
 * to the old bands. */
static bool keeps_part(struct editing *editing, const struct xml_element *element)
{
    const struct dimap_plan *plan = editing->plan;
    editing->is_in_position = xml_is(element, "Geoposition");
    int *met = editing->is_in_position                          ? &editing->positions
               : xml_is(element, "Coordinate_Reference_System") ? &editing->systems
                                                                : NULL;
    if (met)
        return plan->keeps_place && ((*met)++ == 0 || !plan->has_new_bands);
    if (xml_is(element, "Tie_Point_Grids"))
        return plan->keeps_place;
    return !plan->has_new_bands || !(xml_is(element, "Masks") || xml_is(element, "Image_Display") ||
                                     xml_is(element, "Bitmask_Definitions"));
}

static bool keeps_band(struct editing *editing, struct xml *xml)
{
    const struct dimap_plan *plan = editing->plan;
    put_new_bands(editing, xml);
    const struct dimap_raster *old = &plan->old.bands[editing->old_count++];
    const struct dimap_band *next = &plan->bands[editing->new_count];
    editing->band = editing->new_count < plan->band_count && next->old == old ? next : NULL;
    editing->new_count += editing->band != NULL;
    return editing->band;
}

static bool keeps(struct editing *editing, struct xml *xml, const struct xml_element *element)
{
    if (element->depth == 2)
        return keeps_part(editing, element);
    if (element->depth == 3 && xml_is(element, "Spectral_Band_Info"))
        return keeps_band(editing, xml);
    if (editing->band)
        return !has_new_nodata(editing->band) ||
               !(xml_is(element, "NO_DATA_VALUE_USED") || xml_is(element, "NO_DATA_VALUE"));
    if (editing->is_in_position && xml_is(element, "BAND_INDEX"))
        return !editing->plan->has_new_bands;
    if (xml_is(element, "QUICKLOOK_BAND_NAME"))
        return !editing->plan->has_new_bands;
    return element->depth != 3 ||
           !(xml_is(element, "Data_File") || xml_is(element, "Tie_Point_Grid_File") ||
             xml_is(element, "Band_Statistics"));
}

static void start_element(void *context, struct xml *xml, const struct xml_element *element)
{
    struct editing *editing = context;
    if (element->depth == 1 && editing->plan->stem)
        xml_set(xml, "name", editing->plan->file_name);
    if (element->depth == 2 && xml_is(element, "Raster_Dimensions") && !editing->plan->keeps_place)
        put_place(editing->plan, xml);
    if (!keeps(editing, xml, element))
        xml_drop(xml);
}

static void replace_number(struct xml *xml, size_t number)
{
    xml_drop_text(xml);
    xml_put_markup(xml, "%zu", number);
}

static void replace_text(struct xml *xml, const char *text)
{
    xml_drop_text(xml);
    xml_put_text(xml, text);
}

static void end_in_band(struct editing *editing, struct xml *xml, const struct xml_element *element)
{
    const struct dimap_band *band = editing->band;
    if (element->depth == 4 && xml_is(element, "BAND_INDEX"))
        replace_number(xml, editing->new_count - 1);
    if (element->depth == 4 && xml_is(element, "DATA_TYPE") && band->channel >= 0)
        replace_text(xml, dimap_type_name(band->type));
    if (element->depth == 3 && has_new_nodata(band))
        put_nodata(xml, band);
    if (element->depth == 3)
        editing->band = NULL;
}

static void end_element(void *context, struct xml *xml, const struct xml_element *element)
{
    struct editing *editing = context;
    const struct dimap_plan *plan = editing->plan;
    if (editing->band) {
        end_in_band(editing, xml, element);
    } else if (element->depth == 2) {
        if (xml_is(element, "Data_Access"))
            put_files(plan, xml);
        if (xml_is(element, "Image_Interpretation"))
            put_new_bands(editing, xml);
    } else if (element->depth == 3) {
        if (xml_is(element, "NCOLS") || xml_is(element, "NROWS"))
            replace_number(xml, xml_is(element, "NCOLS") ? plan->width : plan->height);
        if (xml_is(element, "NBANDS"))
            replace_number(xml, plan->band_count);
        if (xml_is(element, "DATASET_NAME") && plan->stem)
            replace_text(xml, plan->stem);
        if (xml_is(element, "MDElem") && plan->history) {
            xml_put_markup(xml, "<MDATTR name=\"clpix_history\" type=\"ascii\">");
            xml_put_text(xml, plan->history);
            xml_put_markup(xml, "</MDATTR>\n");
        }
    }
}

char *dimap_edit(const char *name, const struct dimap_plan *plan)
{
    struct editing editing = { .plan = plan };
    char *document;
    const char *fault = xml_edit(
        plan->document, (struct xml_handlers){ start_element, end_element, &editing }, &document);
    if (!fault)
        return document;
    fail(name, "cannot write SNAP's metadata: %s", fault);
    free(document);
    return NULL;
}
