/* tasks.h: one input of the command line through the encoder, the decoder or -l. */
#ifndef FRACTAL_TASKS_H
#define FRACTAL_TASKS_H

#include "cli/tool.h"
#include "fractal-encode/encode/encode.h"

int frac_encode_task(struct task *task, const struct frac_encode_params *params, int keyint);

/* Without task->output it only checks the file. */
int frac_decode_task(struct task *task, double scale);

int frac_list_task(struct task *task);

/* Opens `path`, or standard input for "-". Close the input even after a failure. */
int frac_open_path(struct frac_input *input, const char *path, const char *name);

/* Adds "modes" to the line of --stats. */
void frac_note_modes(struct task *task, const struct frac_mode_stats *modes);

#endif
