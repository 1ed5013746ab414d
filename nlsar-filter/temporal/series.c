/* series.c: a time series through the band driver, in memory that does not grow with its length.
 *
 * It goes in rounds, each for the pages whose dates share their references. One walk over the scene
 * makes those, and keeps them in memory or in a scratch file. A second filters the pages one after
 * another, so that few files are open. Dates that are the bands of one page take a single round. */
#include "series.h"

#include "base/file.h"
#include "stacks.h"

#include <string.h>
#include <unistd.h>

enum {
    KEPT_SHARE = 16, /* of the memory, for references; more go to a scratch file */
    LEAST_HALOS = 5  /* in the height of a band that is not wasteful */
};

/* The settings of one walk. */
struct walk {
    struct band_filter steps;
    struct tiling_spec tiling;
    int slots, workers;
};

struct series_filter {
    struct nlsar_plan plan;
    const struct nlsar_dates *dates;
    int radius;
    struct nlsar_stacks stacks[MOST_LAYERS];
    int joint_count;
    struct walk averaging, filtering;
    bool shares_buffers; /* the walks' buffers fit the memory together */
    struct nlsar_span round;

    /* A plane for each stack of each group of dates in the round. */
    int plane_count;
    float *references; /* or NULL */
    struct file scratch;

    void (*progress)(double fraction);
    double rows_done, rows_wanted;
};

static struct nlsar_span group_of(const struct series_filter *filter, int date)
{
    return nlsar_dates_group(filter->dates, filter->radius, date);
}

static int place_of(const struct series_filter *filter, int date, const struct nlsar_stacks *stacks)
{
    return (date - filter->round.first) / group_of(filter, 0).end * filter->dates->stack_count +
           stacks->first;
}

/* Between the kept references and `count` rows of each, from `top` on. */
static int copy_references(struct series_filter *filter, float *rows, int top, int count,
                           bool is_kept)
{
    const struct nlsar_scene *scene = filter->plan.scene;
    const size_t size = (size_t)count * scene->width, bytes = size * sizeof *rows;
    for (int i = 0; i < filter->plane_count; i++, rows += size) {
        const size_t at = ((size_t)i * scene->height + top) * scene->width;
        if (filter->references)
            memcpy(is_kept ? filter->references + at : rows,
                   is_kept ? rows : filter->references + at, bytes);
        else if (is_kept ? file_write_at(&filter->scratch, rows, bytes, at * sizeof *rows)
                         : file_read_at(&filter->scratch, rows, bytes, at * sizeof *rows))
            return -1;
    }
    return 0;
}

static size_t reference_bytes(const struct series_filter *filter, int rows)
{
    return sizeof(float) * filter->plane_count * rows * filter->plan.scene->width;
}

static void count_rows(struct series_filter *filter, const struct band *band)
{
    filter->rows_done += band->result_height;
    if (filter->progress)
        filter->progress(filter->rows_done / filter->rows_wanted);
}

/* A window that the slots cannot hold is read again for each tile, so a band is then one tile. */
static int cut_for_averaging(void *state, struct band *band, const struct band_budget *budget)
{
    const struct series_filter *filter = state;
    const struct tiling_spec *tiling = &filter->averaging.tiling;
    const struct nlsar_span window =
        nlsar_dates_window(filter->dates, filter->radius, filter->round.first);
    struct band_budget own = *budget;
    const double rows = (double)budget->scratch / (double)tiling->tile_pixel_bytes /
                            (tiling->width + tiling->slack) -
                        tiling->slack - 1;
    if (!filter->dates->are_bands && window.end - window.first > filter->averaging.slots)
        own.band = MIN(own.band, (size_t)MAX(rows, 3 * tiling->halo) * tiling->width *
                                     tiling->band_pixel_bytes);
    return band_cut(band, &own, *tiling, filter->plan.scene->name);
}

/* The pages of the window from that of `date` on, as many as there are slots. */
static int read_window(const struct series_filter *filter, struct band *band, int date)
{
    const struct nlsar_span window =
        nlsar_dates_window(filter->dates, filter->radius, filter->round.first);
    return nlsar_band_read(&filter->plan, band, nlsar_date_page(filter->dates, date),
                           (size_t)MIN(window.end - date, filter->averaging.slots));
}

