/* staging.h: a file that is written out of sight and then given its name. */
#ifndef CLPIX_STAGING_H
#define CLPIX_STAGING_H

#include <stdbool.h>
#include <sys/queue.h>
#include <sys/types.h>

/* Must not move while it is open. */
struct staging {
    int fd;
    const char *path; /* the final name */
    char *folder;
    char *hidden_path;
    const char *read_only_folder; /* `folder` if write permission may be lent to it, or NULL */
    bool is_folder, is_at_hidden_path, has_replaced;
    LIST_ENTRY(staging) link;
};

/* Has the signals that end a process remove hidden files first, and turns a closed pipe and a
 * file size limit into failed writes. Call it before any thread is started. */
int staging_watch_signals(void);

/* Whether this is the name, without its folder, of a file that is still being written. */
bool staging_owns_name(const char *name);

/* `path` must outlive the staging. Call staging_close() whether or not this succeeds. With
 * `may_lend`, a read-only folder is no obstacle to its owner. A mode with S_IFDIR makes a
 * folder, at hidden_path. */
int staging_open(struct staging *staging, const char *path, mode_t mode, bool may_lend);

/* Gives every file its name, in order, with no signal between them. If one fails, those that were
 * new are taken away again. Returns 1, with no report, if a name is taken and not to be replaced.
 */
int staging_publish(struct staging *const *set, size_t count, bool replace);

/* Takes the name of a published file away again, unless it replaced another. */
void staging_withdraw(const struct staging *staging);

void staging_close(struct staging *staging);

#endif
