/* encode_image.c: an image or a stack, tile by tile, all at one quality.
 *
 * For --bpp and --psnr the file is written again until that quality is found. A lone tile is
 * searched only once; of many, a sample goes first. */
#include "encode.h"

#include "base/file.h"
#include "cli/progress.h"
#include "fractal-encode/core/workers.h"
#include "fractal-encode/format/alpha.h"
#include "fractal-encode/format/source_format.h"

#include <math.h>
#include <unistd.h>

enum { SAMPLED_TILES = 11, PATIENT_PASSES = 4 };

struct pass {
    struct task *task;
    const struct encode_options *options;
    struct reader *image;
    struct contents contents;
    struct image_totals totals;
    struct worker_pool *pool;
    int workers;
    pthread_mutex_t first_tile_lock;
    struct frac_writer after_contents, writer;
    uint64_t contents_bytes;

    double quality;
    uint64_t stride; /* above 1, only a sample is coded, and nothing is written */
    struct image_tile tile;
    struct yield yield;
};

static int next_tile(void *context, void *own)
{
    struct pass *pass = context;
    struct encoding_worker *worker = own;
    do
        if (!image_tile_next(&pass->tile, &pass->contents))
            return 0;
    while (pass->tile.number % pass->stride != pass->stride / 2);
    worker->tile = pass->tile;
    return 1;
}

static int load_tile(const struct pass *pass, struct encoding_worker *worker)
{
    struct analyser *analyser = &worker->analyser;
    const struct image_tile *tile = &worker->tile;
    struct page layout = tile->layout;
    layout.width = tile->region.width;
    layout.height = tile->region.height;
    bytes_clear(&worker->alpha);
    if (analyser_prepare(analyser, image_tile_shape(tile), page_packing(&layout),
                         pass->task->batch->preset, pass->options->prune) ||
        reader_read(pass->image, tile->page, tile->region, analyser->canvas.packed.host) ||
        (layout.alpha >= 0 && alpha_deflate(&worker->alpha, analyser->canvas.packed.host, &layout)))
        return -1;
    worker->loaded_tile = tile->number;
    return analyser_load(analyser, ROLE_STILL);
}

static int analyse_tile(const struct pass *pass, struct encoding_worker *worker)
{
    if (worker->loaded_tile != worker->tile.number && load_tile(pass, worker) != 0)
        return -1;
    return analyser_try(&worker->analyser, worker->attempts, pass->quality);
}

/* A GPU's driver makes one buffer at a time. Workers that all made theirs at once would all start
 * late, so they take turns at their first tile. */
static int encode_tile(void *context, void *own)
{
    struct pass *pass = context;
    struct encoding_worker *worker = own;
    const struct canvas *canvas = &worker->analyser.canvas;
    const bool waits = !canvas->picture.memory && !canvas->queue.device->shares_host_memory;
    if (waits)
        pthread_mutex_lock(&pass->first_tile_lock);
    const int status = analyse_tile(pass, worker);
    if (waits)
        pthread_mutex_unlock(&pass->first_tile_lock);
    return status ? -1
                  : attempt_write(worker->attempts, &worker->learning, cursor_on(&worker->alpha));
}

static int write_tile(void *context, void *own)
{
    struct pass *pass = context;
    struct encoding_worker *worker = own;
    yield_add_attempt(&pass->yield, worker->attempts, pass->quality);
    if (pass->stride > 1)
        return 0;
    progress_update((double)pass->yield.pixels / (double)pass->totals.pixels);
    bytes_clear(&worker->records);
    record_append(&worker->records, &worker->attempts->body);
    return frac_write_records(&pass->writer, &worker->records);
}

