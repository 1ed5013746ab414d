/* main.c: the command line of b3d-compress. */
#include "b3d-compress/core/kernels.h"
#include "b3d-compress/decode/restore.h"
#include "b3d-compress/outline/excerpt.h"
#include "cli/camera_options.h"
#include "cli/codec.h"
#include "commands.h"
#include "image/extension.h"
#include "image/reader.h"
#include "mirror.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static struct settings {
    struct codec codec;
    const char *original;
    bool compares_folders;
    struct b3d_range pages;
    bool restores_names;
    struct b3d_options compress;
} settings = { .codec.suffix = ".b3d" };

static bool parse_pages(const char *text, void *field)
{
    struct b3d_range *pages = field;
    char *end;
    pages->last = pages->first = strtoull(text, &end, 10);
    if (end[0] == '-' && isdigit((unsigned char)end[1]))
        pages->last = strtoull(end + 1, &end, 10);
    return isdigit((unsigned char)*text) && !*end && pages->first <= pages->last &&
           pages->last < MOST_PAGES;
}

#define FIELD(name) offsetof(struct settings, name)

static const struct option_spec mode_options[] = {
    CODEC_OPTIONS(FIELD(codec), "restore the original",
                  "show axes, pixel size, mode, camera model and ratio"),
    { "pages", 0, OPTION_CUSTOM, FIELD(pages), "A-B", .parse = parse_pages,
      .valid = "A-B with A up to B, counting pages from 0",
      .help = "with -d, write only these pages, counted from 0, as a TIFF" },
    { "compare", 0, OPTION_TEXT, FIELD(original), "ORIGINAL",
      .help = "check an archive, or a folder of them, against its original" },
    { 0 }
};

static const struct option_spec compress_options[] = {
    { "step", 0, OPTION_REAL, FIELD(compress.step), "Q", .min = 0.01, .max = 16,
      .help = "lossy: keep levels Q noise standard deviations apart (default: lossless)" },
    { "recode", 0, OPTION_FLAG, FIELD(compress.recode),
      .help = "shrink compressed TIFF and PNG too: same pixels and tags, but other bytes" },
    { "coder", 0, OPTION_CHOICE, FIELD(compress.coder), "rans|deflate", .preset = "rans",
      .help = "the entropy coder" },
    { "no-verify", 0, OPTION_FLAG, FIELD(compress.no_verify),
      .help = "do not decode and check each chunk before writing it" },
    { 0 }
};

static struct file_rules files;

static bool reads_archives(void)
{
    return codec_mode_count(&settings.codec) > 0 || settings.original;
}

static int check_modes(const struct batch *batch)
{
    const struct b3d_options *compress = &settings.compress;
    const bool estimates = compress->camera.estimate;
    if (codec_mode_count(&settings.codec) + (settings.original != NULL) + estimates > 1)
        return fail(NULL, "-d, -t, -l, --compare and --estimate exclude each other; give one");
    if (option_given(&settings.pages) && (!settings.codec.decompress || settings.codec.test))
        return fail(NULL, "--pages chooses what -d writes; give it with -d");
    if (option_given(&settings.pages) && extension_check(batch->output_file, NAMED_TIFF) != 0)
        return -1;
    if (reads_archives() &&
        (compress->step > 0 || compress->recode || option_given(&compress->coder) ||
         compress->no_verify || camera_options_given(&compress->camera)))
        return fail(NULL, "--step, --recode, --coder, --no-verify and the camera options are "
                          "for compressing; leave them out");
    if (camera_options_given(&compress->camera) && compress->step == 0 && !estimates)
        return fail(NULL, "the camera options matter only to lossy compression; add --step Q");
    if (batch->preset == PRESET_PAPER && option_given(&compress->coder) &&
        compress->coder == CODER_RANS)
        return fail(NULL, "--preset paper codes with deflate; leave out --coder rans");
    return 0;
}

static int compress_together(struct task *const *tasks, size_t count)
{
    return command_compress(tasks, count, &settings.compress);
}

static int check_existing(struct task *task)
{
    return mirror_check_existing(task, &settings.compress);
}

static bool is_folder(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 && S_ISDIR(file.st_mode);
}

/* Exit status 0 vouches for the whole folder, so no part of it can be chosen. */
static int gather_compared(struct inputs *inputs, const struct batch *batch, char **operands,
                           int count)
{
    if (settings.compares_folders) {
        if (count != 1 || batch->list || !*operands[0] || strcmp(operands[0], "-") == 0)
            return fail(settings.original, "is a folder; give the one folder of its archives");
        if (batch->shard.count > 1)
            return fail(NULL, "--compare vouches for a whole folder; leave out --shard");
        return mirror_gather(inputs, batch, settings.original, operands[0]);
    }
    for (int i = 0; i < count; i++)
        if (is_folder(operands[i]))
            return fail(settings.original,
                        "is not a folder, but %s is; compare two folders or two files",
                        operands[i]);
    return inputs_gather(inputs, batch, operands, count);
}

