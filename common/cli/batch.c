/* batch.c: the loop that takes a tool through its inputs.
 *
 * A large input has every device and all the memory to itself, and its jobs overlap. A small one is
 * a single job, so consecutive small ones are processed side by side, each in a thread whose
 * context has one worker and a share of the memory. Their messages are held back and shown in the
 * order of the inputs. One that fails may only have lacked memory, so it is tried again alone, and
 * that attempt counts.
 *
 * A GPU's driver takes one call at a time, and the calls of a job can cost more than a tiny input's
 * work. So a tool whose jobs can span inputs is given several tiny ones at once. */
#include "batch.h"

#include "base/parallel.h"
#include "opencl/device_choice.h"
#include "progress.h"
#include "series/series.h"
#include "store/store_task.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    FEWEST_CONTEXTS = 3,
    MOST_CONTEXTS = 32,
    LEAST_CONTEXT_MEMORY = 56 << 20,
    /* A context's memory is this many times its input's size, so that the input is seldom split. A
     * CPU's share includes the kernels' scratch. */
    GPU_MEMORY_FACTOR = 8,
    CPU_MEMORY_FACTOR = 32,
    /* An input may hold five descriptors. The rest are for the runtime: pocl aborts if it cannot
     * open a kernel's file. */
    DESCRIPTORS_PER_INPUT = 8,
    FEWEST_SMALL_INPUTS = 4 /* in a row, to be worth the new contexts' buffers */
};

struct entry {
    const struct input *input;
    bool was_tried, has_ended; /* side by side with others */
    bool is_repeated;          /* on the next device */
    enum outcome outcome;
    unsigned tallies;
    char *messages;
};

struct loop {
    struct batch_state state;
    struct context whole_context;           /* for an input that runs alone */
    struct context contexts[MOST_CONTEXTS]; /* for inputs side by side */
    int context_count;
    long most_open_inputs;
    struct entry *entries;
    size_t count;
    size_t next_shown, next_taken;
    bool is_halted; /* no context takes another input */
    struct batch_summary summary;
    pthread_mutex_t lock;
};

/* An input's share of the progress bar. */
static double weight_of(const struct input *input)
{
    double weight = 0;
    for (size_t i = 0; i <= input->followers; i++)
        weight += (double)input[i].bytes + 1;
    return weight;
}

static void count_outcome(struct loop *loop, enum outcome outcome, unsigned tallies)
{
    progress_end_input(outcome == DONE);
    loop->summary.done += outcome == DONE;
    loop->summary.skipped += outcome == SKIPPED;
    for (int bit = 0; bit < MOST_TALLIES && outcome == DONE; bit++)
        loop->summary.tallies[bit] += tallies >> bit & 1;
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
        count_outcome(loop, entry->outcome, entry->tallies);
    }
}

static void release_contexts(struct loop *loop)
{
    while (loop->context_count > 0)
        context_release(&loop->contexts[--loop->context_count]);
}

static bool uses_pipe(const struct input *input)
{
    return (input->bytes == 0 && !input->is_from_folder && !input->is_store) ||
           strcmp(input->path, "-") == 0 || (input->output && input->goes_to_stream);
}

bool batch_will_repeat(const struct batch_state *state, const struct input *input)
{
    return devices_are_replaceable(&state->devices) && !uses_pipe(input);
}

static void run_alone(struct loop *loop)
{
    struct entry *entry = &loop->entries[loop->next_shown];
    struct task_attempt attempt = { entry->input, .messages = stderr };
    release_contexts(loop);
    if (!entry->is_repeated)
        progress_next_input(weight_of(attempt.input));
    if (attempt.input->followers > 0)
        series_run(&loop->state, &loop->whole_context, &attempt);
    else
        tasks_run(&loop->state, &loop->whole_context, &attempt, 1);
    entry->is_repeated =
        attempt.outcome == FAILED && batch_will_repeat(&loop->state, attempt.input);
    if (entry->is_repeated)
        return;
    if (attempt.outcome == FAILED && devices_are_replaceable(&loop->state.devices))
        fail(attempt.input->path,
             "%s cannot build the kernels, and a pipe cannot start again; give "
             "another --device",
             loop->state.devices.devices[0]->name);
    count_outcome(loop, attempt.outcome, attempt.tallies);
}

/* How many inputs like this one the memory and the descriptors allow side by side. None if it is a
 * pipe, which cannot be read twice, or goes to a stream, which takes its outputs in order, or
 * starts a series, which needs many descriptors, or is a store, whose size is not known. */
