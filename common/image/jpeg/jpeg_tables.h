/* jpeg_tables.h: the quantisation tables of JPEG data, for the formats that embed it. */
#ifndef CLPIX_JPEG_TABLES_H
#define CLPIX_JPEG_TABLES_H

#include <stddef.h>
#include <stdint.h>

/* Fills in the tables that a stream without an image defines, row by row. Damage ends the stream.
 */
void jpeg_read_tables(uint16_t tables[4][64], const uint8_t *data, size_t bytes);

#endif
