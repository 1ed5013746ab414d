/* ome.c: finds in OME-XML the place of each page.
 *
 * A TiffData element gives a run of directories, and the place of the first in its Image. In a set
 * of files each holds the XML of all, and a UUID element says which file a run is in. */
#include "ome.h"

#include "tiff_reader.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

struct run {
    size_t image;
    int directory, count, first[OME_AXES];
    bool names_file;
    uint64_t uuid, file_name; /* digests */
};

struct parse {
    struct ome *ome;
    XML_Parser parser;
    int depth;
    bool in_image, in_uuid;
    uint64_t uuid;
    struct run *runs;
    size_t run_count;
};

bool ome_recognises(const char *description)
{
    if (!description)
        return false;
    /* Bio-Formats puts a declaration and a comment before the root. */
    const char *root = strchr(description, '<');
    if (root && root - description > 8)
        return false;
    while (root && (root[1] == '?' || root[1] == '!'))
        root = strchr(root + 1, '<');
    const size_t length = root ? strcspn(root, " \t\r\n>") : 0;
    return length >= 4 && strchr("<:", root[length - 4]) && !memcmp(root + length - 3, "OME", 3);
}

bool ome_is_element(const char *element, const char *name)
{
    const char *colon = strchr(element, ':');
    return strcmp(colon ? colon + 1 : element, name) == 0;
}

static int number_attribute(const char **attributes, const char *name, int otherwise)
{
    const char *text = xml_attribute(attributes, name, NULL);
    const long value = text ? strtol(text, NULL, 10) : -1;
    return value >= 0 && value < INT_MAX ? (int)value : otherwise;
}

int ome_axis_attribute(const char **attributes, const char *prefix, enum ome_axis axis,
                       int otherwise)
{
    char name[16];
    snprintf(name, sizeof name, "%s%c", prefix, "CZT"[axis]);
    return number_attribute(attributes, name, otherwise);
}

static void *grown(struct parse *parse, void *array, size_t count, size_t size)
{
    void *more = array_grown(array, count, size);
    if (!more)
        XML_StopParser(parse->parser, false);
    return more;
}

static void add_image(struct parse *parse)
{
    struct ome *ome = parse->ome;
    struct ome_image *images = grown(parse, ome->images, ome->image_count, sizeof *images);
    if (!images)
        return;
    ome->images = images;
    images[ome->image_count++] =
        (struct ome_image){ { 1, 1, 1 }, { OME_C, OME_Z, OME_T }, 0, false };
    parse->in_image = true;
}

static void take_pixels(struct ome_image *image, const char **attributes)
{
    const char *order = xml_attribute(attributes, "DimensionOrder", NULL);
    const bool is_ordered = order && strlen(order) == 2 + OME_AXES && strchr(order + 2, 'C') &&
                            strchr(order + 2, 'Z') && strchr(order + 2, 'T');
    for (enum ome_axis axis = 0; axis < OME_AXES; axis++) {
        const int size = ome_axis_attribute(attributes, "Size", axis, 1);
        image->size[axis] = MAX(1, size);
        if (is_ordered)
            image->order[strchr(order + 2, "CZT"[axis]) - (order + 2)] = axis;
    }
}

static void add_run(struct parse *parse, const char **attributes)
{
    struct run *runs = grown(parse, parse->runs, parse->run_count, sizeof *runs);
    if (!runs)
        return;
    parse->runs = runs;
    struct run *run = &runs[parse->run_count++];
    const int usual_count = xml_attribute(attributes, "IFD", NULL) ? 1 : INT_MAX;
    *run = (struct run){ .image = parse->ome->image_count - 1,
                         .directory = number_attribute(attributes, "IFD", 0),
                         .count = number_attribute(attributes, "PlaneCount", usual_count) };
    for (enum ome_axis axis = 0; axis < OME_AXES; axis++)
        run->first[axis] = ome_axis_attribute(attributes, "First", axis, 0);
    parse->ome->images[run->image].has_tiff_data = true;
}

