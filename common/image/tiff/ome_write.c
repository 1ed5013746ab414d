/* ome_write.c: copies OME-XML byte for byte, except for what the new file changes.
 *
 * That is its UUID, the sample type, the size, and the TiffData elements, which are written afresh.
 * If the source is one file of a set, each Image shrinks to the planes that are here, or goes.
 *
 * If all the set is written, its Images and TiffData stay instead. Each file can work out the new
 * UUIDs of the others, so they may be written in any order and by any process. What a companion
 * file held goes into the first file that it names. */
#include "image/writer.h"
#include "ome.h"
#include "tiff_reader.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

enum { NO_PAGE = -1, UUID_BYTES = sizeof "urn:uuid:" + 36 };

const char *const ome_types[SAMPLE_TYPES] = {
    [SAMPLE_U8] = "uint8",  [SAMPLE_I8] = "int8",    [SAMPLE_U16] = "uint16",
    [SAMPLE_I16] = "int16", [SAMPLE_U32] = "uint32", [SAMPLE_I32] = "int32",
    [SAMPLE_F32] = "float", [SAMPLE_F64] = "double", [SAMPLE_CF32] = "complex",
};

/* The part of an Image that is in this file. */
struct part {
    int first_page;
    int low[OME_AXES], size[OME_AXES];
};

struct rewrite {
    const struct writer_plan *plan;
    const struct tiff_reader *tiff;
    const struct ome_document *document;
    struct part *parts;
    int *next_page; /* of the same Image */
    int *directory; /* of each page, in the output */
    char uuid[UUID_BYTES];
    json_t *dropped; /* as a set: the IDs of the Images that go */

    const char *master_name;      /* the file of a set that is to hold the XML */
    const struct ome_run *master; /* one of its runs */

    int image, channel;
    size_t runs_seen;
    bool in_image, in_run, has_runs;
};

/* A version 8 UUID (RFC 9562) from two FNV-1a hashes of all that makes a file differ: its source,
 * which two digests stand for, and how it was made. */
static void make_uuid(char uuid[UUID_BYTES], const struct writer_plan *plan, uint64_t source,
                      uint64_t name, size_t history_bytes)
{
    const uint64_t prime = 0x100000001b3U;
    uint64_t high = (source ^ 0xcbf29ce484222325U) * prime ^ name;
    uint64_t low = name * prime ^ plan->pages->type;
    for (size_t at = 0; at < history_bytes; at++) {
        high = (high ^ (unsigned char)plan->history[at]) * prime;
        low = (low ^ high >> 32) * prime;
    }
    snprintf(uuid, UUID_BYTES, "urn:uuid:%08x-%04x-8%03x-%04x-%012" PRIx64, (unsigned)(high >> 32),
             (unsigned)(high >> 16 & 0xffff), (unsigned)(high & 0xfff),
             (unsigned)(0x8000 | low >> 50), low & 0xffffffffffffU);
}

static void make_set_uuid(char uuid[UUID_BYTES], const struct writer_plan *plan,
                          const struct ome_run *run)
{
    make_uuid(uuid, plan, run->uuid, run->file_name, plan->set.history_bytes);
}

static void find_parts(struct rewrite *rewrite)
{
    const struct tiff_reader *tiff = rewrite->tiff;
    for (size_t i = 0; i < rewrite->document->image_count; i++)
        rewrite->parts[i].first_page = NO_PAGE;
    for (size_t i = 0, next = 0; i < tiff->count; next += 1 + tiff->pages[i++].has_mask)
        rewrite->directory[i] = (int)next;
    for (int i = (int)tiff->count - 1; i >= 0; i--) {
        const struct page *page = &tiff->pages[i];
        if ((size_t)page->series >= rewrite->document->image_count)
            continue;
        struct part *part = &rewrite->parts[page->series];
        for (enum ome_axis axis = 0; axis < OME_AXES; axis++) {
            const int at = ome_place(page, axis);
            const int end = MAX(at + 1, part->low[axis] + part->size[axis]);
            part->low[axis] = part->first_page == NO_PAGE ? at : MIN(at, part->low[axis]);
            part->size[axis] = end - part->low[axis];
        }
        rewrite->next_page[i] = part->first_page;
        part->first_page = i;
    }
}

static void edit_side(struct xml *xml, const struct xml_element *pixels, int axis, int from, int to)
{
    if (from == to)
        return;
    const char *physical = ome_steps[axis];
    xml_replace_number(xml, axis ? "SizeY" : "SizeX", to);
    xml_replace_number(xml, physical,
                       strtod(xml_attribute(pixels, physical, ""), NULL) * from / to);
}

