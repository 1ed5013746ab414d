/* task.c: one input's way through a tool, and what the tool may ask for on it. */
#include "task.h"

#include "device_choice.h"
#include "program.h"
#include "progress.h"
#include "stats.h"

#include <assert.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

/* FPGAs come last among the devices. */
static int hand_out_binary(struct workshop *workshop)
{
    struct device *last = workshop->devices[workshop->device_count - 1];
    for (int i = 0; i < workshop->device_count; i++)
        if (workshop->devices[i]->has_channels)
            workshop->devices[i]->binary_path = workshop->batch->fpga_binary;
    if (last->binary_path)
        return 0;
    last->has_failed = true;
    return fail(last->name, "is not an Intel FPGA; give --device fpga with --fpga-binary");
}

static int open_devices(struct workshop *workshop)
{
    if (workshop->device_count == 0) {
        const double start = seconds_now();
        workshop->device_count = devices_open(workshop->devices, workshop->batch->device_choice);
        workshop->open_seconds = seconds_now() - start;
        if (workshop->device_count > 0 && workshop->batch->fpga_binary)
            return hand_out_binary(workshop);
    }
    return workshop->device_count > 0 ? 0 : -1;
}

bool workshop_has_failed(const struct workshop *workshop)
{
    for (int i = 0; i < workshop->device_count; i++)
        if (workshop->devices[i]->has_failed)
            return true;
    return workshop->device_count < 0;
}

struct crew *task_crew(struct task *task, const struct crew_kind *kind)
{
    struct desk *desk = task->desk;
    struct workshop *workshop = desk->workshop;
    if (!desk->crew && desk->only_device)
        desk->crew = crew_open(kind, &desk->only_device, 1, 1);
    else if (!desk->crew && open_devices(workshop) == 0)
        desk->crew = crew_open(kind, workshop->devices, workshop->device_count, JOBS_MOST_WORKERS);
    return desk->crew;
}

void desk_clear(struct desk *desk)
{
    crew_close(desk->crew);
    desk->crew = NULL;
}

/* A link that leads nowhere exists too. */
static bool file_exists(const char *path)
{
    struct stat file;
    return !output_is_stream(path) && lstat(path, &file) == 0;
}

static int check_output(const struct task *task, const char *path)
{
    struct stat file;
    const bool is_standard = strcmp(path, "-") == 0;
    if ((is_standard ? fstat(STDOUT_FILENO, &file) : stat(path, &file)) == 0) {
        if (inputs_include(task->desk->workshop->inputs, &file))
            return fail(is_standard ? "standard output" : path,
                        "is also an input, which is never overwritten; choose another output");
        if (S_ISDIR(file.st_mode))
            return fail(path, "is a folder; give -o a file's name, or -O a folder's");
    } else if (errno == ENAMETOOLONG) {
        return fail(path, "the name is too long; choose a shorter one");
    }
    if (!task->batch->force && file_exists(path))
        return fail(path, "already exists; use -f to overwrite it, or --skip-existing");
    return 0;
}

struct output *task_open_output(struct task *task, const char *path)
{
    const struct batch *batch = task->batch;
    assert(task->output_count < MOST_TASK_OUTPUTS);
    if (check_output(task, path) != 0)
        return NULL;
    const unsigned flags = task->output_flags | (batch->force ? OUTPUT_REPLACE : 0);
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
    if (task->output && check_output(task, task->output) != 0)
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
static double working_seconds(const struct workshop *workshop)
{
    return seconds_now() - workshop->open_seconds - program_build_seconds();
}

enum outcome task_run(struct desk *desk, const struct input *input, FILE *messages)
{
    static const char *const outcome_names[] = { "done", "skipped", "failed" };
    const struct batch *batch = desk->workshop->batch;
    struct task task = { .batch = batch,
                         .input = input->path,
                         .partner = input->partner,
                         .name = strcmp(input->path, "-") == 0 ? "standard input" : input->path,
                         .output = input->output,
                         .memory = desk->memory,
                         .output_flags = batch->output_flags,
                         .bytes_in = input->bytes,
                         .stats = json_object(),
                         .desk = desk };
    if (desk->crew)
        crew_reset_tally(desk->crew);
    const double start = working_seconds(desk->workshop);
    report_scope = &(struct report_scope){ .stream = messages };
    const enum outcome outcome = input->has_failed ? FAILED : perform(&task);
    report_scope = NULL;
    const double seconds = working_seconds(desk->workshop) - start;
    if (batch->stats)
        stats_print(messages, &task, desk->crew, outcome_names[outcome], MAX(seconds, 0));
    json_decref(task.stats);
    return outcome;
}
