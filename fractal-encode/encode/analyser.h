/* analyser.h: finds the code of one picture after another, on one device. */
#ifndef FRACTAL_ANALYSER_H
#define FRACTAL_ANALYSER_H

#include "encode.h"
#include "fractal-encode/core/reconstruct.h"

#include "presets.h"

struct frac_analyser {
    struct frac_recon recon;
    double unit; /* the caller sets it; see frac_picture_params() */

    /* The rest belongs to analyser.c and codebook.c. */
    const struct frac_encode_params *params;
    struct frac_packing packing;
    struct frac_picture_plan plan;
    int searched_above;   /* nodes with a larger error have their matches */
    bool is_prepared;     /* what does not depend on the quality has been done */
    bool has_key_entries; /* the codebook is that of the reference */
    struct buffer source, pyramid, nodes, features, matches, found, field, errors;

    /* The paper's codebook. Its entries are shared: the corners of domains, at half size. */
    struct buffer entries, scratch;
    int first_entry[MOST_PLANES + 1];
};

/* Makes room. The samples of each picture then go to recon.packed.host. */
int frac_analyser_prepare(struct frac_analyser *analyser, struct frac_shape shape,
                          struct frac_packing packing, const struct frac_encode_params *params);

/* What the analyser and so many codes share with the host, with room for rounding each part up. */
size_t frac_analyser_shared_bytes(struct frac_shape shape, struct frac_packing packing, int codes);

/* The next call does this too. A video need not wait for its first span to be read. */
int frac_analyser_load_programs(struct frac_analyser *analyser, enum frac_picture_type type);

/* Takes the samples as the next picture. */
int frac_analyser_load(struct frac_analyser *analyser, const struct frac_picture_plan *plan);

/* Finds the code, and the squared error of each plane or channel as it will be decoded. It may be
 * called at any number of qualities; the search is not repeated. */
int frac_analyse(struct frac_analyser *analyser, double quality, struct frac_device_code *code,
                 uint64_t errors[MOST_PLANES]);

void frac_analyser_release(struct frac_analyser *analyser);

/* Lists the domains of `pyramid`, which is shared, from the strongest down. It leaves out each
 * whose correlation with an entry is larger than params->prune, either way. */
int frac_codebook_prune(struct frac_analyser *analyser, const struct buffer *pyramid);

/* Enqueues the search, which fills the cells of recon.code. */
int frac_codebook_search(struct frac_analyser *analyser, cl_mem domains, int tolerance);

#endif
