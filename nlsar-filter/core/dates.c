/* dates.c: where each date of a time series lies in a scene. */
#include "dates.h"

#include "base/report.h"
#include "base/util.h"

#include <strings.h>

/* A reference costs as much as its window is long. From this radius on, neighbouring dates share
 * one, so that the time for a date has a bound, and a date loses at most a twentieth of its window.
 */
enum { SHARING_RADIUS = 11 };

enum { MOST_POLARISATIONS = 4 };

static int check_pages(const struct nlsar_scene *scene)
{
    const struct image_info *info = reader_info(scene->sources[0].reader);
    const int *size = info->series->size;
    if (scene->page_count > ALL_DATES)
        return fail(scene->name, "a time series is limited to %d dates; split it", ALL_DATES);
    if (info->series_count > 1 || size[SERIES_C] > 1 || MIN(size[SERIES_Z], size[SERIES_T]) > 1)
        return fail(scene->name, "its pages are not just dates; save each polarisation as a band, "
                                 "or in a file of its own for --cross");
    return 0;
}

static bool are_of_one_stack(const struct nlsar_channel *a, const struct nlsar_channel *b)
{
    return a->source == b->source && strcasecmp(a->label.stack, b->label.stack) == 0;
}

static int sort_bands(struct nlsar_dates *dates, const struct nlsar_scene *scene,
                      const struct nlsar_channel *const *bands, int count)
{
    int stacks[MOST_LAYERS];
    for (int i = 0; i < count; i++) {
        int first = 0;
        while (!are_of_one_stack(bands[first], bands[i]))
            first++;
        stacks[i] = first < i ? stacks[first] : dates->stack_count++;
        if (!bands[i]->label.date)
            return fail(nlsar_channel_file(scene, bands[i]),
                        "band %d has no date in its name; give it one with --bands, or name it "
                        "\"other\"",
                        bands[i]->index + 1);
    }
    dates->count = count / dates->stack_count;
    for (int i = 0; i < count; i++) {
        int earlier = 0, in_stack = 0, on_date = 0, twins = 0;
        for (int j = 0; j < count; j++) {
            const bool is_in_stack = stacks[j] == stacks[i],
                       is_on_date = bands[j]->label.date == bands[i]->label.date;
            earlier += is_in_stack && bands[j]->label.date < bands[i]->label.date;
            in_stack += is_in_stack;
            on_date += is_on_date;
            twins += is_in_stack && is_on_date;
        }
        if (twins > 1 || on_date != dates->stack_count || in_stack * dates->stack_count != count)
            return fail(nlsar_channel_file(scene, bands[i]),
                        "each date needs one band of each kind, which band %d breaks; name them "
                        "as in --bands VV_01Jan2020,VH_01Jan2020,VV_13Jan2020,VH_13Jan2020",
                        bands[i]->index + 1);
        dates->layers[earlier * dates->stack_count + stacks[i]] = i;
    }
    return 0;
}

/* A cube of netCDF or HDF5, or a VRT of separate files, gives no dates. But bands that their names
 * do not tell apart, and that are too many to be polarisations, can be nothing else. */
static bool is_plain_stack(const struct nlsar_channel *const *bands, int count)
{
    for (int i = 0; i < count; i++)
        if (!are_of_one_stack(bands[0], bands[i]) || bands[i]->label.date)
            return false;
    return count > MOST_POLARISATIONS;
}

int nlsar_dates_find(struct nlsar_dates *dates, const struct nlsar_scene *scene,
                     const struct nlsar_contents *contents)
{
    *dates = (struct nlsar_dates){ 0 };
    const struct nlsar_channel *bands[MOST_LAYERS];
    for (int i = 0, seen = 0; i < contents->layer_count; i++) {
        const int date = (bands[i] = nlsar_layer_band(contents, i, 0))->label.date;
        dates->are_bands |= date && seen && date != seen;
        seen = date ? date : seen;
    }
    if (dates->are_bands && scene->page_count > 1)
        return fail(scene->name,
                    "both its bands and its pages are dates; filter one file at a time");
    if (dates->are_bands)
        return sort_bands(dates, scene, bands, contents->layer_count);
    if (scene->page_count == 1 && is_plain_stack(bands, contents->layer_count)) {
        *dates = (struct nlsar_dates){ .stack_count = 1, .are_bands = true };
        for (; dates->count < contents->layer_count; dates->count++)
            dates->layers[dates->count] = dates->count;
        return 0;
    }
    dates->count = (int)MIN(scene->page_count, ALL_DATES);
    dates->stack_count = contents->layer_count;
    return check_pages(scene);
}

struct nlsar_span nlsar_dates_group(const struct nlsar_dates *dates, int radius, int date)
{
    const int size = radius >= dates->count - 1 ? dates->count : 1 + radius / SHARING_RADIUS;
    const int first = date - date % size;
    return (struct nlsar_span){ first, MIN(first + size, dates->count) };
}

struct nlsar_span nlsar_dates_window(const struct nlsar_dates *dates, int radius, int date)
{
    const struct nlsar_span group = nlsar_dates_group(dates, radius, date);
    return (struct nlsar_span){ MAX(group.end - 1 - radius, 0),
                                MIN(group.first + radius + 1, dates->count) };
}
