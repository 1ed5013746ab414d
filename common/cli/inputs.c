/* inputs.c: from operands, lists and folders to the pairs of input and output of one run.
 *
 * An input's relative path is its path below the folder that was walked, or else its bare name.
 * That path decides its shard and its place under -O. Every shard gathers every input, so that all
 * of them refuse a collision and none overwrites another's input. */
#include "inputs.h"

#include "base/util.h"
#include "image/dimap/dimap.h"
#include "image/gdal/dataset_name.h"
#include "image/product/safe.h"
#include "image/reader.h"
#include "image/zarr/store.h"

#include <libdeflate.h>

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <fts.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct identity {
    dev_t device;
    ino_t inode;
};

static int compare_identities(const void *left, const void *right)
{
    const struct identity *a = left, *b = right;
    if (a->device != b->device)
        return a->device < b->device ? -1 : 1;
    return (a->inode > b->inode) - (a->inode < b->inode);
}

bool inputs_include(const struct inputs *inputs, const struct stat *file)
{
    const struct identity identity = { file->st_dev, file->st_ino };
    return tfind(&identity, &inputs->protected_files, compare_identities) != NULL;
}

static int include(struct inputs *inputs, const struct stat *file)
{
    if (inputs_include(inputs, file))
        return 0;
    struct identity *identity = allocate(NULL, 1, sizeof *identity);
    if (!identity)
        return -1;
    *identity = (struct identity){ file->st_dev, file->st_ino };
    if (tsearch(identity, &inputs->protected_files, compare_identities))
        return 0;
    free(identity);
    return fail(NULL, "out of memory");
}

static int protect(struct inputs *inputs, const struct stat *file)
{
    return S_ISREG(file->st_mode) || S_ISBLK(file->st_mode) ? include(inputs, file) : 0;
}

static int stat_input(const char *path, struct stat *file)
{
    struct dataset_name parts;
    dataset_name_parse(&parts, path);
    return strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, file) : stat(parts.file, file);
}

/* The last part of a path. HDF5:"a/scene.h5"://swath/HH has the name scene_swath_HH.h5. */
static const char *bare_name(const char *path, char name[PATH_MAX])
{
    struct dataset_name parts;
    if (!dataset_name_parse(&parts, path))
        return basename(path);
    const char *file = basename(parts.file), *extension = file_extension(file),
               *inner = parts.inner + strspn(parts.inner, "/");
    const int stem = (int)(extension - file);
    snprintf(name, PATH_MAX, "%.*s%s%s%s", stem, file, *inner ? "_" : "", inner, extension);
    for (char *c = name; (c = strpbrk(c, "/:\""));)
        *c = '_';
    return name;
}

struct further_files {
    struct inputs *inputs;
    uint64_t bytes;
};

static int protect_further_file(void *context, const char *path)
{
    struct further_files *files = context;
    struct stat file;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return 0;
    files->bytes += (uint64_t)file.st_size;
    return include(files->inputs, &file);
}

/* The headers, bands and sources that an image is read from are inputs too. */
static int protect_further_files(struct inputs *inputs, const struct batch *batch, const char *path,
                                 uint64_t *bytes)
{
    struct further_files files = { inputs, 0 };
    const int status = batch->tool->files->takes_products
                           ? reader_list_files(path, protect_further_file, &files)
                           : 0;
    *bytes += files.bytes;
    return status;
}

static int protect_path(struct inputs *inputs, const struct batch *batch, const char *path)
{
    struct stat file;
    if (path && protect_further_files(inputs, batch, path, &(uint64_t){ 0 }) != 0)
        return -1;
    if (!path || stat_input(path, &file) != 0)
        return 0;
    if (!zarr_recognises(path))
        return protect(inputs, &file);
    inputs->has_store = true;
    return include(inputs, &file);
}

static bool is_in_shard(const struct batch *batch, const char *relative)
{
    return libdeflate_crc32(0, relative, strlen(relative)) % batch->shard.count ==
           batch->shard.index;
}

static struct input *append(struct inputs *inputs, const char *path, const char *relative,
                            bool is_ours)
{
    struct input *items = array_grown(inputs->items, inputs->count, sizeof *items);
    if (!items) {
        fail(NULL, "out of memory");
        return NULL;
    }
    inputs->items = items;
    struct input *input = &inputs->items[inputs->count++];
    *input = (struct input){ .path = allocate_text("%s", path),
                             .relative = allocate_text("%s", relative),
                             .is_in_shard = is_ours };
    return input->path && input->relative ? input : NULL;
}

