/* reconstruct.c: turns a picture's code into samples on a device. */
#include "reconstruct.h"

#include "fractal-encode/kernels/analysis.h"

cl_program canvas_program(struct canvas *canvas, enum fractal_program program)
{
    return fractal_program(canvas->queue.device, program, canvas->streams);
}

int canvas_load_programs(struct canvas *canvas, unsigned programs)
{
    for (enum fractal_program program = 0; programs >> program; program++)
        if (programs >> program & 1 && !canvas_program(canvas, program))
            return -1;
    return 0;
}

struct grid canvas_grid(const struct canvas *canvas)
{
    const struct shape shape = canvas->shape;
    return square_grid(canvas->queue.device, plane_of(shape, 0), shape.planes);
}

size_t packed_bytes(struct shape shape, struct packing packing)
{
    const size_t first = (size_t)shape.width * shape.height;
    const struct plane other = plane_of(shape, 1);
    if (packing.channels)
        return first * packing.channels;
    return first + (size_t)(shape.planes - 1) * other.visible_width * other.visible_height;
}

size_t pyramid_bytes(struct shape shape)
{
    return (size_t)feature_pitch(picture_samples(shape));
}

int canvas_shape(struct canvas *canvas, struct shape shape)
{
    struct queue *queue = &canvas->queue;
    const size_t samples = (size_t)picture_samples(shape);
    if (buffer_reserve(queue, &canvas->picture, samples + VECTOR_SLACK) ||
        buffer_reserve(queue, &canvas->spare, samples + VECTOR_SLACK) ||
        buffer_reserve(queue, &canvas->halves[0], samples / 4) ||
        buffer_reserve(queue, &canvas->halves[1], samples / 4) ||
        buffer_reserve(queue, &canvas->centres, samples / 16 * sizeof(int16_t)))
        return -1;
    canvas->shape = shape;
    return 0;
}

void canvas_release(struct canvas *canvas)
{
    struct buffer *const buffers[] = { &canvas->picture,           &canvas->spare,
                                       &canvas->halves[0],         &canvas->halves[1],
                                       &canvas->reference,         &canvas->centres,
                                       &canvas->reference_pyramid, &canvas->packed };
    for (size_t i = 0; i < ARRAY_LEN(buffers); i++)
        buffer_release(&canvas->queue, buffers[i]);
}

/* A kernel has written to `spare`. */
static int take_spare(struct canvas *canvas, int status)
{
    const struct buffer filtered = canvas->spare;
    canvas->spare = canvas->picture;
    canvas->picture = filtered;
    return status;
}

static int apply_maps(struct canvas *canvas, cl_mem domains, cl_mem picture, cl_mem halved)
{
    cl_mem reference =
        canvas->sheet->code.head.flags & PICTURE_IS_KEY ? NULL : canvas->reference.memory;
    return LAUNCH_ON_SQUARES(canvas, PROGRAM_PAINT, "paint", ARG(canvas->sheet->cells.memory),
                             ARG(domains), ARG(reference), ARG(picture), ARG(halved),
                             ARG(canvas->centres.memory));
}

static int deblock(struct canvas *canvas, int level, cl_mem picture, cl_mem halved)
{
    return LAUNCH_ON_SQUARES(canvas, PROGRAM_PAINT, "deblock", ARG(level),
                             ARG(canvas->sheet->cells.memory),
                             ARG(canvas->sheet->code.head.steps.deblock),
                             ARG(canvas->picture.memory), ARG(picture), ARG(halved));
}

static int deblock_result(struct canvas *canvas, int level)
{
    return canvas->sheet->code.head.steps.deblock
               ? take_spare(canvas, deblock(canvas, level, canvas->spare.memory, NULL))
               : 0;
}

/* The last round is deblocked, since its blocks' edges would show in every domain. */
int canvas_paint(struct canvas *canvas)
{
    const struct picture_head *head = &canvas->sheet->code.head;
    cl_mem domains = head->flags & PICTURE_IS_KEY ? NULL : canvas->reference_pyramid.memory;
    for (int round = 1; round <= head->rounds; round++) {
        cl_mem halved = canvas->halves[round % 2].memory;
        if (round == head->rounds && head->steps.deblock
                ? apply_maps(canvas, domains, canvas->picture.memory, NULL) ||
                      deblock(canvas, 0, NULL, halved)
                : apply_maps(canvas, domains, NULL, halved))
            return -1;
        domains = halved;
    }
    if (apply_maps(canvas, domains, canvas->picture.memory, NULL) != 0)
        return -1;
    return deblock_result(canvas, 0);
}

int canvas_add_residual(struct canvas *canvas)
{
    const int step = canvas->sheet->code.head.steps.residual;
    if (!step)
        return 0;
    return LAUNCH_ON_SQUARES(canvas, PROGRAM_PAINT, "add_residual",
                             ARG(canvas->sheet->coded.memory), ARG(canvas->sheet->levels.memory),
                             ARG(step), ARG(canvas->picture.memory));
}

int canvas_smooth(struct canvas *canvas)
{
    const struct picture_head *head = &canvas->sheet->code.head;
    const int is_key = head->flags & PICTURE_IS_KEY;
    if (!head->steps.residual || !head->steps.smooth)
        return 0;
    return take_spare(
        canvas, LAUNCH_ON_SQUARES(canvas, PROGRAM_PAINT, "smooth", ARG(canvas->sheet->coded.memory),
                                  ARG(is_key), ARG(head->steps.smooth), ARG(canvas->picture.memory),
                                  ARG(canvas->spare.memory)));
}

static int apply_maps_coarsely(struct canvas *canvas, int level, cl_mem domains)
{
    if (level == 1)
        return apply_maps(canvas, domains, NULL, canvas->spare.memory);
    return LAUNCH_ON_SQUARES(canvas, PROGRAM_COARSE, "paint_cells",
                             ARG(canvas->sheet->cells.memory), ARG(domains),
                             ARG(canvas->spare.memory));
}

/* Each round adds an octave of detail, and level 2 has one less. Smoothing is left out: it hardly
 * changes means. */
int canvas_paint_coarsely(struct canvas *canvas, int level)
{
    const struct sheet *sheet = canvas->sheet;
    const struct picture_head *head = &sheet->code.head;
    for (int round = 0; round <= head->rounds + 1 - level; round++)
        if (take_spare(canvas,
                       apply_maps_coarsely(canvas, level, round ? canvas->picture.memory : NULL)))
            return -1;
    if (deblock_result(canvas, level) != 0)
        return -1;
    if (!head->steps.residual)
        return 0;
    return LAUNCH_ON_SQUARES(canvas, PROGRAM_COARSE, "add_coarse_residual", ARG(level),
                             ARG(sheet->coded.memory), ARG(sheet->levels.memory),
                             ARG(head->steps.residual), ARG(canvas->picture.memory));
}

int canvas_keep(struct canvas *canvas)
{
    const struct shape shape = canvas->shape;
    struct grid grid = canvas_grid(canvas);
    grid.groups[0] += 2 * MARGIN / SQUARE;
    grid.groups[1] += 2 * MARGIN / SQUARE;
    if (buffer_reserve(&canvas->queue, &canvas->reference,
                       (size_t)plane_of(shape, shape.planes).reference_start) ||
        buffer_reserve(&canvas->queue, &canvas->reference_pyramid, pyramid_bytes(shape)))
        return -1;
    return LAUNCH(&canvas->queue, canvas_program(canvas, PROGRAM_KEEP), "interpolate", grid,
                  ARG(shape), ARG(canvas->picture.memory), ARG(canvas->reference.memory),
                  ARG(canvas->reference_pyramid.memory));
}
