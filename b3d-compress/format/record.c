/* record.c: the checksummed frame around each part of an archive. */
#include "record.h"

#include "checksum.h"

#include "base/util.h"

#include <endian.h>
#include <string.h>

static const uint8_t signature[] = { 0x89, 'B', '3' }; /* the kind follows */

struct stored_head {
    uint8_t signature[3], kind;
    uint32_t payload_bytes, description_bytes, gaps_bytes, plain_description_bytes, span;
    uint64_t position, offset;
    uint32_t first_page, page_count, model_count, restored_crc, body_crc, head_crc;
};
_Static_assert(sizeof(struct stored_head) == HEAD_BYTES, "a head has no padding");

static uint32_t crc_of_head(const struct stored_head *stored)
{
    return b3d_checksum(stored, offsetof(struct stored_head, head_crc));
}

size_t b3d_body_bytes(const struct b3d_head *head)
{
    return ROUND_UP((size_t)head->payload_bytes + head->description_bytes + head->gaps_bytes, 2);
}

void b3d_head_write(uint8_t bytes[HEAD_BYTES], const struct b3d_head *head)
{
    struct stored_head stored = { .kind = (uint8_t)head->kind,
                                  .payload_bytes = htole32(head->payload_bytes),
                                  .description_bytes = htole32(head->description_bytes),
                                  .gaps_bytes = htole32(head->gaps_bytes),
                                  .plain_description_bytes = htole32(head->plain_description_bytes),
                                  .span = htole32(head->span),
                                  .position = htole64(head->position),
                                  .offset = htole64(head->offset),
                                  .first_page = htole32(head->first_page),
                                  .page_count = htole32(head->page_count),
                                  .model_count = htole32(head->model_count),
                                  .restored_crc = htole32(head->restored_crc),
                                  .body_crc = htole32(head->body_crc) };
    memcpy(stored.signature, signature, sizeof signature);
    stored.head_crc = htole32(crc_of_head(&stored));
    memcpy(bytes, &stored, HEAD_BYTES);
}

bool b3d_head_read(struct b3d_head *head, const uint8_t bytes[HEAD_BYTES], uint64_t position)
{
    struct stored_head stored;
    if (memcmp(bytes, signature, sizeof signature) != 0)
        return false;
    memcpy(&stored, bytes, HEAD_BYTES);
    *head = (struct b3d_head){ .kind = stored.kind,
                               .payload_bytes = le32toh(stored.payload_bytes),
                               .description_bytes = le32toh(stored.description_bytes),
                               .gaps_bytes = le32toh(stored.gaps_bytes),
                               .plain_description_bytes = le32toh(stored.plain_description_bytes),
                               .span = le32toh(stored.span),
                               .position = le64toh(stored.position),
                               .offset = le64toh(stored.offset),
                               .first_page = le32toh(stored.first_page),
                               .page_count = le32toh(stored.page_count),
                               .model_count = le32toh(stored.model_count),
                               .restored_crc = le32toh(stored.restored_crc),
                               .body_crc = le32toh(stored.body_crc) };
    const size_t most = head->kind == RECORD_CHUNK ? MOST_CHUNK_BODY : MOST_DESCRIPTION;
    return le32toh(stored.head_crc) == crc_of_head(&stored) && head->position == position &&
           b3d_body_bytes(head) <= most && head->plain_description_bytes <= most &&
           head->span <= MOST_SPAN && head->model_count <= MOST_MODELS;
}

bool b3d_starts_like_archive(const uint8_t *bytes)
{
    return memcmp(bytes, signature, sizeof signature) == 0 &&
           bytes[sizeof signature] == RECORD_HEADER;
}

void b3d_body_write(struct b3d_head *head, uint8_t *body, const struct bytes *description,
                    const struct bytes *gaps)
{
    uint8_t *end = body + head->payload_bytes;
    if (description->size)
        end = mempcpy(end, description->data, description->size);
    if (gaps->size)
        end = mempcpy(end, gaps->data, gaps->size);
    if ((end - body) % 2)
        *end = 0;
    head->body_crc = b3d_checksum(body, b3d_body_bytes(head));
}

int b3d_body_read(const struct b3d_head *head, const uint8_t *body, struct bytes *description)
{
    if (b3d_checksum(body, b3d_body_bytes(head)) != head->body_crc)
        return 1;
    return bytes_inflate(description, body + head->payload_bytes, head->description_bytes,
                         head->plain_description_bytes, head->plain_description_bytes);
}
