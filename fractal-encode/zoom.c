/* zoom.c: evaluates a picture's code on another grid; zoom.cl has the method. */
#include "zoom.h"

#include "analysis.h"

/* Launches a kernel over so many columns and rows of each plane. */
#define LAUNCH_ZOOM(name, columns, rows, ...)                                                      \
    LAUNCH(&canvas->queue, canvas_program(canvas, PROGRAM_ZOOM), name,                             \
           row_grid(canvas->queue.device, columns, rows, zoomed.planes), ARG(canvas->shape),       \
           ARG(zoomed), __VA_ARGS__)

static bool is_finer(struct shape zoomed, struct shape shape)
{
    return zoomed.width > shape.width || zoomed.height > shape.height;
}

static int make_room(struct zoom *zoom, struct canvas *canvas, struct shape zoomed)
{
    struct queue *queue = &canvas->queue;
    const size_t samples = (size_t)picture_samples(canvas->shape);
    const size_t zoomed_samples = (size_t)picture_samples(zoomed) + VECTOR_SLACK;
    if (buffer_reserve(queue, &zoom->picture, zoomed_samples) != 0)
        return -1;
    const bool failed =
        is_finer(zoomed, canvas->shape) &&
        (buffer_reserve(queue, &zoom->mapped, zoomed_samples) ||
         buffer_reserve(queue, &zoom->misses, (samples + VECTOR_SLACK) * sizeof(int16_t)));
    return failed ? -1 : 0;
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

const struct buffer *zoom_evaluate(struct zoom *zoom, struct canvas *canvas, struct shape zoomed,
                                   bool is_referred_to)
{
    const unsigned flags = canvas->sheet->code.head.flags;
    if (canvas_paint(canvas) || canvas_add_residual(canvas) || canvas_smooth(canvas))
        return NULL;
    if (zoomed.width == canvas->shape.width && zoomed.height == canvas->shape.height)
        return &canvas->picture;
    if (make_room(zoom, canvas, zoomed) != 0)
        return NULL;
    if (!is_finer(zoomed, canvas->shape))
        return LAUNCH_ZOOM("zoom_out", zoomed.width, zoomed.height, ARG(canvas->picture.memory),
                           ARG(zoom->picture.memory))
                   ? NULL
                   : &zoom->picture;
    if (flags & PICTURE_IS_KEY ? zoom_key(zoom, canvas, zoomed)
                               : iterate(zoom, canvas, zoomed, zoom->reference.memory))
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
