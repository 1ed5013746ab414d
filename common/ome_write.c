/* ome_write.c: copies OME-XML byte for byte, except for what the new file changes.
 *
 * That is its UUID, the sample type, the size, and the TiffData elements, which are written afresh.
 * If the source is one file of a set, each Image shrinks to the planes that are here, or goes. */
#include "ome.h"
#include "tiff_reader.h"
#include "writer.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#define WHITE_SPACE " \t\r\n"

enum { NO_PAGE = -1 };

/* The part of an Image that is in this file. */
struct part {
    int first_page;
    int low[OME_AXES], size[OME_AXES];
};

struct rewrite {
    const struct writer_plan *plan;
    const struct tiff_reader *tiff;
    bool expands_palettes;
    struct part *parts;
    int *next_page; /* of the same Image */
    int *directory; /* of each page, in the output */
    char uuid[sizeof "urn:uuid:" + 36];
    json_t *dropped; /* as a set: the IDs of the Images that go */

    XML_Parser parser;
    FILE *out;
    size_t copied; /* bytes of the input that have been dealt with */
    int depth, dropped_depth;
    int image, channel;
    bool in_image, has_runs;
};

struct edit {
    char name[16];
    char value[64]; /* empty to remove the attribute */
    bool is_added;  /* if the element lacks it */
};

/* A version 8 UUID (RFC 9562) from two FNV-1a hashes of all that makes this file differ. */
static void make_uuid(struct rewrite *rewrite)
{
    const struct writer_plan *plan = rewrite->plan;
    const char *const texts[] = { rewrite->tiff->ome->xml, plan->history,
                                  sample_info[plan->pages->type].name,
                                  plan->path ? basename(plan->path) : "" };
    const uint64_t prime = 0x100000001b3U;
    uint64_t high = 0xcbf29ce484222325U, low = plan->source->file.bytes;
    for (size_t i = 0; i < ARRAY_LEN(texts); i++)
        for (size_t at = 0, length = strlen(texts[i]); at <= length; at++) {
            high = (high ^ (unsigned char)texts[i][at]) * prime;
            low = (low ^ high >> 32) * prime;
        }
    snprintf(rewrite->uuid, sizeof rewrite->uuid, "urn:uuid:%08x-%04x-8%03x-%04x-%012" PRIx64,
             (unsigned)(high >> 32), (unsigned)(high >> 16 & 0xffff), (unsigned)(high & 0xfff),
             (unsigned)(0x8000 | low >> 50), low & 0xffffffffffffU);
}

static int place_on(const struct page *page, enum ome_axis axis)
{
    return (const int[]){ [OME_C] = page->c, [OME_Z] = page->z, [OME_T] = page->t }[axis];
}

static void find_parts(struct rewrite *rewrite, bool keeps_directories)
{
    const struct tiff_reader *tiff = rewrite->tiff;
    for (size_t i = 0; i < tiff->ome->image_count; i++)
        rewrite->parts[i].first_page = NO_PAGE;
    for (size_t i = 0, next = 0; i < tiff->count; next += 1 + tiff->pages[i++].has_mask)
        rewrite->directory[i] = (int)(keeps_directories ? tiff->layouts[i].directory_number : next);
    for (int i = (int)tiff->count - 1; i >= 0; i--) {
        const struct page *page = &tiff->pages[i];
        if ((size_t)page->series >= tiff->ome->image_count)
            continue;
        struct part *part = &rewrite->parts[page->series];
        for (enum ome_axis axis = 0; axis < OME_AXES; axis++) {
            const int at = place_on(page, axis);
            const int end = MAX(at + 1, part->low[axis] + part->size[axis]);
            part->low[axis] = part->first_page == NO_PAGE ? at : MIN(at, part->low[axis]);
            part->size[axis] = end - part->low[axis];
        }
        rewrite->next_page[i] = part->first_page;
        part->first_page = i;
    }
}

/* Copies the input up to the current tag, and returns that tag. */
static const char *catch_up(struct rewrite *rewrite)
{
    const char *xml = rewrite->tiff->ome->xml;
    const size_t start = XML_GetCurrentByteIndex(rewrite->parser);
    fwrite(xml + rewrite->copied, 1, start - rewrite->copied, rewrite->out);
    rewrite->copied = start;
    return xml + start;
}

