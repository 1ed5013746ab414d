/* frac_parse.c: THE RANGE DECODER, BLOCKS and THE RESIDUAL of frac(5). */
#include "frac_picture.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

struct context {
    int bias, seen;
};

struct counter {
    struct context longer[15], first[16];
};

struct reference_contexts {
    struct context split[4][3], moves[4][3], mapped[4][3], skipped[4], pool[4][3];
    struct context grid[1 << 14], own[32], near[2][16], isometry[2][8], scale[2][4][32],
        negative[2];
    struct context coded[4][6][3], parted[4][6][3], strength[4][4];
    struct context nonzero[7][24], above[2][2][24], more[4][7][12], last[64];
    struct context merged[4][2], upper[2], both[3], later[3], recalled[4], that[8];
    struct counter change[2][3], vector[2], mean[2][4], rest[12];
};

const size_t frac_reference_contexts_size = 2 * sizeof(struct reference_contexts);

struct parser {
    const uint8_t *at, *end;
    uint32_t range, code;
    bool is_valid;
    const struct reference_picture *picture;
    const struct reference_plane *plane;
    struct reference_contexts *c;
    int last_mean, last_strength;
    struct reference_motion last, recent[8]; /* the recent motions after the last */
    int recents;
};

static uint32_t next_byte(struct parser *p)
{
    return p->at < p->end ? *p->at++ : 0;
}

static void refill(struct parser *p)
{
    p->is_valid &= p->code < p->range;
    for (; p->range < 1 << 24; p->range <<= 8)
        p->code = (p->code << 8) + next_byte(p);
}

static int decide(struct parser *p, uint32_t bound)
{
    const int result = p->code >= bound;
    if (result) {
        p->code -= bound;
        p->range -= bound;
    } else {
        p->range = bound;
    }
    refill(p);
    return result;
}

static int even(struct parser *p)
{
    return decide(p, p->range >> 1);
}

static int bit(struct parser *p, struct context *c)
{
    const int result = decide(p, (uint32_t)((uint64_t)p->range * (32768 + c->bias) >> 16));
    const int rate = 32768 / (3 + c->seen + c->seen * c->seen / 32);
    c->bias += ((result ? -32704 : 32704) - c->bias) * rate >> 15;
    c->seen = MIN(c->seen + 1, 31);
    return result;
}

static int uniform(struct parser *p, int n)
{
    const uint32_t part = p->range / n, result = MIN(p->code / part, (uint32_t)n - 1);
    p->code -= part * result;
    p->range = part;
    refill(p);
    return (int)result;
}

static int tree(struct parser *p, struct context *t, int k)
{
    int n = 1;
    for (int i = 0; i < k; i++)
        n = 2 * n + bit(p, &t[n]);
    return n - (1 << k);
}

static int count(struct parser *p, struct counter *counter)
{
    int d = 0, n = 1;
    while (d < 15 && bit(p, &counter->longer[d]))
        d++;
    for (int i = 0; i < d; i++)
        n = 2 * n + (i == 0 ? bit(p, &counter->first[d]) : even(p));
    return n - 1;
}

static int signed_count(struct parser *p, struct counter *counter)
{
    const int n = count(p, counter);
    return n != 0 && even(p) ? -n : n;
}

static int bits(int n)
{
    int k = 0;
    while (1 << k < n)
        k++;
    return k;
}

static int median(const int v[3])
{
    return v[0] + v[1] + v[2] - MIN(MIN(v[0], v[1]), v[2]) - MAX(MAX(v[0], v[1]), v[2]);
}

static void parse_vector(struct parser *p, struct reference_block *b)
{
    int xs[3], ys[3];
    for (int i = 0; i < 3; i++) {
        const struct reference_block *near =
            frac_block_at(p->plane, b->x - (i != 1), b->y - (i != 0));
        const bool counts = near && near->mode == FRAC_MOVING;
        xs[i] = (counts ? near->motion : p->last).vx[0];
        ys[i] = (counts ? near->motion : p->last).vy[0];
    }
    int vx = median(xs), vy = median(ys);
    if (!bit(p, &p->c->skipped[b->s])) {
        const int dx = signed_count(p, &p->c->vector[0]);
        vx += dx;
        vy += signed_count(p, &p->c->vector[dx == 0]);
    }
    p->is_valid &= abs(vx) <= 8191 && abs(vy) <= 8191;
    p->last = b->motion = (struct reference_motion){ { 1 }, { vx }, { vy } };
}