static int read_for_averaging(void *state, struct band *band)
{
    const struct series_filter *filter = state;
    if (band_reserve(band, filter->averaging.slots * nlsar_slot_bytes(&filter->plan, band), 0,
                     reference_bytes(filter, band->result_height)))
        return -1;
    return read_window(
        filter, band, nlsar_dates_window(filter->dates, filter->radius, filter->round.first).first);
}

/* `held` is the first page in the band's slots. */
static int enqueue_reference(const struct series_filter *filter, struct nlsar_job *job,
                             const struct nlsar_stacks *stacks, int first_date, size_t *held)
{
    const struct nlsar_span window = nlsar_dates_window(filter->dates, filter->radius, first_date);
    if (nlsar_reference_reserve(job, stacks))
        return -1;
    for (int pass = 0; pass < 2; pass++)
        for (int date = window.first; date < window.end; date++) {
            const size_t page = nlsar_date_page(filter->dates, date);
            if (page - *held >= (size_t)filter->averaging.slots) {
                *held = page;
                if (queue_finish(&job->band->queue) || read_window(filter, job->band, date) ||
                    band_upload(job->band))
                    return -1;
            }
            if (nlsar_reference_add(job, stacks, pass, date, *held, date == window.first))
                return -1;
        }
    return nlsar_reference_finish(job, stacks, place_of(filter, first_date, stacks));
}

static int enqueue_averaging(void *state, struct band *band, void *scratch)
{
    const struct series_filter *filter = state;
    const struct nlsar_span round = filter->round;
    struct nlsar_job job = { .plan = &filter->plan, .band = band, .scratch = scratch };
    size_t held = nlsar_date_page(
        filter->dates, nlsar_dates_window(filter->dates, filter->radius, round.first).first);
    for (; job.left < job.plan->scene->width; job.left += band->tile_width) {
        nlsar_job_place(&job, filter->averaging.tiling.halo);
        for (int date = round.first; date < round.end; date = group_of(filter, date).end)
            for (int i = 0; i < filter->joint_count; i++)
                if (enqueue_reference(filter, &job, &filter->stacks[i], date, &held))
                    return -1;
    }
    return 0;
}

static int keep_references(void *state, struct band *band)
{
    count_rows(state, band);
    return copy_references(state, band->result.host, band->result_top, band->result_height, true);
}

static int cut_for_filtering(void *state, struct band *band, const struct band_budget *budget)
{
    const struct series_filter *filter = state;
    return band_cut(band, budget, filter->filtering.tiling, filter->plan.scene->name);
}

static size_t page_of(const struct series_filter *filter, const struct band *band)
{
    return nlsar_date_page(filter->dates, filter->round.first) + band->page;
}

/* The first in the band's slots, which hold the neighbours too if there is drift. */
static size_t first_held(const struct series_filter *filter, size_t page)
{
    return page - MIN(page, (size_t)filter->filtering.slots / 2);
}

static int read_for_filtering(void *state, struct band *band)
{
    struct series_filter *filter = state;
    const struct nlsar_plan *plan = &filter->plan;
    const size_t page = page_of(filter, band), first = first_held(filter, page);
    const size_t end = MIN(page + 1 + filter->filtering.slots / 2, plan->scene->page_count);
    if (band_reserve(band, filter->filtering.slots * nlsar_slot_bytes(plan, band),
                     reference_bytes(filter, band->height), nlsar_result_bytes(plan, band, page)) ||
        copy_references(filter, band->masks.host, band->top, band->height, false))
        return -1;
    return nlsar_band_read(plan, band, first, end - first);
}

