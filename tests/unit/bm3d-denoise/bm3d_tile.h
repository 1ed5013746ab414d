/* bm3d_tile.h: a tile on the device under test, for tests of BM3D's kernels. */
#ifndef CLPIX_TEST_BM3D_TILE_H
#define CLPIX_TEST_BM3D_TILE_H

#include "bm3d-denoise/core/tile.h"
#include "tests/unit/devices.h"

#include "tests/unit/assertions.h"

/* A cmocka set-up and teardown. The state is a struct bm3d_tile. */
int test_tile_open(void **state);
int test_tile_close(void **state);

void test_tile_set_channels(struct bm3d_tile *tile, const struct channel *channels, size_t count);

/* Makes the tile, whose method is set, cover a whole page. */
void test_tile_place(struct bm3d_tile *tile, int width, int height, int frames, int own_frame);

/* Zeroed planes on the host, for test_free(), and transfers of them to and from the scratch. */
float *test_tile_planes(const struct bm3d_tile *tile);
void test_tile_write(const struct bm3d_tile *tile, const struct buffer *buffer,
                     const float *planes);
void test_tile_read(const struct bm3d_tile *tile, const struct buffer *buffer, float *planes);

#endif
