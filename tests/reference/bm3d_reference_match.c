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

static bool is_inside(const struct bm3d_problem *problem, struct bm3d_index at, struct candidate to)
{
    const struct planes *planes = &problem->planes;
    const int side = bm3d_patch_side(problem->pass), depth = PATCH_AREA / side / side;
    const int x = at.x + to.dx, y = at.y + to.dy, z = at.z + to.frame;
    return x >= 0 && y >= 0 && z >= 0 && x + side <= planes->width && y + side <= planes->height &&
           z + depth <= planes->frames;
}

static int place(const struct planes *planes, struct bm3d_index at, struct candidate to)
{
    return (at.z + to.frame) * planes->size + (at.y + to.dy) * planes->pitch + at.x + to.dx;
}

static int penalty(const struct bm3d_pass *pass, struct candidate to)
{
    const int motion = (int)(pass->motion_penalty * VARIANCE), side = bm3d_patch_side(pass);
    if (to.frame && !pass->window_depth)
        return motion / abs(to.frame) * (abs(to.dx) + abs(to.dy)) +
               (int)(pass->frame_penalty * VARIANCE) * MAX(abs(to.frame) - 2, 0);
    int shared = MAX(side - abs(to.dx), 0) * MAX(side - abs(to.dy), 0), far = 0;
    if (pass->window_depth) {
        shared *= MAX(CUBE - abs(to.frame), 0);
        far = motion * (to.dx * to.dx + to.dy * to.dy + to.frame * to.frame);
    }
    return shared < PATCH_AREA ? (int)(pass->overlap_penalty * VARIANCE) * shared / PATCH_AREA + far
                               : 0;
}

/* Keeps the reference, and the best of the even and of the odd rows of each column. The candidates
 * come from the top down, and the first of equals wins. Returns how many are left. */
static int preselect(struct candidate *all, int count, int side)
{
    int winners[LARGEST_WINDOW][LARGEST_WINDOW / COLUMN][2] = { 0 }, kept = 0; /* 1 + the index */
    for (int i = 0; i < count; i++) {
        const int row = all[i].dy + side / 2;
        int *winner = &winners[all[i].dx + side / 2][row / COLUMN][row % 2];
        const bool is_reference = !all[i].dx && !all[i].dy;
        if (is_reference || !*winner) {
            all[kept++] = all[i];
            *winner = is_reference ? *winner : kept;
        } else if (all[i].distance < all[*winner - 1].distance) {
            all[*winner - 1] = all[i];
        }
    }
    return kept;
}

/* Fills `best` with the `wanted` best candidates of one frame, or of a cube's window around it, or
 * with ABSENT ones. */
static void search(const struct bm3d_problem *problem, struct bm3d_index at, int frame, int wanted,
                   struct candidate *best)
{
    static struct candidate all[LARGEST_WINDOW * LARGEST_WINDOW];
    const struct planes *planes = &problem->planes;
    const int side = frame ? problem->pass->motion_window : problem->pass->window;
    const int depth = MAX(problem->pass->window_depth, 1);
    const float *own = problem->pilot + place(planes, at, (struct candidate){ 0 });
    int count = 0, offsets[PATCH_AREA], codes[PATCH_AREA];
    for (int p = 0; p < PATCH_AREA; p++) {
        offsets[p] = bm3d_reference_offset(problem, p);
        codes[p] = code(own[offsets[p]]);
    }
    for (int i = 0; i < depth * side * side; i++) {
        struct candidate to = { 0, frame + i / side / side - depth / 2, i / side % side - side / 2,
                                i % side - side / 2 };
        if (!is_inside(problem, at, to))
            continue;
        const float *other = problem->pilot + place(planes, at, to);
        for (int p = 0; p < PATCH_AREA; p++) {
            const int difference = codes[p] - code(other[offsets[p]]);
            to.distance += difference * difference;
        }
        to.distance += penalty(problem->pass, to);
        if (frame || !problem->pass->skips_columns || to.dx % 2 == 0 || abs(to.dx) <= DENSE_REACH)
            all[count++] = to;
    }
    if (!frame && problem->pass->preselects)
        count = preselect(all, count, side);
    qsort(all, count, sizeof *all, compare);
    for (int k = 0; k < wanted; k++)
        best[k] = k < count ? all[k] : (struct candidate){ .distance = ABSENT };
}

void bm3d_reference_match(const struct bm3d_problem *problem, int x, int y, int z, int *group)
{
    enum { MOST_FRAMES = 2 * LARGEST_RADIUS + 1 };
    const struct planes *planes = &problem->planes;
    const struct bm3d_pass *pass = problem->pass;
    struct candidate best[PATCH_AREA], tracks[MOST_FRAMES] = { 0 };
    const struct bm3d_index at = { x, y, z };
    const int frames = pass->window_depth ? 1 : planes->frames; /* that have a track */
    search(problem, at, 0, pass->group, best);
    for (int frame = 0, count = 1; frames > 1 && frame < frames; frame++)
        if (frame != planes->own_frame)
            search(problem, at, frame - planes->own_frame, 1, &tracks[count++]);
    qsort(tracks + 1, frames - 1, sizeof *tracks, compare);
    for (int k = 0; k < pass->group; k++) {
        const int bundle = k / pass->bundle, member = k % pass->bundle;
        const struct candidate head = best[bundle], track = tracks[member];
        const struct candidate further = best[member * (pass->group / pass->bundle) + bundle];
        const struct candidate moved = { 0, track.frame, head.dy + track.dy, head.dx + track.dx };
        const bool follows =
            head.distance != ABSENT && member > 0 && member < frames &&
            track.distance < further.distance + (int)(pass->track_bonus * VARIANCE) &&
            is_inside(problem, at, moved);
        group[k] = place(planes, at, follows ? moved : further);
    }
}
