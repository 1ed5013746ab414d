/* model_file.h: the JSON that --estimate prints and --model reads. */
#ifndef CLPIX_MODEL_FILE_H
#define CLPIX_MODEL_FILE_H

#include <jansson.h>

/* The file's one value, in which every number is a real; or NULL after a report. */
json_t *model_file_load(const char *path);

#endif
