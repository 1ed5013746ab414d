/* picture_save.c: writes a whole image. */
#include "picture.h"

#include "base/report.h"

#include <png.h>
#include <tiffio.h>

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>

static bool save_png(const struct picture *picture, const char *path, const void *samples)
{
    png_image image = { .version = PNG_IMAGE_VERSION,
                        .width = picture->width,
                        .height = picture->height,
                        .format = (picture->channels >= 3 ? PNG_FORMAT_RGB : PNG_FORMAT_GRAY) |
                                  (picture->channels % 2 ? 0 : PNG_FORMAT_FLAG_ALPHA) };
    return picture->type == SAMPLE_U8 && png_image_write_to_file(&image, path, 0, samples, 0, NULL);
}

static bool save_tiff(const struct picture *picture, const char *path, char *samples)
{
    TIFF *tiff = TIFFOpen(path, "w");
    if (!tiff)
        return false;
    bool is_saved = true;
    for (int page = 0; page < picture->pages && is_saved; page++) {
        TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, picture->width);
        TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, picture->height);
        TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, picture->channels);
        TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, 8 * (int)sample_info[picture->type].bytes);
        TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
        TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC,
                     picture->channels == 3 ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK);
        const tmsize_t bytes = TIFFScanlineSize(tiff) * picture->height;
        is_saved = TIFFWriteEncodedStrip(tiff, 0, samples + page * bytes, bytes) == bytes &&
                   TIFFWriteDirectory(tiff);
    }
    TIFFClose(tiff);
    return is_saved;
}

int picture_save(const struct picture *picture, const char *path)
{
    if (picture->type != SAMPLE_U8 && picture->type != SAMPLE_U16)
        return fail(path, "only u8 and u16 can be saved");
    const struct sample_info *type = &sample_info[picture->type];
    void *samples = allocate(path, picture_size(picture), type->bytes);
    if (!samples)
        return -1;
    for (size_t i = 0; i < picture_size(picture); i++) {
        const double value = fmin(fmax(rintf(picture->values[i]), 0), type->highest);
        if (picture->type == SAMPLE_U8)
            ((uint8_t *)samples)[i] = (uint8_t)value;
        else
            ((uint16_t *)samples)[i] = (uint16_t)value;
    }
    const bool is_saved = fnmatch("*.png", path, 0) == 0 ? save_png(picture, path, samples)
                                                         : save_tiff(picture, path, samples);
    free(samples);
    return is_saved ? 0 : fail(path, "cannot write");
}
