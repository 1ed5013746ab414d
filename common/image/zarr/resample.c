/* resample.c: one stored array from another, or from its rows as they come, on several threads. */
#include "resample.h"

#include "base/jobs.h"
#include "base/parallel.h"
#include "base/util.h"
#include "chunk_writer.h"
#include "planes.h"

#include <math.h>
#include <string.h>

enum { BAND_BYTES = 1 << 20 };

struct band {
    struct page page;
    int top, rows;
    uint8_t *source, *result;
    double *sums; /* of the source's columns, for each row of the result */
};

struct resampling {
    const struct zarr_array *from, *to;
    const double *step;
    bool picks;
    struct zarr_planes *planes;
    struct zarr_chunk_writer *writer;
    int band_rows;
    size_t next_band;
    struct band bands[JOBS_MOST_WORKERS];
};

/* Where the source's samples for place i start, and where they end. */
static int start_of(const struct resampling *job, enum series_axis axis, int i)
{
    return (int)fmin((i + 0.5 * job->picks) * job->step[axis], job->from->shape[axis] - 1);
}

static int end_of(const struct resampling *job, enum series_axis axis, int i)
{
    return job->picks ? start_of(job, axis, i) + 1
                      : (int)fmin((i + 1) * job->step[axis], job->from->shape[axis]);
}

static int next_band(void *context, int worker)
{
    struct resampling *job = context;
    struct band *band = &job->bands[worker];
    const int *shape = job->to->shape;
    const size_t down = DIV_UP(shape[SERIES_Y], job->band_rows), plane = job->next_band / down;
    band->top = (int)(job->next_band++ % down) * job->band_rows;
    band->rows = MIN(job->band_rows, shape[SERIES_Y] - band->top);
    band->page = zarr_plane_at(job->to, plane);
    return band->page.t < shape[SERIES_T];
}

static void pick(const struct resampling *job, const struct band *band, int source_top)
{
    const size_t size = job->to->sample_bytes;
    uint8_t *to = band->result;
    for (int y = 0; y < band->rows; y++) {
        const size_t row = start_of(job, SERIES_Y, band->top + y) - source_top;
        const uint8_t *from = band->source + row * job->from->shape[SERIES_X] * size;
        for (int x = 0; x < job->to->shape[SERIES_X]; x++, to += size)
            memcpy(to, from + start_of(job, SERIES_X, x) * size, size);
    }
}

static void add_row(double *restrict sums, const void *restrict row, enum sample_type type,
                    size_t count, size_t step)
{
    for (size_t x = 0; x < count && type == SAMPLE_U8; x++)
        sums[x] += ((const uint8_t *)row)[x * step];
    for (size_t x = 0; x < count && type == SAMPLE_U16; x++)
        sums[x] += ((const uint16_t *)row)[x * step];
    for (size_t x = 0; x < count && type != SAMPLE_U8 && type != SAMPLE_U16; x++)
        sums[x] += sample_value(row, type, x * step);
}

static void add(const struct resampling *job, const struct band *band, int source_top)
{
    const size_t width = job->from->shape[SERIES_X], stride = width * job->from->sample_bytes;
    for (int y = 0; y < band->rows; y++)
        for (int row = start_of(job, SERIES_Y, band->top + y);
             row < end_of(job, SERIES_Y, band->top + y); row++)
            add_row(band->sums + y * width, band->source + (row - source_top) * stride,
                    zarr_array_type(job->from), width, 1);
}

/* Halves go to the even integer, which keeps the image's mean. */
static inline void put_sample(const struct zarr_array *array, void *samples, size_t i, double value)
{
    const double rounder = 0x1.8p52;
    if (array->kind == 'f')
        zarr_put_real((char *)samples + i * array->sample_bytes, array->sample_bytes, value);
    else if (array->sample_bytes == 1)
        ((uint8_t *)samples)[i] = (uint8_t)(int64_t)(value + rounder - rounder);
    else if (array->sample_bytes == 2)
        ((uint16_t *)samples)[i] = (uint16_t)(int64_t)(value + rounder - rounder);
    else
        ((uint32_t *)samples)[i] = (uint32_t)(int64_t)(value + rounder - rounder);
}

static void divide(const struct resampling *job, const struct band *band, int planes)
{
    const size_t width = job->from->shape[SERIES_X], side = (size_t)job->step[SERIES_X];
    const size_t count = job->to->shape[SERIES_X];
    for (int y = 0; y < band->rows; y++) {
        const double *sums = band->sums + y * width;
        const double rows = (double)planes * (end_of(job, SERIES_Y, band->top + y) -
                                              start_of(job, SERIES_Y, band->top + y));
        for (size_t x = 0; x < count; x++) {
            const int columns = (int)MIN(side, width - x * side);
            double sum = 0;
            for (int k = 0; k < columns; k++)
                sum += sums[x * side + k];
            put_sample(job->to, band->result, y * count + x, sum / (rows * columns));
        }
    }
}

