/* encode.cl: samples to residuals, and residuals to rANS streams. One work-group codes one block.
 *
 * Between the two, the host turns the counts of tokens into coding entries. A symbol is a residual
 * in its low half, and the index of its count and entry in its high half. A block's symbols lie in
 * coding order, each pass padded to a multiple of CODER_LANES with idle ones. */
#include "predictor.cl"
#include "rows.cl"
#include "words.cl"

INLINE uint padded_pairs(const struct kernel_block *block)
{
    return (pairs_of(block) + CODER_LANES - 1) / CODER_LANES * CODER_LANES;
}

INLINE uint symbol_count(const struct kernel_block *block)
{
    return 2 * padded_pairs(block) * block->rows;
}

/* These take the table's words for the two samples of a pair. */
INLINE uints codes_of(uints first, uints second)
{
    return make_pair(first, second) ^ CENTRE;
}

INLINE uints levels_of(uints first, uints second)
{
    return make_pair(first >> 16, second >> 16);
}

/* Reads a row into window->now. In lossy mode the file's samples become what will be restored. */
INLINE void read_codes(const struct window *window, const struct kernel_block *block,
                       global const struct kernel_model *model, global const uint *plan,
                       global uchar *row)
{
    const uint mapped = model->level_count ? pairs_of(block) : 0;
    read_row(block, row, mapped ? 0 : CENTRE, window->now);
    EACH_PAIR (i, mapped) {
        uints entries[2];
        look_up_pairs(plan + model->map, window->now + i, entries);
        AT(local, window->now + i) = codes_of(entries[0], entries[1]);
        AT(local, window->spare + i) = levels_of(entries[0], entries[1]);
    }
    if (model->is_lossy)
        write_row(block, row, 0, window->spare);
    share_row(window->now, window->pairs);
}

INLINE void subtract_lanes(const struct window *window, const struct kernel_pass passes[2],
                           bool is_plain)
{
    const uint mirrors = is_plain ? 0 : (passes[0].mirror & 0xFFFFu) | passes[1].mirror << 16;
    EACH_PAIR (i, window->pairs) {
        const uints even = predict(window, passes, window->now, i, false);
        const uints odd = predict(window, passes + 1, window->now, i, true);
        const uints fractions = make_pair(even << (16 - WEIGHT_BITS), odd << (16 - WEIGHT_BITS));
        const both_halves signs = AS_HALVES(fractions & mirrors) >> 15;
        const both_halves differences =
            AS_HALVES(AT(local, window->now + i)) -
            AS_HALVES(make_pair(even >> WEIGHT_BITS, odd >> WEIGHT_BITS));
        const uints residuals = fold((differences ^ signs) - signs);
        AT(local, window->residuals[0] + i) = residuals & 0xFFFFu;
        AT(local, window->residuals[1] + i) =
            or_even(window, i, residuals >> 16, residuals & 0xFFFFu, is_plain);
    }
}

/* Turns the row's codes into residuals. The encoder knows them all, so it takes both passes at
 * once. */
INLINE void predict_row(const struct window *window, const struct kernel_pass passes[2])
{
    if (is_plain_row(window, passes[0].mirror | passes[1].mirror))
        subtract_lanes(window, passes, true);
    else
        subtract_lanes(window, passes, false);
    share_row(window->residuals[0], window->pairs);
}

#if CODER == CODER_RANS

INLINE uints symbol_of(uints residual, uints activity, uint y, bool odd)
{
    /* A float's exponent and next two bits count the tokens. Below 4, where each residual has its
     * own token, they must advance as from 2 to 4. A class's bits already lie where its context
     * has them in a symbol. */
    const floats size = to_floats(as_ints(residual));
    const uints token = as_uints(max(as_ints(size), as_ints(size * 0.5f + 2.0f)));
    const uints class = class_bits(at_most(activity, y == 0 ? 0 : LAST_CLASS_ACTIVITY));
    const uint first_context = y == 0 ? TOP_CONTEXT + odd : odd * CLASSES;
    return bitselect(token >> 5, residual, (uints)0xFFFFu) + (class & -1u << CLASS_SHIFT) +
           (((first_context - ZERO_CLASS) << CLASS_SHIFT) - (as_uint(2.0f) >> 5));
}

