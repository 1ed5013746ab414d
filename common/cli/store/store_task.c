/* store_task.c: tasks whose input or output is an OME-Zarr store. */
#include "store_task.h"

#include "cli/batch.h"
#include "cli/image_task.h"
#include "image/zarr/contents.h"
#include "image/zarr/multiscale.h"

#include <dirent.h>
#include <string.h>
#include <unistd.h>

#define OME_XML "OME/METADATA.ome.xml"

static bool lies_in_input(const struct inputs *inputs, const char *path)
{
    char given[PATH_MAX], real[PATH_MAX];
    snprintf(given, sizeof given, "%s%s", *path == '/' ? "" : "./", path);
    while (!realpath(given, real)) {
        char *slash = strrchr(given, '/');
        if (!slash)
            return false;
        *slash = '\0';
    }
    struct stat folder;
    for (char *slash; (slash = strrchr(real, '/')); *slash = '\0')
        if (stat(real, &folder) == 0 && S_ISDIR(folder.st_mode) && inputs_include(inputs, &folder))
            return true;
    return false;
}

int store_task_check_place(const struct inputs *inputs, const char *path)
{
    return inputs->has_store && lies_in_input(inputs, path)
               ? fail(path, "is in an input store, which is never changed; choose another output")
               : 0;
}

bool store_task_is_obstructed(const struct task *task)
{
    struct stat file;
    return image_task_wants_store(task) && lstat(task->output, &file) == 0 &&
           !zarr_recognises(task->output);
}

int store_task_check_output(const struct task *task, const char *path)
{
    const struct inputs *inputs = task->state->inputs;
    const bool is_stream = output_is_stream(path);
    if (!is_stream && store_task_check_place(inputs, path) != 0)
        return -1;
    if (!image_task_wants_store(task))
        return 0;
    struct stat file;
    if (is_stream)
        return fail(task->name, "a store is a folder; name it with -o, or give -O DIR");
    if (lstat(path, &file) != 0)
        return 1;
    if (store_task_is_obstructed(task))
        return fail(path, "exists and is not a Zarr store; remove it, or choose another output");
    if (!task->batch->force)
        return fail(path, "already exists; use -f to overwrite it, or --skip-existing");
    if (inputs_lie_in(inputs, path))
        return fail(path, "holds an input, which is never overwritten; choose another output");
    return 1;
}

const char *store_task_open_output(struct task *task)
{
    if (task->image_folder)
        return task->image_folder;
    task->output_flags |= OUTPUT_FOLDER;
    const struct output *output = task_open_output(task, task->output);
    return output ? output->staging.hidden_path : NULL;
}

/* For a while, the task stands for one image. `to` may be NULL. */
static int process_image(struct task *task, const char *image, const char *to)
{
    const char *store = task->input;
    char *input = allocate_text("%s%s%s", store, *image ? "/" : "", image);
    char *folder = to ? allocate_text("%s/%s/", to, image) : NULL;
    int status = -1;
    if (input && (!to || (folder && folders_make(folder) == 0))) {
        task->input = task->name = input;
        task->image_folder = folder;
        status = task->batch->tool->process(task);
        task->input = task->name = store;
        task->image_folder = NULL;
    }
    free(input);
    free(folder);
    return status;
}

/* Returns 1 if the image has kept its size and type, 0, or -1. */
static int keeps_shape(const struct zarr_store *from, const struct zarr_store *to,
                       const char *folder)
{
    struct zarr_image a = { 0 }, b = { 0 };
    const int result = zarr_image_load(from, folder, &a) || zarr_image_load(to, folder, &b)
                           ? -1
                           : memcmp(a.array.shape, b.array.shape, sizeof a.array.shape) == 0 &&
                                 zarr_array_type(&a.array) == zarr_array_type(&b.array);
    zarr_image_free(&a);
    zarr_image_free(&b);
    return result;
}

