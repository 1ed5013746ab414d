/* tables.h: filters' tables on the device, kept for the next channel, page or frame. */
#ifndef CLPIX_SR_TABLES_H
#define CLPIX_SR_TABLES_H

#include "filter.h"
#include "opencl/device.h"

enum { MOST_TABLES = 128 };

struct sr_table {
    struct sr_filter filter;
    struct sr_runs runs;
    struct taps taps;
    cl_mem memory;
    size_t bytes;
};

/* Starts zeroed. */
struct sr_tables {
    int count;
    size_t bytes;
    struct sr_table items[MOST_TABLES];
};

/* The table is good until the next sr_tables_trim(), which leaves room for two more. */
const struct sr_table *sr_tables_get(struct sr_tables *tables, struct device *device,
                                     const struct sr_filter *filter, struct sr_runs runs);
void sr_tables_trim(struct sr_tables *tables);

void sr_tables_release(struct sr_tables *tables);

#endif