static struct reference_motion parse_change(struct parser *p, struct reference_motion base)
{
    const int k = base.uses[0] + 2 * base.uses[1] - 1;
    struct reference_motion m = { .uses = { 1, 0 } };
    if (p->picture->flags & FRAC_BETWEEN) {
        m.uses[1] = bit(p, &p->c->both[k]);
        if (!m.uses[1] && bit(p, &p->c->later[k]))
            m = (struct reference_motion){ .uses = { 0, 1 } };
    }
    for (int i = 0, c = 0; i < 2; i++) {
        if (!m.uses[i])
            continue;
        const int dx = signed_count(p, &p->c->change[c][0]);
        const int dy = signed_count(p, &p->c->change[c][1 + (dx == 0)]);
        m.vx[i] = dx + (base.uses[i] ? base.vx[i] : -base.vx[!i]);
        m.vy[i] = dy + (base.uses[i] ? base.vy[i] : -base.vy[!i]);
        p->is_valid &= MAX(abs(m.vx[i]), abs(m.vy[i])) <= (i ? 2047 : 8191);
        c = dx != 0 || dy != 0;
    }
    return m;
}

static bool is_same(struct reference_motion a, struct reference_motion b)
{
    return memcmp(&a, &b, sizeof a) == 0;
}

static void remember(struct parser *p, struct reference_motion m)
{
    struct reference_motion rest[8] = { p->last };
    int n = !is_same(p->last, m);
    for (int i = 0; i < p->recents; i++)
        if (!is_same(p->recent[i], m))
            rest[n++] = p->recent[i];
    memcpy(p->recent, rest, sizeof rest);
    p->recents = MIN(n, 7);
    p->last = m;
}

static bool parse_recalled(struct parser *p, struct reference_block *b,
                           struct reference_motion first, struct reference_motion second)
{
    const int n = 4 << b->s;
    if (b->y > 0 && b->x + n < p->plane->w && (b->y % 32 == 0 || b->x / n % 2 == 0) &&
        frac_block_at(p->plane, b->x + n, b->y - 1)->mode == FRAC_MOVING)
        remember(p, frac_block_at(p->plane, b->x + n, b->y - 1)->motion);
    struct reference_motion others[8];
    int count = 0, i = 0;
    for (int k = -1; k < p->recents; k++) {
        others[count] = k < 0 ? p->last : p->recent[k];
        count += !is_same(others[count], first) && !is_same(others[count], second);
    }
    if (count == 0 || !bit(p, &p->c->recalled[b->s]))
        return false;
    while (i < count - 1 && !bit(p, &p->c->that[i]))
        i++;
    b->motion = others[i];
    return true;
}

static void parse_motion(struct parser *p, struct reference_block *b)
{
    struct reference_motion offers[2] = { p->last };
    int n = 0;
    for (int i = 0; i < 2; i++) {
        const struct reference_block *near = frac_block_at(p->plane, b->x - !i, b->y - i);
        if (near && near->mode == FRAC_MOVING && (n == 0 || !is_same(offers[0], near->motion)))
            offers[n++] = near->motion;
    }
    const int merged = bit(p, &p->c->merged[b->s][n == 2]);
    if (merged || !parse_recalled(p, b, offers[0], offers[n == 2])) {
        const struct reference_motion base = offers[n == 2 && bit(p, &p->c->upper[merged])];
        b->motion = merged ? base : parse_change(p, base);
    }
    remember(p, b->motion);
}

/* -1 if it is missing. */
static int side(const struct parser *p, const struct reference_block *b, bool is_left)
{
    int t = b->s, sum = 0, number = 0;
    while (t > 0 && (is_left ? b->y + (4 << t) > p->plane->h : b->x + (4 << t) > p->plane->w))
        t--;
    for (int i = 0; i < 4 << t; i += 4) {
        const struct reference_block *near = is_left ? frac_block_at(p->plane, b->x - 1, b->y + i)
                                                     : frac_block_at(p->plane, b->x + i, b->y - 1);
        if (near && near->mode != FRAC_MOVING) {
            sum += near->mean;
            number++;
        }
    }
    return number ? 16 * sum / number : -1;
}

