/* coarse.cl: the kernels that decode a picture at a smaller size. */
#include "fractal-encode/kernels/coarse.cl"
#include "fractal-encode/kernels/zoom_out.cl"
