/* output.c: where decoded tiles and frames go: a TIFF, a PNG or a Y4M file, or nowhere. */
#include "output.h"

#include "base/version.h"
#include "colours.h"
#include "decode.h"
#include "fractal-encode/format/source_format.h"
#include "image/metadata/metadata.h"

#include <math.h>
#include <string.h>

static int scaled_length(int length, double scale)
{
    return (int)fmax(round(length * scale), 1);
}

static int scaled_edge(int edge, int length, double scale)
{
    return (int)(((int64_t)edge * scaled_length(length, scale) + length / 2) / length);
}

struct region scaled_region(const struct image_tile *tile, double scale)
{
    const struct region region = tile->region;
    const int width = tile->layout.width, height = tile->layout.height;
    const int x = scaled_edge(region.x, width, scale), y = scaled_edge(region.y, height, scale);
    return (struct region){ x, y, scaled_edge(region.x + region.width, width, scale) - x,
                            scaled_edge(region.y + region.height, height, scale) - y };
}

struct shape scaled_shape(struct shape shape, double scale)
{
    shape.width = scaled_length(shape.width, scale);
    shape.height = scaled_length(shape.height, scale);
    return shape;
}

bool copy_tags(char tags[Y4M_LONGEST_LINE], struct cursor bytes)
{
    const size_t size = (size_t)(bytes.end - bytes.at);
    if (size >= Y4M_LONGEST_LINE || (size > 0 && *bytes.at != ' '))
        return false;
    *(char *)mempcpy(tags, bytes.at, size) = 0;
    return strcspn(tags, "\n") == size;
}

static int take_video_format(struct sink *sink, const char *name, const struct contents *contents)
{
    const struct shape frame = contents->frame, zoomed = scaled_shape(frame, sink->scale);
    struct y4m_format *format = &sink->format;
    if (!copy_tags(format->tags, cursor_on(&contents->metadata)))
        return frac_damaged(name, "its tags are not valid");
    if (y4m_parse_tags(format, name) != 0)
        return -1;
    if (format->width != frame.width || format->height != frame.height || format->bits != 8 ||
        format->planes != frame.planes || format->is_halved[0] != frame.shift_x ||
        format->is_halved[1] != frame.shift_y)
        return frac_damaged(name, "its tags do not fit its frames");
    if (format->is_interlaced && zoomed.height != frame.height)
        return fail(name, "--scale would mix the fields of an interlaced video; leave it out");
    y4m_resize(format, zoomed.width, zoomed.height);
    return 0;
}

/* Pages become frames of full-range 4:4:4 or mono. */
static int make_video_format(struct sink *sink, const char *name, const struct contents *contents)
{
    const struct page *page = &page_runs(contents)->page;
    if (page_run_count(contents) > 1 || page->channels != (page->is_rgb ? 3 : 1))
        return fail(name,
                    "Y4M holds grey or RGB pages of one size, without alpha; choose TIFF or PNG");
    snprintf(sink->format.tags, sizeof sink->format.tags,
             " W%d H%d F25:1 Ip A0:0 C%s XCOLORRANGE=FULL", scaled_length(page->width, sink->scale),
             scaled_length(page->height, sink->scale), page->is_rgb ? "444" : "mono");
    return y4m_parse_tags(&sink->format, name);
}

/* Frames become pages of RGB or grey. */
static struct reader *stand_in_for_video(const char *name, struct frac_reader *reader,
                                         const struct contents *contents)
{
    const struct frac_reader start = *reader;
    const struct shape frame = contents->frame;
    const struct page page = { frame.width, frame.height,      frame.planes,
                               SAMPLE_U8,   frame.planes == 3, .alpha = -1 };
    struct metadata metadata = { 0 };
    uint64_t frames, keys;
    if (count_pictures(reader, contents, &frames, &keys) || frac_return_to(reader, &start))
        return NULL;
    if (frames == 0 || frames > MOST_STACK_PAGES) {
        fail(name, "a stack holds from 1 to %d frames; choose Y4M", MOST_STACK_PAGES);
        return NULL;
    }
    if (metadata_describe_channels(name, &metadata, &page) != 0)
        return NULL;
    return reader_stand_in(name, FORMAT_TIFF, &page, frames, &metadata);
}

