/* formats.c: the formats, how their files start, and their backends. */
#include "backend.h"

extern const struct reader_backend tiff_reader_backend, png_reader_backend, jpeg_reader_backend,
    zarr_reader_backend, gdal_reader_backend, dimap_reader_backend;
extern const struct writer_backend tiff_writer_backend, png_writer_backend, zarr_writer_backend,
    gdal_writer_backend, dimap_writer_backend;

const struct format_row image_formats[FORMATS] = {
    [FORMAT_TIFF] = { { "II*\0", "MM\0*", "II+\0", "MM\0+" },
                      4,
                      &tiff_reader_backend,
                      &tiff_writer_backend },
    [FORMAT_PNG] = { { "\x89PNG" }, 4, &png_reader_backend, &png_writer_backend },
    [FORMAT_JPEG] = { { "\xff\xd8\xff" }, 3, &jpeg_reader_backend, NULL },
    [FORMAT_ZARR] = { { NULL }, 0, &zarr_reader_backend, &zarr_writer_backend },
    [FORMAT_ENVI] = { { NULL }, 0, &gdal_reader_backend, &gdal_writer_backend },
    [FORMAT_ISCE] = { { NULL }, 0, &gdal_reader_backend, &gdal_writer_backend },
    [FORMAT_GDAL] = { { NULL }, 0, &gdal_reader_backend, NULL },
    [FORMAT_DIMAP] = { { NULL }, 0, &dimap_reader_backend, &dimap_writer_backend },
};
