/* batch.c: the loop that takes a tool through its inputs, and what it offers for each. */
#include "batch.h"

#include "device.h"
#include "inputs.h"
#include "program.h"
#include "progress.h"
#include "stats.h"
#include "util.h"

#include <assert.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum outcome { DONE, SKIPPED, FAILED };

static const char *const outcome_names[] = { "done", "skipped", "failed" };

struct device *task_device(struct task *task)
{
    struct batch *batch = task->batch;
    if (!batch->device && !batch->device_failed) {
        const double start = seconds_now();
        batch->device = device_open(batch->device_choice);
        batch->device_open_seconds = seconds_now() - start;
        batch->device_failed = !batch->device;
    }
    return batch->device;
}

/* A link that leads nowhere exists too. */
static bool file_exists(const char *path)
{
    struct stat file;
    return !output_is_stream(path) && lstat(path, &file) == 0;
}

static int check_output(const struct batch *batch, const char *path)
{
    struct stat file;
    const bool is_standard = strcmp(path, "-") == 0;
    if ((is_standard ? fstat(STDOUT_FILENO, &file) : stat(path, &file)) == 0) {
        if (inputs_include(batch->inputs, &file))
            return fail(is_standard ? "standard output" : path,
                        "is also an input, which is never overwritten; choose another output");
        if (S_ISDIR(file.st_mode))
            return fail(path, "is a folder; give -o a file's name, or -O a folder's");
    } else if (errno == ENAMETOOLONG) {
        return fail(path, "the name is too long; choose a shorter one");
    }
    if (!batch->force && file_exists(path))
        return fail(path, "already exists; use -f to overwrite it, or --skip-existing");
    return 0;
}

struct output *task_open_output(struct task *task, const char *path)
{
    const struct batch *batch = task->batch;
    assert(task->output_count < MOST_TASK_OUTPUTS);
    if (check_output(batch, path) != 0)
        return NULL;
    const unsigned flags = batch->output_flags | (batch->force ? OUTPUT_REPLACE : 0);
    if (batch->output_folder && output_make_folders(path, flags) != 0)
        return NULL;
    struct stat input;
    const bool has_model = batch->keeps_mode_and_time && strcmp(task->input, "-") != 0 &&
                           stat(task->input, &input) == 0 && S_ISREG(input.st_mode);
    struct output *output = output_open(path, flags, has_model ? &input : NULL);
    if (output)
        task->outputs[task->output_count++] = output;
    return output;
}

static enum outcome perform(struct task *task)
{
    const struct batch *batch = task->batch;
    if (task->output && batch->skip_existing && file_exists(task->output)) {
        explain(task->name, "skipped: %s exists", task->output);
        return SKIPPED;
    }
    if (task->output && check_output(batch, task->output) != 0)
        return FAILED;
    if (batch->destination == TO_NOWHERE)
        progress_clear(); /* the tool is about to print, perhaps on the same terminal */
    const bool is_done =
        batch->tool->process(task) == 0 && output_commit(task->outputs, task->output_count) == 0;
    for (size_t i = 0; i < task->output_count; i++) {
        task->bytes_out += is_done ? task->outputs[i]->bytes : 0;
        output_close(task->outputs[i]);
    }
    if (is_done && task->output)
        explain(task->name, "wrote %s", task->output);
    return is_done ? DONE : FAILED;
}

/* A clock that stands still during start-up. */
static double working_seconds(const struct batch *batch)
{
    return seconds_now() - batch->device_open_seconds - program_build_seconds();
}

static enum outcome run_task(struct batch *batch, const struct input *input)
{
    struct task task = { .batch = batch,
                         .input = input->path,
                         .partner = input->partner,
                         .name = strcmp(input->path, "-") == 0 ? "standard input" : input->path,
                         .output = input->output,
                         .bytes_in = input->bytes,
                         .stats = json_object() };
    const double start = working_seconds(batch);
    report_first_failure_only(true);
    const enum outcome outcome = input->has_failed ? FAILED : perform(&task);
    report_first_failure_only(false);
    if (batch->stats)
        stats_print(&task, outcome_names[outcome], working_seconds(batch) - start);
    json_decref(task.stats);
    return outcome;
}

/* An input's share of the progress bar. */
static double weight_of(const struct input *input)
{
    return (double)input->bytes + 1;
}

static int run_tasks(struct batch *batch)
{
    const struct inputs *inputs = batch->inputs;
    int status = EXIT_SUCCESS;
    size_t count = 0;
    double weight = 0;
    for (size_t i = 0; i < inputs->count; i++)
        if (inputs->items[i].is_in_shard) {
            count++;
            weight += weight_of(&inputs->items[i]);
        }
    if (isatty(STDERR_FILENO) && !batch->quiet)
        progress_start(count, weight);
    for (size_t i = 0; i < inputs->count && !batch->device_failed && fflush(stdout) == 0; i++) {
        if (!inputs->items[i].is_in_shard)
            continue;
        progress_next_input(weight_of(&inputs->items[i]));
        const enum outcome outcome = run_task(batch, &inputs->items[i]);
        if (outcome == DONE)
            progress_update(1);
        else
            progress_drop_input();
        if (outcome == FAILED)
            status = EXIT_FAILURE;
    }
    progress_clear();
    return status;
}

static int refuse_terminal(const struct inputs *inputs)
{
    for (size_t i = 0; i < inputs->count; i++)
        if (inputs->items[i].output && strcmp(inputs->items[i].output, "-") == 0 &&
            isatty(STDOUT_FILENO))
            return fail(NULL, "standard output is a terminal; give -o FILE, or redirect it");
    return 0;
}

static int make_output_folder(const struct batch *batch)
{
    if (!batch->output_folder)
        return 0;
    char *inside = allocate_text("%s/", batch->output_folder);
    const int status = inside ? output_make_folders(inside, batch->output_flags) : -1;
    free(inside);
    return status;
}

int batch_run(struct batch *batch, char **operands, int count)
{
    struct inputs inputs = { 0 };
    batch->inputs = &inputs;
    int status = EXIT_USAGE;
    if (inputs_gather(&inputs, batch, operands, count) == 0 && refuse_terminal(&inputs) == 0) {
        if (inputs.count == 0)
            warn_user(NULL, "found no input");
        status = make_output_folder(batch) == 0 ? run_tasks(batch) : EXIT_FAILURE;
    }
    if (batch->tool->finish)
        batch->tool->finish();
    if (batch->device)
        device_close(batch->device);
    inputs_free(&inputs);
    batch->inputs = NULL;
    return status;
}
