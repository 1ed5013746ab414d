/* series.h: fills in a struct series, from its pages and from what their metadata says. */
#ifndef CLPIX_SERIES_H
#define CLPIX_SERIES_H

#include "metadata.h"

#define MICROMETRE "\xc2\xb5m"

enum { SERIES_MOST_NAMES = 1 << 16 }; /* that are taken from a file */

/* A series starts zeroed, and takes its pages in order. */
void series_add_page(struct series *series, const struct page *page, size_t index);

/* Narrows the range of unsigned samples, of which only the low `bits` are used. */
void series_limit_bits(struct series *series, int bits);

/* Keeps a copy of a text that is not empty. `name` is for messages. */
int series_name_channel(const char *name, struct series *series, size_t channel, const char *text);
void series_free_names(struct series *series);

/* A step along an axis, in a unit as OME or ImageJ spells it. That may be followed by more lines.
 */
struct quantity series_step(enum series_axis axis, double value, const char *unit);

/* Sets the steps that ImageJ's description or a resolution in centimetres gives. */
void series_take_calibration(struct series *series, const struct metadata *metadata);

/* Takes all that the metadata of the series' first page says: that calibration or else GeoTIFF's
 * pixel scale, and GDAL's band names. */
int series_take_metadata(const char *name, struct series *series, const struct metadata *metadata);

#endif
