/* main.c: bm3d-denoise's options, and what it does with one input. */
#include "bm3d-denoise/core/denoise.h"
#include "bm3d-denoise/kernels/layout.h"
#include "cli/camera_options.h"
#include "cli/image_task.h"
#include "image/zarr/store.h"

static struct bm3d_params params = { .axis = SEQUENCE_EITHER, .channel_mode = BM3D_BY_CONTENT };
static struct camera_options camera;

static struct sensor_options {
    const char *dark;
    int stripes;
} sensor;
static struct bm3d_dark dark;

#define FIELD(name) offsetof(struct bm3d_params, name)

static const struct option_spec denoising_options[] = {
    { "sigma", 0, OPTION_REAL_OR_AUTO, FIELD(sigma), "S|auto", 0, 1e150, "auto",
      .help = "standard deviation of white noise, in the file's units" },
    { "strength", 0, OPTION_REAL, FIELD(strength), "F", 0, 10, "1",
      .help = "scales the filtering; less keeps more detail and more noise" },
    { "volume", 0, OPTION_CHOICE, FIELD(volume), "auto|on|off", .preset = "auto",
      .help = "filter the slices of a volume together" },
    { "temporal", 0, OPTION_INT, FIELD(temporal), "R", 0, LARGEST_RADIUS, "0",
      .help = "also match in R frames or slices each way" },
    { "axis", 0, OPTION_CHOICE, FIELD(axis), "z|t",
      .help = "what --temporal follows in a file with both; default: t" },
    { "channels", 0, OPTION_CHOICE, FIELD(channel_mode), "joint|separate",
      .help = "filter three channels as colour; default: only in photographs" },
    { 0 },
};

static const struct option_spec preset_options[] = {
    { "step", 0, OPTION_INT, FIELD(step), "N", 1, PATCH,
      .help = "pixels between reference patches; larger is faster" },
    { "window", 0, OPTION_INT, FIELD(window), "N", PATCH, LARGEST_WINDOW,
      .help = "side of the square that is searched, in pixels" },
    { "group", 0, OPTION_CHOICE, FIELD(group), "4|8|16|32", .help = "patches filtered together" },
    { "steps", 0, OPTION_INT, FIELD(steps), "1|2", 1, MOST_PASSES,
      .help = "1 stops after hard thresholding" },
    { 0 },
};

static const struct option_spec sensor_options[] = {
    { "dark", 0, OPTION_TEXT, offsetof(struct sensor_options, dark), "FILE", .is_unrecorded = true,
      .help = "dark frames: remove their fixed pattern and hot pixels" },
    { "stripes", 0, OPTION_CHOICE, offsetof(struct sensor_options, stripes), "rows|columns|both",
      .help = "remove banding that changes from frame to frame" },
    { 0 },
};

/* The pattern stays for the whole run, so it comes out of the budget. */
static int load_dark(struct batch *batch)
{
    const size_t for_reader = batch->total_memory / READER_SHARE;
    struct reader *reader =
        (zarr_recognises(sensor.dark) ? reader_open_store : reader_open)(sensor.dark, for_reader);
    const int status =
        reader ? bm3d_dark_load(&dark, sensor.dark, reader, batch->total_memory - for_reader) : -1;
    reader_close(reader);
    batch->total_memory -= dark.bytes;
    params.dark = &dark;
    if (status == 0)
        explain(sensor.dark, "%zu hot pixels", dark.hot_count);
    return status;
}

static int prepare(struct batch *batch)
{
    if (!isnan(params.sigma) && (camera_options_given(&camera) || camera.estimate))
        return fail(NULL,
                    "--sigma excludes the camera options, --model and --estimate; give one or "
                    "the other");
    if (option_given(&params.axis) && params.temporal == 0)
        return fail(NULL, "--axis has no effect alone; add --temporal R");
    if (option_given(&params.temporal) && params.volume == BM3D_VOLUME_ON)
        return fail(NULL, "--volume on and --temporal exclude each other; give one");
    if (option_given(&params.temporal))
        params.volume = BM3D_VOLUME_OFF;
    if (option_given(&params.group))
        params.group = 4 << params.group; /* from its place among the choices */
    params.preset = batch->preset;
    if (camera.estimate)
        batch->destination = TO_NOWHERE;
    batch->other_reads[0] = camera.model;
    batch->other_reads[1] = sensor.dark;
    if (option_given(&sensor.stripes))
        params.stripes = BM3D_ROWS + sensor.stripes;
    if (camera.estimate && (sensor.dark || params.stripes))
        return fail(NULL, "--dark and --stripes have no effect on --estimate; leave them out");
    if (camera_options_check(&camera) != 0)
        return -1;
    return sensor.dark ? load_dark(batch) : 0;
}

static int write_denoised(struct task *task, struct reader *reader, const struct noise_model *noise)
{
    int status = -1;
    struct image_plan plan;
    struct writer *writer =
        image_plan_make(&plan, task, reader, NULL) == 0 ? writer_open(&plan.writer) : NULL;
    if (writer) {
        struct bm3d_params with_camera = params;
        with_camera.camera = noise;
        struct bm3d_result result;
        status = bm3d_denoise(task->context, &with_camera, reader, writer, &result);
        if (result.channel_mode != BM3D_BY_CONTENT)
            json_object_set_new(
                task->stats, "channels",
                json_string(result.channel_mode == BM3D_JOINT ? "joint" : "separate"));
        json_object_set_new(task->stats, "volume", json_boolean(result.has_volume));
    }
    writer_close(writer);
    image_plan_free(&plan);
    return status;
}

static int denoise(struct task *task)
{
    int status = -1;
    struct noise_model *noise = NULL;
    struct reader *reader = image_task_read(task, task->context->memory / READER_SHARE);
    if (!reader || bm3d_check(&params, reader_info(reader)) != 0)
        goto done;
    if ((params.temporal > 0 || params.volume == BM3D_VOLUME_ON) && !camera.estimate)
        image_task_expect_neighbours(task, reader, params.temporal ? "--temporal" : "--volume on");
    if (isnan(params.sigma)) {
        noise = camera_model(&camera, reader);
        if (!noise)
            goto done;
        json_object_set_new(task->stats, "model", camera_json(noise));
    } else {
        json_object_set_new(task->stats, "sigma", json_real(params.sigma));
    }
    status = camera.estimate ? camera_print(noise, stdout) : write_denoised(task, reader, noise);
done:
    noise_model_free(noise);
    reader_close(reader);
    return status;
}

int main(int argc, char **argv)
{
    static const struct tool tool = {
        .name = "bm3d-denoise",
        .summary = "Removes noise from photographs and microscope stacks.",
        .groups = { { "Denoising", denoising_options, &params },
                    { "Changes to the preset", preset_options, &params },
                    { "Camera", camera_option_table, &camera },
                    { "Sensor patterns", sensor_options, &sensor } },
        .files = &image_and_store_files,
        .takes_series = true,
        .prepare = prepare,
        .process = denoise,
        .list_designs = bm3d_list_designs,
    };
    const int status = tool_main(&tool, argc, argv);
    bm3d_dark_free(&dark);
    camera_options_free(&camera);
    return status;
}
