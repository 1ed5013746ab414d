/* tables.c: filters' tables on the device, kept for the next channel, page or frame. */
#include "tables.h"

#include <stdlib.h>

enum { MOST_BYTES = 24 << 20 };

static bool is_for(const struct sr_table *table, const struct sr_filter *filter,
                   struct sr_runs runs)
{
    const struct sr_filter *own = &table->filter;
    return own->shape == filter->shape && own->width == filter->width &&
           own->correction_width == filter->correction_width &&
           own->axis.from == filter->axis.from && own->axis.step == filter->axis.step &&
           own->axis.offset == filter->axis.offset && table->runs.length == runs.length &&
           table->runs.first == runs.first && table->runs.count == runs.count;
}

const struct sr_table *sr_tables_get(struct sr_tables *tables, struct device *device,
                                     const struct sr_filter *filter, struct sr_runs runs)
{
    struct sr_table *table = tables->items;
    for (; table < tables->items + tables->count; table++)
        if (is_for(table, filter, runs))
            return table;
    *table = (struct sr_table){ .filter = *filter, .runs = runs };
    void *words = sr_filter_tabulate(filter, runs, &table->taps, &table->bytes);
    if (!words)
        return NULL;
    cl_int status;
    table->memory = clCreateBuffer(device->context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR,
                                   table->bytes, words, &status);
    free(words);
    if (device_check(device, status, "allocating a buffer"))
        return NULL;
    tables->count++;
    tables->bytes += table->bytes;
    return table;
}

void sr_tables_trim(struct sr_tables *tables)
{
    if (tables->count + 2 > MOST_TABLES || tables->bytes > MOST_BYTES)
        sr_tables_release(tables);
}

/* A buffer outlives its release until the kernels that use it have run. */
void sr_tables_release(struct sr_tables *tables)
{
    while (tables->count > 0)
        clReleaseMemObject(tables->items[--tables->count].memory);
    tables->bytes = 0;
}
