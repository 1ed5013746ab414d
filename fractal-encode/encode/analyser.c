/* analyser.c: finds the code of one picture after another, on one device.
 *
 *     a key picture:    unpack -> find_features -> search -> decide_key -> predict -> quantise
 *     a predicted one:  unpack -> search_motion -> decide_motion -> decide -> predict -> quantise
 */
#include "analyser.h"

#include <limits.h>
#include <string.h>

static size_t square_count(struct frac_shape shape)
{
    return (size_t)picture_samples(shape) / (SQUARE * SQUARE);
}

int frac_analyser_prepare(struct frac_analyser *analyser, struct frac_shape shape,
                          struct frac_packing packing, const struct frac_encode_params *params)
{
    struct frac_recon *recon = &analyser->recon;
    struct queue *queue = &recon->queue;
    const size_t nodes = square_count(shape) * NODES, pyramid = frac_pyramid_bytes(shape);
    analyser->packing = packing;
    analyser->params = params;
    recon->streams = queue->device->has_channels && params->preset == PRESET_PAPER;
    if (frac_recon_reserve(recon, shape) ||
        buffer_reserve_shared(queue, &recon->packed, frac_packed_bytes(shape, packing)) ||
        buffer_reserve(queue, &analyser->source, at_depth(shape, (size_t)picture_samples(shape))) ||
        buffer_reserve_shared(queue, &analyser->errors, square_count(shape) * sizeof(int64_t)))
        return -1;
    if (params->preset == PRESET_PAPER) {
        const bool failed = buffer_reserve_shared(queue, &analyser->pyramid, pyramid) ||
                            buffer_reserve_shared(queue, &recon->references->pyramid, pyramid);
        return failed ? -1 : 0;
    }
    const bool failed =
        buffer_reserve(queue, &analyser->pyramid, pyramid) ||
        buffer_reserve(queue, &analyser->nodes,
                       at_depth(shape, nodes * sizeof(struct tree_node))) ||
        buffer_reserve(queue, &analyser->matches, nodes * POOLS * sizeof(struct domain_match)) ||
        buffer_reserve(queue, &analyser->features,
                       (size_t)feature_pitch(picture_samples(shape)) * sizeof(int[FEATURE_WORDS]));
    return failed ? -1 : 0;
}

size_t frac_analyser_shared_bytes(struct frac_shape shape, struct frac_packing packing, int codes)
{
    return frac_packed_bytes(shape, packing) + square_count(shape) * sizeof(int64_t) +
           (size_t)codes * frac_code_bytes(shape) + (size_t)(2 + 3 * codes) * STOCK_UNIT;
}

int frac_analyser_load_programs(struct frac_analyser *analyser, enum frac_picture_type type)
{
    const bool is_paper = analyser->params->preset == PRESET_PAPER, is_video = type != TYPE_STILL;
    return frac_recon_load_programs(&analyser->recon,
                                    1U << PROGRAM_UNPACK | 1U << PROGRAM_RECONSTRUCT |
                                        1U << (is_paper ? PROGRAM_PAPER : PROGRAM_ANALYSE) |
                                        is_video << PROGRAM_REFERENCE |
                                        (is_video && !is_paper) << PROGRAM_MOTION);
}

int frac_analyser_load(struct frac_analyser *analyser, const struct frac_picture_plan *plan)
{
    const enum frac_picture_type type = plan->type;
    struct frac_recon *recon = &analyser->recon;
    analyser->has_key_entries &= type == TYPE_PREDICTED;
    analyser->plan = *plan;
    analyser->is_prepared = false;
    analyser->searched_above = INT_MAX;
    if (frac_analyser_load_programs(analyser, type) ||
        buffer_upload(&recon->queue, &recon->packed,
                      frac_packed_bytes(recon->shape, analyser->packing)))
        return -1;
    return LAUNCH_ON_SQUARES(recon, PROGRAM_UNPACK, "unpack", ARG(analyser->packing),
                             ARG(recon->packed.memory), ARG(analyser->source.memory),
                             ARG(analyser->pyramid.memory), ARG(analyser->nodes.memory));
}

