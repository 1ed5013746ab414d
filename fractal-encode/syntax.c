/* syntax.c: a picture's head, and the order of its parts. */
#include "syntax.h"

#include <string.h>

void shares_add(struct shares *sum, const struct shares *part)
{
    for (enum share share = 0; share < SHARES; share++) {
        sum->samples[share] += part->samples[share];
        sum->bits[share] += part->bits[share];
    }
}

void picture_head_write(struct bytes *bytes, const struct picture_head *head)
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
void syntax_start(struct syntax *now, const struct syntax *before, const struct picture_head *head)
{
    const size_t bytes =
        head->flags & PICTURE_USES_GRID ? sizeof *now : offsetof(struct syntax, grid);
    if (head->flags & PICTURE_IS_KEY)
        memset(now, 0, bytes);
    else if (now != before)
        memcpy(now, before, bytes);
}

bool code_picture(struct arithmetic *coder, struct syntax *syntax, const struct picture_code *code,
                  struct shares *shares)
{
    bool is_valid = true;
    for (int i = 0; i < code->shape.planes && is_valid; i++)
        is_valid = code_blocks(coder, syntax, code, i, shares) &&
                   (!code->head.steps.residual || code_levels(coder, &syntax->levels[i > 0], code,
                                                              plane_of(code->shape, i), shares));
    return is_valid && !coder->is_broken;
}
