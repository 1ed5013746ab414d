/* sr_reference.h: sr-upscale's method in plain C, on whole planes and in double precision. It
 * shares only the presets' parameters with the tool, and knows nothing of tiles, holes or sample
 * types. */
#ifndef CLPIX_SR_REFERENCE_H
#define CLPIX_SR_REFERENCE_H

#include "sr-upscale/core/params.h"

/* Patches overlap the edges, so every sheet also has values this far outside. */
enum { SHEET_MARGIN = 18 };

struct sheet {
    int width, height;
    double *values;
};

static inline double *sheet_at(struct sheet sheet, int x, int y)
{
    const ptrdiff_t pitch = sheet.width + 2 * SHEET_MARGIN;
    return sheet.values + (y + SHEET_MARGIN) * pitch + x + SHEET_MARGIN;
}

/* Defines x and y, and takes them over a sheet and `margin` pixels around it. */
#define FOR_SHEET(sheet, margin)                                                                   \
    for (int y = -(margin); y < (sheet).height + (margin); y++)                                    \
        for (int x = -(margin); x < (sheet).width + (margin); x++)

/* Sheets start as zeros, and last until sheets_free(). */
struct sheet sheet_new(int width, int height);
void sheets_free(void);

/* From and to every `channels`th float. The margin is the mirror image. */
struct sheet sheet_read(const float *samples, int width, int height, int channels);
void sheet_write(struct sheet sheet, float *samples, int channels);

/* a + factor * b */
struct sheet sheet_add(struct sheet a, double factor, struct sheet b);

enum sheet_filter { LANCZOS, SHARP_LANCZOS, CUBIC, TENT };

/* A filter is stretched by `stretch` along x and y, and further where it reduces. */
struct sheet sheet_filter(struct sheet from, int width, int height, enum sheet_filter filter,
                          const double stretch[2]);
struct sheet sheet_resize(struct sheet from, int width, int height, enum sheet_filter filter);

/* Rebuilds `queries` from the patches of `values` that lie where `guide` looks like them. With
 * `values` the same sheet as `guide` they replace the queries, and otherwise they are added. */
struct sheet sr_reference_borrow(const struct pass *pass, struct sheet queries, struct sheet guide,
                                 struct sheet values);

/* Each takes a sheet that was enlarged from `input`. */
struct sheet sr_reference_bound(struct sheet large, struct sheet input);
struct sheet sr_reference_bound_keeping_light(struct sheet large, struct sheet input);
struct sheet sr_reference_spare_grain(struct sheet large, struct sheet input);

/* For one channel or for red, green and blue. Sizes are { width, height }. */
void sr_reference(float *result, const int to[2], const float *samples, const int from[2],
                  int channels, const struct method *method);

#endif
