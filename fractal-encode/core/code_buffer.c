/* code_buffer.c: a picture's code where both the host and a device can reach it. */
#include "code_buffer.h"

static size_t cell_bytes(struct shape shape)
{
    return (size_t)picture_samples(shape) / (CELL * CELL) * sizeof(struct cell);
}

static size_t unit_count(struct shape shape)
{
    return (size_t)picture_samples(shape) / (UNIT * UNIT);
}

int sheet_shape(struct queue *queue, struct sheet *sheet, struct shape shape)
{
    if (buffer_reserve_shared(queue, &sheet->cells, cell_bytes(shape)) ||
        buffer_reserve_shared(queue, &sheet->coded, unit_count(shape)) ||
        buffer_reserve_shared(queue, &sheet->levels,
                              unit_count(shape) * sizeof(int16_t[UNIT][UNIT])))
        return -1;
    sheet->code.shape = shape;
    sheet->code.cells = sheet->cells.host;
    sheet->code.coded = sheet->coded.host;
    sheet->code.levels = sheet->levels.host;
    return 0;
}

int sheet_move(struct queue *queue, const struct sheet *sheet,
               int (*transfer)(struct queue *, const struct buffer *, size_t))
{
    const struct shape shape = sheet->code.shape;
    const size_t units = sheet->code.head.steps.residual ? unit_count(shape) : 0;
    const bool failed = transfer(queue, &sheet->cells, cell_bytes(shape)) ||
                        transfer(queue, &sheet->coded, units) ||
                        transfer(queue, &sheet->levels, units * sizeof(int16_t[UNIT][UNIT]));
    return failed ? -1 : 0;
}

void sheet_release(struct queue *queue, struct sheet *sheet)
{
    buffer_release(queue, &sheet->cells);
    buffer_release(queue, &sheet->coded);
    buffer_release(queue, &sheet->levels);
}
