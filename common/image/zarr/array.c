/* array.c: the types, sizes and chunk names of an array, and its metadata in print. */
#include "array.h"

#include "base/util.h"

#include <math.h>
#include <string.h>

const char *const zarr_codec_names[2][ZARR_CODEC_KINDS] = {
    { "blosc", "zstd", "gzip", "zlib", "crc32c" },
    { "blosc", "zstd", "gzip", "numcodecs.zlib", "crc32c" },
};
const char *const zarr_shuffle_names[3] = { "noshuffle", "shuffle", "bitshuffle" };

static char kind_of(enum sample_type type)
{
    const struct sample_info *info = &sample_info[type];
    if (info->is_complex)
        return info->is_integer ? '\0' : 'c';
    return (char)(!info->is_integer ? 'f' : info->lowest < 0 ? 'i' : 'u');
}

enum sample_type zarr_array_type(const struct zarr_array *array)
{
    enum sample_type type = 0;
    while (type < SAMPLE_TYPES &&
           (kind_of(type) != array->kind || (int)sample_info[type].bytes != array->sample_bytes))
        type++;
    return type;
}

void zarr_array_set_type(struct zarr_array *array, enum sample_type type)
{
    if (zarr_array_type(array) != type)
        memset(array->fill, 0, sizeof array->fill);
    array->kind = kind_of(type);
    array->sample_bytes = (int)sample_info[type].bytes;
}

struct zarr_array zarr_array_new(int version, const struct zarr_axes *axes, enum sample_type type)
{
    struct zarr_array array = {
        .version = version,
        .axes = *axes,
        .has_index_checksum = true,
        .codec_count = 1,
        .codecs = { { .kind = ZARR_BLOSC, .level = 1, .blosc_name = "zstd", .shuffle = 1 } },
        .separator = '/',
        .has_key_prefix = version == 3,
    };
    for (enum series_axis axis = 0; axis < SERIES_AXES; axis++)
        array.shape[axis] = array.chunk[axis] = array.shard[axis] = 1;
    memcpy(array.stored, axes->order, sizeof array.stored);
    zarr_array_set_type(&array, type);
    return array;
}

size_t zarr_chunk_bytes(const struct zarr_array *array)
{
    size_t bytes = array->sample_bytes;
    for (enum series_axis axis = 0; axis < SERIES_AXES; axis++)
        bytes *= array->chunk[axis];
    return bytes;
}

size_t zarr_chunks_in_shard(const struct zarr_array *array)
{
    size_t count = 1;
    for (enum series_axis axis = 0; axis < SERIES_AXES && array->is_sharded; axis++)
        count *= array->shard[axis] / array->chunk[axis];
    return count;
}

struct page zarr_plane_at(const struct zarr_array *array, size_t number)
{
    const size_t depth = array->shape[SERIES_Z], channels = array->shape[SERIES_C];
    return (struct page){ .z = (int)(number % depth),
                          .c = (int)(number / depth % channels),
                          .t = (int)(number / depth / channels) };
}

static const enum series_axis page_order[] = { SERIES_X, SERIES_Y, SERIES_Z, SERIES_C, SERIES_T };

size_t zarr_chunk_number(const struct zarr_array *array, const int place[SERIES_AXES])
{
    size_t number = 0;
    for (int i = SERIES_AXES - 1; i >= 0; i--)
        number = number * zarr_chunks_along(array, page_order[i]) + place[page_order[i]];
    return number;
}

void zarr_chunk_place(const struct zarr_array *array, size_t number, int place[SERIES_AXES])
{
    for (int i = 0; i < SERIES_AXES; number /= zarr_chunks_along(array, page_order[i++]))
        place[page_order[i]] = (int)(number % zarr_chunks_along(array, page_order[i]));
}

size_t zarr_locate_plane(const struct zarr_array *array, const struct page *page,
                         int place[SERIES_AXES])
{
    const int start[SERIES_AXES] = { 0, 0, page->z, page->t, page->c };
    size_t sample = 0;
    for (int axis = SERIES_AXES - 1; axis >= 0; axis--) {
        place[axis] = start[axis] / array->chunk[axis];
        sample = sample * array->chunk[axis] + start[axis] % array->chunk[axis];
    }
    return sample / array->chunk[SERIES_X];
}

