/* syntax.h: a picture's code as bits, in both directions. frac(5) defines it. */
#ifndef FRACTAL_SYNTAX_H
#define FRACTAL_SYNTAX_H

#include "coder.h"
#include "fractal-encode/kernels/motion/motion.h"
#include "order.h"

enum { MOST_ITERATIONS = 15, MOST_STEP = 16383, MOST_LIMIT = 127, GRID_TREE_BITS = 14 };

enum picture_flags {
    PICTURE_IS_KEY = 1,
    PICTURE_IS_REFERENCE = 2, /* of those that follow */
    PICTURE_USES_GRID = 4,    /* domains come from a grid over the whole plane, not from pools */
    PICTURE_HAS_EXTRA = 8,    /* alpha, or the tags of a video frame */
    PICTURE_FADES = 16,       /* its references get another contrast and mean */
    PICTURE_IS_BETWEEN = 32,  /* it has a later reference too */
    PICTURE_KEEPS_STEPS = 64, /* of the last picture of its set of models */
    PICTURE_FLAGS = 127
};

/* Pictures adapt one of several sets of models, so those of different sets are coded apart. */
enum { MODEL_SETS = 8, MOST_CONTRAST = 1024 };

/* The block modes, and the residual, which lies over them. */
enum frac_stats_class {
    CLASS_FLAT,
    CLASS_FRACTAL,
    CLASS_MOTION,
    CLASS_SKIP,
    CLASS_RESIDUAL,
    CLASSES
};

struct frac_mode_stats {
    uint64_t samples[CLASSES], bits[CLASSES];
};

void frac_mode_stats_add(struct frac_mode_stats *sum, const struct frac_mode_stats *part);

struct frac_picture_header {
    unsigned flags;
    int iterations; /* how often a key picture's maps are applied before the last time */
    struct frac_steps steps;
    int ahead; /* frames before it that are still to come */
    int model_set;
    struct frac_fade fades[2];
};

/* A picture's code in the host's memory. */
struct frac_code {
    struct frac_shape shape;
    struct frac_picture_header header;
    struct frac_cell *cells;
    uint8_t *coded;  /* for each cell, its unit or 0; see coded_bytes() */
    int16_t *levels; /* see level_index(); only those of coded units mean anything */
};

/* Whether the flat blocks get their residual before the maps are iterated, so that domains have it.
 * The units are then the blocks. */
static inline bool is_staged(const struct frac_code *code)
{
    return code->shape.version > 1 && code->header.flags & PICTURE_IS_KEY &&
           code->header.steps.residual;
}

enum { RECENT_MOTIONS = 8 };

struct block_models {
    struct bit_model split[SIZES][3], moves[SIZES][3], is_mapped[SIZES][3], is_skipped[SIZES];
    struct bit_model pool[SIZES][POOLS], own[32], near[2][16], isometry[2][ISOMETRIES];
    struct bit_model is_negative[2], scale[2][SIZES][32];
    struct bit_model is_merged[SIZES][2], is_above[2], has_both[3], is_later[3];
    struct bit_model is_recalled[SIZES], is_that[RECENT_MOTIONS];
    struct number_model mean[2][4], vector[6];
};

enum { LEVEL_CLASSES = 24, LEVEL_ZONES = 7 };

struct level_models {
    struct bit_model is_coded[SIZES][6][3], is_split[SIZES][6][3];
    struct bit_model goes_on[SIZES][LEVEL_ZONES][LEVEL_CLASSES / 2];
    struct bit_model is_nonzero[LEVEL_ZONES][LEVEL_CLASSES], is_above[2][2][LEVEL_CLASSES];
    struct bit_model strength[STRENGTHS][STRENGTHS];
    struct number_model rest[LEVEL_CLASSES / 2];
};

struct level_models_v1 {
    struct bit_model is_coded[3][3], last[64], is_nonzero[4][5], is_above[2][6];
    struct number_model rest[3];
};

/* The probability models, which adapt from each key picture on. Each pair is for the first plane
 * and for the others. */
struct frac_models {
    struct block_models blocks[2];
    struct level_models levels[2];
    struct level_models_v1 levels_v1[2];
    struct bit_model grid[2][1 << GRID_TREE_BITS];
};

/* MOST_STEP and MOST_LIMIT hold at a depth of 8, and grow with the samples. This keeps the
 * difference of two means' indices within what code_signed() takes. */
static inline int least_mean_step(int depth)
{
    return depth > 8 ? 256 : 16;
}

struct frac_picture_header frac_picture_header_read(struct cursor *cursor, struct frac_shape shape);

/* Sets the models to what a picture with these flags finds at the start of a group. */
void frac_models_reset(struct frac_models *models, unsigned flags);

/* Replaces `out` with the body of the picture's record. `extra` may be empty. */
int frac_picture_write(struct bytes *out, struct frac_models *models, const struct frac_code *code,
                       struct cursor extra, struct frac_mode_stats *modes);

/* Reads what follows the header and the extra bytes, and returns whether the code is valid.
 * Whatever the bits were, a valid code is safe to reconstruct. */
bool frac_picture_read(struct cursor in, struct frac_models *models, const struct frac_code *code,
                       struct frac_mode_stats *modes);

/* The two parts of either, for one plane. */
bool frac_code_blocks(struct frac_coder *coder, struct frac_models *models,
                      const struct frac_code *code, int plane, struct frac_mode_stats *modes);
bool frac_code_levels(struct frac_coder *coder, struct frac_models *models,
                      const struct frac_code *code, int plane, struct frac_mode_stats *modes);
bool frac_read_levels_v1(struct range_decoder *decoder, struct level_models_v1 *model,
                         const struct frac_code *code, struct frac_plane plane,
                         struct frac_mode_stats *modes);

/* A quadtree visits the cells of a square in the order of their interleaved coordinates. */
static inline int even_bits_of(int value)
{
    return (value & 1) | (value >> 1 & 2) | (value >> 2 & 4);
}

#endif
