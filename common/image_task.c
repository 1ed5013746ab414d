/* image_task.c: which images a walk takes, what their outputs are called, and how the options
 * and the input decide an output's format, type and compression. */
#include "image_task.h"

#include "files.h"
#include "type_check.h"
#include "util.h"
#include "version.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FORMAT_UNKNOWN = -1, FORMAT_FOREIGN = -2, FORMAT_Y4M = FORMAT_JPEG + 1 };

static struct image_choices {
    int format, type, compression;
} chosen;

static bool takes_video;

/* The choices are in the order of chosen_formats, chosen_types and enum compression. */
#define CHOICE(name, field, words, text)                                                           \
    {                                                                                              \
        name, 0, OPTION_CHOICE, offsetof(struct image_choices, field), words, .help = (text)       \
    }
#define FILE_OPTIONS(formats)                                                                      \
    CHOICE("format", format, formats,                                                              \
           "where no extension says it; default: the input's, PNG for JPEG"),                      \
        CHOICE("type", type, "u8|u16|f32", "sample type, never rescaled; default: the input's"),   \
        CHOICE("compress", compression, "none|deflate|zstd|lzw",                                   \
               "TIFF compression; default: the input's, made lossless")

static const struct option_spec image_options[] = { FILE_OPTIONS("tiff|png"), { 0 } };
static const struct option_spec image_and_video_options[] = { FILE_OPTIONS("tiff|png|y4m"), { 0 } };

static const int chosen_formats[] = { FORMAT_TIFF, FORMAT_PNG, FORMAT_Y4M };
static const enum sample_type chosen_types[] = { SAMPLE_U8, SAMPLE_U16, SAMPLE_F32 };

/* An enum image_format, FORMAT_Y4M, FORMAT_FOREIGN for one that this tool neither reads nor
 * writes, or FORMAT_UNKNOWN. */
static int format_of_name(const char *path)
{
    static const struct {
        int format;
        const char *extensions[16];
    } known[] = {
        { FORMAT_TIFF, { ".tif", ".tiff", ".btf", ".tf2", ".tf8" } },
        { FORMAT_PNG, { ".png" } },
        { FORMAT_JPEG, { ".jpg", ".jpeg", ".jpe", ".jfif" } },
        { FORMAT_FOREIGN,
          { ".avif", ".bmp", ".exr", ".fits", ".gif", ".heic", ".jp2", ".jxl", ".pdf", ".pgm",
            ".pnm", ".ppm", ".tga", ".webp" } },
        { FORMAT_FOREIGN, { ".avi", ".mkv", ".mov", ".mp4", ".webm" } },
        { FORMAT_Y4M, { ".y4m" } },
    };
    const char *extension = file_extension(path);
    for (size_t i = 0; i < ARRAY_LEN(known); i++)
        for (const char *const *candidate = known[i].extensions; *candidate; candidate++)
            if (strcasecmp(extension, *candidate) == 0)
                return known[i].format == FORMAT_Y4M && !takes_video ? FORMAT_FOREIGN
                                                                     : known[i].format;
    return FORMAT_UNKNOWN;
}

bool image_name_suits(const char *path, enum image_format format)
{
    const int named = format_of_name(path);
    return named == FORMAT_UNKNOWN || named == (int)format;
}

static int check_output_name(const struct batch *batch)
{
    const char *path = batch->output_file;
    const int format = path ? format_of_name(path) : FORMAT_UNKNOWN;
    if (format == FORMAT_JPEG || format == FORMAT_FOREIGN)
        return fail(path, "cannot write %s files; end the name in %s", file_extension(path),
                    takes_video ? ".tif, .png or .y4m" : ".tif or .png");
    if (format != FORMAT_UNKNOWN && option_given(&chosen.format) &&
        format != chosen_formats[chosen.format])
        return fail(path, "the extension contradicts --format; change one of them");
    return 0;
}

/* A damaged file that is named like an image is taken, so that it fails the run. The ._NAME files
 * that macOS leaves on shared disks only borrow an image's name. */
static enum selection select_image(const char *path)
{
    const bool has_image_name = format_of_name(path) >= 0 && strncmp(basename(path), "._", 2) != 0;
    return has_image_name || reader_recognises(path) ? SELECT_TAKE : SELECT_FOREIGN;
}

static char *name_image(const char *input, const char *path)
{
    (void)input;
    const int named = format_of_name(path);
    int wanted = named == FORMAT_JPEG ? FORMAT_PNG : named;
    if (option_given(&chosen.format))
        wanted = chosen_formats[chosen.format];
    if (wanted == named)
        return allocate_text("%s", path);
    const size_t stem =
        named == FORMAT_UNKNOWN ? strlen(path) : (size_t)(file_extension(path) - path);
    return allocate_text("%.*s%s", (int)stem, path,
                         wanted == FORMAT_Y4M   ? ".y4m"
                         : wanted == FORMAT_PNG ? ".png"
                                                : ".tif");
}

const struct file_rules image_files = {
    .options = { "Output image", image_options, &chosen },
    .check = check_output_name,
    .select = select_image,
    .noun = "a TIFF, PNG or JPEG image",
    .name_output = name_image,
};

static int check_with_video(const struct batch *batch)
{
    takes_video = true;
    return check_output_name(batch);
}

