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
    local const half_of_word *values = (local const half_of_word *)window->now;
    read_row(block, row, mapped ? 0 : CENTRE, window->now);
    LOCAL_BARRIER();
    LOOK_UP(window->evens, plan + model->map, values, 2, mapped);
    LOOK_UP(window->spare, plan + model->map, values + 1, 2, mapped);
    EACH_LANE (i, mapped) {
        const uints first = AT(local, window->evens + i), second = AT(local, window->spare + i);
        AT(local, window->now + i) = codes_of(first, second);
        AT(local, window->spare + i) = levels_of(first, second);
    }
    LOCAL_BARRIER();
    if (model->is_lossy)
        write_row(block, row, 0, window->spare);
    LOCAL_BARRIER();
}

INLINE uints symbol_of(uints residual, uints context, flags present)
{
    const uints token = choose(is_below(residual, 4), residual, logarithm(residual, 2) - 4u);
    return choose(present, make_pair(residual, context * CONTEXT_WORDS + token),
                  IDLE_CONTEXT * CONTEXT_WORDS << 16);
}

/* Returns the symbols for rANS. For the other coders, residuals go in pairs to window->spare. */
INLINE uints predict_lanes(const struct window *window, const struct kernel_block *block,
                           const struct kernel_pass *pass, uint y, uint i, bool odd)
{
    const uints code = AT(local, window->now + i) >> 16 * odd;
    const uints residual = residual_of(pass, predict(window, pass, i, odd), code);
    uints symbols = 0;
    if (CODER == CODER_RANS) {
        const uint first_context = y == 0 ? TOP_CONTEXT + odd : odd * CLASSES;
        const uints class = at_most(classify(window, i, odd), y == 0 ? 0 : CLASSES - 1);
        symbols = symbol_of(residual, first_context + class, has_sample(block, i, odd));
    } else if (odd) {
        AT(local, window->spare + i) = make_pair(AT(local, window->evens + i) >> 16, residual);
    }
    remember(window, block, y, i, odd, code, residual);
    return symbols;
}

INLINE void predict_pass(const struct window *window, const struct kernel_block *block,
                         global const struct kernel_model *model, uint y, bool odd,
                         global uint *symbols)
{
    const struct kernel_pass pass = pass_of(model, y, odd);
    EACH_LANE (i, padded_pairs(block)) {
        const uints found = predict_lanes(window, block, &pass, y, i, odd);
        if (CODER == CODER_RANS)
            AT(global, symbols + i) = found;
    }
}

INLINE void predict_row(struct window *window, const struct kernel_block *block,
                        global const struct kernel_model *model, uint y, global uint *symbols)
{
    predict_pass(window, block, model, y, false, symbols);
    extend_row(window->evens, pairs_of(block));
    predict_pass(window, block, model, y, true, symbols + padded_pairs(block));
}

#if CODER == CODER_RANS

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
    struct window window = open_window(memory);

    for (uint y = 0; y < block.rows; y++) {
        global uint *symbols = all_symbols + block.symbols + y * row_symbols;
        read_codes(&window, &block, model, plan, find_row(&block, plan, samples, y));
        predict_row(&window, &block, model, y, symbols);
        /* An item reads only the symbols that it wrote. */
        const uint counted = y % count_every == 0 ? row_symbols / 2 : 0;
        EACH_ITEM (i, counted) {
            count_one(counts + (symbols[i] >> 16));
            count_one(counts + (symbols[counted + i] >> 16));
        }
        slide_window(&window, y, pairs_of(&block));
    }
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
        spill(stream, states + part, states[part] >> (STATE_BITS - bits) != 0);
        states[part] = states[part] << bits | (symbols[part] & (((uints)1 << bits) - 1u));
    }
    UNROLL
    for (int part = PARTS - 1; part >= 0; part--) {
        const uints frequency = entries[part] & ENTRY_FIELD;
        spill(stream, states + part,
              is_below(frequency - 1u, states[part] >> (STATE_BITS - PROBABILITY_BITS)));
        uints rest;
        const uints quotient = divide(states[part], frequency, &rest);
        states[part] = (quotient << PROBABILITY_BITS) + rest +
                       (entries[part] >> ENTRY_START_SHIFT & ENTRY_FIELD);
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
/* encode_symbols: a work-group codes a block's symbols from the last to the first. The stream's
 * length in halves goes to lengths[block]. */
kernel void encode_symbols(global const uint *restrict plan, global uint *all_symbols,
                           global const uint *restrict all_entries, global uint *lengths)
{
    enum { BATCH = 8 * CODER_LANES };
    local uint batch_entries[BATCH] __attribute__((aligned(64)));
    local uint votes[STEP_LANES / 4];
    const struct kernel_block block = OWN_BLOCK(plan);
    global const struct kernel_model *model = (global const void *)(plan + block.model);
    global const uint *table = all_entries + model->counts;
    global uint *source = all_symbols + block.symbols;
    uints states[PARTS], symbols[PARTS], entries[PARTS];
    struct half_stream stream = open_stream(&block, all_symbols, votes, states);
    const uint count = symbol_count(&block), end = stream.at;

    for (uint left = count, size; left > 0; left -= size) {
        size = min(left, (uint)BATCH);
        global const uint *batch = source + left - size;
        LOOK_UP(batch_entries, table, (global const half_of_word *)batch + 1, 2, size);
        for (int at = size - CODER_LANES; at >= 0; at -= CODER_LANES) {
            warm_up((global const uchar *)(batch + at - 2 * BATCH), 4 * CODER_LANES);
            UNROLL
            for (int part = 0; part < PARTS; part++) {
                const uint i = at + part * STEP_LANES + FIRST_LANE;
                symbols[part] = AT(global, batch + i);
                entries[part] = AT(local, batch_entries + i);
            }
#if !WORDS_PTX
            GLOBAL_BARRIER(); /* orders the reads before later steps' writes */
#endif
            encode_step(&stream, states, symbols, entries);
        }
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
    EACH_ITEM (i, length)
        coded[block.coded[0] / 2 + i] = (end - length)[i];
}

#else

INLINE uint residual_as_paper(const struct window *window, uint x, uint y)
{
    const uint left = half_at(window->now, max(x, 1u) - 1) ^ 0x8000u;
    const uint code = half_at(window->now, x) ^ 0x8000u;
    return first_of(fold(code - predict_as_paper(window, x, y, left)));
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
    struct window window = open_window(memory);

    for (uint y = 0; y < block.rows; y++) {
        read_codes(&window, &block, model, plan, find_row(&block, plan, samples, y));
        if (CODER == CODER_DEFLATE)
            predict_row(&window, &block, model, y, 0);
        LOCAL_BARRIER();
        EACH_ITEM (x, block.width) {
            const uint residual =
                CODER == CODER_PAPER ? residual_as_paper(&window, x, y) : half_at(window.spare, x);
            planes[block.coded[0] + y * block.width + x] = residual;
            planes[block.coded[1] + y * block.width + x] = residual >> 8;
        }
        slide_window(&window, y, pairs_of(&block));
    }
}
#endif

#endif