static int find_motion(struct frac_analyser *analyser, const struct frac_picture_params *params)
{
    struct frac_recon *recon = &analyser->recon;
    struct queue *queue = &recon->queue;
    const struct frac_plane plane = plane_of(recon->shape, 0);
    const struct frac_reference *sides = recon->sides;
    const size_t units = (size_t)plane.stride * plane.rows / (UNIT * UNIT);
    cl_program program = frac_recon_program(recon, PROGRAM_MOTION);
    struct grid grid = square_grid(queue->device, plane, sides[LATER].phases.memory ? 2 : 1);
    if (buffer_reserve(queue, &analyser->found, units / 4 * sizeof(cl_short2[2])) ||
        buffer_reserve(queue, &analyser->field, units * sizeof(struct frac_cell)) ||
        LAUNCH(queue, program, "search_motion", grid, ARG(recon->shape),
               ARG(analyser->source.memory), ARG(analyser->pyramid.memory),
               ARG(sides[EARLIER].phases.memory), ARG(sides[EARLIER].pyramid.memory),
               ARG(sides[LATER].phases.memory), ARG(sides[LATER].pyramid.memory),
               ARG(params->motion), ARG(analyser->found.memory)))
        return -1;
    grid.groups[0] = DIV_UP(grid.groups[0], (size_t)params->motion.period);
    grid.groups[2] = 1;
    for (int visit = 0; visit < params->motion.visits; visit++)
        if (LAUNCH(queue, program, "decide_motion", grid, ARG(recon->shape),
                   ARG(analyser->source.memory), ARG(sides[EARLIER].phases.memory),
                   ARG(sides[LATER].phases.memory), ARG(analyser->found.memory),
                   ARG(params->motion), ARG(params->rd.lambda), ARG(visit),
                   ARG(analyser->field.memory), ARG(analyser->nodes.memory)))
            return -1;
    return 0;
}

static int prepare_search(struct frac_analyser *analyser, const struct frac_picture_params *params)
{
    struct frac_recon *recon = &analyser->recon;
    const struct frac_shape shape = recon->shape;
    const struct frac_plane plane = plane_of(shape, 0);
    for (int size = 0; size < SIZES; size++) {
        const struct grid grid =
            row_grid(recon->queue.device, domain_count(plane.width, size, size),
                     domain_count(plane.height, size, size), shape.planes);
        if (params->effort.pools >> POOLS * size & 15 &&
            LAUNCH(&recon->queue, frac_recon_program(recon, PROGRAM_ANALYSE), "find_features", grid,
                   ARG(shape), ARG(analyser->pyramid.memory), ARG(size),
                   ARG(analyser->features.memory)))
            return -1;
    }
    return 0;
}

/* A higher quality needs maps for more nodes; only those are searched. */
static int search_further(struct frac_analyser *analyser, const struct frac_picture_params *params)
{
    struct frac_recon *recon = &analyser->recon;
    const int least = params->rd.search_threshold, most = analyser->searched_above;
    if (least >= most)
        return 0;
    analyser->searched_above = least;
    struct grid grid = frac_recon_grid(recon);
    if (recon->queue.device->schedule == SCHEDULE_GPU)
        grid.groups[2] *= NODES;
    return LAUNCH(&recon->queue, frac_recon_program(recon, PROGRAM_ANALYSE), "search", grid,
                  ARG(recon->shape), ARG(analyser->source.memory), ARG(analyser->pyramid.memory),
                  ARG(analyser->pyramid.memory), ARG(analyser->features.memory),
                  ARG(analyser->nodes.memory), ARG(params->effort), ARG(params->header.steps.scale),
                  ARG(least), ARG(most), ARG(analyser->matches.memory));
}

static int decide_planes(struct frac_analyser *analyser, const struct frac_picture_params *params,
                         int first, int count)
{
    struct frac_recon *recon = &analyser->recon;
    return LAUNCH(&recon->queue, frac_recon_program(recon, PROGRAM_ANALYSE), "decide",
                  square_grid(recon->queue.device, plane_of(recon->shape, first), count),
                  ARG(recon->shape), ARG(analyser->nodes.memory), ARG(params->header.steps),
                  ARG(params->rd), ARG(first), ARG(recon->code->cells.memory));
}

static int decide_key(struct frac_analyser *analyser, const struct frac_picture_params *params)
{
    struct frac_recon *recon = &analyser->recon;
    if ((!analyser->is_prepared && prepare_search(analyser, params)) ||
        search_further(analyser, params))
        return -1;
    return LAUNCH_ON_SQUARES(recon, PROGRAM_ANALYSE, "decide_key", ARG(analyser->source.memory),
                             ARG(analyser->pyramid.memory), ARG(analyser->nodes.memory),
                             ARG(analyser->matches.memory), ARG(params->effort.pools),
                             ARG(params->header.steps), ARG(params->rd),
                             ARG(recon->code->cells.memory));
}

