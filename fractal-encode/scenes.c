/* scenes.c: a cut is a change that is large beside the frame's own contrast, and beside the change
 * before it. A pan or noise changes much, but steadily. */
#include "scenes.h"

#include "base/util.h"

#include <stdlib.h>

enum { SPOT = 16, SPOT_ROWS = 4 }; /* a thumbnail's sample is the mean of these rows of a spot */

static void make_thumbnail(uint8_t *thumbnail, const uint8_t *samples, int width, int height)
{
    for (int y = 0; y + SPOT <= height; y += SPOT) {
        for (int x = 0; x + SPOT <= width; x += SPOT) {
            int sum = 0;
            for (int row = 0; row < SPOT; row += SPOT / SPOT_ROWS)
                for (int i = 0; i < SPOT; i++)
                    sum += samples[(size_t)(y + row) * width + x + i];
            *thumbnail++ = (uint8_t)(sum / (SPOT * SPOT_ROWS));
        }
    }
}

int scene_watch_look(struct scene_watch *watch, const uint8_t *samples, int width, int height,
                     bool restarts)
{
    const size_t count = (size_t)(width / SPOT) * (height / SPOT);
    struct bytes next = watch->thumbnails[1];
    bytes_clear(&next);
    uint8_t *now = bytes_extend(&next, count);
    watch->thumbnails[1] = watch->thumbnails[0];
    watch->thumbnails[0] = next;
    if (!now)
        return -1;
    make_thumbnail(now, samples, width, height);
    const double change_before = watch->change;
    watch->change = -1;
    if (restarts || count == 0)
        return restarts;
    const uint8_t *before = watch->thumbnails[1].data;
    int64_t change = 0, contrast = 0;
    for (size_t i = 0; i < count; i++) {
        change += abs(now[i] - before[i]);
        contrast += abs(now[i] - now[i - (i > 0)]);
    }
    watch->change = (double)change / (double)count;
    const bool is_sudden =
        change_before >= 0 ? watch->change > 2.5 * change_before : change > 2 * contrast;
    return is_sudden && change > contrast && watch->change > 8;
}

void scene_watch_free(struct scene_watch *watch)
{
    bytes_free(&watch->thumbnails[0]);
    bytes_free(&watch->thumbnails[1]);
}
