/* analyser.h: finds the code of one picture after another, on one device. */
#ifndef FRACTAL_ANALYSER_H
#define FRACTAL_ANALYSER_H

#include "codebook.h"
#include "fractal-encode/attempt.h"
#include "presets.h"

struct analyser {
    struct canvas canvas;

    /* The rest belongs to analyser.c. */
    enum preset preset;
    double prune;
    struct packing packing;
    enum picture_role role;
    int searched_above;   /* nodes with a larger error have their matches */
    bool is_prepared;     /* what does not depend on the quality has been done */
    bool has_field;       /* the picture before was predicted */
    bool has_key_entries; /* the codebook is that of the reference */
    struct buffer source, pyramid, nodes, features, matches, fields[2], errors;
    struct codebook codebook;
};

/* Makes room. The samples of each picture then go to canvas.packed.host. */
int analyser_prepare(struct analyser *analyser, struct shape shape, struct packing packing,
                     enum preset preset, double prune);

/* Takes the samples as the next picture. */
int analyser_load(struct analyser *analyser, enum picture_role role);

/* Fills in an attempt's sheet and errors, any number of times. The search is not repeated. */
int analyser_try(struct analyser *analyser, struct attempt *attempt, double quality);

/* Makes the last attempt the one that later pictures build on. */
int analyser_accept(struct analyser *analyser);

void analyser_release(struct analyser *analyser);

#endif
