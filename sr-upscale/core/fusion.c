/* fusion.c: the operations of --temporal, which fit an estimate to the samples of other frames.
 *
 * Where the scene has moved by a fraction of a pixel, a neighbouring frame has sampled it between
 * this frame's pixels. The estimate is corrected, by weighted least squares, until it explains
 * those samples too. The correction has two coefficients to an input pixel whatever the scale,
 * since the reduction lets nothing finer through. Where no sample agrees, it is 0. */
#include "fusion.h"

#include "base/util.h"

#include <assert.h>
#include <math.h>

/* Radii of tents, in pixels of their source. */
enum { TRACKING_BLUR = 2, PYRAMID_BLUR = 3, DETAIL_BLUR = 9 };

/* The width of the Lanczos filter that interpolates a correction is at least this many pixels of
 * the input, and of the estimate, which could not hold anything finer. */
#define WIDTH_IN_INPUT 0.67
#define WIDTH_IN_EARLY_ESTIMATE 1.1
#define WIDTH_IN_RESULT 1.4

/* Near a scale of 1 one frame lacks so little that small errors of the motion would outweigh the
 * gain. So an early estimate is fused only from the first scale on, and a result below the second
 * gives the neighbours a share of their weight that falls with this power, to no less than this. */
#define LEAST_EARLY_SCALE 1.3
#define FULL_SCALE 1.5
#define SHARE_POWER 16
#define LEAST_SHARE 0.08

/* Of a neighbour that differs only by noise, at most; the frame's own is 1. Together they get no
 * more than this times the scale. That is enough against flicker, and spares a film its grain. */
#define STILL_WEIGHT 0.6

/* One least-squares fit; see project(). The later ones start from the first one's result, so they
 * give the neighbours less weight. */
struct fit {
    int steps;
    float weight, decay;
};

static const struct fit first_fit = { 3, 0.5F, 1.4F }, later_fit = { 4, 0.25F, 0.5F },
                        colour_fit = { 2, 0.5F, 1.4F };

/* Filters a plane or a stack, and adds `other` unless that is 0. */
static int filter(struct sr_graph *graph, int source, const struct sr_filter filters[2], int other)
{
    const int slices = graph->depths[source];
    return *sr_graph_append(graph, 1, slices,
                            (struct sr_operation){ RESAMPLE, .sources = { source, other },
                                                   .filters = { filters[0], filters[1] },
                                                   .combination = other ? ADD : STORE,
                                                   .slices = slices });
}

/* Blurs with a tent, and keeps every `step`th pixel. */
static struct sized_plane smooth(struct sr_graph *graph, struct sized_plane source, int step,
                                 double radius)
{
    struct sr_filter filters[2];
    for (int i = 0; i < 2; i++) {
        const int size = DIV_UP(source.size[i], step);
        filters[i] = (struct sr_filter){ { source.size[i], size, step, (step - 1) / 2.0 },
                                         SHAPE_TENT,
                                         .width = radius };
        source.size[i] = size;
    }
    source.plane = filter(graph, source.plane, filters, 0);
    return source;
}

static struct sized_plane of_input_size(const struct sr_fusion *fusion, int plane)
{
    return (struct sized_plane){ plane, { fusion->temporal.width, fusion->temporal.height } };
}

static int append(const struct sr_fusion *fusion, int depth, struct sr_operation operation)
{
    operation.temporal = fusion->temporal;
    return *sr_graph_append(fusion->graph, 1, depth, operation);
}

/* Appends an operation that finds motion, and the pooling of its result. */
static int append_motion(const struct sr_fusion *fusion, struct sr_operation operation)
{
    const struct temporal temporal = fusion->temporal;
    const int depth = temporal.neighbours * MOTION_FIELDS;
    /* A block beyond the page stands for the last within it, and a spline reads further. */
    operation.reaches[0] = (struct sr_reach){ MOTION_BLOCK,
                                              1,
                                              (LONGEST_MOTION >> temporal.level) + MOTION_BLOCK + 2,
                                              { temporal.width, temporal.height } };
    return append(fusion, depth,
                  (struct sr_operation){ POOL_MOTION,
                                         .sources = { append(fusion, depth, operation) },
                                         .reaches = { { 1, 1, 1 } } });
}

