/* writer.c: hands rows to the backend of a format, and brings the metadata up to date. */
#include "backend.h"
#include "base/parallel.h"
#include "dimap/dimap.h"
#include "image/metadata/imagej.h"
#include "image/metadata/rescale.h"

#include <stdlib.h>

static void pass_skipped_pages(struct writer *writer)
{
    while (writer->page < writer->plan.page_count && writer->plan.pages[writer->page].is_skipped)
        writer->page++;
}

struct writer *writer_open_as(const struct writer_plan *plan, const struct writer_backend *backend)
{
    struct writer *writer = allocate(plan->name, 1, sizeof *writer);
    if (!writer)
        return NULL;
    writer->plan = *plan;
    if (plan->source)
        writer->plan.page_count = plan->source->info.page_count;
    writer->file.fd = plan->fd;
    writer->file.name = plan->name;
    writer->threads = processor_count();
    writer->backend = backend;
    pass_skipped_pages(writer);
    if ((!plan->write_sidecars || plan->write_sidecars(plan->owner, writer) == 0) &&
        (!backend->open || backend->open(writer) == 0))
        return writer;
    writer_close(writer);
    return NULL;
}

struct writer *writer_open(const struct writer_plan *plan)
{
    return plan->open ? plan->open(plan) : writer_open_as(plan, image_formats[plan->format].writer);
}

const struct page *writer_pages(const struct writer *writer)
{
    return writer->plan.pages;
}

int writer_append(struct writer *writer, void *samples, int rows)
{
    if (rows == 0)
        return 0;
    const struct page *page = &writer->plan.pages[writer->page];
    if (writer->page == writer->plan.page_count || writer->row + rows > (size_t)page->height)
        return file_fail(&writer->file, "internal error: more rows than the page has");
    const int status = writer->backend->append(writer, samples, rows);
    writer->row = (writer->row + rows) % page->height;
    writer->page += writer->row == 0;
    pass_skipped_pages(writer);
    return status;
}

int writer_finish(struct writer *writer)
{
    if (writer->page < writer->plan.page_count)
        return file_fail(&writer->file, "internal error: rows are missing");
    return writer->backend->finish ? writer->backend->finish(writer) : 0;
}

void writer_close(struct writer *writer)
{
    if (writer && writer->state && writer->backend->close)
        writer->backend->close(writer->state);
    free(writer);
}

static struct file *open_beside(struct writer *writer, const char *path, bool is_folder)
{
    const struct writer_plan *plan = &writer->plan;
    if (plan->path && plan->open_beside)
        return plan->open_beside(plan->owner, path, is_folder);
    file_fail(&writer->file, "this format is several files, which a stream cannot hold; name a "
                             "file with -o");
    return NULL;
}

struct file *writer_open_beside(struct writer *writer, const char *path)
{
    return open_beside(writer, path, false);
}

struct file *writer_open_folder_beside(struct writer *writer, const char *path)
{
    return open_beside(writer, path, true);
}

static void revise_imagej(const struct writer_plan *plan, struct metadata *metadata,
                          enum field_id id)
{
    struct field *description = &metadata->fields[id];
    if (imagej_recognises(description->data) &&
        !imagej_describes(description->data, plan->pages, plan->page_count)) {
        description->bytes = imagej_drop_counts(description->data);
        metadata_drop(metadata, FIELD_IMAGEJ_SIZES);
        metadata_drop(metadata, FIELD_IMAGEJ_BLOCKS);
    }
}

int writer_source_metadata(struct writer *writer, size_t page, struct metadata *metadata)
{
    const struct writer_plan *plan = &writer->plan;
    *metadata = (struct metadata){ 0 };
    const bool takes_place =
        !writer->has_sidecars && plan->format != FORMAT_PNG && plan->format != FORMAT_ZARR;
    if (plan->source && (takes_place ? reader_metadata
                                     : reader_metadata_in_file)(plan->source, page, metadata) != 0)
        return -1;
    if (plan->history && description_is_ome(metadata->fields[FIELD_DESCRIPTION].data))
        metadata_drop(metadata, FIELD_DESCRIPTION);
    if (page == 0) {
        revise_imagej(plan, metadata, FIELD_DESCRIPTION);
        revise_imagej(plan, metadata, FIELD_SECOND_DESCRIPTION);
    }
    return 0;
}

static int rescale(struct writer *writer, size_t page, struct metadata *metadata)
{
    const struct page *from = &writer->plan.source->info.pages[page],
                      *to = &writer->plan.pages[page];
    if (from->width == to->width && from->height == to->height)
        return 0;
    const struct rescaling rescaling = { { from->width, from->height },
                                         { to->width, to->height },
                                         from->is_rgb };
    const char *dropped = NULL;
    const int status = metadata_rescale(writer->plan.name, metadata, &rescaling, &dropped);
    if (dropped && !writer->has_warned)
        warn_user(writer->plan.name, "%s are measured in the input's pixels, and are left out",
                  dropped);
    writer->has_warned |= dropped != NULL;
    return status;
}

/* DIMAP's own writer does more than this. */
static int revise_dimap(struct writer *writer, size_t page, struct metadata *metadata)
{
    const struct writer_plan *plan = &writer->plan;
    if (plan->format == FORMAT_TIFF)
        return dimap_revise(plan->name, metadata, &plan->source->info.pages[page],
                            &plan->pages[page]);
    if (plan->format != FORMAT_DIMAP && !writer->has_warned)
        warn_user(plan->name, "SNAP's metadata is left out; write .tif or .dim to keep it");
    writer->has_warned = true;
    return 0;
}

int writer_revise_metadata(struct writer *writer, size_t page, struct metadata *metadata)
{
    const struct writer_plan *plan = &writer->plan;
    if (plan->source && plan->pages[page].type != plan->source->info.pages[page].type) {
        metadata_drop(metadata, FIELD_LOOKUP_TABLE);
        if (metadata->colours == COLOURS_LOOKUP)
            metadata->colours = COLOURS_PLAIN;
    }
    if (plan->source && rescale(writer, page, metadata) != 0)
        return -1;
    if (plan->revise && plan->revise(plan->context, &plan->pages[page], metadata) != 0)
        return -1;
    if (!plan->history)
        return 0;
    if (plan->source && metadata->fields[FIELD_DIMAP].data &&
        revise_dimap(writer, page, metadata) != 0)
        return -1;
    if (gdal_drop_stale(plan->name, &metadata->fields[FIELD_GDAL_XML], true,
                        &writer->has_warned_of_gdal) != 0)
        return -1;
    return page == 0 ? metadata_add_history(plan->name, metadata, plan->history) : 0;
}
