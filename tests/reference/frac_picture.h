/* frac_picture.h: the parts of the plain decoder, in the words of frac(5). */
#ifndef CLPIX_FRAC_PICTURE_H
#define CLPIX_FRAC_PICTURE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { FRAC_KEY = 1, FRAC_REFERENCE = 2, FRAC_GRID = 4, FRAC_EXTRA = 8 };
enum { FRAC_FADES = 16, FRAC_BETWEEN = 32, FRAC_SAME_STEPS = 64, FRAC_SETS = 8, FRAC_STACK = 5 };

/* To the earlier and the later reference. A vector that is not used is (0, 0). */
struct reference_motion {
    int uses[2], vx[2], vy[2];
};

struct reference_block {
    enum { FRAC_FLAT, FRAC_MAPPED, FRAC_MOVING } mode;
    int x, y, s;
    int mean, dx, dy, isometry, scale;
    struct reference_motion motion;
};

struct reference_unit {
    int x, y, n; /* all 0 where there is none */
};

struct reference_plane {
    int width, height, w, h; /* w and h are the manual's W and H */
    int top;                 /* the largest sample */
    int version;
    struct reference_block *blocks;     /* the one that holds each cell */
    struct reference_unit *units;       /* likewise */
    int *strengths;                     /* see frac_strength_at() */
    int *levels;                        /* see frac_level_at() */
    uint16_t *samples, *references[2];  /* w by h; the references are faded */
    uint16_t *shown, *held[FRAC_STACK]; /* the last reference that was shown, and the stack */
};

struct reference_picture {
    int flags, iterations, mean_step, scale_step, residual_step, deblock, smooth;
    int version, depth, count, shift_x, shift_y;
    struct reference_plane planes[4];
    struct reference_contexts *contexts; /* two sets */
};

extern const size_t frac_reference_contexts_size; /* of both sets */

/* Fills in the blocks and units. Returns whether they are valid. */
bool frac_reference_parse(struct reference_picture *picture, const uint8_t *bytes,
                          const uint8_t *end);

/* Fills in the samples. */
void frac_reference_reconstruct(const struct reference_picture *picture);

/* A sample of `p`, restored. */
uint16_t frac_reference_restored(const struct reference_plane *plane, const uint16_t *p, int smooth,
                                 int x, int y);

/* Zeroed memory; it does not return without. */
void *frac_reference_zeros(size_t count, size_t size);

static inline int frac_clamp(int v, int a, int b)
{
    return v < a ? a : v > b ? b : v;
}

static inline uint16_t frac_sample(const struct reference_plane *plane, int v)
{
    return (uint16_t)frac_clamp(v, 0, plane->top);
}

/* A plane is extended by repeating the samples at its edges. */
static inline int frac_at(const struct reference_plane *plane, const uint16_t *samples, int x,
                          int y)
{
    return samples[frac_clamp(y, 0, plane->h - 1) * plane->w + frac_clamp(x, 0, plane->w - 1)];
}

static inline struct reference_motion frac_no_motion(const struct reference_picture *picture)
{
    return (struct reference_motion){ .uses = { 1, (picture->flags & FRAC_BETWEEN) != 0 } };
}

/* NULL outside the plane. */
static inline struct reference_block *frac_block_at(const struct reference_plane *plane, int x,
                                                    int y)
{
    const bool is_inside = x >= 0 && y >= 0 && x < plane->w && y < plane->h;
    return is_inside ? &plane->blocks[y / 4 * (plane->w / 4) + x / 4] : NULL;
}

static inline struct reference_unit frac_unit_at(const struct reference_plane *plane, int x, int y)
{
    return frac_block_at(plane, x, y) ? plane->units[y / 4 * (plane->w / 4) + x / 4]
                                      : (struct reference_unit){ 0 };
}

/* Q[u][v] of a unit, which may reach beyond the plane. */
static inline int *frac_level_at(const struct reference_plane *plane, struct reference_unit unit,
                                 int u, int v)
{
    return &plane->levels[(unit.y + v) * (plane->w + 32) + unit.x + u];
}

/* That of the square that holds (x, y). */
static inline int *frac_strength_at(const struct reference_plane *plane, int x, int y)
{
    return &plane->strengths[y / 32 * ((plane->w + 31) / 32) + x / 32];
}

static inline bool frac_is_staged(const struct reference_picture *picture)
{
    return picture->version > 1 && picture->flags & FRAC_KEY && picture->residual_step;
}

#endif