const struct file_rules image_and_video_files = {
    .options = { "Output image", image_and_video_options, &chosen },
    .check = check_with_video,
    .select = select_image,
    .noun = "a TIFF, PNG or JPEG image or a Y4M video",
    .name_output = name_image,
};

static struct reader *count_input(struct task *task, struct reader *reader)
{
    if (!reader)
        return NULL;
    const struct image_info *info = reader_info(reader);
    task->bytes_in = info->file_bytes;
    for (size_t i = 0; i < info->page_count; i++)
        task->pixels += (uint64_t)info->pages[i].width * (uint64_t)info->pages[i].height;
    return reader;
}

struct reader *image_task_read(struct task *task, size_t memory)
{
    return count_input(task, reader_open(task->input, memory));
}

/* What the output's name or else --format asks for, or FORMAT_UNKNOWN. */
static int wanted_format(const char *output)
{
    const int named = format_of_name(output);
    if (named == FORMAT_TIFF || named == FORMAT_PNG || named == FORMAT_Y4M)
        return named;
    return option_given(&chosen.format) ? chosen_formats[chosen.format] : FORMAT_UNKNOWN;
}

bool image_task_has_choices(void)
{
    return option_given(&chosen.format) || option_given(&chosen.type) ||
           option_given(&chosen.compression);
}

bool image_task_wants_video(const struct task *task, bool otherwise)
{
    const int wanted = wanted_format(task->output);
    return wanted == FORMAT_UNKNOWN ? otherwise : wanted == FORMAT_Y4M;
}

int image_task_read_either(struct task *task, size_t memory, struct reader **image,
                           struct y4m_reader **video)
{
    struct magic magic = { 0 };
    const int fd = magic_open(&magic, task->input, task->name);
    if (fd < 0)
        return -1;
    *video = NULL;
    *image = NULL;
    if (y4m_recognises(&magic))
        *video = y4m_open(fd, task->name);
    else if (magic.count == 0 || magic_is_image(&magic))
        *image = count_input(task, reader_open_after(fd, &magic, task->name, memory));
    else
        fail(task->name, "not a TIFF, PNG or JPEG image, nor Y4M video; convert it, or pipe a "
                         "video from ffmpeg -i FILE -f yuv4mpegpipe -");
    close(fd);
    return *image || *video ? 0 : -1;
}

struct output *video_task_open_output(struct task *task)
{
    const int wanted = wanted_format(task->output);
    if ((wanted != FORMAT_UNKNOWN && wanted != FORMAT_Y4M) || option_given(&chosen.type) ||
        option_given(&chosen.compression)) {
        fail(task->name, "a video is written as Y4M of its own depth; end the name in .y4m, and "
                         "leave out --format, --type and --compress");
        return NULL;
    }
    task->output_flags |= OUTPUT_SEQUENTIAL;
    return task_open_output(task, task->output);
}

static int plan_pages(struct image_plan *plan, struct reader *source, size_t memory)
{
    const struct image_info *info = reader_info(source);
    plan->pages = allocate(info->name, info->page_count, sizeof *plan->pages);
    if (!plan->pages)
        return -1;
    memcpy(plan->pages, info->pages, info->page_count * sizeof *plan->pages);
    for (size_t i = 0; i < info->page_count && option_given(&chosen.type); i++) {
        plan->pages[i].type = chosen_types[chosen.type];
        if (type_check_page(source, i, plan->pages[i].type, memory) != 0)
            return -1;
    }
    return 0;
}

/* Names no input, output or device, so that equal runs give equal bytes. */
int image_plan_history(struct image_plan *plan, const struct batch *batch, const char *findings)
{
    size_t length;
    FILE *text = open_memstream(&plan->history, &length);
    if (!text)
        return fail(NULL, "out of memory");
    fprintf(text, "%s " CLPIX_VERSION " --preset %s", batch->tool->name,
            preset_name(batch->preset));
    options_print_values(text, batch->tool->groups);
    if (findings)
        fprintf(text, " (%s)", findings);
    return fclose(text) == 0 ? 0 : fail(NULL, "out of memory");
}

static enum image_format plan_format(const char *output, enum image_format input)
{
    const int wanted = wanted_format(output);
    if (wanted != FORMAT_UNKNOWN)
        return wanted;
    return input == FORMAT_TIFF ? FORMAT_TIFF : FORMAT_PNG;
}

int image_plan_make(struct image_plan *plan, struct task *task, struct reader *source,
                    const char *findings)
{
    *plan = (struct image_plan){ 0 };
    if (wanted_format(task->output) == FORMAT_Y4M)
        return fail(task->name, "an image cannot be written as Y4M; choose TIFF or PNG");
    if (plan_pages(plan, source, task->memory / 4) != 0 ||
        image_plan_history(plan, task->batch, findings) != 0)
        return -1;
    const struct output *output = task_open_output(task, task->output);
    if (!output)
        return -1;
    plan->writer = (struct writer_plan){
        .fd = output->fd,
        .name = output->name,
        .path = output->path,
        .format = plan_format(task->output, reader_info(source)->format),
        .compression = option_given(&chosen.compression) ? chosen.compression : COMPRESS_LIKE_INPUT,
        .source = source,
        .pages = plan->pages,
        .history = plan->history,
        .memory = task->memory,
    };
    return 0;
}

void image_plan_free(struct image_plan *plan)
{
    free(plan->pages);
    free(plan->history);
}