static void parse_mean(struct parser *p, struct reference_block *b)
{
    const int step = MAX(p->picture->mean_step >> b->s, 16);
    const int left = side(p, b, true), above = side(p, b, false);
    int predicted = MAX(left, above) >= 0 ? MAX(left, above) : 16 * p->last_mean, c = 3;
    const struct reference_block *block = frac_block_at(p->plane, b->x - 1, b->y - 1);
    if (left >= 0 && above >= 0 && block) {
        const int corner = block->mode == FRAC_MOVING ? (left + above) / 2 : 16 * block->mean;
        const int e = abs(left - corner) + abs(above - corner);
        predicted = frac_clamp((3 * (left + above) - 2 * corner) / 4, 0, 16 * p->plane->top);
        c = (e >= 2 * step) + (e >= 5 * step) + (e >= 12 * step);
    }
    const int index =
        (predicted + step / 2) / step + signed_count(p, &p->c->mean[b->mode == FRAC_MAPPED][c]);
    p->is_valid &= index >= 0 && index <= (16 * p->plane->top + step - 1) / step;
    p->last_mean = b->mean = p->is_valid ? frac_sample(p->plane, (index * step + 8) >> 4) : 0;
}

static int places(int z, int n, int g)
{
    return (z / 2 - n) / g + 1;
}

static void parse_grid(struct parser *p, struct reference_block *b)
{
    const int n = 4 << b->s, columns = places(p->plane->w, n, n);
    const int all = columns * places(p->plane->h, n, n), r = MAX(bits(all) - 14, 0);
    int i = tree(p, p->c->grid, bits(all) - r) << r;
    if (r > 0)
        i += uniform(p, 1 << r);
    p->is_valid &= i < all;
    b->dx = i % columns * n;
    b->dy = i / columns * n;
}

static int parse_pool(struct parser *p, struct reference_block *b)
{
    static const int widths[] = { 5, 16, 64, 128 };
    int pool = 0, column, row;
    while (pool < 3 && !bit(p, &p->c->pool[b->s][pool]))
        pool++;
    const int n = 4 << b->s, w = widths[pool], g = pool == 0 && b->s > 0 ? n / 8 : n / 4;
    const int across = places(p->plane->w, n, g), down = places(p->plane->h, n, g);
    const int columns = MIN(w, across), rows = MIN(w, down);
    if (pool == 0) {
        const int i = tree(p, p->c->own, 5);
        column = i % 5;
        row = i / 5;
    } else {
        column = pool == 1 ? tree(p, p->c->near[0], 4) : uniform(p, columns);
        row = pool == 1 ? tree(p, p->c->near[1], 4) : uniform(p, rows);
        b->isometry = tree(p, p->c->isometry[pool > 1], 3);
    }
    p->is_valid &= column < columns && row < rows;
    b->dx = (frac_clamp((b->x / 2 - n / 4) / g - w / 2, 0, across - columns) + column) * g;
    b->dy = (frac_clamp((b->y / 2 - n / 4) / g - w / 2, 0, down - rows) + row) * g;
    return pool;
}

static void parse_map(struct parser *p, struct reference_block *b)
{
    int o = 0;
    if (p->picture->flags & FRAC_GRID)
        parse_grid(p, b);
    else
        o = parse_pool(p, b) == 0;
    const int step = p->picture->scale_step;
    b->scale = step * (1 + tree(p, p->c->scale[o][b->s], bits(31 / step)));
    p->is_valid &= b->scale <= 31;
    if (bit(p, &p->c->negative[o]))
        b->scale = -b->scale;
}

static void parse_block(struct parser *p, int x, int y, int s)
{
    const struct reference_plane *plane = p->plane;
    if (x >= plane->w || y >= plane->h || !p->is_valid)
        return;
    int finer = 0, modes[3] = { 0 };
    for (int i = 0; i < 2; i++) {
        const struct reference_block *near = frac_block_at(plane, x - i, y - !i);
        if (near) {
            finer += near->s < s;
            modes[near->mode]++;
        }
    }
    const int n = 4 << s;
    if (s > 0 && bit(p, &p->c->split[s][finer])) {
        for (int i = 0; i < 4; i++)
            parse_block(p, x + i % 2 * n / 2, y + i / 2 * n / 2, s - 1);
        return;
    }
    struct reference_block b = { .x = x, .y = y, .s = s };
    if (!(p->picture->flags & FRAC_KEY) && bit(p, &p->c->moves[s][modes[FRAC_MOVING]]))
        b.mode = FRAC_MOVING;
    else if (plane->w >= 2 * n && plane->h >= 2 * n && bit(p, &p->c->mapped[s][modes[FRAC_MAPPED]]))
        b.mode = FRAC_MAPPED;
    if (b.mode != FRAC_MOVING)
        parse_mean(p, &b);
    else if (plane == p->picture->planes)
        (p->picture->version == 1 ? parse_vector : parse_motion)(p, &b);
    if (b.mode == FRAC_MAPPED)
        parse_map(p, &b);
    for (int j = y; j < MIN(y + n, plane->h); j += 4)
        for (int i = x; i < MIN(x + n, plane->w); i += 4)
            plane->blocks[j / 4 * (plane->w / 4) + i / 4] = b;
}

