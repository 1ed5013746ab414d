/* type_check.c: whether the sample type of --type holds all of a page's values. */
#include "type_check.h"

#include "base/report.h"
#include "base/util.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

/* For the types of --type. A float may be rounded to a narrower float; nothing else may change. */
static bool holds_value(enum sample_type to, enum sample_type from, double value)
{
    if (to != SAMPLE_F32)
        return value >= 0 && value <= sample_info[to].highest && value == floor(value);
    if (sample_info[from].is_integer)
        return (double)(float)value == value;
    return !isfinite(value) || fabs(value) <= FLT_MAX;
}

static bool holds_every_value(enum sample_type to, enum sample_type from)
{
    return to == from || from == SAMPLE_U8 || (to == SAMPLE_F32 && sample_info[from].bytes <= 2);
}

int type_check_page(struct reader *source, size_t index, enum sample_type type, size_t memory)
{
    const struct image_info *info = reader_info(source);
    const struct page *page = &info->pages[index];
    const char *name = sample_info[type].name;
    if (sample_info[page->type].is_complex) /* a tool that takes them gives real ones */
        return type == SAMPLE_F32
                   ? 0
                   : fail(info->name, "--type %s cannot hold complex samples; leave it out", name);
    if (page->has_nodata && !holds_value(type, page->type, page->nodata))
        return fail(info->name, "--type %s cannot hold the nodata value %g; choose a wider type",
                    name, page->nodata);
    if (holds_every_value(type, page->type))
        return 0;
    /* Many rows at once, so that a tile is not decoded again for each of its rows. */
    const int most_rows = (int)MIN(MAX(memory / row_bytes(page), 1), (size_t)page->height);
    void *samples = allocate(info->name, (size_t)most_rows, row_bytes(page));
    int status = samples ? 0 : -1;
    for (int y = 0, rows; y < page->height && status == 0; y += rows) {
        rows = MIN(most_rows, page->height - y);
        status = reader_read(source, index, (struct region){ 0, y, page->width, rows }, samples);
        for (size_t i = 0; i < (size_t)rows * page->width * page->channels && status == 0; i++) {
            const double value = sample_value(samples, page->type, i);
            if (!holds_value(type, page->type, value))
                status = fail(info->name,
                              "--type %s cannot hold the value %.10g and never rescales; "
                              "choose a wider type",
                              name, value);
        }
    }
    free(samples);
    return status;
}
