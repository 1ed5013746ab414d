/* series.h: filters each date of a time series with the help of the others. */
#ifndef CLPIX_NLSAR_SERIES_H
#define CLPIX_NLSAR_SERIES_H

#include "nlsar-filter/core/products.h"

/* As nlsar_filter(), for an analysis that has found dates. It makes no map of the looks. */
int nlsar_filter_series(struct context *context, const struct nlsar_analysis *analysis,
                        struct writer *const writers[MOST_PRODUCTS]);

#endif
