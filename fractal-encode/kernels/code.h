/* code.h: a picture's fractal code as it lies in memory, for the host and the kernels alike.
 *
 * A plane is cut into squares of 32x32 samples, and each square by a quadtree into blocks of
 * `size` 0 to 3, whose side is 4 << size. Each 4x4 cell holds a copy of its block's description. */
#ifndef FRACTAL_CODE_H
#define FRACTAL_CODE_H

enum {
    CELL = 4,
    UNIT = 8, /* the side of the smallest moving block, and of version 1's transforms */
    SQUARE = 32,
    SQUARE_CELLS = 64,
    SIZES = 4,
    MOST_LEVEL = 32767,
    MOST_PLANES = 4,
    MARGIN = 32,          /* around a reference */
    MOST_SCALE = 31,      /* in sixteenths; 4 * 255 * 31 fits a short */
    LONGEST_VECTOR = 8191 /* in quarter samples */
};

/* Planes after the first are halved along an axis whose shift is 1. Their samples have a depth of 8
 * or 16 bits. The version is that of the file's format. At 16 bits, the file's samples run from
 * `least` to least + span; see span_shift(). */
struct frac_shape {
    int width, height, planes, shift_x, shift_y, depth, version, least, span;
};

struct frac_plane {
    int visible_width, visible_height;
    int width, height; /* in whole cells; this much is coded */
    int stride, rows;  /* in whole squares; this much is stored */
    int start;         /* samples before it in a picture */
    int reference_start;
};

/* How the samples of a file are arranged: plane after plane if `channels` is 0. With a matte,
 * a pixel whose last channel is 0 does not come from the planes. */
struct frac_packing {
    int channels, is_rgb, has_matte;
};

enum mode { MODE_FLAT, MODE_FRACTAL, MODE_MOTION, ALL_MODES };

/* The bits of an isometry, which takes a place in a block to one in its domain. The transposition
 * comes first. */
enum { MIRROR_X = 1, MIRROR_Y = 2, TRANSPOSE = 4, ISOMETRIES = 8 };

struct __attribute__((aligned(8))) frac_cell {
    short x, y; /* a domain's corner in the half-size picture, or a vector */
    unsigned short mean;
    signed char scale;  /* in sixteenths */
    unsigned char kind; /* 16 * isometry + 4 * mode + size */
};

/* What a picture's code is quantised and filtered with. */
struct frac_steps {
    int mean;     /* of a 4x4 block, in sixteenths; it halves with each larger size */
    int scale;    /* in sixteenths */
    int residual; /* in sixteenths; 0 for none */
    int deblock, smooth;
};

/* The places where a block's domain may lie. */
enum pool { POOL_OWN, POOL_NEAR, POOL_MIDDLE, POOL_FAR, POOLS };

/* One axis of a pool: `count` places from first * step on, in the half-size picture. */
struct pool_axis {
    int first, count, step;
};

static inline int mode_of(struct frac_cell cell)
{
    return cell.kind >> 2 & 3;
}

static inline int isometry_of(struct frac_cell cell)
{
    return cell.kind >> 4 & 7;
}

static inline int size_of(struct frac_cell cell)
{
    return cell.kind & 3;
}

static inline int bounded(int value, int least, int most)
{
    return value < least ? least : value > most ? most : value;
}

static inline int median_of(int a, int b, int c)
{
    return a < b ? bounded(c, a, b) : bounded(c, b, a);
}

/* `unit` is a power of two. */
static inline int aligned_up(int value, int unit)
{
    return (value + unit - 1) & -unit;
}

/* A reference has four of these for each plane: one for each half-sample phase. */
static inline int phase_samples(int stride, int rows)
{
    return (stride + 2 * MARGIN) * (rows + 2 * MARGIN);
}

/* With `index` equal to shape.planes, the starts are the sizes of a whole picture. */
static inline struct frac_plane plane_of(struct frac_shape shape, int index)
{
    const int shift_x = index ? shape.shift_x : 0, shift_y = index ? shape.shift_y : 0;
    const int width = (shape.width + shift_x) >> shift_x;
    const int height = (shape.height + shift_y) >> shift_y;
    struct frac_plane plane = { width,
                                height,
                                aligned_up(width, CELL),
                                aligned_up(height, CELL),
                                aligned_up(width, SQUARE),
                                aligned_up(height, SQUARE),
                                0,
                                0 };
    if (index > 0) {
        const int stride = aligned_up(shape.width, SQUARE), rows = aligned_up(shape.height, SQUARE);
        plane.start = stride * rows + (index - 1) * plane.stride * plane.rows;
        plane.reference_start = 4 * (phase_samples(stride, rows) +
                                     (index - 1) * phase_samples(plane.stride, plane.rows));
    }
    return plane;
}

