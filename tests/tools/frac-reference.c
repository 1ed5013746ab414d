/* frac-reference.c: writes the video or the pixels of a .frac file, as the plain C decoder finds
 * them. */
#include "tests/reference/frac_decode.h"
#include "tests/unit/tiff_sample.h"

#include <stdlib.h>

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("usage: frac-reference FILE\n", stderr);
        return 2;
    }
    size_t size;
    char *file = load_file(argv[1], &size);
    const char *fault = frac_reference_decode((uint8_t *)file, size, stdout);
    free(file);
    if (fault)
        fprintf(stderr, "frac-reference: %s: %s\n", argv[1], fault);
    return fault || fflush(stdout) != 0;
}
