/* dataset.c: opens a dataset as one page of one sample type, and reads its regions. */
#include "parts.h"

#include <ctype.h>
#include <math.h>

#define LABEL DESCRIPTORS "label.tif"

struct gdal_dataset {
    GDALDatasetH handle;
    GDALDataType type;
    int64_t memory;
    char **files;
};

static int list_datasets(GDALDatasetH container)
{
    char *list = NULL;
    size_t length;
    FILE *text = open_memstream(&list, &length);
    if (!text)
        return refuse("out of memory");
    /* Each has a NAME, then a DESC such as "[150x200] //band (32-bit floating-point)". */
    for (CSLConstList item = GDALGetMetadata(container, "SUBDATASETS"); item && *item; item++) {
        const char *value = strchr(*item, '=') + 1;
        const bool is_name = STARTS_WITH(value - strlen("NAME="), "NAME=");
        fputs(is_name ? "\n" : "  ", text);
        for (const char *c = value; *c && (is_name || *c != ' '); c++)
            fputc(iscntrl((unsigned char)*c) ? '?' : *c, text);
    }
    if (fclose(text) == 0 && length > 0)
        refuse("holds several datasets; give one of these names, in single quotes:%s", list);
    else
        refuse("holds no raster; check it with gdalinfo");
    free(list);
    return -1;
}

static bool has_own_mask(GDALRasterBandH band)
{
    return !(GDALGetMaskFlags(band) & (GMF_ALL_VALID | GMF_ALPHA | GMF_NODATA));
}

static int choose_type(struct gdal_dataset *dataset)
{
    GDALRasterBandH first = GDALGetRasterBand(dataset->handle, 1);
    int first_has_nodata, has_nodata;
    const double first_nodata = GDALGetRasterNoDataValue(first, &first_has_nodata);
    dataset->type = GDALGetRasterDataType(first);
    for (int i = 1; i <= GDALGetRasterCount(dataset->handle); i++) {
        GDALRasterBandH band = GDALGetRasterBand(dataset->handle, i);
        const GDALDataType type = GDALGetRasterDataType(band);
        const double nodata = GDALGetRasterNoDataValue(band, &has_nodata);
        if (!has_nodata != !first_has_nodata ||
            (has_nodata && nodata != first_nodata && !(isnan(nodata) && isnan(first_nodata))))
            return refuse("its bands differ in their nodata value; give them one, with gdalwarp "
                          "-dstnodata");
        if (has_own_mask(band) && !(GDALGetMaskFlags(band) & GMF_PER_DATASET))
            return refuse("only one mask for all bands is supported; use a nodata value");
        if (GDALGetRasterColorInterpretation(band) == GCI_PaletteIndex)
            return refuse("holds indices into a palette; convert it with gdal_translate -expand");
        if (GDALDataTypeIsComplex(type) != GDALDataTypeIsComplex(dataset->type))
            return refuse("has both real and complex bands; choose some with gdal_translate -b");
        if (type != dataset->type)
            dataset->type = GDALDataTypeUnion(dataset->type, type);
    }
    if (dataset->type == GDT_CInt32 || dataset->type == GDT_CFloat64)
        dataset->type = GDT_CFloat32;
    if (GDALDataTypeIsInteger(dataset->type) && GDALGetDataTypeSizeBytes(dataset->type) > 4)
        return refuse("64-bit integers are not supported; convert it with gdal_translate -ot");
    return 0;
}

static int note_spill(void *contents, const char *name, int fd)
{
    (void)name, (void)fd;
    ((struct gdal_contents *)contents)->loss =
        "GeoTIFF's tags cannot hold its coordinate system, which is left out";
    return 0;
}

