/* psnr.c: prints the PSNR of an image against a reference in dB, or "inf" if they are equal.
 * The peak is 255 for an 8-bit reference, and otherwise the reference's range of values. */
#include "base/report.h"
#include "tests/unit/picture.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static int print_psnr(const struct picture *reference, const struct picture *image)
{
    if (reference->width != image->width || reference->height != image->height ||
        reference->channels != image->channels || reference->pages != image->pages)
        return fail(NULL, "the images differ in shape");
    double squares = 0, lowest = INFINITY, highest = -INFINITY;
    for (size_t i = 0; i < picture_size(reference); i++) {
        const double wanted = reference->values[i], got = image->values[i];
        if (wanted != got && !(isnan(wanted) && isnan(got)))
            squares += (wanted - got) * (wanted - got);
        lowest = fmin(lowest, wanted);
        highest = fmax(highest, wanted);
    }
    const double peak = reference->type == SAMPLE_U8 ? 255 : highest - lowest;
    const double mean_square = squares / (double)picture_size(reference);
    printf("%.2f\n", squares == 0 ? INFINITY : 10 * log10(peak * peak / mean_square));
    return 0;
}

int main(int argc, char **argv)
{
    report_setup("psnr", VERBOSITY_NORMAL);
    struct picture reference = { 0 }, image = { 0 };
    int status = argc == 3 ? 0 : fail(NULL, "give REFERENCE IMAGE");
    if (status != 0 || picture_load(&reference, argv[1]) != 0 ||
        picture_load(&image, argv[2]) != 0 || print_psnr(&reference, &image) != 0)
        status = EXIT_FAILURE;
    free(reference.values);
    free(image.values);
    return status;
}
