/* dimap_load.c: a BEAM-DIMAP product as one page, whose channels are the stored bands. */
#include "dimap_files.h"

#include "base/util.h"
#include "image/backend.h"

#include <string.h>

enum { PIECE_BYTES = 1 << 18 }; /* of one band, so that it is interleaved from the cache */

struct dimap_reader {
    struct dimap product;
    struct page page;
    struct metadata metadata;
    struct reader **bands; /* one for each channel */
};

/* A type that holds every value of both. */
static enum sample_type common_type(enum sample_type a, enum sample_type b)
{
    if (a == b)
        return a;
    const bool is_narrow = (a == SAMPLE_F32 || sample_info[a].bytes <= 2) &&
                           (b == SAMPLE_F32 || sample_info[b].bytes <= 2);
    return is_narrow ? SAMPLE_F32 : SAMPLE_F64;
}

static int add_band(struct reader *reader, const struct dimap_raster *band)
{
    struct dimap_reader *dimap = reader->state;
    struct page *page = &dimap->page;
    const char *name = band->traits.text[GDAL_NAME];
    if (band->width != page->width || band->height != page->height)
        return file_fail(
            &reader->file,
            "its band %s has another size than the scene; split or resample it in SNAP", name);
    if (band->is_logarithmic)
        return file_fail(&reader->file, "its band %s stores logarithms; convert it in SNAP", name);
    struct reader *samples = dimap_raster_open(reader->info.name, band);
    if (!samples)
        return -1;
    page->type = page->channels ? common_type(page->type, band->type) : band->type;
    dimap->bands[page->channels++] = samples;
    reader->info.file_bytes += samples->info.file_bytes;
    return 0;
}

static int open_bands(struct reader *reader)
{
    struct dimap_reader *dimap = reader->state;
    const struct dimap *product = &dimap->product;
    struct page *page = &dimap->page;
    *page = (struct page){ product->width, product->height, .alpha = -1 };
    if (!(dimap->bands =
              allocate(reader->info.name, product->band_count + 1, sizeof *dimap->bands)))
        return -1;
    for (size_t i = 0; i < product->band_count; i++)
        if (!product->bands[i].is_virtual && add_band(reader, &product->bands[i]) != 0)
            return -1;
    if (page->channels == 0)
        return file_fail(&reader->file, "it stores no band; convert a virtual one in SNAP");
    return reader_check_size(reader, page->width, page->height, pixel_bytes(page)) == 0
               ? reader_set_pages(reader, page, 1)
               : -1;
}

static int describe(struct reader *reader)
{
    struct dimap_reader *dimap = reader->state;
    const struct dimap *product = &dimap->product;
    const char *name = reader->info.name;
    struct metadata *metadata = &dimap->metadata;
    struct gdal_band *bands = allocate(name, dimap->page.channels, sizeof *bands);
    if (!bands)
        return -1;
    for (size_t i = 0, channel = 0; i < product->band_count; i++)
        if (!product->bands[i].is_virtual)
            bands[channel++] = product->bands[i].traits;
    const int status = gdal_put_bands(name, bands, &dimap->page, reader->series, metadata);
    free(bands);
    if (status != 0 || !product->wkt || !product->has_map_grid)
        return status == 0 ? dimap_read_tie_points(name, product, metadata) : -1;
    return placement_set_crs(name, metadata, product->wkt) == 0
               ? placement_set_grid(name, metadata, &product->map_grid)
               : -1;
}

static int open_product(struct reader *reader)
{
    struct dimap_reader *dimap = reader->state = allocate(reader->info.name, 1, sizeof *dimap);
    struct field *document = dimap ? &dimap->metadata.fields[FIELD_DIMAP] : NULL;
    if (!dimap || file_read_text(reader->info.name, &document->data) != 0)
        return -1;
    if (!dimap_recognises(document->data))
        return file_fail(&reader->file, "not a BEAM-DIMAP product; give one that SNAP wrote");
    document->bytes = strlen(document->data);
    const char *fault = dimap_parse(&dimap->product, document->data);
    if (fault)
        return file_damaged(&reader->file, fault);
    return open_bands(reader) == 0 ? describe(reader) : -1;
}

static void put_channel(void *pixels, const struct page *page, int channel, const void *samples,
                        enum sample_type type, size_t count)
{
    if (type == page->type) {
        copy_channel((uint8_t *)pixels + channel * sample_info[type].bytes, page->channels, samples,
                     1, type, count);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        const double wide = sample_value(samples, type, i);
        const float narrow = (float)wide;
        const size_t bytes = sample_info[page->type].bytes;
        memcpy((uint8_t *)pixels + (i * page->channels + channel) * bytes,
               page->type == SAMPLE_F64 ? (const void *)&wide : &narrow, bytes);
    }
}

static int read_samples(struct reader *reader, size_t index, struct region region, void *samples)
{
    const struct dimap_reader *dimap = reader->state;
    const struct page *page = &dimap->page;
    if (page->channels == 1)
        return reader_read(dimap->bands[0], index, region, samples);
    const size_t row = (size_t)region.width * sample_info[page->type].bytes;
    const int step = (int)MIN(DIV_UP(PIECE_BYTES, row), (size_t)region.height);
    void *piece = allocate(reader->info.name, step, row);
    int status = piece ? 0 : -1;
    for (int y = 0; y < region.height && status == 0; y += step) {
        const struct region part = { region.x, region.y + y, region.width,
                                     MIN(step, region.height - y) };
        for (int i = 0; i < page->channels && status == 0; i++)
            if ((status = reader_read(dimap->bands[i], index, part, piece)) == 0)
                put_channel((uint8_t *)samples + y * row * page->channels, page, i, piece,
                            dimap->bands[i]->info.pages->type, (size_t)part.width * part.height);
    }
    free(piece);
    return status;
}

static int read_metadata(struct reader *reader, size_t page, struct metadata *metadata)
{
    (void)page;
    const struct dimap_reader *dimap = reader->state;
    return metadata_copy(reader->info.name, metadata, &dimap->metadata);
}

static int list_files(struct reader *reader, file_visitor *visit, void *context)
{
    const struct dimap *product = &((const struct dimap_reader *)reader->state)->product;
    char path[PATH_MAX];
    for (size_t i = 0; i < 2 * product->file_count; i++) {
        const struct dimap_raster raster = { .header = product->files[i / 2].path };
        if (raster.header && visit(context, dimap_raster_path(path, reader->info.name, &raster,
                                                              i % 2 ? ".img" : ".hdr")) != 0)
            return -1;
    }
    return 0;
}

static void close_product(void *state)
{
    struct dimap_reader *dimap = state;
    for (int i = 0; i < dimap->page.channels; i++)
        reader_close(dimap->bands[i]);
    free(dimap->bands);
    metadata_free(&dimap->metadata);
    dimap_free(&dimap->product);
    free(dimap);
}

const struct reader_backend dimap_reader_backend = { .open = open_product,
                                                     .read = read_samples,
                                                     .metadata = read_metadata,
                                                     .list_files = list_files,
                                                     .close = close_product };
