/* transform.cl: the residual's cosine transforms, of 4x4 to 32x32 samples, in integers.
 *
 * A work-group holds its square in shared memory. A pass transforms columns, one in each lane, and
 * a transposition comes between the two. So coefficients lie transposed: frequency (u, v) of the
 * unit at (x, y) is in row x + u and column y + v. They are in sixteenths of the orthonormal ones.
 */
#include "fractal-encode/kernels/vectors.cl"

#if LANES == 1
#define TO_LANES(type, value) ((type)(value))
#elif LANES == 8
#define TO_LANES(type, value) CONVERT(type##8, value)
#else
#define TO_LANES(type, value) CONVERT(type##16, value)
#endif
#define GLOBAL_LANES(type, pointer) ALIGNED(OF_LANES(type), pointer)
#define SHARED_LANES(pointer) (*(SHARED unaligned_ints *)(pointer))
typedef OF_LANES(wide) wides;

enum {
    PITCH = LANES == 1 ? SQUARE + 1 : SQUARE, /* a GPU's columns must not share a bank */
    GROUPS = SQUARE / LANES,                  /* of lanes, in a row */
    CELLS_ACROSS = SQUARE / CELL,
    FINER_BASIS = DEEP ? 5 : 0, /* bits beyond 9, since deep samples may have far finer steps */
    /* With a gain of 10430 << FINER_BASIS at most, this keeps a pass within a `wide`. */
    MOST_COEFFICIENT = (1 << (DEPTH + 8)) - 1
};

/* The unit of each cell, once for each lane: by rows of the square, and of its transpose. */
struct unit_map {
    int upright[CELLS_ACROSS * SQUARE], turned[CELLS_ACROSS * SQUARE];
};

/* cos(k pi / 64), from 16384ths to the basis's own precision. */
#define COS(value) (DEEP ? value : (value + 15 + (value > 0)) >> 5)
#define EIGHT(a, b, c, d, e, f, g, h) COS(a), COS(b), COS(c), COS(d), COS(e), COS(f), COS(g), COS(h)
#define HALF_TURN(P, M)                                                                            \
    EIGHT(P 16384, P 16364, P 16305, P 16207, P 16069, P 15893, P 15679, P 15426),                 \
        EIGHT(P 15137, P 14811, P 14449, P 14053, P 13623, P 13160, P 12665, P 12140),             \
        EIGHT(P 11585, P 11003, P 10394, P 9760, P 9102, P 8423, P 7723, P 7005),                  \
        EIGHT(P 6270, P 5520, P 4756, P 3981, P 3196, P 2404, P 1606, P 804),                      \
        EIGHT(P 0, M 804, M 1606, M 2404, M 3196, M 3981, M 4756, M 5520),                         \
        EIGHT(M 6270, M 7005, M 7723, M 8423, M 9102, M 9760, M 10394, M 11003),                   \
        EIGHT(M 11585, M 12140, M 12665, M 13160, M 13623, M 14053, M 14449, M 14811),             \
        EIGHT(M 15137, M 15426, M 15679, M 15893, M 16069, M 16207, M 16305, M 16364)
__constant int cosines[128] = { HALF_TURN(+, -), HALF_TURN(-, +) };

/* Frequency k at sample i. */
INLINE wide basis(int size, int k, int i)
{
    return cosines[k ? (2 * i + 1) * k << (3 - size) & 127 : 16];
}

/* The forward passes leave sixteenths, and the inverse ones keep every sum within a `wide`. */
INLINE int pass_shift(bool is_inverse, int pass, int size)
{
    return FINER_BASIS + (is_inverse ? (pass ? 14 : 9 + size) : (pass ? 9 : 6 + size));
}

INLINE SHARED const int *units_for(SHARED const struct unit_map *map, bool is_inverse, int pass)
{
    return !map ? 0 : pass == is_inverse ? map->upright : map->turned;
}

/* transform_square() takes the units of `map`, or if that is null all of `only_size`. Outside them
 * it leaves zeros. `to` may be `from`. It waits for the work-group. */
