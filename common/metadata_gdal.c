/* metadata_gdal.c: GDAL's metadata tag, which is a flat list such as
 *
 *   <GDALMetadata>
 *     <Item name="DESCRIPTION" sample="0" role="description">i_VV</Item>
 *     <Item name="STATISTICS_MEAN" sample="0">0.1</Item>
 *   </GDALMetadata>
 */
#include "metadata.h"

#include "util.h"

#include <ctype.h>
#include <expat.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_BANDS = 64, LONGEST_NAME = 127 };

struct band_names {
    char names[MOST_BANDS][LONGEST_NAME + 1]; /* in lower case */
    char *current;
};

static void start_item(void *context, const char *element, const char **attributes)
{
    struct band_names *bands = context;
    long band = -1;
    bool is_name = false;
    for (; *attributes; attributes += 2) {
        if (strcmp(attributes[0], "sample") == 0)
            band = strtol(attributes[1], NULL, 10);
        is_name |= strcmp(attributes[0], "role") == 0 && strcmp(attributes[1], "description") == 0;
    }
    const bool is_wanted = strcmp(element, "Item") == 0 && is_name;
    bands->current = is_wanted && band >= 0 && band < MOST_BANDS ? bands->names[band] : NULL;
}

static void end_item(void *context, const char *element)
{
    (void)element;
    ((struct band_names *)context)->current = NULL;
}

static void add_text(void *context, const char *text, int length)
{
    char *name = ((struct band_names *)context)->current;
    for (size_t at = name ? strlen(name) : LONGEST_NAME; at < LONGEST_NAME && length > 0; length--)
        name[at++] = (char)tolower((unsigned char)*text++);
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
    if (!xml || channels % 2 != 0 || channels > MOST_BANDS)
        return false;
    struct band_names bands = { 0 };
    XML_Parser parser = XML_ParserCreate("ISO-8859-1"); /* in which any byte is valid */
    if (!parser)
        return false;
    XML_SetUserData(parser, &bands);
    XML_SetElementHandler(parser, start_item, end_item);
    XML_SetCharacterDataHandler(parser, add_text);
    XML_Parse(parser, xml, (int)strlen(xml), true);
    XML_ParserFree(parser);
    for (int band = 0; band < channels; band += 2)
        if (!is_pair(bands.names[band], bands.names[band + 1]))
            return false;
    return true;
}

void gdal_drop_statistics(struct metadata *metadata)
{
    static const char opening[] = "<Item name=\"STATISTICS_", closing[] = "</Item>";
    struct field *xml = &metadata->fields[FIELD_GDAL_XML];
    if (!xml->data)
        return;
    char *to = xml->data;
    const char *from = xml->data;
    for (const char *item; (item = strstr(from, opening));) {
        const char *end = strstr(item, closing);
        if (!end)
            break;
        memmove(to, from, item - from);
        to += item - from;
        from = end + strlen(closing);
    }
    memmove(to, from, strlen(from) + 1);
    xml->bytes = strlen(xml->data);
}
