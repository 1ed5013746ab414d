/* scratch.h: a cmocka test's own working folder, and small text files in it. */
#ifndef CLPIX_SCRATCH_H
#define CLPIX_SCRATCH_H

#include "assertions.h"

#define scratch_test(test) cmocka_unit_test_setup_teardown(test, scratch_enter, scratch_leave)

int scratch_enter(void **state);
int scratch_leave(void **state);

void scratch_write(const char *path, const char *text);
void assert_file_holds(const char *path, const char *text);

/* `names` is every entry of the folder, sorted, each followed by a space. */
void assert_folder_holds(const char *folder, const char *names);

#endif
