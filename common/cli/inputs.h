/* inputs.h: from operands, lists and folders to the pairs of input and output of one run. */
#ifndef CLPIX_INPUTS_H
#define CLPIX_INPUTS_H

#include "claims.h"
#include "tool.h"

struct input {
    char *path; /* or "-" */
    char *relative;
    char *partner; /* as in struct task */
    char *output;  /* as in struct task */
    uint64_t bytes;
    size_t followers; /* the inputs after this one that belong to the series that it starts */
    bool is_from_folder, is_in_shard, is_store;
    bool goes_to_stream;
    bool has_failed; /* and has been reported */
};

struct inputs {
    struct input *items; /* of every shard */
    size_t count;
    struct folder *folders; /* with batch->mirrors_folders; one for each relative path, sorted */
    size_t folder_count;
    bool has_read_only_folder, has_store;
    void *protected_files; /* a tsearch() tree */
    struct claims claims;
};

/* Fails only if no work should start: an input that cannot be read is marked and kept. */
int inputs_gather(struct inputs *inputs, const struct batch *batch, char **operands, int count);

/* Adds an input whose failure has been reported. */
int inputs_add_failed(struct inputs *inputs, const char *path);

/* Whether this file is one that the run reads, or one of inputs->folders, under whatever name. */
bool inputs_include(const struct inputs *inputs, const struct stat *file);

/* Whether the folder is one of those, or holds one at any depth. */
bool inputs_lie_in(const struct inputs *inputs, const char *folder);

void inputs_free(struct inputs *inputs);

/* The list of --files-from, in name_list.c. A visitor may change the name. */
typedef int name_visitor(void *context, char *name);

/* Visits each name in the file at `path`, or in standard input for "-", until a visit fails. */
int name_list_read(const char *path, bool has_nuls, name_visitor *visit, void *context);

/* Ends the first of two names on a line, and returns the second; or NULL. A tab always parts them,
 * and blanks or a comma do where the first part exists. */
char *name_list_split_pair(char *line);

#endif
