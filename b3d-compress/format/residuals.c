/* residuals.c: the payload of the two coders that deflate on the host.
 *
 * The paper's coder first turns the residuals into runs of equal ones: three planes, of the low
 * bytes, the high bytes, and the lengths less one. */
#include "residuals.h"

#include "b3d-compress/kernels/kernel_types.h"
#include "base/util.h"

#include <string.h>

enum { LONGEST_RUN = 256 };

int b3d_repeats_open(struct repeats *runs, size_t residual_count, struct bytes *scratch)
{
    bytes_clear(scratch);
    *runs = (struct repeats){ .planes = bytes_extend(scratch, 3 * residual_count),
                              .room = residual_count };
    return runs->planes ? 0 : -1;
}

void b3d_repeats_add(struct repeats *runs, unsigned residual, size_t length)
{
    uint8_t *low = runs->planes, *high = low + runs->room, *lengths = high + runs->room;
    if (runs->count > 0 && residual == runs->last) {
        const size_t more = MIN(length, (size_t)LONGEST_RUN - 1 - lengths[runs->count - 1]);
        lengths[runs->count - 1] += more;
        length -= more;
    }
    for (; length > 0 && runs->count < runs->room; length -= lengths[runs->count++] + 1u) {
        low[runs->count] = (uint8_t)residual;
        high[runs->count] = (uint8_t)(residual >> 8);
        lengths[runs->count] = (uint8_t)(MIN(length, LONGEST_RUN) - 1);
    }
    runs->last = residual;
}

int b3d_repeats_deflate(struct bytes *payload, const struct repeats *runs, int level)
{
    memmove(runs->planes + runs->count, runs->planes + runs->room, runs->count);
    memmove(runs->planes + 2 * runs->count, runs->planes + 2 * runs->room, runs->count);
    return bytes_deflate(payload, runs->planes, 3 * runs->count, level);
}

int b3d_residuals_pack(struct bytes *payload, const uint8_t *planes, size_t count, int coder,
                       int level, struct bytes *scratch)
{
    if (coder == CODER_DEFLATE)
        return bytes_deflate(payload, planes, 2 * count, level);
    struct repeats runs;
    if (b3d_repeats_open(&runs, count, scratch) != 0)
        return -1;
    for (size_t i = 0; i < count; i++)
        b3d_repeats_add(&runs, planes[i] | (unsigned)planes[count + i] << 8, 1);
    return b3d_repeats_deflate(payload, &runs, level);
}

int b3d_residuals_unpack(uint8_t *planes, size_t count, const uint8_t *payload, size_t size,
                         int coder, struct bytes *scratch)
{
    const bool has_runs = coder == CODER_PAPER;
    const int status =
        bytes_inflate(scratch, payload, size, has_runs ? 3 : 2 * count, (2 + has_runs) * count);
    if (status != 0)
        return status;
    if (!has_runs) {
        memcpy(planes, scratch->data, 2 * count);
        return 0;
    }
    const size_t runs = scratch->size / 3;
    const uint8_t *low = scratch->data, *high = low + runs, *lengths = high + runs;
    size_t done = 0;
    for (size_t run = 0; run < runs; run++) {
        if (lengths[run] >= count - done)
            return 1;
        for (const size_t last = done + lengths[run]; done <= last; done++) {
            planes[done] = low[run];
            planes[count + done] = high[run];
        }
    }
    return done != count || scratch->size != 3 * runs;
}