static int add_failed(struct inputs *inputs, const char *path, const char *relative, bool is_ours)
{
    struct input *input = append(inputs, path, relative, is_ours);
    if (input)
        input->has_failed = true;
    return input ? 0 : -1;
}

int inputs_add_failed(struct inputs *inputs, const char *path)
{
    return add_failed(inputs, path, path, true);
}

static int add_unreadable(struct inputs *inputs, const struct batch *batch, const char *path,
                          const char *relative, int error)
{
    if (is_in_shard(batch, relative))
        fail(path, "cannot open: %s", strerror(error));
    return add_failed(inputs, path, relative, is_in_shard(batch, relative));
}

static char *drop_last_slashes(char *path)
{
    for (size_t end = strlen(path); end > 1 && path[end - 1] == '/'; end--)
        path[end - 1] = '\0';
    return path;
}

/* One that has lost its metadata is known by its name, so that it fails the run. */
static bool is_store(const struct batch *batch, const char *folder)
{
    return batch->tool->files->takes_stores &&
           (zarr_recognises(folder) || fnmatch("*.zarr", folder, FNM_CASEFOLD) == 0 ||
            fnmatch("*.zarr/", folder, FNM_CASEFOLD) == 0);
}

static char *output_for(const struct batch *batch, const char *path, const char *relative)
{
    const char *folder = batch->output_folder;
    if (folder) {
        const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
        char *mirrored = allocate_text("%s%s%s", folder, slash, relative);
        char *output = mirrored ? batch->tool->files->name_output(path, mirrored) : NULL;
        free(mirrored);
        return output;
    }
    if (!batch->output_file && batch->destination == TO_INPUT_FOLDER && strcmp(path, "-") != 0)
        return batch->tool->files->name_output(path, path);
    char *output = allocate_text("%s", batch->output_file ? batch->output_file : "-");
    if (output && (is_store(batch, path) || is_store(batch, output)))
        drop_last_slashes(output); /* which the shell's completion adds */
    return output;
}

static int add_file(struct inputs *inputs, const struct batch *batch, const char *path,
                    const char *relative, const struct stat *file)
{
    struct input *input = append(inputs, path, relative, is_in_shard(batch, relative));
    if (!input)
        return -1;
    input->bytes = S_ISREG(file->st_mode) ? (uint64_t)file->st_size : 0;
    if (batch->destination != TO_NOWHERE) {
        input->output = output_for(batch, path, relative);
        input->goes_to_stream = input->output && output_is_stream(input->output);
        input->has_failed = !input->output;
    }
    return protect(inputs, file) == 0 ? protect_further_files(inputs, batch, path, &input->bytes)
                                      : -1;
}

static const char *key_file(const struct batch *batch, const char *folder)
{
    return batch->tool->files->key_file ? batch->tool->files->key_file(folder) : NULL;
}

/* A folder that is one input. */
static int add_bundle(struct inputs *inputs, const struct batch *batch, const char *path,
                      const char *relative)
{
    const char *key = key_file(batch, path);
    if (batch->output_folder == NULL && batch->destination != TO_NOWHERE &&
        output_is_stream(batch->output_file ? batch->output_file : "-"))
        return fail(path, "its output is a folder too; name that with -o, or give -O DIR");
    struct input *input = append(inputs, path, relative, is_in_shard(batch, relative));
    if (!input)
        return -1;
    if (batch->destination != TO_NOWHERE) {
        input->output = batch->output_folder
                            ? allocate_text("%s/%s/%s", batch->output_folder, relative, key)
                            : allocate_text("%s/%s", batch->output_file, key);
        input->has_failed = !input->output;
    }
    DIR *folder = opendir(path);
    if (!folder)
        return 0; /* the tool will say why */
    int status = 0;
    struct stat file;
    for (const struct dirent *entry; status == 0 && (entry = readdir(folder));)
        if (fstatat(dirfd(folder), entry->d_name, &file, 0) == 0 && S_ISREG(file.st_mode)) {
            input->bytes += (uint64_t)file.st_size;
            status = protect(inputs, &file);
        }
    closedir(folder);
    return status;
}

static int add_store(struct inputs *inputs, const struct batch *batch, const char *path,
                     const char *relative, const struct stat *folder)
{
    if (add_file(inputs, batch, path, relative, folder) != 0)
        return -1;
    inputs->has_store = inputs->items[inputs->count - 1].is_store = true;
    return include(inputs, folder);
}