static void place_unit(const struct reference_plane *plane, struct reference_unit unit)
{
    for (int v = 0; v < unit.n; v++) {
        for (int u = 0; u < unit.n; u++) {
            *frac_level_at(plane, unit, u, v) = 0;
            if (frac_block_at(plane, unit.x + u, unit.y + v))
                plane->units[(unit.y + v) / 4 * (plane->w / 4) + (unit.x + u) / 4] = unit;
        }
    }
}

static int coded_neighbours(const struct reference_plane *plane, int x, int y)
{
    return (frac_unit_at(plane, x - 1, y).n > 0) + (frac_unit_at(plane, x, y - 1).n > 0);
}

static int nonzero_level(struct parser *p, struct context *above_one, struct context *above_two,
                         struct counter *rest)
{
    const int level = !bit(p, above_one) ? 1 : !bit(p, above_two) ? 2 : 3 + count(p, rest);
    p->is_valid &= level <= (p->picture->version == 1 ? 4095 : 32767);
    return even(p) ? -level : level;
}

static int class_of(int sum)
{
    const int k = bits(sum + 5) - 1;
    return MIN(2 * k + ((sum + 4) >> (k - 1)) - 6, 23);
}

static void set_priors(struct reference_contexts *c)
{
    for (int k = 0; k < 24; k++) {
        const int m = (4 + 2 * (k % 2)) << k / 2;
        const struct context prior = { (1 << 24) / (256 + m) - 32768, 8 };
        for (int zone = 1; zone < 7; zone++)
            c->nonzero[zone][k] = prior;
        c->above[0][0][k] = c->above[0][1][k] = c->above[1][0][k] = c->above[1][1][k] = prior;
    }
}

static void parse_levels(struct parser *p, struct reference_unit unit)
{
    const struct reference_block *block = frac_block_at(p->plane, unit.x, unit.y);
    const bool has_mean = block->mode != FRAC_MOVING && 4 << block->s <= unit.n;
    int g[32][32];
    place_unit(p->plane, unit);
    for (int d = 0; d <= 2 * unit.n - 2; d++) {
        const int zone = d == 0 ? !has_mean : MIN(bits(d + 1) + 1, 6);
        int total = 0, any = 0;
        for (int u = MAX(d - unit.n + 1, 0); u <= MIN(d, unit.n - 1); u++) {
            const int v = d - u, a = d == 0 ? 192 : u > 0 ? g[u - 1][v] : g[u][v - 1];
            const int b = v > 0 ? g[u][v - 1] : a;
            const int k = class_of(a + b + (u > 0 && v + 1 < unit.n ? g[u - 1][v + 1] : a));
            int *level = frac_level_at(p->plane, unit, u, v);
            if (bit(p, &p->c->nonzero[zone][k]))
                *level = nonzero_level(p, &p->c->above[0][d == 0][k], &p->c->above[1][d == 0][k],
                                       &p->c->rest[k / 2]);
            g[u][v] = (a + b) / 4 + 32 * MIN(abs(*level), 255);
            total += g[u][v];
            any |= *level;
        }
        if (any && d < 2 * unit.n - 2 &&
            !bit(p, &p->c->more[bits(unit.n) - 2][zone][class_of(total) / 2]))
            return;
    }
}

