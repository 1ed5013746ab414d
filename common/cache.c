/* cache.c: compiled programs kept on disk, shared safely between concurrent processes.
 *
 * An entry is the whole key, the data and the data's CRC-32. It is renamed into place, so a reader
 * sees all of it or none; the key settles name collisions and the CRC catches a crash's debris. */
#include "cache.h"

#include "files.h"

#include <libdeflate.h>

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FOLDER_MAX = PATH_MAX - 64 };

static char folder[FOLDER_MAX];

/* Entries are machine code, so nobody else may be able to write them. */
static bool claim(const char *parent, const char *name)
{
    struct stat status;
    if (snprintf(folder, sizeof folder, "%s/%s", parent, name) >= FOLDER_MAX)
        return false;
    mkdir(parent, 0700);
    mkdir(folder, 0700);
    return stat(folder, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
           !(status.st_mode & (S_IWGRP | S_IWOTH)) && access(folder, W_OK | X_OK) == 0;
}

const char *cache_folder(void)
{
    if (*folder)
        return folder;
    const char *xdg = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    char parent[FOLDER_MAX] = "", private_name[32];
    if (xdg && *xdg)
        snprintf(parent, sizeof parent, "%s", xdg);
    else if (home && *home)
        snprintf(parent, sizeof parent, "%s/.cache", home);
    snprintf(private_name, sizeof private_name, "clpix-%u", geteuid());
    if ((*parent && claim(parent, "clpix")) || claim(file_scratch_folder(), private_name))
        return folder;
    *folder = '\0';
    return NULL;
}

static void entry_path(char path[PATH_MAX], const char *key, const char *suffix)
{
    snprintf(path, PATH_MAX, "%s/%08x%s", folder, libdeflate_crc32(0, key, strlen(key)), suffix);
}

unsigned char *cache_load(const char *key, size_t *size)
{
    char path[PATH_MAX];
    if (!cache_folder())
        return NULL;
    entry_path(path, key, ".program");
    FILE *file = fopen(path, "rbe");
    if (!file)
        return NULL;
    const size_t key_size = strlen(key) + 1;
    struct stat status;
    unsigned char *entry = NULL;
    uint32_t crc;
    bool is_whole = false;
    if (fstat(fileno(file), &status) == 0 && (size_t)status.st_size > key_size + sizeof crc) {
        *size = (size_t)status.st_size - key_size - sizeof crc;
        entry = malloc(key_size + *size);
        is_whole = entry && fread(entry, key_size, 1, file) && memcmp(entry, key, key_size) == 0 &&
                   fread(entry, *size, 1, file) && fread(&crc, sizeof crc, 1, file) &&
                   crc == libdeflate_crc32(0, entry, *size);
    }
    fclose(file);
    if (is_whole)
        return entry;
    free(entry);
    return NULL;
}

void cache_store(const char *key, const unsigned char *data, size_t size)
{
    char path[PATH_MAX], draft[PATH_MAX];
    if (!cache_folder())
        return;
    entry_path(path, key, ".program");
    entry_path(draft, key, ".XXXXXX");
    const int fd = mkstemp(draft);
    if (fd < 0)
        return;
    const uint32_t crc = libdeflate_crc32(0, data, size);
    const size_t key_size = strlen(key) + 1;
    const bool is_whole = write(fd, key, key_size) == (ssize_t)key_size &&
                          write(fd, data, size) == (ssize_t)size &&
                          write(fd, &crc, sizeof crc) == sizeof crc;
    if (close(fd) != 0 || !is_whole || rename(draft, path) != 0)
        unlink(draft);
}