static int add_named_store(struct inputs *inputs, const struct batch *batch, char *path,
                           const struct stat *folder)
{
    char real[PATH_MAX];
    const char *name = basename(drop_last_slashes(path));
    if ((strcmp(name, ".") == 0 || strcmp(name, "..") == 0) && realpath(path, real))
        name = basename(real);
    return add_store(inputs, batch, path, name, folder);
}

static int add_named_bundle(struct inputs *inputs, const struct batch *batch, char *path)
{
    drop_last_slashes(path);
    const char *name = basename(path);
    return add_bundle(inputs, batch, path, strcmp(name, "..") == 0 ? "." : name);
}

static bool is_output_folder(const struct batch *batch, const struct stat *folder)
{
    struct stat output; /* not kept, since another shard may create it at any time */
    return batch->output_folder && stat(batch->output_folder, &output) == 0 &&
           output.st_dev == folder->st_dev && output.st_ino == folder->st_ino;
}

static int add_folder(struct inputs *inputs, const FTSENT *entry, const char *relative)
{
    struct folder *folders = array_grown(inputs->folders, inputs->folder_count, sizeof *folders);
    if (!folders)
        return fail(NULL, "out of memory");
    inputs->folders = folders;
    struct folder *folder = &folders[inputs->folder_count++];
    *folder = (struct folder){ allocate_text("%s", entry->fts_path), allocate_text("%s", relative),
                               entry->fts_statp->st_mode & ALLPERMS };
    inputs->has_read_only_folder |= !(folder->mode & S_IWUSR);
    return folder->path && folder->relative ? include(inputs, entry->fts_statp) : -1;
}

static void free_folder(struct folder *folder)
{
    free(folder->path);
    free(folder->relative);
}

static int compare_folders(const void *a, const void *b)
{
    return strcmp(((const struct folder *)a)->relative, ((const struct folder *)b)->relative);
}

/* Folders that share a mirror give it only the permissions that all of them have. */
static void merge_folders(struct inputs *inputs)
{
    if (inputs->folder_count == 0)
        return;
    struct folder *last = inputs->folders;
    qsort(last, inputs->folder_count, sizeof *last, compare_folders);
    for (struct folder *next = last + 1; next < inputs->folders + inputs->folder_count; next++) {
        if (compare_folders(last, next) != 0) {
            *++last = *next;
            continue;
        }
        last->mode = (last->mode & next->mode) | ((last->mode | next->mode) & S_ISVTX);
        free_folder(next);
    }
    inputs->folder_count = last + 1 - inputs->folders;
}

static int refuse(struct inputs *inputs, const struct batch *batch, const FTSENT *entry,
                  const char *relative, const char *kind)
{
    if (is_in_shard(batch, relative))
        fail(entry->fts_path, "is %s, which an archive cannot hold; remove it or move it away",
             kind);
    return add_failed(inputs, entry->fts_path, relative, is_in_shard(batch, relative));
}

static bool is_mirrored_in_place(const struct batch *batch, const FTSENT *entry)
{
    while (entry->fts_level > FTS_ROOTLEVEL)
        entry = entry->fts_parent;
    return is_output_folder(batch, entry->fts_statp);
}

static enum selection select_entry(const struct batch *batch, const FTSENT *entry)
{
    if (entry->fts_info != FTS_F)
        return SELECT_FOREIGN;
    if (staging_owns_name(entry->fts_name))
        return batch->takes_everything ? SELECT_OUTPUT : SELECT_IGNORE;
    return batch->tool->files->select(entry->fts_path);
}

static int visit_file(struct inputs *inputs, const struct batch *batch, const FTSENT *entry,
                      const char *relative)
{
    const bool is_regular = entry->fts_info == FTS_F;
    if (!is_regular && batch->takes_everything)
        return refuse(inputs, batch, entry, relative, "a pipe, a socket or a device");
    const enum selection selection = select_entry(batch, entry);
    if (selection == SELECT_TAKE ||
        (selection == SELECT_OUTPUT && !is_mirrored_in_place(batch, entry)))
        return add_file(inputs, batch, entry->fts_path, relative, entry->fts_statp);
    if (selection == SELECT_FOREIGN && is_in_shard(batch, relative))
        warn_user(entry->fts_path, "skipped: not %s",
                  is_regular ? batch->tool->files->noun : "a regular file");
    return 0;
}

/* Of a SAFE product, only the measurements are inputs. Its previews are images too, and so
 * are the files that belong to a .dim file. */
