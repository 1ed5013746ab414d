/* syntax.c: a picture's head, and the order of its parts. */
#include "syntax.h"

#include "base/report.h"

#include <string.h>

static void picture_head_write(struct bytes *bytes, const struct picture_head *head)
{
    const struct steps steps = head->steps;
    const int numbers[] = { (int)head->flags, head->rounds,  steps.mean,  steps.scale,
                            steps.residual,   steps.deblock, steps.smooth };
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        put_number(bytes, (uint64_t)numbers[i]);
}

struct picture_head picture_head_read(struct cursor *cursor)
{
    struct picture_head head;
    head.flags = (unsigned)get_number(cursor, 0, PICTURE_FLAGS);
    const bool is_key = head.flags & PICTURE_IS_KEY;
    head.rounds = (int)get_number(cursor, is_key, is_key ? MOST_ROUNDS : 0);
    head.steps.mean = (int)get_number(cursor, 16, MOST_STEP);
    head.steps.scale = (int)get_number(cursor, 1, 8);
    head.steps.residual = (int)get_number(cursor, 0, MOST_STEP);
    head.steps.deblock = (int)get_number(cursor, 0, MOST_LIMIT);
    head.steps.smooth = (int)get_number(cursor, 0, MOST_LIMIT);
    return head;
}

/* The grid's odds are most of the state, and most pictures leave them alone. */
void syntax_start(struct syntax *now, const struct syntax *before, unsigned flags)
{
    const size_t bytes = flags & PICTURE_USES_GRID ? sizeof *now : offsetof(struct syntax, grid);
    if (flags & PICTURE_IS_KEY)
        memset(now, 0, bytes);
    else if (now != before)
        memcpy(now, before, bytes);
}

static bool code_picture(struct coder *coder, struct syntax *syntax,
                         const struct picture_code *code, struct shares *shares)
{
    bool is_valid = true;
    for (int i = 0; i < code->shape.planes && is_valid; i++)
        is_valid = code_blocks(coder, syntax, code, i, shares) &&
                   (!code->head.steps.residual || code_levels(coder, syntax, code, i, shares));
    return is_valid;
}

int picture_write(struct bytes *out, struct syntax *syntax, const struct picture_code *code,
                  struct cursor extra, struct shares *shares)
{
    struct picture_head head = code->head;
    const size_t extra_bytes = (size_t)(extra.end - extra.at);
    head.flags |= extra_bytes ? PICTURE_HAS_EXTRA : 0;
    bytes_clear(out);
    picture_head_write(out, &head);
    if (extra_bytes) {
        put_number(out, extra_bytes);
        put_bytes(out, extra.at, extra_bytes);
    }
    struct coder coder = { .decodes = false };
    if (range_encoder_start(&coder.encoder, out) != 0)
        return -1;
    if (!code_picture(&coder, syntax, code, shares))
        return fail(NULL, "the device returned a code that is not valid; try another --device");
    range_encoder_finish(coder.encoder);
    return out->failed ? -1 : 0;
}

bool picture_read(struct cursor in, struct syntax *syntax, const struct picture_code *code,
                  struct shares *shares)
{
    struct coder coder = { .decodes = true, .decoder = range_decoder_start(in) };
    return code_picture(&coder, syntax, code, shares) && !coder.decoder.is_broken;
}
