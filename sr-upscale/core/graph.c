/* graph.c: the method, as a list of operations on planes.
 *
 * A step enlarges the estimate with Lanczos, which leaves it blurred. The estimate itself, blurred
 * as much, shows what such patches lack: its high frequencies are copied from the most similar
 * ones. A refinement then replaces each patch by a fit from similar ones at the same scale, whose
 * errors differ. Rounds of low_rank.cl may follow. After each of those, back-projection restores
 * agreement with the input. Lastly noisy areas go back to plain interpolation (noise.cl) and halos
 * are cut off (limit.cl). A JPEG file is first cleared of its blocks (deblock.cl).
 *
 * With --temporal, fusion.c adds what other frames know: before the last step, so that it has real
 * detail to copy, at twice the input's size if that comes earlier, and at the end. */
#include "graph.h"

#include "base/util.h"
#include "fusion.h"

#include <assert.h>
#include <math.h>
#include <string.h>

/* Below this scale the reduction blurs some pixels much more than SHAPE_SHARP_LANCZOS undoes, so
 * the result is back-projected so many more times. */
#define SMALL_SCALE 1.4
enum { SMALL_SCALE_PROJECTIONS = 2 };

/* The radius, in input pixels, over which noisiness is averaged and clipped light is restored. */
enum { NEIGHBOURHOOD = 6 };

/* u of low_rank.cl over the contrast, at a scale of 1. It grows with the scale, as the errors do,
 * and falls from round to round. */
#define FIRST_STRENGTH 0.19
#define STRENGTH_DECAY 0.92F

/* The planes of limit.cl, or zeros for no bounds. */
struct bounds {
    int low, high, footroom, headroom;
};

const int *sr_graph_append(struct sr_graph *graph, int results, int depth,
                           struct sr_operation operation)
{
    assert(graph->operation_count < MOST_OPERATIONS && graph->plane_count + results <= MOST_PLANES);
    for (int i = 0; i < results; i++) {
        operation.results[i] = graph->plane_count++;
        graph->depths[operation.results[i]] = depth;
    }
    graph->operations[graph->operation_count] = operation;
    return graph->operations[graph->operation_count++].results;
}

static const int *append_filter(struct sr_graph *graph, int source,
                                const struct sr_filter filters[2], enum combination combination,
                                int other)
{
    return sr_graph_append(graph, combination == SPLIT || combination == BOTH ? 2 : 1, 1,
                           (struct sr_operation){ RESAMPLE, .sources = { source, other },
                                                  .filters = { filters[0], filters[1] },
                                                  .combination = combination });
}

/* `width` is in pixels of the coarser side. */
static const int *resample(struct sr_graph *graph, int source, const struct sr_axis axes[2],
                           enum sr_shape shape, double width, enum combination combination,
                           int other)
{
    struct sr_filter filters[2];
    for (int i = 0; i < 2; i++)
        filters[i] = (struct sr_filter){ axes[i], shape, .width = width * fmax(axes[i].step, 1) };
    return append_filter(graph, source, filters, combination, other);
}

static struct sized_plane resize(struct sr_graph *graph, struct sized_plane source,
                                 const int size[2], enum sr_shape shape,
                                 enum combination combination, int other)
{
    const struct sr_axis axes[] = { sr_axis_between(source.size[0], size[0]),
                                    sr_axis_between(source.size[1], size[1]) };
    return (struct sized_plane){ *resample(graph, source.plane, axes, shape, 1, combination, other),
                                 { size[0], size[1] } };
}

/* Smooths a plane, and `second` unless that is 0, from one size to another. */
static const int *smooth(struct sr_graph *graph, int first, int second, const int from[2],
                         const int to[2], enum sr_shape shape, double width)
{
    const struct sr_axis axes[] = { sr_axis_between(from[0], to[0]),
                                    sr_axis_between(from[1], to[1]) };
    return resample(graph, first, axes, shape, width, second ? BOTH : STORE, second);
}

