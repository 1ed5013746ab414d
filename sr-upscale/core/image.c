/* image.c: the pages of an image, as a filter for the band driver. A band is one row of tiles. */
#include "upscale.h"

#include "base/util.h"
#include "noise/ceiling.h"
#include "tiling.h"
#include "tiling/sequence.h"

#include <math.h>
#include <stdlib.h>

struct image_state {
    const struct sr_params *params;
    struct reader *reader;
    struct writer *writer;
    struct noise_model *camera;  /* only its ceilings are known */
    struct sequence *sequences;  /* one for each page */
    struct sr_layer layer;       /* of the page that is being cut */
    const struct device *device; /* for which its tiles were chosen */
};

static struct sr_layer page_layer(const struct image_state *image, size_t page)
{
    const struct image_info *info = reader_info(image->reader);
    const struct page *from = &info->pages[page], *to = &writer_pages(image->writer)[page];
    const struct sequence *sequence = &image->sequences[page];
    const int before = MIN(image->params->temporal, sequence->index),
              after = MIN(image->params->temporal, sequence->length - 1 - sequence->index);
    /* A microscope's red, green and blue are separate stains, whose detail must not mix. */
    return (struct sr_layer){ .params = image->params,
                              .from = *from,
                              .to = *to,
                              .axes = { sr_axis_between(from->width, to->width),
                                        sr_axis_between(from->height, to->height) },
                              .is_colour = from->is_rgb && !info->from_microscope,
                              .ceiling = INFINITY,
                              .camera = image->camera,
                              .page = page,
                              .neighbours = before + after,
                              .centre = before };
}

static int find_jpeg_coding(struct sr_layer *layer, struct reader *reader)
{
    if (layer->from.type != SAMPLE_U8 || layer->params->is_paper ||
        (layer->from.channels > 1 && !layer->is_colour))
        return 0;
    struct metadata metadata = { 0 };
    const int status = reader_metadata(reader, layer->page, &metadata);
    layer->jpeg = metadata.jpeg;
    metadata_free(&metadata);
    return status;
}

static int cut_band(void *state, struct band *band, const struct band_budget *budget)
{
    struct image_state *image = state;
    struct sr_layer *layer = &image->layer;
    if (band->result_top == 0 || band->queue.device != image->device) {
        *layer = page_layer(image, band->page);
        image->device = band->queue.device;
        if (find_jpeg_coding(layer, image->reader) ||
            sr_choose_tiles(layer, budget, image->device, reader_info(image->reader)->name))
            return -1;
    }
    struct sr_worker *worker = (struct sr_worker *)band;
    worker->layers[0] = *layer;
    worker->layer_count = 1;
    band->result_height = MIN(layer->tile_height, layer->to.height - band->result_top);
    sr_find_input_rows(band, layer);
    worker->layers[0].frame_step = (size_t)band->height * layer->from.width * layer->from.channels;
    return 0;
}

static int read_band(void *state, struct band *band)
{
    const struct image_state *image = state;
    const struct sr_layer *layer = ((struct sr_worker *)band)->layers;
    const struct sequence *sequence = &image->sequences[band->page];
    return band_read(band, image->reader, sequence->pages + sequence->index - layer->centre,
                     layer->neighbours + 1, &writer_pages(image->writer)[band->page], 1);
}

static int write_band(void *state, struct band *band)
{
    const struct image_state *image = state;
    return writer_append(image->writer, band->result.host, band->result_height);
}

int sr_upscale_image(struct context *context, const struct sr_params *params, struct reader *reader,
                     struct writer *writer)
{
    struct band_filter filter = sr_band_filter;
    filter.cut = cut_band;
    filter.read = read_band;
    filter.write = write_band;
    struct image_state image = { .params = params,
                                 .reader = reader,
                                 .writer = writer,
                                 .camera = noise_model_new(reader_info(reader)),
                                 .sequences = find_sequences(reader_info(reader), SEQUENCE_T) };
    int status = -1;
    const struct worker_pool *pool =
        image.camera && image.sequences ? context_pool(context, &filter.spec) : NULL;
    if (pool && ceiling_find(image.camera, reader) == 0 &&
        bands_run(context, &filter, &image, writer_pages(writer), reader_info(reader)->page_count,
                  pool->count) == 0)
        status = writer_finish(writer);
    free(image.sequences);
    noise_model_free(image.camera);
    return status;
}
