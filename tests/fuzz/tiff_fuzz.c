/* tiff_fuzz.c: the scan of a TIFF's layout and tags, and a PNG's chunks and rows. */
#include "fuzz.h"
#include "tests/unit/tiff_sample.h"

#include <libdeflate.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>

enum { SIGNATURE = 8, WORD = 4 };

/* Otherwise no changed chunk would get past its checksum. */
static void repair_png(uint8_t *file, size_t size)
{
    for (size_t at = SIGNATURE, length; at + 3 * WORD <= size; at += 3 * WORD + length) {
        if ((length = png_get_uint_32(file + at)) > size - at - 3 * WORD)
            return;
        png_save_uint_32(file + at + 2 * WORD + length,
                         libdeflate_crc32(0, file + at + WORD, WORD + length));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint8_t *file = memcpy(malloc(size + 1), data, size);
    if (size > SIGNATURE && png_sig_cmp(file, 0, SIGNATURE) == 0)
        repair_png(file, size);
    save_file("input", file, size);
    free(file);
    exercise_image("input");
    return 0;
}
