/* outputs.h: the files that one input gives. */
#ifndef CLPIX_NLSAR_OUTPUTS_H
#define CLPIX_NLSAR_OUTPUTS_H

#include "cli/tool.h"
#include "nlsar-filter/core/analysis.h"
#include "request.h"

/* Opens the task's outputs, and filters the scene into them. `model` goes into their history. */
int nlsar_write_outputs(struct task *task, struct task *cross,
                        const struct nlsar_analysis *analysis, const struct nlsar_request *request,
                        const char *model);

#endif
