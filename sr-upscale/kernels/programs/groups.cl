/* groups.cl: the search for groups of similar patches, and what makes them more alike. */
#include "sr-upscale/kernels/dictionary.cl"
#include "sr-upscale/kernels/low_rank.cl"
#include "sr-upscale/kernels/match.cl"
