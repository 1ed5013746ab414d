/* frame_fuzz.c: a frame through libb3d and the kernels. What decodes is encoded again. */
#include "b3d-compress/libb3d/b3d.h"
#include "fuzz.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_BYTES = 1 << 22 };

static void code_again(const struct b3d_array *array, const uint8_t *samples, size_t bytes,
                       size_t bound)
{
    uint8_t *frame = malloc(bound), *again = malloc(bytes + 1);
    size_t size;
    const int error = b3d_frame_encode(array, samples, frame, bound, &size, 1);
    if (error ? array->step == 0
              : b3d_frame_decode(frame, size, again, bytes, 1) != 0 ||
                    (array->step == 0 && memcmp(again, samples, bytes) != 0))
        abort();
    free(again);
    free(frame);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct b3d_array array;
    size_t bytes, bound;
    if (b3d_frame_info(data, size, &array) != 0)
        return 0;
    if (b3d_frame_bound(&array, &bytes, &bound) != 0)
        abort();
    uint8_t *samples = bytes <= MOST_BYTES ? malloc(bytes) : NULL;
    if (b3d_frame_decode(data, size, samples, samples ? bytes : 0, 1) == 0 && samples)
        code_again(&array, samples, bytes, bound);
    free(samples);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    return mutate_records(data, size, most, seed);
}
