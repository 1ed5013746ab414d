/* model.c: the levels, predictors and frequencies with which some of a chunk's planes are coded. */
#include "model.h"

int b3d_terms_at(int reach)
{
    static const int terms[MOST_REACH + 1] = { 4, 7, MOST_TERMS };
    return terms[reach];
}

/* The escapes come first, and the list stops where the sum is complete. */
static int token_in_place(int place)
{
    return (place + FIRST_ESCAPE) % TOKENS;
}

static void put_pass(struct bytes *bytes, const struct b3d_pass *pass, struct b3d_method method)
{
    for (int term = 0; term < b3d_terms_at(method.reach); term++) {
        put_signed(bytes, pass->weights[term][0]);
        put_signed(bytes, pass->weights[term][1]);
    }
    put_number(bytes, pass->bias);
    put_number(bytes, pass->is_mirrored);
    if (method.coder != CODER_RANS)
        return;
    put_number(bytes, pass->class_shift);
    put_number(bytes, pass->lowest_class);
    put_number(bytes, pass->highest_class);
    for (uint32_t class = pass->lowest_class; class <= pass->highest_class; class ++)
        for (int place = 0, left = SLOTS; left > 0; place++) {
            put_number(bytes, pass->frequencies[class][token_in_place(place)]);
            left -= pass->frequencies[class][token_in_place(place)];
        }
}

static void get_pass(struct b3d_pass *pass, struct cursor *cursor, struct b3d_method method)
{
    *pass = (struct b3d_pass){ 0 };
    for (int term = 0; term < b3d_terms_at(method.reach); term++) {
        pass->weights[term][0] = (int16_t)get_signed(cursor, INT16_MIN, INT16_MAX);
        pass->weights[term][1] = (int16_t)get_signed(cursor, INT16_MIN, INT16_MAX);
    }
    pass->bias = get_number(cursor, 0, UINT32_MAX);
    pass->is_mirrored = get_number(cursor, 0, 1);
    if (method.coder != CODER_RANS)
        return;
    pass->class_shift = get_number(cursor, 0, 1);
    pass->lowest_class = get_number(cursor, 0, (CLASSES - 1) >> pass->class_shift);
    pass->highest_class =
        get_number(cursor, pass->lowest_class, (CLASSES - 1) >> pass->class_shift);
    for (uint32_t class = pass->lowest_class; class <= pass->highest_class; class ++)
        for (int place = 0, left = SLOTS; left > 0 && expect(cursor, place < TOKENS); place++) {
            pass->frequencies[class][token_in_place(place)] = get_number(cursor, 0, left);
            left -= pass->frequencies[class][token_in_place(place)];
        }
}

void b3d_model_put(struct bytes *bytes, const struct b3d_model *model, struct b3d_method method)
{
    const struct b3d_levels *levels = &model->levels;
    put_number(bytes, levels->count);
    for (uint32_t i = 0; i < levels->count; i++)
        put_number(bytes, levels->values[i] - (i ? levels->values[i - 1] + 1 : 0));
    for (int pass = 0; pass < PASSES && method.coder != CODER_PAPER; pass++)
        put_pass(bytes, &model->passes[pass], method);
}

void b3d_model_get(struct b3d_model *model, struct cursor *cursor, struct b3d_method method)
{
    struct b3d_levels *levels = &model->levels;
    levels->count = get_number(cursor, 0, VALUES);
    for (uint32_t i = 0, next = 0; i < levels->count && expect(cursor, next < VALUES); i++) {
        levels->values[i] = next + get_number(cursor, 0, VALUES - 1 - next);
        next = levels->values[i] + 1U;
    }
    for (int pass = 0; pass < PASSES && method.coder != CODER_PAPER; pass++)
        get_pass(&model->passes[pass], cursor, method);
}

uint32_t b3d_levels_limit(const struct b3d_levels *levels, uint32_t code)
{
    if (code + 1 == levels->count)
        return VALUES - 1;
    return levels->limits ? levels->limits[code]
                          : (levels->values[code] + levels->values[code + 1] - code % 2) / 2;
}

void b3d_levels_fill_map(const struct b3d_levels *levels, uint32_t map[VALUES])
{
    for (uint32_t code = 0, value = 0; code < levels->count; code++) {
        const uint32_t level = levels->values[code], last = b3d_levels_limit(levels, code);
        while (value <= last)
            map[value++] = code | level << 16;
    }
}
