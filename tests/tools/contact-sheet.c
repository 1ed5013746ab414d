/* contact-sheet.c: the middles of 8-bit images side by side, each BEFORE above its AFTER.
 *
 * contact-sheet OUTPUT.png BEFORE AFTER [BEFORE AFTER]... */
#include "base/report.h"
#include "tests/unit/picture.h"

#include <stdlib.h>

enum { SIDE = 168, PITCH = SIDE + 4, COLOURS = 3 };

static int paste(struct picture *sheet, const char *path, int left, int top)
{
    struct picture image = { 0 };
    int status = picture_load(&image, path);
    if (status == 0 && (image.width < SIDE || image.height < SIDE))
        status = fail(path, "is smaller than %dx%d", SIDE, SIDE);
    for (int i = 0; status == 0 && i < SIDE * SIDE * COLOURS; i++) {
        const int c = i % COLOURS, x = i / COLOURS % SIDE, y = i / COLOURS / SIDE;
        const size_t from =
            (size_t)(y + (image.height - SIDE) / 2) * image.width + x + (image.width - SIDE) / 2;
        sheet->values[((top + y) * sheet->width + left + x) * COLOURS + c] =
            image.values[from * image.channels + c % image.channels];
    }
    free(image.values);
    return status;
}

int main(int argc, char **argv)
{
    report_setup("contact-sheet", VERBOSITY_NORMAL);
    if (argc < 4 || argc % 2)
        return EXIT_FAILURE;
    struct picture sheet = { .width = (argc / 2 - 2) * PITCH + SIDE,
                             .height = PITCH + SIDE,
                             .channels = COLOURS,
                             .pages = 1,
                             .type = SAMPLE_U8 };
    sheet.values = allocate(NULL, picture_size(&sheet), sizeof(float));
    int status = sheet.values ? 0 : -1;
    for (int i = 0; i < argc - 2 && status == 0; i++)
        status = paste(&sheet, argv[2 + i], i / 2 * PITCH, i % 2 * PITCH);
    status = status || picture_save(&sheet, argv[1]);
    free(sheet.values);
    return status == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
