/* make-jpeg.c: saves an 8-bit image as a JPEG file of a given quality. */
#include "base/report.h"
#include "tests/unit/picture.h"

#include <stb_image_write.h>
#include <stdlib.h>

static int save_jpeg(const struct picture *picture, int quality, const char *path)
{
    uint8_t *bytes = allocate(path, picture_size(picture), 1);
    if (!bytes)
        return -1;
    for (size_t i = 0; i < picture_size(picture); i++)
        bytes[i] = (uint8_t)picture->values[i];
    const bool is_written =
        stbi_write_jpg(path, picture->width, picture->height, picture->channels, bytes, quality);
    free(bytes);
    return is_written ? 0 : fail(path, "cannot be written");
}

int main(int argc, char **argv)
{
    report_setup("make-jpeg", VERBOSITY_NORMAL);
    struct picture picture = { 0 };
    int status =
        argc == 4 ? picture_load(&picture, argv[2]) : fail(NULL, "give QUALITY IMAGE OUTPUT");
    if (status == 0)
        status = save_jpeg(&picture, (int)strtol(argv[1], NULL, 10), argv[3]);
    free(picture.values);
    return status == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
