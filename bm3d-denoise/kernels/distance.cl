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

#ifndef MEASURED /* those of a column that a window can hold */
#define MEASURED COLUMN
#endif
#define WORDS (CUBES ? 4 : 2) /* of a row; a cube's are the same row in each of its slices */
#define STACK STACK_HEIGHT(STEP, SCHEDULE_GPU)
#define STACK_ROWS (PATCH_SIDE + (STACK - 1) * STEP)
#define TOGETHER (LANES == 16 && !CUBES ? 8 : 4)     /* candidates whose sums run side by side */
#define MIDDLES (DOT8_ADDS_SHORTS ? 0x40404040u : 0) /* m, in each byte */

struct stack {
    ints centred[STACK_ROWS][WORDS]; /* r - m */
    ints energy[STACK];              /* sum r^2 */
};

INLINE void load_row(ints codes[WORDS], __global const int *words, struct guide guide, int x, int y,
                     int row)
{
    UNROLL
    for (int i = 0; i < WORDS; i++)
        codes[i] = INTS_AT(
            words +
            (CUBES ? guide_index(guide, x, y) + i * guide.size : guide_index(guide, x + 4 * i, y)) +
            row * GUIDE_PITCH(guide));
}

INLINE ints add_row_product(ints sum, const ints a[WORDS], const ints b[WORDS])
{
    UNROLL
    for (int i = 0; i < WORDS; i += 2)
        sum = add_dot8(sum, a + i, b + i);
    return sum;
}

INLINE ints add_candidate_energy(ints sum, const ints codes[WORDS])
{
    ints lowered[WORDS];
    UNROLL
    for (int i = 0; i < WORDS; i++)
        lowered[i] = codes[i] | (int)(2 * MIDDLES);
    return add_row_product(sum, codes, lowered);
}

INLINE void make_stack(struct stack *stack, ints codes[STACK_ROWS][WORDS])
{
    ints energy[STACK_ROWS + 1] = { 0 };
    UNROLL
    for (int row = 0; row < STACK_ROWS; row++) {
        energy[row + 1] = energy[row];
        UNROLL
        for (int i = 0; i < WORDS; i++) {
            stack->centred[row][i] =
                ((codes[row][i] & 0x7f7f7f7f) + (int)MIDDLES) ^ (int)(2 * MIDDLES);
            const ints alone[2] = { codes[row][i], 0 };
            energy[row + 1] = add_dot8(energy[row + 1], alone, alone);
        }
    }
    UNROLL
    for (int s = 0; s < STACK; s++)
        stack->energy[s] = energy[s * STEP + PATCH_SIDE] - energy[s * STEP];
}

INLINE_ON_GPU void load_stack(struct stack *stack, __global const int *words, struct guide guide,
                              int x, int y)
{
    ints codes[STACK_ROWS][WORDS];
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
    ints codes[MEASURED + STACK_ROWS - 1][WORDS], energy[MEASURED + STACK_ROWS];
    energy[0] = 0;
    UNROLL
    for (int row = 0; row < MEASURED + STACK_ROWS - 1; row++) {
        load_row(codes[row], words, guide, x, y, row);
        energy[row + 1] = add_candidate_energy(energy[row], codes[row]);
    }
    UNROLL
    for (int first = 0; first < MEASURED; first += TOGETHER) {
        ints cross[TOGETHER] = { 0 }, start[TOGETHER][STACK];
        UNROLL
        for (int row = 0; row < STACK_ROWS; row++) {
            const int ended = row + 1 - PATCH_SIDE;
            UNROLL
            for (int j = 0; j < TOGETHER; j++) {
                const int at = first + j + row;
                if (row % STEP == 0 && row / STEP < STACK)
                    start[j][row / STEP] = energy[at] - 2 * cross[j] - stack->energy[row / STEP];
                cross[j] = add_row_product(cross[j], codes[at], stack->centred[row]);
                if (ended >= 0 && ended % STEP == 0)
                    distances[ended / STEP][first + j] =
                        as_uints(energy[at + 1] - 2 * cross[j] - start[j][ended / STEP]);
            }
        }
    }
}
