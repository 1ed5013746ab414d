/* luma-psnr.c: prints the PSNR of an RGB image as work on super-resolution gives it: of BT.601 luma
 * in the studio range, without a border. */
#include "base/report.h"
#include "tests/unit/picture.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static int print_psnr(const struct picture *reference, const struct picture *image, int border)
{
    static const double shares[] = { 65.481 / 255, 128.553 / 255, 24.966 / 255 };
    if (reference->width != image->width || reference->height != image->height ||
        reference->channels != 3 || image->channels != 3)
        return fail(NULL, "the images must be RGB and of one size");
    double squares = 0, count = 0;
    for (int y = border; y < image->height - border; y++) {
        for (int x = border; x < image->width - border; x++) {
            const size_t at = 3 * ((size_t)y * image->width + x);
            double error = 0;
            for (int c = 0; c < 3; c++)
                error += shares[c] * (image->values[at + c] - reference->values[at + c]);
            squares += error * error;
            count++;
        }
    }
    printf("%.3f\n", 10 * log10(255 * 255 * count / squares));
    return 0;
}

int main(int argc, char **argv)
{
    report_setup("luma-psnr", VERBOSITY_NORMAL);
    struct picture reference = { 0 }, image = { 0 };
    int status = argc == 4 ? 0 : fail(NULL, "give BORDER REFERENCE IMAGE");
    if (status != 0 || picture_load(&reference, argv[2]) != 0 ||
        picture_load(&image, argv[3]) != 0 ||
        print_psnr(&reference, &image, (int)strtol(argv[1], NULL, 10)) != 0)
        status = EXIT_FAILURE;
    free(reference.values);
    free(image.values);
    return status;
}
