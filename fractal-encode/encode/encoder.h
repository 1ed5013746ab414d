/* encoder.h: what the encoders of images and of video share. */
#ifndef FRACTAL_ENCODER_H
#define FRACTAL_ENCODER_H

#include "analyser.h"
#include "encode.h"
#include "fractal-encode/core/workers.h"
#include "fractal-encode/format/alpha.h"
#include "fractal-encode/format/model_sets.h"
#include "lookahead.h"

/* A picture at one quality. The analyser finds its code, and then the host writes its bits. */
struct frac_coded_picture {
    struct frac_device_code code;
    uint64_t errors[MOST_PLANES];
    struct bytes body; /* of its record */
    struct frac_mode_stats modes;
    struct frac_model_turn turn;
};

struct frac_encode_worker {
    struct frac_analyser analyser;
    struct frac_coded_picture pictures[MOST_SLOTS];
    /* NULL until the first job: most workers of a GPU get none from a short input. */
    struct frac_model_sets *models;
    struct bytes records; /* of the job */
    struct frac_encode_stats stats;

    struct frac_tile tile;
    uint64_t loaded_tile; /* its number, or 0 */
    struct frac_alpha alpha;
    struct bytes extra;

    struct buffer stock;
    struct frac_frame_buffer frames;
    double vector_surplus; /* see gop.c; it outlasts a job that ends within a group */
};

extern const struct pool_spec frac_encoder_pool;

/* Once its code is found, in the file's order. frac_entropy_code() must follow. */
int frac_book_models(struct frac_encode_worker *worker, struct frac_coded_picture *picture);

/* Fills in the picture's body and modes from its code. `extra` may be empty. */
int frac_entropy_code(struct frac_encode_worker *worker, struct frac_coded_picture *picture,
                      struct cursor extra);

void frac_stats_add(struct frac_encode_stats *sum, const struct frac_encode_stats *part);
void frac_stats_add_picture(struct frac_encode_stats *stats,
                            const struct frac_coded_picture *picture, double quality);

struct frac_video_encoder {
    const struct context *context;
    const struct frac_encode_params *params;
    struct frac_shape shape;
    int slots;
    uint64_t file_bytes; /* besides the pictures; they count against the first group */
    struct frac_lookahead lookahead;
    struct frac_writer writer;
    struct frac_encode_stats *stats;
};

/* Fills in the worker's records and stats, from the frames of its job.
 */
int frac_encode_gop(struct frac_video_encoder *video, struct frac_encode_worker *worker);

#endif
