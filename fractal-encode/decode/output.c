/* output.c: decoded tiles and frames into the rows of an image or the frames of a Y4M file. */
#include "output.h"

#include "fractal-encode/format/source_format.h"
#include "image/metadata/metadata.h"

#include <math.h>
#include <string.h>

int frac_scaled_length(int length, double scale)
{
    return (int)fmax(round(length * scale), 1);
}

static int scaled_edge(int edge, int length, double scale)
{
    return (int)(((int64_t)edge * frac_scaled_length(length, scale) + length / 2) / length);
}

struct region frac_scaled_region(const struct frac_tile *tile, double scale)
{
    const struct region region = tile->region;
    const int width = tile->layout.width, height = tile->layout.height;
    const int x = scaled_edge(region.x, width, scale), y = scaled_edge(region.y, height, scale);
    return (struct region){ x, y, scaled_edge(region.x + region.width, width, scale) - x,
                            scaled_edge(region.y + region.height, height, scale) - y };
}

struct frac_shape frac_scaled_shape(struct frac_shape shape, double scale)
{
    shape.width = frac_scaled_length(shape.width, scale);
    shape.height = frac_scaled_length(shape.height, scale);
    return shape;
}

bool frac_copy_tags(char tags[Y4M_LONGEST_LINE], struct cursor bytes)
{
    const size_t size = (size_t)(bytes.end - bytes.at);
    if (size >= Y4M_LONGEST_LINE || (size > 0 && *bytes.at != ' '))
        return false;
    *(char *)mempcpy(tags, bytes.at, size) = 0;
    return strcspn(tags, "\n") == size;
}

static int stored_video_format(struct y4m_format *format, double scale, const char *name,
                               const struct frac_header *header)
{
    const struct frac_shape frame = header->frame, zoomed = frac_scaled_shape(frame, scale);
    if (!frac_copy_tags(format->tags, cursor_on(&header->metadata)))
        return frac_damaged(name, "its tags are not valid");
    if (y4m_parse_tags(format, name) != 0)
        return -1;
    const struct frac_samples samples = frac_video_samples(format);
    if (format->width != frame.width || format->height != frame.height ||
        samples.type != header->samples.type || samples.span != header->samples.span ||
        header->samples.least != 0 || format->planes != frame.planes ||
        format->is_halved[0] != frame.shift_x || format->is_halved[1] != frame.shift_y)
        return frac_damaged(name, "its tags do not fit its frames");
    if (format->is_interlaced && zoomed.height != frame.height)
        return fail(name, "--scale would mix the fields of an interlaced video; leave it out");
    y4m_resize(format, zoomed.width, zoomed.height);
    return 0;
}

static int video_format_of_pages(struct y4m_format *format, double scale, const char *name,
                                 const struct frac_header *header)
{
    const struct page *page = &page_runs(header)->page;
    if (page_run_count(header) > 1 || page->channels != (page->is_rgb ? 3 : 1) ||
        page->type == SAMPLE_I16)
        return fail(
            name,
            "Y4M holds unsigned grey or RGB pages of one size, without alpha; choose TIFF or PNG");
    snprintf(format->tags, sizeof format->tags, " W%d H%d F25:1 Ip A0:0 C%s%s XCOLORRANGE=FULL",
             frac_scaled_length(page->width, scale), frac_scaled_length(page->height, scale),
             page->is_rgb ? "444" : "mono",
             page->type == SAMPLE_U8 ? ""
             : page->is_rgb          ? "p16"
                                     : "16");
    return y4m_parse_tags(format, name);
}

int frac_video_format(struct y4m_format *format, const struct frac_input *input, double scale)
{
    const struct frac_header *header = &input->header;
    *format = (struct y4m_format){ 0 };
    return header->source == SOURCE_Y4M
               ? stored_video_format(format, scale, input->reader.name, header)
               : video_format_of_pages(format, scale, input->reader.name, header);
}