static int enqueue_filtering(void *state, struct band *band, void *scratch)
{
    const struct series_filter *filter = state;
    struct nlsar_job job = { &filter->plan, band, scratch, .page = page_of(filter, band) };
    const int first = (int)job.page, end = filter->dates->are_bands ? filter->round.end : first + 1;
    for (; job.left < job.plan->scene->width; job.left += band->tile_width) {
        nlsar_job_place(&job, filter->filtering.tiling.halo);
        for (int date = first; date < end; date++)
            for (const struct nlsar_stacks *stacks = filter->stacks;
                 stacks < filter->stacks + filter->joint_count; stacks++)
                if (nlsar_ratio_enqueue(&job, stacks, date, first_held(filter, job.page),
                                        place_of(filter, date, stacks)))
                    return -1;
    }
    return 0;
}

static int write_products(void *state, struct band *band)
{
    struct series_filter *filter = state;
    count_rows(filter, band);
    return nlsar_band_write(&filter->plan, band, page_of(filter, band));
}

/* How many rows of such a tiling one worker's band may have. */
static size_t affordable_rows(const struct context *context, const struct walk *walk,
                              size_t band_pixel_bytes)
{
    return band_budget(context, &walk->steps, context->pool->devices[0], 1).band /
           band_pixel_bytes / walk->tiling.width;
}

static void plan_walk(struct walk *walk, const struct series_filter *filter, int halo, int slots,
                      size_t tile_pixel_bytes)
{
    walk->slots = slots;
    walk->tiling = nlsar_plan_tiling(&filter->plan, halo, slots);
    walk->tiling.band_pixel_bytes += 2 * sizeof(float) * filter->plane_count;
    walk->tiling.tile_pixel_bytes = tile_pixel_bytes;
}

/* Buffers only grow, so walks that take turns often have one size of band and tile. Otherwise each
 * has all the memory, and the buffers are freed in between. */
static void plan_walks(struct series_filter *filter, const struct context *context, int window)
{
    struct walk *averaging = &filter->averaging, *filtering = &filter->filtering;
    int halo = 0, mean_halo = 0, slots = 1;
    size_t bytes = 0, mean_bytes = 0; /* for a pixel of a tile */
    for (int i = 0; i < filter->joint_count; i++) {
        halo = MAX(halo, nlsar_ratio_halo(&filter->stacks[i]));
        mean_halo = MAX(mean_halo, nlsar_reference_halo(&filter->stacks[i]));
        bytes = MAX(bytes, nlsar_ratio_pixel_bytes(&filter->stacks[i]));
        mean_bytes = MAX(mean_bytes, nlsar_reference_pixel_bytes(&filter->stacks[i]));
        slots = filter->stacks[i].drift_share > 0 && !filter->dates->are_bands ? 3 : slots;
    }
    const int height = filter->plan.scene->height, pages = filter->dates->are_bands ? 1 : window;
    plan_walk(filtering, filter, halo, slots, bytes);
    plan_walk(averaging, filter, mean_halo, pages, mean_bytes);
    const size_t both = MAX(averaging->tiling.band_pixel_bytes, filtering->tiling.band_pixel_bytes);
    const bool has_rounds = filter->round.end < filter->dates->count;
    filter->shares_buffers =
        affordable_rows(context, filtering, both) >=
        (size_t)(has_rounds ? MIN(LEAST_HALOS * halo, height) : context->pool->count * height);
    if (filter->shares_buffers) {
        averaging->tiling.band_pixel_bytes = filtering->tiling.band_pixel_bytes = both;
        averaging->tiling.tile_pixel_bytes = filtering->tiling.tile_pixel_bytes;
    }
    const size_t least_rows = (size_t)MIN(LEAST_HALOS * mean_halo, height);
    for (int held = pages;
         held > 1 && affordable_rows(context, averaging, averaging->tiling.band_pixel_bytes) <
                         least_rows * (held < pages ? 2 : 1);) {
        averaging->steps.ample_scratch = 0;
        plan_walk(averaging, filter, mean_halo, held /= 2, averaging->tiling.tile_pixel_bytes);
    }
    filtering->workers = nlsar_count_workers(context, &filtering->steps, &filtering->tiling);
    averaging->workers = filter->shares_buffers ? filtering->workers
                         : averaging->slots < pages
                             ? context->pool->device_count
                             : nlsar_count_workers(context, &averaging->steps, &averaging->tiling);
}

