/* ome.c: finds in OME-XML the place of each page, and the references to this file.
 *
 * A TiffData element gives a run of directories, and the place of the first in its Image. In a set
 * of files one XML describes all, and a UUID element says which file a run is in. */
#include "ome.h"

#include "image/metadata/series.h"
#include "tiff_reader.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

struct parse {
    struct ome_document *ome;
    bool in_image, in_run;
};

const char *const ome_steps[SERIES_C] = { "PhysicalSizeX", "PhysicalSizeY", "PhysicalSizeZ",
                                          "TimeIncrement" };

uint64_t ome_digest(const char *text)
{
    uint64_t hash = 0;
    for (; *text; text++)
        if ((unsigned char)*text > ' ')
            hash = (hash ^ (unsigned char)*text) * 0x100000001b3U;
    return hash;
}

static int number_attribute(const struct xml_element *element, const char *name, int otherwise)
{
    const char *text = xml_attribute(element, name, NULL);
    const long value = text ? strtol(text, NULL, 10) : -1;
    return value >= 0 && value < INT_MAX ? (int)value : otherwise;
}

int ome_axis_attribute(const struct xml_element *element, const char *prefix, enum ome_axis axis,
                       int otherwise)
{
    char name[16];
    snprintf(name, sizeof name, "%s%c", prefix, OME_LETTERS[axis]);
    return number_attribute(element, name, otherwise);
}

static bool add_image(struct ome_document *ome)
{
    struct ome_image *images = array_grown(ome->images, ome->image_count, sizeof *images);
    if (!images)
        return false;
    ome->images = images;
    images[ome->image_count++] =
        (struct ome_image){ .size = { 1, 1, 1 }, .order = { OME_C, OME_Z, OME_T } };
    return true;
}

static void take_pixels(struct ome_image *image, const struct xml_element *element)
{
    const char *order = xml_attribute(element, "DimensionOrder", NULL);
    const bool is_ordered = order && strlen(order) == 2 + OME_AXES && strchr(order + 2, 'C') &&
                            strchr(order + 2, 'Z') && strchr(order + 2, 'T');
    for (enum ome_axis axis = 0; axis < OME_AXES; axis++) {
        const int size = ome_axis_attribute(element, "Size", axis, 1);
        image->size[axis] = MAX(1, size);
        if (is_ordered)
            image->order[strchr(order + 2, OME_LETTERS[axis]) - (order + 2)] = axis;
    }
    for (enum series_axis axis = 0; axis < SERIES_C; axis++) {
        char unit[32];
        snprintf(unit, sizeof unit, "%sUnit", ome_steps[axis]);
        image->step[axis] =
            series_step(axis, strtod(xml_attribute(element, ome_steps[axis], ""), NULL),
                        xml_attribute(element, unit, axis == SERIES_T ? "s" : MICROMETRE));
    }
    image->width = number_attribute(element, "SizeX", 0);
    image->height = number_attribute(element, "SizeY", 0);
    image->type = ome_digest(xml_attribute(element, "Type", ""));
    image->significant_bits = number_attribute(element, "SignificantBits", 0);
}

static bool add_channel(struct ome_image *image, const struct xml_element *element)
{
    if (image->samples == 0)
        image->samples = number_attribute(element, "SamplesPerPixel", 1);
    char **names = array_grown(image->channel_names, image->channel_count, sizeof *names);
    if (!names)
        return false;
    image->channel_names = names;
    return (names[image->channel_count++] = strdup(xml_attribute(element, "Name", ""))) != NULL;
}

static bool add_run(struct ome_document *ome, const struct xml_element *element)
{
    struct ome_run *runs = array_grown(ome->runs, ome->run_count, sizeof *runs);
    if (!runs)
        return false;
    ome->runs = runs;
    struct ome_run *run = &runs[ome->run_count++];
    const int usual_count = xml_attribute(element, "IFD", NULL) ? 1 : INT_MAX;
    *run = (struct ome_run){ .image = ome->image_count - 1,
                             .directory = number_attribute(element, "IFD", 0),
                             .count = number_attribute(element, "PlaneCount", usual_count) };
    for (enum ome_axis axis = 0; axis < OME_AXES; axis++)
        run->first[axis] = ome_axis_attribute(element, "First", axis, 0);
    ome->images[run->image].has_tiff_data = true;
    return true;
}

static bool add_file_name(struct ome_document *ome, const char *name)
{
    struct ome_run *run = &ome->runs[ome->run_count - 1];
    ome->names_files = run->names_file = true;
    run->file_name = ome_digest(name);
    if (ome->file_count > 0 && strcmp(name, ome->file_names[ome->file_count - 1]) == 0)
        return true;
    char **names = array_grown(ome->file_names, ome->file_count, sizeof *names);
    if (!names)
        return false;
    ome->file_names = names;
    return (names[ome->file_count++] = strdup(name)) != NULL;
}