/* Gives the symbols of the even and the odd samples, whether or not those exist. */
INLINE void classify_lanes(const struct window *window, uint y, place i, uints symbols[2])
{
    const uints smoothed = even_activity(window, i);
    symbols[0] = symbol_of(AT(local, window->residuals[0] + i), smoothed, y, false);
    const uints odd = AT(local, window->residuals[1] + i);
    symbols[1] = symbol_of(odd, odd_activity(window, i, smoothed), y, true);
    pass_activity_down(window, y, i, smoothed, odd);
}

INLINE uints or_idle(uints symbols, const struct kernel_block *block, uint i, bool odd)
{
    return choose(has_sample(block, i, odd), symbols, IDLE_CONTEXT * CONTEXT_WORDS << 16);
}

INLINE void classify_row(const struct window *window, const struct kernel_block *block, uint y,
                         global uint *evens)
{
    global uint *odds = evens + padded_pairs(block);
    EACH_PAIR (i, padded_pairs(block)) {
        if (!SCHEDULE_GPU) /* a store that misses the cache holds up all that follow */
            warm_up((global const uchar *)(evens + 2 * BLOCK_WIDTH + 2 * i), 2 * sizeof(uints));
        uints symbols[2];
        classify_lanes(window, y, i, symbols);
        AT(global, evens + i) = symbols[0];
        AT(global, odds + i) = symbols[1];
    }
    EACH_PAIR (i, block->width % (2 * CODER_LANES) ? padded_pairs(block) : 0) {
        AT(global, evens + i) = or_idle(AT(global, evens + i), block, i, false);
        AT(global, odds + i) = or_idle(AT(global, odds + i), block, i, true);
    }
}

INLINE void count_one(local uint *count)
{
#if SCHEDULE_GPU
    atomic_inc(count);
#else
    ++*count;
#endif
}

INLINE void clear_counts(local uint *counts)
{
    EACH_LANE (i, COUNT_WORDS)
        AT(local, counts + i) = 0;
}

INLINE void add_counts(global uint *totals, local const uint *counts)
{
    EACH_ITEM (i, IDLE_CONTEXT * CONTEXT_WORDS)
        if (counts[i])
            atomic_add(totals + i, counts[i]);
}

#if !STREAMS
/* find_symbols: on the GPU schedule an item takes a pair of each row. The tokens of one row in
 * count_every are counted; integer sums do not depend on their order. */
kernel void find_symbols(global const uint *restrict plan, global uchar *samples,
                         global uint *all_symbols, global uint *all_counts)
{
    local uint memory[WINDOW_WORDS] __attribute__((aligned(64)));
    local uint counts[COUNT_WORDS] __attribute__((aligned(64)));
    const struct kernel_block block = OWN_BLOCK(plan);
    global const struct kernel_model *model = (global const void *)(plan + block.model);
    const uint row_symbols = 2 * padded_pairs(&block), count_every = model->count_every;
    clear_counts(counts);
    struct window window = open_window(memory, &block);
    struct kernel_pass passes[2];

    for (uint y = 0, to_skip = 0; y < block.rows; y++) {
        global uint *symbols = all_symbols + block.symbols + y * row_symbols;
        warm_later_row(&block, plan, samples, y);
        read_codes(&window, &block, model, plan, find_row(&block, plan, samples, y));
        choose_passes(passes, model, y);
        predict_row(&window, passes);
        classify_row(&window, &block, y, symbols);
        /* An item reads only the symbols that it wrote. */
        const uint counted = to_skip == 0 ? row_symbols / 2 : 0;
        to_skip = (to_skip ? to_skip : count_every) - 1;
        EACH_ITEM (i, counted) {
            count_one(counts + (symbols[i] >> 16));
            count_one(counts + (symbols[counted + i] >> 16));
        }
        slide_window(&window, y);
    }
    LOCAL_BARRIER();
    add_counts(all_counts + model->counts, counts);
}
#endif

