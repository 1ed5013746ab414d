/* module.c: sets GDAL up with a few drivers, and keeps its errors. */
#include "parts.h"

#include "base/util.h"

#include <ogr_srs_api.h>

#include <dlfcn.h>
#include <stdarg.h>

enum { LEAST_CACHE = 1 << 22 };

static char *problem;

void forget_problem(void)
{
    free(problem);
    problem = NULL;
}

int refuse(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&text, format, arguments) < 0)
        text = NULL;
    va_end(arguments);
    forget_problem();
    problem = text;
    return -1;
}

bool has_problem(void)
{
    return problem != NULL;
}

int fail_in_gdal(void)
{
    return problem ? -1 : refuse("GDAL cannot make sense of it; check it with gdalinfo");
}

static char *take_problem(void)
{
    char *taken = problem;
    problem = NULL;
    return taken;
}

/* The first error is nearest to the cause. */
static void note_error(CPLErr level, CPLErrorNum number, const char *message)
{
    (void)number;
    if (level >= CE_Failure && !problem)
        refuse("GDAL says: %.*s", (int)strcspn(message, "\n"), message);
}

void grow_cache(int64_t bytes)
{
    static int64_t total;
    total += bytes;
    GDALSetCacheMax64(MAX(total, LEAST_CACHE));
}

/* Drivers may be plugins, so all are registered and most are removed again. GTiff, PNG and JPEG
 * are for the sources of a VRT. */
static void keep_known_drivers(void)
{
    static const char *const known[] = { "ENVI",      "ISCE",  "ROI_PAC", "VRT", "netCDF", "HDF5",
                                         "HDF5Image", "GTiff", "COG",     "PNG", "JPEG",   NULL };
    GDALAllRegister();
    for (int i = GDALGetDriverCount(); i-- > 0;) {
        GDALDriverH driver = GDALGetDriver(i);
        if (CSLFindString((CSLConstList)known, GDALGetDriverShortName(driver)) < 0) {
            GDALDeregisterDriver(driver);
            GDALDestroyDriver(driver);
        }
    }
}

/* HDF5 would print its stack of errors, beside what GDAL makes of them. */
static void silence_hdf5(void)
{
    int (*set_printer)(int64_t stack, void *printer, void *data);
    *(void **)&set_printer = dlsym(RTLD_DEFAULT, "H5Eset_auto2");
    if (set_printer)
        set_printer(0, NULL, NULL);
}

static int start(int (*open_scratch)(const char *name))
{
    /* These override the environment. */
    static const char *const settings[][2] = {
        { "GDAL_VRT_ENABLE_PYTHON", "NO" },
        { "GDAL_PYTHON_DRIVER_PATH", "disable" },
        { "GDAL_PAM_ENABLED", "YES" },
        { "GDAL_DISABLE_READDIR_ON_OPEN", "TRUE" }, /* or each of N files lists N names */
        { "GDAL_ONE_BIG_READ", "YES" },             /* raw files need no cache */
        { "GDAL_ERROR_ON_LIBJPEG_WARNING", "YES" }, /* such as that the file is cut short */
        { "GDAL_NUM_THREADS", "1" },
        { "GTIFF_IGNORE_READ_ERRORS", "NO" },
        { "CPL_VSIL_GZIP_WRITE_PROPERTIES", "NO" },
        { "CPL_TMPDIR", DESCRIPTORS "scratch" },
    };
    for (size_t i = 0; i < ARRAY_LEN(settings); i++)
        CPLSetConfigOption(settings[i][0], settings[i][1]);
    CPLSetErrorHandler(CPLQuietErrorHandler);
    keep_known_drivers();
    CPLPushErrorHandler(note_error); /* for this thread alone */
    OSRSetPROJEnableNetwork(false);
    silence_hdf5();
    return descriptors_install(open_scratch);
}

__attribute__((visibility("default"))) const struct gdal_module clpix_gdal_module = {
    .version = CLPIX_VERSION,
    .start = start,
    .take_problem = take_problem,
    .open = dataset_open,
    .read = dataset_read,
    .close = dataset_close,
    .write_headers = write_headers,
    .write_cog = write_cog,
    .wkt = label_wkt,
};
