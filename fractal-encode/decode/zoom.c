/* zoom.c: evaluates a picture's code on another grid; see zoom_in.cl and zoom_out.cl. */
#include "decoder.h"

#include "fractal-encode/kernels/analysis.h"

/* Launches a kernel over so many columns and rows of each plane. */
#define LAUNCH_ZOOM(name, columns, rows, ...)                                                      \
    LAUNCH(&recon->queue, frac_recon_program(recon, PROGRAM_ZOOM_IN), name,                        \
           row_grid(recon->queue.device, columns, rows, zoomed.planes), ARG(recon->shape),         \
           ARG(zoomed), __VA_ARGS__)

static bool is_finer(struct frac_shape zoomed, struct frac_shape shape)
{
    return zoomed.width > shape.width || zoomed.height > shape.height;
}

/* Brings the zoomed picture to the coded samples' means: from nothing, from itself, or from what
 * the maps have made of it. Motion can bring real detail that passes the coded samples' range, so a
 * predicted picture is trusted, and has wider limits. */
static int correct(struct frac_recon *recon, struct frac_shape zoomed, cl_mem iterate)
{
    const bool is_key = recon->code->host.header.flags & PICTURE_IS_KEY,
               is_repeat = iterate == recon->zoom.picture.memory;
    const int has_maps = is_key && iterate && !is_repeat, slack = is_key ? 0 : 2;
    cl_mem picture = recon->picture.memory, fields = recon->zoom.fields.memory;
    if (LAUNCH_ZOOM("zoom_error", recon->shape.width, recon->shape.height, ARG(picture),
                    ARG(iterate), ARG(fields)) ||
        (!is_repeat &&
         LAUNCH_ZOOM("zoom_limits", DIV_UP(recon->shape.width, 16), recon->shape.height,
                     ARG(picture), ARG(has_maps), ARG(slack), ARG(fields))))
        return -1;
    return LAUNCH_ZOOM("zoom_correct", DIV_UP(zoomed.width, 16), zoomed.height, ARG(fields),
                       ARG(iterate), ARG(has_maps), ARG(recon->zoom.picture.memory));
}

static int iterate(struct frac_recon *recon, struct frac_shape zoomed, cl_mem earlier, cl_mem later)
{
    const struct frac_fade *fades = recon->code->host.header.fades;
    const struct frac_plane plane = plane_of(recon->shape, 0);
    if (LAUNCH_ZOOM("zoom_maps", plane.width / CELL + 1, plane.height / CELL + 1,
                    ARG(recon->code->cells.memory), ARG(recon->centres.memory), ARG(earlier),
                    ARG(later), ARG(fades[EARLIER]), ARG(fades[LATER]),
                    ARG(recon->zoom.mapped.memory)) != 0)
        return -1;
    return correct(recon, zoomed, recon->zoom.mapped.memory);
}

/* A key picture gains an octave with each iteration, from a start that has none beyond its own. The
 * limits take from the means, and a last correction gives most of that back. */
static int zoom_key(struct frac_recon *recon, struct frac_shape zoomed)
{
    if (correct(recon, zoomed, NULL) != 0)
        return -1;
    for (struct frac_shape reached = recon->shape; is_finer(zoomed, reached);) {
        if (iterate(recon, zoomed, recon->zoom.picture.memory, NULL) != 0)
            return -1;
        reached.width *= 2;
        reached.height *= 2;
    }
    return correct(recon, zoomed, recon->zoom.picture.memory);
}

/* A predicted picture moves the zoomed references, so that detail gathers from frame to frame. */
static int zoom_in(struct frac_recon *recon, struct frac_shape zoomed)
{
    enum { FIELDS = 4 };
    const size_t fields = FIELDS * (size_t)picture_samples(recon->shape) + VECTOR_SLACK;
    if (buffer_reserve(&recon->queue, &recon->zoom.mapped,
                       at_depth(zoomed, (size_t)picture_samples(zoomed) + VECTOR_SLACK)) ||
        buffer_reserve(&recon->queue, &recon->zoom.fields,
                       at_depth(zoomed, fields * sizeof(int16_t))))
        return -1;
    return recon->code->host.header.flags & PICTURE_IS_KEY
               ? zoom_key(recon, zoomed)
               : iterate(recon, zoomed, recon->sides[EARLIER].zoomed.memory,
                         recon->sides[LATER].zoomed.memory);
}

