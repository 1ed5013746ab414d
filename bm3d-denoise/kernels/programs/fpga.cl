/* fpga.cl: the streaming design for an FPGA. */
#include "bm3d-denoise/kernels/aggregate.cl"
#include "bm3d-denoise/kernels/guide.cl"
#include "bm3d-denoise/kernels/means.cl"
#include "bm3d-denoise/kernels/ranking.cl"
#include "bm3d-denoise/kernels/samples.cl"
#include "bm3d-denoise/kernels/shrink.cl"
#include "bm3d-denoise/kernels/slices.cl"
#include "bm3d-denoise/kernels/stabilise.cl"

/* Last, since they include cl/fifo.h. */
#include "bm3d-denoise/kernels/filter_stream.cl"
#include "bm3d-denoise/kernels/match_stream.cl"
