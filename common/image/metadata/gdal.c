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
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The names of elements in a .aux.xml file, and the roles of items. GDAL has no role for a nodata
 * value, and shows such an item as plain metadata of its band. */
static const char *const trait_words[GDAL_TRAITS] = { "description", "unittype", "scale", "offset",
                                                      "nodatavalue" };

static enum gdal_trait trait_of(const struct xml_element *element)
{
    const char *word = xml_is(element, "Item") ? xml_attribute(element, "role", "") : element->name;
    enum gdal_trait trait = 0;
    while (trait < GDAL_TRAITS && strcasecmp(word, trait_words[trait]) != 0)
        trait++;
    return trait;
}

struct parse {
    struct gdal_band *bands;
    int count;
    long band;     /* of the enclosing PAMRasterBand, or -1 */
    char *current; /* the text that is being read */
    bool keeps_case;
};

static void start_item(void *context, struct xml *xml, const struct xml_element *element)
{
    (void)xml;
    struct parse *parse = context;
    if (xml_is(element, "PAMRasterBand"))
        parse->band = MAX(strtol(xml_attribute(element, "band", "0"), NULL, 10), 0) - 1;
    const long band = xml_is(element, "Item")
                          ? strtol(xml_attribute(element, "sample", "-1"), NULL, 10)
                          : parse->band;
    const enum gdal_trait trait = trait_of(element);
    parse->current = trait < GDAL_TRAITS && band >= 0 && band < parse->count
                         ? memset(parse->bands[band].text[trait], 0, GDAL_LONGEST_TEXT)
                         : NULL;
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
    struct parse parse = { (struct gdal_band *)bands, GDAL_MOST_BANDS, .band = -1 };
    if (xml)
        xml_read(xml, (struct xml_handlers){ start_item, end_item, &parse });
}

void gdal_get_bands(const char *xml, struct gdal_band *bands, int count)
{
    struct parse parse = { bands, count, .band = -1, .keeps_case = true };
    if (xml)
        xml_read(xml, (struct xml_handlers){ start_item, end_item, &parse });
}

static int name_channels(const char *name, struct series *series, const struct gdal_band *bands,
                         int count)
{
    for (int band = 0; band < count; band++)
        if (series_name_channel(name, series, band, bands[band].text[GDAL_NAME]) != 0)
            return -1;
    return 0;
}

int gdal_name_channels(const char *name, struct series *series, const char *xml)
{
    if (!xml)
        return 0;
    struct gdal_band bands[GDAL_MOST_BANDS] = { 0 };
    gdal_get_bands(xml, bands, GDAL_MOST_BANDS);
    return name_channels(name, series, bands, GDAL_MOST_BANDS);
}

void gdal_take_nodata(struct page *page, const char *text)
{
    char *end;
    page->nodata = strtod(text, &end);
    page->has_nodata = end != text;
    /* The text is often a rounding of the float that the samples hold: -3.40282e+38. */
    if (page->type == SAMPLE_F32 || page->type == SAMPLE_CF32) {
        const bool is_extreme = fabs(fabs(page->nodata) / FLT_MAX - 1) < 1e-5;
        page->nodata = is_extreme ? copysign(FLT_MAX, page->nodata) : (float)page->nodata;
    }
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

static int edit_tag(const char *name, struct metadata *metadata, struct xml_handlers handlers)
{
    static const char empty[] = "<GDALMetadata>\n</GDALMetadata>";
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

int gdal_name_bands(const char *name, struct metadata *metadata, int count, gdal_namer *namer,
                    const void *context)
{
    struct revision revision = { .namer = namer, .context = context, .name_count = count };
    return edit_tag(name, metadata, (struct xml_handlers){ drop_stale, put_names, &revision });
}

struct listing {
    const struct gdal_band *bands;
    int count;
    enum gdal_trait traits; /* those before it are listed */
};

static void drop_traits(void *context, struct xml *xml, const struct xml_element *element)
{
    (void)context;
    if (xml_is(element, "Item") && trait_of(element) < GDAL_TRAITS)
        xml_drop(xml);
}

static void put_traits(void *context, struct xml *xml, const struct xml_element *element)
{
    static const char *const names[GDAL_TRAITS] = { "DESCRIPTION", "UNITTYPE", "SCALE", "OFFSET",
                                                    "NODATA_VALUE" };
    const struct listing *listing = context;
    for (int band = 0; element->depth == 1 && band < listing->count; band++)
        for (enum gdal_trait trait = 0; trait < listing->traits; trait++)
            if (*listing->bands[band].text[trait]) {
                xml_put_markup(xml, "  <Item name=\"%s\" sample=\"%d\" role=\"%s\">", names[trait],
                               band, trait_words[trait]);
                xml_put_text(xml, listing->bands[band].text[trait]);
                xml_put_markup(xml, "</Item>\n");
            }
}

static bool differ_in_nodata(const struct gdal_band *bands, const struct page *page)
{
    struct page first = *page, other = *page;
    gdal_take_nodata(&first, bands->text[GDAL_NODATA]);
    for (int band = 1; band < page->channels; band++) {
        gdal_take_nodata(&other, bands[band].text[GDAL_NODATA]);
        if (other.has_nodata != first.has_nodata ||
            (other.nodata != first.nodata && !(isnan(other.nodata) && isnan(first.nodata))))
            return true;
    }
    return false;
}

int gdal_put_bands(const char *name, const struct gdal_band *bands, struct page *page,
                   struct series *series, struct metadata *metadata)
{
    page->has_nodata_by_band = differ_in_nodata(bands, page);
    const char *nodata = page->has_nodata_by_band ? "" : bands->text[GDAL_NODATA];
    gdal_take_nodata(page, nodata);
    struct listing listing = { bands, page->channels,
                               page->has_nodata_by_band ? GDAL_TRAITS : GDAL_NODATA };
    bool has_traits = false;
    for (int band = 0; band < page->channels; band++)
        for (enum gdal_trait trait = 0; trait < listing.traits; trait++)
            has_traits |= *bands[band].text[trait] != '\0';
    if ((page->has_nodata &&
         metadata_set(name, metadata, FIELD_GDAL_NODATA, nodata, strlen(nodata)) != 0) ||
        (has_traits &&
         edit_tag(name, metadata, (struct xml_handlers){ drop_traits, put_traits, &listing }) != 0))
        return -1;
    page->is_iq = !sample_info[page->type].is_complex &&
                  gdal_names_iq_bands(metadata->fields[FIELD_GDAL_XML].data, page->channels);
    return name_channels(name, series, bands, page->channels);
}
