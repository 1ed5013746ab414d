/* resample.c: saves an image's pages at another size, in 8 bits. It reduces with an
 * antialiased cubic, and enlarges with Lanczos. */
#include "base/report.h"
#include "tests/reference/sr_reference.h"
#include "tests/unit/picture.h"

#include <math.h>
#include <stdlib.h>

static int save_resized(const struct picture *from, double factor, const char *path)
{
    struct picture to = { (int)lround(from->width * factor), (int)lround(from->height * factor),
                          from->channels, from->pages, .type = SAMPLE_U8 };
    to.values = allocate(path, picture_size(&to), sizeof(float));
    if (!to.values)
        return -1;
    for (int i = 0; i < from->pages * from->channels; i++) {
        const size_t page = i / from->channels, c = i % from->channels;
        const struct sr_array array =
            sr_array_read(from->values + page * (picture_size(from) / from->pages) + c, from->width,
                          from->height, from->channels);
        sr_array_write(sr_array_resize(array, to.width, to.height, factor < 1 ? CUBIC : LANCZOS),
                       to.values + page * (picture_size(&to) / to.pages) + c, to.channels);
        sr_arrays_free();
    }
    const int status = picture_save(&to, path);
    free(to.values);
    return status;
}

int main(int argc, char **argv)
{
    report_setup("resample", VERBOSITY_NORMAL);
    struct picture picture = { 0 };
    int status =
        argc == 4 ? picture_load(&picture, argv[2]) : fail(NULL, "give FACTOR IMAGE OUTPUT");
    if (status == 0)
        status = save_resized(&picture, strtod(argv[1], NULL), argv[3]);
    free(picture.values);
    return status == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
