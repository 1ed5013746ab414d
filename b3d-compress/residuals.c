/* residuals.c: the payload of the two coders that deflate on the host.
 *
 * The paper's coder first turns the residuals into runs of equal ones: three planes, of the low
 * bytes, the high bytes, and the lengths less one. */
#include "residuals.h"

#include "kernel_types.h"

#include <string.h>

enum { LONGEST_RUN = 256 };

int residuals_pack(struct bytes *payload, const uint8_t *planes, size_t count, int coder, int level,
                   struct bytes *scratch)
{
    if (coder == CODER_DEFLATE)
        return bytes_deflate(payload, planes, 2 * count, level);
    bytes_clear(scratch);
    uint8_t *low = bytes_extend(scratch, 3 * count);
    if (!low)
        return -1;
    uint8_t *high = low + count, *lengths = high + count;
    size_t runs = 0;
    for (size_t i = 0, length = 0; i < count; i++) {
        const bool goes_on = i > 0 && (planes[i] == planes[i - 1]) &
                                          (planes[count + i] == planes[count + i - 1]) &
                                          (length < LONGEST_RUN);
        length = goes_on ? length + 1 : 1;
        runs += !goes_on;
        low[runs - 1] = planes[i];
        high[runs - 1] = planes[count + i];
        lengths[runs - 1] = (uint8_t)(length - 1);
    }
    memmove(low + runs, high, runs);
    memmove(low + 2 * runs, lengths, runs);
    return bytes_deflate(payload, low, 3 * runs, level);
}

int residuals_unpack(uint8_t *planes, size_t count, const uint8_t *payload, size_t size, int coder,
                     struct bytes *scratch)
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
