/* recipe.c: the method, as a list of operations on planes.
 *
 * A step enlarges the estimate with Lanczos, which leaves it blurred. The estimate itself, blurred
 * as much, shows what such patches lack: its high frequencies are copied from the most similar
 * ones. A refinement then replaces each patch by a fit from its likes at the same scale, whose
 * errors differ. After each of those, back-projection restores agreement with the input. */
#include "recipe.h"

#include "util.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

#define T(name, value) (getenv(name) ? atof(getenv(name)) : (value))

/* A plane of pixels, and the size of the page at its scale. */
struct image {
    int plane, size[2];
};

bool layer_has_markers(const struct layer *layer, int channel)
{
    return channel != layer->from.alpha &&
           (layer->from.has_nodata || !sample_info[layer->from.type].is_integer);
}

bool layer_has_holes(const struct layer *layer, int channel)
{
    const struct page *page = &layer->from;
    return layer_has_markers(layer, channel) ||
           (channel != page->alpha && (page->has_mask || page->alpha >= 0));
}

/* Appends an operation and numbers its results, which have elements of `depth` words. */
static const int *add(struct recipe *recipe, int results, int depth, struct operation operation)
{
    assert(recipe->operation_count < MOST_OPERATIONS &&
           recipe->plane_count + results <= MOST_PLANES);
    for (int i = 0; i < results; i++) {
        operation.results[i] = recipe->plane_count++;
        recipe->depths[operation.results[i]] = depth;
    }
    recipe->operations[recipe->operation_count] = operation;
    return recipe->operations[recipe->operation_count++].results;
}

static const int *apply(struct recipe *recipe, int source, const struct filter filters[2],
                        enum combination combination, int other)
{
    return add(recipe, combination == SPLIT ? 2 : 1, 1,
               (struct operation){ RESAMPLE, .sources = { source, other },
                                   .filters = { filters[0], filters[1] },
                                   .combination = combination });
}

/* `width` is in pixels of the coarser side. */
static int resample(struct recipe *recipe, int source, const struct axis axes[2], enum shape shape,
                    double width, enum combination combination, int other)
{
    struct filter filters[2];
    for (int i = 0; i < 2; i++)
        filters[i] = (struct filter){ axes[i], shape, width * fmax(axes[i].step, 1) };
    return *apply(recipe, source, filters, combination, other);
}

static struct image resize(struct recipe *recipe, struct image source, const int size[2],
                           enum shape shape, enum combination combination, int other)
{
    const struct axis axes[] = { axis_between(source.size[0], size[0]),
                                 axis_between(source.size[1], size[1]) };
    return (struct image){ resample(recipe, source.plane, axes, shape, 1, combination, other),
                           { size[0], size[1] } };
}

static int smooth(struct recipe *recipe, const struct layer *layer, int source, enum shape shape,
                  double width)
{
    const struct axis axes[] = { axis_between(layer->from.width, layer->from.width),
                                 axis_between(layer->from.height, layer->from.height) };
    return resample(recipe, source, axes, shape, width, STORE, 0);
}

/* Matches the patches of `queries` in `guide`, and takes the pixels there from `values`. */
static struct image borrow(struct recipe *recipe, const struct pass *pass, struct image queries,
                           struct image guide, int values)
{
    struct search search = { .ridge = pass->ridge,
                             .mismatch_ridge = pass->mismatch_ridge,
                             .replaces = values == guide.plane };
    for (int i = 0; i < 2; i++) {
        const long spread =
            CELL_SIDE * ((i ? BLOCK_ROWS : BLOCK_COLUMNS) - 1L) * guide.size[i] / queries.size[i];
        const int places = MAX(guide.size[i] - PATCH_SIDE + 1, 1);
        search.query_size[i] = queries.size[i];
        search.source_size[i] = guide.size[i];
        search.window[i] = ROUND_UP(MIN((int)spread + 2 * pass->radius + 1, places), WINDOW_UNIT);
    }
    const int records = *add(recipe, 1, RECORD_WORDS,
                             (struct operation){ MAKE_DICTIONARY, .sources = { guide.plane } });
    const int matches =
        *add(recipe, 1, 2 * (pass->kept + 1),
             (struct operation){ MATCH, .sources = { queries.plane, records, values },
                                 .kept = pass->kept, .search = search });
    queries.plane =
        *add(recipe, 1, 1,
             (struct operation){
                 BLEND, .sources = { matches, values, search.replaces ? 0 : queries.plane },
                 .kept = pass->kept, .search = search });
    return queries;
}

static struct image back_project(struct recipe *recipe, const struct method *method,
                                 struct image estimate, struct image input)
{
    const struct image error =
        resize(recipe, estimate, input.size, SHAPE_CUBIC, SUBTRACT, input.plane);
    return resize(recipe, error, estimate.size, method->is_paper ? SHAPE_LANCZOS : SHAPE_INVERSE,
                  ADD, estimate.plane);
}

