/* chunk.h: a stretch of the stream that is coded on its own.
 *
 * Its bytes are runs of pixel rows with gaps between them. Runs of one shape are stacked into a
 * sheet. Each 8- or 16-bit word of a sheet's pixels makes a plane, which has a model and is cut
 * into blocks. The gaps are deflated together. */
#ifndef B3D_CHUNK_H
#define B3D_CHUNK_H

#include "model.h"
#include "record.h"

enum {
    MOST_SHEETS = 256,
    /* With each row of a plane rounded up to ROW_UNIT samples, a chunk has at most MOST_SAMPLES.
     * That bounds its rows, and with them its runs, planes and blocks. */
    ROW_UNIT = 2 * CODER_LANES,
    MOST_SAMPLES = 1 << 22,
    MOST_ROWS = MOST_SAMPLES / ROW_UNIT
};

struct sheet {
    uint32_t width, channels, sample_bytes;
    bool is_big_endian, is_signed;
    uint32_t block_rows;
    uint32_t first_plane;     /* in plane_models */
    uint32_t rows, first_row; /* in row_starts; set by chunk_lay_out() */
};

struct run {
    uint32_t start; /* byte in the chunk */
    uint32_t sheet, rows;
    uint32_t page, x, y, channel; /* of its first sample */
};

struct chunk {
    struct head head;
    bool is_stored; /* the payload is the runs' bytes, and there are no models */
    uint32_t sheet_count, run_count;
    struct sheet sheets[MOST_SHEETS];
    struct run runs[MOST_ROWS];
    uint8_t plane_models[MOST_ROWS];
    struct model *models; /* head.model_count of them */
    uint32_t model_capacity;
    uint32_t stream_halves[MOST_ROWS]; /* of each block, for rANS */

    /* Set by chunk_lay_out(). */
    uint32_t row_count, block_count, sample_count, run_bytes;
    uint32_t row_starts[MOST_ROWS];
};

static inline uint32_t sheet_word_bytes(const struct sheet *sheet)
{
    return sheet->sample_bytes == 1 ? 1 : 2;
}

static inline uint32_t sheet_pixel_bytes(const struct sheet *sheet)
{
    return sheet->channels * sheet->sample_bytes;
}

static inline uint32_t sheet_planes(const struct sheet *sheet)
{
    return sheet_pixel_bytes(sheet) / sheet_word_bytes(sheet);
}

/* What one row counts towards MOST_SAMPLES. */
uint64_t sheet_row_samples(const struct sheet *sheet);

uint32_t run_bytes(const struct chunk *chunk, const struct run *run);

int chunk_reserve_models(struct chunk *chunk);
void chunk_lay_out(struct chunk *chunk);

/* The description. chunk_get() needs the head, checks everything against it and the header, lays
 * the chunk out, and returns as header_get() does. */
void chunk_put(struct bytes *bytes, const struct chunk *chunk, struct method method);
int chunk_get(struct chunk *chunk, const struct bytes *bytes, const struct header *header);

/* These move the gaps, or the runs, between the chunk's bytes and a place where they are joined. */
enum chunk_part { GAPS, RUNS };
void chunk_gather(const struct chunk *chunk, enum chunk_part part, const uint8_t *bytes,
                  uint8_t *joined);
void chunk_scatter(const struct chunk *chunk, enum chunk_part part, uint8_t *bytes,
                   const uint8_t *joined);

#endif
