/* decode_image.c: an image or a stack, with a job for each tile. */
#include "decoder.h"

#include "fractal-encode/format/alpha.h"

struct tiling {
    struct playback *playback;
    struct image_tile tile;
};

static int next_tile(void *context, void *own)
{
    struct tiling *tiling = context;
    struct playback *playback = tiling->playback;
    struct decoding_worker *worker = own;
    if (!image_tile_next(&tiling->tile, &playback->contents))
        return frac_expect_end(&playback->reader);
    playback_start_job(worker);
    worker->tile = tiling->tile;
    const bool failed =
        !bytes_extend(&worker->bodies, 0) || frac_read_record(&playback->reader, &worker->bodies);
    return failed ? -1 : 1;
}

static int decode_tile(void *context, void *own)
{
    const struct playback *playback = ((const struct tiling *)context)->playback;
    struct decoding_worker *worker = own;
    const struct image_tile *tile = &worker->tile;
    const struct region region = scaled_region(tile, playback->scale);
    struct shape zoomed = image_tile_shape(tile);
    struct page layout = tile->layout;
    struct cursor alpha = { 0 };
    worker->key_flags = 0;
    if (playback_prepare(playback, worker, zoomed, 1) ||
        playback_parse(playback, worker, worker->sheets, cursor_on(&worker->bodies), &alpha))
        return -1;
    if (region.width == 0 || region.height == 0)
        return 0;
    layout.width = zoomed.width = region.width;
    layout.height = zoomed.height = region.height;
    if (playback_render(playback, worker, worker->sheets, zoomed, page_packing(&layout)) != 0)
        return -1;
    const int status =
        layout.alpha >= 0 ? alpha_inflate(worker->canvas.packed.host, &layout, alpha, &tile->region)
                          : alpha.at != alpha.end;
    return status > 0 ? frac_damaged(playback->task->name, "its alpha is not valid") : status;
}

static int write_tile(void *context, void *own)
{
    struct playback *playback = ((struct tiling *)context)->playback;
    struct decoding_worker *worker = own;
    playback_count_job(playback, worker);
    return sink_put_tile(&playback->sink, &worker->tile, worker->canvas.packed.host);
}

/* Returns the number of workers, or 0. The sink holds a band of tiles. */
static int plan_tiles(const struct playback *playback)
{
    const struct contents *contents = &playback->contents;
    struct shape shape = { 1, 1, 1, 0, 0 };
    size_t band = 0;
    for (size_t i = 0; i < page_run_count(contents); i++) {
        const struct page *page = &page_runs(contents)[i].page;
        shape.width = MAX(shape.width, MIN(page->width, contents->tile_width));
        shape.height = MAX(shape.height, MIN(page->height, contents->tile_height));
        shape.planes = MAX(shape.planes, MIN(page->channels, MOST_PLANES));
        band = MAX(band, (size_t)((double)row_bytes(page) * shape.height * playback->scale *
                                  playback->scale));
    }
    const size_t zoomed = playback_zoomed_bytes(playback, shape);
    if (!zoomed)
        return 0;
    const int workers = affordable_workers(playback->task, playback->pool, 1, band,
                                           playback_device_bytes(shape, zoomed, 1));
    return (int)MIN((uint64_t)workers, image_totals(contents).tiles);
}

int play_tiles(struct playback *playback)
{
    static const struct pool_steps steps = { next_tile, decode_tile, write_tile };
    const int workers = plan_tiles(playback);
    if (!workers || sink_open(&playback->sink, playback->task, &playback->reader,
                              &playback->contents, playback->scale))
        return -1;
    playback->task->pixels = image_totals(&playback->contents).pixels;
    return pool_run(playback->pool, &steps, &(struct tiling){ .playback = playback }, workers);
}
