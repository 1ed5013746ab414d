/* analyser.h: finds the code of one picture after another, on one device. */
#ifndef FRACTAL_ANALYSER_H
#define FRACTAL_ANALYSER_H

#include "codebook.h"
#include "recipe.h"

/* A picture at one quality. */
struct attempt {
    struct bytes body;            /* of its record */
    uint64_t errors[MOST_PLANES]; /* squared, of each plane or channel, as it will be decoded */
    struct shares shares;
};

struct analyser {
    struct canvas canvas;
    enum preset preset;
    double prune;
    struct packing packing;
    struct attempt attempt;

    /* The rest belongs to analyser.c. */
    enum picture_role role;
    int searched_above;   /* nodes with a larger error have their matches */
    bool is_prepared;     /* what does not depend on the quality has been done */
    bool has_field;       /* the picture before was predicted */
    bool has_key_entries; /* the codebook is that of the reference */
    struct buffer source, pyramid, nodes, features, matches, fields[2], errors;
    struct codebook codebook;
    struct syntax syntax, syntax_before;
};

/* Makes room. The samples of each picture then go to canvas.packed.host. */
int analyser_shape(struct analyser *analyser, struct shape shape, struct packing packing);

/* Takes the samples as the next picture. */
int analyser_load(struct analyser *analyser, enum picture_role role);

/* Fills in `attempt`, any number of times. The search is not repeated. `extra` may be empty. */
int analyser_try(struct analyser *analyser, double quality, const void *extra, size_t extra_bytes);

/* Makes the last attempt the one that later pictures build on. */
int analyser_accept(struct analyser *analyser);

void analyser_release(struct analyser *analyser);

uint64_t attempt_error(const struct attempt *attempt);

#endif
