/* programs.c: the kernels' sources, and the programs that they make up. */
#include "programs.h"

#include "design.h"
#include "program.h"

EMBED(lanes_source, "cl/lanes.h");
EMBED(dot_source, "cl/dot.h");
EMBED(fifo_source, "cl/fifo.h");
EMBED(code_source, "fractal-encode/code.h");
EMBED(analysis_source, "fractal-encode/analysis.h");
EMBED(team_source, "fractal-encode/team.cl");
EMBED(sixteen_source, "fractal-encode/sixteen.cl");
EMBED(reference_source, "fractal-encode/reference.cl");
EMBED(follow_source, "fractal-encode/follow.cl");
EMBED(paint_source, "fractal-encode/paint.cl");
EMBED(filters_source, "fractal-encode/filters.cl");
EMBED(transform_source, "fractal-encode/transform.cl");
EMBED(residual_source, "fractal-encode/residual.cl");
EMBED(keep_source, "fractal-encode/keep.cl");
EMBED(pyramid_source, "fractal-encode/pyramid.cl");
EMBED(packing_source, "fractal-encode/packing.cl");
EMBED(pack_source, "fractal-encode/pack.cl");
EMBED(unpack_source, "fractal-encode/unpack.cl");
EMBED(zoom_source, "fractal-encode/zoom.cl");
EMBED(zoom_maps_source, "fractal-encode/zoom_maps.cl");
EMBED(coarse_source, "fractal-encode/coarse.cl");
EMBED(zoom_out_source, "fractal-encode/zoom_out.cl");
EMBED(nodes_source, "fractal-encode/nodes.cl");
EMBED(measure_source, "fractal-encode/measure.cl");
EMBED(features_source, "fractal-encode/features.cl");
EMBED(scan_source, "fractal-encode/scan.cl");
EMBED(search_source, "fractal-encode/search.cl");
EMBED(decide_source, "fractal-encode/decide.cl");
EMBED(quantise_source, "fractal-encode/quantise.cl");
EMBED(track_source, "fractal-encode/track.cl");
EMBED(weigh_source, "fractal-encode/weigh.cl");
EMBED(paper_source, "fractal-encode/paper.cl");
EMBED(paper_search_source, "fractal-encode/paper_search.cl");
EMBED(paper_stream_source, "fractal-encode/paper_stream.cl");

#define BASICS                                                                                     \
    lanes_source, code_source, analysis_source, team_source, sixteen_source, reference_source,     \
        follow_source, nodes_source

static const char *const sources[][20] = {
    [PROGRAM_PAINT] = { BASICS, paint_source, filters_source, transform_source, residual_source },
    [PROGRAM_KEEP] = { BASICS, pyramid_source, keep_source },
    [PROGRAM_PACK] = { BASICS, packing_source, pack_source },
    [PROGRAM_ZOOM] = { BASICS, zoom_source, zoom_maps_source },
    [PROGRAM_COARSE] = { BASICS, transform_source, coarse_source, zoom_out_source },
    [PROGRAM_SOURCE] = { BASICS, pyramid_source, measure_source, packing_source, unpack_source },
    [PROGRAM_SEARCH] = { BASICS, dot_source, features_source, scan_source, search_source,
                         decide_source, transform_source, quantise_source },
    [PROGRAM_MOTION] = { BASICS, track_source, weigh_source },
    [PROGRAM_PAPER] = { BASICS, paper_source, paper_search_source },
};

static const char *const design_sources[] = { BASICS,
                                              paint_source,
                                              pyramid_source,
                                              keep_source,
                                              measure_source,
                                              packing_source,
                                              unpack_source,
                                              paper_source,
                                              fifo_source,
                                              paper_stream_source,
                                              NULL };

static const struct design paper_design = { "fractal-encode-paper", design_sources, "" };

cl_program fractal_program(struct device *device, enum fractal_program program, bool streams)
{
    return streams ? design_get(device, &paper_design) : program_get(device, sources[program], "");
}

int fractal_write_designs(const char *folder)
{
    return design_write(&paper_design, folder);
}
