/* dimap_files.c: the ENVI files of a DIMAP product's bands and tie-point grids.
 *
 * SNAP writes a header for other programs, but itself takes every file as big-endian. */
#include "dimap_files.h"

#include "image/raw/raw.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <fts.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* ENVI has no signed byte. */
static const int envi_types[SAMPLE_TYPES] = {
    [SAMPLE_U8] = 1,  [SAMPLE_I8] = 1,  [SAMPLE_I16] = 2,  [SAMPLE_I32] = 3,
    [SAMPLE_F32] = 4, [SAMPLE_F64] = 5, [SAMPLE_U16] = 12, [SAMPLE_U32] = 13
};

/* A path that is too long becomes one that does not exist. */
const char *dimap_raster_path(char path[PATH_MAX], const char *dim,
                              const struct dimap_raster *raster, const char *extension)
{
    const char *header = raster->header;
    if (snprintf(path, PATH_MAX, "%.*s%.*s%s", (int)(basename(dim) - dim), dim,
                 (int)(file_extension(header) - header), header, extension) >= PATH_MAX)
        *path = '\0';
    return path;
}

static int check_raster(const struct image_info *info, const char *header)
{
    const struct page *page = info->pages;
    if (raw_header_number(header, "samples", page->width) != page->width ||
        raw_header_number(header, "lines", page->height) != page->height ||
        raw_header_number(header, "data type", envi_types[page->type]) != envi_types[page->type] ||
        raw_header_number(header, "bands", 1) != 1 ||
        raw_header_number(header, "header offset", 0) != 0)
        return fail(info->name,
                    "its header does not describe %dx%d bare samples of %s, as the .dim file "
                    "does; write the product again",
                    page->width, page->height, dimap_type_name(page->type));
    const uint64_t bytes = (uint64_t)row_bytes(page) * (uint64_t)page->height;
    if (info->file_bytes < bytes)
        return fail(info->name,
                    "is truncated to %" PRIu64 " of %" PRIu64 " bytes; copy the product again",
                    info->file_bytes, bytes);
    return 0;
}

