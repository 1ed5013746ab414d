/* worker.h: what each worker of a crew keeps from one job to the next. */
#ifndef FRACTAL_WORKER_H
#define FRACTAL_WORKER_H

#include "encode.h"
#include "scenes.h"
#include "zoom.h"

struct encoding_worker {
    struct analyser analyser;
    struct bytes records; /* of the job */
    struct yield yield;

    struct image_tile tile;
    uint64_t loaded_tile; /* its number, or 0 */
    struct bytes alpha;

    struct frame_store frames;
    uint64_t first_frame;
    struct scene_watch watch;
};

struct decoding_worker {
    struct canvas canvas;
    struct zoom zoom;
    struct syntax syntax;
    unsigned key_flags;  /* of the last key picture; 0 if there is nothing to refer to */
    struct bytes bodies; /* of the job's records, end to end */
    struct bytes ends;   /* a size_t for each */
    struct shares shares;

    struct image_tile tile;
    struct frame_store frames;
};

extern const struct crew_kind encoding_crew, decoding_crew;

#endif
