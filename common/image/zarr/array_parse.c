/* array_parse.c: reads and checks the metadata of an array, of Zarr 2 or 3. */
#include "array.h"

#include "base/util.h"

#include <blosc.h>

#include <math.h>
#include <string.h>

#define HOST_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

/* An array of missing chunks can claim any size. These are far past any microscope's. */
#define MOST_ARRAY_BYTES 0x1p46
#define MOST_CHUNKS 0x1p31

struct parser {
    struct file *owner;
    const char *folder;
    struct zarr_array *array;
};

static int fail_key(const struct parser *parser, const char *key)
{
    return file_fail(parser->owner,
                     "the array %s has no valid \"%s\"; copy or save the store again",
                     parser->folder, key);
}

static int fail_unknown(const struct parser *parser, const char *what, const char *name)
{
    return file_fail(parser->owner,
                     "the array %s has the %s \"%.60s\", which is not supported; save it with "
                     "plain numbers in regular chunks, raw or in blosc, zstd or gzip",
                     parser->folder, what, name);
}

static bool is_within(const json_t *json, json_int_t least, json_int_t most)
{
    return json_is_integer(json) && json_integer_value(json) >= least &&
           json_integer_value(json) <= most;
}

/* An extension of Zarr 3 is an object with a name, or just the name. */
static const char *name_of(const json_t *json)
{
    return json_is_string(json) ? json_string_value(json) : zarr_text(json, "name");
}

static const json_t *settings_of(const json_t *json)
{
    return json_object_get(json, "configuration");
}

static int parse_sizes(const struct parser *parser, const json_t *object, const char *key,
                       int sizes[SERIES_AXES])
{
    const struct zarr_axes *axes = &parser->array->axes;
    const json_t *list = json_object_get(object, key);
    if (json_array_size(list) != (size_t)axes->count)
        return file_fail(parser->owner,
                         "the \"%s\" of the array %s does not have the image's %d axes; copy or "
                         "save the store again",
                         key, parser->folder, axes->count);
    for (int i = 0; i < axes->count; i++) {
        if (!is_within(json_array_get(list, i), 1, 1 << 30))
            return fail_key(parser, key);
        sizes[axes->order[i]] = (int)json_integer_value(json_array_get(list, i));
    }
    return 0;
}

static int parse_type(const struct parser *parser, const char *name)
{
    static const char types[][3] = { "u1", "u2", "u4", "u8", "i1", "i2", "i4",
                                     "i8", "f2", "f4", "f8", "c8", "b1" };
    struct zarr_array *array = parser->array;
    const size_t skipped = array->version == 2 && strspn(name, "<>|") == 1;
    for (size_t i = 0; i < ARRAY_LEN(types); i++) {
        char known[ZARR_TYPE_BYTES];
        array->kind = types[i][0];
        array->sample_bytes = types[i][1] - '0';
        array->is_big_endian = *name == '>' && array->sample_bytes > 1;
        zarr_type_name(array, known);
        if (strcmp(name + skipped, known + skipped) == 0)
            return 0;
    }
    return fail_unknown(parser, "type", name);
}

static bool parse_real(const json_t *json, int bytes, uint8_t *to)
{
    const char *text = json_string_value(json);
    double value = json_number_value(json);
    if (text && strncmp(text, "0x", 2) == 0) {
        number_to_bytes(HOST_IS_BIG_ENDIAN, to, bytes, strtoull(text, NULL, 16));
        return strspn(text + 2, "0123456789abcdefABCDEF") == 2 * (size_t)bytes;
    }
    if (text && (!strcmp(text, "NaN") || !strcmp(text + (*text == '-'), "Infinity")))
        value = strtod(text, NULL);
    else if (!json_is_number(json))
        return false;
    zarr_put_real(to, bytes, value);
    return true;
}

static bool parse_fill(struct zarr_array *array, const json_t *json)
{
    const int bytes = array->sample_bytes;
    if (!json || json_is_null(json))
        return true;
    if (array->kind == 'c')
        return parse_real(json_array_get(json, 0), bytes / 2, array->fill) &&
               parse_real(json_array_get(json, 1), bytes / 2, array->fill + bytes / 2);
    if (array->kind == 'f')
        return parse_real(json, bytes, array->fill);
    const double value = json_is_true(json) ? 1 : json_number_value(json);
    const double end = ldexp(1, MIN(8 * bytes - (array->kind == 'i'), 63));
    if (!(json_is_number(json) || json_is_boolean(json)) || value != floor(value) ||
        value < (array->kind == 'i' ? -end : 0) ||
        (value >= end && !(bytes == 8 && json_is_integer(json))))
        return false;
    number_to_bytes(HOST_IS_BIG_ENDIAN, array->fill, bytes,
                    json_is_integer(json) ? json_integer_value(json) : (int64_t)value);
    return true;
}

static int setting(const json_t *settings, const char *key, int least, int most, int otherwise)
{
    const json_t *json = json_object_get(settings, key);
    return is_within(json, least, most) ? (int)json_integer_value(json) : otherwise;
}