static int find_motion(struct sr_fusion fusion)
{
    struct sized_plane levels[MOTION_LEVELS];
    levels[0] = smooth(fusion.graph, of_input_size(&fusion, fusion.frames), 1, TRACKING_BLUR);
    for (int level = 1; level < MOTION_LEVELS; level++)
        levels[level] = smooth(fusion.graph, levels[level - 1], 2, PYRAMID_BLUR);
    int motion = 0;
    for (int level = MOTION_LEVELS - 1; level >= 0; level--) {
        fusion.temporal.level = level;
        fusion.temporal.width = levels[level].size[0];
        fusion.temporal.height = levels[level].size[1];
        motion = append_motion(
            &fusion, (struct sr_operation){ TRACK, .sources = { levels[level].plane, motion },
                                            .reaches[1] = { 1, 2, 1 } });
    }
    return motion;
}

static int measure_detail(const struct sr_fusion *fusion, int input)
{
    const int detail = append(
        fusion, 1,
        (struct sr_operation){ MEASURE_DETAIL, .sources = { input }, .reaches = { { 1, 1, 1 } } });
    return smooth(fusion->graph, of_input_size(fusion, detail), 1, DETAIL_BLUR).plane;
}

static struct mapping blocks_along(int size)
{
    const double step = 1.0 / MOTION_BLOCK;
    return sr_axis_mapping(
        (struct sr_axis){ DIV_UP(size, MOTION_BLOCK), size, step, (step - 1) / 2 });
}

/* Judges the samples, or if they are 0 the frames as they stand. */
static int judge(const struct sr_fusion *fusion, int samples)
{
    const struct temporal temporal = fusion->temporal;
    const struct sr_reach block = { MOTION_BLOCK, 1, 1, { temporal.width, temporal.height } };
    const int measures =
        append(fusion, temporal.neighbours * MEASURES,
               (struct sr_operation){ MEASURE_BLOCKS,
                                      .sources = { fusion->frames, fusion->detail, samples },
                                      .reaches = { block, block, block } });
    return append(fusion, temporal.neighbours * VERDICTS,
                  (struct sr_operation){ JUDGE_BLOCKS, .sources = { measures, fusion->motion },
                                         .reaches = { { 1, 1, 1 }, { 1, 1, 1 } } });
}

static struct sr_fusion without_motion(struct sr_graph *graph, const struct sr_layer *layer,
                                       int input, int frames)
{
    const int width = layer->from.width, height = layer->from.height;
    struct sr_fusion fusion = { graph,
                                { blocks_along(width), blocks_along(height), width, height,
                                  .neighbours = layer->neighbours, .centre = layer->centre,
                                  .offset_share = 1 },
                                .frames = frames,
                                .input = input };
    fusion.detail = measure_detail(&fusion, input);
    return fusion;
}

const int *sr_average_frames(struct sr_graph *graph, const struct sr_layer *layer, int inputs[])
{
    static const int none[4];
    const int slices = layer->neighbours + 1;
    if (slices == 1)
        return none;
    struct sr_operation mix = { FIND_LUMA, .slices = slices };
    const double scale = 1 / fmin(layer->axes[0].step, layer->axes[1].step);
    const int *frames = none;
    for (int i = 0; i < graph->channels; i++) {
        frames = sr_graph_append(graph, 1, slices,
                                 (struct sr_operation){ DECODE, .channel = i, .slices = slices });
        struct sr_fusion still = without_motion(graph, layer, inputs[i], *frames);
        still.temporal.weight = (float)(STILL_WEIGHT * fmin(scale / layer->neighbours, 1));
        inputs[i] = append(&still, 1,
                           (struct sr_operation){
                               AVERAGE_NOISE, .sources = { inputs[i], *frames, judge(&still, 0) },
                               .reaches = { { 0 }, { 1, 1, 1 }, { 1, MOTION_BLOCK, 1 } } });
        mix.sources[i] = *frames;
    }
    return graph->channels == 1 ? frames : sr_graph_append(graph, 4, slices, mix);
}

