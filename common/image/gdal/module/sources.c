/* sources.c: finds every file that a dataset reads, and refuses what is remote, cut short or code.
 *
 * GDAL opens some sources of a VRT as it parses it, so the XML is checked first, with GDAL's own
 * parser. GDAL takes elements and attributes alike, in any case, and so does this file. */
#include "parts.h"

#include "image/gdal/dataset_name.h"

#include <cpl_hash_set.h>
#include <cpl_minixml.h>

#include <ctype.h>
#include <errno.h>

enum { DEEPEST_NESTING = 16, DEEPEST_XML = 64, MOST_SOURCES = 1 << 20 };

struct search {
    CPLHashSet *files;
    CPLHashSet *checked; /* sources that are no VRT */
    int nesting, count;
};

static GDALDatasetH open_checked(struct search *search, const char *name,
                                 const char *const *drivers);

static bool is_remote(const char *name)
{
    const char *scheme_end = strstr(name, "://");
    return STARTS_WITH_CI(name, "/vsi") ||
           (scheme_end && strcspn(name, " \t\n") > (size_t)(scheme_end - name));
}

static int refuse_remote(const char *name)
{
    return refuse("names %.200s, but only plain local files are read; fetch or unpack that first",
                  name);
}

/* GDAL takes XML in the place of a name for a VRT. */
static int add_file(struct search *search, const char *path, double least_bytes)
{
    struct stat file;
    if (is_remote(path) || strstr(path, "://") || strcasestr(path, "<VRTDataset"))
        return refuse_remote(path);
    if (stat(path, &file) != 0)
        return refuse("cannot open %s: %s", path, strerror(errno));
    if (!S_ISREG(file.st_mode))
        return refuse("%s is not a regular file", path);
    if ((double)file.st_size < least_bytes)
        return refuse("%s is truncated: it has %lld of %.0f bytes; copy it again", path,
                      (long long)file.st_size, least_bytes);
    CPLHashSetInsert(search->files, CPLStrdup(path));
    return 0;
}

/* A VRT counts each time it is named, since it is read that often. */
static int check_source(struct search *search, const char *name)
{
    if (++search->count > MOST_SOURCES)
        return refuse("a VRT is limited to %d sources; split it", MOST_SOURCES);
    if (CPLHashSetLookup(search->checked, name))
        return 0;
    GDALDatasetH source = open_checked(search, name, NULL);
    if (!source)
        return -1;
    if (!EQUAL(GDALGetDriverShortName(GDALGetDatasetDriver(source)), "VRT"))
        CPLHashSetInsert(search->checked, CPLStrdup(name));
    GDALClose(source);
    return 0;
}

/* The bytes up to the farthest sample of a VRTRawRasterBand. Steps may be negative. */
static double raw_band_end(const CPLXMLNode *band, const CPLXMLNode *root)
{
    const double width = CPLAtof(CPLGetXMLValue(root, "rasterXSize", "1")),
                 height = CPLAtof(CPLGetXMLValue(root, "rasterYSize", "1"));
    const int sample =
        GDALGetDataTypeSizeBytes(GDALGetDataTypeByName(CPLGetXMLValue(band, "dataType", "Byte")));
    const char *pixel_text = CPLGetXMLValue(band, "PixelOffset", NULL),
               *line_text = CPLGetXMLValue(band, "LineOffset", NULL);
    const double pixel = pixel_text ? CPLAtof(pixel_text) : sample,
                 line = line_text ? CPLAtof(line_text) : pixel * width;
    return CPLAtof(CPLGetXMLValue(band, "ImageOffset", "0")) + MAX(pixel, 0) * (width - 1) +
           MAX(line, 0) * (height - 1) + sample;
}

struct vrt {
    const CPLXMLNode *root;
    const char *folder;
};

