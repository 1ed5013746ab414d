/* lookahead.c: reads a video's frames for each job, and decides which are key frames. */
#include "lookahead.h"

#include "base/report.h"
#include "base/util.h"

#include <limits.h>
#include <math.h>
#include <string.h>

int frac_lookahead_open(struct frac_lookahead *lookahead)
{
    pthread_mutex_init(&lookahead->lock, NULL);
    pthread_cond_init(&lookahead->has_read, NULL);
    return frac_frames_reserve(&lookahead->ahead, lookahead->video->name,
                               y4m_frame_bytes(&lookahead->video->format), lookahead->tail);
}

void frac_lookahead_close(struct frac_lookahead *lookahead)
{
    pthread_mutex_destroy(&lookahead->lock);
    pthread_cond_destroy(&lookahead->has_read);
    frac_frames_free(&lookahead->ahead);
    bytes_free(&lookahead->thumbnails[0]);
    bytes_free(&lookahead->thumbnails[1]);
}

enum { BLOCK = 16, BLOCK_ROWS = 4 }; /* a thumbnail's sample is the mean of some rows of a block */

/* Loops of a fixed length over one type are those that the compiler makes vectors of. */
static int sum_of_row(const uint8_t *samples, size_t at, int bits)
{
    int sum = 0;
    if (bits > 8)
        for (int i = 0; i < BLOCK; i++)
            sum += ((const uint16_t *)samples + at)[i];
    else
        for (int i = 0; i < BLOCK; i++)
            sum += (samples + at)[i];
    return sum;
}

static void make_thumbnail(uint8_t *thumbnail, const uint8_t *samples, int width, int height,
                           int bits)
{
    for (int y = 0; y + BLOCK <= height; y += BLOCK) {
        for (int x = 0; x + BLOCK <= width; x += BLOCK) {
            int sum = 0;
            for (int row = 0; row < BLOCK; row += BLOCK / BLOCK_ROWS)
                sum += sum_of_row(samples, (size_t)(y + row) * width + x, bits);
            *thumbnail++ = (uint8_t)(sum / (BLOCK * BLOCK_ROWS) >> (bits - 8));
        }
    }
}

/* Returns 1 for a key frame, 0 for another, or -1. A scene cut is a change that is large beside the
 * frame's own contrast, and beside the change before it. Pans and noise change steadily.
 */
static int is_key_frame(struct frac_lookahead *lookahead, const uint8_t *samples, bool is_due)
{
    const int width = lookahead->video->format.width, height = lookahead->video->format.height;
    const size_t count = (size_t)(width / BLOCK) * (height / BLOCK);
    struct bytes next = lookahead->thumbnails[1];
    bytes_clear(&next);
    uint8_t *now = bytes_extend(&next, count);
    lookahead->thumbnails[1] = lookahead->thumbnails[0];
    lookahead->thumbnails[0] = next;
    if (!now)
        return -1;
    make_thumbnail(now, samples, width, height, lookahead->video->format.bits);
    const double change_before = lookahead->change;
    lookahead->change = -1;
    if (is_due || count == 0)
        return is_due;
    const uint8_t *before = lookahead->thumbnails[1].data;
    int64_t change = 0, contrast = 0;
    for (size_t i = 0; i < count; i++) {
        change += abs(now[i] - before[i]);
        contrast += abs(now[i] - now[i - (i > 0)]);
    }
    lookahead->change = (double)change / (double)count;
    const bool is_sudden =
        change_before >= 0 ? lookahead->change > 2.5 * change_before : change > 2 * contrast;
    return is_sudden && change > contrast && lookahead->change > 8;
}

static void add_moments(uint64_t moments[2], const uint8_t *row, int width, int bits)
{
    uint64_t sum = 0, squares = 0;
    int x = 0;
    for (; bits <= 8 && x + 2 * BLOCK <= width; x += 2 * BLOCK) {
        int run_sum = 0, run_squares = 0;
        for (int i = 0; i < 2 * BLOCK; i++) {
            const short sample = (row + x)[i];
            run_sum += sample;
            run_squares += sample * sample;
        }
        sum += (uint64_t)run_sum;
        squares += (uint64_t)run_squares;
    }
    for (; x < width; x++) {
        const uint32_t sample = bits > 8 ? ((const uint16_t *)row)[x] : row[x];
        sum += sample;
        squares += (uint64_t)(sample * sample);
    }
    moments[0] += sum;
    moments[1] += squares;
}

static struct frac_tones measure_tones(const struct y4m_format *format, const uint8_t *samples)
{
    enum { ROW_STEP = 7 };
    struct frac_tones tones = { 0 };
    for (int i = 0; i < format->planes; i++) {
        const int width = DIV_UP(format->width, 1 + (i && format->is_halved[0]));
        const int height = DIV_UP(format->height, 1 + (i && format->is_halved[1]));
        const size_t pitch = (size_t)width * (format->bits > 8 ? 2 : 1);
        const int rows = DIV_UP(height, ROW_STEP);
        const double count = (double)width * rows, range = 1 << format->bits;
        uint64_t moments[2] = { 0 };
        for (int y = 0; y < height; y += ROW_STEP)
            add_moments(moments, samples + y * pitch, width, format->bits);
        const double mean = (double)moments[0] / count;
        tones.mean[i] = mean / range;
        tones.deviation[i] = sqrt(fmax((double)moments[1] / count - mean * mean, 0)) / range;
        samples += height * pitch;
    }
    return tones;
}

/* Motion changes a frame's tones too, but only a fade changes most of its parts alike. Then the
 * change of tones brings far more of the thumbnail's samples nearer than it takes away. */
