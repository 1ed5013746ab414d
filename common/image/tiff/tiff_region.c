/* tiff_region.c: assembles a region from the strips or tiles that it touches. */
#include "base/parallel.h"
#include "tiff_reader.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    UNPACK_BYTES = 1 << 17,     /* rows pass through a buffer that stays in the cache */
    BYTES_PER_THREAD = 1 << 17, /* decoding less does not pay for starting a thread */
};

struct request {
    struct tiff_reader *tiff;
    const struct tiff_layout *layout;
    struct region region;
    uint8_t *samples;
    size_t stride;
    size_t first, across; /* the first chunk touched, and how many in each row of chunks */
};

/* What one chunk gives to the region. */
struct piece {
    struct region part; /* within the chunk */
    uint8_t *to;
    size_t to_stride;
};

/* Packed samples start at the high bit; whole bytes are in the host's order by now. */
static unsigned sample_at(const uint8_t *row, size_t bit, int bits)
{
    if (bits == 16)
        return ((const uint16_t *)row)[bit / 16];
    const size_t end = DIV_UP(bit + bits, 8);
    unsigned value = 0;
    for (size_t i = bit / 8; i < end; i++)
        value = value << 8 | row[i];
    return value >> (end * 8 - bit - bits) & ((1U << bits) - 1);
}

static void unpack_row(const struct tiff_layout *layout, const uint8_t *row, size_t bit,
                       size_t count, uint8_t *to)
{
    const int bits = layout->bits;
    const size_t step = layout->planes;
    if (layout->is_index_mask) {
        for (size_t i = 0; i < count; i++)
            to[i] = sample_at(row, bit + i * bits, bits) == layout->gap_index ? 0 : UINT8_MAX;
    } else if (layout->palette) {
        for (size_t i = 0; i < count; i++)
            memcpy(to + 3 * i, layout->palette[sample_at(row, bit + i * bits, bits)], 3);
    } else if (bits % 8 == 0) {
        copy_channel(to, step, row, 1, layout->page.type, count);
    } else if (bits < 8) {
        const unsigned scale = sample_scale(layout);
        for (size_t i = 0; i < count; i++)
            to[i * step] = sample_at(row, bit + i * bits, bits) * scale;
    } else {
        for (size_t i = 0; i < count; i++)
            ((uint16_t *)to)[i * step] = sample_at(row, bit + i * bits, bits);
    }
}

static int copy_piece(const struct request *request, const struct raster *raster,
                      const struct piece *piece)
{
    const struct tiff_layout *layout = request->layout;
    struct file *file = &request->tiff->reader->file;
    const bool must_swap = layout->is_direct && request->tiff->is_swapped && layout->bits > 8;
    const size_t count = (size_t)piece->part.width * layout->samples, height = piece->part.height;
    const size_t bit = (size_t)piece->part.x * layout->samples * layout->bits;
    struct byte_window window = { bit / 8, piece->part.y, DIV_UP(bit % 8 + count * layout->bits, 8),
                                  height };
    const bool must_unpack = layout->bits % 8 != 0 || layout->palette || layout->planes > 1;
    if (!must_unpack && !must_swap)
        return raster_get(file, raster, window, piece->to, piece->to_stride);

    const size_t rows_at_once = MIN(DIV_UP(UNPACK_BYTES, window.bytes), height);
    uint8_t *buffer = must_unpack ? allocate(file->name, rows_at_once, window.bytes) : NULL;
    const size_t stride = must_unpack ? window.bytes : piece->to_stride;
    int status = must_unpack && !buffer ? -1 : 0;
    for (size_t first = 0; first < height && status == 0; first += rows_at_once) {
        uint8_t *to = piece->to + first * piece->to_stride, *rows = must_unpack ? buffer : to;
        window.y = piece->part.y + first;
        window.rows = MIN(rows_at_once, height - first);
        status = raster_get(file, raster, window, rows, stride);
        for (size_t y = 0; y < window.rows; y++) {
            if (must_swap)
                swap_stored_samples(layout, rows + y * stride, window.bytes);
            if (must_unpack)
                unpack_row(layout, rows + y * stride, bit % 8, count, to + y * piece->to_stride);
        }
    }
    free(buffer);
    return status;
}

union sample {
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    float f32;
    double f64;
};

static union sample nodata_sample(const struct page *page)
{
    const struct sample_info *info = &sample_info[page->type];
    const double value = page->has_nodata ? page->nodata : 0;
    union sample sample = { .f64 = 0 };
    if (page->type == SAMPLE_F64) {
        sample.f64 = value;
    } else if (page->type == SAMPLE_F32 || page->type == SAMPLE_CF32) {
        sample.f32 = (float)value;
    } else if (page->type == SAMPLE_F16) { /* a search, which ends on a NaN if nothing is equal */
        while (sample.u16 < UINT16_MAX && sample_value(&sample, SAMPLE_F16, 0) != value)
            sample.u16++;
    } else if (value >= info->lowest && value <= info->highest) {
        const size_t bytes = info->bytes >> info->is_complex;
        if (bytes == 1)
            sample.u8 = (int64_t)value;
        else if (bytes == 2)
            sample.u16 = (int64_t)value;
        else
            sample.u32 = (int64_t)value;
    }
    return sample;
}

