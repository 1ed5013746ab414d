/* image_task.c: which images a walk takes, what their outputs are called, and how the options
 * and the input decide an output's format, type and compression. */
#include "image_task.h"

#include "base/file.h"
#include "base/util.h"
#include "base/version.h"
#include "image/extension.h"
#include "image/file_series.h"
#include "image/gdal/gdal_formats.h"
#include "image/type_check.h"
#include "series/series.h"
#include "sidecars/sidecars.h"
#include "store/store_task.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct image_choices {
    int format, type, compression;
} chosen;

static bool takes_video, takes_stores, takes_products;

/* The choices are in the order of chosen_format(), chosen_types and enum compression. */
#define CHOICE(name, field, words, text)                                                           \
    {                                                                                              \
        name, 0, OPTION_CHOICE, offsetof(struct image_choices, field), words, .help = (text)       \
    }
#define FILE_OPTIONS(formats)                                                                      \
    CHOICE("format", format, formats,                                                              \
           "where no extension says it; default: the input's, PNG for JPEG"),                      \
        CHOICE("type", type, "u8|u16|f32", "sample type, never rescaled; default: the input's"),   \
        CHOICE("compress", compression, "none|deflate|zstd|lzw",                                   \
               "the compression; default: the input's, made lossless")

static const struct option_spec image_options[] = { FILE_OPTIONS("tiff|png|envi|isce|dimap"),
                                                    { 0 } };
static const struct option_spec image_and_video_options[] = { FILE_OPTIONS("tiff|png|y4m"), { 0 } };
static const struct option_spec image_and_store_options[] = {
    FILE_OPTIONS("tiff|png|envi|isce|dimap|zarr"), { 0 }
};
static const struct option_spec image_store_and_video_options[] = {
    FILE_OPTIONS("tiff|png|envi|isce|dimap|zarr|y4m"), { 0 }
};

static const enum sample_type chosen_types[] = { SAMPLE_U8, SAMPLE_U16, SAMPLE_F32 };

static bool is_written(enum named_format format)
{
    return format == NAMED_TIFF || format == NAMED_PNG || (format == NAMED_Y4M && takes_video) ||
           (format == NAMED_ZARR && takes_stores) ||
           ((format == NAMED_ENVI || format == NAMED_ISCE || format == NAMED_DIMAP) &&
            takes_products);
}

/* A tool's choices are the formats that it writes. */
static enum named_format chosen_format(void)
{
    const enum named_format formats[] = { NAMED_TIFF,  NAMED_PNG,  NAMED_ENVI, NAMED_ISCE,
                                          NAMED_DIMAP, NAMED_ZARR, NAMED_Y4M };
    const enum named_format *format = formats;
    for (int left = chosen.format; !is_written(*format) || left-- > 0;)
        format++;
    return *format;
}

/* Whether the extension says no more than the format. ISCE's say what a file holds. */
static bool is_read(enum named_format format)
{
    return format == NAMED_JPEG || (format == NAMED_GDAL && takes_products) ||
           (is_written(format) && format != NAMED_ISCE);
}

static int check_output_name(const struct batch *batch)
{
    const char *path = batch->output_file;
    takes_products = batch->tool && batch->tool->files->takes_products;
    const enum named_format named = path ? extension_format(path) : NAMED_NOTHING;
    if (named == NAMED_NOTHING)
        return 0;
    if (!is_written(named))
        return fail(path, "cannot write %s files; end the name in %s%s", file_extension(path),
                    takes_stores ? ".ome.zarr, " : "",
                    takes_video ? ".tif, .png or .y4m" : ".tif or .png");
    if (option_given(&chosen.format) && named != chosen_format())
        return fail(path, "the extension contradicts --format; change one of them");
    return 0;
}

/* A damaged file that is named like an image is taken, so that it fails the run. The ._NAME files
 * that macOS leaves on shared disks only borrow an image's name. */
static enum selection select_image(const char *path)
{
    if (fnmatch("*.companion.ome", path, FNM_CASEFOLD) == 0 || sidecar_is_named(path))
        return SELECT_IGNORE; /* it is read with the files that it describes */
    if (reader_recognises(path))
        return SELECT_TAKE;
    if (takes_products && gdal_is_header(path))
        return SELECT_IGNORE;
    const enum named_format named = extension_format(path);
    const bool is_image =
        (is_read(named) && named != NAMED_ENVI) || (takes_products && gdal_is_image(path));
    return is_image && strncmp(basename(path), "._", 2) != 0 ? SELECT_TAKE : SELECT_FOREIGN;
}