static bool is_fading(const struct frac_lookahead *lookahead, const struct frac_frame *frame)
{
    const struct bytes *now = &lookahead->thumbnails[0], *before = &lookahead->thumbnails[1];
    const double ratio = (frame->tones.deviation[0] + 1e-4) / (frame->before.deviation[0] + 1e-4);
    const double offset = 256 * (frame->tones.mean[0] - ratio * frame->before.mean[0]);
    int64_t votes = 0;
    for (size_t i = 0; i < MIN(now->size, before->size); i++) {
        const double change = (ratio - 1) * before->data[i] + offset;
        const int seen = now->data[i] - before->data[i];
        votes += fabs(change) < 0.2 ? 0 : change * seen > 0 ? 1 : change * seen < 0 ? -1 : 0;
    }
    return 3 * votes > (int64_t)now->size;
}

/* The code has room only for the stated depth, so it would clip larger samples. */
static int check_depth(const struct y4m_reader *video, const uint8_t *samples)
{
    const int bits = video->format.bits;
    const size_t count = bits % 8 ? y4m_frame_bytes(&video->format) / 2 : 0;
    uint16_t used = 0;
    for (size_t i = 0; i < count; i++)
        used |= ((const uint16_t *)samples)[i];
    if (used >> bits)
        return fail(video->name,
                    "frame %llu has samples of more than the %d bits that the header states; "
                    "correct the header's C tag",
                    (unsigned long long)video->frames, bits);
    return 0;
}

/* Returns as y4m_next_frame() does. The paper's coder is given key frames at cuts too. */
static int read_frame(struct frac_lookahead *lookahead, struct frac_frame *frame)
{
    struct y4m_reader *video = lookahead->video;
    const bool is_due = video->frames % (uint64_t)lookahead->keyint == 0;
    const int found = y4m_next_frame(video, &frame->line);
    if (found <= 0)
        return found;
    if (y4m_read_samples(video, frame->samples) || check_depth(video, frame->samples))
        return -1;
    const int is_key = is_key_frame(lookahead, frame->samples, is_due);
    frame->before = lookahead->tones;
    frame->tones = lookahead->tones = measure_tones(&video->format, frame->samples);
    frame->is_key = is_key > 0;
    frame->is_fading = is_key == 0 && is_fading(lookahead, frame);
    return is_key < 0 ? -1 : 1;
}

/* Appends the frames of `from` from index `first` on, and takes them out of it. */
static void move_frames(struct frac_frame_buffer *to, struct frac_frame_buffer *from, int first)
{
    if (from->count <= first)
        return;
    memcpy(frame_at(to, to->count), frame_at(from, first),
           (size_t)(from->count - first) * from->pitch);
    to->count += from->count - first;
    from->count = first;
}

/* The lock is held, but not while reading. */
static void fill_further(struct frac_lookahead *lookahead)
{
    struct frac_frame_buffer *frames = lookahead->filling;
    lookahead->is_reading = true;
    pthread_mutex_unlock(&lookahead->lock);
    const int found = read_frame(lookahead, frame_at(frames, frames->count));
    pthread_mutex_lock(&lookahead->lock);
    lookahead->is_reading = false;
    frames->count += found > 0;
    lookahead->has_ended = found <= 0;
    lookahead->failed = found < 0 ? frames : NULL;
    if (lookahead->has_ended || frames->count == lookahead->wanted + lookahead->tail)
        lookahead->filling = NULL;
    if (!lookahead->has_ended && !lookahead->filling)
        move_frames(&lookahead->ahead, frames, lookahead->wanted);
    pthread_cond_broadcast(&lookahead->has_read);
}

/* The lock is held. */
static void fill_past(struct frac_lookahead *lookahead, const struct frac_frame_buffer *frames,
                      int index)
{
    while (frames && lookahead->filling == frames && (lookahead->tail || frames->count <= index)) {
        if (lookahead->is_reading)
            pthread_cond_wait(&lookahead->has_read, &lookahead->lock);
        else
            fill_further(lookahead);
    }
}

int frac_lookahead_await(struct frac_lookahead *lookahead, const struct frac_frame_buffer *frames,
                         int index)
{
    pthread_mutex_lock(&lookahead->lock);
    fill_past(lookahead, frames, index);
    const int found = lookahead->failed == frames ? -1 : index < frames->count;
    pthread_mutex_unlock(&lookahead->lock);
    return found;
}

static int start_filling(struct frac_lookahead *lookahead, struct frac_frame_buffer *frames)
{
    if (frac_frames_reserve(frames, lookahead->video->name,
                            y4m_frame_bytes(&lookahead->video->format),
                            lookahead->job_frames + lookahead->tail) != 0)
        return -1;
    move_frames(frames, &lookahead->ahead, 0);
    frames->first = lookahead->video->frames - (uint64_t)frames->count;
    lookahead->wanted = MIN(lookahead->job_frames,
                            lookahead->keyint - (int)(frames->first % (uint64_t)lookahead->keyint));
    lookahead->filling = frames;
    return 1;
}

int frac_lookahead_start(struct frac_lookahead *lookahead, struct frac_frame_buffer *frames)
{
    pthread_mutex_lock(&lookahead->lock);
    fill_past(lookahead, lookahead->filling, INT_MAX);
    const int status = lookahead->has_ended ? 0 : start_filling(lookahead, frames);
    pthread_mutex_unlock(&lookahead->lock);
    return status > 0 ? frac_lookahead_await(lookahead, frames, 0) : status;
}
