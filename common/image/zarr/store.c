/* store.c: the files and groups below the folder of a Zarr store. */
#include "store.h"

#include "base/util.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Parsed, JSON can take 40 times its size. A plate of 1,536 wells needs 200 KiB. */
enum { MOST_JSON_BYTES = 16 << 20 };

bool zarr_recognises(const char *folder)
{
    static const char *const names[] = { "zarr.json", ".zgroup", ".zarray" };
    const int fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    bool is_store = false;
    for (size_t i = 0; fd >= 0 && i < ARRAY_LEN(names); i++)
        is_store = is_store || faccessat(fd, names[i], F_OK, 0) == 0;
    if (fd >= 0)
        close(fd);
    return is_store;
}

int zarr_store_open(struct zarr_store *store, struct file *owner, const char *folder)
{
    store->owner = owner;
    return realpath(folder, store->root) ? 0 : file_fail(owner, "cannot open: %s", strerror(errno));
}

static int fail_leaving(const struct zarr_store *store, const char *path)
{
    return file_fail(store->owner,
                     "%.200s leads out of the store; put a copy of what it names in the store",
                     path);
}

int zarr_join(const struct zarr_store *store, char path[PATH_MAX], const char *folder,
              const char *name)
{
    const size_t length = strlen(name);
    if (*name == '/' || !strcmp(name, "..") || !strncmp(name, "../", 3) || strstr(name, "/../") ||
        (length >= 3 && !strcmp(name + length - 3, "/..")))
        return fail_leaving(store, name);
    if (snprintf(path, PATH_MAX, "%s%s%s", folder, *folder && *name ? "/" : "", name) >= PATH_MAX)
        return file_fail(store->owner, "the path %.200s is too long; shorten it", name);
    return 0;
}

/* Whether a path that does not resolve runs into a link to nothing. What lay there is lost, and
 * must not pass for the fill value. */
static bool is_broken_link(char *path, size_t root_length)
{
    struct stat status;
    while (lstat(path, &status) != 0) {
        char *slash = strrchr(path + root_length, '/');
        if (!slash)
            return false;
        *slash = '\0';
    }
    return S_ISLNK(status.st_mode) && stat(path, &status) != 0;
}

int zarr_open_file(const struct zarr_store *store, const char *path, int *fd, uint64_t *bytes)
{
    char whole[PATH_MAX], real[PATH_MAX];
    const size_t length = strlen(store->root);
    if (zarr_join(store, whole, store->root, path) != 0)
        return -1;
    if (!realpath(whole, real)) {
        if (errno != ENOENT)
            return file_fail(store->owner, "cannot open %s: %s", path, strerror(errno));
        if (is_broken_link(whole, length))
            return file_fail(store->owner, "%s is a broken link; copy the store again", path);
        return 0;
    }
    if (strncmp(real, store->root, length) != 0 || (real[length] != '/' && length > 1))
        return fail_leaving(store, path);
    struct stat status;
    if ((*fd = open(real, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW)) < 0)
        return file_fail(store->owner, "cannot open %s: %s", path, strerror(errno));
    if (fstat(*fd, &status) != 0 || !S_ISREG(status.st_mode)) {
        close(*fd);
        return file_fail(store->owner, "%s is not a regular file; copy the store again", path);
    }
    *bytes = status.st_size;
    return 1;
}

static size_t read_text(void *to, size_t room, void *fd)
{
    return (size_t)read(*(const int *)fd, to, room);
}

int zarr_load_json(const struct zarr_store *store, const char *folder, const char *name,
                   json_t **json)
{
    char path[PATH_MAX] = "";
    int fd = -1;
    uint64_t bytes = 0;
    *json = NULL;
    const int found =
        zarr_join(store, path, folder, name) ? -1 : zarr_open_file(store, path, &fd, &bytes);
    if (found <= 0)
        return found;
    json_error_t error = { .text = "it is over 16 MiB" };
    if (bytes <= MOST_JSON_BYTES)
        *json = json_load_callback(read_text, &fd, 0, &error);
    close(fd);
    if (json_is_object(*json))
        return 1;
    file_fail(store->owner, "%s is damaged (%s); copy or save the store again", path,
              *json ? "it is no JSON object" : error.text);
    json_decref(*json);
    *json = NULL;
    return -1;
}