/* FNV-1a, over all but white space. Empty text keeps the digest at 0. */
static uint64_t digest(uint64_t so_far, const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if ((unsigned char)text[i] > ' ')
            so_far = (so_far ^ (unsigned char)text[i]) * 0x100000001b3U;
    return so_far;
}

static uint64_t digest_of(const char *text)
{
    return text ? digest(0, text, strlen(text)) : 0;
}

static void start_element(void *context, const char *element, const char **attributes)
{
    struct parse *parse = context;
    struct ome *ome = parse->ome;
    const int depth = ++parse->depth;
    if (depth == OME_ROOT)
        parse->uuid = digest_of(xml_attribute(attributes, "UUID", NULL));
    if (depth == OME_IMAGE && ome_is_element(element, "Image"))
        add_image(parse);
    if (!parse->in_image)
        return;
    struct ome_image *image = &ome->images[ome->image_count - 1];
    if (depth == OME_PIXELS && ome_is_element(element, "Pixels"))
        take_pixels(image, attributes);
    if (depth == OME_IN_PIXELS && ome_is_element(element, "Channel") && image->samples == 0)
        image->samples = number_attribute(attributes, "SamplesPerPixel", 1);
    if (depth == OME_IN_PIXELS && ome_is_element(element, "TiffData"))
        add_run(parse, attributes);
    if (depth == OME_IN_TIFF_DATA && ome_is_element(element, "UUID") && parse->run_count > 0) {
        struct run *run = &parse->runs[parse->run_count - 1];
        ome->names_files = run->names_file = parse->in_uuid = true;
        run->file_name = digest_of(xml_attribute(attributes, "FileName", NULL));
    }
}

static void end_element(void *context, const char *element)
{
    (void)element;
    struct parse *parse = context;
    parse->in_uuid = false;
    if (parse->depth-- == OME_IMAGE && parse->in_image) {
        struct ome_image *image = &parse->ome->images[parse->ome->image_count - 1];
        image->samples = MAX(1, image->samples);
        image->size[OME_C] = MAX(1, image->size[OME_C] / image->samples);
        parse->in_image = false;
    }
}

static void add_text(void *context, const char *text, int length)
{
    struct parse *parse = context;
    if (parse->in_uuid) {
        struct run *run = &parse->runs[parse->run_count - 1];
        run->uuid = digest(run->uuid, text, length);
    }
}

/* OME-XML has none, and entities would hide elements from ome_rewrite(). */
static void refuse_doctype(void *context, const char *name, const char *system, const char *public,
                           int has_subset)
{
    (void)name, (void)system, (void)public, (void)has_subset;
    XML_StopParser(((struct parse *)context)->parser, false);
}

static enum XML_Error parse_xml(struct parse *parse)
{
    struct ome *ome = parse->ome;
    *parse = (struct parse){ .ome = ome, .runs = parse->runs };
    ome->image_count = 0;
    if (!(parse->parser = XML_ParserCreate(ome->encoding)))
        return XML_ERROR_NO_MEMORY;
    XML_SetUserData(parse->parser, parse);
    XML_SetElementHandler(parse->parser, start_element, end_element);
    XML_SetCharacterDataHandler(parse->parser, add_text);
    XML_SetStartDoctypeDeclHandler(parse->parser, refuse_doctype);
    XML_Parse(parse->parser, ome->xml, (int)strlen(ome->xml), true);
    const enum XML_Error error = XML_GetErrorCode(parse->parser);
    XML_ParserFree(parse->parser);
    return error;
}

/* Empties the runs of other files. This file is known by its UUID, or else by its name, or else by
 * being the only one named. */
