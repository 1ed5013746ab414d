/* graph.c: the method, as a list of operations on planes.
 *
 * A step enlarges the estimate with Lanczos, which leaves it blurred. The estimate itself, blurred
 * as much, shows what such patches lack: its high frequencies are copied from the most similar
 * ones. A refinement then replaces each patch by a fit from its likes at the same scale, whose
 * errors differ. After each of those, back-projection restores agreement with the input.
 * Lastly noise is spared (grain.cl) and halos are cut off (limit.cl). */
#include "graph.h"

#include "base/util.h"

#include <assert.h>
#include <math.h>

#define SLIGHT_SCALE 1.4

/* The first is the radius, in input pixels, over which grain is judged and light is given back. */
enum { NEIGHBOURHOOD = 6, SLIGHT_SCALE_PROJECTIONS = 2 };

/* The planes of limit.cl, or zeros for no bounds. */
struct bounds {
    int low, high, room_below, room_above;
};

/* A plane of pixels, and the size of the page at its scale. */
struct image {
    int plane, size[2];
};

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
    return add(recipe, combination == SPLIT || combination == BOTH ? 2 : 1, 1,
               (struct operation){ RESAMPLE, .sources = { source, other },
                                   .filters = { filters[0], filters[1] },
                                   .combination = combination });
}

/* `width` is in pixels of the coarser side. */
static const int *resample(struct recipe *recipe, int source, const struct axis axes[2],
                           enum shape shape, double width, enum combination combination, int other)
{
    struct filter filters[2];
    for (int i = 0; i < 2; i++)
        filters[i] = (struct filter){ axes[i], shape, width * fmax(axes[i].step, 1) };
    return apply(recipe, source, filters, combination, other);
}

static struct image resize(struct recipe *recipe, struct image source, const int size[2],
                           enum shape shape, enum combination combination, int other)
{
    const struct axis axes[] = { axis_between(source.size[0], size[0]),
                                 axis_between(source.size[1], size[1]) };
    return (struct image){ *resample(recipe, source.plane, axes, shape, 1, combination, other),
                           { size[0], size[1] } };
}

/* Smooths a plane, and `second` unless that is 0, from one size to another. */
static const int *smooth(struct recipe *recipe, int first, int second, const int from[2],
                         const int to[2], enum shape shape, double width)
{
    const struct axis axes[] = { axis_between(from[0], to[0]), axis_between(from[1], to[1]) };
    return resample(recipe, first, axes, shape, width, second ? BOTH : STORE, second);
}

/* One plane on its way to its new size. */
struct enlargement {
    struct recipe *recipe;
    const struct method *method;
    struct image input;
    struct bounds bounds;
};

/* Matches the patches of `queries` in `guide`, and takes the pixels there from `values`. */
static struct image borrow(const struct enlargement *work, const struct pass *pass,
                           struct image queries, struct image guide, int values)
{
    struct search search = { .ridge = pass->ridge,
                             .mismatch_ridge = pass->mismatch_ridge,
                             .replaces = values == guide.plane };
    struct axis axes[2];
    for (int i = 0; i < 2; i++) {
        const long spread =
            CELL_SIDE * ((i ? BLOCK_ROWS : BLOCK_COLUMNS) - 1L) * guide.size[i] / queries.size[i];
        const int places = MAX(guide.size[i] - PATCH_SIDE + 1, 1);
        search.query_size[i] = queries.size[i];
        search.source_size[i] = guide.size[i];
        search.window[i] = ROUND_UP(MIN((int)spread + 2 * pass->radius + 1, places), WINDOW_UNIT);
        axes[i] = axis_between(work->input.size[i], queries.size[i]);
    }
    const int records = *add(work->recipe, 1, RECORD_WORDS,
                             (struct operation){ MAKE_DICTIONARY, .sources = { guide.plane } });
    const int matches =
        *add(work->recipe, 1, 2 * (pass->kept + 1),
             (struct operation){ MATCH, .sources = { queries.plane, records, values },
                                 .kept = pass->kept, .search = search });
    const int base = search.replaces ? 0 : queries.plane;
    queries.plane =
        *add(work->recipe, 1, 1,
             (struct operation){
                 BLEND, .sources = { matches, values, base, work->bounds.low, work->bounds.high },
                 .axes = { axes[0], axes[1] }, .kept = pass->kept, .search = search });
    return queries;
}

