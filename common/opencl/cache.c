/* cache.c: compiled programs kept on disk, shared safely between concurrent processes.
 *
 * An entry is the whole key, the data and the data's CRC-32. It is renamed into place, so a reader
 * sees all of it or none; the key settles name collisions and the CRC catches any damage. */
#include "cache.h"

#include "base/file.h"

#include <libdeflate.h>

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum place { USER_CACHE, SCRATCH, PLACES };

/* Entries are machine code, so nobody else may be able to write them. */
static bool is_private(const char *folder)
{
    struct stat status;
    return stat(folder, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
           !(status.st_mode & (S_IWGRP | S_IWOTH));
}

static bool find_folder(char path[PATH_MAX], enum place place, bool creates)
{
    const char *xdg = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    int length = PATH_MAX;
    if (place == SCRATCH)
        length = snprintf(path, PATH_MAX, "%s/clpix-%u", file_scratch_folder(), geteuid());
    else if (xdg && *xdg)
        length = snprintf(path, PATH_MAX, "%s/clpix", xdg);
    else if (home && *home)
        length = snprintf(path, PATH_MAX, "%s/.cache/clpix", home);
    if (length >= PATH_MAX)
        return false;
    if (creates) {
        char *slash = strrchr(path, '/');
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
        mkdir(path, 0700);
    }
    return is_private(path);
}

bool cache_make_folder(char path[PATH_MAX])
{
    return find_folder(path, USER_CACHE, true);
}

static bool name_entry(char path[PATH_MAX], const char *folder, const char *key, const char *suffix)
{
    return snprintf(path, PATH_MAX, "%s/%08x%s", folder, libdeflate_crc32(0, key, strlen(key)),
                    suffix) < PATH_MAX;
}

static unsigned char *load_from(const char *folder, const char *key, size_t *size)
{
    char path[PATH_MAX];
    FILE *file = name_entry(path, folder, key, ".program") ? fopen(path, "rbe") : NULL;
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

unsigned char *cache_load(const char *key, size_t *size)
{
    char folder[PATH_MAX];
    unsigned char *data = NULL;
    for (enum place place = 0; place < PLACES && !data; place++)
        if (find_folder(folder, place, false))
            data = load_from(folder, key, size);
    return data;
}

static bool store_in(const char *folder, const char *key, const unsigned char *data, size_t size)
{
    char path[PATH_MAX], draft[PATH_MAX];
    if (!name_entry(path, folder, key, ".program") || !name_entry(draft, folder, key, ".XXXXXX"))
        return false;
    const int fd = mkstemp(draft);
    if (fd < 0)
        return false;
    const uint32_t crc = libdeflate_crc32(0, data, size);
    const size_t key_size = strlen(key) + 1;
    const bool is_whole = write(fd, key, key_size) == (ssize_t)key_size &&
                          write(fd, data, size) == (ssize_t)size &&
                          write(fd, &crc, sizeof crc) == sizeof crc;
    if (close(fd) == 0 && is_whole && rename(draft, path) == 0)
        return true;
    unlink(draft);
    return false;
}

void cache_store(const char *key, const unsigned char *data, size_t size)
{
    char folder[PATH_MAX];
    for (enum place place = 0; place < PLACES; place++)
        if (find_folder(folder, place, true) && store_in(folder, key, data, size))
            return;
}