/* Moves the low half of each full state to the stream. */
INLINE void spill(struct half_stream *stream, uints *state, flags full)
{
    put_halves(stream, full, *state);
    *state = choose(full, *state >> 16, *state);
}

/* Codes one symbol in each lane: the reverse of decode_step(). */
INLINE void encode_step(struct half_stream *stream, uints *states, const uints *symbols,
                        const uints *entries)
{
    UNROLL
    for (int part = PARTS - 1; part >= 0; part--) {
        const uints bits = entries[part] >> ENTRY_BITS_SHIFT;
        spill(stream, states + part, is_below((uints)INT_MAX >> bits, states[part]));
        states[part] = states[part] << bits | (symbols[part] & (((uints)1 << bits) - 1u));
    }
    UNROLL
    for (int part = PARTS - 1; part >= 0; part--) {
        const uints frequency = entries[part] & ENTRY_FIELD;
        spill(stream, states + part,
              is_below((entries[part] << (STATE_BITS - PROBABILITY_BITS)) - 1u, states[part]));
        uints rest;
        const uints whole = divide(states[part], frequency, &rest);
        states[part] =
            (whole << PROBABILITY_BITS) + rest + (entries[part] >> ENTRY_START_SHIFT & ENTRY_FIELD);
    }
}

/* A symbol makes two halves at most, so the stream, growing down from the end of the slack, takes
 * the place of symbols that have been read. */
INLINE struct half_stream open_stream(const struct kernel_block *block, global uint *all_symbols,
                                      local uint *votes, uints *states)
{
    UNROLL
    for (int part = 0; part < PARTS; part++)
        states[part] = LOWEST_STATE;
    return (struct half_stream){ (global ushort *)(all_symbols + block->symbols),
                                 2 * (symbol_count(block) + SYMBOL_SLACK), votes };
}

INLINE void close_stream(struct half_stream *stream, const struct kernel_block *block,
                         uints *states)
{
    UNROLL
    for (int step = 2 * PARTS - 1; step >= 0; step--)
        spill(stream, states + step % PARTS,
              has_sample(block, step % PARTS * STEP_LANES + FIRST_LANE, false));
}

#if !STREAMS
/* A GPU's item runs in order. So while it codes one batch of steps, it has the entries of the next
 * under way, and the symbols of the one after that. A CPU gets ahead by itself. */
enum {
    BATCH_STEPS = WORDS_PTX ? 4 : 1,
    ENTRIES_AHEAD = SCHEDULE_GPU,
    SYMBOLS_AHEAD = 2 * SCHEDULE_GPU,
    WARM_STEPS = 16
};

struct batches {
    uints symbols[SYMBOLS_AHEAD + 1][BATCH_STEPS][PARTS];
    uints entries[ENTRIES_AHEAD + 1][BATCH_STEPS][PARTS];
};

/* Brings the batch that goes down from `step` to the front. Steps below 0 repeat the first. */
INLINE void fetch_batch(struct batches *batches, global const uint *symbols,
                        global const uint *table, int step)
{
    step -= SYMBOLS_AHEAD * BATCH_STEPS;
    if (!SCHEDULE_GPU)
        warm_up((global const uchar *)(symbols + (step - WARM_STEPS) * CODER_LANES),
                CODER_LANES * sizeof(uint));
    UNROLL
    for (int i = 0; i < BATCH_STEPS * PARTS; i++) {
        const int k = i / PARTS, part = PARTS - 1 - i % PARTS;
        global const uint *own =
            symbols + max(step - k, 0) * CODER_LANES + part * STEP_LANES + FIRST_LANE;
#if SCHEDULE_GPU
        batches->symbols[0][k][part] = batches->symbols[1][k][part];
        batches->symbols[1][k][part] = batches->symbols[2][k][part];
        batches->entries[0][k][part] = batches->entries[1][k][part];
        batches->entries[1][k][part] = table[batches->symbols[1][k][part] >> 16];
#else
        batches->entries[0][k][part] = ENTRIES(table, (global const half_of_word *)own + 1, 2);
#endif
        batches->symbols[SYMBOLS_AHEAD][k][part] = AT(global, own);
    }
#if !WORDS_PTX
    GLOBAL_BARRIER(); /* orders the reads before later steps' writes */
#endif
}

