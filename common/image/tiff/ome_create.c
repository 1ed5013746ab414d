/* ome_create.c: OME-XML of the 2016-06 schema, for an output whose source has none.
 *
 * Each run of like pages in one series becomes an Image. Its TiffData elements name no file, so the
 * output can be renamed. */
#include "image/metadata/imagej.h"
#include "image/metadata/series.h"
#include "image/zarr/multiscale.h"
#include "ome.h"
#include "tiff_reader.h"
#include "tiff_writer.h"

#include <string.h>

#define SCHEMA "http://www.openmicroscopy.org/Schemas/OME/2016-06"

struct creation {
    struct writer *writer;
    const struct metadata *metadata; /* of the first page */
    const char *text;                /* a description that is not ImageJ's, or NULL */
    size_t image_count, directory;   /* so far */
    int status;
};

bool ome_is_named(const char *path)
{
    static const char *const extensions[] = { ".tif", ".tiff", ".btf", ".tf2", ".tf8" };
    const char *extension = file_extension(path);
    const ptrdiff_t length = strlen(".ome");
    bool is_tiff = false;
    for (size_t i = 0; i < ARRAY_LEN(extensions); i++)
        is_tiff |= strcasecmp(extension, extensions[i]) == 0;
    return is_tiff && extension - path >= length &&
           strncasecmp(extension - length, ".ome", length) == 0;
}

/* The pixel's size follows the output's resolution where it has one, so that the two agree to the
 * last digit. A scale on a map is not the size of a specimen. */
static void put_steps(struct xml *xml, const struct writer_plan *plan, size_t first,
                      const struct metadata *metadata)
{
    if (!plan->source)
        return;
    const struct image_info *source = &plan->source->info;
    struct series series = source->series[source->pages[first].series];
    const int sides[] = { plan->pages[first].width, plan->pages[first].height };
    for (enum series_axis axis = SERIES_X; axis <= SERIES_Y; axis++)
        series.step[axis].value *= series.is_on_map ? 0 : (double)series.size[axis] / sides[axis];
    series_take_calibration(&series, metadata);
    for (enum series_axis axis = 0; axis < SERIES_C; axis++)
        if (series.step[axis].value > 0)
            xml_put_markup(xml, " %s=\"%.15g\" %sUnit=\"%s\"", ome_steps[axis],
                           series.step[axis].value, ome_steps[axis], series.step[axis].unit);
}

/* Whether the pages fill the Image, in its order. */
static bool fill(const struct page *pages, size_t count, const struct ome_image *image)
{
    for (size_t i = 0; i < count; i++) {
        size_t rest = i;
        for (const enum ome_axis *axis = image->order; axis < image->order + OME_AXES; axis++) {
            if ((size_t)ome_place(&pages[i], *axis) != rest % image->size[*axis])
                return false;
            rest /= image->size[*axis];
        }
        if (rest > 0)
            return false;
    }
    return true;
}

/* Pages that fill no hyperstack are a plain stack, since readers make up the planes that lack. */
static struct ome_image find_axes(const struct page *pages, size_t count)
{
    static const enum ome_axis orders[][OME_AXES] = {
        { OME_C, OME_Z, OME_T }, { OME_C, OME_T, OME_Z }, { OME_Z, OME_C, OME_T },
        { OME_Z, OME_T, OME_C }, { OME_T, OME_C, OME_Z }, { OME_T, OME_Z, OME_C },
    };
    struct ome_image image = { 0 };
    for (enum ome_axis axis = 0; axis < OME_AXES; axis++)
        image.size[axis] = ome_place(&pages[count - 1], axis) + 1;
    for (size_t i = 0; i < ARRAY_LEN(orders); i++) {
        memcpy(image.order, orders[i], sizeof image.order);
        if (fill(pages, count, &image))
            return image;
    }
    return (struct ome_image){ .size = { 1, 1, (int)count }, .order = { OME_C, OME_Z, OME_T } };
}

/* A mask's directory follows its page's, and so ends a run. */
static void put_runs(struct creation *creation, struct xml *xml, const struct ome_image *image,
                     size_t first, size_t count)
{
    const struct reader *source = creation->writer->plan.source;
    for (size_t start = 0, end = 1; start < count; end++) {
        const bool has_mask = source && source->info.pages[first + end - 1].has_mask;
        if (end < count && !has_mask)
            continue;
        xml_put_markup(xml, "<TiffData IFD=\"%zu\"", creation->directory);
        for (size_t i = 0, rest = start; i < OME_AXES; rest /= image->size[image->order[i++]])
            xml_put_markup(xml, " First%c=\"%zu\"", OME_LETTERS[image->order[i]],
                           rest % image->size[image->order[i]]);
        xml_put_markup(xml, " PlaneCount=\"%zu\"/>", end - start);
        creation->directory += end - start + has_mask;
        start = end;
    }
}

