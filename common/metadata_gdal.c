/* metadata_gdal.c: GDAL's metadata tag, which is a flat list such as
 *
 *   <GDALMetadata>
 *     <Item name="DESCRIPTION" sample="0" role="description">i_VV</Item>
 *     <Item name="STATISTICS_MEAN" sample="0">0.1</Item>
 *   </GDALMetadata>
 *
 * and its .aux.xml files, which say the same in <PAMRasterBand band="1"><Description>i_VV...
 */
#include "metadata.h"

#include "util.h"
#include "xml.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

struct parse {
    struct gdal_bands *bands;
    long band;     /* of the enclosing PAMRasterBand, or -1 */
    char *current; /* the text that is being read */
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
        parse->current[i] = (char)tolower((unsigned char)element->text[i]);
    parse->current = NULL;
    if (xml_is(element, "PAMRasterBand"))
        parse->band = -1;
}

void gdal_read_bands(const char *xml, struct gdal_bands *bands)
{
    struct parse parse = { bands, -1, NULL };
    if (xml)
        xml_read(xml, (struct xml_handlers){ start_item, end_item, &parse });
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

void gdal_drop_elements(char *xml, const char *opening, const char *attribute, const char *closing)
{
    char *to = xml;
    const char *from = xml;
    for (const char *item, *tag_end;
         (item = strstr(from, opening)) && (tag_end = strchr(item, '>'));) {
        const char *end = tag_end[-1] == '/' ? tag_end : strstr(tag_end, closing);
        if (!end)
            break;
        end = strchr(end, '>') + 1;
        const char *kept_end =
            memmem(item, tag_end - item, attribute, strlen(attribute)) ? item : end;
        memmove(to, from, kept_end - from);
        to += kept_end - from;
        from = end;
    }
    memmove(to, from, strlen(from) + 1);
}

void gdal_drop_statistics(struct metadata *metadata)
{
    struct field *xml = &metadata->fields[FIELD_GDAL_XML];
    if (!xml->data)
        return;
    gdal_drop_elements(xml->data, "<Item ", "name=\"STATISTICS_", "</Item>");
    xml->bytes = strlen(xml->data);
}
