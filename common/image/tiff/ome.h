/* ome.h: OME-XML, which says which channel, slice and time each TIFF directory holds. */
#ifndef CLPIX_OME_H
#define CLPIX_OME_H

#include "base/file.h"
#include "image/metadata/metadata.h"
#include "image/metadata/xml.h"

struct tiff_reader;
struct writer;
struct writer_plan;

enum ome_axis { OME_C, OME_Z, OME_T, OME_AXES };
#define OME_LETTERS "CZT"

static inline int ome_place(const struct page *page, enum ome_axis axis)
{
    return (const int[]){ [OME_C] = page->c, [OME_Z] = page->z, [OME_T] = page->t }[axis];
}

extern const char *const ome_types[SAMPLE_TYPES]; /* NULL where OME has none */

/* The attribute that holds the step along each axis. Another, with "Unit" appended, has its unit.
 */
extern const char *const ome_steps[SERIES_C];

/* The depth of an element, since annotations may reuse any name. */
enum { OME_ROOT = 1, OME_IMAGE, OME_PIXELS, OME_IN_PIXELS, OME_IN_TIFF_DATA };

struct ome_image {
    int size[OME_AXES];            /* in planes */
    enum ome_axis order[OME_AXES]; /* fastest first */
    int samples;                   /* for each pixel of a plane */
    bool has_tiff_data;
    /* These go to the series of its pages. */
    struct quantity step[SERIES_C];
    int significant_bits;
    char **channel_names;
    size_t channel_count;
};

struct ome {
    char *xml;
    struct ome_image *images;
    size_t image_count;  /* a page with a series below this belongs to that image */
    bool names_files;    /* TiffData elements name the file that they are in */
    bool has_planes;     /* in this file */
    bool has_outlines;   /* an Image refers to a region of interest */
    bool is_binary_only; /* the XML only says which other file describes this one */
};

/* Sets series, c, z and t of the pages. */
struct ome *ome_place_pages(struct tiff_reader *tiff, const char *xml);
void ome_free(struct ome *ome);

/* Gives each series the steps, the range and the channel names of its Image. */
int ome_describe_series(struct tiff_reader *tiff);

/* Sets the description to XML that is true of the plan's file, and refers to no other. That file
 * has a directory for each page and mask. */
int ome_rewrite(const struct writer_plan *plan, struct metadata *metadata);

/* Whether the name ends in .ome.tif or the like, which promises OME-XML. */
bool ome_is_named(const char *path);

/* Makes the first page's description new OME-XML of the writer's pages. An ImageJ description
 * becomes the second one, and any other the first Image's. */
int ome_create(struct writer *writer, struct metadata *metadata);

/* Sets *xml, which the caller frees, to the whole XML with `new_name` wherever a TiffData element
 * names this file, or to NULL if nothing would change. The file is known by its UUID, or else by
 * `old_name`, which may be NULL, or else by being the only one named. If `new_name` is NULL, or XML
 * cannot hold it, those elements come to name no file, which means their own.
 * Neither name has a folder. */
int ome_rename(const struct ome *ome, const char *old_name, const char *new_name, char **xml);

/* The value of an attribute such as SizeC or FirstZ, or `otherwise`. */
int ome_axis_attribute(const struct xml_element *element, const char *prefix, enum ome_axis axis,
                       int otherwise);

#endif
