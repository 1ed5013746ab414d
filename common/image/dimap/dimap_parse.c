/* dimap_parse.c: the size, the bands, the tie-point grids and the place in a DIMAP document. */
#include "dimap.h"

#include "base/util.h"
#include "image/metadata/xml.h"

#include <string.h>

enum { DEPTH_OF_RASTERS = 3, START_BYTES = 1024 };

static const char *const type_names[SAMPLE_TYPES] = {
    [SAMPLE_U8] = "uint8",    [SAMPLE_I8] = "int8",    [SAMPLE_U16] = "uint16",
    [SAMPLE_I16] = "int16",   [SAMPLE_U32] = "uint32", [SAMPLE_I32] = "int32",
    [SAMPLE_F32] = "float32", [SAMPLE_F64] = "float64"
};

struct parse {
    struct dimap *product;
    struct dimap_raster *raster; /* that is being read, as is the next; or NULL */
    struct dimap_file *file;
    bool uses_nodata;
    const char *fault;
};

const char *dimap_type_name(enum sample_type type)
{
    return type_names[type];
}

bool dimap_recognises(const char *document)
{
    return document && memmem(document, strnlen(document, START_BYTES), "<Dimap_Document",
                              strlen("<Dimap_Document"));
}

/* Returns `array` with room for one more, or NULL after it has ended the pass. */
static void *grow(struct parse *parse, struct xml *xml, void *array, size_t count, size_t size)
{
    void *grown = count < DIMAP_MOST_RASTERS ? array_grown(array, count, size) : NULL;
    if (!grown) {
        parse->fault = count < DIMAP_MOST_RASTERS ? "out of memory" : "too many bands";
        xml_abort(xml);
    }
    return grown;
}

static void add_raster(struct parse *parse, struct xml *xml, struct dimap_raster **rasters,
                       size_t *count)
{
    struct dimap_raster *grown = grow(parse, xml, *rasters, *count, sizeof *grown);
    if (!grown)
        return;
    *rasters = grown;
    *(parse->raster = &grown[*count]) =
        (struct dimap_raster){ .index = (long)*count, .type = SAMPLE_TYPES };
    parse->uses_nodata = false;
    ++*count;
}

static void start_element(void *context, struct xml *xml, const struct xml_element *element)
{
    struct parse *parse = context;
    struct dimap *product = parse->product;
    if (parse->file && !parse->file->path && xml_attribute(element, "href", NULL))
        parse->file->path = allocate_text("%s", xml_attribute(element, "href", NULL));
    if (parse->raster && xml_is(element, "Filter_Band_Info"))
        parse->raster->is_virtual = true;
    if (element->depth != DEPTH_OF_RASTERS)
        return;
    if (xml_is(element, "Spectral_Band_Info"))
        add_raster(parse, xml, &product->bands, &product->band_count);
    if (xml_is(element, "Tie_Point_Grid_Info"))
        add_raster(parse, xml, &product->grids, &product->grid_count);
    const bool is_of_grid = xml_is(element, "Tie_Point_Grid_File");
    struct dimap_file *files =
        is_of_grid || xml_is(element, "Data_File")
            ? grow(parse, xml, product->files, product->file_count, sizeof *files)
            : NULL;
    if (files) {
        product->files = files;
        *(parse->file = &files[product->file_count++]) =
            (struct dimap_file){ is_of_grid, -1, NULL };
    }
}

static int side_of(const char *text)
{
    return (int)MAX(-1, MIN(strtol(text, NULL, 10), LONGEST_SIDE + 1));
}

static void take_trait(struct gdal_band *traits, const struct xml_element *element)
{
    const char *text = element->text;
    const enum gdal_trait trait =
        xml_is(element, "BAND_NAME") || xml_is(element, "TIE_POINT_GRID_NAME") ? GDAL_NAME
        : xml_is(element, "PHYSICAL_UNIT")                                     ? GDAL_UNIT
        : xml_is(element, "SCALING_FACTOR") && strtod(text, NULL) != 1         ? GDAL_SCALE
        : xml_is(element, "SCALING_OFFSET") && strtod(text, NULL) != 0         ? GDAL_OFFSET
        : xml_is(element, "NO_DATA_VALUE")                                     ? GDAL_NODATA
                                                                               : GDAL_TRAITS;
    size_t length = strnlen(text, GDAL_LONGEST_TEXT);
    while (length > 0 && (unsigned char)text[length - 1] <= ' ')
        length--;
    if (trait != GDAL_TRAITS)
        *(char *)mempcpy(traits->text[trait], text, length) = '\0';
}

