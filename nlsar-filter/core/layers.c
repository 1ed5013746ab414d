/* layers.c: all that is fixed for one layer of a scene before any of it is filtered.
 *
 * Each channel is brought to a typical intensity near 1 on the way in, by a power of 4, and taken
 * back on the way out. So no determinant leaves a float's range, whatever the data's scale. */
#include "layers.h"

#include "base/util.h"
#include "cl/runtime_samples.h"
#include "nlsar-filter/survey/phase_law.h"

#include <float.h>
#include <math.h>

/* An interferogram's guide takes the size of the noise from the pixels themselves. Training for
 * more looks gains little, and costs much where the phases are noisier than the looks say. */
#define MOST_FORMED_LOOKS 8

#define QUICKLOOK_HEADROOM 2.5 /* beyond the darkest and brightest blocks' means */

struct planner {
    struct nlsar_layer *layer;
    int index;
    const struct nlsar_scene *scene;
    const struct page *const *products;
    const struct nlsar_contents *contents;
    double gains[MOST_CHANNELS]; /* of the amplitudes */
};

static double element_gain(const struct planner *planner, int plane)
{
    const int channels = planner->contents->channels, entry = (plane - channels) / 2;
    const double *gains = planner->gains;
    return plane < channels ? gains[plane] * gains[plane]
                            : gains[entry / 2] * gains[MIN(entry + 1, 2)];
}

static double gain_in_db(const struct planner *planner, int channel)
{
    return 20 * log10(planner->gains[channel]);
}

static struct nlsar_file_stream stream_in(int file, const struct page *page, int number, int plane)
{
    const struct sample_info *info = &sample_info[page->type];
    const int bytes = (int)info->bytes >> info->is_complex;
    const int family = !info->is_integer  ? FLOATING_TYPE
                       : info->lowest < 0 ? SIGNED_TYPE
                                          : UNSIGNED_TYPE;
    const float highest = (float)fmin(info->highest, FLT_MAX);
    return (struct nlsar_file_stream){ file,
                                       number * bytes,
                                       { .stride = (int)pixel_bytes(page),
                                         .type = family + bytes,
                                         .scale = 1,
                                         .nodata = NAN,
                                         .lowest = (float)fmax(info->lowest, -FLT_MAX),
                                         .highest = highest > info->highest ? nextafterf(highest, 0)
                                                                            : highest,
                                         .plane = plane } };
}

static struct nlsar_file_stream stream_of_part(const struct planner *planner,
                                               const struct nlsar_part *part,
                                               const struct page *page)
{
    const struct nlsar_channel *channel = part->channel;
    const enum form form = planner->contents->forms[planner->index];
    struct nlsar_file_stream located = stream_in(channel->source, page, part->number, part->plane);
    located.stream.action = part->action;
    located.stream.nodata = (float)nlsar_part_nodata(planner->contents, part);
    if (part->action == ACTION_MASK || part->action == ACTION_COPY)
        return located;
    double gain = 1, shift = 0;
    if (form == FORM_COMPLEX)
        gain = part->weight * planner->gains[part->plane / 2];
    else if (planner->contents->is_pair && part->plane >= PHASE_PLANE)
        gain = part->weight;
    else if (form == FORM_DB)
        shift = gain_in_db(planner, part->plane);
    else
        gain = form == FORM_AMPLITUDE ? planner->gains[part->plane]
                                      : element_gain(planner, part->plane);
    located.stream.scale = (float)(gain * channel->scale);
    located.stream.offset = (float)(gain * channel->offset + shift);
    return located;
}

static void add_new_channel(const struct planner *planner, int product, int channel, int plane,
                            double gain)
{
    struct nlsar_layer *layer = planner->layer;
    struct nlsar_file_stream to = stream_in(product, planner->products[product], channel, plane);
    to.stream.scale = (float)gain;
    to.stream.nodata = planner->contents->has_nodata ? (float)planner->contents->nodata : NAN;
    layer->outputs[layer->output_count++] = (struct nlsar_output_stream){ .to = to };
}

static void plan_streams(const struct planner *planner)
{
    const struct nlsar_contents *contents = planner->contents;
    const struct page *const *products = planner->products;
    struct nlsar_layer *layer = planner->layer;
    const struct nlsar_source *sources = planner->scene->sources;
    const bool is_of_one_image = contents->channels == 1;
    const int image = is_of_one_image ? nlsar_layer_band(contents, planner->index, 0)->source : 0;
    for (const struct nlsar_part *part = contents->parts;
         part < contents->parts + contents->part_count; part++) {
        const int source = part->channel->source;
        const bool is_own_mask =
            part->layer == EVERY_LAYER &&
            (!is_of_one_image || source - sources[source].is_inner_mask == image);
        if (part->layer != planner->index && !is_own_mask)
            continue;
        const struct nlsar_file_stream from = stream_of_part(planner, part, &sources[source].page);
        if (part->action != ACTION_COPY)
            layer->inputs[layer->input_count++] = from;
        const bool is_given = contents->is_pair && part->plane == COHERENCE_PLANE;
        if (contents->keeps_layout && part->action != ACTION_MASK && !is_given && products[source])
            layer->outputs[layer->output_count++] =
                (struct nlsar_output_stream){ stream_of_part(planner, part, products[source]),
                                              from };
    }
    if (!contents->keeps_layout && is_of_one_image && products[image])
        add_new_channel(planner, image, planner->index - nlsar_first_layer(contents, image), 0,
                        element_gain(planner, 0));
    for (int channel = 0;
         !contents->keeps_layout && !is_of_one_image && channel < products[0]->channels;
         channel++) {
        const int plane = nlsar_result_plane(contents, channel);
        add_new_channel(planner, 0, channel, plane,
                        contents->is_pair ? 1 : element_gain(planner, plane));
    }
    if (products[PRODUCT_COHERENCE])
        add_new_channel(planner, PRODUCT_COHERENCE, planner->index, COHERENCE_PLANE, 1);
    if (products[PRODUCT_LOOKS])
        add_new_channel(planner, PRODUCT_LOOKS, planner->index,
                        contents->channels * contents->channels, 1);
}

