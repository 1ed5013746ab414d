/* tree.h: a folder of archives as the tree that it restores to, for libfuse. */
#ifndef B3D_MOUNT_TREE_H
#define B3D_MOUNT_TREE_H

#define FUSE_USE_VERSION 31

#include "archives.h"

#include <fuse.h>

/* The private data of the operations. */
struct tree {
    const char *folder; /* absolute */
    bool uses_page_cache;
    struct archives *archives;
};

extern const struct fuse_operations tree_operations;

#endif