/* What the steps that enlarge one plane share. */
struct enlargement {
    struct sr_graph *graph;
    const struct sr_params *params;
    struct sized_plane input;
    struct bounds bounds;
    bool is_last_step; /* of several */
};

static struct search plan_search(const struct enlargement *work, const struct sr_pass *pass,
                                 struct sized_plane queries, struct sized_plane guide)
{
    const int radius = work->is_last_step ? pass->last_radius : pass->radius;
    struct search search = { .ridge = pass->ridge,
                             .mismatch_ridge = pass->mismatch_ridge,
                             .gain = pass->gain,
                             .replaces = queries.plane == guide.plane };
    for (int i = 0; i < 2; i++) {
        const long spread =
            CELL_SIDE * ((i ? BLOCK_ROWS : BLOCK_COLUMNS) - 1L) * guide.size[i] / queries.size[i];
        const int places = MAX(guide.size[i] - PATCH_SIDE + 1, 1);
        search.query_size[i] = queries.size[i];
        search.source_size[i] = guide.size[i];
        search.window[i] = ROUND_UP(MIN((int)spread + 2 * radius + 1, places), WINDOW_UNIT);
    }
    return search;
}

/* The matches of the patches of `queries` in `guide`, which point into `values`. */
static int match(const struct enlargement *work, const struct sr_pass *pass, struct search search,
                 int queries, int guide, int values)
{
    const int count = pass->match_count;
    const int *planes =
        sr_graph_append(work->graph, 2, count == GROUP_PATCHES ? count : 2 * (count + 1),
                        (struct sr_operation){ MATCH, .sources = { queries, values, guide },
                                               .pass = pass, .search = search });
    work->graph->depths[planes[1]] = RECORD_WORDS;
    return planes[0];
}

static struct sized_plane match_and_blend(const struct enlargement *work,
                                          const struct sr_pass *pass, struct sized_plane queries,
                                          struct sized_plane guide, int values)
{
    const struct search search = plan_search(work, pass, queries, guide);
    const int matches = match(work, pass, search, queries.plane, guide.plane, values);
    struct sr_operation blend = { BLEND, .sources = { matches, values }, .pass = pass,
                                  .search = search };
    if (!search.replaces) {
        blend.sources[2] = queries.plane;
        blend.sources[3] = work->bounds.low;
        blend.sources[4] = work->bounds.high;
    }
    for (int i = 0; i < 2; i++)
        blend.axes[i] = sr_axis_between(work->input.size[i], queries.size[i]);
    queries.plane = *sr_graph_append(work->graph, 1, 1, blend);
    return queries;
}

static struct sized_plane back_project(const struct enlargement *work, struct sized_plane estimate)
{
    const struct sized_plane error =
        resize(work->graph, estimate, work->input.size, SHAPE_CUBIC, SUBTRACT, work->input.plane);
    return resize(work->graph, error, estimate.size,
                  work->params->is_paper ? SHAPE_LANCZOS : SHAPE_SHARP_LANCZOS, ADD,
                  estimate.plane);
}

static struct sized_plane take_step(const struct enlargement *work, struct sized_plane before,
                                    const int size[2])
{
    const struct sr_params *params = work->params;
    struct sr_filter blur[2];
    for (int i = 0; i < 2; i++)
        blur[i] = (struct sr_filter){ sr_axis_between(before.size[i], before.size[i]),
                                      params->is_paper ? SHAPE_CUBIC : SHAPE_TENT,
                                      .width = pow((double)size[i] / before.size[i],
                                                   params->blur_power) };
    const int *frequencies = append_filter(work->graph, before.plane, blur, SPLIT, before.plane);
    const struct sized_plane low = { frequencies[0], { before.size[0], before.size[1] } };
    struct sized_plane estimate = resize(work->graph, before, size, SHAPE_LANCZOS, STORE, 0);
    estimate =
        back_project(work, match_and_blend(work, &params->transfer, estimate, low, frequencies[1]));
    if (params->refinement.match_count > 0)
        estimate = back_project(
            work, match_and_blend(work, &params->refinement, estimate, estimate, estimate.plane));
    return estimate;
}

