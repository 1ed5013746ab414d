/* fpga.cl: the streaming design for an FPGA. */
#include "fractal-encode/kernels/interpolate.cl"
#include "fractal-encode/kernels/predict.cl"
#include "fractal-encode/kernels/unpack.cl"

/* Last, since it includes cl/fifo.h. */
#include "fractal-encode/kernels/paper_stream.cl"
