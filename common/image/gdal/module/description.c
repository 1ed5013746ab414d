/* description.c: copies what is known of a dataset, but for its pixels, to another. */
#include "parts.h"

#include "base/util.h"

#include <fnmatch.h>
#include <math.h>

/* The fields of a header that stay true of other pixels. The rest describe the file or its grid. */
static const struct {
    const char *domain, *keys;
} carried[] = {
    { "", "!(*#GeoTransform|STATISTICS_*)" },
    { "RPC", "*" },
    { "ENVI", "@(wavelength|wavelength_units|fwhm|bbl|sensor_type|acquisition_time|cloud_cover|"
              "reflectance_scale_factor|solar_irradiance|sun_azimuth|sun_elevation)" },
    { "ROI_PAC", "@(WAVELENGTH|DATE|DATE12|TIME_SPAN_YEAR|HEADING|HEADING_DEG|PLATFORM|"
                 "POLARIZATION|ORBIT_NUMBER|ORBIT_DIRECTION)" },
};

/* A line break in a value would start another field of a header. */
static void copy_items(GDALMajorObjectH to, GDALMajorObjectH from)
{
    for (size_t i = 0; i < ARRAY_LEN(carried); i++) {
        const char *domain = carried[i].domain;
        for (CSLConstList item = GDALGetMetadata(from, domain); item && *item; item++) {
            char *key = CPLStrdup(*item), *value = key;
            strsep(&value, "=");
            if (value && fnmatch(carried[i].keys, key, FNM_EXTMATCH) == 0 &&
                !(*domain && strpbrk(value, "\r\n")))
                GDALSetMetadataItem(to, key, value, domain);
            CPLFree(key);
        }
    }
}

static void copy_band(GDALRasterBandH to, GDALRasterBandH from)
{
    int has;
    copy_items(to, from);
    GDALSetDescription(to, GDALGetDescription(from));
    if (*GDALGetRasterUnitType(from))
        GDALSetRasterUnitType(to, GDALGetRasterUnitType(from));
    const double nodata = GDALGetRasterNoDataValue(from, &has);
    if (has)
        GDALSetRasterNoDataValue(to, nodata);
    const double scale = GDALGetRasterScale(from, NULL), offset = GDALGetRasterOffset(from, NULL);
    if (scale != 1 || offset != 0) {
        GDALSetRasterScale(to, scale);
        GDALSetRasterOffset(to, offset);
    }
    const GDALColorInterp colour = GDALGetRasterColorInterpretation(from);
    if (colour >= GCI_RedBand && colour <= GCI_AlphaBand)
        GDALSetRasterColorInterpretation(to, colour);
}

/* GDAL's HDF5 driver leaves an attribute as an item of the band, after the dataset's path. */
static const char *hdf5_attribute(GDALRasterBandH band, const char *name)
{
    const char *found = NULL, *pattern = CPLSPrintf("?(*_)%s=*", name);
    for (CSLConstList item = GDALGetMetadata(band, NULL); item && *item; item++)
        if (fnmatch(pattern, *item, FNM_EXTMATCH) == 0 &&
            (!found || strcspn(*item, "=") < strcspn(found, "=")))
            found = *item;
    return found ? strchr(found, '=') + 1 : NULL;
}

void apply_hdf5_attributes(GDALDatasetH label, GDALDatasetH from)
{
    if (!STARTS_WITH(GDALGetDriverShortName(GDALGetDatasetDriver(from)), "HDF5"))
        return;
    for (int i = 1; i <= GDALGetRasterCount(from); i++) {
        GDALRasterBandH band = GDALGetRasterBand(from, i), to = GDALGetRasterBand(label, i);
        const char *scale = hdf5_attribute(band, "scale_factor"),
                   *offset = hdf5_attribute(band, "add_offset"),
                   *unit = hdf5_attribute(band, "units");
        if (scale && isnormal(CPLAtof(scale)))
            GDALSetRasterScale(to, CPLAtof(scale));
        if (offset)
            GDALSetRasterOffset(to, CPLAtof(offset));
        if (unit)
            GDALSetRasterUnitType(to, unit);
    }
}

/* ISCE gives a scene in radar coordinates the identity. */
static bool get_grid(GDALDatasetH dataset, double grid[6])
{
    return GDALGetGeoTransform(dataset, grid) == CE_None &&
           (grid[0] != 0 || grid[1] != 1 || grid[2] != 0 || grid[3] != 0 || grid[4] != 0 ||
            grid[5] != 1);
}

void copy_description(GDALDatasetH to, GDALDatasetH from)
{
    double grid[6];
    copy_items(to, from);
    if (get_grid(from, grid)) {
        GDALSetGeoTransform(to, grid);
        if (GDALGetSpatialRef(from))
            GDALSetSpatialRef(to, GDALGetSpatialRef(from));
    } else if (GDALGetGCPCount(from) > 0) {
        GDALSetGCPs2(to, GDALGetGCPCount(from), GDALGetGCPs(from), GDALGetGCPSpatialRef(from));
    }
    for (int band = 1; band <= GDALGetRasterCount(from); band++)
        copy_band(GDALGetRasterBand(to, band), GDALGetRasterBand(from, band));
}

/* ISCE and ROI_PAC say what a file holds only by its extension. */
void name_by_extension(GDALDatasetH label, const char *path)
{
    static const struct {
        const char *extension;
        bool is_complex;
        const char *names[2];
    } kinds[] = {
        { "@(int|flat)", true, { "interferogram" } },
        { "amp", false, { "amplitude 1", "amplitude 2" } },
        { "cor", false, { "coherence" } },
        { "cor", false, { "amplitude", "coherence" } },
        { "unw", false, { "amplitude", "unw" } },
    };
    const int bands = GDALGetRasterCount(label);
    GDALRasterBandH first = GDALGetRasterBand(label, 1);
    for (size_t i = 0; i < ARRAY_LEN(kinds) && !*GDALGetDescription(first); i++) {
        const char *pattern = CPLSPrintf("*.%s*(.geo|.full|.vrt)", kinds[i].extension);
        if (fnmatch(pattern, path, FNM_EXTMATCH) == 0 && bands == (kinds[i].names[1] ? 2 : 1) &&
            kinds[i].is_complex == !!GDALDataTypeIsComplex(GDALGetRasterDataType(first)))
            for (int band = 0; band < bands; band++)
                if (!*GDALGetDescription(GDALGetRasterBand(label, band + 1)))
                    GDALSetDescription(GDALGetRasterBand(label, band + 1), kinds[i].names[band]);
    }
}

const char *description_loss(GDALDatasetH dataset)
{
    double grid[6];
    if (get_grid(dataset, grid))
        return GDALGetGCPCount(dataset) > 0
                   ? "has both a grid and control points, and the points are left out"
                   : NULL;
    return GDALGetMetadata(dataset, "GEOLOCATION")
               ? "its arrays of latitudes and longitudes are left out; gdalwarp -geoloc puts a "
                 "scene on a grid"
               : NULL;
}
