/* distance.cl: squared distances between patches of the guide.
 *
 * A lane is a stack of references, one below the other; `x` is lane 0's, and the others follow STEP
 * apart. With codes r of a reference and c of a candidate,
 *
 *     d = sum (r - c)^2 = sum r^2 + sum c (c - 2 m) - 2 sum c (r - m),
 *
 * which needs only dot products of an unsigned and a signed byte. Where four of those must fit a
 * short, m is 64; otherwise it is 0. Each sum runs down the whole stack, and a patch's is the
 * difference of two readings, so overlapping patches share their rows. d <= 64 * 127^2 < 2^20. */
#include "cl/dot.h"
#include "guide.cl"

#define COLUMN 16 /* candidates, one below the other */
#define STACK STACK_HEIGHT(STEP, SCHEDULE_GPU)
#define STACK_ROWS (PATCH + (STACK - 1) * STEP)
#define TOGETHER (LANES == 16 ? 8 : 4)               /* candidates whose sums run side by side */
#define MIDDLES (DOT8_ADDS_SHORTS ? 0x40404040u : 0) /* m, in each byte */

struct stack {
    ints centred[STACK_ROWS][2]; /* r - m */
    ints energy[STACK];          /* sum r^2 */
};

INLINE void load_row(ints codes[2], __global const int *words, struct guide guide, int x, int y,
                     int row)
{
    codes[0] = INTS_AT(words + guide_index(guide, x, y) + row * GUIDE_PITCH(guide));
    codes[1] = INTS_AT(words + guide_index(guide, x + 4, y) + row * GUIDE_PITCH(guide));
}

INLINE ints add_candidate_energy(ints sum, const ints codes[2])
{
    const ints lowered[2] = { codes[0] | (int)(2 * MIDDLES), codes[1] | (int)(2 * MIDDLES) };
    return add_dot8(sum, codes, lowered);
}

INLINE void make_stack(struct stack *stack, ints codes[STACK_ROWS][2])
{
    ints energy[STACK_ROWS + 1] = { 0 };
    UNROLL
    for (int row = 0; row < STACK_ROWS; row++) {
        energy[row + 1] = energy[row];
        UNROLL
        for (int i = 0; i < 2; i++) {
            stack->centred[row][i] =
                ((codes[row][i] & 0x7f7f7f7f) + (int)MIDDLES) ^ (int)(2 * MIDDLES);
            const ints alone[2] = { codes[row][i], 0 };
            energy[row + 1] = add_dot8(energy[row + 1], alone, alone);
        }
    }
    UNROLL
    for (int s = 0; s < STACK; s++)
        stack->energy[s] = energy[s * STEP + PATCH] - energy[s * STEP];
}

INLINE_ON_GPU void load_stack(struct stack *stack, __global const int *words, struct guide guide,
                              int x, int y)
{
    ints codes[STACK_ROWS][2];
    UNROLL
    for (int row = 0; row < STACK_ROWS; row++)
        load_row(codes[row], words, guide, x, y, row);
    make_stack(stack, codes);
}

/* From each reference of the stack to a column of candidates. The first lies at (x, y) for the top
 * reference, and the others' lie as far from them. */
INLINE void measure_column(const struct stack *stack, __global const int *words, struct guide guide,
                           int x, int y, uints distances[STACK][COLUMN])
{
    ints codes[COLUMN + STACK_ROWS - 1][2], energy[COLUMN + STACK_ROWS];
    energy[0] = 0;
    UNROLL
    for (int row = 0; row < COLUMN + STACK_ROWS - 1; row++) {
        load_row(codes[row], words, guide, x, y, row);
        energy[row + 1] = add_candidate_energy(energy[row], codes[row]);
    }
    UNROLL
    for (int first = 0; first < COLUMN; first += TOGETHER) {
        ints cross[TOGETHER] = { 0 }, start[TOGETHER][STACK];
        UNROLL
        for (int row = 0; row < STACK_ROWS; row++) {
            const int ended = row + 1 - PATCH;
            UNROLL
            for (int j = 0; j < TOGETHER; j++) {
                const int at = first + j + row;
                if (row % STEP == 0 && row / STEP < STACK)
                    start[j][row / STEP] = energy[at] - 2 * cross[j] - stack->energy[row / STEP];
                cross[j] = add_dot8(cross[j], codes[at], stack->centred[row]);
                if (ended >= 0 && ended % STEP == 0)
                    distances[ended / STEP][first + j] =
                        as_uints(energy[at + 1] - 2 * cross[j] - start[j][ended / STEP]);
            }
        }
    }
}
