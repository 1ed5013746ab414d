/* layout.h: what the host and the kernels must agree on. Both compile it. */
#ifndef CLPIX_SR_LAYOUT_H
#define CLPIX_SR_LAYOUT_H

#ifdef __OPENCL_VERSION__
#include "cl/lanes.h" /* it renames `channel` */
#endif

enum {
    /* The plane that is being sharpened is cut into cells. Each has a query: the patch that covers
     * it and the cells to its left and above. A block of queries shares one search window. */
    CELL_SIDE = 3,
    PATCH_SIDE = 2 * CELL_SIDE,
    BLOCK_COLUMNS = 8,
    BLOCK_ROWS = 4,
    BLOCK_QUERIES = BLOCK_COLUMNS * BLOCK_ROWS,
    WINDOW_UNIT = 4,
    GROUP_PATCHES = 16, /* a search for so many gives groups for low_rank.cl, and no weights */

    /* A GPU's work-group, the rows that it takes pixel by pixel, and the blocks side by side that
     * it searches for. */
    GPU_GROUP = 128,
    GPU_ROWS = 8,
    GPU_QUERIES_PER_ITEM = 2,
    GPU_BLOCKS = GPU_GROUP * GPU_QUERIES_PER_ITEM / BLOCK_QUERIES,

    CPU_ROWS = 4, /* that a CPU's work-item takes */

    /* The words of a patch's record in a dictionary. The first four are all that a search reads:
     * three of the code, and the tag. The code's last word follows. */
    CODE_WORDS = 4,
    RECORD_TAG = 3,
    RECORD_CONTRAST = 5,
    RECORD_MEAN,
    RECORD_WORDS = 8,

    /* The patches that a work-item records. A GPU's takes one column. */
    DICTIONARY_ROWS = 8,
    CPU_DICTIONARY_COLUMNS = 512,

    /* A filter makes runs of this many consecutive rows or columns, each from one span of its
     * source. */
    RUN_ROWS = 8,
    RUN_COLUMNS = 16,
    LONGEST_SPAN = 288, /* which a run of a reduction by 16 stays under */

    /* A work-group filters so many source columns, or else one span. A GPU's item takes several. */
    CPU_STRIP = 320,
    GPU_STRIP = 256,
    GPU_COLUMNS = 4,

    GRID_BLOCKS = 8, /* along each side of a work-group of deblock.cl */

    BOUNDS_RADIUS = 2, /* of the windows of limit.cl and noise.cl */
};

/* Right and bottom lie outside. Coordinates count from the page's corner at the plane's own scale,
 * whatever the tile; beyond the page, a plane holds its mirror image. */
struct area {
    int left, top, right, bottom;
};

/* Where a plane lies in the arena, in words. `offset` is that of the element at (left, top). */
struct plane {
    int offset, left, top, pitch;
};

/* A table of weights for one axis. Run i has its first source index at word i - first_run; from
 * word `weights` on follow `span` vectors of weights for each run. Half a run needs only
 * `half_span` of them, and from word `skips` on, each half says how many come before those. */
struct taps {
    int first_run, span, weights, half_span, skips;
};

enum combination {
    STORE,    /* result = filtered */
    ADD,      /* result = other + filtered */
    SUBTRACT, /* result = other - filtered */
    SPLIT,    /* result = filtered, rest = other - filtered */
    BOTH      /* result = filtered, rest = other filtered; source and other are laid out alike */
};

/* Output pixel i has its centre at (start + i * step) / 2^32 among `size` input pixels. */
struct mapping {
    long start, step, size;
};

struct search {
    int query_size[2], source_size[2], window[2];
    float ridge, mismatch_ridge, gain;
    int replaces; /* the matches stand in for the query, and are not added to it */
};

/* For each coefficient of a JPEG block, row by row; see deblock.cl. */
struct quantiser {
    float per_threshold[64], limits[64];
};

/* One channel of a band of samples, and of the band that it becomes. */
struct channel_view {
    long start, result_start; /* of the bands in their buffers, in samples */
    int width, height, top;   /* of the page; the band's first row */
    int result_width, result_height, result_top;
    int channel, alpha, is_premultiplied, has_mask, is_copy;
    int has_sentinels; /* a sample may be NaN or nodata */
    int has_holes;     /* a pixel may be that, or masked, or transparent */
    float nodata;      /* or NaN */
    float ceiling;     /* for samples that use only some of their bits */
    int padding;
};

static inline int floor_div(int value, int unit)
{
    return (value < 0 ? value - unit + 1 : value) / unit;
}

/* The first candidate of a block's window along an axis. The window is centred on the block's place
 * in the source, and moved inside the page. */
static inline int window_start(struct search search, int axis, int block)
{
    const int side = CELL_SIDE * (axis ? BLOCK_ROWS : BLOCK_COLUMNS);
    const int centre = (int)((2L * block * side + side - CELL_SIDE) * search.source_size[axis] /
                             (2L * search.query_size[axis]));
    const int start = centre - search.window[axis] / 2 - CELL_SIDE + 1;
    const int last = search.source_size[axis] - PATCH_SIDE + 1 - search.window[axis];
    return start < 0 || last < 0 ? 0 : start < last ? start : last;
}

/* A pixel, and the distance beyond it in 1/65536 of a pixel. */
struct position {
    int pixel, fraction;
};

/* Within the page. */
static inline struct position mapped_position(struct mapping mapping, int i)
{
    const long exact = mapping.start + i * mapping.step;
    const int pixel = (int)(exact >> 32), last = (int)mapping.size - 1;
    if ((unsigned)pixel < (unsigned)last)
        return (struct position){ pixel, (int)((unsigned)exact >> 16) };
    return (struct position){ pixel < 0 ? 0 : last, 0 };
}

#endif
