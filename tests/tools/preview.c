/* preview.c: saves an image's first page as an 8-bit PNG, with BLACK to WHITE as its range.
 * With a CHANNEL, counted from 0, it saves that one alone. */
#include "base/report.h"
#include "tests/unit/picture.h"

#include <stdlib.h>

int main(int argc, char **argv)
{
    report_setup("preview", VERBOSITY_NORMAL);
    struct picture picture = { 0 };
    int status = argc == 5 || argc == 6 ? picture_load(&picture, argv[3])
                                        : fail(NULL, "give BLACK WHITE IMAGE OUTPUT.png [CHANNEL]");
    if (status == 0) {
        const float black = strtof(argv[1], NULL), white = strtof(argv[2], NULL);
        const size_t step = argc == 6 ? (size_t)picture.channels : 1;
        const float *first = picture.values + (argc == 6 ? strtoul(argv[5], NULL, 10) % step : 0);
        picture.channels /= (int)step;
        picture.pages = 1;
        picture.type = SAMPLE_U8;
        for (size_t i = 0; i < picture_size(&picture); i++)
            picture.values[i] = 255 * (first[i * step] - black) / (white - black);
        status = picture_save(&picture, argv[4]);
    }
    free(picture.values);
    return status == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
