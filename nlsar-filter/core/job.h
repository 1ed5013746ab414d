/* job.h: a band of a scene between its files and the planes of a tile.
 *
 * In a band's buffers, the rows of each source and of each product lie one block after another. */
#ifndef CLPIX_NLSAR_JOB_H
#define CLPIX_NLSAR_JOB_H

#include "layers.h"
#include "tile.h"
#include "tiling/bands.h"

/* What is fixed before any band is filtered. */
struct nlsar_plan {
    const struct nlsar_scene *scene;
    struct writer *const *writers;
    const struct page *products[MOST_PRODUCTS]; /* NULL where there is no writer */
    struct page *pages; /* the first result's, but skipped only if all results are */
    struct nlsar_layer *layers;
    int layer_count;
};

/* One tile of one layer. */
struct nlsar_job {
    const struct nlsar_plan *plan;
    struct band *band;
    struct nlsar_scratch *scratch;
    size_t page;
    int slot; /* of the page, among those that the band holds */
    const struct nlsar_layer *layer;
    struct nlsar_tile tile;
    int left;                      /* of the core, in the scene */
    struct area rows, result_rows; /* where the band lies in the tile's planes */
};

/* The workers and the scratch. A filter copies it, and adds its steps. */
extern const struct band_filter nlsar_workers;

/* Close the plan even if this fails. */
int nlsar_plan_open(struct nlsar_plan *plan, const struct nlsar_analysis *analysis,
                    struct writer *const writers[MOST_PRODUCTS]);
void nlsar_plan_close(struct nlsar_plan *plan);

/* The costs of a band that holds `slots` pages and the products, but not yet those of a tile. */
struct tiling_spec nlsar_plan_tiling(const struct nlsar_plan *plan, int halo, int slots);

/* As many as leave each a band that is not mostly halo. */
int nlsar_count_workers(const struct context *context, const struct band_filter *steps,
                        const struct tiling_spec *tiling);

/* The bytes of a band's rows: of one page in all sources, and of all products. */
size_t nlsar_slot_bytes(const struct nlsar_plan *plan, const struct band *band);
size_t nlsar_result_bytes(const struct nlsar_plan *plan, const struct band *band, size_t page);

/* Reads the band's rows of `count` pages from `first` on, into its first slots. */
int nlsar_band_read(const struct nlsar_plan *plan, struct band *band, size_t first, size_t count);

/* Finishes each writer with its last rows. */
int nlsar_band_write(const struct nlsar_plan *plan, const struct band *band, size_t page);

/* Lays out the tile at job->left. */
void nlsar_job_place(struct nlsar_job *job, int halo);

/* From the band to tile.samples, by way of the scratch's blend and guide. */
int nlsar_job_unpack(const struct nlsar_job *job);

/* From tile.estimate, which it changes, to the band's products. */
int nlsar_job_pack(const struct nlsar_job *job);

#endif
