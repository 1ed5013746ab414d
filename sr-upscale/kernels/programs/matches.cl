/* matches.cl: the search for matches, and the blend of what they predict. */
#include "sr-upscale/kernels/blend.cl"
#include "sr-upscale/kernels/dictionary.cl"
#include "sr-upscale/kernels/match.cl"
