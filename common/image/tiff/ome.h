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
    int width, height;
    uint64_t type; /* a digest */
    bool has_tiff_data;
    /* These go to the series of its pages. */
    struct quantity step[SERIES_C];
    int significant_bits;
    char **channel_names;
    size_t channel_count;
};

/* A TiffData element. */
struct ome_run {
    size_t image;
    int directory, count, first[OME_AXES];
    bool names_file;
    uint64_t uuid, file_name; /* digests */
};

/* One OME-XML text, which the files of a set may share. */
struct ome_document {
    char *xml;
    uint64_t uuid; /* a digest */
    struct ome_image *images;
    size_t image_count; /* a page with a series below this belongs to that image */
    struct ome_run *runs;
    size_t run_count;
    char **file_names; /* of the runs, in order, with none twice in a row */
    size_t file_count;
    char *metadata_file; /* of BinaryOnly, or NULL */
    bool names_files;    /* TiffData elements name the file that they are in */
    bool has_outlines;   /* an Image refers to a region of interest */
    atomic_int users;
    const void *judged_for; /* these two belong to ome_set_is_whole() */
    bool is_whole;
};

struct ome {
    char *xml; /* that of `own` */
    struct ome_document *own;
    struct ome_document *document; /* the file's own, or the one that its BinaryOnly leads to */
    const struct ome_run *run;     /* one that is in this file, if has_planes and there are any */
    bool has_planes;               /* in this file */
    bool is_binary_only;           /* its own XML only says which other file describes it */
};

/* FNV-1a, over all but white space. Empty text gives 0. */
uint64_t ome_digest(const char *text);

/* Damage is a failure of `file`. The caller is the document's one user. */
struct ome_document *ome_document_parse(struct file *file, const char *xml);
void ome_document_release(struct ome_document *ome);

/* The document that a file's BinaryOnly names, to be released; or NULL, which is no failure. */
struct ome_document *ome_set_follow(const struct file *file, const char *metadata_file);

/* Whether plan->set includes every file that the document names. */
bool ome_set_is_whole(struct ome_document *document, const struct writer_plan *plan);

/* Sets series, c, z and t of the pages, if it has_planes. */
struct ome *ome_place_pages(struct tiff_reader *tiff, const char *xml);
void ome_free(struct ome *ome);

static inline bool ome_is_run(const struct xml_element *element)
{
    return element->depth == OME_IN_PIXELS && xml_is(element, "TiffData");
}

static inline bool ome_is_file_reference(const struct xml_element *element)
{
    return element->depth == OME_IN_TIFF_DATA && xml_is(element, "UUID");
}

/* Gives each series the steps, the range and the channel names of its Image. */
int ome_describe_series(struct tiff_reader *tiff);

/* Sets the description to XML that is true of the plan's file, which has a directory for each page
 * and mask. It refers to other files only if plan->set includes all of the source's set. */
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
