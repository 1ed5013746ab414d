/* low_rank.cl: makes groups of similar patches more alike, as they are in a sharp image.
 *
 * The rows of Y are a query's MATCHES patches without their means. In a sharp image Y is nearly of
 * low rank, and what an enlargement has got wrong adds small singular values. One round takes a
 * step down the gradient of log det(Y Y' + u^2 I), which is small where the rank is low:
 *
 *     change of Y = -u^2 (Y Y' + u^2 I)^-1 Y.
 *
 * That removes the singular values well below u, and keeps those above it. u follows the contrast
 * of the surroundings. Each pixel moves by the mean of the changes of all patches that hold it.
 * They are added up as integers, in units of u, so the order does not matter. */
#include "describe.cl"
#include "planes.cl"

#define PATCH_PIXELS (PATCH_SIDE * PATCH_SIDE)
#define STRIDE 3.5f
#define MOMENTUM 0.55f

/* A change is at most u / 2, and a pixel is in fewer than 2^15 patches. */
#define FIXED_ONE 0x1p16f

/* Work-item, unless it says otherwise: along a row. The mean of these roots, squared, is a contrast
 * that a few strong edges raise little. */
__kernel void measure_contrast(__global float *arena, struct area area, struct plane roots,
                               struct plane input)
{
    FOR_PIXELS (area) {
        const floats across = LANES_AT(input, x + 1, y) - LANES_AT(input, x - 1, y),
                     down = LANES_AT(input, x, y + 1) - LANES_AT(input, x, y - 1);
        LANES_AT(roots, x, y) = square_root(magnitude(across) + magnitude(down));
    }
}

__kernel void clear_sums(__global float *arena, struct area area, struct plane sums)
{
    FOR_PIXELS (area)
        LANES_AT(sums, x, y) = 0;
}

/* A GPU reads and adds to a block's window in local memory. A CPU first turns the patches of LANES
 * queries into a vector for each pixel, and turns the changes back afterwards. */
#if SCHEDULE_GPU
#define PATCHES int pitch, const ints places[MATCHES], __local float *pixels, __local int *sums
#define PLACE(k, i) (places[k] + (i) / PATCH_SIDE * pitch + (i) % PATCH_SIDE)
#define PIXEL(k, i) pixels[PLACE(k, i)]
#define PUT_CHANGE(k, i, change) atomic_add(sums + PLACE(k, i), change)
#else
#define PATCHES floats patches[PATCH_PIXELS][MATCHES]
#define PIXEL(k, i) patches[i][k]
#define PUT_CHANGE(k, i, change) (patches[i][k] = as_floats(change))
#endif

/* The lower triangle of a positive definite matrix becomes -L of L D L', with 1 / D on its
 * diagonal. */
INLINE void factorise(floats matrix[MATCHES][MATCHES])
{
    UNROLL_ON_GPU
    for (int k = 0; k < MATCHES; k++) {
        matrix[k][k] = quotient(1, matrix[k][k]);
        UNROLL_ON_GPU
        for (int j = MATCHES - 1; j > 0; j--) {
            if (j <= k)
                continue;
            const floats factor = -matrix[j][k] * matrix[k][k];
            UNROLL
            for (int i = 1; i < MATCHES; i++)
                if (i > k && i <= j)
                    matrix[j][i] += factor * matrix[i][k];
            matrix[j][k] = factor;
        }
    }
}

INLINE void substitute(const floats matrix[MATCHES][MATCHES], floats vector[MATCHES])
{
    UNROLL
    for (int k = 0; k < MATCHES; k++) {
        UNROLL
        for (int j = 0; j < MATCHES; j++)
            if (j > k)
                vector[j] += matrix[j][k] * vector[k];
        vector[k] *= matrix[k][k];
    }
    UNROLL
    for (int k = MATCHES - 1; k > 0; k--) {
        UNROLL
        for (int j = 0; j < MATCHES; j++)
            if (j < k)
                vector[j] += matrix[k][j] * vector[k];
    }
}

/* Rows of Y Y' that are summed at once: as many as the registers hold. */
#define GRAM_ROWS (SCHEDULE_GPU ? MATCHES : LANES / 4)
#define GRAM_COLUMNS (SCHEDULE_GPU ? MATCHES : 4)