static int most_contexts_for(const struct loop *loop, size_t index)
{
    if (index >= loop->count || loop->entries[index].was_tried)
        return 0;
    const struct input *input = loop->entries[index].input;
    if (uses_pipe(input) || input->followers > 0 || input->is_store ||
        (!input->output && !loop->state.batch->prints_nothing))
        return 0;
    const uint64_t factor =
        loop->state.devices.devices[0]->shares_host_memory ? CPU_MEMORY_FACTOR : GPU_MEMORY_FACTOR;
    const uint64_t memory = MAX(factor * input->bytes, LEAST_CONTEXT_MEMORY);
    return (int)MIN((long)MIN(loop->whole_context.memory / memory, MOST_CONTEXTS),
                    loop->most_open_inputs);
}

static void try_in_context(struct loop *loop, struct context *context, struct entry *entries,
                           size_t count)
{
    struct task_attempt attempts[MOST_TASKS_TOGETHER];
    size_t sizes[MOST_TASKS_TOGETHER];
    bool has_streams = true;
    for (size_t i = 0; i < count; i++) {
        attempts[i] = (struct task_attempt){ entries[i].input,
                                             open_memstream(&entries[i].messages, &sizes[i]),
                                             .outcome = FAILED };
        has_streams &= attempts[i].messages != NULL;
    }
    if (has_streams)
        tasks_run(&loop->state, context, attempts, count);
    pthread_mutex_lock(&loop->lock);
    for (size_t i = 0; i < count; i++) {
        struct entry *entry = &entries[i];
        FILE *messages = attempts[i].messages;
        const bool has_text = messages && fclose(messages) == 0 && entry->messages;
        entry->outcome = attempts[i].outcome;
        entry->tallies = attempts[i].tallies;
        const bool is_final = devices_have_failed(&loop->state.devices) &&
                              !devices_are_replaceable(&loop->state.devices);
        entry->has_ended = has_text && (entry->outcome != FAILED || is_final);
        if (!entry->has_ended)
            free(entry->messages);
        loop->is_halted |= entry->outcome == FAILED || !has_text;
    }
    show_ended(loop);
    pthread_mutex_unlock(&loop->lock);
}

/* Returns how many inputs, from loop->next_taken on, the context is to process. */
static size_t take_inputs(struct loop *loop, const struct context *context)
{
    const size_t most = loop->state.batch->process_together
                            ? MIN(MOST_TASKS_TOGETHER, loop->most_open_inputs / loop->context_count)
                            : 1;
    size_t count = 0;
    for (uint64_t bytes = 0; count < most && !loop->is_halted &&
                             most_contexts_for(loop, loop->next_taken) >= loop->context_count;
         count++) {
        bytes += loop->entries[loop->next_taken].input->bytes;
        if (count > 0 && CPU_MEMORY_FACTOR * bytes > context->memory)
            break;
        loop->entries[loop->next_taken++].was_tried = true;
    }
    return count;
}

static int work_side_by_side(void *data, size_t index)
{
    struct loop *loop = data;
    for (;;) {
        pthread_mutex_lock(&loop->lock);
        struct entry *first = &loop->entries[loop->next_taken];
        const size_t count = take_inputs(loop, &loop->contexts[index]);
        pthread_mutex_unlock(&loop->lock);
        if (count == 0)
            return 0;
        try_in_context(loop, &loop->contexts[index], first, count);
    }
}

static void run_side_by_side(struct loop *loop, int contexts)
{
    struct device_set *set = &loop->state.devices;
    context_release(&loop->whole_context);
    release_contexts(loop);
    for (; loop->context_count < contexts; loop->context_count++)
        loop->contexts[loop->context_count] =
            (struct context){ .devices = set,
                              .memory = loop->whole_context.memory / contexts,
                              .only_device = set->devices[loop->context_count % set->count] };
    loop->next_taken = loop->next_shown;
    loop->is_halted = false;
    processors_share_among(contexts);
    parallel_for((size_t)contexts, contexts, work_side_by_side, loop);
    processors_share_among(1);
}

/* The first input that needs the devices runs alone, and opens them. */
static int contexts_for_next_inputs(const struct loop *loop)
{
    /* These cover for contexts that wait for the disk, which takes longer over a group's syncs. */
    const int spare = loop->state.batch->process_together ? 4 : 2;
    int contexts = loop->state.devices.count > 0 ? processor_count() + spare : 0;
    for (size_t i = 0; i < FEWEST_SMALL_INPUTS && contexts > 0; i++) {
        const int allowed = most_contexts_for(loop, loop->next_shown + i);
        contexts = MIN(contexts, allowed);
    }
    return contexts;
}

