/* reconstruct.h: turns a picture's code into samples on a device. The encoder runs the very same
 * steps, so its references are the decoder's, and cannot drift. */
#ifndef FRACTAL_RECONSTRUCT_H
#define FRACTAL_RECONSTRUCT_H

#include "fractal-encode/format/syntax.h"
#include "opencl/buffer.h"
#include "opencl/design.h"

/* A picture's code where both the host and a device can reach it. Starts zeroed. */
struct frac_device_code {
    struct frac_code host; /* points into the buffers */
    struct buffer cells, coded, levels;
};

/* Makes room for pictures of this shape. */
int frac_code_reserve(struct queue *queue, struct frac_device_code *code, struct frac_shape shape);

size_t frac_code_bytes(struct frac_shape shape);

/* `transfer` is buffer_upload() or buffer_download(). */
int frac_code_transfer(struct queue *queue, const struct frac_device_code *code,
                       int (*transfer)(struct queue *, const struct buffer *, size_t));

void frac_code_release(struct queue *queue, struct frac_device_code *code);

/* A picture that others are predicted from; see reference.cl and pyramid.cl. */
struct frac_reference {
    struct buffer phases, pyramid;
    struct buffer zoomed; /* only in a decoder that enlarges; never faded */
};

struct frac_recon {
    struct queue queue;
    bool streams; /* every kernel comes from the design for an FPGA */
    struct frac_shape shape;
    const struct frac_device_code *code; /* which has been uploaded */
    struct buffer picture, spare, halves[2];
    /* The last reference that was shown, and then those that are held. */
    struct frac_reference references[1 + MOST_HELD], faded[2];
    struct buffer saved; /* a copy of the first, as a picture */
    struct frac_order order;
    struct frac_reference sides[2]; /* of this picture: copies of some of those, or zeros */
    struct buffer centres;          /* of each cell's domain, for a zoom */
    struct buffer packed;           /* shared: samples as a file has them */
    struct {
        struct buffer picture, mapped, fields;
    } zoom; /* on another grid; only a decoder has them */
};

/* The kernels are in programs so small that only those in use are compiled. */
enum frac_program {
    PROGRAM_RECONSTRUCT,
    PROGRAM_REFERENCE,
    PROGRAM_PACK,
    PROGRAM_ZOOM_IN,
    PROGRAM_ZOOM_OUT,
    PROGRAM_UNPACK,
    PROGRAM_ANALYSE,
    PROGRAM_MOTION,
    PROGRAM_PAPER
};

size_t frac_list_designs(struct design designs[MOST_DESIGNS]);

/* A work-group for each square of the first plane, `layers` times over; see square.cl. */
static inline struct grid square_grid(const struct device *device, struct frac_plane plane,
                                      int layers)
{
    return (struct grid){ { (size_t)plane.stride / SQUARE, (size_t)plane.rows / SQUARE,
                            (size_t)layers },
                          { device->schedule == SCHEDULE_GPU ? 64 : 1 } };
}

/* Launches a kernel of one of the programs, with a work-group for each square of each plane. */
#define LAUNCH_ON_SQUARES(recon, program, name, ...)                                               \
    LAUNCH(&(recon)->queue, frac_recon_program(recon, program), name, frac_recon_grid(recon),      \
           ARG((recon)->shape), __VA_ARGS__)

cl_program frac_recon_program(struct frac_recon *recon, enum frac_program program);

/* Loads the programs whose bits are set. Loading counts as start-up, so it is done before any work:
 * work that ran beside it would be missing from the seconds of --stats. */
int frac_recon_load_programs(struct frac_recon *recon, unsigned programs);

struct grid frac_recon_grid(const struct frac_recon *recon);

/* The bytes of what takes so many at a depth of 8, and is made of the types of depth.cl. */
static inline size_t at_depth(struct frac_shape shape, size_t bytes)
{
    return bytes * (size_t)(shape.depth / 8);
}

size_t frac_packed_bytes(struct frac_shape shape, struct frac_packing packing);
size_t frac_pyramid_bytes(struct frac_shape shape);

/* Makes room for pictures of this shape. */
int frac_recon_reserve(struct frac_recon *recon, struct frac_shape shape);
void frac_recon_release(struct frac_recon *recon);

/* The rest only enqueue. This leaves the decoded picture in `picture`. */
int frac_recon_picture(struct frac_recon *recon);

/* The same for an encoder, which finds the residual on the way. `add` adds that of the blocks in
 * one mode, or in ALL_MODES, to `picture`. The filter's strengths are chosen to suit `source`. */
int frac_recon_picture_with(struct frac_recon *recon, int (*add)(void *context, int mode),
                            void *context, cl_mem source);

/* In place of those, for a key picture: leaves it at level 1 or 2; see plane_at_level(). */
int frac_recon_coarsely(struct frac_recon *recon, int level);

/* Before any of those, and before a search for motion: sets `sides`. */
int frac_recon_choose_references(struct frac_recon *recon,
                                 const struct frac_picture_header *header);

/* After them, for a frame: moves the order on, and keeps the picture if it is a reference. */
int frac_recon_update_references(struct frac_recon *recon);

/* While no picture is held: lets the encoder go back to this point of a video. */
int frac_recon_save_reference(struct frac_recon *recon);
int frac_recon_restore_reference(struct frac_recon *recon);

void frac_recon_release_references(struct frac_recon *recon);

#endif