static void edit_samples(const struct rewrite *rewrite, int first_page, struct xml *xml,
                         const struct xml_element *element)
{
    const struct page *page = &rewrite->plan->pages[first_page];
    const struct tiff_layout *source = &rewrite->tiff->layouts[first_page];
    edit_side(xml, element, 0, source->page.width, page->width);
    edit_side(xml, element, 1, source->page.height, page->height);
    if (ome_types[page->type])
        xml_replace(xml, "Type", ome_types[page->type]);
    if (page->type != source->page.type || source->bits < 8)
        xml_replace(xml, "SignificantBits", NULL);
    if (source->palette)
        xml_replace(xml, "Interleaved", "true");
}

static void edit_pixels(struct rewrite *rewrite, const struct part *part, struct xml *xml,
                        const struct xml_element *element)
{
    const struct page *page = &rewrite->plan->pages[part->first_page];
    xml_replace_number(xml, "SizeC", (double)part->size[OME_C] * page->channels);
    xml_replace_number(xml, "SizeZ", part->size[OME_Z]);
    xml_replace_number(xml, "SizeT", part->size[OME_T]);
    edit_samples(rewrite, part->first_page, xml, element);
}

static void edit_channel(struct rewrite *rewrite, const struct part *part, struct xml *xml)
{
    const int channel = rewrite->channel++ - part->low[OME_C];
    if (channel < 0 || channel >= part->size[OME_C])
        xml_drop(xml);
    else if (rewrite->tiff->layouts[part->first_page].palette)
        xml_set(xml, "SamplesPerPixel", "3");
}

static void edit_plane(const struct part *part, struct xml *xml, const struct xml_element *element)
{
    static const char *const names[] = { [OME_C] = "TheC", [OME_Z] = "TheZ", [OME_T] = "TheT" };
    for (enum ome_axis axis = 0; axis < OME_AXES; axis++) {
        const int at = ome_axis_attribute(element, "The", axis, 0) - part->low[axis];
        if (at < 0 || at >= part->size[axis])
            xml_drop(xml);
        else if (part->low[axis] > 0)
            xml_replace_number(xml, names[axis], at);
    }
}

/* Whether page `second` holds the plane after that of `first`, in the next directory. */
static bool follows(const struct rewrite *rewrite, const struct part *part, int first, int second)
{
    if (second == NO_PAGE || rewrite->directory[second] != rewrite->directory[first] + 1)
        return false;
    const struct page *pages = rewrite->tiff->pages;
    bool carries = true;
    for (int i = 0; i < OME_AXES; i++) {
        const enum ome_axis axis = rewrite->document->images[rewrite->image].order[i];
        const int next = ome_place(&pages[first], axis) - part->low[axis] + carries;
        carries = next == part->size[axis];
        if (ome_place(&pages[second], axis) - part->low[axis] != (carries ? 0 : next))
            return false;
    }
    return !carries;
}

/* TiffData that names no file means its own, so a name that XML cannot hold is left out. */
static const char *file_name(const struct rewrite *rewrite)
{
    const char *name = rewrite->plan->path ? basename(rewrite->plan->path) : NULL;
    return rewrite->document->names_files && name && xml_can_hold(name) ? name : NULL;
}

static void put_runs(struct rewrite *rewrite, const struct part *part, struct xml *xml,
                     const char *element)
{
    const int prefix = (int)(strlen(element) - strlen("TiffData")); /* of the name space */
    const char *name = file_name(rewrite);
    for (int first = part->first_page, last; first != NO_PAGE; first = rewrite->next_page[last]) {
        for (last = first; follows(rewrite, part, last, rewrite->next_page[last]);)
            last = rewrite->next_page[last];
        const struct page *page = &rewrite->tiff->pages[first];
        xml_put_markup(
            xml, "<%s IFD=\"%d\" FirstC=\"%d\" FirstZ=\"%d\" FirstT=\"%d\" PlaneCount=\"%d\"%s>",
            element, rewrite->directory[first], page->c - part->low[OME_C],
            page->z - part->low[OME_Z], page->t - part->low[OME_T], last - first + 1,
            name ? "" : "/");
        if (!name)
            continue;
        xml_put_markup(xml, "<%.*sUUID", prefix, element);
        xml_put_attribute(xml, "FileName", name);
        xml_put_markup(xml, ">%s</%.*sUUID></%s>", rewrite->uuid, prefix, element, element);
    }
}

