/* strip_codec.c: reaches libtiff's codecs through an 8-bit image of one strip, kept in memory. */
#include "strip_codec.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <tiffio.h>
#include <unistd.h>

static bool is_deflate(int code)
{
    return code == COMPRESSION_DEFLATE || code == COMPRESSION_ADOBE_DEFLATE;
}

static TIFF *create_image(int code, size_t width, size_t height)
{
    TIFFSetErrorHandler(NULL);
    TIFFSetWarningHandler(NULL);
    TIFF *tiff = TIFFFdOpen(memfd_create("strip", 0), "strip", "w");
    if (!tiff)
        abort();
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, (uint32_t)width);
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, (uint32_t)height);
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, 8);
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    TIFFSetField(tiff, TIFFTAG_COMPRESSION, code);
    return tiff;
}

size_t strip_encode(int code, int level, uint8_t *plain, size_t row_size, size_t rows,
                    uint8_t *coded)
{
    TIFF *tiff = create_image(TIFFIsCODECConfigured(code) ? code : 1, row_size, rows);
    if (is_deflate(code))
        TIFFSetField(tiff, TIFFTAG_ZIPQUALITY, level);
    if (code == COMPRESSION_LZMA) /* the default spends its time clearing a large dictionary */
        TIFFSetField(tiff, TIFFTAG_LZMAPRESET, 0);
    if (TIFFWriteEncodedStrip(tiff, 0, plain, row_size * rows) < 0)
        abort();
    const ssize_t size = TIFFGetStrileByteCount(tiff, 0);
    if (pread(TIFFFileno(tiff), coded, size, TIFFGetStrileOffset(tiff, 0)) != size)
        abort();
    TIFFClose(tiff);
    return size;
}

bool strip_decode(int code, uint8_t *coded, size_t coded_size, uint8_t *plain, size_t size)
{
    if (code == COMPRESSION_NONE) { /* libtiff would mend a byte count that is too small */
        memcpy(plain, coded, coded_size < size ? coded_size : size);
        return coded_size >= size;
    }
    if (coded_size == 0 || !TIFFIsCODECConfigured(code))
        return false;
    TIFF *tiff = create_image(code, size, 1);
    const int file = dup(TIFFFileno(tiff));
    TIFFWriteRawStrip(tiff, 0, coded, coded_size);
    TIFFClose(tiff);
    if (file < 0 || lseek(file, 0, SEEK_SET) != 0 || !(tiff = TIFFFdOpen(file, "strip", "r")))
        abort();
    if (is_deflate(code)) /* libdeflate may stop short if the stream holds more than `size` */
        TIFFSetField(tiff, TIFFTAG_DEFLATE_SUBCODEC, DEFLATE_SUBCODEC_ZLIB);
    const bool whole = TIFFReadEncodedStrip(tiff, 0, plain, size) == (tmsize_t)size;
    TIFFClose(tiff);
    return whole;
}

bool strip_codec_has_predictor(int code)
{
    return code == COMPRESSION_LZW || is_deflate(code) || code == COMPRESSION_ZSTD ||
           code == COMPRESSION_LZMA;
}