static void drop_foreign_runs(struct parse *parse, const char *path)
{
    const uint64_t name = digest_of(basename(path));
    bool has_uuid = false, has_name = false, names_several = false;
    const struct run *named = NULL;
    for (const struct run *run = parse->runs; run < parse->runs + parse->run_count; run++) {
        if (!run->names_file)
            continue;
        has_uuid |= parse->uuid != 0 && run->uuid == parse->uuid;
        has_name |= run->file_name == name;
        names_several |= named && (run->uuid != named->uuid || run->file_name != named->file_name);
        named = run;
    }
    for (struct run *run = parse->runs; run < parse->runs + parse->run_count; run++) {
        const bool is_own = has_uuid   ? run->uuid == parse->uuid
                            : has_name ? run->file_name == name
                                       : !names_several;
        if (run->names_file && !is_own)
            run->count = 0;
    }
}

/* The first page whose directory number is not below `number`. */
static size_t find_page(const struct tiff_reader *tiff, size_t number)
{
    size_t low = 0;
    for (size_t high = tiff->count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (tiff->layouts[middle].directory_number < number)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Returns false if the file ends before the run. */
static bool place_run(struct tiff_reader *tiff, struct ome *ome, const struct run *run)
{
    const struct ome_image *image = &ome->images[run->image];
    int at[OME_AXES];
    for (enum ome_axis axis = 0; axis < OME_AXES; axis++)
        if ((at[axis] = run->first[axis]) >= image->size[axis])
            return true;
    size_t index = find_page(tiff, run->directory);
    for (int left = run->count; left > 0 && at[image->order[2]] < image->size[image->order[2]];
         left--, index++) {
        if (index == tiff->count)
            return false;
        struct page *page = &tiff->pages[index];
        if ((size_t)page->series < ome->image_count)
            break; /* an earlier run has it */
        ome->has_planes = true;
        page->series = (int)run->image;
        page->c = at[OME_C];
        page->z = at[OME_Z];
        page->t = at[OME_T];
        for (int i = 0; ++at[image->order[i]] == image->size[image->order[i]] && i < 2; i++)
            at[image->order[i]] = 0;
    }
    return true;
}

static void place_runs(struct tiff_reader *tiff, struct parse *parse)
{
    const struct image_file *file = &tiff->reader->file;
    struct ome *ome = parse->ome;
    for (size_t i = 0; i < tiff->count; i++)
        tiff->pages[i].series += (int)ome->image_count;
    bool is_complete = true;
    if (parse->run_count > 0) {
        drop_foreign_runs(parse, file->name);
        for (size_t i = 0; i < parse->run_count; i++)
            is_complete &= place_run(tiff, ome, &parse->runs[i]);
    } else if (ome->image_count > 0) {
        is_complete = place_run(tiff, ome, &(struct run){ .count = INT_MAX });
    }
    if (!is_complete)
        file_warn(file, "its OME-XML lists more planes than the file holds");
    if (!ome->has_planes)
        file_warn(file, "its OME-XML does not describe this file's pages, which are taken as a "
                        "plain stack; outputs will not carry it");
}

struct ome *ome_place_pages(struct tiff_reader *tiff, const char *xml)
{
    struct image_file *file = &tiff->reader->file;
    struct ome *ome = allocate(file->name, 1, sizeof *ome + strlen(xml) + 1);
    if (!ome)
        return NULL;
    ome->xml = memcpy(ome + 1, xml, strlen(xml));
    struct parse parse = { .ome = ome };
    enum XML_Error error = parse_xml(&parse);
    if (error != XML_ERROR_NONE) { /* some microscopes write a Latin-1 micro sign */
        ome->encoding = "ISO-8859-1";
        error = parse_xml(&parse);
    }
    if (error == XML_ERROR_NONE) {
        place_runs(tiff, &parse);
    } else {
        file_fail(file, "its OME-XML is damaged (%s); repair it, or remove it with tiffset -u 270",
                  XML_ErrorString(error));
        ome_free(ome);
        ome = NULL;
    }
    free(parse.runs);
    return ome;
}

void ome_free(struct ome *ome)
{
    if (ome)
        free(ome->images);
    free(ome);
}
