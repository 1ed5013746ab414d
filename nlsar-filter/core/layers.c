/* layers.c: all that is fixed for one layer of a scene before any of it is filtered.
 *
 * Each channel is brought to a typical intensity near 1 on the way in, by a power of 4, and taken
 * back on the way out. So no determinant leaves a float's range, whatever the data's scale. */
#include "layers.h"

#include "base/util.h"
#include "cl/runtime_samples.h"

#include <float.h>
#include <math.h>

#define QUICKLOOK_HEADROOM 2.5 /* beyond the darkest and brightest blocks' means */

struct planner {
    struct layer *layer;
    int index;
    const struct products *products;
    const struct contents *contents;
    double gains[MOST_CHANNELS]; /* of the amplitudes */
};

static double element_gain(const struct planner *planner, int plane)
{
    const int channels = planner->contents->channels, entry = (plane - channels) / 2;
    const double *gains = planner->gains;
    return plane < channels ? gains[plane] * gains[plane]
                            : gains[entry / 2] * gains[MIN(entry + 1, 2)];
}

static struct route route_to(int file, const struct page *page, int number, int plane)
{
    const struct sample_info *info = &sample_info[page->type];
    const int bytes = (int)info->bytes >> info->is_complex;
    const int family = !info->is_integer  ? FLOATING_TYPE
                       : info->lowest < 0 ? SIGNED_TYPE
                                          : UNSIGNED_TYPE;
    const float highest = (float)fmin(info->highest, FLT_MAX);
    return (struct route){ file,
                           number * bytes,
                           { .stride = (int)pixel_bytes(page),
                             .type = family + bytes,
                             .scale = 1,
                             .nodata = NAN,
                             .lowest = (float)fmax(info->lowest, -FLT_MAX),
                             .highest = highest > info->highest ? nextafterf(highest, 0) : highest,
                             .plane = plane } };
}

static struct route route_part(const struct planner *planner, const struct part *part,
                               const struct page *page)
{
    const struct band *band = part->band;
    const enum form form = planner->contents->forms[planner->index];
    struct route route = route_to(band->source, page, part->number, part->plane);
    route.stream.action = part->action;
    route.stream.nodata = (float)part_nodata(planner->contents, part);
    if (part->action == ACTION_MASK || part->action == ACTION_COPY)
        return route;
    double gain = 1, shift = 0;
    if (form == FORM_COMPLEX)
        gain = part->weight * planner->gains[part->plane / 2];
    else if (form == FORM_DB && !band->label.is_phase)
        shift = 20 * log10(planner->gains[part->plane]);
    else if (!band->label.is_phase)
        gain = form == FORM_AMPLITUDE ? planner->gains[part->plane]
                                      : element_gain(planner, part->plane);
    route.stream.scale = (float)(gain * band->scale);
    route.stream.offset = (float)(gain * band->offset + shift);
    return route;
}

static void add_new_band(const struct planner *planner, const struct product *product, int band,
                         int plane, double gain)
{
    struct layer *layer = planner->layer;
    struct route to =
        route_to((int)(product - planner->products->items), &product->page, band, plane);
    to.stream.scale = (float)gain;
    to.stream.nodata = planner->contents->has_nodata ? (float)planner->contents->nodata : NAN;
    layer->outputs[layer->output_count++] = (struct delivery){ .to = to };
}

static void plan_routes(const struct planner *planner)
{
    const struct contents *contents = planner->contents;
    const struct products *products = planner->products;
    struct layer *layer = planner->layer;
    for (const struct part *part = contents->parts; part < contents->parts + contents->part_count;
         part++) {
        if (part->layer != planner->index && part->layer != EVERY_LAYER)
            continue;
        const int source = part->band->source;
        const struct route from = route_part(planner, part, &products->scene->sources[source].page);
        if (part->action != ACTION_COPY)
            layer->inputs[layer->input_count++] = from;
        if (contents->keeps_layout && part->action != ACTION_MASK)
            layer->outputs[layer->output_count++] =
                (struct delivery){ route_part(planner, part, &products->items[source].page), from };
    }
    for (int band = 0; !contents->keeps_layout && band < products->items->page.channels; band++) {
        const int plane = product_plane(contents, band);
        add_new_band(planner, products->items, band, plane,
                     contents->is_pair ? 1 : element_gain(planner, plane));
    }
    if (products->looks)
        add_new_band(planner, products->looks, planner->index,
                     contents->channels * contents->channels, 1);
}

/* Two channels show as magenta and green, and three in Pauli's colours: red for double bounce,
 * green for volume and blue for surface scattering. */
static struct palette plan_palette(const struct planner *planner, const struct findings *findings)
{
    const struct contents *contents = planner->contents;
    const struct product *quicklook = planner->products->quicklook;
    struct palette palette = { .colours = quicklook->page.channels,
                               .is_pair = contents->is_pair,
                               .step = quicklook->step };
    for (int colour = 0; colour < palette.colours; colour++) {
        palette.painted |= (colour % contents->layer_count == planner->index) << colour;
        const bool is_coherency = contents->channels == 3 && contents->basis == 't';
        const int channel = contents->is_pair ? 0
                            : is_coherency    ? (colour + 1) % 3
                                              : colour % MIN(contents->channels, 2);
        const struct brightness *brightness = &findings->channels[channel];
        const double black = brightness->low / QUICKLOOK_HEADROOM,
                     white = brightness->high * QUICKLOOK_HEADROOM;
        float *weights = palette.weights[colour];
        weights[channel] = 1;
        if (contents->channels == 3 && !is_coherency && colour != 1) { /* |HH -+ VV|^2 / 2 */
            weights[0] = weights[2] = 0.5f;
            weights[5] = (float)(colour - 1);
        }
        for (int i = 0; i < contents->channels * contents->channels; i++)
            weights[i] = (float)(weights[i] / (element_gain(planner, i) * black));
        palette.contrasts[colour] = (float)(1 / log2(white / black));
    }
    return palette;
}

void layer_plan(struct layer *layer, int index, const struct products *products,
                const struct request *request, const struct findings *findings,
                struct speckle speckle)
{
    const struct contents *contents = products->contents;
    const enum form form = contents->forms[index];
    struct planner planner = { layer, index, products, contents, { 1, 1, 1 } };
    for (int i = 0; i < contents->channels; i++)
        planner.gains[i] = exp2(-round(log2(findings->channels[i].median) / 2));
    *layer =
        (struct layer){ .method = method_choose(request, contents, &speckle), .speckle = speckle };
    layer->coding = (struct coding){
        .form = form,
        .is_pair = contents->is_pair,
        .zero_run = form == FORM_DB               ? 0
                    : contents->zero_means_nodata ? 1
                                                  : ZERO_RUN,
        .halves = { (float)(0.5 / pow(planner.gains[0], 2)),
                    (float)(0.5 / pow(planner.gains[1], 2)) },
        .looks = (float)speckle.looks,
        .worth = (float)(speckle.looks / speckle_area(&speckle, layer->method.spacing))
    };
    plan_routes(&planner);
    if (products->quicklook)
        layer->palette = plan_palette(&planner, findings);
}
