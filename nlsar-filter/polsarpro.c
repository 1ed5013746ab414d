/* polsarpro.c: a PolSARpro folder, with a file of bare floats for each element of C2, C3 or T3.
 *
 * config.txt gives the size, and each file may have an ENVI header that must agree with it. */
#include "polsarpro.h"

#include "base/util.h"
#include "cli/sidecars/sidecars.h"
#include "image/raw/raw.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CONFIGURATION "config.txt"
#define MASK "mask_valid_pixels"

enum { ENVI_FLOAT = 4 };

const char *nlsar_element_name(int channels, int plane)
{
    static const char *const two[] = { "11", "22", "12_real", "12_imag" };
    static const char *const three[] = { "11",      "22",      "33",      "12_real", "12_imag",
                                         "13_real", "13_imag", "23_real", "23_imag" };
    return channels == 2 ? two[plane] : three[plane];
}

/* A path that is too long becomes one that does not exist. */
static const char *join(char path[PATH_MAX], const char *folder, const char *name,
                        const char *ending)
{
    if (snprintf(path, PATH_MAX, "%s/%s%s", folder, name, ending) >= PATH_MAX)
        *path = '\0';
    return path;
}

static bool holds(const char *folder, char basis, const char *element)
{
    char path[PATH_MAX];
    return access(join(path, folder, (char[]){ basis, '\0' }, element), F_OK) == 0;
}

const char *nlsar_polsarpro_key_file(const char *folder)
{
    return holds(folder, 'T', "11.bin")   ? "T11.bin"
           : holds(folder, 'C', "11.bin") ? "C11.bin"
                                          : NULL;
}

static int read_header(const char *folder, const char *name, char **text)
{
    char path[PATH_MAX];
    if (file_read_text(join(path, folder, name, ".bin.hdr"), text))
        return -1;
    return *text ? 0 : file_read_text(join(path, folder, name, ".hdr"), text);
}

static int find_size(struct nlsar_scene *scene, const char *folder, const char *first)
{
    char path[PATH_MAX], *configuration = NULL, *header = NULL;
    const bool failed = file_read_text(join(path, folder, CONFIGURATION, ""), &configuration) ||
                        read_header(folder, first, &header);
    const long width =
        raw_header_number(configuration, "Ncol", raw_header_number(header, "samples", 0));
    const long height =
        raw_header_number(configuration, "Nrow", raw_header_number(header, "lines", 0));
    free(configuration);
    free(header);
    if (failed)
        return -1;
    if (width < 1 || height < 1 || width > LONGEST_SIDE || height > LONGEST_SIDE)
        return fail(path, "is missing, or gives no Nrow and Ncol from 1 to %d; restore it",
                    LONGEST_SIDE);
    scene->width = (int)width;
    scene->height = (int)height;
    return 0;
}

static int check_header(const struct image_info *info, const char *header)
{
    const struct page *page = info->pages;
    if (raw_header_number(header, "samples", page->width) != page->width ||
        raw_header_number(header, "lines", page->height) != page->height)
        return fail(info->name,
                    "its header gives another size than %dx%d; correct it or " CONFIGURATION,
                    page->width, page->height);
    if (raw_header_number(header, "data type", ENVI_FLOAT) != ENVI_FLOAT ||
        raw_header_number(header, "bands", 1) != 1 ||
        raw_header_number(header, "header offset", 0) != 0)
        return fail(info->name,
                    "its header does not describe one band of bare float32; export it again");
    const uint64_t bytes = (uint64_t)row_bytes(page) * (uint64_t)page->height;
    if (info->file_bytes != bytes)
        return fail(info->name,
                    "holds %" PRIu64 " bytes, but %dx%d floats need %" PRIu64
                    "; copy it again, or correct " CONFIGURATION,
                    info->file_bytes, page->width, page->height, bytes);
    return 0;
}

static int add_file(struct nlsar_scene *scene, const char *folder, const char *name,
                    const char *header)
{
    char path[PATH_MAX];
    const int fd = open(join(path, folder, name, ".bin"), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return fail(path, "cannot open: %s; the folder needs every element", strerror(errno));
    const struct page page = { scene->width, scene->height, 1, SAMPLE_F32, .alpha = -1 };
    struct reader *reader =
        raw_reader_open(fd, path, &page, raw_header_number(header, "byte order", 0) == 1);
    struct nlsar_channel *channel = nlsar_scene_add_image(scene, reader);
    if (!channel)
        return -1;
    channel->label = nlsar_label_parse(name, strlen(name));
    channel->is_mask = strcmp(name, MASK) == 0;
    return check_header(reader_info(reader), header);
}

static int add_element(struct nlsar_scene *scene, const char *folder, const char *name)
{
    char *header = NULL;
    const bool failed = read_header(folder, name, &header) || add_file(scene, folder, name, header);
    free(header);
    return failed ? -1 : 0;
}

int nlsar_polsarpro_open(struct nlsar_scene *scene, const char *folder)
{
    const char basis = *nlsar_polsarpro_key_file(folder);
    const bool is_full = holds(folder, basis, "33.bin") || holds(folder, basis, "13_real.bin") ||
                         holds(folder, basis, "23_real.bin");
    const int channels = is_full ? 3 : 2;
    if (holds(folder, basis, "44.bin"))
        return fail(folder, "its matrices are larger than 3x3; convert them to %c3", basis);
    for (int i = 0; i < channels * channels; i++) {
        char name[16];
        snprintf(name, sizeof name, "%c%s", basis, nlsar_element_name(channels, i));
        if ((i == 0 && find_size(scene, folder, name)) || add_element(scene, folder, name))
            return -1;
    }
    char path[PATH_MAX];
    return access(join(path, folder, MASK, ".bin"), F_OK) == 0 ? add_element(scene, folder, MASK)
                                                               : 0;
}

static int copy(struct task *task, const char *folder, const char *name, const char *ending)
{
    char from[PATH_MAX], to[PATH_MAX];
    return sidecars_copy(task, join(from, task->input, name, ending),
                         join(to, folder, name, ending));
}

static int copy_header(struct task *task, const char *folder, const char *name)
{
    char path[PATH_MAX];
    const bool is_long = access(join(path, task->input, name, ".bin.hdr"), F_OK) == 0;
    return copy(task, folder, name, is_long ? ".bin.hdr" : ".hdr");
}

int nlsar_polsarpro_create(struct task *task, const struct nlsar_scene *scene, int count,
                           struct writer **writers)
{
    char folder[PATH_MAX], path[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s", (int)(basename(task->output) - task->output - 1),
             task->output);
    if (folders_make(task->output) || copy(task, folder, CONFIGURATION, "") ||
        copy(task, folder, MASK, ".bin") || copy_header(task, folder, MASK))
        return -1;
    for (int i = count - 1; i >= 0; i--) {
        struct reader *source = scene->sources[i].reader;
        const char *file = basename(reader_info(source)->name);
        const struct output *output;
        char name[16];
        snprintf(name, sizeof name, "%.*s", (int)strcspn(file, "."), file);
        if (copy_header(task, folder, name) ||
            !(output = task_open_output(task, join(path, folder, file, ""))))
            return -1;
        writers[i] = raw_writer_open(&(struct writer_plan){ .fd = output->file.fd,
                                                            .name = output->file.name,
                                                            .source = source,
                                                            .pages = reader_info(source)->pages });
        if (!writers[i])
            return -1;
    }
    return 0;
}
