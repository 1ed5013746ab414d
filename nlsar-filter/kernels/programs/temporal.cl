/* temporal.cl: the reference of a time series, and each date's ratio to it. */
#include "nlsar-filter/kernels/temporal/mean.cl"
#include "nlsar-filter/kernels/temporal/ratio.cl"
#include "nlsar-filter/kernels/temporal/wiener.cl"
