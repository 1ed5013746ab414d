/* frame.c: a frame's header, and the order of the samples in its runs. */
#include "frame.h"

#include <libdeflate.h>

#include <math.h>
#include <string.h>

static const uint8_t signature[] = { 0x89, 'B', '3', 'F' };
enum { FRAME_VERSION = 1, CRC_BYTES = 4, MOST_STEP = 16 };

enum sample_type b3d_array_type(const struct b3d_array *array)
{
    return b3d_stored_types[array->type];
}

static bool is_usable(const struct b3d_camera *camera)
{
    const double sum = camera->gain + camera->read_variance;
    return isfinite(sum) && sum > 0 && isfinite(camera->offset) && camera->gain >= 0 &&
           camera->read_variance >= 0;
}

int b3d_array_check(const struct b3d_array *array, size_t *sample_bytes)
{
    if ((unsigned)array->type > B3D_F64 || array->dimensions < 1 ||
        array->dimensions > B3D_MOST_DIMENSIONS ||
        !(array->step >= 0 && array->step <= MOST_STEP) ||
        (array->step > 0 && (array->type > B3D_I16 || !is_usable(&array->camera))))
        return B3D_ERROR_ARGUMENT;
    uint64_t bytes = sample_info[b3d_array_type(array)].bytes;
    bool is_empty = false;
    for (int i = 0; i < array->dimensions; i++) {
        if (array->shape[i] > MIN(B3D_MOST_ARRAY_BYTES, SIZE_MAX / 2) / bytes)
            return B3D_ERROR_LIMIT;
        is_empty |= array->shape[i] == 0;
        bytes *= MAX(array->shape[i], 1);
    }
    *sample_bytes = is_empty ? 0 : bytes;
    return 0;
}

void b3d_frame_header_put(struct bytes *bytes, const struct b3d_array *array,
                          struct b3d_method method)
{
    put_bytes(bytes, signature, sizeof signature);
    put_number(bytes, FRAME_VERSION);
    put_number(bytes, method.reach);
    put_number(bytes, array->type);
    put_number(bytes, array->dimensions);
    for (int i = 0; i < array->dimensions; i++)
        put_number(bytes, array->shape[i]);
    put_real(bytes, array->step + 0);
    if (array->step > 0) {
        put_real(bytes, array->camera.gain);
        put_real(bytes, array->camera.offset);
        put_real(bytes, array->camera.read_variance);
    }
    uint8_t *crc = bytes_extend(bytes, CRC_BYTES);
    if (crc)
        number_to_bytes(false, crc, CRC_BYTES, libdeflate_crc32(0, bytes->data, crc - bytes->data));
}

int b3d_frame_header_get(struct frame_header *header, const uint8_t *frame, size_t size)
{
    if (size < sizeof signature || memcmp(frame, signature, sizeof signature) != 0)
        return B3D_ERROR_FORMAT;
    struct cursor cursor = { frame + sizeof signature, frame + size, false };
    if (get_number(&cursor, 1, UINT64_MAX) > FRAME_VERSION)
        return B3D_ERROR_VERSION;
    *header = (struct frame_header){ .reach = (int)get_number(&cursor, 0, MOST_REACH) };
    struct b3d_array *array = &header->array;
    array->type = get_number(&cursor, 0, B3D_F64);
    array->dimensions = (int)get_number(&cursor, 1, B3D_MOST_DIMENSIONS);
    for (int i = 0; i < array->dimensions; i++)
        array->shape[i] = get_number(&cursor, 0, UINT64_MAX);
    if ((array->step = get_real(&cursor)) > 0) {
        array->camera.gain = get_real(&cursor);
        array->camera.offset = get_real(&cursor);
        array->camera.read_variance = get_real(&cursor);
    }
    if (!expect(&cursor, cursor.end - cursor.at >= CRC_BYTES) ||
        number_from_bytes(false, cursor.at, CRC_BYTES) !=
            libdeflate_crc32(0, frame, cursor.at - frame))
        return B3D_ERROR_DAMAGED;
    header->size = cursor.at - frame + CRC_BYTES;
    const int error = b3d_array_check(array, &header->sample_bytes);
    return error == B3D_ERROR_ARGUMENT ? B3D_ERROR_DAMAGED : error;
}

typedef uint64_t two_words __attribute__((vector_size(16)));

/* Swapping halves, then their halves and so on needs no more than SSE2 or NEON. */
static inline void mirror_small(uint8_t *to, const uint8_t *from, size_t size, size_t pixel)
{
    size_t done = 0;
    for (two_words x; done + sizeof x <= size; done += sizeof x) {
        memcpy(&x, from + size - done - sizeof x, sizeof x);
        x = (two_words){ x[1], x[0] };
        x = x << 32 | x >> 32;
        if (pixel <= 2)
            x = (x & 0x0000ffff0000ffffU) << 16 | (x >> 16 & 0x0000ffff0000ffffU);
        if (pixel == 1)
            x = (x & 0x00ff00ff00ff00ffU) << 8 | (x >> 8 & 0x00ff00ff00ff00ffU);
        memcpy(to + done, &x, sizeof x);
    }
    for (; done < size; done += pixel)
        memcpy(to + done, from + size - done - pixel, pixel);
}

static void mirror(uint8_t *to, const uint8_t *from, size_t size, size_t pixel)
{
    if (pixel == 1)
        mirror_small(to, from, size, 1);
    else if (pixel == 2)
        mirror_small(to, from, size, 2);
    else if (pixel == 4)
        mirror_small(to, from, size, 4);
    else
        for (size_t done = 0; done < size; done += pixel)
            memcpy(to + done, from + size - done - pixel, pixel);
}

void b3d_run_tile(const struct b3d_chunk *chunk, const struct row_run *run, enum tiling direction,
                  uint8_t *to, const uint8_t *from)
{
    const struct row_group *group = &chunk->groups[run->group];
    const size_t tiles = run_tiles(run), pixel = group_pixel_bytes(group);
    const size_t size = group->width / tiles * pixel;
    for (size_t tile = 0; tile < tiles; tile++)
        for (size_t y = 0; y < run->rows; y++) {
            const size_t plain = (tile * run->rows + y) * size;
            const size_t tiled =
                ((run_is_upside_down(run) ? run->rows - 1 - y : y) * tiles + tile) * size;
            uint8_t *row = to + (direction == INTO_TILES ? tiled : plain);
            const uint8_t *source = from + (direction == INTO_TILES ? plain : tiled);
            if (tile % 2)
                mirror(row, source, size, pixel);
            else
                memcpy(row, source, size);
        }
}
