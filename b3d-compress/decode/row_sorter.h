/* row_sorter.h: hands patches, which come in the archive's order, to a writer, which wants rows. */
#ifndef B3D_ROW_SORTER_H
#define B3D_ROW_SORTER_H

#include "base/file.h"
#include "image/writer.h"
#include "patches.h"

struct row_sorter {
    const struct b3d_header *header;
    struct b3d_range pages;
    struct writer *writer;
    size_t page; /* the next row that the writer wants */
    int row;
    /* From the first patch that is out of turn, all wait in a scratch file. */
    struct file scratch;
    uint64_t *page_offsets;
    struct bytes buffer;
};

/* The writer stays the caller's. */
void b3d_row_sorter_open(struct row_sorter *row_sorter, struct writer *writer,
                         const struct b3d_header *header, struct b3d_range pages);

int b3d_row_sorter_put(void *context, const struct b3d_patch *patch);

/* Completes the writer's file. */
int b3d_row_sorter_finish(struct row_sorter *row_sorter);

/* A zeroed row_sorter may be closed. */
void b3d_row_sorter_close(struct row_sorter *row_sorter);

#endif