static struct image back_project(const struct enlargement *work, struct image estimate)
{
    const struct image error =
        resize(work->recipe, estimate, work->input.size, SHAPE_CUBIC, SUBTRACT, work->input.plane);
    return resize(work->recipe, error, estimate.size,
                  work->method->is_paper ? SHAPE_LANCZOS : SHAPE_INVERSE, ADD, estimate.plane);
}

static struct image take_step(const struct enlargement *work, struct image before,
                              const int size[2])
{
    const struct method *method = work->method;
    struct filter blur[2];
    for (int i = 0; i < 2; i++)
        blur[i] = (struct filter){ axis_between(before.size[i], before.size[i]), SHAPE_CUBIC,
                                   pow((double)size[i] / before.size[i], method->blur_power) };
    const int *bands = apply(work->recipe, before.plane, blur, SPLIT, before.plane);
    const struct image low = { bands[0], { before.size[0], before.size[1] } };
    struct image estimate = resize(work->recipe, before, size, SHAPE_LANCZOS, STORE, 0);
    estimate = back_project(work, borrow(work, &method->transfer, estimate, low, bands[1]));
    if (method->refinement.kept > 0)
        estimate = back_project(
            work, borrow(work, &method->refinement, estimate, estimate, estimate.plane));
    return estimate;
}

/* See grain.cl. */
static int spare_grain(struct recipe *recipe, const struct layer *layer, int sharp, int input)
{
    const int grain = *add(recipe, 1, 1, (struct operation){ FIND_GRAIN, .sources = { input } });
    const int size[] = { layer->from.width, layer->from.height };
    const int mean = *smooth(recipe, grain, 0, size, size, SHAPE_TENT, NEIGHBOURHOOD);
    const int plain = *resample(recipe, input, layer->axes, SHAPE_LANCZOS, 1, STORE, 0);
    return *add(recipe, 1, 1,
                (struct operation){ SPARE_GRAIN, .sources = { sharp, mean, plain },
                                    .axes = { layer->axes[0], layer->axes[1] } });
}

static int enlarge(struct recipe *recipe, const struct method *method, const struct layer *layer,
                   int input, struct bounds bounds)
{
    const struct axis *axes = layer->axes;
    const struct enlargement work = {
        recipe, method, { input, { axes[0].from, axes[1].from } }, bounds
    };
    const double scale = 1 / fmin(axes[0].step, axes[1].step);
    const int count = method_step_count(method, scale);
    struct image estimate = work.input;
    for (int step = 1; step <= count; step++) {
        int size[2];
        for (int i = 0; i < 2; i++)
            size[i] = (int)lround(axes[i].from *
                                  method_step_scale(method, 1 / axes[i].step, step, count));
        estimate = take_step(&work, estimate, size);
    }
    /* Near a scale of 1, the reduction blurs some pixels much more than SHAPE_INVERSE undoes. */
    for (int i = 0; scale < SLIGHT_SCALE && i < SLIGHT_SCALE_PROJECTIONS; i++)
        estimate = back_project(&work, estimate);
    return method->is_paper ? estimate.plane : spare_grain(recipe, layer, estimate.plane, input);
}

static struct bounds find_bounds(struct recipe *recipe, const struct method *method, int input)
{
    if (method->is_paper)
        return (struct bounds){ 0 };
    const int *planes = add(recipe, 4, 1, (struct operation){ FIND_BOUNDS, .sources = { input } });
    return (struct bounds){ planes[0], planes[1], planes[2], planes[3] };
}

