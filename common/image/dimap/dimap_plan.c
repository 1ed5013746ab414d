/* dimap_plan.c: which bands an output's DIMAP document has, and where each comes from. */
#include "dimap.h"

#include "base/util.h"

#include <fnmatch.h>
#include <string.h>

static const char empty_product[] =
    "<?xml version=\"1.0\" encoding=\"ISO-8859-1\"?>\n"
    "<Dimap_Document name=\"\">\n"
    "<Metadata_Id>\n"
    "  <METADATA_FORMAT version=\"2.12.1\">DIMAP</METADATA_FORMAT>\n"
    "  <METADATA_PROFILE>BEAM-DATAMODEL-V1</METADATA_PROFILE>\n"
    "</Metadata_Id>\n"
    "<Dataset_Id>\n"
    "  <DATASET_SERIES>BEAM-PRODUCT</DATASET_SERIES>\n"
    "  <DATASET_NAME></DATASET_NAME>\n"
    "</Dataset_Id>\n"
    "<Production>\n"
    "  <PRODUCT_TYPE>ENVI</PRODUCT_TYPE>\n"
    "</Production>\n"
    "<Raster_Dimensions>\n"
    "  <NCOLS></NCOLS>\n"
    "  <NROWS></NROWS>\n"
    "  <NBANDS></NBANDS>\n"
    "</Raster_Dimensions>\n"
    "<Data_Access>\n"
    "  <DATA_FILE_FORMAT>ENVI</DATA_FILE_FORMAT>\n"
    "  <DATA_FILE_FORMAT_DESC>ENVI File Format</DATA_FILE_FORMAT_DESC>\n"
    "  <DATA_FILE_ORGANISATION>BAND_SEPARATE</DATA_FILE_ORGANISATION>\n"
    "</Data_Access>\n"
    "<Image_Interpretation>\n"
    "</Image_Interpretation>\n"
    "<Dataset_Sources>\n"
    "<MDElem name=\"metadata\">\n"
    "</MDElem>\n"
    "</Dataset_Sources>\n"
    "</Dimap_Document>\n";

