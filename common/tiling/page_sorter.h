/* page_sorter.h: hands rows that are made ahead of their turn to a writer, which takes pages in
 * order.
 *
 * A page that is early waits in memory or, past a budget, in a scratch file. */
#ifndef CLPIX_PAGE_SORTER_H
#define CLPIX_PAGE_SORTER_H

#include "image/writer.h"

struct page_sorter;

struct page_sorter *page_sorter_open(struct writer *writer, size_t page_count, size_t memory);

/* Takes the next rows of a page, and drops those of one with is_skipped. May change `samples`. */
int page_sorter_append(struct page_sorter *sorter, size_t page, void *samples, int rows);

void page_sorter_close(struct page_sorter *sorter);

#endif
