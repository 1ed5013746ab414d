/* programs.c: the source of each program, and its loading. */
#include "reconstruct.h"

#include "opencl/program.h"

EMBED(reconstruct_source, "fractal-encode/kernels/reconstruct.cl");
EMBED(reference_source, "fractal-encode/kernels/motion/interpolate.cl");
EMBED(pack_source, "fractal-encode/kernels/pack.cl");
EMBED(zoom_in_source, "fractal-encode/kernels/zoom/zoom_in.cl");
EMBED(zoom_out_source, "fractal-encode/kernels/zoom/zoom_out.cl");
EMBED(unpack_source, "fractal-encode/kernels/unpack.cl");
EMBED(analyse_source, "fractal-encode/kernels/analyse.cl");
EMBED(motion_source, "fractal-encode/kernels/motion/motion_decide.cl");
EMBED(paper_source, "fractal-encode/kernels/paper/paper_search.cl");
EMBED(fpga_source, "fractal-encode/kernels/paper/paper_stream.cl");

static const char *const sources[] = {
    [PROGRAM_RECONSTRUCT] = reconstruct_source,
    [PROGRAM_REFERENCE] = reference_source,
    [PROGRAM_PACK] = pack_source,
    [PROGRAM_ZOOM_IN] = zoom_in_source,
    [PROGRAM_ZOOM_OUT] = zoom_out_source,
    [PROGRAM_UNPACK] = unpack_source,
    [PROGRAM_ANALYSE] = analyse_source,
    [PROGRAM_MOTION] = motion_source,
    [PROGRAM_PAPER] = paper_source,
};

static const struct design paper_design = { "fractal-encode-paper", fpga_source, "-DDEEP=0" };

cl_program frac_recon_program(struct frac_recon *recon, enum frac_program program)
{
    struct device *device = recon->queue.device;
    return recon->streams ? design_get(device, &paper_design)
                          : program_get(device, sources[program],
                                        recon->shape.depth > 8 ? "-DDEEP=1" : "-DDEEP=0");
}

int frac_recon_load_programs(struct frac_recon *recon, unsigned programs)
{
    for (enum frac_program program = 0; programs >> program; program++)
        if (programs >> program & 1 && !frac_recon_program(recon, program))
            return -1;
    return 0;
}

size_t frac_list_designs(struct design designs[MOST_DESIGNS])
{
    designs[0] = paper_design;
    return 1;
}
