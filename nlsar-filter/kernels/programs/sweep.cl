/* sweep.cl: the sweep over a search window, on either schedule. */
#include "nlsar-filter/kernels/sweep_cpu.cl"
#include "nlsar-filter/kernels/sweep_gpu.cl"
