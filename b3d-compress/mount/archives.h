/* archives.h: the few archives that a mount keeps open, however many files its clients hold.
 *
 * Any thread may call these. Failures are negative errno values, as FUSE wants them. */
#ifndef B3D_MOUNT_ARCHIVES_H
#define B3D_MOUNT_ARCHIVES_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/types.h>

struct archives;

/* Starts the threads that read ahead, so a daemon must have forked by now. NULL without memory. */
struct archives *archives_new(void);
void archives_free(struct archives *archives);

/* Replaces the size in an archive's status by that of the file that it restores to. */
int archive_restored_size(const char *path, struct stat *status);

/* Reads from the archive that had `status` when its client opened it. Returns the count of bytes,
 * which is short only at the end of the file or, with `may_be_short`, before damage. */
ssize_t archives_read(struct archives *archives, const char *path, const struct stat *status,
                      void *buffer, size_t size, uint64_t offset, bool may_be_short);

#endif
