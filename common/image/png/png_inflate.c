/* png_inflate.c: joins a PNG file's IDAT chunks into their zlib stream, and restores its rows. */
#include "png_inflate.h"

#include "base/jobs.h"
#include "base/parallel.h"
#include "base/util.h"
#include "image/deflate/inflater.h"
#include "png_chunks.h"
#include "png_filter.h"

#include <endian.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_PIECE_BYTES = 4 << 20, /* past this, fewer than UNFILTER_ROWS are taken at once */
    MOST_THREADS = 2
};

struct job {
    struct reader *reader;
    const struct png_coding *coding;
    struct inflater *inflater;
    uint64_t offset, end; /* of the chunks that are unread */
    size_t left;          /* of the current chunk's data */
    uint32_t crc;
};

static int take(struct job *job, void *to, size_t bytes)
{
    job->offset += bytes;
    return file_read_at(&job->reader->file, to, bytes, job->offset - bytes);
}

/* Once a chunk's data has all been taken. */
static int check_crc(struct job *job)
{
    uint32_t stored;
    if (take(job, &stored, sizeof stored) != 0)
        return -1;
    return be32toh(stored) == job->crc ? 0 : file_damaged(&job->reader->file, "IDAT: CRC error");
}

static ssize_t read_stream(void *context, uint8_t *to, size_t room)
{
    struct job *job = context;
    while (job->left == 0 && job->offset < job->end) {
        struct chunk_head head;
        if (take(job, &head, sizeof head) != 0)
            return -1;
        job->left = be32toh(head.length);
        job->crc = libdeflate_crc32(0, head.type, sizeof head.type);
        if (job->left == 0 && check_crc(job) != 0)
            return -1;
    }
    const size_t bytes = MIN(room, job->left);
    if (bytes == 0)
        return 0;
    if (take(job, to, bytes) != 0)
        return -1;
    job->crc = libdeflate_crc32(job->crc, to, bytes);
    job->left -= bytes;
    return job->left > 0 || check_crc(job) == 0 ? (ssize_t)bytes : -1;
}

/* Every dx-th pixel from x, in every dy-th row from y. */
struct pass {
    int x, y, dx, dy;
};

static const struct pass whole_page[] = { { 0, 0, 1, 1 }, { 0 } };
static const struct pass adam7[] = { { 0, 0, 8, 8 }, { 4, 0, 8, 8 }, { 0, 4, 4, 8 }, { 2, 0, 4, 4 },
                                     { 0, 2, 2, 4 }, { 1, 0, 2, 2 }, { 0, 1, 1, 2 }, { 0 } };

static bool is_stored_as_read(const struct png_coding *coding, const struct page *page)
{
    return !coding->is_interlaced && !coding->has_table &&
           (size_t)coding->pixel_bits == 8 * pixel_bytes(page);
}

static inline __attribute__((always_inline)) void expand_pixels(const struct png_coding *coding,
                                                                size_t pixel, const uint8_t *from,
                                                                size_t count, uint8_t *to,
                                                                size_t step)
{
    const size_t bits = coding->pixel_bits, stored = bits / 8;
    if (coding->has_table) {
        for (size_t bit = 0; bit < count * bits; bit += bits, to += step)
            memcpy(to, coding->table[from[bit / 8] >> (8 - bits - bit % 8) & ((1U << bits) - 1)],
                   pixel);
    } else if (stored == pixel) {
        for (size_t i = 0; i < count; i++)
            memcpy(to + i * step, from + i * pixel, pixel);
    } else {
        for (; count > 0; count--, from += stored, to += step)
            memset(mempcpy(to, from, stored), memcmp(from, &coding->key, stored) ? UINT8_MAX : 0,
                   pixel - stored);
    }
}

/* Puts the `count` pixels of a restored row `step` bytes apart. With a constant size, the copy of a
 * pixel is a move or two. */
static void expand_row(const struct png_coding *coding, const struct page *page,
                       const uint8_t *from, size_t count, uint8_t *to, size_t step)
{
    const size_t pixel = pixel_bytes(page);
    if (is_stored_as_read(coding, page))
        memcpy(to, from, count * pixel);
    else if (pixel == 1)
        expand_pixels(coding, 1, from, count, to, step);
    else if (pixel == 3)
        expand_pixels(coding, 3, from, count, to, step);
    else
        expand_pixels(coding, pixel, from, count, to, step);
}

/* A pass goes piece by piece. One thread can restore a piece while another inflates the next. */
struct restoring {
    const struct job *job;
    const struct pass *pass;
    size_t width, height, stored; /* in pixels, rows, and bytes of a row */
    size_t step, next_row;
    uint8_t *last_row; /* rows on their way to a temporary file follow it */
    struct piece {
        uint8_t *coded;
        size_t first, count;
    } pieces[MOST_THREADS];
};

