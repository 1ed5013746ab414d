/* input.h: the files of one input, and what they and the options say of each channel. */
#ifndef CLPIX_NLSAR_INPUT_H
#define CLPIX_NLSAR_INPUT_H

#include "cli/tool.h"
#include "nlsar-filter/core/scene.h"
#include "request.h"

/* `cross` is read only with --cross. Close the scene even if this fails. */
int nlsar_input_open(struct nlsar_scene *scene, struct task *task, struct task *cross,
                     const struct nlsar_request *request);

#endif
