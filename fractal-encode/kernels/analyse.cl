/* analyse.cl: the kernels that choose a picture's maps and residuals. */
#include "decide_key.cl"
#include "features.cl"
#include "residual/quantise.cl"
#include "search.cl"
