/* filter.cl: collaborative filtering, on either schedule. */
#include "bm3d-denoise/kernels/filter_cpu.cl"
#include "bm3d-denoise/kernels/filter_gpu.cl"
