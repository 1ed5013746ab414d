/* tables.h: filters' tables on the device, kept for the next channel, page or frame. */
#ifndef CLPIX_SR_TABLES_H
#define CLPIX_SR_TABLES_H

#include "filter.h"
#include "opencl/device.h"

enum { MOST_TABLES = 128 };

struct table {
    struct filter filter;
    struct runs runs;
    struct taps taps;
    cl_mem memory;
    size_t bytes;
};

/* Starts zeroed. */
struct tables {
    int count;
    size_t bytes;
    struct table items[MOST_TABLES];
};

/* The table is good until the next tables_trim(), which leaves room for two more. */
const struct table *tables_get(struct tables *tables, struct device *device,
                               const struct filter *filter, struct runs runs);
void tables_trim(struct tables *tables);

void tables_release(struct tables *tables);

#endif
