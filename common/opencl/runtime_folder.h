/* runtime_folder.h: a folder of this process's own, for the files that pocl works with. */
#ifndef CLPIX_RUNTIME_FOLDER_H
#define CLPIX_RUNTIME_FOLDER_H

#include <stddef.h>

/* The first call makes it, empty, and it is removed at exit. NULL if there is no place for it. */
const char *runtime_folder(void);

/* Returns 0 unless the folder exists and cannot take a file of that size, which is reported. */
int runtime_folder_check_room(size_t bytes);

/* For a process that ends without exit(). */
void runtime_folder_remove(void);

#endif