static int check_reference(struct search *search, const struct vrt *vrt, const CPLXMLNode *parent,
                           const CPLXMLNode *node)
{
    const bool is_raw = EQUAL(CPLGetXMLValue(parent, "subClass", ""), "VRTRawRasterBand");
    const char *relative = CPLGetXMLValue(node, "relativeToVRT", is_raw ? "1" : "0");
    struct dataset_name parts;
    const bool is_inner = dataset_name_parse(&parts, CPLGetXMLValue(node, NULL, ""));
    if (is_remote(parts.file))
        return refuse_remote(parts.file);
    const char *path = (is_raw ? CPLTestBoolean(relative) : strtol(relative, NULL, 10))
                           ? CPLProjectRelativeFilename(vrt->folder, parts.file)
                           : parts.file;
    char *name =
        CPLStrdup(is_inner ? CPLSPrintf("%s:\"%s\":%s", parts.driver, path, parts.inner) : path);
    for (char *c = name; is_inner && *c != ':'; c++)
        *c = (char)toupper((unsigned char)*c);
    const int status = is_raw ? add_file(search, name, raw_band_end(parent, vrt->root))
                              : check_source(search, name);
    CPLFree(name);
    return status;
}

static int check_children(struct search *search, struct vrt vrt, const CPLXMLNode *parent,
                          int depth)
{
    if (depth > DEEPEST_XML)
        return refuse("its XML is nested too deeply; check it for damage");
    if (EQUAL(parent->pszValue, "VRTDataset"))
        vrt.root = parent;
    for (const CPLXMLNode *node = parent->psChild; node; node = node->psNext) {
        if (node->eType != CXT_Element && node->eType != CXT_Attribute)
            continue;
        const char *tag = node->pszValue, *text = CPLGetXMLValue(node, NULL, ""),
                   *key = CPLGetXMLValue(node, "key", "");
        int status = 0;
        if (EQUAL(tag, "PixelFunctionCode") ||
            (EQUAL(tag, "PixelFunctionLanguage") && !EQUAL(text, "C")))
            status = refuse("has a Python pixel function, and no input may run code; if you trust "
                            "it, convert it with gdal_translate");
        else if (EQUAL(key, "ROOT_PATH"))
            status = refuse("moves its sources with ROOT_PATH; convert it with gdal_translate");
        else if (EQUAL(tag, "SourceFilename") || EQUAL(tag, "SourceDataset") ||
                 EQUAL(tag, "DEMPath") || EQUAL(key, "X_DATASET") || EQUAL(key, "Y_DATASET"))
            status = check_reference(search, &vrt, parent, node);
        else if (is_remote(text) && !EQUAL(tag, "MDI") && !EQUAL(tag, "Description") &&
                 !STARTS_WITH_CI(tag, "xmlns"))
            status = refuse_remote(text);
        else if (!EQUAL(tag, "Metadata") || !EQUAL(CPLGetXMLValue(node, "format", ""), "xml"))
            status = check_children(search, vrt, node, depth + 1);
        if (status != 0)
            return -1;
    }
    return 0;
}

/* Names are relative to the file that a link leads to. */
static int check_vrt(struct search *search, const char *path)
{
    char folder[PATH_MAX];
    if (!realpath(path, folder))
        return refuse("cannot open %s: %s", path, strerror(errno));
    if (search->nesting == DEEPEST_NESTING)
        return refuse("its VRTs name each other, or are nested over %d deep", DEEPEST_NESTING);
    strrchr(folder, '/')[1] = '\0';
    char name[] = "";
    const CPLXMLNode document = { CXT_Element, name, NULL, CPLParseXMLFile(path) };
    search->nesting++;
    const int status = document.psChild
                           ? check_children(search, (struct vrt){ &document, folder }, &document, 0)
                           : fail_in_gdal();
    search->nesting--;
    CPLDestroyXMLNode(document.psChild);
    return status;
}