static int write_label(const struct gdal_dataset *dataset, int fd, struct gdal_contents *contents)
{
    const int bands = GDALGetRasterCount(dataset->handle);
    bool is_rgb = bands >= 3;
    for (int i = 0; i < 3 && is_rgb; i++)
        is_rgb = (int)GDALGetRasterColorInterpretation(GDALGetRasterBand(dataset->handle, i + 1)) ==
                 GCI_RedBand + i;
    /* This is how GDAL says "signed" of bytes before version 3.7. */
    const char *kind =
        GDALGetMetadataItem(GDALGetRasterBand(dataset->handle, 1), "PIXELTYPE", "IMAGE_STRUCTURE");
    char **options = CSLSetNameValue(NULL, "PHOTOMETRIC", is_rgb ? "RGB" : "MINISBLACK");
    options = CSLSetNameValue(options, "PIXELTYPE", dataset->type == GDT_Byte ? kind : NULL);
    descriptors_add(LABEL, fd);
    GDALDatasetH label =
        GDALCreate(GDALGetDriverByName("GTiff"), LABEL, 1, 1, bands, dataset->type, options);
    CSLDestroy(options);
    if (label) {
        copy_description(label, dataset->handle);
        apply_hdf5_attributes(label, dataset->handle);
        name_by_extension(label, GDALGetDescription(dataset->handle));
        GDALClose(label);
    }
    descriptors_visit(note_spill, contents); /* into a .aux.xml */
    return descriptors_clear(label ? 0 : fail_in_gdal());
}

static int describe(struct gdal_dataset *dataset, int label, struct gdal_contents *contents)
{
    if (GDALGetRasterCount(dataset->handle) == 0)
        return list_datasets(dataset->handle);
    if (choose_type(dataset) != 0)
        return -1;
    GDALRasterBandH first = GDALGetRasterBand(dataset->handle, 1);
    *contents = (struct gdal_contents){ .width = GDALGetRasterXSize(dataset->handle),
                                        .height = GDALGetRasterYSize(dataset->handle),
                                        .has_mask = has_own_mask(first),
                                        .loss = description_loss(dataset->handle),
                                        .files = dataset->files };
    if (GDALGetDataTypeSizeBytes(GDALGetRasterDataType(first)) >
        GDALGetDataTypeSizeBytes(dataset->type))
        contents->loss = "its complex samples are rounded to 32-bit floats";
    return write_label(dataset, label, contents);
}

struct gdal_dataset *dataset_open(const char *name, const char *driver, size_t memory, int label,
                                  struct gdal_contents *contents)
{
    static const char *const containers[] = { "netCDF", "HDF5", "HDF5Image", NULL };
    const char *const alone[] = { driver, NULL };
    const bool is_container = CSLFindString((CSLConstList)containers, driver) >= 0;
    struct gdal_dataset *dataset = CPLCalloc(1, sizeof *dataset);
    dataset->memory = (int64_t)memory;
    grow_cache(dataset->memory);
    dataset->handle = sources_open(name, is_container ? containers : alone, &dataset->files);
    if (dataset->handle && describe(dataset, label, contents) == 0)
        return dataset;
    dataset_close(dataset);
    return NULL;
}

int dataset_read(struct gdal_dataset *dataset, struct region region, bool is_mask, void *to)
{
    const int bands = GDALGetRasterCount(dataset->handle), x = region.x, y = region.y,
              width = region.width, height = region.height;
    const GSpacing sample = GDALGetDataTypeSizeBytes(dataset->type), pixel = sample * bands;
    const CPLErr error =
        is_mask ? GDALRasterIO(GDALGetMaskBand(GDALGetRasterBand(dataset->handle, 1)), GF_Read, x,
                               y, width, height, to, width, height, GDT_Byte, 0, 0)
                : GDALDatasetRasterIOEx(dataset->handle, GF_Read, x, y, width, height, to, width,
                                        height, dataset->type, bands, NULL, pixel, pixel * width,
                                        sample, NULL);
    return error != CE_None || has_problem() ? fail_in_gdal() : 0;
}

void dataset_close(struct gdal_dataset *dataset)
{
    if (dataset->handle)
        GDALClose(dataset->handle);
    grow_cache(-dataset->memory);
    CSLDestroy(dataset->files);
    CPLFree(dataset);
}
