/* frac-forge.c: .frac files that no encoder would write.
 *
 * frac-forge SEED OUTPUT        a valid video of random blocks, steps and levels, over all that
 *                               the format allows; deep if SEED is odd
 * frac-forge SEED INPUT OUTPUT  a copy with a few bytes changed, and its checksums made right */
#include "base/report.h"
#include "base/util.h"
#include "cli/output.h"
#include "fractal-encode/format/model_sets.h"
#include "fractal-encode/format/source_format.h"
#include "fractal-encode/format/syntax.h"
#include "image/reader.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FRAMES = 10, GROUP = 8 };

static unsigned short seed[3];

static int pick(int least, int most)
{
    return least + (int)(nrand48(seed) % MAX(most - least + 1, 1));
}

/* Mostly small, but now and then up to the limit. */
static int pick_size(int usual, int most)
{
    return pick(1, pick(0, 19) ? usual : most);
}

static int pick_signed(int usual, int most)
{
    return (2 * pick(0, 1) - 1) * pick_size(usual, most);
}

static void forge_map(struct frac_cell *cell, const struct frac_picture_header *header,
                      struct frac_plane plane, int x, int y)
{
    const int size = size_of(*cell), pool = pick(0, POOLS - 1);
    struct pool_axis across = pool_window(pool, size, x, plane.width),
                     down = pool_window(pool, size, y, plane.height);
    if (header->flags & PICTURE_USES_GRID) {
        across = (struct pool_axis){ 0, domain_count(plane.width, size, 2 + size), CELL << size };
        down = (struct pool_axis){ 0, domain_count(plane.height, size, 2 + size), CELL << size };
    } else if (pool != POOL_OWN) {
        cell->kind |= (uint8_t)(16 * pick(0, ISOMETRIES - 1));
    }
    cell->x = (short)((across.first + pick(0, across.count - 1)) * across.step);
    cell->y = (short)((down.first + pick(0, down.count - 1)) * down.step);
    cell->scale = (int8_t)(header->steps.scale *
                           pick_signed(16 / header->steps.scale, MOST_SCALE / header->steps.scale));
}

/* Often that of the block before, or of one before that, so that blocks share it. */
static struct frac_cell forge_motion(bool is_between)
{
    static struct frac_vector pairs[12][2];
    static int sides, pair;
    pair = pick(0, 2) ? pair : pick(0, ARRAY_LEN(pairs) - 1);
    struct frac_vector *vectors = pairs[pair];
    for (int side = EARLIER; side <= LATER && pick(0, 1); side++) {
        const int most = side ? LONGEST_LATER_VECTOR : LONGEST_VECTOR;
        vectors[side].x = pick_signed(pick_size(4, 200), most);
        vectors[side].y = pick(0, 3) ? pick_signed(pick_size(4, 200), most) : 0;
        sides = pick(EARLIER, BOTH_SIDES);
    }
    return moving_cell(is_between ? sides : EARLIER, vectors[EARLIER], vectors[LATER]);
}

static void forge_block(const struct frac_code *code, struct frac_plane plane, int x, int y,
                        int size)
{
    const int side = CELL << size;
    if (size > 0 && pick(0, 2)) {
        for (int i = 0; i < 4; i++)
            forge_block(code, plane, x + i % 2 * side / 2, y + i / 2 * side / 2, size - 1);
        return;
    }
    int mode = pick(0, code->header.flags & PICTURE_IS_KEY ? 1 : 3);
    mode = mode == MODE_FRACTAL && MIN(plane.width, plane.height) < 2 * side
               ? MODE_FLAT
               : MIN(mode, MODE_MOTION);
    struct frac_cell cell = { .kind = (uint8_t)(4 * mode + size) };
    const int step = mean_step(code->header.steps, size);
    if (mode != MODE_MOTION)
        cell.mean = (uint16_t)mean_at(pick(0, DIV_UP(16 * most_pixel(code->shape.depth), step)),
                                      step, code->shape.depth);
    if (mode == MODE_FRACTAL)
        forge_map(&cell, &code->header, plane, x, y);
    if (mode == MODE_MOTION && plane.start == 0) {
        cell = forge_motion(code->header.flags & PICTURE_IS_BETWEEN);
        cell.kind |= (uint8_t)size;
    }
    for (int i = 0; i < 1 << 2 * size; i++)
        code->cells[cell_index(plane, x + (i >> size) * CELL, y + i % (1 << size) * CELL)] = cell;
}

