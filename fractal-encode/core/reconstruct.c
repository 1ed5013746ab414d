/* reconstruct.c: turns a picture's code into samples on a device. */
#include "reconstruct.h"

#include "fractal-encode/kernels/analysis.h"

static size_t cell_bytes(struct frac_shape shape)
{
    return (size_t)picture_samples(shape) / (CELL * CELL) * sizeof(struct frac_cell);
}

static size_t cell_count(struct frac_shape shape)
{
    return (size_t)picture_samples(shape) / (CELL * CELL);
}

int frac_code_reserve(struct queue *queue, struct frac_device_code *code, struct frac_shape shape)
{
    if (buffer_reserve_shared(queue, &code->cells, cell_bytes(shape)) ||
        buffer_reserve_shared(queue, &code->coded, (size_t)coded_bytes(shape)) ||
        buffer_reserve_shared(queue, &code->levels,
                              cell_count(shape) * sizeof(int16_t[CELL][CELL])))
        return -1;
    code->host.shape = shape;
    code->host.cells = code->cells.host;
    code->host.coded = code->coded.host;
    code->host.levels = code->levels.host;
    return 0;
}

size_t frac_code_bytes(struct frac_shape shape)
{
    return cell_bytes(shape) + (size_t)coded_bytes(shape) +
           cell_count(shape) * sizeof(int16_t[CELL][CELL]);
}

int frac_code_transfer(struct queue *queue, const struct frac_device_code *code,
                       int (*transfer)(struct queue *, const struct buffer *, size_t))
{
    const struct frac_shape shape = code->host.shape;
    const size_t cells = code->host.header.steps.residual ? cell_count(shape) : 0;
    const bool failed = transfer(queue, &code->cells, cell_bytes(shape)) ||
                        transfer(queue, &code->coded, cells ? (size_t)coded_bytes(shape) : 0) ||
                        transfer(queue, &code->levels, cells * sizeof(int16_t[CELL][CELL]));
    return failed ? -1 : 0;
}

void frac_code_release(struct queue *queue, struct frac_device_code *code)
{
    buffer_release(queue, &code->cells);
    buffer_release(queue, &code->coded);
    buffer_release(queue, &code->levels);
}

struct grid frac_recon_grid(const struct frac_recon *recon)
{
    const struct frac_shape shape = recon->shape;
    return square_grid(recon->queue.device, plane_of(shape, 0), shape.planes);
}

size_t frac_packed_bytes(struct frac_shape shape, struct frac_packing packing)
{
    const size_t first = at_depth(shape, (size_t)shape.width * shape.height);
    const struct frac_plane other = plane_of(shape, 1);
    if (packing.channels)
        return first * packing.channels;
    return first +
           at_depth(shape, (size_t)(shape.planes - 1) * other.visible_width * other.visible_height);
}

size_t frac_pyramid_bytes(struct frac_shape shape)
{
    return at_depth(shape, (size_t)feature_pitch(picture_samples(shape)));
}

int frac_recon_reserve(struct frac_recon *recon, struct frac_shape shape)
{
    struct queue *queue = &recon->queue;
    const size_t bytes = at_depth(shape, (size_t)picture_samples(shape));
    if (buffer_reserve(queue, &recon->picture, bytes + at_depth(shape, VECTOR_SLACK)) ||
        buffer_reserve(queue, &recon->spare, bytes + at_depth(shape, VECTOR_SLACK)) ||
        buffer_reserve(queue, &recon->halves[0], bytes / 4) ||
        buffer_reserve(queue, &recon->halves[1], bytes / 4) ||
        buffer_reserve(queue, &recon->centres, bytes / 16 * sizeof(int16_t)))
        return -1;
    recon->shape = shape;
    return 0;
}