/* GDAL reads zeros past the end of these formats. */
static int check_size(struct search *search, GDALDatasetH dataset, const char *path)
{
    const char *driver = GDALGetDriverShortName(GDALGetDatasetDriver(dataset));
    if (EQUAL(driver, "netCDF"))
        return add_file(search, path, netcdf_size(path));
    if (!EQUAL(driver, "ENVI") && !EQUAL(driver, "ISCE") && !EQUAL(driver, "ROI_PAC"))
        return 0;
    CSLConstList header = (CSLConstList)GDALGetMetadata(dataset, "ENVI");
    double bytes = CPLAtof(CSLFetchNameValueDef(header, "header_offset", "0"));
    for (int band = 1; band <= GDALGetRasterCount(dataset); band++)
        bytes += (double)GDALGetRasterXSize(dataset) * GDALGetRasterYSize(dataset) *
                 GDALGetDataTypeSizeBytes(GDALGetRasterDataType(GDALGetRasterBand(dataset, band)));
    if (CPLAtof(CSLFetchNameValueDef(header, "file_compression", "0")) == 0)
        return add_file(search, path, bytes);
    VSIStatBufL inflated;
    return VSIStatL(CPLSPrintf("/vsigzip/%s", path), &inflated) == 0 &&
                   (double)inflated.st_size >= bytes
               ? 0
               : refuse("%s is truncated; copy it again", path);
}

/* GDAL opens a mask or overviews beside a file with any driver, so they are sources too. */
static int check_beside(struct search *search, const char *path)
{
    static const char *const endings[] = { "msk", "MSK", "ovr", "OVR", NULL };
    char name[PATH_MAX + 4];
    struct stat file;
    for (const char *const *ending = endings; *ending; ending++) {
        snprintf(name, sizeof name, "%s.%s", path, *ending);
        if (stat(name, &file) == 0 && check_source(search, name) != 0)
            return -1;
    }
    return 0;
}

/* A VRT's list would be its sources again. */
static void add_headers(struct search *search, GDALDatasetH dataset)
{
    char **files = GDALGetFileList(dataset);
    for (char **file = files; file && *file; file++)
        CPLHashSetInsert(search->files, CPLStrdup(*file));
    CSLDestroy(files);
}

static GDALDatasetH open_checked(struct search *search, const char *name,
                                 const char *const *drivers)
{
    static const char *const vrt[] = { "VRT", NULL };
    struct dataset_name parts;
    const bool is_inner = dataset_name_parse(&parts, name);
    if (add_file(search, parts.file, 0) != 0)
        return NULL;
    const bool is_vrt = !is_inner && GDALIdentifyDriverEx(name, GDAL_OF_RASTER, vrt, NULL);
    if ((is_vrt && check_vrt(search, name) != 0) || check_beside(search, parts.file) != 0)
        return NULL;
    GDALDatasetH dataset = GDALOpenEx(name, GDAL_OF_RASTER, drivers, NULL, NULL);
    if (!dataset && (is_inner || !has_problem()))
        refuse(
            is_inner
                ? "%s has no such raster, or is damaged; name the file alone to list its datasets"
            : drivers ? "%s is damaged or holds no raster; check it with gdalinfo"
                      : "its source %s is in no format that is read; convert that to GeoTIFF",
            parts.file);
    if (!dataset)
        return NULL;
    if (check_size(search, dataset, parts.file) != 0) {
        GDALClose(dataset);
        return NULL;
    }
    if (!is_vrt)
        add_headers(search, dataset);
    forget_problem(); /* GDAL has worked round it */
    return dataset;
}

static int list_file(void *path, void *end)
{
    *(*(char ***)end)++ = CPLStrdup(path);
    return true;
}

GDALDatasetH sources_open(const char *name, const char *const *drivers, char ***files)
{
    struct search search = {
        .files = CPLHashSetNew(CPLHashSetHashStr, CPLHashSetEqualStr, VSIFree),
        .checked = CPLHashSetNew(CPLHashSetHashStr, CPLHashSetEqualStr, VSIFree),
    };
    GDALDatasetH dataset = open_checked(&search, name, drivers);
    char **end = *files = CPLCalloc(CPLHashSetSize(search.files) + 1, sizeof *end);
    CPLHashSetForeach(search.files, list_file, &end);
    CPLHashSetDestroy(search.files);
    CPLHashSetDestroy(search.checked);
    return dataset;
}
