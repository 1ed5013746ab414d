/* batch.c: the loop that takes a tool through its inputs.
 *
 * A large input has every device and all the memory to itself, and its jobs overlap. A small one is
 * a single job, so a run of small ones is spread over several desks instead. Their messages are
 * held back and shown in the order of the inputs. One that fails there may only have lacked memory,
 * so it is tried again alone, and that attempt counts. */
#include "batch.h"

#include "parallel.h"
#include "progress.h"
#include "task.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_DESKS = 16,
    DESK_MEMORY = 96 << 20, /* at least */
    SMALL_SHARE = 8, /* a small input's file takes at most this fraction of a desk's memory */
    SHORTEST_RUN = 4 /* of small inputs that is worth new buffers */
};

struct entry {
    const struct input *input;
    bool was_tried, has_ended; /* at one of several desks */
    enum outcome outcome;
    char *messages;
};

struct loop {
    struct workshop workshop;
    struct desk main_desk, desks[MOST_DESKS];
    int desk_count;
    struct entry *entries;
    size_t count;
    size_t next_shown, next_taken;
    bool is_halted; /* no desk takes another input */
    bool has_failed;
    pthread_mutex_t lock;
};

/* An input's share of the progress bar. */
static double weight_of(const struct input *input)
{
    return (double)input->bytes + 1;
}

static void conclude(struct loop *loop, enum outcome outcome)
{
    progress_end_input(outcome == DONE);
    loop->has_failed |= outcome == FAILED;
    loop->next_shown++;
}

static void show_ended(struct loop *loop)
{
    while (loop->next_shown < loop->count && loop->entries[loop->next_shown].has_ended) {
        struct entry *entry = &loop->entries[loop->next_shown];
        progress_next_input(weight_of(entry->input));
        if (*entry->messages) {
            progress_clear();
            fputs(entry->messages, stderr);
        }
        free(entry->messages);
        conclude(loop, entry->outcome);
    }
}

static void run_alone(struct loop *loop)
{
    const struct input *input = loop->entries[loop->next_shown].input;
    for (int i = 0; i < loop->desk_count; i++)
        desk_clear(&loop->desks[i]);
    progress_next_input(weight_of(input));
    conclude(loop, task_run(&loop->main_desk, input, stderr));
}

/* A pipe cannot be read twice, and a stream takes its outputs in order. */
static bool suits_a_desk(const struct loop *loop, size_t index)
{
    if (index >= loop->count || loop->entries[index].was_tried)
        return false;
    const struct input *input = loop->entries[index].input;
    return input->bytes > 0 && input->bytes <= loop->desks->memory / SMALL_SHARE &&
           strcmp(input->path, "-") != 0 && input->output && !output_is_stream(input->output);
}

static void try_at_desk(struct loop *loop, struct desk *desk, struct entry *entry)
{
    size_t size;
    char *text = NULL;
    FILE *messages = open_memstream(&text, &size);
    const enum outcome outcome = messages ? task_run(desk, entry->input, messages) : FAILED;
    const bool has_text = messages && fclose(messages) == 0 && text;
    pthread_mutex_lock(&loop->lock);
    entry->has_ended = has_text && (outcome != FAILED || workshop_has_failed(&loop->workshop));
    entry->outcome = outcome;
    entry->messages = text;
    if (!entry->has_ended)
        free(text);
    loop->is_halted |= outcome == FAILED || !has_text;
    show_ended(loop);
    pthread_mutex_unlock(&loop->lock);
}

static int work_at_desk(void *context, size_t index)
{
    struct loop *loop = context;
    for (;;) {
        pthread_mutex_lock(&loop->lock);
        struct entry *entry = NULL;
        if (!loop->is_halted && suits_a_desk(loop, loop->next_taken)) {
            entry = &loop->entries[loop->next_taken++];
            entry->was_tried = true;
        }
        pthread_mutex_unlock(&loop->lock);
        if (!entry)
            return 0;
        try_at_desk(loop, &loop->desks[index], entry);
    }
}

