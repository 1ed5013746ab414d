/* stacks.h: one tile of a time series through the kernels.
 *
 * After RABASAR (Zhao and others, IEEE TGRS 2019): the mean of the dates is denoised into a
 * reference, and each date's ratio to that is filtered and multiplied back. */
#ifndef CLPIX_NLSAR_STACKS_H
#define CLPIX_NLSAR_STACKS_H

#include "nlsar-filter/core/job.h"
#include "nlsar-filter/kernels/temporal/layout.h"

/* One or two stacks that share their weights. */
struct nlsar_stacks {
    const struct nlsar_dates *dates;
    int first, count;
    struct nlsar_speckle speckle; /* of a date's ratio to the reference */
    struct nlsar_method method;   /* for that ratio */
    bool may_cohere;              /* dates of one look, whose speckle may be partly the same */
    float drift_share;            /* of a date and of each neighbour in the result; often 0 */
    int block_count;              /* that start in each cell, when the mean is denoised */
};

/* The stacks from `first` on, for references that are made of `window` dates. */
struct nlsar_stacks nlsar_stacks_plan(const struct nlsar_analysis *analysis, int first, int window);

/* Makes the job's tile hold a date of stack `index` of the two, from the band's slots, which start
 * with the page `first_page`. */
int nlsar_stacks_unpack(struct nlsar_job *job, const struct nlsar_stacks *stacks, int index,
                        int date, size_t first_page);

/* The mean of a square of speckle has this variance, over its square. */
double nlsar_square_variance(const struct nlsar_speckle *speckle, int side);

/* Where sums along rows are needed, for squares around the core and `margin` pixels beyond. */
struct area nlsar_summed_rows(const struct nlsar_job *job, int margin, int reach);

/* Enqueues a kernel that starts with the arguments `work`, `planes` and `area`, over the core and
 * `margin` pixels all round. */
#define LAUNCH_AROUND(job, name, margin, depth, ...)                                               \
    nlsar_stacks_launch(job, name, nlsar_around_core(&(job)->tile, margin), depth,                 \
                        (const struct argument[]){ __VA_ARGS__, { 0, NULL } })
#define INT(value) ARG((cl_int){ (value) })
#define FLOAT(value) ARG((cl_float){ (float)(value) })
int nlsar_stacks_launch(const struct nlsar_job *job, const char *name, struct area area, int depth,
                        const struct argument *arguments);

/* In reference.c. Each date of a window goes through the first pass, and then each through the
 * second. The logarithms of the references go to the band's result, from plane `place` on. */
int nlsar_reference_halo(const struct nlsar_stacks *stacks);
size_t nlsar_reference_pixel_bytes(const struct nlsar_stacks *stacks);
int nlsar_reference_reserve(struct nlsar_job *job, const struct nlsar_stacks *stacks);
int nlsar_reference_add(struct nlsar_job *job, const struct nlsar_stacks *stacks, int pass,
                        int date, size_t first_page, bool is_first);
int nlsar_reference_finish(const struct nlsar_job *job, const struct nlsar_stacks *stacks,
                           int place);

/* In ratio.c. From a date, its neighbours if there is drift, and the references in the band's
 * masks from plane `place` on, to the band's products. */
int nlsar_ratio_halo(const struct nlsar_stacks *stacks);
size_t nlsar_ratio_pixel_bytes(const struct nlsar_stacks *stacks);
int nlsar_ratio_enqueue(struct nlsar_job *job, const struct nlsar_stacks *stacks, int date,
                        size_t first_page, int place);

#endif
