/* analyse.cl: the kernels that choose a picture's maps and residuals. */
#include "decide.cl"
#include "features.cl"
#include "quantise.cl"
#include "search.cl"
