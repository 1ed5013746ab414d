/* video.c: a Y4M stream, in frames that are read, enlarged and written side by side.
 *
 * A worker's band holds its frame and the neighbours that --temporal asks for. It copies those that
 * it shares with the band before, and reads no further than it needs, so a stream is delayed by
 * just that many frames. */
#include "upscale.h"

#include "base/report.h"
#include "tiling.h"

#include <math.h>
#include <string.h>

struct video_state {
    struct context *context;
    struct y4m_reader *reader;
    struct y4m_format format; /* of the output */
    struct file *output;
    struct sr_layer layers[Y4M_MOST_PLANES];
    int temporal;
    /* The last band that was filled, and the frames from `first` to before `end` that it holds. */
    const struct band *latest;
    int64_t first, end, next; /* the last is the frame to enlarge next */
    bool has_ended, is_damaged;
    struct y4m_frame
        frames[SR_LARGEST_TEMPORAL + 1]; /* from `next` on, by their number's remainder */
};

/* Chroma follows the luma's scale, whichever way its own size was rounded. Where its samples sit on
 * the first of two luma pixels, they do so in the output too. */
static struct sr_axis plane_axis(int from, int to, struct sr_axis luma, bool is_cosited)
{
    return (struct sr_axis){ from, to, luma.step, is_cosited ? luma.offset / 2 : luma.offset };
}

static void plan_layers(struct video_state *video, const struct sr_params *params)
{
    const struct y4m_format *format = &video->reader->format;
    const struct sr_axis luma[] = { sr_axis_between(format->width, video->format.width),
                                    sr_axis_between(format->height, video->format.height) };
    size_t start = 0, result_start = 0;
    for (int i = 0; i < format->planes; i++) {
        const struct page from = y4m_plane(format, i), to = y4m_plane(&video->format, i);
        video->layers[i] = (struct sr_layer){
            .params = params,
            .from = from,
            .to = to,
            .axes = { plane_axis(from.width, to.width, luma[0], i > 0 && format->is_cosited[0]),
                      plane_axis(from.height, to.height, luma[1], i > 0 && format->is_cosited[1]) },
            .is_chroma = i > 0,
            .ceiling = (float)((1 << format->bits) - 1),
            .start = start,
            .result_start = result_start,
            .neighbours = 2 * params->temporal,
            .frame_step = y4m_frame_bytes(format) / pixel_bytes(&from)
        };
        start += (size_t)from.width * from.height;
        result_start += (size_t)to.width * to.height;
    }
}

/* Gives a worker the layers, with tiles that fit its device. Only the scratch limits them, since a
 * band holds the whole frame anyway. */
static int prepare_worker(struct sr_worker *worker, const struct video_state *video)
{
    struct band *band = &worker->band;
    struct band_budget budget = band_budget(video->context, &sr_band_filter, band->queue.device, 1);
    budget.band = SIZE_MAX;
    budget.band_multiple = 1;
    band->top = band->result_top = 0;
    band->result_height = video->format.height;
    worker->layer_count = video->format.planes;
    for (int i = 0; i < worker->layer_count; i++) {
        worker->layers[i] = video->layers[i];
        if (sr_choose_tiles(&worker->layers[i], &budget, band->queue.device, video->reader->name))
            return -1;
    }
    return 0;
}

static struct y4m_frame *frame_of(struct video_state *video, int64_t number)
{
    return &video->frames[number % (video->temporal + 1)];
}

/* Moves the window on to the next frame and its neighbours, in `band`. Damage ends the stream, and
 * fails the task only once the whole frames before it are written. */
static int fill_band(struct video_state *video, struct band *band)
{
    const size_t bytes = y4m_frame_bytes(&video->reader->format);
    const int64_t first = MAX(video->next - video->temporal, 0);
    if (band_reserve(band, (2 * video->temporal + 1) * bytes, 0, y4m_frame_bytes(&video->format)))
        return -1;
    char *samples = band->samples.host;
    if (video->latest)
        memmove(samples, (char *)video->latest->samples.host + (first - video->first) * bytes,
                (video->end - first) * bytes);
    video->latest = band;
    video->first = first;
    while (!video->has_ended && video->end <= video->next + video->temporal) {
        const int found = y4m_next_frame(video->reader, frame_of(video, video->end));
        video->is_damaged =
            found < 0 ||
            (found && y4m_read_samples(video->reader, samples + (video->end - first) * bytes));
        video->has_ended = !found || video->is_damaged;
        video->end += !video->has_ended;
    }
    return 0;
}

static int read_frame(void *state, void *worker)
{
    struct video_state *video = state;
    const struct y4m_reader *reader = video->reader;
    struct sr_worker *own = worker;
    if (fill_band(video, &own->band))
        return -1;
    if (video->next == video->end)
        return video->is_damaged ? -1 : 0;
    for (int i = 0; i < own->layer_count; i++) {
        own->layers[i].neighbours = (int)(video->end - video->first) - 1;
        own->layers[i].centre = (int)(video->next - video->first);
    }
    own->frame = *frame_of(video, video->next++);
    if (reader->file_bytes > 0)
        context_progress(video->context, (double)reader->bytes_read / (double)reader->file_bytes);
    return 1;
}

static int enlarge_frame(void *state, void *worker)
{
    const struct video_state *video = state;
    return band_process(video->context->pool, &sr_band_filter, NULL, worker,
                        (size_t)video->format.width * video->format.height);
}

static int write_frame(void *state, void *worker)
{
    const struct video_state *video = state;
    const struct sr_worker *own = worker;
    return y4m_write_frame(video->output, &video->format, &own->frame, own->band.result.host);
}

int sr_upscale_video(struct context *context, const struct sr_params *params,
                     struct y4m_reader *reader, int width, int height, struct file *output)
{
    static const struct pool_steps steps = { read_frame, enlarge_frame, write_frame };
    if (reader->format.is_interlaced)
        return fail(reader->name, "the video is interlaced, and its fields would mix; deinterlace "
                                  "it first, as with ffmpeg -vf bwdif");
    struct worker_pool *pool = context_pool(context, &sr_band_filter.spec);
    if (!pool)
        return -1;
    struct video_state video = { .context = context,
                                 .reader = reader,
                                 .format = reader->format,
                                 .output = output,
                                 .temporal = params->temporal };
    y4m_resize(&video.format, width, height);
    /* Frames are whole in memory, and have the reader's share of it too. */
    const double share = 1 - sr_band_filter.scratch_share;
    const double needed = (double)((2 * params->temporal + 1) * y4m_frame_bytes(&reader->format) +
                                   y4m_frame_bytes(&video.format)) /
                          share;
    const int workers = (int)fmin((double)context->memory / needed, pool->count);
    if (workers == 0)
        return fail(reader->name, "a frame does not fit the budget; give --memory %.0fM",
                    ceil(needed / (1 << 20)));
    plan_layers(&video, params);
    for (int i = 0; i < workers; i++)
        if (prepare_worker(pool->workers[i], &video))
            return -1;
    if (y4m_write_header(output, &video.format))
        return -1;
    return pool_run(pool, &steps, &video, workers);
}
