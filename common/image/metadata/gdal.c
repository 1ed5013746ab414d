/* gdal.c: GDAL's metadata tag, which is a flat list such as
 *
 *   <GDALMetadata>
 *     <Item name="DESCRIPTION" sample="0" role="description">i_VV</Item>
 *     <Item name="STATISTICS_MEAN" sample="0">0.1</Item>
 *   </GDALMetadata>
 *
 * and its .aux.xml files, which say the same in <PAMRasterBand band="1"><Description>i_VV...
 */
#include "metadata.h"

#include "base/util.h"
#include "series.h"
#include "xml.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

struct parse {
    struct gdal_bands *bands;
    long band;     /* of the enclosing PAMRasterBand, or -1 */
    char *current; /* the text that is being read */
    bool keeps_case;
};

static void start_item(void *context, struct xml *xml, const struct xml_element *element)
{
    (void)xml;
    static const char *const words[GDAL_TRAITS] = { "Description", "UnitType", "Scale", "Offset",
                                                    "NoDataValue" };
    struct parse *parse = context;
    if (xml_is(element, "PAMRasterBand"))
        parse->band = MAX(strtol(xml_attribute(element, "band", "0"), NULL, 10), 0) - 1;
    const bool is_item = xml_is(element, "Item");
    const long band =
        is_item ? strtol(xml_attribute(element, "sample", "-1"), NULL, 10) : parse->band;
    const char *word = is_item ? xml_attribute(element, "role", "") : element->name;
    parse->current = NULL;
    for (int trait = 0; trait < GDAL_TRAITS && band >= 0 && band < GDAL_MOST_BANDS; trait++)
        if (strcasecmp(word, words[trait]) == 0)
            parse->current = memset(parse->bands->text[band][trait], 0, GDAL_LONGEST_TEXT);
}

static void end_item(void *context, struct xml *xml, const struct xml_element *element)
{
    (void)xml;
    struct parse *parse = context;
    for (size_t i = 0; parse->current && i < GDAL_LONGEST_TEXT && element->text[i]; i++)
        parse->current[i] =
            (char)(parse->keeps_case ? element->text[i] : tolower((unsigned char)element->text[i]));
    parse->current = NULL;
    if (xml_is(element, "PAMRasterBand"))
        parse->band = -1;
}

void gdal_read_bands(const char *xml, struct gdal_bands *bands)
{
    struct parse parse = { bands, .band = -1 };
    if (xml)
        xml_read(xml, (struct xml_handlers){ start_item, end_item, &parse });
}

int gdal_name_channels(const char *name, struct series *series, const char *xml)
{
    if (!xml)
        return 0;
    struct gdal_bands bands = { 0 };
    struct parse parse = { &bands, .band = -1, .keeps_case = true };
    xml_read(xml, (struct xml_handlers){ start_item, end_item, &parse });
    for (size_t band = 0; band < GDAL_MOST_BANDS; band++)
        if (series_name_channel(name, series, band, bands.text[band][GDAL_NAME]) != 0)
            return -1;
    return 0;
}

/* Whether the names differ in one whole word only, and that word tells the two parts apart. */
static bool is_pair(const char *first, const char *second)
{
    static const char *const words[][2] = {
        { "i", "q" }, { "re", "im" }, { "real", "imag" }, { "real", "imaginary" }
    };
    size_t common = 0;
    while (first[common] && first[common] == second[common])
        common++;
    if (common > 0 && isalpha((unsigned char)first[common - 1]))
        return false;
    for (size_t i = 0; i < ARRAY_LEN(words); i++) {
        const size_t real = strlen(words[i][0]), imaginary = strlen(words[i][1]);
        if (strncmp(first + common, words[i][0], real) == 0 &&
            strncmp(second + common, words[i][1], imaginary) == 0 &&
            !isalpha((unsigned char)first[common + real]) &&
            strcmp(first + common + real, second + common + imaginary) == 0)
            return true;
    }
    return false;
}

bool gdal_names_iq_bands(const char *xml, int channels)
{
    if (!xml || channels % 2 != 0 || channels > GDAL_MOST_BANDS)
        return false;
    struct gdal_bands bands = { 0 };
    gdal_read_bands(xml, &bands);
    for (int band = 0; band < channels; band += 2)
        if (!is_pair(bands.text[band][GDAL_NAME], bands.text[band + 1][GDAL_NAME]))
            return false;
    return true;
}

struct revision {
    bool keeps_bands;
    gdal_namer *namer;
    const void *context;
    int name_count;
};

static void drop_stale(void *context, struct xml *xml, const struct xml_element *element)
{
    const struct revision *revision = context;
    const bool is_item = xml_is(element, "Item");
    const char *key = is_item                  ? xml_attribute(element, "name", "")
                      : xml_is(element, "MDI") ? xml_attribute(element, "key", "")
                                               : "";
    const bool is_of_band =
        is_item ? xml_attribute(element, "sample", NULL) != NULL : xml_is(element, "PAMRasterBand");
    if (strncmp(key, "STATISTICS_", strlen("STATISTICS_")) == 0 || xml_is(element, "Histograms") ||
        (is_of_band && !revision->keeps_bands))
        xml_drop(xml);
}

static void put_names(void *context, struct xml *xml, const struct xml_element *element)
{
    const struct revision *revision = context;
    for (int band = 0; element->depth == 1 && band < revision->name_count; band++) {
        char name[GDAL_LONGEST_TEXT + 1];
        revision->namer(revision->context, band, name);
        xml_put_markup(xml, "  <Item name=\"DESCRIPTION\" sample=\"%d\" role=\"description\">",
                       band);
        xml_put_text(xml, name);
        xml_put_markup(xml, "</Item>\n");
    }
}

int gdal_drop_stale(const char *name, struct field *xml, bool keeps_bands, bool *has_warned)
{
    struct revision revision = { .keeps_bands = keeps_bands };
    const int status =
        xml_edit_field(name, xml, (struct xml_handlers){ drop_stale, NULL, &revision });
    if (status == XML_DAMAGED && !*has_warned)
        warn_user(name, "GDAL's metadata is not well-formed XML, so what it says of the input's "
                        "bands may remain in the output; check it with gdalinfo");
    *has_warned |= status == XML_DAMAGED;
    return MIN(status, 0);
}

int gdal_name_bands(const char *name, struct metadata *metadata, int count, gdal_namer *namer,
                    const void *context)
{
    static const char empty[] = "<GDALMetadata>\n</GDALMetadata>";
    struct revision revision = { .namer = namer, .context = context, .name_count = count };
    const struct xml_handlers handlers = { drop_stale, put_names, &revision };
    struct field *xml = &metadata->fields[FIELD_GDAL_XML];
    if (xml->data) {
        const int status = xml_edit_field(name, xml, handlers);
        if (status != XML_DAMAGED)
            return status;
        warn_user(name, "GDAL's metadata is not well-formed XML, and is left out");
        metadata_drop(metadata, FIELD_GDAL_XML);
    }
    return metadata_append(name, metadata, FIELD_GDAL_XML, empty, strlen(empty)) == 0
               ? xml_edit_field(name, xml, handlers)
               : -1;
}