size_t zarr_bytes_inside(const struct zarr_array *array, const int place[SERIES_AXES])
{
    size_t bytes = array->sample_bytes;
    for (enum series_axis axis = 0; axis < SERIES_AXES; axis++)
        bytes *= MIN(array->chunk[axis], array->shape[axis] - place[axis] * array->chunk[axis]);
    return bytes;
}

/* A significand that rounds up to 2048 carries into the exponent, as it should. */
static uint16_t half_bits(double value)
{
    enum { INFINITE = 0x7c00, QUIET_NAN = 0x7e00, SIGN = 0x8000, LEAST_EXPONENT = -14 };
    const double size = fmin(fabs(value), 65536);
    const int exponent = MAX(ilogb(size), LEAST_EXPONENT);
    const int bits = (exponent - LEAST_EXPONENT) * 1024 + (int)rint(ldexp(size, 10 - exponent));
    return isnan(value) ? QUIET_NAN : MIN(bits, INFINITE) | (signbit(value) ? SIGN : 0);
}

void zarr_put_real(void *to, int bytes, double value)
{
    if (bytes == 2)
        memcpy(to, &(uint16_t){ half_bits(value) }, 2);
    else if (bytes == 4)
        memcpy(to, &(float){ (float)value }, 4);
    else
        memcpy(to, &value, sizeof value);
}

size_t zarr_chunk_key(const struct zarr_array *array, const int place[SERIES_AXES],
                      char key[ZARR_KEY_BYTES])
{
    size_t number = 0;
    int length = 0;
    if (array->has_key_prefix)
        key[length++] = 'c';
    for (int i = 0; i < array->axes.count; i++) {
        const enum series_axis axis = array->axes.order[i];
        const int across = array->is_sharded ? array->shard[axis] / array->chunk[axis] : 1;
        if (length > 0)
            key[length++] = array->separator;
        length += snprintf(key + length, ZARR_KEY_BYTES - length, "%d", place[axis] / across);
        number = number * across + place[axis] % across;
    }
    return number;
}

void zarr_type_name(const struct zarr_array *array, char name[ZARR_TYPE_BYTES])
{
    const char kind = array->kind;
    const int bytes = array->sample_bytes;
    const char *order = bytes == 1 ? "|" : array->is_big_endian ? ">" : "<";
    const char *word = kind == 'u'   ? "uint"
                       : kind == 'i' ? "int"
                       : kind == 'f' ? "float"
                                     : "complex";
    if (array->version == 2)
        snprintf(name, ZARR_TYPE_BYTES, "%s%c%d", order, kind, bytes);
    else if (kind == 'b')
        snprintf(name, ZARR_TYPE_BYTES, "bool");
    else
        snprintf(name, ZARR_TYPE_BYTES, "%s%d", word, 8 * bytes);
}

static json_t *print_real(double value)
{
    return isfinite(value) ? json_real(value)
                           : json_string(isnan(value) ? "NaN"
                                         : value > 0  ? "Infinity"
                                                      : "-Infinity");
}

static json_t *print_fill(const struct zarr_array *array)
{
    const enum sample_type type = zarr_array_type(array);
    union {
        int64_t integer;
        double real;
        float parts[2];
    } fill;
    memcpy(&fill, array->fill, sizeof fill);
    if (array->kind == 'b')
        return json_boolean(array->fill[0]);
    if (array->kind == 'c')
        return json_pack("[oo]", print_real(fill.parts[0]), print_real(fill.parts[1]));
    if (array->kind == 'f')
        return print_real(sample_value(&fill, type, 0));
    return json_integer(type == SAMPLE_TYPES ? fill.integer
                                             : (json_int_t)sample_value(&fill, type, 0));
}

/* The list with one more item, or NULL if either is NULL. */
static json_t *appended(json_t *list, json_t *item)
{
    if (json_array_append_new(list, item) == 0)
        return list;
    json_decref(list);
    return NULL;
}

static json_t *print_sizes(const struct zarr_array *array, const int sizes[SERIES_AXES])
{
    json_t *list = json_array();
    for (int i = 0; i < array->axes.count; i++)
        list = appended(list, json_integer(sizes[array->axes.order[i]]));
    return list;
}

