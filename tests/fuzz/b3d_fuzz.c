/* b3d_fuzz.c: an archive's records in order, as the tool takes them; and byte ranges of its file,
 * through libb3d and the kernels. */
#include "b3d-compress/format/archive.h"
#include "b3d-compress/format/chunk.h"
#include "b3d-compress/format/residuals.h"
#include "b3d-compress/format/tables.h"
#include "b3d-compress/libb3d/b3d.h"
#include "base/util.h"
#include "fuzz.h"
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

static void read_ranges(const char *path)
{
    enum { RANGES = 6, RANGE_BYTES = 5001 };
    struct b3d_file *file;
    if (b3d_open(&file, path, 1) != 0)
        return;
    for (uint64_t i = 0; i < RANGES; i++) {
        uint8_t bytes[RANGE_BYTES];
        const uint64_t left = b3d_size(file) / RANGES * i + b3d_size(file) % RANGES;
        size_t count;
        if (b3d_read(file, bytes, sizeof bytes, b3d_size(file) - left, &count) == 0 &&
            count != MIN(left, sizeof bytes))
            abort();
    }
    b3d_read(file, (uint8_t[RANGE_BYTES]){ 0 }, RANGE_BYTES, 0, NULL);
    b3d_close(file);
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
    read_ranges("input");
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    return mutate_records(data, size, most, seed);
}