static int run_pass(struct pass *pass, double quality)
{
    static const struct pool_steps steps = { next_tile, encode_tile, write_tile };
    struct output *output = pass->writer.output;
    if (output->file.bytes > pass->contents_bytes &&
        (ftruncate(output->file.fd, (off_t)pass->contents_bytes) != 0 ||
         lseek(output->file.fd, (off_t)pass->contents_bytes, SEEK_SET) < 0))
        return file_fail_write(output->file.name);
    output->file.bytes = pass->contents_bytes;
    pass->writer = pass->after_contents;
    pass->quality = quality;
    pass->tile = (struct image_tile){ 0 };
    pass->yield = (struct yield){ 0 };
    return pool_run(pass->pool, &steps, pass, pass->workers);
}

/* Just inside 3% of the bytes, and 0.2 dB. */
static double promised_slack(enum goal goal)
{
    return goal == GOAL_BYTES ? 0.0295 : 0.0445;
}

/* `slack` is the part of the limit that may go unused; after a few passes, all that was promised
 * may. Leaves the quality in pass->quality. */
static int find_quality(struct pass *pass, double slack)
{
    const enum goal goal = goal_of(pass->options);
    const double limit =
        goal_limit(pass->options, (double)pass->totals.pixels, (double)pass->totals.samples);
    struct aim aim = {
        .goal = goal, .least = (1 - slack) * limit, .most = limit, .quality = pass->quality
    };
    double measure;
    do {
        if (run_pass(pass, aim.quality) != 0)
            return -1;
        measure = goal_measure(goal, pass->yield.bytes, pass->yield.errors) *
                      ((double)pass->totals.pixels / (double)pass->yield.pixels) +
                  (goal == GOAL_BYTES ? (double)pass->contents_bytes : 0);
        explain(pass->task->name, "quality %.2f gives %.0f %s", aim.quality, measure,
                goal == GOAL_BYTES ? "bytes" : "squared error");
        if (aim.shots == PATIENT_PASSES)
            aim.least = fmin(aim.least, (1 - promised_slack(goal)) * limit);
    } while (aim_again(&aim, measure));
    return 0;
}

static int start_passes(struct pass *pass)
{
    struct task *task = pass->task;
    if (goal_of(pass->options) == GOAL_QUALITY)
        task->output_flags |= OUTPUT_SEQUENTIAL;
    if (origin_describe(&pass->contents, pass->image) ||
        !(pass->pool = context_pool(task->context, &encoding_pool_spec)))
        return -1;
    const size_t samples = (size_t)pass->contents.tile_width * pass->contents.tile_height *
                           page_runs(&pass->contents)->page.channels;
    pass->totals = image_totals(&pass->contents);
    pass->workers = affordable_workers(task, pass->pool, 1, 0, samples * ENCODER_SAMPLE_BYTES);
    if (!pass->workers || !(pass->writer.output = task_open_output(task, task->output)) ||
        contents_write(&pass->writer, &pass->contents))
        return -1;
    pass->workers = (int)MIN((uint64_t)pass->workers, pass->totals.tiles);
    pass->after_contents = pass->writer;
    pass->contents_bytes = pass->writer.output->file.bytes;
    for (int i = 0; i < pass->pool->count; i++)
        ((struct encoding_worker *)pass->pool->workers[i])->loaded_tile = 0;
    return 0;
}

int encode_image(struct task *task, const struct encode_options *options, struct reader *image,
                 struct yield *yield)
{
    struct pass pass = { .task = task,
                         .options = options,
                         .image = image,
                         .first_tile_lock = PTHREAD_MUTEX_INITIALIZER,
                         .quality = goal_first_quality(options) };
    int status = start_passes(&pass);
    pass.stride = pass.totals.tiles / SAMPLED_TILES | 1;
    if (status == 0 && pass.stride > 1 && goal_of(options) != GOAL_QUALITY)
        status = find_quality(&pass, 0.04);
    pass.stride = 1;
    /* Another pass over one tile is cheap, and uses the bytes better. */
    if (status == 0)
        status = find_quality(&pass, pass.totals.tiles == 1 ? promised_slack(goal_of(options)) / 2.5
                                                            : promised_slack(goal_of(options)));
    *yield = pass.yield;
    yield->bytes += pass.contents_bytes;
    contents_free(&pass.contents);
    return status;
}