static bool is_rest_of_product(const struct batch *batch, const FTSENT *entry)
{
    if (!batch->tool->files->takes_products || entry->fts_info == FTS_DP ||
        entry->fts_level == FTS_ROOTLEVEL)
        return false;
    if (entry->fts_parent->fts_number) /* visit() has found it to be a SAFE product */
        return strcmp(entry->fts_name, SAFE_MEASUREMENTS) != 0;
    const char *path = entry->fts_path, *extension = file_extension(path);
    if (strcmp(extension, DIMAP_FOLDER_EXTENSION) != 0)
        return false;
    char dim[PATH_MAX];
    snprintf(dim, sizeof dim, "%.*s" DIMAP_EXTENSION, (int)(extension - path), path);
    return access(dim, F_OK) == 0;
}

static int visit(struct inputs *inputs, const struct batch *batch, FTS *tree, FTSENT *entry,
                 const char *relative)
{
    if (is_rest_of_product(batch, entry))
        return fts_set(tree, entry, FTS_SKIP);
    switch (entry->fts_info) {
    case FTS_D:
        entry->fts_number = safe_is_product(entry->fts_path);
        if (entry->fts_level > FTS_ROOTLEVEL && is_output_folder(batch, entry->fts_statp))
            return fts_set(tree, entry, FTS_SKIP);
        if (batch->tool->files->takes_products && staging_owns_name(entry->fts_name))
            return fts_set(tree, entry, FTS_SKIP);
        if (is_store(batch, entry->fts_path)) {
            fts_set(tree, entry, FTS_SKIP);
            return add_store(inputs, batch, entry->fts_path, relative, entry->fts_statp);
        }
        if (!key_file(batch, entry->fts_path))
            return batch->mirrors_folders ? add_folder(inputs, entry, relative) : 0;
        fts_set(tree, entry, FTS_SKIP);
        return add_bundle(inputs, batch, entry->fts_path, relative);
    case FTS_DP:
        return 0;
    case FTS_DC:
        return batch->takes_everything
                   ? refuse(inputs, batch, entry, relative, "a link to a folder that holds it")
                   : 0;
    case FTS_SLNONE:
        return add_unreadable(inputs, batch, entry->fts_path, relative, ENOENT);
    case FTS_DNR:
    case FTS_ERR:
    case FTS_NS:
        return add_unreadable(inputs, batch, entry->fts_path, relative, entry->fts_errno);
    default:
        return visit_file(inputs, batch, entry, relative);
    }
}

