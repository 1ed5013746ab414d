/* outline.h: the axes and the calibration of an archived image, from its first TIFF directory.
 *
 * The other directories may lie between the pages, all over the archive, so the pages are those
 * that the archive's header lists. */
#ifndef B3D_OUTLINE_H
#define B3D_OUTLINE_H

#include "b3d-compress/format/header.h"
#include "image/metadata/metadata.h"
#include "image/reader.h"

struct b3d_outline {
    struct reader *reader;   /* has the pages with their places, and their series; no pixels */
    struct metadata first;   /* of the first page */
    bool is_ome;             /* OME-XML describes the pages */
    const char *imagej;      /* or else this description, unless it is NULL */
    int hyperstack_count;    /* the series below this number have axes that the file names */
    char fault[CAUSE_BYTES]; /* why the metadata cannot be read, or empty */
};

/* Outlines the archive at `path`, which has this header and some pages. If its metadata cannot be
 * read, the pages are a plain stack. Close it even after a failure. */
int b3d_outline_open(struct b3d_outline *outline, const char *path, const char *name,
                     const struct b3d_header *header);
void b3d_outline_close(struct b3d_outline *outline);

/* Warns if the metadata could not be read. It is for a task that has met no worse damage. */
void b3d_outline_warn(const struct b3d_outline *outline);

/* The axes along which some pages lie, the fastest first. */
struct b3d_axes {
    int count;
    char letters[4]; /* of C, Z and T */
    size_t sizes[3];
};

/* No axes unless the pages are of one hyperstack, and fill a box in it. */
struct b3d_axes b3d_outline_axes(const struct b3d_outline *outline, size_t first, size_t count);

/* A reader of some pages, to be a writer's source. Its metadata is their calibration alone. Close
 * it before the outline. */
struct reader *b3d_outline_calibration(const struct b3d_outline *outline, size_t first,
                                       size_t count);

#endif
