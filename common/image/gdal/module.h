/* module.h: what the tools ask of the module, which alone links GDAL.
 *
 * Metadata passes both ways as a "label": a GeoTIFF of one pixel that has the image's bands and
 * says all that is known of it. So only GDAL has to translate coordinate systems.
 *
 * All calls come from one thread. One that fails returns -1 or NULL, and leaves a problem. */
#ifndef CLPIX_GDAL_MODULE_H
#define CLPIX_GDAL_MODULE_H

#include "base/version.h"
#include "image/image.h"

struct gdal_dataset;

/* The pointers last until the dataset is closed. */
struct gdal_contents {
    int width, height;
    bool has_mask;
    const char *loss; /* something that the label cannot hold, or NULL */
    char **files;     /* all that are read; then NULL */
};

/* The files that describe raw samples in the host's byte order. */
struct gdal_headers {
    const char *driver;
    const char *file_name; /* of the samples, without a folder */
    const char *interleave;
    int width, height;
    const char *history;
    int label;
    /* Takes the file, whose name has no folder either. */
    int (*keep)(void *context, const char *name, int fd);
    void *context;
};

struct gdal_cog {
    int from, to; /* a plain GeoTIFF, and an empty file */
    const char *compression, *history;
    bool has_predictor;
    int tile_side, threads;
    size_t memory;
};

struct gdal_module {
    const char *version;
    int (*start)(int (*open_scratch)(const char *name));
    /* Why a call failed, or NULL; each line after the first is an item of a list. Asking clears
     * it. The caller frees it. */
    char *(*take_problem)(void);

    /* Writes the label to an empty file. `memory` is for GDAL's cache. */
    struct gdal_dataset *(*open)(const char *name, const char *driver, size_t memory, int label,
                                 struct gdal_contents *contents);
    /* Samples have the label's type. A mask has one byte a pixel. */
    int (*read)(struct gdal_dataset *dataset, struct region region, bool is_mask, void *to);
    void (*close)(struct gdal_dataset *dataset);

    int (*write_headers)(const struct gdal_headers *headers);
    int (*write_cog)(const struct gdal_cog *cog);
    char *(*wkt)(int label);
};

#define GDAL_MODULE_SYMBOL "clpix_gdal_module"

#endif
