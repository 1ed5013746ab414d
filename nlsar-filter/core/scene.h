/* scene.h: the files of one input, and their bands. */
#ifndef CLPIX_NLSAR_SCENE_H
#define CLPIX_NLSAR_SCENE_H

#include "base/file.h"
#include "image/metadata/metadata.h"
#include "image/reader.h"
#include "labels.h"

/* Three images, each with two masks; or nine elements and a mask. */
enum { MOST_SOURCES = 10, MOST_BANDS = GDAL_MOST_BANDS + MOST_SOURCES };

/* An image, its inner mask, or a file of bare samples. */
struct source {
    struct page page;
    struct reader *reader; /* NULL for bare samples */
    bool is_inner_mask;    /* the reader is an earlier source's */
    char *path;            /* of bare samples */
    struct file bare;
    bool is_swapped;
};

struct band {
    int source, index;
    struct label label;
    double scale, offset; /* the value is scale * sample + offset */
    bool has_nodata;
    double nodata;
    bool is_mask; /* a zero says that the pixel has no data */
};

struct scene {
    const char *name;
    int width, height;
    size_t page_count;
    bool is_folder, has_two_files;
    int source_count, band_count;
    struct source sources[MOST_SOURCES];
    struct band bands[MOST_BANDS];
};

/* Close the scene even if this fails. */
int scene_open(struct scene *scene, struct task *task, const struct request *request);
void scene_close(struct scene *scene);

/* Threads may call this at once. */
int source_read(struct source *source, size_t page, struct region region, void *samples);

#endif