static void start_element(void *context, struct xml *xml, const struct xml_element *element)
{
    struct parse *parse = context;
    struct ome_document *ome = parse->ome;
    if (element->depth == OME_ROOT)
        ome->uuid = ome_digest(xml_attribute(element, "UUID", ""));
    if (element->depth == OME_IMAGE) {
        if (xml_is(element, "BinaryOnly") && !ome->metadata_file &&
            !(ome->metadata_file = strdup(xml_attribute(element, "MetadataFile", ""))))
            xml_abort(xml);
        if (xml_is(element, "Image") && !(parse->in_image = add_image(ome)))
            xml_abort(xml);
    }
    if (!parse->in_image)
        return;
    struct ome_image *image = &ome->images[ome->image_count - 1];
    ome->has_outlines |= element->depth == OME_PIXELS && xml_is(element, "ROIRef");
    if (element->depth == OME_PIXELS && xml_is(element, "Pixels"))
        take_pixels(image, element);
    if (element->depth == OME_IN_PIXELS && xml_is(element, "Channel") &&
        !add_channel(image, element))
        xml_abort(xml);
    if (ome_is_run(element) && !(parse->in_run = add_run(ome, element)))
        xml_abort(xml);
    if (parse->in_run && ome_is_file_reference(element) &&
        !add_file_name(ome, xml_attribute(element, "FileName", "")))
        xml_abort(xml);
}

static void end_element(void *context, struct xml *xml, const struct xml_element *element)
{
    (void)xml;
    struct parse *parse = context;
    if (parse->in_run && ome_is_file_reference(element))
        parse->ome->runs[parse->ome->run_count - 1].uuid = ome_digest(element->text);
    parse->in_run &= element->depth > OME_IN_PIXELS;
    if (element->depth == OME_IMAGE && parse->in_image) {
        struct ome_image *image = &parse->ome->images[parse->ome->image_count - 1];
        image->samples = MAX(1, image->samples);
        image->size[OME_C] = MAX(1, image->size[OME_C] / image->samples);
        parse->in_image = false;
    }
}

struct ome_document *ome_document_parse(struct file *file, const char *xml)
{
    struct ome_document *ome = allocate(file->name, 1, sizeof *ome + strlen(xml) + 1);
    if (!ome)
        return NULL;
    ome->xml = memcpy(ome + 1, xml, strlen(xml));
    ome->users = 1;
    const char *fault = xml_read(
        xml, (struct xml_handlers){ start_element, end_element, &(struct parse){ .ome = ome } });
    if (!fault)
        return ome;
    file_fail(file, "its OME-XML is damaged (%s); repair it, or remove it with tiffset -u 270",
              fault);
    ome_document_release(ome);
    return NULL;
}

void ome_document_release(struct ome_document *ome)
{
    if (!ome || --ome->users > 0)
        return;
    for (size_t i = 0; i < ome->image_count; i++) {
        for (size_t c = 0; c < ome->images[i].channel_count; c++)
            free(ome->images[i].channel_names[c]);
        free(ome->images[i].channel_names);
    }
    for (size_t i = 0; i < ome->file_count; i++)
        free(ome->file_names[i]);
    free(ome->file_names);
    free(ome->metadata_file);
    free(ome->runs);
    free(ome->images);
    free(ome);
}

/* How to tell a file's own runs. At most one of the two digests is set. */
struct identity {
    uint64_t uuid, file_name;
    bool owns_named, owns_unnamed;
};

/* A file is known by its UUID, or else by its name, which may be NULL, or else by being the only
 * one that its own XML names. Runs that name no file are in that of the XML, so one that starts
 * where they do is another's. */
static struct identity identify(const struct ome_document *ome, const struct ome_document *own,
                                const char *file_name)
{
    const uint64_t name = ome_digest(file_name ? file_name : "");
    bool has_uuid = false, has_name = false, names_several = false;
    int first_unnamed = -1, first_named = INT_MAX;
    const struct ome_run *named = NULL;
    for (const struct ome_run *run = ome->runs; run < ome->runs + ome->run_count; run++) {
        if (!run->names_file) {
            if (first_unnamed < 0 || run->directory < first_unnamed)
                first_unnamed = run->directory;
            continue;
        }
        first_named = MIN(first_named, run->directory);
        has_uuid |= own->uuid != 0 && run->uuid == own->uuid;
        has_name |= name != 0 && run->file_name == name;
        names_several |= named && (run->uuid != named->uuid || run->file_name != named->file_name);
        named = run;
    }
    return (struct identity){ .uuid = has_uuid ? own->uuid : 0,
                              .file_name = has_name && !has_uuid ? name : 0,
                              .owns_named =
                                  ome == own && !names_several && first_named != first_unnamed,
                              .owns_unnamed = ome == own };
}