/* The later planes move as the first does, so they wait for it. */
static int decide_predicted(struct frac_analyser *analyser,
                            const struct frac_picture_params *params)
{
    struct frac_recon *recon = &analyser->recon;
    const int rest = recon->shape.planes - 1;
    const bool failed =
        (!analyser->is_prepared && find_motion(analyser, params)) ||
        decide_planes(analyser, params, 0, 1) ||
        (rest &&
         (LAUNCH(&recon->queue, frac_recon_program(recon, PROGRAM_MOTION), "follow_motion",
                 square_grid(recon->queue.device, plane_of(recon->shape, 1), rest),
                 ARG(recon->shape), ARG(analyser->source.memory),
                 ARG(recon->sides[EARLIER].phases.memory), ARG(recon->sides[LATER].phases.memory),
                 ARG(recon->code->cells.memory), ARG(analyser->nodes.memory)) ||
          decide_planes(analyser, params, 1, rest)));
    return failed ? -1 : 0;
}

struct quantiser {
    struct frac_analyser *analyser;
    const struct frac_picture_params *params;
};

static int quantise(void *context, int mode)
{
    struct frac_analyser *analyser = ((struct quantiser *)context)->analyser;
    const struct frac_picture_params *params = ((struct quantiser *)context)->params;
    struct frac_recon *recon = &analyser->recon;
    return LAUNCH_ON_SQUARES(recon, PROGRAM_ANALYSE, "quantise", ARG(recon->code->cells.memory),
                             ARG(mode), ARG(analyser->source.memory), ARG(recon->picture.memory),
                             ARG(params->header.steps.residual), ARG(params->rd),
                             ARG(recon->code->coded.memory), ARG(recon->code->levels.memory));
}

static int code_by_quadtree(struct frac_analyser *analyser,
                            const struct frac_picture_params *params)
{
    struct frac_recon *recon = &analyser->recon;
    if ((analyser->plan.type == TYPE_PREDICTED ? decide_predicted : decide_key)(analyser, params))
        return -1;
    return frac_recon_picture_with(recon, quantise, &(struct quantiser){ analyser, params },
                                   analyser->source.memory);
}

static int code_as_paper(struct frac_analyser *analyser, const struct frac_picture_params *params)
{
    struct frac_recon *recon = &analyser->recon;
    const struct buffer *pyramid =
        analyser->plan.type == TYPE_PREDICTED ? &recon->sides[EARLIER].pyramid : &analyser->pyramid;
    if (!analyser->is_prepared && !analyser->has_key_entries &&
        frac_codebook_prune(analyser, pyramid) != 0)
        return -1;
    analyser->has_key_entries = analyser->plan.type == TYPE_PREDICTED;
    if (frac_codebook_search(analyser, pyramid->memory, params->tolerance))
        return -1;
    return frac_recon_picture(recon);
}

static void add_up_errors(uint64_t sums[MOST_PLANES], const int64_t *errors,
                          struct frac_shape shape)
{
    memset(sums, 0, MOST_PLANES * sizeof *sums);
    for (int i = 0, square = 0; i < shape.planes; i++)
        for (const int end = plane_of(shape, i + 1).start / (SQUARE * SQUARE); square < end;
             square++)
            sums[i] += (uint64_t)errors[square];
}

int frac_analyse(struct frac_analyser *analyser, double quality, struct frac_device_code *code,
                 uint64_t errors[MOST_PLANES])
{
    struct frac_recon *recon = &analyser->recon;
    struct queue *queue = &recon->queue;
    const struct frac_picture_params params =
        frac_picture_params(analyser->params->preset, &analyser->plan, quality,
                            recon->shape.depth > 8 ? analyser->unit : 0);
    code->host.header = params.header;
    recon->code = code;
    if (frac_code_reserve(queue, code, recon->shape) ||
        frac_recon_choose_references(recon, &params.header) ||
        (analyser->params->preset == PRESET_PAPER ? code_as_paper : code_by_quadtree)(analyser,
                                                                                      &params) ||
        LAUNCH_ON_SQUARES(recon, PROGRAM_UNPACK, "compare", ARG(analyser->packing),
                          ARG(recon->packed.memory), ARG(recon->picture.memory),
                          ARG(analyser->errors.memory)) ||
        frac_code_transfer(queue, code, buffer_download) ||
        buffer_download(queue, &analyser->errors, square_count(recon->shape) * sizeof(int64_t)) ||
        queue_finish(queue))
        return -1;
    analyser->is_prepared = true;
    add_up_errors(errors, analyser->errors.host, recon->shape);
    return 0;
}

void frac_analyser_release(struct frac_analyser *analyser)
{
    struct buffer *const buffers[] = { &analyser->source,   &analyser->pyramid, &analyser->nodes,
                                       &analyser->features, &analyser->matches, &analyser->found,
                                       &analyser->field,    &analyser->errors,  &analyser->entries,
                                       &analyser->scratch };
    for (size_t i = 0; i < ARRAY_LEN(buffers); i++)
        buffer_release(&analyser->recon.queue, buffers[i]);
    frac_recon_release(&analyser->recon);
}