/* GDAL leaves out chunks that hold no data. */
static void fill_piece(const struct tiff_layout *layout, const struct piece *piece)
{
    const union sample nodata = nodata_sample(&layout->page);
    const size_t count = (size_t)piece->part.width * layout->page.channels / layout->planes;
    for (int y = 0; y < piece->part.height; y++) {
        uint8_t *to = piece->to + y * piece->to_stride;
        if (layout->palette && !layout->is_index_mask)
            for (size_t i = 0; i < count; i++)
                to[i] = layout->palette[layout->gap_index][i % 3];
        else
            copy_channel(to, layout->planes, &nodata, 0, layout->page.type, count);
    }
}

static int read_chunk(const struct request *request, size_t index)
{
    const struct tiff_layout *layout = request->layout;
    const struct region chunk = chunk_region(layout, index), region = request->region;
    const int x = MAX(chunk.x, region.x), y = MAX(chunk.y, region.y);
    const size_t plane = index / chunks_in_plane(layout);
    const struct piece piece = {
        .part = { x - chunk.x, y - chunk.y, MIN(chunk.x + chunk.width, region.x + region.width) - x,
                  MIN(chunk.y + chunk.height, region.y + region.height) - y },
        .to = request->samples + (y - region.y) * request->stride +
              (x - region.x) * pixel_bytes(&layout->page) +
              plane * sample_info[layout->page.type].bytes,
        .to_stride = request->stride,
    };
    if (layout->offsets && layout->offsets[index] == 0) {
        fill_piece(layout, &piece);
        return 0;
    }
    if (layout->is_direct) {
        const struct raster raster = { .fd = request->tiff->reader->file.fd,
                                       .offset = direct_offset(layout, index),
                                       .stride = chunk_stride(layout) };
        return copy_piece(request, &raster, &piece);
    }
    const struct raster *raster = tiff_decode(request->tiff, layout, index);
    if (!raster)
        return -1;
    const int status = copy_piece(request, raster, &piece);
    chunk_cache_release(request->tiff->cache, raster);
    return status;
}

/* One thread takes every plane of a place, since their samples share cache lines. */
static int read_place(void *context, size_t i)
{
    const struct request *request = context;
    const struct tiff_layout *layout = request->layout;
    const size_t index =
        request->first + i / request->across * chunks_across(layout) + i % request->across;
    for (int plane = 0; plane < layout->planes; plane++)
        if (read_chunk(request, index + plane * chunks_in_plane(layout)) != 0)
            return -1;
    return 0;
}

static int read_region(struct tiff_reader *tiff, const struct tiff_layout *layout,
                       struct region region, void *samples)
{
    if (region.width == 0 || region.height == 0)
        return 0;
    const size_t left = region.x / layout->chunk_width, top = region.y / layout->chunk_height;
    const size_t down = DIV_UP(region.y + region.height, layout->chunk_height) - top;
    struct request request = {
        .tiff = tiff,
        .layout = layout,
        .region = region,
        .samples = samples,
        .stride = region.width * pixel_bytes(&layout->page),
        .first = top * chunks_across(layout) + left,
        .across = DIV_UP(region.x + region.width, layout->chunk_width) - left,
    };
    const size_t worthwhile = request.stride * region.height / BYTES_PER_THREAD;
    const int threads =
        layout->is_direct || worthwhile < 2 ? 1 : (int)MIN(worthwhile, (size_t)processor_count());
    return parallel_for(request.across * down, threads, read_place, &request);
}

int tiff_read_samples(struct reader *reader, size_t page, struct region region, void *samples)
{
    struct tiff_reader *tiff = reader->state;
    return read_region(tiff, &tiff->layouts[page], region, samples);
}

int tiff_read_mask(struct reader *reader, size_t page, struct region region, uint8_t *mask)
{
    struct tiff_reader *tiff = reader->state;
    const struct tiff_layout *layout = tiff->layouts[page].mask;
    if (read_region(tiff, layout, region, mask) != 0)
        return -1;
    if (!layout->is_index_mask || !layout->mask)
        return 0;
    const size_t count = (size_t)region.width * region.height;
    uint8_t *second = allocate(tiff->reader->file.name, count + 1, 1);
    const int status = second ? read_region(tiff, layout->mask, region, second) : -1;
    for (size_t i = 0; i < count && status == 0; i++)
        mask[i] &= second[i];
    free(second);
    return status;
}
