/* main.c: nlsar-filter's options, and what it does with one input. */
#include "cli/image_task.h"
#include "cross.h"
#include "image/extension.h"
#include "input.h"
#include "model_json.h"
#include "outputs.h"
#include "polsarpro.h"

#include <stdlib.h>

static struct nlsar_request request = { .parameters.form = FORM_UNKNOWN };
static struct nlsar_speckle_model saved_model;

#define FIELD(name) offsetof(struct nlsar_request, name)

static const struct option_spec input_options[] = {
    { "input", 0, OPTION_CHOICE, FIELD(parameters.form),
      "amplitude|intensity|db|covariance|interferogram|phase|slc",
      .help = "what the samples are, where the file does not say" },
    { "bands", 0, OPTION_TEXT, FIELD(channel_names), "NAMES",
      .help = "what each band is, as in HH,HV,VH,VV or i_VV,q_VV" },
    { "pair", 0, OPTION_TEXT, FIELD(pair), "SECOND", .is_unrecorded = true,
      .help = "the second image of an interferometric pair" },
    { "cross", 0, OPTION_TEXT, FIELD(cross), "FILE|DIR", .is_unrecorded = true,
      .help = "the other polarisation of each input, in name order" },
    { "temporal", 0, OPTION_CUSTOM, FIELD(parameters.temporal), "R|all",
      .parse = nlsar_parse_temporal, .valid = "a number of dates, or all",
      .help = "filter each date with R others each way, or with all" },
    { "phase", 0, OPTION_TEXT, FIELD(phase), "FILE", .is_unrecorded = true,
      .help = "the phase of a pair that is not complex" },
    { "coherence", 0, OPTION_TEXT, FIELD(coherence), "FILE", .is_unrecorded = true,
      .help = "the product's own coherence, from 0 to 1" },
    { "nodata", 0, OPTION_CUSTOM, FIELD(nodata), "V", .parse = nlsar_parse_nodata,
      .valid = "a number or nan", .help = "the sample that marks a gap; default: the file's" },
    { 0 },
};

static const struct option_spec speckle_options[] = {
    { "looks", 0, OPTION_REAL, FIELD(parameters.looks), "L", 1, MOST_LOOKS,
      .help = "equivalent looks of the input; default: measured" },
    { "train", 0, OPTION_CUSTOM, FIELD(parameters.train), "X,Y,W,H", .parse = nlsar_parse_rectangle,
      .valid = "X,Y,W,H in pixels, with W and H at least 16",
      .help = "a homogeneous rectangle; default: found" },
    { "estimate", 0, OPTION_FLAG, FIELD(estimate),
      .help = "print the speckle model as JSON, and stop" },
    { "model", 0, OPTION_TEXT, FIELD(model), "FILE", .is_unrecorded = true,
      .help = "use a model that --estimate printed" },
    { 0 },
};

static const struct option_spec preset_options[] = {
    { "search", 0, OPTION_CUSTOM, FIELD(parameters.search), "N", .parse = nlsar_parse_search,
      .valid = "an odd number from 3 to 41",
      .help = "diameter of the largest search window, in pixels" },
    { "patches", 0, OPTION_CUSTOM, FIELD(parameters.patches), "N,...", .parse = nlsar_parse_patches,
      .valid = "up to 5 rising odd numbers from 1 to 21", .help = "sides of the patches" },
    { "scales", 0, OPTION_CUSTOM, FIELD(parameters.scales), "N,...", .parse = nlsar_parse_scales,
      .valid = "up to 5 rising odd numbers from 1 to 9",
      .help = "sides of the smoothing before patches are compared" },
    { 0 },
};

static const struct option_spec product_options[] = {
    { "enl", 0, OPTION_TEXT, FIELD(enl), "FILE", .is_unrecorded = true,
      .help = "also write the result's equivalent looks, as a TIFF" },
    { "coherence-out", 0, OPTION_TEXT, FIELD(coherence_out), "FILE", .is_unrecorded = true,
      .help = "also write the estimate of the coherence, as a TIFF" },
    { "quicklook", 0, OPTION_TEXT, FIELD(quicklook), "FILE.png", .is_unrecorded = true,
      .help = "also write a picture of the result" },
    { 0 },
};

