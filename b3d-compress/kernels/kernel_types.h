/* kernel_types.h: the constants of the coder, and what the host tells the kernels.
 *
 * Both compilers read this file. The first enumeration is part of the format (man/b3d.5) and can
 * never change; the rest is private. */
#ifndef B3D_KERNEL_TYPES_H
#define B3D_KERNEL_TYPES_H

#define CODER_RANS 0
#define CODER_DEFLATE 1
#define CODER_PAPER 2

enum {
    BLOCK_WIDTH = 256, /* samples */
    CODER_LANES = 64,

    /* A row is coded in two passes, its even samples and then its odd ones. A block's top row has
     * passes of its own. */
    PASS_EVEN = 0,
    PASS_ODD = 1,
    PASS_TOP = 2,
    PASSES = 4,

    /* A predictor is a weighted sum of pairs of samples: more of them at a higher reach. */
    MOST_REACH = 2,
    MOST_TERMS = 13,
    WEIGHT_BITS = 12,

    /* The residuals nearby put a sample in a class, which selects a table of frequencies. */
    CLASSES = 32,
    PROBABILITY_BITS = 11,
    SLOTS = 1 << PROBABILITY_BITS,

    /* A token gives a residual's leading three bits. Two escapes can stand in for any token. */
    FIRST_ESCAPE = 60,
    TOKENS = 62,
    ESCAPE_BITS = 15
};

enum {
    /* The encoder's contexts: each class of the two main passes, the two top passes, and one for
     * lanes that have no sample. */
    TOP_CONTEXT = 2 * CLASSES,
    IDLE_CONTEXT = TOP_CONTEXT + 2,
    CONTEXT_WORDS = 64,
    COUNT_WORDS = (IDLE_CONTEXT + 1) * CONTEXT_WORDS, /* of each model */

    /* A coding entry: frequency, then a start (encoder) or the slot's distance from it (decoder),
     * a residual's leading bits (decoder), and how many plain bits follow them. */
    ENTRY_FIELD = 0xFFF,
    ENTRY_START_SHIFT = 12,
    ENTRY_LEAD_SHIFT = 24,
    ENTRY_BITS_SHIFT = 28,

    PIPELINES = 3, /* on an FPGA */

    /* A block's symbols are followed by this many words, for the coder's final states. */
    SYMBOL_SLACK = 2 * CODER_LANES,
    /* A decoder may read this many bytes past a stream before it notices the end. */
    STREAM_SLACK = 4 * BLOCK_WIDTH + 8 * CODER_LANES
};

/* In these, an index is of a word in the plan, unless it says otherwise. */

struct kernel_pass {
    unsigned weights[MOST_TERMS], bias;
    unsigned mirror; /* all ones if residuals are mirrored towards the prediction's fraction */
    unsigned class_shift, lowest_class, highest_class;
    unsigned tables; /* decoder: index of the slots of lowest_class */
};

struct kernel_model {
    struct kernel_pass passes[PASSES];
    unsigned level_count; /* 0 where a sample's code is its value */
    unsigned map;    /* index of each value's code and level (encoder), or of each code's level */
    unsigned counts; /* encoder: index in the counts */
    unsigned count_every, is_lossy;
};

struct kernel_block {
    unsigned model, row_starts; /* indices */
    unsigned width, rows;
    unsigned offset, stride; /* bytes from the start of a row, and between samples */
    unsigned is_wide, is_big_endian, sign;
    unsigned together; /* decoder: 2 and 0 for neighbours of one size and model, or else 1 */
    unsigned symbols;  /* encoder: index in the symbols */
    /* Bytes in the coded buffer. rANS: the ends of the stream. Otherwise: the block's residuals'
     * low bytes, and their high bytes. */
    unsigned coded[2];
};

#endif
