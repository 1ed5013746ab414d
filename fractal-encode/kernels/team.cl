/* team.cl: the schedule that most kernels share. A work-group is a team that takes one square of
 * one plane: 64 work-items on a GPU, and a single one that does all their work on a CPU.
 *
 * Teams combine results only by integer sums, minima and maxima, so the schedule cannot show.
 * Where some members skip a kernel's last step, a barrier follows it: in a kernel that may return
 * early, pocl 3 would otherwise send them all the way that the first one goes. */
#include "cl/lanes.h"
#include "code.h"

#if SCHEDULE_GPU
#define MEMBER ((int)get_local_id(0))
#define TEAM 64
#define SHARED __local
#define SYNC_TEAM() barrier(CLK_LOCAL_MEM_FENCE)
#define SYNC_TEAM_AND_MEMORY() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define TEAM_ADD(place, value) atomic_add(&(place), value)
#define TEAM_MIN(place, value) atomic_min(&(place), value)
#define TEAM_MAX(place, value) atomic_max(&(place), value)
#else
#define MEMBER 0
#define TEAM 1
#define SHARED __private
#define SYNC_TEAM()
#define SYNC_TEAM_AND_MEMORY()
#define TEAM_ADD(place, value) ((place) += (value))
#define TEAM_MIN(place, value) ((place) = LESSER(place, value))
#define TEAM_MAX(place, value) ((place) = GREATER(place, value))
#endif

#define NO_UNROLL _Pragma("nounroll")
#define FOR_TEAM(i, count)                                                                         \
    NO_UNROLL                                                                                      \
    for (int i = MEMBER; i < (count); i += TEAM)

struct square {
    struct plane plane;
    int plane_index, x, y;
    int index; /* among the picture's squares */
};

INLINE struct square square_at(struct shape shape, int plane_index, int column, int row)
{
    const struct plane plane = plane_of(shape, plane_index);
    const struct square square = { plane, plane_index, column * SQUARE, row * SQUARE,
                                   (plane.start >> 10) + row * (plane.stride >> 5) + column };
    return square;
}

/* The grid is that of the first plane, so a halved plane has teams with nothing to do. */
INLINE bool square_exists(struct square square)
{
    return square.x < square.plane.stride && square.y < square.plane.rows;
}

/* Starts a kernel: declares the team's square, and leaves if there is none. */
#define TAKE_SQUARE(square, shape)                                                                 \
    const struct square square =                                                                   \
        square_at(shape, get_group_id(2), get_group_id(0), get_group_id(1));                       \
    if (!square_exists(square))                                                                    \
    return

INLINE int sample_index(struct plane plane, int x, int y)
{
    return plane.start + y * plane.stride + x;
}

/* A processor does not foresee a walk down the rows of a square. This asks for the rows of one some
 * way to the right; each square asks for half, since a cache line serves two. */
INLINE void fetch_ahead(__global const uchar *corner, int stride, struct square square)
{
#if defined(__AVX2__) && !SCHEDULE_GPU
    corner += (square.x & SQUARE ? SQUARE / 2 * stride - SQUARE : 0) + 4 * SQUARE;
    UNROLL_BY_4
    for (int y = 0; y < SQUARE / 2; y++)
        __builtin_prefetch((const void *)(ulong)(corner + y * stride), 0, 2);
#endif
}

INLINE void fetch_square_ahead(__global const uchar *picture, struct square square)
{
    fetch_ahead(picture + sample_index(square.plane, square.x, square.y), square.plane.stride,
                square);
}
