/* fpga.cl: the streaming design for an FPGA. */
#include "b3d-compress/kernels/decode.cl"
#include "b3d-compress/kernels/encode.cl"

/* Last, since they include cl/fifo.h. */
#include "b3d-compress/kernels/encode_stream.cl"
