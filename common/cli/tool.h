/* tool.h: the command line that the tools share. A tool's main() is
 *
 *     static const struct tool tool = {
 *         .name = "bm3d-denoise", .summary = "...", .files = &image_files, .process = denoise,
 *         .groups = { { "Denoising", options, &settings }, { "Camera", camera_option_table, &camera
 * } }
 *     };
 *     return tool_main(&tool, argc, argv);
 */
#ifndef CLPIX_TOOL_H
#define CLPIX_TOOL_H

#include "base/report.h"
#include "opencl/design.h"
#include "options.h"
#include "output.h"
#include "tiling/context.h"

#include <jansson.h>

enum { EXIT_USAGE = 2, MOST_TOOL_GROUPS = 4, MOST_TASK_OUTPUTS = 32, MOST_TASKS_TOGETHER = 16 };

enum { MOST_TALLIES = 8 };

/* Where a result goes when there is neither -o nor -O. */
enum destination {
    TO_STANDARD_OUTPUT,
    TO_INPUT_FOLDER, /* standard output for standard input */
    TO_NOWHERE       /* the tool only checks or describes its inputs; -o and -O are refused */
};

struct shard {
    unsigned index, count;
};

struct inputs;
struct task;
struct task_series;

/* One run of a tool. */
struct batch {
    const struct tool *tool;
    enum preset preset;
    size_t total_memory; /* a task has its context's */
    const char *output_file, *output_folder, *list, *device_choice;
    const char *fpga_binary, *fpga_sources;
    bool list_has_nuls, series, force, skip_existing, stats, quiet, verbose;
    struct shard shard;

    /* For tool->prepare to set. */
    enum destination destination;
    unsigned output_flags;       /* OUTPUT_SEQUENTIAL */
    bool keeps_mode_and_time;    /* outputs get the input's */
    const char *other_reads[6];  /* files named by options, never to be overwritten */
    const char *other_writes[4]; /* outputs named by options */
    bool mirrors_folders;        /* -O gets every folder of a walk, with its mode */
    bool takes_everything;       /* a walk fails at what is neither a regular file nor a folder */
    bool prints_nothing;         /* so that tasks with no output may run side by side */
    /* Optional. Takes the place of inputs_gather(). */
    int (*gather)(struct inputs *inputs, const struct batch *batch, char **operands, int count);
    /* Optional. --skip-existing fails an input whose output does not pass this. */
    int (*check_existing)(struct task *task);
    /* Optional. Does what tool->process does, for several small inputs that then share jobs. If it
     * fails, each of them is tried again alone. */
    int (*process_together)(struct task *const *tasks, size_t count);
};

/* The work on one input. Small inputs are worked on side by side, each in a thread of its own. */
struct task {
    const struct batch *batch;
    const char *input;   /* a path, or "-" */
    const char *partner; /* the second path on its line of the list, or NULL */
    const char *name;    /* of the input, for messages */
    const char *output;  /* a path, "-", or NULL with TO_NOWHERE */
    bool is_store;
    bool is_from_folder; /* the walk of a folder found it; nobody named it */
    /* If the task stands for all the files of a series, `input` and `output` are the first's. */
    const struct task_series *series;

    struct context *context; /* with this input's part of --memory */
    unsigned output_flags;   /* for task_open_output(); they start as the batch's */

    /* For --stats. bytes_in starts as the file's size; committed outputs are added to bytes_out. */
    uint64_t pixels, bytes_in, bytes_out;
    json_t *stats; /* the tool's own fields; stats_text() makes a string of any bytes */

    unsigned tallies; /* the tool's own bits, below 1 << MOST_TALLIES, for the batch_summary */

    /* The rest belongs to task.c. */
    struct batch_state *state;
    struct report_scope scope;
    struct output *outputs[MOST_TASK_OUTPUTS];
    size_t output_count;
    bool has_lost_race;
    const char *image_folder; /* in a store of several images, where the present one goes */
};

enum selection {
    SELECT_TAKE,
    SELECT_OUTPUT, /* may be this tool's output, so it is left out if -O is the walked folder */
    SELECT_IGNORE, /* left out in silence */
    SELECT_FOREIGN /* left out, and named in a warning */
};

/* What a tool reads and writes. Filters use image_files, from image_task.h. */
struct file_rules {
    struct option_group options;             /* optional */
    int (*check)(const struct batch *batch); /* optional; a failure is wrong usage */
    /* Judges a regular file that the walk of a folder found. */
    enum selection (*select)(const char *path);
    const char *noun; /* completes "skipped: not ..." for SELECT_FOREIGN */
    /* Returns `path` with the ending that the output of `input` should have, to be freed; or NULL
     * after a report, which fails that input. Not called with -o or for standard input. */
    char *(*name_output)(const char *input, const char *path);
    /* Optional. If the files of `folder` together are one input, returns the name of one of them.
     * The output is then a folder too, and task->output is the file of that name in it. */
    const char *(*key_file)(const char *folder);
    bool takes_products; /* an image comes with its sidecars, and may be several files */
    bool takes_nodata_by_band;
    bool takes_stores; /* an OME-Zarr store is one input, and may be an output */
    bool takes_pairs;  /* a line of a list may name two files */
};

/* How the inputs of a run, or of its shard, ended. */
struct batch_summary {
    size_t done, skipped, failed;
    size_t tallies[MOST_TALLIES]; /* for each bit of task->tallies, the done tasks that set it */
};

struct tool {
    const char *name, *summary;
    struct option_group groups[MOST_TOOL_GROUPS + 1];
    const struct file_rules *files;
    /* Brings --series. The tool must read with image_task_read() and write with image_plan_make().
     */
    bool takes_series;
    /* Optional. Checks the options against each other; a failure is wrong usage. */
    int (*prepare)(struct batch *batch);
    /* The outputs that it opened appear if it returns 0, and are discarded otherwise. */
    int (*process)(struct task *task);
    /* Optional. Prints the closing lines of a run. */
    void (*summarise)(const struct batch *batch, const struct batch_summary *summary);
    /* Optional. Lists its streaming designs and returns their number. Brings the FPGA options. */
    size_t (*list_designs)(struct design designs[MOST_DESIGNS]);
};

const char *preset_name(enum preset preset);

/* Returns the exit status. */
int tool_main(const struct tool *tool, int argc, char **argv);

/* Among tasks that are processed together: the calling thread's messages are now about this one. */
void task_turn_to(struct task *task);

/* Opens task->output, or a further output that is to appear with it. The task owns it. */
struct output *task_open_output(struct task *task, const char *path);

/* The same for a further file or folder, as a writer_plan's open_beside. */
struct file *task_open_beside(void *task, const char *path, bool is_folder);

/* Has an older file at `path` removed when the task's output at `output` appears. Needs -f. */
int task_retire(struct task *task, const char *output, const char *path);

#endif
