/* safe.c: the kind, the polarisation and the tie points of a Sentinel-1 measurement. */
#include "safe.h"

#include "base/bytes.h"
#include "image/metadata/placement.h"
#include "image/metadata/xml.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool holds(const char *folder, const char *name)
{
    char path[PATH_MAX];
    return snprintf(path, sizeof path, "%s/%s", folder, name) < PATH_MAX && access(path, F_OK) == 0;
}

bool safe_is_product(const char *folder)
{
    return holds(folder, SAFE_MANIFEST) && holds(folder, SAFE_MEASUREMENTS);
}

/* Sets `folder` to the product's, and returns the measurement's name, or NULL. Its own link is
 * followed second, since an archive may keep only the large files elsewhere. */
static const char *find_product(const char *path, char folder[PATH_MAX])
{
    for (int follows = 0; follows < 2; follows++) {
        char given[PATH_MAX];
        snprintf(given, sizeof given, "%.*s%s", (int)(basename(path) - path), path,
                 follows ? basename(path) : ".");
        if (!realpath(given, folder))
            continue;
        char *name = follows ? strrchr(folder, '/') : NULL;
        if (name)
            *name++ = '\0';
        char *last = strrchr(folder, '/');
        if (!last || strcmp(last + 1, SAFE_MEASUREMENTS) != 0)
            continue;
        *last = '\0';
        if (safe_is_product(folder))
            return name ? name : basename(path);
    }
    return NULL;
}

bool safe_recognises(const char *path, const struct page *page,
                     struct safe_measurement *measurement)
{
    char kind[4], sent, received, folder[PATH_MAX];
    if (sscanf(basename(path), "s1%*c-%*[a-z0-9]-%3[a-z]-%c%c", kind, &sent, &received) != 3 ||
        !strchr("hv", sent) || !strchr("hv", received) || page->channels != 1)
        return false;
    const bool is_detected = strcmp(kind, "grd") == 0 && page->type == SAMPLE_U16,
               is_complex = strcmp(kind, "slc") == 0 && sample_info[page->type].is_complex;
    *measurement = (struct safe_measurement){ 0 };
    snprintf(measurement->band.text[GDAL_NAME], GDAL_LONGEST_TEXT, "%s%c%c",
             is_detected ? "Amplitude_" : "", toupper(sent), toupper(received));
    if (is_detected) /* round the swath */
        strcpy(measurement->band.text[GDAL_NODATA], "0");
    return (is_detected || is_complex) && find_product(path, folder);
}

struct annotation {
    double width, height;
    struct tie_point point;
    struct bytes points;
};

/* ESA's own files give the line and the pixel as they are, so they are not moved to the centre. */
static void end_element(void *context, struct xml *xml, const struct xml_element *element)
{
    (void)xml;
    struct annotation *annotation = context;
    struct tie_point *point = &annotation->point;
    double *number = xml_is(element, "numberOfSamples") ? &annotation->width
                     : xml_is(element, "numberOfLines") ? &annotation->height
                     : xml_is(element, "pixel")         ? &point->column
                     : xml_is(element, "line")          ? &point->row
                     : xml_is(element, "longitude")     ? &point->x
                     : xml_is(element, "latitude")      ? &point->y
                     : xml_is(element, "height")        ? &point->z
                                                        : NULL;
    if (number)
        *number = strtod(element->text, NULL);
    if (xml_is(element, "geolocationGridPoint"))
        put_bytes(&annotation->points, point, sizeof *point);
}

static int take_points(const char *path, const struct page *page, struct metadata *metadata,
                       const struct annotation *annotation)
{
    const size_t count = annotation->points.size / sizeof(struct tie_point);
    if (annotation->points.failed)
        return -1;
    if (count == 0 || annotation->width != page->width || annotation->height != page->height) {
        warn_user(path,
                  "has no tie points, nor an annotation with those of %dx%d pixels, so its "
                  "output has none; copy the product again",
                  page->width, page->height);
        return 0;
    }
    return placement_set_crs(path, metadata, "EPSG:4326") == 0
               ? placement_set_points(path, metadata, (void *)annotation->points.data, count)
               : -1;
}

int safe_place(const char *path, const struct page *page, struct metadata *metadata)
{
    struct map_grid grid;
    char folder[PATH_MAX];
    const char *name = find_product(path, folder);
    if (!name || placement_point_count(metadata) > 0 ||
        (placement_grid(metadata, &grid) && !map_grid_is_identity(&grid)))
        return 0;
    char *text = NULL, *file = allocate_text("%s/annotation/%.*s.xml", folder,
                                             (int)(file_extension(name) - name), name);
    struct annotation annotation = { .width = page->width, .height = page->height };
    int status = file ? file_read_text(file, &text) : -1;
    const char *fault =
        text ? xml_read(text, (struct xml_handlers){ NULL, end_element, &annotation }) : NULL;
    if (fault)
        status = fail(file, "is damaged (%s); copy the product again", fault);
    if (status == 0)
        status = take_points(path, page, metadata, &annotation);
    bytes_free(&annotation.points);
    free(text);
    free(file);
    return status;
}
