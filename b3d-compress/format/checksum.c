/* checksum.c: the CRC-32 of zlib and PNG, for inputs as long as a chunk.
 *
 * The CRC's polynomial divides x^300 + x^155 + x^117 + x^89 + 1. Squaring doubles the exponents, so
 * the same holds where they count vectors instead of bits. Dividing by that multiple takes only
 * exclusive ors, and leaves a short remainder that has the input's CRC. With AVX2 this is several
 * times faster than the 128-bit carry-less multiplication that older versions of libdeflate use. */
#include "checksum.h"

#include <libdeflate.h>

#include <string.h>

#ifdef __x86_64__
typedef uint32_t vector __attribute__((vector_size(32)));

enum { DEGREE = 300, LAP_BYTES = DEGREE * sizeof(vector), LEAST_LAPS = 4 };

/* `past` holds the quotient's last DEGREE vectors, and then those of this lap. */
#define REDUCED(past, i) ((past)[i] ^ (past)[(i) + 89] ^ (past)[(i) + 117] ^ (past)[(i) + 155])

__attribute__((target("avx2"))) static uint32_t checksum_of_laps(const uint8_t *bytes, size_t laps)
{
    vector past[2 * DEGREE] = { { UINT32_MAX } }, next; /* a CRC inverts the first four bytes */
    for (size_t lap = 1; lap < laps; lap++)
        for (size_t i = 0; i < DEGREE; i++, bytes += sizeof next) {
            __builtin_prefetch(bytes + LAP_BYTES / 2);
            memcpy(&next, bytes, sizeof next);
            past[i] = past[DEGREE + i] = next ^ REDUCED(past, i);
        }
    memset(past + DEGREE, 0, LAP_BYTES); /* the last lap is the remainder */
    for (size_t i = 0; i < DEGREE; i++, bytes += sizeof next) {
        memcpy(&next, bytes, sizeof next);
        past[i] = next ^ REDUCED(past, i);
    }
    return libdeflate_crc32(UINT32_MAX, past, LAP_BYTES);
}
#endif

uint32_t b3d_checksum(const void *data, size_t size)
{
#ifdef __x86_64__
    const size_t laps = size / LAP_BYTES;
    if (laps >= LEAST_LAPS && __builtin_cpu_supports("avx2"))
        return libdeflate_crc32(checksum_of_laps(data, laps),
                                (const uint8_t *)data + laps * LAP_BYTES, size % LAP_BYTES);
#endif
    return libdeflate_crc32(0, data, size);
}
