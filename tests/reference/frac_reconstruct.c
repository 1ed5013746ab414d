/* frac_reconstruct.c: RECONSTRUCTION of frac(5), one sample at a time. */
#include "frac_picture.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

static const struct reference_block *block_of(const struct reference_plane *plane, int x, int y)
{
    return &plane->blocks[y / 4 * (plane->w / 4) + x / 4];
}

static int half_at(const struct reference_plane *plane, const uint16_t *samples, int x, int y)
{
    return (frac_at(plane, samples, 2 * x, 2 * y) + frac_at(plane, samples, 2 * x + 1, 2 * y) +
            frac_at(plane, samples, 2 * x, 2 * y + 1) +
            frac_at(plane, samples, 2 * x + 1, 2 * y + 1) + 2) >>
           2;
}

static int half_sample(const struct reference_plane *plane, const uint16_t *r, int x, int y)
{
    static const int taps[2][6] = { { 2, -10, 40, 40, -10, 2 }, { 3, -14, 43, 43, -14, 3 } };
    if (x % 2 == 0 && y % 2 == 0)
        return frac_at(plane, r, x / 2, y / 2);
    int sum = 32;
    for (int i = 0; i < 6; i++)
        sum += taps[plane->version - 1][i] * (y % 2 ? half_sample(plane, r, x, y - 5 + 2 * i)
                                                    : half_sample(plane, r, x - 5 + 2 * i, y));
    return frac_sample(plane, sum >> 6);
}

static int quarter_sample(const struct reference_plane *plane, const uint16_t *r, int a, int b)
{
    const int k = a % 2 && b % 2 && ((a >> 1) + (b >> 1)) % 2 == 0;
    return (half_sample(plane, r, a >> 1, (b >> 1) + k) +
            half_sample(plane, r, (a + 1) >> 1, ((b + 1) >> 1) - k) + 1) >>
           1;
}

static int moved_by(const struct reference_plane *plane, struct reference_motion m, int shift_x,
                    int shift_y, int x, int y)
{
    int sum = 0;
    for (int i = 0; i < 2; i++)
        if (m.uses[i])
            sum += quarter_sample(plane, plane->references[i], 4 * x + m.vx[i] / (1 << shift_x),
                                  4 * y + m.vy[i] / (1 << shift_y));
    return m.uses[0] && m.uses[1] ? sum >> 1 : sum;
}

static int overlapped_sample(const struct reference_plane *plane, int x, int y)
{
    static const int weights[] = { 11, 6, 3, 1 };
    const struct reference_block *b = block_of(plane, x, y);
    const int own = moved_by(plane, b->motion, 0, 0, x, y);
    int sum = 16;
    for (int edge = 0; edge < 4 && plane->version > 1; edge++) {
        const int down = edge % 2, start = down ? b->y : b->x;
        const int across = edge < 2 ? start - 1 : start + (4 << b->s);
        const int d = abs((down ? y : x) - across) - 1;
        const struct reference_block *other =
            frac_block_at(plane, down ? x : across, down ? across : y);
        if (d < 4 && other && other->mode == FRAC_MOVING)
            sum += weights[d] * (moved_by(plane, other->motion, 0, 0, x, y) - own);
    }
    return own + (sum >> 5);
}

static int moved_sample(const struct reference_picture *picture,
                        const struct reference_plane *plane, int x, int y)
{
    const struct reference_plane *first = picture->planes;
    if (plane == first)
        return overlapped_sample(plane, x, y);
    const struct reference_block *leader =
        block_of(first, MIN(x / 4 * 4 << picture->shift_x, first->w - 4),
                 MIN(y / 4 * 4 << picture->shift_y, first->h - 4));
    return moved_by(plane, leader->mode == FRAC_MOVING ? leader->motion : frac_no_motion(picture),
                    picture->shift_x, picture->shift_y, x, y);
}

