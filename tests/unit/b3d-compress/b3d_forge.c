/* b3d_forge.c: an archive with one record changed, under right checksums. */
#include "b3d_forge.h"

#include "b3d-compress/format/archive.h"

#include <libdeflate.h>

#include <string.h>

size_t frame_header_bytes(const uint8_t *frame, size_t size)
{
    if (size < 8 || memcmp(frame, "\211B3F", 4) != 0)
        return 0;
    const uint8_t *chunk = memmem(frame + 8, size - 8, "\211B3C", 4);
    return chunk ? (size_t)(chunk - frame) : size;
}

void mend_frame_header(uint8_t *frame, size_t size)
{
    const size_t end = frame_header_bytes(frame, size);
    if (end > 0)
        number_to_bytes(false, frame + end - 4, 4, libdeflate_crc32(0, frame, end - 4));
}

void forge_archive(struct bytes *out, const uint8_t *archive, size_t size, size_t victim,
                   record_forger *forge)
{
    struct bytes plain = { 0 }, description = { 0 }, body = { 0 }, index = { 0 };
    struct bytes plain_gaps = { 0 }, gaps = { 0 };
    uint64_t index_position = 0;
    struct b3d_head head;
    put_bytes(out, archive, frame_header_bytes(archive, size));
    for (size_t at = frame_header_bytes(archive, size), record = 0; at + HEAD_BYTES <= size;
         record++) {
        if (!b3d_head_read(&head, archive + at, at) ||
            b3d_body_bytes(&head) > size - at - HEAD_BYTES)
            break;
        bytes_clear(&body);
        put_bytes(&body, archive + at + HEAD_BYTES, b3d_body_bytes(&head));
        at += HEAD_BYTES + body.size;
        if (b3d_body_read(&head, body.data, &plain) != 0 ||
            bytes_inflate(&plain_gaps, body.data + head.payload_bytes + head.description_bytes,
                          head.gaps_bytes, 0, head.span) != 0)
            break;
        if (record == victim)
            forge(&head, body.data, &plain, &plain_gaps);
        bytes_deflate(&gaps, plain_gaps.data, plain_gaps.size, 1);
        head.gaps_bytes = gaps.size;
        const struct bytes *text = head.kind == RECORD_INDEX ? &index : &plain;
        bytes_deflate(&description, text->data, text->size, 4);
        head.plain_description_bytes = text->size;
        head.description_bytes = description.size;
        head.position = out->size;
        if (head.kind == RECORD_HEADER)
            put_bytes(&index, plain.data, plain.size);
        else if (head.kind == RECORD_CHUNK)
            b3d_index_put(&index, &head);
        else if (head.kind == RECORD_INDEX)
            index_position = head.position;
        else
            head.offset = index_position;
        uint8_t *place = bytes_extend(out, HEAD_BYTES + b3d_body_bytes(&head));
        if (head.payload_bytes)
            memcpy(place + HEAD_BYTES, body.data, head.payload_bytes);
        b3d_body_write(&head, place + HEAD_BYTES, &description, &gaps);
        b3d_head_write(place, &head);
    }
    bytes_free(&plain);
    bytes_free(&description);
    bytes_free(&plain_gaps);
    bytes_free(&gaps);
    bytes_free(&body);
    bytes_free(&index);
}
