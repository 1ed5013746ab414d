/* commands.c: the core's steps for one task, with its outputs and its statistics. */
#include "commands.h"

#include "b3d-compress/core/history.h"
#include "b3d-compress/decode/compare.h"
#include "b3d-compress/decode/loss_record.h"
#include "b3d-compress/decode/restore.h"
#include "b3d-compress/outline/outline.h"
#include "cli/camera_options.h"

#include <stdlib.h>
#include <unistd.h>

static struct output *open_output(struct task *task, bool is_sequential)
{
    task->output_flags = is_sequential ? OUTPUT_SEQUENTIAL : 0;
    return task_open_output(task, task->output);
}

static int start_archive(struct task *task, struct b3d_archiver *archiver,
                         const struct b3d_options *options)
{
    task_turn_to(task);
    if (b3d_archiver_open(archiver, task->context, options, task->input, task->name) != 0)
        return -1;
    task->bytes_in = archiver->source.header.file_bytes;
    struct output *output = open_output(task, b3d_archiver_writes_in_order(archiver));
    archiver->output = output ? &output->file : NULL;
    return output ? 0 : -1;
}

static int finish_archive(struct task *task, struct b3d_archiver *archiver)
{
    task_turn_to(task);
    if (b3d_archiver_finish(archiver) != 0)
        return -1;
    task->tallies = archiver->could_recode << TALLY_STORED_COMPRESSED |
                    archiver->recoding_gains_nothing << TALLY_NO_GAIN |
                    archiver->was_step_refused << TALLY_STEP_REFUSED;
    note_archive(task, &archiver->source.header, archiver->output->bytes);
    if (archiver->lossy)
        json_object_set_new(task->stats, "camera", camera_json(b3d_lossy_model(archiver->lossy)));
    return 0;
}

/* Takes the first task, and more while their readers hold little. Returns how many, or -1. */
static ssize_t compress_some(struct task *const *tasks, size_t count,
                             const struct b3d_options *options)
{
    struct b3d_archiver all[MOST_TASKS_TOGETHER];
    size_t taken = 0;
    uint64_t held = 0;
    int status;
    do {
        status = start_archive(tasks[taken], &all[taken], options);
        held += b3d_header_sample_bytes(&all[taken].source.header, 0, SIZE_MAX);
    } while (++taken < count && status == 0 && held < tasks[0]->context->memory / READER_SHARE / 2);
    if (status == 0)
        status = b3d_archivers_write(all, taken);
    for (size_t i = 0; i < taken; i++) {
        if (status == 0)
            status = finish_archive(tasks[i], &all[i]);
        b3d_archiver_close(&all[i]);
    }
    return status == 0 ? (ssize_t)taken : -1;
}

int command_compress(struct task *const *tasks, size_t count, const struct b3d_options *options)
{
    ssize_t taken = 0;
    for (size_t done = 0; done < count && taken >= 0; done += taken)
        taken = compress_some(tasks + done, count - done, options);
    return taken < 0 ? -1 : 0;
}

static struct output *open_restored(struct task *task, const struct b3d_header *header,
                                    bool is_sequential)
{
    const char *path = task->output;
    if (header->step == 0 || output_is_stream(path) || access(path, F_OK) != 0 ||
        b3d_is_lossy_restore(path))
        return open_output(task, is_sequential);
    fail(path, "is not a lossy restore, and one never replaces it, even with -f; "
               "choose another output, or remove it");
    return NULL;
}

int command_restore(struct task *task, struct b3d_archive *archive)
{
    struct output *output =
        open_restored(task, &archive->header, b3d_restores_in_order(&archive->header));
    return output ? b3d_restore_file(task->context, archive, &output->file, output->path) : -1;
}

