/* sidecars.c: gives an output the sidecars of its input, in place of an older output's.
 *
 * GDAL prefers a sidecar to the image itself, so one that outlived its image would give the new one
 * the old pixels or the old place. Only TIFF and PNG outputs get sidecars. In other formats, the
 * metadata says the same. */
#include "sidecars.h"

#include "cli/batch.h"
#include "image/product/overlay.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

int sidecars_copy(struct task *task, const char *from, const char *to)
{
    const int fd = open(from, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return file_is_absent(errno) ? 0 : fail(from, "cannot open: %s", strerror(errno));
    const struct output *output = task_open_output(task, to);
    const int status = output ? file_copy(fd, from, output->file.fd, output->file.name) : -1;
    close(fd);
    return status;
}

/* Whether the sidecar at `path` is also another file's, such as a.prj beside a.shp. */
static bool is_shared(const struct task *task, const char *image, enum sidecar kind,
                      const char *path)
{
    struct stat file;
    return !sidecar_has_whole_name(kind) && stat(path, &file) == 0 &&
           (inputs_include(task->state->inputs, &file) || sidecar_is_shared(image, kind));
}

/* Many formats have a .prj file, so it is taken for the image's only after its world file. */
static int retire_old(struct task *task, const struct writer_plan *plan, bool reads_all)
{
    char path[PATH_MAX];
    bool has_world_file = false;
    for (enum sidecar kind = 0; kind < SIDECARS; kind++) {
        if (!(reads_all || sidecar_has_whole_name(kind)) ||
            (kind == SIDECAR_CRS && !has_world_file) || !sidecar_find(path, plan->name, kind) ||
            is_shared(task, plan->name, kind, path))
            continue;
        has_world_file |= sidecar_is_world(kind);
        if (task_retire(task, plan->path, path) != 0)
            return -1;
    }
    return 0;
}

static int put_text(struct task *task, const char *image, enum sidecar kind, const char *path,
                    const char *text)
{
    if (!is_shared(task, image, kind, path)) {
        struct output *output = task_open_output(task, path);
        return output ? file_append(&output->file, text, strlen(text)) : -1;
    }
    char *old;
    int status = file_read_text(path, &old);
    if (status == 0 && !(old && strcmp(old, text) == 0))
        status = fail(path,
                      "belongs to another file too, and is not true of %s; give the output "
                      "another name",
                      image);
    free(old);
    return status;
}

static struct rescaling rescaling_of(const struct writer_plan *plan)
{
    const struct page *from = plan->source->info.pages, *to = plan->pages;
    return (struct rescaling){ { from->width, from->height }, { to->width, to->height }, false };
}

static bool keeps_size(const struct writer_plan *plan)
{
    const struct rescaling sizes = rescaling_of(plan);
    return memcmp(sizes.from, sizes.to, sizeof sizes.from) == 0;
}

/* What it says of single bands goes only if they stay. */
static int drop_stale(struct writer *writer, const char *from, struct field *xml)
{
    struct metadata metadata;
    const bool failed = writer_source_metadata(writer, 0, &metadata) ||
                        writer_revise_metadata(writer, 0, &metadata) ||
                        gdal_drop_stale(from, xml, !metadata.has_new_channels, &(bool){ true });
    metadata_free(&metadata);
    return failed ? -1 : 0;
}

static int carry(struct task *task, struct writer *writer, enum sidecar kind, const char *from)
{
    const struct writer_plan *plan = &writer->plan;
    /* Only a world file with the output's own extension is sure to be preferred. */
    const bool is_renamed =
        sidecar_is_world(kind) &&
        strcasecmp(file_extension(plan->source->info.name), file_extension(plan->name)) != 0;
    const bool in_capitals = strchr("WJBT", strchr(from, '\0')[-1]);
    char to[PATH_MAX];
    if (!sidecar_name(to, plan->name, kind = is_renamed ? SIDECAR_SHORT_WORLD : kind,
                      in_capitals) &&
        !(is_renamed && sidecar_name(to, plan->name, kind = SIDECAR_ANY_WORLD, in_capitals)))
        return fail(plan->name, "the name is too long; choose a shorter one");
    if (kind == SIDECAR_MASK) /* one of another size goes into the TIFF */
        return (writer->has_mask_beside =
                    plan->source->overlay && plan->source->overlay->mask && keeps_size(plan))
                   ? sidecars_copy(task, from, to)
                   : 0;
    struct field text = { 0 };
    const int status = file_read_text(from, &text.data);
    if (!text.data)
        return status;
    text.bytes = strlen(text.data);
    const struct rescaling rescaling = rescaling_of(plan);
    const bool failed = (kind == SIDECAR_XML && drop_stale(writer, from, &text)) ||
                        (!keeps_size(plan) && sidecar_rescale(from, &text, kind, &rescaling)) ||
                        put_text(task, plan->name, kind, to, text.data);
    free(text.data);
    return failed ? -1 : 0;
}

/* The metadata has all of a world file, a .prj file and a mask, and the most of a .aux.xml file. */
static void warn_of_loss(const struct writer_plan *plan, enum sidecar kind, const char *from)
{
    const bool holds_place = plan->format != FORMAT_PNG && plan->format != FORMAT_ZARR;
    if (!holds_place || kind >= SIDECAR_MAPINFO || (kind == SIDECAR_XML && !plan->path))
        warn_user(from, "cannot follow the image into %s; write a TIFF or PNG file to keep it all",
                  plan->path ? "this format" : "a stream");
}

int sidecars_write(void *owner, struct writer *writer)
{
    struct task *task = owner;
    const struct writer_plan *plan = &writer->plan;
    const bool takes_sidecars =
        plan->path && (plan->format == FORMAT_TIFF || plan->format == FORMAT_PNG);
    if (plan->path && plan->format != FORMAT_ZARR && retire_old(task, plan, takes_sidecars) != 0)
        return -1;
    if (!plan->source || !plan->source->has_sidecars)
        return 0;
    writer->has_sidecars = takes_sidecars;
    char from[PATH_MAX];
    for (enum sidecar kind = 0; kind < SIDECAR_OVERVIEWS; kind++) {
        if (!sidecar_find(from, plan->source->info.name, kind))
            continue;
        if (!takes_sidecars)
            warn_of_loss(plan, kind, from);
        else if (carry(task, writer, kind, from) != 0)
            return -1;
        kind = sidecar_is_world(kind) ? SIDECAR_ANY_WORLD : kind; /* GDAL reads only the first */
    }
    return 0;
}
