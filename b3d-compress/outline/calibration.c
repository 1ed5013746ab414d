/* calibration.c: the metadata that gives some of an archive's pages their axes and pixel size.
 *
 * It is in ImageJ's form: the unit and the further steps in a description, and the pixels in a unit
 * as the resolution. The TIFF writer adds OME-XML to that if the output's name asks for it. */
#include "image/backend.h"
#include "image/metadata/imagej.h"
#include "image/metadata/series.h"
#include "outline.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct selection {
    const struct b3d_outline *outline;
    size_t first, count;
    struct b3d_axes axes;
    struct page pages[];
};

/* The description is ASCII. */
static const char *imagej_unit(const char *symbol)
{
    if (strcmp(symbol, MICROMETRE) == 0)
        return "micron";
    return symbol[0] == MICROMETRE[0] ? "us" : symbol[0] & 0x80 ? "\\u00C5" : symbol;
}

static void print_steps(FILE *text, const struct series *series)
{
    static const char *const unit_keys[] = { "unit", "yunit", "zunit", "tunit" };
    const char *length_unit = series->step[SERIES_X].unit;
    for (enum series_axis axis = 0; axis < SERIES_C; axis++) {
        const struct quantity step = series->step[axis];
        if (!step.unit && length_unit && axis == SERIES_Z)
            fputs("zunit=pixel\n", text); /* or the slices would be one unit apart */
        if (!step.unit)
            continue;
        if (axis == SERIES_X || !length_unit || strcmp(step.unit, length_unit) != 0)
            fprintf(text, "%s=%s\n", unit_keys[axis], imagej_unit(step.unit));
        if (axis > SERIES_Y)
            fprintf(text, "%s=%.15g\n", axis == SERIES_Z ? "spacing" : "finterval", step.value);
    }
}

/* ImageJ knows one order of the axes, and takes pages in any other for a plain stack. */
static void print_counts(FILE *text, const struct selection *selection)
{
    const struct b3d_axes *axes = &selection->axes;
    for (size_t i = 1; i < selection->count; i++)
        if (!same_shape(&selection->pages[i], selection->pages))
            return;
    fprintf(text, "images=%zu\n", selection->count);
    if (!strstr("CZT", axes->letters) && strcmp(axes->letters, "CT") != 0)
        return;
    for (int i = 0; i < axes->count; i++) {
        const char letter = axes->letters[i];
        const char *key = letter == 'C' ? "channels" : letter == 'Z' ? "slices" : "frames";
        fprintf(text, "%s=%zu\n", key, axes->sizes[i]);
    }
    if (axes->count > 1)
        fputs("hyperstack=true\n", text);
}

/* An ImageJ description is kept, since it may also have an origin, a unit that OME lacks, or a
 * function from samples to intensities. */
static int describe(const struct reader *reader, struct metadata *metadata)
{
    const struct selection *selection = reader->state;
    const char *original = selection->outline->imagej;
    const struct series *series = &reader->info.series[selection->pages->series];
    if (!original && !selection->outline->is_ome)
        return 0;
    struct field *description = &metadata->fields[FIELD_DESCRIPTION];
    char *kept = allocate_text("%s\n", original ? original : "ImageJ=1.11a");
    FILE *text = kept ? open_memstream(&description->data, &description->bytes) : NULL;
    if (text) {
        size_t length = imagej_drop_counts(kept);
        while (kept[length - 1] == '\n')
            length--;
        fprintf(text, "%.*s\n", (int)length, kept);
        print_counts(text, selection);
        if (!original && !series->is_on_map)
            print_steps(text, series);
    }
    free(kept);
    return text && fclose(text) == 0 ? 0 : fail(reader->info.name, "out of memory");
}

static struct fraction reciprocal(double value)
{
    const double scale = 0x1p52 / fmax(value, 1);
    return fraction_times((struct fraction){ 1, 1 }, (uint64_t)fmax(scale, 1),
                          (uint64_t)fmax(value * scale, 1));
}

static int page_metadata(struct reader *reader, size_t page, struct metadata *metadata)
{
    const struct selection *selection = reader->state;
    const struct b3d_outline *outline = selection->outline;
    const struct metadata *first = &outline->first;
    const struct series *series = &reader->info.series[selection->pages[page].series];
    const char *unit = reader->info.series[selection->pages->series].step[SERIES_X].unit;
    if (outline->is_ome && unit && !series->is_on_map) {
        /* The description has one unit for the whole file. */
        const bool has_size = series->step[SERIES_X].unit && series->step[SERIES_Y].unit &&
                              strcmp(series->step[SERIES_X].unit, unit) == 0;
        metadata->resolution_unit = UNIT_NONE;
        for (int axis = 0; axis < 2 && has_size; axis++)
            metadata->resolution[axis] = reciprocal(series->step[axis].value);
    } else if (selection->pages[page].series == outline->reader->info.pages->series) {
        metadata->resolution_unit = first->resolution_unit;
        memcpy(metadata->resolution, first->resolution, sizeof first->resolution);
    }
    /* Other pages may lie elsewhere on the map. */
    for (enum field_id id = FIELD_GEO_SCALE; id <= FIELD_GEO_RPC; id++)
        if (selection->first + page == 0 && first->fields[id].data &&
            metadata_append(reader->info.name, metadata, id, first->fields[id].data,
                            first->fields[id].bytes) != 0)
            return -1;
    return page == 0 ? describe(reader, metadata) : 0;
}

struct reader *b3d_outline_calibration(const struct b3d_outline *outline, size_t first,
                                       size_t count)
{
    static const struct reader_backend backend = { .metadata = page_metadata, .close = free };
    const struct image_info *whole = &outline->reader->info;
    struct reader *reader = reader_new(whole->name, &backend);
    struct selection *selection =
        reader ? allocate(whole->name, 1, sizeof *selection + count * sizeof(struct page)) : NULL;
    if (!selection) {
        reader_close(reader);
        return NULL;
    }
    reader->state = selection;
    *selection =
        (struct selection){ outline, first, count, b3d_outline_axes(outline, first, count) };
    const struct page *corner = &whole->pages[first];
    for (size_t i = 0; i < count; i++) {
        struct page *page = memcpy(&selection->pages[i], corner + i, sizeof *page);
        const bool is_placed = selection->axes.count > 0;
        page->c = is_placed ? page->c - corner->c : 0;
        page->z = is_placed ? page->z - corner->z : 0;
        page->t = is_placed                                  ? page->t - corner->t
                  : i > 0 && page->series == page[-1].series ? page[-1].t + 1
                                                             : 0;
    }
    if (reader_set_pages(reader, selection->pages, count) != 0) {
        reader_close(reader);
        return NULL;
    }
    for (size_t i = 0; i < reader->info.series_count; i++) {
        memcpy(reader->series[i].step, whole->series[i].step, sizeof whole->series->step);
        reader->series[i].is_on_map = whole->series[i].is_on_map;
    }
    return reader;
}
