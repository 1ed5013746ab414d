/* codec.c: a chunk's samples to stored bytes and back, and the index of a shard. */
#include "codec.h"

#include "base/util.h"

#include <blosc.h>
#include <libdeflate.h>
#include <zstd.h>

#include <pthread.h>
#include <string.h>

enum { CRC_BYTES = 4, ENTRY_BYTES = 16 };

/* Row k has the remainder of each byte followed by k zero bytes, to take eight bytes a step. */
static uint32_t crc_table[8][256];

static void fill_crc_table(void)
{
    const uint32_t castagnoli = 0x82f63b78;
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t crc = byte;
        for (int bit = 0; bit < 64; bit++)
            crc_table[bit / 8][byte] = crc = crc >> 1 ^ (crc & 1 ? castagnoli : 0);
    }
}

static uint32_t crc32c(const uint8_t *data, size_t size)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_crc_table);
    uint32_t crc = UINT32_MAX;
    for (; size >= 8; size -= 8, data += 8) {
        const uint64_t before = crc;
        crc = 0;
#pragma GCC unroll 8
        for (int i = 0; i < 8; i++)
            crc ^= crc_table[7 - i][data[i] ^ (uint8_t)(before >> 8 * i)];
    }
    for (; size > 0; size--)
        crc = crc >> 8 ^ crc_table[0][*data++ ^ (uint8_t)crc];
    return ~crc;
}

static bool ends_in_its_crc(const uint8_t *data, size_t size)
{
    return size >= CRC_BYTES && crc32c(data, size - CRC_BYTES) ==
                                    number_from_bytes(false, data + size - CRC_BYTES, CRC_BYTES);
}

void zarr_fill(const struct zarr_array *array, void *samples, size_t count)
{
    const size_t bytes = count * array->sample_bytes;
    memcpy(samples, array->fill, MIN(bytes, (size_t)array->sample_bytes));
    for (size_t done = array->sample_bytes; done < bytes; done *= 2)
        memcpy((char *)samples + done, samples, MIN(done, bytes - done));
}

bool zarr_chunk_is_empty(const struct zarr_array *array, const void *samples)
{
    const size_t size = array->sample_bytes;
    return memcmp(samples, array->fill, size) == 0 &&
           memcmp(samples, (const char *)samples + size, zarr_chunk_bytes(array) - size) == 0;
}

static enum sample_type type_of_size(int bytes)
{
    return bytes == 1 ? SAMPLE_U8 : bytes == 2 ? SAMPLE_U16 : bytes == 4 ? SAMPLE_U32 : SAMPLE_F64;
}

static void order_bytes(const struct zarr_array *array, void *samples)
{
    if (array->is_big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__))
        swap_byte_order(samples,
                        array->kind == 'c' ? SAMPLE_CF32 : type_of_size(array->sample_bytes),
                        zarr_chunk_bytes(array));
}

/* Sets the samples from one place to the next along each axis of a stored chunk. Returns whether
 * they lie in another order than in a decoded one. */
static bool find_strides(const struct zarr_array *array, size_t strides[SERIES_AXES])
{
    bool differs = false;
    memset(strides, 0, SERIES_AXES * sizeof *strides);
    for (size_t i = array->axes.count, stride = 1; i-- > 0;
         stride *= array->chunk[array->stored[i]])
        strides[array->stored[i]] = stride;
    for (size_t axis = 0, stride = 1; axis < SERIES_AXES; stride *= array->chunk[axis++])
        differs |= array->chunk[axis] > 1 && strides[axis] != stride;
    return differs;
}

/* Into or out of the stored order, through `spare`. */
static int order_samples(const struct zarr_array *array, uint8_t *samples, struct bytes *spare,
                         bool is_encoding)
{
    size_t strides[SERIES_AXES];
    if (!find_strides(array, strides))
        return 0;
    const size_t bytes = zarr_chunk_bytes(array), size = array->sample_bytes;
    const size_t width = array->chunk[SERIES_X];
    const enum sample_type type = type_of_size(array->sample_bytes);
    bytes_clear(spare);
    put_bytes(spare, samples, bytes);
    for (size_t row = 0; row * width * size < bytes && !spare->failed; row++) {
        size_t plain = row * width * size, stored = 0;
        for (size_t axis = SERIES_Y, rest = row; axis < SERIES_AXES; rest /= array->chunk[axis++])
            stored += rest % array->chunk[axis] * strides[axis] * size;
        if (is_encoding)
            copy_channel(samples + stored, strides[SERIES_X], spare->data + plain, 1, type, width);
        else
            copy_channel(samples + plain, 1, spare->data + stored, strides[SERIES_X], type, width);
    }
    return spare->failed ? -1 : 0;
}

/* Room for the worst case of any encoder, and for its headers. */
size_t zarr_most_stored_bytes(const struct zarr_array *array)
{
    const size_t bytes = zarr_chunk_bytes(array);
    return bytes + array->codec_count * (bytes / 64 + 4096);
}

static size_t encode_zstd(const struct zarr_codec *codec, const void *from, size_t size, void *to,
                          size_t room)
{
    ZSTD_CCtx *context = ZSTD_createCCtx();
    if (!context)
        return 0;
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, codec->level);
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, codec->has_checksum);
    const size_t made = ZSTD_compress2(context, to, room, from, size);
    ZSTD_freeCCtx(context);
    return ZSTD_isError(made) ? 0 : made;
}

