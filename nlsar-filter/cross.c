/* cross.c: --cross, which gives each input the file of its other polarisation. */
#include "cross.h"

#include "nlsar-filter/core/labels.h"

#include <limits.h>
#include <string.h>

static struct inputs partners; /* in the order of their paths */

static int compare_inputs(const void *a, const void *b)
{
    return strverscmp(((const struct input *)a)->path, ((const struct input *)b)->path);
}

static int compare_pointers(const void *a, const void *b)
{
    return compare_inputs(*(struct input *const *)a, *(struct input *const *)b);
}

static int date_in_name(const char *path)
{
    return nlsar_label_parse(basename(path), strlen(basename(path))).date;
}

static int give_partner(struct input *input, const char *path)
{
    struct stat own, other;
    const int date = date_in_name(input->path), other_date = date_in_name(path);
    if (input->partner)
        return fail(input->path, "its line in the list names a second image; leave out --cross");
    if (date && other_date && date != other_date)
        return fail(path, "would go with %s, which is of another date; give --cross the same dates",
                    input->path);
    if (stat(input->path, &own) == 0 && stat(path, &other) == 0 && own.st_dev == other.st_dev &&
        own.st_ino == other.st_ino)
        return fail(path, "is the input itself; give --cross the other polarisation");
    return (input->partner = allocate_text("%s", path)) ? 0 : -1;
}

static int match(struct inputs *inputs, const char *path)
{
    if (partners.count != inputs->count)
        return fail(path, "has %zu images for %zu inputs; give --cross one for each",
                    partners.count, inputs->count);
    struct input **sorted = allocate(NULL, inputs->count, sizeof(struct input *));
    if (!sorted)
        return -1;
    for (size_t i = 0; i < inputs->count; i++)
        sorted[i] = &inputs->items[i];
    qsort(sorted, inputs->count, sizeof(struct input *), compare_pointers);
    qsort(partners.items, partners.count, sizeof *partners.items, compare_inputs);
    int status = 0;
    for (size_t i = 0; i < inputs->count && status == 0; i++)
        status = give_partner(sorted[i], partners.items[i].path);
    free(sorted);
    return status;
}

/* A folder's files often have the inputs' names, so their outputs go below its own name. */
static char *output_folder_for(const char *path, const char *folder)
{
    char real[PATH_MAX];
    struct stat file;
    if (stat(path, &file) != 0 || !S_ISDIR(file.st_mode))
        return allocate_text("%s", folder);
    char *named = allocate_text("%s", path);
    for (size_t end = named ? strlen(named) : 0; end > 1 && named[end - 1] == '/';)
        named[--end] = '\0';
    const bool has_name = named && strspn(basename(named), ".") < strlen(basename(named));
    char *below = named ? allocate_text("%s/%s", folder,
                                        basename(has_name || !realpath(path, real) ? named : real))
                        : NULL;
    free(named);
    return below;
}

/* They are gathered with the inputs, so that no output takes the place of any of them. */
int nlsar_cross_gather(struct inputs *inputs, const struct batch *batch, char **operands, int count,
                       const char *path, bool has_outputs)
{
    if (inputs_gather(inputs, batch, operands, count))
        return -1;
    const size_t own = inputs->count;
    has_outputs &= batch->output_folder != NULL;
    char *operand = allocate_text("%s", path),
         *folder = has_outputs ? output_folder_for(path, batch->output_folder) : NULL;
    const struct batch other = { .tool = batch->tool,
                                 .output_folder = folder,
                                 .force = batch->force,
                                 .shard.count = 1,
                                 .destination = folder ? batch->destination : TO_NOWHERE };
    const bool failed =
        !operand || (has_outputs && !folder) || inputs_gather(inputs, &other, &operand, 1) ||
        !(partners.items = allocate(NULL, inputs->count - own, sizeof *partners.items));
    free(operand);
    free(folder);
    if (failed)
        return -1;
    partners.count = inputs->count - own;
    for (size_t i = 0; i < partners.count; i++)
        partners.items[i] = inputs->items[own + i];
    inputs->count = own;
    return own > 0 ? match(inputs, path) : 0;
}

void nlsar_cross_forget(void)
{
    inputs_free(&partners);
}

static const struct input *partner_of(const struct task *task)
{
    const struct input key = { .path = (char *)task->partner };
    return bsearch(&key, partners.items, partners.count, sizeof key, compare_inputs);
}

int nlsar_cross_open(struct nlsar_cross *cross, struct task *task)
{
    struct task_series *series = &cross->series;
    const size_t count = task->series ? task->series->count : 1;
    if (!(series->paths = allocate(task->name, count, sizeof *series->paths)) ||
        !(series->files = allocate(task->name, count, sizeof *series->files)))
        return -1;
    task_init(&cross->task, task->state, task->context, partner_of(task), task->scope.stream);
    cross->task.series = series;
    enum outcome outcome = DONE;
    for (; series->count < count && outcome != FAILED; series->count++) {
        struct series_file *file = &series->files[series->count];
        const struct input *input =
            partner_of(task->series ? &task->series->files[series->count].task : task);
        series->paths[series->count] = input->path;
        task_init(&file->task, task->state, task->context, input, task->scope.stream);
        outcome = task_start(&file->task, input);
        file->is_wanted = outcome == DONE;
    }
    task_turn_to(task);
    return outcome == FAILED ? -1 : 0;
}

void nlsar_cross_close(struct nlsar_cross *cross)
{
    for (size_t i = 0; i < cross->series.count; i++)
        json_decref(cross->series.files[i].task.stats);
    json_decref(cross->task.stats);
    free(cross->series.files);
    free(cross->series.paths);
}
