/* encode_image.c: an image or a stack, tile by tile, all at one quality.
 *
 * With a target rate or PSNR, the file is written again until that quality is found. A lone tile is
 * searched only once; of many, a sample goes first. */
#include "encoder.h"

#include "contrast.h"
#include "rate_control.h"

#include <math.h>
#include <unistd.h>

enum { SAMPLED_TILES = 11, STRICT_PASSES = 4 };

struct pass {
    struct context *context;
    const struct frac_encode_params *params;
    struct reader *image;
    const struct frac_header *header;
    struct frac_totals totals;
    int workers;
    pthread_mutex_t first_tile_lock;
    struct frac_writer after_header, writer;
    uint64_t header_bytes;
    double *units; /* of each page, if the samples are deep; with a target, the first serves all */

    double quality;
    uint64_t stride; /* above 1, only a sample is coded, and nothing is written */
    struct frac_tile tile;
    struct frac_encode_stats stats;
};

static int next_tile(void *context, void *own)
{
    struct pass *pass = context;
    struct frac_encode_worker *worker = own;
    do
        if (!frac_tile_next(&pass->tile, pass->header))
            return 0;
    while (pass->tile.number % pass->stride != pass->stride / 2);
    worker->tile = pass->tile;
    return 1;
}

static int load_tile(const struct pass *pass, struct frac_encode_worker *worker)
{
    struct frac_analyser *analyser = &worker->analyser;
    const struct frac_tile *tile = &worker->tile;
    struct page layout = tile->layout;
    layout.width = tile->region.width;
    layout.height = tile->region.height;
    layout.is_premultiplied = reader_info(pass->image)->pages[tile->page].is_premultiplied;
    bytes_clear(&worker->extra);
    if (frac_analyser_prepare(analyser, frac_tile_shape(tile, pass->header), page_packing(&layout),
                              pass->params) ||
        reader_read(pass->image, tile->page, tile->region, analyser->recon.packed.host) ||
        (layout.alpha >= 0 &&
         frac_alpha_take(&worker->alpha, &worker->extra, analyser->recon.packed.host, &layout)))
        return -1;
    analyser->packing.has_matte = layout.alpha >= 0 && worker->alpha.has_matte;
    worker->loaded_tile = tile->number;
    return frac_analyser_load(analyser, &(struct frac_picture_plan){ .type = TYPE_STILL });
}

static int analyse_tile(const struct pass *pass, struct frac_encode_worker *worker)
{
    if (worker->loaded_tile != worker->tile.number && load_tile(pass, worker) != 0)
        return -1;
    if (pass->units)
        worker->analyser.unit =
            pass->units[frac_target_of(pass->params) == TARGET_QUALITY ? worker->tile.page : 0];
    return frac_analyse(&worker->analyser, pass->quality, &worker->pictures->code,
                        worker->pictures->errors);
}

/* A GPU's driver makes one buffer at a time. Workers that all made theirs at once would all start
 * late, so they take turns at their first tile. */
static int encode_tile(void *context, void *own)
{
    struct pass *pass = context;
    struct frac_encode_worker *worker = own;
    const struct frac_recon *recon = &worker->analyser.recon;
    const bool waits = !recon->picture.memory && !recon->queue.device->shares_host_memory;
    if (waits)
        pthread_mutex_lock(&pass->first_tile_lock);
    const int status = analyse_tile(pass, worker);
    if (waits)
        pthread_mutex_unlock(&pass->first_tile_lock);
    return status || frac_book_models(worker, worker->pictures)
               ? -1
               : frac_entropy_code(worker, worker->pictures, cursor_on(&worker->extra));
}

static int write_tile(void *context, void *own)
{
    struct pass *pass = context;
    struct frac_encode_worker *worker = own;
    frac_stats_add_picture(&pass->stats, worker->pictures, pass->quality);
    if (pass->stride > 1)
        return 0;
    context_progress(pass->context, (double)pass->stats.pixels / (double)pass->totals.pixels);
    bytes_clear(&worker->records);
    frac_record_append(&worker->records, &worker->pictures->body);
    return frac_write_records(&pass->writer, &worker->records);
}

static int run_pass(struct pass *pass, double quality)
{
    static const struct pool_steps steps = { next_tile, encode_tile, write_tile };
    struct file *file = pass->writer.file;
    if (file->bytes > pass->header_bytes &&
        (ftruncate(file->fd, (off_t)pass->header_bytes) != 0 ||
         lseek(file->fd, (off_t)pass->header_bytes, SEEK_SET) < 0))
        return file_fail_write(file->name);
    file->bytes = pass->header_bytes;
    pass->writer = pass->after_header;
    pass->quality = quality;
    pass->tile = (struct frac_tile){ 0 };
    pass->stats = (struct frac_encode_stats){ 0 };
    return pool_run(pass->context->pool, &steps, pass, pass->workers);
}

