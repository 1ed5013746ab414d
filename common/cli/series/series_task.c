/* series_task.c: the steps for one series: check every output, process it as one, and report. */
#include "series.h"

#include "cli/stats.h"

#include <string.h>

static char *series_name(const struct input *first)
{
    const int folder = (int)(basename(first->path) - first->path);
    return first->is_from_folder
               ? allocate_text("%.*s", MAX(folder - 1, 1), first->path)
               : allocate_text("%s to %s", first->path, first[first->followers].path);
}

/* A file that is missing or fails would change its neighbours and the fit, so it fails them all.
 * Their messages share the series' scope, which shows only the first. */
static enum outcome start_files(struct task *whole, const struct task_attempt *attempt)
{
    const struct task_series *series = whole->series;
    const struct input *lost = NULL;
    size_t failed = 0, wanted = 0, refused = 0;
    for (size_t i = 0; i < series->count; i++) {
        struct series_file *file = &series->files[i];
        const struct input *input = attempt->input + i;
        series->paths[i] = input->path;
        task_init(&file->task, whole->state, whole->context, input, attempt->messages);
        file->task.scope.has_failed = failed > 0;
        file->outcome = task_start(&file->task, input);
        file->is_wanted = file->outcome == DONE;
        failed += file->outcome == FAILED;
        wanted += file->is_wanted;
        refused += input->has_failed;
        lost = !lost && input->has_failed ? input : lost;
        if (file->is_wanted)
            file->outcome = FAILED; /* until its output is there */
    }
    task_turn_to(whole);
    if (failed == 0)
        explain(whole->name, "a series of %zu files, from %s to %s", series->count,
                series->paths[0], series->paths[series->count - 1]);
    if (lost && refused < series->count)
        fail(whole->name, "the series is left undone, since it lacks %s", lost->path);
    return failed > 0 ? FAILED : wanted > 0 ? DONE : SKIPPED;
}

/* The files that were done share the time equally, and all have the tool's fields. */
static void print_stats(const struct task *whole, FILE *stream, double seconds)
{
    const struct task_series *series = whole->series;
    size_t done = 0;
    for (size_t i = 0; i < series->count; i++)
        done += series->files[i].outcome == DONE;
    for (struct series_file *file = series->files; file < series->files + series->count; file++) {
        json_object_set_new(file->task.stats, "series", stats_text(whole->name));
        if (file->outcome == DONE)
            json_object_update(file->task.stats, whole->stats);
        task_print_stats(&file->task, stream, file->outcome, seconds,
                         file->outcome == DONE ? 1 / (double)done : 0);
    }
}

void series_run(struct batch_state *state, struct context *context, struct task_attempt *attempt)
{
    const size_t count = attempt->input->followers + 1;
    struct task_series series = { count, allocate(NULL, count, sizeof *series.paths),
                                  allocate(NULL, count, sizeof *series.files) };
    char *name = series_name(attempt->input);
    attempt->outcome = FAILED;
    if (series.paths && series.files && name) {
        const double start = task_start_clock(state, context);
        struct task whole, *task = &whole;
        task_init(task, state, context, attempt->input, attempt->messages);
        whole.name = name;
        whole.series = &series;
        attempt->outcome = start_files(task, attempt);
        if (attempt->outcome == DONE && tasks_process(&task, 1) != 0)
            attempt->outcome = FAILED;
        for (size_t i = 0; i < count && !whole.output; i++)
            series.files[i].outcome = attempt->outcome;
        report_scope = NULL;
        attempt->tallies = whole.tallies;
        if (state->batch->stats && !batch_will_repeat(state, attempt->input))
            print_stats(task, attempt->messages, task_clock(state) - start);
        for (size_t i = 0; i < count; i++)
            json_decref(series.files[i].task.stats);
        json_decref(whole.stats);
    }
    free(name);
    free(series.files);
    free(series.paths);
}
