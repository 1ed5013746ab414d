/* main.c: the command line of fractal-encode. */
#include "cli/codec.h"
#include "cli/image_task.h"
#include "fractal-encode/core/reconstruct.h"
#include "tasks.h"

#include <stdlib.h>
#include <string.h>

static struct settings {
    struct codec codec;
    double scale;
    struct frac_encode_params encode;
    int keyint;
} settings = { .codec.suffix = ".frac" };

#define FIELD(name) offsetof(struct settings, name)

static const struct option_spec mode_options[] = {
    CODEC_OPTIONS(FIELD(codec), "decode, to PNG, TIFF or Y4M", "show the shape and the rate"),
    { "scale", 0, OPTION_REAL, FIELD(scale), "F", .min = 0.01, .max = 16, .preset = "1",
      .help = "with -d, evaluate the code at F times its width and height" },
    { 0 }
};

static const struct option_spec encoding_options[] = {
    { "quality", 0, OPTION_REAL, FIELD(encode.quality), "Q", .min = 0, .max = 100, .preset = "50",
      .help = "higher is finer; raising it by 11 halves the quantiser's step" },
    { "bpp", 0, OPTION_REAL, FIELD(encode.bpp), "B", .min = 0.0001, .max = 64,
      .help = "the most bits for each pixel, counting the whole file" },
    { "psnr", 0, OPTION_REAL, FIELD(encode.psnr), "DB", .min = 5, .max = 100,
      .help = "the least PSNR, over all samples" },
    { "keyint", 0, OPTION_INT, FIELD(keyint), "N", .min = 1, .max = LONGEST_GROUP, .preset = "48",
      .help = "a video has a key frame every N frames, and at cuts" },
    { "prune", 0, OPTION_REAL, FIELD(encode.prune), "R", .min = 0, .max = 1, .preset = "0.8",
      .help = "with --preset paper, drop domains that correlate above R with one in the codebook" },
    { 0 }
};

static struct file_rules files;

static bool reads_codes(void)
{
    return codec_mode_count(&settings.codec) > 0;
}

static bool decodes(void)
{
    return settings.codec.decompress && !settings.codec.test;
}

static int prepare(struct batch *batch)
{
    const struct frac_encode_params *encode = &settings.encode;
    const int targets =
        option_given(&encode->quality) + option_given(&encode->bpp) + option_given(&encode->psnr);
    if (codec_mode_count(&settings.codec) > 1)
        return fail(NULL, "-d, -t and -l exclude each other; give one");
    if (targets > 1)
        return fail(NULL, "--quality, --bpp and --psnr exclude each other; give one");
    if (reads_codes() &&
        (targets || option_given(&settings.keyint) || option_given(&encode->prune)))
        return fail(
            NULL,
            "--quality, --bpp, --psnr, --keyint and --prune are for encoding; leave them out");
    if (option_given(&encode->prune) && batch->preset != PRESET_PAPER)
        return fail(NULL, "--prune thins the paper's codebook; give it with --preset paper");
    if (!decodes() && (option_given(&settings.scale) || image_task_has_choices()))
        return fail(
            NULL, "--scale, --format, --type and --compress say what -d writes; give them with -d");
    settings.encode.preset = batch->preset;
    settings.encode.memory_limit = batch->total_memory;
    files.noun = reads_codes() ? "named *.frac" : image_and_video_files.noun;
    return codec_prepare(&settings.codec, batch, false);
}

/* codec_prepare() checks the name of a .frac file. The shared check runs even so, without a name,
 * since it also makes walks take Y4M files. */
static int check_output(const struct batch *batch)
{
    const struct batch unnamed = { 0 };
    return image_and_video_files.check(decodes() ? batch : &unnamed);
}

/* A code is known by its name, so that damage to its start cannot hide it from -t. */
static enum selection select_file(const char *path)
{
    if (reads_codes())
        return codec_names(&settings.codec, path) ? SELECT_TAKE : SELECT_FOREIGN;
    return codec_names(&settings.codec, path) ? SELECT_IGNORE : image_and_video_files.select(path);
}

static int find_source(const char *input, enum frac_source *source)
{
    struct frac_input code = { 0 };
    const bool failed = codec_check_rereadable(input) || frac_open_path(&code, input, input);
    *source = code.header.source;
    frac_input_close(&code);
    return failed ? -1 : 0;
}

/* A decoded file never takes the original's name. One without an extension gets its kind's. */
static char *name_output(const char *input, const char *path)
{
    static const char *const extensions[] = { ".png", ".tif", ".png", ".y4m" };
    enum frac_source source;
    if (!decodes())
        return allocate_text("%s%s", path, settings.codec.suffix);
    if (find_source(input, &source) != 0)
        return NULL;
    char *marked = codec_decoded_name(&settings.codec, input, path, ".lossy", NULL);
    if (marked && strcmp(strrchr(marked, '.'), ".lossy") == 0) {
        free(marked);
        marked = codec_decoded_name(&settings.codec, input, path, ".lossy", extensions[source]);
    }
    char *name = marked ? image_and_video_files.name_output(input, marked) : NULL;
    free(marked);
    return name;
}

static int process(struct task *task)
{
    if (settings.codec.list)
        return frac_list_task(task);
    return reads_codes() ? frac_decode_task(task, settings.scale)
                         : frac_encode_task(task, &settings.encode, settings.keyint);
}

int main(int argc, char **argv)
{
    files = (struct file_rules){ .options = image_and_video_files.options,
                                 .check = check_output,
                                 .select = select_file,
                                 .name_output = name_output };
    static const struct tool tool = {
        .name = "fractal-encode",
        .summary = "Compress images and video with a fractal code, which decodes at any size.",
        .groups = { { "Modes", mode_options, &settings },
                    { "Encoding", encoding_options, &settings } },
        .files = &files,
        .prepare = prepare,
        .process = process,
        .list_designs = frac_list_designs
    };
    return tool_main(&tool, argc, argv);
}