/* OME's colour is RGBA as a signed number. */
static void put_channel(struct xml *xml, const struct reader *source, size_t id, int c, int samples)
{
    const struct zarr_image *store = source ? zarr_reader_image(source) : NULL;
    const struct zarr_channel shown =
        store ? zarr_image_channel(store, c) : (struct zarr_channel){ .colour = -1 };
    xml_put_markup(xml, "<Channel ID=\"Channel:%zu:%d\" SamplesPerPixel=\"%d\"", id, c, samples);
    if (shown.name)
        xml_put_attribute(xml, "Name", shown.name);
    if (shown.colour >= 0)
        xml_put_markup(xml, " Color=\"%d\"", (int32_t)((uint32_t)shown.colour << 8 | 0xff));
    xml_put_markup(xml, "/>");
}

static void put_image(struct creation *creation, struct xml *xml, const struct metadata *metadata,
                      size_t first, size_t count)
{
    const struct writer_plan *plan = &creation->writer->plan;
    const struct tiff_reader *tiff = tiff_reader_of(plan->source);
    const struct page *page = &plan->pages[first];
    const struct ome_image image = find_axes(page, count);
    const size_t id = creation->image_count++;
    xml_put_markup(xml, "<Image ID=\"Image:%zu\">", id);
    if (first == 0 && creation->text) {
        xml_put_markup(xml, "<Description>");
        xml_put_text(xml, creation->text);
        xml_put_markup(xml, "</Description>");
    }
    xml_put_markup(
        xml,
        "<Pixels ID=\"Pixels:%zu\" DimensionOrder=\"XY%c%c%c\" Type=\"%s\" "
        "BigEndian=\"%s\" Interleaved=\"%s\" "
        "SizeX=\"%d\" SizeY=\"%d\" SizeC=\"%ld\" SizeZ=\"%d\" SizeT=\"%d\"",
        id, OME_LETTERS[image.order[0]], OME_LETTERS[image.order[1]], OME_LETTERS[image.order[2]],
        ome_types[page->type], tiff && tiff->is_big_endian ? "true" : "false",
        page->channels == 1 || (tiff && tiff->layouts[first].planes > 1) ? "false" : "true",
        page->width, page->height, (long)image.size[OME_C] * page->channels, image.size[OME_Z],
        image.size[OME_T]);
    put_steps(xml, plan, first, metadata);
    xml_put_markup(xml, ">");
    for (int channel = 0; channel < image.size[OME_C]; channel++)
        put_channel(xml, plan->source, id, channel, page->channels);
    put_runs(creation, xml, &image, first, count);
    xml_put_markup(xml, "</Pixels></Image>");
}

static void put_images(void *context, struct xml *xml, const struct xml_element *root)
{
    (void)root;
    struct creation *creation = context;
    const struct writer_plan *plan = &creation->writer->plan;
    for (size_t first = 0, end; first < plan->page_count && creation->status == 0; first = end) {
        const struct page *page = &plan->pages[first];
        for (end = first + 1; end < plan->page_count && plan->pages[end].series == page->series &&
                              same_shape(&plan->pages[end], page);)
            end++;
        struct metadata later = { 0 };
        if (!ome_types[page->type])
            creation->status =
                fail(plan->name, "OME has no type for %s samples; take .ome out of the name",
                     sample_info[page->type].name);
        else if (first == 0 ||
                 (creation->status = tiff_writer_metadata(creation->writer, first, &later)) == 0)
            put_image(creation, xml, first == 0 ? creation->metadata : &later, first, end - first);
        metadata_free(&later);
    }
}

int ome_create(struct writer *writer, struct metadata *metadata)
{
    static const char empty[] =
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?><OME xmlns=\"" SCHEMA "\" "
        "xmlns:xsi=\"http://www.w3.org/2001/XMLSchema-instance\" "
        "xsi:schemaLocation=\"" SCHEMA " " SCHEMA "/ome.xsd\"></OME>";
    struct field *description = &metadata->fields[FIELD_DESCRIPTION],
                 *second = &metadata->fields[FIELD_SECOND_DESCRIPTION];
    /* Of two descriptions, ImageJ reads the second and OME's readers the first. */
    if (imagej_recognises(description->data) && !second->data) {
        *second = *description;
        *description = (struct field){ 0 };
    }
    struct creation creation = { writer, metadata, .text = description->data };
    char *xml;
    xml_edit(empty, (struct xml_handlers){ NULL, put_images, &creation }, &xml);
    metadata_drop(metadata, FIELD_DESCRIPTION);
    if (!xml)
        return fail(writer->plan.name, "out of memory for the OME-XML");
    *description = (struct field){ xml, strlen(xml) };
    return creation.status;
}
