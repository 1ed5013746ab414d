/* hdf5_calls.h: the part of HDF5's interface that the filter uses, from release 1.10 on.
 *
 * A process may hold several HDF5 libraries, as when h5py brings its own, and an identifier means
 * something only to the one that made it. So the filter links none, and finds these functions in
 * the library that called it. That also lets one binary, built without HDF5, serve every release.
 */
#ifndef B3D_HDF5_CALLS_H
#define B3D_HDF5_CALLS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef int64_t hid;

enum { HDF5_OPTIONAL = 1, HDF5_REVERSE = 0x100 }; /* flags of a filter */
enum { HDF5_INTEGER, HDF5_FLOAT };                /* classes of a type */
enum { HDF5_LITTLE_ENDIAN, HDF5_BIG_ENDIAN };     /* its byte orders */
enum { HDF5_MOST_DIMENSIONS = 32 };

/* H5Z_class2_t */
struct hdf5_filter {
    int version, id;
    unsigned encodes, decodes;
    const char *name;
    int (*can_apply)(hid properties, hid type, hid space);
    int (*set_local)(hid properties, hid type, hid space);
    size_t (*filter)(unsigned flags, size_t count, const unsigned *values, size_t bytes,
                     size_t *capacity, void **buffer);
};

#define HDF5_FUNCTIONS(F)                                                                          \
    F(int, H5Pget_chunk, hid, int, uint64_t *)                                                     \
    F(int, H5Pget_filter2, hid, unsigned, unsigned *, size_t *, unsigned *, size_t, char *,        \
      unsigned *)                                                                                  \
    F(int, H5Pget_filter_by_id2, hid, int, unsigned *, size_t *, unsigned *, size_t, char *,       \
      unsigned *)                                                                                  \
    F(int, H5Pmodify_filter, hid, int, unsigned, size_t, const unsigned *)                         \
    F(int, H5Tget_class, hid)                                                                      \
    F(int, H5Tget_order, hid)                                                                      \
    F(int, H5Tget_sign, hid)                                                                       \
    F(size_t, H5Tget_size, hid)                                                                    \
    F(size_t, H5Tget_precision, hid)                                                               \
    F(int, H5Epush2, hid, const char *, const char *, unsigned, hid, hid, hid, const char *, ...)

struct hdf5 {
#define DECLARE(result, name, ...) result (*name)(__VA_ARGS__);
    HDF5_FUNCTIONS(DECLARE)
#undef DECLARE
    const hid *error_class, *major_error, *minor_error;
};

/* Finds them all in the library whose code is at `caller`. */
bool hdf5_find(struct hdf5 *hdf5, const void *caller);

/* Puts a message on that library's stack of errors. Returns -1. */
int hdf5_fail(const void *caller, const char *text);

#endif
