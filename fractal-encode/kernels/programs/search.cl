/* search.cl: the kernels that choose a picture's maps and residuals. */
#include "fractal-encode/kernels/decide.cl"
#include "fractal-encode/kernels/features.cl"
#include "fractal-encode/kernels/quantise.cl"
#include "fractal-encode/kernels/search.cl"
