/* commands.h: what b3d-compress can do with its inputs. */
#ifndef B3D_COMMANDS_H
#define B3D_COMMANDS_H

#include "b3d-compress/encode/archiver.h"
#include "b3d-compress/format/archive.h"
#include "cli/tool.h"

/* The numbers of the bits in task->tallies. */
enum tally {
    TALLY_IDENTICAL,
    TALLY_RECODED,
    TALLY_WITHIN_BOUND,
    TALLY_STORED_COMPRESSED,
    TALLY_NO_GAIN,
    TALLY_STEP_REFUSED
};

int command_compress(struct task *const *tasks, size_t count, const struct b3d_options *options);

/* These take an archive from which nothing but the header has been read. `path` opens it
 * again. */
int command_restore(struct task *task, struct b3d_archive *archive);
int command_extract(struct task *task, struct b3d_archive *archive, const char *path,
                    struct b3d_range pages);
int command_compare(struct task *task, struct b3d_archive *archive, const char *original);
int command_list(struct task *task, struct b3d_archive *archive, const char *path);

/* Says what a run of command_compress() left undone. */
void summarise_compression(const struct batch_summary *summary);

/* The verdict on a folder, on standard output. */
void summarise_comparison(const struct batch_summary *summary);

/* Fills in the task's --stats. */
void note_archive(struct task *task, const struct b3d_header *header, uint64_t archive_bytes);

#endif
