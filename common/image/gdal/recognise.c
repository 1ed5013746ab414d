/* recognise.c: tells GDAL's formats by their first bytes, or by a header beside the file. */
#include "gdal_formats.h"

#include "base/file.h"
#include "base/util.h"
#include "image/extension.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { START_BYTES = 1 << 13 };

/* A header that has the whole name of its file comes before one that several files could claim. */
static const struct header {
    const char *ending, *mark, *driver;
    bool replaces_extension;
} headers[] = {
    { ".xml", "<imageFile", "ISCE", false }, { ".rsc", "WIDTH", "ROI_PAC", false },
    { ".hdr", "ENVI", "ENVI", false },       { ".HDR", "ENVI", "ENVI", false },
    { ".hdr", "ENVI", "ENVI", true },        { ".HDR", "ENVI", "ENVI", true },
};

/* Gives an empty text for what is no regular file. A pipe is not opened. */
static const char *read_start(const char *path, char text[START_BYTES])
{
    struct stat file;
    const int fd =
        stat(path, &file) == 0 && S_ISREG(file.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    const ssize_t got = fd < 0 ? 0 : read(fd, text, START_BYTES - 1);
    text[MAX(got, 0)] = '\0';
    if (fd >= 0)
        close(fd);
    return text;
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* Leaves the header's start in `text`. */
static const struct header *find_header(const char *path, char text[START_BYTES])
{
    for (const struct header *header = headers; header < headers + ARRAY_LEN(headers); header++) {
        const char *end = header->replaces_extension ? file_extension(path) : strchr(path, '\0');
        char name[PATH_MAX];
        snprintf(name, sizeof name, "%.*s%s", (int)(end - path), path, header->ending);
        if (strcmp(name, path) != 0 && strstr(read_start(name, text), header->mark))
            return header;
    }
    return NULL;
}

/* HDF5 may have a block of the user's in front, so the name counts too. */
static const char *own_driver(const char *path)
{
    char text[START_BYTES];
    if (strstr(read_start(path, text), "<VRTDataset") || !strcasecmp(file_extension(path), ".vrt"))
        return "VRT";
    if (starts_with(text, "CDF\1") || starts_with(text, "CDF\2") || starts_with(text, "CDF\5"))
        return "netCDF";
    return starts_with(text, "\x89HDF\r\n") || extension_format(path) == NAMED_GDAL ? "HDF5" : NULL;
}

const char *gdal_driver(const char *name)
{
    struct dataset_name parts;
    if (dataset_name_parse(&parts, name))
        return parts.driver;
    const char *driver = own_driver(name);
    char text[START_BYTES];
    const struct header *header = driver ? NULL : find_header(name, text);
    return header ? header->driver : driver;
}

static double envi_number(const char *header, const char *key)
{
    const char *line = strcasestr(header, key), *sign = line ? strchr(line, '=') : NULL;
    return sign ? strtod(sign + 1, NULL) : 1;
}

/* Under one of ENVI's usual names a short file is taken too, so that it fails the run. */
bool gdal_is_image(const char *path)
{
    const enum named_format named = extension_format(path);
    if (own_driver(path))
        return named != NAMED_FOREIGN;
    char text[START_BYTES];
    const struct header *header = find_header(path, text);
    if (!header || !header->replaces_extension)
        return header != NULL;
    struct stat file;
    return named == NAMED_ENVI || named == NAMED_ISCE ||
           fnmatch("*.@(bin|dat|raw)", path, FNM_EXTMATCH | FNM_CASEFOLD) == 0 ||
           (named == NAMED_NOTHING && stat(path, &file) == 0 &&
            (double)file.st_size >= envi_number(text, "\nsamples") * envi_number(text, "\nlines") *
                                        envi_number(text, "\nbands"));
}

bool gdal_is_header(const char *path)
{
    const char *ending = file_extension(path);
    char text[START_BYTES], stem[PATH_MAX];
    for (const struct header *header = headers; header < headers + ARRAY_LEN(headers); header++)
        if (strcmp(ending, header->ending) == 0)
            return strstr(read_start(path, text), header->mark) != NULL;
    /* ISCE describes each file twice. */
    snprintf(stem, sizeof stem, "%.*s", (int)(ending - path), path);
    return strcmp(ending, ".vrt") == 0 && access(stem, F_OK) == 0 && find_header(stem, text);
}
