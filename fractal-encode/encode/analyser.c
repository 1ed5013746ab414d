/* analyser.c: finds the code of one picture after another, on one device.
 *
 *     unpack -> [search_motion -> decide_motion] -> find_features -> search -> decide
 *            -> predict -> quantise
 *
 * A key picture takes its domains from itself; a predicted one from the decoded reference. */
#include "analyser.h"

#include "contrast.h"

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
                            buffer_reserve_shared(queue, &recon->reference_pyramid, pyramid);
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

static unsigned programs_for(enum preset preset, enum frac_picture_type type)
{
    const bool is_paper = preset == PRESET_PAPER, is_video = type != TYPE_STILL;
    return 1U << PROGRAM_UNPACK | 1U << PROGRAM_RECONSTRUCT |
           1U << (is_paper ? PROGRAM_PAPER : PROGRAM_ANALYSE) | is_video << PROGRAM_REFERENCE |
           (is_video && !is_paper) << PROGRAM_MOTION;
}

int frac_analyser_load(struct frac_analyser *analyser, enum frac_picture_type type)
{
    struct frac_recon *recon = &analyser->recon;
    analyser->has_field = type == TYPE_PREDICTED && analyser->type == TYPE_PREDICTED;
    analyser->has_key_entries &= type == TYPE_PREDICTED;
    analyser->type = type;
    analyser->is_prepared = false;
    analyser->searched_above = INT_MAX;
    if (type == TYPE_KEY && recon->shape.depth > 8 &&
        (analyser->unit = frac_frame_unit(recon->shape, analyser->params, recon->packed.host)) < 0)
        return -1;
    if (frac_recon_load_programs(recon, programs_for(analyser->params->preset, type)) ||
        buffer_upload(&recon->queue, &recon->packed,
                      frac_packed_bytes(recon->shape, analyser->packing)))
        return -1;
    return LAUNCH_ON_SQUARES(recon, PROGRAM_UNPACK, "unpack", ARG(analyser->packing),
                             ARG(recon->packed.memory), ARG(analyser->source.memory),
                             ARG(analyser->pyramid.memory), ARG(analyser->nodes.memory));
}

static const struct buffer *domain_pyramid(const struct frac_analyser *analyser)
{
    return analyser->type == TYPE_PREDICTED ? &analyser->recon.reference_pyramid
                                            : &analyser->pyramid;
}

static int find_motion(struct frac_analyser *analyser, const struct frac_picture_params *params)
{
    struct frac_recon *recon = &analyser->recon;
    struct queue *queue = &recon->queue;
    const struct frac_plane plane = plane_of(recon->shape, 0);
    const struct buffer before = analyser->fields[0];
    analyser->fields[0] = analyser->fields[1];
    analyser->fields[1] = before;
    cl_mem earlier = analyser->has_field ? before.memory : NULL;
    struct buffer *field = &analyser->fields[0];
    if (buffer_reserve(queue, field,
                       (size_t)plane.stride * plane.rows / (MOTION_BLOCK * MOTION_BLOCK) *
                           sizeof(cl_short2)) ||
        LAUNCH(queue, frac_recon_program(recon, PROGRAM_MOTION), "search_motion",
               square_grid(queue->device, plane, 1), ARG(recon->shape),
               ARG(analyser->source.memory), ARG(analyser->pyramid.memory),
               ARG(recon->reference.memory), ARG(recon->reference_pyramid.memory), ARG(earlier),
               ARG(params->motion), ARG(field->memory)))
        return -1;
    return LAUNCH_ON_SQUARES(recon, PROGRAM_MOTION, "decide_motion", ARG(analyser->source.memory),
                             ARG(recon->reference.memory), ARG(field->memory),
                             ARG(params->motion.candidates), ARG(params->rd.lambda),
                             ARG(analyser->nodes.memory));
}