/* See low_rank.cl. The contrast is smooth, so it is worked out at an eighth of the input's size. */
static struct sized_plane lower_rank(const struct enlargement *work, struct sized_plane estimate,
                                     int rounds)
{
    struct sr_graph *graph = work->graph;
    const struct sr_pass *pass = &work->params->grouping;
    const int *size = work->input.size, small[] = { DIV_UP(size[0], 8), DIV_UP(size[1], 8) };
    int roots = *sr_graph_append(
        graph, 1, 1,
        (struct sr_operation){ MEASURE_CONTRAST, .sources = { work->input.plane }, .pass = pass });
    roots = *smooth(graph, roots, 0, size, small, SHAPE_TENT, 3);
    roots = *smooth(graph, roots, 0, small, estimate.size, SHAPE_TENT, 1);

    const struct search search = plan_search(work, pass, estimate, estimate);
    const int groups = match(work, pass, search, estimate.plane, estimate.plane, estimate.plane);
    struct sr_operation sum = { SUM_CHANGES, .sources = { groups, estimate.plane, roots },
                                .pass = pass, .search = search };
    const int counts = *sr_graph_append(graph, 1, 1, sum);
    const double scale = sqrt((double)estimate.size[0] / size[0] * estimate.size[1] / size[1]);
    sum.strength = (float)(FIRST_STRENGTH * pow(scale, 0.8));
    for (int round = 0, before = estimate.plane; round < rounds; round++) {
        const int now = sum.sources[1] = estimate.plane, sums = *sr_graph_append(graph, 1, 1, sum);
        estimate.plane = *sr_graph_append(
            graph, 1, 1,
            (struct sr_operation){ APPLY_CHANGES, .sources = { now, before, sums, counts, roots },
                                   .pass = pass, .search = search, .strength = sum.strength });
        estimate = back_project(work, estimate);
        before = now;
        sum.strength *= STRENGTH_DECAY;
    }
    return estimate;
}

/* See noise.cl. */
static int interpolate_noise(struct sr_graph *graph, const struct sr_layer *layer, int sharp,
                             int input)
{
    const int noisiness =
        *sr_graph_append(graph, 1, 1, (struct sr_operation){ MEASURE_NOISE, .sources = { input } });
    const int size[] = { layer->from.width, layer->from.height };
    const int mean = *smooth(graph, noisiness, 0, size, size, SHAPE_TENT, NEIGHBOURHOOD);
    const int plain = *resample(graph, input, layer->axes, SHAPE_LANCZOS, 1, STORE, 0);
    return *sr_graph_append(graph, 1, 1,
                            (struct sr_operation){ INTERPOLATE_NOISE,
                                                   .sources = { sharp, mean, plain },
                                                   .axes = { layer->axes[0], layer->axes[1] } });
}

static int enlarge(struct sr_graph *graph, const struct sr_layer *layer, int input,
                   struct bounds bounds, struct sr_fusion *fusion)
{
    const struct sr_params *params = layer->params;
    const struct sr_axis *axes = layer->axes;
    struct enlargement work = {
        graph, params, { input, { axes[0].from, axes[1].from } }, bounds, false
    };
    const double scale = 1 / fmin(axes[0].step, axes[1].step);
    const int count = sr_step_count(params, scale);
    struct sized_plane estimate = work.input;
    for (int step = 1; step <= count; step++) {
        int size[2];
        for (int i = 0; i < 2; i++)
            size[i] =
                (int)lround(axes[i].from * sr_step_scale(params, 1 / axes[i].step, step, count));
        work.is_last_step = step == count && count > 1;
        estimate = take_step(&work, estimate, size);
        const int rounds = step == count ? params->last_rounds : params->rounds;
        if (rounds > 0)
            estimate = lower_rank(&work, estimate, rounds);
        if (step == count - 1 || (step < count && step == sr_step_count(params, 2)))
            estimate = sr_fuse(fusion, estimate, &work.input.plane);
    }
    for (int i = 0; scale < SMALL_SCALE && i < SMALL_SCALE_PROJECTIONS; i++)
        estimate = back_project(&work, estimate);
    if (!params->is_paper)
        estimate.plane = interpolate_noise(graph, layer, estimate.plane, work.input.plane);
    return sr_fuse(fusion, estimate, NULL).plane;
}

