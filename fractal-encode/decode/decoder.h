/* decoder.h: what the decoders of images and of video share. */
#ifndef FRACTAL_DECODER_H
#define FRACTAL_DECODER_H

#include "decode.h"
#include "fractal-encode/core/frame_buffer.h"
#include "fractal-encode/core/reconstruct.h"
#include "fractal-encode/core/workers.h"
#include "fractal-encode/format/alpha.h"
#include "fractal-encode/format/model_sets.h"
#include "output.h"

/* A picture on its way from its record to the device. */
struct frac_parsed_picture {
    struct frac_device_code code;
    struct cursor bits;
    struct frac_model_turn turn;
    struct frac_mode_stats modes; /* of all that the job has had in this place */
};

struct frac_decode_worker {
    struct frac_recon recon;
    struct frac_parsed_picture pictures[MOST_SLOTS];
    struct frac_model_sets *models; /* NULL until the first job */
    unsigned key_flags;             /* of the last key picture; 0 if there is nothing to refer to */
    struct bytes bodies;            /* of the job's records; for a video, each after its size */

    struct frac_tile tile;
    struct frac_alpha alpha;
    const struct frac_alpha *cut_out; /* see frac_zoom_evaluate() */
    struct bytes premultiplied;       /* see frac_alpha_put() */
    struct frac_frame_buffer frames;  /* that wait for the jobs before */
    struct frac_frame_buffer held;    /* that wait for their turn in `order` */
    struct frac_order order;
};

struct frac_decoder {
    const struct context *context;
    const struct frac_decode_params *params;
    struct frac_reader *reader;
    const struct frac_header *header;
    struct frac_output output;
    struct frac_tile tile; /* of an image: the last that was read */
    uint64_t bytes_done;
    struct frac_decode_stats *stats;
};

static inline int frac_most_held(const struct frac_header *header)
{
    return header->version > 1 ? bounded(header->keyint - 2, 0, MOST_HELD) : 0;
}

int frac_decode_tiles(struct frac_decoder *decoder);
int frac_decode_frames(struct frac_decoder *decoder);

/* The bytes that a picture of this shape has at the scale; 0, after a report, if too many. */
size_t frac_zoomed_bytes(const struct frac_decoder *decoder, struct frac_shape shape);

/* As frac_worker_count(), for such pictures. */
int frac_decoder_workers(const struct frac_decoder *decoder, struct frac_shape shape, int slots,
                         size_t host_bytes);

/* Adds up the statistics of a finished job, and reports the progress. */
void frac_decoder_count_job(struct frac_decoder *decoder, const struct frac_decode_worker *worker);

/* Makes a worker ready for a job of pictures of this shape. */
int frac_decoder_prepare(const struct frac_decoder *decoder, struct frac_decode_worker *worker,
                         struct frac_shape shape, int slots);

/* Reads a picture's header, in the file's order, and leaves its extra bytes in `extra`. On success
 * frac_decoder_parse() must follow, which fills in the code, side by side with other pictures. */
int frac_decoder_begin(const struct frac_decoder *decoder, struct frac_decode_worker *worker,
                       struct frac_parsed_picture *picture, struct cursor body,
                       struct cursor *extra);
int frac_decoder_parse(const struct frac_decoder *decoder, struct frac_decode_worker *worker,
                       struct frac_parsed_picture *picture);

/* The device's part: leaves the samples in worker->recon.packed.host. */
int frac_decoder_render(const struct frac_decoder *decoder, struct frac_decode_worker *worker,
                        const struct frac_device_code *code, struct frac_shape zoomed,
                        struct frac_packing packing);

/* Enqueues the evaluation of recon->code. Returns the buffer that will hold the picture, or
 * NULL. If later pictures refer to this one, `recon` gets it too, at the coded size. `cut_out` is
 * NULL, or the alpha of a tile whose planes hold hidden colours. */
const struct buffer *frac_zoom_evaluate(struct frac_recon *recon, struct frac_shape zoomed,
                                        bool is_referred_to, const struct frac_alpha *cut_out);

#endif