int zarr_write_file(const struct zarr_store *store, const char *path, bool is_new, const void *data,
                    size_t bytes, uint64_t offset)
{
    char whole[PATH_MAX];
    if (zarr_join(store, whole, store->root, path) != 0)
        return -1;
    const int flags = O_WRONLY | O_CLOEXEC | (is_new ? O_CREAT | O_EXCL : 0);
    int fd = open(whole, flags, DEFFILEMODE);
    if (fd < 0 && errno == ENOENT && is_new) {
        for (char *slash = whole + strlen(store->root); (slash = strchr(slash + 1, '/'));
             *slash = '/') {
            *slash = '\0';
            if (mkdir(whole, ACCESSPERMS) != 0 && errno != EEXIST)
                return file_fail_write(store->owner->name);
        }
        fd = open(whole, flags, DEFFILEMODE);
    }
    const bool is_written = fd >= 0 && file_try_write_at(fd, data, bytes, offset);
    return fd >= 0 && close(fd) == 0 && is_written ? 0 : file_fail_write(store->owner->name);
}

int zarr_save_json(const struct zarr_store *store, const char *folder, const char *name,
                   json_t *json)
{
    char *text = json_dumps(json, JSON_INDENT(2)), path[PATH_MAX] = "";
    json_decref(json);
    if (!text)
        return file_fail(store->owner, "out of memory for %s", name);
    const int status = zarr_join(store, path, folder, name)
                           ? -1
                           : zarr_write_file(store, path, true, text, strlen(text), 0);
    free(text);
    return status;
}

int zarr_group_load(const struct zarr_store *store, const char *folder, struct zarr_group *group)
{
    json_t *json;
    *group = (struct zarr_group){ .version = 3 };
    int found = zarr_load_json(store, folder, "zarr.json", &json);
    if (found > 0) {
        json_t *attributes = json_object_get(json, "attributes");
        found = strcmp(zarr_text(json, "node_type"), "group") == 0;
        if (found && json_is_object(attributes))
            group->attributes = json_incref(attributes);
        group->ome = json_object_get(group->attributes, "ome");
    } else if (found == 0 && (found = zarr_load_json(store, folder, ".zgroup", &json)) > 0) {
        group->version = 2;
        found = zarr_load_json(store, folder, ".zattrs", &group->attributes) < 0 ? -1 : 1;
        group->ome = group->attributes;
    }
    json_decref(json);
    return found;
}

int zarr_group_save(const struct zarr_store *store, const char *folder,
                    const struct zarr_group *group)
{
    if (group->version == 3)
        return zarr_save_json(store, folder, "zarr.json",
                              json_pack("{si ss sO*}", "zarr_format", 3, "node_type", "group",
                                        "attributes", group->attributes));
    if (zarr_save_json(store, folder, ".zgroup", json_pack("{si}", "zarr_format", 2)) != 0)
        return -1;
    return group->attributes
               ? zarr_save_json(store, folder, ".zattrs", json_incref(group->attributes))
               : 0;
}

int zarr_copy_group(const struct zarr_store *from, const struct zarr_store *to, const char *folder)
{
    struct zarr_group group;
    int found = zarr_group_load(from, folder, &group);
    if (group.version == 3 &&
        !json_object_get(group.ome, "version")) /* as in ome-zarr-py's labels */
        json_object_set_new(group.ome, "version", json_string("0.5"));
    if (found > 0 && zarr_group_save(to, folder, &group) != 0)
        found = -1;
    json_decref(group.attributes);
    return found;
}

int zarr_add_groups_above(const struct zarr_store *from, const struct zarr_store *to,
                          const char *path)
{
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        char folder[PATH_MAX];
        struct zarr_group group;
        snprintf(folder, sizeof folder, "%.*s", (int)(slash - path), path);
        const int found = zarr_group_load(to, folder, &group);
        json_decref(group.attributes);
        if (found < 0 || (!found && zarr_copy_group(from, to, folder) < 0))
            return -1;
    }
    return 0;
}
