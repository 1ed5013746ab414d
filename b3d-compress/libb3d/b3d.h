/* b3d.h: read .b3d archives as the files that they restore to, and compress arrays in memory.
 *
 * See libb3d(3). A function that returns int returns 0 or an enum b3d_error. */
#ifndef B3D_H
#define B3D_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

enum b3d_error {
    B3D_OK,
    B3D_ERROR_ARGUMENT,
    B3D_ERROR_MEMORY,
    B3D_ERROR_SYSTEM, /* a file could not be opened or read; errno says why */
    B3D_ERROR_FORMAT, /* no archive, or no frame */
    B3D_ERROR_VERSION,
    B3D_ERROR_DAMAGED,
    B3D_ERROR_SPACE, /* the caller's buffer is too small */
    B3D_ERROR_LIMIT
};

const char *b3d_version(void);
const char *b3d_strerror(int error);

/* How many threads this process can keep busy, given its affinity and its CPU quota. */
int b3d_processors(void);

/* Archives. Any number of threads may read one open archive at once. */

struct b3d_file;

/* `threads` is the most that one b3d_read() uses; 0 or 1 is the caller's alone. */
int b3d_open(struct b3d_file **file, const char *path, int threads);
void b3d_close(struct b3d_file *file);

/* Of the restored file. */
uint64_t b3d_size(const struct b3d_file *file);

/* Reads `size` bytes at `offset`, or fewer at the end of the file. *count, unless NULL, gets the
 * number read, which after an error is the number of sound bytes before it. */
int b3d_read(struct b3d_file *file, void *buffer, size_t size, uint64_t offset, size_t *count);

/* Frames. An array is contiguous, with its last index varying fastest, in the host's byte order. */

enum b3d_type { B3D_U8, B3D_I8, B3D_U16, B3D_I16, B3D_U32, B3D_I32, B3D_F16, B3D_F32, B3D_F64 };

#define B3D_MOST_DIMENSIONS 32
#define B3D_MOST_ARRAY_BYTES ((uint64_t)1 << 40)

/* The noise of a value v has variance gain * max(v - offset, 0) + read_variance, all in DN. */
struct b3d_camera {
    double gain, offset, read_variance;
};

struct b3d_array {
    enum b3d_type type;
    int dimensions; /* at least 1 */
    uint64_t shape[B3D_MOST_DIMENSIONS];
    double step; /* in deviations of the noise, for 8- and 16-bit types; 0 is lossless */
    struct b3d_camera camera; /* needed with a step */
};

/* The bytes of an array's samples, and the most that its frame can take. Either may be NULL. */
int b3d_frame_bound(const struct b3d_array *array, size_t *sample_bytes, size_t *frame_bytes);

int b3d_frame_encode(const struct b3d_array *array, const void *samples, void *frame,
                     size_t capacity, size_t *size, int threads);

/* Describes a frame's array. It allocates nothing, and checks only the frame's header. */
int b3d_frame_info(const void *frame, size_t size, struct b3d_array *array);

int b3d_frame_decode(const void *frame, size_t size, void *samples, size_t capacity, int threads);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