struct reader *frac_open_metadata(struct frac_input *input, size_t memory)
{
    const struct frac_header *header = &input->header;
    const char *name = input->reader.name;
    if (header->source != SOURCE_Y4M)
        return frac_image_metadata(header, name, memory);
    const struct frac_shape frame = header->frame;
    const struct page page = { frame.width,          frame.height,      frame.planes,
                               header->samples.type, frame.planes == 3, .alpha = -1 };
    uint64_t frames, keys;
    struct frac_reader start;
    if (frac_mark(&input->reader, &start) || frac_count_pictures(input, &frames, &keys) ||
        frac_rewind(&input->reader, &start))
        return NULL;
    if (frames == 0 || frames > MOST_STACK_PAGES) {
        fail(name, "a stack holds from 1 to %d frames; choose Y4M", MOST_STACK_PAGES);
        return NULL;
    }
    return reader_without_pixels(name, FORMAT_TIFF, &page, frames, &(struct metadata){ 0 });
}

int frac_output_start(struct frac_output *output)
{
    return output->video ? y4m_write_header(output->video, &output->format) : 0;
}

static uint8_t *room_in(struct bytes *bytes, size_t size)
{
    bytes_clear(bytes);
    return bytes_extend(bytes, size);
}

/* Widens the samples, if the writer's pages ask for that. */
static int append_rows(struct frac_output *output, const struct page *page, uint8_t *samples,
                       enum sample_type type, int rows)
{
    const size_t count = (size_t)page->width * page->channels;
    if (page->type == type)
        return writer_append(output->writer, samples, rows);
    void *wide = room_in(&output->converted, row_bytes(page));
    for (int y = 0; y < rows; y++, samples += count * sample_info[type].bytes) {
        for (size_t i = 0; wide && i < count; i++) {
            if (page->type == SAMPLE_U16)
                ((uint16_t *)wide)[i] = samples[i];
            else
                ((float *)wide)[i] = (float)sample_value(samples, type, i);
        }
        if (!wide || writer_append(output->writer, wide, 1) != 0)
            return -1;
    }
    return 0;
}

/* Y4M wants a page's planes one after another, so the whole page is gathered. */
static int append_to_frame(struct frac_output *output, const uint8_t *samples, int top, int rows)
{
    const struct y4m_format *format = &output->format;
    if (top == 0 && !room_in(&output->converted, y4m_frame_bytes(format)))
        return -1;
    frac_rows_to_frame(output->converted.data, format, samples, top, rows);
    if (top + rows < format->height)
        return 0;
    return y4m_write_frame(output->video, format, &(struct y4m_frame){ "" },
                           output->converted.data);
}

int frac_output_tile(struct frac_output *output, const struct frac_tile *tile, uint8_t *samples)
{
    const struct region region = frac_scaled_region(tile, output->scale);
    const size_t pixel = pixel_bytes(&tile->layout), row = pixel * region.width;
    const int width = frac_scaled_length(tile->layout.width, output->scale);
    if ((!output->writer && !output->video) || region.width == 0 || region.height == 0)
        return 0;
    if (region.width < width) {
        if (region.x == 0 && !room_in(&output->tile_row, pixel * width * region.height))
            return -1;
        for (size_t y = 0; y < (size_t)region.height; y++)
            memcpy(output->tile_row.data + (y * width + region.x) * pixel, samples + y * row, row);
        if (region.x + region.width < width)
            return 0;
        samples = output->tile_row.data;
    }
    return output->video ? append_to_frame(output, samples, region.y, region.height)
                         : append_rows(output, &writer_pages(output->writer)[tile->page], samples,
                                       tile->layout.type, region.height);
}

int frac_output_frame(struct frac_output *output, const struct y4m_frame *frame, uint8_t *samples)
{
    const struct y4m_format *format = &output->format;
    if (!output->writer)
        return output->video ? y4m_write_frame(output->video, format, frame, samples) : 0;
    const struct page luma = y4m_plane(format, 0);
    uint8_t *pixels = room_in(&output->tile_row, row_bytes(&luma) * luma.height * format->planes);
    if (!pixels)
        return -1;
    frac_frame_to_pixels(pixels, format, samples);
    return append_rows(output, writer_pages(output->writer), pixels, luma.type, format->height);
}
