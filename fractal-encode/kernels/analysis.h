/* analysis.h: what the encoder's kernels find out about a picture, and are told by the host. */
#ifndef FRACTAL_ANALYSIS_H
#define FRACTAL_ANALYSIS_H

#include "code.h"

#ifdef __OPENCL_C_VERSION__
#include "depth.cl"
#else
typedef int wide; /* at a depth of 8; see at_depth() */
#endif

enum {
    NODES = 85, /* the blocks that a square can have: 64 + 16 + 4 + 1 */
    FEATURE_WORDS = 5,
    VECTOR_SLACK = 80, /* elements that a vector may read past the end of an array */
    MOTION_BLOCK = 16, /* the side of the blocks whose motion is searched */
    PAPER_SCALES = 7,
    CANDIDATE_BITS = 20, /* a SAD of sixteen bytes takes the other 12 bits of a word */
    ENTRY_BITS = 17,
    CHUNK = 64, /* candidates that are searched together, in CHUNK_BYTES */
    CHUNK_BYTES = 17 * CHUNK,
    UNROLLED = 24, /* entries that an FPGA compares at once */
    BANK_ENTRIES = 64,
    CHIP_ENTRIES = UNROLLED * BANK_ENTRIES
};

struct tree_node {
    wide sum, energy; /* of the samples, and of their squared distances from the mean */
    wide motion_error, motion_cost; /* the cost includes the bits of the vector */
    struct frac_cell motion;
};

/* The best map of one node from one pool. */
struct domain_match {
    struct frac_cell cell;
    wide error;
#if !DEEP
    int padding;
#endif
};

/* How widely to search for domains. */
struct domain_effort {
    int pools;      /* bit POOLS * size + pool */
    int isometries; /* of a block: 1, 2 or 4, each of which stands for the opposite one too */
};

struct motion_effort {
    int radius, block_radius; /* of the search, at levels 3 and 1 of the pyramid */
    int steps;          /* that follow it, in quarter samples: four bits each, the first lowest */
    int period, visits; /* see motion_decide.cl */
    int longest_step;   /* by which a chosen motion is refined, in quarter samples: 1, 2 or 4 */
};

/* The rate-distortion cost of a choice is its squared error plus lambda times its bits. */
struct rd_params {
    int lambda;           /* the squared error that a bit is worth */
    int rounding;         /* of levels, in 256ths of a step; 128 would be to the nearest */
    int search_threshold; /* a node with no more error than this gets no map */
    int smallest_unit;    /* a size, in a predicted picture */
    int map_discount;     /* the bits that are not counted for a map from POOL_OWN */
};

/* The number of words from one of a domain's features to the next. */
static inline int feature_pitch(int samples)
{
    return aligned_up(level_start(samples, 0, SIZES + 1), 16) + VECTOR_SLACK;
}

#endif
