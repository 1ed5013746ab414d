/* syntax.c: a picture's header, and the order of its parts. */
#include "syntax.h"

#include "base/report.h"
#include "base/util.h"

#include <string.h>

void frac_mode_stats_add(struct frac_mode_stats *sum, const struct frac_mode_stats *part)
{
    for (enum frac_stats_class class = 0; class < CLASSES; class ++) {
        sum->samples[class] += part->samples[class];
        sum->bits[class] += part->bits[class];
    }
}

static int fade_count(unsigned flags)
{
    return flags & PICTURE_FADES ? 1 + !!(flags & PICTURE_IS_BETWEEN) : 0;
}

static void write_picture_header(struct bytes *bytes, const struct frac_picture_header *header,
                                 int planes)
{
    const struct frac_steps steps = header->steps;
    const int place = header->flags & PICTURE_IS_KEY
                          ? header->iterations
                          : MODEL_SETS * header->ahead + header->model_set;
    const int numbers[] = { steps.mean, steps.scale, steps.residual, steps.deblock, steps.smooth };
    put_number(bytes, header->flags);
    put_number(bytes, (uint64_t)place);
    for (size_t i = 0; i < ARRAY_LEN(numbers) && !(header->flags & PICTURE_KEEPS_STEPS); i++)
        put_number(bytes, (uint64_t)numbers[i]);
    for (int side = 0; side < fade_count(header->flags); side++) {
        for (int i = 0; i < planes; i++) {
            const int contrast = 64 + header->fades[side].contrast_change[i];
            put_number(bytes, (uint64_t)contrast);
            put_signed(bytes, header->fades[side].offset[i]);
        }
    }
}

static struct frac_steps read_steps(struct cursor *cursor, struct frac_shape shape)
{
    const uint64_t most_step = (uint64_t)MOST_STEP << (shape.depth - 8),
                   most_limit = (uint64_t)MOST_LIMIT << (shape.depth - 8);
    struct frac_steps steps;
    steps.mean = (int)get_number(cursor, (uint64_t)least_mean_step(shape.depth), most_step);
    steps.scale = (int)get_number(cursor, 1, 8);
    steps.residual = (int)get_number(cursor, 0, most_step);
    steps.deblock = (int)get_number(cursor, 0, most_limit);
    steps.smooth = (int)get_number(cursor, 0, most_limit);
    return steps;
}

struct frac_picture_header frac_picture_header_read(struct cursor *cursor, struct frac_shape shape)
{
    const bool is_old = shape.version == 1;
    struct frac_picture_header header = { 0 };
    header.flags = (unsigned)get_number(cursor, 0, is_old ? PICTURE_FADES - 1 : PICTURE_FLAGS);
    if (header.flags & PICTURE_IS_KEY) {
        expect(cursor, header.flags < PICTURE_FADES);
        header.iterations = (int)get_number(cursor, 1, MOST_ITERATIONS);
    } else {
        const int place =
            (int)get_number(cursor, 0, is_old ? 0 : MODEL_SETS * (MOST_AHEAD + 1) - 1);
        header.ahead = place / MODEL_SETS;
        header.model_set = place % MODEL_SETS;
        expect(cursor, !header.ahead || header.flags & PICTURE_IS_REFERENCE);
    }
    if (!(header.flags & PICTURE_KEEPS_STEPS))
        header.steps = read_steps(cursor, shape);
    for (int side = 0; side < fade_count(header.flags); side++) {
        for (int i = 0; i < shape.planes; i++) {
            header.fades[side].contrast_change[i] = (int)get_number(cursor, 0, MOST_CONTRAST) - 64;
            header.fades[side].offset[i] =
                (int)get_signed(cursor, -(8 << shape.depth), 8 << shape.depth);
        }
    }
    return header;
}

/* The grid's models are most of the state, and most pictures leave them alone. */
void frac_models_reset(struct frac_models *models, unsigned flags)
{
    memset(models, 0,
           flags & PICTURE_USES_GRID ? sizeof *models : offsetof(struct frac_models, grid));
}

static bool code_picture(struct frac_coder *coder, struct frac_models *models,
                         const struct frac_code *code, struct frac_mode_stats *modes)
{
    bool is_valid = true;
    for (int i = 0; i < code->shape.planes && is_valid; i++)
        is_valid =
            frac_code_blocks(coder, models, code, i, modes) &&
            (!code->header.steps.residual || frac_code_levels(coder, models, code, i, modes));
    return is_valid;
}

int frac_picture_write(struct bytes *out, struct frac_models *models, const struct frac_code *code,
                       struct cursor extra, struct frac_mode_stats *modes)
{
    struct frac_picture_header header = code->header;
    const size_t extra_bytes = (size_t)(extra.end - extra.at);
    header.flags |= extra_bytes ? PICTURE_HAS_EXTRA : 0;
    bytes_clear(out);
    write_picture_header(out, &header, code->shape.planes);
    if (extra_bytes) {
        put_number(out, extra_bytes);
        put_bytes(out, extra.at, extra_bytes);
    }
    struct frac_coder coder = { .decodes = false };
    if (frac_range_encoder_start(&coder.encoder, out) != 0)
        return -1;
    if (!code_picture(&coder, models, code, modes))
        return fail(NULL, "the device returned a code that is not valid; try another --device");
    frac_range_encoder_finish(coder.encoder);
    return out->failed ? -1 : 0;
}

bool frac_picture_read(struct cursor in, struct frac_models *models, const struct frac_code *code,
                       struct frac_mode_stats *modes)
{
    struct frac_coder coder = { .decodes = true, .decoder = range_decoder_start(in) };
    return code_picture(&coder, models, code, modes) && !coder.decoder.is_broken;
}