/* Returns the bytes made, or 0. */
static size_t encode(const struct zarr_codec *codec, int sample_bytes, const void *from,
                     size_t size, uint8_t *to, size_t room)
{
    if (codec->kind == ZARR_CRC32C) {
        memcpy(to, from, size);
        number_to_bytes(false, to + size, CRC_BYTES, crc32c(to, size));
        return size + CRC_BYTES;
    }
    if (codec->kind == ZARR_ZSTD)
        return encode_zstd(codec, from, size, to, room);
    if (codec->kind == ZARR_BLOSC) {
        const int made =
            blosc_compress_ctx(codec->level, codec->shuffle, sample_bytes, size, from, to,
                               MIN(room, INT_MAX), codec->blosc_name, codec->block_bytes, 1);
        return MAX(made, 0);
    }
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(codec->level);
    if (!compressor)
        return 0;
    const size_t made =
        (codec->kind == ZARR_GZIP ? libdeflate_gzip_compress
                                  : libdeflate_zlib_compress)(compressor, from, size, to, room);
    libdeflate_free_compressor(compressor);
    return made;
}

int zarr_chunk_encode(struct file *owner, const struct zarr_array *array, void *samples,
                      struct bytes *stored)
{
    const size_t room = zarr_most_stored_bytes(array);
    size_t size = zarr_chunk_bytes(array);
    if (order_samples(array, samples, stored, true) != 0)
        return -1;
    order_bytes(array, samples);
    bytes_clear(stored);
    if (array->codec_count == 0)
        put_bytes(stored, samples, size);
    struct bytes spare = { 0 };
    const void *from = samples;
    for (int i = 0; i < array->codec_count && size > 0; i++) {
        struct bytes *to = (array->codec_count - i) % 2 ? stored : &spare;
        bytes_clear(to);
        to->size = size = bytes_extend(to, room) ? encode(&array->codecs[i], array->sample_bytes,
                                                          from, size, to->data, room)
                                                 : 0;
        from = to->data;
    }
    bytes_free(&spare);
    return size > 0 && !stored->failed
               ? 0
               : file_fail(owner, "out of memory for a chunk; try a smaller --memory");
}

/* Returns the bytes made, or 0. Blosc has no checksum, so not all damage shows. */
static size_t expand(enum zarr_codec_kind kind, const void *from, size_t size, void *to,
                     size_t room)
{
    size_t made = 0;
    if (kind == ZARR_ZSTD) {
        made = ZSTD_decompress(to, room, from, size);
        return ZSTD_isError(made) ? 0 : made;
    }
    if (kind == ZARR_BLOSC)
        return blosc_cbuffer_validate(from, size, &made) == 0 && made <= room &&
                       blosc_decompress_ctx(from, to, made, 1) == (int)made
                   ? made
                   : 0;
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    if (!decompressor ||
        (kind == ZARR_GZIP ? libdeflate_gzip_decompress : libdeflate_zlib_decompress)(
            decompressor, from, size, to, room, &made) != LIBDEFLATE_SUCCESS)
        made = 0;
    libdeflate_free_decompressor(decompressor);
    return made;
}

/* Returns the bytes that the codecs give. They are in `samples` if they are a chunk's. */
static size_t undo_codecs(const struct zarr_array *array, struct bytes *stored, void *samples)
{
    const size_t bytes = zarr_chunk_bytes(array), room = zarr_most_stored_bytes(array);
    for (int i = array->codec_count - 1; i >= 0 && stored->size > 0; i--) {
        const enum zarr_codec_kind kind = array->codecs[i].kind;
        if (kind == ZARR_CRC32C) {
            stored->size =
                ends_in_its_crc(stored->data, stored->size) ? stored->size - CRC_BYTES : 0;
        } else if (i == 0) {
            return expand(kind, stored->data, stored->size, samples, bytes);
        } else {
            struct bytes inner = { 0 };
            if (bytes_extend(&inner, room))
                inner.size = expand(kind, stored->data, stored->size, inner.data, room);
            bytes_free(stored);
            *stored = inner;
        }
    }
    if (stored->size == bytes)
        memcpy(samples, stored->data, bytes);
    return stored->size;
}

int zarr_chunk_decode(struct file *owner, const char *path, const struct zarr_array *array,
                      struct bytes *stored, void *samples)
{
    if (undo_codecs(array, stored, samples) != zarr_chunk_bytes(array))
        return file_fail(owner, "the chunk %s is damaged; copy or save the store again", path);
    order_bytes(array, samples);
    return order_samples(array, samples, stored, false);
}

size_t zarr_index_bytes(const struct zarr_array *array)
{
    return ENTRY_BYTES * zarr_chunks_in_shard(array) + (array->has_index_checksum ? CRC_BYTES : 0);
}

void zarr_index_clear(const struct zarr_array *array, uint8_t *index)
{
    memset(index, 0xff, zarr_index_bytes(array));
}

void zarr_index_set(const struct zarr_array *array, uint8_t *index, size_t number, uint64_t offset,
                    uint64_t bytes)
{
    uint8_t *entry = index + number * ENTRY_BYTES;
    number_to_bytes(array->is_index_big_endian, entry, 8, offset);
    number_to_bytes(array->is_index_big_endian, entry + 8, 8, bytes);
}

void zarr_index_get(const struct zarr_array *array, const uint8_t *index, size_t number,
                    uint64_t *offset, uint64_t *bytes)
{
    const uint8_t *entry = index + number * ENTRY_BYTES;
    *offset = number_from_bytes(array->is_index_big_endian, entry, 8);
    *bytes = number_from_bytes(array->is_index_big_endian, entry + 8, 8);
}

void zarr_index_seal(const struct zarr_array *array, uint8_t *index)
{
    const size_t size = ENTRY_BYTES * zarr_chunks_in_shard(array);
    if (array->has_index_checksum)
        number_to_bytes(false, index + size, CRC_BYTES, crc32c(index, size));
}

bool zarr_index_is_sound(const struct zarr_array *array, const uint8_t *index)
{
    return !array->has_index_checksum || ends_in_its_crc(index, zarr_index_bytes(array));
}
