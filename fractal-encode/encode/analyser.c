/* analyser.c: finds the code of one picture after another, on one device.
 *
 *     unpack -> [track -> weigh] -> describe -> search -> decide -> paint -> quantise
 *
 * A key picture takes its domains from itself; a predicted one from the decoded reference. */
#include "analyser.h"

#include <limits.h>
#include <string.h>

static size_t square_count(struct shape shape)
{
    return (size_t)picture_samples(shape) / (SQUARE * SQUARE);
}

int analyser_prepare(struct analyser *analyser, struct shape shape, struct packing packing,
                     enum preset preset, double prune)
{
    struct canvas *canvas = &analyser->canvas;
    struct queue *queue = &canvas->queue;
    const size_t nodes = square_count(shape) * NODES, pyramid = pyramid_bytes(shape);
    analyser->packing = packing;
    analyser->preset = preset;
    analyser->prune = prune;
    canvas->streams = queue->device->has_channels && preset == PRESET_PAPER;
    if (canvas_shape(canvas, shape) ||
        buffer_reserve_shared(queue, &canvas->packed, packed_bytes(shape, packing)) ||
        buffer_reserve(queue, &analyser->source, (size_t)picture_samples(shape)) ||
        buffer_reserve_shared(queue, &analyser->errors, square_count(shape) * sizeof(int)))
        return -1;
    if (preset == PRESET_PAPER) {
        const bool failed = buffer_reserve_shared(queue, &analyser->pyramid, pyramid) ||
                            buffer_reserve_shared(queue, &canvas->reference_pyramid, pyramid);
        return failed ? -1 : 0;
    }
    const bool failed =
        buffer_reserve(queue, &analyser->pyramid, pyramid) ||
        buffer_reserve(queue, &analyser->nodes, nodes * sizeof(struct node)) ||
        buffer_reserve(queue, &analyser->matches, nodes * POOLS * sizeof(struct match)) ||
        buffer_reserve(queue, &analyser->features, pyramid * FEATURE_WORDS * sizeof(int));
    return failed ? -1 : 0;
}

static unsigned programs_for(enum preset preset, enum picture_role role)
{
    const bool is_paper = preset == PRESET_PAPER, is_video = role != ROLE_STILL;
    return 1U << PROGRAM_SOURCE | 1U << PROGRAM_PAINT |
           1U << (is_paper ? PROGRAM_PAPER : PROGRAM_SEARCH) | is_video << PROGRAM_KEEP |
           (is_video && !is_paper) << PROGRAM_MOTION;
}

int analyser_load(struct analyser *analyser, enum picture_role role)
{
    struct canvas *canvas = &analyser->canvas;
    analyser->has_field = role == ROLE_PREDICTED && analyser->role == ROLE_PREDICTED;
    analyser->has_key_entries &= role == ROLE_PREDICTED;
    analyser->role = role;
    analyser->is_prepared = false;
    analyser->searched_above = INT_MAX;
    if (canvas_load_programs(canvas, programs_for(analyser->preset, role)) ||
        buffer_upload(&canvas->queue, &canvas->packed,
                      packed_bytes(canvas->shape, analyser->packing)))
        return -1;
    return LAUNCH_ON_SQUARES(canvas, PROGRAM_SOURCE, "unpack", ARG(analyser->packing),
                             ARG(canvas->packed.memory), ARG(analyser->source.memory),
                             ARG(analyser->pyramid.memory), ARG(analyser->nodes.memory));
}

static const struct buffer *domain_pyramid(const struct analyser *analyser)
{
    return analyser->role == ROLE_PREDICTED ? &analyser->canvas.reference_pyramid
                                            : &analyser->pyramid;
}

static int find_motion(struct analyser *analyser, const struct recipe *recipe)
{
    struct canvas *canvas = &analyser->canvas;
    struct queue *queue = &canvas->queue;
    const struct plane plane = plane_of(canvas->shape, 0);
    const struct buffer before = analyser->fields[0];
    analyser->fields[0] = analyser->fields[1];
    analyser->fields[1] = before;
    cl_mem earlier = analyser->has_field ? before.memory : NULL;
    struct buffer *field = &analyser->fields[0];
    if (buffer_reserve(queue, field,
                       (size_t)plane.stride * plane.rows / (TRACKED * TRACKED) *
                           sizeof(cl_short2)) ||
        LAUNCH(queue, canvas_program(canvas, PROGRAM_MOTION), "track",
               square_grid(queue->device, plane, 1), ARG(canvas->shape),
               ARG(analyser->source.memory), ARG(analyser->pyramid.memory),
               ARG(canvas->reference.memory), ARG(canvas->reference_pyramid.memory), ARG(earlier),
               ARG(recipe->motion), ARG(field->memory)))
        return -1;
    return LAUNCH_ON_SQUARES(canvas, PROGRAM_MOTION, "weigh", ARG(analyser->source.memory),
                             ARG(canvas->reference.memory), ARG(field->memory),
                             ARG(recipe->motion.offers), ARG(recipe->prices.bit),
                             ARG(analyser->nodes.memory));
}

static int prepare_search(struct analyser *analyser, const struct recipe *recipe)
{
    struct canvas *canvas = &analyser->canvas;
    const struct shape shape = canvas->shape;
    const struct plane plane = plane_of(shape, 0);
    if (analyser->role == ROLE_PREDICTED && find_motion(analyser, recipe) != 0)
        return -1;
    for (int size = 0; size < SIZES; size++) {
        const struct grid grid =
            row_grid(canvas->queue.device, domain_count(plane.width, size, size),
                     domain_count(plane.height, size, size), shape.planes);
        if (recipe->effort.pools >> POOLS * size & 15 &&
            LAUNCH(&canvas->queue, canvas_program(canvas, PROGRAM_SEARCH), "describe", grid,
                   ARG(shape), ARG(domain_pyramid(analyser)->memory), ARG(size),
                   ARG(analyser->features.memory)))
            return -1;
    }
    return 0;
}