static void start_image(struct rewrite *rewrite, struct xml *xml, const char *id)
{
    const int image = ++rewrite->image;
    rewrite->channel = 0;
    rewrite->has_runs = false;
    rewrite->in_image = rewrite->parts[image].first_page != NO_PAGE;
    if (rewrite->in_image || !rewrite->document->images[image].has_tiff_data)
        return;
    xml_drop(xml);
    if (id)
        json_object_set_new_nocheck(rewrite->dropped, id, json_null());
}

static void start_in_image(struct rewrite *rewrite, struct xml *xml,
                           const struct xml_element *element)
{
    const struct part *part = &rewrite->parts[rewrite->image];
    if (element->depth == OME_PIXELS && xml_is(element, "Pixels"))
        edit_pixels(rewrite, part, xml, element);
    if (element->depth != OME_IN_PIXELS)
        return;
    if (xml_is(element, "Channel")) {
        edit_channel(rewrite, part, xml);
    } else if (xml_is(element, "Plane")) {
        edit_plane(part, xml, element);
    } else if (xml_is(element, "TiffData")) {
        xml_drop(xml);
        if (!rewrite->has_runs)
            put_runs(rewrite, part, xml, element->name);
        rewrite->has_runs = true;
    }
}

static bool is_resized(const struct rewrite *rewrite)
{
    const struct page *from = rewrite->tiff->pages, *to = rewrite->plan->pages;
    return from->width != to->width || from->height != to->height;
}

/* Regions of interest are measured in pixels. */
static bool is_stale_outline(const struct rewrite *rewrite, const struct xml_element *element)
{
    return is_resized(rewrite) &&
           ((element->depth == OME_IMAGE && xml_is(element, "ROI")) || xml_is(element, "ROIRef"));
}

static void start_element(void *context, struct xml *xml, const struct xml_element *element)
{
    struct rewrite *rewrite = context;
    const char *id = xml_attribute(element, "ID", NULL);
    rewrite->in_image &= element->depth > OME_IMAGE;
    if (element->depth == OME_ROOT) {
        rewrite->image = -1;
        xml_set(xml, "UUID", rewrite->uuid);
    } else if (element->depth == OME_IMAGE && xml_is(element, "Image")) {
        start_image(rewrite, xml, id);
    } else if ((id && xml_is(element, "ImageRef") && json_object_get(rewrite->dropped, id)) ||
               is_stale_outline(rewrite, element)) {
        xml_drop(xml);
    } else if (rewrite->in_image) {
        start_in_image(rewrite, xml, element);
    }
}

static void start_in_set(void *context, struct xml *xml, const struct xml_element *element)
{
    struct rewrite *rewrite = context;
    char master_uuid[UUID_BYTES];
    if (element->depth == OME_ROOT) {
        rewrite->image = -1;
        xml_set(xml, "UUID", rewrite->uuid);
    } else if (element->depth == OME_IMAGE) {
        rewrite->in_image =
            xml_is(element, "Image") && rewrite->document->images[++rewrite->image].has_tiff_data;
    }
    if (element->depth == OME_IMAGE && xml_is(element, "BinaryOnly")) {
        make_set_uuid(master_uuid, rewrite->plan, rewrite->master);
        xml_drop(xml);
        xml_put_markup(xml, "<%s", element->name);
        xml_put_attribute(xml, "MetadataFile", rewrite->master_name);
        xml_put_markup(xml, " UUID=\"%s\"/>", master_uuid);
    } else if (is_stale_outline(rewrite, element)) {
        xml_drop(xml);
    } else if (rewrite->in_image && element->depth == OME_PIXELS && xml_is(element, "Pixels")) {
        edit_samples(rewrite, 0, xml, element);
    } else if (element->depth == OME_IN_PIXELS) {
        rewrite->in_run = rewrite->in_image && ome_is_run(element);
        rewrite->runs_seen += rewrite->in_run;
    }
}

static void end_in_set(void *context, struct xml *xml, const struct xml_element *element)
{
    struct rewrite *rewrite = context;
    rewrite->in_run &= element->depth > OME_IN_PIXELS;
    if (!rewrite->in_run || !ome_is_file_reference(element))
        return;
    char uuid[UUID_BYTES];
    make_set_uuid(uuid, rewrite->plan, &rewrite->document->runs[rewrite->runs_seen - 1]);
    xml_drop_text(xml);
    xml_put_text(xml, uuid);
}

