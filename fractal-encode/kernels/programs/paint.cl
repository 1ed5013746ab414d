/* paint.cl: the kernels that decode a picture at its own size. */
#include "fractal-encode/kernels/filters.cl"
#include "fractal-encode/kernels/predict.cl"
#include "fractal-encode/kernels/reconstruct.cl"
