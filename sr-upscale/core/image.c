/* image.c: a file's pages, in bands that are read, enlarged and written side by side. */
#include "upscale.h"

#include "cli/progress.h"

#include <math.h>

struct run {
    struct upscaler *upscaler;
    const struct writer_plan *output;
    const struct image_info *info;
    struct writer *writer;
    struct job next;
};

static int start_page(struct run *run)
{
    const struct page *from = &run->info->pages[run->next.page],
                      *to = &run->output->pages[run->next.page];
    /* A microscope's red, green and blue are separate stains, whose detail must not mix. */
    run->next.layer = (struct layer){ .from = *from,
                                      .to = *to,
                                      .axes = { axis_between(from->width, to->width),
                                                axis_between(from->height, to->height) },
                                      .is_colour = from->is_rgb && !run->info->from_microscope,
                                      .ceiling = INFINITY };
    return upscaler_cut(run->upscaler, &run->next.layer, true, run->info->name);
}

static int next_band(void *context, void *worker)
{
    struct run *run = context;
    struct job *next = &run->next;
    if (next->page == run->info->page_count)
        return 0;
    if (next->top == 0 && start_page(run))
        return -1;
    next->rows = MIN(next->layer.tile_height, next->layer.to.height - next->top);
    ((struct worker *)worker)->job = *next;
    next->top += next->rows;
    if (next->top == next->layer.to.height) {
        next->page++;
        next->top = 0;
    }
    return 1;
}

static int enlarge_band(void *context, void *worker)
{
    const struct run *run = context;
    const struct job *job = &((struct worker *)worker)->job;
    const struct page *from = &job->layer.from;
    struct band *band = worker;
    struct reader *reader = run->output->source;
    const struct region source =
        upscaler_source(run->upscaler, &job->layer, job->top, job->top + job->rows);
    band->top = source.y;
    band->result_top = job->top;
    if (upscaler_reserve(band, source.height * row_bytes(from),
                         from->has_mask ? (size_t)source.height * source.width : 0,
                         job->rows * row_bytes(&job->layer.to)) ||
        reader_read(reader, job->page, source, band->samples.host) ||
        (from->has_mask && reader_read_mask(reader, job->page, source, band->masks.host)))
        return -1;
    return upscaler_enlarge(run->upscaler, band, &job->layer, 1, job->rows);
}

static int write_band(void *context, void *worker)
{
    const struct run *run = context;
    const struct job *job = &((struct worker *)worker)->job;
    const double of_page = (double)(job->top + job->rows) / job->layer.to.height;
    progress_update(((double)job->page + of_page) / (double)run->info->page_count);
    return writer_append(run->writer, ((struct band *)worker)->result.host, job->rows);
}

int stills_enlarge(struct upscaler *upscaler, const struct writer_plan *output)
{
    static const struct pool_steps steps = { next_band, enlarge_band, write_band };
    struct run run = { .upscaler = upscaler,
                       .output = output,
                       .info = reader_info(output->source),
                       .writer = writer_open(output) };
    const bool failed = !run.writer ||
                        pool_run(upscaler->pool, &steps, &run, upscaler->pool->count) ||
                        writer_finish(run.writer);
    writer_close(run.writer);
    return failed ? -1 : 0;
}
