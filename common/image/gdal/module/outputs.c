/* outputs.c: the headers of ENVI and ISCE files, and cloud-optimised GeoTIFFs. */
#include "parts.h"

#include <math.h>

/* In a folder, so that no output can have these names. */
#define GIVEN DESCRIPTORS "own/given.tif"
#define COG DESCRIPTORS "own/cog.tif"

#define HISTORY_ITEM "CLPIX_HISTORY"

static GDALDatasetH open_given(int fd)
{
    descriptors_add(GIVEN, fd);
    return GDALOpenEx(GIVEN, GDAL_OF_RASTER, (const char *const[]){ "GTiff", NULL }, NULL, NULL);
}

/* GDAL does not know TIFF's tag for it. */
static void add_history(GDALDatasetH dataset, const char *history)
{
    const char *old = GDALGetMetadataItem(dataset, HISTORY_ITEM, NULL);
    char *text;
    if (history && asprintf(&text, "%s%s%s", old ? old : "", old ? "\n" : "", history) >= 0) {
        GDALSetMetadataItem(dataset, HISTORY_ITEM, text, NULL);
        free(text);
    }
}

/* ENVI's lists have no escapes. */
static void make_names_plain(GDALDatasetH dataset)
{
    for (int i = 1; i <= GDALGetRasterCount(dataset); i++) {
        GDALRasterBandH band = GDALGetRasterBand(dataset, i);
        char *name = CPLStrdup(GDALGetDescription(band));
        for (char *c = name; (c = strpbrk(c, ",{}\r\n"));)
            *c = ' ';
        GDALSetDescription(band, name);
        CPLFree(name);
    }
}

/* GDAL describes an ENVI file by its path. */
static int drop_envi_path(const char *image)
{
    char *path = CPLStrdup(CPLResetExtension(image, "hdr"));
    GByte *text = NULL;
    VSILFILE *file = VSIIngestFile(NULL, path, &text, NULL, -1) ? VSIFOpenL(path, "w") : NULL;
    const char *rest = file ? strstr((char *)text, "\nsamples = ") : NULL;
    if (rest)
        VSIFPrintfL(file, "ENVI%s", rest);
    if (file)
        VSIFCloseL(file);
    VSIFree(text);
    CPLFree(path);
    return rest ? 0 : fail_in_gdal();
}

/* ENVI's grid has a size of pixel and an angle. GDAL makes any other into one without a word. */
static int check_envi_grid(const char *image, GDALDatasetH label)
{
    double wanted[6], got[6];
    if (GDALGetGeoTransform(label, wanted) != CE_None)
        return 0;
    GDALDatasetH dataset =
        GDALOpenEx(image, GDAL_OF_RASTER, (const char *const[]){ "ENVI", NULL }, NULL, NULL);
    if (!dataset)
        return fail_in_gdal();
    GDALGetGeoTransform(dataset, got);
    GDALClose(dataset);
    const double pixel = hypot(wanted[1], wanted[4]);
    for (int i = 0; i < 6; i++)
        if (fabs(got[i] - wanted[i]) > 1e-9 * pixel + 1e-12 * fabs(wanted[i]))
            return refuse("ENVI cannot hold its sheared or mirrored grid; write a TIFF");
    return 0;
}

/* ISCE's own programs read a file through a VRT beside it. */
static int write_isce_vrt(const struct gdal_headers *headers, const char *image, GDALDatasetH label)
{
    const int bands = GDALGetRasterCount(label);
    const GDALDataType type = GDALGetRasterDataType(GDALGetRasterBand(label, 1));
    const int sample = GDALGetDataTypeSizeBytes(type);
    const bool is_by_line = EQUAL(headers->interleave, "BIL");
    GDALDatasetH vrt = GDALCreate(GDALGetDriverByName("VRT"), CPLSPrintf("%s.vrt", image),
                                  headers->width, headers->height, 0, type, NULL);
    bool is_made = vrt != NULL;
    for (int i = 0; i < bands && is_made; i++) {
        char **options = CSLAddString(NULL, "subClass=VRTRawRasterBand");
        options = CSLAddString(options, "relativeToVRT=1");
        options = CSLAddNameValue(options, "SourceFilename", headers->file_name);
        options = CSLAppendPrintf(options, "ImageOffset=%d",
                                  i * sample * (is_by_line ? headers->width : 1));
        options = CSLAppendPrintf(options, "PixelOffset=%d", sample * (is_by_line ? 1 : bands));
        options = CSLAppendPrintf(options, "LineOffset=%d", sample * bands * headers->width);
        is_made = GDALAddBand(vrt, type, options) == CE_None;
        CSLDestroy(options);
    }
    if (is_made)
        copy_description(vrt, label);
    if (vrt)
        GDALClose(vrt);
    return is_made ? 0 : fail_in_gdal();
}

