/* main.c: sr-upscale's options, and what it does with one input. */
#include "cli/image_task.h"
#include "sr-upscale/core/upscale.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

static struct settings {
    double scale;
    int size[2], radius, temporal;
    struct sr_params params; /* the preset's, with the radius */
} settings;

/* Reads WxH into an int[2]. */
static bool parse_size(const char *text, void *size)
{
    for (int i = 0; i < 2; i++) {
        char *end;
        const long side = strtol(text, &end, 10);
        if (!isdigit((unsigned char)*text) || side < 1 || side > LONGEST_SIDE ||
            tolower((unsigned char)*end) != (i ? 0 : 'x'))
            return false;
        ((int *)size)[i] = (int)side;
        text = end + 1;
    }
    return true;
}

#define FIELD(name) offsetof(struct settings, name)

static const struct option_spec enlarging_options[] = {
    { "scale", 0, OPTION_REAL, FIELD(scale), "F", 1, SR_LARGEST_SCALE,
      .help = "how many times wider and taller; default: 2" },
    { "size", 0, OPTION_CUSTOM, FIELD(size), "WxH", .help = "the exact size instead, in pixels",
      .parse = parse_size, .valid = "a width and a height, such as 3840x2160" },
    { "radius", 0, OPTION_INT, FIELD(radius), "R", 1, SR_LARGEST_RADIUS,
      .help = "pixels searched each way for detail; default: the preset's" },
    { "temporal", 0, OPTION_INT, FIELD(temporal), "R", 0, SR_LARGEST_TEMPORAL, "0",
      .help = "also take detail from R frames each way" },
    { 0 },
};

static int prepare(struct batch *batch)
{
    settings.params = sr_presets[batch->preset];
    settings.params.temporal = settings.temporal;
    if (option_given(&settings.radius))
        settings.params.transfer.radius = settings.params.transfer.last_radius = settings.radius;
    if (!option_given(&settings.scale))
        settings.scale = 2;
    else if (option_given(&settings.size))
        return fail(NULL, "--scale and --size exclude each other; give one of them");
    return 0;
}

static int resize_page(struct page *page, const char *name)
{
    if (option_given(&settings.size))
        return sr_resize_page(page, settings.size[0], settings.size[1], name);
    return sr_resize_page(page, (int)lround(page->width * settings.scale),
                          (int)lround(page->height * settings.scale), name);
}

static void note_size(struct task *task, const struct page *page)
{
    json_object_set_new(task->stats, "width", json_integer(page->width));
    json_object_set_new(task->stats, "height", json_integer(page->height));
}

static int enlarge_image(struct task *task, struct reader *reader)
{
    const struct image_info *info = reader_info(reader);
    if (settings.temporal > 0)
        image_task_expect_neighbours(task, reader, "--temporal");
    struct image_plan plan;
    int status = image_plan_make(&plan, task, reader, NULL);
    for (size_t i = 0; status == 0 && i < info->page_count; i++)
        status = resize_page(&plan.pages[i], info->name);
    if (status == 0) {
        note_size(task, plan.pages);
        struct writer *writer = writer_open(&plan.writer);
        status = writer ? sr_upscale_image(task->context, &settings.params, reader, writer) : -1;
        writer_close(writer);
    }
    image_plan_free(&plan);
    return status;
}

static int enlarge_video(struct task *task, struct y4m_reader *reader)
{
    struct page luma = y4m_plane(&reader->format, 0);
    if (resize_page(&luma, reader->name))
        return -1;
    struct output *output = video_task_open_output(task);
    if (!output)
        return -1;
    note_size(task, &luma);
    const int status = sr_upscale_video(task->context, &settings.params, reader, luma.width,
                                        luma.height, &output->file);
    task->bytes_in = reader->bytes_read;
    task->pixels = reader->frames * reader->format.width * reader->format.height;
    json_object_set_new(task->stats, "frames", json_integer((json_int_t)reader->frames));
    return status;
}

static int enlarge(struct task *task)
{
    struct reader *image;
    struct y4m_reader *video;
    if (image_task_read_either(task, task->context->memory / READER_SHARE, &image, &video))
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
        .files = &image_store_and_video_files,
        .takes_series = true,
        .prepare = prepare,
        .process = enlarge,
    };
    return tool_main(&tool, argc, argv);
}