INLINE_ON_GPU void find_changes(PATCHES, floats per_unit)
{
    floats means[MATCHES] = { 0 }, matrix[MATCHES][MATCHES];
    NO_UNROLL
    for (int i = 0; i < PATCH_PIXELS; i++) {
        UNROLL
        for (int k = 0; k < MATCHES; k++)
            means[k] += PIXEL(k, i) * (1.0f / PATCH_PIXELS);
    }
#if SCHEDULE_GPU
#define CENTRED(k, i) ((PIXEL(k, i) - means[k]) * per_unit)
#else
#define CENTRED PIXEL
    NO_UNROLL
    for (int i = 0; i < PATCH_PIXELS; i++) {
        UNROLL
        for (int k = 0; k < MATCHES; k++)
            PIXEL(k, i) = (PIXEL(k, i) - means[k]) * per_unit;
    }
#endif
    UNROLL_ON_GPU
    for (int top = 0; top < MATCHES; top += GRAM_ROWS) {
        UNROLL_ON_GPU
        for (int left = 0; left < top + GRAM_ROWS; left += GRAM_COLUMNS) {
            floats products[GRAM_ROWS][GRAM_COLUMNS] = { 0 };
            NO_UNROLL
            for (int i = 0; i < PATCH_PIXELS; i++) {
                UNROLL
                for (int n = 0; n < GRAM_ROWS * GRAM_COLUMNS; n++) {
                    const int k = n / GRAM_COLUMNS, j = n % GRAM_COLUMNS;
                    if (!SCHEDULE_GPU || j <= k)
                        products[k][j] += CENTRED(top + k, i) * CENTRED(left + j, i);
                }
            }
            UNROLL
            for (int n = 0; n < GRAM_ROWS * GRAM_COLUMNS; n++)
                matrix[top + n / GRAM_COLUMNS][left + n % GRAM_COLUMNS] =
                    products[n / GRAM_COLUMNS][n % GRAM_COLUMNS];
        }
    }
    /* The second term outweighs the rounding errors, so that the matrix stays positive definite. */
    UNROLL
    for (int k = 0; k < MATCHES; k++)
        matrix[k][k] += 1 + 0x1p-16f * matrix[k][k];
    factorise(matrix);
    NO_UNROLL
    for (int i = 0; i < PATCH_PIXELS; i++) {
        floats vector[MATCHES];
        UNROLL
        for (int k = 0; k < MATCHES; k++)
            vector[k] = CENTRED(k, i);
        substitute(matrix, vector);
        UNROLL /* if the products overflowed, there is no change */
        for (int k = 0; k < MATCHES; k++)
            PUT_CHANGE(k, i, magnitude(vector[k]) < 1 ? nearest_int(vector[k] * -FIXED_ONE) : 0);
    }
}

/* 1 / u for the queries from `first` on. */
INLINE floats find_per_unit(__global float *arena, struct plane roots, struct search search,
                            int2 corner, int first, float strength)
{
    floats root;
    for (int lane = 0; lane < LANES; lane++)
        LANE(float, root, lane) = *AT(
            roots,
            min((corner.x + (first + lane) % BLOCK_COLUMNS) * CELL_SIDE, search.query_size[0] - 1),
            min((corner.y + (first + lane) / BLOCK_COLUMNS) * CELL_SIDE, search.query_size[1] - 1));
    return quotient(1, strength * root * root + 0x1p-120f);
}

#if SCHEDULE_GPU
/* Work-group: a block, with an item for each query. `pixels` has room for two windows. With a
 * strength of 0 it counts the patches that hold each pixel. */
__kernel void sum_changes(__global float *arena, struct area area, struct plane sums,
                          struct plane groups, struct plane image, struct plane roots,
                          struct search search, float strength, int row_step, __local float *pixels)
{
    const int2 corner = { area.left + get_group_id(0) * BLOCK_COLUMNS,
                          area.top + get_group_id(1) * row_step };
    const int2 start = { window_start(search, 0, corner.x / BLOCK_COLUMNS),
                         window_start(search, 1, corner.y / BLOCK_ROWS) };
    const int item = get_local_id(0), pitch = search.window[0] + PATCH_SIDE - 1,
              rows = search.window[1] + PATCH_SIDE - 1;
    __local int *own_sums = (__local int *)pixels + rows * pitch;
    for (int x = item; x < pitch; x += BLOCK_QUERIES) {
        _Pragma("unroll 8") for (int y = 0; y < rows; y++)
        {
            pixels[y * pitch + x] = *AT(image, start.x + x, start.y + y);
            own_sums[y * pitch + x] = 0;
        }
    }
    int places[MATCHES];
    UNROLL
    for (int k = 0; k < MATCHES; k++) {
        const int place = group_places(arena, groups, corner, k)[item];
        places[k] = (place >> 8) * pitch + (place & 255);
    }
    const float per_unit = find_per_unit(arena, roots, search, corner, item, strength);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (strength > 0)
        find_changes(pitch, places, pixels, own_sums, per_unit);
    for (int i = 0; strength == 0 && i < PATCH_PIXELS; i++) {
        UNROLL
        for (int k = 0; k < MATCHES; k++)
            atomic_inc(own_sums + PLACE(k, i));
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int x = item; x < pitch; x += BLOCK_QUERIES) {
        _Pragma("unroll 8") for (int y = 0; y < rows; y++) if (own_sums[y * pitch + x] != 0)
            atomic_add((__global int *)AT(sums, start.x + x, start.y + y), own_sums[y * pitch + x]);
    }
}
#else
typedef float8 __attribute__((aligned(4))) unaligned_row;
typedef int8 __attribute__((aligned(4))) unaligned_sums;