static void drop_element(struct rewrite *rewrite)
{
    catch_up(rewrite);
    rewrite->dropped_depth = rewrite->depth;
}

static struct edit *find_edit(struct edit *edits, size_t count, const char *name, size_t length)
{
    for (size_t i = 0; i < count; i++)
        if (strncmp(name, edits[i].name, length) == 0 && !edits[i].name[length])
            return &edits[i];
    return NULL;
}

/* Copies the current tag, which expat has found well formed, up to the end of its attributes. */
static void edit_tag(struct rewrite *rewrite, struct edit *edits, size_t count)
{
    const char *tag = catch_up(rewrite), *at = tag + strcspn(tag, WHITE_SPACE "/>");
    fwrite(tag, 1, at - tag, rewrite->out);
    for (const char *name; !strchr("/>", *(name = at + strspn(at, WHITE_SPACE)));) {
        const size_t length = strcspn(name, WHITE_SPACE "=");
        const char *quote = strpbrk(name, "\"'"), *end = strchr(quote + 1, *quote) + 1;
        struct edit *edit = find_edit(edits, count, name, length);
        if (!edit) {
            fwrite(at, 1, end - at, rewrite->out);
        } else if (*edit->value) {
            fprintf(rewrite->out, " %s=\"%s\"", edit->name, edit->value);
            edit->is_added = false;
        }
        at = end;
    }
    for (size_t i = 0; i < count; i++)
        if (edits[i].is_added)
            fprintf(rewrite->out, " %s=\"%s\"", edits[i].name, edits[i].value);
    rewrite->copied += at - tag;
}

static struct edit text_edit(const char *name, const char *value)
{
    struct edit edit = { 0 };
    snprintf(edit.name, sizeof edit.name, "%s", name);
    snprintf(edit.value, sizeof edit.value, "%s", value);
    return edit;
}

static struct edit number_edit(const char *name, long value)
{
    struct edit edit = text_edit(name, "");
    snprintf(edit.value, sizeof edit.value, "%ld", value);
    return edit;
}

/* Returns how many edits it made. */
static size_t edit_side(struct edit *edits, char axis, int from, int to, const char **attributes)
{
    if (from == to)
        return 0;
    edits[0] = number_edit(axis == 'X' ? "SizeX" : "SizeY", to);
    edits[1] = text_edit(axis == 'X' ? "PhysicalSizeX" : "PhysicalSizeY", "");
    const char *size = xml_attribute(attributes, edits[1].name, NULL);
    if (size)
        snprintf(edits[1].value, sizeof edits[1].value, "%.15g", strtod(size, NULL) * from / to);
    return 2;
}

static void edit_pixels(struct rewrite *rewrite, const struct part *part, const char **attributes)
{
    static const char *const types[SAMPLE_TYPES] = {
        [SAMPLE_U8] = "uint8",  [SAMPLE_I8] = "int8",    [SAMPLE_U16] = "uint16",
        [SAMPLE_I16] = "int16", [SAMPLE_U32] = "uint32", [SAMPLE_I32] = "int32",
        [SAMPLE_F32] = "float", [SAMPLE_F64] = "double", [SAMPLE_CF32] = "complex",
    };
    const struct page *page = &rewrite->plan->pages[part->first_page];
    const struct tiff_layout *source = &rewrite->tiff->layouts[part->first_page];
    const long samples = source->palette && !rewrite->expands_palettes ? 1 : page->channels;
    struct edit edits[10] = { number_edit("SizeC", part->size[OME_C] * samples),
                              number_edit("SizeZ", part->size[OME_Z]),
                              number_edit("SizeT", part->size[OME_T]) };
    size_t count = 3;
    count += edit_side(edits + count, 'X', source->page.width, page->width, attributes);
    count += edit_side(edits + count, 'Y', source->page.height, page->height, attributes);
    if (types[page->type])
        edits[count++] = text_edit("Type", types[page->type]);
    if (page->type != source->page.type || source->bits < 8)
        edits[count++] = text_edit("SignificantBits", "");
    if (rewrite->expands_palettes && source->palette)
        edits[count++] = text_edit("Interleaved", "true");
    edit_tag(rewrite, edits, count);
}