/* Decoding needs none of the settings, so one that is out of range gets a default. */
static int parse_codec(const struct parser *parser, const char *name, const json_t *settings)
{
    struct zarr_array *array = parser->array;
    struct zarr_codec codec = { .has_checksum =
                                    json_is_true(json_object_get(settings, "checksum")) };
    while (codec.kind < ZARR_CODEC_KINDS &&
           strcmp(name, zarr_codec_names[array->version - 2][codec.kind]) != 0)
        codec.kind++;
    if (codec.kind == ZARR_CODEC_KINDS || array->codec_count == ZARR_MOST_CODECS)
        return fail_unknown(parser, "codec", name);
    if (codec.kind == ZARR_BLOSC) {
        const char *inner = zarr_text(settings, "cname");
        if (blosc_compname_to_compcode(inner) < 0)
            return fail_unknown(parser, "blosc codec", inner);
        snprintf(codec.blosc_name, sizeof codec.blosc_name, "%s", inner);
        codec.level = setting(settings, "clevel", 0, 9, 5);
        codec.block_bytes = setting(settings, "blocksize", 0, 1 << 28, 0);
        codec.shuffle = setting(settings, "shuffle", 0, 2, array->sample_bytes == 1 ? 2 : 1);
        for (size_t i = 0; i < ARRAY_LEN(zarr_shuffle_names); i++)
            if (strcmp(zarr_text(settings, "shuffle"), zarr_shuffle_names[i]) == 0)
                codec.shuffle = (int)i;
    } else if (codec.kind == ZARR_ZSTD) {
        codec.level = setting(settings, "level", -131072, 22, 0);
    } else if (codec.kind != ZARR_CRC32C) {
        codec.level = setting(settings, "level", 0, 9, 6);
    }
    array->codecs[array->codec_count++] = codec;
    return 0;
}

static int parse_separator(const struct parser *parser, const json_t *object, const char *key)
{
    const char *text = zarr_text(object, key);
    if (!*text)
        text = parser->array->has_key_prefix ? "/" : ".";
    parser->array->separator = *text;
    return strcmp(text, "/") == 0 || strcmp(text, ".") == 0 ? 0 : fail_key(parser, key);
}

static int parse_version_2(const struct parser *parser, const json_t *json)
{
    struct zarr_array *array = parser->array;
    const json_t *filter = json_array_get(json_object_get(json, "filters"), 0);
    const json_t *compressor = json_object_get(json, "compressor");
    const char *order = zarr_text(json, "order");
    if (parse_type(parser, zarr_text(json, "dtype")) != 0 ||
        parse_sizes(parser, json, "chunks", array->chunk) != 0 ||
        parse_separator(parser, json, "dimension_separator") != 0)
        return -1;
    if (filter)
        return fail_unknown(parser, "filter", zarr_text(filter, "id"));
    if (strcmp(order, "C") != 0 && strcmp(order, "F") != 0)
        return fail_key(parser, "order");
    for (int i = 0; i < array->axes.count && *order == 'F'; i++)
        array->stored[i] = array->axes.order[array->axes.count - 1 - i];
    memcpy(array->shard, array->chunk, sizeof array->shard);
    return compressor && !json_is_null(compressor)
               ? parse_codec(parser, zarr_text(compressor, "id"), compressor)
               : 0;
}

static int parse_transposition(const struct parser *parser, const json_t *order)
{
    struct zarr_array *array = parser->array;
    const int count = array->axes.count;
    enum series_axis before[SERIES_AXES];
    memcpy(before, array->stored, sizeof before);
    unsigned seen = 0;
    for (int i = 0; i < count && is_within(json_array_get(order, i), 0, count - 1); i++) {
        const json_int_t from = json_integer_value(json_array_get(order, i));
        array->stored[i] = before[from];
        seen |= 1U << from;
    }
    return json_array_size(order) == (size_t)count && seen + 1 == 1U << count
               ? 0
               : fail_key(parser, "order");
}

static int parse_byte_order(const struct parser *parser, const json_t *codec, bool *is_big_endian)
{
    const char *endian = zarr_text(settings_of(codec), "endian");
    if (!codec)
        return fail_key(parser, "codecs");
    if (strcmp(name_of(codec), "bytes") != 0)
        return fail_unknown(parser, "codec", name_of(codec));
    *is_big_endian = strcmp(endian, "big") == 0;
    return *is_big_endian || !*endian || !strcmp(endian, "little") ? 0 : fail_key(parser, "endian");
}

static int parse_codecs(const struct parser *parser, const json_t *list)
{
    size_t i = 0;
    for (; strcmp(name_of(json_array_get(list, i)), "transpose") == 0; i++)
        if (parse_transposition(parser,
                                json_object_get(settings_of(json_array_get(list, i)), "order")))
            return -1;
    if (parse_byte_order(parser, json_array_get(list, i), &parser->array->is_big_endian) != 0)
        return -1;
    for (const json_t *codec; (codec = json_array_get(list, ++i));)
        if (parse_codec(parser, name_of(codec), settings_of(codec)) != 0)
            return -1;
    return 0;
}

