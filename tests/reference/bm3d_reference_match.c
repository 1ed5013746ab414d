/* bm3d_reference_match.c: a group, by measuring every candidate and sorting them all. */
#include "bm3d_reference.h"

#include "base/util.h"

#include <math.h>
#include <stdlib.h>

enum { VARIANCE = CODES_PER_SIGMA * CODES_PER_SIGMA, ABSENT = 1 << 20 };

struct candidate {
    int distance, frame, dy, dx; /* the last three from the reference */
};

/* Ties go by frame, then dy, then dx, each in the order 0, 1, 2, ..., -2, -1. */
static int compare(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    if (a->distance != b->distance)
        return a->distance - b->distance;
    if (a->frame != b->frame)
        return (unsigned)a->frame < (unsigned)b->frame ? -1 : 1;
    if (a->dy != b->dy)
        return (unsigned)a->dy < (unsigned)b->dy ? -1 : 1;
    return (unsigned)a->dx < (unsigned)b->dx ? -1 : a->dx != b->dx;
}

static int code(float value)
{
    const int turn = ((int)lrint((double)value * CODES_PER_SIGMA) + 64) & 255;
    return turn < 128 ? turn : 255 - turn;
}

static bool is_inside(const struct planes *planes, int x, int y)
{
    return x >= 0 && y >= 0 && x + PATCH <= planes->width && y + PATCH <= planes->height;
}

static int place(const struct planes *planes, int x, int y, struct candidate to)
{
    return (planes->own_frame + to.frame) * planes->size + (y + to.dy) * planes->pitch + x + to.dx;
}

static int penalty(const struct bm3d_pass *pass, struct candidate to)
{
    if (to.frame)
        return (int)(pass->motion_penalty * VARIANCE) / abs(to.frame) * (abs(to.dx) + abs(to.dy));
    const int shared = MAX(PATCH - abs(to.dx), 0) * MAX(PATCH - abs(to.dy), 0);
    return shared < PATCH_AREA ? (int)(pass->overlap_penalty * VARIANCE) * shared / PATCH_AREA : 0;
}

/* Fills `best` with the `wanted` best candidates of one frame, or ABSENT ones. */
static void search(const struct bm3d_problem *problem, int x, int y, int frame, int wanted,
                   struct candidate *best)
{
    static struct candidate all[LARGEST_WINDOW * LARGEST_WINDOW];
    const struct planes *planes = &problem->planes;
    const int side = frame ? problem->pass->motion_window : problem->pass->window;
    const float *own = problem->pilot + place(planes, x, y, (struct candidate){ 0 });
    int count = 0;
    for (int i = 0; i < side * side; i++) {
        struct candidate to = { 0, frame, i / side - side / 2, i % side - side / 2 };
        if (!is_inside(planes, x + to.dx, y + to.dy))
            continue;
        const float *other = problem->pilot + place(planes, x, y, to);
        for (int p = 0; p < PATCH_AREA; p++) {
            const int at = p / PATCH * planes->pitch + p % PATCH;
            const int difference = code(own[at]) - code(other[at]);
            to.distance += difference * difference;
        }
        to.distance += penalty(problem->pass, to);
        all[count++] = to;
    }
    qsort(all, count, sizeof *all, compare);
    for (int k = 0; k < wanted; k++)
        best[k] = k < count ? all[k] : (struct candidate){ .distance = ABSENT };
}

void bm3d_reference_match(const struct bm3d_problem *problem, int x, int y, int *group)
{
    enum { MOST_FRAMES = 2 * LARGEST_RADIUS + 1 };
    const struct planes *planes = &problem->planes;
    const struct bm3d_pass *pass = problem->pass;
    struct candidate best[PATCH_AREA], tracks[MOST_FRAMES] = { 0 };
    search(problem, x, y, 0, pass->group, best);
    for (int frame = 0, count = 1; frame < planes->frames; frame++)
        if (frame != planes->own_frame)
            search(problem, x, y, frame - planes->own_frame, 1, &tracks[count++]);
    qsort(tracks + 1, planes->frames - 1, sizeof *tracks, compare);
    for (int k = 0; k < pass->group; k++) {
        const int bundle = k / pass->bundle, member = k % pass->bundle;
        const struct candidate head = best[bundle], track = tracks[member];
        const struct candidate further = best[member * (pass->group / pass->bundle) + bundle];
        const struct candidate moved = { 0, track.frame, head.dy + track.dy, head.dx + track.dx };
        const bool follows =
            head.distance != ABSENT && member < planes->frames &&
            track.distance < further.distance + (int)(pass->track_bonus * VARIANCE) &&
            is_inside(planes, x + moved.dx, y + moved.dy);
        group[k] = place(planes, x, y, follows ? moved : further);
    }
}
