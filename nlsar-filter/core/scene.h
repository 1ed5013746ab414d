/* scene.h: the images of one input, and what is known of each of their channels. */
#ifndef CLPIX_NLSAR_SCENE_H
#define CLPIX_NLSAR_SCENE_H

#include "image/reader.h"
#include "labels.h"

enum {
    MOST_SOURCES = 12, /* four images, each with a mask; or nine elements and a mask */
    MOST_IMAGE_CHANNELS = 512,
    MOST_SCENE_CHANNELS = MOST_IMAGE_CHANNELS + MOST_SOURCES
};

/* An image, or the mask inside one. */
struct nlsar_source {
    struct page page;
    struct reader *reader;
    bool is_series;     /* the reader joins several files */
    bool is_inner_mask; /* the reader is an earlier source's */
};

/* What GDAL calls a band. */
struct nlsar_channel {
    int source, index;
    struct nlsar_label label;
    double scale, offset; /* the value is scale * sample + offset */
    bool has_nodata;
    double nodata;
    bool is_mask; /* a zero says that the pixel has no data */
};

/* Starts zeroed, but for its name. */
struct nlsar_scene {
    const char *name;                   /* for messages */
    bool has_two_files, has_phase_file; /* of an interferometric pair */
    bool has_coherence_file, has_cross_file;
    int width, height;
    size_t page_count;
    int source_count, channel_count;
    struct nlsar_source sources[MOST_SOURCES];
    struct nlsar_channel channels[MOST_SCENE_CHANNELS];
};

/* Takes over the reader, and fails if it is NULL. Returns the image's channels, for
 * the caller to label, or NULL. */
struct nlsar_channel *nlsar_scene_add_image(struct nlsar_scene *scene, struct reader *reader);

/* Of the file that holds the channel, for messages. */
const char *nlsar_channel_file(const struct nlsar_scene *scene,
                               const struct nlsar_channel *channel);

/* The same for one page, which becomes its number in that file. */
const char *nlsar_page_file(const struct nlsar_scene *scene, const struct nlsar_channel *channel,
                            size_t *page);

void nlsar_scene_close(struct nlsar_scene *scene);

/* Threads may call this at once. */
int nlsar_source_read(const struct nlsar_source *source, size_t page, struct region region,
                      void *samples);

#endif