/* Devices of a slower kind get no desk: a small file would cost them more than they save. */
static void run_side_by_side(struct loop *loop)
{
    struct device *const *devices = loop->workshop.devices;
    int ways = 1;
    while (ways < loop->workshop.device_count && devices[ways]->kind == devices[0]->kind)
        ways++;
    for (int i = 0; i < loop->desk_count; i++)
        loop->desks[i].only_device = devices[i % ways];
    desk_clear(&loop->main_desk);
    loop->next_taken = loop->next_shown;
    loop->is_halted = false;
    progress_follow_jobs(false);
    parallel_for((size_t)loop->desk_count, loop->desk_count, work_at_desk, loop);
    progress_follow_jobs(true);
}

/* The first input that needs the devices runs alone, and opens them. */
static bool starts_small_run(const struct loop *loop)
{
    bool is_small = loop->desk_count > 1 && loop->workshop.device_count > 0;
    for (size_t i = 0; i < SHORTEST_RUN && is_small; i++)
        is_small = suits_a_desk(loop, loop->next_shown + i);
    return is_small;
}

static void place_desks(struct loop *loop)
{
    const size_t memory = loop->workshop.batch->total_memory;
    loop->main_desk = (struct desk){ .workshop = &loop->workshop, .memory = memory };
    loop->desk_count =
        (int)MIN((size_t)MIN(processor_count() + 2, MOST_DESKS), memory / DESK_MEMORY);
    for (int i = 0; i < loop->desk_count; i++)
        loop->desks[i] =
            (struct desk){ .workshop = &loop->workshop, .memory = memory / loop->desk_count };
}

static void run_entries(struct loop *loop)
{
    while (loop->next_shown < loop->count && !workshop_has_failed(&loop->workshop) &&
           fflush(stdout) == 0) {
        if (starts_small_run(loop))
            run_side_by_side(loop);
        else
            run_alone(loop);
        show_ended(loop);
    }
    /* What is left behind a failed device may still have ended. */
    while (loop->next_shown < loop->count) {
        loop->next_shown++;
        show_ended(loop);
    }
    progress_clear();
}

static int run_tasks(const struct batch *batch, const struct inputs *inputs)
{
    struct loop loop = { .workshop = { .batch = batch, .inputs = inputs },
                         .entries = allocate(NULL, inputs->count, sizeof *loop.entries),
                         .lock = PTHREAD_MUTEX_INITIALIZER };
    if (!loop.entries)
        return EXIT_FAILURE;
    double weight = 0;
    for (size_t i = 0; i < inputs->count; i++)
        if (inputs->items[i].is_in_shard) {
            loop.entries[loop.count++].input = &inputs->items[i];
            weight += weight_of(&inputs->items[i]);
        }
    if (isatty(STDERR_FILENO) && !batch->quiet)
        progress_start(loop.count, weight);
    place_desks(&loop);
    run_entries(&loop);
    loop.has_failed |= workshop_has_failed(&loop.workshop);
    desk_clear(&loop.main_desk);
    for (int i = 0; i < loop.desk_count; i++)
        desk_clear(&loop.desks[i]);
    for (int i = 0; i < loop.workshop.device_count; i++)
        device_close(loop.workshop.devices[i]);
    free(loop.entries);
    return loop.has_failed ? EXIT_FAILURE : EXIT_SUCCESS;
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

int batch_run(const struct batch *batch, char **operands, int count)
{
    struct inputs inputs = { 0 };
    int status = EXIT_USAGE;
    if (inputs_gather(&inputs, batch, operands, count) == 0 && refuse_terminal(&inputs) == 0) {
        if (inputs.count == 0)
            warn_user(NULL, "found no input");
        status = make_output_folder(batch) == 0 ? run_tasks(batch, &inputs) : EXIT_FAILURE;
    }
    inputs_free(&inputs);
    return status;
}
