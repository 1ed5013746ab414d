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

static void write_picture_header(struct bytes *bytes, const struct frac_picture_header *header)
{
    const struct frac_steps steps = header->steps;
    const int numbers[] = { (int)header->flags, header->iterations, steps.mean,  steps.scale,
                            steps.residual,     steps.deblock,      steps.smooth };
    for (size_t i = 0; i < ARRAY_LEN(numbers); i++)
        put_number(bytes, (uint64_t)numbers[i]);
}

struct frac_picture_header frac_picture_header_read(struct cursor *cursor, struct frac_shape shape)
{
    const uint64_t most_step = (uint64_t)MOST_STEP << (shape.depth - 8),
                   most_limit = (uint64_t)MOST_LIMIT << (shape.depth - 8);
    struct frac_picture_header header;
    header.flags = (unsigned)get_number(cursor, 0, PICTURE_FLAGS);
    const bool is_key = header.flags & PICTURE_IS_KEY;
    header.iterations = (int)get_number(cursor, is_key, is_key ? MOST_ITERATIONS : 0);
    header.steps.mean = (int)get_number(cursor, (uint64_t)least_mean_step(shape.depth), most_step);
    header.steps.scale = (int)get_number(cursor, 1, 8);
    header.steps.residual = (int)get_number(cursor, 0, most_step);
    header.steps.deblock = (int)get_number(cursor, 0, most_limit);
    header.steps.smooth = (int)get_number(cursor, 0, most_limit);
    return header;
}

/* The grid's models are most of the state, and most pictures leave them alone. */
void frac_models_start(struct frac_models *now, const struct frac_models *before, unsigned flags)
{
    const size_t bytes =
        flags & PICTURE_USES_GRID ? sizeof *now : offsetof(struct frac_models, grid);
    if (flags & PICTURE_IS_KEY)
        memset(now, 0, bytes);
    else if (now != before)
        memcpy(now, before, bytes);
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
    write_picture_header(out, &header);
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
