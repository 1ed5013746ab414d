/* radar.h: a seeded polarimetric scene, whose HH and VV also serve as an interferometric pair.
 *
 * It repeats every 256 pixels. Top left it is flat; top right it has fringes; bottom left a chequer
 * of brightness, phase and coherence; bottom right rings of phase. */
#ifndef CLPIX_RADAR_H
#define CLPIX_RADAR_H

#include <complex.h>
#include <stdbool.h>

struct radar_scene {
    int left, top, width, height; /* the part that is drawn */
    int seed, looks;              /* 0 looks draw the truth */
    int blur;                     /* rounds of averaging neighbours, which correlate the speckle */
    bool has_target;              /* a steady point 20 dB above its surroundings, at (40, 40) */
    double coherence;             /* of HH and VV everywhere, unless it is 0 */
};

struct radar_sample {
    double complex vector[3];    /* HH, sqrt 2 HV and VV of the last look */
    double complex matrix[3][3]; /* the mean over the looks */
};

/* Row by row, for the caller to free; or NULL after a report. */
struct radar_sample *radar_draw(const struct radar_scene *scene);

#endif