/* Domains come from the half of `from`. */
static void predict_block(const struct reference_picture *picture,
                          const struct reference_plane *plane, const struct reference_block *b,
                          const uint16_t *from)
{
    const int n = 4 << b->s;
    int sum = 0;
    for (int i = 0; i < n * n && b->mode == FRAC_MAPPED; i++)
        sum += half_at(plane, from, b->dx + i % n, b->dy + i / n);
    const int centre = (sum + n * n / 8) >> (2 + 2 * b->s);
    for (int j = 0; j < MIN(n, plane->h - b->y); j++) {
        for (int i = 0; i < MIN(n, plane->w - b->x); i++) {
            int u = b->isometry & 4 ? j : i, v = b->isometry & 4 ? i : j, sample = b->mean;
            u = b->isometry & 1 ? n - 1 - u : u;
            v = b->isometry & 2 ? n - 1 - v : v;
            if (b->mode == FRAC_MAPPED)
                sample +=
                    ((4 * half_at(plane, from, b->dx + u, b->dy + v) - centre) * b->scale + 32) >>
                    6;
            if (b->mode == FRAC_MOVING)
                sample = moved_sample(picture, plane, b->x + i, b->y + j);
            plane->samples[(b->y + j) * plane->w + b->x + i] = frac_sample(plane, sample);
        }
    }
}

enum { ANY_MODE = -1 };

static bool has_mode(const struct reference_plane *plane, int x, int y, int mode)
{
    return mode == ANY_MODE || (int)block_of(plane, x, y)->mode == mode;
}

static void predict(const struct reference_picture *picture, const struct reference_plane *plane,
                    const uint16_t *from, int mode)
{
    for (int y = 0; y < plane->h; y += 4)
        for (int x = 0; x < plane->w; x += 4)
            if (block_of(plane, x, y)->x == x && block_of(plane, x, y)->y == y &&
                has_mode(plane, x, y, mode))
                predict_block(picture, plane, block_of(plane, x, y), from);
}

static int reach(const struct reference_plane *plane, const struct reference_block *b,
                 bool is_staged)
{
    if (is_staged && frac_unit_at(plane, b->x, b->y).n)
        return MAX(b->s - 1, 0);
    return b->mode == FRAC_FLAT ? b->s : b->mode == FRAC_MAPPED ? b->s >> 1 : 0;
}

/* The term of the near or the far edge along x, or along y if `down` is 1. */
static int edge_term(const struct reference_picture *picture, const struct reference_plane *plane,
                     const uint16_t *p, int x, int y, int down, int is_far)
{
    const struct reference_block *b = block_of(plane, x, y);
    const int own = down ? y : x, e = (down ? b->y : b->x) + is_far * (4 << b->s);
    if (e == 0 || e >= (down ? plane->h : plane->w))
        return 0;
    const struct reference_block *other =
        down ? block_of(plane, x, e - !is_far) : block_of(plane, e - !is_far, y);
    if (b->mode == FRAC_MOVING && other->mode == FRAC_MOVING &&
        (plane->version > 1 || (abs(b->motion.vx[0] - other->motion.vx[0]) < 2 &&
                                abs(b->motion.vy[0] - other->motion.vy[0]) < 2)))
        return 0;
    int line[4];
    for (int i = 0; i < 4; i++)
        line[i] = down ? frac_at(plane, p, x, e - 2 + i) : frac_at(plane, p, e - 2 + i, y);
    const int jump = 3 * (line[2] - line[1]) - (line[3] - line[0]);
    const bool is_staged = frac_is_staged(picture);
    const int rough = is_staged ? abs(line[1] - line[0]) + abs(line[3] - line[2]) : 0;
    const int limit = MAX(picture->deblock - 4 * rough, 0);
    const int r = reach(plane, b, is_staged), d = is_far ? e - 1 - own : own - e;
    return frac_clamp(jump, -limit, limit) *
           (MAX((4 << r) - 1 - 2 * d, 0) * (5 + r - reach(plane, other, is_staged)) >> r);
}

static void deblock(const struct reference_picture *picture, const struct reference_plane *plane,
                    const uint16_t *p)
{
    for (int y = 0; y < plane->h; y++) {
        for (int x = 0; x < plane->w; x++) {
            int sum = 32;
            for (int down = 0; down < 2; down++)
                sum += (edge_term(picture, plane, p, x, y, down, 1) -
                        edge_term(picture, plane, p, x, y, down, 0)) >>
                       1;
            plane->samples[y * plane->w + x] =
                frac_sample(plane, frac_at(plane, p, x, y) + (sum >> 6));
        }
    }
}

static int64_t basis(const struct reference_plane *plane, int n, int k, int i)
{
    const double c = k == 0 ? sqrt(0.5) : cos((2 * i + 1) * k * M_PI / (2 * n));
    const int64_t size = lround(16384 * fabs(c));
    return (c < 0 ? -1 : 1) * (plane->top > 255 ? size : (size + 16) >> 5);
}

