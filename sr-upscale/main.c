/* main.c: sr-upscale's options, and what it does with one input. */
#include "cli/image_task.h"
#include "request.h"
#include "sr-upscale/core/upscale.h"
#include "sr-upscale/core/video.h"

static struct settings {
    struct request request;
    int radius;
} settings;

#define FIELD(name) offsetof(struct settings, name)

static const struct option_spec enlarging_options[] = {
    { "scale", 0, OPTION_REAL, FIELD(request.scale), "F", 1, LARGEST_SCALE,
      .help = "how many times wider and taller; default: 2" },
    { "size", 0, OPTION_CUSTOM, FIELD(request.size), "WxH",
      .help = "the exact size instead, in pixels", .parse = request_parse_size,
      .valid = "a width and a height, such as 3840x2160" },
    { "radius", 0, OPTION_INT, FIELD(radius), "R", 1, LARGEST_SEARCH_RADIUS,
      .help = "pixels searched each way for detail; default: the preset's" },
    { 0 },
};

static int prepare(struct batch *batch)
{
    (void)batch;
    if (!option_given(&settings.request.scale))
        settings.request.scale = 2;
    else if (option_given(&settings.request.size))
        return fail(NULL, "--scale and --size exclude each other; give one of them");
    return 0;
}

static int open_upscaler(struct upscaler *upscaler, struct task *task)
{
    struct method method = method_of(task->batch->preset);
    if (option_given(&settings.radius))
        method.transfer.radius = settings.radius;
    *upscaler = (struct upscaler){ context_pool(task->context, &upscaler_pool_spec), method,
                                   task->context->memory };
    return upscaler->pool ? 0 : -1;
}

static void note_size(struct task *task, const struct page *page)
{
    json_object_set_new(task->stats, "width", json_integer(page->width));
    json_object_set_new(task->stats, "height", json_integer(page->height));
}

static int resize_pages(struct page *pages, const struct image_info *info)
{
    for (size_t i = 0; i < info->page_count; i++) {
        if (sample_info[pages[i].type].is_complex || pages[i].is_iq)
            return fail(info->name, "its samples are complex, and their phase would not survive; "
                                    "convert it to amplitude or dB first");
        if (request_resize(&settings.request, &pages[i], info->name))
            return -1;
    }
    return 0;
}

static int enlarge_image(struct task *task, struct reader *reader)
{
    struct image_plan plan;
    struct upscaler upscaler;
    int status = -1;
    if (image_plan_make(&plan, task, reader, NULL) == 0 &&
        resize_pages(plan.pages, reader_info(reader)) == 0 && open_upscaler(&upscaler, task) == 0) {
        note_size(task, plan.pages);
        status = stills_enlarge(&upscaler, &plan.writer);
    }
    image_plan_free(&plan);
    return status;
}

static int enlarge_video(struct task *task, struct y4m_reader *reader)
{
    if (reader->format.is_interlaced)
        return fail(reader->name, "the video is interlaced, and its fields would mix; deinterlace "
                                  "it first, as with ffmpeg -vf bwdif");
    struct page luma = y4m_plane(&reader->format, 0);
    if (request_resize(&settings.request, &luma, reader->name))
        return -1;
    struct upscaler upscaler;
    struct output *output = video_task_open_output(task);
    if (!output || open_upscaler(&upscaler, task))
        return -1;
    note_size(task, &luma);
    return video_enlarge(&upscaler, reader, luma.width, luma.height, output, task);
}

static int enlarge(struct task *task)
{
    struct reader *image;
    struct y4m_reader *video;
    if (image_task_read_either(task, task->context->memory / 4, &image, &video))
        return -1;
    const int status = video ? enlarge_video(task, video) : enlarge_image(task, image);
    y4m_close(video);
    reader_close(image);
    return status;
}

int main(int argc, char **argv)
{
    static const struct tool tool = {
        .name = "sr-upscale",
        .summary = "Enlarges images and video from their own detail, with no trained model.",
        .groups = { { "Enlarging", enlarging_options, &settings } },
        .files = &image_and_video_files,
        .prepare = prepare,
        .process = enlarge,
    };
    return tool_main(&tool, argc, argv);
}
