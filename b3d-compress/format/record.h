/* record.h: the checksummed frame around each part of an archive. */
#ifndef B3D_RECORD_H
#define B3D_RECORD_H

#include "base/bytes.h"

enum {
    HEAD_BYTES = 64,
    MOST_SPAN = 1 << 23, /* bytes that one chunk restores */
    MOST_MODELS = 256,
    MOST_CHUNK_BODY = 1 << 26,
    MOST_DESCRIPTION = 1 << 28
};

enum record_kind { RECORD_HEADER = 'D', RECORD_CHUNK = 'C', RECORD_INDEX = 'I', RECORD_END = 'E' };

/* The body that follows is a payload, a deflated description, deflated gaps, and a zero byte if
 * that makes its length even. */
struct b3d_head {
    enum record_kind kind;
    uint32_t payload_bytes, description_bytes, gaps_bytes; /* as stored */
    uint32_t plain_description_bytes;
    uint64_t position; /* of this head in the archive */
    uint64_t offset;   /* a chunk's in the stream; for the end, the position of the index */
    uint32_t span, first_page, page_count, model_count;
    uint32_t restored_crc, body_crc;
};

size_t b3d_body_bytes(const struct b3d_head *head);

void b3d_head_write(uint8_t bytes[HEAD_BYTES], const struct b3d_head *head);

/* Whether `bytes` are an intact head, within the format's limits, that belongs at `position`. */
bool b3d_head_read(struct b3d_head *head, const uint8_t bytes[HEAD_BYTES], uint64_t position);

/* Whether the first four bytes are those of an archive. */
bool b3d_starts_like_archive(const uint8_t *bytes);

/* Completes a body whose payload is in place, and sets the head's checksum of it. */
void b3d_body_write(struct b3d_head *head, uint8_t *body, const struct bytes *description,
                    const struct bytes *gaps);

/* Checks a body and inflates its description. Returns as bytes_inflate() does. */
int b3d_body_read(const struct b3d_head *head, const uint8_t *body, struct bytes *description);

#endif