/* A finer quality wants maps for more nodes; only those are searched. */
static int search_further(struct analyser *analyser, const struct recipe *recipe)
{
    struct canvas *canvas = &analyser->canvas;
    const int least = recipe->prices.least_error, most = analyser->searched_above;
    if (least >= most || !recipe->effort.pools)
        return 0;
    analyser->searched_above = least;
    struct grid grid = canvas_grid(canvas);
    if (canvas->queue.device->schedule == SCHEDULE_GPU)
        grid.groups[2] *= NODES;
    return LAUNCH(&canvas->queue, canvas_program(canvas, PROGRAM_SEARCH), "search", grid,
                  ARG(canvas->shape), ARG(analyser->source.memory), ARG(analyser->pyramid.memory),
                  ARG(domain_pyramid(analyser)->memory), ARG(analyser->features.memory),
                  ARG(analyser->nodes.memory), ARG(recipe->effort), ARG(recipe->head.steps.scale),
                  ARG(least), ARG(most), ARG(analyser->matches.memory));
}

static int code_by_quadtree(struct analyser *analyser, const struct recipe *recipe)
{
    struct canvas *canvas = &analyser->canvas;
    const int is_key = analyser->role != ROLE_PREDICTED;
    if ((!analyser->is_prepared && prepare_search(analyser, recipe)) ||
        search_further(analyser, recipe) ||
        LAUNCH_ON_SQUARES(canvas, PROGRAM_SEARCH, "decide", ARG(analyser->nodes.memory),
                          ARG(analyser->matches.memory), ARG(recipe->effort.pools),
                          ARG(recipe->head.steps), ARG(recipe->prices), ARG(is_key),
                          ARG(canvas->sheet->cells.memory)) ||
        canvas_paint(canvas))
        return -1;
    return LAUNCH_ON_SQUARES(canvas, PROGRAM_SEARCH, "quantise", ARG(analyser->source.memory),
                             ARG(canvas->picture.memory), ARG(recipe->head.steps.residual),
                             ARG(recipe->prices.rounding), ARG(canvas->sheet->coded.memory),
                             ARG(canvas->sheet->levels.memory));
}

static int code_as_paper(struct analyser *analyser, const struct recipe *recipe)
{
    struct canvas *canvas = &analyser->canvas;
    const struct buffer *pyramid = domain_pyramid(analyser);
    if (!analyser->is_prepared && !analyser->has_key_entries &&
        codebook_prune(&analyser->codebook, canvas, pyramid, analyser->prune) != 0)
        return -1;
    analyser->has_key_entries = analyser->role == ROLE_PREDICTED;
    if (codebook_search(&analyser->codebook, canvas, &analyser->source, pyramid, recipe->tolerance))
        return -1;
    return canvas_paint(canvas);
}

static void add_up_errors(uint64_t sums[MOST_PLANES], const int *errors, struct shape shape)
{
    memset(sums, 0, MOST_PLANES * sizeof *sums);
    for (int i = 0, square = 0; i < shape.planes; i++)
        for (const int end = plane_of(shape, i + 1).start / (SQUARE * SQUARE); square < end;
             square++)
            sums[i] += (uint64_t)errors[square];
}

int analyser_try(struct analyser *analyser, struct attempt *attempt, double quality)
{
    struct canvas *canvas = &analyser->canvas;
    struct queue *queue = &canvas->queue;
    const struct recipe recipe = recipe_for(analyser->preset, analyser->role, quality);
    attempt->sheet.code.head = recipe.head;
    canvas->sheet = &attempt->sheet;
    if (sheet_shape(queue, &attempt->sheet, canvas->shape) ||
        (analyser->preset == PRESET_PAPER ? code_as_paper : code_by_quadtree)(analyser, &recipe) ||
        canvas_smooth(canvas) ||
        LAUNCH_ON_SQUARES(canvas, PROGRAM_SOURCE, "compare", ARG(analyser->packing),
                          ARG(canvas->packed.memory), ARG(canvas->picture.memory),
                          ARG(analyser->errors.memory)) ||
        sheet_move(queue, &attempt->sheet, buffer_download) ||
        buffer_download(queue, &analyser->errors, square_count(canvas->shape) * sizeof(int)) ||
        queue_finish(queue))
        return -1;
    analyser->is_prepared = true;
    add_up_errors(attempt->errors, analyser->errors.host, canvas->shape);
    return 0;
}

int analyser_accept(struct analyser *analyser)
{
    struct canvas *canvas = &analyser->canvas;
    return canvas->sheet->code.head.flags & PICTURE_IS_KEPT ? canvas_keep(canvas) : 0;
}

void analyser_release(struct analyser *analyser)
{
    struct buffer *const buffers[] = {
        &analyser->source,          &analyser->pyramid, &analyser->nodes,
        &analyser->features,        &analyser->matches, &analyser->fields[0],
        &analyser->fields[1],       &analyser->errors,  &analyser->codebook.entries,
        &analyser->codebook.scratch
    };
    for (size_t i = 0; i < ARRAY_LEN(buffers); i++)
        buffer_release(&analyser->canvas.queue, buffers[i]);
    canvas_release(&analyser->canvas);
}
