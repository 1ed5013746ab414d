/* tiff_fuzz.c: the scan of a TIFF's layout and tags, and of a PNG's chunks. */
#include "fuzz.h"
#include "tests/unit/tiff_sample.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    save_file("input", data, size);
    exercise_image("input");
    return 0;
}
