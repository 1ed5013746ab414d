/* batch.h: the loop that takes a tool through its inputs. */
#ifndef CLPIX_BATCH_H
#define CLPIX_BATCH_H

#include "tool.h"

/* Returns the exit status. */
int batch_run(const struct batch *batch, char **operands, int count);

#endif