static inline int picture_samples(struct frac_shape shape)
{
    return plane_of(shape, shape.planes).start;
}

/* A plane of the picture in which each sample is the mean of 2^level by 2^level. */
static inline struct frac_plane plane_at_level(struct frac_plane plane, int level)
{
    const int spare = (1 << level) - 1;
    const struct frac_plane coarse = { (plane.visible_width + spare) >> level,
                                       (plane.visible_height + spare) >> level,
                                       plane.width >> level,
                                       plane.height >> level,
                                       plane.stride >> level,
                                       plane.rows >> level,
                                       plane.start >> 2 * level,
                                       0 };
    return coarse;
}

/* The room for each plane between the two passes of zoom_out. */
static inline int transposed_plane_samples(struct frac_shape shape, struct frac_shape zoomed,
                                           int level)
{
    return (plane_of(shape, 0).stride >> level) * plane_of(zoomed, 0).rows;
}

/* A pyramid holds the picture at levels 1 to SIZES, each half as wide as the one before. With
 * `level` SIZES + 1 and `start` 0 this is its size. */
static inline int level_start(int samples, int start, int level)
{
    return (samples - (samples >> 2 * (level - 1))) / 3 + (start >> 2 * level);
}

static inline int cell_index(struct frac_plane plane, int x, int y)
{
    return (plane.start >> 4) + (y >> 2) * (plane.stride >> 2) + (x >> 2);
}

static inline int unit_index(struct frac_plane plane, int x, int y)
{
    return (plane.start >> 6) + (y >> 3) * (plane.stride >> 3) + (x >> 3);
}

/* A unit is a part of the residual with one transform. It has a size and a place as a block could.
 * Each of its cells holds this byte; one without a residual holds 0. */
static inline int unit_of(int size)
{
    return size + 1;
}

static inline int unit_size(int unit)
{
    return unit - 1;
}

/* After the cells' units comes a byte for each square: its strength of restoration, in halves. */
enum { STRENGTHS = 4 };

static inline int strength_index(struct frac_shape shape, int square)
{
    return picture_samples(shape) / (CELL * CELL) + square;
}

/* Eight bytes may be read at any cell. */
static inline int coded_bytes(struct frac_shape shape)
{
    return strength_index(shape, picture_samples(shape) / (SQUARE * SQUARE)) + 8;
}

/* Levels lie square by square, and each square is transposed. Those of the unit at (x, y) start
 * here, with frequency (u, v) at u * SQUARE + v. */
static inline int level_index(struct frac_plane plane, int x, int y)
{
    return plane.start + (y & -SQUARE) * plane.stride + x * SQUARE + (y & (SQUARE - 1));
}

static inline int mean_step(struct frac_steps steps, int size)
{
    return steps.mean >> size > 16 ? steps.mean >> size : 16;
}

static inline int most_pixel(int depth)
{
    return (1 << depth) - 1;
}

/* A deep plane holds (sample - least) << this, so that it fills 16 bits, whatever the data use. */
static inline int span_shift(int span)
{
    int shift = 0;
    while (shift < 8 && span < 32768 >> shift)
        shift++;
    return shift;
}

static inline int mean_at(int index, int step, int depth)
{
    return bounded((index * step + 8) >> 4, 0, most_pixel(depth));
}

/* How many domains for blocks of this size, 1 << shift apart, fit an axis of `length` samples. */
static inline int domain_count(int length, int size, int shift)
{
    const int spare = length / 2 - (CELL << size);
    return spare < 0 ? 0 : (spare >> shift) + 1;
}

/* For the block that starts at `at`. The window is centred on the domain that is centred on the
 * block, unless that would take it outside the plane. */
static inline struct pool_axis pool_window(int pool, int size, int at, int length)
{
    const int shift = pool == POOL_OWN && size > 0 ? size - 1 : size;
    const int wanted = pool == POOL_OWN ? 5 : pool == POOL_NEAR ? 16 : 32 << (pool - POOL_NEAR);
    const int all = domain_count(length, size, shift), count = wanted < all ? wanted : all;
    const int centre = (at / 2 - (1 << size)) >> shift;
    const struct pool_axis window = { bounded(centre - wanted / 2, 0, all - count), count,
                                      1 << shift };
    return window;
}

#endif
