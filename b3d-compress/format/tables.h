/* tables.h: from counts of tokens to frequencies, and from frequencies to the kernels' tables. */
#ifndef B3D_TABLES_H
#define B3D_TABLES_H

#include "model.h"

/* Sets each pass's classes and frequencies from `counts`, and replaces those by the encoder's
 * entries. Unless the counts are complete, every token stays codable. */
void b3d_tables_from_counts(struct b3d_model *model, uint32_t counts[COUNT_WORDS],
                            bool are_complete);

/* The decoder's entries: SLOTS for each of the pass's classes. */
size_t b3d_tables_slot_count(const struct b3d_pass *pass);
void b3d_tables_fill_slots(const struct b3d_pass *pass, uint32_t *slots);

#endif
