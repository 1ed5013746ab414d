/* claims.h: which input each output file belongs to, however the file is spelt. */
#ifndef CLPIX_CLAIMS_H
#define CLPIX_CLAIMS_H

#include <stdbool.h>

/* All zero is empty. */
struct claims {
    void *tree;
    char *folder, *resolved_folder; /* of the last claim, which the next mostly shares */
};

/* Fails if another claimant has this file. Claimants are told apart by address and named in the
 * message, and must outlive the claims. Hard links count as one file with `by_inode`, which is
 * sound only until a file has been replaced. Any thread may call it. */
int claims_add(struct claims *claims, const char *path, const char *claimant, bool by_inode);

/* Fails if two outputs of one input are one file. */
int claims_check_distinct(const char *path, const char *other);

void claims_free(struct claims *claims);

#endif
