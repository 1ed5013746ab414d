/* task.c: the steps for one input: check its output, process it, commit and report. */
#include "batch.h"

#include "opencl/program.h"
#include "progress.h"
#include "stats.h"

#include <assert.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

/* A link that leads nowhere exists too. */
static bool file_exists(const char *path)
{
    struct stat file;
    return lstat(path, &file) == 0 && !output_is_stream(path);
}

static int check_output(const struct task *task, const char *path)
{
    struct stat file;
    const bool is_standard = strcmp(path, "-") == 0;
    if ((is_standard ? fstat(STDOUT_FILENO, &file) : stat(path, &file)) == 0) {
        if (S_ISDIR(file.st_mode))
            return fail(path, "is a folder; give -o a file's name, or -O a folder's");
        if (inputs_include(task->state->inputs, &file))
            return fail(is_standard ? "standard output" : path,
                        "is also an input, which is never overwritten; choose another output");
    } else if (errno == ENAMETOOLONG) {
        return fail(path, "the name is too long; choose a shorter one");
    }
    if (!task->batch->force && file_exists(path))
        return fail(path, "already exists; use -f to overwrite it, or --skip-existing");
    return 0;
}

static bool is_made_already(const struct task *task)
{
    return task->output && task->batch->skip_existing && file_exists(task->output);
}

/* A further output, which start_task() has not checked, must be no other task's. */
static int check_further_output(struct task *task, const char *path)
{
    task->has_lost_race = is_made_already(task);
    if (task->has_lost_race ||
        claims_add(&task->state->inputs->claims, path, task->input, false) != 0)
        return -1;
    return check_output(task, path);
}

struct output *task_open_output(struct task *task, const char *path)
{
    const struct batch *batch = task->batch;
    assert(task->output_count < MOST_TASK_OUTPUTS);
    for (size_t i = 0; i < task->output_count; i++)
        if (task->outputs[i]->path && claims_check_distinct(path, task->outputs[i]->path) != 0)
            return NULL;
    if (path != task->output && check_further_output(task, path) != 0)
        return NULL;
    const unsigned flags = task->output_flags | (batch->force ? OUTPUT_REPLACE : 0) |
                           (task->state->inputs->has_read_only_folder ? OUTPUT_MIRRORED : 0);
    if (batch->output_folder && folders_make(path) != 0)
        return NULL;
    struct stat input;
    const bool has_model = batch->keeps_mode_and_time && strcmp(task->input, "-") != 0 &&
                           stat(task->input, &input) == 0 && S_ISREG(input.st_mode);
    struct output *output = output_open(path, flags, has_model ? &input : NULL);
    if (output)
        task->outputs[task->output_count++] = output;
    return output;
}

void task_turn_to(struct task *task)
{
    report_scope = &task->scope;
}

static enum outcome skip(struct task *task)
{
    if (task->batch->check_existing && task->batch->check_existing(task) != 0)
        return FAILED;
    explain(task->name, "skipped: %s exists", task->output);
    return SKIPPED;
}

/* Returns DONE if the task is to be processed, and otherwise its outcome. */
static enum outcome start_task(struct task *task, struct batch_state *state,
                               struct context *context, const struct task_attempt *attempt)
{
    const struct batch *batch = state->batch;
    const struct input *input = attempt->input;
    *task = (struct task){ .batch = batch,
                           .input = input->path,
                           .partner = input->partner,
                           .name = strcmp(input->path, "-") == 0 ? "standard input" : input->path,
                           .output = input->output,
                           .is_from_folder = input->is_from_folder,
                           .output_flags = batch->output_flags,
                           .bytes_in = input->bytes,
                           .stats = json_object(),
                           .state = state,
                           .context = context,
                           .scope.stream = attempt->messages };
    task_turn_to(task);
    if (input->has_failed)
        return FAILED;
    if (is_made_already(task))
        return skip(task);
    return task->output && check_output(task, task->output) != 0 ? FAILED : DONE;
}

static int process(struct task *const *tasks, size_t count)
{
    const struct batch *batch = tasks[0]->batch;
    task_turn_to(tasks[0]);
    if (batch->destination == TO_NOWHERE && !batch->prints_nothing)
        progress_clear(); /* the tool is about to print, perhaps on the same terminal */
    return count > 1 ? batch->process_together(tasks, count) : batch->tool->process(tasks[0]);
}

/* `status` is that of the task's output_set. */
static enum outcome finish_task(struct task *task, int status)
{
    task_turn_to(task);
    const bool is_done = status == 0;
    for (size_t i = 0; i < task->output_count; i++) {
        task->bytes_out += is_done ? task->outputs[i]->file.bytes : 0;
        output_close(task->outputs[i]);
    }
    if ((status == OUTPUT_TAKEN || task->has_lost_race) && is_made_already(task))
        return skip(task);
    if (status == OUTPUT_TAKEN)
        output_fail_taken(task->output);
    if (is_done && task->output)
        explain(task->name, "wrote %s", task->output);
    return is_done ? DONE : FAILED;
}

/* A clock that stands still during start-up. */
static double working_seconds(const struct batch_state *state)
{
    return seconds_now() - state->devices.open_seconds - program_build_seconds();
}

void tasks_run(struct batch_state *state, struct context *context, struct task_attempt *attempts,
               size_t count)
{
    static const char *const outcome_names[] = { "done", "skipped", "failed" };
    struct task tasks[MOST_TASKS_TOGETHER], *started[MOST_TASKS_TOGETHER];
    size_t started_count = 0;
    if (context->pool)
        pool_reset_statistics(context->pool);
    const double start = working_seconds(state);
    for (size_t i = 0; i < count; i++)
        if ((attempts[i].outcome = start_task(&tasks[i], state, context, &attempts[i])) == DONE)
            started[started_count++] = &tasks[i];
    const bool are_processed = started_count > 0 && process(started, started_count) == 0;
    struct output_set sets[MOST_TASKS_TOGETHER];
    for (size_t i = 0; i < started_count; i++)
        sets[i] = (struct output_set){ started[i]->outputs, started[i]->output_count,
                                       &started[i]->scope, are_processed ? 0 : -1 };
    output_commit_sets(sets, started_count);
    for (size_t i = 0; i < started_count; i++)
        attempts[started[i] - tasks].outcome = finish_task(started[i], sets[i].status);
    report_scope = NULL;
    const double seconds = working_seconds(state) - start;
    for (size_t i = 0; i < count; i++) {
        attempts[i].tallies = tasks[i].tallies;
        const bool has_share = count == 1 || attempts[i].outcome == DONE;
        if (state->batch->stats)
            stats_print(attempts[i].messages, &tasks[i], context->pool,
                        outcome_names[attempts[i].outcome], MAX(seconds, 0),
                        has_share / (double)MAX(started_count, 1));
        json_decref(tasks[i].stats);
    }
}
