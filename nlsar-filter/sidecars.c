/* sidecars.c: the small files beside an image that GDAL reads with it. */
#include "sidecars.h"

#include "base/file.h"
#include "base/util.h"
#include "image/metadata/metadata.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LARGEST_TEXT = 1 << 24, LONGEST_ENDING = 15 };

#define XML_ENDING ".aux.xml"

static const struct kind {
    const char *ending;
    bool replaces_extension, is_world_file;
} kinds[] = {
    { XML_ENDING, false, false }, { ".msk", false, false }, { ".tfw", true, true },
    { ".tifw", true, true },      { ".tiffw", true, true }, { ".pgw", true, true },
    { ".jgw", true, true },       { ".wld", true, true },   { ".prj", true, false },
    { ".tab", true, false },      { ".rpb", true, false },  { "_rpc.txt", true, false },
};

static bool ends_in(const char *path, const char *ending)
{
    const size_t length = strlen(path), tail = strlen(ending);
    return length > tail && strcasecmp(path + length - tail, ending) == 0;
}

bool nlsar_sidecar_has_name(const char *path)
{
    bool found = ends_in(path, ".ovr");
    for (size_t i = 0; i < ARRAY_LEN(kinds); i++)
        found |= ends_in(path, kinds[i].ending);
    return found;
}

static bool is_absent(int error)
{
    return error == ENOENT || error == ENOTDIR || error == ENAMETOOLONG;
}

int nlsar_sidecar_read(const char *path, char **text)
{
    *text = NULL;
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return is_absent(errno) ? 0 : fail(path, "cannot open: %s", strerror(errno));
    struct stat file;
    int status = -1;
    if (fstat(fd, &file) != 0 || file.st_size > LARGEST_TEXT)
        fail(path, "is past the limit of %d MiB for metadata; check it for damage",
             LARGEST_TEXT >> 20);
    else if ((*text = allocate(path, (size_t)file.st_size + 1, 1)))
        status = read(fd, *text, (size_t)file.st_size) < 0
                     ? fail(path, "cannot read: %s", strerror(errno))
                     : 0;
    close(fd);
    return status;
}

int nlsar_sidecar_read_xml(const char *image, char **text)
{
    char *path = allocate_text("%s" XML_ENDING, image);
    const int status = path ? nlsar_sidecar_read(path, text) : -1;
    free(path);
    return status;
}

int nlsar_sidecar_copy(struct task *task, const char *from, const char *to)
{
    const int fd = open(from, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return is_absent(errno) ? 0 : fail(from, "cannot open: %s", strerror(errno));
    const struct output *output = task_open_output(task, to);
    const int status = output ? file_copy(fd, from, output->file.fd, output->file.name) : -1;
    close(fd);
    return status;
}

static int copy_xml(struct task *task, const char *from, const char *to, bool keeps_channels)
{
    struct field xml = { 0 };
    int status = nlsar_sidecar_read(from, &xml.data);
    if (status == 0 && xml.data) {
        xml.bytes = strlen(xml.data);
        struct output *output = gdal_drop_stale(from, &xml, keeps_channels, &(bool){ false }) == 0
                                    ? task_open_output(task, to)
                                    : NULL;
        status = output ? file_append(&output->file, xml.data, xml.bytes) : -1;
    }
    free(xml.data);
    return status;
}

static int stem_length(const char *image, const struct kind *kind)
{
    return (int)((kind->replaces_extension ? file_extension(image) : strchr(image, '\0')) - image);
}

static char *name_beside(const char *image, const struct kind *kind, const char *ending)
{
    return allocate_text("%.*s%s", stem_length(image, kind), image, ending);
}

/* The kind's ending as the image's sidecar spells it, or NULL if it has none. */
static const char *find_ending(const char *image, const struct kind *kind,
                               char capitals[LONGEST_ENDING + 1])
{
    for (size_t i = 0; i == 0 || capitals[i - 1]; i++)
        capitals[i] = (char)toupper((unsigned char)kind->ending[i]);
    const char *const endings[] = { kind->ending, capitals }, *found = NULL;
    for (size_t i = 0; i < ARRAY_LEN(endings) && !found; i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%.*s%s", stem_length(image, kind), image, endings[i]);
        found = access(path, F_OK) == 0 ? endings[i] : NULL;
    }
    return found;
}

int nlsar_sidecar_read_world(const char *image, char **text)
{
    *text = NULL;
    for (const struct kind *kind = kinds; kind < kinds + ARRAY_LEN(kinds); kind++) {
        char capitals[LONGEST_ENDING + 1];
        const char *ending = kind->is_world_file ? find_ending(image, kind, capitals) : NULL;
        if (ending) {
            char *path = name_beside(image, kind, ending);
            const int status = path ? nlsar_sidecar_read(path, text) : -1;
            free(path);
            return status;
        }
    }
    return 0;
}

/* Returns 1 if the input has such a file. */
static int carry(struct task *task, const char *output, const struct kind *kind, const char *ending,
                 bool keeps_channels)
{
    /* Only this ending suits every format. */
    const bool is_renamed =
        kind->is_world_file && strcasecmp(file_extension(task->input), file_extension(output)) != 0;
    char *from = name_beside(task->input, kind, ending);
    char *to = name_beside(output, kind, is_renamed ? ".wld" : ending);
    struct stat source, target;
    int status = from && to ? stat(from, &source) == 0 : -1;
    const bool is_shared = status > 0 && stat(to, &target) == 0 && source.st_dev == target.st_dev &&
                           source.st_ino == target.st_ino;
    if (status > 0 && output_is_stream(output))
        warn_user(from, "cannot follow the image into a stream; write to a file to keep it");
    else if (status > 0 && !is_shared &&
             (kind == kinds ? copy_xml(task, from, to, keeps_channels)
                            : nlsar_sidecar_copy(task, from, to)))
        status = -1;
    free(from);
    free(to);
    return status;
}

int nlsar_sidecars_carry(struct task *task, const char *output, bool keeps_channels)
{
    bool has_world_file = false;
    for (const struct kind *kind = kinds; kind < kinds + ARRAY_LEN(kinds); kind++) {
        if (kind->is_world_file && has_world_file)
            continue;
        char capitals[LONGEST_ENDING + 1];
        const char *ending = find_ending(task->input, kind, capitals);
        const int found = ending ? carry(task, output, kind, ending, keeps_channels) : 0;
        if (found < 0)
            return -1;
        has_world_file |= found && kind->is_world_file;
    }
    return 0;
}
