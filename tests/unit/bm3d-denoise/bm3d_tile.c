/* bm3d_tile.c: a tile on the device under test, for tests of BM3D's kernels. */
#include "bm3d-denoise/core/programs.h"

#include "bm3d_tile.h"

#include <string.h>

static struct {
    struct device *device;
    struct queue queue;
    struct bm3d_scratch scratch;
    struct buffer channels;
    struct bm3d_tile tile;
} fixture;

int test_tile_open(void **state)
{
    memset(&fixture, 0, sizeof fixture);
    fixture.device = open_test_device();
    if (!fixture.device || queue_open(&fixture.queue, fixture.device))
        return -1;
    fixture.tile = (struct bm3d_tile){ .queue = &fixture.queue,
                                       .scratch = &fixture.scratch,
                                       .program = bm3d_planes_program(fixture.device) };
    *state = &fixture.tile;
    return fixture.tile.program ? 0 : -1;
}

int test_tile_close(void **state)
{
    (void)state;
    buffer_release(&fixture.queue, &fixture.channels);
    bm3d_scratch_release(&fixture.queue, &fixture.scratch);
    queue_close(&fixture.queue);
    device_close(fixture.device);
    return 0;
}

void test_tile_set_channels(struct bm3d_tile *tile, const struct channel *channels, size_t count)
{
    const size_t bytes = count * sizeof *channels;
    assert_int_equal(buffer_reserve_shared(tile->queue, &fixture.channels, bytes), 0);
    memcpy(fixture.channels.host, channels, bytes);
    assert_int_equal(buffer_upload(tile->queue, &fixture.channels, bytes), 0);
    tile->channels = fixture.channels.memory;
}

void test_tile_place(struct bm3d_tile *tile, int width, int height, int frames, int own_frame)
{
    tile->page_width = width;
    tile->page_height = height;
    const struct box page = { 0, 0, width, height };
    tile->slab = tile->method.passes[0].window_depth
                     ? (struct bm3d_slab){ frames, 0, frames, 0, frames }
                     : (struct bm3d_slab){ frames, own_frame, 1, 0, frames };
    assert_int_equal(bm3d_tile_place(tile, page), 0);
}

static size_t plane_bytes(const struct bm3d_tile *tile)
{
    return sizeof(float) * tile->planes.size * tile->planes.channels * tile->planes.frames;
}

float *test_tile_planes(const struct bm3d_tile *tile)
{
    return test_calloc(1, plane_bytes(tile));
}

void test_tile_write(const struct bm3d_tile *tile, const struct buffer *buffer, const float *planes)
{
    assert_int_equal(clEnqueueWriteBuffer(tile->queue->commands, buffer->memory, CL_TRUE, 0,
                                          plane_bytes(tile), planes, 0, NULL, NULL),
                     CL_SUCCESS);
}

void test_tile_read(const struct bm3d_tile *tile, const struct buffer *buffer, float *planes)
{
    assert_int_equal(clEnqueueReadBuffer(tile->queue->commands, buffer->memory, CL_TRUE, 0,
                                         plane_bytes(tile), planes, 0, NULL, NULL),
                     CL_SUCCESS);
    assert_int_equal(queue_finish(tile->queue), 0);
}