static int check_products(const struct batch *batch)
{
    if ((request.enl || request.coherence_out || request.quicklook) &&
        (batch->output_folder || request.estimate))
        return fail(NULL, "--enl, --coherence-out and --quicklook go with one filtered input; "
                          "leave out -O and --estimate");
    if (extension_check(request.enl, extension_map_format(request.enl)) ||
        extension_check(request.coherence_out, extension_map_format(request.coherence_out)) ||
        extension_check(request.quicklook, NAMED_PNG))
        return -1;
    return 0;
}

static int check_series(const struct batch *batch)
{
    if ((batch->series || request.cross || request.parameters.temporal) &&
        (request.pair || request.phase || request.coherence))
        return fail(NULL, "--series, --temporal and --cross do not go with --pair, --phase and "
                          "--coherence; leave out one or the other");
    if (request.parameters.temporal && request.enl)
        return fail(NULL, "the looks of a time series' result are not known; leave out --enl");
    return 0;
}

static int gather_with_cross(struct inputs *inputs, const struct batch *batch, char **operands,
                             int count)
{
    return nlsar_cross_gather(inputs, batch, operands, count, request.cross,
                              request.parameters.temporal > 0);
}

static int prepare(struct batch *batch)
{
    if (request.phase && !request.pair)
        return fail(NULL, "--phase belongs to two images; name the second with --pair");
    if (request.model && request.parameters.train.width)
        return fail(NULL, "--model and --train exclude each other; give one");
    request.has_nodata = option_given(&request.nodata);
    request.parameters.preset = batch->preset;
    request.parameters.model = request.model ? &saved_model : NULL;
    if (request.estimate)
        batch->destination = TO_NOWHERE;
    batch->other_reads[0] = request.model;
    batch->other_reads[1] = request.pair;
    batch->other_reads[2] = request.phase;
    batch->other_reads[3] = request.coherence;
    batch->other_writes[0] = request.enl;
    batch->other_writes[1] = request.quicklook;
    batch->other_writes[2] = request.coherence_out;
    batch->gather = request.cross ? gather_with_cross : NULL;
    if (check_products(batch) || check_series(batch))
        return -1;
    return request.model ? nlsar_model_load(&saved_model, request.model) : 0;
}

static int use_analysis(struct task *task, struct task *cross,
                        const struct nlsar_analysis *analysis)
{
    const char *kind = nlsar_contents_kind(&analysis->contents);
    json_t *model = nlsar_model_json(&analysis->model);
    char *text = json_dumps(model, JSON_REAL_PRECISION(6));
    json_object_set_new(task->stats, "kind", json_string(kind));
    json_object_set_new(task->stats, "model", model);
    if (!text)
        return fail(task->name, "out of memory");
    explain(task->name, "%s, %s", kind, text);
    if (request.parameters.temporal && analysis->dates.count == 0)
        warn_user(task->name, "--temporal has no effect on a single date; %s",
                  analysis->scene->sources[0].page.channels > 2
                      ? "if the bands are dates, name them as in --bands VV_01Jan2020,VV_13Jan2020"
                  : task->batch->series ? "its series has no other"
                                        : "add --series if the other dates are in other files");
    if (request.estimate)
        printf("%s\n", text);
    const int status =
        request.estimate ? 0 : nlsar_write_outputs(task, cross, analysis, &request, text);
    free(text);
    return status;
}

static int filter(struct task *task)
{
    struct nlsar_scene scene = { 0 };
    struct nlsar_analysis analysis;
    struct nlsar_cross cross = { 0 };
    const bool failed = (request.cross && nlsar_cross_open(&cross, task)) ||
                        nlsar_input_open(&scene, task, &cross.task, &request) ||
                        nlsar_analyse(&analysis, &scene, &request.parameters) ||
                        use_analysis(task, &cross.task, &analysis);
    nlsar_scene_close(&scene);
    nlsar_cross_close(&cross);
    return failed ? -1 : 0;
}

int main(int argc, char **argv)
{
    struct file_rules files = image_files;
    files.takes_nodata_by_band = true;
    files.key_file = nlsar_polsarpro_key_file;
    files.takes_pairs = true;
    const struct tool tool = {
        .name = "nlsar-filter",
        .summary = "Removes speckle from SAR, InSAR and PolSAR scenes.",
        .groups = { { "Input", input_options, &request },
                    { "Speckle", speckle_options, &request },
                    { "Changes to the preset", preset_options, &request },
                    { "Further outputs", product_options, &request } },
        .files = &files,
        .takes_series = true,
        .prepare = prepare,
        .process = filter,
    };
    const int status = tool_main(&tool, argc, argv);
    nlsar_cross_forget();
    return status;
}