/* Replaces the hidden colours that a zoomed sample could take a part of. `picture` is shared. */
static int fill_hidden(struct frac_recon *recon, struct frac_shape zoomed,
                       const struct frac_alpha *alpha)
{
    const struct frac_shape shape = recon->shape;
    const size_t bytes = at_depth(shape, (size_t)picture_samples(shape));
    const int reach =
        4 * MAX(DIV_UP(shape.width, zoomed.width), DIV_UP(shape.height, zoomed.height));
    if (buffer_download(&recon->queue, &recon->picture, bytes) || queue_finish(&recon->queue))
        return -1;
    for (int i = 0; i < shape.planes; i++) {
        const struct frac_plane plane = plane_of(shape, i);
        const struct frac_channel channel = { (uint8_t *)recon->picture.host +
                                                  at_depth(shape, (size_t)plane.start),
                                              shape.depth > 8, 1, (size_t)plane.stride };
        if (frac_fill_hidden(channel, alpha, reach) != 0)
            return -1;
    }
    return buffer_upload(&recon->queue, &recon->picture, bytes);
}

static int share_pictures(struct frac_recon *recon)
{
    const bool failed =
        buffer_reserve_shared(&recon->queue, &recon->picture, recon->picture.size) ||
        buffer_reserve_shared(&recon->queue, &recon->spare, recon->spare.size);
    return failed ? -1 : 0;
}

static int zoom_out_pass(struct frac_recon *recon, struct frac_shape zoomed, int level,
                         int is_second, cl_mem from, cl_mem to)
{
    const int columns = is_second ? zoomed.height : DIV_UP(recon->shape.width, 1 << level);
    return LAUNCH(&recon->queue, frac_recon_program(recon, PROGRAM_ZOOM_OUT), "zoom_out",
                  row_grid(recon->queue.device, is_second ? zoomed.width : zoomed.height,
                           DIV_UP(columns, 16), zoomed.planes),
                  ARG(recon->shape), ARG(zoomed), ARG(level), ARG(is_second), ARG(from), ARG(to));
}

/* `recon` has the picture at that level. */
static int zoom_out(struct frac_recon *recon, struct frac_shape zoomed, int level)
{
    const size_t samples =
        (size_t)zoomed.planes * transposed_plane_samples(recon->shape, zoomed, level);
    const bool failed =
        buffer_reserve(&recon->queue, &recon->zoom.mapped, at_depth(zoomed, samples)) ||
        zoom_out_pass(recon, zoomed, level, false, recon->picture.memory,
                      recon->zoom.mapped.memory) ||
        zoom_out_pass(recon, zoomed, level, true, recon->zoom.mapped.memory,
                      recon->zoom.picture.memory);
    return failed ? -1 : 0;
}

/* A level has no detail within its samples. So the wanted ones must be made of whole
 * samples, or be so much larger that the parts matter little. */
static bool level_serves(int level, int length, int wanted)
{
    return length % (wanted << level) == 0 || wanted <= DIV_UP(length, 1 << 2 * level);
}

static int coarsest_level(struct frac_shape shape, struct frac_shape zoomed)
{
    int level = 2;
    while (level > 0 && !(level_serves(level, shape.width, zoomed.width) &&
                          level_serves(level, shape.height, zoomed.height)))
        level--;
    return level;
}

/* Motion at quarter samples needs detail that a coarse grid lacks, and the errors would add up from
 * frame to frame. So a picture that moves, or is moved, is evaluated at its coded size. */
const struct buffer *frac_zoom_evaluate(struct frac_recon *recon, struct frac_shape zoomed,
                                        bool is_referred_to, const struct frac_alpha *cut_out)
{
    const bool stands_alone = recon->code->host.header.flags & PICTURE_IS_KEY && !is_referred_to;
    const bool is_coded_size =
        zoomed.width == recon->shape.width && zoomed.height == recon->shape.height;
    const int level =
        stands_alone && !is_coded_size && !cut_out ? coarsest_level(recon->shape, zoomed) : 0;
    if (cut_out && !is_coded_size && share_pictures(recon) != 0)
        return NULL;
    if (level ? frac_recon_coarsely(recon, level) : frac_recon_picture(recon))
        return NULL;
    if (is_coded_size)
        return &recon->picture;
    if ((cut_out && fill_hidden(recon, zoomed, cut_out)) ||
        buffer_reserve(&recon->queue, &recon->zoom.picture,
                       at_depth(zoomed, (size_t)picture_samples(zoomed) + VECTOR_SLACK)))
        return NULL;
    const int status =
        is_finer(zoomed, recon->shape) ? zoom_in(recon, zoomed) : zoom_out(recon, zoomed, level);
    return status ? NULL : &recon->zoom.picture;
}
