/* image_task.h: the shared command line's part for tools that turn an image into an image. */
#ifndef CLPIX_IMAGE_TASK_H
#define CLPIX_IMAGE_TASK_H

#include "image/writer.h"
#include "image/y4m/y4m.h"
#include "tool.h"

/* Brings --format, --type and --compress, walks that take images, and the names of outputs. */
extern const struct file_rules image_files;

/* Opens the task's input, or all its series as one stack, and fills in pixels and bytes_in. */
struct reader *image_task_read(struct task *task, size_t memory);

/* Warns that `option` does nothing, if no page has a neighbour in time or depth. */
void image_task_expect_neighbours(const struct task *task, const struct reader *reader,
                                  const char *option);

/* For a tool that also turns Y4M into Y4M. Reading sets one of the two readers, and the other to
 * NULL. The output streams. */
extern const struct file_rules image_and_video_files;
int image_task_read_either(struct task *task, size_t memory, struct reader **image,
                           struct y4m_reader **video);
struct output *video_task_open_output(struct task *task);

/* The same two, for tools that also read and write OME-Zarr stores. */
extern const struct file_rules image_and_store_files, image_store_and_video_files;

/* Whether the output's name or --format asks for a store, or else the input is one. */
bool image_task_wants_store(const struct task *task);

/* Whether --format, --type or --compress was given. */
bool image_task_has_choices(void);

/* That of --type, if it was given. */
enum sample_type image_task_wanted_type(enum sample_type otherwise);

/* Whether the output's name or else --format asks for Y4M; `otherwise` if neither says. */
bool image_task_wants_video(const struct task *task, bool otherwise);

struct image_plan {
    struct writer_plan writer;
    struct page *pages; /* the input's, with --type applied; the tool may change them further */
    char *history;
    size_t shared_history; /* its length without the findings */
};

/* Opens the task's output and plans it from the options and `source`, ready for
 * writer_open(&plan->writer). The history gives the tool, its version, its options and then
 * `findings` (such as a fitted sigma; may be NULL). For a series, that writer gives each file
 * its own output, and takes no pages that have is_skipped. Free the plan even if this fails. */
int image_plan_make(struct image_plan *plan, struct task *task, struct reader *source,
                    const char *findings);

/* Fills in plan->history alone, for an output that is not planned from an image. */
int image_plan_history(struct image_plan *plan, const struct batch *batch, const char *findings);

void image_plan_free(struct image_plan *plan);

#endif