int command_extract(struct task *task, struct b3d_archive *archive, const char *path,
                    struct b3d_range pages)
{
    const struct b3d_header *header = &archive->header;
    if (header->page_count == 0)
        return fail(archive->name, "holds no image, and so no pages; leave out --pages");
    if (pages.last >= header->page_count)
        return fail(archive->name, "has no page %zu; give --pages within 0-%zu", pages.last,
                    header->page_count - 1);
    const struct output *output = open_restored(task, header, false);
    char *history = NULL;
    if (!output || (header->step > 0 && !(history = b3d_history_line(header))))
        return -1;
    struct b3d_outline outline;
    struct reader *source =
        b3d_outline_open(&outline, path, archive->name, header) == 0
            ? b3d_outline_calibration(&outline, pages.first, pages.last - pages.first + 1)
            : NULL;
    struct writer *writer =
        !source ? NULL
                : writer_open(&(struct writer_plan){ .fd = output->file.fd,
                                                     .name = output->file.name,
                                                     .path = output->path,
                                                     .format = FORMAT_TIFF,
                                                     .compression = COMPRESS_NONE,
                                                     .source = source,
                                                     .pages = reader_info(source)->pages,
                                                     .history = history });
    const int status = writer ? b3d_extract_pages(task->context, archive, pages, writer) : -1;
    if (status == 0)
        b3d_outline_warn(&outline);
    writer_close(writer);
    reader_close(source);
    b3d_outline_close(&outline);
    free(history);
    return status;
}

static void note_errors(struct task *task, const struct b3d_pixel_errors *errors)
{
    const struct {
        const char *label, *keys[2];
        const double *values;
    } figures[] = { { "largest error", { "max_error_dn", "max_error_sd" }, errors->largest },
                    { "RMS error", { "rms_error_dn", "rms_error_sd" }, errors->rms },
                    { "mean error", { "mean_error_dn", "mean_error_sd" }, errors->mean } };
    if (!task->is_from_folder)
        printf("%s\n", task->name);
    for (size_t i = 0; i < ARRAY_LEN(figures); i++) {
        const double *values = figures[i].values;
        for (size_t unit = 0; unit < 2; unit++)
            json_object_set_new(task->stats, figures[i].keys[unit],
                                isfinite(values[unit]) ? json_real(values[unit]) : json_null());
        if (!task->is_from_folder)
            printf("  %-15s%.5g DN, %.3f sd\n", figures[i].label, values[0], values[1]);
    }
}

int command_compare(struct task *task, struct b3d_archive *archive, const char *original)
{
    const struct b3d_header *header = &archive->header;
    struct b3d_pixel_errors errors;
    const int status = b3d_compare_archive(task->context, archive, original, &errors);
    if (errors.are_known)
        note_errors(task, &errors);
    task->tallies = 1U << (header->step > 0             ? TALLY_WITHIN_BOUND
                           : header->skeleton_bytes > 0 ? TALLY_RECODED
                                                        : TALLY_IDENTICAL);
    return status;
}

void summarise_compression(const struct batch_summary *summary)
{
    const size_t stored = summary->tallies[TALLY_STORED_COMPRESSED];
    const size_t compact = summary->tallies[TALLY_NO_GAIN];
    const size_t refused = summary->tallies[TALLY_STEP_REFUSED];
    if (stored > 0)
        warn_user(NULL, "%zu compressed TIFF or PNG %s; --recode can shrink %s", stored,
                  stored == 1 ? "file was stored as it is" : "files were stored as they are",
                  stored == 1 ? "it" : "them");
    if (compact > 0)
        warn_user(NULL, "%zu %s better", compact,
                  compact == 1 ? "file was stored as it is: its own compression suits it"
                               : "files were stored as they are: their own compression suits them");
    if (refused > 0)
        warn_user(NULL,
                  "--step could not safely apply to %zu %s archived byte for byte; -v gives %s",
                  refused, refused == 1 ? "file, which was" : "files, which were",
                  refused == 1 ? "the reason" : "the reasons");
}

void summarise_comparison(const struct batch_summary *summary)
{
    printf("%zu identical, %zu recoded, %zu within the bound, %zu failed: %s\n",
           summary->tallies[TALLY_IDENTICAL], summary->tallies[TALLY_RECODED],
           summary->tallies[TALLY_WITHIN_BOUND], summary->failed,
           summary->failed ? "keep the originals" : "every file is in the archive");
}