static void take_property(struct parse *parse, const struct xml_element *element)
{
    struct dimap_raster *raster = parse->raster;
    const char *text = element->text;
    const bool is_true = strncasecmp(text, "true", strlen("true")) == 0;
    take_trait(&raster->traits, element);
    if (xml_is(element, "BAND_INDEX") || xml_is(element, "TIE_POINT_GRID_INDEX"))
        raster->index = strtol(text, NULL, 10);
    if (xml_is(element, "BAND_RASTER_WIDTH") || xml_is(element, "NCOLS"))
        raster->width = side_of(text);
    if (xml_is(element, "BAND_RASTER_HEIGHT") || xml_is(element, "NROWS"))
        raster->height = side_of(text);
    for (enum sample_type type = 0; type < SAMPLE_TYPES && xml_is(element, "DATA_TYPE"); type++)
        if (type_names[type] && strncmp(text, type_names[type], strlen(type_names[type])) == 0)
            raster->type = type;
    for (int axis = 0; axis < 2; axis++) {
        if (xml_is(element, axis ? "OFFSET_Y" : "OFFSET_X"))
            raster->offset[axis] = strtod(text, NULL);
        if (xml_is(element, axis ? "STEP_Y" : "STEP_X"))
            raster->step[axis] = strtod(text, NULL);
    }
    raster->is_virtual |= is_true && xml_is(element, "VIRTUAL_BAND");
    raster->is_logarithmic |= is_true && xml_is(element, "LOG10_SCALED");
    raster->is_coded |= xml_is(element, "FLAG_CODING_NAME") || xml_is(element, "INDEX_CODING_NAME");
    parse->uses_nodata |= is_true && xml_is(element, "NO_DATA_VALUE_USED");
}

static void take_scene(struct dimap *product, const struct xml_element *element)
{
    double m[6]; /* Java's order, column by column */
    if (xml_is(element, "NCOLS"))
        product->width = side_of(element->text);
    if (xml_is(element, "NROWS"))
        product->height = side_of(element->text);
    if (xml_is(element, "WKT") && !product->wkt) {
        product->wkt = allocate_text("%s", element->text);
        char *to = product->wkt;
        for (const char *at = element->text; to && *at;) /* onto one line */
            if (*at == '\n')
                at += strspn(at, " \t\r\n");
            else
                *to++ = *at++;
        if (to)
            *to = '\0';
    }
    if (xml_is(element, "IMAGE_TO_MODEL_TRANSFORM") && !product->has_map_grid &&
        parse_numbers(element->text, m, 6)) {
        product->has_map_grid = true;
        product->map_grid = (struct map_grid){ { m[4], m[0], m[2] }, { m[5], m[1], m[3] } };
    }
}

static void end_element(void *context, struct xml *xml, const struct xml_element *element)
{
    (void)xml;
    struct parse *parse = context;
    if (parse->raster && element->depth == DEPTH_OF_RASTERS + 1)
        take_property(parse, element);
    if (parse->file && (xml_is(element, "BAND_INDEX") || xml_is(element, "TIE_POINT_GRID_INDEX")))
        parse->file->index = strtol(element->text, NULL, 10);
    if (element->depth != DEPTH_OF_RASTERS)
        return;
    if (parse->raster && !parse->uses_nodata)
        *parse->raster->traits.text[GDAL_NODATA] = '\0';
    parse->raster = NULL;
    parse->file = NULL;
    take_scene(parse->product, element);
}

static void complete(const struct dimap *product, struct dimap_raster *raster, bool is_grid)
{
    if (!is_grid && (raster->width == 0 || raster->height == 0)) {
        raster->width = product->width;
        raster->height = product->height;
    }
    for (size_t i = 0; i < product->file_count && !raster->is_virtual; i++)
        if (product->files[i].is_of_grid == is_grid && product->files[i].index == raster->index)
            raster->header = product->files[i].path;
}

const char *dimap_parse(struct dimap *product, const char *document)
{
    *product = (struct dimap){ 0 };
    struct parse parse = { .product = product };
    const char *fault =
        xml_read(document, (struct xml_handlers){ start_element, end_element, &parse });
    for (size_t i = 0; i < product->band_count; i++)
        complete(product, &product->bands[i], false);
    for (size_t i = 0; i < product->grid_count; i++)
        complete(product, &product->grids[i], true);
    return parse.fault ? parse.fault : fault;
}

void dimap_free(struct dimap *product)
{
    for (size_t i = 0; i < product->file_count; i++)
        free(product->files[i].path);
    free(product->files);
    free(product->bands);
    free(product->grids);
    free(product->wkt);
    *product = (struct dimap){ 0 };
}

bool dimap_match(const struct dimap *product, const struct page *page,
                 const struct dimap_raster **bands)
{
    const bool has_virtual = product->band_count == (size_t)page->channels;
    int count = 0;
    for (size_t i = 0; i < product->band_count; i++)
        if ((has_virtual || !product->bands[i].is_virtual) && count++ < page->channels)
            bands[count - 1] = &product->bands[i];
    return count == page->channels && product->width == page->width &&
           product->height == page->height && !sample_info[page->type].is_complex;
}

int dimap_describe_channels(const char *name, const struct metadata *metadata,
                            const struct page *page, struct gdal_band *bands)
{
    const char *document = metadata->fields[FIELD_DIMAP].data;
    if (!document)
        return 0;
    const struct dimap_raster **matches = allocate(name, page->channels, sizeof *matches);
    if (!matches)
        return -1;
    struct dimap product;
    const bool fits = !dimap_parse(&product, document) && dimap_match(&product, page, matches);
    for (int i = 0; i < page->channels && fits; i++)
        if (!matches[i]->is_logarithmic) /* which no trait could say */
            bands[i] = matches[i]->traits;
    dimap_free(&product);
    free(matches);
    return 0;
}