/* encode_symbols: a work-group codes a block's symbols from the last to the first. The stream's
 * length in halves goes to lengths[block]. */
kernel void encode_symbols(global const uint *restrict plan, global uint *all_symbols,
                           global const uint *restrict all_entries, global uint *lengths)
{
    local uint votes[STEP_LANES / 4];
    const struct kernel_block block = OWN_BLOCK(plan);
    global const struct kernel_model *model = (global const void *)(plan + block.model);
    global const uint *table = all_entries + model->counts, *symbols = all_symbols + block.symbols;
    uints states[PARTS];
    struct half_stream stream = open_stream(&block, all_symbols, votes, states);
    const uint end = stream.at;
    const int steps = symbol_count(&block) / CODER_LANES;
    struct batches batches = { 0 };

    for (int ahead = SYMBOLS_AHEAD; ahead > 0; ahead--)
        fetch_batch(&batches, symbols, table, steps - 1 + ahead * BATCH_STEPS);
    NO_UNROLL
    for (int step = steps - 1; step >= 0; step -= BATCH_STEPS) {
        fetch_batch(&batches, symbols, table, step);
        UNROLL
        for (int k = 0; k < BATCH_STEPS; k++)
            if (k < 2 || k <= step) /* a block has an even number of steps */
                encode_step(&stream, states, batches.symbols[0][k], batches.entries[0][k]);
    }
    close_stream(&stream, &block, states);
    if (FIRST_LANE == 0)
        lengths[get_group_id(0)] = end - stream.at;
}
#endif

/* pack_streams: a work-group moves a block's stream to its place in a record. */
kernel void pack_streams(global const uint *restrict plan, global const uint *restrict all_symbols,
                         global ushort *restrict coded)
{
    const struct kernel_block block = OWN_BLOCK(plan);
    const uint length = (block.coded[1] - block.coded[0]) / 2;
    global const ushort *end =
        (global const ushort *)(all_symbols + block.symbols + symbol_count(&block) + SYMBOL_SLACK);
#if SCHEDULE_GPU
#pragma unroll 16 /* so that the loads overlap */
#endif
    for (uint i = FIRST_LANE; i < length; i += GROUP_ITEMS)
        coded[block.coded[0] / 2 + i] = (end - length)[i];
}

#else

INLINE uint residual_as_paper(const struct window *window, uint x, uint y)
{
    const uint left = half_at(window->now, max(x, 1u) - 1) ^ 0x8000u;
    const uint code = half_at(window->now, x) ^ 0x8000u;
    return first_of(fold(AS_HALVES((uints)(code - predict_as_paper(window, x, y, left))))) &
           0xFFFFu;
}

#if !STREAMS
/* find_residuals: for the coders that deflate on the host. Writes a block's residuals in raster
 * order, as a plane of low bytes and a plane of high bytes. */
kernel void find_residuals(global const uint *restrict plan, global uchar *samples,
                           global uchar *restrict planes)
{
    local uint memory[WINDOW_WORDS] __attribute__((aligned(64)));
    const struct kernel_block block = OWN_BLOCK(plan);
    global const struct kernel_model *model = (global const void *)(plan + block.model);
    struct window window = open_window(memory, &block);
    struct kernel_pass passes[2];

    for (uint y = 0; y < block.rows; y++) {
        warm_later_row(&block, plan, samples, y);
        read_codes(&window, &block, model, plan, find_row(&block, plan, samples, y));
        choose_passes(passes, model, y);
        if (CODER == CODER_DEFLATE)
            predict_row(&window, passes);
        EACH_ITEM (x, block.width) {
            const uint residual =
                CODER == CODER_PAPER ? residual_as_paper(&window, x, y) : *residual_at(&window, x);
            planes[block.coded[0] + y * block.width + x] = residual;
            planes[block.coded[1] + y * block.width + x] = residual >> 8;
        }
        slide_window(&window, y);
    }
}
#endif

#endif