static int64_t rounded_shift(int64_t value, int shift)
{
    return (value + (1 << shift >> 1)) >> shift;
}

static void add_unit(const struct reference_plane *plane, struct reference_unit unit, int step)
{
    const int n = unit.n, e = plane->top > 255 ? 5 : 0;
    const int64_t most = 256 * plane->top + 255;
    int64_t t[32][32] = { 0 }, b[32][32] = { { 0 } };
    for (int k = 0; k < n * n; k++)
        b[k / n][k % n] = basis(plane, n, k / n, k % n);
    for (int i = 0; i < n; i++) {
        for (int v = 0; v < n; v++) {
            for (int u = 0; u < n; u++)
                t[i][v] += b[u][i] *
                           MIN(MAX(*frac_level_at(plane, unit, u, v) * (int64_t)step, -most), most);
            t[i][v] = rounded_shift(t[i][v], 7 + ilogb(n) + e);
        }
    }
    for (int j = 0; j < MIN(n, plane->h - unit.y); j++) {
        for (int i = 0; i < MIN(n, plane->w - unit.x); i++) {
            int64_t sum = 0;
            for (int v = 0; v < n; v++)
                sum += b[v][j] * t[i][v];
            uint16_t *sample = &plane->samples[(unit.y + j) * plane->w + unit.x + i];
            *sample = frac_sample(plane, *sample + (int)rounded_shift(sum, 14 + e));
        }
    }
}

static void add_residual(const struct reference_plane *plane, int step, int mode)
{
    for (int y = 0; y < plane->h; y += 4) {
        for (int x = 0; x < plane->w; x += 4) {
            const struct reference_unit unit = frac_unit_at(plane, x, y);
            if (unit.n && unit.x == x && unit.y == y && has_mode(plane, x, y, mode))
                add_unit(plane, unit, step);
        }
    }
}

static uint16_t smoothed(const struct reference_plane *plane, const uint16_t *p, int smooth, int x,
                         int y)
{
    int sum = 16;
    for (int j = -1; j <= 1; j++) {
        for (int i = -1; i <= 1; i++) {
            const int e = frac_at(plane, p, x + i, y + j) - frac_at(plane, p, x, y);
            const int most = frac_clamp((3 * smooth - abs(e)) >> 1, 0, smooth);
            sum += frac_clamp(e, -most, most) * (i && j ? 1 : 4);
        }
    }
    return frac_sample(plane, frac_at(plane, p, x, y) + (sum >> 5));
}

static void reconstruct_plane(const struct reference_picture *picture,
                              const struct reference_plane *plane)
{
    const size_t size = sizeof(uint16_t) * plane->w * plane->h;
    const bool is_key = picture->flags & FRAC_KEY;
    uint16_t *before = frac_reference_zeros(size, 1);
    const bool is_staged = frac_is_staged(picture);
    const int mode = is_staged ? FRAC_MAPPED : ANY_MODE;
    predict(picture, plane, is_key ? before : plane->references[0], ANY_MODE);
    if (is_staged)
        add_residual(plane, picture->residual_step, FRAC_FLAT);
    for (int iteration = 1; iteration <= picture->iterations; iteration++) {
        if (iteration == picture->iterations && !is_staged)
            deblock(picture, plane, memcpy(before, plane->samples, size));
        predict(picture, plane, memcpy(before, plane->samples, size), mode);
    }
    if (is_staged)
        add_residual(plane, picture->residual_step, FRAC_MAPPED);
    deblock(picture, plane, memcpy(before, plane->samples, size));
    if (picture->residual_step && !is_staged)
        add_residual(plane, picture->residual_step, ANY_MODE);
    memcpy(before, plane->samples, size);
    for (int y = 0; y < plane->h && picture->residual_step; y++)
        for (int x = 0; x < plane->w; x++)
            if (picture->version > 1)
                plane->samples[y * plane->w + x] =
                    frac_reference_restored(plane, before, picture->smooth, x, y);
            else if (is_key || frac_unit_at(plane, x, y).n)
                plane->samples[y * plane->w + x] = smoothed(plane, before, picture->smooth, x, y);
    free(before);
}

void frac_reference_reconstruct(const struct reference_picture *picture)
{
    for (int i = 0; i < picture->count; i++)
        reconstruct_plane(picture, &picture->planes[i]);
}
