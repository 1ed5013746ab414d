/* guide.cl: between a scene's values and matrices, and the guide that patches are compared in. */
#include "nlsar-filter/kernels/coding.cl"
#include "nlsar-filter/kernels/coherence.cl"
#include "nlsar-filter/kernels/guide.cl"
#include "nlsar-filter/kernels/lines.cl"
#include "nlsar-filter/kernels/phase.cl"