static int run_walk(struct context *context, struct series_filter *filter, const struct walk *walk,
                    const struct page *pages, size_t count)
{
    if (!filter->shares_buffers)
        pool_release_buffers(context->pool);
    return bands_run(context, &walk->steps, filter, pages, count, walk->workers);
}

/* The rounds that have no page to make are left out. With `context` NULL, only counts the rows. */
static int run_rounds(struct context *context, struct series_filter *filter)
{
    const struct nlsar_dates *dates = filter->dates;
    const struct page whole = { .height = filter->plan.scene->height };
    for (int date = 0; date < dates->count; date = filter->round.end) {
        if (!dates->are_bands)
            filter->round = group_of(filter, date);
        const struct page *pages = filter->plan.pages + nlsar_date_page(dates, date);
        const size_t count = dates->are_bands ? 1 : (size_t)(filter->round.end - date);
        size_t wanted = 0;
        for (size_t i = 0; i < count; i++)
            wanted += !pages[i].is_skipped;
        if (!context)
            filter->rows_wanted += (double)(wanted + (wanted > 0)) * whole.height;
        else if (wanted > 0 && (run_walk(context, filter, &filter->averaging, &whole, 1) ||
                                run_walk(context, filter, &filter->filtering, pages, count)))
            return -1;
    }
    return 0;
}

static int open_references(struct series_filter *filter, struct context *context)
{
    const size_t bytes = reference_bytes(filter, filter->plan.scene->height);
    if (bytes > context->memory / KEPT_SHARE)
        return (filter->scratch.fd = file_open_scratch(SCRATCH_NAME)) < 0 ? -1 : 0;
    context->memory -= bytes;
    return (filter->references = allocate(filter->plan.scene->name, bytes, 1)) ? 0 : -1;
}

static int filter_dates(struct context *context, struct series_filter *filter,
                        const struct nlsar_analysis *analysis)
{
    const struct nlsar_dates *dates = filter->dates;
    const int group = group_of(filter, 0).end;
    const int window =
        group == dates->count ? group : MIN(2 * filter->radius + 2 - group, dates->count);
    for (int first = 0; first < dates->stack_count;
         first += filter->stacks[filter->joint_count++].count)
        filter->stacks[filter->joint_count] = nlsar_stacks_plan(analysis, first, window);
    filter->round = (struct nlsar_span){ 0, dates->are_bands ? dates->count : group };
    filter->plane_count = DIV_UP(filter->round.end, group) * dates->stack_count;
    filter->averaging.steps = filter->filtering.steps = nlsar_workers;
    filter->averaging.steps.cut = cut_for_averaging;
    filter->averaging.steps.read = read_for_averaging;
    filter->averaging.steps.enqueue = enqueue_averaging;
    filter->averaging.steps.write = keep_references;
    filter->filtering.steps.cut = cut_for_filtering;
    filter->filtering.steps.read = read_for_filtering;
    filter->filtering.steps.enqueue = enqueue_filtering;
    filter->filtering.steps.write = write_products;
    if (open_references(filter, context))
        return -1;
    plan_walks(filter, context, window);
    return run_rounds(NULL, filter) || run_rounds(context, filter) ? -1 : 0;
}

int nlsar_filter_series(struct context *context, const struct nlsar_analysis *analysis,
                        struct writer *const writers[MOST_PRODUCTS])
{
    if (!context_pool(context, &nlsar_workers.spec))
        return -1;
    struct series_filter filter = { .dates = &analysis->dates,
                                    .radius = analysis->parameters->temporal,
                                    .scratch = { .fd = -1, .name = SCRATCH_NAME },
                                    .progress = context->progress };
    struct context walks = *context; /* which cannot know how far the whole has come */
    walks.progress = NULL;
    const bool failed =
        nlsar_plan_open(&filter.plan, analysis, writers) || filter_dates(&walks, &filter, analysis);
    if (!filter.shares_buffers)
        pool_release_buffers(context->pool);
    if (filter.scratch.fd >= 0)
        close(filter.scratch.fd);
    free(filter.references);
    nlsar_plan_close(&filter.plan);
    return failed ? -1 : 0;
}
