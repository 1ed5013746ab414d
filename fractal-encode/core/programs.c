/* programs.c: the source of each program. */
#include "programs.h"

#include "opencl/design.h"
#include "opencl/program.h"

EMBED(paint_source, "fractal-encode/kernels/programs/paint.cl");
EMBED(keep_source, "fractal-encode/kernels/interpolate.cl");
EMBED(pack_source, "fractal-encode/kernels/pack.cl");
EMBED(zoom_source, "fractal-encode/kernels/programs/zoom.cl");
EMBED(coarse_source, "fractal-encode/kernels/programs/coarse.cl");
EMBED(unpack_source, "fractal-encode/kernels/unpack.cl");
EMBED(search_source, "fractal-encode/kernels/programs/search.cl");
EMBED(motion_source, "fractal-encode/kernels/motion_decide.cl");
EMBED(paper_source, "fractal-encode/kernels/paper_search.cl");
EMBED(fpga_source, "fractal-encode/kernels/programs/fpga.cl");

static const char *const sources[] = {
    [PROGRAM_PAINT] = paint_source,   [PROGRAM_KEEP] = keep_source,
    [PROGRAM_PACK] = pack_source,     [PROGRAM_ZOOM] = zoom_source,
    [PROGRAM_COARSE] = coarse_source, [PROGRAM_SOURCE] = unpack_source,
    [PROGRAM_SEARCH] = search_source, [PROGRAM_MOTION] = motion_source,
    [PROGRAM_PAPER] = paper_source,
};

static const struct design paper_design = { "fractal-encode-paper", fpga_source, "" };

cl_program fractal_program(struct device *device, enum fractal_program program, bool streams)
{
    return streams ? design_get(device, &paper_design) : program_get(device, sources[program], "");
}

size_t fractal_list_designs(struct design designs[MOST_DESIGNS])
{
    designs[0] = paper_design;
    return 1;
}