static bool is_own(const struct identity *file, const struct ome_run *run)
{
    return !run->names_file  ? file->owns_unnamed
           : file->uuid      ? run->uuid == file->uuid
           : file->file_name ? run->file_name == file->file_name
                             : file->owns_named;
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
static bool place_run(struct tiff_reader *tiff, struct ome *ome, const struct ome_run *run)
{
    const struct ome_image *image = &ome->document->images[run->image];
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
        if ((size_t)page->series < ome->document->image_count)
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

static void place_runs(struct tiff_reader *tiff, struct ome *ome)
{
    const struct file *file = &tiff->reader->file;
    const struct ome_document *document = ome->document;
    const struct identity identity = identify(document, ome->own, basename(file->name));
    for (size_t i = 0; i < tiff->count; i++)
        tiff->pages[i].series += (int)document->image_count;
    bool is_complete = true;
    for (size_t i = 0; i < document->run_count; i++)
        if (is_own(&identity, &document->runs[i])) {
            ome->run = &document->runs[i];
            is_complete &= place_run(tiff, ome, ome->run);
        }
    if (document->run_count == 0 && document->image_count > 0 && identity.owns_unnamed)
        is_complete = place_run(tiff, ome, &(struct ome_run){ .count = INT_MAX });
    if (!is_complete)
        file_warn(file, "its OME-XML lists more planes than the file holds");
    for (size_t i = 0; i < tiff->count && !ome->has_planes; i++)
        tiff->pages[i].series -= (int)document->image_count;
}

struct ome *ome_place_pages(struct tiff_reader *tiff, const char *xml)
{
    struct file *file = &tiff->reader->file;
    struct ome *ome = allocate(file->name, 1, sizeof *ome);
    if (!ome || !(ome->own = ome_document_parse(file, xml))) {
        free(ome);
        return NULL;
    }
    ome->xml = ome->own->xml;
    ome->is_binary_only = ome->own->metadata_file && ome->own->image_count == 0;
    if (!ome->is_binary_only || !(ome->document = ome_set_follow(file, ome->own->metadata_file))) {
        ome->document = ome->own;
        ome->own->users++;
    }
    place_runs(tiff, ome);
    return ome;
}

void ome_free(struct ome *ome)
{
    if (ome) {
        ome_document_release(ome->document);
        ome_document_release(ome->own);
    }
    free(ome);
}

int ome_describe_series(struct tiff_reader *tiff)
{
    const struct reader *reader = tiff->reader;
    const struct ome_document *ome = tiff->ome->document;
    const size_t count = tiff->ome->has_planes ? ome->image_count : 0;
    for (size_t i = 0; i < MIN(count, reader->info.series_count); i++) {
        const struct ome_image *image = &ome->images[i];
        struct series *series = &reader->series[i];
        if (series->page_count == 0)
            continue;
        const struct tiff_layout *layout = &tiff->layouts[series->first_page];
        for (enum series_axis axis = 0; axis < SERIES_C; axis++)
            if (image->step[axis].unit)
                series->step[axis] = image->step[axis];
        series->has_spacing |= image->step[SERIES_Z].unit != NULL;
        series->is_on_map &= !image->step[SERIES_X].unit;
        if (!tiff_layout_is_expanded(layout))
            series_limit_bits(series, image->significant_bits);
        const size_t samples = layout->page.channels;
        const size_t named = MIN(image->channel_count, (size_t)series->size[SERIES_C]) * samples;
        for (size_t channel = 0; channel < MIN(named, SERIES_MOST_NAMES); channel++)
            if (series_name_channel(reader->info.name, series, channel,
                                    image->channel_names[channel / samples]) != 0)
                return -1;
    }
    return 0;
}

struct renaming {
    const struct ome_run *next_run;
    struct identity identity;
    const char *name;
    bool in_image, in_own_run, is_changed;
};

static void rename_start(void *context, struct xml *xml, const struct xml_element *element)
{
    struct renaming *renaming = context;
    if (element->depth == OME_IMAGE)
        renaming->in_image = xml_is(element, "Image");
    if (element->depth <= OME_IN_PIXELS)
        renaming->in_own_run = renaming->in_image && ome_is_run(element) &&
                               is_own(&renaming->identity, renaming->next_run++);
    if (!renaming->in_own_run || !ome_is_file_reference(element) ||
        (renaming->name && strcmp(xml_attribute(element, "FileName", ""), renaming->name) == 0))
        return;
    renaming->is_changed = true;
    if (renaming->name)
        xml_set(xml, "FileName", renaming->name);
    else
        xml_drop(xml);
}

int ome_rename(const struct ome *ome, const char *old_name, const char *new_name, char **xml)
{
    struct ome_document *own = ome_document_parse(&(struct file){ .name = new_name }, ome->xml);
    *xml = NULL;
    if (!own)
        return -1;
    struct renaming renaming = { own->runs, identify(own, own, old_name),
                                 .name = new_name && xml_can_hold(new_name) ? new_name : NULL };
    const char *fault =
        xml_edit(own->xml, (struct xml_handlers){ rename_start, NULL, &renaming }, xml);
    ome_document_release(own);
    if (fault || !renaming.is_changed) {
        free(*xml);
        *xml = NULL;
    }
    return fault ? fail(new_name, "cannot edit the OME-XML: %s", fault) : 0;
}