struct sr_fusion sr_fusion_start(struct sr_graph *graph, const struct sr_layer *layer, int input,
                                 int frames)
{
    if (!frames)
        return (struct sr_fusion){ 0 };
    struct sr_fusion fusion = without_motion(graph, layer, input, frames);
    fusion.motion = find_motion(fusion);
    return fusion;
}

static int find_spline(const struct sr_fusion *fusion, struct sized_plane estimate)
{
    struct sr_filter filters[2];
    for (int i = 0; i < 2; i++) {
        const int pixels = of_input_size(fusion, 0).size[i], size = estimate.size[i];
        const double scale = (double)size / pixels;
        filters[i] = (struct sr_filter){ { size, 2 * pixels + 2, scale / 2, -scale / 4 - 0.5 },
                                         SHAPE_SPLINE,
                                         .width = scale };
    }
    return filter(fusion->graph, estimate.plane, filters, 0);
}

static int spline_of_correction(const struct sr_fusion *fusion, int correction)
{
    struct sr_filter filters[2];
    for (int i = 0; i < 2; i++) {
        const int count = 2 * of_input_size(fusion, 0).size[i] + 2;
        filters[i] = (struct sr_filter){ sr_axis_between(count, count), SHAPE_SPLINE_OF_CORRECTION,
                                         2, fusion->widths[i] };
    }
    return filter(fusion->graph, correction, filters, 0);
}

/* Adds a correction to a plane. The input gets its reduction. */
static int correct(const struct sr_fusion *fusion, struct sized_plane plane, int correction,
                   bool is_input)
{
    struct sr_filter filters[2];
    for (int i = 0; i < 2; i++) {
        const int pixels = of_input_size(fusion, 0).size[i];
        const double step = 2.0 * pixels / plane.size[i];
        filters[i] = (struct sr_filter){ { 2 * pixels + 2, plane.size[i], step, (step + 1) / 2 },
                                         is_input ? SHAPE_CUBIC_OF_CORRECTION : SHAPE_LANCZOS,
                                         is_input ? 2 : 2 * fusion->widths[i],
                                         fusion->widths[i] };
    }
    return filter(fusion->graph, correction, filters, plane.plane);
}

/* Only the first samples are judged. The later ones differ from them by less than a verdict could
 * tell. */
static int take_samples(struct sr_fusion *fusion, int spline)
{
    const struct temporal temporal = fusion->temporal;
    const int samples = append(
        fusion, temporal.neighbours,
        (struct sr_operation){
            TAKE_SAMPLES,
            .sources = { fusion->frames, fusion->motion, spline, fusion->detail, fusion->input },
            .reaches = { { 1, 1, LONGEST_MOTION, { temporal.width, temporal.height } },
                         { 1, MOTION_BLOCK, 1 },
                         { 2, 1, 2 } } });
    if (!fusion->verdicts)
        fusion->verdicts = judge(fusion, samples);
    return append(
        fusion, temporal.neighbours,
        (struct sr_operation){ WEIGH_SAMPLES, .sources = { samples, fusion->verdicts },
                               .reaches = { { 1, 1, AGREEMENT_RADIUS }, { 1, MOTION_BLOCK, 1 } } });
}

static int find_correction(struct sr_fusion fusion, int samples, struct fit fit)
{
    fusion.temporal.weight = fit.weight * fusion.share;
    fusion.temporal.decay = fit.decay;
    int correction = 0;
    for (int step = 1; step <= fit.steps; step++) {
        const int change = correction ? spline_of_correction(&fusion, correction) : 0;
        /* From the roots of Chebyshev's polynomial of the fourth kind, which converge fastest. */
        fusion.temporal.step = (float)pow(sin(M_PI * step / (2 * fit.steps + 1)), -2);
        correction = append(&fusion, 1,
                            (struct sr_operation){
                                PROJECT, .sources = { samples, fusion.detail, correction, change },
                                .reaches = { { 1, 2, 1 }, { 1, 2, 1 }, { 0 }, { 1, 1, 4 } } });
    }
    return correction;
}

