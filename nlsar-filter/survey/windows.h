/* windows.h: small windows, spread evenly over a scene and its pages, as planes of values. */
#ifndef CLPIX_NLSAR_WINDOWS_H
#define CLPIX_NLSAR_WINDOWS_H

#include "moments.h"
#include "nlsar-filter/core/contents.h"

enum {
    WINDOW_WIDTH = 8 * BLOCK_SIDE,
    WINDOW_SIZE = WINDOW_WIDTH * BLOCK_SIDE,
    FEW_WINDOWS = 64,
    MANY_WINDOWS = 4096 /* for a scene whose data the few have missed */
};

struct nlsar_windows {
    const struct nlsar_scene *scene;
    const struct nlsar_contents *contents;
    struct region region;
    int width, height;       /* of each */
    int across, down, pages; /* how many there are */
    int count, threads;
};

struct nlsar_window {
    const struct nlsar_windows *windows;
    void *samples[MOST_SOURCES];
    float planes[MOST_ELEMENTS][WINDOW_SIZE]; /* with rows windows->width apart */
};

/* Place `index` of `count`, evenly from 0 to `last`. */
int nlsar_spread(int index, int count, int last);

struct nlsar_windows nlsar_windows_plan(const struct nlsar_scene *scene,
                                        const struct nlsar_contents *contents, struct region region,
                                        int most);

/* Reads window `index`, or the same pixels of another page. Threads may call these at once. */
struct nlsar_window *nlsar_window_read(const struct nlsar_windows *windows, int index,
                                       bool of_adjacent_page);
struct nlsar_window *nlsar_window_read_page(const struct nlsar_windows *windows, int index,
                                            size_t page);
void nlsar_window_free(struct nlsar_window *window);

/* Sets the planes that the layer's parts name, in the file's units. A gap is NaN, in the first
 * plane at least. */
void nlsar_window_decode(struct nlsar_window *window, int layer);

/* After that: leaves each channel's intensity, plus the floor, in the first planes. */
void nlsar_window_to_intensities(struct nlsar_window *window, int layer, double noise_floor);

#endif