static json_t *print_codec(const struct zarr_array *array, const struct zarr_codec *codec)
{
    const bool is_old = array->version == 2;
    const char *name = zarr_codec_names[!is_old][codec->kind], *id = is_old ? name : NULL;
    json_t *settings;
    if (codec->kind == ZARR_CRC32C)
        return json_pack("{ss}", is_old ? "id" : "name", name);
    if (codec->kind == ZARR_BLOSC)
        settings = json_pack("{ss* ss si so so* si}", "id", id, "cname", codec->blosc_name,
                             "clevel", codec->level, "shuffle",
                             is_old ? json_integer(codec->shuffle)
                                    : json_string(zarr_shuffle_names[codec->shuffle]),
                             "typesize", is_old ? NULL : json_integer(array->sample_bytes),
                             "blocksize", codec->block_bytes);
    else /* older readers of Zarr 2 refuse the key "checksum" */
        settings = json_pack("{ss* si so*}", "id", id, "level", codec->level, "checksum",
                             codec->kind == ZARR_ZSTD && (codec->has_checksum || !is_old)
                                 ? json_boolean(codec->has_checksum)
                                 : NULL);
    return is_old ? settings : json_pack("{ss so}", "name", name, "configuration", settings);
}

static json_t *print_byte_order(bool is_big_endian)
{
    return json_pack("{ss s{ss}}", "name", "bytes", "configuration", "endian",
                     is_big_endian ? "big" : "little");
}

static bool is_transposed(const struct zarr_array *array)
{
    return memcmp(array->stored, array->axes.order, array->axes.count * sizeof *array->stored) != 0;
}

static json_t *print_codecs(const struct zarr_array *array)
{
    json_t *list = json_array();
    if (is_transposed(array)) {
        json_t *order = json_array();
        for (int i = 0; i < array->axes.count; i++)
            for (int k = 0; k < array->axes.count; k++)
                if (array->axes.order[k] == array->stored[i])
                    order = appended(order, json_integer(k));
        list = appended(
            list, json_pack("{ss s{so}}", "name", "transpose", "configuration", "order", order));
    }
    list = appended(list, print_byte_order(array->is_big_endian));
    for (int i = 0; i < array->codec_count; i++)
        list = appended(list, print_codec(array, &array->codecs[i]));
    if (!array->is_sharded)
        return list;
    json_t *of_index = json_pack("[o]", print_byte_order(array->is_index_big_endian));
    if (array->has_index_checksum)
        of_index = appended(of_index, json_pack("{ss}", "name", "crc32c"));
    return json_pack("[{ss s{so so so ss}}]", "name", "sharding_indexed", "configuration",
                     "chunk_shape", print_sizes(array, array->chunk), "codecs", list,
                     "index_codecs", of_index, "index_location",
                     array->is_index_first ? "start" : "end");
}

json_t *zarr_array_print(const struct zarr_array *array)
{
    const char separator[] = { array->separator, '\0' };
    char type[ZARR_TYPE_BYTES];
    zarr_type_name(array, type);
    if (array->version == 2)
        return json_pack("{si so so ss so ss sn so ss}", "zarr_format", 2, "shape",
                         print_sizes(array, array->shape), "chunks",
                         print_sizes(array, array->chunk), "dtype", type, "fill_value",
                         print_fill(array), "order", is_transposed(array) ? "F" : "C", "filters",
                         "compressor",
                         array->codec_count ? print_codec(array, array->codecs) : json_null(),
                         "dimension_separator", separator);
    json_t *names = json_array();
    for (int i = 0; i < array->axes.count; i++)
        names = appended(names, json_string(array->axes.names[i]));
    return json_pack("{si ss so ss s{ss s{so}} s{ss s{ss}} so so s{} so}", "zarr_format", 3,
                     "node_type", "array", "shape", print_sizes(array, array->shape), "data_type",
                     type, "chunk_grid", "name", "regular", "configuration", "chunk_shape",
                     print_sizes(array, array->is_sharded ? array->shard : array->chunk),
                     "chunk_key_encoding", "name", array->has_key_prefix ? "default" : "v2",
                     "configuration", "separator", separator, "fill_value", print_fill(array),
                     "codecs", print_codecs(array), "attributes", "dimension_names", names);
}

int zarr_array_save(const struct zarr_store *store, const char *folder,
                    const struct zarr_array *array)
{
    return zarr_save_json(store, folder, array->version == 2 ? ".zarray" : "zarr.json",
                          zarr_array_print(array));
}