static void forge_units(const struct frac_code *code, struct frac_plane plane, int x, int y,
                        int size)
{
    const int side = CELL << size;
    if (is_staged(code) ? size > size_of(code->cells[cell_index(plane, x, y)])
                        : size > 0 && pick(0, 1)) {
        for (int i = 0; i < 4; i++)
            forge_units(code, plane, x + i % 2 * side / 2, y + i / 2 * side / 2, size - 1);
        return;
    }
    const int unit = x < plane.width && y < plane.height && pick(0, 1) ? unit_of(size) : 0;
    const int sparsity = pick(0, side * side / 2), sure = pick(0, side * side - 1);
    for (int i = 0; i < side * side; i++) {
        code->coded[cell_index(plane, x + i / side, y + i % side)] = (uint8_t)unit;
        code->levels[level_index(plane, x, y) + i / side * SQUARE + i % side] =
            (int16_t)(i != sure && pick(0, sparsity) ? 0
                                                     : pick_signed(3, pick_size(40, MOST_LEVEL)));
    }
}

/* The steps are those of the picture before, unless it is to have new ones. */
static void forge_code(struct frac_code *code, unsigned flags, bool has_new_steps)
{
    const struct frac_steps before = code->header.steps;
    code->header = (struct frac_picture_header){
        .flags = flags, .iterations = flags & PICTURE_IS_KEY ? pick_size(4, MOST_ITERATIONS) : 0
    };
    struct frac_steps *steps = &code->header.steps;
    const int more = code->shape.depth - 8, least = least_mean_step(code->shape.depth) - 1;
    steps->mean = least + pick_size(300 << more, (MOST_STEP << more) - least);
    steps->scale = pick(1, 8);
    steps->residual = pick(0, 4) ? pick_size(200 << more, MOST_STEP << more) : 0;
    steps->deblock = pick(0, 4) ? pick(1, MOST_LIMIT << more) : 0;
    steps->smooth = pick(0, 4) ? pick(1, MOST_LIMIT << more) : 0;
    *steps = has_new_steps ? *steps : before;
    for (int i = 0; i < code->shape.planes; i++) {
        for (int side = EARLIER; side <= LATER && pick(0, 1); side++) {
            code->header.fades[side].contrast_change[i] = pick_size(100, MOST_CONTRAST + 1) - 65;
            code->header.fades[side].offset[i] = pick_signed(30 << more, 8 << code->shape.depth);
        }
        const struct frac_plane plane = plane_of(code->shape, i);
        for (int y = 0; y < plane.rows; y += SQUARE)
            for (int x = 0; x < plane.stride; x += SQUARE) {
                forge_block(code, plane, x, y, SIZES - 1);
                forge_units(code, plane, x, y, SIZES - 1);
            }
    }
    for (int i = 0; i < picture_samples(code->shape) / (SQUARE * SQUARE); i++)
        code->coded[strength_index(code->shape, i)] = (uint8_t)pick(0, STRENGTHS - 1);
}

static void forge_frames(struct bytes *records, struct frac_code *code,
                         struct frac_model_sets *sets)
{
    struct bytes body = { 0 };
    struct frac_order order = { 0 };
    for (unsigned frame = 0, grid = 0; frame < FRAMES; frame++) {
        const bool is_key = frame % GROUP == 0;
        const int end = order.held      ? (int)order.places[order.held - 1]
                        : frame < GROUP ? GROUP
                                        : FRAMES;
        const int ahead =
            is_key || order.held == MOST_HELD ? 0 : pick(0, end - (int)order.shown - 1);
        grid = !is_key ? grid : pick(0, 3) ? 0 : PICTURE_USES_GRID;
        forge_code(code,
                   grid |
                       (is_key       ? PICTURE_IS_KEY
                        : pick(0, 2) ? 0
                                     : PICTURE_FADES) |
                       (is_key || ahead || pick(0, 2) ? PICTURE_IS_REFERENCE : 0) |
                       (order.held ? PICTURE_IS_BETWEEN : 0),
                   is_key || pick(0, 1));
        code->header.ahead = ahead;
        code->header.model_set = is_key ? 0 : pick_size(2, MODEL_SETS) - 1;
        frac_order_add(&order, ahead);
        while (frac_order_pop(&order))
            continue;
        const struct frac_model_turn turn = frac_models_book(sets, &code->header);
        records->failed |=
            frac_picture_write(&body, frac_models_await(sets, turn), code, (struct cursor){ 0 },
                               &(struct frac_mode_stats){ 0 }) != 0;
        frac_models_pass(sets, turn);
        frac_record_append(records, &body);
        bytes_clear(&body);
    }
    frac_record_append(records, &body);
    bytes_free(&body);
}

