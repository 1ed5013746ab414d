/* contents.c: the images that a store holds, and the labels of an image. */
#include "contents.h"

#include "base/util.h"

#include <string.h>

enum { MOST_PATHS = 1 << 20 };

void zarr_list_free(struct zarr_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->paths[i]);
    free(list->paths);
    *list = (struct zarr_list){ 0 };
}

struct listing {
    const struct zarr_store *store;
    struct zarr_list *list;
    json_t *seen; /* has the paths as keys */
};

static int fail_list(const struct listing *listing, const char *folder)
{
    return file_fail(listing->store->owner,
                     "the list of images in %s is damaged; copy or save the store again",
                     *folder ? folder : "the store");
}

/* Makes the path of a member, which is a name or an object with a "path", in its one spelling.
 * Returns 1, 0 if it was met before, or -1. */
static int find_member(struct listing *listing, const char *folder, const json_t *member,
                       char path[PATH_MAX])
{
    const char *name =
        json_is_string(member) ? json_string_value(member) : zarr_text(member, "path");
    char given[PATH_MAX], *rest = given;
    if (zarr_join(listing->store, given, folder, name) != 0)
        return -1;
    char *end = path;
    *end = '\0';
    for (const char *part; (part = strsep(&rest, "/"));)
        if (*part && strcmp(part, ".") != 0)
            end = stpcpy(end == path ? end : stpcpy(end, "/"), part);
    if (strlen(path) <= strlen(folder))
        return fail_list(listing, folder);
    if (json_object_get(listing->seen, path))
        return 0;
    return json_object_size(listing->seen) < MOST_PATHS &&
                   json_object_set_new_nocheck(listing->seen, path, json_true()) == 0
               ? 1
               : fail_list(listing, folder);
}

static int add(struct listing *listing, const char *path)
{
    struct zarr_list *list = listing->list;
    char **more = array_grown(list->paths, list->count, sizeof *more);
    if (!more)
        return file_fail(listing->store->owner, "out of memory for the list of images");
    list->paths = more;
    return (more[list->count++] = allocate_text("%s", path)) ? 0 : -1;
}

/* Loading the group also checks that no link takes it out of the store. */
static int add_image(struct listing *listing, const char *path)
{
    struct zarr_group group;
    const int found = zarr_group_load(listing->store, path, &group);
    json_decref(group.attributes);
    if (found == 0)
        return file_fail(listing->store->owner, "the image %s is missing; copy the store again",
                         path);
    return found < 0 ? -1 : add(listing, path);
}

static int add_each(struct listing *listing, const char *folder, const json_t *members,
                    int (*add_one)(struct listing *listing, const char *path))
{
    for (size_t i = 0; i < json_array_size(members); i++) {
        char path[PATH_MAX];
        const int is_new = find_member(listing, folder, json_array_get(members, i), path);
        if (is_new < 0 || (is_new && add_one(listing, path) != 0))
            return -1;
    }
    return 0;
}

static int add_well(struct listing *listing, const char *path)
{
    struct zarr_group group;
    int status = zarr_group_load(listing->store, path, &group) < 0 ? -1 : 0;
    const json_t *images = json_object_get(json_object_get(group.ome, "well"), "images");
    if (status == 0)
        status = json_is_array(images) ? add_each(listing, path, images, add_image)
                                       : fail_list(listing, path);
    json_decref(group.attributes);
    return status;
}

/* The group OME may list the images. Otherwise they are numbered from 0. */
static int add_collection(struct listing *listing)
{
    struct zarr_group group;
    int found = zarr_group_load(listing->store, "OME", &group);
    const json_t *series = json_object_get(group.ome, "series");
    const bool is_listed = json_is_array(series);
    if (is_listed)
        found = add_each(listing, "", series, add_image);
    json_decref(group.attributes);
    if (found < 0 || is_listed)
        return found;
    for (size_t i = 0;; i++) {
        char path[24];
        snprintf(path, sizeof path, "%zu", i);
        found = zarr_group_load(listing->store, path, &group);
        json_decref(group.attributes);
        if (found <= 0)
            return found;
        if (add(listing, path) != 0)
            return -1;
    }
}

int zarr_list_images(const struct zarr_store *store, struct zarr_list *list)
{
    *list = (struct zarr_list){ 0 };
    struct zarr_group group;
    if (zarr_group_load(store, "", &group) < 0)
        return -1;
    struct listing listing = { store, list, json_object() };
    const json_t *plate = json_object_get(group.ome, "plate");
    int status = 0;
    if (json_object_get(group.ome, "multiscales"))
        status = add(&listing, "");
    else if (plate)
        status = add_each(&listing, "", json_object_get(plate, "wells"), add_well);
    else if (json_object_get(group.ome, "well"))
        status = add_well(&listing, "");
    else if (json_object_get(group.ome, "bioformats2raw.layout"))
        status = add_collection(&listing);
    if (status == 0 && list->count == 0)
        status = file_fail(store->owner, "this Zarr store lists no OME image; give the folder of "
                                         "an OME-Zarr image, plate or collection");
    json_decref(listing.seen);
    json_decref(group.attributes);
    return status;
}

int zarr_list_labels(const struct zarr_store *store, const char *image, struct zarr_list *list)
{
    *list = (struct zarr_list){ 0 };
    char folder[PATH_MAX];
    struct zarr_group group;
    if (zarr_join(store, folder, image, "labels") != 0 ||
        zarr_group_load(store, folder, &group) < 0)
        return -1;
    struct listing listing = { store, list, json_object() };
    const int status = add_each(&listing, folder, json_object_get(group.ome, "labels"), add_image);
    json_decref(listing.seen);
    json_decref(group.attributes);
    return status;
}