/* Just inside 3% of the bytes, and 0.2 dB. */
static double promised_slack(enum frac_target target)
{
    return target == TARGET_BYTES ? 0.0295 : 0.0445;
}

/* `slack` is the part of the limit that may go unused; after a few passes, all that the manual
 * allows may. Leaves the quality in pass->quality, and the finished search in `search`. */
static int find_quality(struct pass *pass, double slack, struct frac_quality_search *search)
{
    const enum frac_target target = frac_target_of(pass->params);
    const double limit =
        frac_target_limit(pass->params, (double)pass->totals.pixels, (double)pass->totals.samples);
    *search = (struct frac_quality_search){
        .target = target, .least = (1 - slack) * limit, .most = limit, .quality = pass->quality
    };
    double measure;
    do {
        if (run_pass(pass, search->quality) != 0)
            return -1;
        measure = frac_target_measure(target, pass->stats.bytes, pass->stats.errors) *
                      ((double)pass->totals.pixels / (double)pass->stats.pixels) +
                  (target == TARGET_BYTES ? (double)pass->header_bytes : 0);
        explain(reader_info(pass->image)->name, "quality %.2f gives %.0f %s", search->quality,
                measure, target == TARGET_BYTES ? "bytes" : "squared error");
        if (search->trials == STRICT_PASSES)
            search->least = fmin(search->least, (1 - promised_slack(target)) * limit);
    } while (frac_search_continues(search, measure));
    return 0;
}

static int find_unit_and_quality(struct pass *pass, double slack)
{
    struct frac_quality_search search;
    for (int direction = 0;;) {
        if (find_quality(pass, slack, &search) != 0)
            return -1;
        if (!pass->units || !frac_shift_unit(pass->units, &direction, &search))
            return 0;
        pass->quality = search.quality;
    }
}

static int start_passes(struct pass *pass)
{
    const struct frac_header *header = pass->header;
    const struct worker_pool *pool = context_pool(pass->context, &frac_encoder_pool);
    if (!pool)
        return -1;
    const size_t samples =
        (size_t)header->tile_width * header->tile_height * pixel_bytes(&page_runs(header)->page);
    const struct frac_worker_needs needs = { .slots = 1,
                                             .device_bytes = samples * ENCODER_SAMPLE_BYTES };
    const int workers = frac_worker_count(pass->context, needs, pass->params->memory_limit,
                                          reader_info(pass->image)->name);
    if (!workers || frac_header_write(&pass->writer, header))
        return -1;
    pass->workers = (int)MIN((uint64_t)workers, pass->totals.tiles);
    pass->after_header = pass->writer;
    pass->header_bytes = pass->writer.file->bytes;
    for (int i = 0; i < pool->count; i++)
        ((struct frac_encode_worker *)pool->workers[i])->loaded_tile = 0;
    return 0;
}

int frac_encode_image(struct context *context, const struct frac_encode_params *params,
                      const struct frac_header *header, struct reader *image, struct file *file,
                      struct frac_encode_stats *stats)
{
    struct frac_encode_params own_params = *params;
    struct frac_header own_header = *header;
    double *units = NULL;
    own_params.peak = 255;
    if (header->samples.type != SAMPLE_U8 &&
        !(units = frac_survey_image(&own_header, &own_params, image)))
        return -1;
    struct pass pass = { .context = context,
                         .params = &own_params,
                         .header = &own_header,
                         .units = units,
                         .image = image,
                         .totals = frac_totals(header),
                         .first_tile_lock = PTHREAD_MUTEX_INITIALIZER,
                         .writer.file = file,
                         .quality = frac_first_quality(&own_params) };
    const enum frac_target target = frac_target_of(params);
    int status = start_passes(&pass);
    pass.stride = pass.totals.tiles / SAMPLED_TILES | 1;
    if (status == 0 && pass.stride > 1 && target != TARGET_QUALITY)
        status = find_unit_and_quality(&pass, 0.04);
    pass.stride = 1;
    /* Another pass over one tile is cheap, and uses the bytes better. */
    if (status == 0)
        status = find_unit_and_quality(&pass,
                                       promised_slack(target) / (pass.totals.tiles == 1 ? 2.5 : 1));
    *stats = pass.stats;
    stats->bytes += pass.header_bytes;
    stats->peak = own_params.peak;
    free(units);
    return status;
}
