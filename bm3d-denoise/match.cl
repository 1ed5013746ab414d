/* match.cl: find the GROUP patches most like each reference patch.
 *
 * A lane is one reference. With codes r of the reference and c of a candidate,
 *
 *     d = sum (r - c)^2 = sum r^2 + sum c (c - 128) - 2 sum c (r - 64),
 *
 * which needs only dot products of an unsigned and a signed byte, four of which fit a short.
 * A key is min(d, 65534) above the displacement, so the smallest keys are the best matches, ties
 * are settled the same way everywhere, and the reference itself (key 0) comes first. Keys go
 * through sorting networks, a column of candidates at a time, with no branch on the data. */

#define COLUMN 16
#define NO_MATCH 0xffffffffu

INLINE void order(uints *low, uints *high)
{
    const uints a = *low, b = *high;
    *low = LESSER(a, b);
    *high = GREATER(a, b);
}

/* Batcher's odd-even merge sort. */
INLINE void sort_column(uints keys[COLUMN])
{
    UNROLL for (int run = 1; run < COLUMN; run *= 2) {
        UNROLL for (int gap = COLUMN / 2; gap > 0; gap /= 2) {
            UNROLL for (int i = 0; i < COLUMN; i++) {
                if (gap <= run && i / (2 * run) == (i + gap) / (2 * run) &&
                    i / gap % 2 == (gap < run))
                    order(&keys[i], &keys[i + gap]);
            }
        }
    }
}

/* The lesser of a rising and a falling list is bitonic, and holds the smallest keys of both. */
INLINE void keep_best(uints best[GROUP], uints keys[COLUMN])
{
    sort_column(keys);
    UNROLL for (int i = 0; i < LESSER(GROUP, COLUMN); i++)
        best[GROUP - 1 - i] = LESSER(best[GROUP - 1 - i], keys[i]);
    UNROLL for (int gap = GROUP / 2; gap > 0; gap /= 2) {
        UNROLL for (int i = 0; i < GROUP; i++) {
            if (!(i & gap))
                order(&best[i], &best[i + gap]);
        }
    }
}

struct reference {
    ints centred[PATCH][2]; /* r - 64 */
    ints energy;            /* sum r^2 */
};

INLINE void load_reference(struct reference *reference, __global const int *left,
                           __global const int *right, int pitch)
{
    reference->energy = 0;
    UNROLL for (int row = 0; row < PATCH; row++) {
        const ints codes[2] = { INTS_AT(left + row * pitch), INTS_AT(right + row * pitch) };
        UNROLL for (int i = 0; i < 2; i++) {
            reference->centred[row][i] = ((codes[i] & 0x7f7f7f7f) + 0x40404040) ^ (int)0x80808080;
            const ints alone[2] = { codes[i], 0 };
            reference->energy = add_dot8(reference->energy, alone, alone);
        }
    }
}

/* The distances to COLUMN candidates, one below the other. They share most of their rows. */
INLINE void measure_column(const struct reference *reference, __global const int *left,
                           __global const int *right, int pitch, uints distances[COLUMN])
{
    ints cross[COLUMN], energy_above[COLUMN], energy = 0;
    UNROLL for (int row = 0; row < COLUMN + PATCH - 1; row++) {
        const ints codes[2] = { INTS_AT(left + row * pitch), INTS_AT(right + row * pitch) };
        const ints lowered[2] = { codes[0] | (int)0x80808080, codes[1] | (int)0x80808080 };
        if (row < COLUMN) {
            cross[row] = 0;
            energy_above[row] = energy - reference->energy;
        }
        energy = add_dot8(energy, codes, lowered);
        UNROLL for (int i = 0; i < PATCH; i++) {
            if (row - i >= 0 && row - i < COLUMN)
                cross[row - i] = add_dot8(cross[row - i], codes, reference->centred[i]);
        }
        const int done = row - (PATCH - 1);
        if (done >= 0)
            distances[done] = as_uints(energy - energy_above[done] - 2 * cross[done]);
    }
}

