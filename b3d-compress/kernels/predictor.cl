/* predictor.cl: what encoder and decoder both work out from the samples before: a prediction and
 * a class for each sample.
 *
 * A row's even samples depend only on the rows above, and its odd samples on those and on the even
 * ones. So the lanes are neighbouring pairs of one row, and nothing is transposed. The class
 * follows the activity, sixteen times a running mean of the residuals, which is smoothed along the
 * row and halved at each row down. REACH sets how many terms a prediction has. */
#include "rows.cl"
#include "words.cl"

enum { WINDOW_WORDS = 8 * ROW_WORDS + ROW_MARGIN };

struct window {
    local uint *now, *above[3]; /* codes */
    local uint *evens;          /* this row's even codes, each paired with its residual */
    local uint *activity, *smoothed;
    local uint *spare;
};

INLINE struct window open_window(local uint *memory)
{
    EACH_LANE (i, WINDOW_WORDS)
        AT(local, memory + i) = 0;
    LOCAL_BARRIER();
    local uint *row = memory + ROW_MARGIN;
    return (struct window){ row,
                            { row + ROW_WORDS, row + 2 * ROW_WORDS, row + 3 * ROW_WORDS },
                            row + 4 * ROW_WORDS,
                            row + 5 * ROW_WORDS,
                            row + 6 * ROW_WORDS,
                            row + 7 * ROW_WORDS };
}

/* Moves down from row y. Rows above the block are copies of its top row. */
INLINE void slide_window(struct window *window, uint y, uint pairs)
{
    extend_row(window->now, pairs);
    extend_row(window->activity, pairs);
    EACH_ITEM (i, y == 0 ? pairs + 4 : 0)
        window->above[0][(int)i - 2] = window->above[1][(int)i - 2] = window->now[(int)i - 2];
    local uint *oldest = window->above[2];
    window->above[2] = window->above[1];
    window->above[1] = window->above[0];
    window->above[0] = window->now;
    window->now = oldest;
    LOCAL_BARRIER();
}

INLINE uints weigh_three(local const uint *pairs, const uint *weights)
{
    return dot_pairs(AT(local, pairs - 1), weights[0]) + dot_pairs(AT(local, pairs), weights[1]) +
           dot_pairs(AT(local, pairs + 1), weights[2]);
}

/* A prediction with WEIGHT_BITS of fraction. */
INLINE uints predict(const struct window *window, const struct kernel_pass *pass, uint i, bool odd)
{
    local const uint *evens = window->evens + i, *above = window->above[0] + i;
    uints sum = pass->bias + weigh_three(above, pass->weights);
    if (odd)
        sum += dot_pairs(make_pair(AT(local, evens), AT(local, evens + 1)), pass->weights[3]);
    if (REACH >= 1)
        sum += weigh_three(window->above[1] + i, pass->weights + 4);
    if (REACH >= 2) {
        sum += weigh_three(window->above[2] + i, pass->weights + 7) +
               dot_pairs(AT(local, above - 2), pass->weights[10]) +
               dot_pairs(AT(local, above + 2), pass->weights[11]);
        if (odd)
            sum +=
                dot_pairs(make_pair(AT(local, evens - 1), AT(local, evens + 2)), pass->weights[12]);
    }
    return sum;
}

/* Two classes an octave. The result is not yet limited to CLASSES. */
INLINE uints classify(const struct window *window, uint i, bool odd)
{
    uints activity;
    if (odd) {
        const uints beside =
            (AT(local, window->evens + i) >> 16) + (AT(local, window->evens + i + 1) >> 16);
        activity = (3u * AT(local, window->smoothed + i) >> 2) + 2u * beside;
    } else {
        local const uint *above = window->activity + i;
        activity = (AT(local, above - 1) + 2u * AT(local, above) + AT(local, above + 1)) >> 2;
        AT(local, window->smoothed + i) = activity;
    }
    return logarithm(activity + 4u, 1) - 4u;
}

/* A residual numbers the differences 0, -1, 1, -2... from the prediction. */
INLINE uints fold(uints difference)
{
    return (difference << 1 ^ spread_bit(difference, 15)) & 0xFFFFu;
}

INLINE uints unfold(uints residual)
{
    return residual >> 1 ^ spread_bit(residual, 0);
}

INLINE uints mirrored(const struct kernel_pass *pass, uints prediction, uints difference)
{
    const uints sign = spread_bit(prediction, WEIGHT_BITS - 1) & pass->mirror;
    return (difference ^ sign) - sign;
}

INLINE uints residual_of(const struct kernel_pass *pass, uints prediction, uints code)
{
    return fold(mirrored(pass, prediction, code - (prediction >> WEIGHT_BITS)));
}

/* Right in its low half. */
INLINE uints code_of(const struct kernel_pass *pass, uints prediction, uints residual)
{
    return (prediction >> WEIGHT_BITS) + mirrored(pass, prediction, unfold(residual));
}

INLINE flags has_sample(const struct kernel_block *block, uint i, bool odd)
{
    if (ON_HOST && block->width == BLOCK_WIDTH)
        return is_below(0, 1);
    return is_below(lanes_from(i), (block->width + !odd) / 2);
}

/* Takes a coded sample into the window. A missing last odd sample repeats the even one. The top
 * row's even residuals say nothing of the noise, having had nothing to be predicted from. */
INLINE void remember(const struct window *window, const struct kernel_block *block, uint y, uint i,
                     bool odd, uints code, uints residual)
{
    const uints own = make_pair(code, residual);
    if (!odd) {
        AT(local, window->evens + i) = own;
        return;
    }
    const uints first = AT(local, window->evens + i);
    const uints second = choose(has_sample(block, i, true), own, first);
    AT(local, window->now + i) = make_pair(first, second);
    AT(local, window->activity + i) =
        y == 0 ? second >> 16 << 4
               : (AT(local, window->smoothed + i) >> 1) + 4u * ((first >> 16) + (second >> 16));
}

INLINE struct kernel_pass pass_of(global const struct kernel_model *model, uint y, bool odd)
{
    return model->passes[(y == 0 ? PASS_TOP : PASS_EVEN) + odd];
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