static int prepare(struct batch *batch)
{
    if (check_modes(batch) != 0 || camera_options_check(&settings.compress.camera) != 0 ||
        codec_prepare(&settings.codec, batch,
                      settings.original || settings.compress.camera.estimate) != 0)
        return -1;
    settings.compress.preset = batch->preset;
    settings.compress.keeps_refused = batch->output_folder != NULL;
    settings.restores_names = batch->output_folder && !option_given(&settings.pages);
    const bool writes = batch->destination != TO_NOWHERE;
    const bool compresses = writes && !reads_archives();
    settings.compares_folders = settings.original && is_folder(settings.original);
    batch->gather = settings.original ? gather_compared : NULL;
    batch->check_existing = compresses ? check_existing : NULL;
    batch->takes_everything = compresses || settings.compares_folders;
    batch->mirrors_folders =
        (writes && !option_given(&settings.pages)) || settings.compares_folders;
    batch->prints_nothing = settings.codec.test || settings.compares_folders;
    batch->process_together = compresses ? compress_together : NULL;
    files.noun = reads_archives() ? "named *.b3d" : "an image";
    batch->other_reads[0] = settings.original;
    batch->other_reads[1] = settings.compress.camera.model;
    return 0;
}

/* An archive is known by its name, so that damage to its start cannot hide it from -t. */
static enum selection select_file(const char *path)
{
    if (settings.compress.camera.estimate)
        return reader_recognises(path) ? SELECT_TAKE : SELECT_FOREIGN;
    if (settings.compares_folders)
        return SELECT_TAKE;
    if (reads_archives())
        return codec_names(&settings.codec, path) ? SELECT_TAKE : SELECT_FOREIGN;
    if (!codec_names(&settings.codec, path))
        return SELECT_TAKE;
    const struct magic magic = magic_peek(path);
    return b3d_starts_like_archive(magic.bytes) ? SELECT_OUTPUT : SELECT_TAKE;
}

static int find_whether_lossy(const char *input, bool *is_lossy)
{
    if (codec_check_rereadable(input) != 0)
        return -1;
    struct b3d_archive archive;
    const int status = b3d_archive_open(&archive, input, input, option_given(&settings.pages));
    *is_lossy = archive.header.step > 0;
    b3d_archive_close(&archive);
    return status;
}

/* A lossy file takes the original's name only in a folder of its own, where the files of a set must
 * still find each other. */
static char *name_output(const char *input, const char *path)
{
    if (!settings.codec.decompress)
        return allocate_text("%s%s", path, settings.codec.suffix);
    bool is_lossy = false;
    if (!settings.restores_names && find_whether_lossy(input, &is_lossy) != 0)
        return NULL;
    const char *mark = is_lossy ? ".lossy" : "";
    if (!option_given(&settings.pages))
        return codec_decoded_name(&settings.codec, input, path, mark, NULL);
    char ending[64];
    snprintf(ending, sizeof ending, ".pages-%zu-%zu.tif", settings.pages.first,
             settings.pages.last);
    return codec_decoded_name(&settings.codec, input, path, mark, ending);
}

static int estimate(struct task *task)
{
    struct reader *reader = reader_open_alone(task->input, task->context->memory);
    struct noise_model *model = reader ? camera_bound(&settings.compress.camera, reader) : NULL;
    const int status = model ? camera_print(model, stdout) : -1;
    noise_model_free(model);
    reader_close(reader);
    return status;
}

static int use_archive(struct task *task, struct b3d_archive *archive, const char *path)
{
    if (settings.codec.test)
        return b3d_test_archive(task->context, archive);
    if (settings.codec.list)
        return command_list(task, archive, path);
    if (settings.original)
        return command_compare(task, archive,
                               settings.compares_folders ? task->input : settings.original);
    if (option_given(&settings.pages))
        return command_extract(task, archive, path, settings.pages);
    return command_restore(task, archive);
}

static int read_archive(struct task *task, const char *input, const char *path)
{
    struct b3d_archive archive;
    const bool has_pages = option_given(&settings.pages);
    int status = b3d_archive_open(&archive, input, task->name, has_pages);
    if (status == 0)
        status = use_archive(task, &archive, path);
    if (status == 0) {
        task->bytes_in = archive.size;
        note_archive(task, &archive.header, archive.size);
        if (has_pages)
            task->pixels =
                b3d_header_pixels(&archive.header, settings.pages.first, settings.pages.last);
    }
    b3d_archive_close(&archive);
    return status;
}

static int process(struct task *task)
{
    if (settings.compress.camera.estimate)
        return estimate(task);
    if (!reads_archives())
        return compress_together(&task, 1);
    if (task->partner)
        task->name = task->partner;
    if (!settings.codec.list && !option_given(&settings.pages))
        return read_archive(task, task->partner ? task->partner : task->input, NULL);
    struct b3d_excerpt excerpt;
    const char *path = b3d_excerpt_open(&excerpt, task->input, task->name, settings.pages);
    const int status = path ? read_archive(task, excerpt.fd < 0 ? task->input : path, path) : -1;
    b3d_excerpt_close(&excerpt);
    return status;
}

static void summarise(const struct batch *batch, const struct batch_summary *summary)
{
    (void)batch;
    if (settings.compares_folders)
        summarise_comparison(summary);
    else
        summarise_compression(summary);
}

int main(int argc, char **argv)
{
    files = (struct file_rules){ .select = select_file, .name_output = name_output };
    static const struct tool tool = {
        .name = "b3d-compress",
        .summary = "Archive microscope images, losslessly or within the camera's noise.",
        .groups = { { "Modes", mode_options, &settings },
                    { "Compressing", compress_options, &settings },
                    { "Camera", camera_option_table, &settings.compress.camera } },
        .files = &files,
        .prepare = prepare,
        .process = process,
        .summarise = summarise,
        .list_designs = b3d_list_designs,
    };
    const int status = tool_main(&tool, argc, argv);
    camera_options_free(&settings.compress.camera);
    return status;
}