/* Patches that overlap share noise, so a group of them averages out less than it seems to. */
INLINE void penalise_overlap(uints distances[COLUMN], int dx, int dy, int penalty)
{
    const int per_row = penalty * (PATCH - GREATER(dx, -dx));
    UNROLL for (int i = 0; i < COLUMN; i++) {
        const int y = dy + i, rows = GREATER(PATCH - GREATER(y, -y), 0);
        distances[i] += (dx | y) ? per_row * rows / PATCH_AREA : 0;
    }
}

/* Searches one frame at displacements from -(side / 2), within the planes. `x` is lane 0's. */
INLINE_ON_GPU void search(uints *restrict best, const struct reference *restrict reference, __global const int *words,
                   struct guide guide, struct planes planes, int x, int y, int side, int frame, int penalty)
{
    const int top = GREATER(-(side / 2), -y);
    const int bottom = LESSER(side - side / 2, planes.height - PATCH + 1 - y);
    for (int dy = top; dy < bottom; dy += COLUMN) {
        for (int dx = -(side / 2); dx < side - side / 2; dx++) {
            uints keys[COLUMN];
            measure_column(reference, words + guide_index(guide, x + dx, y + dy),
                           words + guide_index(guide, x + dx + 4, y + dy), guide.pitch, keys);
            if (frame == 0 && dx > -PATCH && dx < PATCH && dy < PATCH && dy + COLUMN > -PATCH)
                penalise_overlap(keys, dx, dy, penalty);
            const uints left = as_uints(x + dx + STEP * LANE_NUMBERS);
            const uints place = left > (uint)(planes.width - PATCH)
                                    ? (uints)NO_MATCH
                                    : (uints)((frame & 15) << 12 | (dx & 63));
            UNROLL for (int i = 0; i < COLUMN; i++) {
                const uint row = dy + i < bottom ? (dy + i & 63) << 6 : NO_MATCH;
                keys[i] = LESSER(keys[i], 0xfffeu) << 16 | place | row;
            }
            keep_best(best, keys);
        }
    }
}

INLINE ints signed_field(uints key, int lowest_bit, int bits)
{
    return as_ints(key << (32 - lowest_bit - bits)) >> (32 - bits);
}

/* Work-item: LANES references side by side. Writes where each match lies in the first channel's
 * planes. Where there are too few candidates, the reference fills the group. */
__kernel void match(__global const int *words, struct guide guide, struct planes planes,
                    struct references references, int window, int other_window, int penalty,
                    __global int *matches)
{
    const int column = get_global_id(0) * LANES, row = get_global_id(1);
    if (column >= references.columns || row >= references.rows)
        return;
    const int x = references.x + column * STEP, y = references.y + row * STEP;
    __global const int *own = words + planes.own_frame * guide.size;
    struct reference reference;
    load_reference(&reference, own + guide_index(guide, x, y), own + guide_index(guide, x + 4, y),
                   guide.pitch);
    uints best[GROUP];
    UNROLL for (int k = 0; k < GROUP; k++)
        best[k] = NO_MATCH;
    for (int frame = 0; frame < planes.frames; frame++)
        search(best, &reference, words + frame * guide.size, guide, planes, x, y,
               frame == planes.own_frame ? window : other_window, frame - planes.own_frame, penalty);
    const ints corner = planes.own_frame * planes.size + y * planes.pitch + x + STEP * LANE_NUMBERS;
    UNROLL for (int k = 0; k < GROUP; k++) {
        const uints key = best[k] == NO_MATCH ? (uints)0 : best[k];
        INTS_AT(matches + match_index(references, column, row, GROUP, k)) =
            corner + signed_field(key, 12, 4) * planes.size +
            signed_field(key, 6, 6) * planes.pitch + signed_field(key, 0, 6);
    }
}