static struct bounds find_bounds(struct sr_graph *graph, const struct sr_layer *layer, int input)
{
    if (layer->params->is_paper)
        return (struct bounds){ 0 };
    const int *planes =
        sr_graph_append(graph, 4, 1, (struct sr_operation){ FIND_BOUNDS, .sources = { input } });
    return (struct bounds){ planes[0], planes[1], planes[2], planes[3] };
}

static int decode(struct sr_graph *graph, const struct sr_layer *layer, int channel, bool has_holes)
{
    const int *decoded = sr_graph_append(graph, has_holes ? 2 : 1, 1,
                                         (struct sr_operation){ DECODE, .channel = channel });
    if (!has_holes)
        return decoded[0];
    const int size[] = { layer->from.width, layer->from.height };
    const int *spread = smooth(graph, decoded[0], decoded[1], size, size, SHAPE_POWER_LAW, 1);
    return *sr_graph_append(
        graph, 1, 1,
        (struct sr_operation){ FILL_HOLES,
                               .sources = { decoded[0], decoded[1], spread[0], spread[1] } });
}

/* See deblock.cl. Cb and Cr are filtered at the size at which the file holds them. */
static int deblock(struct sr_graph *graph, const struct sr_layer *layer, int plane, int component)
{
    if (!layer->jpeg.steps[component][0])
        return plane;
    struct sr_operation operation = { DEBLOCK, .sources = { plane }, .channel = component };
    if (component == 0)
        return *sr_graph_append(graph, 1, 1, operation);
    struct sr_axis down[2], up[2];
    for (int i = 0; i < 2; i++) {
        const int size = layer->axes[i].from, step = layer->jpeg.subsampling[i];
        down[i] = (struct sr_axis){ size, DIV_UP(size, step), step, (step - 1) / 2.0 };
        up[i] = (struct sr_axis){ down[i].to, size, 1.0 / step, (1.0 / step - 1) / 2 };
    }
    operation.sources[0] = *resample(graph, plane, down, SHAPE_CUBIC, 1, STORE, 0);
    const int change = *sr_graph_append(graph, 1, 1, operation);
    return *resample(graph, change, up, SHAPE_LANCZOS, 1, ADD, plane);
}

/* Replaces the red, green and blue that `mix` takes. */
static void deblock_colour(struct sr_graph *graph, const struct sr_layer *layer,
                           struct sr_operation *mix)
{
    const int *planes = sr_graph_append(graph, 4, 1, *mix);
    struct sr_operation unmix = { .kernel = FIND_COLOURS };
    unmix.sources[0] = deblock(graph, layer, planes[0], 0);
    unmix.sources[1] = deblock(graph, layer, planes[1], 2);
    unmix.sources[2] = deblock(graph, layer, planes[3], 1);
    memcpy(mix->sources, sr_graph_append(graph, 3, 1, unmix), 3 * sizeof(int));
}

