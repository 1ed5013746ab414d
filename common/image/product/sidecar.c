/* sidecar.c: the names of sidecars, by GDAL's rules. */
#include "sidecar.h"

#include "base/util.h"

#include <ctype.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

static const struct {
    const char *ending; /* or NULL if it follows from the extension */
    bool has_whole_name;
    const char *start; /* where other programs use the same ending */
} kinds[SIDECARS] = {
    [SIDECAR_XML] = { ".aux.xml", true, NULL },
    [SIDECAR_MASK] = { ".msk", true, NULL },
    [SIDECAR_ANY_WORLD] = { ".wld", false, NULL },
    [SIDECAR_CRS] = { ".prj", false, NULL },
    [SIDECAR_MAPINFO] = { ".tab", false, "!table" },
    [SIDECAR_RPB] = { ".rpb", false, NULL },
    [SIDECAR_RPC] = { "_rpc.txt", false, NULL },
    [SIDECAR_OVERVIEWS] = { ".ovr", true, NULL },
    [SIDECAR_OVERVIEW_XML] = { ".ovr.aux.xml", true, NULL },
    [SIDECAR_MASK_OVERVIEWS] = { ".msk.ovr", true, NULL },
    [SIDECAR_ERDAS] = { ".aux", false, "EHFA_HEADER_TAG" },
};

bool sidecar_has_whole_name(enum sidecar kind)
{
    return kinds[kind].has_whole_name;
}

bool sidecar_name(char path[PATH_MAX], const char *image, enum sidecar kind, bool in_capitals)
{
    const char *extension = file_extension(image), *end = strchr(image, '\0');
    const int stem = (int)((kinds[kind].has_whole_name ? end : extension) - image);
    if (!kinds[kind].ending && end - extension < 3)
        return false;
    const int length = kinds[kind].ending
                           ? snprintf(path, PATH_MAX, "%.*s%s", stem, image, kinds[kind].ending)
                       : kind == SIDECAR_LONG_WORLD
                           ? snprintf(path, PATH_MAX, "%sw", image)
                           : snprintf(path, PATH_MAX, "%.*s%cw", stem + 2, image, end[-1]);
    for (int i = stem; i < length && length < PATH_MAX; i++)
        path[i] = (char)(in_capitals ? toupper : tolower)((unsigned char)path[i]);
    return length < PATH_MAX;
}

static bool starts_as(const char *path, const char *start)
{
    char text[16] = "";
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return false;
    const bool is_read = pread(fd, text, sizeof text, 0) > 0;
    close(fd);
    return is_read && strncasecmp(text, start, strlen(start)) == 0;
}

bool sidecar_find(char path[PATH_MAX], const char *image, enum sidecar kind)
{
    for (int in_capitals = 0; in_capitals <= !kinds[kind].has_whole_name; in_capitals++)
        if (sidecar_name(path, image, kind, in_capitals) &&
            (kinds[kind].start ? starts_as(path, kinds[kind].start) : access(path, F_OK) == 0))
            return true;
    return false;
}

bool sidecar_is_shared(const char *image, enum sidecar kind)
{
    static const char *const extensions[] = { ".tif", ".tiff", ".png", ".jpg", ".jpeg",
                                              ".jp2", ".bmp",  ".gif", ".asc", ".bil",
                                              ".bin", ".dat",  ".img", ".shp", ".csv" };
    const char *own = file_extension(image);
    char name[PATH_MAX], other[PATH_MAX], others_name[PATH_MAX];
    for (size_t i = 0; i < ARRAY_LEN(extensions) && sidecar_name(name, image, kind, false); i++) {
        snprintf(other, sizeof other, "%.*s%s", (int)(own - image), image, extensions[i]);
        if (strcmp(own, extensions[i]) != 0 && sidecar_name(others_name, other, kind, false) &&
            strcmp(name, others_name) == 0 && access(other, F_OK) == 0)
            return true;
    }
    return false;
}

bool sidecar_is_named(const char *path)
{
    return fnmatch("*@(.aux.xml|.aux|.msk|.ovr|.tfw|.tifw|.tiffw|.pgw|.pngw|.jgw|.jpgw|.jpegw|.wld|"
                   ".prj|.tab|.rpb|_rpc.txt)",
                   basename(path), FNM_CASEFOLD | FNM_EXTMATCH) == 0;
}

int sidecar_read(const char *image, enum sidecar kind, char **text)
{
    char path[PATH_MAX];
    *text = NULL;
    return sidecar_find(path, image, kind) ? file_read_text(path, text) : 0;
}

/* It has a number a line, perhaps with a decimal comma, and starts at the first pixel's centre. */
bool world_file_parse(char *text, struct map_grid *grid)
{
    for (char *comma = text; (comma = strchr(comma, ','));)
        *comma = '.';
    double w[6];
    if (!parse_numbers(text, w, 6) || w[0] * w[3] == w[1] * w[2])
        return false;
    *grid = (struct map_grid){ { w[4] - (w[0] + w[2]) / 2, w[0], w[2] },
                               { w[5] - (w[1] + w[3]) / 2, w[1], w[3] } };
    return true;
}
