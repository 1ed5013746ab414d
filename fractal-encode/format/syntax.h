/* syntax.h: a picture's code as bits, in both directions. frac(5) defines it. */
#ifndef FRACTAL_SYNTAX_H
#define FRACTAL_SYNTAX_H

#include "coder.h"
#include "fractal-encode/kernels/code.h"
#include "fractal-encode/shares.h"

enum { MOST_ROUNDS = 15, MOST_STEP = 16383, MOST_LIMIT = 127, GRID_TREE_BITS = 14 };

enum picture_flags {
    PICTURE_IS_KEY = 1,
    PICTURE_IS_KEPT = 2,   /* as the reference of those that follow */
    PICTURE_USES_GRID = 4, /* domains come from a grid over the whole plane, not from pools */
    PICTURE_HAS_EXTRA = 8, /* alpha, or the tags of a video frame */
    PICTURE_FLAGS = 15
};

struct picture_head {
    unsigned flags;
    int rounds; /* how often a key picture's maps are applied before the last time */
    struct steps steps;
};

/* A picture's code in the host's memory. */
struct picture_code {
    struct shape shape;
    struct picture_head head;
    struct cell *cells;
    uint8_t *coded;  /* for each unit, whether it has a residual */
    int16_t *levels; /* 64 for each unit; only those of coded units mean anything */
};

struct block_odds {
    struct odds split[SIZES][3], moves[SIZES][3], is_mapped[SIZES][3], is_skipped[SIZES];
    struct odds pool[SIZES][POOLS], own[32], near[2][16], turn[2][TURNS];
    struct odds is_negative[2], scale[2][SIZES][32];
    struct number_odds mean[2][4], vector[2];
};

struct level_odds {
    struct odds is_coded[3][3], last[64], is_nonzero[4][5], is_above[2][6];
    struct number_odds rest[3];
};

/* What the coder has learnt since the last key picture. Each pair is for the first plane and for
 * the others. */
struct syntax {
    struct block_odds blocks[2];
    struct level_odds levels[2];
    struct odds grid[2][1 << GRID_TREE_BITS];
};

struct picture_head picture_head_read(struct cursor *cursor);

/* Sets `now` to what a picture starts with: nothing for a key picture, else `before`. */
void syntax_start(struct syntax *now, const struct syntax *before, unsigned flags);

/* Replaces `out` with the body of the picture's record. `extra` may be empty. */
int picture_write(struct bytes *out, struct syntax *syntax, const struct picture_code *code,
                  struct cursor extra, struct shares *shares);

/* Reads what follows the head and the extra bytes, and returns whether the code is valid. Whatever
 * the bits were, a valid code is safe to paint. */
bool picture_read(struct cursor in, struct syntax *syntax, const struct picture_code *code,
                  struct shares *shares);

/* The two parts of either, for one plane. */
bool code_blocks(struct coder *coder, struct syntax *syntax, const struct picture_code *code,
                 int plane, struct shares *shares);
bool code_levels(struct coder *coder, struct syntax *syntax, const struct picture_code *code,
                 int plane, struct shares *shares);

#endif