static void run_entries(struct loop *loop)
{
    while (loop->next_shown < loop->count && !devices_have_failed(&loop->state.devices) &&
           fflush(stdout) == 0) {
        const int contexts = contexts_for_next_inputs(loop);
        if (contexts >= FEWEST_CONTEXTS)
            run_side_by_side(loop, contexts);
        else
            run_alone(loop);
        if (loop->next_shown < loop->count && devices_are_replaceable(&loop->state.devices)) {
            context_release(&loop->whole_context);
            release_contexts(loop);
            devices_pass_over(&loop->state.devices);
        }
        show_ended(loop);
    }
    /* If a device failed, later inputs may have ended before it did. */
    while (loop->next_shown < loop->count) {
        loop->next_shown++;
        show_ended(loop);
    }
    progress_clear();
}

static int run_tasks(const struct batch *batch, struct inputs *inputs)
{
    struct loop loop = { .state = { .batch = batch,
                                    .inputs = inputs,
                                    .devices = { .open = devices_open,
                                                 .choice = batch->device_choice,
                                                 .fpga_binary = batch->fpga_binary } },
                         .most_open_inputs = sysconf(_SC_OPEN_MAX) / DESCRIPTORS_PER_INPUT,
                         .entries = allocate(NULL, inputs->count, sizeof *loop.entries),
                         .lock = PTHREAD_MUTEX_INITIALIZER };
    if (!loop.entries)
        return EXIT_FAILURE;
    double weight = 0;
    for (size_t i = 0; i < inputs->count; i += 1 + inputs->items[i].followers)
        if (inputs->items[i].is_in_shard) {
            loop.entries[loop.count++].input = &inputs->items[i];
            weight += weight_of(&inputs->items[i]);
        }
    report_before_messages(progress_clear);
    if (isatty(STDERR_FILENO) && !batch->quiet)
        progress_start(loop.count, weight);
    loop.whole_context = (struct context){ .devices = &loop.state.devices,
                                           .progress = progress_update,
                                           .memory = batch->total_memory };
    run_entries(&loop);
    /* This counts the inputs that were never reached too. */
    loop.summary.failed = loop.count - loop.summary.done - loop.summary.skipped;
    if (batch->tool->summarise)
        batch->tool->summarise(batch, &loop.summary);
    const bool has_failed = loop.summary.failed > 0 || devices_have_failed(&loop.state.devices);
    context_release(&loop.whole_context);
    release_contexts(&loop);
    devices_close(&loop.state.devices);
    free(loop.entries);
    return has_failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int refuse_terminal(const struct inputs *inputs)
{
    for (size_t i = 0; i < inputs->count; i++)
        if (inputs->items[i].output && strcmp(inputs->items[i].output, "-") == 0 &&
            isatty(STDOUT_FILENO))
            return fail(NULL, "standard output is a terminal; give -o FILE, or redirect it");
    return 0;
}

static int make_output_folders(const struct batch *batch, const struct inputs *inputs)
{
    if (!batch->output_folder)
        return 0;
    if (store_task_check_place(inputs, batch->output_folder) != 0)
        return -1;
    if (inputs->folder_count > 0)
        return folders_mirror(batch->output_folder, inputs->folders, inputs->folder_count);
    char *inside = allocate_text("%s/", batch->output_folder);
    const int status = inside ? folders_make(inside) : -1;
    free(inside);
    return status;
}

static int run_inputs(const struct batch *batch, struct inputs *inputs)
{
    if (inputs->count == 0) {
        fail(NULL, "found no input; check the folder or the list");
        return EXIT_FAILURE;
    }
    const int made = make_output_folders(batch, inputs);
    if (made < 0)
        return EXIT_FAILURE;
    const int status = run_tasks(batch, inputs);
    return made == 0 ? status : EXIT_FAILURE;
}

int batch_run(const struct batch *batch, char **operands, int count)
{
    struct inputs inputs = { 0 };
    int status = EXIT_USAGE;
    if ((batch->gather ? batch->gather : inputs_gather)(&inputs, batch, operands, count) == 0 &&
        refuse_terminal(&inputs) == 0 && (!batch->series || series_group(&inputs, batch) == 0))
        status = run_inputs(batch, &inputs);
    inputs_free(&inputs);
    return status;
}
