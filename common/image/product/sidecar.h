/* sidecar.h: the small files beside a TIFF, PNG or JPEG image that GIS programs read with it. */
#ifndef CLPIX_SIDECAR_H
#define CLPIX_SIDECAR_H

#include "image/metadata/placement.h"

#include <limits.h>

/* Named as for a.tif. World files are in GDAL's order of preference. */
enum sidecar {
    SIDECAR_XML,          /* a.tif.aux.xml */
    SIDECAR_MASK,         /* a.tif.msk */
    SIDECAR_SHORT_WORLD,  /* a.tfw */
    SIDECAR_LONG_WORLD,   /* a.tifw */
    SIDECAR_ANY_WORLD,    /* a.wld */
    SIDECAR_CRS,          /* a.prj */
    SIDECAR_MAPINFO,      /* a.tab */
    SIDECAR_RPB,          /* a.rpb */
    SIDECAR_RPC,          /* a_rpc.txt */
    SIDECAR_OVERVIEWS,    /* a.tif.ovr; this and the rest are made from the pixels */
    SIDECAR_OVERVIEW_XML, /* a.tif.ovr.aux.xml */
    SIDECAR_MASK_OVERVIEWS,
    SIDECAR_ERDAS, /* a.aux */
    SIDECARS
};

static inline bool sidecar_is_world(enum sidecar kind)
{
    return kind >= SIDECAR_SHORT_WORLD && kind <= SIDECAR_ANY_WORLD;
}

/* Whether its name holds the image's extension, so that it cannot be another file's. */
bool sidecar_has_whole_name(enum sidecar kind);

/* False if the image can have none of this kind. */
bool sidecar_name(char path[PATH_MAX], const char *image, enum sidecar kind, bool in_capitals);

/* Whether the image has one, with an ending in either case. */
bool sidecar_find(char path[PATH_MAX], const char *image, enum sidecar kind);

/* Whether a file with the image's name and another extension would take it for its own too. */
bool sidecar_is_shared(const char *image, enum sidecar kind);

/* Whether the name is that of a sidecar, and not of an input. */
bool sidecar_is_named(const char *path);

/* As file_read_text(). */
int sidecar_read(const char *image, enum sidecar kind, char **text);

/* Reads the text of a world file, and may change it. */
bool world_file_parse(char *text, struct map_grid *grid);

#endif