struct sized_plane sr_fuse(struct sr_fusion *fusion, struct sized_plane estimate, int *input)
{
    if (!fusion->frames)
        return estimate;
    const struct sized_plane own = of_input_size(fusion, 0);
    const double scale =
        fmin((double)estimate.size[0] / own.size[0], (double)estimate.size[1] / own.size[1]);
    if (input && scale < LEAST_EARLY_SCALE)
        return estimate;
    fusion->share =
        input ? 1 : (float)fmin(fmax(pow(scale / FULL_SCALE, SHARE_POWER), LEAST_SHARE), 1);
    for (int i = 0; i < 2; i++)
        fusion->widths[i] =
            (float)fmax(WIDTH_IN_INPUT, (input ? WIDTH_IN_EARLY_ESTIMATE : WIDTH_IN_RESULT) *
                                            own.size[i] / estimate.size[i]);
    const int spline = find_spline(fusion, estimate);
    if (fusion->count > 0)
        fusion->motion = append_motion(
            fusion,
            (struct sr_operation){ RETRACK, .sources = { fusion->frames, fusion->motion, spline },
                                   .reaches[2] = { 2 * MOTION_BLOCK,
                                                   1,
                                                   2 * MOTION_BLOCK + 4,
                                                   { 2 * (own.size[0] + MOTION_BLOCK),
                                                     2 * (own.size[1] + MOTION_BLOCK) } } });
    const int samples = take_samples(fusion, spline);
    const int correction = find_correction(*fusion, samples, fusion->count ? later_fit : first_fit);
    assert(fusion->count < MOST_FUSIONS);
    fusion->corrections[fusion->count++] = correction;
    if (input)
        *input = fusion->input = correct(fusion, of_input_size(fusion, *input), correction, true);
    estimate.plane = correct(fusion, estimate, correction, false);
    return estimate;
}

int sr_fuse_difference(const struct sr_fusion *luma, struct sized_plane result, int difference,
                       int frames)
{
    if (!frames)
        return result.plane;
    struct sr_fusion fusion = { luma->graph,
                                luma->temporal,
                                frames,
                                .detail = measure_detail(luma, difference),
                                .motion = luma->motion,
                                .verdicts = luma->verdicts,
                                .input = difference,
                                .share = luma->share,
                                .widths = { luma->widths[0], luma->widths[1] } };
    fusion.temporal.offset_share = 0;
    struct sr_filter filters[2];
    for (int i = 0; i < 2; i++)
        filters[i] =
            (struct sr_filter){ sr_axis_between(of_input_size(luma, 0).size[i], result.size[i]),
                                SHAPE_SHARP_LANCZOS, .width = 1 };
    const int spline =
        find_spline(&fusion, (struct sized_plane){ filter(fusion.graph, difference, filters, 0),
                                                   { result.size[0], result.size[1] } });
    const int samples = take_samples(&fusion, spline);
    return correct(&fusion, result, find_correction(fusion, samples, colour_fit), false);
}

void sr_widen_bounds(const struct sr_fusion *fusion, int *low, int *high)
{
    for (int i = 0; i < fusion->count && *low; i++) {
        const int *planes = sr_graph_append(
            fusion->graph, 2, 1,
            (struct sr_operation){ WIDEN_BOUNDS, .sources = { *low, *high, fusion->corrections[i] },
                                   .reaches[2] = { 2, 1, 2 } });
        *low = planes[0];
        *high = planes[1];
    }
}

struct grid sr_fusion_grid(const struct device *device, const struct sr_operation *operation,
                           struct area area, struct grid rows)
{
    const int width = area.right - area.left, height = area.bottom - area.top;
    const bool is_gpu = device->schedule == SCHEDULE_GPU;
    switch (operation->kernel) {
    case TRACK:
    case RETRACK:
    case POOL_MOTION:
    case MEASURE_BLOCKS:
    case JUDGE_BLOCKS:
        return row_grid(device, width, height, operation->temporal.neighbours);
    case WEIGH_SAMPLES:
        return row_grid(device, width, DIV_UP(height, STRIP_ROWS), operation->temporal.neighbours);
    case PROJECT:
        return (
            struct grid){ { DIV_UP(width / 2 + 1, is_gpu ? GPU_STRIP_COLUMNS : CPU_STRIP_COLUMNS),
                            DIV_UP(height / 2 + 1, is_gpu ? GPU_STRIP_ROWS : STRIP_ROWS) },
                          { is_gpu ? GPU_GROUP : 1 } };
    default:
        return rows;
    }
}
