/* type_check.h: whether the sample type of --type holds all of a page's values. */
#ifndef CLPIX_TYPE_CHECK_H
#define CLPIX_TYPE_CHECK_H

#include "reader.h"

/* Fails, naming a value, unless it does. It may read the page, `memory` bytes at a time. */
int type_check_page(struct reader *source, size_t index, enum sample_type type, size_t memory);

#endif