/* See limit.cl. The shares are smooth, so they are worked out at half the input's size. */
static int find_shares(struct sr_graph *graph, const struct sr_layer *layer, int result,
                       struct bounds bounds)
{
    const struct sr_axis *axes = layer->axes;
    const int large[] = { axes[0].to, axes[1].to }, size[] = { axes[0].from, axes[1].from };
    const int half[] = { DIV_UP(size[0], 2), DIV_UP(size[1], 2) };
    const double radius = NEIGHBOURHOOD / 2.0;
    const int excess = *sr_graph_append(
        graph, 1, 1,
        (struct sr_operation){ FIND_EXCESS, .sources = { result, bounds.low, bounds.high },
                               .axes = { axes[0], axes[1] } });
    const int cut = *smooth(graph, excess, 0, large, half, SHAPE_TENT, 1);
    const int *rooms =
        smooth(graph, bounds.footroom, bounds.headroom, size, half, SHAPE_TENT, radius);
    const int shares = *sr_graph_append(
        graph, 1, 1, (struct sr_operation){ SHARE_EXCESS, .sources = { cut, rooms[0], rooms[1] } });
    return *smooth(graph, shares, 0, half, size, SHAPE_TENT, radius);
}

static void encode(struct sr_graph *graph, const struct sr_layer *layer, int channel, int result,
                   struct bounds bounds, const struct sr_fusion *fusion)
{
    sr_widen_bounds(fusion, &bounds.low, &bounds.high);
    const int shares =
        bounds.low && !layer->is_chroma ? find_shares(graph, layer, result, bounds) : 0;
    sr_graph_append(
        graph, 0, 0,
        (struct sr_operation){ ENCODE, .sources = { result, bounds.low, bounds.high, shares },
                               .channel = channel, .axes = { layer->axes[0], layer->axes[1] } });
}

/* Only the luma is searched. The colour differences are interpolated. */
static void enlarge_colour(struct sr_graph *graph, const struct sr_layer *layer)
{
    struct sr_operation mix = { .kernel = FIND_LUMA };
    for (int i = 0; i < 3; i++)
        mix.sources[i] = decode(graph, layer, i, sr_layer_has_holes(layer, 0));
    if (layer->jpeg.steps[0][0])
        deblock_colour(graph, layer, &mix);
    const int *frames = sr_average_frames(graph, layer, mix.sources);
    const int *planes = sr_graph_append(graph, 4, 1, mix), luma = planes[0],
              *differences = planes + 1;
    struct sr_fusion fusion = sr_fusion_start(graph, layer, luma, frames[0]);
    const int sharp = enlarge(graph, layer, luma, find_bounds(graph, layer, luma), &fusion);
    for (int i = 0; i < 3; i++) {
        const struct sized_plane sum = { *resample(graph, differences[i], layer->axes,
                                                   SHAPE_SHARP_LANCZOS, 1, ADD, sharp),
                                         { layer->to.width, layer->to.height } };
        const int result = sr_fuse_difference(&fusion, sum, differences[i], frames[1 + i]);
        encode(graph, layer, i, result, find_bounds(graph, layer, mix.sources[i]), &fusion);
    }
}

void sr_graph_build(struct sr_graph *graph, const struct sr_layer *layer, int channel)
{
    const bool is_copy = sr_layer_is_copy(layer);
    graph->channels = layer->is_colour && channel == 0 && !is_copy ? 3 : 1;
    graph->operation_count = 0;
    graph->plane_count = 1;
    if (graph->channels == 3) {
        enlarge_colour(graph, layer);
        return;
    }
    int input = decode(graph, layer, 0, sr_layer_has_holes(layer, channel));
    struct sr_fusion fusion = { 0 };
    if (is_copy) {
        encode(graph, layer, 0, input, (struct bounds){ 0 }, &fusion);
        return;
    }
    input = deblock(graph, layer, input, 0);
    const bool is_interpolated = layer->is_chroma || channel == layer->from.alpha;
    const int frames = is_interpolated ? 0 : *sr_average_frames(graph, layer, &input);
    const struct bounds bounds = find_bounds(graph, layer, input);
    fusion = sr_fusion_start(graph, layer, input, frames);
    const int result = is_interpolated
                           ? *resample(graph, input, layer->axes, SHAPE_LANCZOS, 1, STORE, 0)
                           : enlarge(graph, layer, input, bounds, &fusion);
    encode(graph, layer, 0, result, bounds, &fusion);
}
