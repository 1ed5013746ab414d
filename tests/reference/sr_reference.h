/* sr_reference.h: sr-upscale's method in plain C, on whole planes and in double precision. It
 * shares only the presets' parameters with the tool, and knows nothing of tiles, holes or sample
 * types. */
#ifndef CLPIX_SR_REFERENCE_H
#define CLPIX_SR_REFERENCE_H

#include "image/metadata/metadata.h"
#include "sr-upscale/core/params.h"

/* Patches overlap the edges, so every array also has values this far outside. */
enum { ARRAY_MARGIN = 40 };

struct sr_array {
    int width, height;
    double *values;
};

static inline double *sr_array_at(struct sr_array array, int x, int y)
{
    const ptrdiff_t pitch = array.width + 2 * ARRAY_MARGIN;
    return array.values + (y + ARRAY_MARGIN) * pitch + x + ARRAY_MARGIN;
}

/* Defines x and y, and takes them over an array and `margin` pixels around it. */
#define FOR_ARRAY(array, margin)                                                                   \
    for (int y = -(margin); y < (array).height + (margin); y++)                                    \
        for (int x = -(margin); x < (array).width + (margin); x++)

/* Arrays start as zeros, and last until sr_arrays_free(). */
struct sr_array sr_array_new(int width, int height);
void sr_arrays_free(void);

/* From and to every `channels`th float. The margin is the mirror image. */
struct sr_array sr_array_read(const float *samples, int width, int height, int channels);
void sr_array_write(struct sr_array array, float *samples, int channels);

/* a + factor * b */
struct sr_array sr_array_add(struct sr_array a, double factor, struct sr_array b);

enum sr_array_filter { LANCZOS, SHARP_LANCZOS, CUBIC, TENT, SPLINE };

/* Each of `size` results has its centre at i * step + offset, and the filter is stretched by
 * `width`. Unless `lanczos_width` is 0, a Lanczos filter of that width comes before it. */
struct sr_array_axis {
    int size;
    double step, offset;
    enum sr_array_filter filter;
    double width, lanczos_width;
};

struct sr_array sr_array_sample(struct sr_array from, const struct sr_array_axis axes[2]);

/* A filter is stretched by `stretch` along x and y, and further where it reduces. */
struct sr_array sr_array_filter(struct sr_array from, int width, int height,
                                enum sr_array_filter filter, const double stretch[2]);
struct sr_array sr_array_resize(struct sr_array from, int width, int height,
                                enum sr_array_filter filter);

/* Rebuilds `queries` from the patches of `values` that lie where `guide` looks like them. With
 * `values` the same array as `guide` they replace the queries, and otherwise they are added. */
struct sr_array sr_reference_match(const struct sr_pass *pass, struct sr_array queries,
                                   struct sr_array guide, struct sr_array values);

/* Each takes an array that was enlarged from `input`. */
struct sr_array sr_reference_bound(struct sr_array large, struct sr_array input);
struct sr_array sr_reference_interpolate_noise(struct sr_array large, struct sr_array input);
struct sr_array sr_reference_back_project(const struct sr_params *params, struct sr_array estimate,
                                          struct sr_array input);
struct sr_array sr_reference_lower_rank(const struct sr_params *params, int rounds,
                                        struct sr_array estimate, struct sr_array input);

/* The bounds give way to `count` corrections from other frames. */
struct sr_array sr_reference_bound_keeping_light(struct sr_array large, struct sr_array input,
                                                 const struct sr_array corrections[], int count);

/* For the luma, B - Y or R - Y of a JPEG file, whose sides are multiples of its subsampling. */
struct sr_array sr_reference_deblock(struct sr_array input, const struct jpeg_coding *coding,
                                     int component);

/* For one channel or for red, green and blue. Sizes are { width, height }. `coding` is NULL unless
 * the samples are from a JPEG file. */
void sr_reference(float *result, const int to[2], const float *samples, const int from[2],
                  int channels, const struct sr_params *params, const struct jpeg_coding *coding);

/* The same for frame `own` of the `count` that lie end to end in `samples`. */
void sr_reference_among(float *result, const int to[2], const float *samples, const int from[2],
                        int channels, const struct sr_params *params,
                        const struct jpeg_coding *coding, int own, int count);

#endif
