/* array.h: what .zarray or zarr.json says of an array.
 *
 * Sizes and places are indexed by enum series_axis, whatever the order of the array's own axes. An
 * axis that the array lacks has size 1. */
#ifndef CLPIX_ZARR_ARRAY_H
#define CLPIX_ZARR_ARRAY_H

#include "image/image.h"
#include "store.h"

enum { ZARR_MOST_CODECS = 4, ZARR_LONGEST_NAME = 63 };

/* Blosc takes less than 2 GiB, and the index of a shard is held whole. */
enum { ZARR_MOST_CHUNK_BYTES = INT_MAX - 64, ZARR_MOST_CHUNKS_IN_SHARD = 1 << 22 };

struct zarr_axes {
    int count;
    enum series_axis order[SERIES_AXES]; /* as the metadata lists them */
    char names[SERIES_AXES][ZARR_LONGEST_NAME + 1];
};

enum zarr_codec_kind { ZARR_BLOSC, ZARR_ZSTD, ZARR_GZIP, ZARR_ZLIB, ZARR_CRC32C, ZARR_CODEC_KINDS };

/* As Zarr 2 and Zarr 3 spell them. */
extern const char *const zarr_codec_names[2][ZARR_CODEC_KINDS];
extern const char *const zarr_shuffle_names[3];

/* From bytes to bytes. */
struct zarr_codec {
    enum zarr_codec_kind kind;
    int level;
    bool has_checksum;  /* zstd */
    char blosc_name[8]; /* "lz4", "zstd" and so on */
    int shuffle;        /* blosc: 0 for none, 1 for bytes, 2 for bits */
    int block_bytes;    /* blosc: or 0, for its own choice */
};

/* Holds nothing to free, and may be copied. */
struct zarr_array {
    int version; /* 2 or 3 */
    struct zarr_axes axes;
    int shape[SERIES_AXES];
    int chunk[SERIES_AXES]; /* what is coded as one */
    int shard[SERIES_AXES]; /* what is one file: a multiple of `chunk`, and equal unless sharded */
    bool is_sharded, is_index_first, is_index_big_endian, has_index_checksum;
    char kind; /* NumPy's: 'u', 'i', 'f', 'c' or 'b' */
    int sample_bytes;
    bool is_big_endian;
    uint8_t fill[8];                      /* one sample, in the host's byte order */
    enum series_axis stored[SERIES_AXES]; /* a stored chunk's axes.count axes, slowest first */
    int codec_count;                      /* 0 for raw chunks */
    struct zarr_codec codecs[ZARR_MOST_CODECS]; /* in the order of encoding */
    char separator;                             /* '/' or '.' */
    bool has_key_prefix;                        /* chunks' names start with "c" */
};

/* Little-endian, unsharded, compressed by blosc with zstd, and with every size 1. */
struct zarr_array zarr_array_new(int version, const struct zarr_axes *axes, enum sample_type type);

/* Zarr has no type for SAMPLE_CI16. A new type makes the fill value 0. */
void zarr_array_set_type(struct zarr_array *array, enum sample_type type);

/* SAMPLE_TYPES if there is none, as for labels of 64 bits. */
enum sample_type zarr_array_type(const struct zarr_array *array);

enum { ZARR_TYPE_BYTES = 24 };

/* Such as "<u2" in Zarr 2, and "uint16" in Zarr 3. */
void zarr_type_name(const struct zarr_array *array, char name[ZARR_TYPE_BYTES]);

/* `folder` is for messages. The second returns NULL if memory is short. */
int zarr_array_parse(struct file *owner, const char *folder, const json_t *json,
                     const struct zarr_axes *axes, struct zarr_array *array);
json_t *zarr_array_print(const struct zarr_array *array);

/* The same with the file in a folder of the store. */
int zarr_array_load(const struct zarr_store *store, const char *folder,
                    const struct zarr_axes *axes, struct zarr_array *array);
int zarr_array_save(const struct zarr_store *store, const char *folder,
                    const struct zarr_array *array);

size_t zarr_chunk_bytes(const struct zarr_array *array);
size_t zarr_chunks_in_shard(const struct zarr_array *array);

static inline int zarr_chunks_along(const struct zarr_array *array, enum series_axis axis)
{
    return (array->shape[axis] - 1) / array->chunk[axis] + 1;
}

/* Planes are numbered with Z running fastest, then C, then T; and chunks in the order in which
 * those need them. Of the page, only c, z and t are set. */
struct page zarr_plane_at(const struct zarr_array *array, size_t number);
size_t zarr_chunk_number(const struct zarr_array *array, const int place[SERIES_AXES]);
void zarr_chunk_place(const struct zarr_array *array, size_t number, int place[SERIES_AXES]);

/* Sets the place of a plane's first chunk, and returns the plane's first row in that chunk. */
size_t zarr_locate_plane(const struct zarr_array *array, const struct page *page,
                         int place[SERIES_AXES]);

/* Of the part of a chunk that lies inside the array. */
size_t zarr_bytes_inside(const struct zarr_array *array, const int place[SERIES_AXES]);

/* Stores a float of 2, 4 or 8 bytes. */
void zarr_put_real(void *to, int bytes, double value);

enum { ZARR_KEY_BYTES = 64 };

/* Where the chunk at a place in the grid of chunks is kept: the file below the array's folder, and
 * as the result its number in that shard's index, or 0. */
size_t zarr_chunk_key(const struct zarr_array *array, const int place[SERIES_AXES],
                      char key[ZARR_KEY_BYTES]);

#endif
