/* rate_control.h: finds the quality at which a measure, bytes or squared error, lands just under a
 * limit. */
#ifndef FRACTAL_RATE_CONTROL_H
#define FRACTAL_RATE_CONTROL_H

#include <stdbool.h>

enum goal { GOAL_QUALITY, GOAL_BYTES, GOAL_ERROR };

struct shot {
    double quality, measure;
};

struct aim {
    enum goal goal;
    double least, most; /* the measure is to lie between them; `least` may be lowered on the way */
    double quality;     /* to try next */

    /* The rest starts zeroed. */
    int shots, probes;
    bool is_last;
    bool has_under, has_over;
    struct shot latest, best;
    struct shot under, over; /* the latest on each side of `most` */
};

/* About how fast the logarithm of the measure grows with the quality. */
double goal_slope(enum goal goal);

/* Takes the measure at aim->quality. Returns false if that is the result to keep: it is in range,
 * or else the nearest that was found, and under `most` if any was. */
bool aim_again(struct aim *aim, double measure);

#endif
