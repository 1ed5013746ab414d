/* scratch.c: a cmocka test's own working folder, and small text files in it. */
#include "scratch.h"

#include <dirent.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_TEXT = 4096, OPEN_FOLDERS = 16 };

int scratch_enter(void **state)
{
    char *folder = strdup(P_tmpdir "/clpix-test-XXXXXX");
    *state = folder;
    return folder && mkdtemp(folder) ? chdir(folder) : -1;
}

static int remove_entry(const char *path, const struct stat *file, int kind, struct FTW *place)
{
    (void)file, (void)kind, (void)place;
    return remove(path);
}

int scratch_leave(void **state)
{
    const int status = chdir("/") || nftw(*state, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    free(*state);
    return status;
}

void scratch_write(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
}

void assert_file_holds(const char *path, const char *text)
{
    char held[MOST_TEXT] = "";
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    const size_t length = fread(held, 1, sizeof held - 1, file);
    fclose(file);
    assert_string_equal(held, text);
    assert_int_equal(length, strlen(text));
}

void assert_folder_holds(const char *folder, const char *names)
{
    char held[MOST_TEXT] = "";
    struct dirent **entries;
    const int count = scandir(folder, &entries, NULL, alphasort);
    assert_true(count >= 0);
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
            snprintf(held + strlen(held), sizeof held - strlen(held), "%s ", name);
        free(entries[i]);
    }
    free(entries);
    assert_string_equal(held, names);
}
