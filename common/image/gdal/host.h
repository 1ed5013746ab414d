/* host.h: loads the module, and runs all that calls it. */
#ifndef CLPIX_GDAL_HOST_H
#define CLPIX_GDAL_HOST_H

#include "module.h"

/* Loads the module, once. Returns NULL, or why it cannot be had and what to install. */
const char *gdal_load(void);

typedef int gdal_job(const struct gdal_module *module, void *context);

/* Runs the job on GDAL's thread, in the caller's report scope, and waits for it. If it fails, the
 * module's problem is reported against `name`. Any thread may call this. */
int gdal_run(const char *name, gdal_job *job, void *context);

#endif