static void parse_node(struct parser *p, int x, int y, int s)
{
    const struct reference_block *block = frac_block_at(p->plane, x, y);
    if (!block)
        return;
    const int n = 4 << s, k = 2 * (int)block->mode + (block->s >= s);
    const int left = frac_unit_at(p->plane, x - 1, y).n, up = frac_unit_at(p->plane, x, y - 1).n;
    const int l = (left > 0 && left < n), a = (up > 0 && up < n);
    const bool is_staged = frac_is_staged(p->picture), is_too_large = is_staged && s > block->s;
    if (!is_too_large && !bit(p, &p->c->coded[s][k][coded_neighbours(p->plane, x, y)]))
        return;
    if (is_too_large || (s > 0 && !is_staged && bit(p, &p->c->parted[s][k][l + a])))
        for (int i = 0; i < 4; i++)
            parse_node(p, x + i % 2 * n / 2, y + i / 2 * n / 2, s - 1);
    else
        parse_levels(p, (struct reference_unit){ x, y, n });
}

static int parse_level_v1(struct parser *p, struct reference_unit unit, int u, int v, int i,
                          int last)
{
    static const int beyond[5][2] = { { 0, 1 }, { 0, 2 }, { 1, 0 }, { 1, 1 }, { 2, 0 } };
    int near = 0;
    for (int k = 0; k < 5; k++)
        if (u + beyond[k][0] < 8 && v + beyond[k][1] < 8)
            near +=
                MIN(abs(*frac_level_at(p->plane, unit, u + beyond[k][0], v + beyond[k][1])), 255);
    const int zone = (i > 0) + (i > 5) + (i > 20), c = i == last ? 5 : MIN(near / 2, 4);
    if (i < last && !bit(p, &p->c->nonzero[zone][MIN((near + 1) / 2, 4)]))
        return 0;
    return nonzero_level(p, &p->c->above[0][0][c], &p->c->above[1][0][c],
                         &p->c->rest[(near >= 12) + (near >= 36)]);
}

static void parse_unit_v1(struct parser *p, int x, int y)
{
    const struct reference_block *b = frac_block_at(p->plane, x, y);
    const struct reference_unit unit = { x, y, 8 };
    const int k = b->s < 2 ? 0 : b->mode == FRAC_FLAT ? 1 : 2;
    if (!bit(p, &p->c->coded[0][k][coded_neighbours(p->plane, x, y)]))
        return;
    place_unit(p->plane, unit);
    const int last = tree(p, p->c->last, 6);
    for (int sum = 14, i = 63; sum >= 0; sum--)
        for (int u = MIN(sum, 7); u >= MAX(sum - 7, 0); u--, i--)
            if (i <= last)
                *frac_level_at(p->plane, unit, u, sum - u) =
                    parse_level_v1(p, unit, u, sum - u, i, last);
}

static void parse_square(struct parser *p, int x, int y)
{
    parse_node(p, x, y, 3);
    bool has_strength = frac_is_staged(p->picture);
    for (int i = 0; i < 64; i++)
        has_strength |= frac_unit_at(p->plane, x + i % 8 * 4, y + i / 8 * 4).n > 0;
    int *strength = frac_strength_at(p->plane, x, y);
    *strength = 0;
    if (has_strength && p->picture->smooth)
        *strength = p->last_strength = tree(p, p->c->strength[p->last_strength], 2);
}

static void parse_residual(struct parser *p)
{
    const int side = p->picture->version == 1 ? 8 : 32;
    memset(p->plane->units, 0, sizeof *p->plane->units * p->plane->w * p->plane->h / 16);
    if (p->picture->version > 1 && p->c->nonzero[1][0].seen == 0)
        set_priors(p->c);
    p->last_strength = 0;
    for (int y = 0; y < p->plane->h; y += side)
        for (int x = 0; x < p->plane->w; x += side)
            (p->picture->version == 1 ? parse_unit_v1 : parse_square)(p, x, y);
}

bool frac_reference_parse(struct reference_picture *picture, const uint8_t *bytes,
                          const uint8_t *end)
{
    struct parser p = { bytes, end, UINT32_MAX, .is_valid = true, .picture = picture };
    p.last = frac_no_motion(picture);
    for (int i = 0; i < 4; i++)
        p.code = (p.code << 8) + next_byte(&p);
    for (int i = 0; i < picture->count; i++) {
        p.plane = &picture->planes[i];
        p.c = &picture->contexts[i > 0];
        p.last_mean = (p.plane->top + 1) / 2;
        for (int y = 0; y < p.plane->h; y += 32)
            for (int x = 0; x < p.plane->w; x += 32)
                parse_block(&p, x, y, 3);
        if (picture->residual_step)
            parse_residual(&p);
    }
    return p.is_valid;
}