static char *name_image(const char *input, const char *path)
{
    const enum named_format named = extension_format(path);
    enum named_format wanted = named == NAMED_JPEG ? NAMED_PNG : named;
    if (format_is_gdal((enum image_format)named) ||
        (!reader_recognises(input) && gdal_driver(input)))
        wanted = NAMED_TIFF;
    if (option_given(&chosen.format))
        wanted = chosen_format();
    if (wanted != NAMED_NOTHING && !is_written(wanted)) {
        fail(input, "cannot write %s files; give --format, which adds its extension to the name",
             file_extension(path));
        return NULL;
    }
    if (wanted == named)
        return allocate_text("%s", path);
    const size_t stem = is_read(named) ? (size_t)(file_extension(path) - path) : strlen(path);
    const bool lacks_ome =
        wanted == NAMED_ZARR && (stem < 4 || strncasecmp(path + stem - 4, ".ome", 4) != 0);
    return allocate_text("%.*s%s%s", (int)stem, path, lacks_ome ? ".ome" : "",
                         extension_of(wanted));
}

const struct file_rules image_files = {
    .options = { "Output image", image_options, &chosen },
    .check = check_output_name,
    .select = select_image,
    .noun = "a TIFF, PNG or JPEG image",
    .name_output = name_image,
    .takes_products = true,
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
    .takes_products = true,
};

static int check_with_stores(const struct batch *batch)
{
    takes_stores = true;
    return check_output_name(batch);
}

static int check_with_stores_and_video(const struct batch *batch)
{
    takes_video = true;
    return check_with_stores(batch);
}

const struct file_rules image_and_store_files = {
    .options = { "Output image", image_and_store_options, &chosen },
    .check = check_with_stores,
    .select = select_image,
    .noun = "a TIFF, PNG or JPEG image",
    .name_output = name_image,
    .takes_products = true,
    .takes_stores = true,
};

const struct file_rules image_store_and_video_files = {
    .options = { "Output image", image_store_and_video_options, &chosen },
    .check = check_with_stores_and_video,
    .select = select_image,
    .noun = "a TIFF, PNG or JPEG image or a Y4M video",
    .name_output = name_image,
    .takes_products = true,
    .takes_stores = true,
};

static uint64_t count_pixels(const struct page *pages, size_t first, size_t end)
{
    uint64_t pixels = 0;
    for (size_t i = first; i < end; i++)
        pixels += (uint64_t)pages[i].width * (uint64_t)pages[i].height;
    return pixels;
}

static struct reader *count_input(struct task *task, struct reader *reader)
{
    if (!reader)
        return NULL;
    const struct image_info *info = reader_info(reader);
    for (size_t i = 0; i < info->page_count; i++)
        if (info->pages[i].has_nodata_by_band && !task->batch->tool->files->takes_nodata_by_band) {
            fail(task->name,
                 "its bands differ in their nodata values; give them one, or split them");
            reader_close(reader);
            return NULL;
        }
    task->bytes_in = info->file_bytes;
    task->pixels += count_pixels(info->pages, 0, info->page_count);
    for (size_t i = 0; task->series && i < task->series->count; i++)
        task->series->files[i].task.pixels = count_pixels(
            info->pages, file_series_first_page(reader, i), file_series_first_page(reader, i + 1));
    return reader;
}

struct reader *image_task_read(struct task *task, size_t memory)
{
    const struct task_series *series = task->series;
    if (task->is_store)
        return count_input(task, reader_open_store(task->input, memory));
    return count_input(task,
                       series ? file_series_open(task->name, series->paths, series->count, memory)
                              : reader_open(task->input, memory));
}

void image_task_expect_neighbours(const struct task *task, const struct reader *reader,
                                  const char *option)
{
    const struct image_info *info = reader_info(reader);
    for (const struct page *page = info->pages; page < info->pages + info->page_count; page++) {
        const struct page *first = &info->pages[info->series[page->series].first_page];
        if (page->z != first->z || page->t != first->t)
            return;
    }
    warn_user(task->name, "%s has no effect on a single frame; %s", option,
              task->batch->series ? "its series has no other"
                                  : "add --series if the other frames are in other files");
}

/* What the output's name or else --format asks for, or NAMED_NOTHING. */
static enum named_format wanted_format(const char *output)
{
    const enum named_format named = extension_format(output);
    if (is_written(named))
        return named;
    return option_given(&chosen.format) ? chosen_format() : NAMED_NOTHING;
}

bool image_task_wants_store(const struct task *task)
{
    const enum named_format wanted = wanted_format(task->output);
    return wanted == NAMED_NOTHING ? task->is_store && !output_is_stream(task->output)
                                   : wanted == NAMED_ZARR;
}

bool image_task_has_choices(void)
{
    return option_given(&chosen.format) || option_given(&chosen.type) ||
           option_given(&chosen.compression);
}

enum sample_type image_task_wanted_type(enum sample_type otherwise)
{
    return option_given(&chosen.type) ? chosen_types[chosen.type] : otherwise;
}

bool image_task_wants_video(const struct task *task, bool otherwise)
{
    const enum named_format wanted = wanted_format(task->output);
    return wanted == NAMED_NOTHING ? otherwise : wanted == NAMED_Y4M;
}