static int decode(struct recipe *recipe, const struct layer *layer, int channel, bool has_holes)
{
    const int *decoded =
        add(recipe, has_holes ? 2 : 1, 1, (struct operation){ DECODE, .channel = channel });
    if (!has_holes)
        return decoded[0];
    const int size[] = { layer->from.width, layer->from.height };
    const int *spread = smooth(recipe, decoded[0], decoded[1], size, size, SHAPE_SPIKE, 1);
    return *add(recipe, 1, 1,
                (struct operation){ FILL_HOLES,
                                    .sources = { decoded[0], decoded[1], spread[0], spread[1] } });
}

/* See limit.cl. The shares are smooth, so they are worked out at half the input's size. */
static int find_shares(struct recipe *recipe, const struct layer *layer, int result,
                       struct bounds bounds)
{
    const struct axis *axes = layer->axes;
    const int large[] = { axes[0].to, axes[1].to }, size[] = { axes[0].from, axes[1].from };
    const int half[] = { DIV_UP(size[0], 2), DIV_UP(size[1], 2) };
    const double radius = NEIGHBOURHOOD / 2.0;
    const int excess =
        *add(recipe, 1, 1,
             (struct operation){ FIND_EXCESS, .sources = { result, bounds.low, bounds.high },
                                 .axes = { axes[0], axes[1] } });
    const int cut = *smooth(recipe, excess, 0, large, half, SHAPE_TENT, 1);
    const int *rooms =
        smooth(recipe, bounds.room_below, bounds.room_above, size, half, SHAPE_TENT, radius);
    const int shares = *add(
        recipe, 1, 1, (struct operation){ SHARE_EXCESS, .sources = { cut, rooms[0], rooms[1] } });
    return *smooth(recipe, shares, 0, half, size, SHAPE_TENT, radius);
}

static void encode(struct recipe *recipe, const struct layer *layer, int channel, int result,
                   struct bounds bounds)
{
    const int shares =
        bounds.low && !layer->is_chroma ? find_shares(recipe, layer, result, bounds) : 0;
    add(recipe, 0, 0,
        (struct operation){ ENCODE, .sources = { result, bounds.low, bounds.high, shares },
                            .channel = channel, .axes = { layer->axes[0], layer->axes[1] } });
}

/* Only the luma is searched. What each channel has beyond it is interpolated. */
static void enlarge_colour(struct recipe *recipe, const struct method *method,
                           const struct layer *layer)
{
    struct operation mix = { .action = FIND_LUMA };
    for (int i = 0; i < 3; i++)
        mix.sources[i] = decode(recipe, layer, i, layer_has_holes(layer, 0));
    const int *planes = add(recipe, 4, 1, mix), luma = planes[0], *tints = planes + 1;
    const int sharp = enlarge(recipe, method, layer, luma, find_bounds(recipe, method, luma));
    for (int i = 0; i < 3; i++) {
        const int result = *resample(recipe, tints[i], layer->axes, SHAPE_INVERSE, 1, ADD, sharp);
        encode(recipe, layer, i, result, find_bounds(recipe, method, mix.sources[i]));
    }
}

void recipe_make(struct recipe *recipe, const struct method *method, const struct layer *layer,
                 int channel)
{
    const bool is_copy = layer_is_copy(layer);
    recipe->channels = layer->is_colour && channel == 0 && !is_copy ? 3 : 1;
    recipe->operation_count = 0;
    recipe->plane_count = 1;
    if (recipe->channels == 3) {
        enlarge_colour(recipe, method, layer);
        return;
    }
    const int input = decode(recipe, layer, 0, layer_has_holes(layer, channel));
    if (is_copy) {
        encode(recipe, layer, 0, input, (struct bounds){ 0 });
        return;
    }
    const struct bounds bounds = find_bounds(recipe, method, input);
    const int result = layer->is_chroma || channel == layer->from.alpha
                           ? *resample(recipe, input, layer->axes, SHAPE_LANCZOS, 1, STORE, 0)
                           : enlarge(recipe, method, layer, input, bounds);
    encode(recipe, layer, 0, result, bounds);
}