struct reader *dimap_raster_open(const char *dim, const struct dimap_raster *raster)
{
    if (!raster->header || raster->type == SAMPLE_TYPES || raster->width < 1 ||
        raster->height < 1 || raster->width > LONGEST_SIDE || raster->height > LONGEST_SIDE) {
        fail(dim, "gives no file, type or size for \"%s\"; only SNAP's BEAM-DIMAP is read",
             raster->traits.text[GDAL_NAME]);
        return NULL;
    }
    char path[PATH_MAX], *header;
    if (file_read_text(dimap_raster_path(path, dim, raster, ".hdr"), &header) != 0)
        return NULL;
    const int fd =
        open(dimap_raster_path(path, dim, raster, ".img"), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        fail(path, "cannot open: %s; keep the .data folder beside its .dim file", strerror(errno));
    const struct page page = { raster->width, raster->height, 1, raster->type, .alpha = -1 };
    struct reader *reader =
        fd < 0 ? NULL
               : raw_reader_open(fd, path, &page, raw_header_number(header, "byte order", 1) == 1);
    if (reader && check_raster(reader_info(reader), header) != 0) {
        reader_close(reader);
        reader = NULL;
    }
    free(header);
    return reader;
}

static int make_folder(const struct file *folder, const char *name)
{
    return mkdirat(folder->fd, name, ACCESSPERMS) == 0 || errno == EEXIST
               ? 0
               : file_fail_write(folder->name);
}

static int create(const struct file *folder, const char *name)
{
    const int fd = openat(folder->fd, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
    return fd >= 0 ? fd : fail(folder->name, "cannot create %s: %s", name, strerror(errno));
}

static int create_named(const struct file *folder, const char *below, const char *name,
                        const char *extension)
{
    if (!*name || strchr(name, '/'))
        return fail(folder->name, "\"%s\" cannot be a file's name; rename the band", name);
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s%s%s", below, name, extension);
    return !*below || make_folder(folder, below) == 0 ? create(folder, path) : -1;
}

int dimap_raster_create(const struct file *folder, const char *below,
                        const struct dimap_raster *raster, const char *place)
{
    static const char *const forms[GDAL_TRAITS][2] = {
        [GDAL_NAME] = { "band names = { ", " }" },
        [GDAL_SCALE] = { "data gain values = {", "}" },
        [GDAL_OFFSET] = { "data offset values = {", "}" },
        [GDAL_NODATA] = { "data ignore value = ", "" },
    };
    const char *name = raster->traits.text[GDAL_NAME];
    const int fd = create_named(folder, below, name, ".hdr");
    if (fd < 0)
        return -1;
    bool failed = dprintf(fd,
                          "ENVI\nsamples = %d\nlines = %d\nbands = 1\nheader offset = 0\n"
                          "file type = ENVI Standard\ndata type = %d\ninterleave = bsq\n"
                          "byte order = 1\n%s",
                          raster->width, raster->height, envi_types[raster->type], place) < 0;
    for (enum gdal_trait trait = 0; trait < GDAL_TRAITS; trait++)
        if (forms[trait][0] && *raster->traits.text[trait])
            failed |= dprintf(fd, "%s%s%s\n", forms[trait][0], raster->traits.text[trait],
                              forms[trait][1]) < 0;
    if (close(fd) != 0 || failed)
        return file_fail_write(folder->name);
    return create_named(folder, below, name, ".img");
}

/* Takes over `to`, which may be -1 after a report. */
static int copy_file(const struct file *folder, int to, const char *path)
{
    if (to < 0)
        return -1;
    const int from = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    int status = from >= 0 ? file_copy(from, path, to, folder->name)
                           : fail(path, "cannot open: %s", strerror(errno));
    if (from >= 0)
        close(from);
    if (close(to) != 0 && status == 0)
        status = file_fail_write(folder->name);
    return status;
}

int dimap_raster_copy(const struct file *folder, const char *below, const char *dim,
                      const struct dimap_raster *raster)
{
    struct reader *check = dimap_raster_open(dim, raster);
    if (!check)
        return -1;
    reader_close(check);
    const char *name = raster->traits.text[GDAL_NAME];
    char path[PATH_MAX];
    if (access(dimap_raster_path(path, dim, raster, ".hdr"), F_OK) == 0 &&
        copy_file(folder, create_named(folder, below, name, ".hdr"), path) != 0)
        return -1;
    return copy_file(folder, create_named(folder, below, name, ".img"),
                     dimap_raster_path(path, dim, raster, ".img"));
}

/* What other programs keep beside a raster, such as statistics, describes the old samples. */
static bool is_of_raster(const char *name)
{
    return fnmatch("?(" DIMAP_GRID_FOLDER ")*.@(hdr|img|img.*|sta|aux)", name,
                   FNM_EXTMATCH | FNM_PATHNAME) == 0;
}

static int copy_entry(const struct file *folder, FTS *tree, FTSENT *entry, const char *name)
{
    struct stat own;
    switch (entry->fts_info) {
    case FTS_D: /* the output may be below the input's folder */
        if (fstat(folder->fd, &own) == 0 && own.st_dev == entry->fts_statp->st_dev &&
            own.st_ino == entry->fts_statp->st_ino)
            return fts_set(tree, entry, FTS_SKIP);
        return entry->fts_level == FTS_ROOTLEVEL ? 0 : make_folder(folder, name + 1);
    case FTS_F:
        return is_of_raster(name + 1)
                   ? 0
                   : copy_file(folder, create(folder, name + 1), entry->fts_path);
    case FTS_DNR:
    case FTS_ERR:
    case FTS_NS:
        return fail(entry->fts_path, "cannot open: %s", strerror(entry->fts_errno));
    default:
        return 0;
    }
}

int dimap_copy_rest(const struct file *folder, const char *dim, const struct dimap_raster *band)
{
    char root[PATH_MAX], *slash = strrchr(dimap_raster_path(root, dim, band, ""), '/');
    if (slash)
        *slash = '\0';
    if (!slash || strcmp(file_extension(root), DIMAP_FOLDER_EXTENSION) != 0)
        return 0; /* the folder is not the product's own */
    FTS *tree = fts_open((char *[]){ root, NULL }, FTS_LOGICAL | FTS_NOCHDIR, NULL);
    int status = tree ? 0 : fail(root, "cannot open: %s", strerror(errno));
    for (FTSENT *entry; status == 0 && (entry = fts_read(tree));)
        status = copy_entry(folder, tree, entry, entry->fts_path + strlen(root));
    if (tree)
        fts_close(tree);
    return status;
}