#if SCHEDULE_GPU
/* A work-item makes a column of a cell. The first pass transposes as it stores. */
INLINE void transform_square(SHARED int *to, SHARED int *scratch, SHARED const int *from,
                             bool is_inverse, SHARED const struct unit_map *map, int only_size)
{
    UNROLL
    for (int pass = 0; pass < 2; pass++) {
        FOR_WORK_GROUP (i, CELLS_ACROSS * SQUARE) {
            const int size = map ? unit_size(units_for(map, is_inverse, pass)[i]) : only_size;
            const int column = i % SQUARE, row = i / SQUARE * CELL,
                      side = size < 0 ? 0 : CELL << size;
            const int first = row & (side - 1), shift = pass_shift(is_inverse, pass, size);
            SHARED const int *in = (pass ? scratch : from) + (row - first) * PITCH + column;
            wide sums[CELL] = { 0, 0, 0, 0 };
            NO_UNROLL
            for (int j = 0; j < side; j++) {
                UNROLL
                for (int k = 0; k < CELL; k++)
                    sums[k] += in[j * PITCH] *
                               (is_inverse ? basis(size, j, first + k) : basis(size, first + k, j));
            }
            UNROLL
            for (int k = 0; k < CELL; k++)
                *(pass ? to + (row + k) * PITCH + column : scratch + column * PITCH + row + k) =
                    (sums[k] + (1 << (shift - 1))) >> shift;
        }
        LOCAL_BARRIER();
    }
}
#else
#include "butterflies.cl"
#endif

INLINE void map_unit(SHARED struct unit_map *map, int cell, int unit)
{
    const int x = cell % CELLS_ACROSS, y = cell / CELLS_ACROSS;
    vstore4((int4)unit, x, map->upright + y * SQUARE);
    vstore4((int4)unit, y, map->turned + x * SQUARE);
}

INLINE int unit_in(SHARED const struct unit_map *map, int cell)
{
    return map->upright[cell * CELL];
}

/* Leaves the residual of a square's `levels` in `residual`, and waits for the work-group. */
INLINE void find_residual(SHARED int *residual, SHARED int *scratch,
                          SHARED const struct unit_map *map, __global const short *levels, int step)
{
    FOR_WORK_GROUP (i, SQUARE * GROUPS) {
        const int row = i / GROUPS, column = i % GROUPS * LANES;
        const ints units = SHARED_LANES(map->turned + row / CELL * SQUARE + column);
        ints value = 0;
        if (any_lane(units != 0)) {
            const wides product = TO_LANES(wide, GLOBAL_LANES(short, levels + i * LANES)) *
                                  TO_LANES(wide, units != 0 ? (ints)step : (ints)0);
            value =
                TO_LANES(int, BOUNDED(product, (wides)-MOST_COEFFICIENT, (wides)MOST_COEFFICIENT));
        }
        SHARED_LANES(residual + row * PITCH + column) = value;
    }
    LOCAL_BARRIER();
    transform_square(residual, scratch, residual, true, map, 0);
}

INLINE void add_to_square(__global pixel *picture, struct square square, SHARED const int *residual)
{
    FOR_WORK_GROUP (i, SQUARE * GROUPS) {
        const int y = i / GROUPS, x = i % GROUPS * LANES;
        __global pixel *samples = picture + sample_index(square.plane, square.x + x, square.y + y);
        const ints sum =
            TO_LANES(int, GLOBAL_LANES(pixel, samples)) + SHARED_LANES(residual + y * PITCH + x);
        GLOBAL_LANES(pixel, samples) = TO_LANES(pixel, BOUNDED(sum, (ints)0, (ints)MOST_PIXEL));
    }
}

/* Every work-item finds the same. */
INLINE bool has_residual(__global const uchar *coded, struct square square)
{
    ulong any = 0;
    UNROLL
    for (int y = 0; y < SQUARE; y += CELL)
        any |= ALIGNED(const ulong, coded + cell_index(square.plane, square.x, square.y + y));
    return any != 0;
}

struct __attribute__((aligned(64))) residual_state {
    int residual[SQUARE * PITCH], scratch[SQUARE * PITCH];
    struct unit_map map;
};

/* find_residual() for a square's blocks in one mode, or in ALL_MODES. */
INLINE void decode_residual(SHARED struct residual_state *state, struct square square,
                            __global const struct frac_cell *cells, int mode,
                            __global const uchar *coded, __global const short *levels, int step)
{
    FOR_WORK_GROUP (i, SQUARE_CELLS) {
        const int index = cell_in(square, i);
        map_unit(&state->map, i,
                 mode == ALL_MODES || mode_of(cells[index]) == mode ? coded[index] : 0);
    }
    LOCAL_BARRIER();
    find_residual(state->residual, state->scratch, &state->map,
                  levels + square.index * SQUARE * SQUARE, step);
}
