/* planes.cl: the kernels that work on whole planes. */
#include "bm3d-denoise/kernels/aggregate.cl"
#include "bm3d-denoise/kernels/means.cl"
#include "bm3d-denoise/kernels/spots.cl"
#include "bm3d-denoise/kernels/stabilise.cl"
