/* filter.c: the HDF5 filter plugin. Each chunk is one frame. */
#include "b3d-compress/libb3d/b3d.h"
#include "hdf5_calls.h"

#include <stdlib.h>
#include <string.h>

enum { FILTER_ID = 46032, NOT_CODED = 255 };

/* A filter's values. The user gives none, or the first four in thousandths. */
enum { STEP, GAIN, OFFSET, READ_NOISE, TYPE, ORDER, PLANES, ROWS, COLUMNS, VALUES };

static struct b3d_array array_of(const unsigned values[VALUES])
{
    const double gain = values[GAIN] / 1e3, deviation = gain * values[READ_NOISE] / 1e3;
    return (struct b3d_array){
        .type = values[TYPE],
        .dimensions = 3,
        .shape = { values[PLANES], values[ROWS], values[COLUMNS] },
        .step = values[STEP] / 1e3,
        .camera = { gain, (int32_t)values[OFFSET] / 1e3, deviation * deviation },
    };
}

static unsigned type_of(const struct hdf5 *hdf5, hid type)
{
    const int class = hdf5->H5Tget_class(type);
    const size_t size = hdf5->H5Tget_size(type);
    if ((class != HDF5_INTEGER && class != HDF5_FLOAT) ||
        hdf5->H5Tget_precision(type) != 8 * size || hdf5->H5Tget_order(type) > HDF5_BIG_ENDIAN)
        return NOT_CODED;
    if (class == HDF5_FLOAT)
        return size == 2 ? B3D_F16 : size == 4 ? B3D_F32 : size == 8 ? B3D_F64 : NOT_CODED;
    const bool is_signed = hdf5->H5Tget_sign(type);
    return size == 1   ? B3D_U8 + is_signed
           : size == 2 ? B3D_U16 + is_signed
           : size == 4 ? B3D_U32 + is_signed
                       : NOT_CODED;
}

/* The last two sides that are longer than 1 are the rows and the columns. */
static bool put_shape(const struct hdf5 *hdf5, hid properties, unsigned values[VALUES])
{
    uint64_t sides[HDF5_MOST_DIMENSIONS], planes = 1;
    const int count = hdf5->H5Pget_chunk(properties, HDF5_MOST_DIMENSIONS, sides);
    values[ROWS] = values[COLUMNS] = 1;
    for (int i = 0; i < count; i++) {
        if (sides[i] > UINT32_MAX || (sides[i] > 1 && (planes *= values[ROWS]) > UINT32_MAX))
            return false;
        if (sides[i] > 1) {
            values[ROWS] = values[COLUMNS];
            values[COLUMNS] = sides[i];
        }
    }
    values[PLANES] = planes;
    return count > 0;
}

/* Completes the values for a new dataset. They may be those of a dataset that it copies. */
static int set_local(hid properties, hid type, hid space)
{
    (void)space;
    const void *caller = __builtin_return_address(0);
    struct hdf5 hdf5;
    unsigned flags, values[VALUES] = { 0 };
    size_t count = VALUES;
    if (!hdf5_find(&hdf5, caller) ||
        hdf5.H5Pget_filter_by_id2(properties, FILTER_ID, &flags, &count, values, 0, NULL, NULL) < 0)
        return -1;
    if (values[STEP] && ((count != TYPE && count != VALUES) || values[GAIN] == 0 ||
                         values[STEP] < 10 || values[STEP] > 16000))
        return hdf5_fail(caller, "give no values, or four in thousandths: a step of 10 to 16000, "
                                 "the gain, the offset and the read noise");
    values[TYPE] = put_shape(&hdf5, properties, values) ? type_of(&hdf5, type) : NOT_CODED;
    if (values[TYPE] == NOT_CODED && !(flags & HDF5_OPTIONAL))
        return hdf5_fail(caller, "it codes only integers of 8, 16 or 32 bits, and floats");
    values[ORDER] = values[TYPE] != NOT_CODED && hdf5.H5Tget_order(type) == HDF5_BIG_ENDIAN;
    if (values[TYPE] > B3D_I16 || values[STEP] == 0)
        memset(values, 0, TYPE * sizeof *values);
    if (values[STEP] &&
        hdf5.H5Pget_filter2(properties, 0, NULL, NULL, NULL, 0, NULL, NULL) != FILTER_ID)
        return hdf5_fail(caller, "a step needs the samples as they are; put no other filter, "
                                 "such as shuffle, before this one");
    return hdf5.H5Pmodify_filter(properties, FILTER_ID, flags, VALUES, values);
}

/* Between the dataset's byte order and the host's. */
static void reorder(const unsigned values[VALUES], uint8_t *samples, size_t bytes)
{
    if (values[ORDER] == (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__))
        return;
    const size_t size = bytes / values[PLANES] / values[ROWS] / values[COLUMNS];
    for (uint8_t *sample = samples; sample < samples + bytes; sample += size)
        for (uint8_t *low = sample, *high = sample + size - 1; low < high; low++, high--) {
            const uint8_t byte = *low;
            *low = *high;
            *high = byte;
        }
}

static int decode(const unsigned values[VALUES], const void *frame, size_t frame_bytes,
                  void *samples, size_t sample_bytes)
{
    const struct b3d_array wanted = array_of(values);
    struct b3d_array found;
    size_t found_bytes;
    int error = b3d_frame_info(frame, frame_bytes, &found);
    if (!error && (b3d_frame_bound(&found, &found_bytes, NULL) || found_bytes != sample_bytes ||
                   found.type != wanted.type))
        error = B3D_ERROR_DAMAGED;
    if (!error && !(error = b3d_frame_decode(frame, frame_bytes, samples, sample_bytes, 1)))
        reorder(values, samples, sample_bytes);
    return error;
}

/* Returns the bytes in the new buffer, or 0. HDF5 stores the old buffer as it is if an optional
 * filter fails to encode it. */
static size_t filter(unsigned flags, size_t count, const unsigned *values, size_t bytes,
                     size_t *capacity, void **buffer)
{
    const void *caller = __builtin_return_address(0);
    if (count != VALUES || values[TYPE] == NOT_CODED)
        return 0;
    const struct b3d_array array = array_of(values);
    const bool decodes = flags & HDF5_REVERSE;
    size_t sample_bytes, size = 0;
    int error = b3d_frame_bound(&array, &sample_bytes, &size);
    if (!error && !decodes && bytes != sample_bytes) {
        hdf5_fail(caller, "an earlier filter has changed the chunk's size; put this one first");
        return 0;
    }
    const size_t room = !error &&decodes ? size = sample_bytes : size;
    void *result = error ? NULL : malloc(room);
    if (!result) {
        error = error ? error : B3D_ERROR_MEMORY;
    } else if (decodes) {
        error = decode(values, *buffer, bytes, result, room);
    } else {
        reorder(values, *buffer, bytes);
        if ((error = b3d_frame_encode(&array, *buffer, result, room, &size, 1)))
            reorder(values, *buffer, bytes);
    }
    if (error) {
        hdf5_fail(caller, b3d_strerror(error));
        free(result);
        return 0;
    }
    free(*buffer);
    *buffer = result;
    *capacity = room;
    return size;
}

#pragma GCC visibility push(default)

int H5PLget_plugin_type(void)
{
    return 0; /* a filter */
}

const void *H5PLget_plugin_info(void)
{
    static const struct hdf5_filter description = { 1,           FILTER_ID, true,      true,
                                                    "clpix.b3d", NULL,      set_local, filter };
    return &description;
}
