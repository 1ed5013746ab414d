/* decode_task.c: the modes that read a .frac file: -d with its output, -t and -l. */
#include "tasks.h"

#include "base/version.h"
#include "cli/image_task.h"
#include "fractal-encode/decode/decode.h"

#include <inttypes.h>
#include <unistd.h>

int frac_open_path(struct frac_input *input, const char *path, const char *name)
{
    struct magic magic;
    const struct file file = { .fd = magic_open(&magic, path, name), .name = name };
    *input = (struct frac_input){ 0 };
    if (file.fd < 0)
        return -1;
    const int status = frac_input_open(input, &file, &magic);
    close(file.fd);
    return status;
}

/* Starts zeroed. */
struct decoded_file {
    struct reader *metadata;
    struct image_plan plan;
    char history[96];
    struct writer *image;
    struct file *video;
};

static int open_image(struct decoded_file *file, struct task *task, double scale)
{
    const enum sample_type coded = reader_info(file->metadata)->pages->type,
                           wanted = image_task_wanted_type(coded);
    if (coded != SAMPLE_U8 && wanted != coded && wanted != SAMPLE_F32)
        return fail(task->name, "--type %s cannot hold %s samples and never rescales; leave it out",
                    sample_info[wanted].name, sample_info[coded].name);
    if (image_plan_make(&file->plan, task, file->metadata, NULL) != 0)
        return -1;
    for (size_t i = 0; i < reader_info(file->metadata)->page_count; i++) {
        struct page *page = &file->plan.pages[i];
        page->width = frac_scaled_length(page->width, scale);
        page->height = frac_scaled_length(page->height, scale);
        if (page->width > LONGEST_SIDE || page->height > LONGEST_SIDE)
            return fail(task->name, "--scale %g takes a page past %d a side; give a smaller one",
                        scale, LONGEST_SIDE);
    }
    snprintf(file->history, sizeof file->history,
             "fractal-encode " CLPIX_VERSION " -d --scale %g (from a lossy code)", scale);
    file->plan.writer.history = file->history;
    return (file->image = writer_open(&file->plan.writer)) ? 0 : -1;
}

/* The header's metadata are checked before any output is opened, and even if none is. */
static int open_output(struct decoded_file *file, struct task *task, struct frac_input *input,
                       double scale)
{
    const bool is_video = input->header.source == SOURCE_Y4M;
    const bool writes_video = task->output && image_task_wants_video(task, is_video);
    const bool writes_image = task->output && !writes_video;
    struct y4m_format format;
    if ((is_video || writes_video) && frac_video_format(&format, input, scale) != 0)
        return -1;
    if ((!is_video || writes_image) &&
        !(file->metadata = frac_open_metadata(input, task->context->memory / 8)))
        return -1;
    if (!writes_video)
        return writes_image ? open_image(file, task, scale) : 0;
    struct output *output = video_task_open_output(task);
    file->video = output ? &output->file : NULL;
    return output ? 0 : -1;
}

int frac_decode_task(struct task *task, double scale)
{
    const struct frac_decode_params params = { scale, task->batch->total_memory };
    struct frac_input input;
    struct decoded_file file = { 0 };
    struct frac_decode_stats stats;
    const bool failed = frac_open_path(&input, task->input, task->name) ||
                        open_output(&file, task, &input, scale) ||
                        frac_decode(task->context, &params, &input, file.image, file.video, &stats);
    if (!failed) {
        task->bytes_in = input.reader.bytes_read;
        task->pixels = stats.pixels;
        if (input.header.source == SOURCE_Y4M)
            json_object_set_new(task->stats, "frames", json_integer((json_int_t)stats.frames));
        frac_note_modes(task, &stats.modes);
    }
    writer_close(file.image);
    image_plan_free(&file.plan);
    reader_close(file.metadata);
    frac_input_close(&input);
    return failed ? -1 : 0;
}

static void print_pages(const struct frac_header *header)
{
    static const char *const sources[] = { "PNG", "TIFF", "JPEG" };
    printf("from %s", sources[header->source]);
    for (size_t i = 0; i < page_run_count(header); i++) {
        const struct frac_page_run *run = &page_runs(header)[i];
        const struct page *page = &run->page;
        printf(", %zu page%s of %dx%dx%d%s%s", run->count, run->count == 1 ? "" : "s", page->width,
               page->height, page->channels, page->is_rgb ? " RGB" : "",
               page->alpha >= 0 ? " with alpha" : "");
    }
}

int frac_list_task(struct task *task)
{
    struct frac_input input;
    const struct frac_header *header = &input.header;
    uint64_t pictures, keys;
    const bool failed = frac_open_path(&input, task->input, task->name) ||
                        frac_count_pictures(&input, &pictures, &keys);
    if (!failed) {
        const struct frac_shape frame = header->frame;
        task->bytes_in = input.reader.bytes_read;
        task->pixels =
            frac_totals(header).pixels + pictures * (uint64_t)frame.width * (uint64_t)frame.height;
        flockfile(stdout);
        printf("%s: version %d, ", task->name, header->version);
        if (header->source == SOURCE_Y4M)
            printf("from Y4M, %" PRIu64 " frames (%" PRIu64 " key) of %dx%d %s", pictures, keys,
                   frame.width, frame.height,
                   frame.planes == 1 ? "mono"
                   : frame.shift_y   ? "4:2:0"
                   : frame.shift_x   ? "4:2:2"
                                     : "4:4:4");
        else
            print_pages(header);
        if (header->samples.type != SAMPLE_U8)
            printf(", %s from %d to %d", sample_info[header->samples.type].name,
                   header->samples.least, header->samples.least + header->samples.span);
        printf(", %" PRIu64 " bytes, %.4f bpp\n", task->bytes_in,
               task->pixels ? 8 * (double)task->bytes_in / (double)task->pixels : 0);
        funlockfile(stdout);
    }
    frac_input_close(&input);
    return failed ? -1 : 0;
}
