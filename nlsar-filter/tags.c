/* tags.c: where a product's metadata differs from its input's: band names and nodata. */
#include "tags.h"

#include "image/ome/ome.h"
#include "polsarpro.h"

#include <math.h>
#include <string.h>

static int add_text(const char *name, struct metadata *metadata, enum field_id id, const char *text)
{
    return metadata_append(name, metadata, id, text, strlen(text));
}

static void name_band(const void *context, int band, char name[GDAL_LONGEST_TEXT + 1])
{
    static const char *const of_pair[] = { "reflectivity", "phase", "coherence" };
    const struct product *product = context;
    const struct contents *contents = product->all->contents;
    const bool is_looks = product == product->all->looks, is_element = contents->basis && !is_looks;
    snprintf(name, GDAL_LONGEST_TEXT + 1, "%s%s", is_element ? "C" : "",
             is_looks            ? "looks"
             : is_element        ? element_name(contents->channels, product_plane(contents, band))
             : contents->is_pair ? of_pair[band]
                                 : "intensity");
}

/* What the input says of the whole image stays; what it says of its bands is replaced. */
static int describe_new_bands(void *context, const struct page *page, struct metadata *metadata)
{
    const struct product *product = context;
    const char *name = product->plan.writer.name,
               *description = metadata->fields[FIELD_DESCRIPTION].data;
    if (description && (strstr(description, "\"shape\":") || strstr(description, "ImageJ=") ||
                        ome_recognises(description)))
        metadata_drop(metadata, FIELD_DESCRIPTION);
    metadata_drop(metadata, FIELD_EXTRA_SAMPLES);
    metadata_drop(metadata, FIELD_ICC);
    if (gdal_name_bands(name, metadata, page->channels, name_band, product) != 0)
        return -1;
    return metadata_describe_channels(name, metadata, page);
}

int tags_revise(void *context, const struct page *page, struct metadata *metadata)
{
    const struct product *product = context;
    const struct contents *contents = product->all->contents;
    const struct page *old = &product->all->scene->sources[0].page;
    if (contents->has_nodata && product->plan.writer.format == FORMAT_TIFF &&
        !(old->has_nodata &&
          (old->nodata == contents->nodata || (isnan(old->nodata) && isnan(contents->nodata))))) {
        char number[32];
        snprintf(number, sizeof number, "%.17g", contents->nodata);
        metadata_drop(metadata, FIELD_GDAL_NODATA);
        if (add_text(product->plan.writer.name, metadata, FIELD_GDAL_NODATA, number))
            return -1;
    }
    const bool has_new_bands = !contents->keeps_layout || product == product->all->looks;
    return has_new_bands ? describe_new_bands(context, page, metadata) : 0;
}