static int parse_sharding(const struct parser *parser, const json_t *settings)
{
    struct zarr_array *array = parser->array;
    const json_t *of_index = json_object_get(settings, "index_codecs");
    const char *location = zarr_text(settings, "index_location");
    array->is_sharded = true;
    array->is_index_first = strcmp(location, "start") == 0;
    array->has_index_checksum = strcmp(name_of(json_array_get(of_index, 1)), "crc32c") == 0;
    if (parse_sizes(parser, settings, "chunk_shape", array->chunk) != 0 ||
        parse_byte_order(parser, json_array_get(of_index, 0), &array->is_index_big_endian) != 0)
        return -1;
    const json_t *further = json_array_get(of_index, 1 + array->has_index_checksum);
    if (further)
        return fail_unknown(parser, "index codec", name_of(further));
    if (*location && !array->is_index_first && strcmp(location, "end") != 0)
        return fail_key(parser, "index_location");
    for (enum series_axis axis = 0; axis < SERIES_AXES; axis++)
        if (array->shard[axis] % array->chunk[axis] != 0)
            return fail_key(parser, "chunk_shape");
    return parse_codecs(parser, json_object_get(settings, "codecs"));
}

static int parse_version_3(const struct parser *parser, const json_t *json)
{
    struct zarr_array *array = parser->array;
    const json_t *grid = json_object_get(json, "chunk_grid");
    const json_t *keys = json_object_get(json, "chunk_key_encoding");
    const json_t *transformer = json_array_get(json_object_get(json, "storage_transformers"), 0);
    const json_t *codecs = json_object_get(json, "codecs"), *first = json_array_get(codecs, 0);
    array->has_key_prefix = strcmp(name_of(keys), "default") == 0;
    if (strcmp(name_of(grid), "regular") != 0)
        return fail_unknown(parser, "chunk grid", name_of(grid));
    if (!array->has_key_prefix && strcmp(name_of(keys), "v2") != 0)
        return fail_unknown(parser, "chunk key encoding", name_of(keys));
    if (transformer)
        return fail_unknown(parser, "storage transformer", name_of(transformer));
    if (parse_type(parser, name_of(json_object_get(json, "data_type"))) != 0 ||
        parse_sizes(parser, settings_of(grid), "chunk_shape", array->shard) != 0 ||
        parse_separator(parser, settings_of(keys), "separator") != 0)
        return -1;
    memcpy(array->chunk, array->shard, sizeof array->chunk);
    return json_array_size(codecs) == 1 && strcmp(name_of(first), "sharding_indexed") == 0
               ? parse_sharding(parser, settings_of(first))
               : parse_codecs(parser, codecs);
}

static int check_sizes(const struct parser *parser)
{
    const struct zarr_array *array = parser->array;
    double bytes = array->sample_bytes, chunk_bytes = bytes, chunks = 1, in_shard = 1;
    for (enum series_axis axis = 0; axis < SERIES_AXES; axis++) {
        bytes *= array->shape[axis];
        chunk_bytes *= array->chunk[axis];
        chunks *= ceil((double)array->shape[axis] / array->chunk[axis]);
        in_shard *= (double)array->shard[axis] / array->chunk[axis];
    }
    const char *limit = bytes > MOST_ARRAY_BYTES               ? "64 TiB"
                        : chunk_bytes > ZARR_MOST_CHUNK_BYTES  ? "2 GiB a chunk"
                        : chunks > MOST_CHUNKS                 ? "2^31 chunks"
                        : in_shard > ZARR_MOST_CHUNKS_IN_SHARD ? "2^22 chunks a shard"
                                                               : NULL;
    return limit ? file_fail(parser->owner,
                             "the array %s is past the limit of %s; save it in other pieces, or "
                             "check the store for damage",
                             parser->folder, limit)
                 : 0;
}

int zarr_array_parse(struct file *owner, const char *folder, const json_t *json,
                     const struct zarr_axes *axes, struct zarr_array *array)
{
    const struct parser parser = { owner, folder, array };
    *array = zarr_array_new(setting(json, "zarr_format", 2, 3, 0), axes, SAMPLE_U8);
    array->codec_count = 0;
    if (array->version == 0)
        return fail_key(&parser, "zarr_format");
    if (parse_sizes(&parser, json, "shape", array->shape) != 0 ||
        (array->version == 2 ? parse_version_2 : parse_version_3)(&parser, json) != 0)
        return -1;
    if (!parse_fill(array, json_object_get(json, "fill_value")))
        return fail_key(&parser, "fill_value");
    return check_sizes(&parser);
}

int zarr_array_load(const struct zarr_store *store, const char *folder,
                    const struct zarr_axes *axes, struct zarr_array *array)
{
    json_t *json;
    int found = zarr_load_json(store, folder, "zarr.json", &json);
    if (found == 0)
        found = zarr_load_json(store, folder, ".zarray", &json);
    if (found == 0)
        return file_fail(store->owner, "the array %s is missing; copy the store again", folder);
    const int status = found < 0 ? -1 : zarr_array_parse(store->owner, folder, json, axes, array);
    json_decref(json);
    return status;
}
