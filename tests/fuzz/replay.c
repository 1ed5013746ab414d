/* replay.c: stands in for libFuzzer's main(), and gives a target each file that is named. */
#include "fuzz.h"
#include "tests/unit/tiff_sample.h"

#include <stdlib.h>

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        size_t size;
        char *data = load_file(argv[i], &size);
        LLVMFuzzerTestOneInput((const uint8_t *)data, size);
        free(data);
    }
    return argc > 1 ? EXIT_SUCCESS : EXIT_FAILURE;
}