void frac_recon_release(struct frac_recon *recon)
{
    struct buffer *const buffers[] = { &recon->picture,      &recon->spare,
                                       &recon->halves[0],    &recon->halves[1],
                                       &recon->centres,      &recon->packed,
                                       &recon->zoom.picture, &recon->zoom.mapped,
                                       &recon->zoom.fields };
    for (size_t i = 0; i < ARRAY_LEN(buffers); i++)
        buffer_release(&recon->queue, buffers[i]);
    frac_recon_release_references(recon);
}

/* A kernel has written to `spare`. */
static int swap_spare(struct frac_recon *recon, int status)
{
    const struct buffer filtered = recon->spare;
    recon->spare = recon->picture;
    recon->picture = filtered;
    return status;
}

static int apply_maps(struct frac_recon *recon, int mode, cl_mem domains, cl_mem picture,
                      cl_mem halved)
{
    return LAUNCH_ON_SQUARES(recon, PROGRAM_RECONSTRUCT, "predict", ARG(recon->code->cells.memory),
                             ARG(mode), ARG(domains), ARG(recon->sides[EARLIER].phases.memory),
                             ARG(recon->sides[LATER].phases.memory), ARG(picture), ARG(halved),
                             ARG(recon->centres.memory));
}

static int deblock(struct frac_recon *recon, int level, cl_mem picture, cl_mem halved)
{
    cl_mem coded = is_staged(&recon->code->host) ? recon->code->coded.memory : NULL;
    return LAUNCH_ON_SQUARES(recon, PROGRAM_RECONSTRUCT, "deblock", ARG(level),
                             ARG(recon->code->cells.memory), ARG(coded),
                             ARG(recon->code->host.header.steps.deblock),
                             ARG(recon->picture.memory), ARG(picture), ARG(halved));
}

static int deblock_result(struct frac_recon *recon, int level)
{
    return recon->code->host.header.steps.deblock
               ? swap_spare(recon, deblock(recon, level, recon->spare.memory, NULL))
               : 0;
}

/* The last iteration is deblocked, since its blocks' edges would show in every domain. */
static int predict(struct frac_recon *recon)
{
    const struct frac_picture_header *header = &recon->code->host.header;
    cl_mem domains = recon->sides[EARLIER].pyramid.memory;
    for (int iteration = 1; iteration <= header->iterations; iteration++) {
        cl_mem halved = recon->halves[iteration % 2].memory;
        if (iteration == header->iterations && header->steps.deblock
                ? apply_maps(recon, ALL_MODES, domains, recon->picture.memory, NULL) ||
                      deblock(recon, 0, NULL, halved)
                : apply_maps(recon, ALL_MODES, domains, NULL, halved))
            return -1;
        domains = halved;
    }
    if (apply_maps(recon, ALL_MODES, domains, recon->picture.memory, NULL) != 0)
        return -1;
    return deblock_result(recon, 0);
}

/* Only the mapped blocks change, so the others are in both halves from the start. */
static int iterate_maps(struct frac_recon *recon)
{
    const struct buffer *halves = recon->halves;
    if (LAUNCH_ON_SQUARES(recon, PROGRAM_RECONSTRUCT, "halve", ARG(recon->picture.memory),
                          ARG(halves[0].memory), ARG(halves[1].memory)))
        return -1;
    for (int left = recon->code->host.header.iterations - 1; left >= 0; left--)
        if (apply_maps(recon, MODE_FRACTAL, halves[left % 2].memory,
                       left ? NULL : recon->picture.memory,
                       left ? halves[1 - left % 2].memory : NULL))
            return -1;
    return 0;
}

static int add_residual(void *context, int mode)
{
    struct frac_recon *recon = context;
    const struct frac_device_code *code = recon->code;
    return LAUNCH_ON_SQUARES(recon, PROGRAM_RECONSTRUCT, "add_residual", ARG(code->cells.memory),
                             ARG(mode), ARG(code->coded.memory), ARG(code->levels.memory),
                             ARG(code->host.header.steps.residual), ARG(recon->picture.memory));
}

