/* paint.cl: the kernels that decode a picture at its own size. */
#include "fractal-encode/kernels/filters.cl"
#include "fractal-encode/kernels/paint.cl"
#include "fractal-encode/kernels/residual.cl"
