/* main.c: bm3d-denoise's options, and what it does with one input. */
#include "bm3d-denoise/core/denoise.h"
#include "bm3d-denoise/core/programs.h"
#include "cli/camera_options.h"
#include "cli/image_task.h"

static struct request request = { .axis = AXIS_EITHER, .channel_mode = CHANNELS_BY_CONTENT };
static struct camera_options camera;

#define FIELD(name) offsetof(struct request, name)

static const struct option_spec denoising_options[] = {
    { "sigma", 0, OPTION_REAL_OR_AUTO, FIELD(sigma), "S|auto", 0, 1e150, "auto",
      .help = "standard deviation of white noise, in the file's units" },
    { "strength", 0, OPTION_REAL, FIELD(strength), "F", 0, 10, "1",
      .help = "scales the filtering; less keeps more detail and more noise" },
    { "temporal", 0, OPTION_INT, FIELD(radius), "R", 0, LARGEST_RADIUS, "0",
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

static int prepare(struct batch *batch)
{
    if (!isnan(request.sigma) && (camera_options_given(&camera) || camera.estimate))
        return fail(NULL,
                    "--sigma excludes the camera options, --model and --estimate; give one or "
                    "the other");
    if (option_given(&request.axis) && request.radius == 0)
        return fail(NULL, "--axis has no effect alone; add --temporal R");
    if (option_given(&request.group))
        request.group = 4 << request.group; /* from its place among the choices */
    request.preset = batch->preset;
    if (camera.estimate)
        batch->destination = TO_NOWHERE;
    batch->other_reads[0] = camera.model;
    return camera_options_check(&camera);
}

static int check_pages(const struct image_info *info)
{
    for (size_t i = 0; i < info->page_count; i++) {
        const struct page *page = &info->pages[i];
        if (sample_info[page->type].is_complex || page->is_iq)
            return fail(info->name, "its samples are complex, and speckle is not additive noise; "
                                    "use nlsar-filter");
        if (request.channel_mode == CHANNELS_JOINT && page->channels - (page->alpha >= 0) < 3)
            return fail(info->name, "--channels joint needs three samples a pixel; leave it out");
    }
    return 0;
}

static struct noise_model *find_noise(struct reader *reader)
{
    if (isnan(request.sigma))
        return camera_model(&camera, reader);
    struct noise_model *noise = noise_model_new(reader_info(reader));
    if (!noise || noise_survey(noise, reader) != 0) {
        noise_model_free(noise);
        return NULL;
    }
    for (size_t i = 0; i < noise->count; i++)
        noise->channels[i].read_variance = request.sigma * request.sigma;
    return noise;
}

static int write_denoised(struct task *task, struct reader *reader, const struct noise_model *noise)
{
    int status = -1;
    struct image_plan output;
    struct prescription prescription = { 0 };
    if (image_plan_make(&output, task, reader, NULL) ||
        prescription_open(&prescription, &request, noise))
        goto done;
    struct worker_pool *pool = context_pool(task->context, &denoiser_pool_spec);
    if (!pool)
        goto done;
    json_object_set_new(
        task->stats, "channels",
        json_string(prescription_is_joint(&prescription, 0) ? "joint" : "separate"));
    status = denoiser_run(pool, &prescription, &output.writer, task->context->memory);
done:
    prescription_close(&prescription);
    image_plan_free(&output);
    return status;
}

static int denoise(struct task *task)
{
    struct reader *reader = image_task_read(task, task->context->memory / 4);
    if (!reader)
        return -1;
    int status = -1;
    struct noise_model *noise = check_pages(reader_info(reader)) == 0 ? find_noise(reader) : NULL;
    if (noise) {
        if (isnan(request.sigma))
            json_object_set_new(task->stats, "model", camera_json(noise));
        else
            json_object_set_new(task->stats, "sigma", json_real(request.sigma));
        status =
            camera.estimate ? camera_print(noise, stdout) : write_denoised(task, reader, noise);
    }
    noise_model_free(noise);
    reader_close(reader);
    return status;
}

int main(int argc, char **argv)
{
    static const struct tool tool = {
        .name = "bm3d-denoise",
        .summary = "Removes noise from photographs and microscope stacks.",
        .groups = { { "Denoising", denoising_options, &request },
                    { "Changes to the preset", preset_options, &request },
                    { "Camera", camera_option_table, &camera } },
        .files = &image_files,
        .prepare = prepare,
        .process = denoise,
        .list_designs = list_designs,
    };
    const int status = tool_main(&tool, argc, argv);
    camera_options_free(&camera);
    return status;
}
