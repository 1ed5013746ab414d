/* decode_image.c: an image or a stack, with a job for each tile. */
#include "decoder.h"

static int next_tile(void *context, void *own)
{
    struct frac_decoder *decoder = context;
    struct frac_decode_worker *worker = own;
    if (!frac_tile_next(&decoder->tile, decoder->header))
        return frac_expect_end(decoder->reader);
    bytes_clear(&worker->bodies);
    worker->tile = decoder->tile;
    const bool failed =
        !bytes_extend(&worker->bodies, 0) || frac_read_record(decoder->reader, &worker->bodies);
    return failed ? -1 : 1;
}

static int keep_premultiplied(const struct frac_decoder *decoder, struct frac_decode_worker *worker,
                              struct frac_shape shape, struct frac_packing packing)
{
    if (frac_decoder_render(decoder, worker, &worker->pictures->code, shape, packing) != 0)
        return -1;
    bytes_clear(&worker->premultiplied);
    put_bytes(&worker->premultiplied, worker->recon.packed.host, frac_packed_bytes(shape, packing));
    return worker->premultiplied.failed ? -1 : 0;
}

static int decode_tile(void *context, void *own)
{
    const struct frac_decoder *decoder = context;
    struct frac_decode_worker *worker = own;
    const struct frac_tile *tile = &worker->tile;
    const struct region region = frac_scaled_region(tile, decoder->params->scale);
    struct frac_shape zoomed = frac_tile_shape(tile, decoder->header);
    struct page layout = tile->layout;
    struct cursor extra = { 0 };
    worker->key_flags = 0;
    if (frac_decoder_prepare(decoder, worker, zoomed, 1) ||
        frac_decoder_begin(decoder, worker, worker->pictures, cursor_on(&worker->bodies), &extra) ||
        frac_decoder_parse(decoder, worker, worker->pictures))
        return -1;
    layout.width = zoomed.width;
    layout.height = zoomed.height;
    const int status = layout.alpha >= 0
                           ? frac_alpha_read(&worker->alpha, extra, &layout, zoomed.version)
                           : extra.at != extra.end;
    if (status != 0)
        return status > 0 ? frac_damaged(decoder->reader->name, "its alpha is not valid") : -1;
    if (region.width == 0 || region.height == 0)
        return 0;
    const struct writer *writer = decoder->output.writer;
    const bool resizes_alpha = layout.alpha >= 0 && writer &&
                               (region.width != layout.width || region.height != layout.height);
    const bool is_premultiplied =
        resizes_alpha && writer_pages(writer)[tile->page].is_premultiplied;
    if (is_premultiplied && keep_premultiplied(decoder, worker, zoomed, page_packing(&layout)))
        return -1;
    if (resizes_alpha && !is_premultiplied && worker->alpha.hides && !worker->alpha.has_matte)
        worker->cut_out = &worker->alpha;
    layout.width = zoomed.width = region.width;
    layout.height = zoomed.height = region.height;
    if (frac_decoder_render(decoder, worker, &worker->pictures->code, zoomed,
                            page_packing(&layout)) != 0)
        return -1;
    if (layout.alpha >= 0)
        frac_alpha_put(&worker->alpha, worker->recon.packed.host, &layout,
                       is_premultiplied ? worker->premultiplied.data : NULL);
    return 0;
}

static int write_tile(void *context, void *own)
{
    struct frac_decoder *decoder = context;
    struct frac_decode_worker *worker = own;
    frac_decoder_count_job(decoder, worker);
    return frac_output_tile(&decoder->output, &worker->tile, worker->recon.packed.host);
}

/* Returns the number of workers, or 0. The output holds a row of tiles. */
static int plan_tiles(const struct frac_decoder *decoder)
{
    const struct frac_header *header = decoder->header;
    struct frac_shape shape = frac_plain_shape(header, 1, 1);
    size_t tile_row = 0;
    for (size_t i = 0; i < page_run_count(header); i++) {
        const struct page *page = &page_runs(header)[i].page;
        shape.width = MAX(shape.width, MIN(page->width, header->tile_width));
        shape.height = MAX(shape.height, MIN(page->height, header->tile_height));
        shape.planes = MAX(shape.planes, MIN(page->channels, MOST_PLANES));
        tile_row = MAX(tile_row, (size_t)((double)row_bytes(page) * shape.height *
                                          decoder->params->scale * decoder->params->scale));
    }
    const int workers = frac_decoder_workers(decoder, shape, 1, tile_row);
    return (int)MIN((uint64_t)workers, frac_totals(header).tiles);
}

int frac_decode_tiles(struct frac_decoder *decoder)
{
    static const struct pool_steps steps = { next_tile, decode_tile, write_tile };
    const int workers = plan_tiles(decoder);
    if (!workers || frac_output_start(&decoder->output))
        return -1;
    decoder->stats->pixels = frac_totals(decoder->header).pixels;
    return pool_run(decoder->context->pool, &steps, decoder, workers);
}
