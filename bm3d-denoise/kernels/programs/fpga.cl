/* fpga.cl: the streaming design for an FPGA. */
#include "bm3d-denoise/kernels/aggregate.cl"
#include "bm3d-denoise/kernels/means.cl"
#include "bm3d-denoise/kernels/samples.cl"
#include "bm3d-denoise/kernels/spots.cl"
#include "bm3d-denoise/kernels/stabilise.cl"

/* Last, since it includes cl/fifo.h. */
#include "bm3d-denoise/kernels/filter_stream.cl"
