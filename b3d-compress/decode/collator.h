/* collator.h: hands patches, which come in the archive's order, to a writer, which wants rows. */
#ifndef B3D_COLLATOR_H
#define B3D_COLLATOR_H

#include "base/file.h"
#include "image/writer.h"
#include "patches.h"

struct collator {
    const struct header *header;
    struct range pages;
    struct writer *writer;
    size_t page; /* the next row that the writer wants */
    int row;
    /* From the first patch that is out of turn, all wait in a scratch file. */
    struct file scratch;
    uint64_t *page_offsets;
    struct bytes band;
};

/* The writer stays the caller's. */
void collator_open(struct collator *collator, struct writer *writer, const struct header *header,
                   struct range pages);

int collator_put(void *context, const struct patch *patch);

/* Completes the writer's file. */
int collator_finish(struct collator *collator);

/* A zeroed collator may be closed. */
void collator_close(struct collator *collator);

#endif
