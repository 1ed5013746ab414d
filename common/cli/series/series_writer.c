/* series_writer.c: deals the rows of a series out to its files' own writers.
 *
 * A file whose rows are all in still has to be compressed to its end, synced and named. A thread of
 * its own does that, so that the device goes on. It takes all the files that have gathered in the
 * meantime, which then share the processors and their waits for the disk. */
#include "series.h"

#include "base/parallel.h"
#include "image/backend.h"
#include "image/file_series.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_IN_GROUP = 32,
    GROUP_MEMORY_SHARE = 32,
    DESCRIPTORS_PER_FILE = 16 /* two groups hold two for each, and leave most to the readers */
};

struct open_file {
    size_t index;
    struct page *pages;
    struct writer *writer;
    bool is_borrowed;
};

struct group {
    struct open_file files[MOST_IN_GROUP];
    size_t count, bytes;
};

struct series_writer {
    struct task *task;
    series_planner *planner;
    struct writer_plan plan;
    struct open_file current; /* takes the rows; it has no pages between two files */
    size_t most_in_group;
    pthread_t thread;
    bool has_thread;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    struct group waiting;
    bool is_ending, has_failed;
};

/* `status` is that of the file's output_set. */
static enum outcome close_file(struct series_writer *state, struct open_file *open, int status)
{
    struct series_file *file = &state->task->series->files[open->index];
    struct report_scope *scope = report_scope;
    writer_close(open->writer);
    if (open->is_borrowed)
        file_series_return(state->plan.source, open->index);
    free(open->pages);
    *open = (struct open_file){ .index = open->index };
    file->outcome = task_finish(&file->task, status);
    report_scope = scope;
    return file->outcome;
}

struct finishing {
    struct group *group;
    struct output_set sets[MOST_IN_GROUP];
};

static int finish_file(void *data, size_t i)
{
    struct finishing *finishing = data;
    finishing->sets[i].status = writer_finish(finishing->group->files[i].writer);
    return 0;
}

static bool commit_group(struct series_writer *state, struct group *group)
{
    struct finishing finishing = { .group = group };
    for (size_t i = 0; i < group->count; i++) {
        struct task *task = &state->task->series->files[group->files[i].index].task;
        finishing.sets[i] =
            (struct output_set){ task->outputs, task->output_count, &state->task->scope, 0 };
    }
    parallel_for(group->count, processor_count(), finish_file, &finishing);
    output_commit_sets(finishing.sets, group->count);
    bool is_done = true;
    for (size_t i = 0; i < group->count; i++)
        is_done &= close_file(state, &group->files[i], finishing.sets[i].status) != FAILED;
    return is_done;
}

static void *commit_groups(void *data)
{
    struct series_writer *state = data;
    task_turn_to(state->task);
    pthread_mutex_lock(&state->lock);
    while (state->waiting.count > 0 || !state->is_ending) {
        if (state->waiting.count == 0) {
            pthread_cond_wait(&state->changed, &state->lock);
            continue;
        }
        struct group group = state->waiting;
        state->waiting.count = state->waiting.bytes = 0;
        pthread_cond_broadcast(&state->changed);
        pthread_mutex_unlock(&state->lock);
        const bool is_done = commit_group(state, &group);
        pthread_mutex_lock(&state->lock);
        state->has_failed |= !is_done;
    }
    pthread_mutex_unlock(&state->lock);
    return NULL;
}

/* A file's rows may all still be in memory, waiting to be compressed. */
static int hand_over(struct series_writer *state)
{
    const struct writer_plan *plan = &state->current.writer->plan;
    struct group *waiting = &state->waiting;
    pthread_mutex_lock(&state->lock);
    waiting->bytes += plan->page_count * plan->pages->height * row_bytes(plan->pages);
    waiting->files[waiting->count++] = state->current;
    state->current = (struct open_file){ .index = state->current.index };
    pthread_cond_broadcast(&state->changed);
    while (waiting->count == state->most_in_group ||
           waiting->bytes > state->plan.memory / GROUP_MEMORY_SHARE)
        pthread_cond_wait(&state->changed, &state->lock);
    const int status = state->has_failed ? -1 : 0;
    pthread_mutex_unlock(&state->lock);
    return status;
}

/* An output's pages have the places that they have in its own input. */
static int open_file(struct series_writer *state, size_t page)
{
    struct open_file *open = &state->current;
    struct writer_plan plan = state->plan;
    while (file_series_first_page(plan.source, open->index + 1) <= page)
        open->index++;
    if (!(plan.source = file_series_borrow(plan.source, open->index)))
        return -1;
    const struct image_info *info = reader_info(plan.source);
    open->is_borrowed = true;
    if (!(open->pages = allocate(info->name, info->page_count, sizeof *open->pages)))
        return -1;
    for (size_t i = 0; i < info->page_count; i++) {
        open->pages[i] = plan.pages[page + i];
        open->pages[i].series = info->pages[i].series;
        open->pages[i].z = info->pages[i].z;
        open->pages[i].t = info->pages[i].t;
    }
    plan.pages = open->pages;
    plan.open = NULL;
    if (state->planner(&state->task->series->files[open->index].task, &plan) != 0)
        return -1;
    return (open->writer = writer_open(&plan)) ? 0 : -1;
}

static int append(struct writer *writer, uint8_t *samples, size_t rows)
{
    struct series_writer *state = writer->state;
    if (!state->current.writer && open_file(state, writer->page) != 0)
        return -1;
    struct writer *own = state->current.writer;
    if (writer_append(own, samples, (int)rows) != 0)
        return -1;
    return own->page == own->plan.page_count ? hand_over(state) : 0;
}

static int await_commits(struct series_writer *state)
{
    pthread_mutex_lock(&state->lock);
    state->is_ending = true;
    pthread_cond_broadcast(&state->changed);
    pthread_mutex_unlock(&state->lock);
    if (state->has_thread)
        pthread_join(state->thread, NULL);
    state->has_thread = false;
    return state->has_failed ? -1 : 0;
}

static int finish(struct writer *writer)
{
    return await_commits(writer->state);
}

static void close_files(void *data)
{
    struct series_writer *state = data;
    await_commits(state);
    if (state->current.is_borrowed)
        close_file(state, &state->current, -1);
    free(state);
}

struct writer *series_writer_open(struct task *task, const struct writer_plan *plan,
                                  series_planner *planner)
{
    static const struct writer_backend backend = { .append = append,
                                                   .finish = finish,
                                                   .close = close_files };
    struct writer *writer = writer_open_as(plan, &backend);
    struct series_writer *state = writer ? allocate(plan->name, 1, sizeof *state) : NULL;
    if (state) {
        const long allowed = sysconf(_SC_OPEN_MAX) / DESCRIPTORS_PER_FILE;
        *state = (struct series_writer){ .task = task,
                                         .planner = planner,
                                         .plan = *plan,
                                         .most_in_group = MAX(1, MIN(allowed, MOST_IN_GROUP)),
                                         .lock = PTHREAD_MUTEX_INITIALIZER,
                                         .changed = PTHREAD_COND_INITIALIZER };
        writer->state = state;
        const int error = pthread_create(&state->thread, NULL, commit_groups, state);
        state->has_thread = error == 0;
        if (state->has_thread)
            return writer;
        fail(plan->name, "cannot start a thread: %s", strerror(error));
    }
    writer_close(writer);
    return NULL;
}