static int keep_header(void *context, const char *name, int fd)
{
    const struct gdal_headers *headers = context;
    return strcmp(name, headers->file_name) == 0 ? 0 : headers->keep(headers->context, name, fd);
}

/* GDAL creates the whole dataset, whose samples are a hole in a scratch file. */
int write_headers(const struct gdal_headers *headers)
{
    const bool is_envi = EQUAL(headers->driver, "ENVI");
    char *image = CPLStrdup(CPLSPrintf(DESCRIPTORS "%s", headers->file_name));
    char **options = CSLSetNameValue(NULL, is_envi ? "INTERLEAVE" : "SCHEME", headers->interleave);
    GDALDatasetH label = open_given(headers->label), dataset = NULL;
    if (label)
        dataset = GDALCreate(GDALGetDriverByName(headers->driver), image, headers->width,
                             headers->height, GDALGetRasterCount(label),
                             GDALGetRasterDataType(GDALGetRasterBand(label, 1)), options);
    int status = dataset ? 0 : fail_in_gdal();
    if (dataset) {
        copy_description(dataset, label);
        add_history(dataset, headers->history);
        if (is_envi)
            make_names_plain(dataset);
        GDALClose(dataset);
        status = !is_envi                     ? write_isce_vrt(headers, image, label)
                 : drop_envi_path(image) == 0 ? check_envi_grid(image, label)
                                              : -1;
    }
    if (label)
        GDALClose(label);
    if (status == 0) {
        forget_problem();
        status = descriptors_visit(keep_header, (void *)headers);
    }
    CSLDestroy(options);
    CPLFree(image);
    return descriptors_clear(status);
}

/* The mean is the right summary of intensities, and unlike a cubic it makes no negative ones. The
 * mean of complex speckle would cancel. */
int write_cog(const struct gdal_cog *cog)
{
    GDALDatasetH plain = open_given(cog->from);
    if (!plain)
        return descriptors_clear(fail_in_gdal());
    const bool is_complex =
        GDALDataTypeIsComplex(GDALGetRasterDataType(GDALGetRasterBand(plain, 1)));
    char **options = CSLAddNameValue(NULL, "COMPRESS", cog->compression);
    options = CSLAddNameValue(options, "PREDICTOR", cog->has_predictor ? "YES" : "NO");
    options = CSLAddNameValue(options, "RESAMPLING", is_complex ? "NEAREST" : "AVERAGE");
    options = CSLAddNameValue(options, "BIGTIFF", "IF_SAFER");
    options = CSLAppendPrintf(options, "BLOCKSIZE=%d", cog->tile_side);
    options = CSLAppendPrintf(options, "NUM_THREADS=%d", cog->threads);
    add_history(plain, cog->history);
    descriptors_add(COG, cog->to);
    grow_cache((int64_t)cog->memory);
    GDALDatasetH copy =
        GDALCreateCopy(GDALGetDriverByName("COG"), COG, plain, false, options, NULL, NULL);
    if (copy)
        GDALClose(copy);
    const int status = !copy || has_problem() ? fail_in_gdal() : 0;
    GDALClose(plain);
    grow_cache(-(int64_t)cog->memory);
    CSLDestroy(options);
    return descriptors_clear(status);
}

char *label_wkt(int label)
{
    GDALDatasetH dataset = open_given(label);
    char *wkt = NULL;
    if (dataset) {
        wkt = strdup(GDALGetGCPCount(dataset) > 0 ? GDALGetGCPProjection(dataset)
                                                  : GDALGetProjectionRef(dataset));
        GDALClose(dataset);
    }
    descriptors_clear(wkt ? 0 : fail_in_gdal());
    return wkt;
}
