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

/* `iterate` may be NULL. */
static int correct(struct frac_recon *recon, struct frac_shape zoomed, cl_mem iterate)
{
    if (LAUNCH_ZOOM("zoom_error", recon->shape.width, recon->shape.height,
                    ARG(recon->picture.memory), ARG(iterate),
                    ARG(recon->zoom.corrections.memory)) != 0)
        return -1;
    return LAUNCH_ZOOM("zoom_correct", DIV_UP(zoomed.width, 16), zoomed.height,
                       ARG(recon->zoom.corrections.memory), ARG(iterate),
                       ARG(recon->zoom.picture.memory));
}

static int iterate(struct frac_recon *recon, struct frac_shape zoomed, cl_mem from)
{
    const struct frac_plane plane = plane_of(recon->shape, 0);
    if (LAUNCH_ZOOM("zoom_maps", plane.width / CELL + 1, plane.height / CELL + 1,
                    ARG(recon->code->cells.memory), ARG(recon->centres.memory), ARG(from),
                    ARG(recon->zoom.mapped.memory)) != 0)
        return -1;
    return correct(recon, zoomed, recon->zoom.mapped.memory);
}

/* A key picture gains an octave with each iteration, from a start that has none beyond its own. */
static int zoom_key(struct frac_recon *recon, struct frac_shape zoomed)
{
    int status = correct(recon, zoomed, NULL);
    for (struct frac_shape reached = recon->shape; status == 0 && is_finer(zoomed, reached);) {
        status = iterate(recon, zoomed, recon->zoom.picture.memory);
        reached.width *= 2;
        reached.height *= 2;
    }
    return status;
}

static int zoom_in(struct frac_recon *recon, struct frac_shape zoomed)
{
    const size_t samples = (size_t)picture_samples(recon->shape) + VECTOR_SLACK;
    if (buffer_reserve(&recon->queue, &recon->zoom.mapped,
                       at_depth(zoomed, (size_t)picture_samples(zoomed) + VECTOR_SLACK)) ||
        buffer_reserve(&recon->queue, &recon->zoom.corrections,
                       at_depth(zoomed, samples * sizeof(int16_t))))
        return -1;
    return recon->code->host.header.flags & PICTURE_IS_KEY
               ? zoom_key(recon, zoomed)
               : iterate(recon, zoomed, recon->zoom.reference.memory);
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
                                        bool is_referred_to)
{
    const bool stands_alone = recon->code->host.header.flags & PICTURE_IS_KEY && !is_referred_to;
    const bool is_coded_size =
        zoomed.width == recon->shape.width && zoomed.height == recon->shape.height;
    const int level = stands_alone && !is_coded_size ? coarsest_level(recon->shape, zoomed) : 0;
    if (level ? frac_recon_coarsely(recon, level)
              : frac_recon_predict(recon) || frac_recon_add_residual(recon) ||
                    frac_recon_smooth(recon))
        return NULL;
    if (is_coded_size)
        return &recon->picture;
    if (buffer_reserve(&recon->queue, &recon->zoom.picture,
                       at_depth(zoomed, (size_t)picture_samples(zoomed) + VECTOR_SLACK)))
        return NULL;
    if (!is_finer(zoomed, recon->shape))
        return zoom_out(recon, zoomed, level) ? NULL : &recon->zoom.picture;
    if (zoom_in(recon, zoomed) != 0)
        return NULL;
    if (!is_referred_to)
        return &recon->zoom.picture;
    const struct buffer latest = recon->zoom.picture;
    recon->zoom.picture = recon->zoom.reference;
    recon->zoom.reference = latest;
    return &recon->zoom.reference;
}