/* One file speaks for all, so what happens to it must happen to the others: they have its type,
 * and its size if that changes. Directories must keep their numbers, and files their names. */
static bool can_stay_in_set(const struct rewrite *rewrite)
{
    const struct writer_plan *plan = rewrite->plan;
    const struct tiff_reader *tiff = rewrite->tiff;
    const struct ome_document *document = rewrite->document;
    bool can = plan->set.includes && plan->path && document->file_count > 1 &&
               tiff->ome->run->file_name == ome_digest(basename(plan->path));
    for (size_t i = 0; i < tiff->count && can; i++)
        can = (size_t)rewrite->directory[i] == tiff->layouts[i].directory_number &&
              !tiff->layouts[i].palette && tiff->pages[i].channels == plan->pages[i].channels &&
              plan->pages[i].type == plan->pages->type &&
              (!is_resized(rewrite) || same_shape(&tiff->pages[i], tiff->pages));
    for (size_t i = 0; i < document->run_count && can; i++) {
        const struct ome_image *image = &document->images[document->runs[i].image],
                               *first = &document->images[document->runs->image];
        can = document->runs[i].file_name != 0 && image->type == first->type &&
              (!is_resized(rewrite) ||
               (image->width == first->width && image->height == first->height));
    }
    return can && ome_set_is_whole(tiff->ome->document, plan);
}

/* The master stays, if it has planes. Returns the XML to start from. */
static const char *choose_master(struct rewrite *rewrite)
{
    const struct ome *ome = rewrite->tiff->ome;
    const struct ome_document *document = rewrite->document;
    rewrite->master_name = document->file_names[0];
    for (size_t i = 0; i < document->file_count && ome->is_binary_only; i++)
        if (strcmp(document->file_names[i], ome->own->metadata_file) == 0)
            rewrite->master_name = document->file_names[i];
    const uint64_t name = ome_digest(rewrite->master_name);
    for (rewrite->master = document->runs; rewrite->master->file_name != name;)
        rewrite->master++;
    return ome->is_binary_only && ome->run->file_name != name ? ome->xml : document->xml;
}

static bool write_in_set(struct rewrite *rewrite, char **xml)
{
    make_set_uuid(rewrite->uuid, rewrite->plan, rewrite->tiff->ome->run);
    return !xml_edit(choose_master(rewrite),
                     (struct xml_handlers){ start_in_set, end_in_set, rewrite }, xml);
}

static bool write_alone(struct rewrite *rewrite, char **xml)
{
    const struct writer_plan *plan = rewrite->plan;
    make_uuid(rewrite->uuid, plan, ome_digest(rewrite->document->xml) ^ plan->source->file.bytes,
              ome_digest(plan->path ? basename(plan->path) : ""), strlen(plan->history));
    bool is_written = true;
    /* References to an Image come before it, so if any Image goes, they go in a second pass. */
    for (int pass = 0; is_written && pass <= (json_object_size(rewrite->dropped) > 0); pass++) {
        free(*xml);
        is_written = !xml_edit(rewrite->document->xml,
                               (struct xml_handlers){ start_element, NULL, rewrite }, xml);
    }
    return is_written;
}

int ome_rewrite(const struct writer_plan *plan, struct metadata *metadata)
{
    const struct tiff_reader *tiff = tiff_reader_of(plan->source);
    const struct ome_document *document = tiff->ome->document;
    struct rewrite rewrite = { .plan = plan,
                               .tiff = tiff,
                               .document = document,
                               .parts = calloc(document->image_count, sizeof *rewrite.parts),
                               .next_page = calloc(tiff->count, sizeof *rewrite.next_page),
                               .directory = calloc(tiff->count, sizeof *rewrite.directory),
                               .dropped = json_object() };
    struct field *description = &metadata->fields[FIELD_DESCRIPTION];
    metadata_drop(metadata, FIELD_DESCRIPTION);
    bool is_written = rewrite.parts && rewrite.next_page && rewrite.directory && rewrite.dropped;
    if (is_written) {
        find_parts(&rewrite);
        is_written =
            (can_stay_in_set(&rewrite) ? write_in_set : write_alone)(&rewrite, &description->data);
        description->bytes = is_written ? strlen(description->data) : 0;
    }
    json_decref(rewrite.dropped);
    free(rewrite.directory);
    free(rewrite.next_page);
    free(rewrite.parts);
    return is_written ? 0 : fail(plan->name, "out of memory for the OME-XML");
}
