/* sidecars.h: gives an output the sidecars of its input, in place of an older output's. */
#ifndef CLPIX_CLI_SIDECARS_H
#define CLPIX_CLI_SIDECARS_H

#include "cli/tool.h"
#include "image/metadata/rescale.h"
#include "image/product/sidecar.h"
#include "image/writer.h"

/* As a writer_plan's write_sidecars, whose owner is a task. */
int sidecars_write(void *owner, struct writer *writer);

/* Makes a copy of `from`, if it exists, one of the task's outputs. */
int sidecars_copy(struct task *task, const char *from, const char *to);

/* Makes a sidecar's text true of a page with another size. `name` is for messages. */
int sidecar_rescale(const char *name, struct field *text, enum sidecar kind,
                    const struct rescaling *rescaling);

#endif
