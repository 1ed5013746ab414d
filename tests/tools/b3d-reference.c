/* b3d-reference.c: writes the stream of an archive, or the samples of a frame, as the plain C
 * decoder finds it. */
#include "tests/reference/b3d_decode.h"
#include "tests/unit/tiff_sample.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("usage: b3d-reference ARCHIVE|FRAME\n", stderr);
        return 2;
    }
    size_t size, stream_size;
    char *archive = load_file(argv[1], &size);
    uint8_t *stream = (size > 3 && archive[3] == 'F' ? b3d_decode_frame : b3d_decode)(
        (uint8_t *)archive, size, &stream_size);
    const bool is_written = fwrite(stream, 1, stream_size, stdout) == stream_size;
    free(stream);
    free(archive);
    return !is_written || fflush(stdout) != 0;
}
