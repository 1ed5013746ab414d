/* fpga.cl: the streaming design for an FPGA. */
#include "b3d-compress/kernels/decode.cl"

/* Last, since it includes cl/fifo.h. */
#include "b3d-compress/kernels/encode_stream.cl"
