/* store.h: the files and groups below the folder of a Zarr store. No path or link leads out of it.
 *
 * Paths are relative to that folder, and "" is the folder itself. Threads may share a store. */
#ifndef CLPIX_ZARR_STORE_H
#define CLPIX_ZARR_STORE_H

#include "base/file.h"

#include <jansson.h>
#include <limits.h>

/* Holds nothing to free. */
struct zarr_store {
    struct file *owner; /* takes the failures */
    char root[PATH_MAX];
};

/* Whether the folder has the metadata of a Zarr group or array. Reports nothing. */
bool zarr_recognises(const char *folder);

int zarr_store_open(struct zarr_store *store, struct file *owner, const char *folder);

/* Makes "folder/name", or "name" if the folder is "". */
int zarr_join(const struct zarr_store *store, char path[PATH_MAX], const char *folder,
              const char *name);

/* Opens a regular file, whose descriptor the caller closes. Returns 1, 0 if there is none, or -1.
 */
int zarr_open_file(const struct zarr_store *store, const char *path, int *fd, uint64_t *bytes);

/* Reads a JSON object, for the caller to release. Returns likewise. */
int zarr_load_json(const struct zarr_store *store, const char *folder, const char *name,
                   json_t **json);

/* Writes a part of a file. A new one must not exist, and gets the folders above it. */
int zarr_write_file(const struct zarr_store *store, const char *path, bool is_new, const void *data,
                    size_t bytes, uint64_t offset);

/* Writes a new file, and releases `json`. NULL is a lack of memory. */
int zarr_save_json(const struct zarr_store *store, const char *folder, const char *name,
                   json_t *json);

/* A member that is a string, or else "". */
static inline const char *zarr_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

struct zarr_group {
    int version;        /* of Zarr: 2 for OME-Zarr 0.4, and 3 for 0.5 */
    json_t *attributes; /* for the caller to release */
    json_t *ome;        /* the object in them, or they themselves, with OME's keys; may be NULL */
};

/* Returns 1, 0 if the folder is no group, or -1. */
int zarr_group_load(const struct zarr_store *store, const char *folder, struct zarr_group *group);
int zarr_group_save(const struct zarr_store *store, const char *folder,
                    const struct zarr_group *group);

/* Returns as zarr_group_load() does. */
int zarr_copy_group(const struct zarr_store *from, const struct zarr_store *to, const char *folder);

/* Copies the groups between the store's folder and `path` that are not there yet. */
int zarr_add_groups_above(const struct zarr_store *from, const struct zarr_store *to,
                          const char *path);

#endif
