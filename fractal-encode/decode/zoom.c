/* zoom.c: evaluates a picture's code on another grid; zoom.cl and coarse.cl have the methods. */
#include "zoom.h"

#include "fractal-encode/kernels/analysis.h"

/* Launches a kernel over so many columns and rows of each plane. */
#define LAUNCH_ZOOM(name, columns, rows, ...)                                                      \
    LAUNCH(&canvas->queue, canvas_program(canvas, PROGRAM_ZOOM), name,                             \
           row_grid(canvas->queue.device, columns, rows, zoomed.planes), ARG(canvas->shape),       \
           ARG(zoomed), __VA_ARGS__)

static bool is_finer(struct shape zoomed, struct shape shape)
{
    return zoomed.width > shape.width || zoomed.height > shape.height;
}

/* `iterate` may be NULL. */
static int correct(struct zoom *zoom, struct canvas *canvas, struct shape zoomed, cl_mem iterate)
{
    if (LAUNCH_ZOOM("zoom_miss", canvas->shape.width, canvas->shape.height,
                    ARG(canvas->picture.memory), ARG(iterate), ARG(zoom->misses.memory)) != 0)
        return -1;
    return LAUNCH_ZOOM("zoom_correct", DIV_UP(zoomed.width, 16), zoomed.height,
                       ARG(zoom->misses.memory), ARG(iterate), ARG(zoom->picture.memory));
}

static int iterate(struct zoom *zoom, struct canvas *canvas, struct shape zoomed, cl_mem from)
{
    const struct plane plane = plane_of(canvas->shape, 0);
    if (LAUNCH_ZOOM("zoom_maps", plane.width / CELL + 1, plane.height / CELL + 1,
                    ARG(canvas->sheet->cells.memory), ARG(canvas->centres.memory), ARG(from),
                    ARG(zoom->mapped.memory)) != 0)
        return -1;
    return correct(zoom, canvas, zoomed, zoom->mapped.memory);
}

/* A key picture gains an octave with each round, from a start that has none beyond its own. */
static int zoom_key(struct zoom *zoom, struct canvas *canvas, struct shape zoomed)
{
    int status = correct(zoom, canvas, zoomed, NULL);
    for (struct shape reached = canvas->shape; status == 0 && is_finer(zoomed, reached);) {
        status = iterate(zoom, canvas, zoomed, zoom->picture.memory);
        reached.width *= 2;
        reached.height *= 2;
    }
    return status;
}

static int zoom_in(struct zoom *zoom, struct canvas *canvas, struct shape zoomed)
{
    const size_t samples = (size_t)picture_samples(canvas->shape) + VECTOR_SLACK;
    if (buffer_reserve(&canvas->queue, &zoom->mapped,
                       (size_t)picture_samples(zoomed) + VECTOR_SLACK) ||
        buffer_reserve(&canvas->queue, &zoom->misses, samples * sizeof(int16_t)))
        return -1;
    return canvas->sheet->code.head.flags & PICTURE_IS_KEY
               ? zoom_key(zoom, canvas, zoomed)
               : iterate(zoom, canvas, zoomed, zoom->reference.memory);
}

static int zoom_out_pass(struct canvas *canvas, struct shape zoomed, int level, int is_second,
                         cl_mem from, cl_mem to)
{
    const int columns = is_second ? zoomed.height : DIV_UP(canvas->shape.width, 1 << level);
    return LAUNCH(&canvas->queue, canvas_program(canvas, PROGRAM_COARSE), "zoom_out",
                  row_grid(canvas->queue.device, is_second ? zoomed.width : zoomed.height,
                           DIV_UP(columns, 16), zoomed.planes),
                  ARG(canvas->shape), ARG(zoomed), ARG(level), ARG(is_second), ARG(from), ARG(to));
}

/* The canvas has the picture at that level. */
static int zoom_out(struct zoom *zoom, struct canvas *canvas, struct shape zoomed, int level)
{
    const size_t samples =
        (size_t)zoomed.planes * turned_plane_samples(canvas->shape, zoomed, level);
    const bool failed =
        buffer_reserve(&canvas->queue, &zoom->mapped, samples) ||
        zoom_out_pass(canvas, zoomed, level, false, canvas->picture.memory, zoom->mapped.memory) ||
        zoom_out_pass(canvas, zoomed, level, true, zoom->mapped.memory, zoom->picture.memory);
    return failed ? -1 : 0;
}

/* A level does not know what lies within its samples. So the wanted ones must be made of whole
 * samples, or be so much larger that the parts matter little. */
static bool level_serves(int level, int length, int wanted)
{
    return length % (wanted << level) == 0 || wanted <= DIV_UP(length, 1 << 2 * level);
}

static int coarsest_level(struct shape shape, struct shape zoomed)
{
    int level = 2;
    while (level > 0 && !(level_serves(level, shape.width, zoomed.width) &&
                          level_serves(level, shape.height, zoomed.height)))
        level--;
    return level;
}

/* Motion at quarter samples needs detail that a coarse grid lacks, and the errors would add up from
 * frame to frame. So a picture that moves, or is moved, is evaluated at its coded size. */
const struct buffer *zoom_evaluate(struct zoom *zoom, struct canvas *canvas, struct shape zoomed,
                                   bool is_referred_to)
{
    const bool stands_alone = canvas->sheet->code.head.flags & PICTURE_IS_KEY && !is_referred_to;
    const bool is_coded_size =
        zoomed.width == canvas->shape.width && zoomed.height == canvas->shape.height;
    const int level = stands_alone && !is_coded_size ? coarsest_level(canvas->shape, zoomed) : 0;
    if (level ? canvas_paint_coarsely(canvas, level)
              : canvas_paint(canvas) || canvas_add_residual(canvas) || canvas_smooth(canvas))
        return NULL;
    if (is_coded_size)
        return &canvas->picture;
    if (buffer_reserve(&canvas->queue, &zoom->picture,
                       (size_t)picture_samples(zoomed) + VECTOR_SLACK))
        return NULL;
    if (!is_finer(zoomed, canvas->shape))
        return zoom_out(zoom, canvas, zoomed, level) ? NULL : &zoom->picture;
    if (zoom_in(zoom, canvas, zoomed) != 0)
        return NULL;
    if (!is_referred_to)
        return &zoom->picture;
    const struct buffer kept = zoom->picture;
    zoom->picture = zoom->reference;
    zoom->reference = kept;
    return &zoom->reference;
}

void zoom_release(struct zoom *zoom, struct queue *queue)
{
    buffer_release(queue, &zoom->picture);
    buffer_release(queue, &zoom->mapped);
    buffer_release(queue, &zoom->reference);
    buffer_release(queue, &zoom->misses);
}
