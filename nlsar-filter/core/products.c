/* products.c: the images that the filter can make of a scene. */
#include "products.h"

#include "base/util.h"

enum { LARGEST_QUICKLOOK = 4096 };

int nlsar_product_step(const struct nlsar_scene *scene, int product)
{
    return product == PRODUCT_QUICKLOOK
               ? DIV_UP(MAX(scene->width, scene->height), LARGEST_QUICKLOOK)
               : 1;
}

struct page nlsar_product_page(const struct nlsar_analysis *analysis, int product)
{
    const struct nlsar_scene *scene = analysis->scene;
    const struct nlsar_contents *contents = &analysis->contents;
    const int step = nlsar_product_step(scene, product);
    struct page page = { DIV_UP(scene->width, step), DIV_UP(scene->height, step),
                         .type = SAMPLE_F32, .alpha = -1 };
    if (product == PRODUCT_QUICKLOOK) {
        page.is_rgb = contents->layer_count * contents->channels > 1;
        page.channels = page.is_rgb ? 3 : 1;
        page.type = SAMPLE_U8;
    } else if (product == PRODUCT_LOOKS || product == PRODUCT_COHERENCE) {
        page.channels = contents->layer_count;
    } else if (!contents->keeps_layout && contents->channels == 1) {
        page.channels =
            nlsar_first_layer(contents, product + 1) - nlsar_first_layer(contents, product);
    } else if (!contents->keeps_layout) {
        page.channels = contents->is_pair ? 3 : contents->channels * contents->channels;
    } else {
        page = scene->sources[product].page;
        /* Rounding to a narrow type would leave matrices indefinite, and phases coarse. */
        if (contents->channels > 1 && page.type != SAMPLE_F64)
            page.type = sample_info[page.type].is_complex ? SAMPLE_CF32 : SAMPLE_F32;
    }
    return page;
}

int nlsar_result_plane(const struct nlsar_contents *contents, int channel)
{
    /* Row by row, as PolSARpro and SNAP list them. */
    static const int two[] = { 0, 2, 3, 1 }, three[] = { 0, 3, 4, 5, 6, 1, 7, 8, 2 };
    static const int of_pair[] = { 0, PHASE_PLANE, COHERENCE_PLANE };
    if (contents->is_pair)
        return of_pair[channel];
    return !contents->basis ? channel : contents->channels == 2 ? two[channel] : three[channel];
}
