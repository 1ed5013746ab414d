/* name_list.h: a list of file names, as people and programs save it. */
#ifndef CLPIX_NAME_LIST_H
#define CLPIX_NAME_LIST_H

#include <stdbool.h>

/* May change the name. */
typedef int name_visitor(void *context, char *name);

/* Visits each name in the file at `path`, or in standard input for "-", until a visit fails. */
int list_read(const char *path, bool has_nuls, name_visitor *visit, void *context);

/* Ends the first of two names on a line, and returns the second; or NULL. A tab always parts them,
 * and blanks or a comma do where the first part exists. */
char *list_split_pair(char *line);

#endif
