/* predictor.cl: what encoder and decoder both work out from the samples before: a prediction and
 * a class for each sample.
 *
 * A row's even samples depend only on the rows above, and its odd samples on those and on the even
 * ones. So the lanes are neighbouring pairs of one row, and nothing is transposed. The class
 * follows the activity, sixteen times a running mean of the residuals, which is smoothed along the
 * row and halved at each row down. REACH sets how many terms a prediction has. */
#include "rows.cl"
#include "words.cl"

enum { WINDOW_WORDS = 10 * ROW_WORDS + ROW_MARGIN };

struct window {
    uint width, pairs;
    local uint *now, *above[3]; /* codes */
    local uint *evens;          /* this row's even codes, in the low halves */
    local uint *residuals[2];   /* this row's even and odd ones */
    local uint *activity, *next_activity;
    local uint *spare;
};

INLINE struct window open_window(local uint *memory, const struct kernel_block *block)
{
    EACH_LANE (i, WINDOW_WORDS)
        AT(local, memory + i) = 0;
    LOCAL_BARRIER();
    local uint *row = memory + ROW_MARGIN;
    return (struct window){ block->width,
                            pairs_of(block),
                            row,
                            { row + ROW_WORDS, row + 2 * ROW_WORDS, row + 3 * ROW_WORDS },
                            row + 4 * ROW_WORDS,
                            { row + 5 * ROW_WORDS, row + 6 * ROW_WORDS },
                            row + 7 * ROW_WORDS,
                            row + 8 * ROW_WORDS,
                            row + 9 * ROW_WORDS };
}

/* Moves down from row y, whose codes have been shared. Rows above the block are copies of its top
 * row. A barrier must come before the next prediction. */
INLINE void slide_window(struct window *window, uint y)
{
    EACH_ITEM (i, y == 0 ? window->pairs + 4 : 0)
        window->above[0][(int)i - 2] = window->above[1][(int)i - 2] = window->now[(int)i - 2];
    local uint *oldest = window->above[2], *activity = window->next_activity;
    window->above[2] = window->above[1];
    window->above[1] = window->above[0];
    window->above[0] = window->now;
    window->now = oldest;
    window->next_activity = window->activity;
    window->activity = activity;
    extend_row(activity, window->pairs);
}

INLINE uints weigh_three(const struct window *window, int up, place i, const uint *weights)
{
    local const uint *row = window->above[up];
    return dot_pairs(BESIDE(window, row, i, -1), weights[0]) +
           dot_pairs(AT(local, row + i), weights[1]) +
           dot_pairs(BESIDE(window, row, i, 1), weights[2]);
}

/* A prediction with WEIGHT_BITS of fraction. The low halves of `evens` are the row's even codes. */
INLINE uints predict(const struct window *window, const struct kernel_pass *pass,
                     local const uint *evens, place i, bool odd)
{
    uints sum = pass->bias + weigh_three(window, 0, i, pass->weights);
    if (odd)
        sum += dot_pairs(make_pair(AT(local, evens + i), BESIDE(window, evens, i, 1)),
                         pass->weights[3]);
    if (REACH >= 1)
        sum += weigh_three(window, 1, i, pass->weights + 4);
    if (REACH >= 2) {
        sum += weigh_three(window, 2, i, pass->weights + 7) +
               dot_pairs(BESIDE(window, window->above[0], i, -2), pass->weights[10]) +
               dot_pairs(BESIDE(window, window->above[0], i, 2), pass->weights[11]);
        if (odd)
            sum += dot_pairs(make_pair(BESIDE(window, evens, i, -1), BESIDE(window, evens, i, 2)),
                             pass->weights[12]);
    }
    return sum;
}

/* The activity at an even sample. The next two take it as `smoothed`. */
INLINE uints even_activity(const struct window *window, place i)
{
    local const uint *above = window->activity;
    return (BESIDE(window, above, i, -1) + 2u * AT(local, above + i) +
            BESIDE(window, above, i, 1)) >>
           2;
}

INLINE uints odd_activity(const struct window *window, place i, uints smoothed)
{
    local const uint *evens = window->residuals[0];
    return smoothed - ((smoothed + 3u) >> 2) +
           2u * (AT(local, evens + i) + BESIDE(window, evens, i, 1));
}

/* The top row's even residuals say nothing of the noise, having had nothing to be predicted from.
 */
INLINE void pass_activity_down(const struct window *window, uint y, place i, uints smoothed,
                               uints odd)
{
    const uints even = AT(local, window->residuals[0] + i) & (y == 0 ? 0 : ~0u);
    AT(local, window->next_activity + i) = (smoothed >> 1) + ((even + odd) << (y == 0 ? 4 : 2));
}

/* There are two classes an octave, so a float's bits from CLASS_SHIFT up are ZERO_CLASS plus the
 * class. That is not yet limited to CLASSES; the last begins by LAST_CLASS_ACTIVITY. */
enum { CLASS_SHIFT = 22, ZERO_CLASS = 2 * (127 + 2), LAST_CLASS_ACTIVITY = 3 << 16 };

INLINE uints class_bits(uints activity)
{
    return as_uints(to_floats(as_ints(activity + 4u)));
}

/* A residual numbers the differences 0, -1, 1, -2... from the prediction. This folds a pair. */
INLINE uints fold(both_halves differences)
{
    return as_uints((differences + differences) ^ differences >> 15);
}

INLINE uints unfold(uints residual)
{
    return residual >> 1 ^ spread_bit(residual, 0);
}

/* A CPU has a shorter loop for rows of even width whose residuals are not mirrored. */
INLINE bool is_plain_row(const struct window *window, uint mirror)
{
    return !SCHEDULE_GPU && window->width % 2 == 0 && !mirror;
}

/* A last odd sample that does not exist has the even one's code and residual. */
INLINE uints or_even(const struct window *window, uint i, uints odd, uints even, bool is_plain)
{
    return is_plain ? odd : choose(is_below(lanes_from(i), window->width / 2), odd, even);
}

INLINE flags has_sample(const struct kernel_block *block, uint i, bool odd)
{
    return is_below(lanes_from(i), (block->width + !odd) / 2);
}

/* Keeps `passes` those of row y, if it is called for each row. */
INLINE void choose_passes(struct kernel_pass passes[2], global const struct kernel_model *model,
                          uint y)
{
    if (y < 2) {
        passes[0] = model->passes[y == 0 ? PASS_TOP : PASS_EVEN];
        passes[1] = model->passes[(y == 0 ? PASS_TOP : PASS_EVEN) + 1];
    }
}

INLINE local uint *residual_at(const struct window *window, uint x)
{
    return window->residuals[0] + x % 2 * ROW_WORDS + x / 2;
}

/* Sample x of a row of pairs. */
INLINE uint half_at(local const uint *pairs, uint x)
{
    return (pairs[x / 2] >> x % 2 * 16) & 0xFFFFu;
}

/* The paper's prediction: the mean of the codes to the left and above, or the one that exists. */
INLINE uint predict_as_paper(const struct window *window, uint x, uint y, uint left)
{
    const uint top = y > 0 ? half_at(window->above[0], x) ^ 0x8000u : x > 0 ? left : 0;
    return x > 0 ? (left + top) / 2 : top;
}
