/* scenes.h: finds the cuts of a video, from thumbnails of its frames. */
#ifndef FRACTAL_SCENES_H
#define FRACTAL_SCENES_H

#include "base/bytes.h"

/* Starts zeroed. */
struct scene_watch {
    struct bytes thumbnails[2]; /* of the last frame, and room for the next */
    double change;              /* between the last two frames, or -1 */
};

/* Looks at the next frame's first plane. Returns 1 if it starts a scene, 0 if not, or -1. With
 * `restarts` it does, and the frames before are forgotten. */
int scene_watch_look(struct scene_watch *watch, const uint8_t *samples, int width, int height,
                     bool restarts);

void scene_watch_free(struct scene_watch *watch);

#endif