static int open_writer(struct sink *sink, struct task *task)
{
    if (image_plan_make(&sink->plan, task, sink->source, NULL) != 0)
        return -1;
    for (size_t i = 0; i < reader_info(sink->source)->page_count; i++) {
        struct page *page = &sink->plan.pages[i];
        page->width = scaled_length(page->width, sink->scale);
        page->height = scaled_length(page->height, sink->scale);
        if (page->width > LONGEST_SIDE || page->height > LONGEST_SIDE)
            return fail(task->name, "--scale %g takes a page past %d a side; give a smaller one",
                        sink->scale, LONGEST_SIDE);
    }
    snprintf(sink->history, sizeof sink->history,
             "fractal-encode " CLPIX_VERSION " -d --scale %g (from a lossy code)", sink->scale);
    sink->plan.writer.history = sink->history;
    return (sink->writer = writer_open(&sink->plan.writer)) ? 0 : -1;
}

int sink_open(struct sink *sink, struct task *task, struct frac_reader *reader,
              const struct contents *contents, double scale)
{
    const bool is_video = contents->origin == ORIGIN_Y4M;
    sink->scale = scale;
    if (is_video ? take_video_format(sink, task->name, contents) != 0
                 : !(sink->source = origin_open(contents, task->name, task->context->memory / 8)))
        return -1;
    if (!task->output)
        return 0;
    if (!image_task_wants_video(task, is_video)) {
        if (is_video && !(sink->source = stand_in_for_video(task->name, reader, contents)))
            return -1;
        return open_writer(sink, task);
    }
    if ((!is_video && make_video_format(sink, task->name, contents)) ||
        !(sink->video = video_task_open_output(task)))
        return -1;
    return y4m_write_header(&sink->video->file, &sink->format);
}

static uint8_t *room_in(struct bytes *bytes, size_t size)
{
    bytes_clear(bytes);
    return bytes_extend(bytes, size);
}

/* Widens the samples, if --type asks for that. */
static int append_rows(struct sink *sink, const struct page *page, uint8_t *samples, int rows)
{
    const size_t count = (size_t)page->width * page->channels;
    if (page->type == SAMPLE_U8)
        return writer_append(sink->writer, samples, rows);
    void *wide = room_in(&sink->converted, row_bytes(page));
    for (int y = 0; y < rows; y++, samples += count) {
        for (size_t i = 0; wide && i < count; i++) {
            if (page->type == SAMPLE_U16)
                ((uint16_t *)wide)[i] = samples[i];
            else
                ((float *)wide)[i] = samples[i];
        }
        if (!wide || writer_append(sink->writer, wide, 1) != 0)
            return -1;
    }
    return 0;
}

/* Y4M wants a page's planes one after another, so the whole page is gathered. */
static int append_to_frame(struct sink *sink, const uint8_t *samples, int top, int rows)
{
    const struct y4m_format *format = &sink->format;
    if (top == 0 && !room_in(&sink->converted, y4m_frame_bytes(format)))
        return -1;
    rows_into_frame(sink->converted.data, format, samples, top, rows);
    if (top + rows < format->height)
        return 0;
    return y4m_write_frame(&sink->video->file, format, &(struct y4m_frame){ "" },
                           sink->converted.data);
}

int sink_put_tile(struct sink *sink, const struct image_tile *tile, uint8_t *samples)
{
    const struct region region = scaled_region(tile, sink->scale);
    const size_t pixel = (size_t)tile->layout.channels, row = pixel * region.width;
    const int width = scaled_length(tile->layout.width, sink->scale);
    if ((!sink->writer && !sink->video) || region.width == 0 || region.height == 0)
        return 0;
    if (region.width < width) {
        if (region.x == 0 && !room_in(&sink->band, pixel * width * region.height))
            return -1;
        for (size_t y = 0; y < (size_t)region.height; y++)
            memcpy(sink->band.data + (y * width + region.x) * pixel, samples + y * row, row);
        if (region.x + region.width < width)
            return 0;
        samples = sink->band.data;
    }
    return sink->video ? append_to_frame(sink, samples, region.y, region.height)
                       : append_rows(sink, &sink->plan.pages[tile->page], samples, region.height);
}

int sink_put_frame(struct sink *sink, const struct y4m_frame *frame, uint8_t *samples)
{
    const struct y4m_format *format = &sink->format;
    if (!sink->writer)
        return sink->video ? y4m_write_frame(&sink->video->file, format, frame, samples) : 0;
    uint8_t *pixels = room_in(&sink->band, (size_t)format->width * format->height * format->planes);
    if (!pixels)
        return -1;
    frame_into_pixels(pixels, format, samples);
    return append_rows(sink, sink->plan.pages, pixels, format->height);
}

int sink_finish(struct sink *sink)
{
    return sink->writer ? writer_finish(sink->writer) : 0;
}

void sink_close(struct sink *sink)
{
    writer_close(sink->writer);
    image_plan_free(&sink->plan);
    reader_close(sink->source);
    bytes_free(&sink->band);
    bytes_free(&sink->converted);
}