static int forge_video(struct frac_writer *writer, struct bytes *records, bool is_deep)
{
    static const char *const layouts[] = { "444", "422", "420", "mono" };
    const int layout = pick(0, 3), width = pick(1, 40 << pick(0, 3)),
              height = pick(1, 40 << pick(0, 2)), bits = pick(9, 16);
    struct y4m_reader video = { .name = "forged" };
    struct frac_header header;
    snprintf(video.format.tags, sizeof video.format.tags, " W%d H%d C%s%s%.0d", width, height,
             layouts[layout], is_deep && layout < 3 ? "p" : "", is_deep ? bits : 0);
    if (y4m_parse_tags(&video.format, video.name) || frac_describe_video(&header, &video, GROUP))
        return -1;
    const struct frac_shape shape = header.frame;
    const size_t samples = (size_t)picture_samples(shape);
    struct frac_code code = { .shape = shape,
                              .cells = allocate(NULL, samples / 16, sizeof *code.cells),
                              .coded = allocate(NULL, (size_t)coded_bytes(shape), 1),
                              .levels = allocate(NULL, samples, sizeof *code.levels) };
    struct frac_model_sets *models = frac_model_sets_open();
    const int status =
        code.cells && code.coded && code.levels && models ? frac_header_write(writer, &header) : -1;
    if (status == 0)
        forge_frames(records, &code, models);
    frac_model_sets_close(models);
    free(code.cells);
    free(code.coded);
    free(code.levels);
    frac_header_free(&header);
    return status;
}

static int mutate(struct frac_writer *writer, struct bytes *records, const char *path)
{
    struct magic magic;
    const struct file file = { .fd = magic_open(&magic, path, path), .name = path };
    if (file.fd < 0)
        return -1;
    struct frac_reader reader;
    struct bytes body = { 0 };
    int status =
        frac_reader_open(&reader, &file, &magic) || frac_write_signature(writer, reader.version);
    while (status == 0 && reader.bytes_read < reader.file_bytes) {
        status = frac_read_record(&reader, &body);
        if (body.size > 0 && pick(0, records->size ? 1 : 5) == 0)
            body.data[pick(0, 2) ? pick(0, (int)body.size - 1)
                                 : pick(0, (int)MIN(body.size - 1, 9))] ^=
                (uint8_t)(1 << pick(0, 7));
        frac_record_append(records, &body);
        bytes_clear(&body);
    }
    bytes_free(&body);
    frac_reader_close(&reader);
    close(file.fd);
    return status;
}

int main(int argc, char **argv)
{
    report_setup("frac-forge", VERBOSITY_NORMAL);
    if (argc < 3 || argc > 4)
        return -fail(NULL, "give SEED [INPUT] OUTPUT");
    const unsigned short number = seed[1] = (unsigned short)strtol(argv[1], NULL, 10);
    struct output *output = output_open(argv[argc - 1], OUTPUT_REPLACE, NULL);
    if (!output)
        return 1;
    struct frac_writer writer = { .file = &output->file };
    struct bytes records = { 0 };
    const bool failed =

        (argc == 3 ? forge_video(&writer, &records, number % 2)
                   : mutate(&writer, &records, argv[2])) ||
        frac_write_records(&writer, &records) || output_commit(&output, 1);
    output_close(output);
    bytes_free(&records);
    return failed;
}