static int inflate_piece(void *context, int worker)
{
    struct restoring *state = context;
    struct piece *piece = &state->pieces[worker];
    piece->first = state->next_row;
    piece->count = MIN(state->step, state->height - piece->first);
    state->next_row += piece->count;
    if (piece->count == 0)
        return 0;
    if (!piece->coded)
        piece->coded = allocate(state->job->reader->file.name, piece->count, 1 + state->stored);
    const size_t bytes = piece->count * (1 + state->stored);
    return piece->coded && inflater_read(state->job->inflater, piece->coded, bytes) == 0 ? 1 : -1;
}

static int restore_piece(void *context, int worker)
{
    const struct restoring *state = context;
    const struct piece *piece = &state->pieces[worker];
    const struct pass *pass = state->pass;
    const struct png_coding *coding = state->job->coding;
    struct file *file = &state->job->reader->file;
    const struct decoded_image *image = state->job->reader->state;
    const struct page *page = image->pages;
    const size_t stride = row_bytes(page), pixel = pixel_bytes(page), stored = state->stored;
    if (!png_unfilter(piece->coded, piece->count, stored, DIV_UP(coding->pixel_bits, 8),
                      state->last_row))
        return file_damaged(file, "a row has an unknown filter");
    uint8_t *const memory = image->pixels.memory;
    uint8_t *to = memory ? memory + (pass->y + piece->first * pass->dy) * stride + pass->x * pixel
                         : state->last_row + stored;
    for (size_t y = 0; y < piece->count; y++) {
        uint8_t *row = piece->coded + y * (1 + stored) + 1;
        if (BYTE_ORDER == LITTLE_ENDIAN)
            swap_byte_order(row, page->type, stored);
        expand_row(coding, page, row, state->width, to + y * pass->dy * stride, pass->dx * pixel);
    }
    return memory ? 0 : raster_put(file, &image->pixels, piece->first, piece->count, to);
}

static int restore_pass(const struct job *job, const struct pass *pass)
{
    static const struct job_steps steps = { inflate_piece, NULL, restore_piece };
    const struct decoded_image *image = job->reader->state;
    const struct page *page = image->pages;
    if (pass->x >= page->width || pass->y >= page->height)
        return 0;
    const size_t stride = row_bytes(page), width = DIV_UP(page->width - pass->x, pass->dx);
    struct restoring state = {
        .job = job,
        .pass = pass,
        .width = width,
        .height = DIV_UP(page->height - pass->y, pass->dy),
        .stored = DIV_UP(width * job->coding->pixel_bits, 8),
        .step = MIN(ROUND_UP(DIV_UP(INFLATER_PIECE_BYTES, stride), UNFILTER_ROWS),
                    DIV_UP(MOST_PIECE_BYTES, stride)),
    };
    state.last_row = allocate(job->reader->file.name, 1,
                              state.stored + (image->pixels.memory ? 0 : state.step * stride));
    const int threads = state.height > 2 * state.step ? MIN(processor_count(), MOST_THREADS) : 1;
    const int status = state.last_row ? jobs_run(&steps, &state, threads) : -1;
    for (int i = 0; i < threads; i++)
        free(state.pieces[i].coded);
    free(state.last_row);
    return status;
}

int png_inflate(struct reader *reader, const struct png_coding *coding)
{
    struct decoded_image *image = reader->state;
    const size_t stride = row_bytes(image->pages), height = image->pages->height;
    const bool fits = stride * height <= reader->memory;
    if (!fits && coding->is_interlaced)
        return file_too_large(&reader->file, "an interlaced PNG image", stride * height);
    if (raster_create(&reader->file, &image->pixels, stride, height, fits) != 0)
        return -1;
    const struct extent data = coding->data;
    struct job job = { reader, coding, .offset = data.offset, .end = data.offset + data.bytes };
    const struct inflation inflation = { .file = &reader->file,
                                         .read = read_stream,
                                         .context = &job };
    if (!(job.inflater = inflater_open(&inflation)))
        return -1;
    int status = 0;
    for (const struct pass *pass = coding->is_interlaced ? adam7 : whole_page;
         pass->dx && status == 0; pass++)
        status = restore_pass(&job, pass);
    ssize_t more = inflater_close(job.inflater, status) == 0 ? 1 : -1;
    for (uint8_t rest[1 << 12]; more > 0;) /* what follows the stream has checksums too */
        more = read_stream(&job, rest, sizeof rest);
    return (int)more;
}
