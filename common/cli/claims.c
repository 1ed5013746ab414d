/* claims.c: which input each output file belongs to, however the file is spelt. */
#include "claims.h"

#include "base/report.h"

#include <limits.h>
#include <pthread.h>
#include <search.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_LINKS = 40 }; /* as in Linux */

struct claim {
    char *key;
    const char *claimant;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* As realpath(), for a path of which any part may be missing. To be freed. `folder`, unless NULL,
 * is the answer for the path's folder. */
static char *resolve(const char *path, const char *folder, int links)
{
    const char *name = basename(path);
    int length = (int)(name - path);
    char text[PATH_MAX] = "";
    if (links < MOST_LINKS && readlink(path, text, sizeof text - 1) > 0) {
        char *target = allocate_text("%.*s%s", *text == '/' ? 0 : length, path, text);
        char *resolved = target ? resolve(target, NULL, links + 1) : NULL;
        free(target);
        return resolved;
    }
    char *resolved;
    if (folder) {
        resolved = allocate_text("%s", folder);
    } else if (length == 0) {
        resolved = allocate_text("%s", getcwd(text, sizeof text) && text[1] ? text : "");
    } else {
        char *parent = allocate_text("%.*s", length - 1, path);
        resolved = parent && *parent ? resolve(parent, NULL, links) : allocate_text("%s", "");
        free(parent);
    }
    if (!resolved || !*name || strcmp(name, ".") == 0)
        return resolved;
    length = (int)(basename(resolved) - resolved);
    char *joined = strcmp(name, "..") == 0
                       ? allocate_text("%.*s", length ? length - 1 : 0, resolved)
                       : allocate_text("%s/%s", resolved, name);
    free(resolved);
    return joined;
}

static char *resolve_claim(struct claims *claims, const char *path)
{
    char *folder = allocate_text("%.*s.", (int)(basename(path) - path), path);
    if (!folder)
        return NULL;
    pthread_mutex_lock(&lock);
    if (!claims->folder || strcmp(folder, claims->folder) != 0) {
        free(claims->resolved_folder);
        claims->resolved_folder = resolve(folder, NULL, 0);
    }
    free(claims->folder);
    claims->folder = folder;
    char *resolved = resolve(path, claims->resolved_folder, 0);
    pthread_mutex_unlock(&lock);
    return resolved;
}

static int compare_claims(const void *left, const void *right)
{
    return strcmp(((const struct claim *)left)->key, ((const struct claim *)right)->key);
}

static void free_claim(void *claim)
{
    free(((struct claim *)claim)->key);
    free(claim);
}

/* Takes over `key`. */
static int add_key(struct claims *claims, char *key, const char *path, const char *claimant)
{
    struct claim *claim = key ? allocate(path, 1, sizeof *claim) : NULL;
    if (!claim) {
        free(key);
        return -1;
    }
    *claim = (struct claim){ key, claimant };
    pthread_mutex_lock(&lock);
    struct claim **node = tsearch(claim, &claims->tree, compare_claims);
    const struct claim *holder = node ? *node : NULL;
    pthread_mutex_unlock(&lock);
    const char *first = holder ? holder->claimant : NULL;
    if (holder != claim)
        free_claim(claim);
    if (!first)
        return fail(NULL, "out of memory");
    if (first == claimant)
        return 0;
    return fail(path,
                "would be the output of both %s and %s; leave one out, rename it, or give a "
                "folder that holds both",
                first, claimant);
}

static const char *spelt_out(const char *path)
{
    return strcmp(path, "-") == 0 ? "/dev/stdout" : path;
}

/* A device such as /dev/null takes any number of outputs. */
int claims_add(struct claims *claims, const char *path, const char *claimant, bool by_inode)
{
    struct stat file;
    const bool exists = stat(spelt_out(path), &file) == 0;
    if (exists && S_ISCHR(file.st_mode))
        return 0;
    if (add_key(claims, resolve_claim(claims, spelt_out(path)), path, claimant) != 0)
        return -1;
    if (!exists || !by_inode)
        return 0;
    char *inode = allocate_text("%ju:%ju", (uintmax_t)file.st_dev, (uintmax_t)file.st_ino);
    return add_key(claims, inode, path, claimant);
}

int claims_check_distinct(const char *path, const char *other)
{
    struct stat a, b;
    bool are_one;
    if (stat(spelt_out(path), &a) == 0 && stat(spelt_out(other), &b) == 0) {
        are_one = a.st_dev == b.st_dev && a.st_ino == b.st_ino && !S_ISCHR(a.st_mode);
    } else {
        char *first = resolve(spelt_out(path), NULL, 0),
             *second = resolve(spelt_out(other), NULL, 0);
        are_one = !first || !second || strcmp(first, second) == 0;
        free(first);
        free(second);
    }
    return are_one
               ? fail(path, "is also %s, and two outputs cannot share a file; give each its own",
                      other)
               : 0;
}

void claims_free(struct claims *claims)
{
    tdestroy(claims->tree, free_claim);
    free(claims->folder);
    free(claims->resolved_folder);
}
