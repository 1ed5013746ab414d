/* planes.cl: the kernels that turn planes into planes, whatever the options. */
#include "sr-upscale/kernels/inputs.cl"
#include "sr-upscale/kernels/limit.cl"
#include "sr-upscale/kernels/noise.cl"
#include "sr-upscale/kernels/resample.cl"
