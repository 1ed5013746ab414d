/* dates.h: where each date of a time series lies in a scene. */
#ifndef CLPIX_NLSAR_DATES_H
#define CLPIX_NLSAR_DATES_H

#include "contents.h"

/* A stack is one polarisation on all dates. */
struct nlsar_dates {
    int count; /* 0 if each date is filtered alone */
    int stack_count;
    bool are_bands;          /* of one page; else each page is a date, and each layer a stack */
    int layers[MOST_LAYERS]; /* if they are bands: date by date, and in each the stacks */
};

/* Dates from `first` to before `end`. */
struct nlsar_span {
    int first, end;
};

int nlsar_dates_find(struct nlsar_dates *dates, const struct nlsar_scene *scene,
                     const struct nlsar_contents *contents);

static inline size_t nlsar_date_page(const struct nlsar_dates *dates, int date)
{
    return dates->are_bands ? 0 : (size_t)date;
}

static inline int nlsar_date_layer(const struct nlsar_dates *dates, int date, int stack)
{
    return dates->are_bands ? dates->layers[date * dates->stack_count + stack] : stack;
}

/* The dates that share the reference of `date`, and those that it is made of. None of the latter is
 * more than `radius` from any of the former. */
struct nlsar_span nlsar_dates_group(const struct nlsar_dates *dates, int radius, int date);
struct nlsar_span nlsar_dates_window(const struct nlsar_dates *dates, int radius, int date);

#endif
