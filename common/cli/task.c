/* task.c: the steps for one input: check its output, process it, commit and report. */
#include "batch.h"

#include "opencl/program.h"
#include "progress.h"
#include "stats.h"
#include "store/store_task.h"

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
    const int is_store =
        task->batch->tool->files->takes_stores ? store_task_check_output(task, path) : 0;
    if (is_store != 0)
        return MIN(is_store, 0);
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

/* A folder that is no store, such as an empty one, is not a finished output. */
static bool is_made_already(const struct task *task)
{
    return task->output && task->batch->skip_existing && file_exists(task->output) &&
           !(task->batch->tool->files->takes_stores && store_task_is_obstructed(task));
}

/* Only the folder of a product that is being replaced is taken for an old output. */
static int check_folder(const struct task *task, const char *path)
{
    struct stat folder;
    if (lstat(path, &folder) != 0)
        return 0;
    if (!S_ISDIR(folder.st_mode) || !task->batch->force || !file_exists(task->output))
        return fail(path, "is in the way of %s; remove it, or choose another output", task->output);
    if (inputs_lie_in(task->state->inputs, path))
        return fail(path, "holds an input, which is never overwritten; choose another output");
    return 0;
}

/* A further output, which task_start() has not checked, must be no other task's. */
static int check_further_output(struct task *task, const char *path, bool is_folder)
{
    task->has_lost_race = is_made_already(task);
    if (task->has_lost_race ||
        claims_add(&task->state->inputs->claims, path, task->input, false) != 0)
        return -1;
    return is_folder ? check_folder(task, path) : check_output(task, path);
}

/* task->output goes first in the list, and so is named last. */
static struct output *open_output(struct task *task, const char *path, unsigned flags)
{
    const struct batch *batch = task->batch;
    assert(task->output_count < MOST_TASK_OUTPUTS);
    for (size_t i = 0; i < task->output_count; i++)
        if (task->outputs[i]->path && claims_check_distinct(path, task->outputs[i]->path) != 0)
            return NULL;
    if (path != task->output && check_further_output(task, path, flags & OUTPUT_FOLDER) != 0)
        return NULL;
    flags |= (batch->force ? OUTPUT_REPLACE : 0) |
             (task->state->inputs->has_read_only_folder ? OUTPUT_MIRRORED : 0);
    if (batch->output_folder && folders_make(path) != 0)
        return NULL;
    struct stat input;
    const bool has_model = batch->keeps_mode_and_time && strcmp(task->input, "-") != 0 &&
                           stat(task->input, &input) == 0 && S_ISREG(input.st_mode);
    struct output *output = output_open(path, flags, has_model ? &input : NULL);
    if (!output)
        return NULL;
    const size_t place = task->output && strcmp(path, task->output) == 0 ? 0 : task->output_count;
    task->outputs[task->output_count++] = task->outputs[place];
    return task->outputs[place] = output;
}

struct output *task_open_output(struct task *task, const char *path)
{
    return open_output(task, path, task->output_flags);
}

struct file *task_open_beside(void *task, const char *path, bool is_folder)
{
    struct output *output = open_output(task, path, is_folder ? OUTPUT_FOLDER : 0);
    return output ? &output->file : NULL;
}

int task_retire(struct task *task, const char *output, const char *path)
{
    if ((task->has_lost_race = is_made_already(task)))
        return -1;
    if (!task->batch->force)
        return fail(path, "is left from an older file, and would apply to the new one; remove it, "
                          "or use -f");
    size_t owner = 0;
    while (task->outputs[owner]->path != output)
        owner++;
    return check_output(task, path) == 0 ? output_retire(task->outputs[owner], path) : -1;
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

void task_init(struct task *task, struct batch_state *state, struct context *context,
               const struct input *input, FILE *messages)
{
    const struct batch *batch = state->batch;
    *task = (struct task){ .batch = batch,
                           .input = input->path,
                           .partner = input->partner,
                           .name = strcmp(input->path, "-") == 0 ? "standard input" : input->path,
                           .output = input->output,
                           .is_store = input->is_store,
                           .is_from_folder = input->is_from_folder,
                           .output_flags = batch->output_flags,
                           .bytes_in = input->bytes,
                           .stats = json_object(),
                           .state = state,
                           .context = context,
                           .scope.stream = messages };
}

enum outcome task_start(struct task *task, const struct input *input)
{
    task_turn_to(task);
    if (input->has_failed)
        return FAILED;
    if (is_made_already(task))
        return skip(task);
    return task->output && check_output(task, task->output) != 0 ? FAILED : DONE;
}

int tasks_process(struct task *const *tasks, size_t count)
{
    const struct batch *batch = tasks[0]->batch;
    task_turn_to(tasks[0]);
    if (batch->destination == TO_NOWHERE && !batch->prints_nothing)
        progress_clear(); /* the tool is about to print, perhaps on the same terminal */
    if (tasks[0]->is_store)
        return store_task_process(tasks[0]);
    return count > 1 ? batch->process_together(tasks, count) : batch->tool->process(tasks[0]);
}

enum outcome task_finish(struct task *task, int status)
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

void task_print_stats(const struct task *task, FILE *stream, enum outcome outcome, double seconds,
                      double share)
{
    static const char *const outcome_names[] = { "done", "skipped", "failed" };
    stats_print(stream, task, task->context->pool, outcome_names[outcome], MAX(seconds, 0), share);
}

double task_clock(const struct batch_state *state)
{
    return seconds_now() - state->devices.open_seconds - program_build_seconds();
}

double task_start_clock(const struct batch_state *state, const struct context *context)
{
    if (context->pool)
        pool_reset_statistics(context->pool);
    return task_clock(state);
}

void tasks_run(struct batch_state *state, struct context *context, struct task_attempt *attempts,
               size_t count)
{
    struct task tasks[MOST_TASKS_TOGETHER], *started[MOST_TASKS_TOGETHER];
    size_t started_count = 0;
    const double start = task_start_clock(state, context);
    for (size_t i = 0; i < count; i++) {
        task_init(&tasks[i], state, context, attempts[i].input, attempts[i].messages);
        if ((attempts[i].outcome = task_start(&tasks[i], attempts[i].input)) == DONE)
            started[started_count++] = &tasks[i];
    }
    const bool are_processed = started_count > 0 && tasks_process(started, started_count) == 0;
    struct output_set sets[MOST_TASKS_TOGETHER];
    for (size_t i = 0; i < started_count; i++)
        sets[i] = (struct output_set){ started[i]->outputs, started[i]->output_count,
                                       &started[i]->scope, are_processed ? 0 : -1 };
    output_commit_sets(sets, started_count);
    for (size_t i = 0; i < started_count; i++)
        attempts[started[i] - tasks].outcome = task_finish(started[i], sets[i].status);
    report_scope = NULL;
    const double seconds = task_clock(state) - start;
    for (size_t i = 0; i < count; i++) {
        attempts[i].tallies = tasks[i].tallies;
        const bool has_share = count == 1 || attempts[i].outcome == DONE;
        if (state->batch->stats &&
            !(attempts[i].outcome == FAILED && batch_will_repeat(state, attempts[i].input)))
            task_print_stats(&tasks[i], attempts[i].messages, attempts[i].outcome, seconds,
                             has_share / (double)MAX(started_count, 1));
        json_decref(tasks[i].stats);
    }
}