static int smooth(struct frac_recon *recon, cl_mem source)
{
    const struct frac_picture_header *header = &recon->code->host.header;
    const int is_key = header->flags & PICTURE_IS_KEY;
    if (!header->steps.smooth)
        return 0;
    if (recon->shape.version > 1)
        return swap_spare(recon,
                          LAUNCH_ON_SQUARES(recon, PROGRAM_RECONSTRUCT, "restore",
                                            ARG(recon->code->coded.memory), ARG(is_key),
                                            ARG(header->steps.smooth), ARG(source),
                                            ARG(recon->picture.memory), ARG(recon->spare.memory)));
    return swap_spare(recon,
                      LAUNCH_ON_SQUARES(recon, PROGRAM_RECONSTRUCT, "smooth",
                                        ARG(recon->code->coded.memory), ARG(is_key),
                                        ARG(header->steps.smooth), ARG(recon->picture.memory),
                                        ARG(recon->spare.memory)));
}

int frac_recon_picture_with(struct frac_recon *recon, int (*add)(void *context, int mode),
                            void *context, cl_mem source)
{
    const struct frac_code *code = &recon->code->host;
    if (!code->header.steps.residual)
        return predict(recon);
    if (!is_staged(code))
        return predict(recon) || add(context, ALL_MODES) || smooth(recon, source) ? -1 : 0;
    const bool failed = apply_maps(recon, ALL_MODES, NULL, recon->picture.memory, NULL) ||
                        add(context, MODE_FLAT) || iterate_maps(recon) ||
                        add(context, MODE_FRACTAL) || deblock_result(recon, 0) ||
                        smooth(recon, source);
    return failed ? -1 : 0;
}

int frac_recon_picture(struct frac_recon *recon)
{
    return frac_recon_picture_with(recon, add_residual, recon, NULL);
}

static int apply_maps_coarsely(struct frac_recon *recon, int level, int mode, cl_mem domains)
{
    cl_mem to = recon->spare.memory;
    return swap_spare(recon, level == 1
                                 ? apply_maps(recon, mode, domains, NULL, to)
                                 : LAUNCH_ON_SQUARES(recon, PROGRAM_ZOOM_OUT, "predict_cells",
                                                     ARG(recon->code->cells.memory), ARG(mode),
                                                     ARG(domains), ARG(to)));
}

/* To `picture`, and to `twin` unless that is NULL. */
static int add_coarse_residual(struct frac_recon *recon, int level, int mode, cl_mem twin)
{
    const struct frac_device_code *code = recon->code;
    return LAUNCH_ON_SQUARES(recon, PROGRAM_ZOOM_OUT, "add_coarse_residual", ARG(level),
                             ARG(code->cells.memory), ARG(mode), ARG(code->coded.memory),
                             ARG(code->levels.memory), ARG(code->host.header.steps.residual),
                             ARG(recon->picture.memory), ARG(twin));
}

/* Each iteration adds an octave of detail, and level 2 has one less. Smoothing is left out: it
 * hardly changes means. As in iterate_maps(), flat blocks that stay are in both buffers. */
int frac_recon_coarsely(struct frac_recon *recon, int level)
{
    const struct frac_code *code = &recon->code->host;
    const int mode = is_staged(code) ? MODE_FRACTAL : ALL_MODES;
    if (apply_maps_coarsely(recon, level, ALL_MODES, NULL) ||
        (is_staged(code) && (apply_maps_coarsely(recon, level, ALL_MODES, NULL) ||
                             add_coarse_residual(recon, level, MODE_FLAT, recon->spare.memory))))
        return -1;
    for (int iteration = level; iteration <= code->header.iterations; iteration++)
        if (apply_maps_coarsely(recon, level, mode, recon->picture.memory))
            return -1;
    if (!is_staged(code) && deblock_result(recon, level) != 0)
        return -1;
    if (code->header.steps.residual && add_coarse_residual(recon, level, mode, NULL) != 0)
        return -1;
    return is_staged(code) ? deblock_result(recon, level) : 0;
}