static struct image take_step(struct recipe *recipe, const struct method *method,
                              struct image before, const int size[2], struct image input)
{
    struct filter blur[2];
    for (int i = 0; i < 2; i++)
        blur[i] = (struct filter){ axis_between(before.size[i], before.size[i]), SHAPE_CUBIC,
                                   pow((double)size[i] / before.size[i], method->blur_power) };
    const int *bands = apply(recipe, before.plane, blur, SPLIT, before.plane);
    const struct image low = { bands[0], { before.size[0], before.size[1] } };
    struct image estimate = resize(recipe, before, size, SHAPE_LANCZOS, STORE, 0);
    estimate = back_project(recipe, method,
                            borrow(recipe, &method->transfer, estimate, low, bands[1]), input);
    for (int i = 0; i < method->refinements; i++)
        estimate = back_project(
            recipe, method, borrow(recipe, &method->refinement, estimate, estimate, estimate.plane),
            input);
    return estimate;
}

static int enlarge(struct recipe *recipe, const struct method *method, const struct layer *layer,
                   int plane)
{
    const struct axis *axes = layer->axes;
    const struct image input = { plane, { axes[0].from, axes[1].from } };
    const int count = method_step_count(method, 1 / fmin(axes[0].step, axes[1].step));
    struct image estimate = input;
    for (int step = 1; step <= count; step++) {
        int size[2];
        for (int i = 0; i < 2; i++)
            size[i] = (int)lround(axes[i].from *
                                  method_step_scale(method, 1 / axes[i].step, step, count));
        estimate = take_step(recipe, method, estimate, size, input);
    }
    return estimate.plane;
}

static int decode(struct recipe *recipe, const struct layer *layer, int channel, bool has_holes)
{
    const int *decoded =
        add(recipe, has_holes ? 2 : 1, 1, (struct operation){ DECODE, .channel = channel });
    if (!has_holes)
        return decoded[0];
    const int values = smooth(recipe, layer, decoded[0], SHAPE_SPIKE, 1),
              presence = smooth(recipe, layer, decoded[1], SHAPE_SPIKE, 1);
    return *add(
        recipe, 1, 1,
        (struct operation){ FILL_HOLES, .sources = { decoded[0], decoded[1], values, presence } });
}

/* See limit.cl. Without `input`, there are no limits. */
static void encode(struct recipe *recipe, const struct layer *layer, int channel, int result,
                   int input)
{
    struct operation last = { ENCODE, .sources = { result }, .channel = channel };
    if (input) {
        const struct axis back[] = { axis_inverse(layer->axes[0]), axis_inverse(layer->axes[1]) };
        const int *bounds =
            add(recipe, 4, 1, (struct operation){ FIND_BOUNDS, .sources = { input } });
        const int excess =
            *add(recipe, 1, 1,
                 (struct operation){ FIND_EXCESS, .sources = { result, bounds[0], bounds[1] } });
        struct operation share = { SHARE_EXCESS,
                                   .sources = { resample(recipe, excess, back, SHAPE_TENT,
                                                         T("EW", 2), STORE, 0) } };
        share.sources[1] = smooth(recipe, layer, bounds[2], SHAPE_TENT, T("RW", 6));
        share.sources[2] = smooth(recipe, layer, bounds[3], SHAPE_TENT, T("RW", 6));
        last.sources[1] = bounds[0];
        last.sources[2] = bounds[1];
        last.sources[3] = smooth(recipe, layer, *add(recipe, 1, 1, share), SHAPE_TENT, T("RW", 6));
    }
    add(recipe, 0, 0, last);
}

void recipe_make(struct recipe *recipe, const struct method *method, const struct layer *layer,
                 int channel)
{
    const struct axis *axes = layer->axes;
    const bool is_copy = axes[0].step == 1 && axes[1].step == 1;
    recipe->channels = layer->is_colour && channel == 0 && !is_copy ? 3 : 1;
    recipe->operation_count = 0;
    recipe->plane_count = 1;
    int inputs[3], detail = 0;
    for (int i = 0; i < recipe->channels; i++)
        inputs[i] = decode(recipe, layer, i, layer_has_holes(layer, channel));
    if (recipe->channels == 3) {
        const int luma =
            *add(recipe, 1, 1,
                 (struct operation){ FIND_LUMA, .sources = { inputs[0], inputs[1], inputs[2] } });
        detail = resample(recipe, luma, axes, SHAPE_INVERSE, 1, SUBTRACT,
                          enlarge(recipe, method, layer, luma));
    }
    for (int i = 0; i < recipe->channels; i++) {
        int result;
        if (detail)
            result = resample(recipe, inputs[i], axes, SHAPE_INVERSE, 1, ADD, detail);
        else if (layer->is_chroma || channel == layer->from.alpha)
            result = resample(recipe, inputs[i], axes, SHAPE_CUBIC, 1, STORE, 0);
        else
            result = enlarge(recipe, method, layer, inputs[i]);
        encode(recipe, layer, i, result,
               method->is_paper || is_copy || T("NOLIM", 0) ? 0 : inputs[i]);
    }
}