static int make_band(void *context, int worker)
{
    const struct resampling *job = context;
    const struct band *band = &job->bands[worker];
    const struct page *page = &band->page;
    const int top = start_of(job, SERIES_Y, band->top), width = job->from->shape[SERIES_X];
    const struct region region = { 0, top, width,
                                   end_of(job, SERIES_Y, band->top + band->rows - 1) - top };
    if (!job->picks)
        memset(band->sums, 0, sizeof *band->sums * width * band->rows);
    int planes = 0;
    struct page at = { 0 };
    for (at.t = start_of(job, SERIES_T, page->t); at.t < end_of(job, SERIES_T, page->t); at.t++)
        for (at.c = start_of(job, SERIES_C, page->c); at.c < end_of(job, SERIES_C, page->c); at.c++)
            for (at.z = start_of(job, SERIES_Z, page->z); at.z < end_of(job, SERIES_Z, page->z);
                 at.z++, planes++) {
                if (zarr_planes_read(job->planes, &at, region, band->source) != 0)
                    return -1;
                (job->picks ? pick : add)(job, band, top);
            }
    if (!job->picks)
        divide(job, band, planes);
    return 0;
}

static int put_band(void *context, int worker)
{
    const struct resampling *job = context;
    const struct band *band = &job->bands[worker];
    return zarr_chunk_writer_put(job->writer, &band->page, band->top, band->rows, band->result, 1);
}

int zarr_resample(const struct zarr_stored_array *from, const struct zarr_stored_array *to,
                  const double step[SERIES_AXES], bool picks, size_t memory)
{
    static const struct job_steps steps = { next_band, make_band, put_band };
    struct resampling job = {
        .from = &from->array, .to = &to->array, .step = step, .picks = picks
    };
    const char *name = to->store->owner->name;
    const size_t size = job.to->sample_bytes, width = job.from->shape[SERIES_X];
    const size_t source_rows = (size_t)ceil(step[SERIES_Y]);
    const size_t row_bytes =
        width * (sizeof(double) + size * source_rows) + job.to->shape[SERIES_X] * size;
    const size_t rows = MIN(DIV_UP(BAND_BYTES, row_bytes), (size_t)job.to->shape[SERIES_Y]);
    const int workers = (int)MAX(
        MIN(memory / 8 / (rows * row_bytes), (size_t)MIN(processor_count(), JOBS_MOST_WORKERS)), 1);
    job.band_rows = (int)rows;
    job.planes = zarr_planes_open(from->store, from->folder, job.from, memory / ZARR_SOURCE_SHARE);
    job.writer =
        job.planes ? zarr_chunk_writer_open(to->store, to->folder, job.to, memory / 4) : NULL;
    int status = job.writer ? 0 : -1;
    for (struct band *band = job.bands; band < job.bands + workers && status == 0; band++)
        if (!(band->source = allocate(name, rows * source_rows + 1, width * size)) ||
            !(band->result = allocate(name, rows, job.to->shape[SERIES_X] * size)) ||
            !(band->sums = allocate(name, rows, width * sizeof *band->sums)))
            status = -1;
    status = zarr_chunk_writer_close(job.writer, status ? -1 : jobs_run(&steps, &job, workers));
    for (struct band *band = job.bands; band < job.bands + workers; band++) {
        free(band->source);
        free(band->result);
        free(band->sums);
    }
    zarr_planes_close(job.planes);
    return status;
}

enum {
    TASK_ROWS = 32,          /* of the result, that a thread takes at a time */
    THREAD_SAMPLES = 1 << 19 /* of the source, that are worth starting a thread for */
};

struct zarr_reducer {
    struct resampling job;
    const char *name;
    int channels, piece_rows;
    double
        *carried; /* for each channel, the sums of the row that still lacks some of the source's */
    uint8_t *result;
    struct zarr_reducer *next;
};

/* Rows of the source, and those of the result that they complete. */
struct piece {
    const struct zarr_reducer *reducer;
    const uint8_t *samples;
    size_t step;
    int top, bottom, first, end;
    double *carried;
};

/* Adds the piece's share of the result's row y. */
static void add_share(const struct piece *piece, int y, double *sums)
{
    const struct resampling *job = &piece->reducer->job;
    const size_t width = job->from->shape[SERIES_X];
    const size_t stride = width * job->from->sample_bytes * piece->step;
    const int end = MIN(end_of(job, SERIES_Y, y), piece->bottom);
    for (int row = MAX(start_of(job, SERIES_Y, y), piece->top); row < end; row++)
        add_row(sums, piece->samples + (row - piece->top) * stride, zarr_array_type(job->from),
                width, piece->step);
}

