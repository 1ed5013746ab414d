/* dimap.h: SNAP's BEAM-DIMAP document, which is a .dim file or tag 65000 of a GeoTIFF.
 *
 * Beside NAME.dim, the folder NAME.data has an ENVI file for each band and tie-point grid. A
 * virtual band has none: SNAP works it out from an expression. The channels of an image are the
 * stored bands in their order, or all the bands in those GeoTIFFs that hold virtual ones too.
 * `name` is for messages. */
#ifndef CLPIX_DIMAP_H
#define CLPIX_DIMAP_H

#include "image/metadata/placement.h"

#define DIMAP_EXTENSION ".dim"
#define DIMAP_FOLDER_EXTENSION ".data"
#define DIMAP_GRID_FOLDER "tie_point_grids/"

enum { DIMAP_MOST_RASTERS = 4096 };

/* A band, or a tie-point grid. */
struct dimap_raster {
    struct gdal_band traits;
    long index;
    int width, height;
    enum sample_type type; /* or SAMPLE_TYPES */
    const char *header;    /* the path of its ENVI header from the .dim file, or NULL */
    bool is_virtual, is_coded, is_logarithmic; /* a coded one holds flags or classes */
    double offset[2], step[2];                 /* of a grid, in pixels from the scene's corner */
};

struct dimap_file {
    bool is_of_grid;
    long index;
    char *path;
};

struct dimap {
    int width, height;
    struct dimap_raster *bands, *grids;
    size_t band_count, grid_count;
    struct dimap_file *files;
    size_t file_count;
    char *wkt; /* or NULL */
    bool has_map_grid;
    struct map_grid map_grid;
};

/* dimap_parse.c */
bool dimap_recognises(const char *document);
/* Returns NULL, or what is wrong with the document. Free the product in any case. */
const char *dimap_parse(struct dimap *product, const char *document);
void dimap_free(struct dimap *product);
/* SNAP's name of a type, or NULL. */
const char *dimap_type_name(enum sample_type type);
/* Sets `bands`, which has room for the page's channels, if the product describes the page. */
bool dimap_match(const struct dimap *product, const struct page *page,
                 const struct dimap_raster **bands);
/* Sets the traits of the page's channels, if the metadata has a document that describes it. */
int dimap_describe_channels(const char *name, const struct metadata *metadata,
                            const struct page *page, struct gdal_band *bands);

/* A band of an output. */
struct dimap_band {
    const struct dimap_raster *old; /* or NULL for a new one */
    struct gdal_band traits;
    enum sample_type type;
    int channel; /* whose samples it stores; or -1 if it is virtual or keeps its old file */
};

/* What a document is to say. */
struct dimap_plan {
    struct dimap old;
    const char *document; /* the old one, or an empty product's */
    int width, height;
    struct dimap_band *bands; /* the new ones come first */
    size_t band_count;
    bool has_new_bands;

    /* For a .dim file. */
    const char *file_name, *stem; /* both without the folder */
    const char *history;
    bool keeps_place; /* if not, the place is that below */
    const char *wkt;  /* or NULL if there is no grid */
    struct map_grid map_grid;
    const struct dimap_raster *tie_grids; /* of latitude and longitude, or NULL */
};

/* dimap_plan.c */
/* Plans the bands of a page whose metadata has been revised, and must outlive the plan. `from` is
 * the source's page. With `has_files`, bands that are no channels may keep their old files. Free
 * the plan in any case. */
int dimap_plan_bands(const char *name, struct dimap_plan *plan, const struct metadata *metadata,
                     const struct page *from, const struct page *page, bool has_files);
void dimap_plan_free(struct dimap_plan *plan);
/* Makes the metadata's document true of the page, for a GeoTIFF. */
int dimap_revise(const char *name, struct metadata *metadata, const struct page *from,
                 const struct page *page);

/* dimap_edit.c. The new document, to be freed. */
char *dimap_edit(const char *name, const struct dimap_plan *plan);

#endif