/* The converter's description of the images, while it is true of them. */
static int copy_ome_xml(const struct zarr_store *from, const struct zarr_store *to,
                        const struct zarr_list *images)
{
    struct file source = { .name = from->owner->name };
    int status = zarr_open_file(from, OME_XML, &source.fd, &source.bytes);
    if (status <= 0)
        return status;
    for (size_t i = 0; i < images->count && status > 0; i++)
        status = keeps_shape(from, to, images->paths[i]);
    if (status == 0)
        warn_user(source.name, OME_XML " gives the input's sizes and types, and is left out");
    uint8_t part[1 << 16];
    for (uint64_t done = 0, size; status > 0 && done < source.bytes; done += size) {
        size = MIN(source.bytes - done, sizeof part);
        if (file_read_at(&source, part, size, done) != 0 ||
            zarr_write_file(to, OME_XML, done == 0, part, size, done) != 0)
            status = -1;
    }
    close(source.fd);
    return MIN(status, 0);
}

static int process_into_store(struct task *task, const struct zarr_store *from,
                              const struct zarr_list *images)
{
    struct file owner = { .fd = -1, .name = task->output };
    struct zarr_store to;
    const char *folder = store_task_open_output(task);
    if (!folder || zarr_store_open(&to, &owner, folder) != 0 ||
        zarr_copy_group(from, &to, "") < 0 || zarr_copy_group(from, &to, "OME") < 0)
        return -1;
    for (size_t i = 0; i < images->count; i++)
        if (zarr_add_groups_above(from, &to, images->paths[i]) != 0 ||
            process_image(task, images->paths[i], folder) != 0)
            return -1;
    return copy_ome_xml(from, &to, images);
}

/* Names the members of a group that the output lacks. `to` is NULL for a file, of which only the
 * labels count. Returns whether there were any. */
static bool warn_of_left_out(const struct zarr_store *from, const char *to, const char *group)
{
    char path[PATH_MAX];
    DIR *folder = zarr_join(from, path, from->root, group) == 0 ? opendir(path) : NULL;
    bool has_warned = false;
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        const char *name = entry->d_name;
        char *made = to ? allocate_text("%s/%s/%s", to, group, name) : NULL;
        if (made ? *name != '.' && access(made, F_OK) != 0 : strcmp(name, "labels") == 0) {
            warn_user(from->owner->name, "%s%s%s is left out; %s", group, *group ? "/" : "", name,
                      to ? "copy it if it still applies" : "write a store to keep it");
            has_warned = true;
        }
        free(made);
    }
    if (folder)
        closedir(folder);
    return has_warned;
}

/* The images of a plate tend to be alike, so one of them stands for the rest. */
static void report_losses(const struct task *task, const struct zarr_store *from,
                          const struct zarr_list *images)
{
    const char *to = image_task_wants_store(task) ? task->outputs[0]->staging.hidden_path : NULL;
    if (*images->paths[0])
        warn_of_left_out(from, to, "");
    for (size_t i = 0; i < images->count && !warn_of_left_out(from, to, images->paths[i]);)
        i++;
}

int store_task_process(struct task *task)
{
    struct file owner = { .fd = -1, .name = task->name };
    struct zarr_store store;
    struct zarr_list images = { 0 };
    int status =
        zarr_store_open(&store, &owner, task->input) ? -1 : zarr_list_images(&store, &images);
    if (status == 0 && task->output && image_task_wants_store(task) && *images.paths[0])
        status = process_into_store(task, &store, &images);
    else if (status == 0 && task->output && images.count > 1)
        status = fail(
            task->name,
            "holds %zu images, and a file takes one; write a store, or name an image such as %s/%s",
            images.count, task->input, images.paths[0]);
    else
        for (size_t i = 0; i < images.count && status == 0; i++)
            status = process_image(task, images.paths[i], NULL);
    if (status == 0 && task->output)
        report_losses(task, &store, &images);
    if (task->batch->stats)
        task->bytes_in = folder_bytes(task->input);
    json_object_set_new(task->stats, "images", json_integer((json_int_t)images.count));
    zarr_list_free(&images);
    return status;
}