static int reduce_rows(void *data, size_t task)
{
    const struct piece *piece = data;
    const struct resampling *job = &piece->reducer->job;
    const size_t bytes = sizeof(double) * job->from->shape[SERIES_X];
    struct band row = { .rows = 1, .sums = allocate(piece->reducer->name, bytes, 1) };
    if (!row.sums)
        return -1;
    const int first = piece->first + (int)task * TASK_ROWS;
    for (row.top = first; row.top < MIN(first + TASK_ROWS, piece->end); row.top++) {
        if (row.top == piece->first)
            memcpy(row.sums, piece->carried, bytes);
        else
            memset(row.sums, 0, bytes);
        add_share(piece, row.top, row.sums);
        row.result = piece->reducer->result +
                     job->to->sample_bytes * job->to->shape[SERIES_X] * (row.top - piece->first);
        divide(job, &row, 1);
    }
    free(row.sums);
    return 0;
}

/* Leaves the rows that the piece completes in the reducer's result, and writes them. */
static int reduce_piece(struct piece *piece, const struct page *page)
{
    const struct zarr_reducer *reducer = piece->reducer;
    const struct resampling *job = &reducer->job;
    const int side = (int)job->step[SERIES_Y], height = job->to->shape[SERIES_Y];
    const size_t width = job->from->shape[SERIES_X];
    piece->carried = reducer->carried + page->c % reducer->channels * width;
    piece->first = MIN(piece->top / side, height);
    piece->end =
        piece->bottom == job->from->shape[SERIES_Y] ? height : MIN(piece->bottom / side, height);
    const int rows = piece->end - piece->first;
    const size_t worth = 1 + width * (piece->bottom - piece->top) / THREAD_SAMPLES;
    if (parallel_for(DIV_UP(rows, TASK_ROWS), (int)MIN(worth, (size_t)processor_count()),
                     reduce_rows, piece) != 0)
        return -1;
    if (rows > 0)
        memset(piece->carried, 0, sizeof(double) * width);
    if (piece->end < height)
        add_share(piece, piece->end, piece->carried);
    return zarr_chunk_writer_put(job->writer, page, piece->first, rows, reducer->result, 1);
}

int zarr_reducer_put(struct zarr_reducer *reducer, const struct page *page, int top, int rows,
                     const void *samples, size_t step)
{
    const struct zarr_array *from = reducer->job.from;
    const size_t stride = from->sample_bytes * from->shape[SERIES_X] * step;
    for (int done = 0; done < rows; done += reducer->piece_rows) {
        struct piece piece = { reducer, (const uint8_t *)samples + done * stride, step, top + done,
                               .bottom = top + MIN(done + reducer->piece_rows, rows) };
        if (reduce_piece(&piece, page) != 0 ||
            (reducer->next && zarr_reducer_put(reducer->next, page, piece.first,
                                               piece.end - piece.first, reducer->result, 1) != 0))
            return -1;
    }
    return 0;
}

struct zarr_reducer *zarr_reducer_open(const struct zarr_array *from,
                                       const struct zarr_stored_array *to,
                                       const double step[SERIES_AXES], int channels, size_t memory,
                                       struct zarr_reducer *next)
{
    const char *name = to->store->owner->name;
    struct zarr_reducer *reducer = allocate(name, 1, sizeof *reducer);
    if (!reducer) {
        zarr_reducer_close(next, -1);
        return NULL;
    }
    const size_t row = to->array.sample_bytes * to->array.shape[SERIES_X];
    const size_t rows = MIN(DIV_UP(memory / 8, row), (size_t)to->array.shape[SERIES_Y]);
    *reducer = (struct zarr_reducer){
        .job = { .from = from,
                 .to = &to->array,
                 .step = step,
                 .writer = zarr_chunk_writer_open(to->store, to->folder, &to->array, memory) },
        .name = name,
        .channels = channels,
        .piece_rows = (int)rows * (int)step[SERIES_Y],
        .carried = allocate(name, (size_t)channels * from->shape[SERIES_X], sizeof(double)),
        .result = allocate(name, rows + 2, row),
        .next = next
    };
    if (reducer->job.writer && reducer->carried && reducer->result)
        return reducer;
    zarr_reducer_close(reducer, -1);
    return NULL;
}

int zarr_reducer_close(struct zarr_reducer *reducer, int status)
{
    for (struct zarr_reducer *next; reducer; reducer = next) {
        next = reducer->next;
        status = zarr_chunk_writer_close(reducer->job.writer, status);
        free(reducer->carried);
        free(reducer->result);
        free(reducer);
    }
    return status;
}
