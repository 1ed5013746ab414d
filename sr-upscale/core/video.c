/* video.c: a Y4M stream, in frames that are read, enlarged and written side by side.
 *
 * Each frame is enlarged from itself alone, by a method with no randomness, so equal frames give
 * equal results. */
#include "video.h"

#include "cli/progress.h"

#include <math.h>

struct run {
    struct upscaler *upscaler;
    struct y4m_reader *reader;
    struct y4m_format format; /* of the output */
    struct output *output;
    struct layer layers[Y4M_MOST_PLANES];
};

/* Chroma follows the luma's scale, whichever way its own size was rounded. Where its samples sit on
 * the first of two luma pixels, they do so in the output too. */
static struct axis plane_axis(int from, int to, struct axis luma, bool is_cosited)
{
    return (struct axis){ from, to, luma.step, is_cosited ? luma.offset / 2 : luma.offset };
}

static int plan_layers(struct run *run)
{
    const struct y4m_format *format = &run->reader->format;
    const struct axis luma[] = { axis_between(format->width, run->format.width),
                                 axis_between(format->height, run->format.height) };
    size_t start = 0, result_start = 0;
    for (int i = 0; i < format->planes; i++) {
        const struct page from = y4m_plane(format, i), to = y4m_plane(&run->format, i);
        run->layers[i] = (struct layer){
            .from = from,
            .to = to,
            .axes = { plane_axis(from.width, to.width, luma[0], i > 0 && format->is_cosited[0]),
                      plane_axis(from.height, to.height, luma[1], i > 0 && format->is_cosited[1]) },
            .is_chroma = i > 0,
            .ceiling = (float)((1 << format->bits) - 1),
            .start = start,
            .result_start = result_start
        };
        start += (size_t)from.width * from.height;
        result_start += (size_t)to.width * to.height;
        if (upscaler_cut(run->upscaler, &run->layers[i], false, run->reader->name))
            return -1;
    }
    return 0;
}

static int read_frame(void *context, void *worker)
{
    struct run *run = context;
    struct band *band = worker;
    const int found = y4m_next_frame(run->reader, &((struct worker *)worker)->frame);
    if (found <= 0)
        return found;
    band->top = band->result_top = 0;
    if (upscaler_reserve(band, y4m_frame_bytes(&run->reader->format), 0,
                         y4m_frame_bytes(&run->format)) ||
        y4m_read_samples(run->reader, band->samples.host))
        return -1;
    if (run->reader->file_bytes > 0)
        progress_update((double)run->reader->bytes_read / (double)run->reader->file_bytes);
    return 1;
}

static int enlarge_frame(void *context, void *worker)
{
    const struct run *run = context;
    return upscaler_enlarge(run->upscaler, worker, run->layers, run->format.planes,
                            run->format.height);
}

static int write_frame(void *context, void *worker)
{
    const struct run *run = context;
    return y4m_write_frame(&run->output->file, &run->format, &((struct worker *)worker)->frame,
                           ((struct band *)worker)->result.host);
}

int video_enlarge(struct upscaler *upscaler, struct y4m_reader *reader, int width, int height,
                  struct output *output, struct task *task)
{
    static const struct pool_steps steps = { read_frame, enlarge_frame, write_frame };
    struct run run = {
        .upscaler = upscaler, .reader = reader, .format = reader->format, .output = output
    };
    y4m_resize(&run.format, width, height);
    /* Frames are whole in memory, and have the reader's share of it too. */
    const double needed =
        (double)(y4m_frame_bytes(&reader->format) + y4m_frame_bytes(&run.format)) / 0.375;
    const int workers = (int)fmin((double)upscaler->memory / needed, upscaler->pool->count);
    if (workers == 0)
        return fail(reader->name, "a frame does not fit the budget; give --memory %.0fM",
                    ceil(needed / (1 << 20)));
    if (plan_layers(&run) || y4m_write_header(&output->file, &run.format))
        return -1;
    const int status = pool_run(upscaler->pool, &steps, &run, workers);
    task->bytes_in = reader->bytes_read;
    task->pixels = reader->frames * reader->format.width * reader->format.height;
    json_object_set_new(task->stats, "frames", json_integer((json_int_t)reader->frames));
    return status;
}