/* Two channels show as magenta and green, and three in Pauli's colours: red for double bounce,
 * green for volume and blue for surface scattering. */
static struct palette plan_palette(const struct planner *planner,
                                   const struct nlsar_statistics *statistics)
{
    const struct nlsar_contents *contents = planner->contents;
    struct palette palette = { .colours = planner->products[PRODUCT_QUICKLOOK]->channels,
                               .is_pair = contents->is_pair,
                               .step = nlsar_product_step(planner->scene, PRODUCT_QUICKLOOK) };
    for (int colour = 0; colour < palette.colours; colour++) {
        const int shown = contents->is_pair ? 0 : colour % contents->layer_count;
        palette.colour_bits |= (shown == planner->index) << colour;
        const bool is_coherency = contents->channels == 3 && contents->basis == 't';
        const int channel = contents->is_pair ? 0
                            : is_coherency    ? (colour + 1) % 3
                                              : colour % MIN(contents->channels, 2);
        const struct nlsar_brightness *brightness = &statistics->channels[channel];
        const double black = brightness->low / QUICKLOOK_HEADROOM,
                     white = brightness->high * QUICKLOOK_HEADROOM;
        /* An interferogram's matrices hold the root of its magnitude. */
        const double power = contents->forms[0] == FORM_INTERFEROGRAM ? 0.5 : 1;
        float *weights = palette.weights + colour * MOST_ELEMENTS;
        weights[channel] = 1;
        if (contents->channels == 3 && !is_coherency && colour != 1) { /* |HH -+ VV|^2 / 2 */
            weights[0] = weights[2] = 0.5f;
            weights[5] = (float)(colour - 1);
        }
        for (int i = 0; i < contents->channels * contents->channels; i++)
            weights[i] = (float)(weights[i] / pow(element_gain(planner, i) * black, power));
        palette.contrasts[colour] = (float)(1 / (power * log2(white / black)));
    }
    return palette;
}

/* Texture makes the looks of intensities seem fewer. It does not show in their quotient, which
 * is otherwise the rougher measure. */
static struct scatter_model plan_scatter(const struct nlsar_analysis *analysis, int index)
{
    const enum form form = analysis->contents.forms[index];
    const double modelled = analysis->model.layers[index].looks;
    const double looks =
        analysis->statistics[index].is_unsure ? fmax(analysis->phase_looks, modelled) : modelled;
    struct scatter_model scatter = { .own_looks = (float)modelled };
    for (int i = 0; i <= COHERENCE_STEPS; i++) {
        const double coherence = (double)i / COHERENCE_STEPS;
        scatter.of_estimate.values[i] = (float)nlsar_mean_length(form, coherence, looks);
        scatter.of_phasors.values[i] = (float)nlsar_mean_length(FORM_PHASE, coherence, looks);
    }
    return scatter;
}

void nlsar_layer_plan(struct nlsar_layer *layer, int index, const struct nlsar_analysis *analysis,
                      const struct page *const products[MOST_PRODUCTS])
{
    const struct nlsar_contents *contents = &analysis->contents;
    const struct nlsar_statistics *statistics = &analysis->statistics[index];
    const struct nlsar_speckle speckle = analysis->model.layers[index];
    struct nlsar_speckle trained = speckle;
    trained.looks = contents->is_formed ? fmin(speckle.looks, MOST_FORMED_LOOKS) : speckle.looks;
    const enum form form = contents->forms[index];
    struct planner planner = { layer, index, analysis->scene, products, contents, { 1, 1, 1 } };
    for (int i = 0; i < contents->channels; i++)
        planner.gains[i] = exp2(-round(log2(statistics->channels[i].median) / 2));
    *layer = (struct nlsar_layer){
        .method = nlsar_method_choose(analysis->parameters, contents, &trained), .speckle = trained
    };
    layer->coding = (struct coding){
        .form = form,
        .is_pair = contents->is_pair,
        .given_coherence = contents->given_coherence,
        .lowest_phase = contents->has_positive_phase ? 0 : (float)-M_PI,
        .zero_run = contents->zero_means_nodata ? 1 : ZERO_RUN,
        .zeros = { form == FORM_DB ? (float)gain_in_db(&planner, 0) : 0,
                   form == FORM_DB ? (float)gain_in_db(&planner, 1) : 0 },
        .noise_floor = (float)(analysis->model.noise_floors[index] * element_gain(&planner, 0)),
        .halves = { (float)(0.5 / pow(planner.gains[0], 2)),
                    (float)(0.5 / pow(planner.gains[1], 2)) },
        .looks = (float)speckle.looks,
        .neighbour_looks =
            (float)(speckle.looks / nlsar_speckle_area(&speckle, layer->method.spacing))
    };
    layer->needs_scatter = contents->is_pair && form != FORM_COMPLEX &&
                           !contents->given_coherence &&
                           (!contents->is_formed || products[PRODUCT_COHERENCE]);
    if (layer->needs_scatter)
        layer->scatter = plan_scatter(analysis, index);
    plan_streams(&planner);
    if (products[PRODUCT_QUICKLOOK])
        layer->palette = plan_palette(&planner, statistics);
}
