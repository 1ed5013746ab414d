/* model.h: the levels, predictors and frequencies with which some of a chunk's planes are coded. */
#ifndef B3D_MODEL_H
#define B3D_MODEL_H

#include "b3d-compress/kernels/kernel_types.h"
#include "base/bytes.h"
#include "header.h"

enum { VALUES = 1 << 16, WEIGHT_ONE = 1 << WEIGHT_BITS };

/* The values that can be restored, in rising order. A sample's code is the index of its level.
 * With a count of 0, the code is the value. Signed values have their sign bit inverted. */
struct b3d_levels {
    uint32_t count;
    uint16_t values[VALUES];
    const uint16_t *limits; /* for encoding: the last value of each code; NULL for the nearest */
};

struct b3d_pass {
    int16_t weights[MOST_TERMS][2];
    uint32_t bias;
    bool is_mirrored;
    uint32_t class_shift, lowest_class, highest_class;
    uint16_t frequencies[CLASSES][TOKENS]; /* of the classes in that range; each sums to SLOTS */
};

struct b3d_model {
    struct b3d_pass passes[PASSES];
    struct b3d_levels levels;
};

int b3d_terms_at(int reach);

void b3d_model_put(struct bytes *bytes, const struct b3d_model *model, struct b3d_method method);
void b3d_model_get(struct b3d_model *model, struct cursor *cursor, struct b3d_method method);

/* The last value that takes a code. Without limits, one midway between two takes the even code. */
uint32_t b3d_levels_limit(const struct b3d_levels *levels, uint32_t code);

/* For each value, its code in the low half and its level in the high half. */
void b3d_levels_fill_map(const struct b3d_levels *levels, uint32_t map[VALUES]);

#endif