static void edit_channel(struct rewrite *rewrite, const struct part *part)
{
    const int channel = rewrite->channel++ - part->low[OME_C];
    struct edit samples = number_edit("SamplesPerPixel", 3);
    samples.is_added = true;
    if (channel < 0 || channel >= part->size[OME_C])
        drop_element(rewrite);
    else if (rewrite->expands_palettes && rewrite->tiff->layouts[part->first_page].palette)
        edit_tag(rewrite, &samples, 1);
}

static void edit_plane(struct rewrite *rewrite, const struct part *part, const char **attributes)
{
    static const char *const names[] = { [OME_C] = "TheC", [OME_Z] = "TheZ", [OME_T] = "TheT" };
    struct edit edits[OME_AXES];
    for (enum ome_axis axis = 0; axis < OME_AXES; axis++) {
        const int at = ome_axis_attribute(attributes, "The", axis, 0) - part->low[axis];
        if (at < 0 || at >= part->size[axis]) {
            drop_element(rewrite);
            return;
        }
        edits[axis] = number_edit(names[axis], at);
    }
    edit_tag(rewrite, edits, OME_AXES);
}

/* Whether page `second` holds the plane after that of `first`, in the next directory. */
static bool follows(const struct rewrite *rewrite, const struct part *part, int first, int second)
{
    if (second == NO_PAGE || rewrite->directory[second] != rewrite->directory[first] + 1)
        return false;
    const struct page *pages = rewrite->tiff->pages;
    bool carries = true;
    for (int i = 0; i < OME_AXES; i++) {
        const enum ome_axis axis = rewrite->tiff->ome->images[rewrite->image].order[i];
        const int next = place_on(&pages[first], axis) - part->low[axis] + carries;
        carries = next == part->size[axis];
        if (place_on(&pages[second], axis) - part->low[axis] != (carries ? 0 : next))
            return false;
    }
    return !carries;
}

/* TiffData that names no file means its own, so a name that would need care is left out. */
static const char *plain_file_name(const struct rewrite *rewrite)
{
    if (!rewrite->tiff->ome->names_files || !rewrite->plan->path)
        return NULL;
    const char *name = basename(rewrite->plan->path);
    for (const unsigned char *at = (const unsigned char *)name; *at; at++)
        if (*at < ' ' || *at > '~' || strchr("\"&<>", *at))
            return NULL;
    return name;
}

static void put_runs(struct rewrite *rewrite, const struct part *part, const char *element)
{
    const int prefix = (int)(strlen(element) - strlen("TiffData")); /* of the name space */
    const char *name = plain_file_name(rewrite);
    for (int first = part->first_page, last; first != NO_PAGE; first = rewrite->next_page[last]) {
        for (last = first; follows(rewrite, part, last, rewrite->next_page[last]);)
            last = rewrite->next_page[last];
        const struct page *page = &rewrite->tiff->pages[first];
        fprintf(rewrite->out,
                "<%s IFD=\"%d\" FirstC=\"%d\" FirstZ=\"%d\" FirstT=\"%d\" PlaneCount=\"%d\"",
                element, rewrite->directory[first], page->c - part->low[OME_C],
                page->z - part->low[OME_Z], page->t - part->low[OME_T], last - first + 1);
        if (name)
            fprintf(rewrite->out, "><%.*sUUID FileName=\"%s\">%s</%.*sUUID></%s>", prefix, element,
                    name, rewrite->uuid, prefix, element, element);
        else
            fputs("/>", rewrite->out);
    }
}

static void start_image(struct rewrite *rewrite, const char **attributes)
{
    const int image = ++rewrite->image;
    const char *id = xml_attribute(attributes, "ID", NULL);
    rewrite->channel = 0;
    rewrite->has_runs = false;
    rewrite->in_image = rewrite->parts[image].first_page != NO_PAGE;
    if (rewrite->in_image || !rewrite->tiff->ome->images[image].has_tiff_data)
        return;
    drop_element(rewrite);
    if (id)
        json_object_set_new_nocheck(rewrite->dropped, id, json_null());
}

static void start_in_image(struct rewrite *rewrite, const char *element, const char **attributes)
{
    const struct part *part = &rewrite->parts[rewrite->image];
    if (rewrite->depth == OME_PIXELS && ome_is_element(element, "Pixels"))
        edit_pixels(rewrite, part, attributes);
    if (rewrite->depth != OME_IN_PIXELS)
        return;
    if (ome_is_element(element, "Channel")) {
        edit_channel(rewrite, part);
    } else if (ome_is_element(element, "Plane")) {
        edit_plane(rewrite, part, attributes);
    } else if (ome_is_element(element, "TiffData")) {
        drop_element(rewrite);
        if (!rewrite->has_runs)
            put_runs(rewrite, part, element);
        rewrite->has_runs = true;
    }
}

