/* codebook.h: the paper's search of a pruned codebook of 8x8 domains for every 4x4 range. */
#ifndef FRACTAL_CODEBOOK_H
#define FRACTAL_CODEBOOK_H

#include "fractal-encode/core/reconstruct.h"

struct frac_codebook {
    struct buffer
        entries; /* shared: the corners of each plane's domains, in the half-size picture */
    int first[MOST_PLANES + 1];
    struct buffer scratch;
};

/* Lists the domains of `pyramid`, which is shared, from the strongest down. It leaves out each
 * whose correlation with one that it has kept is larger than `prune`, either way. */
int frac_codebook_prune(struct frac_codebook *codebook, struct frac_recon *recon,
                        const struct buffer *pyramid, double prune);

/* Enqueues the search, which fills the cells of recon->code. */
int frac_codebook_search(struct frac_codebook *codebook, struct frac_recon *recon,
                         const struct buffer *source, const struct buffer *pyramid, int tolerance);

#endif
