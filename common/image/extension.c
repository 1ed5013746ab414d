/* extension.c: the format that a file's name promises.
 *
 * Scripts make up endings such as .tmp and .v2 without limit, so it is the formats that are listed.
 */
#include "extension.h"

#include "base/file.h"
#include "base/report.h"
#include "base/util.h"

#include <strings.h>

/* The first rows are in the order of enum named_format. */
static const struct {
    enum named_format format;
    const char *extensions[32];
} known[] = {
    { NAMED_TIFF, { ".tif", ".tiff", ".btf", ".tf2", ".tf8" } },
    { NAMED_PNG, { ".png" } },
    { NAMED_JPEG, { ".jpg", ".jpeg", ".jpe", ".jfif" } },
    { NAMED_ZARR, { ".zarr" } },
    { NAMED_ENVI, { ".img", ".envi", ".bsq", ".bil", ".bip" } },
    { NAMED_ISCE, { ".isce", ".slc", ".int", ".amp", ".cor", ".unw" } },
    { NAMED_GDAL, { ".vrt", ".nc", ".nc4", ".h5", ".hdf5", ".he5" } },
    { NAMED_DIMAP, { ".dim" } },
    { NAMED_Y4M, { ".y4m" } },
    { NAMED_B3D, { ".b3d" } },
    { NAMED_FRAC, { ".frac" } },
    /* TIFF inside, but their readers need private tags and pages that an output lacks. */
    { NAMED_FOREIGN,
      { ".arw", ".bif", ".cr2", ".dng", ".eer", ".flex", ".gel", ".lsm", ".ndpi", ".nef", ".orf",
        ".pef", ".qptiff", ".rw2", ".scn", ".stk", ".svs", ".vsi" } },
    /* Pictures. */
    { NAMED_FOREIGN,
      { ".avif", ".bmp", ".cr3", ".dds", ".eps", ".exr", ".gif", ".hdr", ".heic", ".heif",
        ".ico",  ".j2k", ".jp2", ".jpx", ".jxl", ".jxr", ".pam", ".pbm", ".pcx",  ".pfm",
        ".pgm",  ".pnm", ".ppm", ".psd", ".qoi", ".raw", ".svg", ".tga", ".webp", ".xcf" } },
    /* Microscopy and medicine. */
    { NAMED_FOREIGN,
      { ".czi", ".dcm",  ".dicom", ".dm3", ".dm4", ".dv",   ".emd",  ".ics", ".ids", ".ims",
        ".klb", ".lif",  ".mha",   ".mhd", ".mrc", ".mrcs", ".mrxs", ".nd",  ".nd2", ".nhdr",
        ".nii", ".nrrd", ".oib",   ".oif", ".oir", ".ome",  ".ser",  ".spe", ".zvi" } },
    /* Arrays and maps. */
    { NAMED_FOREIGN,
      { ".ecw", ".fit", ".fits", ".fts", ".gpkg", ".grib", ".hdf", ".kmz", ".mat", ".n5", ".nitf",
        ".npy", ".npz", ".ntf", ".sid" } },
    /* Video. */
    { NAMED_FOREIGN,
      { ".avi", ".flv",  ".h264", ".h265", ".hevc", ".ivf", ".m4v", ".mjpeg", ".mkv", ".mov",
        ".mp4", ".mpeg", ".mpg",  ".mts",  ".mxf",  ".ogv", ".ts",  ".webm",  ".wmv", ".yuv" } },
    /* Archives and documents. */
    { NAMED_FOREIGN,
      { ".7z", ".bz2", ".csv", ".gz", ".html", ".json", ".lz4", ".pdf", ".rar", ".tar", ".tgz",
        ".xml", ".xz", ".zip", ".zst" } },
};

enum named_format extension_format(const char *path)
{
    const char *extension = file_extension(path);
    for (size_t i = 0; i < ARRAY_LEN(known); i++)
        for (const char *const *candidate = known[i].extensions; *candidate; candidate++)
            if (strcasecmp(extension, *candidate) == 0)
                return known[i].format;
    return NAMED_NOTHING;
}

enum named_format extension_map_format(const char *path)
{
    const enum named_format named = path ? extension_format(path) : NAMED_NOTHING;
    return named == NAMED_ENVI || named == NAMED_ISCE || named == NAMED_DIMAP ? named : NAMED_TIFF;
}

const char *extension_of(enum named_format format)
{
    return known[format].extensions[0];
}

int extension_check(const char *path, enum named_format format)
{
    const enum named_format named = path ? extension_format(path) : NAMED_NOTHING;
    if (named == NAMED_NOTHING || named == format)
        return 0;
    return fail(path, "this output is not a %s file; end the name in %s", file_extension(path),
                extension_of(format));
}
