/* main.c: nlsar-filter's options, and what it does with one input. */
#include "base/util.h"
#include "nlsar-filter/core/despeckler.h"
#include "image/extension.h"
#include "polsarpro.h"
#include "sidecars.h"
#include "nlsar-filter/core/speckle_model.h"

#include <stdlib.h>
#include <string.h>

static struct request request = { .form = FORM_UNKNOWN };
static struct speckle_model saved_model;

#define FIELD(name) offsetof(struct request, name)

static const struct option_spec input_options[] = {
    { "input", 0, OPTION_CHOICE, FIELD(form), "amplitude|intensity|db|covariance",
      .help = "what real samples are, where the file does not say" },
    { "bands", 0, OPTION_TEXT, FIELD(bands), "NAMES",
      .help = "what each band is, as in HH,HV,VH,VV or i_VV,q_VV" },
    { "pair", 0, OPTION_TEXT, FIELD(pair), "SECOND", .is_unrecorded = true,
      .help = "the second image of an interferometric pair" },
    { "phase", 0, OPTION_TEXT, FIELD(phase), "FILE", .is_unrecorded = true,
      .help = "the phase in radians of a pair that is not complex" },
    { "nodata", 0, OPTION_CUSTOM, FIELD(nodata), "V", .parse = request_parse_nodata,
      .valid = "a number or nan", .help = "the sample that marks a gap; default: the file's" },
    { 0 },
};

static const struct option_spec speckle_options[] = {
    { "looks", 0, OPTION_REAL, FIELD(looks), "L", 1, MOST_LOOKS,
      .help = "equivalent looks of the input; default: measured" },
    { "train", 0, OPTION_CUSTOM, FIELD(train), "X,Y,W,H", .parse = request_parse_rectangle,
      .valid = "X,Y,W,H in pixels, with W and H at least 16",
      .help = "a homogeneous rectangle; default: found" },
    { "estimate", 0, OPTION_FLAG, FIELD(estimate),
      .help = "print the speckle model as JSON, and stop" },
    { "model", 0, OPTION_TEXT, FIELD(model), "FILE", .is_unrecorded = true,
      .help = "use a model that --estimate printed" },
    { 0 },
};

static const struct option_spec preset_options[] = {
    { "search", 0, OPTION_CUSTOM, FIELD(search), "N", .parse = request_parse_search,
      .valid = "an odd number from 3 to 41",
      .help = "diameter of the largest search window, in pixels" },
    { "patches", 0, OPTION_CUSTOM, FIELD(patches), "N,...", .parse = request_parse_patches,
      .valid = "up to 5 rising odd numbers from 1 to 21", .help = "sides of the patches" },
    { "scales", 0, OPTION_CUSTOM, FIELD(scales), "N,...", .parse = request_parse_scales,
      .valid = "up to 5 rising odd numbers from 1 to 9",
      .help = "sides of the smoothing before patches are compared" },
    { 0 },
};

static const struct option_spec product_options[] = {
    { "enl", 0, OPTION_TEXT, FIELD(enl), "FILE", .is_unrecorded = true,
      .help = "also write the result's equivalent looks, as a TIFF" },
    { "quicklook", 0, OPTION_TEXT, FIELD(quicklook), "FILE.png", .is_unrecorded = true,
      .help = "also write a picture of the result" },
    { 0 },
};

static int check_products(const struct batch *batch)
{
    if ((request.enl || request.quicklook) && (batch->output_folder || request.estimate))
        return fail(
            NULL, "--enl and --quicklook go with one filtered input; leave out -O and --estimate");
    if (extension_check(request.enl, NAMED_TIFF) || extension_check(request.quicklook, NAMED_PNG))
        return -1;
    return 0;
}

static int prepare(struct batch *batch)
{
    if (request.phase && !request.pair)
        return fail(NULL, "--phase belongs to two images; name the second with --pair");
    if (request.model && request.train.width)
        return fail(NULL, "--model and --train exclude each other; give one");
    request.has_nodata = option_given(&request.nodata);
    request.preset = batch->preset;
    if (request.estimate)
        batch->destination = TO_NOWHERE;
    batch->other_reads[0] = request.model;
    batch->other_reads[1] = request.pair;
    batch->other_reads[2] = request.phase;
    batch->other_writes[0] = request.enl;
    batch->other_writes[1] = request.quicklook;
    if (check_products(batch))
        return -1;
    return request.model ? speckle_model_load(&saved_model, request.model) : 0;
}

/* The work on one input. */
struct study {
    struct scene scene;
    struct contents contents;
    struct findings findings[MOST_BANDS];
    struct speckle_model model;
    struct products products;
};

static int write_filtered(struct task *task, struct study *study, const char *model_text)
{
    const int count = study->contents.layer_count;
    struct layer *layers = allocate(task->name, (size_t)count, sizeof *layers);
    int status = layers ? products_open(&study->products, task, &study->scene, &study->contents,
                                        &request, model_text)
                        : -1;
    for (int i = 0; i < count && status == 0; i++)
        layer_plan(&layers[i], i, &study->products, &request, &study->findings[i],
                   study->model.layers[i]);
    if (status == 0)
        status = despeckle(task, &study->scene, &study->products, layers);
    products_close(&study->products);
    free(layers);
    return status;
}

static int use_model(struct task *task, struct study *study)
{
    json_t *model = speckle_model_json(&study->model);
    char *text = json_dumps(model, JSON_REAL_PRECISION(6));
    json_object_set_new(task->stats, "kind", json_string(contents_kind(&study->contents)));
    json_object_set_new(task->stats, "model", model);
    if (!text)
        return fail(task->name, "out of memory");
    explain(task->name, "%s, %s", contents_kind(&study->contents), text);
    if (request.estimate)
        printf("%s\n", text);
    const int status = request.estimate ? 0 : write_filtered(task, study, text);
    free(text);
    return status;
}

static int filter(struct task *task)
{
    struct study *study = allocate(task->name, 1, sizeof *study);
    if (!study)
        return -1;
    const bool failed =
        scene_open(&study->scene, task, &request) ||
        contents_find(&study->contents, &study->scene, &request) ||
        survey_scene(study->findings, &study->scene, &study->contents, request.train) ||
        speckle_model_choose(&study->model, &saved_model, task->name, &study->contents,
                             study->findings, request.looks) ||
        use_model(task, study);
    scene_close(&study->scene);
    free(study);
    return failed ? -1 : 0;
}

static enum selection select_input(const char *path)
{
    return sidecar_has_name(path) ? SELECT_IGNORE : image_files.select(path);
}

int main(int argc, char **argv)
{
    struct file_rules files = image_files;
    files.select = select_input;
    files.key_file = polsarpro_key_file;
    files.takes_pairs = true;
    const struct tool tool = {
        .name = "nlsar-filter",
        .summary = "Removes speckle from SAR, InSAR and PolSAR scenes.",
        .groups = { { "Input", input_options, &request },
                    { "Speckle", speckle_options, &request },
                    { "Changes to the preset", preset_options, &request },
                    { "Further outputs", product_options, &request } },
        .files = &files,
        .prepare = prepare,
        .process = filter,
    };
    return tool_main(&tool, argc, argv);
}
