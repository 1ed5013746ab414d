/* tiff_sample.h: TIFF files made by plain libtiff, with samples that a test can predict. */
#ifndef CLPIX_TIFF_SAMPLE_H
#define CLPIX_TIFF_SAMPLE_H

#include "image/writer.h"

#include <tiffio.h>

/* A zero stands for the plainest choice. */
struct tiff_sample {
    int width, height, channels, pages;
    enum sample_type type;
    int compression, predictor;
    int tile_side, strip_rows;
    bool is_planar, is_big_endian, is_bigtiff;
    const char *description;
    void (*add_tags)(TIFF *tiff, int page);
    uint8_t (*content)(size_t page, int x, int y, size_t byte); /* in place of the usual samples */
};

void tiff_sample_save(const char *path, struct tiff_sample sample);

/* A shape and a layout, drawn with nrand48(). */
struct tiff_sample tiff_sample_draw(unsigned short seed[3]);

/* The samples of any such file's region, for the caller to free. */
void *tiff_sample_region(const struct page *shape, size_t page, struct region region);

/* Whether a reader gives those samples, for one region or for every page. */
bool reads_sample_region(struct reader *reader, size_t page, struct region region);
bool reads_sample(struct reader *reader);
void assert_holds_sample(const char *path, size_t pages);

/* Completes the plan with a new file at plan.path, and writes those samples, `step` rows at a time.
 */
int write_sample(struct writer_plan plan, int step);

/* The whole file, followed by a zero, for the caller to free. */
char *load_file(const char *path, size_t *bytes);
void save_file(const char *path, const void *data, size_t bytes);

/* Collects standard error between the two calls. The text lasts until the next. */
void start_listening(void);
const char *stop_listening(void);

#endif