static bool matches(const char *pattern, const char *text)
{
    return fnmatch(pattern, text, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

/* SNAP's operators choose bands by these units. */
static const char *unit_by_name(const char *name)
{
    static const char *const units[][2] = {
        { "real", "@(i|i_*|*_real)" },
        { "imaginary", "@(q|q_*|*_imag)" },
        { "intensity_db", "*_db?(_*)" },
        { "amplitude", "amplitude*" },
        { "intensity", "@(intensity*|reflectivity|sigma0*|gamma0*|beta0*|[ct]@(11|22|33))" },
        { "phase", "phase*" },
        { "coherence", "coh*" },
    };
    for (size_t i = 0; i < ARRAY_LEN(units); i++)
        if (matches(units[i][1], name))
            return units[i][0];
    return "";
}

/* Such a band is what new channels were made from, or would no longer agree with them. */
static bool holds_signal(const struct dimap_raster *band)
{
    const char *unit = band->traits.text[GDAL_UNIT];
    return matches("@(real|imaginary|amplitude*|intensity*|phase)",
                   *unit ? unit : unit_by_name(band->traits.text[GDAL_NAME]));
}

static bool has_name(const struct dimap_plan *plan, const char *name)
{
    for (size_t i = 0; i < plan->band_count; i++)
        if (strcasecmp(plan->bands[i].traits.text[GDAL_NAME], name) == 0)
            return true;
    return false;
}

/* A name is a file's too, and stands in SNAP's expressions. */
static void make_name_valid(const struct dimap_plan *plan, char name[GDAL_LONGEST_TEXT + 1])
{
    enum { ROOM = 24 };
    for (char *at = name; *at; at++)
        if (strchr("\\/:*?\"<>|{},", *at) || (unsigned char)*at <= ' ' || *name == '.')
            *at = '_';
    const size_t length = strnlen(name, GDAL_LONGEST_TEXT - ROOM);
    for (size_t number = plan->band_count + 1; !*name || has_name(plan, name); number++)
        snprintf(name + length, ROOM, "%s_%zu", length ? "" : "band", number);
}

/* The intensity of i_IW1_VV and q_IW1_VV is Intensity_IW1_VV, from which SNAP learns the swath and
 * the polarisation. */
static void name_intensity(const struct dimap *old, char name[GDAL_LONGEST_TEXT + 1])
{
    const char *real = NULL;
    int count = 0;
    for (size_t i = 0; i < old->band_count; i++)
        if (matches("i_*", old->bands[i].traits.text[GDAL_NAME]) && count++ == 0)
            real = old->bands[i].traits.text[GDAL_NAME];
    if (count == 1 && strcmp(name, "intensity") == 0)
        snprintf(name, GDAL_LONGEST_TEXT + 1, "Intensity%.100s", real + 1);
}

static void add_new_band(struct dimap_plan *plan, const struct gdal_band *traits,
                         const struct page *page, int channel)
{
    const bool is_complex = sample_info[page->type].is_complex;
    struct dimap_band band = { .traits = *traits,
                               .type = !is_complex                 ? page->type
                                       : page->type == SAMPLE_CI16 ? SAMPLE_I16
                                                                   : SAMPLE_F32,
                               .channel = channel };
    char *name = band.traits.text[GDAL_NAME], *unit = band.traits.text[GDAL_UNIT];
    if (is_complex)
        snprintf(name, GDAL_LONGEST_TEXT + 1, "%c%s%.100s", "iq"[channel % 2], *name ? "_" : "",
                 traits->text[GDAL_NAME]);
    name_intensity(&plan->old, name);
    if (!*unit || is_complex)
        snprintf(unit, GDAL_LONGEST_TEXT, "%s", unit_by_name(name));
    make_name_valid(plan, name);
    plan->bands[plan->band_count++] = band;
}

static void add_new_bands(struct dimap_plan *plan, const struct gdal_band *traits,
                          const struct page *page, bool has_files)
{
    const int parts = sample_info[page->type].is_complex ? 2 : 1;
    for (int i = 0; i < parts * page->channels; i++)
        add_new_band(plan, &traits[i / parts], page, i);
    for (size_t i = 0; i < plan->old.band_count && has_files; i++) {
        const struct dimap_raster *old = &plan->old.bands[i];
        if (!old->is_virtual && !holds_signal(old) && !has_name(plan, old->traits.text[GDAL_NAME]))
            plan->bands[plan->band_count++] =
                (struct dimap_band){ old, old->traits, old->type, -1 };
    }
}

/* Flags and classes are not worth filtering, so they keep their files where they can. */
static void add_old_bands(struct dimap_plan *plan, const struct gdal_band *traits,
                          const struct page *page, bool has_files)
{
    const bool has_virtual = plan->old.band_count == (size_t)page->channels;
    for (int channel = 0; plan->band_count < plan->old.band_count;) {
        const struct dimap_raster *old = &plan->old.bands[plan->band_count];
        struct dimap_band band = { old, old->traits, old->type, -1 };
        if (!old->is_virtual && !(old->is_coded && has_files)) {
            band.channel = channel;
            band.type = page->type;
            memcpy(band.traits.text[GDAL_NODATA], traits[channel].text[GDAL_NODATA],
                   GDAL_LONGEST_TEXT);
        }
        channel += has_virtual || !old->is_virtual;
        plan->bands[plan->band_count++] = band;
    }
}

/* A band's own nodata value overrides the page's. */
static struct gdal_band *read_traits(const char *name, const struct metadata *metadata, int count)
{
    struct gdal_band *traits = allocate(name, count, sizeof *traits);
    if (!traits)
        return NULL;
    const char *nodata = metadata->fields[FIELD_GDAL_NODATA].data;
    for (int i = 0; i < count && nodata; i++)
        snprintf(traits[i].text[GDAL_NODATA], GDAL_LONGEST_TEXT, "%s", nodata);
    gdal_get_bands(metadata->fields[FIELD_GDAL_XML].data, traits, count);
    return traits;
}

int dimap_plan_bands(const char *name, struct dimap_plan *plan, const struct metadata *metadata,
                     const struct page *from, const struct page *page, bool has_files)
{
    *plan = (struct dimap_plan){ .document = metadata->fields[FIELD_DIMAP].data,
                                 .width = page->width,
                                 .height = page->height,
                                 .has_new_bands = metadata->has_new_channels };
    if (page->channels > DIMAP_MOST_RASTERS / 2)
        return fail(name, "DIMAP is limited to %d bands; split the image", DIMAP_MOST_RASTERS / 2);
    const struct dimap_raster **matched = allocate(name, from->channels, sizeof *matched);
    if (!matched)
        return -1;
    if (!plan->document || dimap_parse(&plan->old, plan->document) ||
        !dimap_match(&plan->old, from, matched)) {
        dimap_free(&plan->old);
        plan->document = empty_product;
        plan->has_new_bands = true;
    }
    free(matched);
    plan->has_new_bands |= from->channels != page->channels;
    struct gdal_band *traits = read_traits(name, metadata, page->channels);
    plan->bands = traits ? allocate(name, 2 * (size_t)page->channels + plan->old.band_count,
                                    sizeof *plan->bands)
                         : NULL;
    if (plan->bands)
        (plan->has_new_bands ? add_new_bands : add_old_bands)(plan, traits, page, has_files);
    free(traits);
    return plan->bands ? 0 : -1;
}

void dimap_plan_free(struct dimap_plan *plan)
{
    dimap_free(&plan->old);
    free(plan->bands);
}

int dimap_revise(const char *name, struct metadata *metadata, const struct page *from,
                 const struct page *page)
{
    struct dimap_plan plan;
    int status = dimap_plan_bands(name, &plan, metadata, from, page, false);
    if (status == 0 && plan.old.band_count > 0) { /* one that did not fit is left as it was */
        plan.keeps_place = true;
        char *document = dimap_edit(name, &plan);
        status =
            document ? metadata_set(name, metadata, FIELD_DIMAP, document, strlen(document)) : -1;
        free(document);
    }
    dimap_plan_free(&plan);
    return status;
}