static int prepare_search(struct frac_analyser *analyser, const struct frac_picture_params *params)
{
    struct frac_recon *recon = &analyser->recon;
    const struct frac_shape shape = recon->shape;
    const struct frac_plane plane = plane_of(shape, 0);
    if (analyser->type == TYPE_PREDICTED && find_motion(analyser, params) != 0)
        return -1;
    for (int size = 0; size < SIZES; size++) {
        const struct grid grid =
            row_grid(recon->queue.device, domain_count(plane.width, size, size),
                     domain_count(plane.height, size, size), shape.planes);
        if (params->effort.pools >> POOLS * size & 15 &&
            LAUNCH(&recon->queue, frac_recon_program(recon, PROGRAM_ANALYSE), "find_features", grid,
                   ARG(shape), ARG(domain_pyramid(analyser)->memory), ARG(size),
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
    if (least >= most || !params->effort.pools)
        return 0;
    analyser->searched_above = least;
    struct grid grid = frac_recon_grid(recon);
    if (recon->queue.device->schedule == SCHEDULE_GPU)
        grid.groups[2] *= NODES;
    return LAUNCH(&recon->queue, frac_recon_program(recon, PROGRAM_ANALYSE), "search", grid,
                  ARG(recon->shape), ARG(analyser->source.memory), ARG(analyser->pyramid.memory),
                  ARG(domain_pyramid(analyser)->memory), ARG(analyser->features.memory),
                  ARG(analyser->nodes.memory), ARG(params->effort), ARG(params->header.steps.scale),
                  ARG(least), ARG(most), ARG(analyser->matches.memory));
}

static int code_by_quadtree(struct frac_analyser *analyser,
                            const struct frac_picture_params *params)
{
    struct frac_recon *recon = &analyser->recon;
    const int is_key = analyser->type != TYPE_PREDICTED;
    if ((!analyser->is_prepared && prepare_search(analyser, params)) ||
        search_further(analyser, params) ||
        LAUNCH_ON_SQUARES(recon, PROGRAM_ANALYSE, "decide", ARG(analyser->nodes.memory),
                          ARG(analyser->matches.memory), ARG(params->effort.pools),
                          ARG(params->header.steps), ARG(params->rd), ARG(is_key),
                          ARG(recon->code->cells.memory)) ||
        frac_recon_predict(recon))
        return -1;
    return LAUNCH_ON_SQUARES(recon, PROGRAM_ANALYSE, "quantise", ARG(analyser->source.memory),
                             ARG(recon->picture.memory), ARG(params->header.steps.residual),
                             ARG(params->rd.rounding), ARG(recon->code->coded.memory),
                             ARG(recon->code->levels.memory));
}

static int code_as_paper(struct frac_analyser *analyser, const struct frac_picture_params *params)
{
    struct frac_recon *recon = &analyser->recon;
    const struct buffer *pyramid = domain_pyramid(analyser);
    if (!analyser->is_prepared && !analyser->has_key_entries &&
        frac_codebook_prune(analyser, pyramid) != 0)
        return -1;
    analyser->has_key_entries = analyser->type == TYPE_PREDICTED;
    if (frac_codebook_search(analyser, pyramid->memory, params->tolerance))
        return -1;
    return frac_recon_predict(recon);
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
        frac_picture_params(analyser->params->preset, analyser->type, quality,
                            recon->shape.depth > 8 ? analyser->unit : 0);
    code->host.header = params.header;
    recon->code = code;
    if (frac_code_reserve(queue, code, recon->shape) ||
        (analyser->params->preset == PRESET_PAPER ? code_as_paper : code_by_quadtree)(analyser,
                                                                                      &params) ||
        frac_recon_smooth(recon) ||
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

int frac_analyser_accept(struct frac_analyser *analyser)
{
    struct frac_recon *recon = &analyser->recon;
    return recon->code->host.header.flags & PICTURE_IS_REFERENCE
               ? frac_recon_update_reference(recon)
               : 0;
}

void frac_analyser_release(struct frac_analyser *analyser)
{
    struct buffer *const buffers[] = { &analyser->source,    &analyser->pyramid,
                                       &analyser->nodes,     &analyser->features,
                                       &analyser->matches,   &analyser->fields[0],
                                       &analyser->fields[1], &analyser->errors,
                                       &analyser->entries,   &analyser->scratch };
    for (size_t i = 0; i < ARRAY_LEN(buffers); i++)
        buffer_release(&analyser->recon.queue, buffers[i]);
    frac_recon_release(&analyser->recon);
}
