/* chunk.h: a stretch of the stream that is coded on its own.
 *
 * Its bytes are runs of pixel rows with gaps between them. Runs of one shape are stacked into a
 * row group. Each 8- or 16-bit word of a row group's pixels makes a plane, which has a model and is
 * cut into blocks. The gaps are deflated together. */
#ifndef B3D_CHUNK_H
#define B3D_CHUNK_H

#include "model.h"
#include "record.h"

enum {
    MOST_ROW_GROUPS = 256,
    /* With each row of a plane rounded up to ROW_UNIT samples, a chunk has at most MOST_SAMPLES.
     * That bounds its rows, and with them its runs, planes and blocks. */
    ROW_UNIT = 2 * CODER_LANES,
    MOST_SAMPLES = 1 << 22,
    MOST_ROWS = MOST_SAMPLES / ROW_UNIT
};

struct row_group {
    uint32_t width, channels, sample_bytes;
    bool is_big_endian, is_signed;
    uint32_t block_rows;
    uint32_t first_plane;     /* in plane_models */
    uint32_t rows, first_row; /* in row_starts; set by b3d_chunk_lay_out() */
};

struct row_run {
    uint32_t start; /* byte in the chunk */
    uint32_t group, rows;
    uint32_t page, x, y, channel; /* of its first sample */
};

struct b3d_chunk {
    struct b3d_head head;
    bool is_stored; /* the payload is the runs' bytes, and there are no models */
    uint32_t group_count, run_count;
    struct row_group groups[MOST_ROW_GROUPS];
    struct b3d_model *models; /* head.model_count of them */
    uint32_t model_capacity;
    uint32_t row_count, block_count, sample_count, run_bytes; /* set by b3d_chunk_lay_out() */

    /* The lists come last, and need not start as zeros. */
    struct row_run runs[MOST_ROWS];
    uint8_t plane_models[MOST_ROWS];
    uint32_t stream_halves[MOST_ROWS]; /* of each block, for rANS */
    uint32_t row_starts[MOST_ROWS];    /* set by b3d_chunk_lay_out() */
};

static inline uint32_t group_word_bytes(const struct row_group *group)
{
    return group->sample_bytes == 1 ? 1 : 2;
}

static inline uint32_t group_pixel_bytes(const struct row_group *group)
{
    return group->channels * group->sample_bytes;
}

static inline uint32_t group_planes(const struct row_group *group)
{
    return group_pixel_bytes(group) / group_word_bytes(group);
}

/* What one row counts towards MOST_SAMPLES. */
uint64_t b3d_group_row_samples(const struct row_group *group);

uint32_t b3d_run_bytes(const struct b3d_chunk *chunk, const struct row_run *run);

int b3d_chunk_reserve_models(struct b3d_chunk *chunk);
void b3d_chunk_lay_out(struct b3d_chunk *chunk);

/* The description. b3d_chunk_get() needs the head, checks everything against it and the header,
 * lays the chunk out, and returns as b3d_header_get() does. */
void b3d_chunk_put(struct bytes *bytes, const struct b3d_chunk *chunk, struct b3d_method method);
int b3d_chunk_get(struct b3d_chunk *chunk, const struct bytes *bytes,
                  const struct b3d_header *header);

/* The size of run i, or of the gap before it; gap run_count ends the chunk. */
enum chunk_part { GAPS, RUNS };
uint32_t b3d_chunk_find_part(const struct b3d_chunk *chunk, enum chunk_part part, uint32_t i,
                             uint32_t *start);

/* These move the gaps, or the runs, between the chunk's bytes and a place where they are joined. */
void b3d_chunk_gather(const struct b3d_chunk *chunk, enum chunk_part part, const uint8_t *bytes,
                      uint8_t *joined);
void b3d_chunk_scatter(const struct b3d_chunk *chunk, enum chunk_part part, uint8_t *bytes,
                       const uint8_t *joined);

#endif
