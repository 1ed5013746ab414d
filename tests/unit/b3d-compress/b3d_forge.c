/* b3d_forge.c: an archive with one record changed, under right checksums. */
#include "b3d_forge.h"

#include "b3d-compress/format/archive.h"

#include <string.h>

void forge_archive(struct bytes *out, const uint8_t *archive, size_t size, size_t victim,
                   record_forger *forge)
{
    struct bytes plain = { 0 }, description = { 0 }, body = { 0 }, index = { 0 };
    uint64_t index_position = 0;
    struct b3d_head head;
    for (size_t at = 0, record = 0; at + HEAD_BYTES <= size; record++) {
        if (!b3d_head_read(&head, archive + at, at) ||
            b3d_body_bytes(&head) > size - at - HEAD_BYTES)
            break;
        bytes_clear(&body);
        put_bytes(&body, archive + at + HEAD_BYTES, b3d_body_bytes(&head));
        at += HEAD_BYTES + body.size;
        if (b3d_body_read(&head, body.data, &plain) != 0)
            break;
        const struct bytes gaps = { body.data + head.payload_bytes + head.description_bytes,
                                    .size = head.gaps_bytes };
        if (record == victim)
            forge(&head, body.data, &plain);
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
    bytes_free(&body);
    bytes_free(&index);
}