/* Each row of eight has two words past the patch, which are read and left as they are. */
INLINE_ON_GPU void load_patches(floats patches[PATCH_PIXELS][MATCHES], int k,
                                __global const float *window, int pitch, const int *places)
{
    NO_UNROLL
    for (int y = 0; y < PATCH_SIDE; y++, window += pitch) {
#define ROW_OF(lane) (*(__global const unaligned_row *)(window + places[lane]))
        floats words[8];
        UNROLL
        for (int i = 0; i < 8; i++)
#if LANES == 8
            words[i] = ROW_OF(i);
#else
            words[i] = (floats)(ROW_OF(2 * i), ROW_OF(2 * i + 1));
#endif
        transpose_records(words, true);
        UNROLL
        for (int x = 0; x < PATCH_SIDE; x++)
            patches[y * PATCH_SIDE + x][k] = words[x];
    }
}

INLINE_ON_GPU void add_patches(const floats patches[PATCH_PIXELS][MATCHES], int k,
                               __global float *window, int pitch, const int *places)
{
    floats words[PATCH_SIDE][8];
    NO_UNROLL
    for (int y = 0; y < PATCH_SIDE; y++) {
        UNROLL
        for (int x = 0; x < 8; x++)
            words[y][x] = x < PATCH_SIDE ? patches[y * PATCH_SIDE + x][k] : 0;
        transpose_records(words[y], false);
    }
    /* Neighbouring queries' patches overlap, and a load would wait for the store before it. */
    NO_UNROLL
    for (int i = 0; i < LANES; i++) {
        const int lane = i * 3 % LANES;
        UNROLL
        for (int y = 0; y < PATCH_SIDE; y++)
            *(__global unaligned_sums *)(window + places[lane] + y * pitch) +=
                ((const int8 *)words[y])[lane];
    }
}

/* Work-item: a row of blocks. Rows `row_step` cells apart have no pixel in common. With a strength
 * of 0 it counts the patches that hold each pixel. */
__kernel void sum_changes(__global float *arena, struct area area, struct plane sums,
                          struct plane groups, struct plane image, struct plane roots,
                          struct search search, float strength, int row_step, __local float *unused)
{
    floats patches[PATCH_PIXELS][MATCHES];
    for (int i = 0; i < PATCH_PIXELS * MATCHES; i++)
        patches[i / MATCHES][i % MATCHES] = as_floats((ints)1);
    for (int n = 0; n < (area.right - area.left) * BLOCK_ROWS; n += LANES) {
        const int first = n % BLOCK_QUERIES;
        const int2 corner = { area.left + n / BLOCK_QUERIES * BLOCK_COLUMNS,
                              area.top + get_group_id(1) * row_step };
        const int2 start = { window_start(search, 0, corner.x / BLOCK_COLUMNS),
                             window_start(search, 1, corner.y / BLOCK_ROWS) };
        for (int y = first / LANES; y < search.window[1] + PATCH_SIDE; y += BLOCK_QUERIES / LANES) {
            for (int x = search.window[0] + 16; x <= search.window[0] + 32; x += 16) {
                fetch_ahead(AT(image, start.x + x, start.y + y));
                fetch_ahead(AT(sums, start.x + x, start.y + y));
            }
        }
        for (int k = 0; strength > 0 && k < MATCHES; k++) {
            const ints places = INTS_AT(group_places(arena, groups, corner, k) + first),
                       offsets = (places >> 8) * image.pitch + (places & 255);
            load_patches(patches, k, AT(image, start.x, start.y), image.pitch,
                         (const int *)&offsets);
        }
        if (strength > 0)
            find_changes(patches, find_per_unit(arena, roots, search, corner, first, strength));
        for (int k = 0; k < MATCHES; k++) {
            const ints places = INTS_AT(group_places(arena, groups, corner, k) + first),
                       offsets = (places >> 8) * sums.pitch + (places & 255);
            add_patches(patches, k, AT(sums, start.x, start.y), sums.pitch, (const int *)&offsets);
        }
    }
}
#endif

/* The image moves by STRIDE times the mean change, and MOMENTUM times its move from `before`. */
__kernel void apply_changes(__global float *arena, struct area area, struct plane result,
                            struct plane image, struct plane before, struct plane sums,
                            struct plane counts, struct plane roots, struct search search,
                            float strength)
{
    FOR_PIXELS (area) {
        const floats value = LANES_AT(image, x, y), root = LANES_AT(roots, x, y),
                     count = to_floats(INTS_AT(AT(counts, x, y)));
        const floats change = quotient(to_floats(INTS_AT(AT(sums, x, y))), count * FIXED_ONE);
        const ints column = x + LANE_NUMBERS;
        const int width = y >= 0 && y < search.query_size[1] ? search.query_size[0] : 0;
        LANES_AT(result, x, y) = value + MOMENTUM * (value - LANES_AT(before, x, y)) +
                                 ((column >= 0) & (column < width) & (count > 0)
                                      ? STRIDE * strength * root * root * change
                                      : 0);
    }
}
