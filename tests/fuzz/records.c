/* records.c: mutates an archive or a frame.
 *
 * Checksums and deflate would stop nearly every plain mutation, so most change one record's
 * description, gaps or head and write the whole anew. */
#include "fuzz.h"
#include "tests/unit/b3d-compress/b3d_forge.h"

#include <stdlib.h>
#include <string.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most) __attribute__((weak));

static void mutate_record(struct b3d_head *head, uint8_t *payload, struct bytes *description,
                          struct bytes *gaps)
{
    const size_t size = description->size;
    if (random() % 8 == 0)
        LLVMFuzzerMutate((uint8_t *)&head->span, 4 * sizeof head->span, 4 * sizeof head->span);
    else if (random() % 8 == 0 && head->payload_bytes)
        LLVMFuzzerMutate(payload, head->payload_bytes, head->payload_bytes);
    else if (random() % 2 == 0 && gaps->size)
        LLVMFuzzerMutate(gaps->data, gaps->size, gaps->size);
    else if (bytes_extend(description, 16))
        description->size = LLVMFuzzerMutate(description->data, size, size + 16);
}

size_t mutate_records(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    srandom(seed);
    struct bytes forged = { 0 };
    const size_t header = frame_header_bytes(data, size);
    if (header > 0 && random() % 4 == 0) {
        LLVMFuzzerMutate(data + 4, header - 4, header - 4);
        mend_frame_header(data, size);
        return size;
    }
    if (random() % 8 > 0)
        forge_archive(&forged, data, size, random() % (header ? 1 : 3), mutate_record);
    const bool is_forged = forged.size > 0 && forged.size <= most;
    if (is_forged)
        memcpy(data, forged.data, size = forged.size);
    bytes_free(&forged);
    return is_forged ? size : LLVMFuzzerMutate(data, size, most);
}
