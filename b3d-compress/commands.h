/* commands.h: what b3d-compress can do with its inputs. */
#ifndef B3D_COMMANDS_H
#define B3D_COMMANDS_H

#include "archive.h"
#include "cli/tool.h"
#include "noise/camera.h"

/* The numbers of the bits in task->tallies. */
enum tally {
    TALLY_IDENTICAL,
    TALLY_RECODED,
    TALLY_WITHIN_BOUND,
    TALLY_STORED_COMPRESSED,
    TALLY_STEP_REFUSED
};

struct compress_options {
    double step; /* 0 for lossless */
    int coder;
    bool recode, no_verify;
    struct camera_options camera;
};

int compress_files(struct task *const *tasks, size_t count, const struct compress_options *options);

/* These take an archive from which nothing but the header has been read. */
int restore_file(struct task *task, struct archive *archive);
int extract_pages(struct task *task, struct archive *archive, struct range pages);
int test_archive(struct task *task, struct archive *archive);
int compare_archive(struct task *task, struct archive *archive, const char *original);
int list_archive(struct task *task, struct archive *archive);

/* Says what a run of compress_files() left undone. */
void summarise_compression(const struct batch_summary *summary);

/* The verdict on a folder, on standard output. */
void summarise_comparison(const struct batch_summary *summary);

/* Fills in the task's --stats. */
void note_archive(struct task *task, const struct header *header, uint64_t archive_bytes);

/* The options that a lossy archive was written with, to be freed. */
char *lossy_options(const struct header *header);

#endif
