/* b3d_fuzz.c: an archive's records, as far as the tables and residuals that the kernels are given.
 *
 * Checksums and deflate would stop nearly every plain mutation, so most change one record's
 * description or head and write the archive anew. */
#include "b3d-compress/format/archive.h"
#include "b3d-compress/format/chunk.h"
#include "b3d-compress/format/residuals.h"
#include "b3d-compress/format/tables.h"
#include "fuzz.h"
#include "tests/unit/b3d-compress/b3d_forge.h"
#include "tests/unit/tiff_sample.h"

#include <stdlib.h>
#include <string.h>

static void unpack(const struct b3d_chunk *chunk, const uint8_t *body, int coder,
                   struct bytes *scratch)
{
    for (uint32_t i = 0; coder == CODER_RANS && i < chunk->head.model_count * PASSES; i++) {
        const struct b3d_pass *pass = &chunk->models[i / PASSES].passes[i % PASSES];
        uint32_t *slots = malloc(b3d_tables_slot_count(pass) * sizeof *slots);
        b3d_tables_fill_slots(pass, slots);
        free(slots);
    }
    uint8_t *planes = malloc(2 * (size_t)chunk->sample_count + 1);
    if (coder != CODER_RANS)
        b3d_residuals_unpack(planes, chunk->sample_count, body, chunk->head.payload_bytes, coder,
                             scratch);
    free(planes);
}

static void read_chunks(struct b3d_archive *archive)
{
    static struct b3d_chunk chunk;
    struct bytes body = { 0 }, plain = { 0 };
    while (b3d_archive_next(archive, &chunk.head) > 0) {
        bytes_clear(&body);
        if (!bytes_extend(&body, b3d_body_bytes(&chunk.head)) ||
            b3d_archive_read_body(archive, &chunk.head, body.data) ||
            b3d_body_read(&chunk.head, body.data, &plain) ||
            b3d_chunk_get(&chunk, &plain, &archive->header))
            break;
        uint8_t *bytes = malloc(chunk.head.span);
        if (chunk.is_stored)
            b3d_chunk_scatter(&chunk, RUNS, bytes, body.data);
        else
            unpack(&chunk, body.data, archive->header.method.coder, &plain);
        free(bytes);
    }
    bytes_free(&body);
    bytes_free(&plain);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    save_file("input", data, size);
    for (int has_pages = 0; has_pages <= 1; has_pages++) {
        struct b3d_archive archive;
        if (b3d_archive_open(&archive, "input", "input", has_pages) == 0 &&
            (!has_pages || b3d_archive_select(&archive, (struct b3d_range){ 0, 0 }) == 0))
            read_chunks(&archive);
        b3d_archive_close(&archive);
    }
    return 0;
}

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most) __attribute__((weak));

static void mutate_record(struct b3d_head *head, uint8_t *payload, struct bytes *description)
{
    const size_t size = description->size;
    if (random() % 8 == 0)
        LLVMFuzzerMutate((uint8_t *)&head->span, 4 * sizeof head->span, 4 * sizeof head->span);
    else if (random() % 8 == 0 && head->payload_bytes)
        LLVMFuzzerMutate(payload, head->payload_bytes, head->payload_bytes);
    else if (bytes_extend(description, 16))
        description->size = LLVMFuzzerMutate(description->data, size, size + 16);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    srandom(seed);
    struct bytes forged = { 0 };
    if (random() % 8 > 0)
        forge_archive(&forged, data, size, random() % 3, mutate_record);
    const bool is_forged = forged.size > 0 && forged.size <= most;
    if (is_forged)
        memcpy(data, forged.data, size = forged.size);
    bytes_free(&forged);
    return is_forged ? size : LLVMFuzzerMutate(data, size, most);
}