/* Regions of interest are measured in pixels. */
static bool is_stale_outline(const struct rewrite *rewrite, const char *element)
{
    const struct page *from = rewrite->tiff->pages, *to = rewrite->plan->pages;
    return (from->width != to->width || from->height != to->height) &&
           ((rewrite->depth == OME_IMAGE && ome_is_element(element, "ROI")) ||
            ome_is_element(element, "ROIRef"));
}

static void start_element(void *context, const char *element, const char **attributes)
{
    struct rewrite *rewrite = context;
    rewrite->depth++;
    if (rewrite->dropped_depth)
        return;
    const char *id = xml_attribute(attributes, "ID", NULL);
    if (rewrite->depth == OME_ROOT) {
        struct edit uuid = text_edit("UUID", rewrite->uuid);
        uuid.is_added = true;
        edit_tag(rewrite, &uuid, 1);
    } else if (rewrite->depth == OME_IMAGE && ome_is_element(element, "Image")) {
        start_image(rewrite, attributes);
    } else if ((ome_is_element(element, "ImageRef") && id &&
                json_object_get(rewrite->dropped, id)) ||
               is_stale_outline(rewrite, element)) {
        drop_element(rewrite);
    } else if (rewrite->in_image) {
        start_in_image(rewrite, element, attributes);
    }
}

static void end_element(void *context, const char *element)
{
    (void)element;
    struct rewrite *rewrite = context;
    if (rewrite->depth == rewrite->dropped_depth) {
        rewrite->copied =
            XML_GetCurrentByteIndex(rewrite->parser) + XML_GetCurrentByteCount(rewrite->parser);
        rewrite->dropped_depth = 0;
    }
    if (rewrite->depth-- == OME_IMAGE)
        rewrite->in_image = false;
}

static bool copy_xml(struct rewrite *rewrite, struct field *result)
{
    const struct ome *ome = rewrite->tiff->ome;
    rewrite->parser = XML_ParserCreate(ome->encoding);
    rewrite->out = open_memstream(&result->data, &result->bytes);
    rewrite->copied = 0;
    rewrite->image = -1;
    bool is_copied = rewrite->parser && rewrite->out;
    if (is_copied) {
        XML_SetUserData(rewrite->parser, rewrite);
        XML_SetElementHandler(rewrite->parser, start_element, end_element);
        is_copied = XML_Parse(rewrite->parser, ome->xml, (int)strlen(ome->xml), true) &&
                    fputs(ome->xml + rewrite->copied, rewrite->out) >= 0;
    }
    XML_ParserFree(rewrite->parser);
    return rewrite->out && fclose(rewrite->out) == 0 && is_copied;
}

int ome_rewrite(const struct writer_plan *plan, bool keeps_directories, struct metadata *metadata)
{
    const struct tiff_reader *tiff = plan->source->tiff;
    struct rewrite rewrite = { .plan = plan,
                               .tiff = tiff,
                               .expands_palettes = !keeps_directories,
                               .parts = calloc(tiff->ome->image_count, sizeof *rewrite.parts),
                               .next_page = calloc(tiff->count, sizeof *rewrite.next_page),
                               .directory = calloc(tiff->count, sizeof *rewrite.directory),
                               .dropped = json_object() };
    bool is_written = rewrite.parts && rewrite.next_page && rewrite.directory && rewrite.dropped;
    if (is_written) {
        make_uuid(&rewrite);
        find_parts(&rewrite, keeps_directories);
    }
    /* References to an Image come before it, so if any Image goes, they go in a second pass. */
    for (int pass = 0; is_written && pass <= (json_object_size(rewrite.dropped) > 0); pass++) {
        metadata_drop(metadata, FIELD_DESCRIPTION);
        is_written = copy_xml(&rewrite, &metadata->fields[FIELD_DESCRIPTION]);
    }
    json_decref(rewrite.dropped);
    free(rewrite.directory);
    free(rewrite.next_page);
    free(rewrite.parts);
    return is_written ? 0 : fail(plan->name, "out of memory for the OME-XML");
}
