/* temporal.cl: the motion to neighbouring frames, and the fusion of their samples. */
#include "sr-upscale/kernels/temporal/average.cl"
#include "sr-upscale/kernels/temporal/fuse.cl"
#include "sr-upscale/kernels/temporal/judge.cl"
#include "sr-upscale/kernels/temporal/motion.cl"
