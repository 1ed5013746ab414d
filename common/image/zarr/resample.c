/* resample.c: one stored array from another, in bands of rows on several threads. */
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
                    size_t count)
{
    for (size_t x = 0; x < count && type == SAMPLE_U8; x++)
        sums[x] += ((const uint8_t *)row)[x];
    for (size_t x = 0; x < count && type == SAMPLE_U16; x++)
        sums[x] += ((const uint16_t *)row)[x];
    for (size_t x = 0; x < count && type != SAMPLE_U8 && type != SAMPLE_U16; x++)
        sums[x] += sample_value(row, type, x);
}

static void add(const struct resampling *job, const struct band *band, int source_top)
{
    const size_t width = job->from->shape[SERIES_X], stride = width * job->from->sample_bytes;
    for (int y = 0; y < band->rows; y++)
        for (int row = start_of(job, SERIES_Y, band->top + y);
             row < end_of(job, SERIES_Y, band->top + y); row++)
            add_row(band->sums + y * width, band->source + (row - source_top) * stride,
                    zarr_array_type(job->from), width);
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
