/* tables.h: tables of weights, from how unlike patches of pure speckle are. */
#ifndef CLPIX_NLSAR_TABLES_H
#define CLPIX_NLSAR_TABLES_H

#include "nlsar-filter/kernels/layout.h"
#include "nlsar-filter/survey/speckle.h"

#include <stdint.h>

/* A square of speckle is compared with others in several directions, each in a plane of its own. */
enum { TRAINING_SIDE = 160, TRAINING_DIRECTIONS = 4 };

/* The quantile, over the mean, of a gamma law at z standard deviations. */
double nlsar_gamma_quantile(double shape, double z);

/* The weight of a distance that `fraction` of those between patches of pure speckle lie below. */
double nlsar_table_weight(double fraction, const float falloffs[2]);

/* Turns the planes of dissimilarities into summed-area tables, and returns their mean. */
double nlsar_tables_add_up(uint32_t *distances, struct planes planes);

/* From those `sums` and their `mean`, for patches of side `patch`. */
void nlsar_table_fit(struct table *table, const uint32_t *sums, struct planes planes, int patch,
                     double mean, const float falloffs[2], double top_weight);

/* For a second pass, whose weights fall with the distance in this unit. */
void nlsar_table_for_pilot(struct table *table, double unit, double top_weight);

/* The taps of each direction, and how low their mean may fall in this speckle. */
void nlsar_lines_fit(struct line lines[LINE_DIRECTIONS], const struct nlsar_speckle *speckle);

#endif
