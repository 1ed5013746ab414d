/* zoom.cl: the kernels that decode a picture at a larger size. */
#include "fractal-encode/kernels/zoom.cl"
#include "fractal-encode/kernels/zoom_maps.cl"
