/* layout.h: what the host and the kernels must agree on.
 *
 * A pixel is a Hermitian matrix of 1, 2 or 3 channels, held in channels^2 planes: the diagonal,
 * then the real and imaginary parts of the entries 12, 13 and 23. A pixel with no data, as all
 * are beyond the image's edge, has one of enum gap in its first plane and zeros in the others. */
#ifndef CLPIX_NLSAR_LAYOUT_H
#define CLPIX_NLSAR_LAYOUT_H

enum {
    MOST_CHANNELS = 3,
    MOST_ELEMENTS = MOST_CHANNELS * MOST_CHANNELS,
    MOST_PATCHES = 5,
    MOST_SQUARINGS = 2,
    LARGEST_PATCH = 21,
    LARGEST_SCALE = 9,
    LARGEST_RADIUS = 20,
    LARGEST_REACH = 24,   /* of an offset along either axis */
    MOST_OFFSETS = 656,   /* half of the largest disc, without its centre */
    KNOTS = 16,           /* of a table of weights */
    PEAK_KNOT = 6,        /* where the weight is greatest */
    FRINGE_BLOCK = 32,    /* side of the square whose spectrum gives a fringe frequency */
    PHASE_REACH = 8,      /* of the mean that fills in unsure phases; at most CELL / 2 */
    CELL = 16,            /* tiles start on its multiples; no vector is wider */
    GROUP_WIDTH = 32,     /* of the pixels that a GPU's work-group sweeps */
    ITEM_WIDTH = 128,     /* of those that a CPU's work-item sweeps */
    POINT_REACH = 4,      /* a point target is much brighter than every pixel this far off, */
    POINT_CONTRAST = 8,   /* by this factor */
    TARGET_REACH = 24,    /* a scatterer of a vehicle or ship, than nearly all this far off, */
    TARGET_CONTRAST = 20, /* by this factor */
    LINE_REACH = 16,      /* of all that decides on a thin line; a multiple of CELL / 2 */
    LINE_TAPS = 16,       /* pixels along a line that are averaged */
    LINE_DIRECTIONS = 32, /* over half a turn */
    SCATTER_REACH = 4,    /* of the window in which phases' scatter is measured */
    ZERO_RUN = 4,         /* so many zeros in a line are a border, not dark speckle */
    DISTANCE_BITS = 17    /* a dissimilarity is fixed point, in bits of likelihood ratio */
};

/* What a file's samples are, in the order of --input's choices. */
enum form {
    FORM_UNKNOWN = -1,
    FORM_AMPLITUDE,
    FORM_INTENSITY,
    FORM_DB,
    FORM_COVARIANCE,
    FORM_INTERFEROGRAM,
    FORM_PHASE,
    FORM_COMPLEX
};

/* Where the values of a pair or an interferogram lie, before and after they are matrices. The
 * planes before these hold two images, their reflectivity, or i and q. */
enum { PHASE_PLANE = 2, COHERENCE_PLANE };

/* The coherence that comes with a product. */
enum given_coherence {
    COHERENCE_NONE,
    COHERENCE_OF_LOOKS, /* of each pixel's own looks, so that it completes the pixel's matrix */
    COHERENCE_OF_WINDOW /* an estimate that spans several pixels */
};

/* Why a pixel has no data. */
enum gap { GAP_ZERO = -1, GAP_NOT_FINITE = -2, GAP_DECLARED = -3 };

enum action {
    ACTION_SET,
    ACTION_ADD,
    ACTION_MASK, /* a zero takes the pixel's data away */
    ACTION_COPY  /* the samples go to the output as they are */
};

/* One real number of each pixel in some rows of a file, and the plane that it belongs to. */
struct stream {
    int stride, type;    /* as in cl/runtime_samples.h */
    float scale, offset; /* the plane holds scale * sample + offset */
    float nodata;        /* or NaN */
    float lowest, highest;
    int plane, action;
};

enum { COHERENCE_STEPS = 16 };

/* What a statistic comes to at each step of coherence, from 0 to 1. It rises. */
struct coherence_curve {
    float values[COHERENCE_STEPS + 1];
};

/* How the coherence follows from the scatter of phases. */
struct scatter_model {
    struct coherence_curve of_estimate; /* |C12| / sqrt(C11 C22) of a mean of matrices */
    struct coherence_curve of_phasors;  /* the length of a mean of unit phasors */
    float own_looks;                    /* of one pixel */
};

/* How planes of values become matrices and back. */
struct coding {
    int form, is_pair;
    int given_coherence;
    float lowest_phase;           /* of the output: -pi or 0 */
    int zero_run;                 /* the shortest run of zeros that is a gap */
    float zeros[2];               /* what a zero in the file becomes in each detected image */
    float noise_floor;            /* added to one channel's intensity while it is filtered */
    float halves[2];              /* of a pair: each intensity's share in the reflectivity */
    float looks, neighbour_looks; /* of the pixel itself, and those that a neighbour adds */
};

/* A quicklook's colour is the logarithm of a weighted sum of a matrix's planes. */
struct palette {
    float weights[3 * MOST_ELEMENTS]; /* colour by colour; a sum of 1 is black */
    float contrasts[3];               /* the share of full brightness for a doubling */
    int colours, colour_bits;         /* how many a pixel has; a bit for each that is to be set */
    int is_pair, step;                /* every step-th pixel is shown */
};

struct planes {
    int pitch, size; /* floats from row to row, and from plane to plane */
};

/* In the planes' own coordinates. */
struct area {
    int left, top, width, height;
};

/* A patch's distance becomes a position among the knots, and the weight is linear between them. */
struct table {
    float intercepts[KNOTS], slopes[KNOTS];
    float peak;         /* the distance at PEAK_KNOT */
    float below, above; /* knots per unit of distance, on either side of it */
};

/* One walk over a search window, with one guide and several sizes of patch. */
struct sweep {
    struct table tables[MOST_PATCHES];
    int halves[MOST_PATCHES]; /* (patch - 1) / 2, rising */
    int unknown;              /* the dissimilarity of a pair with a pixel that has no data */
    float speckle_variance;   /* over the squared mean; more than this is bias */
    float outlier;            /* a pixel so many times brighter than its matches is a target */
    int squarings;            /* candidates are blended by looks^(2^squarings); -1 takes the best */
    int is_first;             /* no earlier sweep has left candidates */
    int reach, ring_count;
    int ring_ends[LARGEST_RADIUS];
    /* dx, dy of one of each pair d and -d, with dy >= 0, ring by ring */
    int offsets[2 * MOST_OFFSETS];
};

/* How a guide is made. */
struct smoothing {
    float taps[LARGEST_SCALE];
    int half_side;
    float loading;     /* scales the entries off the diagonal, to give full rank */
    float pilot_share; /* of an earlier estimate */
};

/* How unsure phases are filled in. A pixel keeps its own from a trust of 1 on. */
struct phase_smoothing {
    float taps[PHASE_REACH + 1];      /* from the middle outwards */
    float own_trust, neighbour_trust; /* at full coherence: of the pixel, and of each match */
};

/* One direction in which thin dark lines are looked for. */
struct line {
    int taps[LINE_TAPS][2]; /* dx, dy */
    float doubtful;         /* a mean residual that speckle rarely falls below */
    float steepness;        /* with which a line comes back from there on */
};

/* Where fringes are measured: blocks that start `step` apart, from the planes' corner. */
struct nodes {
    int step, columns, rows;
    float threshold; /* the least ratio of a spectrum's peak to its mean */
};

#endif