static struct reader *read_after(struct task *task, int fd, const struct magic *magic,
                                 size_t memory)
{
    struct reader *reader = reader_open_after(fd, magic, task->name, memory);
    return count_input(task, takes_products ? reader_take_sidecars(reader, task->input) : reader);
}

int image_task_read_either(struct task *task, size_t memory, struct reader **image,
                           struct y4m_reader **video)
{
    *video = NULL;
    *image = NULL;
    if (task->series || task->is_store)
        return (*image = image_task_read(task, memory)) ? 0 : -1;
    struct magic magic = { 0 };
    const int fd = magic_open(&magic, task->input, task->name);
    if (fd < 0)
        return -1;
    if (y4m_recognises(&magic))
        *video = y4m_open(fd, task->name);
    else if (magic.count == 0 || magic_is_image(&magic) ||
             (takes_products && (extension_format(task->name) == NAMED_DIMAP ||
                                 gdal_driver(task->name) || gdal_is_header(task->name))))
        *image = read_after(task, fd, &magic, memory);
    else
        fail(task->name, "not a TIFF, PNG or JPEG image, nor Y4M video; convert it, or pipe a "
                         "video from ffmpeg -i FILE -f yuv4mpegpipe -");
    close(fd);
    return *image || *video ? 0 : -1;
}

struct output *video_task_open_output(struct task *task)
{
    const enum named_format wanted = wanted_format(task->output);
    if ((wanted != NAMED_NOTHING && wanted != NAMED_Y4M) || option_given(&chosen.type) ||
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
    if (batch->series)
        fputs(" --series", text);
    plan->shared_history = (size_t)ftell(text);
    if (findings)
        fprintf(text, " (%s)", findings);
    return fclose(text) == 0 ? 0 : fail(NULL, "out of memory");
}

/* ENVI and ISCE files may have any extension, so an output with the input's has its format. */
static enum image_format plan_format(const char *output, const struct image_info *input)
{
    const enum named_format wanted = wanted_format(output);
    if (wanted != NAMED_NOTHING)
        return (enum image_format)wanted;
    if ((input->format == FORMAT_ENVI || input->format == FORMAT_ISCE) &&
        !output_is_stream(output) &&
        strcmp(file_extension(output), file_extension(input->name)) == 0)
        return input->format;
    return input->format == FORMAT_PNG || input->format == FORMAT_JPEG ? FORMAT_PNG : FORMAT_TIFF;
}

static int plan_output(struct task *task, struct writer_plan *plan)
{
    if (wanted_format(task->output) == NAMED_Y4M)
        return fail(task->name, "an image cannot be written as Y4M; choose TIFF or PNG");
    plan->owner = task;
    plan->write_sidecars = takes_products ? sidecars_write : NULL;
    if (image_task_wants_store(task)) {
        plan->name = task->output;
        plan->format = FORMAT_ZARR;
        return (plan->path = store_task_open_output(task)) ? 0 : -1;
    }
    struct output *output = task_open_output(task, task->output);
    if (!output)
        return -1;
    plan->fd = output->file.fd;
    plan->stream = output->path ? NULL : &output->stream;
    plan->name = output->file.name;
    plan->path = output->path;
    plan->open_beside = task_open_beside;
    plan->format = plan_format(task->output, reader_info(plan->source));
    if (plan->format == FORMAT_TIFF && takes_products)
        plan->open = cog_writer_open;
    return 0;
}

static struct writer *open_series_writer(const struct writer_plan *plan)
{
    return series_writer_open(plan->owner, plan, plan_output);
}

static void plan_series(struct image_plan *plan, struct task *task)
{
    const struct reader *source = plan->writer.source;
    plan->writer.open = open_series_writer;
    plan->writer.owner = task;
    for (size_t file = 0, page = 0; file < task->series->count; file++)
        for (; page < file_series_first_page(source, file + 1); page++)
            plan->pages[page].is_skipped = !task->series->files[file].is_wanted;
}

static bool is_input(const void *inputs, const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 && inputs_include(inputs, &file);
}

int image_plan_make(struct image_plan *plan, struct task *task, struct reader *source,
                    const char *findings)
{
    *plan = (struct image_plan){ 0 };
    if (plan_pages(plan, source, task->context->memory / 4) != 0 ||
        image_plan_history(plan, task->batch, findings) != 0)
        return -1;
    plan->writer = (struct writer_plan){
        .fd = -1,
        .name = task->name,
        .compression = option_given(&chosen.compression) ? chosen.compression : COMPRESS_LIKE_INPUT,
        .source = source,
        .pages = plan->pages,
        .history = plan->history,
        .memory = task->context->memory,
    };
    if (task->batch->output_folder)
        plan->writer.set =
            (struct writer_set){ is_input, task->state->inputs, plan->shared_history };
    if (!task->series)
        return plan_output(task, &plan->writer);
    plan_series(plan, task);
    return 0;
}

void image_plan_free(struct image_plan *plan)
{
    free(plan->pages);
    free(plan->history);
}