static int compare_names(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static int walk(struct inputs *inputs, const struct batch *batch, char *root)
{
    if (!batch->output_folder && batch->destination != TO_NOWHERE)
        return fail(root, "is a folder; give -O DIR for its outputs");
    FTS *tree = fts_open((char *[]){ root, NULL }, FTS_LOGICAL | FTS_NOCHDIR, compare_names);
    if (!tree)
        return add_unreadable(inputs, batch, root, "", errno);
    const size_t first = inputs->count;
    int status = 0;
    FTSENT *entry;
    while (status == 0 && (errno = 0, entry = fts_read(tree))) {
        const char *relative = entry->fts_path + strnlen(entry->fts_path, strlen(root));
        status = visit(inputs, batch, tree, entry, relative + strspn(relative, "/"));
    }
    if (status == 0 && errno != 0)
        status = add_unreadable(inputs, batch, root, "", errno);
    fts_close(tree);
    for (size_t i = first; i < inputs->count; i++)
        inputs->items[i].is_from_folder = true;
    return status;
}

static int add_operand(struct inputs *inputs, const struct batch *batch, char *path)
{
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s.", (int)(basename(path) - path), path);
    if (batch->tool->files->takes_products && strcmp(basename(path), SAFE_MANIFEST) == 0 &&
        safe_is_product(folder)) /* as SNAP and GDAL name a product */
        return walk(inputs, batch, folder);
    if (strcmp(path, "-") == 0) {
        if (batch->list && strcmp(batch->list, "-") == 0)
            return fail(NULL, "standard input cannot be both the list and an input");
        if (batch->output_folder)
            return fail(NULL,
                        "standard input has no name to use under -O; name an input, or use -o");
        if (isatty(STDIN_FILENO))
            return fail(NULL, "no input; name a file or pipe one in (see --help)");
    }
    struct stat file;
    char name[PATH_MAX];
    const char *relative = bare_name(path, name);
    if (stat_input(path, &file) != 0)
        return add_unreadable(inputs, batch, path, relative, errno);
    if (S_ISDIR(file.st_mode) && is_store(batch, path))
        return add_named_store(inputs, batch, path, &file);
    if (S_ISDIR(file.st_mode) && key_file(batch, path))
        return add_named_bundle(inputs, batch, path);
    return S_ISDIR(file.st_mode) ? walk(inputs, batch, path)
                                 : add_file(inputs, batch, path, relative, &file);
}

/* The relative path joins both names, since one image is often paired with many. */
static int add_pair(struct inputs *inputs, const struct batch *batch, const char *path,
                    const char *partner)
{
    char first[PATH_MAX], second[PATH_MAX];
    const char *name = bare_name(path, first), *dot = strrchr(name, '.');
    const int stem = (int)(dot ? (size_t)(dot - name) : strlen(name));
    char *relative = allocate_text("%.*s_%s", stem, name, bare_name(partner, second));
    if (!relative)
        return -1;
    struct stat file;
    const int status = stat_input(path, &file) == 0
                           ? add_file(inputs, batch, path, relative, &file)
                           : add_unreadable(inputs, batch, path, relative, errno);
    free(relative);
    if (status != 0 || !(inputs->items[inputs->count - 1].partner = allocate_text("%s", partner)))
        return -1;
    return protect_path(inputs, batch, partner);
}

struct gathering {
    struct inputs *inputs;
    const struct batch *batch;
};

static int add_listed(void *context, char *path)
{
    struct inputs *inputs = ((struct gathering *)context)->inputs;
    const struct batch *batch = ((struct gathering *)context)->batch;
    const char *partner = batch->tool->files->takes_pairs ? name_list_split_pair(path) : NULL;
    if (partner)
        return add_pair(inputs, batch, path, partner);
    char file_named_dash[] = "./-";
    return add_operand(inputs, batch, strcmp(path, "-") == 0 ? file_named_dash : path);
}

static int refuse_collisions(struct inputs *inputs, const struct batch *batch)
{
    const bool is_one_each =
        batch->output_folder || (batch->destination != TO_STANDARD_OUTPUT && !batch->output_file);
    if (!is_one_each && inputs->count > 1)
        return fail(NULL, "%zu inputs cannot share one output; give -O DIR", inputs->count);
    for (size_t i = 0; i < inputs->count; i++) {
        const struct input *input = &inputs->items[i];
        if (input->output && claims_add(&inputs->claims, input->output, input->path, batch->force))
            return -1;
    }
    const char *named[ARRAY_LEN(batch->other_writes) + 1] = { inputs->count ? inputs->items->output
                                                                            : NULL };
    for (size_t i = 1; i < ARRAY_LEN(named); i++) {
        named[i] = batch->other_writes[i - 1];
        for (size_t j = 0; j < i && named[i]; j++)
            if (named[j] && claims_check_distinct(named[i], named[j]) != 0)
                return -1;
    }
    return 0;
}

int inputs_gather(struct inputs *inputs, const struct batch *batch, char **operands, int count)
{
    char standard_input[] = "-";
    if (count == 0 && !batch->list && add_operand(inputs, batch, standard_input) != 0)
        return -1;
    for (int i = 0; i < count; i++)
        if (add_operand(inputs, batch, operands[i]) != 0)
            return -1;
    if (batch->list && (protect_path(inputs, batch, batch->list) != 0 ||
                        name_list_read(batch->list, batch->list_has_nuls, add_listed,
                                       &(struct gathering){ inputs, batch }) != 0))
        return -1;
    for (size_t i = 0; i < ARRAY_LEN(batch->other_reads); i++)
        if (protect_path(inputs, batch, batch->other_reads[i]) != 0)
            return -1;
    merge_folders(inputs);
    return refuse_collisions(inputs, batch);
}

bool inputs_lie_in(const struct inputs *inputs, const char *folder)
{
    FTS *tree = folder_open_tree(folder, FTS_COMFOLLOW);
    bool is_found = false;
    for (const FTSENT *entry; tree && !is_found && (entry = fts_read(tree));)
        is_found = (entry->fts_info == FTS_F || entry->fts_info == FTS_D) &&
                   inputs_include(inputs, entry->fts_statp);
    if (tree)
        fts_close(tree);
    return is_found;
}

void inputs_free(struct inputs *inputs)
{
    for (size_t i = 0; i < inputs->count; i++) {
        free(inputs->items[i].path);
        free(inputs->items[i].relative);
        free(inputs->items[i].partner);
        free(inputs->items[i].output);
    }
    free(inputs->items);
    for (size_t i = 0; i < inputs->folder_count; i++)
        free_folder(&inputs->folders[i]);
    free(inputs->folders);
    claims_free(&inputs->claims);
    tdestroy(inputs->protected_files, free);
}
