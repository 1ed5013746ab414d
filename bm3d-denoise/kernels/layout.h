/* layout.h: how a tile lies in device memory. The host and the kernels both include this. */
#ifndef CLPIX_BM3D_LAYOUT_H
#define CLPIX_BM3D_LAYOUT_H

#include "cl/origin.h"

#ifdef __OPENCL_VERSION__
#include "cl/lanes.h" /* it renames `channel` */
#ifndef CUBES         /* whether a program's patches are cubes of a volume, not squares */
#define CUBES 0
#endif
#define PATCH_SIDE (CUBES ? CUBE : PATCH)
#endif

enum {
    PATCH = 8,
    PATCH_AREA = PATCH * PATCH,
    CUBE = 4,                        /* which has as many pixels */
    LARGEST_CUBE_WINDOW = 16,        /* a displacement has 4 bits an axis */
    CELL_DEPTH = 4,                  /* in a volume, the slices of a cell */
    FILL_DEPTH = 2 * (CUBE - 1) - 1, /* the slices from which a gap may be filled */
    MOST_PASSES = 2,
    WIDEST_LANES = 16,
    LARGEST_WINDOW = 64, /* a displacement has 6 bits an axis */
    COLUMN = 16,         /* candidates, one below the other, that are measured together */
    DENSE_REACH = 4,     /* see struct bm3d_pass */
    LARGEST_RADIUS = 7,  /* a track has 4 bits for the frame */
    MOTION_WINDOW = 16,  /* and 4 bits an axis */
    /* Around the guide, for candidates that are read but lie outside the tile. */
    GUIDE_MARGIN = LARGEST_WINDOW / 2 + 16,
    GUIDE_STRIP = 32,
    CODES_PER_SIGMA = 6,       /* in the guide */
    CELL = 32,                 /* side of the squares whose means are kept */
    BIAS_ENTRIES = 64,         /* of the unbiased inverse's table */
    BIAS_PER_SIGMA = 4,        /* entries for one unit of the stabilised signal */
    SEGMENT = 16,              /* pixels of a line that are averaged to measure its stripe */
    HOT_REACH = 2,             /* a hot pixel is found and repaired from this many each way */
    STREAM_WINDOW = 33,        /* the largest that the streaming design holds */
    SPOT_RADIUS = 4,           /* of the filter that finds faint spots */
    SPOT_RING = 5,             /* the distance at which their background is taken */
    SPOT_ROWS = 16,            /* that one work-item filters */
    SPOT_EDGE = SPOT_RING + 1, /* spots keep this far from an edge, so that no lane reads past it */
    SPOT_REACH = SPOT_RADIUS + SPOT_RING,
    CORRELATION_LAGS = 2 * PATCH - 1
};

/* Planes of 32-bit elements, ordered by channel and then by frame. Each has at least PATCH spare
 * rows below its pixels and PATCH spare columns beside them. */
struct planes {
    int width, height;
    int pitch, size; /* elements in a row and in a plane */
    int channels, frames;
    int own_frame, own_count; /* the first that is being denoised, and how many are */
    int is_volume;            /* the frames are slices, and patches are cubes */
};

#ifdef __OPENCL_VERSION__
/* For a kernel whose dimension 2 is the channel, and within that the own frame. */
#define OWN_CHANNEL(planes) ((int)get_global_id(2) / (planes).own_count)
#define OWN_FRAME(planes) ((planes).own_frame + (int)get_global_id(2) % (planes).own_count)
#define OWN_PLANE(planes) (OWN_CHANNEL(planes) * (planes).frames + OWN_FRAME(planes))
#endif

/* The reference patches of a pass: corners at (x + i * step, y + j * step) in the planes. Cubes
 * lie in layers from frame z, also a step apart; one that would pass the last frame ends there. */
struct references {
    int x, y, z, columns, rows, layers;
};

/* References, one below the other, that are matched together. It pays where they overlap well, and
 * a GPU lacks the registers. */
#define STACK_HEIGHT(step, on_gpu) ((on_gpu) || (step) > 5 ? 1 : 4)

/* Distances are in squared codes of the guide. */
struct matching {
    int window, window_depth, skips_columns;
    int overlap_penalty, motion_penalty, track_bonus, frame_penalty;
};

/* One launch of a filter. */
struct filtering {
    struct references references;
    int first_channel;
    int match_count;             /* for each reference; the filter may use fewer */
    float scale;                 /* the square of the threshold */
    float tilt;                  /* the threshold's relative rise with frequency */
    float sum_scale, pair_scale; /* further factors for a group's sum and its finest differences */
    int weighs_variance;         /* see group_weight() */
    float full_weight;           /* of a group with no noise left in it */
    int block_columns, block_rows, parity; /* on a CPU; see FOR_EACH_REFERENCE */
};

/* The noise in each coefficient of a patch's transform. */
struct spectrum {
    float limit[PATCH_AREA];    /* what the coefficient's square is weighed against */
    float variance[PATCH_AREA]; /* relative to white noise */
};

/* The guide holds, for each pixel, the codes of it and its three right-hand neighbours as one
 * word. Columns are split into `step` phases, so that references side by side, and their
 * candidates at one displacement, are words side by side. On a GPU each phase is also cut into
 * strips of GUIDE_STRIP words, so that the distance between rows is a constant of every load. */
struct guide {
    int phase_pitch, pitch, size; /* words from one phase, row and frame to the next */
};

/* A band of a page and the same of its neighbours, one after another, in the file's own type. */
struct band_layout {
    int width, height; /* of each frame's samples */
    int top;           /* their first row, in the page */
    int result_top;    /* that of the result */
    int frames, own_frame;
    int result_height; /* of each own frame's result */
    int page;          /* the first own frame's number, for the dither */
    int alpha, has_mask;
    int has_pattern, has_stripes;
};

/* The means of the segments of a page's rows or columns: for each frame and sample, and then for
 * each segment, one for each line. */
struct segments {
    int lines, count; /* the latter of segments in a line */
    int pitch;
};

/* A rectangle of a page. */
struct box {
    int left, top, right, bottom;
};

/* A level, or a difference of levels: in the file's units for the host, and as a value of
 * cl/origin.h for the kernels. */
struct level {
    double_bits exact;
    float value, padding;
};

/* Kernels work on the signal u = (sample - centre) / unit, whose variance is
 * 1 + slope * max(u, knee). */
struct channel {
    struct origin origin;
    struct level centre, unit;
    struct level nodata[2]; /* NaN where there is none */
    struct level highest;   /* of the sampled pixels */
    struct level ceiling;   /* at which the camera saturates, as far as the host knows */
    float clip_tolerance;   /* a pixel at the ceiling stays if its estimate is no further below */
    float spot_noise;       /* the deviation of unit noise after the filter of spots.cl */
    float slope, knee;
    float redundancy;         /* the squared correlations with other pixels, summed */
    float dither_below;       /* the signal under which rounding is dithered */
    float bias[BIAS_ENTRIES]; /* of the stabiliser's algebraic inverse, from the knee upward */
    float correlation[CORRELATION_LAGS * CORRELATION_LAGS];
    float padding;
};

#endif
